/*
 * lookup.c
 *	  The tables that rules look rows up in, eql.assets among them, as streams of changes.
 *
 * A rule never reads the table itself, so a replay finds what the first run found. It gets all the
 * rows when it starts, and from then on what a trigger sends. The rows are read under a lock that
 * keeps writers out until the start has committed: so each change is in one or the other.
 *
 * A stream has the columns that its table had when it was made. After ALTER TABLE a table may have
 * several streams, each for the rules that were compiled against it.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/datum.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/varlena.h"

#include "pg/compat.h"
#include "pg/catalog/bindings.h"
#include "pg/convert.h"
#include "pg/feeds/mapping.h"
#include "pg/feeds/streams.h"
#include "pg/feeds/triggers.h"
#include "pg/journal/control.h"
#include "pg/journal/producer.h"
#include "pg/json.h"
#include "pg/sql.h"

#define TRUNCATE_TRIGGER EQL_LOOKUP_TRIGGER "_truncate"

/* A trial's stream is not in the catalog. Its id, counted down from the top, says which table it
 * is. */
#define FIRST_TRIAL_ID PG_INT32_MAX
static List *trial_tables;

static Oid
assets_table(void)
{
	return eql_own_relation("assets");
}

/* InvalidOid for a stream that is not a table's. The table may have been dropped. */
static Oid
table_of(int32 stream)
{
	if (stream == EQL_STREAM_ASSETS)
		return assets_table();
	if (stream > FIRST_TRIAL_ID - list_length(trial_tables))
		return list_nth_oid(trial_tables, FIRST_TRIAL_ID - stream);
	if (stream < EQL_STREAM_FIRST_DECLARED)
		return InvalidOid;

	EqlRows found =
		EQL_SQL("SELECT source FROM eql.lookup_catalog WHERE stream = $1", eql_arg_int(stream));

	return found.count > 0 ? DatumGetObjectId(eql_get(&found, 0, 0)) : InvalidOid;
}

/* Of const EqlStream *. */
static List *
streams_of(Oid table)
{
	EqlRows shapes =
		EQL_SQL("SELECT shape FROM eql.lookup_catalog WHERE source = $1 ORDER BY stream",
				eql_arg_oid(table));
	List *streams = NIL;

	if (table == assets_table())
		streams = list_make1(unconstify(EqlStream *, eql_builtin_stream(EQL_STREAM_ASSETS)));
	for (int i = 0; i < shapes.count; i++)
		streams = lappend(
			streams, eql_shape_from_json(eql_json_value(DatumGetJsonbP(eql_get(&shapes, i, 0)))));
	return streams;
}

static EqlStream *
current_shape(Oid table)
{
	return eql_stream_of_table(table, get_rel_name(table), (EqlColumn){"", EQL_TYPE_INT});
}

/* The first of the stream's columns that the table no longer has with that type, or NULL. */
static const char *
lost_column(const EqlStream *stream, const EqlStream *shape)
{
	for (int i = 0; i < stream->ncolumns - 1; i++)
	{
		const char *name = eql_from_utf8(stream->columns[i].name);
		int column = eql_column_named(shape, name, strlen(name));

		if (column < 0 || shape->columns[column].type != stream->columns[i].type)
			return name;
	}
	return NULL;
}

static EqlMapping *
mapping_by_name(Relation table, const EqlStream *stream)
{
	return eql_mapping_create(
		table, &(EqlMappingSpec){RelationGetRelid(table), stream, stream->ncolumns - 1}, false);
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

static void
send_truncate(const EqlStream *stream, EqlTakeEvent take)
{
	EqlDatum *event = palloc(sizeof(EqlDatum) * stream->ncolumns);

	for (int i = 0; i < stream->ncolumns - 1; i++)
		event[i] = eql_scalar_datum(EQL_NULL);
	event[stream->ncolumns - 1] = eql_scalar_datum(eql_int(EQL_CHANGE_TRUNCATE));
	take(NULL, stream, event);
}

/* The caller has locked the table against writers. */
static void
send_all_rows(Oid table, const EqlStream *stream, EqlTakeEvent take)
{
	send_truncate(stream, take);
	scan(table, stream, GetLatestSnapshot(), take, NULL);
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
	List *mappings = streams_of(RelationGetRelid(table));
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
	List *mappings = eql_trigger_mappings(fcinfo, truncated ? TRUNCATE_TRIGGER : EQL_LOOKUP_TRIGGER,
										  load_mappings);
	ListCell *cell;

	foreach(cell, mappings)
	{
		if (truncated)
			send_truncate(eql_mapping_stream(lfirst(cell)), append_change);
		else if (TRIGGER_FIRED_FOR_ROW(data->tg_event))
			send_change(data, lfirst(cell));
	}
	return PointerGetDatum(NULL);
}

/* ALTER TABLE can change every row and fire no trigger. */
void
eql_lookup_altered(Oid table)
{
	List *streams = streams_of(table);
	ListCell *cell;

	if (streams == NIL || !eql_is_active())
		return;
	LockRelationOid(table, ShareRowExclusiveLock);
	foreach(cell, streams)
		send_all_rows(table, lfirst(cell), append_change);
}

static void
check_readable(Oid table, Oid role)
{
	const char *name = get_rel_name(table);

	if (pg_class_aclcheck(table, role, ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, name);
	if (get_rel_relkind(table) != RELKIND_RELATION ||
		find_inheritance_children(table, NoLock) != NIL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot look rows up in \"%s\" because it is not an ordinary table", name),
				errdetail("Changes to a view, or to a table's partitions or children, cannot be "
						  "followed."));
	eql_refuse_row_security(table);
}

static bool
has_triggers(Oid table)
{
	return EQL_SQL("SELECT FROM pg_trigger WHERE tgrelid = $1 AND tgenabled IN ('A', 'O')"
				   " AND tgname IN ('" EQL_LOOKUP_TRIGGER "', '" TRUNCATE_TRIGGER "')",
				   eql_arg_oid(table))
			   .count == 2;
}

static void
add_triggers(Oid table)
{
	eql_add_trigger(table, EQL_LOOKUP_TRIGGER, "INSERT OR UPDATE OR DELETE",
					"FOR EACH ROW EXECUTE FUNCTION eql.send_change()");
	eql_add_trigger(table, TRUNCATE_TRIGGER, "TRUNCATE", "EXECUTE FUNCTION eql.send_change()");
}

/* The table's stream that has this shape, which is made if need be. */
static const EqlStream *
follow_changes(Oid table, EqlStream *shape)
{
	if (get_rel_persistence(table) != RELPERSISTENCE_PERMANENT || IsCatalogRelationOid(table) ||
		(get_rel_namespace(table) == get_namespace_oid("eql", false) && table != assets_table()))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot look rows up in table \"%s\"", get_rel_name(table)),
				errdetail("It is temporary, unlogged or internal."));
	LockRelationOid(table, ShareRowExclusiveLock);
	if (!has_triggers(table))
		add_triggers(table);

	ListCell *cell;

	foreach(cell, streams_of(table))
	{
		const EqlStream *stream = lfirst(cell);

		if (stream->id != EQL_STREAM_ASSETS && stream->ncolumns == shape->ncolumns &&
			lost_column(stream, shape) == NULL)
			return stream;
	}
	shape->id = eql_stream_next_id();
	EQL_SQL("INSERT INTO eql.lookup_catalog VALUES ($1, $2, $3)", eql_arg_int(shape->id),
			eql_arg_oid(table), eql_arg_pointer(JSONBOID, eql_shape_to_jsonb(shape)));
	CacheInvalidateRelcacheByRelid(table);
	CommandCounterIncrement();
	return shape;
}

