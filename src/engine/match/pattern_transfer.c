/*
 * pattern_transfer.c
 *	  Saves and loads a pattern's state: the tree of the nodes that are on, with their events and
 *	  timers. The indexes are rebuilt from that.
 */
#include "engine/match/pattern.h"

#define MAX_SERIAL (INT64_MAX / 2)

typedef EqlPatternNode Node;

static void transfer_node(EqlArchive *archive, const Node *node, EqlInstance *instance);

static void
transfer_serial(EqlArchive *archive, uint64_t *serial)
{
	*serial = (uint64_t) eql_transfer_int(archive, (int64_t) *serial, 0, MAX_SERIAL);
}

static void
transfer_events(EqlArchive *archive, const EqlPatternMatcher *matcher, uint64_t sources,
				EqlValue *packed)
{
	EQL_EACH_BIT(source, sources)
	{
		eql_transfer_event(archive, matcher->runner->layouts[source], packed);
		packed += matcher->widths[source];
	}
}

static void
transfer_held(EqlArchive *archive, const Node *node, EqlRing *held)
{
	size_t count = eql_transfer_count(archive, held->count);

	for (size_t i = 0; i < count; i++)
	{
		eql_tick(node->matcher->runner->rule->host);
		transfer_events(archive, node->matcher, node->binds,
						eql_loading(archive)
							? eql_ring_push(node->matcher->runner->heap, held, node->held_width)
							: eql_ring_at(held, node->held_width, i));
	}
}

static void
transfer_instances(EqlArchive *archive, const Node *head, EqlInstance *outer)
{
	const EqlScope *scope = head->scope;
	const EqlList *list = eql_instance_field(outer, scope->list_at);

	for (EqlLink *link = list->first; eql_transfer_bool(archive, link != NULL); link = link->next)
	{
		if (eql_loading(archive))
			link = &eql_pattern_add_instance(head, outer)->link;

		EqlInstance *instance = EQL_CONTAINER(EqlInstance, link, link);

		transfer_events(archive, head->matcher, scope->carried,
						eql_instance_field(instance, scope->carried_at));
		transfer_node(archive, head, instance);
	}
}

static void
transfer_node(EqlArchive *archive, const Node *node, EqlInstance *instance)
{
	uint8_t *status = &instance->statuses[node->number];

	/* An instance lasts only as long as its head is on. */
	if (!node->heads_scope && !eql_transfer_bool(archive, *status != EQL_NODE_OFF))
		return;
	*status = EQL_NODE_RUNNING;
	if (node->serial_at)
		transfer_serial(archive, eql_instance_field(instance, node->serial_at));
	if (node->kind == EQL_PATTERN_EVENT && eql_loading(archive))
		eql_pattern_wait(node, instance);
	if (node->lane)
		eql_transfer_timer(archive, node->lane, eql_instance_field(instance, node->state_at));
	EQL_EACH_OPERAND(operand, node)
	{
		if (operand->held_at)
			transfer_held(archive, operand, eql_instance_field(instance, operand->held_at));
		if (operand->heads_scope)
			transfer_instances(archive, operand, instance);
		else
			transfer_node(archive, operand, instance);
	}
}

void
eql_pattern_transfer(void *context, void *state, EqlArchive *archive)
{
	EqlPatternMatcher *matcher = context;

	eql_pattern_enter(matcher);
	transfer_serial(archive, &matcher->state->serial);
	transfer_node(archive, &matcher->root, matcher->outermost);
	EQL_EACH(node, matcher->events)
		eql_mark_index(archive, &matcher->state->waiting[(*node)->source],
					   &(*node)->correlation.match_key);
}
