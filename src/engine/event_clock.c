/*
 * event_clock.c
 *	  The mark, late and early events, and the events that wait.
 */
#include "engine/event_clock.h"
#include "engine/block.h"

#define MOST_AHEAD EQL_DAY
#define NO_MARK (-EQL_MAX_TIME) /* and no event can be older */

/* The times of a slice's events, in the streams of a rule. The next rule may well share them. */
typedef struct EqlStreamTimes
{
	uint64_t slice;
	uint64_t views[(EQL_CHUNK_MAX_SECTIONS + 63) / 64];
	EQL_VECTOR(EqlTime) room;
	EqlTime *times;       /* by position; EQL_NEVER for other streams' events */
	EqlTime *marks;       /* the slice's own mark, after each */
	EqlTime last_arrival; /* EQL_NEVER if there is no such event */
	EqlTime least;
	EqlTime first; /* if all events have a ts, and each moves the mark to it; else EQL_LONG_AGO */
} EqlStreamTimes;

/* An event for a port or, with no port, a variable's new value. */
typedef struct Waiting
{
	EqlLink link;
	EqlTimer timer;
	EqlPort *port;
	uint64_t passed; /* or the variable */
	EqlValue values[];
} Waiting;

typedef struct EqlEventClock
{
	EqlTime mark;
	EqlTime last_arrival;
	EqlTime earliest; /* of the events accepted */
	EqlLane *lane;
	EqlList waiting;
} EqlEventClock;

static size_t
waiting_size(const EqlPort *port)
{
	return sizeof(Waiting) + sizeof(EqlValue) * (size_t) (port ? eql_width(port->layout) : 1);
}

static Waiting *
add_waiting(EqlRule *rule, EqlPort *port, uint64_t passed)
{
	Waiting *waiting = eql_alloc(rule->heap, waiting_size(port));

	*waiting = (Waiting){.port = port, .passed = passed};
	eql_list_append(&rule->event_clock->waiting, &waiting->link);
	return waiting;
}

static void
release(void *context, EqlTimer *timer)
{
	EqlRule *rule = context;
	Waiting *waiting = EQL_CONTAINER(Waiting, timer, timer);

	rule->work = 0;
	if (waiting->port)
		eql_deliver(waiting->port, waiting->values, waiting->passed);
	else
		eql_rule_assign(rule, (int) waiting->passed, waiting->values[0]);
	eql_list_remove(&rule->event_clock->waiting, &waiting->link);
	eql_free(rule->heap, waiting, waiting_size(waiting->port));
}

void
eql_event_clock_build(EqlRule *rule)
{
	EqlEventClock *clock = rule->event_clock = EQL_NEW(rule->heap, EqlEventClock);

	clock->mark = NO_MARK;
	clock->earliest = EQL_NEVER;
	clock->lane = eql_timers_add_lane(&rule->timers, EQL_PHASE_EVENT, release, rule);
}

/* The mark as of an instant of the arrival clock. */
static EqlTime
mark_at(const EqlRule *rule, EqlTime now)
{
	const EqlEventClock *clock = rule->event_clock;
	EqlTime silence = now - clock->last_arrival;

	if (rule->options.idle == 0 || clock->mark == NO_MARK || silence < rule->options.idle)
		return clock->mark;
	return EQL_MAX(clock->mark, EQL_MIN(clock->mark + silence, now));
}

/* Returns whether the rule has started. */
EQL_INLINE bool
run_until(EqlRule *rule, EqlTime time)
{
	if (EQL_UNLIKELY(!rule->started))
	{
		if (time < rule->event_clock->earliest)
			return false;
		eql_rule_begin(rule, rule->event_clock->earliest);
	}
	eql_rule_reach(rule, time);
	return true;
}

EQL_INLINE bool
is_too_early(EqlTime time, EqlTime arrival)
{
	return time > EQL_MIN(arrival + MOST_AHEAD, EQL_MAX_TIME);
}

