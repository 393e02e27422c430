/*
 * test_pattern.c
 *	  The operators of EQL patterns, their ties and their limits.
 */
#include <ctype.h>
#include <stdlib.h>

#include "rig.h"

#define STREAM(name) "CREATE STREAM " name " (id bigint, k text); "
#define STREAMS STREAM("A") STREAM("B") STREAM("C") STREAM("D")

/*
 * Events come a second apart and are numbered from 1. Each is its stream's letter, then its k if
 * that is not "x"; a dot is a second with none. A row is its time and the numbers of the tags a, b,
 * c and d, of those that the pattern has.
 */
static const struct
{
	const char *name, *pattern, *events, *rows;
} cases[] = {
	{"a pattern matches once", "a=A -> b=B", "A A B A B", "3000 1 3"},
	{"the oldest attempt goes first", "every a=A -> b=B", "A A B B", "3000 1 3; 3000 2 3"},
	{"every waits for its operand", "every (a=A -> b=B)", "A A B A B", "3000 1 3; 5000 4 5"},
	{"every doubles every", "every (every a=A)", "A A", "1000 1; 2000 2; 2000 2"},
	{"every restarts a failure", "every (a=A -> b=B where timer:within(2 sec))", "A . B A B",
	 "5000 4 5"},
	{"a step does not see the event that began it", "every a=A -> b=A", "A A A",
	 "2000 1 2; 3000 2 3"},
	{"keys pair events", "every a=A -> b=B(k = a.k)", "Ay Az Bz By", "3000 2 3; 4000 1 4"},
	{"a NULL key pairs nothing", "every a=A -> b=B(k = a.k)", "Anull Bnull", ""},
	{"a condition besides the key", "every a=A -> b=B(k = a.k, id > a.id + 1)", "A B B",
	 "3000 1 3"},
	{"a deep step reads the first", "every a=A -> every (b=B -> c=C(k = a.k) -> d=D(k = b.k))",
	 "Ay Bz Cz Cy Dy Dz", "6000 1 2 4 6"},
	{"a sibling's tag is not bound", "a=A and b=B(a.id IS NULL)", "A B", "2000 1 2"},
	{"one event serves both sides of and", "a=A and b=A", "A", "1000 1 1"},
	{"and gives each combination", "every a=A and every b=B", "A A B A",
	 "3000 1 3; 3000 2 3; 4000 4 3"},
	{"... also as it finishes", "((every a=A or c=C) and b=B) -> d=D", "A C B D",
	 "4000 1 3 null 4; 4000 null 3 2 4"},
	{"or ends with a branch", "every a=A or b=B", "A B A", "1000 1 null; 2000 null 2"},
	{"... and so does a timer of that instant", "timer:interval(2 sec) or timer:interval(2 sec)",
	 ". . .", "2000"},
	{"or outlives a branch", "a=A where timer:within(1 sec) or b=B", ". A B", "3000 null 3"},
	{"the branch that has waited longer wins", "(a=A -> b=B) or c=B", "A B", "2000 null null 2"},
	{"not wins a tie", "b=B and not B", "B", ""},
	{"the inner not wins a tie", "a=A and not (B and not B)", "B A", "2000 2"},
	{"not is true from its start", "a=A -> not B -> c=C", "A B C", "3000 1 3"},
	{"a tag under not is never bound", "every (a=A and not (b=B -> C(k = b.k)))", "By Cz A",
	 "3000 3 null"},
	{"and of nots is done at once", "every a=A -> (not B and not C)", "A B A", "1000 1; 3000 3"},
	{"what is true before anything happens is no match", "not A", "B A", ""},
	{"every drops what matches at once", "a=A -> every (b=B or not C)", "A B", ""},
	{"... and what fails at once", "every (a=A where timer:within(0 sec))", "A", ""},
	{"an interval of nothing is over at once", "every a=A -> (timer:interval(0 sec) and not B)",
	 "A A", "1000 1; 2000 2"},
	{"silence", "every a=A -> (timer:interval(2 sec) and not A(k = a.k))", "Ay Az Az . . .",
	 "3000 1; 5000 3"},
	{"within excludes its deadline", "every a=A -> b=B where timer:within(2 sec)", "A A B",
	 "3000 2 3"},
	{"the outer timer goes first", "a=A -> timer:interval(2 sec) where timer:within(2 sec)",
	 "A . . .", ""},
	{"timers go in the order started", "timer:interval(2 sec) and not timer:interval(2 sec)",
	 ". . .", "2000"},
	{"a failure under within ends its timer", "every ((a=A and not B) where timer:within(3 sec))",
	 "B . . . A", "5000 5"},
	{"computed timers overtake each other", "every a=A -> timer:interval((10 - 3 * a.id) sec)",
	 "A A A . . . . .", "4000 3; 6000 2; 8000 1"},
};

