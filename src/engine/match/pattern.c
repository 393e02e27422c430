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
						   : eql_pattern_root(matcher);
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
unbind(const EqlPatternMatcher *matcher, uint64_t sources)
{
	EQL_EACH_BIT(source, sources)
		matcher->runner->frame.sources[source] = eql_null_row;
}

/* Copies the events that the sources are bound to, one after another. */
EQL_INLINE void
pack(const EqlPatternMatcher *matcher, uint64_t sources, EqlValue *into)
{
	EQL_EACH_BIT(source, sources)
	{
		eql_copy_values(into, matcher->runner->frame.sources[source], matcher->widths[source]);
		into += matcher->widths[source];
	}
}

EQL_INLINE void
bind(const EqlPatternMatcher *matcher, uint64_t sources, const EqlValue *packed)
{
	EQL_EACH_BIT(source, sources)
	{
		matcher->runner->frame.sources[source] = packed;
		packed += matcher->widths[source];
	}
}

/* Binds the sources that a node's filter or duration reads. */
EQL_INLINE void
bind_reads(const Node *node, EqlInstance *instance)
{
	uint64_t wanted = node->reads & ~node->hidden;

	unbind(node->matcher, node->hidden);
	for (const EqlScope *scope = node->scope; wanted; scope = scope->outer)
	{
		bind(node->matcher, scope->carried, eql_instance_field(instance, scope->carried_at));
		wanted &= ~scope->carried;
		instance = outer_instance(node->matcher, scope, instance);
	}
}

EqlInstance *
eql_pattern_add_instance(const Node *node, EqlInstance *outer)
{
	const EqlScope *scope = node->scope;
	EqlInstance *instance = eql_alloc0(node->matcher->runner->heap, scope->size);

	eql_work(node->matcher->runner->rule);
	eql_list_append(instances_of(node, outer), &instance->link);
	if (scope->outer_at)
		*(EqlInstance **) eql_instance_field(instance, scope->outer_at) = outer;
	return instance;
}

static void end_operands(const Node *node, EqlInstance *instance);

/* Ends a node that is on, and all below it, without a word to its parent. */
EQL_INLINE void
end(const Node *node, EqlInstance *instance)
{
	EqlPatternMatcher *matcher = node->matcher;
	void *state = eql_instance_field(instance, node->state_at);

	instance->statuses[node->number] = EQL_NODE_OFF;
	if (node->kind == EQL_PATTERN_EVENT)
		eql_index_remove(matcher->runner->heap, &eql_pattern_state(matcher)->waiting[node->source],
						 node->correlation.match_key.count, state);
	else if (node->lane)
		eql_timer_cancel(state);
	if (node->noperands > 0)
		end_operands(node, instance);
	if (node->heads_scope)
	{
		eql_list_remove(instances_of(node, parent_instance(node, instance)), &instance->link);
		instance->next_ended = matcher->ended;
		instance->scope = node->scope;
		matcher->ended = instance;
	}
}

static void
end_operands(const Node *node, EqlInstance *instance)
{
	EQL_EACH_OPERAND(operand, node)
	{
		if (operand->heads_scope)
			EQL_LIST_EACH(EqlInstance, inner, link, instances_of(operand, instance))
			{
				eql_tick(node->matcher->runner->rule->host);
				end(operand, inner);
			}
		else if (is_on(operand, instance))
			end(operand, instance);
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
static __attribute__((noinline)) void
repeat_after_match(const Node *every, EqlInstance *instance)
{
	EqlFrame *frame = &every->matcher->runner->frame;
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
		eql_work(node->matcher->runner->rule);
		bind(node->matcher, operand->binds, eql_ring_at(held, operand->held_width, i));
		combine(node, instance, operand + 1, fresh, done && i == held->count - 1);
	}
}

/*
 * For "and", when the operand "fresh" has matched, or with NULL when all have started. A match is
 * held only while another operand may still add to it.
 */
static void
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
		pack(node->matcher, fresh->binds,
			 eql_ring_push(node->matcher->runner->heap,
						   eql_instance_field(instance, fresh->held_at), fresh->held_width));
	if (complete)
		combine(node, instance, node->operands, fresh,
				!more_to_come && !(fresh && is_on(fresh, instance)));
}

/* For "->", when one of its steps has matched. */
static void
follow(const Node *node, EqlInstance *outer, const Node *step, EqlInstance *instance, bool done)
{
	const EqlValue *carried = eql_instance_field(instance, step->scope->carried_at);
	const Node *next = step + 1;

	if (next == node->operands + node->noperands)
	{
		bind(node->matcher, step->scope->carried, carried);
		succeed(node, outer, done && !has_operand_on(node, outer));
		return;
	}

	EqlInstance *added = eql_pattern_add_instance(next, outer);
	EqlValue *into = eql_instance_field(added, next->scope->carried_at);
	int width = step->heads_scope ? step->scope->carried_width : 0;

	eql_copy_values(into, carried, width);
	pack(node->matcher, step->binds, into + width);
	start(next, added);
}

