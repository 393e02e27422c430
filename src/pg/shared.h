/*
 * shared.h
 *	  What producers, workers and the launcher share in memory.
 *
 * None of it has to outlive a crash: a database's part is made again from its tables.
 */
#ifndef EQL_PG_SHARED_H
#define EQL_PG_SHARED_H

#include "lib/ilist.h"
#include "storage/condition_variable.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "storage/spin.h"
#include "utils/dsa.h"

#include "base/value.h"
#include "pg/feeds/listener.h"
#include "pg/settings.h"

#define EQL_MAX_DATABASES 128
#define EQL_SEGMENTS 8

/* A backend between taking a stamp and the end of its transaction. */
typedef struct EqlCommit
{
	dlist_node link;
	EqlTime stamp; /* 0 if it is not in the list */
} EqlCommit;

/* How far a worker's rules have delivered, for eql_sync(). Each is EQL_NEVER if there are none. */
typedef struct EqlStanding
{
	EqlTime done;   /* those that run, or soon will */
	EqlTime failed; /* those that need repair */
	EqlTime held;   /* those that read the rows of such a rule */
	EqlTime heard;  /* the latest eql_sync() for which it has retried the failed ones */
} EqlStanding;

/* The place of one of a database's workers. */
typedef struct EqlSeat
{
	/* Under the database's mutex. */
	int pid;
	Latch *latch;
	bool starved; /* the server has no background worker to spare for it */
	EqlStanding standing;
	EqlTime needed; /* its rules replay the journal from here after a crash; 0 if not known */
	uint32 reads;   /* a bit for each built-in stream that a rule of its reads */

	/* Under EqlShared.lock: see board.h. */
	dsa_pointer board;
	size_t board_size;

	/* Written by a worker that ends with an error, and cleared once the next is at work. */
	int32 culprit; /* the rule that was running, or 0 */
	char error[256];
} EqlSeat;

typedef struct EqlDatabase
{
	Oid oid; /* under EqlShared.lock; invalid in a free slot */
	ConditionVariable progressed;

	slock_t mutex; /* for all the rest */
	Oid journal;   /* its first segment, which tells one CREATE EXTENSION from the next */
	bool active;   /* known to have a committed activation */
	uint64 wanted; /* counts calls for workers; 0 if they have no business here */
	int suspender; /* a process that needs the workers out of the way, or 0 */

	EqlTime last;          /* the clock's last reading */
	EqlTime lead;          /* of the clock over the monotonic one */
	dlist_head committing; /* EqlCommits, by stamp */
	EqlTime last_control;  /* no control record has a later stamp */
	EqlTime sync_target;   /* of the latest eql_sync() */

	int segment;                  /* that takes new transactions */
	EqlTime newest[EQL_SEGMENTS]; /* no entry of the segment has a later stamp */
	EqlTime save_before;          /* states older than this keep a segment from being emptied */
	EqlTime skip_before;          /* events older than this are past eql.max_backlog */
	int store;                    /* the table that takes new states */

	bool has_prepared;   /* a prepared transaction has written to the journal */
	int64 prepared_from; /* none with a lower id waits for its stamp */

	EqlListenerSeat listener;
	EqlSeat seats[EQL_MAX_WORKERS];
} EqlDatabase;

typedef struct EqlShared
{
	LWLock *lock;
	Latch *launcher;
	void *area; /* where the dsa_area starts */
	EqlDatabase databases[EQL_MAX_DATABASES];
	EqlCommit commits[FLEXIBLE_ARRAY_MEMBER]; /* one for each backend */
} EqlShared;

/* NULL unless the library is preloaded. */
extern EqlShared *eql_shared;

/* Reads or writes one field that is under the database's mutex. */
#define EQL_SHARED_GET(database, field)                                                            \
	({                                                                                             \
		SpinLockAcquire(&(database)->mutex);                                                       \
		typeof((database)->field) value_ = (database)->field;                                      \
		SpinLockRelease(&(database)->mutex);                                                       \
		value_;                                                                                    \
	})
#define EQL_SHARED_SET(database, field, value)                                                     \
	do                                                                                             \
	{                                                                                              \
		typeof((database)->field) value_ = (value);                                                \
		SpinLockAcquire(&(database)->mutex);                                                       \
		(database)->field = value_;                                                                \
		SpinLockRelease(&(database)->mutex);                                                       \
	} while (0)

extern void eql_shared_install(void);
extern dsa_area *eql_shared_area(void);

/* The database's slot; if it has none, a new one or else NULL. Most callers want eql_database(). */
extern EqlDatabase *eql_shared_database(Oid oid, bool create);
extern void eql_shared_forget(EqlDatabase *database);

/* These never fail. Workers that are not running are started. */
extern void eql_wake_workers(EqlDatabase *database);
extern void eql_wake_launcher(void);

#endif
