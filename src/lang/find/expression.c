/*
 * expression.c
 *	  The names and operators in the expressions of a find query.
 */
#include "lang/find/find.h"

const EqlExpr *
eql_qry_column_of(EqlQry *qry, int source, int column)
{
	return eql_expr_column(qry->heap, qry->input_of[source]->type->stream, source, column);
}

const EqlExpr *
eql_qry_is_bound(EqlQry *qry, int source)
{
	return eql_expr(
		qry->heap,
		(EqlExpr){.op = EQL_OP_BOUND, .type = EQL_TYPE_BOOL, .offset = -1, .source = source});
}

static const EqlExpr *
current_time(EqlQry *qry, const EqlToken *name)
{
	if (qry->scope.place == EQL_QRY_IN_CONSTANT)
		eql_fail(qry->host, EQL_ERROR_INVALID, name->offset,
				 "\"currentTime\" cannot be read in a constant, a filter or a window");
	qry->actions_read_clock |= qry->scope.action != NULL;
	return eql_qry_seconds(qry, eql_now(qry->heap));
}

const EqlExpr *
eql_qry_seconds(EqlQry *qry, const EqlExpr *time)
{
	return EQL_EXPR(qry->heap, EQL_OP_DIVIDE, EQL_TYPE_FLOAT,
					eql_cast(qry->heap, time, EQL_TYPE_FLOAT), eql_float_constant(qry->heap, 1000));
}

static const EqlExpr *
lower_name(EqlQry *qry, const EqlNode *node)
{
	const EqlToken *name = node->token;

	if (eql_token_is(name, "currentTime") && !eql_qry_name(&qry->scope.names, name->text))
		return current_time(qry, name);
	if (eql_qry_event(qry, node) >= 0)
	{
		eql_hint(qry->host, "Read one of its fields, or call toString().");
		eql_fail(qry->host, EQL_ERROR_TYPE, name->offset,
				 "\"%s\" is an event, where a value of a simple type is needed", name->text);
	}

	const EqlQryName *meaning = eql_qry_require_name(qry, name);

	if (meaning->kind == EQL_QRY_WAIT)
		eql_fail(qry->host, EQL_ERROR_INVALID, name->offset,
				 "\"%s\" is a wait, which only \"between\" can name", name->text);
	if (meaning->kind == EQL_QRY_BLOCKER)
		eql_fail(qry->host, EQL_ERROR_INVALID, name->offset,
				 "\"%s\" can be read only in its own \"without\" clause", name->text);
	if (meaning->kind == EQL_QRY_SELECT && qry->scope.place == EQL_QRY_IN_AGGREGATE)
		eql_fail(qry->host, EQL_ERROR_GROUPING, name->offset,
				 "select name \"%s\" cannot be read inside an aggregate", name->text);
	return meaning->value;
}

/* Whether the node is dotted names, of which the first is nothing in scope: a package or a type. */
static bool
is_path(EqlQry *qry, const EqlNode *node)
{
	while (node->kind == EQL_NODE_MEMBER)
		node = node->args.items[0];
	return node->kind == EQL_NODE_NAME && !eql_qry_name(&qry->scope.names, node->token->text);
}

static const EqlExpr *
lower_constant(EqlQry *qry, const EqlQryType *type, const EqlToken *name)
{
	const EqlQryName *constant = eql_qry_name(&type->constants, name->text);
	EqlSuggestion suggestion = {.typed = name->text};

	if (constant)
		return constant->value;
	EQL_EACH(known, type->constants)
		eql_suggest(&suggestion, known->name);
	eql_hint(qry->host, "A constant of \"%s\" needs that event's definition in the same text.",
			 type->name);
	eql_fail_unknown(qry->host, &suggestion, EQL_ERROR_UNDEFINED, name->offset, "constant");
}

static const EqlExpr *
lower_member(EqlQry *qry, const EqlNode *node)
{
	const EqlNode *owner = node->args.items[0];
	int source = eql_qry_event(qry, owner);

	if (source >= 0)
		return eql_qry_column_of(
			qry, source, eql_qry_require_field(qry, qry->input_of[source]->type, node->token));

	const EqlQryType *type = is_path(qry, owner) ? eql_qry_type(qry, owner->token->text) : NULL;

	if (type)
		return lower_constant(qry, type, node->token);
	eql_fail(qry->host, EQL_ERROR_TYPE, node->token->offset,
			 "a value of type %s has no field \"%s\"",
			 eql_type_name(eql_qry_lower(qry, owner)->type), node->token->text);
}

