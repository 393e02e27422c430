/*
 * fuzzing.c
 *	  Seeds for the fuzzers, and running a rule that may be anything at all.
 */
#include <stdio.h>
#include <stdlib.h>

#include "fuzzing.h"

#define MAX_SEEDS 1000
#define STEPS 24
#define ENOUGH_ROWS 2000

typedef struct Seed
{
	char *text;
	char *name;
} Seed;

typedef struct Call
{
	TestRig rig;
	void (*body)(TestRig *rig, EqlText input);
	EqlText input;
} Call;

static Seed seeds[MAX_SEEDS];
static int nseeds;

static void
keep_seed(const char *text, const char *name)
{
	if (nseeds < MAX_SEEDS)
		seeds[nseeds++] = (Seed){strdup(text), strdup(name)};
}

bool
fuzz_wants_seed(size_t size, TestRandom *random)
{
	return size < 8 || test_below(random, 100) == 0;
}

size_t
fuzz_replace(uint8_t *data, size_t room, EqlText bytes)
{
	memcpy(data, bytes.bytes, EQL_MIN(bytes.length, room));
	return EQL_MIN(bytes.length, room);
}

const char *
fuzz_pick_rule(const char *prefix, TestRandom *random)
{
	const char *picked = "";
	int seen = 0;

	if (nseeds == 0)
		test_each_rule(keep_seed);
	for (const Seed *seed = seeds; seed < seeds + nseeds; seed++)
		if (strncmp(seed->name, prefix, strlen(prefix)) == 0 && test_below(random, ++seen) == 0)
			picked = seed->text;
	return picked;
}

TestRule *
fuzz_compile(TestRig *rig, EqlText text, unsigned bits)
{
	TestRule *rule = test_compile(rig, eql_copy_text(rig->heap, text));

	rule->options.zone = &test_zone_berlin;
	rule->options.memory_limit = (size_t) 4 << 20;
	rule->options.work_limit = 20000;
	rule->options.latest = bits & 1;
	rule->options.event_clock = bits & 2;
	if (rule->options.event_clock)
	{
		rule->options.lateness = bits & 4 ? 2 * rule->pace : 0;
		rule->options.idle = bits & 8 ? 3 * rule->pace : 0;
	}
	return rule;
}

EqlTime
fuzz_play(TestRule *rule, TestRandom *random, EqlTime start)
{
	TestScript script = test_random_script(rule, random, start, STEPS);
	int count = 0;

	for (int done = 0; done < STEPS && rule->nrows < ENOUGH_ROWS; done += count)
	{
		count = 1 + test_below(random, EQL_MIN(8, STEPS - done));
		test_play(rule, script.items + done, count);
		start = script.items[done + count - 1].at;
	}
	eql_engine_advance(rule->rig->engine, start);
	return start;
}

void
fuzz_reload(TestRule *rule)
{
	if (rule->failed)
		return;
	eql_engine_collect(rule->rig->engine);

	TestPieces pieces = test_save(rule);

	eql_rule_drop(rule->rule);
	if (test_load(rule, pieces))
		return;
	if (rule->rig->core.host.error.code == EQL_ERROR_MEMORY)
		eql_fail_again(&rule->rig->core.host);
	(void) fprintf(stderr, "a saved state does not load: %s\n", rule->rig->core.host.error.message);
	abort();
}

static void
make_call(void *argument)
{
	Call *call = argument;

	call->body(&call->rig, call->input);
}

int
fuzz_run(void (*body)(TestRig *rig, EqlText input), const uint8_t *data, size_t size)
{
	Call call = {.body = body, .input = {(const char *) data, size}};
	const EqlError *error = &call.rig.core.host.error;

	test_rig_init(&call.rig);
	call.rig.core.max_bytes = (size_t) 256 << 20;
	if (!eql_try(&call.rig.core.host, make_call, &call) &&
		(error->message[0] == '\0' || error->offset < -1 || error->offset > (int) size))
	{
		(void) fprintf(stderr, "bad error \"%s\" at byte %d\n", error->message, error->offset);
		abort();
	}
	test_rig_free(&call.rig);
	return 0;
}

/* Puts a stretch of another rule in place of one of this, both from a space to a space. */
static size_t
splice(uint8_t *data, size_t size, size_t room, const char *other, TestRandom *random)
{
	const char *from = strchrnul(other + test_below(random, (int) strlen(other) + 1), ' ');
	const char *to = from;
	size_t start = test_below(random, (int) size);

	for (int words = test_below(random, 8); words >= 0 && *to; words--)
		to = strchrnul(to + 1, ' ');
	while (start < size && data[start] != ' ')
		start++;

	size_t end = start;
	size_t length = to - from;

	for (int words = test_below(random, 4); words > 0 && end < size; words -= data[end - 1] == ' ')
		end++;
	end -= end > start;
	if (start + length + size - end > room)
		return size;
	memmove(data + start + length, data + end, size - end);
	memcpy(data + start, from, length);
	return start + length + size - end;
}

size_t
fuzz_mutate_rule(const char *prefix, uint8_t *data, size_t size, size_t room, unsigned seed)
{
	TestRandom random = {seed};

	if (fuzz_wants_seed(size, &random))
		return fuzz_replace(data, room, eql_text(fuzz_pick_rule(prefix, &random)));
	if (test_below(&random, 2))
		return splice(data, size, room, fuzz_pick_rule(prefix, &random), &random);
	return LLVMFuzzerMutate(data, size, room);
}

void
fuzz_rule(TestRig *rig, EqlText input)
{
	TestRandom random = {input.length};
	TestRule *rule = fuzz_compile(rig, input, input.length);
	EqlHeap *heap = eql_heap_create(&rig->core.host);

	if (rule->compiled->plan == NULL)
		return;
	eql_explain_text(heap, rule->compiled);
	eql_explain_mermaid(heap, rule->compiled);
	if (rule->compiled->is_template)
		return;
	test_start(rule, TEST_EPOCH + 10 * EQL_HOUR);

	EqlTime now = fuzz_play(rule, &random, TEST_EPOCH + 10 * EQL_HOUR);

	fuzz_reload(rule);
	fuzz_play(rule, &random, now);
	eql_engine_destroy(rig->engine);
}
