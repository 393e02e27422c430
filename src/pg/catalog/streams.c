/*
 * streams.c
 *	  Finding, making and dropping streams and their ingest views.
 *
 * A stream lives exactly as long as its view, so a cached entry is good while the view exists.
 */
#include "postgres.h"

#include <ctype.h>

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "pg/compat.h"
#include "pg/catalog/bindings.h"
#include "pg/catalog/privileges.h"
#include "pg/catalog/streams.h"
#include "pg/convert.h"
#include "pg/feeds/feeds.h"
#include "pg/json.h"
#include "pg/sql.h"

#define SELECT_STREAMS "SELECT id, relation, shape FROM eql.stream_catalog WHERE "

static List *cache = NIL; /* of EqlStreamEntry */

static const EqlStreamEntry *
cached(int32 id, Oid view)
{
	ListCell *cell;

	foreach(cell, cache)
	{
		const EqlStreamEntry *entry = lfirst(cell);

		if (entry->stream.id != id && entry->view != view)
			continue;
		if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(entry->view)))
			return entry;
		cache = foreach_delete_current(cache, cell);
	}
	return NULL;
}

static const EqlStreamEntry *
load(EqlRows rows)
{
	if (rows.count == 0)
		return NULL;

	int32 id = DatumGetInt32(eql_get(&rows, 0, 0));
	Oid view = DatumGetObjectId(eql_get(&rows, 0, 1));
	Jsonb *shape = (Jsonb *) DatumGetPointer(eql_get(&rows, 0, 2));
	const EqlStreamEntry *known = cached(id, view);

	if (known != NULL || !SearchSysCacheExists1(RELOID, ObjectIdGetDatum(view)))
		return known;

	MemoryContext caller = MemoryContextSwitchTo(CacheMemoryContext);
	EqlStreamEntry *entry = palloc(sizeof(EqlStreamEntry));

	entry->stream = shape ? *eql_shape_from_json(eql_json_value(shape)) : *eql_builtin_stream(id);
	entry->view = view;
	cache = lappend(cache, entry);
	MemoryContextSwitchTo(caller);
	return entry;
}

const EqlStreamEntry *
eql_stream_by_id(int32 id)
{
	const EqlStreamEntry *entry = cached(id, InvalidOid);

	return entry ? entry : load(EQL_SQL(SELECT_STREAMS "id = $1", eql_arg_int(id)));
}

const EqlStreamEntry *
eql_stream_by_view(Oid view)
{
	const EqlStreamEntry *entry = cached(0, view);

	return entry ? entry : load(EQL_SQL(SELECT_STREAMS "relation = $1", eql_arg_oid(view)));
}

static EqlArgument
name_argument(const char *name)
{
	return eql_arg_text(eql_from_utf8(eql_core_name(name)));
}

const EqlStreamEntry *
eql_stream_by_name(const char *name)
{
	return load(EQL_SQL(SELECT_STREAMS "name = $1 ORDER BY id", name_argument(name)));
}

const EqlStreamEntry *
eql_declared_stream(const char *name, bool hold)
{
	EqlArgument key = name_argument(name);

	return load(hold ? EQL_SQL(SELECT_STREAMS "name = $1 AND shape IS NOT NULL FOR KEY SHARE", key)
					 : EQL_SQL(SELECT_STREAMS "name = $1 AND shape IS NOT NULL", key));
}

int32
eql_stream_next_id(void)
{
	EqlRows rows = EQL_SQL("SELECT nextval('eql.stream_id')::integer");

	return DatumGetInt32(eql_get(&rows, 0, 0));
}

void
eql_stream_check_privilege(const EqlStreamEntry *entry, Oid role, AclMode mode)
{
	if (pg_class_aclcheck(entry->view, role, mode) == ACLCHECK_OK)
		return;
	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied for stream \"%s\"", eql_from_utf8(entry->stream.name)),
			errdetail("Role \"%s\" lacks the %s privilege on %s.", GetUserNameFromId(role, false),
					  mode == ACL_SELECT ? "SELECT" : "INSERT", eql_qualified_name(entry->view)));
}

/* PostgreSQL would cut a long name short, and then two might be one. */
static const char *
whole_name(const char *utf8)
{
	const char *name = eql_from_utf8(utf8);

	if (strlen(name) >= NAMEDATALEN)
		ereport(
			ERROR, errcode(ERRCODE_NAME_TOO_LONG), errmsg("name \"%s\" is too long", name),
			errdetail("The name of a stream or a column has at most %d bytes.", NAMEDATALEN - 1));
	return name;
}

