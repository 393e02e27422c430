/*
 * test_long_slices.c
 *	  Many rules on a tag each give the same rows from long slices as from short ones.
 */
#include "engine/internal.h"
#include "rig.h"

#define TAGS 300
#define EVENTS 40000
#define SHORT_CHUNK 100

/* Each %1$d is the number of the rule's own tag. */
#define KINDS(X)                                                                                   \
	X("SELECT ts, avg(value) FROM Point.win:time(3 sec) WHERE tag_id = 't%1$d'")                   \
	X("SELECT value FROM Point WHERE tag_id = 't%1$d' AND (value < 2 OR value > 7 OR ts IS NULL)") \
	X("SELECT a.value, b.value FROM PATTERN [every a=Point(tag_id = 't%1$d' AND value > 4) ->"     \
	  " b=Point(tag_id = 't%1$d' AND value < 6)]")                                                 \
	X("SELECT p.value, a.value FROM Point.win:length(2) p, Alarm.win:length(1) a"                  \
	  " WHERE p.tag_id = 't%1$d' AND a.tag_id = 't%1$d'")
#define RULE_OF_KIND(text) eql_printf(rig->heap, text, tag),

static void
start_rules(TestRig *rig, TestRule **rules)
{
	test_rig_init(rig);
	for (int tag = 0; tag < TAGS; tag++)
	{
		const char *kinds[] = {KINDS(RULE_OF_KIND)};
		const char *scanner = "SELECT ts FROM Point WHERE value < 1 OR (value > 8 AND value < 9.5)";
		int clock = tag / EQL_LENGTH(kinds) % 3;

		rules[tag] = test_compile(rig, tag == 0 ? scanner : kinds[tag % EQL_LENGTH(kinds)]);
		rules[tag]->options.event_clock = clock > 0;
		rules[tag]->options.lateness = clock > 1 ? EQL_SECOND : 0;
		test_start(rules[tag], TEST_EPOCH);
	}
}

/* All arrive at once. Their own times come in runs. */
static TestScript
make_script(TestRule *rule)
{
	TestRandom random = {1};
	EqlHeap *heap = rule->rig->heap;
	EqlBuffer text = {};

	for (int i = 0; i < EVENTS; i++)
		eql_buffer_printf(heap, &text, "%d %s tag_id=t%d value=%d ts=%d;", EVENTS,
						  test_below(&random, 10) ? "Point" : "Alarm", test_below(&random, TAGS),
						  test_below(&random, 10), i / 20 * 20);
	return test_script(rule, eql_copy_text(heap, eql_buffer_text(&text)));
}

int
main(void)
{
	TestRig whole, cut;
	TestRule *of_whole[TAGS], *of_cut[TAGS];
	int agreeing = 0;

	start_rules(&whole, of_whole);
	start_rules(&cut, of_cut);

	TestScript script = make_script(of_whole[0]);

	eql_engine_feed(whole.engine, test_chunk(&whole, script.items, EVENTS), 0, EVENTS,
					script.items->at, NULL);
	for (int i = 0; i < script.count; i += SHORT_CHUNK)
		test_play(of_cut[0], script.items + i, SHORT_CHUNK);
	test_ok(whole.engine->slice.all_rows.count > 4096, "slices grow to %d rows",
			whole.engine->slice.all_rows.count);
	for (int tag = 0; tag < TAGS; tag++)
		agreeing += !of_cut[tag]->failed && of_cut[tag]->nrows > 0 &&
					strcmp(test_rows(of_whole[tag]), test_rows(of_cut[tag])) == 0;
	test_ok(agreeing == TAGS, "%d of %d rules have rows, and the same", agreeing, TAGS);
	test_rig_free(&whole);
	test_rig_free(&cut);
	return test_done();
}
