/*
 * pattern_build.c
 *	  Turns a pattern's tree into nodes and scopes, and lays their instances out.
 *
 * An instance gets only the fields that its part of the pattern can need, as there may be millions.
 */
#include "engine/match/pattern.h"

/* Bounds the stack: steps that match at once start each other without returning. */
#define MAX_NODES 1000

#define MOST_WARMED 256 /* bytes of an instance */

typedef EqlPatternNode Node;

typedef struct Builder
{
	EqlPatternMatcher *matcher;
	EqlRunner *runner;
	int nnodes;
	int negations;    /* above the node at hand */
	uint64_t visible; /* the sources that earlier steps have bound when it starts */
} Builder;

static void build_node(Builder *builder, Node *node, const EqlPattern *pattern);

static void
note_reads(const Builder *builder, Node *node, uint64_t sources)
{
	node->reads = sources;
	node->hidden = sources & ~builder->visible;
}

static void
build_event(Builder *builder, Node *node, int number)
{
	EqlPatternMatcher *matcher = builder->matcher;
	const EqlSource *source = &builder->runner->query->sources.items[number];
	uint64_t bit = EQL_BIT(number);

	node->source = number;
	node->negations = builder->negations;
	node->binds = source->name ? bit : 0;
	matcher->never_bound |= node->binds;
	note_reads(builder, node, source->filter ? source->filter->sources & ~bit : 0);
	node->correlation = eql_correlate(builder->runner, source->filter, number, node->reads);
	eql_listen(builder->runner, number, node->correlation.filter, eql_pattern_receive, matcher);

	int at = EQL_PUSH(builder->runner->heap, matcher->events, node);

	for (; at > 0 && matcher->events.items[at - 1]->negations < node->negations; at--)
		matcher->events.items[at] = matcher->events.items[at - 1];
	matcher->events.items[at] = node;
}

static void
build_timer(Builder *builder, Node *node, const EqlPattern *pattern)
{
	node->lane = eql_lane(builder->runner, EQL_PHASE_TIMER, eql_pattern_fire, node);
	node->duration = pattern->duration;
	node->computed = eql_code(builder->runner, pattern->computed);
	note_reads(builder, node, pattern->computed ? pattern->computed->sources : 0);
}

static void
build_operands(Builder *builder, Node *node, const EqlPattern *pattern)
{
	EqlHeap *heap = builder->runner->heap;
	uint64_t visible = builder->visible;

	node->noperands = pattern->operands.count;
	node->operands = EQL_NEW_ARRAY(heap, Node, node->noperands);
	builder->negations += node->kind == EQL_PATTERN_NOT;
	for (int i = 0; i < node->noperands; i++)
	{
		Node *operand = &node->operands[i];
		bool is_later_step = node->kind == EQL_PATTERN_FOLLOWED && i > 0;

		operand->parent = node;
		operand->scope = node->scope;
		operand->repeats = node->kind == EQL_PATTERN_EVERY &&
						   pattern->operands.items[i]->kind == EQL_PATTERN_EVENT;
		operand->heads_scope =
			is_later_step || (node->kind == EQL_PATTERN_EVERY && !operand->repeats);
		if (operand->heads_scope)
		{
			operand->scope = EQL_NEW(heap, EqlScope);
			*operand->scope = (EqlScope){.outer = node->scope, .carried = node->binds};
			builder->visible |= node->binds;
		}
		build_node(builder, operand, pattern->operands.items[i]);
		if (node->kind != EQL_PATTERN_NOT)
			node->binds |= operand->binds;
	}
	builder->negations -= node->kind == EQL_PATTERN_NOT;
	builder->visible = visible;
}

static bool
may_be_up_at_once(const Node *node)
{
	return node->lane && (node->computed || node->duration <= 0);
}

static bool
may_be_early(const Node *node)
{
	int early = 0;

	for (int i = 0; i < node->noperands; i++)
		early += node->operands[i].may_be_early;
	switch (node->kind)
	{
		case EQL_PATTERN_EVENT:
		case EQL_PATTERN_EVERY:
			return false;
		case EQL_PATTERN_INTERVAL:
			return may_be_up_at_once(node);
		case EQL_PATTERN_NOT:
			return true;
		case EQL_PATTERN_OR:
			return early > 0;
		default:
			return early == node->noperands;
	}
}

static bool
is_quiet(const Node *node)
{
	/* An "and" does not need to be told that a "not" is true. */
	bool is_heard =
		!(node->kind == EQL_PATTERN_NOT && node->parent && node->parent->kind == EQL_PATTERN_AND);

	for (int i = 0; i < node->noperands; i++)
		if (!node->operands[i].heads_scope && !node->operands[i].is_quiet)
			return false;
	return !may_be_up_at_once(node) && !(node->may_be_early && is_heard);
}

static void
build_node(Builder *builder, Node *node, const EqlPattern *pattern)
{
	if (++builder->nnodes > MAX_NODES)
		eql_fail(builder->runner->rule->host, EQL_ERROR_LIMIT, pattern->offset,
				 "pattern cannot have more than %d events, timers and operators", MAX_NODES);
	node->kind = pattern->kind;
	node->matcher = builder->matcher;
	node->frame = &builder->runner->frame;
	node->number = EQL_PUSH(builder->runner->heap, node->scope->nodes, node);
	if (node->kind == EQL_PATTERN_EVENT)
		build_event(builder, node, pattern->source);
	if (node->kind == EQL_PATTERN_INTERVAL || node->kind == EQL_PATTERN_WITHIN)
		build_timer(builder, node, pattern);
	build_operands(builder, node, pattern);
	node->span = node->scope->nodes.count - node->number;
	node->may_be_early = may_be_early(node);
	node->is_quiet = is_quiet(node);
}

