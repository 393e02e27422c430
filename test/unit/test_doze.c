/*
 * test_doze.c
 *	  A rule on the event clock keeps time while an index spares it the events of other tags.
 */
#include "rig.h"

/* The script begins when the history below is long past. */
#define NOW "9000000"

static const struct
{
	const char *name;
	const char *script;
	const char *rows;
} cases[] = {
	{"other tags' events end its batch",
	 NOW " Point tag_id=a ts=0; 9000001; 9000002 Point tag_id=b ts=599999; 9000003;"
		 "9000004 Point tag_id=b ts=600000",
	 "600000 1\n"},
	{"... but not before its end",
	 NOW " Point tag_id=a ts=0; 9000001; 9000002 Point tag_id=b ts=599999; 9000003", ""},
	{"silence counts from the last event of any tag",
	 NOW " Point tag_id=a ts=0; 9000001; 9005000 Point tag_id=b ts=599000; 9015000", "600000 1\n"},
	{"... and not from its own",
	 NOW " Point tag_id=a ts=0; 9000001; 9005000 Point tag_id=b ts=599000; 9014999", ""},
	{"other tags' events make its own late",
	 NOW " Point tag_id=a ts=0; 9000001; 9000002 Point tag_id=b ts=500; 9000003;"
		 "9000004 Point tag_id=a ts=499; 9000005 Point tag_id=b ts=600000",
	 "600000 1\n"},
	{"... and so does a silence that it slept through",
	 NOW " Point tag_id=a ts=0; 9000001 Point tag_id=b ts=600000; 9000002;"
		 "9020000 Point tag_id=b ts=600001; 9020001; 9020002 Point tag_id=a ts=610000;"
		 "9020003 Point tag_id=b ts=1200000",
	 "600000 1\n"},
};

int
main(void)
{
	for (int i = 0; i < EQL_LENGTH(cases); i++)
	{
		TestRig rig;
		TestRule *rule = NULL;

		test_rig_init(&rig);
		for (int copies = 0; copies < 3; copies++)
		{
			rule = test_compile(
				&rig, "SELECT count(*) FROM Point.win:time_batch(10 min) WHERE tag_id = 'a'");
			rule->options.event_clock = true;
			rule->options.idle = 10 * EQL_SECOND;
			test_start(rule, TEST_EPOCH);
		}

		TestScript script = test_script(rule, cases[i].script);

		test_play(rule, script.items, script.count);
		test_text(test_rows(rule), cases[i].rows, cases[i].name);
		test_rig_free(&rig);
	}
	return test_done();
}
