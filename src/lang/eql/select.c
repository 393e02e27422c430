/*
 * select.c
 *	  An EQL statement as a whole: its select list, its output, and the order of the work.
 */
#include "lang/eql/eql.h"

#include "lang/eql/from.h"
#include "lang/eql/grouping.h"

/* The name of a value that has no alias: its field's, its key's or its function's. */
static const char *
default_name(EqlHeap *heap, const EqlNode *node, const EqlExpr *value, int position)
{
	bool has_key = value->op == EQL_OP_JSON_MEMBER && value->args[1]->op == EQL_OP_CONSTANT;

	if (has_key && value->args[1]->datum.bytes && value->args[1]->datum.value.i > 0)
		return value->args[1]->datum.bytes;
	if (node->kind == EQL_NODE_OPERATOR && node->op == EQL_OP_CAST)
		return default_name(heap, node->args.items[0], value, position);
	return eql_default_name(heap, node, position);
}

static void
select_source(const EqlScope *scope, int source, bool prefixed, int offset,
			  EqlResultColumns *selected)
{
	const EqlSource *from = &scope->query->sources.items[source];

	for (int i = 0; i < from->stream->ncolumns; i++)
	{
		const char *name = from->stream->columns[i].name;

		eql_check_room(scope->heap->host, selected->count, EQL_MAX_COLUMNS, offset, "columns");
		EQL_PUSH(scope->heap, *selected,
				 (EqlResultColumn){
					 .name = prefixed ? eql_printf(scope->heap, "%s_%s", from->name, name) : name,
					 .value = eql_read_column(scope, source, i),
					 .offset = offset});
	}
}

static void
select_star(const EqlScope *scope, const EqlSelectItem *star, EqlResultColumns *selected)
{
	const EqlQuery *query = scope->query;

	if (star->name)
	{
		select_source(scope, eql_require_source(scope, star->name), false, star->offset, selected);
		return;
	}
	EQL_EACH_BIT(source, eql_bare_sources(scope))
		select_source(scope, (int) source,
					  query->matcher != EQL_MATCH_EVENT || query->lookups.count > 0, star->offset,
					  selected);
}

static EqlResultColumns
resolve_select_list(const EqlScope *outer, const EqlStatement *statement)
{
	EqlScope scope = eql_scope_for(outer, "SELECT", EQL_READS_WINDOW);
	EqlResultColumns selected = {};

	EQL_EACH(item, statement->select)
	{
		if (item->value == NULL)
		{
			select_star(&scope, item, &selected);
			continue;
		}
		eql_check_room(scope.heap->host, selected.count, EQL_MAX_COLUMNS, item->offset, "columns");

		const EqlExpr *value = eql_resolve(&scope, item->value);
		const char *name = item->name
							   ? item->name->text
							   : default_name(scope.heap, item->value, value, selected.count + 1);

		EQL_PUSH(scope.heap, selected,
				 (EqlResultColumn){name, item->name != NULL, value,
								   item->name ? item->name->offset : item->offset});
	}
	return selected;
}

/* The rows of a rule with a category start with the asset's id, unless they have it already. */
static EqlResultColumns
with_asset_id(const EqlScope *scope, EqlResultColumns selected)
{
	EqlResultColumns columns = {};

	EQL_PUSH(scope->heap, columns, (EqlResultColumn){"asset_id", false, scope->asset, -1});
	EQL_EACH(column, selected)
	{
		if (eql_same_name(column->name, "asset_id"))
			return selected;
		EQL_PUSH(scope->heap, columns, *column);
	}
	return columns;
}

static const EqlStream *
resolve_target(const EqlScope *scope, const EqlToken *name)
{
	const EqlStream *target = eql_require_stream(scope->compiler, name);

	if (eql_is_clock_stream(target))
		eql_fail(scope->heap->host, EQL_ERROR_INVALID, name->offset,
				 "cannot insert into stream \"%s\", which the clock feeds", target->name);
	EQL_EACH(source, scope->query->sources)
		if (source->stream->id == target->id)
			eql_fail(scope->heap->host, EQL_ERROR_INVALID, name->offset,
					 "cannot insert into stream \"%s\", which the rule reads: that would be a loop",
					 target->name);
	return target;
}

