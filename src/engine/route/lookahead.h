/*
 * lookahead.h
 *	  Fetching into the processor's cache what a run of events is about to touch.
 *
 * With many keys an event mostly waits for memory: for its key's slot in a map, then for the entry,
 * then for what that points to. Taking each of these steps for many events before the
 * next lets the waits overlap. Nothing is changed, so results cannot depend on it.
 */
#ifndef EQL_LOOKAHEAD_H
#define EQL_LOOKAHEAD_H

#include "engine/port.h"
#include "engine/route/slice.h"

/*
 * The events lie one after another, in the port's layout. Returns how many of them are ready: all
 * if there is nothing to fetch, or else up to "most", which is no more than EQL_SLICE_ROWS.
 */
extern int eql_look_ahead(const EqlPort *port, const EqlValue *events, int count, int most);

#endif
