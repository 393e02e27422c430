/*
 * inputs.c
 *	  The inputs of a find query: their filters, keys and windows.
 */
#include "lang/find/find.h"

/* One of the comparisons that a filter may use; or NULL. */
static const EqlOperator *
comparison_of(const EqlToken *token)
{
	const EqlOperator *known = eql_find_operator(&eql_qry_grammar, token, false);

	return known && known->op >= EQL_OP_EQ && known->op <= EQL_OP_GE && known->op != EQL_OP_NE
			   ? known
			   : NULL;
}

static int
parse_field(EqlQry *qry, const EqlQryInput *input)
{
	return eql_qry_require_field(qry, input->type, eql_expect_name(qry->parser, "a field name"));
}

static const EqlExpr *
parse_operand(EqlQry *qry)
{
	return eql_qry_lower(qry, eql_parse_expression(qry->parser));
}

/* A round bracket may also start an expression; only a range goes on with a colon. */
static bool
at_range(EqlParser *parser)
{
	int start = parser->at;

	if (!eql_accept(parser, "("))
		return eql_at(parser, "[");
	eql_parse_expression(parser);

	bool range = eql_at(parser, ":");

	parser->at = start;
	return range;
}

static void
parse_range(EqlQry *qry, EqlQryInput *input, int column, const EqlToken *at)
{
	EqlParser *parser = qry->parser;
	EqlOp above = eql_token_is(eql_take(parser), "[") ? EQL_OP_GE : EQL_OP_GT;
	const EqlExpr *ends[2];

	ends[0] = parse_operand(qry);
	eql_expect(parser, ":");
	ends[1] = parse_operand(qry);
	if (!eql_at(parser, "]") && !eql_at(parser, ")"))
		eql_fail_syntax(parser, "\"]\" or \")\" to end the range");

	EqlOp below = eql_token_is(eql_take(parser), "]") ? EQL_OP_LE : EQL_OP_LT;

	eql_unify(qry->heap, ends, 2, at);

	const EqlExpr *reversed = eql_comparison(qry->heap, EQL_OP_GT, ends[0], ends[1], at);
	const EqlExpr *low = eql_choose(qry->heap, reversed, ends[1], ends[0]);
	const EqlExpr *high = eql_choose(qry->heap, reversed, ends[0], ends[1]);

	EQL_PUSH(qry->heap, input->filters, (EqlQryFilter){column, above, low, at});
	EQL_PUSH(qry->heap, input->filters, (EqlQryFilter){column, below, high, at});
}

static void
parse_filter(EqlQry *qry, EqlQryInput *input, int position)
{
	EqlParser *parser = qry->parser;
	const EqlToken *first = eql_peek(parser, 0);
	const EqlToken *second = eql_peek(parser, 1);
	int column = position;

	if (eql_token_is(first, "!=") || eql_token_is(second, "!="))
	{
		eql_hint(qry->host, "Test it in a where clause.");
		eql_fail(qry->host, EQL_ERROR_SYNTAX, first->offset, "a filter cannot use \"!=\"");
	}
	if (eql_token_is_name(first) && (comparison_of(second) || eql_token_is(second, "in")))
	{
		column = parse_field(qry, input);
		if (eql_accept(parser, "in") && !at_range(parser))
			eql_fail_syntax(parser, "a range, such as [1:5]");
	}
	else if (position >= input->type->nfields)
		eql_fail(qry->host, EQL_ERROR_INVALID, first->offset,
				 "input \"%s\" has more filters than fields", input->type->name);

	if (eql_accept(parser, "*") || eql_accept_pair(parser, "=", "*"))
		return;
	if (at_range(parser))
	{
		parse_range(qry, input, column, first);
		return;
	}

	EqlOp op = comparison_of(eql_peek(parser, 0)) ? comparison_of(eql_take(parser))->op : EQL_OP_EQ;

	EQL_PUSH(qry->heap, input->filters, (EqlQryFilter){column, op, parse_operand(qry), first});
}

static void
parse_filters(EqlQry *qry, EqlQryInput *input)
{
	int position = 0;

	eql_expect(qry->parser, "(");
	if (!eql_at(qry->parser, ")"))
		do
			parse_filter(qry, input, position++);
		while (eql_accept(qry->parser, ","));
	eql_expect(qry->parser, ")");

	/* The comparisons are made again for each source; this finds the faults of an unused input. */
	EQL_EACH(filter, input->filters)
		eql_comparison(qry->heap, filter->op,
					   eql_expr_column(qry->heap, input->type->stream, 0, filter->column),
					   filter->value, filter->at);
}

static void
parse_keys(EqlQry *qry, EqlQryInput *input)
{
	do
	{
		EqlQryKey key = {.name = eql_peek(qry->parser, 0)};

		key.column = parse_field(qry, input);
		if (eql_accept(qry->parser, "as"))
			key.name = eql_expect_name(qry->parser, "a name for the key");
		eql_check_room(qry->host, input->keys.count, EQL_MAX_ITEMS, key.name->offset, "keys");
		EQL_PUSH(qry->heap, input->keys, key);
	} while (eql_accept(qry->parser, ","));
}

