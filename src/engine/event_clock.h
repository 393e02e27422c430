/*
 * event_clock.h
 *	  Running a rule on its events' own times, and putting stragglers back in order.
 *
 * The mark is the newest ts of the rule's streams so far, but never later than that event's
 * arrival. The clock is the mark less the lateness. An event ahead of the clock waits as a timer,
 * and one behind it is late. Changes to variables and tables wait too, at the mark, so that they
 * fall between the same events as on the arrival clock. The rule starts at the earliest event that
 * it accepts.
 */
#ifndef EQL_EVENT_CLOCK_H
#define EQL_EVENT_CLOCK_H

#include "engine/route/dispatch.h"

extern void eql_event_clock_build(EqlRule *rule);

/*
 * Around the events of a slice. If none of them can be late or have to wait, beginning just gives
 * the dispatcher their times. Otherwise each that a port wants must be taken, with its first pick.
 */
extern void eql_event_clock_begin(EqlRule *rule, EqlDispatcher *dispatcher);
extern void eql_event_clock_take(EqlRule *rule, EqlDispatcher *dispatcher, const EqlPick *pick);
extern void eql_event_clock_end(EqlRule *rule, const EqlDispatcher *dispatcher);

/* For doze.c. What the slice alone tells a rule of these streams, which it has events of. */
extern EqlReading eql_event_clock_read(const EqlRule *rule, EqlDispatcher *dispatcher);

/* The mark at which it next has work; EQL_LONG_AGO if the reading cannot stand for its own. */
extern EqlTime eql_event_clock_quiet_until(const EqlRule *rule, EqlReading reading);
extern void eql_event_clock_catch_up(EqlRule *rule, EqlReading reading);

/* In these, "now" and the result are on the arrival clock. */
extern void eql_event_clock_advance(EqlRule *rule, EqlTime now);
extern EqlTime eql_event_clock_next_due(const EqlRule *rule);
extern void eql_event_clock_assign(EqlRule *rule, int variable, EqlValue value, EqlTime now);

extern void eql_event_clock_flush(EqlRule *rule, EqlTime now);
extern void eql_event_clock_finish(EqlRule *rule);

/* Comes before the blocks, which have state only if the rule has started. */
extern void eql_event_clock_transfer(EqlRule *rule, EqlArchive *archive);

#endif
