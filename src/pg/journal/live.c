/*
 * live.c
 *	  Reading events from a session: eql_watch(), and SELECT on a stream.
 *
 * A session may be slow, or stay in its transaction for hours, and must not keep a segment from
 * being emptied. So it copies a batch of chunks, lets go of the segments, and only then uses them.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/catalog/streams.h"
#include "pg/compat.h"
#include "pg/convert.h"
#include "pg/host.h"
#include "pg/journal/ingest.h"
#include "pg/journal/live.h"
#include "pg/journal/reader.h"

#define BATCH_CHUNKS 1024
#define BATCH_BYTES ((size_t) 1024 * 1024)

typedef struct Batch
{
	int count;
	EqlTime arrivals[BATCH_CHUNKS];
	EqlText chunks[BATCH_CHUNKS];
} Batch;

/* Fills the batch from *from on, and moves that past it. Returns false if nothing is left. */
static bool
read_batch(Batch *batch, EqlPosition *from, EqlPosition to)
{
	EqlReader *reader = eql_reader_open(NULL, *from, to);
	const EqlEntry *entry;
	size_t size = 0;

	batch->count = 0;
	while (batch->count < BATCH_CHUNKS && size < BATCH_BYTES && (entry = eql_reader_next(reader)))
	{
		if (entry->kind != EQL_ENTRY_EVENTS)
			continue;

		EqlText bytes = eql_reader_bytes(reader);

		bytes.bytes = memcpy(palloc(bytes.length), bytes.bytes, bytes.length);
		batch->arrivals[batch->count] = entry->at.stamp;
		batch->chunks[batch->count++] = bytes;
		size += bytes.length;
		*from = eql_position_after(entry->at);
	}
	eql_reader_close(reader);
	return batch->count > 0;
}

/* As the active snapshot sees them. */
static void
read_events(EqlTime from, EqlTime to, EqlTakeChunk take, void *context)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext memory = AllocSetContextCreate(caller, "eql batch", ALLOCSET_DEFAULT_SIZES);
	EqlHeap *heap = eql_local_heap();
	Batch *batch = palloc(sizeof(Batch));
	EqlPosition position = eql_position_at(from);
	EqlChunk chunk = {0};
	bool more = true;

	while (more)
	{
		MemoryContextReset(memory);
		MemoryContextSwitchTo(memory);
		more = read_batch(batch, &position, eql_position_at(to));
		MemoryContextSwitchTo(caller);
		for (int i = 0; i < batch->count; i++)
		{
			eql_chunk_open(heap, &chunk, batch->chunks[i]);
			take(context, &chunk, batch->arrivals[i]);
		}
	}
	pfree(batch);
	eql_host_destroy(heap->host);
	MemoryContextDelete(memory);
}

void
eql_live_read(EqlTime from, EqlTime to, EqlTakeChunk take, void *context)
{
	PushActiveSnapshot(GetLatestSnapshot());
	read_events(from, to, take, context);
	PopActiveSnapshot();
}

typedef struct Listing
{
	const EqlStream *stream;
	ReturnSetInfo *result;
	MemoryContext scratch;
	EqlDatum *event;
	Datum *values;
	bool *isnull;
} Listing;

static void
list_section(Listing *listing, const EqlChunkSection *section, EqlTime arrival)
{
	const EqlStream *stream = listing->stream;

	for (int row = 0; row < section->rows; row++)
	{
		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < stream->ncolumns; i++)
			listing->event[i] =
				i < section->ncolumns && section->columns[i].type == stream->columns[i].type
					? eql_chunk_datum(&section->columns[i], row)
					: eql_scalar_datum(EQL_NULL);
		if (stream->ts >= 0 && eql_is_null(listing->event[stream->ts].value))
			listing->event[stream->ts].value = eql_int(arrival);

		MemoryContext caller = MemoryContextSwitchTo(listing->scratch);

		eql_row_to_sql(stream, listing->event, listing->values, listing->isnull);
		tuplestore_putvalues(listing->result->setResult, listing->result->setDesc, listing->values,
							 listing->isnull);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(listing->scratch);
	}
}

static void
list_chunk(void *context, const EqlChunk *chunk, EqlTime arrival)
{
	Listing *listing = context;

	EQL_EACH(section, chunk->sections)
		if (section->stream == listing->stream->id)
			list_section(listing, section, arrival);
}

EQL_FUNCTION(eql_retained);

/* eql.retained(stream int) RETURNS SETOF record, which is what a stream's view selects from. */
Datum
eql_retained(PG_FUNCTION_ARGS)
{
	const EqlStreamEntry *entry = eql_stream_by_id(PG_GETARG_INT32(0));

	if (entry == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("stream %d does not exist", PG_GETARG_INT32(0)));
	eql_stream_check_privilege(entry, GetUserId(), ACL_SELECT);
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);

	int ncolumns = entry->stream.ncolumns;
	Listing listing = {
		.stream = &entry->stream,
		.result = (ReturnSetInfo *) fcinfo->resultinfo,
		.scratch = AllocSetContextCreate(CurrentMemoryContext, "eql event", ALLOCSET_DEFAULT_SIZES),
		.event = palloc(sizeof(EqlDatum) * ncolumns),
		.values = palloc(sizeof(Datum) * ncolumns),
		.isnull = palloc(sizeof(bool) * ncolumns),
	};

	eql_check_columns(listing.stream, listing.result->setDesc);
	read_events(0, EQL_NEVER, list_chunk, &listing);
	return (Datum) 0;
}
