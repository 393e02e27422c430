/*
 * syntax.c
 *	  The expression parser: precedence climbing over a language's table of operators.
 */
#include "lang/parse/syntax.h"

static const EqlNode *parse_above(EqlParser *parser, int precedence);

EqlNode *
eql_node(EqlParser *parser, EqlNodeKind kind, const EqlToken *token)
{
	EqlNode *node = EQL_NEW(parser->heap, EqlNode);

	*node = (EqlNode){.kind = kind, .token = token, .offset = token->offset, .depth = 1};
	return node;
}

EqlNode *
eql_node_constant(EqlParser *parser, const EqlToken *token, EqlType type, EqlDatum datum)
{
	EqlNode *node = eql_node(parser, EQL_NODE_CONSTANT, token);

	node->constant = eql_expr(
		parser->heap,
		(EqlExpr){.op = EQL_OP_CONSTANT, .type = type, .offset = token->offset, .datum = datum});
	return node;
}

void
eql_node_add(EqlParser *parser, EqlNode *node, const EqlNode *operand)
{
	EQL_PUSH(parser->heap, node->args, operand);
	node->offset = EQL_MIN(node->offset, operand->offset);
	node->depth = EQL_MAX(node->depth, operand->depth + 1);
	if (node->depth > EQL_MAX_DEPTH)
	{
		eql_hint(parser->host, "Each operator in a chain, other than AND and OR, is a level. "
							   "Parentheses around parts of a long sum make it shallower.");
		eql_fail(parser->host, EQL_ERROR_LIMIT, node->token->offset,
				 "expression is nested more than %d deep", EQL_MAX_DEPTH);
	}
}

bool
eql_node_is_name(const EqlNode *node, const char *name)
{
	return node->kind == EQL_NODE_NAME && strcmp(node->token->name, name) == 0;
}

static EqlNode *
node_on(EqlParser *parser, EqlNodeKind kind, const EqlToken *token, const EqlNode *operand)
{
	EqlNode *node = eql_node(parser, kind, token);

	eql_node_add(parser, node, operand);
	return node;
}

static EqlNode *
operator_on(EqlParser *parser, EqlOp op, const EqlToken *token, const EqlNode *operand)
{
	EqlNode *node = node_on(parser, EQL_NODE_OPERATOR, token, operand);

	node->op = op;
	return node;
}

static void
parse_operands(EqlParser *parser, EqlNode *node)
{
	do
		eql_node_add(parser, node, eql_parse_expression(parser));
	while (eql_accept(parser, ","));
}

/* What follows the opening parenthesis of a call. */
static const EqlNode *
parse_call(EqlParser *parser, EqlNode *call)
{
	if (parser->grammar->sql_calls && eql_accept(parser, "*"))
		call->star = true;
	else if (!eql_at(parser, ")"))
	{
		call->distinct = parser->grammar->sql_calls && eql_accept(parser, "distinct");
		parse_operands(parser, call);
	}
	eql_expect(parser, ")");
	return call;
}

/* NULL, with nothing taken, if the next token is no literal. */
static const EqlNode *
parse_literal(EqlParser *parser)
{
	const EqlToken *token = eql_peek(parser, 0);
	EqlDatum datum = eql_scalar_datum(token->number);
	EqlType type;

	if (eql_at_number(parser))
		type = token->kind == EQL_TOKEN_FLOAT ? EQL_TYPE_FLOAT : EQL_TYPE_INT;
	else if (token->kind == EQL_TOKEN_STRING)
	{
		type = EQL_TYPE_TEXT;
		datum = eql_blob_datum(eql_text(token->text));
	}
	else if (eql_at(parser, "true") || eql_at(parser, "false"))
	{
		type = EQL_TYPE_BOOL;
		datum.value = eql_int(eql_at(parser, "true"));
	}
	else if (eql_at(parser, "null"))
	{
		type = EQL_TYPE_NULL;
		datum.value = EQL_NULL;
	}
	else
		return NULL;
	return eql_node_constant(parser, eql_take(parser), type, datum);
}

static const EqlNode *
parse_parenthesized(EqlParser *parser)
{
	EqlNode *node = EQL_NEW(parser->heap, EqlNode);

	*node = *eql_parse_expression(parser);
	node->parenthesized = true;
	eql_expect(parser, ")");
	return node;
}

static const EqlNode *
parse_operand(EqlParser *parser)
{
	const EqlGrammar *grammar = parser->grammar;
	const EqlNode *node = grammar->operand ? grammar->operand(parser) : NULL;

	if (node || (node = parse_literal(parser)))
		return node;
	if (eql_accept(parser, "("))
		return parse_parenthesized(parser);
	if (eql_token_is_any(eql_peek(parser, 0), grammar->reserved))
		eql_fail_syntax(parser, "an expression");

	const EqlToken *name = eql_expect_name(parser, "an expression");

	if (eql_accept(parser, "("))
		return parse_call(parser, eql_node(parser, EQL_NODE_CALL, name));
	return eql_node(parser, EQL_NODE_NAME, name);
}

