/*
 * expression.c
 *	  The operators of a script, and the walk over its expressions.
 *
 * A script's logic has two values and the plan's has three. AND, OR and a filter give the same
 * answer whether an operand is false or NULL, so a condition is left free to be NULL, and is
 * settled with EQL_OP_IS_TRUE only where it is negated or becomes a value.
 */
#include "lang/sequences/script.h"

static const EqlExpr *
is_true(EqlHeap *heap, const EqlExpr *condition)
{
	if (condition->op == EQL_OP_NOT || condition->op == EQL_OP_IS_NULL)
		return condition; /* never NULL here */
	return EQL_TEST(heap, EQL_OP_IS_TRUE, condition);
}

static const EqlExpr *
negation(EqlHeap *heap, const EqlExpr *condition)
{
	return EQL_TEST(heap, EQL_OP_NOT, is_true(heap, condition));
}

/* Inside an aggregate, an alias that is itself one gives way to the column of its name. */
static const EqlScriptItem *
find_alias(const EqlScriptScope *scope, const EqlNode *node)
{
	if (scope->aliases == NULL || node->kind != EQL_NODE_NAME)
		return NULL;
	EQL_EACH(item, *scope->aliases)
		if (strcmp(item->name, node->token->name) == 0)
			return scope->barred && eql_script_has_aggregate(item->value) ? NULL : item;
	return NULL;
}

static const EqlExpr *
lower_name(const EqlScriptScope *scope, const EqlNode *node)
{
	const EqlScriptItem *alias = find_alias(scope, node);
	EqlScriptScope selecting = *scope;

	if (alias == NULL)
		return eql_script_column(scope, node);
	selecting.aliases = NULL;
	return eql_script_value(&selecting, alias->value);
}

static const EqlExpr *
lower_is_null(const EqlScriptScope *scope, const EqlNode *operand)
{
	EqlHeap *heap = scope->script->heap;
	const EqlExpr *present =
		find_alias(scope, operand) ? NULL : eql_script_presence(scope, operand);

	if (present)
		return EQL_TEST(heap, EQL_OP_NOT, present);
	return EQL_TEST(heap, EQL_OP_IS_NULL, eql_script_value(scope, operand));
}

static const EqlExpr *
lower_comparison(const EqlScriptScope *scope, const EqlNode *node)
{
	EqlHeap *heap = scope->script->heap;
	const EqlExpr *left = eql_script_value(scope, node->args.items[0]);
	const EqlExpr *right = eql_script_value(scope, node->args.items[1]);

	if (node->op == EQL_OP_NE)
		return negation(heap, eql_comparison(heap, EQL_OP_EQ, left, right, node->token));
	if (node->op != EQL_OP_EQ && left->type != EQL_TYPE_TIME)
	{
		left = eql_number(heap, left, node->token);
		right = eql_number(heap, right, node->token);
	}
	return eql_comparison(heap, node->op, left, right, node->token);
}

static const EqlExpr *
lower_connective(const EqlScriptScope *scope, const EqlNode *node)
{
	EqlHeap *heap = scope->script->heap;
	EqlExprs operands = {};

	EQL_EACH(arg, node->args)
		EQL_PUSH(heap, operands, eql_script_condition(scope, *arg, node->token));
	return eql_logic(heap, node->op, operands.items, operands.count, node->token);
}

static bool
is_logical(const EqlNode *node)
{
	return node->kind == EQL_NODE_OPERATOR && node->op >= EQL_OP_AND && node->op <= EQL_OP_GE;
}

const EqlExpr *
eql_script_condition(const EqlScriptScope *scope, const EqlNode *node, const EqlToken *at)
{
	EqlHeap *heap = scope->script->heap;

	if (!is_logical(node))
		return eql_widen(heap, eql_script_value(scope, node), EQL_TYPE_BOOL, at);
	switch (node->op)
	{
		case EQL_OP_AND:
		case EQL_OP_OR:
			return lower_connective(scope, node);
		case EQL_OP_NOT:
			return negation(heap, eql_script_condition(scope, node->args.items[0], node->token));
		case EQL_OP_IS_NULL:
			return lower_is_null(scope, node->args.items[0]);
		default:
			return lower_comparison(scope, node);
	}
}

static const EqlExpr *
lower_arithmetic(const EqlScriptScope *scope, const EqlNode *node)
{
	const EqlExpr *left = eql_script_value(scope, node->args.items[0]);
	const EqlExpr *right =
		node->args.count > 1 ? eql_script_value(scope, node->args.items[1]) : NULL;

	return eql_arithmetic(scope->script->heap, node->op, 0, left, right, node->token);
}

const EqlExpr *
eql_script_value(const EqlScriptScope *scope, const EqlNode *node)
{
	switch (node->kind)
	{
		case EQL_NODE_CONSTANT:
			return node->constant;
		case EQL_NODE_NAME:
		case EQL_NODE_MEMBER:
			return lower_name(scope, node);
		case EQL_NODE_CALL:
		case EQL_NODE_METHOD:
			return eql_script_call(scope, node);
		case EQL_NODE_OPERATOR:
			if (is_logical(node))
				return is_true(scope->script->heap, eql_script_condition(scope, node, node->token));
			return lower_arithmetic(scope, node);
		default:
			eql_hint(scope->script->host, "Name one of its columns, as in e[0].x.");
			eql_fail(scope->script->host, EQL_ERROR_TYPE, node->offset,
					 "an event is not a value of any type");
	}
}
