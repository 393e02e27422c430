/*
 * outputs.c
 *	  The outputs of a find query, whose columns are known only after its last statement.
 *
 * Sends of one undeclared type may differ in their columns. The output then has them all, and each
 * row is NULL in those that its send lacks.
 */
#include "lang/find/find.h"

/* A built-in stream is not one that the user declared, so its name is free for a send. */
const EqlQryType *
eql_qry_declared_type(EqlQry *qry, const char *name)
{
	const EqlQryType *type = eql_qry_type(qry, name);

	return type && eql_builtin_stream(type->stream->id) == NULL ? type : NULL;
}

static int
output_for(EqlQry *qry, const char *type_name, int offset)
{
	const char *name = eql_fold_name(qry->heap, type_name);

	for (int i = 0; i < qry->outputs.count; i++)
		if (strcmp(qry->outputs.items[i].name, name) == 0)
			return i;

	const EqlQryType *type = eql_qry_declared_type(qry, type_name);
	EqlQryOutput output = {.name = name, .offset = offset};

	/* What a query sends never re-enters it. */
	if (type && eql_qry_input(qry, type->stream) == NULL)
		output.stream = type->stream;
	eql_check_room(qry->host, qry->outputs.count, EQL_MAX_ITEMS, offset, "outputs");
	return EQL_PUSH(qry->heap, qry->outputs, output);
}

/* The position of a column in the output, to which it is added if it is new. */
static int
merge_column(EqlQry *qry, EqlQryOutput *output, EqlColumn column, int offset)
{
	for (int i = 0; i < output->columns.count; i++)
	{
		EqlColumn *known = &output->columns.items[i];

		if (strcmp(known->name, column.name) != 0)
			continue;
		if (eql_widens(known->type, column.type))
			known->type = column.type;
		else if (!eql_widens(column.type, known->type))
			eql_fail(qry->host, EQL_ERROR_TYPE, offset,
					 "column \"%s\" of \"%s\" has type %s here, but %s in another send",
					 column.name, output->name, eql_type_name(column.type),
					 eql_type_name(known->type));
		return i;
	}
	eql_add_column(qry->heap, &output->columns, column.name, column.type, offset);
	return output->columns.count - 1;
}

/* Until it is settled, an EMIT has the columns that its output has so far, and always a channel. */
const EqlExpr *
eql_qry_emit(EqlQry *qry, const char *type, const EqlResultColumns *columns, const EqlExpr *channel,
			 int offset)
{
	int index = output_for(qry, type, offset);
	EqlQryOutput *output = &qry->outputs.items[index];
	EqlExprs values = {};
	const EqlStream *row = eql_make_row(qry->compiler, type, columns, &values);
	const EqlExpr **args =
		EQL_NEW_ARRAY(qry->heap, const EqlExpr *, output->columns.count + values.count + 1);

	for (int i = 0; i < output->columns.count; i++)
		args[i] = eql_null_constant(qry->heap, EQL_TYPE_NULL);
	for (int i = 0; i < values.count; i++)
		args[merge_column(qry, output, row->columns[i], offset)] = values.items[i];
	args[output->columns.count] = channel;
	qry->scope.effort.emits = true;
	return eql_expr(qry->heap, (EqlExpr){.op = EQL_OP_EMIT,
										 .offset = offset,
										 .index = index,
										 .nargs = output->columns.count + 1,
										 .args = args});
}

/* Fits an EMIT to the columns that its output has in the end, and drops a channel that is "". */
static const EqlExpr *
settle_emit(EqlHeap *heap, const EqlExpr *emission, const void *outputs)
{
	if (emission->op != EQL_OP_EMIT)
		return emission->reads & EQL_READS_PROCEDURE ? NULL : emission;

	const EqlColumns *columns = &((const EqlQryOutput *) outputs)[emission->index].columns;
	int given = emission->nargs - 1;
	const EqlExpr *channel = emission->args[given];
	EqlExpr fields = *emission;
	EqlExprs args = {};

	for (int i = 0; i < columns->count; i++)
		EQL_PUSH(heap, args,
				 i < given ? eql_cast(heap, emission->args[i], columns->items[i].type)
						   : eql_null_constant(heap, columns->items[i].type));
	if (channel->op != EQL_OP_CONSTANT || channel->datum.value.i != 0)
		EQL_PUSH(heap, args, channel);
	fields.nargs = args.count;
	fields.args = args.items;
	return eql_expr(heap, fields);
}

void
eql_qry_settle_outputs(EqlQry *qry)
{
	EQL_EACH(output, qry->outputs)
	{
		EqlStream *row = eql_make_stream(qry->compiler, output->name, &output->columns);

		eql_add_output(qry->compiler,
					   (EqlOutput){.name = output->name, .row = row, .stream = output->stream},
					   output->offset);
	}
	qry->query->action =
		eql_expr_rewrite(qry->heap, qry->query->action, settle_emit, qry->outputs.items);
	EQL_EACH(procedure, qry->compiler->plan->procedures)
		procedure->body =
			eql_expr_rewrite(qry->heap, procedure->body, settle_emit, qry->outputs.items);
}
