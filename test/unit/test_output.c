/*
 * test_output.c
 *	  What OUTPUT ... EVERY gives at the edges: idle periods, emptied groups, batches and HAVING.
 */
#include "rig.h"

#define A1 "1000 Point tag_id=a value=1; "
#define B2 "2000 Point tag_id=b value=2; "
#define A9 "3000 Point tag_id=a value=9; "

static const struct
{
	const char *name, *rule, *script, *rows;
} cases[] = {
	{"a total reports in idle periods", "SELECT sum(value) FROM Point OUTPUT LAST EVERY 4 sec",
	 A1 B2 "9000", "4000 3; 8000 3"},
	{"and on an empty window",
	 "SELECT count(*), max(value) FROM Point.win:time(4 sec) OUTPUT SNAPSHOT EVERY 4 sec",
	 A1 "12000", "4000 1 1; 8000 0 null; 12000 0 null"},
	{"but not under a context",
	 "context EVERY_1_MINUTES SELECT count(*) FROM Point.win:time(1 min)", A1 "180000", "60000 1"},
	{"ALL keeps a group that has emptied",
	 "SELECT tag_id, count(*) FROM Point.win:length(1) GROUP BY tag_id OUTPUT ALL EVERY 4 sec",
	 A1 B2 "8000", "4000 a 0; 4000 b 1; 8000 a 0; 8000 b 1"},
	{"SNAPSHOT does not",
	 "SELECT tag_id, count(*) FROM Point.win:length(1) GROUP BY tag_id OUTPUT SNAPSHOT EVERY 4 sec",
	 A1 B2 "4000", "4000 b 1"},
	{"LAST gives the groups that changed",
	 "SELECT tag_id, count(*) FROM Point GROUP BY tag_id OUTPUT LAST EVERY 4 sec",
	 A1 B2 "5000 Point tag_id=b; 12000", "4000 a 1; 4000 b 1; 8000 b 2"},
	{"and only those that still pass HAVING",
	 "SELECT tag_id FROM Point GROUP BY tag_id HAVING max(value) < 5 OUTPUT LAST EVERY 4 sec",
	 A1 B2 A9 "4000", "4000 b"},
	{"FIRST gives the whole of the first batch",
	 "SELECT value FROM Point.win:length_batch(2) OUTPUT FIRST EVERY 4 sec", A1 B2 A9 A9 "4000",
	 "2000 1; 2000 2"},
	{"a period takes in the batch that ends with it",
	 "SELECT sum(value) FROM Point.win:time_batch(2 sec) OUTPUT ALL EVERY 4 sec",
	 A1 A9 "7000 Point value=5; 12000", "4000 1; 4000 9; 8000 5"},
};

int
main(void)
{
	for (int i = 0; i < EQL_LENGTH(cases); i++)
		test_gives(cases[i].rule, cases[i].script, cases[i].rows, cases[i].name);
	return test_done();
}
