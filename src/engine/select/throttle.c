/*
 * throttle.c
 *	  Passing on the first, the last or all of a period's rows.
 */
#include "engine/select/emit.h"

typedef struct EqlThrottler
{
	EqlEmitter *emitter;
	EqlRunner *runner;
	EqlThrottle kind;
	size_t offset;
	EqlLane *lane;
	bool of_batches; /* its rows come as batches end, and are about the time before that */
	bool is_open;    /* FIRST with no groups: the period's first update is under way */
} EqlThrottler;

/* The timer is set from the period's first row. */
typedef struct State
{
	EqlTimer timer;
	EqlMap kept; /* FIRST and LAST: a row for each identity */
	EqlList list;
	EqlRing all;
} State;

void
eql_throttle(EqlThrottler *throttler, const EqlValue *row)
{
	EqlEmitter *emitter = throttler->emitter;
	EqlRule *rule = throttler->runner->rule;
	State *state = eql_state(throttler->runner, throttler->offset);
	const EqlValue *identity = row + emitter->identity_at;
	int width = emitter->row.count;

	if (!eql_timer_is_set(&state->timer))
		eql_timer_set(throttler->lane, &state->timer,
					  eql_schedule_next(&throttler->runner->query->period, &rule->zone,
										rule->now - throttler->of_batches));
	if (throttler->kind == EQL_THROTTLE_ALL)
	{
		eql_copy_values(eql_ring_push(rule->heap, &state->all, width), row, width);
		return;
	}

	EqlKeptRow *kept = eql_map_find(&state->kept, emitter->by_identity, identity);

	if (throttler->kind == EQL_THROTTLE_FIRST && (kept == NULL || throttler->is_open))
	{
		throttler->is_open = emitter->by_identity.nkeys == 0;
		eql_emitter_pass(emitter, row);
	}
	if (kept == NULL)
	{
		kept = eql_map_add(rule->heap, &state->kept, emitter->by_identity, identity);
		eql_list_append(&state->list, &kept->link);
	}
	eql_copy_values(kept->row, row, width);
}

/*
 * A group's last word is how it stands at the period's end, so one that fails HAVING has none. A
 * first row that has been taken back makes room for another.
 */
void
eql_throttle_withdraw(EqlThrottler *throttler, const EqlValue *identity)
{
	EqlMapShape shape = throttler->emitter->by_identity;
	State *state = eql_state(throttler->runner, throttler->offset);

	if ((throttler->kind != EQL_THROTTLE_LAST && !throttler->emitter->retracts) ||
		throttler->runner->query->shape != EQL_SHAPE_GROUPS)
		return;

	EqlKeptRow *kept = eql_map_find(&state->kept, shape, identity);

	if (kept == NULL)
		return;
	eql_list_remove(&state->list, &kept->link);
	eql_map_remove(throttler->runner->heap, &state->kept, shape, kept);
}

void
eql_throttle_end_update(EqlThrottler *throttler)
{
	throttler->is_open = false;
}

static void
stop(void *context, void *state_)
{
	const EqlThrottler *throttler = context;
	State *state = state_;

	eql_timer_cancel(&state->timer);
	eql_map_clear(throttler->runner->heap, &state->kept, throttler->emitter->by_identity);
	eql_ring_clear(throttler->runner->heap, &state->all, throttler->emitter->row.count);
	state->list = (EqlList){};
}

static void
end_period(void *context, EqlTimer *timer)
{
	EqlThrottler *throttler = context;
	EqlEmitter *emitter = throttler->emitter;
	State *state = EQL_CONTAINER(State, timer, timer);

	if (throttler->kind == EQL_THROTTLE_LAST)
		EQL_LIST_EACH(EqlKeptRow, kept, link, &state->list)
			eql_emitter_pass(emitter, kept->row);
	for (uint32_t n = 0; n < state->all.count; n++)
		eql_emitter_pass(emitter, eql_ring_at(&state->all, emitter->row.count, n));
	stop(throttler, state);
	eql_emit_end(emitter);
}

static bool
is_idle(void *context, const void *state)
{
	return !eql_timer_is_set(&((const State *) state)->timer);
}

static void
transfer(void *context, void *state_, EqlArchive *archive)
{
	const EqlThrottler *throttler = context;
	EqlEmitter *emitter = throttler->emitter;
	State *state = state_;

	eql_transfer_timer(archive, throttler->lane, &state->timer);
	eql_emitter_transfer_kept(emitter, &state->kept, &state->list, archive);
	eql_transfer_rows(archive, throttler->runner->heap, &state->all, emitter->row.types,
					  emitter->row.count);
}

EqlThrottler *
eql_throttler_build(EqlEmitter *emitter, EqlThrottle kind)
{
	static const EqlPartMethods methods = {.stop = stop, .is_idle = is_idle, .transfer = transfer};
	EqlRunner *runner = emitter->runner;
	EqlThrottler *throttler = EQL_NEW(runner->heap, EqlThrottler);

	throttler->emitter = emitter;
	throttler->runner = runner;
	throttler->kind = kind;
	throttler->offset = eql_add_part(runner, &methods, throttler, sizeof(State));
	throttler->of_batches = runner->query->window.schedule.period != 0;
	throttler->lane =
		eql_lane(runner, throttler->of_batches ? EQL_PHASE_PERIOD_OF_BATCHES : EQL_PHASE_PERIOD,
				 end_period, throttler);
	return throttler;
}
