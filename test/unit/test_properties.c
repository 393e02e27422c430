/*
 * test_properties.c
 *	  A rule's rows depend on its events and on nothing else.
 *
 * Each rule of test/unit/rules gets random events, once plainly and then with each disturbance, on
 * either clock and with and without "latest". SEEDS=n tries more; RULE=word picks rules by name.
 */
#include <stdio.h>
#include <stdlib.h>

#include "rig.h"

#define STEPS 120
#define MAX_NEIGHBOURS 4
#define LATENESS 4 /* paces, when events are shuffled */

typedef enum Disturbance
{
	CUT = 1 << 0,
	ADVANCE = 1 << 1,
	RELOAD = 1 << 2,
	NEIGHBOURS = 1 << 3,
	COLLECT = 1 << 4,
	TWINS = 1 << 5, /* enough to give its filters an index */
	ALONE = 1 << 6,
} Disturbance;

static const struct
{
	unsigned disturbances;
	const char *name;
} variations[] = {
	{CUT, "cut into random chunks"},
	{CUT | ADVANCE, "with the clock advanced at random"},
	{RELOAD, "saved and loaded"},
	{CUT | NEIGHBOURS, "beside other rules"},
	{CUT | ADVANCE | TWINS, "beside copies of itself"},
	{CUT | TWINS | ALONE, "given some events that its copies do not get"},
	{CUT | ADVANCE | RELOAD | NEIGHBOURS | COLLECT, "with all at once, and symbols collected"},
};

typedef struct Trial
{
	TestRig rig;
	TestRandom random;
	TestRule *rule;
	TestScript script;
	EqlTime now;
	TestRule *neighbours[MAX_NEIGHBOURS];
} Trial;

/* They filter the built-in streams in the ways that an engine would share between rules. */
static const char *const neighbour_texts[] = {
	"SELECT value FROM Point WHERE tag_id = 'a' AND value > 3",
	"SELECT upper(tag_id), avg(value) FROM Point.win:time(3 sec) WHERE tag_id IN ('a', 'b') "
	"GROUP BY upper(tag_id)",
	"SELECT concat(asset_id, tag_id) FROM Point WHERE tag_id LIKE '%a%'",
	"SELECT count(*) FROM AssetEvent.win:time_batch(1 min) WHERE asset_id = 'b'",
	"SELECT a.details FROM pattern [every a = AssetEvent -> timer:interval(2 sec)]",
};

/* Ends another rule, or starts one, which may be a copy of the rule on trial. */
static void
change_a_neighbour(Trial *trial)
{
	TestRule **neighbour = &TEST_PICK(&trial->random, trial->neighbours);

	if (*neighbour)
	{
		eql_rule_drop((*neighbour)->rule);
		*neighbour = NULL;
		return;
	}
	*neighbour = test_compile(&trial->rig, test_below(&trial->random, 2)
											   ? trial->rule->text
											   : TEST_PICK(&trial->random, neighbour_texts));
	if (test_below(&trial->random, 2))
	{
		(*neighbour)->options.event_clock = trial->rule->options.event_clock;
		(*neighbour)->options.idle = trial->rule->options.idle * test_below(&trial->random, 3);
	}
	test_start(*neighbour, trial->now);
}

/* Into a new engine, where symbols get other numbers. */
static void
reload(Trial *trial)
{
	TestPieces pieces = test_save(trial->rule);

	eql_engine_destroy(trial->rig.engine);
	trial->rig.engine = NULL;
	memset(trial->neighbours, 0, sizeof(trial->neighbours));
	if (!test_load(trial->rule, pieces))
		eql_fail_again(&trial->rig.core.host);
}

static void
disturb(Trial *trial, unsigned disturbances, EqlTime next)
{
	TestRandom *random = &trial->random;

	while ((disturbances & ADVANCE) && test_below(random, 3))
	{
		trial->now += (next - trial->now) * test_below(random, 5) / 4;
		eql_engine_advance(trial->rig.engine, trial->now);
	}
	if ((disturbances & RELOAD) && !trial->rule->failed && test_below(random, 2))
		reload(trial);
	if (disturbances & NEIGHBOURS)
		change_a_neighbour(trial);
	if ((disturbances & COLLECT) && test_below(random, 2))
		eql_engine_collect(trial->rig.engine);
}

static void
play(Trial *trial, unsigned disturbances, const TestStep *steps, int count)
{
	bool alone = (disturbances & ALONE) && steps->stream && test_below(&trial->random, 2);

	if (alone)
		eql_rule_feed(trial->rule->rule, test_chunk(&trial->rig, steps, 1), steps->at);
	test_play(trial->rule, steps + alone, count - alone);
}

