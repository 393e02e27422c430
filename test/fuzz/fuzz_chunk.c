/*
 * fuzz_chunk.c
 *	  Opens damaged chunks, reads all of those that open, and feeds them to rules.
 */
#include "fuzzing.h"

/* Between them they take each way from a chunk to a rule, and read columns of each type. */
static const char *const rules[] = {
	"SELECT upper(unit), substring(quality, 2, 2), hour_of_day(ts) FROM Point "
	"WHERE tag_id = 'a' AND value > 3",
	"SELECT tag_id, max(value), min(unit) FROM Point.win:length(3) "
	"WHERE tag_id LIKE '_%' OR unit REGEXP 'a.*' GROUP BY tag_id",
	"SELECT b.values.temp, c.start_time - a.ts FROM pattern [every a = Point -> "
	"b = AssetData(asset_id = a.asset_id) or c = Calendar]",
};

static void
make_seed(TestRig *rig, TestRandom *random)
{
	TestRule *rule = test_compile(rig, TEST_PICK(random, rules));
	TestScript script = test_random_script(rule, random, TEST_EPOCH, test_below(random, 12));

	test_chunk(rig, script.items, script.count);
}

size_t
LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	TestRandom random = {seed};
	TestRig rig;

	if (!fuzz_wants_seed(size, &random))
		return LLVMFuzzerMutate(data, size, room);
	test_rig_init(&rig);
	make_seed(&rig, &random);
	size = fuzz_replace(data, room, eql_buffer_text(&rig.encoded));
	test_rig_free(&rig);
	return size;
}

static void
read_section(EqlHeap *heap, const EqlChunkSection *section)
{
	for (int column = 0; column < section->ncolumns; column++)
		for (int row = 0; row < section->rows; row++)
		{
			EqlDatum datum = eql_chunk_datum(&section->columns[column], row);

			if (datum.bytes)
				eql_free(heap, eql_copy_text(heap, eql_datum_text(datum)), datum.value.i + 1);
		}
}

static void
feed(TestRig *rig, EqlText input)
{
	EqlChunk chunk = {};

	eql_chunk_open(eql_heap_create(&rig->core.host), &chunk, input);
	if (chunk.rows > 1000)
		return; /* a few bytes can stand for that many, which is only slow */
	EQL_EACH(section, chunk.sections)
		read_section(rig->heap, section);
	for (int i = 0; i < EQL_LENGTH(rules); i++)
		test_start(fuzz_compile(rig, eql_text(rules[i]), input.length + i), TEST_EPOCH);
	eql_engine_feed(rig->engine, &chunk, 0, chunk.rows / 2, TEST_EPOCH, NULL);
	eql_engine_feed(rig->engine, &chunk, chunk.rows / 2, chunk.rows, TEST_EPOCH + EQL_MINUTE, NULL);
	eql_engine_collect(rig->engine);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_run(feed, data, size);
}
