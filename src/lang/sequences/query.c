/*
 * query.c
 *	  INSERT INTO ... SELECT: the select list, the window, groups and HAVING.
 */
#include "lang/sequences/script.h"

typedef struct Clauses
{
	const EqlToken *star;
	EqlScriptItems select;
	EqlNodes group_by;
	const EqlToken *having_word;
	const EqlNode *having;
} Clauses;

typedef struct WindowKind
{
	const char *name;
	EqlWindowKind kind;
	bool timed;
} WindowKind;

static const WindowKind windows[] = {
	{"sliding_length", EQL_WINDOW_SLIDING, false},
	{"sliding_time", EQL_WINDOW_SLIDING, true},
	{"tumbling_length", EQL_WINDOW_BATCH, false},
	{"tumbling_time", EQL_WINDOW_BATCH, true},
};

static void
parse_window(EqlParser *parser, EqlQuery *query)
{
	if (query->matcher == EQL_MATCH_CHAIN)
	{
		eql_hint(parser->host, "Insert the matches into a stream, and put the window on that.");
		eql_fail(parser->host, EQL_ERROR_INVALID, eql_peek(parser, 0)->offset,
				 "a chain cannot have a window");
	}

	const EqlToken *name = eql_expect_name(parser, "a window");
	const WindowKind *kind = eql_require_entry(
		parser->host, EQL_NAME_TABLE(windows), name, "window",
		"The windows are SLIDING_LENGTH, SLIDING_TIME, TUMBLING_LENGTH and TUMBLING_TIME.");
	const char *clause = eql_printf(parser->heap, "window \"%s\"", name->text);
	EqlWindow *window = &query->window;

	window->kind = kind->kind;
	eql_expect(parser, "(");
	if (!kind->timed)
		window->length = eql_parse_count(parser, clause);
	else if (kind->kind == EQL_WINDOW_SLIDING)
		window->duration = eql_parse_positive_duration(parser, clause, 0);
	else
	{
		window->schedule.period = eql_parse_positive_duration(parser, clause, 0);
		window->from_first_event = true;
	}
	eql_expect(parser, ")");
}

static void
parse_select_list(EqlScript *script, EqlScriptItems *items)
{
	EqlParser *parser = &script->parser;

	do
	{
		const EqlNode *value = eql_parse_expression(parser);
		const EqlToken *alias =
			eql_accept(parser, "as") ? eql_expect_name(parser, "a column name") : NULL;
		const char *name =
			alias ? alias->name : eql_default_name(script->heap, value, items->count + 1);

		eql_check_room(script->host, items->count, EQL_MAX_COLUMNS, value->offset, "columns");
		EQL_PUSH(script->heap, *items,
				 (EqlScriptItem){name, alias ? alias->offset : value->token->offset, value});
	} while (eql_accept(parser, ","));
}

static void
parse_clauses(EqlScript *script, EqlQuery *query, Clauses *clauses)
{
	EqlParser *parser = &script->parser;

	eql_expect(parser, "select");
	clauses->star = eql_accept(parser, "*");
	if (clauses->star == NULL)
		parse_select_list(script, &clauses->select);
	eql_expect(parser, "from");
	eql_script_parse_chain(script, query);
	if (eql_accept(parser, "window"))
		parse_window(parser, query);
	if (eql_accept_pair(parser, "group", "by"))
		eql_parse_list(parser, &clauses->group_by);
	if (eql_at(parser, "having") || eql_at(parser, "where"))
	{
		clauses->having_word = eql_take(parser);
		clauses->having = eql_parse_expression(parser);
	}
	if (eql_at(parser, ";") || eql_at(parser, "end") || eql_at_end(parser))
		return;
	if (strcmp(eql_peek(parser, 0)->name, "window") == 0)
		eql_hint(script->host,
				 "Write WINDOW SLIDING_LENGTH(5), right after the stream and its filter.");
	eql_fail_syntax(parser, "\";\"");
}

static bool
has_aggregate(const Clauses *clauses)
{
	EQL_EACH(item, clauses->select)
		if (eql_script_has_aggregate(item->value))
			return true;
	return clauses->having && eql_script_has_aggregate(clauses->having);
}

static void
select_all(const EqlScriptScope *scope, const EqlToken *star, EqlResultColumns *columns)
{
	for (int source = 0; source < scope->query->sources.count; source++)
	{
		const EqlStream *stream = scope->query->sources.items[source].stream;

		for (int i = 0; i < eql_declared_columns(stream); i++)
			EQL_PUSH(scope->script->heap, *columns,
					 (EqlResultColumn){stream->columns[i].name, true,
									   eql_script_bare_column(scope, source, i), star->offset});
	}
}

static void
lower_groups(EqlScriptScope scope, const Clauses *clauses)
{
	EqlQuery *query = scope.query;
	bool aggregates = has_aggregate(clauses);
	bool batches = query->window.kind == EQL_WINDOW_BATCH;

	scope.barred = "GROUP BY";
	EQL_EACH(key, clauses->group_by)
		eql_add_group_key(scope.script->heap, query, eql_script_value(&scope, *key));
	if (batches && (aggregates || query->group_by.count > 0))
		query->shape = EQL_SHAPE_GROUPS;
	else if (!batches && !aggregates)
	{
		/* Nothing would read them. */
		query->window = (EqlWindow){};
		query->group_by.count = 0;
	}
}

void
eql_script_parse_query(EqlScript *script, const EqlToken *insert)
{
	EqlQuery *query = eql_add_query(script->compiler, script->block, insert->offset);
	Clauses clauses = {};
	EqlResultColumns columns = {};

	eql_expect(&script->parser, "into");

	const EqlToken *target = eql_expect_name(&script->parser, "a stream name");

	parse_clauses(script, query, &clauses);

	EqlScriptScope scope = {
		.script = script, .query = query, .visible = query->sources.count, .own = -1};

	lower_groups(scope, &clauses);
	scope.grouped = query->shape == EQL_SHAPE_GROUPS;
	if (clauses.star)
		select_all(&scope, clauses.star, &columns);
	EQL_EACH(item, clauses.select)
		EQL_PUSH(script->heap, columns,
				 (EqlResultColumn){item->name, true, eql_script_value(&scope, item->value),
								   item->offset});
	scope.aliases = &clauses.select;
	if (clauses.having)
		query->having = eql_script_condition(&scope, clauses.having, clauses.having_word);
	eql_script_write(script, query, target, &columns);
}
