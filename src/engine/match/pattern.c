/*
 * pattern.c
 *	  Runs a pattern: starts go down the tree, and matches and failures come up.
 *
 * A match travels in the frame. When a node matches, the sources in its "binds" are bound, and each
 * parent on the way up binds the rest of its own. A node that is done or has failed is ended before
 * its parent hears of it. Recursion is bounded by the number of nodes.
 */
#include <stdlib.h>

#include "engine/match/pattern.h"

typedef EqlPatternNode Node;

static void start(const Node *node, EqlInstance *instance);
static void succeed(const Node *node, EqlInstance *instance, bool done);
static void fail(const Node *node, EqlInstance *instance);

EQL_INLINE bool
is_on(const Node *node, const EqlInstance *instance)
{
	return instance->statuses[node->number] != EQL_NODE_OFF;
}

EQL_INLINE bool
is_starting(const Node *node, const EqlInstance *instance)
{
	return instance->statuses[node->number] == EQL_NODE_STARTING;
}

EQL_INLINE EqlInstance *
outer_instance(const EqlPatternMatcher *matcher, const EqlScope *scope, EqlInstance *instance)
{
	return scope->outer_at ? *(EqlInstance **) eql_instance_field(instance, scope->outer_at)
						   : matcher->outermost;
}

EQL_INLINE EqlInstance *
parent_instance(const Node *node, EqlInstance *instance)
{
	return node->heads_scope ? outer_instance(node->matcher, node->scope, instance) : instance;
}

EQL_INLINE EqlList *
instances_of(const Node *node, EqlInstance *outer)
{
	return eql_instance_field(outer, node->scope->list_at);
}

EQL_INLINE const Node **
first_of_span(const Node *node)
{
	return node->scope->nodes.items + node->number;
}

static bool
has_operand_on(const Node *node, EqlInstance *instance)
{
	EQL_EACH_OPERAND(operand, node)
		if (operand->heads_scope ? instances_of(operand, instance)->first != NULL
								 : is_on(operand, instance))
			return true;
	return false;
}

EQL_INLINE void
unbind(const Node *node, uint64_t sources)
{
	EQL_EACH_BIT(source, sources)
		node->frame->sources[source] = eql_null_row;
}

/* Copies the events that the sources are bound to, one after another. */
EQL_INLINE void
pack(const Node *node, uint64_t sources, EqlValue *into)
{
	EQL_EACH_BIT(source, sources)
	{
		int width = node->matcher->widths[source];

		eql_copy_values(into, node->frame->sources[source], width);
		into += width;
	}
}

EQL_INLINE void
bind(const Node *node, uint64_t sources, const EqlValue *packed)
{
	EQL_EACH_BIT(source, sources)
	{
		node->frame->sources[source] = packed;
		packed += node->matcher->widths[source];
	}
}

/* Binds the sources that a node's filter or duration reads. */
EQL_INLINE void
bind_reads(const Node *node, EqlInstance *instance)
{
	uint64_t wanted = node->reads & ~node->hidden;

	unbind(node, node->hidden);
	for (const EqlScope *scope = node->scope; wanted; scope = scope->outer)
	{
		bind(node, scope->carried, eql_instance_field(instance, scope->carried_at));
		wanted &= ~scope->carried;
		if (wanted)
			instance = outer_instance(node->matcher, scope, instance);
	}
}

EqlInstance *
eql_pattern_add_instance(const Node *node, EqlInstance *outer)
{
	const EqlScope *scope = node->scope;
	EqlInstance *instance = eql_alloc0(node->matcher->runner->heap, scope->size);

	eql_work(node->frame->rule);
	eql_list_append(instances_of(node, outer), &instance->link);
	if (scope->outer_at)
		*(EqlInstance **) eql_instance_field(instance, scope->outer_at) = outer;
	return instance;
}

static void end(const Node *node, EqlInstance *instance);