static char *
column_list(const EqlStream *stream)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; i < stream->ncolumns; i++)
		appendStringInfo(&list, "%s%s %s", i ? ", " : "",
						 quote_identifier(whole_name(stream->columns[i].name)),
						 format_type_be_qualified(eql_type_oid(stream->columns[i].type)));
	return list.data;
}

static void
create_view(const EqlStream *stream, Oid schema, const char *name, Jsonb *shape)
{
	const char *view = quote_qualified_identifier(get_namespace_name(schema), name);
	const char *comment = psprintf("Stream %s: INSERT or COPY sends events, SELECT shows the "
								   "retained ones.",
								   eql_from_utf8(stream->name));

	eql_utility("CREATE VIEW %s AS SELECT event.* FROM (SELECT eql.spans(%d)) AS journal(span),"
				" eql.retained(%d, journal.span) AS event(%s)",
				view, stream->id, stream->id, column_list(stream));
	eql_utility("CREATE TRIGGER eql_ingest INSTEAD OF INSERT ON %s"
				" FOR EACH ROW EXECUTE FUNCTION eql.ingest()",
				view);
	eql_utility("COMMENT ON VIEW %s IS %s", view, quote_literal_cstr(comment));
	EQL_SQL("INSERT INTO eql.stream_catalog VALUES ($1, $2, $3, $4)", eql_arg_int(stream->id),
			name_argument(eql_from_utf8(stream->name)),
			eql_arg_oid(get_relname_relid(name, schema)), eql_arg_pointer(JSONBOID, shape));
}

const EqlStreamEntry *
eql_stream_create(const EqlStream *shape, Oid source)
{
	EqlStream stream = *shape;
	const char *name = whole_name(eql_core_name(eql_from_utf8(shape->name)));
	Oid schema = RangeVarGetCreationNamespace(makeRangeVar(NULL, pstrdup(name), -1));

	eql_check_may_register();
	if (isAnyTempNamespace(schema))
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("cannot create stream \"%s\" in a temporary schema", name));
	if (OidIsValid(source) && get_relname_relid(name, schema) == source)
		name = whole_name(eql_to_utf8(psprintf("%s_stream", name)));
	if (OidIsValid(get_relname_relid(name, schema)))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("cannot create stream \"%s\" because relation \"%s\" already exists",
					   eql_from_utf8(shape->name), name),
				errhint("Give the stream another name. eql_attach() feeds a stream from a table."));
	stream.id = eql_stream_next_id();
	create_view(&stream, schema, name, eql_shape_to_jsonb(&stream));
	return eql_stream_by_id(stream.id);
}

void
eql_stream_drop(const EqlStreamEntry *entry)
{
	const char *name = eql_from_utf8(entry->stream.name);

	eql_check_owner(eql_relation_owner(entry->view), "stream", name);

	/* This waits for the registrations that hold the stream, so that they show below. */
	EQL_SQL("DELETE FROM eql.stream_catalog WHERE id = $1", eql_arg_int(entry->stream.id));

	EqlRows users = EQL_SQL("SELECT name FROM eql.rule_catalog"
							" WHERE NOT ended AND $1 = ANY (reads || writes) ORDER BY name LIMIT 1",
							eql_arg_int(entry->stream.id));

	if (users.count > 0)
		ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("cannot drop stream \"%s\" because rule \"%s\" uses it", name,
					   eql_get_text(&users, 0, 0)));
	eql_feeds_check_unused(entry->stream.id);
	eql_utility("DROP VIEW %s", eql_qualified_name(entry->view));
}

/* AssetData becomes asset_data, OSPerformance os_performance, and OEE oee. */
static char *
snake_case(const char *name)
{
	StringInfoData result;

	initStringInfo(&result);
	for (const char *at = name; *at; at++)
	{
		if (at > name && isupper((unsigned char) at[0]) && islower((unsigned char) at[1]))
			appendStringInfoChar(&result, '_');
		appendStringInfoChar(&result, (char) pg_ascii_tolower(*at));
	}
	return result.data;
}

/* For the install script, which then drops it. */
EQL_FUNCTION(eql_create_builtin_streams);
Datum
eql_create_builtin_streams(PG_FUNCTION_ARGS)
{
	for (int32 id = EQL_STREAM_POINT; id <= EQL_STREAM_TEST; id++)
	{
		const EqlStream *stream = eql_builtin_stream(id);

		create_view(stream, get_namespace_oid("eql", false), snake_case(stream->name), NULL);
	}
	PG_RETURN_VOID();
}