static void
work_out_times(EqlStreamTimes *times, const EqlRule *rule, const EqlSlice *slice)
{
	EqlTime mark = NO_MARK;
	int last = -1;
	bool in_order = true;

	EQL_RESERVE(slice->heap, times->room, (int64_t) 2 * slice->count);
	times->times = times->room.items;
	times->marks = times->room.items + slice->count;
	times->first = times->least = EQL_NEVER;
	for (int position = 0; position < slice->count; position++)
		times->times[position] = EQL_NEVER;
	EQL_EACH(port, rule->ports)
	{
		const EqlView *view = eql_port_view(*port, slice);
		const EqlStream *stream = (*port)->layout->stream;

		in_order &= view == NULL || stream->ts >= 0;
		if (view == NULL || stream->ts < 0)
			continue;

		const EqlUnaligned64 *values =
			eql_view_values(view, stream, stream->ts, eql_all_rows(view));

		for (int row = 0; row < view->count; row++)
		{
			times->times[view->positions[row]] = values[row];
			in_order &= values[row] != EQL_NEVER;
		}
		times->first = EQL_MIN(times->first, values[0]);
		last = EQL_MAX(last, view->positions[view->count - 1]);
	}
	for (int position = 0; position < slice->count; position++)
	{
		EqlTime time = times->times[position];
		EqlTime arrival = eql_arrival(slice, position);

		if (!is_too_early(time, arrival))
			mark = EQL_MAX(mark, EQL_MIN(time, arrival));
		times->marks[position] = mark;
		times->least = EQL_MIN(times->least, time);
		in_order &= time == mark || time == EQL_NEVER;
	}
	times->first = in_order ? times->first : EQL_LONG_AGO;
	times->last_arrival = last < 0 ? EQL_NEVER : eql_arrival(slice, last);
}

static const EqlStreamTimes *
times_of(const EqlRule *rule, EqlDispatcher *dispatcher)
{
	const EqlSlice *slice = dispatcher->slice;
	uint64_t views[EQL_LENGTH(dispatcher->times->views)] = {};

	if (dispatcher->times == NULL)
		dispatcher->times = EQL_NEW(slice->heap, EqlStreamTimes);
	EQL_EACH(port, rule->ports)
	{
		const EqlView *view = eql_port_view(*port, slice);
		size_t number = view ? (size_t) (view - slice->views.items) : 0;

		views[number / 64] |= (uint64_t) (view != NULL) << (number % 64);
	}

	EqlStreamTimes *times = dispatcher->times;

	if (times->slice != slice->serial || memcmp(times->views, views, sizeof(views)) != 0)
	{
		times->slice = 0;
		work_out_times(times, rule, slice);
		times->slice = slice->serial;
		memcpy(times->views, views, sizeof(views));
	}
	return times;
}

EQL_INLINE EqlTime
clock_after(const EqlRule *rule, const EqlStreamTimes *times, int position)
{
	EqlTime mark = EQL_MAX(rule->event_clock->mark, times->marks[position]);
	EqlTime least = rule->started ? rule->now : NO_MARK + 1; /* a flush has put it ahead */

	return EQL_MAX(mark - rule->options.lateness, least);
}

EqlReading
eql_event_clock_read(const EqlRule *rule, EqlDispatcher *dispatcher)
{
	const EqlStreamTimes *times = times_of(rule, dispatcher);

	return (EqlReading){times->marks[dispatcher->slice->count - 1], times->last_arrival};
}

EqlTime
eql_event_clock_quiet_until(const EqlRule *rule, EqlReading reading)
{
	if (!rule->started || rule->event_clock->mark < reading.mark)
		return EQL_LONG_AGO;
	return rule->timers.earliest == EQL_NEVER ? EQL_NEVER
											  : rule->timers.earliest + rule->options.lateness;
}

