/*
 * history.c
 *	  A user's query as the events of a stream.
 *
 * The query becomes a subquery of one that casts its columns to the stream's types. It runs with
 * the user's own privileges and settings.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/plancache.h"
#include "utils/timestamp.h"
#include "utils/varlena.h"

#include "pg/convert.h"
#include "pg/trial/history.h"
#include "pg/trial/trial.h"

#define BATCH_ROWS 512

/* A table's name alone stands for all its rows. */
static const char *
as_query(const char *source)
{
	List *names;

	return SplitIdentifierString(pstrdup(source), '.', &names) && names != NIL
			   ? psprintf("TABLE %s", source)
			   : source;
}

/* Sets the query to the text of its one statement, without a semicolon, and describes its rows. */
static TupleDesc
describe(EqlHistory *history, const char *query)
{
	List *statements = SPI_plan_get_plan_sources(SPI_prepare(query, 0, NULL));
	const CachedPlanSource *only = list_length(statements) == 1 ? linitial(statements) : NULL;

	if (only == NULL || only->commandTag != CMDTAG_SELECT || only->resultDesc == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the source of stream \"%s\" must be one SELECT",
					   eql_from_utf8(history->stream->name)));

	const RawStmt *statement = only->raw_parse_tree;
	const char *start = query + statement->stmt_location;

	history->query = statement->stmt_len > 0 ? pnstrdup(start, statement->stmt_len) : start;
	return only->resultDesc;
}

/* As elsewhere in the languages, a number that is used as a time is epoch milliseconds. */
static char *
cast_column(Form_pg_attribute column, EqlType type)
{
	const char *name = quote_identifier(NameStr(column->attname));
	EqlType given = eql_type_of_oid(column->atttypid);

	if (type == EQL_TYPE_TIME && (given == EQL_TYPE_INT || given == EQL_TYPE_FLOAT))
		return psprintf("pg_catalog.to_timestamp(%s OPERATOR(pg_catalog./) 1000.0::float8)", name);
	return psprintf("%s::%s", name, format_type_be_qualified(eql_type_oid(type)));
}

/* A column that the user forgot to rename would leave the rule's own NULL, in silence. */
static void
report_ignored(const EqlStream *stream, const char *names)
{
	ereport(NOTICE,
			errmsg("ignoring columns that stream \"%s\" does not have: %s",
				   eql_from_utf8(stream->name), names),
			errhint("Its columns are %s.", eql_column_names(stream)));
}

static void
match_columns(EqlHistory *history, TupleDesc descriptor)
{
	const EqlStream *stream = history->stream;
	const char *time = NULL;
	StringInfo columns = makeStringInfo(), ignored = makeStringInfo();

	history->places = palloc(sizeof(int) * descriptor->natts);
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);
		const char *name = NameStr(column->attname);
		int place = eql_column_named(stream, name, strlen(name));

		if (pg_strcasecmp(name, "ts") == 0)
			time = cast_column(column, EQL_TYPE_TIME);
		else if (place < 0)
			appendStringInfo(ignored, "%s%s", ignored->len > 0 ? ", " : "", name);
		if (place < 0 || place == stream->ts)
			continue;
		history->places[history->ncolumns++] = place;
		appendStringInfo(columns, "%s, ", cast_column(column, stream->columns[place].type));
	}
	if (time == NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("the source of stream \"%s\" has no column \"ts\"", eql_from_utf8(stream->name)),
			errhint("Name the column of the events' time with AS ts."));
	if (ignored->len > 0 && history->ncolumns < stream->ncolumns - (stream->ts >= 0))
		report_ignored(stream, ignored->data);
	history->columns = psprintf("%s%s", columns->data, time);
}

EqlHistory *
eql_history_create(const EqlStream *stream, const char *query)
{
	EqlHistory *history = palloc0(sizeof(EqlHistory));

	history->stream = stream;
	match_columns(history, describe(history, as_query(query)));
	history->values = palloc(sizeof(Datum) * (history->ncolumns + 1));
	history->isnull = palloc(sizeof(bool) * (history->ncolumns + 1));
	history->event = palloc(sizeof(EqlDatum) * stream->ncolumns);
	for (int i = 0; i < stream->ncolumns; i++)
		history->event[i] = eql_scalar_datum(EQL_NULL);
	history->batch_context =
		AllocSetContextCreate(CurrentMemoryContext, "eql history", ALLOCSET_DEFAULT_SIZES);
	return history;
}

void
eql_history_open(EqlHistory *history, bool sort)
{
	const char *query =
		psprintf("SELECT %s FROM (%s\n) AS source", history->columns, history->query);

	if (sort)
		query = psprintf("%s ORDER BY %d, pg_catalog.row_number() OVER ()", query,
						 history->ncolumns + 1);
	history->cursor =
		SPI_cursor_open_with_args(NULL, query, 0, NULL, NULL, NULL, true, CURSOR_OPT_NO_SCROLL);
	history->batch = NULL;
}

void
eql_history_close(EqlHistory *history)
{
	SPI_freetuptable(history->batch);
	SPI_cursor_close(history->cursor);
}

static bool
fetch(EqlHistory *history)
{
	CHECK_FOR_INTERRUPTS();
	SPI_freetuptable(history->batch);
	MemoryContextReset(history->batch_context);
	SPI_cursor_fetch(history->cursor, true, BATCH_ROWS);
	history->batch = SPI_tuptable;
	history->next = 0;
	return history->batch->numvals > 0;
}

void
eql_history_next(EqlHistory *history)
{
	if ((history->batch == NULL || history->next == history->batch->numvals) && !fetch(history))
	{
		history->ts = EQL_NEVER;
		return;
	}

	const EqlStream *stream = history->stream;
	MemoryContext caller = MemoryContextSwitchTo(history->batch_context);
	int last = history->ncolumns;

	heap_deform_tuple(history->batch->vals[history->next++], history->batch->tupdesc,
					  history->values, history->isnull);
	for (int i = 0; i < last; i++)
	{
		const EqlColumn *column = &stream->columns[history->places[i]];

		history->event[history->places[i]] =
			history->isnull[i] ? eql_scalar_datum(EQL_NULL)
							   : eql_datum_from_sql(history->values[i], column->type, column->name);
	}
	history->ts = history->isnull[last]
					  ? EQL_NULL_BITS
					  : eql_time_from_timestamp(DatumGetTimestampTz(history->values[last]));
	eql_check_clock(history->ts, "ts");
	MemoryContextSwitchTo(caller);
}
