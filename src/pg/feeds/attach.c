/*
 * attach.c
 *	  eql_attach(): rows inserted into a user's table become events.
 *
 * An attachment is a row of eql.attachment_catalog and a trigger. The trigger goes with its table,
 * and a row whose trigger is gone counts for nothing, so dropping a table needs no hook. Tables
 * that are followed by name have equal rows, and the pattern lasts as long as one of them does.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/partition.h"
#include "catalog/pg_subscription_rel.h"
#include "miscadmin.h"
#include "replication/worker_internal.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/compat.h"
#include "pg/catalog/arguments.h"
#include "pg/convert.h"
#include "pg/feeds/mapping.h"
#include "pg/feeds/streams.h"
#include "pg/feeds/triggers.h"
#include "pg/journal/producer.h"
#include "pg/results/results.h"
#include "pg/sql.h"

/* The tables, as "other", that the attachment "known" follows. Only its own owner's can join. */
#define FOLLOWED_TABLES                                                                            \
	"eql.attachment_catalog AS known JOIN pg_class AS model ON model.oid = known.source"           \
	" JOIN pg_class AS other ON other.relname LIKE known.follow"                                   \
	"  AND other.relnamespace = model.relnamespace AND other.relowner = model.relowner"            \
	"  AND other.relkind IN ('r', 'p') AND NOT other.relispartition"

static void
check_sender(const EqlMappingSpec *spec)
{
	eql_refuse_row_security(spec->source);
	eql_stream_check_privilege(eql_stream_by_id(spec->stream->id), spec->sender, ACL_INSERT);
}

static EqlMappingSpec
mapping_spec(Oid source, const EqlStreamEntry *entry, Jsonb *columns, const char *search_path,
			 Oid sender)
{
	return (EqlMappingSpec){
		source, &entry->stream, entry->stream.ncolumns, columns, search_path, check_sender, sender};
}

static List *
load_attachment(Relation table)
{
	Oid oid = RelationGetRelid(table);
	List *family =
		lcons_oid(oid, table->rd_rel->relispartition ? get_partition_ancestors(oid) : NIL);
	ListCell *cell;

	foreach(cell, family)
	{
		EqlRows found = EQL_SQL("SELECT stream, columns, search_path, sender"
								" FROM eql.attachment_catalog WHERE source = $1",
								eql_arg_oid(lfirst_oid(cell)));
		const EqlStreamEntry *entry =
			found.count > 0 ? eql_stream_by_id(DatumGetInt32(eql_get(&found, 0, 0))) : NULL;

		if (entry == NULL)
			continue;

		EqlMappingSpec spec =
			mapping_spec(lfirst_oid(cell), entry, (Jsonb *) DatumGetPointer(eql_get(&found, 0, 1)),
						 eql_get_text(&found, 0, 2), DatumGetObjectId(eql_get(&found, 0, 3)));

		return list_make1(eql_mapping_create(table, &spec, false));
	}
	return NIL;
}

/* A subscription's first copy of a table is history. What the same process applies later is not. */
static bool
is_copying_history(void)
{
	return MyLogicalRepWorker != NULL && MyLogicalRepWorker->relstate == SUBREL_STATE_DATASYNC;
}

static void
append_event(void *unused, const EqlStream *stream, const EqlDatum *event)
{
	eql_append(stream, event);
}

EQL_FUNCTION(eql_send_row);
Datum
eql_send_row(PG_FUNCTION_ARGS)
{
	List *mappings = eql_trigger_mappings(fcinfo, EQL_ATTACH_TRIGGER, load_attachment);
	const TriggerData *data = (TriggerData *) fcinfo->context;

	if (mappings != NIL && TRIGGER_FIRED_FOR_ROW(data->tg_event) &&
		TRIGGER_FIRED_BY_INSERT(data->tg_event) && !is_copying_history())
		eql_mapping_apply(linitial(mappings), data->tg_trigslot, EQL_NULL, append_event, NULL);
	return PointerGetDatum(NULL);
}

static void
add_trigger(Oid table)
{
	eql_add_trigger(table, EQL_ATTACH_TRIGGER, "INSERT",
					"FOR EACH ROW EXECUTE FUNCTION eql.send_row()");
}

static void
attach_like(Oid table, Oid model)
{
	EQL_SQL("DELETE FROM eql.attachment_catalog WHERE source = $1", eql_arg_oid(table));
	EQL_SQL("INSERT INTO eql.attachment_catalog"
			" SELECT $1, stream, columns, search_path, sender, follow"
			" FROM eql.attachment_catalog WHERE source = $2",
			eql_arg_oid(table), eql_arg_oid(model));
	add_trigger(table);
}

void
eql_follow_table(Oid table)
{
	EqlRows models =
		EQL_SQL("SELECT known.source FROM " FOLLOWED_TABLES
				" WHERE other.oid = $1 AND " EQL_IS_ATTACHED " ORDER BY known.source DESC LIMIT 1",
				eql_arg_oid(table));

	if (models.count > 0 && !OidIsValid(get_trigger_oid(table, EQL_ATTACH_TRIGGER, true)))
		attach_like(table, DatumGetObjectId(eql_get(&models, 0, 0)));
}

static void
follow_existing_tables(Oid model)
{
	EqlRows tables = EQL_SQL("SELECT other.oid FROM " FOLLOWED_TABLES
							 " WHERE known.source = $1 AND other.oid <> $1 ORDER BY 1",
							 eql_arg_oid(model));

	for (int i = 0; i < tables.count; i++)
	{
		Oid table = DatumGetObjectId(eql_get(&tables, i, 0));

		if (!eql_is_result_table(table, 0))
			attach_like(table, model);
	}
}

