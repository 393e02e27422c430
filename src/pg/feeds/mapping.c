/*
 * mapping.c
 *	  Turns rows of a table into events.
 *
 * A mapping has one map for each event that a row gives. A map of pure expressions, the usual kind,
 * runs in place. Any other costs a subtransaction and a change of role for each row.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/attempt.h"
#include "pg/convert.h"
#include "pg/feeds/expression.h"
#include "pg/feeds/mapping.h"
#include "pg/json.h"
#include "pg/results/rejected.h"
#include "pg/sql.h"

#define CONDITION_KEY "where"

typedef struct Map
{
	const char *fault; /* why it could not be compiled */
	bool pure;
	const EqlRowExpression *condition;
	const EqlRowExpression *values[FLEXIBLE_ARRAY_MEMBER]; /* for each column, or NULL */
} Map;

struct EqlMapping
{
	EqlMappingSpec spec;
	Oid owner;
	EqlRowScope scope;
	List *maps;
};

/* A map being compiled, or run on a row. */
typedef struct Work
{
	EqlMapping *mapping;
	Map *map;
	const JsonbValue *object; /* to compile; NULL to match by name */
	TupleTableSlot *row;
	ExprContext *bound;
	EqlDatum *event;
	bool wanted;
	const char *fault;
	bool as_text; /* the rejected row has no form as a JSON object */
} Work;

/* Whatever the writer's session has set, a row gives the same event. */
static EqlIdentity
enter_owner(const EqlMapping *mapping)
{
	EqlIdentity identity = eql_enter_role(mapping->owner);

	eql_set_for_role("search_path",
					 mapping->spec.search_path ? mapping->spec.search_path : "pg_catalog, pg_temp");
	eql_set_for_role("timezone", "UTC");
	eql_set_for_role("datestyle", "ISO, YMD");
	eql_set_for_role("intervalstyle", "postgres");
	eql_set_for_role("bytea_output", "hex");
	return identity;
}

/* Whether an error is the writer's own, which would have come without the mapping or will pass. */
static bool
is_passing(const ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	return category == ERRCODE_TRANSACTION_ROLLBACK || category == ERRCODE_INSUFFICIENT_RESOURCES ||
		   category == ERRCODE_OPERATOR_INTERVENTION ||
		   error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE;
}

/* Returns NULL, or why it failed. */
static const char *
attempt(void (*body)(void *work), Work *work)
{
	ErrorData *error = eql_attempt(body, work);

	if (error != NULL && is_passing(error))
		ReThrowError(error);
	return error ? error->message : NULL;
}

static void
name_key(void *key)
{
	errcontext("mapping of \"%s\"", (const char *) key);
}

static const EqlRowExpression *
compile_member(Work *work, const char *key, const char *text, Oid type)
{
	ErrorContextCallback callback = {error_context_stack, name_key, unconstify(char *, key)};

	error_context_stack = &callback;

	const EqlRowExpression *expression =
		eql_compile_row_expression(&work->mapping->scope, text, type);

	error_context_stack = callback.previous;
	work->map->pure &= expression->pure;
	return expression;
}

static void
compile_column(Work *work, int column, const char *key, const char *text)
{
	work->map->values[column] = compile_member(
		work, key, text, eql_type_oid(work->mapping->spec.stream->columns[column].type));
}

static void
match_names(Work *work)
{
	const EqlMapping *mapping = work->mapping;
	bool any = false;

	for (int i = 0; i < mapping->scope.columns->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(mapping->scope.columns, i);
		const char *name = NameStr(attribute->attname);
		int column = eql_column_named(mapping->spec.stream, name, strlen(name));

		if (column < 0 || column >= mapping->spec.ncolumns || work->map->values[column] != NULL)
			continue;
		if (mapping->spec.same_types &&
			eql_type_of_oid(attribute->atttypid) != mapping->spec.stream->columns[column].type)
			continue;
		compile_column(work, column, name, quote_identifier(name));
		any = true;
	}
	if (!any && !mapping->spec.same_types)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("table \"%s\" and stream \"%s\" have no column name in common",
					   mapping->scope.name, eql_from_utf8(mapping->spec.stream->name)),
				errhint("Map the columns, as in columns => '{\"tag_id\": \"host\"}'."));
}

static void
compile_object(Work *work)
{
	const EqlStream *stream = work->mapping->spec.stream;

	if (!eql_json_is_object(work->object) || JsonContainerSize(work->object->val.binary.data) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"columns\" must be an object that maps columns to expressions, or an "
					   "array of such objects"));

	for (EqlJsonCursor member = eql_json_open(work->object); eql_json_next(&member);)
	{
		const char *key = eql_json_to_cstring(&member.key);
		const char *text = eql_json_to_cstring(&member.value);
		int column = eql_column_named(stream, key, strlen(key));

		if (column >= 0)
			compile_column(work, column, key, text);
		else if (pg_strcasecmp(key, CONDITION_KEY) == 0)
			work->map->condition = compile_member(work, key, text, BOOLOID);
		else
			eql_refuse_column(stream, key);
	}
}

static void
compile_map(void *argument)
{
	Work *work = argument;
	const EqlMappingSpec *spec = &work->mapping->spec;

	if (spec->check != NULL)
		spec->check(spec);

	EqlIdentity identity = enter_owner(work->mapping);

	if (work->object == NULL)
		match_names(work);
	else
		compile_object(work);
	eql_leave_role(identity);
}

