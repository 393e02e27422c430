/*
 * join.h
 *	  The structures of a join, for the files that build, run and save it.
 */
#ifndef EQL_JOIN_H
#define EQL_JOIN_H

#include "engine/index.h"
#include "engine/select/select.h"

typedef struct Side Side;

/* Its values follow its members, of which there is one for each of its side's indexes. */
typedef struct Event
{
	EqlLink link;   /* in its side's current batch */
	EqlList shares; /* in combinations */
	uint64_t serial;
	EqlMember members[];
} Event;

typedef struct Share
{
	EqlLink link;
	Event *event;
} Share;

/* The select's entry follows its shares, of which there is one for each side. */
typedef struct Combination
{
	EqlLink link;
	Share shares[];
} Combination;

typedef struct Key
{
	EqlExprs exprs;
	EqlTuple tuple;
} Key;

/* Looks up one more side. */
typedef struct Step
{
	Side *side;
	int index;
	EqlTuple key;
	const EqlCode *rest;
} Step;

typedef struct SideState
{
	EqlList batch; /* the last one that ended */
	EqlIndex indexes[];
} SideState;

struct Side
{
	struct Join *join;
	int source;
	size_t offset;
	const EqlLayout *layout;
	EqlWindowRunner window;
	EQL_VECTOR(Key) keys;
	const EqlCode *own; /* the conditions that need no other side */
	Step *steps;
	Event *bound;
	Event *arrived;
	EQL_VECTOR(Event *) loaded; /* while loading: those that can be joined */
};

typedef struct Join
{
	EqlRunner *runner;
	EqlSelect *select;
	int nsides;
	Side *sides;
	size_t offset;          /* of the list of combinations */
	Combination *first_new; /* in this update */
} Join;

EQL_INLINE SideState *
side_state(const Side *side)
{
	return eql_state(side->join->runner, side->offset);
}

EQL_INLINE EqlList *
combinations(const Join *join)
{
	return eql_state(join->runner, join->offset);
}

EQL_INLINE EqlValue *
event_values(const Side *side, Event *event)
{
	return (EqlValue *) &event->members[side->keys.count];
}

EQL_INLINE size_t
event_size(const Side *side)
{
	return sizeof(Event) + sizeof(EqlMember) * (size_t) side->keys.count +
		   sizeof(EqlValue) * (size_t) eql_width(side->layout);
}

EQL_INLINE EqlValue *
entry_of(const Join *join, Combination *combination)
{
	return (EqlValue *) &combination->shares[join->nsides];
}

EQL_INLINE size_t
combination_size(const Join *join)
{
	return sizeof(Combination) + sizeof(Share) * (size_t) join->nsides +
		   sizeof(EqlValue) * (size_t) join->select->width;
}

EQL_INLINE bool
slides(const Side *side)
{
	return side->window.plan.kind == EQL_WINDOW_SLIDING;
}

extern void eql_join_receive(void *join, const EqlValue *values, uint64_t passed);
extern void eql_join_due(void *side, EqlPane *pane);
extern void eql_join_leave(void *side, EqlValue *entry);
extern void eql_join_keep_match(void *join);
extern void eql_join_emit_match(void *join);
extern void eql_join_show_all(void *join);

/* A combination of the events that are bound, with its entry left to fill. */
extern Combination *eql_join_add_combination(Join *join);
extern void eql_join_drop_combination(Join *join, Combination *combination);
extern void eql_join_index_event(Side *side, Event *event);
extern void eql_join_drop_batch(Side *side);

extern const EqlPartMethods eql_join_side_methods;
extern const EqlPartMethods eql_join_combination_methods;
extern const EqlWindowMethods eql_join_window_methods;

#endif
