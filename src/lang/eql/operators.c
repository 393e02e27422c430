/*
 * operators.c
 *	  Typing an EQL expression: the walk over its syntax tree, and the operators.
 */
#include "lang/eql/scope.h"

const EqlExpr **
eql_resolve_operands(const EqlScope *scope, const EqlNode *node)
{
	const EqlExpr **operands =
		EQL_NEW_ARRAY(scope->heap, const EqlExpr *, EQL_MAX(node->args.count, 1));

	for (int i = 0; i < node->args.count; i++)
		operands[i] = eql_resolve(scope, node->args.items[i]);
	return operands;
}

static const EqlExpr *
compare_as(const EqlScope *scope, EqlOp op, EqlType type, const EqlExpr *left, const EqlExpr *right,
		   const EqlToken *at)
{
	return eql_comparison(scope->heap, op, eql_coerce(scope, left, type, at),
						  eql_coerce(scope, right, type, at), at);
}

/* Two JSON values compare as whichever kind of scalar both turn out to be. */
static const EqlExpr *
compare_json(const EqlScope *scope, EqlOp op, const EqlExpr *left, const EqlExpr *right,
			 const EqlToken *at)
{
	const EqlExpr *numbers = compare_as(scope, op, EQL_TYPE_FLOAT, left, right, at);
	const EqlExpr *texts = compare_as(scope, op, EQL_TYPE_TEXT, left, right, at);

	if (op != EQL_OP_EQ && op != EQL_OP_NE)
		return EQL_TEST(scope->heap, EQL_OP_COALESCE, numbers, texts);
	return EQL_TEST(scope->heap, EQL_OP_COALESCE, texts, numbers,
					eql_comparison(scope->heap, op, left, right, at));
}

static const EqlExpr *
compare(const EqlScope *scope, EqlOp op, const EqlExpr *left, const EqlExpr *right,
		const EqlToken *at)
{
	const EqlExpr *sides[] = {left, right};

	if (eql_coerce_alike(scope, sides, 2, at) == EQL_TYPE_JSON)
		return compare_json(scope, op, sides[0], sides[1], at);
	return eql_comparison(scope->heap, op, sides[0], sides[1], at);
}

/* NOT BETWEEN and NOT IN are comparisons in their own right, so they too are false for a NaN. */
static const EqlExpr *
resolve_between(const EqlScope *scope, const EqlNode *node, bool negated)
{
	const EqlExpr **args = eql_resolve_operands(scope, node);

	return EQL_EXPR(scope->heap, negated ? EQL_OP_OR : EQL_OP_AND, EQL_TYPE_BOOL,
					compare(scope, negated ? EQL_OP_LT : EQL_OP_GE, args[0], args[1], node->token),
					compare(scope, negated ? EQL_OP_GT : EQL_OP_LE, args[0], args[2], node->token));
}

static const EqlExpr *
resolve_in(const EqlScope *scope, const EqlNode *node, bool negated)
{
	EqlHeap *heap = scope->heap;
	const EqlExpr **args = eql_resolve_operands(scope, node);
	EqlType type = eql_coerce_alike(scope, args, node->args.count, node->token);
	const EqlExpr *in = eql_expr_of(heap, EQL_OP_IN, EQL_TYPE_BOOL, args, node->args.count);

	if (!negated)
		return in;
	return eql_both(heap, EQL_TEST(heap, EQL_OP_NOT, in),
					type == EQL_TYPE_FLOAT ? EQL_TEST(heap, EQL_OP_EQ, args[0], args[0]) : NULL);
}

static const EqlExpr *
resolve_case(const EqlScope *scope, const EqlNode *node)
{
	const EqlExpr **operands = eql_resolve_operands(scope, node);
	const EqlExpr *subject = node->star ? operands[0] : NULL;
	const EqlExpr **args = operands + node->star;
	int count = node->args.count - node->star, nvalues = count / 2 + 1;
	const EqlExpr **values = EQL_NEW_ARRAY(scope->heap, const EqlExpr *, nvalues);

	for (int i = 0; i + 1 < count; i += 2)
		args[i] = subject ? compare(scope, EQL_OP_EQ, subject, args[i], node->token)
						  : eql_coerce(scope, args[i], EQL_TYPE_BOOL, node->token);
	for (int i = 0; i < nvalues; i++)
		values[i] = args[EQL_MIN(2 * i + 1, count - 1)];

	EqlType type = eql_coerce_alike(scope, values, nvalues, node->token);

	for (int i = 0; i < nvalues; i++)
		args[EQL_MIN(2 * i + 1, count - 1)] = values[i];
	return eql_expr_of(scope->heap, EQL_OP_CASE, type, args, count);
}

/* A test whose operands all have one given type. */
static const EqlExpr *
resolve_test(const EqlScope *scope, const EqlNode *node, EqlType operand)
{
	const EqlExpr **args = eql_resolve_operands(scope, node);

	for (int i = 0; i < node->args.count; i++)
		args[i] = eql_coerce(scope, args[i], operand, node->token);
	return eql_expr_of(scope->heap, node->op, EQL_TYPE_BOOL, args, node->args.count);
}

/* As in SQL, || writes out any scalar, and gives NULL if either side is. */
static const EqlExpr *
resolve_concatenation(const EqlScope *scope, const EqlNode *node)
{
	const EqlExpr **args = eql_resolve_operands(scope, node);

	return EQL_EXPR(scope->heap, EQL_OP_CONCAT, EQL_TYPE_TEXT,
					eql_spell(scope, args[0], node->token), eql_spell(scope, args[1], node->token));
}

