/*
 * send.c
 *	  The statements of a find query that emit rows: send, the Designer's form of it, and log.
 *
 * Sends of one undeclared type may differ in their columns. The output then has them all, and each
 * row is NULL in those that its send lacks.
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

/* A built-in stream is not one that the user declared, so its name is free for a send. */
static const EqlQryType *
declared_type(EqlQry *qry, const char *name)
{
	const EqlQryType *type = eql_qry_type(qry, name);

	return type && eql_builtin_stream(type->stream->id) == NULL ? type : NULL;
}

static int
output_for(EqlQry *qry, const char *type_name, int offset)
{
	const char *name = eql_fold_name(qry->heap, type_name);

	for (int i = 0; i < qry->outputs.count; i++)
		if (strcmp(qry->outputs.items[i].name, name) == 0)
			return i;

	const EqlQryType *type = declared_type(qry, type_name);
	EqlQryOutput output = {.name = name, .offset = offset};

	/* What a query sends never re-enters it. */
	if (type && eql_qry_input(qry, type->stream) == NULL)
		output.stream = type->stream;
	eql_check_room(qry->host, qry->outputs.count, EQL_MAX_ITEMS, offset, "outputs");
	return EQL_PUSH(qry->heap, qry->outputs, output);
}

/* The position of a column in the output, to which it is added if it is new. */
static int
merge_column(EqlQry *qry, EqlQryOutput *output, EqlColumn column, int offset)
{
	for (int i = 0; i < output->columns.count; i++)
	{
		EqlColumn *known = &output->columns.items[i];

		if (strcmp(known->name, column.name) != 0)
			continue;
		if (eql_widens(known->type, column.type))
			known->type = column.type;
		else if (!eql_widens(column.type, known->type))
			eql_fail(qry->host, EQL_ERROR_TYPE, offset,
					 "column \"%s\" of \"%s\" has type %s here, but %s in another send",
					 column.name, output->name, eql_type_name(column.type),
					 eql_type_name(known->type));
		return i;
	}
	eql_add_column(qry->heap, &output->columns, column.name, column.type, offset);
	return output->columns.count - 1;
}

/* Until settle(), an EMIT has the columns that its output has so far, and always a channel. */
static const EqlExpr *
emit(EqlQry *qry, const char *type, const EqlResultColumns *columns, const EqlExpr *channel,
	 int offset)
{
	int index = output_for(qry, type, offset);
	EqlQryOutput *output = &qry->outputs.items[index];
	EqlExprs values = {0};
	const EqlStream *row = eql_make_row(qry->compiler, type, columns, &values);
	const EqlExpr **args =
		EQL_NEW_ARRAY(qry->heap, const EqlExpr *, output->columns.count + values.count + 1);

	for (int i = 0; i < output->columns.count; i++)
		args[i] = eql_null_constant(qry->heap, EQL_TYPE_NULL);
	for (int i = 0; i < values.count; i++)
		args[merge_column(qry, output, row->columns[i], offset)] = values.items[i];
	args[output->columns.count] = channel;
	qry->scope.effort.emits = true;
	return eql_expr(qry->heap, (EqlExpr){.op = EQL_OP_EMIT,
										 .offset = offset,
										 .index = index,
										 .nargs = output->columns.count + 1,
										 .args = args});
}

static void
add_field(EqlQry *qry, EqlResultColumns *columns, const EqlQryType *type, int field,
		  const EqlExpr *value)
{
	EqlColumn column = type->stream->columns[field];
	EqlToken at = {.offset = value->offset, .text = eql_qry_field_name(type, field)};

	at.spelling = eql_text(at.text);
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
	EqlResultColumns columns = {0};

	if (source < 0)
		eql_fail(qry->host, EQL_ERROR_TYPE, name->offset,
				 "\"send\" needs an event of the pattern or Type(arguments), which \"%s\" is not",
				 name->text);

	const EqlQryType *type = qry->input_of[source]->type;

	for (int i = 0; i < type->nfields; i++)
		add_field(qry, &columns, type, i, eql_qry_column_of(qry, source, i));
	return eql_qry_choose(
		qry, eql_qry_is_bound(qry, source),
		emit(qry, type->name, &columns, parse_channel(qry, keyword), name->offset), NULL);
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
	const EqlQryType *type = declared_type(qry, name->text);
	EqlNodes arguments = {0};
	EqlResultColumns columns = {0};

	if (!eql_at(qry->parser, ")"))
		eql_parse_list(qry->parser, &arguments);
	eql_expect(qry->parser, ")");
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
	return emit(qry, name->text, &columns, parse_channel(qry, keyword), name->offset);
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
	Fields fields = {0};
	EqlResultColumns columns = {0};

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

	const EqlQryType *type = declared_type(qry, name->text);

	if (type)
		arrange_fields(qry, type, name, &fields, &columns);
	else
		EQL_EACH(field, fields)
			EQL_PUSH(qry->heap, columns,
					 (EqlResultColumn){field->name->text, true, field->value, field->name->offset});
	return emit(qry, name->text, &columns, channel, name->offset);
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
	EqlResultColumns columns = {0};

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
	return emit(qry, "log", &columns, eql_text_constant(heap, ""), keyword->offset);
}

/* Fits an EMIT to the columns that its output has in the end, and drops a channel that is "". */
static const EqlExpr *
settle_emit(EqlQry *qry, const EqlExpr *emission)
{
	const EqlColumns *columns = &qry->outputs.items[emission->index].columns;
	int given = emission->nargs - 1;
	const EqlExpr *channel = emission->args[given];
	EqlExpr fields = *emission;
	EqlExprs args = {0};

	for (int i = 0; i < columns->count; i++)
		EQL_PUSH(qry->heap, args,
				 i < given ? eql_cast(qry->heap, emission->args[i], columns->items[i].type)
						   : eql_null_constant(qry->heap, columns->items[i].type));
	if (channel->op != EQL_OP_CONSTANT || channel->datum.value.i != 0)
		EQL_PUSH(qry->heap, args, channel);
	fields.nargs = args.count;
	fields.args = args.items;
	return eql_expr(qry->heap, fields);
}

static const EqlExpr *
settle(EqlQry *qry, const EqlExpr *statements)
{
	return eql_qry_rewrite(qry, statements, EQL_OP_EMIT, EQL_READS_PROCEDURE, settle_emit);
}

void
eql_qry_settle_outputs(EqlQry *qry)
{
	EQL_EACH(output, qry->outputs)
	{
		EqlStream *row = eql_make_stream(qry->compiler, output->name, &output->columns);

		eql_add_output(qry->compiler,
					   (EqlOutput){.name = output->name, .row = row, .stream = output->stream},
					   output->offset);
	}
	qry->query->action = settle(qry, qry->query->action);
	EQL_EACH(procedure, qry->compiler->plan->procedures)
		procedure->body = settle(qry, procedure->body);
}
