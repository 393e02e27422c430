/*
 * file.c
 *	  A .qry file from the top: its packages, its event definitions and the frame of its query.
 */
#include "lang/find/find.h"

#include <stdio.h>

static void
parse_package(EqlQry *qry)
{
	EqlBuffer package = {};

	do
		eql_buffer_printf(qry->heap, &package, "%s.",
						  eql_expect_name(qry->parser, "a package name")->text);
	while (eql_accept(qry->parser, "."));
	eql_expect(qry->parser, ";");
	qry->package = eql_copy_text(qry->heap, eql_buffer_text(&package));
}

/* While its event is being defined, a constant may also be read by its bare name. */
static void
parse_constant(EqlQry *qry, EqlQryType *event)
{
	EqlType type = eql_qry_parse_type(qry);
	const EqlToken *name = eql_expect_name(qry->parser, "a constant's name");

	eql_expect(qry->parser, ":=");
	eql_qry_define(
		qry, name,
		(EqlQryName){.kind = EQL_QRY_VALUE, .value = eql_qry_parse_value(qry, type, name)});
	event->constants = qry->scope.names;
}

static void
parse_field(EqlQry *qry, EqlQryType *event, EqlColumns *columns)
{
	eql_accept(qry->parser, "wildcard");

	EqlType type = eql_qry_parse_type(qry);
	const EqlToken *name = eql_expect_name(qry->parser, "a field name");

	eql_add_column(qry->heap, columns, name->text, type, name->offset);
	EQL_PUSH(qry->heap, event->spellings, name->text);
}

static void
parse_event(EqlQry *qry)
{
	const EqlToken *name = eql_expect_name(qry->parser, "an event name");
	EqlQryType *event = EQL_NEW(qry->heap, EqlQryType);
	EqlColumns columns = {};

	event->name = name->text;
	event->package = qry->package;
	eql_check_room(qry->host, qry->types.count, EQL_MAX_ITEMS, name->offset, "event types");
	EQL_PUSH(qry->heap, qry->types, event);

	eql_expect(qry->parser, "{");
	while (!eql_accept(qry->parser, "}"))
	{
		if (eql_accept(qry->parser, "constant"))
			parse_constant(qry, event);
		else
			parse_field(qry, event, &columns);
		eql_expect(qry->parser, ";");
	}
	event->nfields = columns.count;
	event->stream = eql_declare_stream(qry->compiler, name, &columns);
}

static void
parse_metadata(EqlParser *parser)
{
	eql_expect(parser, "{");
	while (!eql_at(parser, "}"))
	{
		eql_expect_kind(parser, EQL_TOKEN_STRING, "a string in the metadata");
		eql_expect(parser, ":");
		eql_expect_kind(parser, EQL_TOKEN_STRING, "a string in the metadata");
		if (!eql_accept(parser, ","))
			break;
	}
	eql_expect(parser, "}");
}

/* In a template, every parameter is NULL. */
static const EqlExpr *
parameter_value(EqlQry *qry, const EqlToken *name, EqlType type)
{
	const EqlCompileOptions *options = qry->compiler->options;

	if (!options->instantiate)
	{
		qry->compiler->result->is_template = true;
		return eql_null_constant(qry->heap, type);
	}
	for (int i = 0; i < options->nparams; i++)
	{
		const EqlParam *given = &options->params[i];

		if (strcmp(given->name, name->text) == 0 && !eql_is_null(given->value.value))
			return eql_widen(qry->heap, eql_expr_constant(qry->heap, given->type, given->value),
							 type, name);
	}
	eql_fail(qry->host, EQL_ERROR_INVALID, name->offset, "parameter \"%s\" has no value",
			 name->text);
}

static void
parse_parameters(EqlQry *qry)
{
	eql_expect(qry->parser, "{");
	while (!eql_accept(qry->parser, "}"))
	{
		EqlType type = eql_qry_parse_type(qry);
		const EqlToken *name = eql_expect_name(qry->parser, "a parameter name");

		eql_qry_define(
			qry, name,
			(EqlQryName){.kind = EQL_QRY_VALUE, .value = parameter_value(qry, name, type)});
		eql_expect(qry->parser, ";");
	}
}

