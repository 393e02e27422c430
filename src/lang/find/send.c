/*
 * send.c
 *	  The statements of a find query that emit rows: send, the Designer's form of it, and log.
 */
#include "lang/find/find.h"

static const char *const levels[] = {"CRIT", "FATAL", "ERROR", "WARN",
									 "INFO", "DEBUG", "TRACE", NULL};

/* One "name":"expression" of the Designer's fields. */
typedef struct Field
{
	const EqlToken *name;
	const EqlExpr *value;
} Field;

typedef EQL_VECTOR(Field) Fields;

static void
add_field(EqlQry *qry, EqlResultColumns *columns, const EqlQryType *type, int field,
		  const EqlExpr *value)
{
	EqlColumn column = type->stream->columns[field];
	EqlToken at = {.offset = value->offset, .text = eql_qry_field_name(type, field)};

	value = eql_widen(qry->heap, value, column.type, &at);
	EQL_PUSH(qry->heap, *columns, (EqlResultColumn){column.name, true, value, value->offset});
}

static const EqlExpr *
parse_channel(EqlQry *qry, const EqlToken *keyword)
{
	eql_expect(qry->parser, "to");
	return eql_qry_parse_value(qry, EQL_TYPE_TEXT, keyword);
}

/* An event that is not bound is not sent. */
static const EqlExpr *
parse_send_event(EqlQry *qry, const EqlToken *keyword, const EqlToken *name)
{
	int source = eql_qry_event(qry, eql_node(qry->parser, EQL_NODE_NAME, name));
	EqlResultColumns columns = {};

	if (source < 0)
		eql_fail(qry->host, EQL_ERROR_TYPE, name->offset,
				 "\"send\" needs an event of the pattern or Type(arguments), which \"%s\" is not",
				 name->text);

	const EqlQryType *type = qry->input_of[source]->type;

	for (int i = 0; i < type->nfields; i++)
		add_field(qry, &columns, type, i, eql_qry_column_of(qry, source, i));
	return eql_choose(
		qry->heap, eql_qry_is_bound(qry, source),
		eql_qry_emit(qry, type->name, &columns, parse_channel(qry, keyword), name->offset), NULL);
}

static const char *
name_of_argument(EqlQry *qry, const EqlNode *argument, int position)
{
	if (argument->kind == EQL_NODE_NAME || argument->kind == EQL_NODE_MEMBER)
		return argument->token->text;
	return eql_printf(qry->heap, "column%d", position + 1);
}

static const EqlExpr *
parse_send_new(EqlQry *qry, const EqlToken *keyword, const EqlToken *name)
{
	const EqlQryType *type = eql_qry_declared_type(qry, name->text);
	EqlNodes arguments = {};
	EqlResultColumns columns = {};

	eql_parse_arguments(qry->parser, &arguments);
	if (type && arguments.count != type->nfields)
		eql_fail(qry->host, EQL_ERROR_TYPE, name->offset,
				 "\"send\" gives %d arguments, but type \"%s\" has %d fields", arguments.count,
				 name->text, type->nfields);
	for (int i = 0; i < arguments.count; i++)
	{
		const EqlNode *argument = arguments.items[i];
		const EqlExpr *value = eql_qry_lower(qry, argument);

		if (type)
			add_field(qry, &columns, type, i, value);
		else
			EQL_PUSH(qry->heap, columns,
					 (EqlResultColumn){name_of_argument(qry, argument, i), false, value,
									   argument->offset});
	}
	return eql_qry_emit(qry, name->text, &columns, parse_channel(qry, keyword), name->offset);
}

/* Takes a string, and opens a parser on what it holds. */
static void
open_string(EqlQry *qry, EqlParser *nested)
{
	const EqlToken *string = eql_expect_kind(qry->parser, EQL_TOKEN_STRING, "a string");

	eql_parser_open_nested(nested, qry->heap, qry->parser->grammar, eql_text(string->text),
						   string->offset);
}

static const EqlExpr *
parse_quoted_expression(EqlQry *qry)
{
	EqlParser nested;

	open_string(qry, &nested);

	const EqlNode *node = eql_parse_expression(&nested);

	eql_expect_end(&nested);
	return eql_qry_lower(qry, node);
}

static const EqlToken *
parse_quoted_type(EqlQry *qry)
{
	EqlParser nested;

	open_string(qry, &nested);

	const EqlToken *name = eql_qry_parse_path(&nested, "an event type");

	eql_expect_end(&nested);
	return name;
}

static const EqlToken *
parse_key(EqlParser *parser)
{
	const EqlToken *key = eql_expect_kind(parser, EQL_TOKEN_STRING, "a name in double quotes");

	eql_expect(parser, ":");
	return key;
}