static void
fit_to_target(const EqlScope *scope, const EqlStream *target, EqlResultColumn *column)
{
	EqlToken name = {.offset = column->offset, .text = column->name};
	int position = eql_require_column(scope->heap, target, &name);

	column->aliased = true;
	column->value = eql_coerce(scope, column->value, target->columns[position].type, &name);
}

static void
add_result(const EqlScope *scope, const EqlStatement *statement, EqlResultColumns selected)
{
	EqlOutput output = {.name = "result"};

	if (statement->target)
	{
		output.stream = resolve_target(scope, statement->target);
		EQL_EACH(column, selected)
			fit_to_target(scope, output.stream, column);
	}
	if (scope->asset)
		selected = with_asset_id(scope, selected);
	output.row = eql_make_row(scope->compiler, "the result", &selected, &scope->query->select);
	scope->query->output = eql_add_output(scope->compiler, output, statement->offset);
}

/* Whether the filter lets through the events of just one value of the column. */
static bool
fixes_column(EqlHeap *heap, const EqlExpr *filter, int column)
{
	EqlExprs parts = {};

	eql_expr_split(heap, filter, &parts);
	EQL_EACH(each, parts)
	{
		const EqlExpr *part = *each;
		bool is_equality = part->op == EQL_OP_EQ || (part->op == EQL_OP_IN && part->nargs == 2);

		for (int side = 0; is_equality && side < 2; side++)
			if (part->args[side]->op == EQL_OP_COLUMN && part->args[side]->index == column &&
				part->args[1 - side]->sources == 0)
				return true;
	}
	return false;
}

static void
notice_mixed_tags(EqlCompiler *compiler, const EqlQuery *query)
{
	if (query->previous.count == 0 || query->matcher != EQL_MATCH_EVENT ||
		query->window.keys.count > 0)
		return;

	const EqlSource *source = &query->sources.items[0];
	int tag = eql_find_column(source->stream, "tag_id");

	if (tag >= 0 && !fixes_column(compiler->heap, source->filter, tag))
		eql_notice(compiler, query->previous.items[0]->offset,
				   "prev reads the events before this one, whatever their tag",
				   "For each tag's own values, put .std:groupwin(tag_id) before the window.");
}

void
eql_compile_statement(EqlCompiler *compiler, int start)
{
	EqlParser parser;

	eql_parser_open(&parser, compiler->heap, &eql_statement_grammar, compiler->text, start);

	const EqlStatement *statement = eql_parse_statement(&parser);
	EqlBlock *block = eql_add_block(compiler);
	EqlQuery *query = eql_add_query(compiler, block, statement->offset);
	EqlScope scope = eql_scope(compiler, query, "FROM");

	if (compiler->options->category)
		scope.asset = eql_reference(compiler->heap, EQL_OP_PARTITION_KEY, EQL_TYPE_TEXT, 0);
	eql_resolve_schedule(compiler->host, statement, block, query);

	uint64_t point_maps = eql_resolve_from(&scope, statement);
	EqlResultColumns selected = resolve_select_list(&scope, statement);

	eql_resolve_where(&scope, &statement->where);
	eql_resolve_grouping(&scope, statement, &selected);
	add_result(&scope, statement, selected);
	query->distinct = statement->distinct;
	query->limit = statement->limit;
	eql_settle_shape(compiler->heap, query);
	eql_settle_throttle(compiler->host, statement, query);
	eql_narrow_point_maps(&scope, point_maps);
	notice_mixed_tags(compiler, query);
	if (scope.asset)
		eql_run_for_category(compiler, block, statement->offset);
}

void
eql_compile_value(EqlCompiler *compiler, const EqlStream *stream)
{
	EqlQuery *query = eql_add_query(compiler, eql_add_block(compiler), 0);
	EqlScope scope = eql_scope(compiler, query, "a lone expression");
	EqlResultColumns columns = {};
	EqlOutput output = {.name = "result"};
	EqlParser parser;

	eql_parser_open(&parser, compiler->heap, &eql_statement_grammar, compiler->text, 0);

	const EqlNode *node = eql_parse_expression(&parser);

	eql_accept(&parser, ";");
	eql_expect_end(&parser);
	eql_add_source(compiler->heap, query, (EqlSource){.name = stream->name, .stream = stream}, 0);
	EQL_PUSH(compiler->heap, columns,
			 (EqlResultColumn){"value", true, eql_resolve(&scope, node), 0});
	output.row = eql_make_row(compiler, output.name, &columns, &query->select);
	query->output = eql_add_output(compiler, output, 0);
}
