/*
 * grammar.c
 *	  EQL's operators, and the operands that only EQL has.
 */
#include "lang/eql/statement.h"

#include "lang/front_end.h"

static const EqlOperator operators[] = {
	{"or", EQL_FORM_INFIX, 1, EQL_OP_OR},         {"and", EQL_FORM_INFIX, 2, EQL_OP_AND},
	{"not", EQL_FORM_PREFIX, 3, EQL_OP_NOT},      {"is", EQL_FORM_IS, 4, EQL_OP_IS_NULL},
	{"=", EQL_FORM_INFIX, 4, EQL_OP_EQ},          {"!=", EQL_FORM_INFIX, 4, EQL_OP_NE},
	{"<>", EQL_FORM_INFIX, 4, EQL_OP_NE},         {"<", EQL_FORM_INFIX, 5, EQL_OP_LT},
	{"<=", EQL_FORM_INFIX, 5, EQL_OP_LE},         {">", EQL_FORM_INFIX, 5, EQL_OP_GT},
	{">=", EQL_FORM_INFIX, 5, EQL_OP_GE},         {"in", EQL_FORM_IN, 5, EQL_OP_IN},
	{"between", EQL_FORM_BETWEEN, 5, EQL_OP_AND}, {"like", EQL_FORM_MATCH, 5, EQL_OP_LIKE},
	{"regexp", EQL_FORM_MATCH, 5, EQL_OP_REGEXP}, {"||", EQL_FORM_INFIX, 6, EQL_OP_CONCAT},
	{"+", EQL_FORM_INFIX, 7, EQL_OP_ADD},         {"-", EQL_FORM_INFIX, 7, EQL_OP_SUBTRACT},
	{"*", EQL_FORM_INFIX, 8, EQL_OP_MULTIPLY},    {"/", EQL_FORM_INFIX, 8, EQL_OP_DIVIDE},
	{"%", EQL_FORM_INFIX, 8, EQL_OP_MODULO},      {"-", EQL_FORM_PREFIX, 9, EQL_OP_NEGATE},
	{"+", EQL_FORM_PREFIX, 9, EQL_OP_ADD},        {},
};

static const char *const reserved[] = {"select", "from", "where", NULL};

static const EqlNode *
parse_case(EqlParser *parser)
{
	EqlNode *node = eql_node(parser, EQL_NODE_OPERATOR, eql_take(parser));

	node->op = EQL_OP_CASE;
	node->star = !eql_at(parser, "when");
	if (node->star)
		eql_node_add(parser, node, eql_parse_expression(parser));
	eql_expect(parser, "when");
	do
	{
		eql_node_add(parser, node, eql_parse_expression(parser));
		eql_expect(parser, "then");
		eql_node_add(parser, node, eql_parse_expression(parser));
	} while (eql_accept(parser, "when"));
	eql_node_add(parser, node,
				 eql_accept(parser, "else") ? eql_parse_expression(parser)
											: eql_node_constant(parser, node->token, EQL_TYPE_NULL,
																eql_scalar_datum(EQL_NULL)));
	eql_expect(parser, "end");
	return node;
}

static const EqlNode *
parse_cast(EqlParser *parser, const EqlToken *keyword)
{
	EqlNode *node = eql_node(parser, EQL_NODE_OPERATOR, keyword);

	node->op = EQL_OP_CAST;
	eql_node_add(parser, node, eql_parse_expression(parser));
	if (!eql_accept(parser, ","))
		eql_expect(parser, "as");
	node->constant = eql_null_constant(parser->heap, eql_parse_type(parser));
	eql_expect(parser, ")");
	return node;
}

static const EqlNode *
parse_own_operand(EqlParser *parser)
{
	const EqlToken *cast = eql_accept_pair(parser, "cast", "(");

	/* Timestamps count milliseconds and duration() counts seconds, so no one unit would do. */
	if (!cast && eql_at_duration(parser))
	{
		eql_hint(parser->host, "Write a number. The difference of two timestamps is in "
							   "milliseconds, and duration() is in seconds.");
		eql_fail(parser->host, EQL_ERROR_SYNTAX, eql_peek(parser, 0)->offset,
				 "a duration cannot be used in an expression");
	}
	if (cast)
		return parse_cast(parser, cast);
	return eql_at(parser, "case") ? parse_case(parser) : NULL;
}

const EqlGrammar eql_statement_grammar = {
	.dialect = {.dash_comments = true,
				.slash_comments = true,
				.escapes = true,
				.doubled_quotes = true,
				.number_suffixes = true},
	.operators = operators,
	.reserved = reserved,
	.sql_calls = true,
	.operand = parse_own_operand,
};
