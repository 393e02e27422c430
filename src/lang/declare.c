/*
 * declare.c
 *	  The declarations that may stand alone or before a rule of any language.
 *
 *	  CREATE STREAM name (column type, ...)
 *	  CREATE VARIABLE type name [= constant]
 *	  DROP (STREAM | EVENT | VARIABLE) [IF EXISTS] name
 */
#include "lang/front_end.h"

static const EqlTypeName types[] = {
	{"bool", EQL_TYPE_BOOL},    {"boolean", EQL_TYPE_BOOL},     {"int", EQL_TYPE_INT},
	{"integer", EQL_TYPE_INT},  {"long", EQL_TYPE_INT},         {"bigint", EQL_TYPE_INT},
	{"double", EQL_TYPE_FLOAT}, {"float", EQL_TYPE_FLOAT},      {"float8", EQL_TYPE_FLOAT},
	{"string", EQL_TYPE_TEXT},  {"text", EQL_TYPE_TEXT},        {"timestamp", EQL_TYPE_TIME},
	{"jsonb", EQL_TYPE_JSON},   {"timestamptz", EQL_TYPE_TIME},
};

EqlType
eql_parse_type(EqlParser *parser)
{
	if (eql_accept_pair(parser, "double", "precision"))
		return EQL_TYPE_FLOAT;

	const EqlTypeName *named = eql_require_entry(
		parser->host, EQL_NAME_TABLE(types), eql_expect_name(parser, "a type"), "type",
		"The types are bool, int, double, string, timestamptz and jsonb.");

	return named->type;
}

void
eql_parse_columns(EqlParser *parser, EqlColumns *columns)
{
	eql_expect(parser, "(");
	do
	{
		const EqlToken *name = eql_expect_name(parser, "a column name");

		eql_add_column(parser->heap, columns, name->text, eql_parse_type(parser), name->offset);
	} while (eql_accept(parser, ","));
	eql_expect(parser, ")");
}

static void
parse_create_stream(EqlCompiler *compiler, EqlParser *parser)
{
	const EqlToken *name = eql_expect_name(parser, "a stream name");
	EqlColumns columns = {};

	eql_parse_columns(parser, &columns);
	eql_declare_stream(compiler, name, &columns);
}

static void
parse_create_variable(EqlCompiler *compiler, EqlParser *parser)
{
	EqlType type = eql_parse_type(parser);
	const EqlToken *name = eql_expect_name(parser, "a variable name");
	EqlDatum initial = eql_scalar_datum(EQL_NULL);

	if (eql_accept(parser, "="))
	{
		const EqlNode *value = eql_parse_expression(parser);

		if (value->kind != EQL_NODE_CONSTANT)
			eql_fail(parser->host, EQL_ERROR_INVALID, value->offset,
					 "the first value of variable \"%s\" must be a literal", name->text);
		initial = eql_widen(parser->heap, value->constant, type, name)->datum;
	}
	eql_declare_variable(compiler, name, type, initial);
}

static void
parse_drop(EqlCompiler *compiler, EqlParser *parser)
{
	bool is_variable = eql_accept(parser, "variable");

	if (!is_variable && !eql_accept(parser, "stream") && !eql_accept(parser, "event"))
		eql_fail_syntax(parser, "STREAM, EVENT or VARIABLE");

	bool required = !eql_accept_pair(parser, "if", "exists");
	const EqlToken *name = eql_expect_name(parser, "a name");

	if (is_variable && (required || eql_find_variable(compiler, name->text)))
		eql_drop_variable(compiler, name);
	if (!is_variable && (required || eql_find_stream(compiler, name->text)))
		eql_drop_stream(compiler, name);
}

bool
eql_parse_declaration(EqlCompiler *compiler, EqlParser *parser)
{
	if (eql_accept_pair(parser, "create", "stream"))
		parse_create_stream(compiler, parser);
	else if (eql_accept_pair(parser, "create", "variable"))
		parse_create_variable(compiler, parser);
	else if (eql_accept(parser, "drop"))
		parse_drop(compiler, parser);
	else
		return false;
	return true;
}
