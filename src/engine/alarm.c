/*
 * alarm.c
 *	  Raising and clearing.
 *
 * A key has a state while its alarm is active or about to be. The timer runs while the condition
 * for a change holds, and a reading for which it is false stops the timer.
 *
 * With a category, a key belongs to the asset of its latest reading, and is reset when that leaves.
 */
#include "engine/alarm.h"
#include "engine/block.h"
#include "engine/index.h"
#include "engine/outlet.h"

/* The row of a change. */
enum
{
	KEY,
	CHANGE,
	SELECTED
};

typedef struct State
{
	EqlLink link;
	EqlTimer timer;
	EqlMember member; /* under its asset, if that is known */
	bool is_active;
	bool is_confirmed; /* while the active keys are being set */
	EqlValue selected[];
} State;

typedef struct EqlAlarms
{
	EqlRunner *runner;
	const EqlCode *key;
	const EqlCode *asset;         /* or NULL */
	const EqlCode *conditions[2]; /* for a change, by whether the alarm is active */
	EqlTime delays[2];
	EqlLane *lanes[2];
	EqlValue changes[2];
	EqlTuple select;
	EqlValue *row;
	EqlMapShape shape;
	EqlMap map;
	EqlList states;
	EqlIndex by_asset;
} EqlAlarms;

static State *
add_state(EqlAlarms *alarms, EqlValue key)
{
	State *state = eql_map_add(alarms->runner->heap, &alarms->map, alarms->shape, &key);

	eql_copy_values(state->selected, eql_null_row, alarms->select.count);
	eql_list_append(&alarms->states, &state->link);
	return state;
}

static EqlValue
asset_of(const State *state)
{
	return state->member.bucket ? *eql_map_key(eql_index_shape(1), state->member.bucket) : EQL_NULL;
}

/* The index keeps the order of the list, which is what a saved state has. */
static void
set_asset(EqlAlarms *alarms, State *state, EqlValue asset)
{
	if (asset.i == asset_of(state).i)
		return;
	eql_index_remove(alarms->runner->heap, &alarms->by_asset, 1, &state->member);
	if (eql_is_null(asset))
		return;
	eql_index_add(alarms->runner->heap, &alarms->by_asset, &asset, 1, &state->member);
	eql_list_remove(&alarms->states, &state->link);
	eql_list_append(&alarms->states, &state->link);
}

static void
drop_state(EqlAlarms *alarms, State *state)
{
	set_asset(alarms, state, EQL_NULL);
	eql_timer_cancel(&state->timer);
	eql_list_remove(&alarms->states, &state->link);
	eql_map_remove(alarms->runner->heap, &alarms->map, alarms->shape, state);
}

static void
change(EqlAlarms *alarms, State *state)
{
	EqlEmission emission = {.output = alarms->runner->query->output, .values = alarms->row};

	alarms->row[KEY] = *eql_map_key(alarms->shape, state);
	alarms->row[CHANGE] = alarms->changes[state->is_active];
	eql_copy_values(alarms->row + SELECTED, state->selected, alarms->select.count);
	state->is_active = !state->is_active;
	if (!state->is_active)
		drop_state(alarms, state);
	eql_output(alarms->runner, &emission);
}

static void
end_delay(void *alarms, EqlTimer *timer)
{
	change(alarms, EQL_CONTAINER(State, timer, timer));
}

static void
receive_reading(void *context, const EqlValue *event, uint64_t passed)
{
	EqlAlarms *alarms = context;
	EqlFrame *frame = &alarms->runner->frame;

	frame->sources[0] = event;

	EqlValue key = eql_run(alarms->key, frame);
	State *state = eql_map_find(&alarms->map, alarms->shape, &key);
	bool active = state && state->is_active;
	EqlValue holds =
		alarms->conditions[active] ? eql_run(alarms->conditions[active], frame) : eql_int(!active);

	if (state == NULL && holds.i == true)
		state = add_state(alarms, key);
	if (state && alarms->asset)
		set_asset(alarms, state, eql_run(alarms->asset, frame));
	if (holds.i == false && active)
		eql_timer_cancel(&state->timer);
	else if (holds.i == false && state)
		drop_state(alarms, state);
	if (holds.i != true)
		return;
	eql_tuple_into(&alarms->select, frame, state->selected);
	if (eql_timer_is_set(&state->timer))
		return;
	if (alarms->delays[active] == 0)
		change(alarms, state);
	else
		eql_timer_add(alarms->lanes[active], &state->timer,
					  frame->rule->now + alarms->delays[active]);
}

static void
reset(EqlAlarms *alarms, State *state)
{
	eql_work(alarms->runner->rule);
	if (state->is_active)
		change(alarms, state);
	else
		drop_state(alarms, state);
}

/* The key has place 0 in the event. */
static void
receive_reset(void *context, const EqlValue *event, uint64_t passed)
{
	EqlAlarms *alarms = context;
	State *state = eql_map_find(&alarms->map, alarms->shape, event);

	if (state)
		reset(alarms, state);
}

static bool
is_in_category(const EqlRule *rule, EqlValue asset)
{
	for (const EqlBlockRunner *block = rule->blocks;
		 block < rule->blocks + rule->plan->blocks.count; block++)
		if (block->plan->explicit_keys && eql_map_find(&block->partitions, block->shape, &asset))
			return true;
	return false;
}