void
eql_event_clock_catch_up(EqlRule *rule, EqlReading reading)
{
	EqlEventClock *clock = rule->event_clock;

	clock->mark = EQL_MAX(clock->mark, reading.mark);
	clock->last_arrival = reading.last_arrival;
	rule->now = EQL_MAX(rule->now, clock->mark - rule->options.lateness);
}

/* The engine cuts slices so that "idle" can only have passed before their first event. */
void
eql_event_clock_begin(EqlRule *rule, EqlDispatcher *dispatcher)
{
	EqlEventClock *clock = rule->event_clock;
	const EqlSlice *slice = dispatcher->slice;
	const EqlStreamTimes *times = times_of(rule, dispatcher);

	dispatcher->reorders = true;
	if (times->last_arrival == EQL_NEVER)
		return;
	clock->mark = mark_at(rule, eql_arrival(slice, 0));
	clock->last_arrival = times->last_arrival;
	if (rule->started && rule->options.lateness == 0 && times->first >= clock->mark)
	{
		dispatcher->reorders = false;
		dispatcher->instants = times->times;
	}
	if (rule->started || times->least >= clock->earliest)
		return;
	for (int position = 0; position < slice->count; position++)
	{
		EqlTime time = times->times[position];

		if (!is_too_early(time, eql_arrival(slice, position)) &&
			time >= clock_after(rule, times, position))
			clock->earliest = EQL_MIN(clock->earliest, time);
	}
}

static void
reject(EqlRule *rule, const EqlDispatcher *dispatcher, const EqlPick *pick, EqlRejection reason)
{
	const EqlStream *stream = pick->port->layout->stream;
	const EqlView *view = pick->port->route->view;
	bool wanted = false;

	for (const EqlPick *each = pick; each; each = eql_next_pick(dispatcher, each))
		wanted |= each->passed != 0 || each->port->wants_all;
	if (!wanted || rule->muted || rule->sink->rejected == NULL)
		return;

	size_t size = sizeof(EqlDatum) * (size_t) stream->ncolumns;
	EqlDatum *event = eql_alloc(rule->heap, size);

	for (int i = 0; i < stream->ncolumns; i++)
	{
		const EqlChunkColumn *column = eql_view_column(view, stream, i);

		event[i] =
			column ? eql_chunk_datum(column, view->first + pick->row) : eql_scalar_datum(EQL_NULL);
	}
	event[stream->ts].value.i = dispatcher->times->times[pick->position];
	rule->sink->rejected(rule->sink, rule->options.owner, reason, stream, event);
	eql_free(rule->heap, event, size);
}

void
eql_event_clock_take(EqlRule *rule, EqlDispatcher *dispatcher, const EqlPick *pick)
{
	const EqlStreamTimes *times = dispatcher->times;
	EqlTime arrival = eql_arrival(dispatcher->slice, pick->position);
	EqlTime clock = clock_after(rule, times, pick->position);
	EqlTime time = times->times[pick->position];

	if (pick->port->layout->stream->ts < 0)
		time = EQL_MAX(mark_at(rule, arrival), times->marks[pick->position]);
	else if (time < clock || is_too_early(time, arrival))
	{
		reject(rule, dispatcher, pick, time < clock ? EQL_REJECT_LATE : EQL_REJECT_FUTURE);
		return;
	}
	rule->work = 0;

	bool is_due = run_until(rule, clock) && time <= clock;

	for (; pick; pick = eql_next_pick(dispatcher, pick))
	{
		const EqlValue *event = dispatcher->values.items + pick->values;

		if (is_due)
		{
			eql_deliver(pick->port, event, pick->passed);
			continue;
		}

		Waiting *waiting = add_waiting(rule, pick->port, pick->passed);

		eql_copy_values(waiting->values, event, eql_width(pick->port->layout));
		eql_timer_add(rule->event_clock->lane, &waiting->timer, time);
	}
}

void
eql_event_clock_end(EqlRule *rule, const EqlDispatcher *dispatcher)
{
	EqlEventClock *clock = rule->event_clock;

	clock->mark = EQL_MAX(clock->mark, dispatcher->times->marks[dispatcher->slice->count - 1]);
	run_until(rule, clock->mark - rule->options.lateness);
}

