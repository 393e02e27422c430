/*
 * build.c
 *	  Adding blocks, queries and outputs to the plan, within its limits.
 */
#include "lang/front_end.h"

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
eql_add_aggregate(EqlHeap *heap, EqlQuery *query, EqlAggregate aggregate, const EqlToken *at)
{
	int index = 0;

	aggregate = eql_type_aggregate(heap, aggregate, at);

	while (index < query->aggregates.count &&
		   !aggregates_equal(&query->aggregates.items[index], &aggregate))
		index++;
	if (index == query->aggregates.count)
	{
		eql_check_room(heap->host, index, EQL_MAX_ITEMS, at->offset, "aggregates");
		EQL_PUSH(heap, query->aggregates, aggregate);
	}
	return eql_placed(heap, eql_reference(heap, EQL_OP_AGGREGATE, aggregate.type, index),
					  at->offset);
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

const EqlExpr *
eql_last_in_group(EqlHeap *heap, EqlQuery *query, const EqlExpr *value)
{
	EqlAggregate last = {
		.kind = EQL_AGG_NTH, .args = {value}, .parameter = eql_int_constant(heap, -1)};
	int key = eql_find_expr(&query->group_by, value);

	if (key >= 0)
		return eql_reference(heap, EQL_OP_GROUP_KEY, value->type, key);
	return eql_add_aggregate(heap, query, last,
							 &(EqlToken){.offset = value->offset, .text = "last"});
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
