/*
 * query.c
 *	  INSERT INTO ... SELECT: the select list, groups and HAVING.
 */
#include "lang/sequences/script.h"

typedef struct Clauses
{
	const EqlToken *star;
	EqlSelectItems select;
	EqlNodes group_by;
	const EqlToken *having_word;
	const EqlNode *having;
} Clauses;

static void
parse_select_list(EqlScript *script, EqlSelectItems *items)
{
	EqlParser *parser = &script->parser;

	do
	{
		EqlSelectItem item = {.value = eql_parse_expression(parser)};

		if (eql_accept(parser, "as"))
			item.name = eql_expect_name(parser, "a column name");
		else if (item.value->kind == EQL_NODE_NAME || item.value->kind == EQL_NODE_MEMBER)
			item.name = item.value->token;
		else
			eql_fail_syntax(parser, "AS and a name for the selected value");
		eql_check_room(script->host, items->count, EQL_MAX_COLUMNS, item.value->offset, "columns");
		EQL_PUSH(script->heap, *items, item);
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
	eql_script_parse_input(script, query);
	if (eql_accept_pair(parser, "group", "by"))
		eql_parse_list(parser, &clauses->group_by);
	if (eql_at(parser, "having") || eql_at(parser, "where"))
	{
		clauses->having_word = eql_take(parser);
		clauses->having = eql_parse_expression(parser);
	}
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

		for (int i = 0; i < eql_script_columns(stream); i++)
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
		query->window = (EqlWindow){0};
		query->group_by.count = 0;
	}
}

void
eql_script_parse_query(EqlScript *script, const EqlToken *insert)
{
	EqlQuery *query = eql_add_query(script->compiler, script->block, insert->offset);
	Clauses clauses = {0};
	EqlResultColumns columns = {0};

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
				 (EqlResultColumn){item->name->name, true, eql_script_value(&scope, item->value),
								   item->name->offset});
	scope.aliases = &clauses.select;
	if (clauses.having)
		query->having = eql_script_condition(&scope, clauses.having, clauses.having_word);
	eql_script_write(script, query, target, &columns);
}