static void
parse_window(EqlQry *qry, EqlQryInput *input)
{
	EqlParser *parser = qry->parser;
	const EqlToken *keyword;

	input->window.kind = EQL_WINDOW_SLIDING;
	if ((keyword = eql_qry_accept_clause(qry, "within")))
		input->window.duration = eql_qry_parse_duration(qry, keyword);
	if ((keyword = eql_qry_accept_clause(qry, "retain")))
		input->window.length = eql_qry_parse_count(qry, keyword);
	if (!(keyword = eql_accept_pair(parser, "with", "unique")))
		return;
	qry->scope.clause = "with unique";
	do
	{
		eql_check_room(qry->host, input->unique.count, EQL_MAX_ITEMS, keyword->offset,
					   "unique fields");
		EQL_PUSH(qry->heap, input->unique, parse_field(qry, input));
	} while (eql_accept(parser, ","));
}

static void
refuse_source_timestamps(EqlQry *qry)
{
	static const char *const words[] = {"time", "wait", "or", NULL};
	const EqlToken *next = eql_peek(qry->parser, 0);

	if (!eql_token_is_any(next, words))
		return;
	eql_hint(qry->host,
			 "To run on the events' own time, give them a ts and register with clock => 'event'.");
	eql_fail(qry->host, EQL_ERROR_UNSUPPORTED, next->offset,
			 "source timestamps (\"time from\", its \"wait\" and heartbeats) are not supported");
}

/* The name of the first key in which two inputs differ, or NULL. */
static const char *
differing_key(const EqlQryInput *a, const EqlQryInput *b)
{
	for (int i = 0; i < EQL_MAX(a->keys.count, b->keys.count); i++)
	{
		if (i == a->keys.count || i == b->keys.count)
			return (i == a->keys.count ? b : a)->keys.items[i].name->text;

		EqlQryKey ours = a->keys.items[i], theirs = b->keys.items[i];

		if (strcmp(ours.name->text, theirs.name->text) != 0 ||
			a->type->stream->columns[ours.column].type !=
				b->type->stream->columns[theirs.column].type)
			return ours.name->text;
	}
	return NULL;
}

static void
check_input(EqlQry *qry, const EqlQryInput *input, const EqlToken *name)
{
	const char *key = qry->inputs.count > 0 ? differing_key(input, qry->inputs.items[0]) : NULL;

	if (input->window.duration == 0 && input->window.length == 0)
		eql_fail(qry->host, EQL_ERROR_INVALID, name->offset,
				 "input \"%s\" needs a window: within or retain", name->text);
	if (eql_qry_input(qry, input->type->stream))
		eql_fail(qry->host, EQL_ERROR_DUPLICATE, name->offset,
				 "type \"%s\" is listed twice in the inputs", name->text);
	if (key)
	{
		eql_hint(qry->host, "All inputs need the same key names, types and order. "
							"\"key field as name\" renames one.");
		eql_fail(qry->host, EQL_ERROR_INVALID, name->offset,
				 "inputs \"%s\" and \"%s\" differ in key \"%s\"", qry->inputs.items[0]->type->name,
				 name->text, key);
	}
	eql_check_room(qry->host, qry->inputs.count, EQL_MAX_ITEMS, name->offset, "inputs");
}

static void
parse_input(EqlQry *qry)
{
	const EqlToken *name = eql_qry_parse_path(qry->parser, "an event type in the inputs");
	EqlQryInput *input = EQL_NEW(qry->heap, EqlQryInput);

	qry->scope.clause = "inputs";
	input->type = eql_qry_require_type(qry, name);
	parse_filters(qry, input);
	if (eql_qry_accept_clause(qry, "key"))
		parse_keys(qry, input);
	parse_window(qry, input);
	qry->scope.clause = "inputs";
	refuse_source_timestamps(qry);
	if (!eql_accept(qry->parser, ";") && !eql_at(qry->parser, "}"))
		eql_fail_syntax(
			qry->parser,
			"\";\" after an input's key, within or retain, and with unique, in that order");
	check_input(qry, input, name);
	EQL_PUSH(qry->heap, qry->inputs, input);
}

void
eql_qry_parse_inputs(EqlQry *qry)
{
	eql_expect(qry->parser, "inputs");
	eql_expect(qry->parser, "{");
	do
		parse_input(qry);
	while (!eql_accept(qry->parser, "}"));
}

EqlQryInput *
eql_qry_input(EqlQry *qry, const EqlStream *stream)
{
	EQL_EACH(input, qry->inputs)
		if ((*input)->type->stream->id == stream->id)
			return *input;
	return NULL;
}
