/*
 * doze.h
 *	  Leaving rules on the event clock alone while the events only move their clocks.
 *
 * Such a rule must follow the ts of every event of its stream, even if the router's indexes find
 * none that it wants. So the route follows them for all its rules. One of those dozes from the end
 * of a slice until it gets an event, a timer of its own falls due, the stream falls idle, or
 * anything else is asked of it; then it takes over the route's mark.
 */
#ifndef EQL_DOZE_H
#define EQL_DOZE_H

#include "engine/route/dispatch.h"

/* For building the router. Returns false if the rule must see every slice after all. */
extern bool eql_doze_enrol(EqlRule *rule, EqlHeap *heap);

/* Around the rules' turns at a slice. The first adds those that cannot doze through it. */
extern void eql_doze_begin_slice(EqlDispatcher *dispatcher);
extern void eql_doze_end_slice(EqlDispatcher *dispatcher);

extern void eql_rouse_dozing(EqlRule *rule);

/* Call before anything reads or changes the rule. Never fails. */
EQL_INLINE void
eql_rouse(EqlRule *rule)
{
	if (rule->dozing)
		eql_rouse_dozing(rule);
}

#endif
