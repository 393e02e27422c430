/*
 * dispatch.h
 *	  Giving one rule the events of a slice that it wants, in their order.
 */
#ifndef EQL_DISPATCH_H
#define EQL_DISPATCH_H

#include "engine/route/router.h"

/* An event that a port has selected. */
typedef struct EqlPick
{
	EqlPort *port;
	uint64_t passed;
	int values;   /* where its row begins */
	int next;     /* the next pick of the same event, or -1 */
	int position; /* in the slice */
	int row;      /* in its view */
} EqlPick;

/* Room to work in, shared by all rules. Zero all but the router and the slice. */
typedef struct EqlDispatcher
{
	EqlRouter *router;
	EqlSlice *slice;
	EQL_VECTOR(EqlValue) values;
	EQL_VECTOR(EqlPick) picks;
	EQL_VECTOR(uint16_t) rows;
	EQL_VECTOR(uint64_t) passed; /* by row */
	EQL_VECTOR(int) first_picks; /* by position */
	/* The rule's clock at each position, where that is not the slice's one arrival. */
	const EqlTime *instants;
	bool reorders;                /* the event clock takes the events, and says when */
	struct EqlStreamTimes *times; /* for the event clock */
} EqlDispatcher;

/* Call for each new slice. */
extern void eql_dispatch_make_room(EqlDispatcher *dispatcher);

extern void eql_dispatch_slice(EqlDispatcher *dispatcher, EqlRule *rule);

EQL_INLINE const EqlPick *
eql_next_pick(const EqlDispatcher *dispatcher, const EqlPick *pick)
{
	return pick->next < 0 ? NULL : &dispatcher->picks.items[pick->next];
}

#endif
