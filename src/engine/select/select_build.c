/*
 * select_build.c
 *	  Choosing the least that a query must keep, and laying its entries out.
 */
#include "engine/select/select.h"
#include "engine/port.h"
#include "engine/table.h"

#define LOCAL_CLOCK_STEP (30 * EQL_MINUTE) /* local clocks are moved by multiples of this */

/* How the query is run, which may be a cheaper way to the same rows than the plan's own. */
typedef struct Method
{
	EqlWindow window;
	EqlThrottle throttle;
	bool snapshots;
} Method;

static bool
is_batch(const EqlWindow *window)
{
	return window->kind == EQL_WINDOW_BATCH || window->kind == EQL_WINDOW_SESSION;
}

/* Whether snapshots of a sliding window are just batches: each event is in exactly one. */
static bool
snapshots_are_batches(const EqlRunner *runner)
{
	const EqlQuery *query = runner->query;
	EqlTime period = query->period.period;

	return query->window.kind == EQL_WINDOW_SLIDING && query->window.duration == period &&
		   query->window.length == 0 && query->previous.count == 0 && !query->keeps_groups &&
		   !runner->rule->options.latest &&
		   (query->period.alignment == EQL_ALIGN_EPOCH ||
			(query->period.alignment == EQL_ALIGN_LOCAL && LOCAL_CLOCK_STEP % period == 0));
}

static Method
choose_method(const EqlRunner *runner)
{
	const EqlQuery *query = runner->query;
	Method method = {query->window, query->throttle, query->throttle == EQL_THROTTLE_SNAPSHOT};
	bool keeps_events = query->window.kind != EQL_WINDOW_NONE || query->matcher == EQL_MATCH_JOIN;

	/* By time, all panes move as one, and only prev() can tell them apart. */
	if (query->previous.count == 0 && query->window.length == 0 &&
		query->window.kind != EQL_WINDOW_SESSION)
		method.window.keys.count = 0;
	if (!method.snapshots)
		return method;
	method.throttle = EQL_THROTTLE_NONE;
	if (!keeps_events && query->shape == EQL_SHAPE_EVENTS)
		return (Method){.throttle = EQL_THROTTLE_ALL};
	if (snapshots_are_batches(runner))
		return (Method){.window = {.kind = EQL_WINDOW_BATCH, .schedule = query->period}};
	return method;
}

static EqlRemoval
choose_removal(const EqlQuery *query, const EqlWindow *window)
{
	if (query->matcher == EQL_MATCH_JOIN)
		return EQL_REMOVAL_ANY;
	if (window->kind != EQL_WINDOW_SLIDING)
		return EQL_REMOVAL_NONE;
	if (window->length == 0)
		return EQL_REMOVAL_OLDEST;

	/* Panes fill at their own pace, so a group must lie within one. */
	EQL_EACH(key, window->keys)
	{
		bool grouped = false;

		EQL_EACH(group_key, query->group_by)
			grouped |= eql_expr_equal(*key, *group_key) && (*key)->reads == 0;
		if (!grouped)
			return EQL_REMOVAL_ANY;
	}
	return EQL_REMOVAL_OLDEST;
}

static void
build_grouping(EqlSelect *select, const EqlWindow *window, EqlExprs *identity)
{
	EqlRunner *runner = select->runner;
	const EqlQuery *query = runner->query;
	EqlExprs keys = {};

	select->groups_by_pane = is_batch(window) && window->keys.count && !window->schedule.period;
	EQL_EACH(key, query->group_by)
		EQL_PUSH(runner->heap, keys, *key);
	if (select->groups_by_pane)
		EQL_EACH(key, window->keys)
			eql_expr_place(runner->heap, &keys, *key);
	select->grouping = eql_grouping_create(runner, &keys, choose_removal(query, window));
	select->grouping->is_lasting = query->keeps_groups;
	select->offset = eql_add_part(runner, &eql_select_part_methods, select,
								  select->snapshot_lane ? sizeof(EqlSelectState)
														: offsetof(EqlSelectState, snapshot));
	if (keys.count == 0 && query->shape == EQL_SHAPE_EVENTS)
		return;
	*identity = (EqlExprs){};
	for (int i = 0; i < keys.count; i++)
	{
		EqlExpr key = {.op = EQL_OP_GROUP_KEY, .type = keys.items[i]->type, .index = i};

		EQL_PUSH(runner->heap, *identity, eql_expr(runner->heap, key));
	}
}

static void
lay_out_entry(EqlSelect *select, bool keeps_time)
{
	const EqlGrouping *grouping = select->grouping;
	int width = grouping != NULL;

	select->previous_at = width;
	width += select->previous.count;
	select->held_at = width;
	width += select->held.count;
	select->time_at = keeps_time ? width++ : -1;
	if (grouping && grouping->removal != EQL_REMOVAL_NONE)
	{
		select->args_at = width;
		width += grouping->args.count;
	}
	select->width = width;
	select->scratch = EQL_NEW_ARRAY(select->runner->heap, EqlValue, width + 1);
}

