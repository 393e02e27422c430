/*
 * alarm.c
 *	  An alarm on top of a rule. Its key, conditions and message are EQL over the rule's rows.
 *
 * A NaN reads as NULL in the conditions, so that it neither raises nor clears. The texts are not
 * part of the rule's, so an error has no position and names its argument instead.
 */
#include "lang/eql/eql.h"

#include "lang/eql/upkeep.h"

typedef struct Argument Argument;
struct Argument
{
	EqlScope scope;
	const char *text;
	const EqlExpr *(*resolve)(const Argument *argument);
	const EqlExpr *result;
};

static EqlNodes
parse_values(EqlHeap *heap, EqlText text, bool several)
{
	EqlParser parser;
	EqlNodes nodes = {};

	eql_parser_open_nested(&parser, heap, &eql_statement_grammar, text, -1);
	if (several)
		eql_parse_list(&parser, &nodes);
	else
		EQL_PUSH(heap, nodes, eql_parse_expression(&parser));
	eql_expect_end(&parser);
	return nodes;
}

static const EqlExpr *
spell(const EqlScope *scope, const EqlNode *node)
{
	return eql_spell(scope, eql_resolve(scope, node), node->token);
}

static const EqlExpr *
resolve_condition(const Argument *argument)
{
	EqlScope scope = argument->scope;
	EqlNodes nodes = parse_values(scope.heap, eql_text(argument->text), false);

	scope.nan_is_null = true;
	return eql_resolve_conditions(&scope, &nodes);
}

/* The values of a key of several parts are joined by slashes. */
static const EqlExpr *
resolve_key(const Argument *argument)
{
	EqlHeap *heap = argument->scope.heap;
	EqlNodes nodes = parse_values(heap, eql_text(argument->text), true);
	EqlExprs parts = {};

	EQL_EACH(node, nodes)
	{
		if (parts.count > 0)
			EQL_PUSH(heap, parts, eql_text_constant(heap, "/"));
		EQL_PUSH(heap, parts, spell(&argument->scope, *node));
	}
	if (parts.count != 1)
		return eql_concat(heap, parts.items, parts.count);
	return EQL_EXPR(heap, EQL_OP_COALESCE, EQL_TYPE_TEXT, parts.items[0],
					eql_text_constant(heap, ""));
}

/* Text in which each ${expression} is replaced by its value. */
static const EqlExpr *
resolve_message(const Argument *argument)
{
	EqlHeap *heap = argument->scope.heap;
	const char *rest = argument->text;
	EqlExprs parts = {};

	for (const char *open; (open = strstr(rest, "${"));)
	{
		const char *close = strchr(open, '}');

		if (close == NULL)
			eql_fail(heap->host, EQL_ERROR_SYNTAX, -1, "\"${\" has no closing \"}\"");

		EqlText before = {rest, (size_t) (open - rest)};
		EqlNodes nodes =
			parse_values(heap, (EqlText){open + 2, (size_t) (close - open - 2)}, false);

		EQL_PUSH(heap, parts, eql_expr_constant(heap, EQL_TYPE_TEXT, eql_blob_datum(before)));
		EQL_PUSH(heap, parts, spell(&argument->scope, nodes.items[0]));
		rest = close + 1;
	}
	EQL_PUSH(heap, parts, eql_text_constant(heap, rest));
	return parts.count > 1 ? eql_concat(heap, parts.items, parts.count) : parts.items[0];
}

static void
run_argument(void *context)
{
	Argument *argument = context;

	eql_check_length(argument->scope.heap->host, eql_text(argument->text));
	argument->result = argument->resolve(argument);
}

/* Gives "otherwise" if there is no text. */
static const EqlExpr *
resolve_argument(const EqlScope *scope, const char *name, const char *text,
				 const EqlExpr *(*resolve)(const Argument *), const EqlExpr *otherwise)
{
	EqlHost *host = scope->heap->host;
	Argument argument = {eql_scope_for(scope, name, 0), text, resolve, otherwise};

	if (text == NULL || eql_try(host, run_argument, &argument))
		return argument.result;

	EqlError error = host->error;

	eql_hint(host, "%s", error.hint);
	eql_fail(host, error.code, -1, "in argument \"%s\": %s", name, error.message);
}

/* Hides the rule's one output, and returns the stream that its rows become. */
static const EqlStream *
take_readings(EqlCompiler *compiler)
{
	EqlOutput *readings = NULL;
	int count = 0;

	EQL_EACH(output, compiler->plan->outputs)
		if (!output->hidden)
		{
			readings = output;
			count++;
		}
	if (count != 1)
		eql_fail(compiler->host, EQL_ERROR_INVALID, -1,
				 "an alarm needs a rule with one output, not %d", count);
	if (readings->stream && eql_is_shared_stream(compiler, readings->stream))
		eql_fail(compiler->host, EQL_ERROR_INVALID, -1,
				 "the rule of an alarm cannot insert into stream \"%s\"", readings->stream->name);
	readings->hidden = true;
	readings->logged = false;
	if (readings->stream == NULL)
	{
		EqlColumns columns = {(EqlColumn *) readings->row->columns, readings->row->ncolumns, 0};

		eql_connect_output(compiler->heap, readings,
						   eql_make_stream(compiler, "the rule's rows", &columns));
	}
	return readings->stream;
}