void
eql_alarms_reset_departed(EqlRule *rule)
{
	if (rule->alarms == NULL || !rule->started)
		return;
	EQL_LIST_EACH(State, state, link, &rule->alarms->states)
		if (state->member.bucket && !is_in_category(rule, asset_of(state)))
			reset(rule->alarms, state);
}

/* The asset has place 0 in the event. It is NULL when all assets have been sent anew. */
static void
receive_departure(void *context, const EqlValue *event, uint64_t passed)
{
	EqlAlarms *alarms = context;

	if (eql_is_null(*event))
		eql_alarms_reset_departed(alarms->runner->rule);
	for (EqlMember *member; (member = eql_index_first(&alarms->by_asset, event, 1));)
		reset(alarms, EQL_CONTAINER(State, member, member));
}

void
eql_build_alarm(EqlRunner *runner)
{
	static const char *const changes[] = {"raise", "clear"};
	const EqlQuery *query = runner->query;
	const EqlAlarm *plan = query->alarm;
	EqlRule *rule = runner->rule;
	EqlAlarms *alarms = rule->alarms = EQL_NEW(runner->heap, EqlAlarms);

	alarms->runner = runner;
	alarms->key = eql_code(runner, plan->key);
	alarms->asset = eql_code(runner, plan->asset);
	alarms->select = eql_tuple(runner, &query->select, EQL_TUPLE_VALUES);
	alarms->row = EQL_NEW_ARRAY(runner->heap, EqlValue, SELECTED + alarms->select.count);
	alarms->shape =
		(EqlMapShape){1, sizeof(State) + sizeof(EqlValue) * (size_t) query->select.count};
	for (int active = 0; active < 2; active++)
	{
		alarms->conditions[active] = eql_code(runner, active ? plan->clear : plan->raise);
		alarms->delays[active] = active ? plan->off_delay : plan->on_delay;
		alarms->lanes[active] =
			eql_timers_add_lane(&rule->timers, EQL_PHASE_TIMER, end_delay, alarms);
		alarms->changes[active] = eql_intern(rule->symbols, eql_text(changes[active]));
		EQL_PUSH(rule->heap, rule->pinned, alarms->changes[active]);
	}
	eql_listen(runner, 0, query->sources.items[0].filter, receive_reading, alarms);
	for (int source = 1; source < query->sources.count; source++)
	{
		bool departs = plan->asset && source == query->sources.count - 1;

		eql_layout_place(runner->heap, runner->layouts[source], 0);
		eql_listen(runner, source, query->sources.items[source].filter,
				   departs ? receive_departure : receive_reset, alarms);
	}
}

static void
transfer_state(void *context, void *entry, EqlArchive *archive)
{
	EqlAlarms *alarms = context;
	State *state = entry;
	EqlValue asset = asset_of(state);

	state->is_active = eql_transfer_bool(archive, state->is_active);
	eql_transfer_timer(archive, alarms->lanes[state->is_active], &state->timer);
	eql_transfer_values(archive, alarms->select.types, state->selected, alarms->select.count);
	if (alarms->asset == NULL)
		return;
	eql_transfer_value(archive, EQL_TYPE_TEXT, &asset);
	set_asset(alarms, state, asset);
}

void
eql_alarms_transfer(EqlRule *rule, EqlArchive *archive)
{
	static const EqlType key_type = EQL_TYPE_TEXT;
	EqlAlarms *alarms = rule->alarms;

	if (alarms == NULL)
		return;

	EqlKeyed keyed = {rule->heap, alarms->shape, &key_type, transfer_state, alarms};

	eql_transfer_keyed(archive, &keyed, &alarms->map, &alarms->states);
}

/* A delay under way goes on only where the alarm's state stays as it is. */
static void
confirm(EqlAlarms *alarms, EqlValue key, EqlValue asset)
{
	State *state = eql_map_find(&alarms->map, alarms->shape, &key);

	state = state ? state : add_state(alarms, key);
	if (!state->is_active)
		eql_timer_cancel(&state->timer);
	state->is_active = state->is_confirmed = true;
	if (alarms->asset == NULL)
		return;

	const EqlAlarm *plan = alarms->runner->query->alarm;

	set_asset(alarms, state, eql_expr_equal(plan->key, plan->asset) ? key : asset);
}

static void
drop_unconfirmed(EqlAlarms *alarms)
{
	EQL_LIST_EACH(State, state, link, &alarms->states)
	{
		if (state->is_active && !state->is_confirmed)
			drop_state(alarms, state);
		else
			state->is_confirmed = false;
	}
}

void
eql_alarms_set(EqlRule *rule, const EqlText *keys, int count)
{
	if (rule->alarms == NULL)
		return;
	for (int i = 0; i < count; i++)
		confirm(rule->alarms, eql_intern(rule->symbols, keys[i]), EQL_NULL);
	drop_unconfirmed(rule->alarms);
}

void
eql_alarms_inherit(EqlRule *rule, const EqlRule *from)
{
	if (rule->alarms == NULL || from->alarms == NULL)
		return;
	EQL_LIST_EACH(State, state, link, &from->alarms->states)
		if (state->is_active)
			confirm(rule->alarms, *eql_map_key(from->alarms->shape, state), asset_of(state));
	drop_unconfirmed(rule->alarms);
}
