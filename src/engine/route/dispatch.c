/*
 * dispatch.c
 *	  Selecting and decoding each port's events, and merging the ports of a rule.
 */
#include "engine/route/dispatch.h"
#include "engine/block.h"
#include "engine/event_clock.h"
#include "engine/route/lookahead.h"
#include "engine/route/row_set.h"
#include "engine/table.h"

/* The state of more events than this would be out of the TLB again before their turn. */
#define AHEAD 64

/* A port's events. "passed" is by row, or NULL if all pass the same filters. */
typedef struct Selected
{
	EqlSelection selection;
	const uint64_t *passed;
	size_t values;
} Selected;

static EqlSelection
select_by_several(EqlDispatcher *dispatcher, const EqlPort *port, const EqlView *view, bool all)
{
	uint16_t *rows = dispatcher->rows.items;
	uint64_t *passed = dispatcher->passed.items;
	EqlRowSet seen;

	eql_row_set_clear(&seen);
	if (all)
		memset(passed, 0, sizeof(uint64_t) * (size_t) view->count);
	EQL_EACH(filter, port->filters)
	{
		EqlSelection found = eql_router_select(dispatcher->router, *filter, view, rows);
		uint64_t bit = EQL_BIT((*filter)->source);

		for (int n = 0; n < found.count; n++)
		{
			int row = found.rows[n];

			passed[row] = (eql_row_set_add(&seen, row) ? passed[row] : 0) | bit;
		}
	}
	return all ? eql_all_rows(view)
			   : (EqlSelection){eql_row_set_list(&seen, view->count, rows), rows};
}

/* Adds the selected rows to the dispatcher's values. */
static Selected
select_events(EqlDispatcher *dispatcher, EqlPort *port, const EqlView *view)
{
	bool all = port->wants_all || port->starts_partitions;
	bool tests = false;
	Selected selected = {eql_all_rows(view), NULL, (size_t) dispatcher->values.count};

	EQL_EACH(filter, port->filters)
		tests |= (*filter)->tests.count > 0;
	if (tests && port->filters.count == 1 && !all)
		selected.selection = eql_router_select(dispatcher->router, port->filters.items[0], view,
											   dispatcher->rows.items);
	else if (tests)
	{
		selected.selection = select_by_several(dispatcher, port, view, all);
		selected.passed = dispatcher->passed.items;
	}

	int64_t end =
		dispatcher->values.count + (int64_t) selected.selection.count * eql_width(port->layout);

	EQL_RESERVE(dispatcher->slice->heap, dispatcher->values, end + 1);
	dispatcher->values.count = (int) end;
	if (selected.selection.count == 0)
		return selected;

	if (!port->is_direct)
		eql_enter_directly(port);

	eql_view_gather_rows(view, port->layout, selected.selection,
						 dispatcher->values.items + selected.values);
	return selected;
}

EQL_INLINE EqlTime
instant_at(const EqlDispatcher *dispatcher, int position)
{
	return dispatcher->instants ? dispatcher->instants[position] : dispatcher->slice->arrival;
}

EQL_INLINE void
begin_event(const EqlDispatcher *dispatcher, EqlRule *rule, int position)
{
	rule->work = 0;
	eql_rule_reach(rule, instant_at(dispatcher, position));
}

/* Gives the port's run receiver the events that come before the next timer. */
static int
offer_run(const EqlDispatcher *dispatcher, const EqlPort *port, const uint16_t *rows, int count,
		  const EqlValue *events)
{
	EqlRule *rule = port->runner->rule;
	const EqlView *view = port->route->view;

	if (instant_at(dispatcher, view->positions[rows[count - 1]]) >= rule->timers.earliest)
		for (count = 0;
			 instant_at(dispatcher, view->positions[rows[count]]) < rule->timers.earliest;)
			count++;

	int taken = count > 1 ? port->receive_run(port->context, events, count) : 0;

	if (taken > 0)
		begin_event(dispatcher, rule, view->positions[rows[taken - 1]]);
	return taken;
}

static void
run_port(EqlDispatcher *dispatcher, EqlRule *rule, EqlPort *port, const EqlView *view)
{
	Selected selected = select_events(dispatcher, port, view);
	const EqlValue *event = dispatcher->values.items;
	int width = eql_width(port->layout);
	bool takes_runs = port->is_direct && port->receive_run;

	for (int n = 0, ready = 0, taken; n < selected.selection.count;
		 n += taken, event += (size_t) taken * width)
	{
		if (EQL_UNLIKELY(n == ready))
			ready += eql_look_ahead(port, event, selected.selection.count - n, AHEAD);
		if (takes_runs && (taken = offer_run(dispatcher, port, selected.selection.rows + n,
											 ready - n, event)) > 0)
			continue;
		taken = 1;

		int row = selected.selection.rows[n];
		uint64_t passed = selected.passed ? selected.passed[row] : port->sources;

		begin_event(dispatcher, rule, view->positions[row]);
		eql_deliver(port, event, passed);
	}
}

