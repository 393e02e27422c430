/*
 * clock.h
 *	  The clock that orders a database's journal: stamps and the horizon.
 *
 * It never gives one reading twice and never goes back. It is the wall clock, except that it runs
 * on at the monotonic clock's pace while the wall clock is behind it.
 *
 * A transaction takes a stamp just before it commits, and shows it to others until it has ended.
 * The horizon is the oldest stamp on show, or else the present. So a snapshot taken after the
 * horizon sees every transaction with an earlier stamp that will ever commit.
 */
#ifndef EQL_PG_CLOCK_H
#define EQL_PG_CLOCK_H

#include "pg/shared.h"

/*
 * This database's shared state, set up from its tables if need be. Takes a transaction on a
 * primary, and fails unless the library is preloaded.
 */
extern EqlDatabase *eql_database(void);

/* Whether this database has the extension. */
extern bool eql_is_installed(void);

extern EqlTime eql_clock_tick(EqlDatabase *database);
extern EqlTime eql_clock_horizon(EqlDatabase *database);

/* Takes a stamp for entries in a segment. It stays on show until eql_clock_release(). */
extern EqlTime eql_clock_stamp(EqlDatabase *database, int segment, bool has_controls);
extern void eql_clock_release(EqlDatabase *database);

/* For entries that are written with a stamp from the past. */
extern void eql_clock_note(EqlDatabase *database, int segment, EqlTime stamp);

/* For timeouts. */
extern EqlTime eql_monotonic_time(void);

#endif
