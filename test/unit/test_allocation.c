/*
 * test_allocation.c
 *	  Fails each allocation in turn while a rule is compiled, run, saved and loaded.
 *
 * The failure must come out as an error that names it, or as the rule stopping; rows before it must
 * be right, and the engine must still give all its memory back.
 */
#include <stdlib.h>

#include "rig.h"

#define STEPS 24

typedef struct Trial
{
	TestRig rig;
	const char *text;
	TestRule *rule;
	size_t plan_bytes;
	bool refused_state;
} Trial;

static void
live(void *argument)
{
	Trial *trial = argument;
	TestRandom random = {strlen(trial->text)};
	TestRule *rule = trial->rule = test_compile(&trial->rig, trial->text);
	EqlTime start = TEST_EPOCH + 10 * EQL_HOUR;
	TestScript script = test_random_script(rule, &random, start, STEPS);

	trial->plan_bytes = trial->rig.core.bytes;
	rule->options.latest = test_below(&random, 4) == 0;
	rule->options.event_clock = test_below(&random, 4) == 0;
	rule->options.lateness = rule->options.event_clock ? 2 * rule->pace : 0;
	test_start(rule, start);
	test_play(rule, script.items, STEPS / 2);
	if (rule->failed)
		return;

	TestPieces pieces = test_save(rule);

	eql_rule_drop(rule->rule);
	trial->refused_state = !test_load(rule, pieces);
	if (!trial->refused_state)
		test_play(rule, script.items + STEPS / 2, script.count - STEPS / 2);
}

/* Returns what went wrong, or NULL. */
static const char *
try_with_failure(Trial *trial, const char *text, uint64_t fail_at, const char *all_rows)
{
	*trial = (Trial){.text = text};
	test_rig_init(&trial->rig);
	trial->rig.core.fail_at = fail_at;

	EqlHost *host = &trial->rig.core.host;
	bool raised = !eql_try(host, live, trial) || trial->refused_state;

	if (all_rows == NULL)
		return raised ? host->error.message : NULL;
	if (!raised && !trial->rule->failed)
		return "the failure went unnoticed";
	if (host->error.code != EQL_ERROR_MEMORY)
		return host->error.message;
	if (trial->rig.engine == NULL)
		return NULL;

	const char *rows = test_rows(trial->rule);
	const char *failure = strstr(rows, "failed: ");

	if (strncmp(rows, all_rows, failure ? (size_t) (failure - rows) : strlen(rows)) != 0)
		return "the rows before it are wrong";
	eql_engine_destroy(trial->rig.engine);
	return trial->rig.core.bytes == trial->plan_bytes ? NULL : "memory was left behind";
}

static void
test_rule(const char *text, const char *name)
{
	static Trial whole, trial;
	const char *wanted = getenv("RULE");

	if (wanted && !strstr(name, wanted))
		return;

	const char *fault = try_with_failure(&whole, text, 0, NULL);
	uint64_t n = 0;

	while (fault == NULL && n < whole.rig.core.allocations)
	{
		fault = try_with_failure(&trial, text, ++n, test_rows(whole.rule));
		if (fault)
			test_note("allocation %d: %s", (int) n, fault);
		test_rig_free(&trial.rig);
	}
	test_ok(fault == NULL, "%s survives the failure of each of %d allocations", name, (int) n);
	test_rig_free(&whole.rig);
}

int
main(void)
{
	test_each_rule(test_rule);
	return test_done();
}
