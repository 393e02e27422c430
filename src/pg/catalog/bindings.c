/*
 * bindings.c
 *	  The two catalogs that rules are compiled against: the live one, and a stored record of it.
 */
#include "postgres.h"

#include "pg/catalog/bindings.h"
#include "pg/catalog/streams.h"
#include "pg/catalog/variables.h"
#include "pg/convert.h"
#include "pg/feeds/feeds.h"
#include "pg/json.h"
#include "pg/sql.h"

#define BINDINGS_VERSION 1

typedef struct Binding
{
	const char *name;
	const void *object;
} Binding;

typedef struct LiveCatalog
{
	EqlCatalog catalog;
	EqlPurpose purpose;
	List *streams, *variables, *tables; /* of Binding */
	EqlRows stream_names, variable_names;
} LiveCatalog;

typedef struct BoundCatalog
{
	EqlCatalog catalog;
	List *streams, *variables, *tables; /* of Binding */
} BoundCatalog;

static void
push_datum(JsonbParseState **state, const char *key, EqlDatum datum, EqlType type)
{
	eql_json_push_member(state, key, *eql_json_value(eql_datum_to_jsonb(datum, type)));
}

static void
push_integer(JsonbParseState **state, const char *key, int value)
{
	push_datum(state, key, eql_scalar_datum(eql_int(value)), EQL_TYPE_INT);
}

static void
push_text(JsonbParseState **state, const char *key, const char *value)
{
	push_datum(state, key, eql_blob_datum(eql_text(value)), EQL_TYPE_TEXT);
}

static const JsonbValue *
required(const JsonbValue *object, const char *key)
{
	const JsonbValue *member = eql_json_is_object(object) ? eql_json_member(object, key) : NULL;

	if (member == NULL)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("entry of the eql catalog lacks \"%s\"", key));
	return member;
}

static int
read_integer(const JsonbValue *object, const char *key)
{
	return (int) eql_datum_from_json(required(object, key), EQL_TYPE_INT, key).value.i;
}

static const char *
read_text(const JsonbValue *object, const char *key)
{
	return eql_to_utf8(eql_json_to_cstring(required(object, key)));
}

Jsonb *
eql_shape_to_jsonb(const EqlStream *stream)
{
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	push_integer(&state, "id", stream->id);
	push_text(&state, "name", stream->name);
	push_integer(&state, "ts", stream->ts);
	eql_json_push_key(&state, "columns");
	pushJsonbValue(&state, WJB_BEGIN_ARRAY, NULL);
	for (int i = 0; i < stream->ncolumns; i++)
	{
		pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
		push_text(&state, "name", stream->columns[i].name);
		push_integer(&state, "type", stream->columns[i].type);
		pushJsonbValue(&state, WJB_END_OBJECT, NULL);
	}
	pushJsonbValue(&state, WJB_END_ARRAY, NULL);
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}

EqlStream *
eql_shape_from_json(const JsonbValue *shape)
{
	const JsonbValue *array = required(shape, "columns");
	EqlColumn *columns = palloc(sizeof(EqlColumn) * JsonContainerSize(array->val.binary.data));
	EqlStream *stream = palloc(sizeof(EqlStream));

	*stream = (EqlStream){.id = read_integer(shape, "id"),
						  .name = read_text(shape, "name"),
						  .columns = columns,
						  .ts = read_integer(shape, "ts")};
	for (EqlJsonCursor column = eql_json_open(array); eql_json_next(&column);)
		columns[stream->ncolumns++] =
			(EqlColumn){read_text(&column.value, "name"), read_integer(&column.value, "type")};
	return stream;
}

static Jsonb *
variable_to_jsonb(const EqlVariable *variable)
{
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	push_integer(&state, "type", variable->type);
	push_datum(&state, "value", variable->initial, variable->type);
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}

/* The compiler gets one answer for each name, however often it asks. */
static const void *
recall(const List *bindings, const char *name)
{
	for (int i = 0; i < list_length(bindings); i++)
	{
		const Binding *binding = list_nth(bindings, i);

		if (strcmp(binding->name, name) == 0)
			return binding->object;
	}
	return NULL;
}

static const void *
remember(List **bindings, const char *name, const void *object)
{
	if (object != NULL)
	{
		Binding *binding = palloc(sizeof(Binding));

		*binding = (Binding){pstrdup(name), object};
		*bindings = lappend(*bindings, binding);
	}
	return object;
}

static const EqlStream *
live_stream(EqlCatalog *catalog, const char *name)
{
	LiveCatalog *live = (LiveCatalog *) catalog;
	const EqlStream *known = recall(live->streams, name);

	if (known != NULL)
		return known;

	const EqlStreamEntry *entry =
		eql_declared_stream(eql_from_utf8(name), live->purpose == EQL_FOR_RULE);

	return remember(&live->streams, name, entry ? &entry->stream : NULL);
}