static size_t
add_field(EqlScope *scope, size_t size)
{
	size_t offset = scope->size;

	scope->size += (size + 7) / 8 * 8;
	return offset;
}

static int
packed_width(const EqlPatternMatcher *matcher, uint64_t sources)
{
	int width = 0;

	EQL_EACH_BIT(source, sources)
		width += matcher->widths[source];
	return width;
}

static bool
is_deep(const EqlScope *scope)
{
	return scope->outer && scope->outer->outer;
}

/*
 * Without a serial, the index alone has the order in which instances began to wait. That will do if
 * no other node competes for an event, and if loading, which walks the tree, restores the order.
 */
static bool
needs_serial(const Node *node)
{
	EqlLayout *const *layouts = node->matcher->runner->layouts;

	EQL_EACH(other, node->matcher->events)
		if (*other != node && (*other)->negations == node->negations &&
			layouts[(*other)->source] == layouts[node->source])
			return true;
	return is_deep(node->scope);
}

/* Whether a match of this operand of "and" may have to wait for another's, or for its start. */
static bool
needs_holding(const Node *node)
{
	int positives = 0;

	EQL_EACH_OPERAND(operand, node->parent)
		positives += operand->kind != EQL_PATTERN_NOT;
	return node->kind != EQL_PATTERN_NOT && (positives > 1 || node->may_be_early);
}

static void
lay_out_scope(const Node *head)
{
	EqlScope *scope = head->scope;

	add_field(scope, sizeof(EqlInstance) + scope->nodes.count);
	if (head->parent)
		scope->list_at = add_field(head->parent->scope, sizeof(EqlList));
	if (is_deep(scope))
		scope->outer_at = add_field(scope, sizeof(EqlInstance *));
	scope->carried_width = packed_width(head->matcher, scope->carried);
	scope->carried_at = add_field(scope, scope->carried_width * sizeof(EqlValue));
}

static void
lay_out(Node *node)
{
	EqlScope *scope = node->scope;

	if (node->heads_scope || node->parent == NULL)
		lay_out_scope(node);
	if (node->lane)
		node->state_at = add_field(scope, sizeof(EqlTimer));
	if (node->kind == EQL_PATTERN_EVENT)
	{
		if (scope->outer || node->correlation.match_key.count > 0)
			node->state_at = add_field(scope, sizeof(EqlMember));
		if (needs_serial(node))
			node->serial_at = add_field(scope, sizeof(uint64_t));
		node->matcher->has_serials |= node->serial_at != 0;
	}
	if (node->parent && node->parent->kind == EQL_PATTERN_AND && needs_holding(node))
	{
		node->held_at = add_field(scope, sizeof(EqlRing));
		node->held_width = EQL_MAX(packed_width(node->matcher, node->binds), 1);
		EQL_PUSH(node->matcher->runner->heap, scope->holders, node);
	}
	for (int i = 0; i < node->noperands; i++)
		lay_out(&node->operands[i]);
}

static void
warm_oldest_instance(void *context, const void *bucket, int depth)
{
	const Node *node = context;
	const EqlLink *member = ((const EqlBucket *) bucket)->members.first;

	if (member)
		eql_prefetch((const char *) member - node->state_at,
					 EQL_MIN(node->scope->size, MOST_WARMED));
}

static void
expect_lookups(Node *node)
{
	static const EqlMapShape shape = {1, sizeof(EqlBucket)};
	size_t offset = node->matcher->state_offset + offsetof(EqlPatternState, waiting) +
					node->source * sizeof(EqlIndex) + offsetof(EqlIndex, buckets);

	eql_expect_lookups(node->matcher->runner, node->source, &node->correlation.event_key,
					   (EqlLookahead){offset, &shape, warm_oldest_instance, node, 1});
}

void
eql_build_pattern(EqlRunner *runner)
{
	static const EqlPartMethods methods = {
		.start = eql_pattern_start,
		.stop = eql_pattern_stop,
		.transfer = eql_pattern_transfer,
	};
	EqlPatternMatcher *matcher = EQL_NEW(runner->heap, EqlPatternMatcher);
	Builder builder = {.matcher = matcher, .runner = runner};

	matcher->runner = runner;
	matcher->root.scope = EQL_NEW(runner->heap, EqlScope);
	build_node(&builder, &matcher->root, runner->query->pattern);
	matcher->never_bound &= ~matcher->root.binds;
	EQL_EACH(node, matcher->events)
		matcher->widths[(*node)->source] = eql_width(runner->layouts[(*node)->source]);
	lay_out(&matcher->root);

	size_t state_size = sizeof(EqlPatternState) + matcher->events.count * sizeof(EqlIndex);

	matcher->state_offset =
		eql_add_part(runner, &methods, matcher, state_size + matcher->root.scope->size);
	matcher->root_offset = matcher->state_offset + state_size;
	EQL_EACH(node, matcher->events)
		expect_lookups(*node);
}
