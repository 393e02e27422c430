/*
 * join_state.c
 *	  Freeing, saving and loading a join.
 *
 * A partition has, in this order: for each side its batch and indexes, then its window; and last
 * the combinations, which name their events by serial number.
 */
#include <stdlib.h>

#include "engine/match/join.h"

static Event *
transfer_event(Side *side, Event *event, EqlArchive *archive)
{
	if (eql_loading(archive))
		event = eql_alloc0(side->join->runner->heap, event_size(side));
	event->serial = eql_transfer_count(archive, event->serial);
	eql_transfer_event(archive, side->layout, event_values(side, event));
	return event;
}

static void
transfer_entry(void *context, EqlValue *entry, EqlArchive *archive)
{
	Side *side = context;

	entry->pointer = transfer_event(side, eql_loading(archive) ? NULL : entry->pointer, archive);
	if (eql_loading(archive) && slides(side))
		EQL_PUSH(side->join->runner->heap, side->loaded, entry->pointer);
}

static void
free_pane(void *side, EqlPane *pane)
{
	for (uint32_t n = 0; n < pane->entries.count; n++)
		eql_join_leave(side, eql_ring_at(&pane->entries, 1, n));
}

const EqlWindowMethods eql_join_window_methods = {.leave = eql_join_leave,
												  .due = eql_join_due,
												  .free_pane = free_pane,
												  .transfer_entry = transfer_entry};

static void
stop_side(void *context, void *state)
{
	Side *side = context;

	eql_join_drop_batch(side);
	for (int i = 0; i < side->keys.count; i++)
		eql_index_clear(side->join->runner->heap, &((SideState *) state)->indexes[i],
						side->keys.items[i].tuple.count);
}

/* Both of the join's own kinds of state begin with a list. */
static bool
is_idle(void *context, const void *state)
{
	return ((const EqlList *) state)->first == NULL;
}

static void
transfer_side(void *context, void *state, EqlArchive *archive)
{
	Side *side = context;
	EqlList *batch = &((SideState *) state)->batch;
	size_t count = eql_transfer_count(archive, eql_list_length(batch));

	for (int i = 0; i < side->keys.count; i++)
		eql_mark_index(archive, &((SideState *) state)->indexes[i], &side->keys.items[i].tuple);
	EQL_LIST_EACH(Event, event, link, batch)
		transfer_event(side, event, archive);
	for (size_t n = 0; eql_loading(archive) && n < count; n++)
	{
		Event *event = transfer_event(side, NULL, archive);

		eql_list_append(batch, &event->link);
		EQL_PUSH(side->join->runner->heap, side->loaded, event);
	}
}

const EqlPartMethods eql_join_side_methods = {
	.stop = stop_side, .is_idle = is_idle, .transfer = transfer_side};

static void
stop_combinations(void *join, void *state)
{
	EQL_LIST_EACH(Combination, combination, link, (EqlList *) state)
		eql_join_drop_combination(join, combination);
}

static int
compare_serials(const void *a, const void *b)
{
	uint64_t left = (*(Event *const *) a)->serial;
	uint64_t right = (*(Event *const *) b)->serial;

	return (left > right) - (left < right);
}

/* In the order they came, which is the order in which they are found. */
static void
index_loaded(Side *side)
{
	if (side->loaded.count > 0)
		qsort(side->loaded.items, (size_t) side->loaded.count, sizeof(Event *), compare_serials);
	EQL_EACH(event, side->loaded)
		eql_join_index_event(side, *event);
}

static Combination *
load_combination(Join *join, EqlArchive *archive)
{
	for (Side *side = join->sides; side < join->sides + join->nsides; side++)
	{
		Event wanted = {.serial = eql_transfer_count(archive, 0)};

		EQL_ARCHIVE_CHECK(archive, side->loaded.count > 0);

		Event **found = bsearch(&(Event *){&wanted}, side->loaded.items,
								(size_t) side->loaded.count, sizeof(Event *), compare_serials);

		EQL_ARCHIVE_CHECK(archive, found != NULL && join->select->grouping != NULL);
		side->bound = *found;
	}
	return eql_join_add_combination(join);
}

static void
transfer_combinations(void *context, void *state, EqlArchive *archive)
{
	Join *join = context;
	EqlList *list = state;
	size_t count = eql_transfer_count(archive, eql_list_length(list));

	EQL_LIST_EACH(Combination, combination, link, list)
	{
		for (int i = 0; i < join->nsides; i++)
			eql_transfer_count(archive, combination->shares[i].event->serial);
		eql_select_transfer_entry(join->select, entry_of(join, combination), archive);
	}
	if (!eql_loading(archive))
		return;
	for (int i = 0; i < join->nsides; i++)
		index_loaded(&join->sides[i]);
	for (size_t n = 0; n < count; n++)
		eql_select_transfer_entry(join->select, entry_of(join, load_combination(join, archive)),
								  archive);
	for (int i = 0; i < join->nsides; i++)
		EQL_VECTOR_FREE(join->runner->heap, join->sides[i].loaded);
}

const EqlPartMethods eql_join_combination_methods = {
	.stop = stop_combinations, .is_idle = is_idle, .transfer = transfer_combinations};