/* The first number that the expression reads from the event; or NULL. */
static const EqlExpr *
first_number(const EqlExpr *expr)
{
	const EqlExpr *found =
		expr->op == EQL_OP_COLUMN && expr->source == 0 && eql_is_number(expr->type) ? expr : NULL;

	for (int i = 0; !found && expr->sources && i < expr->nargs; i++)
		found = first_number(expr->args[i]);
	return found;
}

/* The value of an alarm is the first number that raises it, or else the column "value". */
static const EqlExpr *
reading_value(EqlHeap *heap, const EqlStream *readings, const EqlExpr *raise)
{
	const EqlExpr *value = first_number(raise);
	int column = eql_find_column(readings, "value");

	if (value == NULL && column >= 0)
		value = first_number(eql_expr_column(heap, readings, 0, column));
	return value ? eql_cast(heap, value, EQL_TYPE_FLOAT) : eql_null_constant(heap, EQL_TYPE_FLOAT);
}

static void
add_acknowledgements(EqlHeap *heap, EqlQuery *query, const char *alarm)
{
	const EqlStream *stream = eql_builtin_stream(EQL_STREAM_ACKNOWLEDGEMENT);
	const EqlExpr *name = eql_expr_column(heap, stream, 1, eql_find_column(stream, "alarm"));
	const EqlExpr *ours = EQL_TEST(heap, EQL_OP_EQ, name, eql_text_constant(heap, alarm));

	eql_add_source(heap, query, (EqlSource){.stream = stream, .filter = ours}, -1);
}

/* An asset that leaves the category gives no further reading that could clear its alarm. */
static void
add_departures(EqlCompiler *compiler, EqlQuery *query)
{
	const EqlExpr *stays = eql_stays_in_category(compiler, query->sources.count);

	eql_add_source(compiler->heap, query,
				   (EqlSource){.stream = eql_builtin_stream(EQL_STREAM_ASSETS),
							   .filter = EQL_TEST(compiler->heap, EQL_OP_NOT, stays)},
				   -1);
}

static const EqlAlarm *
resolve_alarm(const EqlScope *scope, const EqlAlarmText *text)
{
	EqlHeap *heap = scope->heap;
	EqlAlarm *alarm = EQL_NEW(heap, EqlAlarm);

	if (text->clear && !text->raise)
		eql_fail(heap->host, EQL_ERROR_INVALID, -1, "argument \"clear\" needs argument \"raise\"");
	alarm->key = resolve_argument(scope, "key", text->key, resolve_key,
								  scope->asset ? scope->asset : eql_text_constant(heap, ""));
	alarm->raise = resolve_argument(scope, "raise", text->raise, resolve_condition,
									eql_bool_constant(heap, true));
	alarm->clear = resolve_argument(scope, "clear", text->clear, resolve_condition,
									EQL_TEST(heap, EQL_OP_NOT, alarm->raise));
	alarm->asset = scope->asset;
	alarm->on_delay = text->on_delay;
	alarm->off_delay = text->off_delay;
	return alarm;
}

void
eql_compile_alarm(EqlCompiler *compiler, const EqlAlarmText *text)
{
	static const EqlColumn columns[] = {{"key", EQL_TYPE_TEXT},
										{"change", EQL_TYPE_TEXT},
										{"message", EQL_TYPE_TEXT},
										{"value", EQL_TYPE_FLOAT}};
	EqlHeap *heap = compiler->heap;
	const EqlStream *readings = take_readings(compiler);
	EqlQuery *query = eql_add_query(compiler, eql_add_block(compiler), -1);
	EqlScope scope = eql_scope(compiler, query, "an alarm");
	EqlStream *row = eql_make_stream(compiler, "result", &(EqlColumns){});

	eql_add_source(heap, query, (EqlSource){.name = "reading", .stream = readings}, -1);
	if (compiler->options->category)
		scope.asset = eql_cast(
			heap, eql_read_column(&scope, 0, eql_find_column(readings, "asset_id")), EQL_TYPE_TEXT);
	query->matcher = EQL_MATCH_ALARM;
	query->alarm = resolve_alarm(&scope, text);
	EQL_PUSH(heap, query->select,
			 resolve_argument(&scope, "message", text->message, resolve_message,
							  eql_text_constant(heap, text->name)));
	EQL_PUSH(heap, query->select, reading_value(heap, readings, query->alarm->raise));
	if (text->raise == NULL)
		add_acknowledgements(heap, query, text->name);
	if (compiler->options->category)
		add_departures(compiler, query);

	row->columns = columns;
	row->ncolumns = EQL_LENGTH(columns);
	query->output = eql_add_output(compiler, (EqlOutput){.name = row->name, .row = row}, -1);
}