static const EqlExpr *
lower_call(EqlQry *qry, const EqlToken *name, EqlNodes args)
{
	EqlSuggestion suggestion = {.typed = name->text};
	bool aggregate = eql_qry_is_aggregate(name);

	if (eql_qry_action(qry, name->text) &&
		!(aggregate && qry->scope.place == EQL_QRY_IN_CALCULATION))
	{
		const EqlExpr *call = eql_qry_lower_call(qry, name, args);

		if (call->type == EQL_TYPE_NULL)
			eql_fail(qry->host, EQL_ERROR_TYPE, name->offset,
					 "action \"%s\" has no return type, so it gives no value", name->text);
		return call;
	}
	if (aggregate)
		return eql_qry_lower_aggregate(qry, name, args);
	EQL_EACH(action, qry->actions)
		eql_suggest(&suggestion, (*action)->name->text);
	eql_qry_suggest_aggregates(&suggestion);
	eql_fail_unknown(qry->host, &suggestion, EQL_ERROR_UNDEFINED_FUNCTION, name->offset,
					 "action or aggregate");
}

/* Tells com.apama.aggregates.max(x) from a method of a constant, or of a mistyped name. */
static bool
is_qualified_aggregate(EqlQry *qry, const EqlNode *node)
{
	const EqlNode *owner = node->args.items[0];

	return eql_qry_is_aggregate(node->token) && is_path(qry, owner) &&
		   (eql_token_is(owner->token, "aggregates") || !eql_qry_is_method(node->token));
}

static const EqlExpr *
lower_binary(EqlQry *qry, const EqlNode *node, const EqlExpr *left, const EqlExpr *right)
{
	EqlHeap *heap = qry->heap;
	const EqlToken *at = node->token;

	if (eql_token_is(at, "xor"))
		return eql_comparison(heap, EQL_OP_NE, eql_widen(heap, left, EQL_TYPE_BOOL, at),
							  eql_widen(heap, right, EQL_TYPE_BOOL, at), at);

	/* A NaN differs from everything. */
	if (node->op == EQL_OP_NE && (left->type == EQL_TYPE_FLOAT || right->type == EQL_TYPE_FLOAT))
		return EQL_TEST(heap, EQL_OP_NOT, eql_comparison(heap, EQL_OP_EQ, left, right, at));
	if (node->op >= EQL_OP_EQ && node->op <= EQL_OP_GE)
		return eql_comparison(heap, node->op, left, right, at);
	if (node->op == EQL_OP_ADD && (left->type == EQL_TYPE_TEXT || right->type == EQL_TYPE_TEXT))
	{
		if (!eql_widens(left->type, EQL_TYPE_TEXT) || !eql_widens(right->type, EQL_TYPE_TEXT))
		{
			eql_hint(qry->host, "Call toString() on it.");
			eql_fail(qry->host, EQL_ERROR_TYPE, at->offset,
					 "\"+\" cannot join a string and a value of type %s",
					 eql_type_name(left->type == EQL_TYPE_TEXT ? right->type : left->type));
		}
		return EQL_EXPR(heap, EQL_OP_CONCAT, EQL_TYPE_TEXT, eql_cast(heap, left, EQL_TYPE_TEXT),
						eql_cast(heap, right, EQL_TYPE_TEXT));
	}
	return eql_arithmetic(heap, node->op, EQL_QRY_IEEE, left, right, at);
}

static const EqlExpr *
lower_operator(EqlQry *qry, const EqlNode *node)
{
	int count = node->args.count;
	const EqlExpr **operands = EQL_NEW_ARRAY(qry->heap, const EqlExpr *, count);

	for (int i = 0; i < count; i++)
		operands[i] = eql_qry_lower(qry, node->args.items[i]);
	if (node->op == EQL_OP_AND || node->op == EQL_OP_OR || node->op == EQL_OP_NOT)
		return eql_logic(qry->heap, node->op, operands, count, node->token);
	if (node->op == EQL_OP_NEGATE)
		return eql_arithmetic(qry->heap, node->op, 0, operands[0], NULL, node->token);
	return lower_binary(qry, node, operands[0], operands[1]);
}

static const EqlExpr *
lower_node(EqlQry *qry, const EqlNode *node)
{
	switch (node->kind)
	{
		case EQL_NODE_CONSTANT:
			return node->constant;
		case EQL_NODE_NAME:
			return lower_name(qry, node);
		case EQL_NODE_MEMBER:
			return lower_member(qry, node);
		case EQL_NODE_CALL:
			return lower_call(qry, node->token, node->args);
		case EQL_NODE_METHOD:
			if (is_qualified_aggregate(qry, node))
				return eql_qry_lower_aggregate(
					qry, node->token,
					(EqlNodes){.items = node->args.items + 1, .count = node->args.count - 1});
			return eql_qry_lower_method(qry, node);
		default:
			return lower_operator(qry, node);
	}
}

/* A call compiles its action on the spot, so the tree's own depth does not bound the recursion. */
const EqlExpr *
eql_qry_lower(EqlQry *qry, const EqlNode *node)
{
	eql_descend(qry->parser);

	const EqlExpr *expr = lower_node(qry, node);

	eql_ascend(qry->parser);
	return eql_placed(qry->heap, expr, node->offset);
}

const EqlExpr *
eql_qry_parse_value(EqlQry *qry, EqlType type, const EqlToken *at)
{
	return eql_widen(qry->heap, eql_qry_lower(qry, eql_parse_expression(qry->parser)), type, at);
}