[[gnu::noinline]] static void
end_inner_instances(const Node *node, EqlInstance *instance)
{
	EQL_EACH_OPERAND(operand, node)
		if (operand->heads_scope)
			EQL_LIST_EACH(EqlInstance, inner, link, instances_of(operand, instance))
			{
				eql_tick(node->frame->rule->host);
				end(operand, inner);
			}
}

/* Ends a node and all below it, without a word to its parent. */
static void
end(const Node *node, EqlInstance *instance)
{
	EqlPatternMatcher *matcher = node->matcher;

	for (const Node **each = first_of_span(node), **last = each + node->span; each < last; each++)
	{
		const Node *below = *each;
		void *state = eql_instance_field(instance, below->state_at);

		instance->statuses[below->number] = EQL_NODE_OFF;
		if (below->lane)
			eql_timer_cancel(state);
		else if (below->state_at)
			eql_index_remove(matcher->runner->heap, &matcher->state->waiting[below->source],
							 below->correlation.match_key.count, state);
		else if (below->kind == EQL_PATTERN_EVERY || below->kind == EQL_PATTERN_FOLLOWED)
			end_inner_instances(below, instance);
	}
	if (node->heads_scope)
	{
		eql_list_remove(instances_of(node, parent_instance(node, instance)), &instance->link);
		instance->next_ended = matcher->ended;
		instance->scope = node->scope;
		matcher->ended = instance;
	}
}

EQL_INLINE void
free_held(EqlHeap *heap, const EqlScope *scope, EqlInstance *instance)
{
	EQL_EACH(holder, scope->holders)
		eql_ring_clear(heap, eql_instance_field(instance, (*holder)->held_at),
					   (*holder)->held_width);
}

EQL_INLINE void
free_ended(EqlPatternMatcher *matcher)
{
	for (EqlInstance *instance; (instance = matcher->ended);)
	{
		matcher->ended = instance->next_ended;
		free_held(matcher->runner->heap, instance->scope, instance);
		eql_free(matcher->runner->heap, instance, instance->scope->size);
	}
}

/*
 * Starts the operand of "every" anew. If that matches or fails at once it is dropped, or there
 * would be no end to it: "every" is deaf while it is starting.
 */
static void
repeat(const Node *every, EqlInstance *instance)
{
	instance->statuses[every->number] = EQL_NODE_STARTING;
	start(every->operands, eql_pattern_add_instance(every->operands, instance));
	instance->statuses[every->number] = EQL_NODE_RUNNING;
}

/* The same in the middle of a match, which stays bound. */
[[gnu::noinline]] static void
repeat_after_match(const Node *every, EqlInstance *instance)
{
	EqlFrame *frame = every->frame;
	const EqlValue *match[EQL_MAX_SOURCES];

	EQL_EACH_BIT(source, every->binds)
		match[source] = frame->sources[source];
	repeat(every, instance);
	EQL_EACH_BIT(source, every->binds)
		frame->sources[source] = match[source];
}

/* A "not" takes no part in the matches of "and", and does not keep it going. */
EQL_INLINE bool
is_positive(const Node *operand)
{
	return operand->kind != EQL_PATTERN_NOT;
}

/* Matches with each choice of held matches of the operands from this one on, other than "fresh". */
static void
combine(const Node *node, EqlInstance *instance, const Node *operand, const Node *fresh, bool done)
{
	const Node *beyond = node->operands + node->noperands;

	while (operand < beyond && (operand == fresh || !is_positive(operand)))
		operand++;
	if (operand == beyond)
	{
		succeed(node, instance, done);
		return;
	}

	const EqlRing *held = eql_instance_field(instance, operand->held_at);

	for (uint32_t i = 0; i < held->count && is_on(node, instance); i++)
	{
		eql_work(node->frame->rule);
		bind(node, operand->binds, eql_ring_at(held, operand->held_width, i));
		combine(node, instance, operand + 1, fresh, done && i == held->count - 1);
	}
}