static const EqlVariable *
live_variable(EqlCatalog *catalog, const char *name)
{
	LiveCatalog *live = (LiveCatalog *) catalog;
	const EqlVariable *known = recall(live->variables, name);

	if (known != NULL)
		return known;
	return remember(&live->variables, name,
					eql_variable_for_user(name, live->purpose == EQL_FOR_RULE));
}

static const EqlStream *
live_table(EqlCatalog *catalog, const char *name)
{
	LiveCatalog *live = (LiveCatalog *) catalog;
	const EqlStream *known = recall(live->tables, name);

	if (known != NULL)
		return known;
	return remember(&live->tables, name, eql_lookup_resolve(name, live->purpose == EQL_FOR_TRIAL));
}

static const char *
nth_name(const EqlRows *names, int n)
{
	return n < names->count ? eql_to_utf8(eql_get_text(names, n, 0)) : NULL;
}

static const char *
live_stream_name(EqlCatalog *catalog, int n)
{
	LiveCatalog *live = (LiveCatalog *) catalog;

	if (live->stream_names.descriptor == NULL)
		live->stream_names = EQL_SQL("SELECT shape ->> 'name' FROM eql.stream_catalog"
									 " WHERE shape IS NOT NULL ORDER BY name");
	return nth_name(&live->stream_names, n);
}

static const char *
live_variable_name(EqlCatalog *catalog, int n)
{
	LiveCatalog *live = (LiveCatalog *) catalog;

	if (live->variable_names.descriptor == NULL)
		live->variable_names = EQL_SQL("SELECT name FROM eql.variable_catalog ORDER BY name");
	return nth_name(&live->variable_names, n);
}

EqlCatalog *
eql_live_catalog(EqlPurpose purpose)
{
	LiveCatalog *live = palloc0(sizeof(LiveCatalog));

	live->catalog =
		(EqlCatalog){live_stream, live_variable, live_table, live_stream_name, live_variable_name};
	live->purpose = purpose;
	return &live->catalog;
}

static void
push_bindings(JsonbParseState **state, const char *kind, const List *bindings, bool variables)
{
	eql_json_push_key(state, kind);
	pushJsonbValue(state, WJB_BEGIN_OBJECT, NULL);
	for (int i = 0; i < list_length(bindings); i++)
	{
		const Binding *binding = list_nth(bindings, i);
		Jsonb *object =
			variables ? variable_to_jsonb(binding->object) : eql_shape_to_jsonb(binding->object);

		eql_json_push_member(state, binding->name, *eql_json_value(object));
	}
	pushJsonbValue(state, WJB_END_OBJECT, NULL);
}

Jsonb *
eql_bindings_of(EqlCatalog *catalog)
{
	const LiveCatalog *live = (LiveCatalog *) catalog;
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	push_integer(&state, "version", BINDINGS_VERSION);
	push_bindings(&state, "streams", live->streams, false);
	push_bindings(&state, "tables", live->tables, false);
	push_bindings(&state, "variables", live->variables, true);
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}

static List *
read_bindings(const JsonbValue *object, bool variables)
{
	List *bindings = NIL;

	for (EqlJsonCursor member = eql_json_open(object); eql_json_next(&member);)
	{
		const char *name = eql_to_utf8(eql_json_to_cstring(&member.key));

		if (variables)
			remember(&bindings, name,
					 eql_variable_from_json(name, read_integer(&member.value, "type"),
											eql_json_member(&member.value, "value")));
		else
			remember(&bindings, name, eql_shape_from_json(&member.value));
	}
	return bindings;
}

static const EqlStream *
bound_stream(EqlCatalog *catalog, const char *name)
{
	return recall(((BoundCatalog *) catalog)->streams, name);
}

static const EqlVariable *
bound_variable(EqlCatalog *catalog, const char *name)
{
	return recall(((BoundCatalog *) catalog)->variables, name);
}

static const EqlStream *
bound_table(EqlCatalog *catalog, const char *name)
{
	return recall(((BoundCatalog *) catalog)->tables, name);
}

static const char *
no_name(EqlCatalog *catalog, int n)
{
	return NULL;
}

EqlCatalog *
eql_bound_catalog(Jsonb *bindings)
{
	const JsonbValue *root = eql_json_value(bindings);
	BoundCatalog *bound = palloc(sizeof(BoundCatalog));

	if (read_integer(root, "version") != BINDINGS_VERSION)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("rule was stored by a later version of eql"));
	bound->catalog = (EqlCatalog){bound_stream, bound_variable, bound_table, no_name, no_name};
	bound->streams = read_bindings(required(root, "streams"), false);
	bound->tables = read_bindings(required(root, "tables"), false);
	bound->variables = read_bindings(required(root, "variables"), true);
	return &bound->catalog;
}

const char *
eql_bound_stream_name(Jsonb *bindings, int32 id)
{
	const JsonbValue *streams = required(eql_json_value(bindings), "streams");

	for (EqlJsonCursor member = eql_json_open(streams); eql_json_next(&member);)
		if (read_integer(&member.value, "id") == id)
			return eql_json_to_cstring(required(&member.value, "name"));
	return NULL;
}
