/*
 * doze.c
 *	  The mark that a route keeps for its dozing rules, and when each of them must wake.
 */
#include "engine/route/doze.h"
#include "engine/event_clock.h"
#include "engine/internal.h"

static EqlDozers *
dozers_of(const EqlRule *rule)
{
	return &rule->ports.items[0]->route->dozers;
}

bool
eql_doze_enrol(EqlRule *rule, EqlHeap *heap)
{
	rule->bed = -1;
	if (rule->event_clock == NULL || rule->ports.count == 0 || rule->failed)
		return false;
	EQL_EACH(port, rule->ports)
		if ((*port)->is_scanned || (*port)->route != rule->ports.items[0]->route ||
			(*port)->layout->stream->ts < 0)
			return false;

	EqlDozers *dozers = dozers_of(rule);
	EqlTime idle = rule->options.idle ? rule->options.idle : EQL_NEVER;

	dozers->least_idle = dozers->beds.count ? EQL_MIN(dozers->least_idle, idle) : idle;
	rule->bed = EQL_PUSH(heap, dozers->beds, {EQL_LONG_AGO, rule});
	return true;
}

void
eql_rouse_dozing(EqlRule *rule)
{
	EqlDozers *dozers = dozers_of(rule);

	rule->dozing = false;
	dozers->count--;
	if (rule->engine->router.is_built)
		dozers->beds.items[rule->bed].until = EQL_LONG_AGO;
	eql_event_clock_catch_up(rule, dozers->reading);
}

void
eql_doze_begin_slice(EqlDispatcher *dispatcher)
{
	const EqlSlice *slice = dispatcher->slice;

	EQL_EACH(route, dispatcher->router->bedded)
	{
		EqlDozers *dozers = &(*route)->dozers;
		EqlTime silence = eql_arrival(slice, 0) - dozers->reading.last_arrival;

		dozers->next = eql_event_clock_read(dozers->beds.items[0].rule, dispatcher);
		if (dozers->count > 0)
			dozers->next.mark = EQL_MAX(dozers->next.mark, dozers->reading.mark);

		EqlTime reached = silence >= dozers->least_idle ? EQL_NEVER : dozers->next.mark;

		EQL_EACH(bed, dozers->beds)
			if (EQL_UNLIKELY(bed->until <= reached))
				eql_router_touch(dispatcher->router, bed->rule, slice);
	}
}

void
eql_doze_end_slice(EqlDispatcher *dispatcher)
{
	const EqlRouter *router = dispatcher->router;

	EQL_EACH(route, router->bedded)
		(*route)->dozers.reading = (*route)->dozers.next;
	for (int i = 0; router->bedded.count > 0 && router->is_built && i < router->touched.count; i++)
	{
		EqlRule *rule = router->touched.items[i];

		if (rule->bed < 0)
			continue;

		EqlDozers *dozers = dozers_of(rule);
		EqlTime until = eql_event_clock_quiet_until(rule, dozers->reading);

		dozers->beds.items[rule->bed].until = until;
		rule->dozing = until != EQL_LONG_AGO;
		dozers->count += rule->dozing;
		eql_engine_schedule(rule);
	}
}
