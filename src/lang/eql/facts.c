/*
 * facts.c
 *	  tag(), prev_status(), health() and is_in_shift(), as tables that the rule keeps for itself.
 *
 * A new rule inherits these tables by name, and saved states hold them, so their names and shapes
 * are part of what is stored.
 */
#include "lang/eql/upkeep.h"

#define MAX_KEYS 1000000
#define DEFAULT_HEALTH_TIMEOUT (5 * EQL_MINUTE)

#define TAGS "last values of tags"
#define STATUSES "last two events of assets"
#define SIGHTINGS "when assets were last named"
#define ALARMS "when assets last had alarms"
#define SHIFTS "open shifts"

static int
add_facts(EqlCompiler *compiler, const char *name, const EqlExprs *keys, const EqlExprs *values)
{
	EqlTable table = {.name = name,
					  .inherited = true,
					  .row = eql_make_table_row(compiler, name, values),
					  .max_keys = MAX_KEYS};

	return eql_add_table(compiler, table, keys);
}

static void
store_on(EqlCompiler *compiler, EqlStreamId stream, const EqlExpr *filter, int table,
		 const EqlExprs *keys, const EqlExprs *values)
{
	EqlExpr store = {.op = EQL_OP_STORE, .index = table};

	eql_add_upkeep(compiler, eql_builtin_stream(stream), filter,
				   eql_table_operation(compiler->heap, store, keys, values));
}

/* Its query comes last, in eql_finish_tags(), when it is known which tags matter. */
static int
tags_table(EqlCompiler *compiler)
{
	EqlHeap *heap = compiler->heap;
	int table = eql_find_table(compiler, TAGS);

	if (table >= 0)
		return table;
	return add_facts(compiler, TAGS, EQL_EXPRS(eql_event_column(heap, EQL_STREAM_POINT, "tag_id")),
					 EQL_EXPRS(eql_event_column(heap, EQL_STREAM_POINT, "value")));
}

const EqlExpr *
eql_read_tag(EqlCompiler *compiler, const EqlExpr *tag)
{
	EqlUpkeep *upkeep = eql_upkeep(compiler);

	EQL_PUSH(compiler->heap, upkeep->tags, tag);
	return eql_table_lookup(compiler->heap, tags_table(compiler), EQL_EXPRS(tag), 0,
							EQL_TYPE_FLOAT);
}

const EqlExpr *
eql_is_named_tag(EqlCompiler *compiler, int source)
{
	const EqlStream *points = eql_builtin_stream(EQL_STREAM_POINT);
	const EqlExpr *own =
		eql_expr_column(compiler->heap, points, source, eql_find_column(points, "tag_id"));
	EqlExprs operands = {};

	if (compiler->upkeep == NULL || compiler->upkeep->tags.count == 0)
		return NULL;
	EQL_PUSH(compiler->heap, operands, own);
	EQL_EACH(tag, compiler->upkeep->tags)
	{
		if ((*tag)->sources || (*tag)->reads & ~(EQL_READS_VARIABLE | EQL_READS_PARTITION))
			return NULL;
		EQL_PUSH(compiler->heap, operands, *tag);
	}
	return eql_expr_of(compiler->heap, EQL_OP_IN, EQL_TYPE_BOOL, operands.items, operands.count);
}

void
eql_finish_tags(EqlCompiler *compiler)
{
	EqlHeap *heap = compiler->heap;
	int table = eql_find_table(compiler, TAGS);
	bool all_constant = true;

	if (table < 0)
		return;
	EQL_EACH(tag, eql_upkeep(compiler)->tags)
		all_constant &= (*tag)->op == EQL_OP_CONSTANT;
	if (all_constant)
		compiler->plan->tables.items[table].only_keys = compiler->upkeep->tags;
	store_on(compiler, EQL_STREAM_POINT, all_constant ? eql_is_named_tag(compiler, 0) : NULL, table,
			 EQL_EXPRS(eql_event_column(heap, EQL_STREAM_POINT, "tag_id")),
			 EQL_EXPRS(eql_event_column(heap, EQL_STREAM_POINT, "value")));
}

/* A row is the newest event_type, and the one before. */
static int
statuses_table(EqlCompiler *compiler)
{
	EqlHeap *heap = compiler->heap;
	int table = eql_find_table(compiler, STATUSES);

	if (table >= 0)
		return table;

	const EqlExprs *asset = EQL_EXPRS(eql_event_column(heap, EQL_STREAM_ASSET_EVENT, "asset_id"));
	const EqlExpr *status = eql_event_column(heap, EQL_STREAM_ASSET_EVENT, "event_type");

	table = add_facts(compiler, STATUSES, asset, EQL_EXPRS(status, status));
	store_on(compiler, EQL_STREAM_ASSET_EVENT, NULL, table, asset,
			 EQL_EXPRS(status, eql_table_lookup(heap, table, asset, 0, EQL_TYPE_TEXT)));
	return table;
}

