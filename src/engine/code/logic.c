/*
 * logic.c
 *	  Three-valued logic, choices and comparisons.
 */
#include "engine/code/build.h"
#include "engine/code/compare.h"

/* AND and OR: one operand of the deciding value decides; else a NULL does. */
EQL_INLINE EqlValue
decide(const EqlCode *code, EqlFrame *frame, bool deciding)
{
	EqlValue result = eql_int(!deciding);

	for (int i = 0; i < code->nargs; i++)
	{
		EqlValue value = eql_run(&code->args[i], frame);

		if (value.i == deciding)
			return value;
		if (eql_is_null(value))
			result = value;
	}
	return result;
}

EQL_FUNCTION(run_and)
{
	return decide(code, frame, false);
}

EQL_FUNCTION(run_or)
{
	return decide(code, frame, true);
}

EQL_FUNCTION(run_not)
{
	EQL_OPERAND(value, 0);
	return eql_int(!value.i);
}

EQL_FUNCTION(run_is_null)
{
	return eql_int(eql_is_null(eql_run(code->args, frame)));
}

EQL_FUNCTION(run_is_true)
{
	return eql_int(eql_run(code->args, frame).i == 1);
}

EQL_FUNCTION(run_case)
{
	int i = 0;

	for (; i + 1 < code->nargs; i += 2)
		if (eql_holds(&code->args[i], frame))
			return eql_run(&code->args[i + 1], frame);
	return i < code->nargs ? eql_run(&code->args[i], frame) : EQL_NULL;
}

EQL_FUNCTION(run_coalesce)
{
	EqlValue value = EQL_NULL;

	for (int i = 0; i < code->nargs && eql_is_null(value); i++)
		value = eql_run(&code->args[i], frame);
	return value;
}

/* A comparison that has swallowed an IS_TRUE has code->index set. */
#define COMPARISON(op, name, test)                                                                 \
	EQL_INLINE EqlValue compare_##name(const EqlCode *code, EqlFrame *frame, int kind)             \
	{                                                                                              \
		EqlValue a = eql_run(&code->args[0], frame);                                               \
		EqlValue b = eql_run(&code->args[1], frame);                                               \
                                                                                                   \
		if (EQL_UNLIKELY(eql_is_null(a) || eql_is_null(b)))                                        \
			return code->index ? eql_int(false) : EQL_NULL;                                        \
		if (kind == EQL_TYPE_TEXT)                                                                 \
			return eql_int(test(eql_compare(frame->rule->symbols, EQL_TYPE_TEXT, a, b), 0));       \
		return eql_int(kind == EQL_TYPE_FLOAT ? test(a.f, b.f) : test(a.i, b.i));                  \
	}                                                                                              \
	EQL_FUNCTION(run_int_##name)                                                                   \
	{                                                                                              \
		return compare_##name(code, frame, EQL_TYPE_INT);                                          \
	}                                                                                              \
	EQL_FUNCTION(run_float_##name)                                                                 \
	{                                                                                              \
		return compare_##name(code, frame, EQL_TYPE_FLOAT);                                        \
	}                                                                                              \
	EQL_FUNCTION(run_text_##name)                                                                  \
	{                                                                                              \
		return compare_##name(code, frame, EQL_TYPE_TEXT);                                         \
	}

EQL_COMPARISONS(COMPARISON)

static EqlFunction
choose_comparison(const EqlExpr *expr)
{
#define FUNCTIONS(op, name, test)                                                                  \
	[(op) - EQL_OP_EQ] = {run_int_##name, run_float_##name, run_text_##name},
	static const EqlFunction functions[][3] = {EQL_COMPARISONS(FUNCTIONS)};
	EqlType type = expr->args[0]->type;
	bool by_bytes = eql_is_blob(type) && expr->op != EQL_OP_EQ && expr->op != EQL_OP_NE;

	return functions[expr->op - EQL_OP_EQ][by_bytes ? 2 : type == EQL_TYPE_FLOAT];
}

EQL_FUNCTION(run_same)
{
	EqlValue a = eql_run(&code->args[0], frame);
	EqlValue b = eql_run(&code->args[1], frame);

	return eql_int(a.i == b.i);
}

static const EqlMapShape set_shape = {1, 0};

/* The operands are the value and the candidates that are not in the set of constants. */
EQL_FUNCTION(run_in)
{
	EQL_OPERAND(value, 0);
	bool is_float = code->args[0].type == EQL_TYPE_FLOAT;
	EqlValue key = is_float ? eql_float_key(value) : value;
	EqlValue result = eql_int(false);

	if (eql_map_find(code->data, set_shape, &key))
		return eql_int(true);
	for (int i = 1; i < code->nargs; i++)
	{
		EqlValue candidate = eql_run(&code->args[i], frame);

		if (eql_is_null(candidate))
			result = candidate;
		else if (is_float ? candidate.f == value.f : candidate.i == value.i)
			return eql_int(true);
	}
	return result;
}

void
eql_build_in(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	EqlMap *set = EQL_NEW(runner->heap, EqlMap);
	EqlExprs others = {};

	EQL_PUSH(runner->heap, others, expr->args[0]);
	for (int i = 1; i < expr->nargs; i++)
	{
		const EqlExpr *candidate = expr->args[i];
		EqlValue key =
			eql_is_constant(candidate)
				? eql_equality_key(candidate->type, eql_constant_value(runner, candidate))
				: EQL_NULL;

		if (eql_is_null(key))
			EQL_PUSH(runner->heap, others, candidate);
		else if (eql_map_find(set, set_shape, &key) == NULL)
			eql_map_add(runner->heap, set, set_shape, &key);
	}
	code->run = run_in;
	code->data = set;
	code->nargs = others.count;
	code->args = eql_tuple(runner, &others, EQL_TUPLE_VALUES).codes;
}

EQL_FUNCTION(run_nan_as_null)
{
	EqlValue value = eql_run(code->args, frame);

	return value.f == value.f ? value : EQL_NULL;
}

EqlFunction
eql_choose_logic(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	if (eql_is_comparison(expr->op))
		return choose_comparison(expr);
	switch (expr->op)
	{
		case EQL_OP_AND:
			return run_and;
		case EQL_OP_OR:
			return run_or;
		case EQL_OP_NOT:
			return run_not;
		case EQL_OP_IS_NULL:
			return run_is_null;
		case EQL_OP_IS_TRUE:
			if (!eql_is_comparison(expr->args[0]->op) ||
				code->args[0].run != choose_comparison(expr->args[0]))
				return run_is_true;
			*code = code->args[0];
			code->index = true;
			return code->run;
		case EQL_OP_CASE:
			return run_case;
		case EQL_OP_NAN_AS_NULL:
			return run_nan_as_null;
		case EQL_OP_COALESCE:
			return run_coalesce;
		case EQL_OP_SAME:
			eql_make_key(runner, &code->args[0], EQL_TUPLE_GROUPING);
			eql_make_key(runner, &code->args[1], EQL_TUPLE_GROUPING);
			return run_same;
		default:
			return NULL;
	}
}
