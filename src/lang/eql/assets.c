/*
 * assets.c
 *	  What a rule takes from eql.assets: calendars, parameters, and the members of its category.
 */
#include "lang/eql/upkeep.h"

#define CALENDARS "calendars of assets"
#define CATEGORIES "categories of assets"
#define PARAMETERS "parameters of assets"

static const EqlExpr *
asset_column(EqlHeap *heap, const char *name)
{
	return eql_event_column(heap, EQL_STREAM_ASSETS, name);
}

static int
add_asset_table(EqlCompiler *compiler, const char *name)
{
	return eql_add_table(compiler, (EqlTable){.name = name},
						 EQL_EXPRS(asset_column(compiler->heap, "asset_id")));
}

/* Makes the table hold these values of each asset. */
static void
mirror_assets(EqlCompiler *compiler, int table, const EqlExprs *values)
{
	EqlHeap *heap = compiler->heap;
	const EqlStream *changes = eql_builtin_stream(EQL_STREAM_ASSETS);
	const EqlExprs *key = EQL_EXPRS(asset_column(heap, "asset_id"));
	EqlTable *mirror = &compiler->plan->tables.items[table];
	const EqlExpr *store =
		eql_table_operation(heap, (EqlExpr){.op = EQL_OP_STORE, .index = table}, key, values);
	const EqlExpr *erase = eql_table_operation(heap, (EqlExpr){.op = EQL_OP_ERASE, .index = table},
											   key, EQL_EXPRS(eql_bool_constant(heap, true)));
	const EqlExpr *clear = eql_reference(heap, EQL_OP_CLEAR, EQL_TYPE_NULL, table);

	mirror->row = eql_make_table_row(compiler, mirror->name, values);
	eql_add_upkeep(compiler, changes, NULL, eql_on_change(heap, changes, store, erase, clear));
}

const EqlExpr *
eql_read_asset_calendar(EqlCompiler *compiler, const EqlExpr *asset)
{
	int table = eql_find_table(compiler, CALENDARS);

	if (table < 0)
	{
		table = add_asset_table(compiler, CALENDARS);
		mirror_assets(compiler, table, EQL_EXPRS(asset_column(compiler->heap, "calendar_id")));
	}
	return eql_table_lookup(compiler->heap, table, EQL_EXPRS(asset), 0, EQL_TYPE_TEXT);
}

/* The value, worked out from each change to an asset, becomes a column of the table. */
static const EqlExpr *
read_parameter(EqlCompiler *compiler, const EqlExpr *asset, const EqlExpr *value)
{
	int column = eql_intern_expr(compiler->heap, &eql_upkeep(compiler)->parameters, value,
								 "parameters of an asset");
	int table = eql_find_table(compiler, PARAMETERS);

	if (table < 0)
		table = add_asset_table(compiler, PARAMETERS);
	return eql_table_lookup(compiler->heap, table, EQL_EXPRS(asset), column, value->type);
}

const EqlExpr *
eql_read_asset_params(EqlCompiler *compiler, const EqlExpr *asset)
{
	return read_parameter(compiler, asset, asset_column(compiler->heap, "params"));
}

const EqlExpr *
eql_hoist_asset_parameter(EqlCompiler *compiler, const EqlExpr *member)
{
	const EqlExpr *json = member->args[0], *key = member->args[1];

	if (json->op != EQL_OP_LOOKUP || json->index != eql_find_table(compiler, PARAMETERS) ||
		key->op != EQL_OP_CONSTANT)
		return member;
	return read_parameter(compiler, json->args[0],
						  EQL_EXPR(compiler->heap, EQL_OP_JSON_MEMBER, member->type,
								   asset_column(compiler->heap, "params"), key));
}

static bool
is_partitioned(const EqlBlock *block, const EqlStream *stream)
{
	EQL_EACH(partitioning, block->partitionings)
		if (partitioning->stream == stream)
			return true;
	return false;
}