/* The seed decides the options and the events, so that these are the same in all variations. */
static void
run(Trial *trial, const char *text, int seed, unsigned disturbances)
{
	/* In mid-run the clocks go forward, or back, or the working day ends. */
	static const EqlTime starts[] = {INT64_C(1806195600) * EQL_SECOND,
									 INT64_C(1824944400) * EQL_SECOND, TEST_EPOCH + 17 * EQL_HOUR};

	*trial = (Trial){.random = {seed}};
	test_rig_init(&trial->rig);

	TestRule *rule = trial->rule = test_compile(&trial->rig, text);

	rule->options.zone = &test_zone_berlin;
	rule->options.latest = seed & 1;
	rule->options.event_clock = seed & 2;
	if (rule->options.event_clock)
	{
		rule->options.lateness = test_below(&trial->random, 3) * 2 * rule->pace;
		rule->options.idle = test_below(&trial->random, 2) * 3 * rule->pace;
	}
	trial->now = starts[seed % EQL_LENGTH(starts)] - STEPS / 2 * rule->pace;
	trial->script = test_random_script(rule, &trial->random, trial->now, STEPS);
	test_start(rule, trial->now);
	for (int i = 0; (disturbances & TWINS) && i < 2; i++)
		test_start(test_compile(&trial->rig, text), trial->now);
	for (int done = 0, count; done < trial->script.count; done += count)
	{
		int most = !disturbances ? 1 : disturbances & CUT ? 1 << test_below(&trial->random, 7) : 8;

		count = 1 + test_below(&trial->random, EQL_MIN(most, trial->script.count - done));
		disturb(trial, disturbances, trial->script.items[done].at);
		play(trial, disturbances, trial->script.items + done, count);
		trial->now = trial->script.items[done + count - 1].at;
	}
	if (rule->options.event_clock && !rule->failed)
		eql_rule_finish(rule->rule);
	eql_buffer_append(trial->rig.heap, &rule->rows, eql_buffer_text(&rule->rejected));
}

static void
note_difference(const char *expected, const char *got)
{
	size_t same = 0;

	for (size_t i = 0; expected[i] && expected[i] == got[i]; i++)
		if (expected[i] == '\n')
			same = i + 1;
	test_note("the plain run goes on:\n%.200s\nbut this one:\n%.200s", expected + same, got + same);
}

/* Adds the number of rows to *nrows. */
static bool
is_steady(const char *text, int seed, int *nrows)
{
	static Trial plain, varied;

	run(&plain, text, seed, 0);
	*nrows += plain.rule->nrows;

	bool steady = !plain.rule->failed;

	if (!steady)
		test_note("seed %d: %s", seed, strstr(test_rows(plain.rule), "failed: "));
	for (int i = 0; steady && i < EQL_LENGTH(variations); i++)
	{
		run(&varied, text, seed, variations[i].disturbances);
		steady = strcmp(test_rows(plain.rule), test_rows(varied.rule)) == 0;
		if (!steady)
		{
			test_note("seed %d%s%s, %s:\n%s", seed, seed & 1 ? ", latest" : "",
					  seed & 2 ? ", event clock" : "", variations[i].name, text);
			note_difference(test_rows(plain.rule), test_rows(varied.rule));
		}
		test_rig_free(&varied.rig);
	}
	test_rig_free(&plain.rig);
	return steady;
}

static int
compare_arrivals(const void *a, const void *b)
{
	EqlTime left = ((const TestStep *) a)->at;
	EqlTime right = ((const TestStep *) b)->at;

	return (left > right) - (left < right);
}

/* On the event clock, with each event arriving up to "delay" paces after its own unique ts. */
static const char *
rows_with_delay(TestRig *rig, const char *text, int seed, int delay)
{
	TestRandom random = {seed};
	TestRule *rule = test_compile(rig, text);
	TestScript script = test_random_script(rule, &random, TEST_EPOCH + 10 * EQL_HOUR, STEPS);
	int count = 0;

	EQL_EACH(step, script)
	{
		if (step->stream == NULL || step->stream->ts < 0)
			continue;
		step->at += count;
		((EqlDatum *) step->values)[step->stream->ts].value.i = step->at;
		step->at += test_below(&random, delay + 1) * rule->pace;
		script.items[count++] = *step;
	}
	qsort(script.items, count, sizeof(TestStep), compare_arrivals);
	rule->options.event_clock = true;
	rule->options.lateness = LATENESS * rule->pace;
	test_start(rule, TEST_EPOCH);
	test_play(rule, script.items, count);
	eql_rule_finish(rule->rule);
	eql_rule_drop(rule->rule);
	return test_rows(rule);
}

static bool
survives_shuffling(const char *text, int seed)
{
	TestRig rig;

	test_rig_init(&rig);

	const char *in_order = rows_with_delay(&rig, text, seed, 0);
	const char *shuffled = rows_with_delay(&rig, text, seed, LATENESS);
	bool same = strcmp(in_order, shuffled) == 0;

	if (!same)
	{
		test_note("seed %d, shuffled within the lateness:\n%s", seed, text);
		note_difference(in_order, shuffled);
	}
	test_rig_free(&rig);
	return same;
}

static void
test_rule(const char *text, const char *name)
{
	const char *wanted = getenv("RULE");
	int nrows = 0;
	bool steady = true;

	if (wanted && !strstr(name, wanted))
		return;
	for (int seed = 0; steady && seed < test_setting("SEEDS", 8); seed++)
		steady = is_steady(text, seed, &nrows) && survives_shuffling(text, seed);
	test_ok(steady && nrows > 0, "%s gives the same %d rows however it is run", name, nrows);
}

int
main(void)
{
	test_each_rule(test_rule);
	return test_done();
}
