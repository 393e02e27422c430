/*
 * build.c
 *	  From a plan's expressions to code: leaves, folded constants, memos, and the choice of family.
 */
#include "engine/code/build.h"
#include "engine/code/memo.h"
#include "engine/table.h"

/* One more than the widest stream, for a table's change column. */
const EqlValue eql_null_row[EQL_MAX_COLUMNS + 1] = {[0 ... EQL_MAX_COLUMNS] = {EQL_NULL_BITS}};

int
eql_layout_place(EqlHeap *heap, EqlLayout *layout, int column)
{
	for (int i = 0; i < layout->columns.count; i++)
		if (layout->columns.items[i] == column)
			return i;
	EQL_PUSH(heap, layout->types, layout->stream->columns[column].type);
	return EQL_PUSH(heap, layout->columns, column);
}

int
eql_expr_place(EqlHeap *heap, EqlExprs *exprs, const EqlExpr *expr)
{
	for (int i = 0; i < exprs->count; i++)
		if (eql_expr_equal(exprs->items[i], expr))
			return i;
	return EQL_PUSH(heap, *exprs, expr);
}

void
eql_reserve_operands(EqlRunner *runner, EqlCode *code)
{
	code->data = EQL_NEW_ARRAY(runner->heap, EqlValue, code->nargs + 1);
}

static void
make_operands(EqlRunner *runner, EqlCode *code, int count)
{
	code->nargs = count;
	code->args = count ? EQL_NEW_ARRAY(runner->heap, EqlCode, count) : NULL;
}

static void
build_operation(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	static EqlChooser *const choosers[] = {
		eql_choose_logic, eql_choose_math,       eql_choose_text,
		eql_choose_regex, eql_choose_conversion, eql_choose_event,
		eql_choose_table, eql_choose_procedure,  eql_choose_window,
	};
	bool binds = expr->op == EQL_OP_ANY || expr->op == EQL_OP_ERASE;
	EqlLayout *outer_layout = runner->layouts[expr->source];
	uint64_t unheld = runner->unheld;

	*code = (EqlCode){.type = expr->type};
	if (expr->op == EQL_OP_IN)
	{
		eql_build_in(runner, expr, code);
		return;
	}
	make_operands(runner, code, expr->nargs);
	for (int i = 0; i < expr->nargs; i++)
	{
		if (binds && i == expr->nargs - 1)
		{
			runner->layouts[expr->source] = eql_table_layout(runner->rule, expr->index);
			runner->unheld |= EQL_BIT(expr->source);
		}
		eql_build_code(runner, expr->args[i], &code->args[i]);
	}
	runner->layouts[expr->source] = outer_layout;
	runner->unheld = unheld;
	for (int i = 0; i < EQL_LENGTH(choosers) && code->run == NULL; i++)
		code->run = choosers[i](runner, expr, code);
	if (code->run == NULL)
		eql_fail(runner->rule->host, EQL_ERROR_UNSUPPORTED, expr->offset,
				 "this operation cannot be used here on type %s", eql_type_name(expr->type));
}

EqlValue
eql_constant_value(EqlRunner *runner, const EqlExpr *expr)
{
	EqlRule *rule = runner->rule;
	EqlValue value;

	if (expr->op == EQL_OP_CONSTANT)
		value = eql_value_of(rule->symbols, expr->type, expr->datum);
	else
	{
		EqlCode code;

		build_operation(runner, expr, &code);
		runner->frame.slots[EQL_SLOT_REGISTERS] = rule->registers.items;
		value = eql_run(&code, &runner->frame);
	}
	if (eql_is_blob(expr->type))
		EQL_PUSH(rule->heap, rule->pinned, value);
	return value;
}

/* Fills in the code if the expression's value lies ready in one of the frame's rows. */
static bool
build_leaf(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	EqlRule *rule = runner->rule;
	bool local = runner->unheld >> expr->source & 1;

	*code = (EqlCode){.type = expr->type, .slot = EQL_SLOT_REGISTERS, .index = expr->index};
	if (eql_is_constant(expr))
		code->index = EQL_PUSH(rule->heap, rule->registers, eql_constant_value(runner, expr));
	else if (runner->held && eql_op_reads_event(expr->op) && !local)
	{
		code->slot = EQL_SLOT_HELD;
		code->index = eql_expr_place(rule->heap, runner->held, expr);
	}
	else if (expr->op == EQL_OP_COLUMN && (local || !eql_is_counted(runner, expr->source)))
	{
		code->slot = EQL_SLOT_SOURCES + expr->source;
		code->index = eql_layout_place(rule->heap, runner->layouts[expr->source], expr->index);
	}
	else if (expr->op == EQL_OP_LOCAL)
		code->index += rule->plan->variables.count;
	else if (expr->op == EQL_OP_PARTITION_KEY)
		code->slot = EQL_SLOT_PARTITION_KEY;
	else if (expr->op == EQL_OP_GROUP_KEY)
		code->slot = EQL_SLOT_GROUP_KEY;
	else
		return expr->op == EQL_OP_VARIABLE;
	return true;
}

void
eql_build_code(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	eql_tick(runner->rule->host);
	if (build_leaf(runner, expr, code))
		return;

	const EqlExpr *input = runner->in_memo ? NULL : eql_memo_input(expr);

	if (input == NULL)
	{
		build_operation(runner, expr, code);
		return;
	}
	runner->in_memo = true;
	make_operands(runner, code, 2);
	eql_build_code(runner, input, &code->args[0]);
	build_operation(runner, expr, &code->args[1]);
	eql_make_memo(runner, code);
	runner->in_memo = false;
}

const EqlCode *
eql_code(EqlRunner *runner, const EqlExpr *expr)
{
	if (expr == NULL)
		return NULL;

	EqlCode *code = EQL_NEW(runner->heap, EqlCode);

	eql_build_code(runner, expr, code);
	return code;
}

EQL_FUNCTION(run_grouping_key)
{
	return eql_float_key(eql_run(code->args, frame));
}

EQL_FUNCTION(run_equality_key)
{
	return eql_equality_key(EQL_TYPE_FLOAT, eql_run(code->args, frame));
}

void
eql_make_key(EqlRunner *runner, EqlCode *code, EqlTupleUse use)
{
	EqlCode value = *code;

	if (use == EQL_TUPLE_VALUES || code->type != EQL_TYPE_FLOAT)
		return;
	make_operands(runner, code, 1);
	code->args[0] = value;
	code->run = use == EQL_TUPLE_GROUPING ? run_grouping_key : run_equality_key;
}

EqlTuple
eql_tuple(EqlRunner *runner, const EqlExprs *exprs, EqlTupleUse use)
{
	static EqlValue no_values[1];
	EqlTuple tuple = {.count = exprs->count, .values = no_values};

	if (tuple.count == 0)
		return tuple;
	tuple.codes = EQL_NEW_ARRAY(runner->heap, EqlCode, tuple.count);
	tuple.types = EQL_NEW_ARRAY(runner->heap, EqlType, tuple.count);
	tuple.values = EQL_NEW_ARRAY(runner->heap, EqlValue, tuple.count);
	for (int i = 0; i < tuple.count; i++)
	{
		tuple.types[i] = exprs->items[i]->type;
		eql_build_code(runner, exprs->items[i], &tuple.codes[i]);
		eql_make_key(runner, &tuple.codes[i], use);
	}
	return tuple;
}
