/*
 * test_search_cost.c
 *	  What a search of windows may cost, in the engine's steps of work and in memory.
 */
#include "rig.h"

#define NEVENTS 2000

/* Steps for each event: whatever the window holds, and in proportion to that. */
#define CONSTANT 40
#define LINEAR (8 * NEVENTS)

/* Gives the query events a millisecond apart, whose n rises. Every tenth is a B, the rest are A. */
static TestRule *
run(TestRig *rig, const char *window, const char *find, uint64_t work_limit)
{
	const char *text = eql_printf(rig->heap,
								  "event A { integer n; } event B { integer n; } "
								  "query Q { inputs { A() %s; B() %s } find %s { log \"\"; } }",
								  window, window, find);
	TestRule *rule = test_compile(rig, text);
	EqlBuffer steps = {};

	for (int n = 0; n < NEVENTS; n++)
		eql_buffer_printf(rig->heap, &steps, "%d %s n=%d;", n,
						  n % 10 == 9 && rule->compiled->reads.count > 1 ? "B" : "A", n);

	TestScript script = test_script(rule, eql_copy_text(rig->heap, eql_buffer_text(&steps)));

	rule->options.work_limit = work_limit;
	test_start(rule, TEST_EPOCH);
	test_play(rule, script.items, script.count);
	return rule;
}

static void
check_work(const char *find, uint64_t work_limit, int rows)
{
	TestRig rig;

	test_rig_init(&rig);

	TestRule *rule = run(&rig, "within 1 hour", find, work_limit);

	if (!test_ok(!rule->failed && rule->nrows == rows, "%s", find))
		test_note("%d rows, %s", rule->nrows, rule->failed ? "then it failed" : "no failure");
	test_rig_free(&rig);
}

static void
check_many_waits(void)
{
	TestRig rig;

	test_rig_init(&rig);

	TestRule *rule = run(&rig, "retain 2", "A as a -> A as b -> wait(10)", CONSTANT);
	TestScript later = test_script(rule, "60000");

	test_play(rule, later.items, later.count);
	test_int(rule->nrows, NEVENTS - 1, "waits that end in one call do not share a limit");
	test_rig_free(&rig);
}

static void
check_explosion(void)
{
	TestRig rig;

	test_rig_init(&rig);

	TestRule *bystander = test_compile(
		&rig, "event A { integer n; } "
			  "query Q { inputs { A() retain 2 } find A as a -> A as b { log \"\"; } }");

	test_start(bystander, TEST_EPOCH);

	TestRule *rule =
		run(&rig, "within 1 hour",
			"A as a and A as b and A as c and A as d where a.n + b.n + c.n + d.n < 0", 100000);

	test_ok(rule->failed, "a search that explodes is stopped");
	test_int(bystander->nrows, NEVENTS - 1, "and another rule goes on");
	test_rig_free(&rig);
}

/* Each event has a key of its own. */
static void
check_idle_keys(const char *find)
{
	TestRig rig;

	test_rig_init(&rig);

	TestRule *rule = run(&rig, "key n within 10", find, 0);
	size_t full = eql_rule_stats(rule->rule).bytes;
	TestScript later = test_script(rule, "60000");

	test_play(rule, later.items, later.count);
	test_ok(eql_rule_stats(rule->rule).bytes < full / 4, "idle keys are freed: %s", find);
	test_rig_free(&rig);
}

int
main(void)
{
	check_work("every A as a having avg(a.n) > 1", CONSTANT, NEVENTS - 3);
	check_work("A as a -> A as b -> A as c -> A as d", CONSTANT, NEVENTS - 3);
	check_work("A as a and B as b", CONSTANT, NEVENTS - 9);
	check_work("A as a -> A as b -> A as c where a.n < 0", CONSTANT, 0);
	check_work("A as a -> A as b where a.n = b.n - 1000", CONSTANT, NEVENTS - 1000);
	check_work("A as a -> A as b where a.n > b.n within 5 msec", CONSTANT, 0);
	check_work("A as a -> A as b without B as x", CONSTANT, NEVENTS / 10 * 8);
	check_work("A as a -> A as b where a.n = 0 without B as x where x.n = b.n", CONSTANT,
			   NEVENTS / 10 * 9 - 1);
	check_work("A as a -> wait(1) without B as x where x.n = a.n + 1", CONSTANT, 800);
	check_work("A as a -> A as b -> A as c -> A as d where a.n > d.n", LINEAR, 0);
	check_many_waits();
	check_explosion();
	check_idle_keys("A as a -> A as b");
	check_idle_keys("A as a -> B as b -> wait(5) without B as x");
	check_idle_keys("every A as a having count() > 1");
	return test_done();
}