/* Puts the port's events in front of the other picks of their positions. */
static void
pick_events(EqlDispatcher *dispatcher, EqlPort *port, const EqlView *view, EqlRowSet *picked)
{
	Selected selected = select_events(dispatcher, port, view);
	int width = eql_width(port->layout);
	int first = dispatcher->picks.count;

	eql_look_ahead(port, dispatcher->values.items + selected.values, selected.selection.count,
				   EQL_SLICE_ROWS);
	EQL_RESERVE(dispatcher->slice->heap, dispatcher->picks,
				(int64_t) first + selected.selection.count);
	dispatcher->picks.count += selected.selection.count;
	for (int n = 0; n < selected.selection.count; n++)
	{
		int row = selected.selection.rows[n];
		int position = view->positions[row];
		int *first_pick = &dispatcher->first_picks.items[position];

		dispatcher->picks.items[first + n] =
			(EqlPick){.port = port,
					  .passed = selected.passed ? selected.passed[row] : port->sources,
					  .values = (int) selected.values + n * width,
					  .next = eql_row_set_add(picked, position) ? *first_pick : -1,
					  .position = position,
					  .row = row};
		*first_pick = first + n;
	}
}

static void
run_picks(EqlDispatcher *dispatcher, EqlRule *rule, const EqlPick *pick)
{
	if (dispatcher->reorders)
	{
		eql_event_clock_take(rule, dispatcher, pick);
		return;
	}
	begin_event(dispatcher, rule, pick->position);
	for (; pick; pick = eql_next_pick(dispatcher, pick))
		eql_deliver(pick->port, dispatcher->values.items + pick->values, pick->passed);
}

static void
run_ports(EqlDispatcher *dispatcher, EqlRule *rule)
{
	uint16_t *positions = dispatcher->rows.items;
	EqlRowSet picked;

	eql_row_set_clear(&picked);
	dispatcher->picks.count = 0;
	for (int i = rule->ports.count - 1; i >= 0; i--)
	{
		EqlPort *port = rule->ports.items[i];

		if (eql_port_may_want(port, dispatcher->slice))
			pick_events(dispatcher, port, port->route->view, &picked);
	}
	for (int n = 0, count = eql_row_set_list(&picked, dispatcher->slice->count, positions);
		 n < count; n++)
		run_picks(dispatcher, rule,
				  &dispatcher->picks.items[dispatcher->first_picks.items[positions[n]]]);
}

/* Whether the slice only goes into tables, each from one port. Ports then need not take turns. */
static bool
only_stores(const EqlDispatcher *dispatcher, const EqlRule *rule)
{
	uint64_t tables = 0;

	if (dispatcher->instants || dispatcher->reorders)
		return false;
	EQL_EACH(each, rule->ports)
	{
		const EqlPort *port = *each;

		if (!eql_port_may_want(port, dispatcher->slice))
			continue;
		if (!port->store || !port->is_direct || (tables & EQL_BIT(port->store->slot % 64)))
			return false;
		tables |= EQL_BIT(port->store->slot % 64);
	}
	return true;
}

static void
run_stores(EqlDispatcher *dispatcher, EqlRule *rule)
{
	begin_event(dispatcher, rule, 0);
	EQL_EACH(port, rule->ports)
	{
		if (!eql_port_may_want(*port, dispatcher->slice))
			continue;

		Selected selected = select_events(dispatcher, *port, (*port)->route->view);

		eql_look_ahead(*port, dispatcher->values.items + selected.values, selected.selection.count,
					   EQL_SLICE_ROWS);
		eql_store_run((*port)->store, (*port)->runner, dispatcher->values.items + selected.values,
					  selected.selection.count);
	}
}

void
eql_dispatch_make_room(EqlDispatcher *dispatcher)
{
	const EqlSlice *slice = dispatcher->slice;

	EQL_RESERVE(slice->heap, dispatcher->rows, slice->count);
	EQL_RESERVE(slice->heap, dispatcher->passed, slice->count);
	EQL_RESERVE(slice->heap, dispatcher->first_picks, slice->count);
}

void
eql_dispatch_slice(EqlDispatcher *dispatcher, EqlRule *rule)
{
	const EqlSlice *slice = dispatcher->slice;
	EqlPort *only = NULL;
	int count = 0;

	dispatcher->values.count = 0;
	dispatcher->instants = slice->arrivals ? slice->arrivals + slice->from : NULL;
	dispatcher->reorders = false;
	if (rule->event_clock)
		eql_event_clock_begin(rule, dispatcher);
	EQL_EACH(port, rule->ports)
	{
		if (!eql_port_may_want(*port, slice))
			continue;
		only = *port;
		count++;
	}
	if (count > 0 && only->store && only_stores(dispatcher, rule))
		run_stores(dispatcher, rule);
	else if (count == 1 && !dispatcher->reorders)
		run_port(dispatcher, rule, only, only->route->view);
	else if (count > 0)
		run_ports(dispatcher, rule);
	if (rule->event_clock)
		eql_event_clock_end(rule, dispatcher);
}
