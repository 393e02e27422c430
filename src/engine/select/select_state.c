/*
 * select_state.c
 *	  Freeing, saving and loading a select's groups and entries.
 *
 * Where events leave, the aggregates are not saved: loading adds each entry to its group again.
 */
#include "engine/select/select.h"

static void
transfer_groups(EqlSelect *select, EqlGroups *groups, EqlArchive *archive)
{
	eql_groups_transfer(select->grouping, groups, archive);
	select->loaded.count = 0;
	if (eql_loading(archive) && select->width > 0)
		EQL_LIST_EACH(EqlGroup, group, link, &groups->list)
			EQL_PUSH(select->runner->heap, select->loaded, group);
}

void
eql_select_transfer_pane(void *context, EqlPane *pane, EqlArchive *archive)
{
	EqlSelect *select = context;

	if (select->groups_by_pane)
		transfer_groups(select, eql_pane_extra(select->window, pane), archive);
}

void
eql_select_transfer_entry(void *context, EqlValue *entry, EqlArchive *archive)
{
	const EqlSelect *select = context;
	const EqlGrouping *grouping = select->grouping;
	EqlGroup *group = grouping && !eql_loading(archive) ? entry->pointer : NULL;
	int64_t number = eql_transfer_int(archive, group ? (int64_t) group->ordinal + 1 : 0, 0,
									  select->loaded.count);

	eql_transfer_values(archive, select->previous.types, entry + select->previous_at,
						select->previous.count);
	if (select->time_at >= 0)
		entry[select->time_at].i =
			eql_transfer_instant(archive, eql_loading(archive) ? 0 : entry[select->time_at].i);
	if (grouping && eql_loading(archive))
		entry->pointer = group = number ? select->loaded.items[number - 1] : NULL;
	if (group == NULL)
		return;
	eql_transfer_values(archive, select->held.types, entry + select->held_at, select->held.count);
	if (select->args_at == 0)
		return;
	eql_transfer_values(archive, grouping->args.types, entry + select->args_at,
						grouping->args.count);
	if (eql_loading(archive))
		eql_group_add(grouping, group, entry + select->args_at);
}

static void
stop(void *context, void *state_)
{
	const EqlSelect *select = context;
	EqlSelectState *state = state_;

	eql_groups_empty(select->grouping, &state->groups, true);
	if (select->snapshot_lane)
		eql_timer_cancel(&state->snapshot);
}

static bool
is_idle(void *context, const void *state)
{
	return ((const EqlSelectState *) state)->groups.list.first == NULL;
}

static void
transfer(void *context, void *state_, EqlArchive *archive)
{
	EqlSelect *select = context;
	EqlSelectState *state = state_;

	transfer_groups(select, &state->groups, archive);
	state->start = eql_transfer_instant(archive, state->start);
	if (select->snapshot_lane)
		eql_transfer_timer(archive, select->snapshot_lane, &state->snapshot);
}

static void
warm(void *context, const void *state, int depth)
{
	EqlGrouping *grouping = ((const EqlSelect *) context)->grouping;
	const EqlGroup *only = ((const EqlSelectState *) state)->groups.map.only;

	if (grouping->key.count > 0 || only == NULL)
		return;
	if (depth == 0)
		eql_prefetch(only, grouping->shape.entry_size);
	else if (grouping->points_outside)
		eql_group_warm(grouping, only, 0);
}

const EqlPartMethods eql_select_part_methods = {
	.stop = stop, .is_idle = is_idle, .transfer = transfer, .warm = warm};

void
eql_select_free_pane(void *context, EqlPane *pane)
{
	const EqlSelect *select = context;

	if (select->groups_by_pane)
		eql_groups_empty(select->grouping, eql_pane_extra(select->window, pane), true);
}