/* Time and calendars are everybody's. Another stream without assets may only join one with them. */
static void
partition_by_asset(EqlCompiler *compiler, EqlBlock *block, int offset)
{
	const EqlQuery *query = block->queries.items[0];
	const EqlStream *foreign = NULL;

	for (int i = 0; i < query->sources.count - query->lookups.count; i++)
	{
		EqlPartitioning partitioning = {.stream = query->sources.items[i].stream};
		const EqlStream *stream = partitioning.stream;
		int column = eql_find_column(stream, "asset_id");

		if (column >= 0 && !is_partitioned(block, stream))
		{
			EQL_PUSH(compiler->heap, partitioning.keys,
					 eql_cast(compiler->heap, eql_expr_column(compiler->heap, stream, 0, column),
							  EQL_TYPE_TEXT));
			EQL_PUSH(compiler->heap, block->partitionings, partitioning);
		}
		else if (column < 0 && !eql_is_clock_stream(stream) && stream->id != EQL_STREAM_CALENDAR)
			foreign = stream;
	}
	if (foreign && block->partitionings.count == 0)
		eql_fail(
			compiler->host, EQL_ERROR_INVALID, offset,
			"a rule with a category needs a column asset_id, which stream \"%s\" does not have",
			foreign->name);
}

const EqlExpr *
eql_stays_in_category(EqlCompiler *compiler, int source)
{
	EqlHeap *heap = compiler->heap;
	const EqlStream *changes = eql_builtin_stream(EQL_STREAM_ASSETS);
	const EqlExpr *category =
		eql_expr_column(heap, changes, source, eql_find_column(changes, "category"));
	const EqlExpr *ours =
		EQL_TEST(heap, EQL_OP_EQ, category, eql_text_constant(heap, compiler->options->category));

	return EQL_TEST(
		heap, EQL_OP_IS_TRUE,
		EQL_TEST(heap, EQL_OP_AND, eql_is_change(heap, changes, source, EQL_CHANGE_INSERT), ours));
}

/*
 * All assets are sent again when a rule resumes, and those that are still there must keep their
 * windows. So a truncation stops none, and the missing ones are stopped once the table is refilled.
 */
void
eql_run_for_category(EqlCompiler *compiler, EqlBlock *block, int offset)
{
	EqlHeap *heap = compiler->heap;
	const EqlStream *changes = eql_builtin_stream(EQL_STREAM_ASSETS);
	const EqlExprs *key = EQL_EXPRS(asset_column(heap, "asset_id"));

	EQL_PUSH(heap, block->key_types, EQL_TYPE_TEXT);
	block->explicit_keys = block->drop_null_keys = true;
	partition_by_asset(compiler, block, offset);

	int table = add_asset_table(compiler, CATEGORIES);

	mirror_assets(compiler, table, EQL_EXPRS(asset_column(heap, "category")));

	int number = compiler->plan->blocks.count - 1; /* final, now that there is a block of upkeep */
	EqlExpr start = {.op = EQL_OP_START, .index = number};
	EqlExpr stop = {.op = EQL_OP_STOP, .index = number, .detail = table};

	eql_upkeep(compiler)->membership = EQL_EXPR(
		heap, EQL_OP_CASE, EQL_TYPE_NULL, eql_stays_in_category(compiler, 0),
		eql_table_operation(heap, start, key, NULL),
		eql_is_change(heap, changes, 0, EQL_CHANGE_REFILLED),
		eql_table_operation(heap, stop, NULL, NULL), eql_table_operation(heap, stop, key, NULL));
}

/* An asset's parameters are stored before its partition starts, whose first timer may read them. */
void
eql_finish_assets(EqlCompiler *compiler)
{
	int table = eql_find_table(compiler, PARAMETERS);

	if (table >= 0)
		mirror_assets(compiler, table, &eql_upkeep(compiler)->parameters);
	if (compiler->upkeep && compiler->upkeep->membership)
		eql_add_upkeep(compiler, eql_builtin_stream(EQL_STREAM_ASSETS), NULL,
					   compiler->upkeep->membership);
}