void
eql_event_clock_advance(EqlRule *rule, EqlTime now)
{
	run_until(rule, mark_at(rule, now) - rule->options.lateness);
}

EqlTime
eql_event_clock_next_due(const EqlRule *rule)
{
	const EqlEventClock *clock = rule->event_clock;
	EqlTime due = rule->started ? rule->timers.earliest : clock->earliest;

	if (due == EQL_NEVER || clock->mark == NO_MARK)
		return EQL_NEVER;

	EqlTime mark = due + rule->options.lateness;

	if (mark <= clock->mark)
		return clock->last_arrival;
	if (rule->options.idle == 0)
		return EQL_NEVER;
	if (rule->dozing) /* its mark may move up to the timer meanwhile */
		return clock->last_arrival + rule->options.idle;
	return EQL_MAX(clock->last_arrival + EQL_MAX(rule->options.idle, mark - clock->mark), mark);
}

void
eql_event_clock_assign(EqlRule *rule, int variable, EqlValue value, EqlTime now)
{
	Waiting *waiting = add_waiting(rule, NULL, (uint64_t) variable);

	waiting->values[0] = value;
	eql_timer_add(rule->event_clock->lane, &waiting->timer, mark_at(rule, now));
}

void
eql_event_clock_flush(EqlRule *rule, EqlTime now)
{
	run_until(rule, mark_at(rule, now));
}

void
eql_event_clock_finish(EqlRule *rule)
{
	EqlEventClock *clock = rule->event_clock;

	EQL_LIST_EACH(Waiting, waiting, link, &clock->waiting)
		clock->mark = EQL_MAX(clock->mark, waiting->timer.due);
	run_until(rule, clock->mark);
}

static void
transfer_waiting(EqlRule *rule, Waiting *waiting, EqlArchive *archive)
{
	int number = waiting && waiting->port ? waiting->port->number : -1;

	number = (int) eql_transfer_int(archive, number, -1, rule->ports.count - 1);

	EqlPort *port = number < 0 ? NULL : rule->ports.items[number];
	int64_t most = port ? (int64_t) port->sources : rule->plan->variables.count - 1;
	uint64_t passed =
		(uint64_t) eql_transfer_int(archive, waiting ? (int64_t) waiting->passed : 0, 0, most);

	EQL_ARCHIVE_CHECK(archive, port == NULL || (eql_is_subset(passed, port->sources) &&
												(passed || port->wants_all || port->is_keyed)));
	waiting = waiting ? waiting : add_waiting(rule, port, passed);
	if (port)
		eql_transfer_event(archive, port->layout, waiting->values);
	else
		eql_transfer_value(archive, rule->plan->variables.items[passed].type, waiting->values);
	eql_transfer_timer(archive, rule->event_clock->lane, &waiting->timer);
	EQL_ARCHIVE_CHECK(archive,
					  eql_timer_is_set(&waiting->timer) && waiting->timer.due <= EQL_MAX_TIME);
}

void
eql_event_clock_transfer(EqlRule *rule, EqlArchive *archive)
{
	EqlEventClock *clock = rule->event_clock;
	size_t count = eql_transfer_count(archive, eql_list_length(&clock->waiting));

	clock->mark = eql_transfer_instant(archive, clock->mark);
	clock->last_arrival = eql_transfer_instant(archive, clock->last_arrival);
	if (eql_transfer_bool(archive, clock->earliest != EQL_NEVER))
		clock->earliest = eql_transfer_instant(archive, clock->earliest);
	rule->started = eql_transfer_bool(archive, rule->started);
	EQL_LIST_EACH(Waiting, waiting, link, &clock->waiting)
		transfer_waiting(rule, waiting, archive);
	for (size_t n = 0; eql_loading(archive) && n < count; n++)
		transfer_waiting(rule, NULL, archive);
}
