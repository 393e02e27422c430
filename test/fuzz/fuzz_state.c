/*
 * fuzz_state.c
 *	  Loads damaged saved states, and runs those that load.
 *
 * An input is a rule's text, a zero byte, a byte of options, and a state of one piece without its
 * checksum. Only the state is mutated, and it is given the right checksum.
 */
#include "base/hash.h"
#include "fuzzing.h"

#define CHECKSUM_SIZE sizeof(XXH64_hash_t)
#define START (TEST_EPOCH + 10 * EQL_HOUR)

/* The length of what comes before the state, or 0 if the input has none. */
static size_t
head_size(const char *input, size_t size)
{
	size_t head = size > 0 ? strnlen(input, size) + 2 : 0;

	return head < size ? head : 0;
}

static EqlText
make_seed(TestRig *rig, TestRandom *random)
{
	const char *text = fuzz_pick_rule("", random);
	char options = (char) test_below(random, 16);
	TestRule *rule = fuzz_compile(rig, eql_text(text), options);
	EqlBuffer input = {};

	test_start(rule, START);
	fuzz_play(rule, random, START);

	EqlText piece = test_save(rule).items[0];

	eql_buffer_printf(rig->heap, &input, "%s%c%c", text, 0, options);
	eql_buffer_append(rig->heap, &input,
					  (EqlText){piece.bytes + CHECKSUM_SIZE, piece.length - CHECKSUM_SIZE});
	return eql_buffer_text(&input);
}

size_t
LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	TestRandom random = {seed};
	size_t head = head_size((const char *) data, size);
	TestRig rig;

	if (!fuzz_wants_seed(head, &random))
		return head + LLVMFuzzerMutate(data + head, size - head, room - head);
	test_rig_init(&rig);
	size = fuzz_replace(data, room, make_seed(&rig, &random));
	test_rig_free(&rig);
	return size;
}

static void
load(TestRig *rig, EqlText input)
{
	size_t head = head_size(input.bytes, input.length);

	if (head == 0)
		return;

	TestRule *rule = fuzz_compile(rig, eql_text(input.bytes), (uint8_t) input.bytes[head - 1]);
	EqlText state = {input.bytes + head, input.length - head};
	XXH64_hash_t checksum = XXH3_64bits(state.bytes, state.length);
	EqlBuffer piece = {};
	TestPieces pieces = {};
	TestRandom random = {head};

	eql_buffer_append(rig->heap, &piece, (EqlText){(const char *) &checksum, CHECKSUM_SIZE});
	eql_buffer_append(rig->heap, &piece, state);
	EQL_PUSH(rig->heap, pieces, eql_buffer_text(&piece));
	if (rule->compiled->plan == NULL || rule->compiled->is_template || !test_load(rule, pieces))
		return;
	eql_engine_collect(rig->engine);
	fuzz_play(rule, &random, START + 20 * rule->pace);
	eql_engine_collect(rig->engine);
	if (!rule->failed)
		test_save(rule);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_run(load, data, size);
}