static const char *
rule_for(EqlHeap *heap, const char *pattern)
{
	const char *select = "";

	for (const char *tag = "abcd"; *tag; tag++)
		if (strstr(pattern, eql_printf(heap, "%c=", *tag)))
			select = eql_printf(heap, "%s%s%c.id", select, *select ? ", " : "", *tag);
	return eql_printf(heap, STREAMS "SELECT %s FROM pattern [%s]", *select ? select : "*", pattern);
}

static const char *
script_for(EqlHeap *heap, const char *events)
{
	char *words = eql_copy_text(heap, eql_text(events));
	const char *script = "";

	for (int n = 1; words; n++)
	{
		const char *word = strsep(&words, " ");

		script = eql_printf(heap, "%s;%d000", script, n);
		if (isupper((unsigned char) *word))
			script =
				eql_printf(heap, "%s %c id=%d k=%s", script, *word, n, word[1] ? word + 1 : "x");
	}
	return script;
}

/* Starts the pattern and plays that many events of A, with so many keys, a millisecond apart. */
static TestRule *
flood(TestRig *rig, const char *pattern, size_t memory_limit, int events, int keys)
{
	TestRule *rule = test_compile(rig, rule_for(rig->heap, pattern));

	rule->options.memory_limit = memory_limit;
	test_start(rule, TEST_EPOCH);
	for (int i = 0; i < events && !rule->failed; i++)
		test_play(rule, test_script(rule, eql_printf(rig->heap, "%d A k=%d", i, i % keys)).items,
				  1);
	return rule;
}

static void
test_memory(TestRig *rig, const char *pattern, const char *name)
{
	test_ok(!flood(rig, pattern, 100000, 5000, 5000)->failed, "%s", name);
	eql_engine_destroy(rig->engine);
	rig->engine = NULL;
}

static void
test_explosion(TestRig *rig)
{
	const char *doubling = "every (every a=A) -> B";
	TestRule *rule = flood(rig, doubling, 1 << 20, 100, 1);
	sigjmp_buf cancelled;

	test_ok(rule->failed && strstr(test_rows(rule), "memory"), "an explosion meets the limit");
	rig->core.cancelled = &cancelled;
	rig->core.cancel_at = rig->core.checks + 20;
	if (sigsetjmp(cancelled, 0) == 0)
		flood(rig, doubling, 0, 20, 1);
	test_int((int64_t) rig->core.checks, (int64_t) rig->core.cancel_at, "or can be cancelled");
}

static void
start_long_pattern(void *argument)
{
	TestRig *rig = argument;
	const char *pattern = "a=A";

	for (int i = 0; i < 1000; i++)
		pattern = eql_printf(rig->heap, "%s -> timer:interval(0 sec)", pattern);
	flood(rig, pattern, 0, 1, 1);
}

int
main(void)
{
	TestRig rig;

	test_rig_init(&rig);
	for (int i = 0; i < EQL_LENGTH(cases); i++)
		test_gives(rule_for(rig.heap, cases[i].pattern), script_for(rig.heap, cases[i].events),
				   cases[i].rows, cases[i].name);
	test_memory(&rig, "every a=A -> B(k = a.k) where timer:within(50 msec)",
				"attempts that time out are freed, with their keys");
	test_memory(&rig, "every a=A and not B", "and holds no match that nothing can add to");
	test_ok(!eql_try(&rig.core.host, start_long_pattern, &rig) &&
				rig.core.host.error.code == EQL_ERROR_LIMIT,
			"a pattern of too many steps is refused");
	test_explosion(&rig);
	test_rig_free(&rig);
	return test_done();
}
