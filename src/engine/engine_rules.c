/*
 * engine_rules.c
 *	  The calls of engine.h that concern one rule.
 */
#include "engine/alarm.h"
#include "engine/event_clock.h"
#include "engine/internal.h"
#include "engine/table.h"

typedef struct Creation
{
	EqlEngine *engine;
	EqlHeap *heap;
	const EqlPlan *plan;
	const EqlRuleOptions *options;
	EqlRule *rule;
} Creation;

/* The values that the dispatcher needs for one event of the stream. */
static int
room_for_event(const EqlRule *rule, int32_t stream)
{
	int room = 0;

	EQL_EACH(port, rule->ports)
		if ((*port)->layout->stream->id == stream)
			room += eql_width((*port)->layout) + (int) (sizeof(EqlPick) / sizeof(EqlValue));
	return room;
}

static void
create(void *argument)
{
	Creation *creation = argument;
	EqlEngine *engine = creation->engine;
	EqlRule *rule = creation->rule = EQL_NEW(creation->heap, EqlRule);

	rule->heap = creation->heap;
	rule->heap->limit = creation->options->memory_limit;
	rule->host = engine->host;
	rule->symbols = &engine->symbols;
	rule->engine = engine;
	rule->sink = engine->sink;
	rule->plan = creation->plan;
	rule->options = *creation->options;
	rule->work_limit = rule->options.work_limit ? rule->options.work_limit : UINT64_MAX;
	rule->zone = (EqlZone){.host = engine->host, .handle = rule->options.zone};
	eql_timers_init(&rule->timers, rule->heap);
	eql_rule_build(rule);
	EQL_EACH(port, rule->ports)
	{
		(*port)->route = eql_router_route(&engine->router, (*port)->layout->stream->id);
		engine->widest = EQL_MAX(engine->widest, room_for_event(rule, (*port)->layout->stream->id));
	}

	/* So that waking the rule never needs memory. */
	EQL_RESERVE(engine->heap, engine->wakes.stragglers, engine->nrules + 1);
}

static bool
has_idle_clock(const EqlRule *rule)
{
	return rule->event_clock && rule->options.idle;
}

EqlRule *
eql_rule_create(EqlEngine *engine, const EqlPlan *plan, const EqlRuleOptions *options)
{
	Creation creation = {engine, eql_heap_create(engine->host), plan, options, NULL};

	if (!eql_try(engine->host, create, &creation))
	{
		eql_heap_destroy(creation.heap);
		eql_fail_again(engine->host);
	}
	eql_list_append(&engine->rules, &creation.rule->link);
	engine->nrules++;
	if (has_idle_clock(creation.rule) &&
		(engine->idle_clocks++ == 0 || options->idle < engine->least_idle))
		engine->least_idle = options->idle;
	eql_router_invalidate(&engine->router);
	return creation.rule;
}

void
eql_rule_drop(EqlRule *rule)
{
	EqlEngine *engine = rule->engine;

	eql_timer_cancel(&rule->wake);
	eql_list_remove(&engine->rules, &rule->link);
	engine->nrules--;
	engine->idle_clocks -= has_idle_clock(rule);
	eql_router_invalidate(&engine->router);
	eql_heap_destroy(rule->heap);
}

static void
start(EqlRule *rule, void *now)
{
	if (rule->event_clock == NULL)
		eql_rule_begin(rule, *(const EqlTime *) now);
}

void
eql_rule_start(EqlRule *rule, EqlTime now)
{
	eql_engine_run(rule, start, &now);
}

/* The events of the rule's streams that the engine has ever had. */
static uint64_t
stream_events(const EqlRule *rule)
{
	uint64_t events = 0;

	for (int i = 0; i < rule->ports.count; i++)
	{
		const EqlRoute *route = rule->ports.items[i]->route;
		int first = 0;

		while (rule->ports.items[first]->route != route)
			first++;
		events += first == i ? route->events : 0;
	}
	return events;
}

static uint64_t
events_in(const EqlRule *rule)
{
	return rule->events_in + (rule->active ? stream_events(rule) : 0);
}

void
eql_rule_set_active(EqlRule *rule, bool active)
{
	if (active == rule->active || rule->failed)
		return;
	eql_rouse(rule);
	rule->events_in += active ? -stream_events(rule) : stream_events(rule);
	rule->active = active;
	eql_timer_cancel(&rule->wake);
	eql_engine_schedule(rule);
}

