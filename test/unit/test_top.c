/*
 * test_top.c
 *	  A sliding top n over many groups is, after each event, what sorting all of them gives.
 */
#include <stdio.h>

#include "rig.h"

#define KEYS 400
#define WINDOW 600
#define EVENTS 4000
#define LIMIT 3

typedef struct Event
{
	int key;
	int value;
} Event;

static Event events[EVENTS];

/* The lines that the rule should give for the window that ends with this event. */
static const char *
expected_list(EqlHeap *heap, int last)
{
	int peaks[KEYS] = {};
	const char *list = "";

	for (int i = EQL_MAX(last - WINDOW + 1, 0); i <= last; i++)
		peaks[events[i].key] = EQL_MAX(peaks[events[i].key], events[i].value);
	for (int rank = 0; rank < LIMIT; rank++)
	{
		int best = 0;

		for (int key = 1; key < KEYS; key++)
			best = peaks[key] > peaks[best] ? key : best;
		if (peaks[best] > 0)
			list = eql_printf(heap, "%s0 k%03d %d\n", list, best, peaks[best]);
		peaks[best] = 0;
	}
	return list;
}

static void
check(const char *name, int spread, int drift)
{
	TestRig rig;
	TestRandom random = {spread};
	const char *shown = "";
	bool same = true;

	test_rig_init(&rig);

	TestRule *rule = test_compile(&rig, "SELECT tag_id, max(value) AS peak"
										" FROM Point.win:length(600) GROUP BY tag_id"
										" ORDER BY peak DESC LIMIT 3");

	test_start(rule, TEST_EPOCH);
	for (int i = 0; same && i < EVENTS; i++)
	{
		events[i] = (Event){test_below(&random, KEYS),
							1 + EVENTS + drift * i + test_below(&random, spread)};

		TestScript script = test_script(rule, eql_printf(rig.heap, "0 Point tag_id=k%03d value=%d",
														 events[i].key, events[i].value));
		const char *expected = expected_list(rig.heap, i);

		rule->rows.count = 0;
		test_play(rule, script.items, script.count);
		same = strcmp(test_rows(rule), strcmp(expected, shown) == 0 ? "" : expected) == 0;
		if (!same)
			test_note("event %d gives\n%sin place of\n%s", i, test_rows(rule), expected);
		shown = expected;
	}
	test_ok(same, "%s", name);
	test_rig_free(&rig);
}

int
main(void)
{
	check("values at random", 100000, 0);
	check("many ties", 20, 0);
	check("nothing but ties", 1, 0);
	check("the newest is the best", 10, 1);
	check("the best is the next to leave", 10, -1);
	return test_done();
}
