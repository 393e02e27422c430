/*
 * timer.c
 *	  Lanes, and the binary heap of the timers that are out of order in theirs.
 */
#include "engine/timer.h"

void
eql_timers_init(EqlTimers *timers, EqlHeap *heap)
{
	*timers = (EqlTimers){.heap = heap, .earliest = EQL_NEVER};
}

EqlLane *
eql_timers_add_lane(EqlTimers *timers, EqlPhase phase, EqlFire fire, void *context)
{
	EqlLane *lane = EQL_NEW(timers->heap, EqlLane);

	*lane = (EqlLane){.timers = timers, .phase = phase, .fire = fire, .context = context};
	EQL_PUSH(timers->heap, timers->lanes, lane);
	return lane;
}

EQL_INLINE bool
precedes(const EqlTimer *a, const EqlTimer *b)
{
	if (a->due != b->due)
		return a->due < b->due;
	if (a->lane->phase != b->lane->phase)
		return a->lane->phase < b->lane->phase;
	return a->serial < b->serial;
}

static void
put(EqlTimers *timers, size_t position, EqlTimer *timer)
{
	timers->stragglers.items[position] = timer;
	timer->position = position;
}

/* Puts a timer in the heap, starting from a free position. */
static void
settle(EqlTimers *timers, size_t position, EqlTimer *timer)
{
	EqlTimer **heap = timers->stragglers.items;
	size_t count = (size_t) timers->stragglers.count;

	for (; position > 0 && precedes(timer, heap[(position - 1) / 2]); position = (position - 1) / 2)
		put(timers, position, heap[(position - 1) / 2]);
	for (size_t child; (child = position * 2 + 1) < count; position = child)
	{
		if (child + 1 < count && precedes(heap[child + 1], heap[child]))
			child++;
		if (!precedes(heap[child], timer))
			break;
		put(timers, position, heap[child]);
	}
	put(timers, position, timer);
}

void
eql_timer_straggle(EqlLane *lane, EqlTimer *timer)
{
	EqlTimers *timers = lane->timers;
	size_t position = (size_t) EQL_PUSH(timers->heap, timers->stragglers, timer);

	timer->lane = lane;
	timer->marker = timer;
	settle(timers, position, timer);
}

void
eql_timer_unstraggle(EqlTimer *timer)
{
	EqlTimers *timers = timer->lane->timers;
	EqlTimer *last = timers->stragglers.items[--timers->stragglers.count];

	if (last != timer)
		settle(timers, timer->position, last);
}

void
eql_timer_restore(EqlLane *lane, EqlTimer *timer)
{
	timer->lane = lane;
	if (lane->list.last && precedes(timer, EQL_CONTAINER(EqlTimer, link, lane->list.last)))
		eql_timer_straggle(lane, timer);
	else
		eql_list_append(&lane->list, &timer->link);
	lane->timers->earliest = EQL_MIN(lane->timers->earliest, timer->due);
}

EqlTimer *
eql_timers_first(EqlTimers *timers, EqlTime by)
{
	EqlTimer *first = timers->stragglers.count ? timers->stragglers.items[0] : NULL;

	EQL_EACH(lane, timers->lanes)
	{
		EqlTimer *head = EQL_LINK_OWNER(EqlTimer, link, (*lane)->list.first);

		if (head && (first == NULL || precedes(head, first)))
			first = head;
	}
	timers->earliest = first ? first->due : EQL_NEVER;
	return timers->earliest <= by ? first : NULL;
}
