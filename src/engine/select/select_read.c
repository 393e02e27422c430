/*
 * select_read.c
 *	  The operations that read a query's window: aggregates, earlier events, and its bounds.
 */
#include "engine/code/build.h"
#include "engine/select/select.h"

EqlBounds
eql_select_bounds(const EqlSelect *select)
{
	EqlRule *rule = select->runner->rule;
	const EqlQuery *query = select->runner->query;
	const EqlWindowRunner *window = select->window;
	EqlBounds bounds = {rule->now, rule->now};

	if (window && window->plan.schedule.period)
		bounds.start = eql_window_state(window)->start;
	else if (window && window->plan.kind != EQL_WINDOW_SLIDING)
		bounds.start = select->pane->start;
	else if (query->window.duration)
		bounds.start -= query->window.duration;
	else if (select->time_at >= 0)
		bounds.start =
			select->pane ? eql_ring_first(&select->pane->entries, select->width)[select->time_at].i
						 : rule->now;
	else if (query->matcher == EQL_MATCH_JOIN)
		EQL_EACH(source, query->sources)
			bounds.start =
				EQL_MIN(bounds.start, rule->now - EQL_MAX(source->window.duration,
														  source->window.schedule.period));
	else if (select->grouping)
		bounds.start = eql_select_state(select)->start;
	return bounds;
}

/* With no window, a row is about the period that it is made in, or that its snapshot ends. */
static EqlBounds
bounds_of_row(const EqlSelect *select)
{
	const EqlQuery *query = select->runner->query;
	EqlRule *rule = select->runner->rule;
	EqlTime inside = rule->now - (query->throttle == EQL_THROTTLE_SNAPSHOT);

	if (query->throttle == EQL_THROTTLE_NONE || query->window.kind != EQL_WINDOW_NONE ||
		query->matcher == EQL_MATCH_JOIN)
		return eql_select_bounds(select);
	return (EqlBounds){eql_schedule_last(&query->period, &rule->zone, inside),
					   eql_schedule_next(&query->period, &rule->zone, inside)};
}

EQL_FUNCTION(run_window_start)
{
	return eql_int(bounds_of_row(code->data).start);
}

EQL_FUNCTION(run_window_end)
{
	return eql_int(bounds_of_row(code->data).end);
}

/* In these, code->index says which of the entry's values for prev(). */
EQL_INLINE EqlValue
previous_at(const EqlCode *code, uint32_t position)
{
	const EqlSelect *select = code->data;

	return eql_ring_at(&select->pane->entries, select->width,
					   position)[select->previous_at + code->index];
}

EQL_FUNCTION(run_previous)
{
	const EqlSelect *select = code->data;
	uint64_t back = (uint64_t) eql_run(code->args, frame).i;

	return back <= select->position ? previous_at(code, select->position - (uint32_t) back)
									: EQL_NULL;
}

EQL_FUNCTION(run_previous_all)
{
	const EqlSelect *select = code->data;

	for (uint32_t n = select->pane->entries.count; n > 0; n--)
		eql_scratch_append_element(frame->rule, select->previous.types[code->index],
								   previous_at(code, n - 1));
	return eql_scratch_intern(frame->rule);
}

EqlFunction
eql_choose_window(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	EqlSelect *select = code->data = runner->select;

	if (select == NULL)
		return NULL;
	code->index = expr->index;
	switch (expr->op)
	{
		case EQL_OP_AGGREGATE:
			return eql_grouping_read(select->grouping,
									 &runner->query->aggregates.items[expr->index], code);
		case EQL_OP_PREVIOUS:
			return run_previous;
		case EQL_OP_PREVIOUS_ALL:
			return run_previous_all;
		case EQL_OP_WINDOW_START:
			return run_window_start;
		case EQL_OP_WINDOW_END:
			return run_window_end;
		default:
			return NULL;
	}
}
