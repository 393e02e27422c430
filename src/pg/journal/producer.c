/*
 * producer.c
 *	  A transaction's way into the journal.
 *
 * Events collect in a chunk, which is written as a part when it is full, when something else must
 * follow it, and at commit. The parts are ordinary rows, so PostgreSQL decides their fate.
 *
 * That leaves savepoints. Each subtransaction that adds anything has a mark: the chunk, its length
 * and its part number as they were. A part written since vanishes with the subtransaction, and may
 * take earlier events with it; so a chunk that a mark points into is kept after it is written, and
 * rolling back simply returns to the mark.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/compat.h"
#include "pg/host.h"
#include "pg/journal/clock.h"
#include "pg/journal/control.h"
#include "pg/journal/entry.h"
#include "pg/journal/producer.h"
#include "pg/journal/shelf.h"

typedef struct State
{
	int level; /* of the subtransaction; 0 if nothing has been produced */
	EqlChunkWriter *writer;
	EqlEntryKind kind; /* of the chunk */
	int part;          /* its number */
	int seeds;         /* parts since the last one that was not a seed */
	bool has_events;
	bool has_controls;
} State;

typedef struct Mark
{
	State before;
	int rows;
} Mark;

static EqlHeap *heap;
static EQL_VECTOR(EqlChunkWriter *) writers;
static EQL_VECTOR(Mark) marks;
static State state;

/* These hold from the first mark to the end of the transaction. */
static EqlDatabase *database;
static Oid journal;
static int segment; /* once there is a part */
static bool finished;

bytea *
eql_chunk_to_bytea(EqlChunkWriter *writer)
{
	size_t size = VARHDRSZ + eql_chunk_size(writer);
	bytea *data = palloc(size);

	SET_VARSIZE(data, size);
	eql_chunk_encode(writer, VARDATA(data));
	return data;
}

static bool
is_marked(const EqlChunkWriter *writer)
{
	EQL_EACH(mark, marks)
		if (mark->before.writer == writer && mark->rows > 0)
			return true;
	return false;
}

static EqlChunkWriter *
empty_writer(void)
{
	int i = 0;

	while (i < writers.count && is_marked(writers.items[i]))
		i++;
	if (i == writers.count)
		EQL_PUSH(heap, writers, eql_chunk_writer_create(heap));
	eql_chunk_truncate(writers.items[i], 0);
	return writers.items[i];
}

static int64
transaction_id(void)
{
	return (int64) U64FromFullTransactionId(GetTopFullTransactionId());
}

static void
choose_segment(void)
{
	if (state.part == 0)
		segment = EQL_SHARED_GET(database, segment);
}

static void
write_part(EqlEntryKind kind, int64 subject, bytea *data)
{
	EqlRecord record = {
		{EQL_KEY_PART, transaction_id(), state.part}, kind, subject, PointerGetDatum(data)};

	choose_segment();
	eql_shelf_put(segment, &record);
	pfree(data);
	state.part++;
	state.seeds =
		kind == EQL_ENTRY_SEED_EVENTS || kind == EQL_ENTRY_SEED_VARIABLE ? state.seeds + 1 : 0;
}

static void
write_chunk(void)
{
	if (eql_chunk_count(state.writer) == 0)
		return;
	write_part(state.kind, 0, eql_chunk_to_bytea(state.writer));
	state.writer = empty_writer();
}

static void
write_last_part(void)
{
	if (state.kind != EQL_ENTRY_EVENTS)
		write_chunk();

	bytea *data = eql_chunk_count(state.writer) > 0 ? eql_chunk_to_bytea(state.writer) : NULL;

	if (data == NULL && state.part == 0)
		return;
	choose_segment();

	EqlRecord record = {
		{0, 0, state.part}, EQL_ENTRY_EVENTS, transaction_id(), PointerGetDatum(data)};

	record.key[0] = eql_clock_stamp(database, segment, state.has_controls);
	eql_shelf_put(segment, &record);
}