/*
 * For "and", when the operand "fresh" has matched, or with NULL when all have started. A match is
 * held only while another operand may still add to it.
 */
[[gnu::noinline]] static void
conjoin(const Node *node, EqlInstance *instance, const Node *fresh)
{
	bool more_to_come = is_starting(node, instance) && fresh;
	bool complete = !more_to_come;

	EQL_EACH_OPERAND(operand, node)
	{
		if (operand == fresh || !is_positive(operand))
			continue;

		const EqlRing *held = eql_instance_field(instance, operand->held_at);

		more_to_come |= is_on(operand, instance);
		complete &= operand->held_at && held->count > 0;
	}
	if (fresh && more_to_come)
		pack(node, fresh->binds,
			 eql_ring_push(node->matcher->runner->heap,
						   eql_instance_field(instance, fresh->held_at), fresh->held_width));
	if (complete)
		combine(node, instance, node->operands, fresh,
				!more_to_come && !(fresh && is_on(fresh, instance)));
}

/* For "->", when one of its steps has matched. */
EQL_INLINE void
follow(const Node *node, EqlInstance *outer, const Node *step, EqlInstance *instance, bool done)
{
	const EqlValue *carried = eql_instance_field(instance, step->scope->carried_at);
	const Node *next = step + 1;

	if (next == node->operands + node->noperands)
	{
		bind(node, step->scope->carried, carried);
		succeed(node, outer, done && !has_operand_on(node, outer));
		return;
	}

	EqlInstance *added = eql_pattern_add_instance(next, outer);
	EqlValue *into = eql_instance_field(added, next->scope->carried_at);
	int width = step->heads_scope ? step->scope->carried_width : 0;

	eql_copy_values(into, carried, width);
	pack(node, step->binds, into + width);
	start(next, added);
}

/* The node has matched; if it is done, for the last time. */
static void
succeed(const Node *node, EqlInstance *instance, bool done)
{
	const Node *parent = node->parent;

	if (parent && parent->kind == EQL_PATTERN_NOT)
	{
		if (done)
			fail(parent, instance);
		return;
	}

	EqlInstance *outer = parent_instance(node, instance);

	if (done)
		end(node, instance);
	if (parent == NULL)
	{
		unbind(node, node->matcher->never_bound);
		if (!node->matcher->silent)
			eql_match(node->matcher->runner);
		return;
	}
	switch (parent->kind)
	{
		case EQL_PATTERN_EVERY:
			if (is_starting(parent, outer))
			{
				if (!done)
					end(node, instance);
				break;
			}
			repeat_after_match(parent, outer);
			succeed(parent, outer, false);
			break;
		case EQL_PATTERN_AND:
			conjoin(parent, outer, node);
			break;
		case EQL_PATTERN_FOLLOWED:
			follow(parent, outer, node, instance, done);
			break;
		default: /* "or" and "within" */
			unbind(node, parent->binds & ~node->binds);
			succeed(parent, outer, done);
			break;
	}
}

/* The node will match no more. */
static void
fail(const Node *node, EqlInstance *instance)
{
	while (node->parent &&
		   (node->parent->kind == EQL_PATTERN_AND || node->parent->kind == EQL_PATTERN_WITHIN))
		node = node->parent;

	const Node *parent = node->parent;
	EqlInstance *outer = parent_instance(node, instance);

	end(node, instance);
	if (parent == NULL || parent->kind == EQL_PATTERN_NOT)
		return;
	if (parent->kind == EQL_PATTERN_EVERY)
	{
		if (!is_starting(parent, outer))
			repeat(parent, outer);
	}
	else if (parent->kind == EQL_PATTERN_OR && is_starting(parent, outer))
		return; /* branches are yet to start */
	else if (!has_operand_on(parent, outer))
		fail(parent, outer);
}