static const EqlStream *
note_for_trial(Oid table, EqlStream *shape)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	trial_tables = list_append_unique_oid(trial_tables, table);
	MemoryContextSwitchTo(caller);
	for (shape->id = FIRST_TRIAL_ID; table_of(shape->id) != table;)
		shape->id--;
	return shape;
}

const EqlStream *
eql_lookup_resolve(const char *name, bool trial)
{
	List *parts = textToQualifiedNameList(cstring_to_text(eql_from_utf8(name)));
	Oid oid = RangeVarGetRelid(makeRangeVarFromNameList(parts), AccessShareLock, true);

	if (!OidIsValid(oid))
		return NULL;
	check_readable(oid, GetUserId());
	return trial ? note_for_trial(oid, current_shape(oid))
				 : follow_changes(oid, current_shape(oid));
}

void
eql_lookup_scan(const EqlStream *stream, EqlTakeEvent take, void *context)
{
	Oid table = table_of(stream->id);

	if (!OidIsValid(table))
		return;
	check_readable(table, GetUserId());
	scan(table, stream, GetTransactionSnapshot(), take, context);
}

void
eql_lookup_send_rows(const EqlDefinition *definition, const EqlCompiled *compiled)
{
	EQL_EACH(stream, compiled->reads)
	{
		Oid table = table_of((*stream)->id);

		if (!OidIsValid(table))
			continue;
		LockRelationOid(table, ShareLock);

		/* If it was dropped, eql_lookup_check() stops the rule. */
		if (get_rel_name(table) != NULL)
			send_all_rows(table, *stream, append_seed);
	}
}

static void
refuse_changed_table(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", problem),
			errhint("Register the rule again with replace => true."));
}

void
eql_lookup_check(int32 id, Oid role)
{
	Oid table = table_of(id);

	if (!OidIsValid(table))
		return;

	const char *name = get_rel_name(table);
	ListCell *cell;

	if (name == NULL)
		refuse_changed_table("table that the rule looks rows up in was dropped");
	check_readable(table, role);
	if (!has_triggers(table))
		refuse_changed_table(psprintf(
			"trigger \"" EQL_LOOKUP_TRIGGER "\" on table \"%s\" was dropped or disabled", name));

	foreach(cell, streams_of(table))
	{
		const EqlStream *stream = lfirst(cell);
		const char *lost = stream->id == id ? lost_column(stream, current_shape(table)) : NULL;

		if (lost != NULL)
			refuse_changed_table(
				psprintf("column \"%s\" of table \"%s\" was dropped, renamed or given another type",
						 lost, name));
	}
}

void
eql_lookup_release(const EqlDefinition *definition)
{
	ListCell *cell;

	foreach(cell, definition->reads)
	{
		Oid table = table_of(lfirst_int(cell));

		if (lfirst_int(cell) == EQL_STREAM_ASSETS || !OidIsValid(table))
			continue;

		/* This waits for a registration that is about to read the stream. */
		LockRelationOid(table, ShareRowExclusiveLock);
		EQL_SQL("DELETE FROM eql.lookup_catalog WHERE stream = $1 AND NOT EXISTS ("
				" SELECT FROM eql.rule_catalog WHERE $1 = ANY (reads) AND NOT ended)",
				eql_arg_int(lfirst_int(cell)));

		/* Triggers that readers keep us from dropping find nothing to do. */
		if (streams_of(table) == NIL && ConditionalLockRelationOid(table, AccessExclusiveLock))
		{
			eql_drop_trigger(table, EQL_LOOKUP_TRIGGER);
			eql_drop_trigger(table, TRUNCATE_TRIGGER);
		}
		else if (get_rel_name(table) != NULL)
			CacheInvalidateRelcacheByRelid(table);
	}
}
