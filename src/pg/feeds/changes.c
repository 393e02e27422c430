/*
 * changes.c
 *	  Sending a lookup table's rows, and the changes to them.
 *
 * A rule never reads the table itself, so a replay finds what the first run found. It gets all the
 * rows when it starts, and from then on what a trigger sends. The rows are read under a lock that
 * keeps writers out until the start has committed: so each change is in one or the other.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/compat.h"
#include "pg/feeds/lookup.h"
#include "pg/feeds/mapping.h"
#include "pg/feeds/triggers.h"
#include "pg/journal/control.h"
#include "pg/journal/producer.h"

static EqlMapping *
mapping_by_name(Relation table, const EqlStream *stream)
{
	return eql_mapping_create(table,
							  &(EqlMappingSpec){RelationGetRelid(table), stream,
												stream->ncolumns - 1, .same_types = true},
							  false);
}

static void
scan(Oid oid, const EqlStream *stream, Snapshot snapshot, EqlTakeEvent take, void *context)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "eql lookup scan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext scratch = AllocSetContextCreate(memory, "eql lookup row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Relation table = table_open(oid, AccessShareLock);

	PushActiveSnapshot(snapshot);

	const EqlMapping *mapping = mapping_by_name(table, stream);
	TupleTableSlot *row = table_slot_create(table, NULL);
	TableScanDesc rows = table_beginscan(table, GetActiveSnapshot(), 0, NULL);

	while (table_scan_getnextslot(rows, ForwardScanDirection, row))
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextSwitchTo(scratch);
		eql_mapping_apply(mapping, row, eql_int(EQL_CHANGE_INSERT), take, context);
		MemoryContextSwitchTo(memory);
		MemoryContextReset(scratch);
	}
	table_endscan(rows);
	ExecDropSingleTupleTableSlot(row);
	PopActiveSnapshot();
	table_close(table, NoLock);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
}

/* For a change that is about no one row. */
static void
send_mark(const EqlStream *stream, EqlChange change, EqlTakeEvent take)
{
	EqlDatum *event = palloc(sizeof(EqlDatum) * stream->ncolumns);

	for (int i = 0; i < stream->ncolumns - 1; i++)
		event[i] = eql_scalar_datum(EQL_NULL);
	event[stream->ncolumns - 1] = eql_scalar_datum(eql_int(change));
	take(NULL, stream, event);
}

/* The caller has locked the table against writers. */
static void
send_all_rows(Oid table, const EqlStream *stream, EqlTakeEvent take)
{
	send_mark(stream, EQL_CHANGE_TRUNCATE, take);
	scan(table, stream, GetLatestSnapshot(), take, NULL);
	send_mark(stream, EQL_CHANGE_REFILLED, take);
}

static void
append_change(void *unused, const EqlStream *stream, const EqlDatum *event)
{
	eql_append_change(stream, event);
}

static void
append_seed(void *unused, const EqlStream *stream, const EqlDatum *event)
{
	eql_append_seed(stream, event);
}

static List *
load_mappings(Relation table)
{
	List *mappings = eql_lookup_streams(RelationGetRelid(table));
	ListCell *cell;

	foreach(cell, mappings)
		lfirst(cell) = mapping_by_name(table, lfirst(cell));
	return mappings;
}

static bool
has_same_asset_id(const TriggerData *data)
{
	bool isnull;

	return datum_image_eq(slot_getattr(data->tg_trigslot, 1, &isnull),
						  slot_getattr(data->tg_newslot, 1, &isnull), false, -1);
}

static void
send_change(const TriggerData *data, const EqlMapping *mapping)
{
	TriggerEvent event = data->tg_event;

	/* An asset that is only changed keeps the state of its rules. */
	bool replaces = TRIGGER_FIRED_BY_UPDATE(event) &&
					eql_mapping_stream(mapping)->id == EQL_STREAM_ASSETS && has_same_asset_id(data);

	if (!TRIGGER_FIRED_BY_INSERT(event) && !replaces)
		eql_mapping_apply(mapping, data->tg_trigslot, eql_int(EQL_CHANGE_DELETE), append_change,
						  NULL);
	if (!TRIGGER_FIRED_BY_DELETE(event))
		eql_mapping_apply(mapping,
						  TRIGGER_FIRED_BY_UPDATE(event) ? data->tg_newslot : data->tg_trigslot,
						  eql_int(EQL_CHANGE_INSERT), append_change, NULL);
}

EQL_FUNCTION(eql_send_change);
Datum
eql_send_change(PG_FUNCTION_ARGS)
{
	const TriggerData *data = (TriggerData *) fcinfo->context;
	bool truncated = CALLED_AS_TRIGGER(fcinfo) && TRIGGER_FIRED_BY_TRUNCATE(data->tg_event);
	List *mappings = eql_trigger_mappings(
		fcinfo, truncated ? EQL_TRUNCATE_TRIGGER : EQL_LOOKUP_TRIGGER, load_mappings);
	ListCell *cell;

	foreach(cell, mappings)
	{
		if (truncated)
		{
			send_mark(eql_mapping_stream(lfirst(cell)), EQL_CHANGE_TRUNCATE, append_change);
			send_mark(eql_mapping_stream(lfirst(cell)), EQL_CHANGE_REFILLED, append_change);
		}
		else if (TRIGGER_FIRED_FOR_ROW(data->tg_event))
			send_change(data, lfirst(cell));
	}
	return PointerGetDatum(NULL);
}

static void
send_again(Oid table)
{
	List *streams = eql_lookup_streams(table);
	ListCell *cell;

	if (streams == NIL || !eql_is_active())
		return;
	LockRelationOid(table, ShareRowExclusiveLock);
	foreach(cell, streams)
		send_all_rows(table, lfirst(cell), append_change);
}

/* ALTER TABLE can change every row, of the table's partitions too, and fire no trigger. */
void
eql_lookup_altered(Oid table)
{
	List *family = find_all_inheritors(table, NoLock, NULL);
	ListCell *cell;

	foreach(cell, family)
		send_again(lfirst_oid(cell));
}

void
eql_lookup_send_rows(const EqlDefinition *definition, const EqlCompiled *compiled)
{
	EQL_EACH(stream, compiled->reads)
	{
		Oid table = eql_lookup_table((*stream)->id);

		if (!OidIsValid(table))
			continue;
		LockRelationOid(table, ShareLock);

		/* If it was dropped, eql_lookup_check() stops the rule. */
		if (get_rel_name(table) != NULL)
			send_all_rows(table, *stream, append_seed);
	}
}

void
eql_lookup_scan(const EqlStream *stream, EqlTakeEvent take, void *context)
{
	Oid table = eql_lookup_table(stream->id);

	if (!OidIsValid(table))
		return;
	eql_lookup_check_readable(table, GetUserId());
	scan(table, stream, GetTransactionSnapshot(), take, context);
}
