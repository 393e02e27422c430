/*
 * lookup.c
 *	  The tables that rules look rows up in, eql.assets among them, and their streams of changes.
 *
 * A stream has the columns that its table had when it was made. After ALTER TABLE a table may have
 * several streams, each for the rules that were compiled against it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/varlena.h"

#include "pg/compat.h"
#include "pg/catalog/bindings.h"
#include "pg/convert.h"
#include "pg/feeds/feeds.h"
#include "pg/feeds/lookup.h"
#include "pg/feeds/streams.h"
#include "pg/feeds/triggers.h"
#include "pg/host.h"
#include "pg/json.h"
#include "pg/sql.h"

/* A trial's stream is not in the catalog. Its id counts down from the top, along this list. */
#define FIRST_TRIAL_ID PG_INT32_MAX
static List *trial_tables;

static Oid
assets_table(void)
{
	return eql_own_relation("assets");
}

Oid
eql_lookup_table(int32 stream)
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

List *
eql_lookup_streams(Oid table)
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

static bool
has_column(const EqlStream *shape, const EqlColumn *column)
{
	for (int i = 0; i < shape->ncolumns; i++)
		if (strcmp(shape->columns[i].name, column->name) == 0)
			return shape->columns[i].type == column->type;
	return false;
}

static bool
has_all_columns(const EqlStream *shape, const EqlStream *stream)
{
	for (int i = 0; i < stream->ncolumns; i++)
		if (!has_column(shape, &stream->columns[i]))
			return false;
	return true;
}

void
eql_lookup_check_readable(Oid table, Oid role)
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
				   " AND tgname IN ('" EQL_LOOKUP_TRIGGER "', '" EQL_TRUNCATE_TRIGGER "')",
				   eql_arg_oid(table))
			   .count == 2;
}

static void
add_triggers(Oid table)
{
	eql_add_trigger(table, EQL_LOOKUP_TRIGGER, "INSERT OR UPDATE OR DELETE",
					"FOR EACH ROW EXECUTE FUNCTION eql.send_change()");
	eql_add_trigger(table, EQL_TRUNCATE_TRIGGER, "TRUNCATE", "EXECUTE FUNCTION eql.send_change()");
}

/* A crash empties an unlogged table, and tells nobody. */
static void
check_followable(Oid table)
{
	if (get_rel_persistence(table) != RELPERSISTENCE_PERMANENT || IsCatalogRelationOid(table) ||
		(get_rel_namespace(table) == get_namespace_oid("eql", false) && table != assets_table()))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot look rows up in table \"%s\"", get_rel_name(table)),
				errdetail("It is temporary, unlogged or internal."));
}

/* The table's stream that has this shape, which is made if need be. */
static const EqlStream *
follow_changes(Oid table, EqlStream *shape)
{
	check_followable(table);
	LockRelationOid(table, ShareRowExclusiveLock);
	if (!has_triggers(table))
		add_triggers(table);

	List *streams = eql_lookup_streams(table);
	ListCell *cell;

	foreach(cell, streams)
	{
		const EqlStream *stream = lfirst(cell);

		if (stream->id != EQL_STREAM_ASSETS && stream->ncolumns == shape->ncolumns &&
			has_all_columns(shape, stream))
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
	for (shape->id = FIRST_TRIAL_ID; eql_lookup_table(shape->id) != table;)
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
	eql_lookup_check_readable(oid, GetUserId());
	return trial ? note_for_trial(oid, current_shape(oid))
				 : follow_changes(oid, current_shape(oid));
}

static void
refuse_changed_table(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", problem),
			errhint("Register the rule again with replace => true."));
}

static void
check_columns_read(const EqlCompiled *compiled, int32 stream, Oid table)
{
	const EqlStream *shape = current_shape(table);

	EQL_EACH(read, compiled->looked_up)
		if (read->stream == stream && !has_column(shape, read->column))
			refuse_changed_table(
				psprintf("column \"%s\" of table \"%s\" was dropped, renamed or given another type",
						 eql_from_utf8(read->column->name), get_rel_name(table)));
}

/* The rule is compiled only if its table has lost some column. */
static void
check_columns(const EqlDefinition *definition, int32 id, Oid table)
{
	List *streams = eql_lookup_streams(table);
	ListCell *cell;

	foreach(cell, streams)
	{
		const EqlStream *stream = lfirst(cell);

		if (stream->id != id || has_all_columns(current_shape(table), stream))
			continue;

		EqlHeap *heap = eql_local_heap();

		check_columns_read(eql_definition_compile(heap, definition), id, table);
		eql_host_destroy(heap->host);
	}
}

void
eql_lookup_check(const EqlDefinition *definition, int32 stream)
{
	Oid table = eql_lookup_table(stream);

	if (!OidIsValid(table))
		return;

	const char *name = get_rel_name(table);

	if (name == NULL)
		refuse_changed_table("table that the rule looks rows up in was dropped");
	eql_lookup_check_readable(table, definition->owner);
	check_followable(table);
	if (!has_triggers(table))
		refuse_changed_table(psprintf(
			"trigger \"" EQL_LOOKUP_TRIGGER "\" on table \"%s\" was dropped or disabled", name));
	check_columns(definition, stream, table);
}

void
eql_lookup_release(const EqlDefinition *definition)
{
	ListCell *cell;

	foreach(cell, definition->reads)
	{
		Oid table = eql_lookup_table(lfirst_int(cell));

		if (lfirst_int(cell) == EQL_STREAM_ASSETS || !OidIsValid(table))
			continue;

		/* This waits for a registration that is about to read the stream. */
		LockRelationOid(table, ShareRowExclusiveLock);
		EQL_SQL("DELETE FROM eql.lookup_catalog WHERE stream = $1 AND NOT EXISTS ("
				" SELECT FROM eql.rule_catalog WHERE $1 = ANY (reads) AND NOT ended)",
				eql_arg_int(lfirst_int(cell)));

		/* Triggers that readers keep us from dropping find nothing to do. */
		if (eql_lookup_streams(table) == NIL &&
			ConditionalLockRelationOid(table, AccessExclusiveLock))
		{
			eql_drop_trigger(table, EQL_LOOKUP_TRIGGER);
			eql_drop_trigger(table, EQL_TRUNCATE_TRIGGER);
		}
		else if (get_rel_name(table) != NULL)
			CacheInvalidateRelcacheByRelid(table);
	}
}
