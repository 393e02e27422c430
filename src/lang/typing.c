/*
 * typing.c
 *	  Typed expressions from typed operands: the rules that all three languages share.
 */
#include "lang/typing.h"

const EqlExpr *
eql_null_constant(EqlHeap *heap, EqlType type)
{
	return eql_expr_constant(heap, type, eql_scalar_datum(EQL_NULL));
}

const EqlExpr *
eql_bool_constant(EqlHeap *heap, bool value)
{
	return eql_expr_constant(heap, EQL_TYPE_BOOL, eql_scalar_datum(eql_int(value)));
}

const EqlExpr *
eql_int_constant(EqlHeap *heap, int64_t value)
{
	return eql_expr_constant(heap, EQL_TYPE_INT, eql_scalar_datum(eql_int(value)));
}

const EqlExpr *
eql_float_constant(EqlHeap *heap, double value)
{
	return eql_expr_constant(heap, EQL_TYPE_FLOAT, eql_scalar_datum(eql_float(value)));
}

const EqlExpr *
eql_text_constant(EqlHeap *heap, const char *value)
{
	return eql_expr_constant(heap, EQL_TYPE_TEXT, eql_blob_datum(eql_text(value)));
}

const EqlExpr *
eql_reference(EqlHeap *heap, EqlOp op, EqlType type, int index)
{
	return eql_expr(heap, (EqlExpr){.op = op, .type = type, .offset = -1, .index = index});
}

const EqlExpr *
eql_now(EqlHeap *heap)
{
	return eql_reference(heap, EQL_OP_NOW, EQL_TYPE_TIME, 0);
}

const EqlExpr *
eql_concat(EqlHeap *heap, const EqlExpr *const *texts, int count)
{
	return eql_expr(heap, (EqlExpr){.op = EQL_OP_CONCAT,
									.type = EQL_TYPE_TEXT,
									.offset = -1,
									.detail = 1,
									.nargs = count,
									.args = texts});
}

const EqlExpr *
eql_placed(EqlHeap *heap, const EqlExpr *expr, int offset)
{
	EqlExpr *placed = EQL_NEW(heap, EqlExpr);

	*placed = *expr;
	placed->offset = offset;
	return placed;
}

const EqlExpr *
eql_cast(EqlHeap *heap, const EqlExpr *expr, EqlType type)
{
	if (expr->type == type)
		return expr;
	if (expr->type == EQL_TYPE_NULL ||
		(expr->op == EQL_OP_CONSTANT && eql_is_null(expr->datum.value)))
		return eql_placed(heap, eql_null_constant(heap, type), expr->offset);
	if (expr->op == EQL_OP_CONSTANT && expr->type == EQL_TYPE_INT && type == EQL_TYPE_FLOAT)
		return eql_placed(heap, eql_float_constant(heap, (double) expr->datum.value.i),
						  expr->offset);
	return EQL_EXPR(heap, EQL_OP_CAST, type, expr);
}

const EqlExpr *
eql_storable(EqlHeap *heap, const EqlExpr *expr)
{
	return expr->type == EQL_TYPE_NULL ? eql_cast(heap, expr, EQL_TYPE_TEXT) : expr;
}

bool
eql_widens(EqlType from, EqlType to)
{
	return from == to || from == EQL_TYPE_NULL || (from == EQL_TYPE_INT && to == EQL_TYPE_FLOAT);
}

[[noreturn]] static void
fail_type(EqlHost *host, const EqlExpr *expr, const char *wanted, const EqlToken *at)
{
	eql_fail(host, EQL_ERROR_TYPE, expr->offset >= 0 ? expr->offset : at->offset,
			 "\"%.100s\" needs %s, not type %s", at->text, wanted, eql_type_name(expr->type));
}

const EqlExpr *
eql_widen(EqlHeap *heap, const EqlExpr *expr, EqlType type, const EqlToken *at)
{
	if (!eql_widens(expr->type, type))
		fail_type(heap->host, expr, eql_printf(heap, "type %s", eql_type_name(type)), at);
	return eql_cast(heap, expr, type);
}

const EqlExpr *
eql_number(EqlHeap *heap, const EqlExpr *expr, const EqlToken *at)
{
	if (expr->type == EQL_TYPE_NULL)
		return eql_cast(heap, expr, EQL_TYPE_INT);
	if (!eql_is_number(expr->type))
		fail_type(heap->host, expr, "a number", at);
	return expr;
}