/* An operand with its members, methods and indexes. */
static const EqlNode *
parse_path(EqlParser *parser)
{
	const EqlNode *node = parse_operand(parser);

	for (;;)
	{
		if (eql_accept(parser, "."))
		{
			const EqlToken *name = eql_expect_name(parser, "a name");

			node = eql_accept(parser, "(")
					   ? parse_call(parser, node_on(parser, EQL_NODE_METHOD, name, node))
					   : node_on(parser, EQL_NODE_MEMBER, name, node);
		}
		else if (parser->grammar->indexes && eql_at(parser, "["))
		{
			EqlNode *index = node_on(parser, EQL_NODE_INDEX, eql_take(parser), node);

			eql_node_add(parser, index, eql_parse_expression(parser));
			eql_expect(parser, "]");
			node = index;
		}
		else
			return node;
	}
}

const EqlOperator *
eql_find_operator(const EqlGrammar *grammar, const EqlToken *token, bool prefix)
{
	for (const EqlOperator *known = grammar->operators; known->spelling; known++)
		if ((known->form == EQL_FORM_PREFIX) == prefix && eql_token_is(token, known->spelling))
			return known;
	return NULL;
}

static const EqlNode *
negative_constant(EqlParser *parser, const EqlToken *minus, const EqlExpr *number)
{
	EqlValue value = number->datum.value;

	value = number->type == EQL_TYPE_INT ? eql_int(-value.i) : eql_float(-value.f);
	return eql_node_constant(parser, minus, number->type, eql_scalar_datum(value));
}

static const EqlNode *
parse_prefixed(EqlParser *parser)
{
	const EqlOperator *prefix = eql_find_operator(parser->grammar, eql_peek(parser, 0), true);

	if (prefix == NULL)
		return parse_path(parser);

	const EqlToken *token = eql_take(parser);
	bool on_number = eql_at_number(parser);
	const EqlNode *operand = parse_above(parser, prefix->precedence);

	if (prefix->op == EQL_OP_ADD)
		return operand;
	if (prefix->op == EQL_OP_NEGATE && on_number && operand->kind == EQL_NODE_CONSTANT)
		return negative_constant(parser, token, operand->constant);
	return operator_on(parser, prefix->op, token, operand);
}

/* The operator's word, the NOT that may go with it, and the operands on its right. */
static const EqlNode *
parse_operation(EqlParser *parser, const EqlOperator *infix, const EqlNode *left)
{
	const EqlToken *negation = eql_accept(parser, "not");
	EqlNode *node = operator_on(parser, infix->op, eql_take(parser), left);
	int tighter = infix->precedence + 1;

	switch (infix->form)
	{
		case EQL_FORM_IS:
			negation = eql_accept(parser, "not");
			eql_expect(parser, "null");
			break;
		case EQL_FORM_IN:
			eql_expect(parser, "(");
			parse_operands(parser, node);
			eql_expect(parser, ")");
			break;
		case EQL_FORM_BETWEEN:
			node->kind = EQL_NODE_BETWEEN;
			eql_node_add(parser, node, parse_above(parser, tighter));
			eql_expect(parser, "and");
			eql_node_add(parser, node, parse_above(parser, tighter));
			break;
		default:
			do
				eql_node_add(parser, node, parse_above(parser, tighter));
			while ((infix->op == EQL_OP_AND || infix->op == EQL_OP_OR) &&
				   eql_accept(parser, infix->spelling));
	}
	if (negation)
	{
		node = operator_on(parser, EQL_OP_NOT, negation, node);
		node->inside = true;
	}
	return node;
}

static const EqlOperator *
next_infix(EqlParser *parser)
{
	bool negated = eql_at(parser, "not");
	const EqlOperator *infix = eql_find_operator(parser->grammar, eql_peek(parser, negated), false);

	return infix && (!negated || infix->form >= EQL_FORM_MATCH) ? infix : NULL;
}

/* The languages spell "equal" and "not equal" in different ways, which their users mix up. */
static void
refuse_foreign_comparison(EqlParser *parser)
{
	static const char *const comparisons[] = {"=", "==", "<>", NULL};

	if (!eql_token_is_any(eql_peek(parser, 0), comparisons) || next_infix(parser))
		return;
	for (const EqlOperator *known = parser->grammar->operators; known->spelling; known++)
		if (known->op == EQL_OP_EQ)
			eql_fail_syntax(parser, eql_printf(parser->heap, "\"%s\" or \"!=\"", known->spelling));
}

/* An expression, up to the first operator of less than this precedence. */
static const EqlNode *
parse_above(EqlParser *parser, int precedence)
{
	eql_descend(parser);

	const EqlNode *node = parse_prefixed(parser);

	for (const EqlOperator *infix; (infix = next_infix(parser)) && infix->precedence >= precedence;)
		node = parse_operation(parser, infix, node);
	refuse_foreign_comparison(parser);
	eql_ascend(parser);
	return node;
}

const EqlNode *
eql_parse_expression(EqlParser *parser)
{
	return parse_above(parser, 0);
}

void
eql_parse_list(EqlParser *parser, EqlNodes *nodes)
{
	do
		EQL_PUSH(parser->heap, *nodes, eql_parse_expression(parser));
	while (eql_accept(parser, ","));
}

void
eql_parse_arguments(EqlParser *parser, EqlNodes *nodes)
{
	if (!eql_at(parser, ")"))
		eql_parse_list(parser, nodes);
	eql_expect(parser, ")");
}