EQL_INLINE void
wait_for_event(const Node *node, EqlInstance *instance)
{
	const EqlTuple *tuple = &node->correlation.match_key;
	EqlIndex *index = &node->matcher->state->waiting[node->source];
	EqlMember *member = eql_instance_field(instance, node->state_at);

	if (node->state_at == 0)
		return;
	if (tuple->count > 0)
		bind_reads(node, instance);

	const EqlValue *key = eql_tuple_run(tuple, node->frame);

	if (!eql_any_null(key, tuple->count))
		eql_index_add(node->frame->rule->heap, index, key, tuple->count, member);
}

void
eql_pattern_wait(const Node *node, EqlInstance *instance)
{
	wait_for_event(node, instance);
}

/* Returns whether the time is up at once. */
EQL_INLINE bool
start_timer(const Node *node, EqlInstance *instance)
{
	EqlValue duration = eql_int(node->duration);

	if (node->computed)
	{
		bind_reads(node, instance);
		duration = eql_run(node->computed, node->frame);
	}
	if (duration.i > 0 && !eql_is_null(duration))
		eql_timer_set(node->lane, eql_instance_field(instance, node->state_at),
					  node->frame->rule->now + EQL_MIN(duration.i, EQL_MAX_TIME));
	return duration.i <= 0;
}

/* What one operand does at once may end the node before the next has started. */
EQL_INLINE bool
start_operands(const Node *node, EqlInstance *instance)
{
	EQL_EACH_OPERAND(operand, node)
	{
		start(operand, instance);
		if (!is_on(node, instance))
			return false;
	}
	return true;
}

/* Starts a node that may match or fail before its last operand has started. */
[[gnu::noinline]] static void
start_warily(const Node *node, EqlInstance *instance)
{
	instance->statuses[node->number] = EQL_NODE_STARTING;
	switch (node->kind)
	{
		case EQL_PATTERN_INTERVAL:
			if (start_timer(node, instance))
				succeed(node, instance, true);
			break;
		case EQL_PATTERN_WITHIN:
		{
			bool is_up = start_timer(node, instance);

			if (start_operands(node, instance) && is_up)
				fail(node, instance);
			break;
		}
		case EQL_PATTERN_NOT:
			if (start_operands(node, instance) &&
				!(node->parent && node->parent->kind == EQL_PATTERN_AND))
				succeed(node, instance, false);
			break;
		case EQL_PATTERN_AND:
			if (start_operands(node, instance) && node->may_be_early)
				conjoin(node, instance, NULL);
			break;
		case EQL_PATTERN_OR:
			if (start_operands(node, instance) && !has_operand_on(node, instance))
				fail(node, instance);
			break;
		default: /* "->" */
			start(node->operands, instance);
			break;
	}
	if (is_starting(node, instance))
		instance->statuses[node->number] = EQL_NODE_RUNNING;
}

static void
start(const Node *node, EqlInstance *instance)
{
	if (!node->is_quiet)
	{
		start_warily(node, instance);
		return;
	}
	for (const Node **each = first_of_span(node), **last = each + node->span; each < last; each++)
	{
		const Node *below = *each;

		instance->statuses[below->number] = EQL_NODE_RUNNING;
		if (below->lane)
			start_timer(below, instance);
		else if (below->kind == EQL_PATTERN_EVENT)
		{
			if (below->serial_at)
				*(uint64_t *) eql_instance_field(instance, below->serial_at) =
					node->matcher->state->serial++;
			wait_for_event(below, instance);
		}
		else if (below->kind == EQL_PATTERN_EVERY && below->operands->heads_scope)
			repeat(below, instance);
	}
}

/* A whole pattern that is true before anything has happened is not a match. */
void
eql_pattern_start(void *context, void *state)
{
	EqlPatternMatcher *matcher = context;

	eql_pattern_enter(matcher);
	matcher->silent = true;
	start(&matcher->root, matcher->outermost);
	matcher->silent = false;
	free_ended(matcher);
}

