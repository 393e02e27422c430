/*
 * names.c
 *	  What a name means in an EQL expression.
 *
 * A bare name is, in this order: a select alias, where those may be used; a column; a variable; or
 * the current time. Before a dot it is a stream's alias, "asset", or a JSON value.
 */
#include "lang/eql/upkeep.h"

EqlScope
eql_scope(EqlCompiler *compiler, EqlQuery *query, const char *clause)
{
	return (EqlScope){
		.compiler = compiler, .heap = compiler->heap, .query = query, .clause = clause, .own = -1};
}

EqlScope
eql_scope_for(const EqlScope *scope, const char *clause, unsigned allowed)
{
	EqlScope inner = *scope;

	inner.clause = clause;
	inner.allowed = allowed;
	inner.aliases = NULL;
	return inner;
}

static const EqlSource *
source_at(const EqlScope *scope, int source)
{
	return &scope->query->sources.items[source];
}

/* An atom of a pattern has no name without a tag. */
static bool
can_be_named(const EqlScope *scope, int source)
{
	return source_at(scope, source)->name && !(scope->hidden >> source & 1);
}

static int
find_source_before(const EqlScope *scope, const char *name, int end)
{
	for (int source = end - 1; source >= 0; source--)
		if (can_be_named(scope, source) && eql_same_name(source_at(scope, source)->name, name))
			return source;
	return -1;
}

int
eql_find_source(const EqlScope *scope, const char *name)
{
	return find_source_before(scope, name, scope->query->sources.count);
}

int
eql_add_named_source(const EqlScope *scope, const EqlStream *stream, const EqlToken *name)
{
	if (eql_find_source(scope, name->text) >= 0)
	{
		eql_hint(scope->heap->host, "Give each an alias of its own with AS.");
		eql_fail(scope->heap->host, EQL_ERROR_DUPLICATE, name->offset,
				 "name \"%.200s\" is used more than once in FROM", name->text);
	}
	return eql_add_source(scope->heap, scope->query,
						  (EqlSource){.name = name->text, .stream = stream}, name->offset);
}

/* The source before this one that has the same tag, or -1. */
static int
earlier_namesake(const EqlScope *scope, int source)
{
	const char *name = source_at(scope, source)->name;

	return name && source != scope->own ? find_source_before(scope, name, source) : -1;
}

/* An unbound source reads as a row of NULLs. An event's time, if it has one, is never NULL. */
static const EqlExpr *
is_bound(const EqlScope *scope, int source)
{
	const EqlStream *stream = source_at(scope, source)->stream;
	EqlExprs nulls = {};

	for (int i = 0; i < stream->ncolumns; i++)
		if (stream->ts < 0 || i == stream->ts)
			EQL_PUSH(scope->heap, nulls,
					 EQL_TEST(scope->heap, EQL_OP_IS_NULL,
							  eql_expr_column(scope->heap, stream, source, i)));
	return EQL_TEST(scope->heap, EQL_OP_NOT, eql_expr_join(scope->heap, &nulls));
}

const EqlExpr *
eql_read_column(const EqlScope *scope, int source, int column)
{
	EqlHeap *heap = scope->heap;
	const EqlExpr *value = eql_expr_column(heap, source_at(scope, source)->stream, source, column);
	int earlier = earlier_namesake(scope, source);

	eql_note_column(scope->compiler, source_at(scope, source)->stream, column);
	if (earlier >= 0)
		return eql_choose(heap, is_bound(scope, source), value,
						  eql_read_column(scope, earlier, column));
	return scope->nan_is_null ? eql_nan_as_null(heap, value) : value;
}

uint64_t
eql_bare_sources(const EqlScope *scope)
{
	uint64_t sources = 0;

	if (scope->own >= 0)
		return EQL_BIT(scope->own);
	for (int source = 0; source < scope->query->sources.count; source++)
		if (can_be_named(scope, source) &&
			eql_find_source(scope, source_at(scope, source)->name) == source)
			sources |= EQL_BIT(source);
	return sources;
}

/* NULL if no source has the column. With a category, all events have the same asset_id. */
static const EqlExpr *
find_column(const EqlScope *scope, const EqlToken *name)
{
	uint64_t owners = eql_sources_with_column(scope->query, name->name) & eql_bare_sources(scope);

	if (scope->asset && eql_token_is(name, "asset_id") && __builtin_popcountll(owners) != 1)
		return scope->asset;
	if (owners == 0)
		return NULL;

	int owner = eql_sole_owner(scope->heap->host, scope->query, owners, name);

	return eql_read_column(scope, owner,
						   eql_find_column(source_at(scope, owner)->stream, name->name));
}

static const EqlExpr *
find_alias(const EqlScope *scope, const EqlToken *name)
{
	if (scope->aliases)
		EQL_EACH(column, *scope->aliases)
			if (column->aliased && eql_same_name(column->name, name->name))
				return column->value;
	return NULL;
}

static const EqlExpr *
find_variable(const EqlScope *scope, const EqlToken *name)
{
	EqlPlan *plan = scope->compiler->plan;
	int index = 0;

	while (index < plan->variables.count &&
		   strcmp(plan->variables.items[index].name, name->name) != 0)
		index++;
	if (index == plan->variables.count)
	{
		const EqlVariable *variable = eql_find_variable(scope->compiler, name->name);

		if (variable == NULL)
			return NULL;
		eql_check_room(scope->heap->host, index, EQL_MAX_ITEMS, name->offset, "variables");
		EQL_PUSH(scope->heap, plan->variables, *variable);
	}
	return eql_reference(scope->heap, EQL_OP_VARIABLE, plan->variables.items[index].type, index);
}

