/*
 * live.c
 *	  Reading events from a session: eql_watch(), and SELECT on a stream.
 *
 * A session may be slow, or stay in its transaction for hours, and must not keep a segment from
 * being emptied. So it copies a batch of chunks, lets go of the segments, and only then uses them.
 *
 * A stream's view calls one function for the spans of those batches and another for the events of
 * each, since the server stores all the rows of a function in FROM before it looks at the first.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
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

typedef struct Span
{
	EqlPosition from, to;
} Span;

typedef struct Batch
{
	int count;
	EqlTime arrivals[BATCH_CHUNKS];
	EqlText chunks[BATCH_CHUNKS];
} Batch;

/* Moves *from past one batch, and copies that if there is room given. False if nothing is left. */
static bool
read_batch(Batch *batch, EqlPosition *from, EqlPosition to)
{
	EqlReader *reader = eql_reader_open(NULL, *from, to);
	const EqlEntry *entry;
	size_t size = 0;
	int count = 0;

	while (count < BATCH_CHUNKS && size < BATCH_BYTES && (entry = eql_reader_next(reader)))
	{
		if (entry->kind != EQL_ENTRY_EVENTS)
			continue;
		if (batch)
		{
			EqlText bytes = eql_reader_bytes(reader);

			bytes.bytes = memcpy(palloc(bytes.length), bytes.bytes, bytes.length);
			batch->arrivals[count] = entry->at.stamp;
			batch->chunks[count] = bytes;
			batch->count = count + 1;
		}
		count++;
		size += toast_raw_datum_size(entry->record.data);
		*from = eql_position_after(entry->at);
	}
	eql_reader_close(reader);
	return count > 0;
}

/* As the active snapshot sees them. */
static void
read_events(Span span, EqlTakeChunk take, void *context)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext memory = AllocSetContextCreate(caller, "eql batch", ALLOCSET_DEFAULT_SIZES);
	EqlHeap *heap = eql_local_heap();
	Batch *batch = palloc(sizeof(Batch));
	EqlChunk chunk = {};
	bool more = true;

	while (more)
	{
		MemoryContextReset(memory);
		MemoryContextSwitchTo(memory);
		more = read_batch(batch, &span.from, span.to);
		MemoryContextSwitchTo(caller);
		for (int i = 0; more && i < batch->count; i++)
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
	read_events((Span){eql_position_at(from), eql_position_at(to)}, take, context);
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

static const EqlStreamEntry *
readable_stream(int32 id)
{
	const EqlStreamEntry *entry = eql_stream_by_id(id);

	if (entry == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("stream %d does not exist", id));
	eql_stream_check_privilege(entry, GetUserId(), ACL_SELECT);
	return entry;
}

EQL_FUNCTION(eql_spans);

/* eql.spans(stream int) RETURNS SETOF bytea */
Datum
eql_spans(PG_FUNCTION_ARGS)
{
	if (SRF_IS_FIRSTCALL())
	{
		readable_stream(PG_GETARG_INT32(0));

		FuncCallContext *first = SRF_FIRSTCALL_INIT();

		first->user_fctx = MemoryContextAllocZero(first->multi_call_memory_ctx, sizeof(Span));
	}

	FuncCallContext *call = SRF_PERCALL_SETUP();
	Span *span = call->user_fctx;

	span->from = span->to;
	if (!read_batch(NULL, &span->to, EQL_POSITION_END))
		SRF_RETURN_DONE(call);
	SRF_RETURN_NEXT(call, PointerGetDatum(cstring_to_text_with_len((char *) span, sizeof(Span))));
}

EQL_FUNCTION(eql_retained);

/* eql.retained(stream int, span bytea) RETURNS SETOF record */
Datum
eql_retained(PG_FUNCTION_ARGS)
{
	const EqlStreamEntry *entry = readable_stream(PG_GETARG_INT32(0));
	const bytea *bytes = PG_GETARG_BYTEA_PP(1);
	Span span;

	if (VARSIZE_ANY_EXHDR(bytes) != sizeof(span))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"span\" is not from eql.spans()"));
	memcpy(&span, VARDATA_ANY(bytes), sizeof(span));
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
	read_events(span, list_chunk, &listing);
	return (Datum) 0;
}
