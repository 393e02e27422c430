/*
 * join.c
 *	  Joins of windows.
 *
 * Each side indexes its events by every key that another side looks them up with. A new event is
 * joined with the other sides one by one, in an order that follows the equalities. Only a query
 * with aggregates or snapshots keeps the combinations, each linked to the events that it is made
 * of, so that it can leave when the first of them does.
 */
#include "engine/match/join.h"
#include "base/bits.h"

static void
bind_event(Side *side, Event *event)
{
	side->bound = event;
	side->join->runner->frame.sources[side->source] = event_values(side, event);
}

Combination *
eql_join_add_combination(Join *join)
{
	Combination *combination = eql_alloc(join->runner->heap, combination_size(join));

	eql_list_append(combinations(join), &combination->link);
	for (int i = 0; i < join->nsides; i++)
	{
		combination->shares[i].event = join->sides[i].bound;
		eql_list_append(&join->sides[i].bound->shares, &combination->shares[i].link);
	}
	return combination;
}

void
eql_join_drop_combination(Join *join, Combination *combination)
{
	for (int i = 0; i < join->nsides; i++)
		eql_list_remove(&combination->shares[i].event->shares, &combination->shares[i].link);
	eql_list_remove(combinations(join), &combination->link);
	eql_free(join->runner->heap, combination, combination_size(join));
}

void
eql_join_keep_match(void *context)
{
	Join *join = context;
	Combination *combination = eql_join_add_combination(join);

	eql_select_add(join->select, entry_of(join, combination));
	if (join->first_new == NULL)
		join->first_new = combination;
}

void
eql_join_emit_match(void *context)
{
	eql_emit(&((Join *) context)->select->emitter);
}

static void
probe(Join *join, const Step *step, int steps_left)
{
	EqlFrame *frame = &join->runner->frame;

	if (steps_left == 0)
	{
		eql_match(join->runner);
		return;
	}

	const EqlIndex *index = &side_state(step->side)->indexes[step->index];

	for (EqlMember *member =
			 eql_index_first(index, eql_tuple_run(&step->key, frame), step->key.count);
		 member; member = eql_member_next(member))
	{
		eql_work(frame->rule);
		bind_event(step->side, EQL_CONTAINER(Event, members, member - step->index));
		if (eql_holds(step->rest, frame))
			probe(join, step + 1, steps_left - 1);
	}
}

void
eql_join_index_event(Side *side, Event *event)
{
	EqlRunner *runner = side->join->runner;

	bind_event(side, event);
	for (int i = 0; i < side->keys.count; i++)
	{
		const EqlTuple *tuple = &side->keys.items[i].tuple;
		const EqlValue *key = eql_tuple_run(tuple, &runner->frame);

		if (!eql_any_null(key, tuple->count))
			eql_index_add(runner->heap, &side_state(side)->indexes[i], key, tuple->count,
						  &event->members[i]);
	}
}

static void
join_event(Side *side, Event *event)
{
	eql_join_index_event(side, event);
	if (eql_holds(side->own, &side->join->runner->frame))
		probe(side->join, side->steps, side->join->nsides - 1);
}

static void
drop_event(Side *side, Event *event)
{
	Join *join = side->join;

	while (event->shares.first)
	{
		Share *share = (Share *) event->shares.first;
		Combination *combination = EQL_CONTAINER(Combination, shares, share - side->source);

		eql_tick(join->runner->rule->host);
		eql_select_remove(join->select, entry_of(join, combination));
		eql_join_drop_combination(join, combination);
	}
	for (int i = 0; i < side->keys.count; i++)
		eql_index_remove(join->runner->heap, &side_state(side)->indexes[i],
						 side->keys.items[i].tuple.count, &event->members[i]);
	eql_free(join->runner->heap, event, event_size(side));
}

void
eql_join_leave(void *side, EqlValue *entry)
{
	drop_event(side, entry->pointer);
}

void
eql_join_drop_batch(Side *side)
{
	EQL_LIST_EACH(Event, event, link, &side_state(side)->batch)
		drop_event(side, event);
	side_state(side)->batch = (EqlList){};
}

/* The events that the side has collected become its batch. */
static void
begin_batch(Side *side)
{
	EqlPane *pane = eql_window_state(&side->window)->panes.only;

	if (pane == NULL)
		return;
	for (uint32_t n = 0; n < pane->entries.count; n++)
	{
		Event *event = eql_ring_at(&pane->entries, 1, n)->pointer;

		eql_list_append(&side_state(side)->batch, &event->link);
		join_event(side, event);
	}
	eql_window_drop_pane(&side->window, pane);
	if (side->window.plan.schedule.period)
		eql_window_await_batch(&side->window);
}

static void
expire(Join *join, EqlTime by)
{
	for (int i = 0; i < join->nsides; i++)
		eql_window_expire(&join->sides[i].window, by);
}

static void
show_from(Join *join, Combination *combination)
{
	for (; combination; combination = (Combination *) combination->link.next)
		eql_select_show(join->select, entry_of(join, combination));
}

/* All that leaves goes first, and then each side that has something new joins it. */
static void
update(Join *join, uint64_t arrivals, uint64_t batches)
{
	EQL_EACH_BIT(i, batches)
		eql_join_drop_batch(&join->sides[i]);
	EQL_EACH_BIT(i, arrivals | batches)
	{
		Side *side = &join->sides[i];

		if (slides(side))
			join_event(side, side->arrived);
		else
			begin_batch(side);
	}
	if (join->select->shows_arrivals)
		show_from(join, join->first_new);
	join->first_new = NULL;
	eql_select_end_update(join->select);
}

void
eql_join_receive(void *context, const EqlValue *values, uint64_t passed)
{
	Join *join = context;
	uint64_t arrivals = 0;
	uint64_t batches = 0;

	expire(join, join->runner->rule->now);
	EQL_EACH_BIT(i, passed)
	{
		Side *side = &join->sides[i];
		Event *event = side->arrived = eql_alloc0(join->runner->heap, event_size(side));

		eql_copy_values(event_values(side, event), values, eql_width(side->layout));
		event->serial = join->runner->rule->timers.serial++;
		bind_event(side, event);

		EqlPane *pane = eql_window_pane(&side->window);

		eql_window_admit(&side->window, pane)->pointer = event;
		arrivals |= (uint64_t) slides(side) << i;
		batches |= (uint64_t) eql_window_is_full(&side->window, pane) << i;
	}
	update(join, arrivals, batches);
}

/* Whichever side's timer fires first does what is due on all of them, as one update. */
void
eql_join_due(void *context, EqlPane *pane)
{
	Side *fired = context;
	Join *join = fired->join;
	EqlTime now = join->runner->rule->now;
	uint64_t batches = 0;

	expire(join, now);
	for (int i = 0; i < join->nsides; i++)
	{
		Side *side = &join->sides[i];

		if (side->window.plan.schedule.period == 0)
			continue;

		EqlTimer *timer = &eql_window_state(&side->window)->timer;

		if (side == fired || (eql_timer_is_set(timer) && timer->due <= now))
		{
			eql_timer_cancel(timer);
			batches |= EQL_BIT(i);
		}
	}
	update(join, 0, batches);
}

void
eql_join_show_all(void *context)
{
	Join *join = context;

	expire(join, join->runner->rule->now - 1);
	eql_select_end_update(join->select);
	if (join->runner->query->shape == EQL_SHAPE_EVENTS)
		show_from(join, (Combination *) combinations(join)->first);
}
