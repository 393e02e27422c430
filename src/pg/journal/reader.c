/*
 * reader.c
 *	  Reading the journal in order.
 *
 * A long transaction gets its stamp after its segment has been succeeded, and rules write with
 * stamps from the past, so the segments overlap in time and are merged. A stamped record of a
 * transaction stands for all its parts: the earlier ones are looked up and given first.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/journal/reader.h"

typedef struct Source
{
	EqlShelf shelf;
	SysScanDesc scan;
	bool has_next;
	EqlEntry next;
} Source;

struct EqlReader
{
	EqlPosition from, to;
	Snapshot snapshot;
	MemoryContext context;
	MemoryContext scratch; /* for the current entry; made when first needed */
	int nsources;
	Source sources[EQL_SEGMENTS];
	Source *taken;     /* its next record is the one being given out */
	SysScanDesc parts; /* ... or, while this is set, the parts before that */
	EqlEntry part;
	const EqlEntry *current;
};

static void
step(EqlReader *reader, Source *source)
{
	EqlEntry *next = &source->next;

	do
	{
		source->has_next = eql_shelf_next(source->scan, ForwardScanDirection, &next->record);
		next->at = (EqlPosition){next->record.key[0], next->record.key[1], next->record.key[2]};
		next->kind = next->record.kind;
	} while (source->has_next && eql_position_before(next->at, reader->from));
}

EqlReader *
eql_reader_open(EqlDatabase *database, EqlPosition from, EqlPosition to)
{
	EqlReader *reader = palloc0(sizeof(EqlReader));

	reader->from = from;
	reader->to = to;
	reader->snapshot = GetActiveSnapshot();
	reader->context = CurrentMemoryContext;
	for (int segment = 0; segment < EQL_SEGMENTS; segment++)
	{
		if (database != NULL && EQL_SHARED_GET(database, newest[segment]) < from.stamp)
			continue;

		Source *source = &reader->sources[reader->nsources++];

		source->shelf = eql_shelf_open(segment, AccessShareLock);
		source->scan = eql_shelf_scan(&source->shelf, reader->snapshot, 0, NULL, Max(from.stamp, 1),
									  eql_position_clock(to));
		step(reader, source);
	}
	return reader;
}

void
eql_reader_close(EqlReader *reader)
{
	if (reader->parts)
		eql_shelf_end_scan(reader->parts);
	for (int i = 0; i < reader->nsources; i++)
	{
		eql_shelf_end_scan(reader->sources[i].scan);
		eql_shelf_close(&reader->sources[i].shelf);
	}
	if (reader->scratch)
		MemoryContextDelete(reader->scratch);
	pfree(reader);
}

/* Moves on to the earliest stamped record of any segment. */
static void
take_next_record(EqlReader *reader)
{
	if (reader->taken)
		step(reader, reader->taken);
	reader->taken = NULL;
	for (Source *source = reader->sources; source < reader->sources + reader->nsources; source++)
		if (source->has_next &&
			(reader->taken == NULL || eql_position_before(source->next.at, reader->taken->next.at)))
			reader->taken = source;
	if (reader->taken == NULL)
		return;

	const EqlEntry *last = &reader->taken->next;
	int64 first = last->at.stamp == reader->from.stamp ? reader->from.part : 0;

	if (last->at.writer == 0 && first < last->at.part)
		reader->parts =
			eql_shelf_scan(&reader->taken->shelf, reader->snapshot, 2,
						   (int64[]){EQL_KEY_PART, last->record.subject}, first, last->at.part - 1);
}

static const EqlEntry *
next_entry(EqlReader *reader)
{
	if (reader->parts == NULL)
		take_next_record(reader);
	if (reader->parts != NULL)
	{
		EqlEntry *part = &reader->part;

		if (eql_shelf_next(reader->parts, ForwardScanDirection, &part->record))
		{
			part->at = (EqlPosition){reader->taken->next.at.stamp, 0, part->record.key[2]};
			part->kind = part->record.kind;
			return part;
		}
		eql_shelf_end_scan(reader->parts);
		reader->parts = NULL;
	}
	return reader->taken ? &reader->taken->next : NULL;
}

const EqlEntry *
eql_reader_next(EqlReader *reader)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->context);
	const EqlEntry *entry;

	if (reader->scratch)
		MemoryContextReset(reader->scratch);
	do
	{
		CHECK_FOR_INTERRUPTS();
		entry = next_entry(reader);
	} while (entry && entry->record.data == (Datum) 0); /* a last part that has only the stamp */
	MemoryContextSwitchTo(caller);
	reader->current = entry && eql_position_before(entry->at, reader->to) ? entry : NULL;
	return reader->current;
}

EqlText
eql_reader_bytes(EqlReader *reader)
{
	if (reader->scratch == NULL)
		reader->scratch = AllocSetContextCreate(reader->context, "eql entry", ALLOCSET_SMALL_SIZES);

	MemoryContext caller = MemoryContextSwitchTo(reader->scratch);
	EqlText bytes = eql_record_bytes(&reader->current->record);

	MemoryContextSwitchTo(caller);
	return bytes;
}

EqlControl
eql_reader_control(EqlReader *reader)
{
	EqlText bytes = eql_reader_bytes(reader);
	EqlControl control;

	if (bytes.length != sizeof(control) || reader->current->kind > EQL_ENTRY_STOP)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("control record in the eql journal is damaged, or of a later version"));
	memcpy(&control, bytes.bytes, sizeof(control));
	return control;
}
