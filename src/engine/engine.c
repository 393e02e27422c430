/*
 * engine.c
 *	  Feeding and advancing all rules, keeping their failures apart, and collecting symbols.
 */
#include "engine/event_clock.h"
#include "engine/internal.h"

#define FIRST_COLLECTION ((size_t) 4 * 1024 * 1024)

/* Slices shrink while they take more memory than these. */
#define FIRST_SLICE_ROWS 64
#define SLICE_SYMBOL_BYTES ((size_t) 8 * 1024 * 1024)
#define SLICE_VALUES (2 * 1024 * 1024)
#define SLICE_HITS (1024 * 1024)

/* And they grow to this many rows for each rule that an index finds. */
#define ROWS_PER_RULE 32

EqlEngine *
eql_engine_create(EqlHost *host, EqlSink *sink)
{
	EqlHeap *heap = eql_heap_create(host);
	EqlEngine *engine = EQL_NEW(heap, EqlEngine);

	engine->host = host;
	engine->sink = sink;
	engine->heap = engine->symbols.heap = engine->router.heap = heap;
	engine->collect_at = FIRST_COLLECTION;
	engine->slice_rows = FIRST_SLICE_ROWS;
	engine->widest = 1;
	engine->dispatcher.router = &engine->router;
	engine->dispatcher.slice = &engine->slice;
	engine->slice = (EqlSlice){.heap = heap, .symbols = &engine->symbols};
	eql_timers_init(&engine->wakes, heap);
	engine->wake_lane = eql_timers_add_lane(&engine->wakes, EQL_PHASE_TIMER, NULL, NULL);
	return engine;
}

void
eql_engine_destroy(EqlEngine *engine)
{
	EQL_LIST_EACH(EqlRule, rule, link, &engine->rules)
		eql_heap_destroy(rule->heap);
	eql_router_invalidate(&engine->router);
	eql_heap_destroy(engine->heap);
}

void
eql_engine_schedule(EqlRule *rule)
{
	EqlTime due = rule->event_clock ? eql_event_clock_next_due(rule) : rule->timers.earliest;

	if (!rule->active || due >= (eql_timer_is_set(&rule->wake) ? rule->wake.due : EQL_NEVER))
		return;
	eql_timer_cancel(&rule->wake);
	eql_timer_add(rule->engine->wake_lane, &rule->wake, due);
}

typedef struct Round
{
	EqlEngine *engine;
	EqlRule *const *rules;
	int count;
	EqlRuleBody body;
	void *argument;
} Round;

static void
run_round(void *argument)
{
	Round *round = argument;

	for (; round->count > 0; round->rules++, round->count--)
	{
		EqlRule *rule = round->engine->running = *round->rules;

		if (rule->failed)
			continue;
		eql_rouse(rule);
		rule->work = 0;
		rule->fresh_bytes = 0;
		round->body(rule, round->argument);
		eql_engine_schedule(rule);
	}
}

void
eql_engine_run_each(EqlEngine *engine, EqlRule *const *rules, int count, EqlRuleBody body,
					void *argument)
{
	Round round = {engine, rules, count, body, argument};

	while (round.count > 0 && !eql_try(engine->host, run_round, &round))
	{
		EqlRule *rule = *round.rules;
		EqlError error = engine->host->error;

		engine->running = NULL;
		eql_rule_set_active(rule, false);
		rule->failed = true;
		eql_router_invalidate(&engine->router);
		engine->sink->failed(engine->sink, rule->options.owner, &error);
	}
	engine->running = NULL;
}

void
eql_engine_run(EqlRule *rule, EqlRuleBody body, void *argument)
{
	eql_engine_run_each(rule->engine, &rule, 1, body, argument);
}

/* Here a rule's strings can be counted, so here they are held against its limit. */
static void
mark(EqlRule *rule, void *argument)
{
	EqlArchive archive = {.mode = EQL_ARCHIVE_MARK, .symbols = rule->symbols, .heap = rule->heap};

	eql_archive_begin(&archive);
	eql_rule_transfer(rule, &archive);
	eql_heap_check_limit(rule->heap, archive.symbol_bytes);
	EQL_EACH(symbol, rule->pinned)
		eql_transfer_value(&archive, EQL_TYPE_TEXT, symbol);
}

void
eql_engine_collect(EqlEngine *engine)
{
	uint64_t stamp = engine->symbols.last_stamp + 1;
	size_t state_bytes = 0;

	EQL_LIST_EACH(EqlRule, rule, link, &engine->rules)
	{
		eql_engine_run(rule, mark, NULL);
		state_bytes += rule->heap->size;
	}
	eql_symbols_sweep(&engine->symbols, stamp);
	eql_slice_forget_words(&engine->slice);
	if (engine->router.learnt > 0)
		eql_router_invalidate(&engine->router);

	/* Marking reads all state, so let garbage grow in proportion to that too. */
	engine->collect_at = EQL_MAX(2 * engine->symbols.bytes + state_bytes / 4, FIRST_COLLECTION);
}