static void
check_owner(Oid table)
{
	if (get_rel_name(table) == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", table));
	if (!object_ownercheck(RelationRelationId, table, GetUserId()))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_TABLE, get_rel_name(table));
}

static void
check_attachable(Relation table)
{
	const char *name = RelationGetRelationName(table);
	char kind = table->rd_rel->relkind;

	if ((kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) ||
		table->rd_rel->relpersistence == RELPERSISTENCE_TEMP ||
		RelationGetNamespace(table) == get_namespace_oid("eql", false))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("cannot attach \"%s\"", name),
				errdetail("Only a permanent table of your own can be attached."));

	if (eql_is_result_table(RelationGetRelid(table), 0))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot attach \"%s\" because it holds a rule's results", name),
				errhint("Begin the rule with INSERT INTO to make its rows events."));
}

/* A stream with the table's columns, and a ts at the end unless it has one. */
static const EqlStreamEntry *
create_stream(Relation table, const char *name)
{
	EqlStream *stream =
		eql_stream_of_table(RelationGetRelid(table), name, (EqlColumn){"ts", EQL_TYPE_TIME});
	int ts = eql_column_named(stream, "ts", 2);

	if (ts < stream->ncolumns - 1)
		stream->ncolumns--;
	stream->ts = stream->columns[ts].type == EQL_TYPE_TIME ? ts : -1;

	const EqlStreamEntry *entry = eql_stream_create(stream, RelationGetRelid(table));

	ereport(NOTICE, errmsg("created stream \"%s\" with the columns of table \"%s\"", name,
						   RelationGetRelationName(table)));
	return entry;
}

/* The schemas now on the path. A writer's temporary table must not hide one that they hold. */
static char *
fixed_search_path(void)
{
	List *schemas = fetch_search_path(false);
	StringInfoData path;
	ListCell *cell;

	initStringInfo(&path);
	foreach(cell, schemas)
		if (!isAnyTempNamespace(lfirst_oid(cell)))
			appendStringInfo(&path, "%s, ", quote_identifier(get_namespace_name(lfirst_oid(cell))));
	appendStringInfoString(&path, "pg_temp");
	return path.data;
}

/* LIKE would find this fault only when some later table's name reached it. */
static void
check_pattern(const char *pattern)
{
	for (const char *at = pattern; *at != '\0'; at++)
		if (*at == '\\' && *++at == '\0')
			ereport(ERROR, errcode(ERRCODE_INVALID_ESCAPE_SEQUENCE),
					errmsg("\"follow\" must not end with a backslash"));
}

EQL_FUNCTION(eql_attach);
Datum
eql_attach(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_attach()");

	Oid source = DatumGetObjectId(eql_required(fcinfo, "source"));
	const char *name = eql_required_text(fcinfo, "stream");
	Jsonb *columns = PG_ARGISNULL(2) ? NULL : PG_GETARG_JSONB_P(2);
	EqlArgument follow = {TEXTOID, PG_GETARG_DATUM(3), PG_ARGISNULL(3)};

	check_owner(source);
	if (!follow.isnull)
		check_pattern(TextDatumGetCString(follow.value));

	Relation table = table_open(source, ShareRowExclusiveLock);

	check_attachable(table);

	const EqlStreamEntry *entry = columns == NULL && eql_stream_by_name(name) == NULL
									  ? create_stream(table, name)
									  : eql_stream_to_feed(name);

	EqlMappingSpec spec = mapping_spec(source, entry, columns, fixed_search_path(), GetUserId());

	(void) eql_mapping_create(table, &spec, true);
	table_close(table, NoLock);

	EQL_SQL("DELETE FROM eql.attachment_catalog WHERE source = $1 OR NOT " EQL_IS_ATTACHED,
			eql_arg_oid(source));
	EQL_SQL("INSERT INTO eql.attachment_catalog VALUES ($1, $2, $3, $4, $5, $6)",
			eql_arg_oid(source), eql_arg_int(entry->stream.id), eql_arg_pointer(JSONBOID, columns),
			eql_arg_text(spec.search_path), eql_arg_oid(spec.sender), follow);
	add_trigger(source);
	follow_existing_tables(source);
	PG_RETURN_VOID();
}

void
eql_detach_table(Oid table)
{
	if (!OidIsValid(get_trigger_oid(table, EQL_ATTACH_TRIGGER, true)))
		return;
	EQL_SQL("DELETE FROM eql.attachment_catalog WHERE source = $1", eql_arg_oid(table));
	eql_drop_trigger(table, EQL_ATTACH_TRIGGER);
}

EQL_FUNCTION(eql_detach);
Datum
eql_detach(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_detach()");

	Oid source = DatumGetObjectId(eql_required(fcinfo, "source"));

	check_owner(source);

	EqlRows tables =
		EQL_SQL("DELETE FROM eql.attachment_catalog AS this WHERE source = $1 OR EXISTS ("
				" SELECT FROM " FOLLOWED_TABLES " WHERE known.source = $1"
				" AND other.oid = this.source AND this.follow = known.follow)"
				" RETURNING source",
				eql_arg_oid(source));

	if (tables.count == 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("table \"%s\" is not attached", get_rel_name(source)));
	for (int i = 0; i < tables.count; i++)
		eql_drop_trigger(DatumGetObjectId(eql_get(&tables, i, 0)), EQL_ATTACH_TRIGGER);
	PG_RETURN_VOID();
}