const EqlExpr *
eql_read_previous_status(EqlCompiler *compiler, const EqlExpr *asset)
{
	return eql_table_lookup(compiler->heap, statuses_table(compiler), EQL_EXPRS(asset), 1,
							EQL_TYPE_TEXT);
}

static int
sightings_table(EqlCompiler *compiler)
{
	static const EqlStreamId streams[] = {EQL_STREAM_POINT, EQL_STREAM_ASSET_DATA,
										  EQL_STREAM_ASSET_EVENT, EQL_STREAM_ASSET_ALARM};
	int table = eql_find_table(compiler, SIGHTINGS);

	if (table >= 0)
		return table;
	for (int i = 0; i < EQL_LENGTH(streams); i++)
	{
		const EqlExprs *asset = EQL_EXPRS(eql_event_column(compiler->heap, streams[i], "asset_id"));
		const EqlExprs *now = EQL_EXPRS(eql_now(compiler->heap));

		if (table < 0)
			table = add_facts(compiler, SIGHTINGS, asset, now);
		store_on(compiler, streams[i], NULL, table, asset, now);
	}
	return table;
}

static int
alarms_table(EqlCompiler *compiler)
{
	EqlHeap *heap = compiler->heap;
	int table = eql_find_table(compiler, ALARMS);

	if (table >= 0)
		return table;

	const EqlExpr *priority = eql_event_column(heap, EQL_STREAM_ASSET_ALARM, "priority");
	const EqlExprs *keys =
		EQL_EXPRS(eql_event_column(heap, EQL_STREAM_ASSET_ALARM, "asset_id"), priority);
	const EqlExpr *serious = EQL_TEST(heap, EQL_OP_IN, priority, eql_text_constant(heap, "ERROR"),
									  eql_text_constant(heap, "WARN"));

	table = add_facts(compiler, ALARMS, keys, EQL_EXPRS(eql_now(heap)));
	store_on(compiler, EQL_STREAM_ASSET_ALARM, serious, table, keys, EQL_EXPRS(eql_now(heap)));
	return table;
}

/* Whether the time under the keys is less than the timeout ago. NULL if there is none. */
static const EqlExpr *
is_recent(EqlCompiler *compiler, int table, const EqlExprs *keys)
{
	EqlHeap *heap = compiler->heap;
	EqlTime timeout = compiler->options->health_timeout;
	const EqlExpr *then = eql_table_lookup(heap, table, keys, 0, EQL_TYPE_TIME);
	const EqlExpr *age =
		EQL_EXPR(heap, EQL_OP_SUBTRACT, EQL_TYPE_INT, eql_cast(heap, eql_now(heap), EQL_TYPE_INT),
				 eql_cast(heap, then, EQL_TYPE_INT));

	return EQL_TEST(
		heap, EQL_OP_LT, age,
		eql_int_constant(heap, (timeout ? timeout : DEFAULT_HEALTH_TIMEOUT) / EQL_MILLISECOND));
}

/* An alarm names its asset, so an asset with a recent one is not unknown. */
const EqlExpr *
eql_read_health(EqlCompiler *compiler, const EqlExpr *asset)
{
	EqlHeap *heap = compiler->heap;
	int sightings = sightings_table(compiler), alarms = alarms_table(compiler);
	const EqlExpr *error = eql_text_constant(heap, "ERROR"),
				  *warn = eql_text_constant(heap, "WARN");

	return EQL_EXPR(heap, EQL_OP_CASE, EQL_TYPE_TEXT,
					is_recent(compiler, alarms, EQL_EXPRS(asset, error)), error,
					is_recent(compiler, alarms, EQL_EXPRS(asset, warn)), warn,
					is_recent(compiler, sightings, EQL_EXPRS(asset)), eql_text_constant(heap, "OK"),
					eql_text_constant(heap, "UNKNOWN"));
}

/* A shift is kept under its calendar, and under the empty name, which stands for any calendar. */
enum
{
	SHIFT_ID,
	SHIFT_CALENDAR,
	SHIFT_START,
	SHIFT_END,
};

