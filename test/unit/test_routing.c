/*
 * test_routing.c
 *	  Rules whose filters share the router's indexes give the rows that each gives alone.
 */
#include "rig.h"

#define EVENTS 300

static const char *const conditions[] = {
	"tag_id LIKE 'a%'",
	"tag_id LIKE 'ab%' AND value > 4",
	"tag_id LIKE '%b'",
	"tag_id LIKE 'a%a'",
	"tag_id LIKE 'a_'",
	"tag_id LIKE '_b%é'",
	"tag_id LIKE 'aba'",
	"tag_id LIKE 'a\\%%'",
	"tag_id LIKE '%\\_'",
	"tag_id LIKE 'b%' AND tag_id LIKE '%a'",
	"tag_id LIKE '%b%'",
	"tag_id NOT LIKE 'a%'",
	"tag_id LIKE 'a%' OR value < 2",
	"lower(concat(tag_id, 'A')) LIKE 'b%a'",
	"tag_id = 'a'",
	"tag_id IN ('b', 'ab') AND value < 7",
	"tag_id = 'ba' OR tag_id = 'a'",
};

static TestRule *
start(TestRig *rig, int condition)
{
	TestRule *rule = test_compile(
		rig, eql_printf(rig->heap, "SELECT value FROM Point WHERE %s", conditions[condition]));

	test_start(rule, TEST_EPOCH);
	return rule;
}

/* Collecting gives the numbers of old tags to new ones. */
static void
play(TestRule *rule)
{
	static const char *const letters[] = {"a", "a", "b", "b", "%", "_", "é"};
	TestRandom random = {1};
	EqlHeap *heap = rule->rig->heap;

	for (int i = 0; i < EVENTS; i++)
	{
		const char *tag = test_below(&random, 20) ? " tag_id=" : "";

		for (int length = *tag ? 1 + test_below(&random, 3) : 0; length > 0; length--)
			tag = eql_printf(heap, "%s%s", tag, TEST_PICK(&random, letters));

		TestScript script = test_script(
			rule, eql_printf(heap, "%d Point%s value=%d", i, tag, test_below(&random, 10)));

		test_play(rule, script.items, script.count);
		if (i % 40 == 0)
			eql_engine_collect(rule->rig->engine);
	}
}

int
main(void)
{
	TestRig shared;
	TestRule *rules[EQL_LENGTH(conditions)];

	test_rig_init(&shared);
	for (int i = 0; i < EQL_LENGTH(conditions); i++)
		rules[i] = start(&shared, i);
	play(rules[0]);
	for (int i = 0; i < EQL_LENGTH(conditions); i++)
	{
		TestRig own;

		test_rig_init(&own);

		TestRule *alone = start(&own, i);

		play(alone);
		test_ok(alone->nrows > 0 && strcmp(test_rows(rules[i]), test_rows(alone)) == 0,
				"%s: %d rows", conditions[i], alone->nrows);
		test_rig_free(&own);
	}
	test_rig_free(&shared);
	test_gives("SELECT ts  FROM Point WHERE value > 0",
			   "0 Point ts=1; 0 Point ts=1; 0 Point ts=1; 0 Point ts=1; 0 Point ts=1 value=1;"
			   "0 Point ts=2; 0 Point ts=2; 0 Point ts=2; 0 Point ts=2;"
			   "0 Point value=1; 0 Point; 0 Point; 0 Point; 0 Point; 0 Point; 0 Point;"
			   "0 Point ts=3 value=1",
			   "0 2027-01-04 00:00:00.001+00; 0 2027-01-04 00:00:00+00; "
			   "0 2027-01-04 00:00:00.003+00",
			   "selected events find their times in a column of runs");
	return test_done();
}