/* COMMIT PREPARED calls no callback, so the stamp is left to prepared.c. */
static void
write_prepared(void)
{
	write_chunk();
	if (state.part == 0)
		return;
	EQL_SHARED_SET(database, has_prepared, true);
	eql_shelf_put(segment, &(EqlRecord){{EQL_KEY_PREPARED, transaction_id(), 0}, 0, state.part});
}

/* The transaction may have dropped the extension, and the events go with it. */
static bool
journal_remains(void)
{
	Oid current = eql_shelf_oid(0);

	if (OidIsValid(current) && current != journal)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot use, drop and create extension \"eql\" in one transaction"));
	return OidIsValid(current);
}

static void
finish(bool preparing)
{
	finished = true;
	if (state.level > 0 && !journal_remains())
		state.level = 0;
	if (state.level == 0)
		return;
	PushActiveSnapshot(GetTransactionSnapshot()); /* writing to a table with TOAST takes one */
	if (preparing)
		write_prepared();
	else
		write_last_part();
	PopActiveSnapshot();
}

static void
on_transaction(XactEvent event, void *argument)
{
	if (database == NULL)
		return;
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
	{
		finish(event == XACT_EVENT_PRE_PREPARE);
		return;
	}
	if (event == XACT_EVENT_COMMIT && state.level > 0)
		EQL_SHARED_SET(database, active, true);

	/* After an abort too: a worker may be waiting for the horizon to move. */
	eql_clock_release(database);
	if (finished)
		eql_wake_workers(database);
	database = NULL;
	finished = false;
	marks.count = 0;
	state = (State){};
}

static void
on_subtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *argument)
{
	if (state.level != GetCurrentTransactionNestLevel())
		return;

	const Mark *mark = &marks.items[marks.count - 1];

	if (event == SUBXACT_EVENT_ABORT_SUB)
	{
		state = mark->before;
		eql_chunk_truncate(state.writer, mark->rows);
		marks.count--;
	}
	else if (event == SUBXACT_EVENT_COMMIT_SUB && --state.level == mark->before.level)
		marks.count--;
}

static void
set_mark(void)
{
	if (heap == NULL)
	{
		heap = eql_heap_create(eql_host_create(TopMemoryContext, "eql producer"));
		RegisterXactCallback(on_transaction, NULL);
		RegisterSubXactCallback(on_subtransaction, NULL);
	}
	if (state.level == 0)
	{
		database = eql_database();
		journal = eql_shelf_oid(0);
		state.writer = empty_writer();
	}
	EQL_PUSH(heap, marks, {state, eql_chunk_count(state.writer)});
	state.level = GetCurrentTransactionNestLevel();
}

void
eql_produce_nothing(void)
{
	if (finished)
		ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
				errmsg("cannot send events while the transaction is committing"));
	if (state.level != GetCurrentTransactionNestLevel())
		set_mark();
}

bool
eql_is_producing(void)
{
	return state.level > 0;
}

void
eql_produce(EqlEntryKind kind, const EqlStream *stream, const EqlDatum *event)
{
	eql_produce_nothing();
	if (state.kind != kind || eql_chunk_is_full(state.writer))
	{
		write_chunk();
		state.kind = kind;
	}
	eql_chunk_append(state.writer, stream, event);
}

void
eql_produce_control(EqlEntryKind kind, int32 lineage, EqlControl control)
{
	eql_produce_nothing();
	write_chunk();
	control.seeds = state.seeds;
	write_part(kind, lineage, cstring_to_text_with_len((const char *) &control, sizeof(control)));
	state.has_controls = true;
}

void
eql_append(const EqlStream *stream, const EqlDatum *event)
{
	if (state.level == 0)
		eql_activate();
	eql_produce(EQL_ENTRY_EVENTS, stream, event);
	state.has_events = true;
}

void
eql_append_change(const EqlStream *stream, const EqlDatum *event)
{
	if (eql_is_active())
		eql_produce(EQL_ENTRY_EVENTS, stream, event);
}

void
eql_append_seed(const EqlStream *stream, const EqlDatum *event)
{
	eql_produce(EQL_ENTRY_SEED_EVENTS, stream, event);
}

bool
eql_has_unsent_events(void)
{
	return state.has_events;
}