static const EqlExpr *
find_name(const EqlScope *scope, const EqlToken *name)
{
	const EqlExpr *found;

	if ((found = find_alias(scope, name)) || (found = find_column(scope, name)))
		return found;
	if (eql_token_is(name, "current_timestamp") || eql_token_is(name, "current_date"))
		return eql_resolve_call(scope, &(EqlNode){.kind = EQL_NODE_CALL, .token = name});
	return find_variable(scope, name);
}

static void
suggest_names(const EqlScope *scope, EqlSuggestion *suggestion)
{
	EQL_EACH_BIT(source, eql_bare_sources(scope))
		eql_suggest_columns(suggestion, scope->query->sources.items[source].stream);
	if (scope->aliases)
		EQL_EACH(column, *scope->aliases)
			if (column->aliased)
				eql_suggest(suggestion, column->name);
	eql_suggest_variables(scope->compiler, suggestion);
}

const EqlExpr *
eql_resolve_name(const EqlScope *scope, const EqlToken *name)
{
	const EqlExpr *found = find_name(scope, name);
	EqlSuggestion suggestion = {.typed = name->text};

	if (found)
		return found;
	if (eql_find_source(scope, name->name) >= 0)
	{
		eql_hint(scope->heap->host, "Name one of its columns, or select %s.* for all.", name->text);
		eql_fail(scope->heap->host, EQL_ERROR_TYPE, name->offset,
				 "\"%s\" is a whole event, not a value", name->text);
	}
	suggest_names(scope, &suggestion);
	if (scope->own >= 0 || scope->query->sources.count == 1)
		eql_hint_columns(scope->heap, source_at(scope, EQL_MAX(scope->own, 0))->stream);
	eql_fail_unknown(scope->heap->host, &suggestion, EQL_ERROR_UNDEFINED_COLUMN, name->offset,
					 "column or variable");
}

int
eql_require_source(const EqlScope *scope, const EqlToken *name)
{
	int found = eql_find_source(scope, name->name);
	EqlSuggestion suggestion = {.typed = name->text};

	if (found >= 0)
		return found;
	for (int source = 0; source < scope->query->sources.count; source++)
		if (can_be_named(scope, source))
			eql_suggest(&suggestion, source_at(scope, source)->name);
	suggest_names(scope, &suggestion);
	if (eql_token_is(name, "asset"))
	{
		suggestion.best = NULL;
		eql_hint(scope->heap->host, "Only a rule with a category can read an asset's parameters.");
	}
	else if (scope->own >= 0)
		eql_hint(scope->heap->host,
				 "A filter can read its own event and, in a pattern, the tags before it.");
	eql_fail_unknown(scope->heap->host, &suggestion, EQL_ERROR_UNDEFINED, name->offset,
					 "alias or tag");
}

static const EqlExpr *
read_key(const EqlScope *scope, const EqlExpr *json, const EqlExpr *key, const EqlToken *at)
{
	if (json->type != EQL_TYPE_JSON)
		eql_fail(scope->heap->host, EQL_ERROR_TYPE, at->offset,
				 "cannot read a key at \"%.100s\": that needs type jsonb, not type %s", at->text,
				 eql_type_name(json->type));
	return EQL_EXPR(scope->heap, EQL_OP_JSON_MEMBER, EQL_TYPE_JSON, json,
					eql_coerce(scope, key, EQL_TYPE_TEXT, at));
}

/* owner.name, where a JSON key keeps its letter case. */
static const EqlExpr *
resolve_field(const EqlScope *scope, const EqlNode *owner, const EqlToken *name)
{
	const EqlExpr *json;

	if (owner->kind != EQL_NODE_NAME)
		json = eql_resolve(scope, owner);
	else if (eql_find_source(scope, owner->token->name) >= 0)
		json = NULL;
	else if (!scope->asset || !eql_node_is_name(owner, "asset"))
		json = find_name(scope, owner->token);
	else if (eql_token_is(name, "asset_id"))
		return scope->asset;
	else
		json = eql_read_asset_params(scope->compiler, scope->asset);

	if (json)
		return read_key(scope, json, eql_text_constant(scope->heap, name->text), name);

	int source = eql_require_source(scope, owner->token);

	return eql_read_column(scope, source,
						   eql_require_column(scope->heap, source_at(scope, source)->stream, name));
}

const EqlExpr *
eql_resolve_member(const EqlScope *scope, const EqlNode *node)
{
	const EqlExpr *field = resolve_field(scope, node->args.items[0], node->token);

	if (node->kind == EQL_NODE_MEMBER)
		return field;
	eql_check_arity(scope->heap->host, node->token, node->args.count - 1, 1, 1);
	return read_key(scope, field, eql_resolve(scope, node->args.items[1]), node->token);
}

const EqlExpr *
eql_resolve_keyed_column(const EqlScope *scope, const EqlNode *call)
{
	const EqlExpr *json = call->args.count == 1 ? find_column(scope, call->token) : NULL;

	if (json == NULL || json->type != EQL_TYPE_JSON)
		return NULL;
	return read_key(scope, json, eql_resolve(scope, call->args.items[0]), call->token);
}

const EqlExpr *
eql_resolve_bound(const EqlScope *scope, const EqlNode *node)
{
	int source = node->kind == EQL_NODE_NAME ? eql_find_source(scope, node->token->name) : -1;

	if (source < 0 || source_at(scope, source)->stream->ncolumns == 0 ||
		find_name(scope, node->token))
		return NULL;

	const EqlExpr *bound = is_bound(scope, source);

	while ((source = earlier_namesake(scope, source)) >= 0)
		bound = EQL_TEST(scope->heap, EQL_OP_OR, bound, is_bound(scope, source));
	return bound;
}
