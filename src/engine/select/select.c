/*
 * select.c
 *	  Arrivals, expiries, the ends of batches and snapshots.
 */
#include "engine/select/select.h"

EQL_INLINE void
note_change(EqlSelect *select, EqlGroup *group)
{
	if (group->is_changed)
		return;
	group->is_changed = true;
	EQL_PUSH(select->runner->heap, select->changed, group);
}

static void
await_snapshot(EqlSelect *select, EqlTimer *timer)
{
	EqlRule *rule = select->runner->rule;

	eql_timer_set(select->snapshot_lane, timer,
				  eql_schedule_next(&select->runner->query->period, &rule->zone, rule->now));
}

EQL_INLINE EqlGroup *
add(EqlSelect *select, EqlValue *entry)
{
	const EqlGrouping *grouping = select->grouping;
	EqlValue *args = select->args_at ? entry + select->args_at : grouping->args.values;
	EqlGroup *group = eql_group_of(grouping, eql_select_groups(select));

	entry->pointer = group;
	eql_tuple_into(&select->held, &select->runner->frame, entry + select->held_at);
	eql_grouping_args(grouping, args);
	eql_group_add(grouping, group, args);
	if (select->snapshot_lane && !eql_timer_is_set(&eql_select_state(select)->snapshot))
		await_snapshot(select, &eql_select_state(select)->snapshot);
	return group;
}

void
eql_select_add(EqlSelect *select, EqlValue *entry)
{
	EqlGroup *group = add(select, entry);

	if (select->shows_changes)
		note_change(select, group);
}

void
eql_select_remove(void *context, EqlValue *entry)
{
	EqlSelect *select = context;
	EqlGroup *group = entry->pointer;

	if (group == NULL)
		return;
	eql_group_remove(select->grouping, group, entry + select->args_at);
	if (select->shows_changes || group->rows == 0)
		note_change(select, group);
}

void
eql_select_show(EqlSelect *select, const EqlValue *entry)
{
	if (entry->pointer == NULL)
		return;
	eql_tick(select->runner->rule->host);
	eql_group_enter(select->grouping, entry->pointer);
	select->runner->frame.slots[EQL_SLOT_HELD] = entry + select->held_at;
	eql_emit(&select->emitter);
}

static void
show_groups(EqlSelect *select)
{
	const EqlGroups *groups = eql_select_groups(select);
	bool shows_empty = select->runner->query->keeps_groups;
	EqlList shown = shows_empty ? groups->list : eql_groups_in_use(select->grouping, groups);

	EQL_LIST_EACH(EqlGroup, group, link, &shown)
	{
		eql_tick(select->runner->rule->host);
		eql_group_enter(select->grouping, group);
		if (group->rows > 0 || shows_empty)
			eql_emit(&select->emitter);
	}
}

static void
settle_changes(EqlSelect *select)
{
	const EqlGrouping *grouping = select->grouping;

	if (select->emitter.top && eql_top_is_stale(select->emitter.top))
		show_groups(select);
	for (int i = 0; i < select->changed.count; i++)
	{
		EqlGroup *group = select->changed.items[i];

		group->is_changed = false;
		eql_group_enter(grouping, group);
		if (select->shows_changes && group->rows > 0)
			eql_emit(&select->emitter);
		else if (group->rows == 0 && eql_shows_emptied(select))
			eql_emit_emptied(&select->emitter);
		if (group->rows == 0 && !grouping->is_lasting)
			eql_groups_drop(grouping, eql_select_groups(select), group);
	}
	select->changed.count = 0;
}

EQL_INLINE void
end_update(EqlSelect *select)
{
	if (select->changed.count > 0)
		settle_changes(select);
	if (select->shows_arrivals || select->shows_changes)
		eql_emit_end(&select->emitter);
}

void
eql_select_end_update(EqlSelect *select)
{
	end_update(select);
}

static void
show_pane(EqlSelect *select, EqlPane *pane)
{
	select->pane = pane;
	if (select->runner->query->shape == EQL_SHAPE_GROUPS)
	{
		show_groups(select);
		return;
	}
	for (select->position = 0; select->position < pane->entries.count; select->position++)
		eql_select_show(select, eql_ring_at(&pane->entries, select->width, select->position));
}

/* Offers a row for everything in the window. */
static void
show_all(EqlSelect *select)
{
	bool of_groups = select->runner->query->shape == EQL_SHAPE_GROUPS;

	if (select->keeper.show_all)
		select->keeper.show_all(select->keeper.context);
	if (of_groups && !select->groups_by_pane)
		show_groups(select);
	else if (select->window)
		EQL_LIST_EACH(EqlPane, pane, link, &eql_window_state(select->window)->list)
			show_pane(select, pane);
}

