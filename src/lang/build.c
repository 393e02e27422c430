/*
 * build.c
 *	  Adding blocks, queries and outputs to the plan, within its limits.
 */
#include "lang/compiler.h"

#include "lang/typing.h"

void
eql_check_room(EqlHost *host, int count, int most, int offset, const char *what)
{
	if (count >= most)
		eql_fail(host, EQL_ERROR_LIMIT, offset, "too many %s: the limit is %d", what, most);
}

EqlBlock *
eql_add_block(EqlCompiler *compiler)
{
	EqlBlock *block = EQL_NEW(compiler->heap, EqlBlock);

	EQL_PUSH(compiler->heap, compiler->plan->blocks, block);
	return block;
}

EqlQuery *
eql_add_query(EqlCompiler *compiler, EqlBlock *block, int offset)
{
	EqlQuery *query = EQL_NEW(compiler->heap, EqlQuery);

	eql_check_room(compiler->host, compiler->nqueries++, EQL_MAX_ITEMS, offset, "statements");
	EQL_PUSH(compiler->heap, block->queries, query);
	return query;
}

int
eql_add_source(EqlHeap *heap, EqlQuery *query, EqlSource source, int offset)
{
	eql_check_room(heap->host, query->sources.count, EQL_MAX_SOURCES, offset,
				   "streams in one statement");
	return EQL_PUSH(heap, query->sources, source);
}

static bool
aggregates_equal(const EqlAggregate *a, const EqlAggregate *b)
{
	return a->kind == b->kind && a->type == b->type && a->distinct == b->distinct &&
		   eql_expr_equal(a->args[0], b->args[0]) && eql_expr_equal(a->args[1], b->args[1]) &&
		   eql_expr_equal(a->parameter, b->parameter);
}

const EqlExpr *
eql_add_aggregate(EqlHeap *heap, EqlQuery *query, EqlAggregate aggregate, int offset)
{
	int index = 0;

	while (index < query->aggregates.count &&
		   !aggregates_equal(&query->aggregates.items[index], &aggregate))
		index++;
	if (index == query->aggregates.count)
	{
		eql_check_room(heap->host, index, EQL_MAX_ITEMS, offset, "aggregates");
		EQL_PUSH(heap, query->aggregates, aggregate);
	}
	return eql_placed(heap, eql_reference(heap, EQL_OP_AGGREGATE, aggregate.type, index), offset);
}

int
eql_find_expr(const EqlExprs *list, const EqlExpr *expr)
{
	for (int i = 0; i < list->count; i++)
		if (eql_expr_equal(list->items[i], expr))
			return i;
	return -1;
}

int
eql_intern_expr(EqlHeap *heap, EqlExprs *list, const EqlExpr *expr, const char *what)
{
	int index = eql_find_expr(list, expr);

	if (index >= 0)
		return index;
	eql_check_room(heap->host, list->count, EQL_MAX_ITEMS, expr->offset, what);
	return EQL_PUSH(heap, *list, expr);
}

const EqlExpr *
eql_add_group_key(EqlHeap *heap, EqlQuery *query, const EqlExpr *key)
{
	int index = eql_intern_expr(heap, &query->group_by, key, "keys to group by");

	return eql_placed(heap, eql_reference(heap, EQL_OP_GROUP_KEY, key->type, index), key->offset);
}

static bool
is_name_taken(const char *name, const EqlColumns *named, const EqlResultColumns *all)
{
	EQL_EACH(column, *named)
		if (eql_same_name(column->name, name))
			return true;
	EQL_EACH(column, *all)
		if (column->aliased && eql_same_name(column->name, name))
			return true;
	return false;
}

/* A name that the rule did not choose gives way to the earlier ones and to all that it did. */
static const char *
settle_name(EqlHeap *heap, const EqlResultColumn *column, const EqlColumns *named,
			const EqlResultColumns *all)
{
	const char *name = column->name;
	int number = 1;

	if (column->aliased)
		return name;
	for (const EqlResultColumn *earlier = all->items; earlier < column; earlier++)
		number += !earlier->aliased && eql_same_name(earlier->name, name);
	for (number = EQL_MAX(number, 2); is_name_taken(name, named, all); number++)
		name = eql_printf(heap, "%s_%d", column->name, number);
	return name;
}

EqlStream *
eql_make_row(EqlCompiler *compiler, const char *name, const EqlResultColumns *columns,
			 EqlExprs *values)
{
	EqlHeap *heap = compiler->heap;
	EqlColumns named = {0};

	if (columns->count > EQL_MAX_COLUMNS)
		eql_check_room(compiler->host, columns->count, EQL_MAX_COLUMNS,
					   columns->items[EQL_MAX_COLUMNS].offset, "columns");
	EQL_EACH(column, *columns)
	{
		const EqlExpr *value = column->value;

		if (value->type == EQL_TYPE_NULL)
			value = eql_cast(heap, value, EQL_TYPE_TEXT);
		eql_add_column(heap, &named, settle_name(heap, column, &named, columns), value->type,
					   column->offset);
		EQL_PUSH(heap, *values, value);
	}
	return eql_make_stream(compiler, name, &named);
}

void
eql_connect_output(EqlHeap *heap, EqlOutput *output, const EqlStream *stream)
{
	int *columns = EQL_NEW_ARRAY(heap, int, EQL_MAX(stream->ncolumns, 1));

	for (int i = 0; i < stream->ncolumns; i++)
		columns[i] = eql_find_column(output->row, stream->columns[i].name);
	output->stream = stream;
	output->columns = columns;
}

int
eql_add_output(EqlCompiler *compiler, EqlOutput output, int offset)
{
	eql_check_room(compiler->host, compiler->plan->outputs.count, EQL_MAX_ITEMS, offset, "outputs");
	output.name = eql_fold_name(compiler->heap, output.name);
	if (output.stream && output.columns == NULL)
		eql_connect_output(compiler->heap, &output, output.stream);
	return EQL_PUSH(compiler->heap, compiler->plan->outputs, output);
}

void
eql_notice(EqlCompiler *compiler, int offset, const char *message, const char *hint)
{
	EQL_EACH(notice, compiler->result->notices)
		if (strcmp(notice->message, message) == 0)
			return;
	EQL_PUSH(compiler->heap, compiler->result->notices, (EqlNotice){offset, message, hint});
}
