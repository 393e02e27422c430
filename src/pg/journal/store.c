/*
 * store.c
 *	  Saved states and progress.
 *
 * The store is two shelves. One takes new records; when the two together are several times the size
 * of what still counts, that part of the other is copied over, the other is emptied, and they swap.
 * The keys are
 *
 *	 (HEADS, lineage, number)
 *	 (PROGRESS, seat, number)
 *	 (PIECES, the state's number, piece)
 *
 * A record's kind is its format, and for heads and progress its subject is a checksum. The pieces
 * of a state have the engine's own.
 */
#include "postgres.h"

#include "port/pg_crc32c.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/compat.h"
#include "pg/journal/clock.h"
#include "pg/journal/shelf.h"
#include "pg/journal/store.h"

#define FORMAT 1

#define SLACK_BYTES ((int64) 8 * 1024 * 1024)

enum
{
	HEADS = 1,
	PROGRESS = 2,
	PIECES = 3,
};

typedef struct Store
{
	EqlShelf shelves[2];
	Snapshot snapshot;
} Store;

/* The record with the highest number under one id. */
typedef struct Latest
{
	EqlRecord record;
	EqlText bytes;
	int shelf;
	bool on_both; /* the other shelf has an older one */
} Latest;

#define ID(latest) ((latest)->record.key[1])
#define NUMBER(latest) ((latest)->record.key[2])

/* The locks come first: emptying a shelf hides its rows from earlier snapshots too. */
static Store
open_store(void)
{
	Store store;

	for (int i = 0; i < 2; i++)
		store.shelves[i] = eql_shelf_open(EQL_STORE_SHELF(i), AccessShareLock);
	store.snapshot = RegisterSnapshot(GetLatestSnapshot());
	return store;
}

static void
close_store(Store *store)
{
	UnregisterSnapshot(store->snapshot);
	for (int i = 0; i < 2; i++)
		eql_shelf_close(&store->shelves[i]);
}

static int64
checksum(EqlText bytes)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, bytes.bytes, bytes.length);
	FIN_CRC32C(crc);
	return crc;
}

/* The latest record of the shelf's greatest id up to the given one, or NULL. */
static Latest *
find_latest(Store *store, int shelf, int64 section, int64 id)
{
	SysScanDesc scan =
		eql_shelf_scan(&store->shelves[shelf], store->snapshot, 1, &section, PG_INT32_MIN, id);
	Latest *latest = palloc0(sizeof(Latest));
	bool found = eql_shelf_next(scan, BackwardScanDirection, &latest->record);

	if (found)
	{
		EqlText bytes = eql_record_bytes(&latest->record);

		if (latest->record.kind != FORMAT)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("saved state of eql has unknown format %d", latest->record.kind));
		latest->record.data =
			PointerGetDatum(cstring_to_text_with_len(bytes.bytes, (int) bytes.length));
		latest->bytes = eql_record_bytes(&latest->record);
		latest->shelf = shelf;
	}
	eql_shelf_end_scan(scan);
	return found ? latest : NULL;
}

/* The latest record of each id in a section, unless it is from before the given time. */
static List *
list_latest(Store *store, int64 section, EqlTime since)
{
	Latest *next[2] = {find_latest(store, 0, section, PG_INT32_MAX),
					   find_latest(store, 1, section, PG_INT32_MAX)};
	List *list = NIL;

	while (next[0] || next[1])
	{
		bool both = next[0] && next[1] && ID(next[0]) == ID(next[1]);
		Latest *latest = both ? next[NUMBER(next[1]) > NUMBER(next[0])]
							  : next[!next[0] || (next[1] && ID(next[1]) > ID(next[0]))];

		latest->on_both = both;
		if (NUMBER(latest) >= since)
			list = lappend(list, latest);
		for (int i = 0; i < 2; i++)
			if (both || i == latest->shelf)
				next[i] = find_latest(store, i, section, ID(latest) - 1);
	}
	return list;
}

/*
 * After eql.workers has changed, the record of an old seat counts until all seats of another number
 * have a newer one. The seats are the ids times the sign, where that is positive.
 */
static bool
is_superseded(const Latest *old, List *records, int sign)
{
	int newer[EQL_MAX_WORKERS + 1] = {};
	ListCell *cell;

	if (ID(old) * sign < 0)
		return false;
	foreach(cell, records)
	{
		const Latest *other = lfirst(cell);
		int workers = eql_seat_workers((int32) ID(other) * sign);

		if (workers > 0 && workers <= EQL_MAX_WORKERS && NUMBER(other) > NUMBER(old) &&
			++newer[workers] == workers)
			return true;
	}
	return false;
}

static List *
list_current(Store *store, int64 section, EqlTime since)
{
	List *records = list_latest(store, section, since);
	List *current = NIL;
	ListCell *cell;

	foreach(cell, records)
		if (!is_superseded(lfirst(cell), records, section == HEADS ? -1 : 1))
			current = lappend(current, lfirst(cell));
	return current;
}

