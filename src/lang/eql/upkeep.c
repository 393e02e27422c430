/*
 * upkeep.c
 *	  The block that keeps a rule's tables current, and the operations on those tables.
 */
#include "lang/eql/upkeep.h"

EqlUpkeep *
eql_upkeep(EqlCompiler *compiler)
{
	if (compiler->upkeep == NULL)
	{
		EqlBlock *block = eql_add_block(compiler);
		EqlBlock **blocks = compiler->plan->blocks.items;

		for (int i = compiler->plan->blocks.count - 1; i > 0; i--)
			blocks[i] = blocks[i - 1];
		blocks[0] = block;
		compiler->upkeep = EQL_NEW(compiler->heap, EqlUpkeep);
		compiler->upkeep->block = block;
	}
	return compiler->upkeep;
}

void
eql_add_upkeep(EqlCompiler *compiler, const EqlStream *stream, const EqlExpr *filter,
			   const EqlExpr *action)
{
	EqlQuery *query = eql_add_query(compiler, eql_upkeep(compiler)->block, -1);

	eql_add_source(compiler->heap, query, (EqlSource){.stream = stream, .filter = filter}, -1);
	query->action = action;
}

int
eql_find_table(const EqlCompiler *compiler, const char *name)
{
	for (int i = 0; i < compiler->plan->tables.count; i++)
		if (strcmp(compiler->plan->tables.items[i].name, name) == 0)
			return i;
	return -1;
}

const EqlStream *
eql_make_table_row(EqlCompiler *compiler, const char *name, const EqlExprs *values)
{
	EqlColumns columns = {};

	EQL_EACH(value, *values)
		EQL_PUSH(
			compiler->heap, columns,
			(EqlColumn){eql_printf(compiler->heap, "column%d", columns.count + 1), (*value)->type});
	return eql_make_stream(compiler, name, &columns);
}

int
eql_add_table(EqlCompiler *compiler, EqlTable table, const EqlExprs *keys)
{
	EqlType *key_types = EQL_NEW_ARRAY(compiler->heap, EqlType, EQL_MAX(keys->count, 1));

	for (int i = 0; i < keys->count; i++)
		key_types[i] = keys->items[i]->type;
	table.nkeys = keys->count;
	table.key_types = key_types;
	return EQL_PUSH(compiler->heap, compiler->plan->tables, table);
}

const EqlExpr *
eql_table_operation(EqlHeap *heap, EqlExpr fields, const EqlExprs *keys, const EqlExprs *rest)
{
	EqlExprs args = {};

	for (int i = 0; keys && i < keys->count; i++)
		EQL_PUSH(heap, args, keys->items[i]);
	for (int i = 0; rest && i < rest->count; i++)
		EQL_PUSH(heap, args, rest->items[i]);
	if (fields.op == EQL_OP_ANY || fields.op == EQL_OP_ERASE)
		fields.source = EQL_ROW_SOURCE;
	fields.offset = -1;
	fields.nargs = args.count;
	fields.args = args.items;
	return eql_expr(heap, fields);
}

const EqlExpr *
eql_table_lookup(EqlHeap *heap, int table, const EqlExprs *keys, int column, EqlType type)
{
	return eql_table_operation(
		heap, (EqlExpr){.op = EQL_OP_LOOKUP, .type = type, .index = table, .detail = column}, keys,
		NULL);
}

const EqlExpr *
eql_event_column(EqlHeap *heap, EqlStreamId id, const char *name)
{
	const EqlStream *stream = eql_builtin_stream(id);

	return eql_expr_column(heap, stream, 0, eql_find_column(stream, name));
}

const EqlExpr *
eql_is_change(EqlHeap *heap, const EqlStream *changes, int source, EqlChange kind)
{
	return EQL_TEST(heap, EQL_OP_EQ, eql_expr_column(heap, changes, source, changes->ncolumns - 1),
					eql_int_constant(heap, kind));
}

const EqlExpr *
eql_on_change(EqlHeap *heap, const EqlStream *changes, const EqlExpr *insert, const EqlExpr *delete,
			  const EqlExpr *truncate)
{
	return EQL_EXPR(heap, EQL_OP_CASE, EQL_TYPE_NULL,
					eql_is_change(heap, changes, 0, EQL_CHANGE_INSERT), insert,
					eql_is_change(heap, changes, 0, EQL_CHANGE_DELETE), delete,
					eql_is_change(heap, changes, 0, EQL_CHANGE_TRUNCATE), truncate,
					eql_null_constant(heap, EQL_TYPE_NULL));
}
