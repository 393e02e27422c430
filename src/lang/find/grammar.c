/*
 * grammar.c
 *	  The operators of a find query, and the phrases that all its clauses use.
 */
#include "lang/find/find.h"

/* A duration, which is a float of seconds; or the first part of a name that starts with a dot. */
static const EqlNode *
parse_operand(EqlParser *parser)
{
	if (eql_at_duration(parser))
	{
		const EqlToken *first = eql_peek(parser, 0);
		double seconds = (double) eql_parse_duration(parser) / EQL_SECOND;

		return eql_node_constant(parser, first, EQL_TYPE_FLOAT,
								 eql_scalar_datum(eql_float(seconds)));
	}
	if (eql_accept(parser, "."))
		return eql_node(parser, EQL_NODE_NAME, eql_expect_name(parser, "a name"));
	return NULL;
}

/* On booleans, "xor" is "not equal". */
static const EqlOperator operators[] = {
	{"or", EQL_FORM_INFIX, 1, EQL_OP_OR},      {"xor", EQL_FORM_INFIX, 2, EQL_OP_NE},
	{"and", EQL_FORM_INFIX, 3, EQL_OP_AND},    {"not", EQL_FORM_PREFIX, 4, EQL_OP_NOT},
	{"=", EQL_FORM_INFIX, 5, EQL_OP_EQ},       {"!=", EQL_FORM_INFIX, 5, EQL_OP_NE},
	{"<", EQL_FORM_INFIX, 5, EQL_OP_LT},       {"<=", EQL_FORM_INFIX, 5, EQL_OP_LE},
	{">", EQL_FORM_INFIX, 5, EQL_OP_GT},       {">=", EQL_FORM_INFIX, 5, EQL_OP_GE},
	{"+", EQL_FORM_INFIX, 6, EQL_OP_ADD},      {"-", EQL_FORM_INFIX, 6, EQL_OP_SUBTRACT},
	{"*", EQL_FORM_INFIX, 7, EQL_OP_MULTIPLY}, {"/", EQL_FORM_INFIX, 7, EQL_OP_DIVIDE},
	{"%", EQL_FORM_INFIX, 7, EQL_OP_MODULO},   {"-", EQL_FORM_PREFIX, 8, EQL_OP_NEGATE},
	{"+", EQL_FORM_PREFIX, 8, EQL_OP_ADD},     {NULL},
};

const EqlGrammar eql_qry_grammar = {
	.dialect = {.slash_comments = true,
				.keeps_case = true,
				.escapes = true,
				.number_suffixes = true,
				.hash_names = true},
	.operators = operators,
	.operand = parse_operand,
};

static const EqlTypeName value_types[] = {
	{"boolean", EQL_TYPE_BOOL},  {"integer", EQL_TYPE_INT}, {"float", EQL_TYPE_FLOAT},
	{"decimal", EQL_TYPE_FLOAT}, {"string", EQL_TYPE_TEXT},
};

const EqlToken *
eql_qry_accept_clause(EqlQry *qry, const char *keyword)
{
	const EqlToken *token = eql_accept(qry->parser, keyword);

	if (token)
		qry->scope.clause = keyword;
	return token;
}

const EqlToken *
eql_qry_accept_alias(EqlQry *qry)
{
	if (eql_accept(qry->parser, "as") || eql_accept(qry->parser, ":"))
		return eql_expect_name(qry->parser, "a name");
	return NULL;
}

const EqlToken *
eql_qry_expect_alias(EqlQry *qry)
{
	const EqlToken *alias = eql_qry_accept_alias(qry);

	if (alias == NULL)
		eql_fail_syntax(qry->parser, "\"as\" and a name");
	return alias;
}

const EqlToken *
eql_qry_parse_path(EqlParser *parser, const char *expected)
{
	const EqlToken *part;

	eql_accept(parser, ".");
	do
		part = eql_expect_name(parser, expected);
	while (eql_accept(parser, "."));
	return part;
}

EqlType
eql_qry_parse_type(EqlQry *qry)
{
	const EqlToken *name = eql_qry_parse_path(qry->parser, "a type");
	const EqlTypeName *known = eql_find_entry(EQL_NAME_TABLE(value_types), name);

	if (known)
		return known->type;
	eql_hint(qry->host, "The types are boolean, integer, float, decimal and string.");
	eql_fail(qry->host, EQL_ERROR_UNSUPPORTED, name->offset, "type \"%s\" is not supported",
			 name->text);
}
