/*
 * typing.h
 *	  Typed expressions from typed operands: the rules that all three languages share.
 *
 * An integer widens to a float, and the literal NULL takes any type. Any other mismatch is an
 * error, whose message has the word "type" and quotes the token "at": an operator, a function or a
 * clause.
 */
#ifndef EQL_TYPING_H
#define EQL_TYPING_H

#include "lang/parse/lexer.h"
#include "lang/plan.h"

extern const EqlExpr *eql_null_constant(EqlHeap *heap, EqlType type);
extern const EqlExpr *eql_bool_constant(EqlHeap *heap, bool value);
extern const EqlExpr *eql_int_constant(EqlHeap *heap, int64_t value);
extern const EqlExpr *eql_float_constant(EqlHeap *heap, double value);
extern const EqlExpr *eql_text_constant(EqlHeap *heap, const char *value);

/* An expression without operands that has an index: a variable, a key, an aggregate, a local. */
extern const EqlExpr *eql_reference(EqlHeap *heap, EqlOp op, EqlType type, int index);

extern const EqlExpr *eql_now(EqlHeap *heap);

/* A boolean operation on operands that have the right types already. */
#define EQL_TEST(heap, op, ...) EQL_EXPR(heap, op, EQL_TYPE_BOOL, __VA_ARGS__)

/* Joins texts, skipping NULLs. */
extern const EqlExpr *eql_concat(EqlHeap *heap, const EqlExpr *const *texts, int count);

/* The same expression, placed at that byte of the text. */
extern const EqlExpr *eql_placed(EqlHeap *heap, const EqlExpr *expr, int offset);

/* A cast that is known to be possible. A NULL or an integer constant stays a constant. */
extern const EqlExpr *eql_cast(EqlHeap *heap, const EqlExpr *expr, EqlType type);

EQL_INLINE bool
eql_is_number(EqlType type)
{
	return type == EQL_TYPE_INT || type == EQL_TYPE_FLOAT;
}

/* The same expression; but the literal NULL, which no column or window can hold, as text. */
extern const EqlExpr *eql_storable(EqlHeap *heap, const EqlExpr *expr);

/* Whether eql_widen() would take a value of one type as the other. */
extern bool eql_widens(EqlType from, EqlType to);

/* The expression as that type. */
extern const EqlExpr *eql_widen(EqlHeap *heap, const EqlExpr *expr, EqlType type,
								const EqlToken *at);

/* The expression as an integer or a float, whichever it is. */
extern const EqlExpr *eql_number(EqlHeap *heap, const EqlExpr *expr, const EqlToken *at);

/* Widens the expressions, in place, to one type. That is EQL_TYPE_NULL if they are all NULL. */
extern EqlType eql_unify(EqlHeap *heap, const EqlExpr **exprs, int count, const EqlToken *at);

/* EQL_OP_EQ to EQL_OP_SAME. JSON and arrays have no order. */
extern const EqlExpr *eql_comparison(EqlHeap *heap, EqlOp op, const EqlExpr *left,
									 const EqlExpr *right, const EqlToken *at);

/* EQL_OP_ADD to EQL_OP_GREATEST, in the operands' common type. Right is NULL for one operand. */
extern const EqlExpr *eql_arithmetic(EqlHeap *heap, EqlOp op, int detail, const EqlExpr *left,
									 const EqlExpr *right, const EqlToken *at);

/* AND, OR or NOT. */
extern const EqlExpr *eql_logic(EqlHeap *heap, EqlOp op, const EqlExpr **operands, int count,
								const EqlToken *at);

/* The value if the condition is true, and else "otherwise", which may be a NULL pointer. */
extern const EqlExpr *eql_choose(EqlHeap *heap, const EqlExpr *condition, const EqlExpr *value,
								 const EqlExpr *otherwise);

/* Turns NaN into NULL. The value may have any type. */
extern const EqlExpr *eql_nan_as_null(EqlHeap *heap, const EqlExpr *value);

/* Types the arguments as the aggregate's kind needs, and works out its "type" and "nargs". */
extern EqlAggregate eql_type_aggregate(EqlHeap *heap, EqlAggregate aggregate, const EqlToken *at);

/* The AND of two conditions, of which either may be a NULL pointer. */
extern const EqlExpr *eql_both(EqlHeap *heap, const EqlExpr *left, const EqlExpr *right);

/* Fails unless a function has from least to most arguments. */
extern void eql_check_arity(EqlHost *host, const EqlToken *function, int count, int least,
							int most);

#endif
