/*
 * test_archive.c
 *	  A saved state is loaded whole, or refused.
 */
#include "rig.h"

#define COUNTS "SELECT tag_id, count(*) FROM Point.win:time(1 hour) GROUP BY tag_id"

/* The state after one event for each of so many tags, whose names are this long. */
static TestPieces
state_after(TestRig *rig, int tags, int length)
{
	TestRule *rule = test_compile(rig, COUNTS);

	test_start(rule, TEST_EPOCH);
	for (int i = 0; i < tags; i++)
		test_play(rule,
				  test_script(rule, eql_printf(rig->heap, "1 Point tag_id=%0*d", length, i)).items,
				  1);

	TestPieces pieces = test_save(rule);

	eql_rule_drop(rule->rule);
	return pieces;
}

static bool
is_refused(TestRule *rule, TestPieces pieces, EqlErrorCode code)
{
	if (!test_load(rule, pieces))
		return rule->rig->core.host.error.code == code;
	eql_rule_drop(rule->rule);
	return false;
}

static void
test_damage(TestRig *rig)
{
	TestPieces pieces = state_after(rig, 5, 3);
	TestRule *rule = test_compile(rig, COUNTS);
	EqlText *piece = pieces.items;
	char *bytes = (char *) piece->bytes;
	bool refused = true;

	test_ok(!is_refused(rule, pieces, EQL_ERROR_CORRUPT), "a sound state loads");
	test_ok(is_refused(test_compile(rig, "SELECT a.value FROM pattern [every a = Point -> Alarm]"),
					   pieces, EQL_ERROR_CORRUPT),
			"but not into a rule of another shape");
	for (size_t bit = 0; bit < piece->length * 8; bit++)
	{
		bytes[bit / 8] ^= (char) (1 << bit % 8);
		refused &= is_refused(rule, pieces, EQL_ERROR_CORRUPT);
		bytes[bit / 8] ^= (char) (1 << bit % 8);
	}
	test_ok(refused, "any flipped bit is noticed");
	while (refused && piece->length > 0)
	{
		piece->length--;
		refused = is_refused(rule, pieces, EQL_ERROR_CORRUPT);
	}
	test_ok(refused, "so is any missing end");
}

static void
test_pieces(TestRig *rig)
{
	TestPieces pieces = state_after(rig, 400, 10000);
	TestRule *rule = test_compile(rig, COUNTS);

	test_ok(pieces.count > 3 && test_load(rule, pieces), "a large state is saved in pieces");
	eql_engine_advance(rig->engine, TEST_EPOCH + 2 * EQL_HOUR);
	test_int(rule->nrows, 400, "and all its events expire after loading");

	rule->options.memory_limit = 20000;
	test_ok(is_refused(rule, pieces, EQL_ERROR_MEMORY), "it does not load past the memory limit");
	rule->options.memory_limit = 0;
	pieces.count--;
	test_ok(is_refused(rule, pieces, EQL_ERROR_CORRUPT), "a missing piece is noticed");
	pieces.count++;
	pieces.items[1] = pieces.items[2];
	test_ok(is_refused(rule, pieces, EQL_ERROR_CORRUPT), "so is one in the wrong place");
}

int
main(void)
{
	TestRig rig;

	test_rig_init(&rig);
	test_damage(&rig);
	test_pieces(&rig);
	test_rig_free(&rig);
	return test_done();
}
