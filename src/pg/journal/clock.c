/*
 * clock.c
 *	  The clock that orders a database's journal: stamps and the horizon.
 */
#include "postgres.h"

#include <time.h>

#include "commands/extension.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "pg/compat.h"
#include "pg/convert.h"
#include "pg/journal/clock.h"
#include "pg/journal/entry.h"
#include "pg/journal/shelf.h"
#include "pg/journal/store.h"

typedef struct Reading
{
	EqlTime wall;
	EqlTime monotonic;
} Reading;

EqlTime
eql_monotonic_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * EQL_SECOND + now.tv_nsec / 1000;
}

/* The wall clock comes first, so that a delay between the two cannot put our clock ahead. */
static Reading
read_clocks(void)
{
	EqlTime wall = eql_time_from_timestamp(GetCurrentTimestamp()) + eql_clock_offset * EQL_SECOND;

	return (Reading){wall, eql_monotonic_time()};
}

/* Under the mutex. */
static EqlTime
tick(EqlDatabase *database, Reading now)
{
	database->lead = Max(database->lead, now.wall - now.monotonic);
	database->last = Max(database->last + 1, now.monotonic + database->lead);
	return database->last;
}

EqlTime
eql_clock_tick(EqlDatabase *database)
{
	Reading now = read_clocks();

	SpinLockAcquire(&database->mutex);

	EqlTime time = tick(database, now);

	SpinLockRelease(&database->mutex);
	return time;
}

EqlTime
eql_clock_horizon(EqlDatabase *database)
{
	Reading now = read_clocks();

	SpinLockAcquire(&database->mutex);

	EqlTime horizon = dlist_is_empty(&database->committing)
						  ? tick(database, now)
						  : dlist_head_element(EqlCommit, link, &database->committing)->stamp;

	SpinLockRelease(&database->mutex);
	return horizon;
}

EqlTime
eql_clock_stamp(EqlDatabase *database, int segment, bool has_controls)
{
	EqlCommit *commit = &eql_shared->commits[MyProcNumber];
	Reading now = read_clocks();

	SpinLockAcquire(&database->mutex);

	EqlTime stamp = tick(database, now);

	if (commit->stamp == 0)
	{
		commit->stamp = stamp;
		dlist_push_tail(&database->committing, &commit->link);
	}
	database->newest[segment] = stamp;
	if (has_controls)
		database->last_control = stamp;
	SpinLockRelease(&database->mutex);
	return stamp;
}

void
eql_clock_release(EqlDatabase *database)
{
	EqlCommit *commit = &eql_shared->commits[MyProcNumber];

	if (commit->stamp == 0)
		return;
	SpinLockAcquire(&database->mutex);
	dlist_delete(&commit->link);
	commit->stamp = 0;
	SpinLockRelease(&database->mutex);
}

void
eql_clock_note(EqlDatabase *database, int segment, EqlTime stamp)
{
	SpinLockAcquire(&database->mutex);
	database->newest[segment] = Max(database->newest[segment], stamp);
	SpinLockRelease(&database->mutex);
}

/* The segment's greatest first key in [low, high], committed or not; or 0. */
static int64
last_key(int segment, int64 low, int64 high)
{
	EqlShelf shelf = eql_shelf_open(segment, AccessShareLock);
	SysScanDesc scan = eql_shelf_scan(&shelf, SnapshotAny, 0, NULL, low, high);
	EqlRecord record;
	int64 key = eql_shelf_next(scan, BackwardScanDirection, &record) ? record.key[0] : 0;

	eql_shelf_end_scan(scan);
	eql_shelf_close(&shelf);
	return key;
}

/* Nobody writes before this is done, so all who race to do it find the same. */
static void
seed(EqlDatabase *database, Oid journal)
{
	EqlTime newest[EQL_SEGMENTS];
	bool has_prepared = false;
	int current = 0;

	for (int i = 0; i < EQL_SEGMENTS; i++)
	{
		newest[i] = last_key(i, 1, PG_INT64_MAX);
		has_prepared |= last_key(i, EQL_KEY_PREPARED, EQL_KEY_PREPARED) != 0;
		if (newest[i] > newest[current])
			current = i;
	}

	EqlTime last = Max(newest[current], eql_store_newest());
	EqlTime monotonic = eql_monotonic_time();

	SpinLockAcquire(&database->mutex);
	if (database->journal != journal)
	{
		database->journal = journal;
		database->active = false;
		database->last = Max(database->last, last);
		database->lead = database->last - monotonic;
		database->last_control = newest[current];
		database->sync_target = database->save_before = database->skip_before = 0;
		database->segment = current;
		memcpy(database->newest, newest, sizeof(newest));
		database->has_prepared = has_prepared;
		database->prepared_from = 0;
		for (int i = 0; i < EQL_MAX_WORKERS; i++)
			database->seats[i].needed = 0;
	}
	SpinLockRelease(&database->mutex);
}

bool
eql_is_installed(void)
{
	return OidIsValid(get_extension_oid("eql", true));
}

EqlDatabase *
eql_database(void)
{
	static EqlDatabase *database;

	if (database == NULL)
	{
		eql_require_preloaded();
		database = eql_shared_database(MyDatabaseId, true);
	}

	Oid journal = eql_shelf_oid(0);

	if (EQL_SHARED_GET(database, journal) != journal)
		seed(database, journal);
	return database;
}
