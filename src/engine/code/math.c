/*
 * math.c
 *	  Arithmetic and the functions of numbers.
 */
#include <math.h>

#include "engine/code/build.h"

#define UNARY(name, result)                                                                        \
	EQL_FUNCTION(name)                                                                             \
	{                                                                                              \
		EQL_OPERAND(a, 0);                                                                         \
		return result;                                                                             \
	}

#define BINARY(name, result)                                                                       \
	EQL_FUNCTION(name)                                                                             \
	{                                                                                              \
		EQL_OPERAND(a, 0);                                                                         \
		EQL_OPERAND(b, 1);                                                                         \
		return result;                                                                             \
	}

#define CHECKED(overflows, a, b)                                                                   \
	({                                                                                             \
		EqlValue checked;                                                                          \
		overflows(&checked.i, a, b) ? EQL_NULL : checked;                                          \
	})

static EqlValue
negated(EqlValue a)
{
	return CHECKED(ckd_sub, 0, a.i);
}

BINARY(run_int_add, CHECKED(ckd_add, a.i, b.i))
BINARY(run_int_subtract, CHECKED(ckd_sub, a.i, b.i))
BINARY(run_int_multiply, CHECKED(ckd_mul, a.i, b.i))
BINARY(run_int_divide, b.i == 0 ? EQL_NULL : b.i == -1 ? negated(a) : eql_int(a.i / b.i))
BINARY(run_int_modulo, b.i == 0 ? EQL_NULL : eql_int(b.i == -1 ? 0 : a.i % b.i))
BINARY(run_int_least, a.i < b.i ? a : b)
BINARY(run_int_greatest, a.i > b.i ? a : b)
UNARY(run_int_negate, negated(a))
UNARY(run_int_abs, a.i < 0 ? negated(a) : a)

/* code->index is the expression's detail: whether to follow IEEE 754. */
BINARY(run_add, eql_float(a.f + b.f))
BINARY(run_subtract, eql_float(a.f - b.f))
BINARY(run_multiply, eql_float((a.f) * (b.f)))
BINARY(run_divide, b.f == 0 && !code->index ? EQL_NULL : eql_float(a.f / b.f))
BINARY(run_modulo, b.f == 0 && !code->index ? EQL_NULL : eql_float(fmod(a.f, b.f)))
BINARY(run_least, a.f < b.f || isnan(a.f) ? a : b)
BINARY(run_greatest, a.f > b.f || isnan(a.f) ? a : b)
BINARY(run_power, eql_float(pow(a.f, b.f)))
UNARY(run_negate, eql_float(-a.f))
UNARY(run_abs, eql_float(fabs(a.f)))
UNARY(run_floor, eql_float(floor(a.f)))
UNARY(run_ceil, eql_float(ceil(a.f)))
UNARY(run_round_even, eql_float(nearbyint(a.f)))
UNARY(run_sqrt, a.f < 0 && !code->index ? EQL_NULL : eql_float(sqrt(a.f)))
UNARY(run_exp, eql_float(exp(a.f)))
UNARY(run_ln, eql_float(log(a.f)))
UNARY(run_log10, eql_float(log10(a.f)))

/*
 * Rounds the decimal that the float stands for: 1.005 is a half, although the nearest float is just
 * below it. So x is compared with the float that is nearest to the half.
 */
static double
round_decimal(double x, int64_t digits)
{
	double scale = pow(10, fabs((double) digits));
	double steps = floor(digits >= 0 ? fabs(x) * scale : fabs(x) / scale);

	if (!(steps < 0x1p52))
		return x;
	steps += fabs(x) >= (digits >= 0 ? (steps + 0.5) / scale : (steps + 0.5) * scale);
	return steps == 0 ? 0 : copysign(digits >= 0 ? steps / scale : steps * scale, x);
}

BINARY(run_round, eql_float(round_decimal(a.f, b.i)))

EqlFunction
eql_choose_math(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	static const struct
	{
		EqlOp op;
		EqlFunction on_floats;
		EqlFunction on_integers;
	} functions[] = {
		{EQL_OP_ADD, run_add, run_int_add},
		{EQL_OP_SUBTRACT, run_subtract, run_int_subtract},
		{EQL_OP_MULTIPLY, run_multiply, run_int_multiply},
		{EQL_OP_DIVIDE, run_divide, run_int_divide},
		{EQL_OP_MODULO, run_modulo, run_int_modulo},
		{EQL_OP_NEGATE, run_negate, run_int_negate},
		{EQL_OP_ABS, run_abs, run_int_abs},
		{EQL_OP_LEAST, run_least, run_int_least},
		{EQL_OP_GREATEST, run_greatest, run_int_greatest},
		{EQL_OP_FLOOR, run_floor, NULL},
		{EQL_OP_CEIL, run_ceil, NULL},
		{EQL_OP_ROUND, run_round, NULL},
		{EQL_OP_ROUND_EVEN, run_round_even, NULL},
		{EQL_OP_SQRT, run_sqrt, NULL},
		{EQL_OP_POWER, run_power, NULL},
		{EQL_OP_EXP, run_exp, NULL},
		{EQL_OP_LN, run_ln, NULL},
		{EQL_OP_LOG10, run_log10, NULL},
	};

	for (int i = 0; i < EQL_LENGTH(functions); i++)
	{
		if (functions[i].op != expr->op)
			continue;
		code->index = expr->detail;
		return expr->type == EQL_TYPE_FLOAT ? functions[i].on_floats : functions[i].on_integers;
	}
	return NULL;
}
