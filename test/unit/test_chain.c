/*
 * test_chain.c
 *	  What a chain costs, in bytes held and attempts visited. sql/sequences_chains.sql has its rows.
 */
#include "rig.h"

#define MANY 5000

/* Plays a Point for each number in [from, to), at that millisecond and with that value. */
static void
play_rising(TestRule *rule, int from, int to)
{
	EqlHeap *heap = rule->rig->heap;
	EqlBuffer text = {};

	for (int i = from; i < to; i++)
		eql_buffer_printf(heap, &text, "%s%d Point value=%d", i > from ? "; " : "", i, i);

	TestScript script = test_script(rule, eql_copy_text(heap, eql_buffer_text(&text)));

	test_play(rule, script.items, script.count);
}

/* Whether the rule holds more after MANY rising values than after the first fifth of them. */
static bool
grows(const char *text)
{
	TestRig rig;

	test_rig_init(&rig);

	TestRule *rule = test_compile(&rig, text);

	test_start(rule, TEST_EPOCH);
	play_rising(rule, 0, MANY / 5);

	size_t early = eql_rule_stats(rule->rule).bytes;

	play_rising(rule, MANY / 5, MANY);

	bool grew = eql_rule_stats(rule->rule).bytes > early;

	test_rig_free(&rig);
	return grew;
}

/* Whether some event takes more than a few steps of work. */
static bool
is_overworked(const char *text)
{
	TestRig rig;

	test_rig_init(&rig);

	TestRule *rule = test_compile(&rig, text);

	rule->options.work_limit = 20;
	test_start(rule, TEST_EPOCH);
	play_rising(rule, 0, MANY);

	bool failed = rule->failed;

	test_rig_free(&rig);
	return failed;
}

#define QUERY(select, from) "INSERT INTO O SELECT " select " FROM " from
#define BY_VALUE(from) "PARTITION WITH (value OF Point) BEGIN " QUERY("b.value", from) " END"

int
main(void)
{
	test_ok(grows(BY_VALUE("every Point, b=Point")), "keys with a partial match take memory");
	test_ok(!grows(BY_VALUE("every Point[value < 0], b=Point")), "keys without one take none");
	test_ok(!grows(BY_VALUE("every Point[value < 0]*, b=Point[value < 0]")),
			"nor with an optional first step");
	test_ok(!grows(BY_VALUE("every (Point[value < 0]* -> b=Point[value < 0])")),
			"nor in a pattern");
	test_ok(!grows(BY_VALUE("every Point -> b=Point WITHIN 10 millisec")),
			"nor once their attempts have run out of time");

	test_ok(grows(QUERY("a.value", "a=Point+ -> Alarm")), "a run that is read as an array grows");
	test_ok(!grows(QUERY("a[1].value AS x, a[last - 5].value AS y", "a=Point+ -> Alarm")),
			"one that is read at its ends does not");

	test_ok(is_overworked(QUERY("a.value", "every a=Point -> Point[value < a.value]")),
			"without a key, an event visits every attempt of a pattern");
	test_ok(!is_overworked(QUERY("a.value", "every a=Point -> Point[value == a.value - 1000]")),
			"with one, only those under its key");
	test_ok(!is_overworked(QUERY("a.value", "every a=Point, Point+, Alarm")),
			"a sequence keeps few attempts");
	return test_done();
}
