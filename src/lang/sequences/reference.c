/*
 * reference.c
 *	  The names of events and their columns: x, e.x, e[0].x, e[last - 1].x and e is null.
 */
#include "lang/sequences/script.h"

/* One event of a source. */
typedef struct Reference
{
	int source;
	bool indexed;
	int position; /* from 0 for the oldest, or from -1 for the newest */
} Reference;

static const EqlSource *
source_at(const EqlScriptScope *scope, int source)
{
	return &scope->query->sources.items[source];
}

/* A side without a reference goes by the name of its stream. */
static int
find_source(const EqlScriptScope *scope, const EqlToken *name)
{
	for (int source = 0; source < scope->query->sources.count; source++)
	{
		if (!eql_same_name(eql_source_name(scope->query, source), name->name))
			continue;
		if (source >= scope->visible)
			eql_fail(scope->script->host, EQL_ERROR_UNDEFINED, name->offset,
					 "a filter cannot use reference \"%s\" of a later step", name->text);
		return source;
	}
	return -1;
}

static int
require_source(const EqlScriptScope *scope, const EqlNode *node)
{
	EqlHost *host = scope->script->host;

	if (node->kind != EQL_NODE_NAME)
		eql_fail(host, EQL_ERROR_SYNTAX, node->offset,
				 "only the reference of an event can have a column or an index");

	int source = find_source(scope, node->token);
	EqlSuggestion suggestion = {.typed = node->token->text};

	if (source >= 0)
		return source;
	for (int i = 0; i < scope->visible; i++)
		eql_suggest(&suggestion, eql_source_name(scope->query, i));
	eql_fail_unknown(host, &suggestion, EQL_ERROR_UNDEFINED, node->offset, "reference");
}

static int
index_number(EqlHost *host, const EqlNode *node)
{
	if (node->kind != EQL_NODE_CONSTANT || node->constant->type != EQL_TYPE_INT ||
		node->constant->datum.value.i < 0 || node->constant->datum.value.i > INT32_MAX - 2)
	{
		eql_hint(host, "Write e[0] for the first event, e[last] or e[last - 1] for the newest.");
		eql_fail(host, EQL_ERROR_SYNTAX, node->offset, "invalid index of an event");
	}
	return (int) node->constant->datum.value.i;
}

/* e or e[index] */
static Reference
resolve_reference(const EqlScriptScope *scope, const EqlNode *node)
{
	if (node->kind != EQL_NODE_INDEX)
		return (Reference){.source = require_source(scope, node), .position = -1};

	EqlHost *host = scope->script->host;
	Reference reference = {.source = require_source(scope, node->args.items[0]), .indexed = true};
	const EqlNode *index = node->args.items[1];

	/* In a source's own filter "last" is the event before the one under test. */
	int last = reference.source == scope->own ? -2 : -1;

	if (eql_node_is_name(index, "last"))
		reference.position = last;
	else if (index->kind == EQL_NODE_OPERATOR && index->op == EQL_OP_SUBTRACT &&
			 eql_node_is_name(index->args.items[0], "last"))
		reference.position = last - index_number(host, index->args.items[1]);
	else
		reference.position = index_number(host, index);
	return reference;
}

/* How many events the source must hold to have this one. */
static int
events_needed(Reference reference)
{
	return reference.position < 0 ? -reference.position : reference.position + 1;
}

static void
keep_event(const EqlScriptScope *scope, EqlOp op, Reference reference)
{
	EqlChainKept *kept = &scope->script->chain->kept[reference.source];
	int needed = events_needed(reference);

	if (op == EQL_OP_COLLECTED)
		kept->oldest = EQL_CHAIN_UNBOUNDED;
	else if (reference.position >= 0)
		kept->oldest = EQL_MAX(kept->oldest, needed);
	else /* the event under test has room of its own */
		kept->newest = EQL_MAX(kept->newest, needed - (reference.source == scope->own));
}

static const EqlExpr *
read_source(const EqlScriptScope *scope, EqlOp op, EqlType type, Reference reference, int column)
{
	keep_event(scope, op, reference);
	return eql_expr(scope->script->heap,
					(EqlExpr){.op = op,
							  .type = type,
							  .offset = -1,
							  .source = reference.source,
							  .index = column,
							  .detail = op == EQL_OP_NTH ? reference.position : 0});
}

