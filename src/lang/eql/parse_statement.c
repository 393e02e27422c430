/*
 * parse_statement.c
 *	  The clauses of an EQL statement.
 *
 *	  [CONTEXT name] [INSERT INTO stream] SELECT [DISTINCT] items FROM (streams | pattern)
 *	  {[LEFT] JOIN TABLE ...} [WHERE] [GROUP BY] [HAVING] [OUTPUT] [ORDER BY] [LIMIT] [OUTPUT]
 */
#include "lang/eql/statement.h"

/* These end a stream or a selected value, so they are an alias only after AS. */
static const char *const clause_words[] = {
	"from", "where", "group", "having", "output", "order", "limit",  "join",
	"left", "right", "full",  "inner",  "cross",  "on",    "select", NULL,
};

static const EqlToken *
parse_alias(EqlParser *parser)
{
	if (eql_accept(parser, "as"))
		return eql_peek(parser, 0)->kind == EQL_TOKEN_STRING ? eql_take(parser)
															 : eql_expect_name(parser, "a name");

	const EqlToken *next = eql_peek(parser, 0);

	return eql_token_is_name(next) && !eql_token_is_any(next, clause_words) ? eql_take(parser)
																			: NULL;
}

static EqlSelectItem
parse_select_item(EqlParser *parser)
{
	EqlSelectItem item = {.offset = eql_peek(parser, 0)->offset};

	if (eql_token_is(eql_peek(parser, 1), ".") && eql_token_is(eql_peek(parser, 2), "*"))
	{
		item.name = eql_expect_name(parser, "an expression");
		eql_take(parser);
	}
	if (!eql_accept(parser, "*"))
	{
		item.value = eql_parse_expression(parser);
		item.name = parse_alias(parser);
	}
	return item;
}

void
eql_parse_filtered_stream(EqlParser *parser, EqlStreamSyntax *stream)
{
	if (eql_at(parser, "eql") && eql_token_is(eql_peek(parser, 1), "."))
	{
		eql_hint(parser->host, "Name the stream, such as Point, and not its ingest table.");
		eql_fail_syntax(parser, "a stream name");
	}
	stream->name = eql_expect_name(parser, "a stream name");
	if (eql_accept(parser, "("))
		eql_parse_arguments(parser, &stream->filters);
}

static void
parse_stream(EqlParser *parser, EqlStatement *statement)
{
	EqlStreamSyntax stream = {};

	if (statement->pattern || statement->tables.count > 0 ||
		(eql_at(parser, "pattern") && eql_token_is(eql_peek(parser, 1), "[")))
		eql_fail(parser->host, EQL_ERROR_UNSUPPORTED, eql_peek(parser, 0)->offset,
				 statement->tables.count > 0 ? "streams must come before JOIN TABLE"
											 : "a pattern cannot be joined with a stream");
	if (eql_at(parser, "every") || eql_at(parser, "not"))
		eql_fail_syntax(parser, "a stream name, or pattern [...] around a pattern");
	eql_parse_filtered_stream(parser, &stream);
	eql_parse_window(parser, &stream.window);
	stream.alias = parse_alias(parser);
	EQL_PUSH(parser->heap, statement->streams, stream);
}

static void
parse_table(EqlParser *parser, EqlStatement *statement, bool outer)
{
	EqlTableSyntax table = {.offset = eql_peek(parser, 0)->offset, .outer = outer};
	EqlBuffer spelling = {};

	do
	{
		bool quoted = eql_peek(parser, 0)->kind == EQL_TOKEN_STRING;

		table.alias = quoted ? eql_take(parser) : eql_expect_name(parser, "a table name");
		if (spelling.count > 0)
			EQL_PUSH(parser->heap, spelling, '.');
		eql_buffer_append(parser->heap, &spelling, table.alias->spelling);
	} while (eql_accept(parser, "."));
	table.spelling = eql_copy_text(parser->heap, eql_buffer_text(&spelling));

	const EqlToken *alias = parse_alias(parser);

	if (alias)
		table.alias = alias;
	eql_expect(parser, "on");
	table.on = eql_parse_expression(parser);
	EQL_PUSH(parser->heap, statement->tables, table);
}