void
eql_rule_set_muted(EqlRule *rule, bool muted)
{
	rule->muted = muted;
}

void
eql_rule_advance(EqlRule *rule, EqlTime now)
{
	eql_engine_run(rule, eql_engine_advance_rule, &now);
}

typedef struct Assignment
{
	int variable;
	EqlDatum value;
	EqlTime now;
} Assignment;

static void
assign(EqlRule *rule, void *argument)
{
	Assignment *assignment = argument;
	EqlType type = rule->plan->variables.items[assignment->variable].type;
	EqlValue value = eql_value_of(rule->symbols, type, assignment->value);

	if (rule->event_clock)
		eql_event_clock_assign(rule, assignment->variable, value, assignment->now);
	eql_engine_advance_rule(rule, &assignment->now);
	if (rule->event_clock == NULL)
		eql_rule_assign(rule, assignment->variable, value);
}

void
eql_rule_set_variable(EqlRule *rule, int variable, EqlDatum value, EqlTime now)
{
	eql_engine_run(rule, assign, &(Assignment){variable, value, now});
}

static void
flush(EqlRule *rule, void *now)
{
	if (rule->event_clock)
		eql_event_clock_flush(rule, *(const EqlTime *) now);
}

void
eql_rule_flush(EqlRule *rule, EqlTime now)
{
	eql_engine_run(rule, flush, &now);
}

static void
finish(EqlRule *rule, void *argument)
{
	if (rule->event_clock)
		eql_event_clock_finish(rule);
}

void
eql_rule_finish(EqlRule *rule)
{
	eql_engine_run(rule, finish, NULL);
}

static void
inherit(EqlRule *rule, void *argument)
{
	const EqlRule *from = argument;

	if (from->failed)
		return;
	eql_tables_inherit(rule, from);
	eql_alarms_inherit(rule, from);
}

void
eql_rule_inherit(EqlRule *rule, EqlRule *from)
{
	eql_engine_run(rule, inherit, from);
}

typedef struct Keys
{
	const EqlText *items;
	int count;
} Keys;

static void
set_alarms(EqlRule *rule, void *argument)
{
	const Keys *keys = argument;

	eql_alarms_set(rule, keys->items, keys->count);
}

void
eql_rule_set_alarms(EqlRule *rule, const EqlText *keys, int count)
{
	eql_engine_run(rule, set_alarms, &(Keys){keys, count});
}

static void
clear_departed(EqlRule *rule, void *argument)
{
	eql_alarms_reset_departed(rule);
}

void
eql_rule_clear_departed(EqlRule *rule)
{
	eql_engine_run(rule, clear_departed, NULL);
}

EqlRuleStats
eql_rule_stats(EqlRule *rule)
{
	eql_rouse(rule);
	return (EqlRuleStats){events_in(rule), rule->heap->size, rule->now};
}

typedef struct Walk
{
	EqlRule *rule;
	EqlArchive archive;
} Walk;

static void
walk(void *argument)
{
	EqlRule *rule = ((Walk *) argument)->rule;
	EqlArchive *archive = &((Walk *) argument)->archive;

	eql_rouse(rule);
	archive->symbols = rule->symbols;
	archive->heap = eql_heap_create(rule->host);
	eql_archive_begin(archive);
	rule->events_in += eql_transfer_count(archive, events_in(rule)) - events_in(rule);
	eql_rule_transfer(rule, archive);
	eql_archive_end(archive);
}

static bool
try_walk(EqlRule *rule, EqlArchive archive)
{
	Walk argument = {rule, archive};
	uint64_t work_limit = rule->work_limit;

	/* A state is the work of many events. */
	rule->work_limit = UINT64_MAX;

	bool done = eql_try(rule->host, walk, &argument);

	rule->work_limit = work_limit;
	if (argument.archive.heap)
		eql_heap_destroy(argument.archive.heap);
	return done;
}

void
eql_rule_save(EqlRule *rule, void (*piece)(void *context, EqlText bytes), void *context)
{
	if (!try_walk(rule, (EqlArchive){.mode = EQL_ARCHIVE_SAVE, .put = piece, .context = context}))
		eql_fail_again(rule->host);
}

bool
eql_rule_load(EqlRule *rule, EqlText (*next)(void *context), void *context)
{
	rule->failed =
		!try_walk(rule, (EqlArchive){.mode = EQL_ARCHIVE_LOAD, .get = next, .context = context});
	return !rule->failed;
}