static const EqlExpr *
read_column(const EqlScriptScope *scope, Reference reference, int column)
{
	EqlHeap *heap = scope->script->heap;
	const EqlSource *source = source_at(scope, reference.source);
	EqlType type = source->stream->columns[column].type;

	if (source->counted && !reference.indexed && scope->own < 0)
	{
		if (type & EQL_TYPE_ARRAY)
			eql_fail(scope->script->host, EQL_ERROR_TYPE, -1,
					 "cannot collect column \"%s\", whose type is an array already",
					 source->stream->columns[column].name);
		return read_source(scope, EQL_OP_COLLECTED, (EqlType) (type | EQL_TYPE_ARRAY), reference,
						   column);
	}
	if (source->counted)
		return read_source(scope, reference.position == -1 ? EQL_OP_COLUMN : EQL_OP_NTH, type,
						   reference, column);
	if (events_needed(reference) > 1)
		return eql_null_constant(heap, type);

	const EqlExpr *value = eql_expr_column(heap, source->stream, reference.source, column);

	return scope->grouped ? eql_last_in_group(heap, scope->query, value) : value;
}

const EqlExpr *
eql_script_bare_column(const EqlScriptScope *scope, int source, int column)
{
	return read_column(scope, (Reference){.source = source, .indexed = true}, column);
}

static uint64_t
owners_of(const EqlScriptScope *scope, const EqlToken *column)
{
	return eql_sources_with_column(scope->query, column->name) & (EQL_BIT(scope->visible) - 1);
}

/* The one source that has a column of this name. */
static int
owner_of(const EqlScriptScope *scope, const EqlToken *column)
{
	uint64_t owners = owners_of(scope, column);
	EqlSuggestion suggestion = {.typed = column->text};

	if (owners)
		return eql_sole_owner(scope->script->host, scope->query, owners, column);
	for (int source = 0; source < scope->visible; source++)
		eql_suggest_columns(&suggestion, source_at(scope, source)->stream);
	eql_fail_unknown(scope->script->host, &suggestion, EQL_ERROR_UNDEFINED_COLUMN, column->offset,
					 "column");
}

const EqlExpr *
eql_script_column(const EqlScriptScope *scope, const EqlNode *node)
{
	Reference reference;

	if (node->kind == EQL_NODE_MEMBER)
		reference = resolve_reference(scope, node->args.items[0]);
	else if (scope->own >= 0)
		reference = (Reference){.source = scope->own, .position = -1};
	else
		reference = (Reference){.source = owner_of(scope, node->token), .indexed = true};

	EqlHeap *heap = scope->script->heap;
	int column = eql_require_column(heap, source_at(scope, reference.source)->stream, node->token);

	return eql_placed(heap, read_column(scope, reference, column), node->offset);
}

/* A column temp goes before its stream Temp, but not before a reference of that name. */
static bool
names_event(const EqlScriptScope *scope, const EqlNode *node)
{
	if (scope->query->matcher != EQL_MATCH_CHAIN)
		return false;
	if (node->kind != EQL_NODE_NAME)
		return node->kind == EQL_NODE_INDEX;

	if (owners_of(scope, node->token) == 0)
		return find_source(scope, node->token) >= 0;
	for (int source = 0; source < scope->visible; source++)
		if (source_at(scope, source)->name &&
			strcmp(source_at(scope, source)->name, node->token->name) == 0)
			return true;
	return false;
}

const EqlExpr *
eql_script_presence(const EqlScriptScope *scope, const EqlNode *node)
{
	if (!names_event(scope, node))
		return NULL;

	EqlHeap *heap = scope->script->heap;
	Reference reference = resolve_reference(scope, node);
	int needed = events_needed(reference);

	if (needed == 1)
		return read_source(scope, EQL_OP_BOUND, EQL_TYPE_BOOL, reference, 0);
	if (!source_at(scope, reference.source)->counted)
		return eql_bool_constant(heap, false);
	return EQL_TEST(heap, EQL_OP_GE, read_source(scope, EQL_OP_COUNTED, EQL_TYPE_INT, reference, 0),
					eql_int_constant(heap, needed));
}