static bool
is_sound(const Latest *latest, size_t least)
{
	return latest->bytes.length >= least && checksum(latest->bytes) == latest->record.subject;
}

/* By the newest record of a seat that runs the rule. */
static EqlPosition
delivered_by(List *progress, const EqlHead *head)
{
	const Latest *newest = NULL;
	EqlPosition delivered = {};
	ListCell *cell;

	foreach(cell, progress)
		if (eql_seat_runs((int32) ID((Latest *) lfirst(cell)), head->team) &&
			(newest == NULL || NUMBER((Latest *) lfirst(cell)) > NUMBER(newest)))
			newest = lfirst(cell);
	if (newest == NULL)
		return delivered;
	memcpy(&delivered, newest->bytes.bytes, sizeof(delivered));
	for (size_t at = sizeof(delivered); at < newest->bytes.length; at += sizeof(EqlOutlier))
	{
		EqlOutlier outlier;

		memcpy(&outlier, newest->bytes.bytes + at, sizeof(outlier));
		if (outlier.lineage == head->lineage)
			return outlier.delivered;
	}
	return delivered;
}

static EqlSaved *
read_head(const Latest *latest, List *progress)
{
	EqlSaved *saved = palloc0(sizeof(EqlSaved));

	if (is_sound(latest, sizeof(EqlHead)))
	{
		memcpy(&saved->head, latest->bytes.bytes, sizeof(EqlHead));
		saved->note = (EqlText){latest->bytes.bytes + sizeof(EqlHead),
								latest->bytes.length - sizeof(EqlHead)};
	}
	else
	{
		saved->head = (EqlHead){.lineage = (int32) ID(latest),
								.team = (int32) ID(latest),
								.failed_at = NUMBER(latest),
								.failure = EQL_FAILURE_DAMAGED};
		saved->note = eql_text(ID(latest) > 0 ? "saved state is damaged" : "");
		saved->head.position = delivered_by(progress, &saved->head);
	}
	saved->delivered = eql_position_max(saved->head.position, delivered_by(progress, &saved->head));
	return saved;
}

List *
eql_store_heads(EqlTime since)
{
	Store store = open_store();
	List *heads = list_current(&store, HEADS, since);
	List *progress = list_current(&store, PROGRESS, since);
	ListCell *cell;

	close_store(&store);
	foreach(cell, progress)
		if (!is_sound(lfirst(cell), sizeof(EqlPosition)))
			ereport(
				ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("record of how far the eql rules have run is damaged"),
				errhint(
					"To start all rules afresh, see \"Starting over\" in the operations guide."));
	foreach(cell, heads)
		lfirst(cell) = read_head(lfirst(cell), progress);
	return heads;
}

EqlTime
eql_store_newest(void)
{
	Store store = open_store();
	List *progress = list_latest(&store, PROGRESS, 0);
	EqlTime newest = 0;
	ListCell *cell;

	close_store(&store);
	foreach(cell, progress)
		newest = Max(newest, NUMBER((Latest *) lfirst(cell)));
	return newest;
}

/* The record's bytes are the two texts, one after the other. */
static void
put_checked(EqlDatabase *database, int64 section, int64 id, EqlText first, EqlText second)
{
	size_t length = first.length + second.length;
	bytea *data = palloc(VARHDRSZ + length);

	SET_VARSIZE(data, VARHDRSZ + length);
	memcpy(VARDATA(data), first.bytes, first.length);
	if (second.length > 0)
		memcpy(VARDATA(data) + first.length, second.bytes, second.length);

	EqlRecord record = {{section, id, eql_clock_tick(database)},
						FORMAT,
						checksum((EqlText){VARDATA(data), length}),
						PointerGetDatum(data)};

	eql_shelf_put(EQL_STORE_SHELF(EQL_SHARED_GET(database, store)), &record);
	pfree(data);
}

void
eql_store_put_head(EqlDatabase *database, const EqlHead *head, EqlText note)
{
	put_checked(database, HEADS, head->lineage, (EqlText){(const char *) head, sizeof(*head)},
				note);
}

void
eql_store_put_progress(EqlDatabase *database, int32 seat, EqlPosition delivered,
					   const EqlOutlier *outliers, int noutliers)
{
	put_checked(database, PROGRESS, seat, (EqlText){(const char *) &delivered, sizeof(delivered)},
				(EqlText){(const char *) outliers, sizeof(EqlOutlier) * noutliers});
}

typedef struct Saving
{
	int shelf;
	EqlRecord record;
	int64 size;
} Saving;

static void
put_piece(void *context, EqlText bytes)
{
	Saving *saving = context;
	bytea *data = cstring_to_text_with_len(bytes.bytes, (int) bytes.length);

	saving->record.data = PointerGetDatum(data);
	eql_shelf_put(saving->shelf, &saving->record);
	saving->record.key[2]++;
	saving->size += (int64) bytes.length;
	pfree(data);
}