static void
tidy(EqlEngine *engine)
{
	if (engine->symbols.bytes >= engine->collect_at)
		eql_engine_collect(engine);
}

static bool
repeats_a_stream(const EqlChunk *chunk)
{
	for (int i = 1; i < chunk->sections.count; i++)
		for (int j = 0; j < i; j++)
			if (chunk->sections.items[i].stream == chunk->sections.items[j].stream)
				return true;
	return false;
}

static int
next_slice_rows(const EqlEngine *engine, int from, int most)
{
	const EqlTime *arrivals = engine->slice.arrivals;
	int rows = EQL_MIN(most, EQL_MIN(engine->slice_rows, 1 + SLICE_VALUES / engine->widest));

	/* Among other streams' events, a rule's first may come at any instant. */
	EqlTime span = engine->slice.chunk->order ? 1 : engine->least_idle;

	for (int n = 1; arrivals && engine->idle_clocks && n < rows; n++)
		if (arrivals[from + n] - arrivals[from] >= span)
			return n;
	return rows;
}

static int
best_slice_rows(const EqlRouter *router)
{
	int64_t rows = (int64_t) ROWS_PER_RULE * (router->touched.count - router->scanning);

	return (int) EQL_MIN(EQL_MAX(rows, EQL_SLICE_ROWS), EQL_LONG_SLICE_ROWS);
}

static void
dispatch(EqlRule *rule, void *dispatcher)
{
	eql_dispatch_slice(dispatcher, rule);
}

/* To one rule, or with NULL to all that are active. */
static void
feed(EqlEngine *engine, EqlRule *only, const EqlChunk *chunk, int from, int to, EqlTime arrival,
	 const EqlTime *arrivals)
{
	EqlSlice *slice = &engine->slice;
	EqlRouter *router = &engine->router;

	/* A route has one view in a slice, but a stream that gained a column has two sections. */
	bool singly = repeats_a_stream(chunk);

	eql_slice_open(slice, chunk, from);
	slice->arrival = arrival;
	slice->arrivals = arrivals;
	for (; from < to; from += slice->count)
	{
		size_t before = engine->symbols.bytes;

		eql_slice_next(slice, next_slice_rows(engine, from, singly ? 1 : to - from));
		eql_dispatch_make_room(&engine->dispatcher);
		if (only)
			eql_router_run_for(router, only, slice);
		else
			eql_router_run(router, &engine->rules, slice);
		eql_doze_begin_slice(&engine->dispatcher);
		eql_engine_run_each(engine, router->touched.items, router->touched.count, dispatch,
							&engine->dispatcher);
		eql_doze_end_slice(&engine->dispatcher);
		if (engine->symbols.bytes - before > SLICE_SYMBOL_BYTES || router->hits.count > SLICE_HITS)
			engine->slice_rows = EQL_MAX(slice->count / 4, 1);
		else
			engine->slice_rows =
				EQL_MIN(EQL_MAX(engine->slice_rows, slice->count * 2), best_slice_rows(router));
		tidy(engine);
		engine->host->methods->check_interrupts(engine->host);
	}
}

void
eql_engine_feed(EqlEngine *engine, const EqlChunk *chunk, int from, int to, EqlTime arrival,
				const EqlTime *arrivals)
{
	feed(engine, NULL, chunk, from, to, arrival, arrivals);
}

void
eql_rule_feed(EqlRule *rule, const EqlChunk *chunk, EqlTime arrival)
{
	feed(rule->engine, rule, chunk, 0, chunk->rows, arrival, NULL);
}

void
eql_engine_advance_rule(EqlRule *rule, void *now)
{
	if (rule->event_clock)
		eql_event_clock_advance(rule, *(const EqlTime *) now);
	else
		eql_rule_reach(rule, *(const EqlTime *) now);
}

void
eql_engine_advance(EqlEngine *engine, EqlTime now)
{
	for (EqlTimer *wake;
		 now >= engine->wakes.earliest && (wake = eql_timers_first(&engine->wakes, now));)
	{
		eql_timer_cancel(wake);
		eql_engine_run(EQL_CONTAINER(EqlRule, wake, wake), eql_engine_advance_rule, &now);
		tidy(engine);
	}
}

EqlTime
eql_engine_next_due(const EqlEngine *engine)
{
	return engine->wakes.earliest;
}

void *
eql_engine_running(const EqlEngine *engine)
{
	const EqlRule *rule = engine->running;

	return rule ? rule->options.owner : NULL;
}

size_t
eql_engine_shared_bytes(const EqlEngine *engine)
{
	return engine->heap->size + (engine->router.index_heap ? engine->router.index_heap->size : 0);
}
