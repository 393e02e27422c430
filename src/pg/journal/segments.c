/*
 * segments.c
 *	  Keeping the journal within eql.retention and eql.retention_size.
 *
 * A segment takes new transactions until it has its share of the time or of the space. If none is
 * empty by then, because rules lag, it just grows.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "pg/journal/clock.h"
#include "pg/journal/prepared.h"
#include "pg/journal/segments.h"
#include "pg/journal/shelf.h"

/* Two are spare, so that one is empty even while a reader keeps another from being emptied. */
#define SHARES (EQL_SEGMENTS - 2)

#define WARNING_PERIOD (10 * EQL_MINUTE)

typedef struct Segment
{
	int number;
	int64 size;
	EqlTime newest;
} Segment;

static int
newest_first(const void *a, const void *b)
{
	EqlTime first = ((const Segment *) a)->newest, second = ((const Segment *) b)->newest;

	return (first < second) - (first > second);
}

/* No rule will read what came before this. */
static EqlTime
needed_from(EqlDatabase *database)
{
	EqlTime needed = EQL_NEVER;

	for (int i = 0; i < eql_workers; i++)
		needed = EQL_MIN(needed, EQL_SHARED_GET(database, seats[i].needed));
	return needed;
}

static void
try_to_empty(EqlDatabase *database, Segment *segment)
{
	/* A long transaction may have added its stamp before we had the lock. */
	if (!eql_shelf_try_seize(segment->number) ||
		EQL_SHARED_GET(database, newest[segment->number]) != segment->newest ||
		eql_prepared_waiting(database, segment->number))
		return;
	eql_shelf_empty(segment->number);
	EQL_SHARED_SET(database, newest[segment->number], 0);
}

/* Saving a state takes a moment, so only a segment that stays needed is worth a warning. */
static void
warn_of_backlog(EqlTime now, bool backlog, int64 size)
{
	static EqlTime warn_at;

	if (!backlog)
		warn_at = 0;
	else if (warn_at == 0)
		warn_at = now + 2 * EQL_SECOND;
	else if (now >= warn_at)
	{
		ereport(
			WARNING,
			errmsg(
				"eql keeps events beyond eql.retention or eql.retention_size for rules that lag"),
			errdetail("The journal takes " INT64_FORMAT " kB.", size / 1024),
			errhint(
				"Repair, resume or unregister the rules that eql.rules shows as failed, or set eql.max_backlog."));
		warn_at = now + WARNING_PERIOD;
	}
}

static void
release_old(EqlDatabase *database, Segment *segments, EqlTime now)
{
	int current = EQL_SHARED_GET(database, segment);
	int64 allowed = (int64) eql_retention_size * 1024;
	EqlTime needed = needed_from(database);
	EqlTime save_before = 0, skip_before = 0;
	int64 total = 0;

	for (Segment *segment = segments; segment < segments + EQL_SEGMENTS; segment++)
	{
		total += segment->size;
		if (segment->size == 0 || segment->number == current ||
			(total <= allowed && segment->newest >= now - eql_retention * EQL_SECOND))
			continue;
		if (segment->newest < needed)
		{
			try_to_empty(database, segment);
			continue;
		}
		save_before = Max(save_before, segment->newest + 1);
		if (eql_max_backlog >= 0 && total > (int64) eql_max_backlog * 1024)
			skip_before = Max(skip_before, segment->newest + 1);
	}
	EQL_SHARED_SET(database, save_before, save_before);
	EQL_SHARED_SET(database, skip_before, skip_before);
	warn_of_backlog(now, save_before != 0, total);
}

/* The stamp of the segment's first entry, or EQL_NEVER. */
static EqlTime
oldest_stamp(int segment)
{
	EqlShelf shelf = eql_shelf_open(segment, AccessShareLock);
	SysScanDesc scan = eql_shelf_scan(&shelf, SnapshotSelf, 0, NULL, 1, PG_INT64_MAX);
	EqlRecord record;
	EqlTime oldest =
		eql_shelf_next(scan, ForwardScanDirection, &record) ? record.key[0] : EQL_NEVER;

	eql_shelf_end_scan(scan);
	eql_shelf_close(&shelf);
	return oldest;
}

static void
rotate(EqlDatabase *database, const Segment *segments, EqlTime now)
{
	int current = EQL_SHARED_GET(database, segment);
	int empty = -1;
	bool due = false;

	for (const Segment *segment = segments; segment < segments + EQL_SEGMENTS; segment++)
	{
		if (segment->size == 0)
			empty = segment->number;
		else if (segment->number == current)
			due = segment->size >= (int64) eql_retention_size * 1024 / SHARES ||
				  oldest_stamp(current) <= now - eql_retention * EQL_SECOND / SHARES;
	}
	if (due && empty >= 0)
		EQL_SHARED_SET(database, segment, empty);
}

void
eql_segments_maintain(EqlDatabase *database)
{
	Segment segments[EQL_SEGMENTS];
	EqlTime now = eql_clock_tick(database);

	for (int i = 0; i < EQL_SEGMENTS; i++)
		segments[i] = (Segment){i, eql_shelf_size(i), EQL_SHARED_GET(database, newest[i])};
	qsort(segments, EQL_SEGMENTS, sizeof(Segment), newest_first);
	rotate(database, segments, now);
	release_old(database, segments, now);
}
