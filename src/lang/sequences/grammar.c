/*
 * grammar.c
 *	  A script's operators.
 */
#include "lang/sequences/script.h"

static const EqlOperator operators[] = {
	{"or", EQL_FORM_INFIX, 1, EQL_OP_OR},      {"and", EQL_FORM_INFIX, 2, EQL_OP_AND},
	{"==", EQL_FORM_INFIX, 3, EQL_OP_EQ},      {"!=", EQL_FORM_INFIX, 3, EQL_OP_NE},
	{"<", EQL_FORM_INFIX, 4, EQL_OP_LT},       {"<=", EQL_FORM_INFIX, 4, EQL_OP_LE},
	{">", EQL_FORM_INFIX, 4, EQL_OP_GT},       {">=", EQL_FORM_INFIX, 4, EQL_OP_GE},
	{"+", EQL_FORM_INFIX, 5, EQL_OP_ADD},      {"-", EQL_FORM_INFIX, 5, EQL_OP_SUBTRACT},
	{"*", EQL_FORM_INFIX, 6, EQL_OP_MULTIPLY}, {"/", EQL_FORM_INFIX, 6, EQL_OP_DIVIDE},
	{"%", EQL_FORM_INFIX, 6, EQL_OP_MODULO},   {"not", EQL_FORM_PREFIX, 7, EQL_OP_NOT},
	{"-", EQL_FORM_PREFIX, 7, EQL_OP_NEGATE},  {"+", EQL_FORM_PREFIX, 7, EQL_OP_ADD},
	{"is", EQL_FORM_IS, 8, EQL_OP_IS_NULL},    {},
};

static const char *const reserved[] = {"from", NULL};

/* Siddhi's extensions, such as math:sin(x), are refused by name. */
static const EqlNode *
refuse_extension(EqlParser *parser)
{
	const EqlToken *space = eql_peek(parser, 0);

	if (eql_token_is_name(space) && eql_token_is(eql_peek(parser, 1), ":"))
		eql_fail(parser->host, EQL_ERROR_UNDEFINED_FUNCTION, space->offset,
				 "function \"%.100s:%.100s\" does not exist", space->text,
				 eql_peek(parser, 2)->text);
	return NULL;
}

const EqlGrammar eql_script_grammar = {
	.dialect = {.dash_comments = true, .number_suffixes = true, .hash_names = true},
	.operators = operators,
	.reserved = reserved,
	.indexes = true,
	.sql_calls = true,
	.operand = refuse_extension,
};