/* Ends one pane's batch or, with NULL, all of them. */
static void
end_batch(EqlSelect *select, EqlPane *pane)
{
	EqlList *panes = &eql_window_state(select->window)->list;

	if (panes->first == NULL)
		return;
	select->pane = pane ? pane : (EqlPane *) panes->first;
	if (select->snapshot_lane == NULL)
	{
		if (pane)
			show_pane(select, pane);
		else
			show_all(select);
		eql_emit_end(&select->emitter);
	}
	eql_groups_empty(select->grouping, eql_select_groups(select), select->groups_by_pane);
	if (pane)
		eql_window_drop_pane(select->window, pane);
	else
		EQL_LIST_EACH(EqlPane, each, link, panes)
			eql_window_drop_pane(select->window, each);
}

void
eql_end_batch(EqlRunner *runner)
{
	end_batch(runner->select, NULL);
}

void
eql_select_due(void *context, EqlPane *pane)
{
	EqlSelect *select = context;

	if (select->window->plan.kind == EQL_WINDOW_SLIDING)
		end_update(select);
	else
		end_batch(select, pane);
}

static bool
is_empty(const EqlSelect *select)
{
	if (select->keeper.is_empty)
		return select->keeper.is_empty(select->keeper.context);
	return select->window && eql_window_state(select->window)->list.first == NULL;
}

void
eql_select_snapshot(void *context, EqlTimer *timer)
{
	EqlSelect *select = context;

	if (select->window)
	{
		eql_window_expire(select->window, select->runner->rule->now - 1);
		end_update(select);
		select->pane = (EqlPane *) eql_window_state(select->window)->list.first;
	}
	show_all(select);
	eql_emit_end(&select->emitter);
	if (!is_empty(select) || select->runner->query->keeps_groups)
		await_snapshot(select, timer);
}

/* Returns the event's entry, with all that does not depend on "where" filled in. */
EQL_INLINE EqlValue *
admit(EqlSelect *select)
{
	EqlWindowRunner *window = select->window;
	EqlRunner *runner = select->runner;

	if (window->is_lazy)
		eql_window_expire(window, runner->rule->now);

	EqlPane *pane = select->pane = eql_window_pane(window);
	EqlValue *entry = eql_window_admit(window, pane);

	if (entry == NULL)
		return select->scratch;
	select->position = pane->entries.count - 1;
	if (select->time_at >= 0)
		entry[select->time_at].i = runner->rule->now;
	eql_tuple_into(&select->previous, &runner->frame, entry + select->previous_at);
	return entry;
}

EQL_INLINE void
arrive(EqlSelect *select, bool has_window, bool has_groups)
{
	EqlValue *entry = has_window ? admit(select) : select->scratch;
	bool passed = eql_holds(select->where, &select->runner->frame);

	if (has_groups && !passed)
		entry->pointer = NULL;
	else if (has_groups)
	{
		if (!has_window && eql_select_state(select)->groups.list.first == NULL)
			eql_select_state(select)->start = select->runner->rule->now;

		EqlGroup *group = add(select, entry);

		if (select->shows_changes)
			note_change(select, group);
		eql_group_enter(select->grouping, group);
	}
	if (passed && select->shows_arrivals)
		eql_emit(&select->emitter);
	end_update(select);
	if (has_window && has_groups && eql_window_is_full(select->window, select->pane))
		end_batch(select, select->pane);
}

void
eql_select_arrive(void *context)
{
	EqlSelect *select = context;

	arrive(select, select->window != NULL, select->grouping != NULL);
}

/* A copy of arrive() for each kind of query, so that an event passes no test that the plan decides.
 */
#define RECEIVER(name, has_window, has_groups)                                                     \
	static void name(void *context, const EqlValue *event, uint64_t passed)                        \
	{                                                                                              \
		EqlSelect *select = context;                                                               \
                                                                                                   \
		select->runner->frame.sources[0] = event;                                                  \
		arrive(select, has_window, has_groups);                                                    \
	}

RECEIVER(receive_plain, false, false)
RECEIVER(receive_into_groups, false, true)
RECEIVER(receive_into_window, true, false)
RECEIVER(receive_into_both, true, true)

EqlReceive
eql_select_receiver(const EqlSelect *select)
{
	if (select->window)
		return select->grouping ? receive_into_both : receive_into_window;
	return select->grouping ? receive_into_groups : receive_plain;
}

/* An event that begins or ends a batch, or needs a snapshot arranged, goes the usual way. */
int
eql_select_receive_run(void *context, const EqlValue *events, int count)
{
	EqlSelect *select = context;
	EqlSelectState *state = eql_select_state(select);
	EqlPane *pane = select->window ? eql_window_state(select->window)->panes.only : NULL;

	if ((select->window && pane == NULL) ||
		(select->snapshot_lane && !eql_timer_is_set(&state->snapshot)))
		return 0;
	if (pane)
		count = (int) EQL_MIN(count, select->window->plan.length - pane->count - 1);
	count = eql_groups_add_run(select->grouping, &state->groups, events, count);
	if (pane)
		pane->count += count;
	return count;
}
