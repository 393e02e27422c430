/*
 * store.h
 *	  Saved states and progress: what a worker needs to go on where it, or another, left off.
 *
 * Each rule has a head, which says which version of it runs and where in the journal its saved
 * state stands. Each worker has a progress record, which says how far its rules have delivered
 * their rows. Both are only ever appended, under a number from the clock; the highest counts.
 */
#ifndef EQL_PG_STORE_H
#define EQL_PG_STORE_H

#include "nodes/pg_list.h"

#include "engine/engine.h"
#include "pg/journal/position.h"
#include "pg/shared.h"

/* These numbers are stored. */
typedef enum EqlFailure
{
	EQL_FAILURE_NONE = 0,
	EQL_FAILURE_BUSY = 1,    /* a table is locked */
	EQL_FAILURE_OUTSIDE = 2, /* something that can be repaired: a table, a trigger, a privilege */
	EQL_FAILURE_RULE = 3,    /* the rule itself, which would only fail again */
	EQL_FAILURE_FATAL = 4,   /* it brought the worker down; not even a restart retries it */
	EQL_FAILURE_DAMAGED = 5, /* its saved state */
} EqlFailure;

typedef struct EqlState
{
	int64 number; /* of its pieces; 0 if the version has yet to begin */
	int64 size;   /* of those */
	int64 memory; /* that it took */
} EqlState;

/* Stored as it is, and followed by a note: the cause of its failure, or the streams' counters. */
typedef struct EqlHead
{
	int32 lineage;
	int32 version;
	int32 team;
	int32 failure;
	EqlPosition born;     /* the rule, in any version, has seen nothing from before this */
	EqlPosition origin;   /* the control record that this version began from */
	EqlPosition position; /* of the state */
	EqlState state;
	int64 events_in;
	int64 rows_out;
	EqlTime failed_at; /* it had been told of all control records before this when it failed */
	bool paused;
	bool ended;
	bool takes_over; /* the events that the version before it held back for stragglers */
	bool unused[5];
} EqlHead;

typedef struct EqlSaved
{
	EqlHead head;
	EqlText note;
	EqlPosition delivered;
} EqlSaved;

/* A rule that has not delivered up to the same position as most of its worker's. */
typedef struct EqlOutlier
{
	int64 lineage;
	EqlPosition delivered;
} EqlOutlier;

EQL_INLINE int
eql_worker_of(int32 team, int workers)
{
	return team % workers;
}

/*
 * A seat is one worker of so many. The lineage and the team of its own rule of facts are its code,
 * negated.
 */
EQL_INLINE int32
eql_seat_code(int worker, int workers)
{
	return workers * 256 + worker;
}

EQL_INLINE int
eql_seat_workers(int32 code)
{
	return code / 256;
}

EQL_INLINE bool
eql_seat_runs(int32 code, int32 team)
{
	return team < 0 ? team == -code : eql_worker_of(team, eql_seat_workers(code)) == code % 256;
}

/*
 * The heads (EqlSaved *) written since the database was activated, but for the facts of seats that
 * others have wholly taken over from. One that is damaged comes back as failed.
 */
extern List *eql_store_heads(EqlTime since);

/* The highest number in use, or 0. */
extern EqlTime eql_store_newest(void);

/* A transaction that puts a head must put a progress record after it. */
extern void eql_store_put_head(EqlDatabase *database, const EqlHead *head, EqlText note);
extern void eql_store_put_progress(EqlDatabase *database, int32 seat, EqlPosition delivered,
								   const EqlOutlier *outliers, int noutliers);

/* Loading fails as eql_rule_load() does. */
extern EqlState eql_store_save(EqlDatabase *database, EqlRule *rule);
extern bool eql_store_load(EqlState state, EqlRule *rule);

/* If most of the store is outdated, and nobody is in the way, empties one of its tables. */
extern void eql_store_compact(EqlDatabase *database, EqlTime since);

#endif
