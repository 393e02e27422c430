/*
 * outbox.c
 *	  Rows that are events of a stream, from the sink to the journal.
 *
 * The events of each instant make a chunk, which waits here until the rule's rows are written.
 */
#include "postgres.h"

#include "pg/compat.h"
#include "pg/worker/worker.h"

typedef struct Parcel
{
	EqlTime instant;
	bytea *chunk;
} Parcel;

struct EqlOutbox
{
	EqlHeap *heap;
	EqlChunkWriter *writer;
	EqlTime instant; /* of the writer's events */
	EQL_VECTOR(Parcel) parcels;
};

EqlOutbox *
eql_outbox_create(EqlHeap *heap)
{
	EqlOutbox *outbox = EQL_NEW(heap, EqlOutbox);

	outbox->heap = heap;
	outbox->writer = eql_chunk_writer_create(heap);
	return outbox;
}

static void
seal(EqlOutbox *outbox)
{
	if (eql_chunk_count(outbox->writer) == 0)
		return;

	size_t size = VARHDRSZ + eql_chunk_size(outbox->writer);
	bytea *chunk = eql_alloc(outbox->heap, size);

	SET_VARSIZE(chunk, size);
	eql_chunk_encode(outbox->writer, VARDATA(chunk));
	EQL_PUSH(outbox->heap, outbox->parcels, {outbox->instant, chunk});
	eql_chunk_truncate(outbox->writer, 0);
}

/* Fills event and returns its stream, or NULL if the row is no event of a stream with a view. */
static const EqlStream *
row_as_event(const EqlProgram *program, const EqlRow *row, EqlDatum *event)
{
	const EqlOutput *output = &program->compiled->plan->outputs.items[row->output];

	if (row->values == NULL)
		return NULL;
	if (program->definition->is_alarm)
		return eql_writer_alarm_event(program->writer, row, event)
				   ? eql_builtin_stream(EQL_STREAM_ALARM)
				   : NULL;
	if (output->stream == NULL || !list_member_int(program->definition->writes, output->stream->id))
		return NULL;
	for (int i = 0; i < output->stream->ncolumns; i++)
		event[i] =
			output->columns[i] < 0 ? eql_scalar_datum(EQL_NULL) : row->values[output->columns[i]];
	return output->stream;
}

void
eql_outbox_add(EqlRunner *runner, const EqlRow *row)
{
	static EqlDatum event[EQL_MAX_COLUMNS];
	EqlOutbox *outbox = runner->program.outbox;
	const EqlStream *stream = row_as_event(&runner->program, row, event);

	if (stream == NULL)
		return;
	if (stream->ts >= 0 && eql_is_null(event[stream->ts].value))
		event[stream->ts].value = eql_int(row->at);

	/* Readers may have passed a version's origin, even if it took over a backlog from before. */
	EqlTime instant = Max(eql_worker.instant, runner->head.origin.stamp);

	if (!runner->program.definition->event_clock)
		instant = Max(instant, row->at);
	if (instant != outbox->instant || eql_chunk_is_full(outbox->writer))
		seal(outbox);
	outbox->instant = instant;
	eql_chunk_append(outbox->writer, stream, event);
}

void
eql_outbox_send(EqlRunner *runner)
{
	EqlDatabase *database = eql_worker.database;
	EqlOutbox *outbox = runner->program.outbox;
	int segment = EQL_SHARED_GET(database, segment);

	seal(outbox);
	EQL_EACH(parcel, outbox->parcels)
	{
		EqlRecord record = {{parcel->instant, runner->head.lineage, eql_clock_tick(database)},
							EQL_ENTRY_EVENTS,
							0,
							PointerGetDatum(parcel->chunk)};

		eql_shelf_put(segment, &record);
		eql_clock_note(database, segment, parcel->instant);
		eql_free(outbox->heap, parcel->chunk, VARSIZE(parcel->chunk));
	}
	outbox->parcels.count = 0;
}
