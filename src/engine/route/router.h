/*
 * router.h
 *	  Finding the rules that can want the events of a slice.
 *
 * When several filters of a stream test one column against constants, that column is looked up once
 * for each event: in a hash table for equalities, in a sorted list for bounds, and for LIKE in a
 * table that learns each symbol when it first comes. Each event found is a hit of its filter. The
 * other filters see all events. So a thousand rules on one tag each cost about what one does.
 */
#ifndef EQL_ROUTER_H
#define EQL_ROUTER_H

#include "engine/route/test.h"

/* What an event clock has learnt from the events so far. */
typedef struct EqlReading
{
	EqlTime mark;
	EqlTime last_arrival;
} EqlReading;

typedef struct EqlBed
{
	EqlTime until; /* the mark at which the rule wakes; EQL_LONG_AGO if it is awake */
	EqlRule *rule;
} EqlBed;

/* The rules of a route that may doze; see doze.h. */
typedef struct EqlDozers
{
	EQL_VECTOR(EqlBed) beds;
	int count; /* of those that do */
	EqlTime least_idle;
	EqlReading reading; /* up to the current slice */
	EqlReading next;    /* ... and with it */
} EqlDozers;

/* One for each stream that a rule has ever read. */
typedef struct EqlRoute
{
	const EqlStream *stream;
	uint64_t events; /* so far */
	const EqlView *view;
	uint64_t slice; /* in which that view has events */
	EQL_VECTOR(EqlFilter *) filters;
	EQL_VECTOR(EqlRule *) scanners; /* the rules that must see every slice */
	EQL_VECTOR(struct EqlColumnIndex *) indexes;
	EqlDozers dozers;
} EqlRoute;

typedef struct EqlHit
{
	const struct EqlTarget *target;
	int row;
	int next; /* of the same filter, or -1 */
} EqlHit;

/* Zero all but the heap. */
typedef struct EqlRouter
{
	EqlHeap *heap;
	EqlMap routes;
	EqlHeap *index_heap;
	bool is_built;
	size_t learnt; /* symbols in indexes of patterns, and their matches */
	EQL_VECTOR(EqlHit) hits;
	EQL_VECTOR(uint16_t) sieved; /* room for the rows that pass an index's sieve */
	EQL_VECTOR(EqlRule *) touched;
	int scanning;                  /* how many of those see every event */
	EQL_VECTOR(EqlRoute *) bedded; /* the routes of this slice that have beds */
} EqlRouter;

extern EqlRoute *eql_router_route(EqlRouter *router, int32_t stream);

/* Call when a rule has been made or dropped, or when what it has learnt no longer holds. */
extern void eql_router_invalidate(EqlRouter *router);

/* Lists the active rules that may want an event of the slice in "touched", and notes the hits. */
extern void eql_router_run(EqlRouter *router, const EqlList *rules, EqlSlice *slice);

/* The same for one rule, active or not, and without indexes. They are built again when next needed.
 */
extern void eql_router_run_for(EqlRouter *router, EqlRule *rule, const EqlSlice *slice);

EQL_INLINE void
eql_router_touch(EqlRouter *router, EqlRule *rule, const EqlSlice *slice)
{
	if (rule->touched == slice->serial || !rule->active)
		return;
	rule->touched = slice->serial;
	EQL_PUSH(router->heap, router->touched, rule);
}

/* The view of the port's stream in this slice, or NULL. */
EQL_INLINE const EqlView *
eql_port_view(const EqlPort *port, const EqlSlice *slice)
{
	return port->route->slice == slice->serial ? port->route->view : NULL;
}

EQL_INLINE bool
eql_port_may_want(const EqlPort *port, const EqlSlice *slice)
{
	return (port->is_scanned ? port->route->slice : port->hit_slice) == slice->serial;
}

/* The rows that pass the filter's early tests; they may be put in "into". */
extern EqlSelection eql_router_select(const EqlRouter *router, const EqlFilter *filter,
									  const EqlView *view, uint16_t *into);

/* In route_index.c. */

typedef struct EqlTarget
{
	EqlFilter *filter;
	EqlRule *rule;

	/* A range that another column must lie in, tested before the rule's own memory is touched. */
	int guard_column; /* or -1 */
	double low;
	double high;
} EqlTarget;

typedef EQL_VECTOR(EqlTarget) EqlTargets;

typedef struct EqlBound
{
	double limit; /* times the index's sign: the filter may want values from here up */
	EqlTarget target;
} EqlBound;

typedef struct EqlColumnIndex
{
	int column;
	int sign;    /* 0 for equalities; else 1 for lower bounds and -1 for upper ones */
	EqlMap keys; /* to EqlTargets */

	/* For LIKE. The keys are those of the patterns' affixes, which have these lengths. */
	bool of_patterns;
	EQL_VECTOR(EqlAffixes) affixes;
	EqlMap learnt; /* each symbol so far, to the patterns that it may be like */

	EQL_VECTOR(EqlBound) bounds;
	int nfilters;

	/* A sparse set of the keys' hashes: it turns most other values away without a branch. */
	uint64_t *sieve;
	int sieve_bits; /* log2 of its size */
} EqlColumnIndex;

EQL_INLINE uint64_t
eql_sieve_hash(const EqlColumnIndex *index, int64_t key)
{
	return (uint64_t) key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - index->sieve_bits);
}

#define EQL_INDEX_KEYS ((EqlMapShape) {1, sizeof(EqlTargets)})

/* Gives the route's filters indexes, where that pays. */
extern void eql_route_build_indexes(EqlRoute *route, EqlHeap *heap);

#endif
