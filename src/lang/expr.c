/*
 * expr.c
 *	  Making, comparing and taking apart the expressions of a plan.
 */
#include "lang/expr.h"

#include "base/bits.h"

static unsigned
own_reads(EqlOp op)
{
	switch (op)
	{
		case EQL_OP_VARIABLE:
			return EQL_READS_VARIABLE;
		case EQL_OP_NOW:
			return EQL_READS_CLOCK;
		case EQL_OP_PARTITION_KEY:
			return EQL_READS_PARTITION;
		case EQL_OP_BOUND:
		case EQL_OP_COUNTED:
		case EQL_OP_NTH:
		case EQL_OP_COLLECTED:
			return EQL_READS_MATCH;
		case EQL_OP_GROUP_KEY:
		case EQL_OP_AGGREGATE:
			return EQL_READS_GROUP;
		case EQL_OP_PREVIOUS:
		case EQL_OP_PREVIOUS_ALL:
			return EQL_READS_PREVIOUS;
		case EQL_OP_WINDOW_START:
		case EQL_OP_WINDOW_END:
			return EQL_READS_BOUNDS;
		case EQL_OP_LOOKUP:
		case EQL_OP_ANY:
			return EQL_READS_TABLE;
		default:
			return op >= EQL_OP_STORE ? EQL_READS_PROCEDURE : 0;
	}
}

const EqlExpr *
eql_expr(EqlHeap *heap, EqlExpr fields)
{
	EqlExpr *expr = eql_alloc(heap, sizeof(EqlExpr));
	const EqlExpr **args = fields.nargs ? EQL_NEW_ARRAY(heap, const EqlExpr *, fields.nargs) : NULL;
	int64_t size = 1;

	eql_tick(heap->host);
	*expr = fields;
	expr->args = args;
	expr->sources = eql_op_reads_event(expr->op) ? EQL_BIT(expr->source) : 0;
	expr->reads = own_reads(expr->op);
	expr->depth = 1;
	for (int i = 0; i < fields.nargs; i++)
	{
		args[i] = fields.args[i];
		expr->sources |= args[i]->sources;
		expr->reads |= args[i]->reads;
		expr->depth = EQL_MAX(expr->depth, args[i]->depth + 1);
		size += args[i]->size;
	}
	if (expr->op == EQL_OP_ANY || expr->op == EQL_OP_ERASE)
		expr->sources &= ~EQL_BIT(expr->source); /* it binds that source itself */
	if (expr->depth > EQL_MAX_DEPTH)
		eql_fail(heap->host, EQL_ERROR_LIMIT, expr->offset,
				 "expression is nested more than %d deep", EQL_MAX_DEPTH);
	if (size > EQL_MAX_EXPR_SIZE)
		eql_fail(heap->host, EQL_ERROR_LIMIT, expr->offset, "expression has more than %d parts",
				 EQL_MAX_EXPR_SIZE);
	expr->size = (int) size;
	if (expr->op == EQL_OP_CONSTANT && eql_is_blob(expr->type) && !eql_is_null(expr->datum.value))
		expr->datum.bytes = eql_copy_text(heap, eql_datum_text(expr->datum));
	else
		expr->datum.bytes = NULL;
	return expr;
}

const EqlExpr *
eql_expr_of(EqlHeap *heap, EqlOp op, EqlType type, const EqlExpr *const *args, int nargs)
{
	int offset = nargs > 0 ? args[0]->offset : -1;

	return eql_expr(
		heap, (EqlExpr){.op = op, .type = type, .offset = offset, .nargs = nargs, .args = args});
}

const EqlExpr *
eql_expr_constant(EqlHeap *heap, EqlType type, EqlDatum datum)
{
	return eql_expr(heap,
					(EqlExpr){.op = EQL_OP_CONSTANT, .type = type, .offset = -1, .datum = datum});
}

const EqlExpr *
eql_expr_column(EqlHeap *heap, const EqlStream *stream, int source, int column)
{
	return eql_expr(heap, (EqlExpr){.op = EQL_OP_COLUMN,
									.type = stream->columns[column].type,
									.offset = -1,
									.source = source,
									.index = column});
}

bool
eql_expr_equal(const EqlExpr *a, const EqlExpr *b)
{
	if (a == b)
		return true;
	if (a == NULL || b == NULL || a->op != b->op || a->type != b->type || a->size != b->size ||
		a->source != b->source || a->index != b->index || a->detail != b->detail ||
		a->nargs != b->nargs || a->datum.value.i != b->datum.value.i)
		return false;
	if (a->datum.bytes && !eql_text_equal(eql_datum_text(a->datum), eql_datum_text(b->datum)))
		return false;
	for (int i = 0; i < a->nargs; i++)
		if (!eql_expr_equal(a->args[i], b->args[i]))
			return false;
	return true;
}

const EqlExpr *
eql_expr_rewrite(EqlHeap *heap, const EqlExpr *expr, EqlReplace replace, const void *context)
{
	const EqlExpr *replacement = expr ? replace(heap, expr, context) : NULL;

	if (replacement || expr == NULL || expr->nargs == 0)
		return replacement ? replacement : expr;

	const EqlExpr **args = EQL_NEW_ARRAY(heap, const EqlExpr *, expr->nargs);
	EqlExpr copy = *expr;

	for (int i = 0; i < expr->nargs; i++)
		args[i] = eql_expr_rewrite(heap, expr->args[i], replace, context);
	copy.args = args;
	return eql_expr(heap, copy);
}

void
eql_expr_split(EqlHeap *heap, const EqlExpr *condition, EqlExprs *parts)
{
	if (condition == NULL)
		return;
	if (condition->op != EQL_OP_AND && condition->op != EQL_OP_IS_TRUE)
		EQL_PUSH(heap, *parts, condition);
	else
		for (int i = 0; i < condition->nargs; i++)
			eql_expr_split(heap, condition->args[i], parts);
}

const EqlExpr *
eql_expr_join(EqlHeap *heap, const EqlExprs *parts)
{
	if (parts->count <= 1)
		return parts->count ? parts->items[0] : NULL;
	return eql_expr_of(heap, EQL_OP_AND, EQL_TYPE_BOOL, parts->items, parts->count);
}

bool
eql_expr_is_key(const EqlExpr *condition, int source, uint64_t known, const EqlExpr **own,
				const EqlExpr **other)
{
	if (condition->op != EQL_OP_EQ || condition->reads != 0)
		return false;
	for (int side = 0; side < 2; side++)
	{
		*own = condition->args[side];
		*other = condition->args[1 - side];
		if ((*own)->sources == EQL_BIT(source) && ((*other)->sources & ~known) == 0)
			return true;
	}
	return false;
}