static const EqlExpr *
resolve_not(const EqlScope *scope, const EqlNode *node)
{
	const EqlNode *operand = node->args.items[0];

	if (node->inside && operand->kind == EQL_NODE_BETWEEN)
		return resolve_between(scope, operand, true);
	if (node->inside && operand->op == EQL_OP_IN)
		return resolve_in(scope, operand, true);
	return resolve_test(scope, node, EQL_TYPE_BOOL);
}

static void
notice_bare_and(const EqlScope *scope, const EqlNode *either)
{
	EQL_EACH(operand, either->args)
		if ((*operand)->kind == EQL_NODE_OPERATOR && (*operand)->op == EQL_OP_AND &&
			!(*operand)->parenthesized)
			eql_notice(scope->compiler, either->token->offset,
					   "AND and OR are mixed without parentheses",
					   "AND binds tighter: \"a AND b OR c\" is true for c alone. "
					   "Add parentheses to say which is meant.");
}

static const EqlExpr *
resolve_null_test(const EqlScope *scope, const EqlNode *operand)
{
	const EqlExpr *bound = eql_resolve_bound(scope, operand);

	if (bound)
		return EQL_TEST(scope->heap, EQL_OP_NOT, bound);
	return EQL_TEST(scope->heap, EQL_OP_IS_NULL, eql_resolve(scope, operand));
}

static const EqlExpr *
resolve_arithmetic(const EqlScope *scope, const EqlNode *node)
{
	const EqlExpr **args = eql_resolve_operands(scope, node);

	for (int i = 0; i < node->args.count; i++)
		args[i] = eql_coerce_to_number(scope, args[i], node->token);
	if (node->op == EQL_OP_DIVIDE)
		args[0] = eql_cast(scope->heap, args[0], EQL_TYPE_FLOAT);
	return eql_arithmetic(scope->heap, node->op, 0, args[0], node->args.count > 1 ? args[1] : NULL,
						  node->token);
}

static const EqlExpr *
resolve_comparison(const EqlScope *scope, const EqlNode *node)
{
	const EqlExpr **args = eql_resolve_operands(scope, node);

	return compare(scope, node->op, args[0], args[1], node->token);
}

static const EqlExpr *
resolve_operator(const EqlScope *scope, const EqlNode *node)
{
	switch (node->op)
	{
		case EQL_OP_OR:
			notice_bare_and(scope, node);
			return resolve_test(scope, node, EQL_TYPE_BOOL);
		case EQL_OP_AND:
			return resolve_test(scope, node, EQL_TYPE_BOOL);
		case EQL_OP_NOT:
			return resolve_not(scope, node);
		case EQL_OP_LIKE:
		case EQL_OP_REGEXP:
			return resolve_test(scope, node, EQL_TYPE_TEXT);
		case EQL_OP_CONCAT:
			return resolve_concatenation(scope, node);
		case EQL_OP_IS_NULL:
			return resolve_null_test(scope, node->args.items[0]);
		case EQL_OP_IN:
			return resolve_in(scope, node, false);
		case EQL_OP_CASE:
			return resolve_case(scope, node);
		case EQL_OP_CAST:
			return eql_convert(scope, eql_resolve(scope, node->args.items[0]), node->constant->type,
							   node->token);
		default:
			return node->op >= EQL_OP_EQ && node->op <= EQL_OP_GE ? resolve_comparison(scope, node)
																  : resolve_arithmetic(scope, node);
	}
}

static const EqlExpr *
resolve_unplaced(const EqlScope *scope, const EqlNode *node)
{
	switch (node->kind)
	{
		case EQL_NODE_CONSTANT:
			return node->constant;
		case EQL_NODE_NAME:
			return eql_resolve_name(scope, node->token);
		case EQL_NODE_CALL:
			return eql_resolve_call(scope, node);
		case EQL_NODE_OPERATOR:
			return resolve_operator(scope, node);
		case EQL_NODE_BETWEEN:
			return resolve_between(scope, node, false);
		default:
			return eql_resolve_member(scope, node);
	}
}

void
eql_count_parts(const EqlScope *scope, int total, int offset)
{
	eql_tick(scope->heap->host);
	eql_check_room(scope->heap->host, total - 1, EQL_MAX_EXPR_SIZE, offset,
				   "parts in the rule's expressions");
	scope->compiler->nparts = EQL_MAX(scope->compiler->nparts, total);
}

const EqlExpr *
eql_resolve(const EqlScope *scope, const EqlNode *node)
{
	int before = scope->compiler->nparts;
	const EqlExpr *expr = resolve_unplaced(scope, node);

	eql_count_parts(scope, before + expr->size, node->offset);
	return expr->offset == node->offset ? expr : eql_placed(scope->heap, expr, node->offset);
}

const EqlExpr *
eql_resolve_condition(const EqlScope *scope, const EqlNode *node)
{
	EqlToken clause = {.offset = node->offset, .text = scope->clause};

	return eql_coerce(scope, eql_resolve(scope, node), EQL_TYPE_BOOL, &clause);
}

const EqlExpr *
eql_resolve_conditions(const EqlScope *scope, const EqlNodes *nodes)
{
	EqlExprs parts = {};

	EQL_EACH(node, *nodes)
		EQL_PUSH(scope->heap, parts, eql_resolve_condition(scope, *node));
	return eql_expr_join(scope->heap, &parts);
}
