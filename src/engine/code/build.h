/*
 * build.h
 *	  What the files that implement operations share.
 *
 * Each family has a chooser. It gets code whose operands are built, and returns the function for
 * the expression, having set what else that needs in the code; or NULL if it is not of the family.
 */
#ifndef EQL_CODE_BUILD_H
#define EQL_CODE_BUILD_H

#include "engine/operator.h"

typedef EqlFunction EqlChooser(EqlRunner *runner, const EqlExpr *expr, EqlCode *code);

extern EqlChooser eql_choose_logic;
extern EqlChooser eql_choose_math;
extern EqlChooser eql_choose_text;
extern EqlChooser eql_choose_regex;
extern EqlChooser eql_choose_conversion;
extern EqlChooser eql_choose_event;
extern EqlChooser eql_choose_procedure;
extern EqlChooser eql_choose_table;
extern EqlChooser eql_choose_window;

/* IN builds its own operands, as most of them are constants that need no code. */
extern void eql_build_in(EqlRunner *runner, const EqlExpr *expr, EqlCode *code);

extern void eql_build_code(EqlRunner *runner, const EqlExpr *expr, EqlCode *code);

/* The value of an expression that reads nothing. If it is a symbol, it lasts as the rule does. */
extern EqlValue eql_constant_value(EqlRunner *runner, const EqlExpr *expr);

EQL_INLINE bool
eql_is_constant(const EqlExpr *expr)
{
	return expr->sources == 0 && expr->reads == 0;
}

/* One bit pattern for both zeros, and one for all NaNs. */
EQL_INLINE EqlValue
eql_float_key(EqlValue value)
{
	return value.f == value.f   ? eql_float(value.f + 0.0)
		   : eql_is_null(value) ? value
								: eql_float(__builtin_nan(""));
}

/* A value as a side of "="; see EQL_TUPLE_EQUALITY. */
EQL_INLINE EqlValue
eql_equality_key(EqlType type, EqlValue value)
{
	if (type != EQL_TYPE_FLOAT)
		return value;
	return value.f == value.f ? eql_float_key(value) : EQL_NULL;
}

#define EQL_FUNCTION(name) static EqlValue name(const EqlCode *code, EqlFrame *frame)

/* Declares an operand's value, and returns NULL if that is NULL. */
#define EQL_OPERAND(name, n)                                                                       \
	EqlValue name = eql_run(&code->args[n], frame);                                                \
	if (EQL_UNLIKELY(eql_is_null(name)))                                                           \
	return EQL_NULL

/* The bytes of a blob, or a null pointer for NULL. They last until the code runs again. */
extern EqlText eql_run_text(const EqlCode *code, EqlFrame *frame);

#define EQL_TEXT_OPERAND(name, n)                                                                  \
	EqlText name = eql_run_text(&code->args[n], frame);                                            \
	if (EQL_UNLIKELY(name.bytes == NULL))                                                          \
	return EQL_NULL

EQL_INLINE EqlRunner *
eql_runner_of(EqlFrame *frame)
{
	return EQL_CONTAINER(EqlRunner, frame, frame);
}

/* Runs the first count operands, into room that eql_reserve_operands() has made. */
extern void eql_reserve_operands(EqlRunner *runner, EqlCode *code);

EQL_INLINE const EqlValue *
eql_run_operands(const EqlCode *code, EqlFrame *frame, int count)
{
	EqlValue *values = code->data;

	for (int i = 0; i < count; i++)
		values[i] = eql_run(&code->args[i], frame);
	return values;
}

/* Makes code that gives a value give it as a key. */
extern void eql_make_key(EqlRunner *runner, EqlCode *code, EqlTupleUse use);

#endif