static void
parse_fields(EqlQry *qry, Fields *fields)
{
	eql_expect(qry->parser, "{");
	if (!eql_at(qry->parser, "}"))
		do
		{
			const EqlToken *name = parse_key(qry->parser);

			EQL_PUSH(qry->heap, *fields, (Field){name, parse_quoted_expression(qry)});
		} while (eql_accept(qry->parser, ","));
	eql_expect(qry->parser, "}");
}

/* Puts the fields in the order of their type, which must get each of its own once. */
static void
arrange_fields(EqlQry *qry, const EqlQryType *type, const EqlToken *type_name, const Fields *fields,
			   EqlResultColumns *columns)
{
	const EqlExpr **values = EQL_NEW_ARRAY(qry->heap, const EqlExpr *, type->stream->ncolumns);

	EQL_EACH(field, *fields)
	{
		int column = eql_qry_require_field(qry, type, field->name);

		if (values[column] || column >= type->nfields)
			eql_fail(qry->host, EQL_ERROR_DUPLICATE, field->name->offset,
					 "field \"%s\" already has a value", field->name->text);
		values[column] = field->value;
	}
	for (int i = 0; i < type->nfields; i++)
	{
		if (values[i] == NULL)
			eql_fail(qry->host, EQL_ERROR_INVALID, type_name->offset,
					 "\"send\" lacks field \"%s\" among the fields of \"%s\"",
					 eql_qry_field_name(type, i), type->name);
		add_field(qry, columns, type, i, values[i]);
	}
}

static const EqlExpr *
parse_designer_send(EqlQry *qry, const EqlToken *keyword)
{
	EqlParser *parser = qry->parser;
	const EqlToken *name = NULL;
	const EqlExpr *channel = NULL;
	Fields fields = {};
	EqlResultColumns columns = {};

	do
	{
		const EqlToken *key = parse_key(parser);

		if (strcmp(key->text, "eventType") == 0)
			name = parse_quoted_type(qry);
		else if (strcmp(key->text, "channel") == 0)
			channel = eql_widen(qry->heap, parse_quoted_expression(qry), EQL_TYPE_TEXT, key);
		else if (strcmp(key->text, "fields") == 0)
			parse_fields(qry, &fields);
		else if (strcmp(key->text, "title") == 0 || strcmp(key->text, "description") == 0)
			eql_expect_kind(parser, EQL_TOKEN_STRING, "a string");
		else
			eql_fail(qry->host, EQL_ERROR_INVALID, key->offset, "\"send\" has no setting \"%s\"",
					 key->text);
	} while (eql_accept(parser, ","));
	eql_expect(parser, ")");
	if (name == NULL || channel == NULL)
		eql_fail(qry->host, EQL_ERROR_INVALID, keyword->offset, "\"send\" needs \"%s\"",
				 name ? "channel" : "eventType");

	const EqlQryType *type = eql_qry_declared_type(qry, name->text);

	if (type)
		arrange_fields(qry, type, name, &fields, &columns);
	else
		EQL_EACH(field, fields)
			EQL_PUSH(qry->heap, columns,
					 (EqlResultColumn){field->name->text, true, field->value, field->name->offset});
	return eql_qry_emit(qry, name->text, &columns, channel, name->offset);
}

const EqlExpr *
eql_qry_parse_send(EqlQry *qry, const EqlToken *keyword)
{
	if (eql_accept(qry->parser, "("))
		return parse_designer_send(qry, keyword);

	const EqlToken *name = eql_qry_parse_path(qry->parser, "an event to send");

	if (eql_accept(qry->parser, "("))
		return parse_send_new(qry, keyword, name);
	return parse_send_event(qry, keyword, name);
}

const EqlExpr *
eql_qry_parse_log(EqlQry *qry, const EqlToken *keyword)
{
	EqlHeap *heap = qry->heap;
	const EqlExpr *message = eql_qry_parse_value(qry, EQL_TYPE_TEXT, keyword);
	const char *level = "INFO";
	EqlResultColumns columns = {};

	if (eql_accept(qry->parser, "at"))
	{
		if (!eql_token_is_any(eql_peek(qry->parser, 0), levels))
			eql_fail_syntax(qry->parser,
							"a log level: CRIT, FATAL, ERROR, WARN, INFO, DEBUG or TRACE");
		level = eql_take(qry->parser)->text;
	}
	EQL_PUSH(heap, columns, (EqlResultColumn){"message", true, message, keyword->offset});
	EQL_PUSH(heap, columns,
			 (EqlResultColumn){"level", true, eql_text_constant(heap, level), keyword->offset});
	return eql_qry_emit(qry, "log", &columns, eql_text_constant(heap, ""), keyword->offset);
}