static void
add_map(EqlMapping *mapping, const JsonbValue *object, bool strict)
{
	Map *map = palloc0(sizeof(Map) + sizeof(EqlRowExpression *) * mapping->spec.ncolumns);
	Work work = {mapping, map, object};

	map->pure = true;
	if (strict)
		compile_map(&work);
	else
		map->fault = attempt(compile_map, &work);
	mapping->maps = lappend(mapping->maps, map);
}

EqlMapping *
eql_mapping_create(Relation table, const EqlMappingSpec *spec, bool strict)
{
	EqlMapping *mapping = palloc0(sizeof(EqlMapping));
	const JsonbValue *columns = spec->columns ? eql_json_value(spec->columns) : NULL;

	mapping->spec = *spec;
	mapping->owner = eql_relation_owner(spec->source);
	mapping->scope.columns = CreateTupleDescCopyConstr(RelationGetDescr(table));
	mapping->scope.name = get_rel_name(spec->source);

	if (columns == NULL || !eql_json_is_array(columns) || JB_ROOT_COUNT(spec->columns) == 0)
		add_map(mapping, columns, strict);
	else
		for (EqlJsonCursor element = eql_json_open(columns); eql_json_next(&element);)
			add_map(mapping, &element.value, strict);
	return mapping;
}

const EqlStream *
eql_mapping_stream(const EqlMapping *mapping)
{
	return mapping->spec.stream;
}

static inline Datum
value_of(Work *work, const EqlRowExpression *expression, bool *isnull)
{
	if (expression->column != InvalidAttrNumber)
	{
		*isnull = work->row->tts_isnull[expression->column - 1];
		return work->row->tts_values[expression->column - 1];
	}
	if (work->bound == NULL)
		work->bound = eql_bind_row(&work->mapping->scope, work->row);
	return eql_evaluate(expression, work->bound, isnull);
}

static void
run_map(Work *work)
{
	const EqlMappingSpec *spec = &work->mapping->spec;
	const Map *map = work->map;
	bool isnull = false;

	work->wanted = map->condition == NULL ||
				   (DatumGetBool(value_of(work, map->condition, &isnull)) && !isnull);
	for (int i = 0; work->wanted && i < spec->ncolumns; i++)
	{
		const EqlColumn *column = &spec->stream->columns[i];
		Datum value = map->values[i] ? value_of(work, map->values[i], &isnull) : (Datum) 0;

		work->event[i] = map->values[i] == NULL || isnull
							 ? eql_scalar_datum(EQL_NULL)
							 : eql_datum_from_sql(value, column->type, column->name);
	}
}

static void
run_map_as_owner(void *argument)
{
	Work *work = argument;
	EqlIdentity identity = enter_owner(work->mapping);

	run_map(work);
	eql_leave_role(identity);
}

/* Returns NULL, or what is wrong with the row's values. */
static const char *
run_pure_map(Work *work)
{
	MemoryContext caller = CurrentMemoryContext;
	const char *volatile fault = NULL;

	PG_TRY();
	{
		run_map(work);
	}
	PG_CATCH();
	{
		int category = ERRCODE_TO_CATEGORY(geterrcode());

		if (category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_PROGRAM_LIMIT_EXCEEDED &&
			category != ERRCODE_FEATURE_NOT_SUPPORTED)
			PG_RE_THROW();
		MemoryContextSwitchTo(caller);
		fault = CopyErrorData()->message;
		FlushErrorState();
	}
	PG_END_TRY();
	return fault;
}

/* to_jsonb() would run the casts of the owner's types, so it too runs as the owner. */
static void
record_rejection(void *argument)
{
	Work *work = argument;
	const EqlMapping *mapping = work->mapping;
	EqlIdentity identity = enter_owner(mapping);
	EqlRows json = eql_sql_as_user(
		work->as_text ? "SELECT pg_catalog.to_jsonb($1::pg_catalog.text)"
					  : "SELECT pg_catalog.to_jsonb($1)",
		eql_arg(mapping->scope.columns->tdtypeid, ExecFetchSlotHeapTupleDatum(work->row)));

	eql_reject(&(EqlRejected){
		.owner = mapping->owner,
		.source = mapping->scope.name,
		.reason = work->fault,
		.data = DatumGetJsonbP(eql_get(&json, 0, 0)),
	});
	eql_leave_role(identity);
}

static void
reject_row(Work work)
{
	if (attempt(record_rejection, &work) == NULL)
		return;
	work.as_text = true;

	const char *fault = attempt(record_rejection, &work);

	if (fault != NULL)
		ereport(WARNING, errmsg("could not record a row of table \"%s\" in eql.rejected: %s",
								work.mapping->scope.name, fault));
}

void
eql_mapping_apply(const EqlMapping *mapping, TupleTableSlot *row, EqlValue last, EqlTakeEvent take,
				  void *context)
{
	const EqlStream *stream = mapping->spec.stream;
	Work work = {unconstify(EqlMapping *, mapping), .row = row,
				 .event = palloc(sizeof(EqlDatum) * stream->ncolumns)};
	ListCell *cell;

	slot_getallattrs(row);
	work.event[stream->ncolumns - 1] = eql_scalar_datum(last);
	foreach(cell, mapping->maps)
	{
		work.map = lfirst(cell);
		work.fault = work.map->fault  ? work.map->fault
					 : work.map->pure ? run_pure_map(&work)
									  : attempt(run_map_as_owner, &work);

		if (work.fault != NULL)
			reject_row(work);
		else if (work.wanted)
			take(context, stream, work.event);
	}
}