EqlState
eql_store_save(EqlDatabase *database, EqlRule *rule)
{
	Saving saving = {EQL_STORE_SHELF(EQL_SHARED_GET(database, store)),
					 {{PIECES, eql_clock_tick(database), 0}, FORMAT}};

	eql_rule_save(rule, put_piece, &saving);
	return (EqlState){saving.record.key[1], saving.size, (int64) eql_rule_stats(rule).bytes};
}

/* The pieces of one state, which are all on one shelf or all on the other. */
typedef struct Pieces
{
	SysScanDesc scans[2];
	int shelf;
	MemoryContext memory;
} Pieces;

static Pieces
open_pieces(Store *store, EqlState state)
{
	Pieces pieces = {
		.memory = AllocSetContextCreate(CurrentMemoryContext, "eql piece", ALLOCSET_SMALL_SIZES)};

	for (int i = 0; i < 2; i++)
		pieces.scans[i] = eql_shelf_scan(&store->shelves[i], store->snapshot, 2,
										 (int64[]){PIECES, state.number}, 0, PG_INT64_MAX);
	return pieces;
}

static void
close_pieces(Pieces *pieces)
{
	for (int i = 0; i < 2; i++)
		eql_shelf_end_scan(pieces->scans[i]);
	MemoryContextDelete(pieces->memory);
}

static EqlText
next_piece(void *context)
{
	Pieces *pieces = context;
	EqlRecord record;

	MemoryContextReset(pieces->memory);
	for (; pieces->shelf < 2; pieces->shelf++)
		if (eql_shelf_next(pieces->scans[pieces->shelf], ForwardScanDirection, &record))
		{
			MemoryContext caller = MemoryContextSwitchTo(pieces->memory);
			EqlText bytes = eql_record_bytes(&record);

			MemoryContextSwitchTo(caller);
			return bytes;
		}
	return (EqlText){"", 0};
}

bool
eql_store_load(EqlState state, EqlRule *rule)
{
	Store store = open_store();
	Pieces pieces = open_pieces(&store, state);
	bool loaded = eql_rule_load(rule, next_piece, &pieces);

	close_pieces(&pieces);
	close_store(&store);
	return loaded;
}

/* Copies what the old shelf has of a state. */
static void
move_pieces(Store *store, int old, EqlState state)
{
	Pieces pieces = open_pieces(store, state);
	EqlRecord record;

	while (eql_shelf_next(pieces.scans[old], ForwardScanDirection, &record))
	{
		MemoryContext caller = MemoryContextSwitchTo(pieces.memory);

		eql_shelf_put(EQL_STORE_SHELF(!old), &record);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(pieces.memory);
	}
	close_pieces(&pieces);
}

/* Each rule of facts that starts from here or later has no start of an ended rule left to meet. */
static EqlPosition
oldest_facts(List *heads)
{
	EqlPosition oldest = EQL_POSITION_END;
	int found = 0;
	ListCell *cell;

	foreach(cell, heads)
	{
		const EqlHead *head = &read_head(lfirst(cell), NIL)->head;

		if (head->lineage < 0)
			oldest = eql_position_min(oldest, head->position);
		found += eql_seat_workers(-head->lineage) == eql_workers;
	}
	return found == eql_workers ? oldest : (EqlPosition){};
}

/* Copies what still counts from the old shelf. Returns roughly the size of all that counts. */
static int64
move_current(Store *store, int old, EqlTime since)
{
	List *heads = list_current(store, HEADS, since);
	List *progress = list_current(store, PROGRESS, since);
	EqlPosition facts = oldest_facts(heads);
	int64 size = 0;
	ListCell *cell;

	foreach(cell, heads)
	{
		const Latest *latest = lfirst(cell);
		const EqlHead *head = &read_head(latest, NIL)->head;
		bool counts = !head->ended || latest->on_both || eql_position_before(facts, head->position);

		if (counts && latest->shelf == old)
			eql_shelf_put(EQL_STORE_SHELF(!old), &latest->record);
		if (head->state.number != 0)
			move_pieces(store, old, head->state);
		size += (int64) latest->bytes.length + head->state.size;
	}
	foreach(cell, progress)
		if (((Latest *) lfirst(cell))->shelf == old)
			eql_shelf_put(EQL_STORE_SHELF(!old), &((Latest *) lfirst(cell))->record);
	return size;
}

void
eql_store_compact(EqlDatabase *database, EqlTime since)
{
	static int64 current_size;
	int old = !EQL_SHARED_GET(database, store);
	int64 size = eql_shelf_size(EQL_STORE_SHELF(0)) + eql_shelf_size(EQL_STORE_SHELF(1));

	if (size < 3 * current_size + SLACK_BYTES || !eql_shelf_try_seize(EQL_STORE_SHELF(old)))
		return;

	Store store = open_store();

	current_size = move_current(&store, old, since);
	close_store(&store);
	eql_shelf_empty(EQL_STORE_SHELF(old));
	EQL_SHARED_SET(database, store, old);
}