void
eql_pattern_stop(void *context, void *state)
{
	EqlPatternMatcher *matcher = context;
	EqlHeap *heap = matcher->runner->heap;

	eql_pattern_enter(matcher);
	end(&matcher->root, matcher->outermost);
	free_ended(matcher);
	free_held(heap, matcher->root.scope, matcher->outermost);
	EQL_EACH(node, matcher->events)
		eql_index_clear(heap, &matcher->state->waiting[(*node)->source],
						(*node)->correlation.match_key.count);
}

void
eql_pattern_fire(void *context, EqlTimer *timer)
{
	const Node *node = context;
	EqlInstance *instance = (EqlInstance *) ((char *) timer - node->state_at);

	eql_pattern_enter(node->matcher);
	if (node->kind == EQL_PATTERN_INTERVAL)
		succeed(node, instance, true);
	else
		fail(node, instance);
	free_ended(node->matcher);
}

/* So that "not" wins a tie, it goes first. Otherwise the node that has waited longest does. */
static int
compare_candidates(const void *left, const void *right)
{
	const EqlCandidate *a = left;
	const EqlCandidate *b = right;

	if (a->node->negations != b->node->negations)
		return b->node->negations - a->node->negations;
	return (a->serial > b->serial) - (a->serial < b->serial);
}

static void
put_in_order(EqlCandidate *candidates, int count)
{
	for (int i = 1; i < count; i++)
		if (compare_candidates(&candidates[i - 1], &candidates[i]) > 0)
		{
			qsort(candidates, count, sizeof(EqlCandidate), compare_candidates);
			return;
		}
}

EQL_INLINE void
add_candidate(EqlPatternMatcher *matcher, const Node *node, EqlInstance *instance)
{
	if (node->correlation.rest)
	{
		eql_work(node->frame->rule);
		bind_reads(node, instance);
		if (!eql_holds(node->correlation.rest, node->frame))
			return;
	}

	uint64_t serial = node->serial_at ? *(uint64_t *) eql_instance_field(instance, node->serial_at)
									  : (uint64_t) matcher->candidates.count;

	EQL_PUSH(matcher->runner->heap, matcher->candidates, (EqlCandidate){node, instance, serial});
}

/* Adds the instances in which the node waits for this event. */
EQL_INLINE void
find_candidates(EqlPatternMatcher *matcher, const Node *node, const EqlValue *event)
{
	const EqlTuple *key = &node->correlation.event_key;
	const EqlIndex *index = &matcher->state->waiting[node->source];

	node->frame->sources[node->source] = event;
	if (node->state_at == 0)
	{
		if (is_on(node, matcher->outermost))
			add_candidate(matcher, node, matcher->outermost);
		return;
	}
	for (EqlMember *member = eql_index_first(index, eql_tuple_run(key, node->frame), key->count);
		 member; member = eql_member_next(member))
		add_candidate(matcher, node, (EqlInstance *) ((char *) member - node->state_at));
}

/* All candidates are found first, as a node that this event starts must not see it. */
void
eql_pattern_receive(void *context, const EqlValue *event, uint64_t passed)
{
	EqlPatternMatcher *matcher = context;

	eql_pattern_enter(matcher);
	matcher->candidates.count = 0;
	EQL_EACH(node, matcher->events)
		if (passed & EQL_BIT((*node)->source))
			find_candidates(matcher, *node, event);

	EqlCandidate *candidates = matcher->candidates.items;
	int count = matcher->candidates.count;

	if (matcher->has_serials)
		put_in_order(candidates, count);
	for (const EqlCandidate *candidate = candidates; count-- > 0; candidate++)
	{
		const Node *node = candidate->node;

		if (!is_on(node, candidate->instance))
			continue;
		eql_tick(node->frame->rule->host);
		node->frame->sources[node->source] = event;
		succeed(node->repeats ? node->parent : node, candidate->instance, !node->repeats);
	}
	free_ended(matcher);
}