static void
build_window(EqlSelect *select, const EqlWindow *plan, bool keeps_entries)
{
	static const EqlWindowMethods ungrouped = {.due = eql_select_due,
											   .free_pane = eql_select_free_pane,
											   .transfer_entry = eql_select_transfer_entry};
	static const EqlWindowMethods grouped = {.leave = eql_select_remove,
											 .due = eql_select_due,
											 .free_pane = eql_select_free_pane,
											 .transfer_entry = eql_select_transfer_entry,
											 .transfer_pane = eql_select_transfer_pane};
	EqlWindowRunner *window = select->window = EQL_NEW(select->runner->heap, EqlWindowRunner);

	window->runner = select->runner;
	window->plan = *plan;
	window->key = eql_tuple(select->runner, &plan->keys, EQL_TUPLE_GROUPING);
	window->methods = select->grouping ? &grouped : &ungrouped;
	window->context = select;
	window->width = keeps_entries ? select->width : 0;
	window->pane_extra = select->groups_by_pane ? sizeof(EqlGroups) : 0;
	window->is_lazy =
		plan->kind == EQL_WINDOW_SLIDING && plan->duration && !eql_shows_emptied(select);
	eql_window_build(window);
}

void
eql_build_select(EqlRunner *runner)
{
	const EqlQuery *query = runner->query;
	EqlSelect *select = runner->select = EQL_NEW(runner->heap, EqlSelect);
	Method method = choose_method(runner);
	bool is_join = query->matcher == EQL_MATCH_JOIN;
	bool of_events = query->shape == EQL_SHAPE_EVENTS;
	bool defers = is_batch(&method.window) || method.snapshots;
	bool groups = query->aggregates.count || query->group_by.count || !of_events || defers;
	bool holds = of_events && (defers || (is_join && groups));
	bool slides = method.window.kind == EQL_WINDOW_SLIDING;
	bool keeps_time =
		slides && !method.window.duration &&
		((eql_output_reads(query) | (query->where ? query->where->reads : 0)) & EQL_READS_BOUNDS);
	EqlExprs identity = runner->rule->options.latest ? query->window.keys : (EqlExprs){};
	EqlExprs held = {};

	select->runner = runner;
	select->shows_arrivals = of_events && !defers;
	select->shows_changes = !of_events && !defers;
	if (method.snapshots)
		select->snapshot_lane = eql_lane(runner, EQL_PHASE_PERIOD, eql_select_snapshot, select);
	if (groups)
		build_grouping(select, &method.window, &identity);

	runner->held = holds ? &held : NULL;
	select->emitter.is_list = method.snapshots || (defers && !select->groups_by_pane);
	eql_emitter_build(&select->emitter, runner, &identity, method.throttle);
	runner->held = NULL;

	select->held = eql_tuple(runner, &held, EQL_TUPLE_VALUES);
	select->previous = eql_tuple(runner, &query->previous, EQL_TUPLE_VALUES);
	select->where = is_join ? NULL : eql_code(runner, query->where);
	if (groups)
	{
		select->grouping->tracks_rows = select->emitter.tracks_rows;
		eql_grouping_finish(select->grouping);
	}
	lay_out_entry(select, keeps_time);
	if (is_batch(&method.window) || (slides && select->width > 0))
		build_window(select, &method.window, slides || holds || query->previous.count);
	runner->first_stage = (EqlStage){eql_select_arrive, select};
}

/* Whether an event only adds to its group, in a way that depends on nothing but the event. */
static bool
only_accumulates(const EqlSelect *select)
{
	const EqlWindowRunner *window = select->window;
	unsigned reads = 0;

	if (select->grouping == NULL || select->grouping->is_lasting || select->shows_arrivals ||
		select->shows_changes || select->where ||
		(window && (window->width || window->key.count || window->plan.kind != EQL_WINDOW_BATCH)))
		return false;
	EQL_EACH(expr, select->runner->query->group_by)
		reads |= (*expr)->reads;
	EQL_EACH(expr, select->grouping->arg_exprs)
		reads |= (*expr)->reads;
	return (reads & ~EQL_READS_VARIABLE) == 0;
}

static void
receive_to_match(void *context, const EqlValue *event, uint64_t passed)
{
	EqlRunner *runner = context;

	runner->frame.sources[0] = event;
	eql_match(runner);
}

void
eql_select_listen(EqlRunner *runner)
{
	EqlSelect *select = runner->select;
	EqlWindowRunner *window = select->window;
	EqlGrouping *grouping = select->grouping;
	const EqlExpr *filter = runner->query->sources.items[0].filter;

	if (runner->first_stage.take != eql_select_arrive)
		eql_listen(runner, 0, filter, receive_to_match, runner);
	else
	{
		eql_listen(runner, 0, filter, eql_select_receiver(select), select);
		if (only_accumulates(select))
			eql_listen_to_runs(runner, 0, eql_select_receive_run);
		eql_port(runner, runner->layouts[0])->store = eql_plain_store(runner);
	}
	if (window && window->key.count)
		eql_expect_lookups(
			runner, 0, &window->key,
			(EqlLookahead){window->offset, &window->shape, eql_pane_warm, window, 1});
	else if (grouping)
		eql_expect_lookups(runner, 0, &grouping->key,
						   (EqlLookahead){select->offset, &grouping->shape, eql_group_warm,
										  grouping, grouping->points_outside});
}