EqlType
eql_unify(EqlHeap *heap, const EqlExpr **exprs, int count, const EqlToken *at)
{
	EqlType common = EQL_TYPE_NULL;

	for (int i = 0; i < count; i++)
	{
		if (eql_widens(common, exprs[i]->type))
			common = exprs[i]->type;
		else if (!eql_widens(exprs[i]->type, common))
			eql_fail(heap->host, EQL_ERROR_TYPE, at->offset,
					 "\"%.100s\" cannot mix type %s with type %s", at->text, eql_type_name(common),
					 eql_type_name(exprs[i]->type));
	}
	for (int i = 0; i < count; i++)
		exprs[i] = eql_cast(heap, exprs[i], common);
	return common;
}

static void
check_ordered(EqlHost *host, const EqlExpr *expr, const EqlToken *at)
{
	if (expr->type > EQL_TYPE_TEXT)
		fail_type(host, expr, "values that have an order", at);
}

const EqlExpr *
eql_comparison(EqlHeap *heap, EqlOp op, const EqlExpr *left, const EqlExpr *right,
			   const EqlToken *at)
{
	const EqlExpr *sides[] = {left, right};

	eql_unify(heap, sides, 2, at);
	if (op >= EQL_OP_LT && op <= EQL_OP_GE)
		check_ordered(heap->host, sides[0], at);
	return eql_expr_of(heap, op, EQL_TYPE_BOOL, sides, 2);
}

const EqlExpr *
eql_arithmetic(EqlHeap *heap, EqlOp op, int detail, const EqlExpr *left, const EqlExpr *right,
			   const EqlToken *at)
{
	const EqlExpr *operands[] = {eql_number(heap, left, at), NULL};
	int count = 1;

	if (right)
		operands[count++] = eql_number(heap, right, at);

	EqlType type = eql_unify(heap, operands, count, at);

	return eql_expr(heap, (EqlExpr){.op = op,
									.type = type,
									.offset = left->offset,
									.detail = detail,
									.nargs = count,
									.args = operands});
}

const EqlExpr *
eql_logic(EqlHeap *heap, EqlOp op, const EqlExpr **operands, int count, const EqlToken *at)
{
	for (int i = 0; i < count; i++)
		operands[i] = eql_widen(heap, operands[i], EQL_TYPE_BOOL, at);
	return eql_expr_of(heap, op, EQL_TYPE_BOOL, operands, count);
}

const EqlExpr *
eql_choose(EqlHeap *heap, const EqlExpr *condition, const EqlExpr *value, const EqlExpr *otherwise)
{
	return EQL_EXPR(heap, EQL_OP_CASE, value->type, condition, value,
					otherwise ? otherwise : eql_null_constant(heap, value->type));
}

const EqlExpr *
eql_nan_as_null(EqlHeap *heap, const EqlExpr *value)
{
	if (value->type != EQL_TYPE_FLOAT)
		return value;
	return EQL_EXPR(heap, EQL_OP_NAN_AS_NULL, EQL_TYPE_FLOAT, value);
}

static const EqlExpr *
aggregate_argument(EqlHeap *heap, EqlAggregateKind kind, const EqlExpr *value, const EqlToken *at)
{
	switch (kind)
	{
		case EQL_AGG_COUNT:
		case EQL_AGG_NTH:
			return eql_storable(heap, value);
		case EQL_AGG_MIN:
		case EQL_AGG_MAX:
			check_ordered(heap->host, value, at);
			return eql_storable(heap, value);
		case EQL_AGG_SUM:
		case EQL_AGG_NEAREST_RANK:
			return eql_number(heap, value, at);
		default:
			return eql_cast(heap, eql_number(heap, value, at), EQL_TYPE_FLOAT);
	}
}

EqlAggregate
eql_type_aggregate(EqlHeap *heap, EqlAggregate aggregate, const EqlToken *at)
{
	aggregate.nargs = (aggregate.args[0] != NULL) + (aggregate.args[1] != NULL);
	aggregate.type = EQL_TYPE_INT;
	for (int i = 0; i < aggregate.nargs; i++)
	{
		aggregate.args[i] = aggregate_argument(heap, aggregate.kind, aggregate.args[i], at);
		if (aggregate.kind != EQL_AGG_COUNT)
			aggregate.type = aggregate.args[i]->type;
	}
	return aggregate;
}

const EqlExpr *
eql_both(EqlHeap *heap, const EqlExpr *left, const EqlExpr *right)
{
	if (left == NULL || right == NULL)
		return left ? left : right;
	return EQL_TEST(heap, EQL_OP_AND, left, right);
}

void
eql_check_arity(EqlHost *host, const EqlToken *function, int count, int least, int most)
{
	int nearest = count < least ? least : most;
	const char *bound = count < least ? "at least " : "at most ";

	if (count < least || count > most)
		eql_fail(host, EQL_ERROR_UNDEFINED_FUNCTION, function->offset,
				 "\"%s\" takes %s%d argument%s, not %d", function->text, least == most ? "" : bound,
				 nearest, nearest == 1 ? "" : "s", count);
}
