/*
 * views.c
 *	  The rows of eql.rules, eql.streams, eql.variables and eql.workers.
 *
 * Anyone may call these functions, so each leaves out what the current user may not see. A row is
 * the columns of a query on the catalog, and then figures from the workers.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "pg/compat.h"
#include "pg/catalog/privileges.h"
#include "pg/catalog/streams.h"
#include "pg/convert.h"
#include "pg/settings.h"
#include "pg/journal/store.h"
#include "pg/sql.h"
#include "pg/worker/status.h"

#define MAX_VIEW_COLUMNS 24

typedef struct Row
{
	int count;
	Datum values[MAX_VIEW_COLUMNS];
	bool isnull[MAX_VIEW_COLUMNS];
} Row;

static void
add_if(Row *row, bool present, Datum value)
{
	row->isnull[row->count] = !present;
	row->values[row->count++] = value;
}

static void
add(Row *row, Datum value)
{
	add_if(row, true, value);
}

static Row
catalog_row(const EqlRows *rows, int n, int first_column)
{
	Row row = {};

	for (int i = first_column; i < rows->descriptor->natts; i++)
		add_if(&row, !eql_get_is_null(rows, n, i), eql_get(rows, n, i));
	return row;
}

static void
emit(FunctionCallInfo fcinfo, Row *row)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->isnull);
}

static Datum
interval_datum(EqlTime duration)
{
	return IntervalPGetDatum(eql_duration_to_interval(duration));
}

/* Each kind of status starts with the id of what it is about. */
static int
compare_ids(const ListCell *a, const ListCell *b)
{
	int32 left = *(const int32 *) lfirst(a), right = *(const int32 *) lfirst(b);

	return (left > right) - (left < right);
}

static List *
sorted(List *statuses)
{
	list_sort(statuses, compare_ids);
	return statuses;
}

/* The status of the id in column 0, or "none". Rows are in order of id; *at only moves on. */
static const void *
status_of(const EqlRows *rows, int n, const List *statuses, int *at, const void *none)
{
	int32 id = DatumGetInt32(eql_get(rows, n, 0));

	for (; *at < list_length(statuses); ++*at)
	{
		const int32 *status = list_nth(statuses, *at);

		if (*status >= id)
			return *status == id ? status : none;
	}
	return none;
}

EQL_FUNCTION(eql_list_rules);
Datum
eql_list_rules(PG_FUNCTION_ARGS)
{
	static const EqlRuleStatus unstarted = {};
	EqlRows rules = EQL_SQL(
		"SELECT r.lineage, own.id IS NOT NULL, CASE WHEN r.paused THEN 'paused'"
		" WHEN r.is_template OR NOT $3 THEN 'stopped' END, r.team,"
		" r.name COLLATE \"default\", pg_get_userbyid(r.owner), own.rule,"
		" array_remove(array_remove(own.results, 0::regclass), 1::regclass), own.mode,"
		" CASE WHEN own.event_clock THEN 'event' WHEN NOT own.event_clock THEN 'arrival' END,"
		" own.notify, own.category, own.params, own.timezone,"
		" (SELECT name COLLATE \"default\" FROM eql.rule_catalog t"
		"  WHERE t.lineage = own.template AND t.is_template AND NOT t.ended)"
		" FROM eql.rule_catalog r LEFT JOIN LATERAL (SELECT r.* WHERE"
		" pg_has_role($1, r.owner, 'USAGE')) own ON true"
		" WHERE NOT r.ended AND ($2 OR own.id IS NOT NULL) ORDER BY r.lineage",
		eql_arg_oid(GetUserId()), eql_arg_bool(eql_is_monitor()),
		eql_arg_bool(eql_rules_are_running()));
	const List *statuses = sorted(eql_rule_statuses());

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0, at = 0; i < rules.count; i++)
	{
		const EqlRuleStatus *status = status_of(&rules, i, statuses, &at, &unstarted);
		bool own = DatumGetBool(eql_get(&rules, i, 1));
		const char *idle = eql_get_text(&rules, i, 2);
		int32 team = DatumGetInt32(eql_get(&rules, i, 3));
		Row row = catalog_row(&rules, i, 4);

		add(&row, Int32GetDatum(eql_worker_of(team, eql_workers)));
		add(&row, CStringGetTextDatum(idle ? idle : status->error ? "failed" : "running"));
		add_if(&row, own && status->error, status->error ? CStringGetTextDatum(status->error) : 0);
		add(&row, Int64GetDatum(status->events_in));
		add(&row, Int64GetDatum(status->rows_out));
		add(&row, Int64GetDatum(status->state_bytes));
		add(&row, interval_datum(status->lag));
		emit(fcinfo, &row);
	}
	return (Datum) 0;
}

EQL_FUNCTION(eql_list_streams);
Datum
eql_list_streams(PG_FUNCTION_ARGS)
{
	static const EqlStreamStatus silent = {};
	EqlRows streams = EQL_SQL(
		"SELECT s.id, s.relation, pg_get_userbyid(c.relowner), s.shape IS NULL,"
		" (SELECT string_agg(format('%I %s', attname, atttypid::regtype), ', ' ORDER BY attnum)"
		"  FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0)"
		" FROM eql.stream_catalog s JOIN pg_class c ON c.oid = s.relation"
		" WHERE $2 OR has_table_privilege($1, c.oid, 'SELECT, INSERT') ORDER BY s.id",
		eql_arg_oid(GetUserId()), eql_arg_bool(eql_is_monitor()));
	const List *statuses = sorted(eql_stream_statuses());

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0, at = 0; i < streams.count; i++)
	{
		const EqlStreamStatus *status = status_of(&streams, i, statuses, &at, &silent);
		const EqlStreamEntry *entry = eql_stream_by_id(DatumGetInt32(eql_get(&streams, i, 0)));
		Row row = catalog_row(&streams, i, 1);

		if (entry == NULL)
			continue;
		add(&row, CStringGetTextDatum(eql_from_utf8(entry->stream.name)));
		add(&row, Int64GetDatum(status->events));
		add_if(&row, status != &silent,
			   TimestampTzGetDatum(eql_time_to_timestamp(status->last_arrival)));
		emit(fcinfo, &row);
	}
	return (Datum) 0;
}

EQL_FUNCTION(eql_list_variables);
Datum
eql_list_variables(PG_FUNCTION_ARGS)
{
	EqlRows variables = EQL_SQL("SELECT type, name, pg_get_userbyid(owner), value #>> '{}'"
								" FROM eql.variable_catalog"
								" WHERE $2 OR pg_has_role($1, owner, 'USAGE') ORDER BY name",
								eql_arg_oid(GetUserId()), eql_arg_bool(eql_may_register()));

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < variables.count; i++)
	{
		Row row = catalog_row(&variables, i, 1);

		add(&row, ObjectIdGetDatum(eql_type_oid(DatumGetInt32(eql_get(&variables, i, 0)))));
		emit(fcinfo, &row);
	}
	return (Datum) 0;
}

EQL_FUNCTION(eql_list_workers);
Datum
eql_list_workers(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, eql_is_monitor() || eql_may_register() ? eql_worker_statuses() : NIL)
	{
		const EqlWorkerStatus *status = lfirst(cell);
		Row row = {};

		add(&row, Int32GetDatum(status->worker));
		add_if(&row, status->pid != 0, Int32GetDatum(status->pid));
		add(&row, Int32GetDatum(status->rules));
		add(&row, Int64GetDatum(status->bytes));
		add(&row, interval_datum(status->lag));
		emit(fcinfo, &row);
	}
	return (Datum) 0;
}