static const EqlExpr *
shift_column(EqlCompiler *compiler, int table, int column)
{
	return eql_expr_column(compiler->heap, compiler->plan->tables.items[table].row, EQL_ROW_SOURCE,
						   column);
}

/* Each event drops what was known of its shift, and all past shifts. All but END then add it. */
static void
keep_shifts_under(EqlCompiler *compiler, int table, const EqlExpr *key, const EqlExprs *shift)
{
	EqlHeap *heap = compiler->heap;
	const EqlStream *calendar = eql_builtin_stream(EQL_STREAM_CALENDAR);
	const EqlExpr *same =
		eql_both(heap,
				 EQL_TEST(heap, EQL_OP_SAME, shift_column(compiler, table, SHIFT_ID),
						  shift->items[SHIFT_ID]),
				 EQL_TEST(heap, EQL_OP_SAME, shift_column(compiler, table, SHIFT_CALENDAR),
						  shift->items[SHIFT_CALENDAR]));
	const EqlExpr *over =
		EQL_TEST(heap, EQL_OP_LE, shift_column(compiler, table, SHIFT_END), eql_now(heap));
	const EqlExpr *event = EQL_EXPR(heap, EQL_OP_UPPER, EQL_TYPE_TEXT,
									eql_event_column(heap, EQL_STREAM_CALENDAR, "event"));
	const EqlExpr *ends = EQL_TEST(heap, EQL_OP_SAME, event, eql_text_constant(heap, "END"));

	eql_add_upkeep(compiler, calendar, NULL,
				   eql_table_operation(heap, (EqlExpr){.op = EQL_OP_ERASE, .index = table},
									   EQL_EXPRS(key),
									   EQL_EXPRS(EQL_TEST(heap, EQL_OP_OR, same, over))));
	eql_add_upkeep(compiler, calendar, EQL_TEST(heap, EQL_OP_NOT, ends),
				   eql_table_operation(heap, (EqlExpr){.op = EQL_OP_APPEND, .index = table},
									   EQL_EXPRS(key), shift));
}

static int
shifts_table(EqlCompiler *compiler)
{
	EqlHeap *heap = compiler->heap;
	int table = eql_find_table(compiler, SHIFTS);

	if (table >= 0)
		return table;

	const EqlExpr *calendar = eql_event_column(heap, EQL_STREAM_CALENDAR, "calendar_id");
	const EqlExpr *end =
		EQL_EXPR(heap, EQL_OP_COALESCE, EQL_TYPE_TIME,
				 eql_event_column(heap, EQL_STREAM_CALENDAR, "end_time"),
				 eql_expr_constant(heap, EQL_TYPE_TIME, eql_scalar_datum(eql_int(EQL_NEVER))));
	const EqlExpr *start =
		EQL_EXPR(heap, EQL_OP_COALESCE, EQL_TYPE_TIME,
				 eql_event_column(heap, EQL_STREAM_CALENDAR, "start_time"), eql_now(heap));
	const EqlExprs *shift =
		EQL_EXPRS(eql_event_column(heap, EQL_STREAM_CALENDAR, "shift_id"), calendar, start, end);

	table = add_facts(compiler, SHIFTS, EQL_EXPRS(calendar), shift);
	keep_shifts_under(compiler, table, calendar, shift);
	keep_shifts_under(compiler, table, eql_text_constant(heap, ""), shift);
	return table;
}

const EqlExpr *
eql_read_in_shift(EqlCompiler *compiler, const EqlExpr *asset)
{
	EqlHeap *heap = compiler->heap;
	int table = shifts_table(compiler);
	const EqlExpr *calendar =
		EQL_EXPR(heap, EQL_OP_COALESCE, EQL_TYPE_TEXT, eql_read_asset_calendar(compiler, asset),
				 eql_text_constant(heap, ""));
	const EqlExpr *current = eql_both(
		heap, EQL_TEST(heap, EQL_OP_LE, shift_column(compiler, table, SHIFT_START), eql_now(heap)),
		EQL_TEST(heap, EQL_OP_GT, shift_column(compiler, table, SHIFT_END), eql_now(heap)));

	return eql_table_operation(heap,
							   (EqlExpr){.op = EQL_OP_ANY, .type = EQL_TYPE_BOOL, .index = table},
							   EQL_EXPRS(calendar), EQL_EXPRS(current));
}

void
eql_keep_all_facts(EqlCompiler *compiler)
{
	tags_table(compiler);
	statuses_table(compiler);
	sightings_table(compiler);
	alarms_table(compiler);
	shifts_table(compiler);
}