static void
refuse_unknown_parameters(EqlQry *qry)
{
	const EqlCompileOptions *options = qry->compiler->options;

	for (int i = 0; i < options->nparams; i++)
	{
		EqlSuggestion suggestion = {.typed = options->params[i].name};

		if (eql_qry_name(&qry->scope.names, suggestion.typed))
			continue;
		EQL_EACH(parameter, qry->scope.names)
			eql_suggest(&suggestion, parameter->name);
		eql_fail_unknown(qry->host, &suggestion, EQL_ERROR_UNDEFINED, -1, "parameter");
	}
}

static void
refuse_annotation(EqlQry *qry)
{
	const EqlToken *at = eql_accept(qry->parser, "@");

	if (at)
		eql_fail(qry->host, EQL_ERROR_UNSUPPORTED, at->offset,
				 "annotation \"@%s\" is not supported",
				 eql_qry_parse_path(qry->parser, "an annotation")->text);
}

static void
parse_find(EqlQry *qry)
{
	const EqlToken *keyword = eql_expect(qry->parser, "find");

	qry->scope.clause = keyword->text;
	qry->block = eql_add_block(qry->compiler);
	qry->query = eql_add_query(qry->compiler, qry->block, keyword->offset);
	qry->search = EQL_NEW(qry->heap, EqlSearch);
	eql_qry_list_actions(qry);
	eql_qry_parse_pattern(qry);
	eql_qry_parse_conditions(qry);
	eql_qry_parse_calculations(qry);
	qry->scope.place = EQL_QRY_IN_BLOCK;
	qry->scope.clause = NULL;
	qry->query->action = eql_qry_parse_block(qry);
}

static void
parse_query(EqlQry *qry)
{
	EqlParser *parser = qry->parser;

	eql_expect_name(parser, "the query's name");
	eql_expect(parser, "{");
	if (eql_qry_accept_clause(qry, "metadata"))
		parse_metadata(parser);
	if (eql_qry_accept_clause(qry, "parameters"))
		parse_parameters(qry);
	refuse_unknown_parameters(qry);
	qry->scope.clause = NULL;
	refuse_annotation(qry);
	eql_qry_parse_inputs(qry);
	refuse_annotation(qry);
	parse_find(qry);
	eql_qry_parse_actions(qry);
	refuse_annotation(qry);
	eql_expect(parser, "}");
	eql_accept(parser, ";");
	if (!eql_at_end(parser))
		eql_fail_syntax(parser, "the end of the text, which holds only one query");

	eql_qry_settle_outputs(qry);
	eql_qry_plan(qry);
}

static void
parse_file(void *argument)
{
	EqlQry *qry = argument;
	EqlParser *parser = qry->parser;

	for (;;)
	{
		qry->scope = (EqlQryScope){.place = EQL_QRY_IN_CONSTANT};
		refuse_annotation(qry);
		if (eql_qry_accept_clause(qry, "package"))
			parse_package(qry);
		else if (eql_qry_accept_clause(qry, "using"))
		{
			eql_qry_parse_path(parser, "a name");
			eql_expect(parser, ";");
		}
		else if (eql_qry_accept_clause(qry, "event"))
			parse_event(qry);
		else if (eql_accept(parser, "query"))
			parse_query(qry);
		else if (parser->at == 0)
			eql_fail_syntax(parser, "\"package\", \"using\", \"event\" or \"query\"");
		else if (!eql_accept(parser, ";"))
			return;
	}
}

/* Passes an error on, with the keyword of the clause that it arose in. */
[[noreturn]] static void
fail_in_clause(EqlHost *host, const char *keyword)
{
	char *message = host->error.message;
	size_t length = strlen(message);

	if (keyword && strstr(message, keyword) == NULL)
		snprintf(message + length, sizeof(host->error.message) - length, " (in \"%s\")", keyword);
	eql_fail_again(host);
}

int
eql_compile_find(EqlCompiler *compiler, int start)
{
	EqlParser parser;
	EqlQry qry = {.compiler = compiler,
				  .heap = compiler->heap,
				  .host = compiler->host,
				  .parser = &parser,
				  .package = ""};

	eql_parser_open(&parser, compiler->heap, &eql_qry_grammar, compiler->text, start);
	if (!eql_try(qry.host, parse_file, &qry))
		fail_in_clause(qry.host, qry.scope.clause);
	return eql_peek(&parser, 0)->offset;
}
