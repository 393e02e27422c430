/*
 * from.c
 *	  The streams of an EQL statement and their windows, and where each part of WHERE applies.
 */
#include "lang/eql/from.h"

/* What a part of WHERE may read, besides one event, and still be tested before a join's window. */
#define READS_NOTHING_PASSING (EQL_READS_VARIABLE | EQL_READS_PARTITION)

uint64_t
eql_resolve_source(const EqlScope *scope, int source, const EqlStreamSyntax *syntax)
{
	EqlScope filter = eql_scope_for(scope, "a stream's filter", 0);
	EqlSource *added = &scope->query->sources.items[source];

	filter.own = source;
	added->filter = eql_resolve_conditions(&filter, &syntax->filters);
	return eql_token_is(syntax->name, "pointmap") ? EQL_BIT(source) : 0;
}

static EqlWindow
resolve_window(const EqlScope *scope, const EqlWindowSyntax *syntax)
{
	EqlScope keys = eql_scope_for(scope, "std:groupwin", 0);
	EqlWindow window = syntax->window;

	EQL_EACH(key, syntax->keys)
		eql_intern_expr(scope->heap, &window.keys, eql_resolve(&keys, *key), "keys of a window");
	return window;
}

static void
check_joinable(EqlHost *host, const EqlStreamSyntax *syntax)
{
	const EqlWindow *window = &syntax->window.window;

	if (window->kind == EQL_WINDOW_SESSION ||
		(window->kind == EQL_WINDOW_BATCH && window->length && syntax->window.keys.count > 0))
		eql_fail(host, EQL_ERROR_UNSUPPORTED, syntax->name->offset,
				 "a join cannot use win:session, or win:length_batch with std:groupwin");
	if (window->kind != EQL_WINDOW_NONE)
		return;
	eql_hint(host, "Say which of its events can be joined, as in %s.win:time(1 min).",
			 syntax->name->text);
	eql_fail(host, EQL_ERROR_INVALID, syntax->name->offset,
			 "stream \"%s\" needs a window to be joined", syntax->name->text);
}

static uint64_t
resolve_stream(const EqlScope *scope, const EqlStreamSyntax *syntax)
{
	if (eql_find_stream(scope->compiler, syntax->name->text) == NULL)
		eql_hint(scope->heap->host,
				 "Rules read streams, not tables. Declare one with CREATE STREAM, "
				 "make one from a table with eql_attach(), or look rows up with JOIN TABLE.");

	EqlQuery *query = scope->query;
	int source = eql_add_named_source(scope, eql_require_stream(scope->compiler, syntax->name),
									  syntax->alias ? syntax->alias : syntax->name);
	EqlScope alone = *scope;

	alone.own = source;
	alone.hidden = ~EQL_BIT(source);
	if (query->matcher == EQL_MATCH_JOIN)
	{
		check_joinable(scope->heap->host, syntax);
		query->sources.items[source].window = resolve_window(&alone, &syntax->window);
	}
	else
		query->window = resolve_window(&alone, &syntax->window);
	return eql_resolve_source(&alone, source, syntax);
}

uint64_t
eql_resolve_from(const EqlScope *scope, const EqlStatement *statement)
{
	EqlQuery *query = scope->query;
	uint64_t point_maps = 0;

	if (statement->pattern)
	{
		query->matcher = EQL_MATCH_PATTERN;
		query->pattern = eql_resolve_pattern(scope, statement->pattern, &point_maps);
		query->window = resolve_window(scope, &statement->pattern_window);
	}
	else if (statement->streams.count > 1)
		query->matcher = EQL_MATCH_JOIN;
	EQL_EACH(stream, statement->streams)
		point_maps |= resolve_stream(scope, stream);
	EQL_EACH(table, statement->tables)
		eql_join_table(scope, table);
	return point_maps;
}

/* The condition that a part of WHERE becomes a part of: the earliest that can decide it. */
static const EqlExpr **
place_for(EqlQuery *query, const EqlExpr *part)
{
	int last = part->sources ? 63 - __builtin_clzll(part->sources) : 0;
	int first_lookup = query->sources.count - query->lookups.count;

	if (part->reads & EQL_READS_PREVIOUS)
		return &query->where;
	if (part->sources && last >= first_lookup)
		return &query->lookups.items[last - first_lookup].filter;
	if (query->matcher == EQL_MATCH_PATTERN)
		return &query->match_filter;
	if (query->matcher == EQL_MATCH_EVENT ||
		(part->sources == EQL_BIT(last) && !(part->reads & ~READS_NOTHING_PASSING)))
		return &query->sources.items[last].filter;
	return &query->where;
}

typedef struct Place
{
	const EqlExpr **condition;
	EqlExprs parts;
} Place;

void
eql_resolve_where(const EqlScope *scope, const EqlNodes *conditions)
{
	EqlScope where = eql_scope_for(scope, "WHERE", EQL_READS_PREVIOUS);
	EQL_VECTOR(Place) places = {};
	EqlExprs parts = {};

	eql_expr_split(scope->heap, eql_resolve_conditions(&where, conditions), &parts);
	EQL_EACH(part, parts)
	{
		const EqlExpr **condition = place_for(scope->query, *part);
		int at = 0;

		while (at < places.count && places.items[at].condition != condition)
			at++;
		if (at == places.count)
		{
			EQL_PUSH(scope->heap, places, (Place){.condition = condition});
			eql_expr_split(scope->heap, *condition, &places.items[at].parts);
		}
		EQL_PUSH(scope->heap, places.items[at].parts, *part);
	}
	EQL_EACH(place, places)
		*place->condition = eql_expr_join(scope->heap, &place->parts);
}

void
eql_narrow_point_maps(const EqlScope *scope, uint64_t point_maps)
{
	for (int i = 0; i < scope->query->sources.count; i++)
	{
		EqlSource *source = &scope->query->sources.items[i];

		if (point_maps >> i & 1)
			source->filter =
				eql_both(scope->heap, eql_is_named_tag(scope->compiler, i), source->filter);
	}
}