/* Returns false if no join comes next. */
static bool
parse_join(EqlParser *parser, EqlStatement *statement)
{
	const EqlToken *first = eql_peek(parser, 0);
	bool left = eql_accept(parser, "left");
	bool outer = left || eql_accept(parser, "right") || eql_accept(parser, "full");

	if (outer)
		eql_accept(parser, "outer");
	else if (!eql_accept(parser, "inner") && !eql_at(parser, "join"))
		return false;
	eql_expect(parser, "join");
	if (outer && !(left && eql_at(parser, "table")))
	{
		eql_hint(parser->host, "Joins of streams are inner. Only LEFT JOIN TABLE is outer.");
		eql_fail(parser->host, EQL_ERROR_UNSUPPORTED, first->offset,
				 "%s outer join is not supported here", first->name);
	}
	if (eql_accept(parser, "table"))
		parse_table(parser, statement, outer);
	else
	{
		parse_stream(parser, statement);
		eql_expect(parser, "on");
		EQL_PUSH(parser->heap, statement->where, eql_parse_expression(parser));
	}
	return true;
}

static void
parse_from(EqlParser *parser, EqlStatement *statement)
{
	eql_expect(parser, "from");
	if (eql_accept_pair(parser, "pattern", "["))
	{
		statement->pattern = eql_parse_pattern(parser);
		eql_expect(parser, "]");
		eql_parse_window(parser, &statement->pattern_window);
	}
	else
		parse_stream(parser, statement);
	for (;;)
	{
		if (eql_accept(parser, ","))
			parse_stream(parser, statement);
		else if (!parse_join(parser, statement))
			return;
	}
}

static void
parse_output(EqlParser *parser, EqlStatement *statement)
{
	if (statement->output || !(statement->output = eql_accept(parser, "output")))
		return;
	if (eql_accept(parser, "first"))
		statement->throttle = EQL_THROTTLE_FIRST;
	else if (eql_accept(parser, "last"))
		statement->throttle = EQL_THROTTLE_LAST;
	else if (eql_accept(parser, "snapshot"))
		statement->throttle = EQL_THROTTLE_SNAPSHOT;
	else if (eql_accept(parser, "all") || eql_at(parser, "every"))
		statement->throttle = EQL_THROTTLE_ALL;
	else
		eql_fail_syntax(parser, "FIRST, LAST, ALL or SNAPSHOT");
	eql_expect(parser, "every");
	statement->period = eql_parse_schedule(parser, "OUTPUT");
}

static void
parse_order(EqlParser *parser, EqlStatement *statement)
{
	eql_expect(parser, "by");
	do
	{
		EqlOrderItem item = {.key = eql_parse_expression(parser)};

		item.descending = !eql_accept(parser, "asc") && eql_accept(parser, "desc");
		EQL_PUSH(parser->heap, statement->order_by, item);
	} while (eql_accept(parser, ","));
}

static void
parse_later_clauses(EqlParser *parser, EqlStatement *statement)
{
	if (eql_accept(parser, "where"))
		EQL_PUSH(parser->heap, statement->where, eql_parse_expression(parser));
	if (eql_accept(parser, "group"))
	{
		eql_expect(parser, "by");
		eql_parse_list(parser, &statement->group_by);
	}
	if (eql_accept(parser, "having"))
		statement->having = eql_parse_expression(parser);
	parse_output(parser, statement);
	if (eql_accept(parser, "order"))
		parse_order(parser, statement);
	if (eql_accept(parser, "limit"))
		statement->limit = eql_parse_count(parser, "LIMIT");
	parse_output(parser, statement);
}

static void
parse_end(EqlParser *parser)
{
	if (eql_accept_semicolons(parser) && !eql_at_end(parser))
		eql_hint(parser->host, "An EQL rule is one statement, and declarations go before it.");
	eql_expect_end(parser);
}

const EqlStatement *
eql_parse_statement(EqlParser *parser)
{
	EqlStatement *statement = EQL_NEW(parser->heap, EqlStatement);

	eql_skip_annotations(parser);
	statement->offset = eql_peek(parser, 0)->offset;
	if (eql_accept(parser, "context"))
		statement->context = eql_expect_name(parser, "a context name");
	if (eql_accept_pair(parser, "insert", "into"))
		statement->target = eql_expect_name(parser, "a stream name");
	eql_expect(parser, "select");
	statement->distinct = eql_accept(parser, "distinct");
	do
		EQL_PUSH(parser->heap, statement->select, parse_select_item(parser));
	while (eql_accept(parser, ","));
	parse_from(parser, statement);
	parse_later_clauses(parser, statement);
	parse_end(parser);
	return statement;
}