/* The node has matched; if it is done, for the last time. */
static void
succeed(const Node *node, EqlInstance *instance, bool done)
{
	const Node *parent = node->parent;
	EqlInstance *outer = parent_instance(node, instance);

	if (done)
		end(node, instance);
	if (parent == NULL)
	{
		unbind(node->matcher, node->matcher->never_bound);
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
			if (!node->repeats)
				repeat_after_match(parent, outer);
			succeed(parent, outer, false);
			break;
		case EQL_PATTERN_NOT:
			if (done)
				fail(parent, outer);
			break;
		case EQL_PATTERN_AND:
			conjoin(parent, outer, node);
			break;
		case EQL_PATTERN_FOLLOWED:
			follow(parent, outer, node, instance, done);
			break;
		default: /* "or" and "within" */
			unbind(node->matcher, parent->binds & ~node->binds);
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

void
eql_pattern_wait(const Node *node, EqlInstance *instance)
{
	EqlRunner *runner = node->matcher->runner;
	const EqlTuple *tuple = &node->correlation.match_key;

	if (tuple->count > 0)
		bind_reads(node, instance);

	const EqlValue *key = eql_tuple_run(tuple, &runner->frame);

	if (!eql_any_null(key, tuple->count))
		eql_index_add(runner->heap, &eql_pattern_state(node->matcher)->waiting[node->source], key,
					  tuple->count, eql_instance_field(instance, node->state_at));
}

/* Returns whether the time is up at once. */
EQL_INLINE bool
start_timer(const Node *node, EqlInstance *instance)
{
	EqlRunner *runner = node->matcher->runner;
	EqlValue duration = eql_int(node->duration);

	if (node->computed)
	{
		bind_reads(node, instance);
		duration = eql_run(node->computed, &runner->frame);
	}
	if (duration.i > 0 && !eql_is_null(duration))
		eql_timer_set(node->lane, eql_instance_field(instance, node->state_at),
					  runner->rule->now + EQL_MIN(duration.i, EQL_MAX_TIME));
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

static void
start(const Node *node, EqlInstance *instance)
{
	instance->statuses[node->number] = EQL_NODE_STARTING;
	switch (node->kind)
	{
		case EQL_PATTERN_EVENT:
			if (node->serial_at)
				*(uint64_t *) eql_instance_field(instance, node->serial_at) =
					eql_pattern_state(node->matcher)->serial++;
			eql_pattern_wait(node, instance);
			break;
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
		case EQL_PATTERN_EVERY:
			if (node->operands->repeats)
				start(node->operands, instance);
			else
				repeat(node, instance);
			break;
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
		case EQL_PATTERN_FOLLOWED:
			start(node->operands, instance);
			break;
	}
	if (is_starting(node, instance))
		instance->statuses[node->number] = EQL_NODE_RUNNING;
}

/* A whole pattern that is true before anything has happened is not a match. */
void
eql_pattern_start(void *context, void *state)
{
	EqlPatternMatcher *matcher = context;

	matcher->silent = true;
	start(&matcher->root, eql_pattern_root(matcher));
	matcher->silent = false;
	free_ended(matcher);
}

void
eql_pattern_stop(void *context, void *state)
{
	EqlPatternMatcher *matcher = context;
	EqlHeap *heap = matcher->runner->heap;

	end(&matcher->root, eql_pattern_root(matcher));
	free_ended(matcher);
	free_held(heap, matcher->root.scope, eql_pattern_root(matcher));
	EQL_EACH(node, matcher->events)
		eql_index_clear(heap, &eql_pattern_state(matcher)->waiting[(*node)->source],
						(*node)->correlation.match_key.count);
}

void
eql_pattern_fire(void *context, EqlTimer *timer)
{
	const Node *node = context;
	EqlInstance *instance = (EqlInstance *) ((char *) timer - node->state_at);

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

/* Adds the instances in which the node waits for this event. */
EQL_INLINE void
find_candidates(EqlPatternMatcher *matcher, const Node *node, const EqlValue *event)
{
	EqlRunner *runner = matcher->runner;
	const EqlCorrelation *correlation = &node->correlation;

	runner->frame.sources[node->source] = event;
	for (EqlMember *member = eql_index_first(&eql_pattern_state(matcher)->waiting[node->source],
											 eql_tuple_run(&correlation->event_key, &runner->frame),
											 correlation->event_key.count);
		 member; member = eql_member_next(member))
	{
		EqlInstance *instance = (EqlInstance *) ((char *) member - node->state_at);

		if (correlation->rest)
		{
			eql_work(runner->rule);
			bind_reads(node, instance);
			if (!eql_holds(correlation->rest, &runner->frame))
				continue;
		}

		uint64_t serial = node->serial_at
							  ? *(uint64_t *) eql_instance_field(instance, node->serial_at)
							  : (uint64_t) matcher->candidates.count;

		EQL_PUSH(runner->heap, matcher->candidates, (EqlCandidate){node, instance, serial});
	}
}

/* All candidates are found first, as a node that this event starts must not see it. */
void
eql_pattern_receive(void *context, const EqlValue *event, uint64_t passed)
{
	EqlPatternMatcher *matcher = context;

	matcher->candidates.count = 0;
	EQL_EACH(node, matcher->events)
		if (passed & EQL_BIT((*node)->source))
			find_candidates(matcher, *node, event);

	EqlCandidate *candidates = matcher->candidates.items;
	int count = matcher->candidates.count;
	int ordered = 1;

	while (ordered < count &&
		   compare_candidates(&candidates[ordered - 1], &candidates[ordered]) < 0)
		ordered++;
	if (ordered < count)
		qsort(candidates, count, sizeof(EqlCandidate), compare_candidates);

	for (const EqlCandidate *candidate = candidates; count-- > 0; candidate++)
	{
		if (!is_on(candidate->node, candidate->instance))
			continue;
		eql_tick(matcher->runner->rule->host);
		matcher->runner->frame.sources[candidate->node->source] = event;
		succeed(candidate->node, candidate->instance, !candidate->node->repeats);
	}
	free_ended(matcher);
}
