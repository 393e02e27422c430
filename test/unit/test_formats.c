/*
 * test_formats.c
 *	  What a release has stored still opens, and gives the same rows.
 *
 * Each file of test/unit/formats holds, for every rule of its day, a state saved in mid-run, a
 * chunk of the events that came next, and the rows that they gave. WRITE=path makes such a file
 * from the present code. A released one never changes.
 */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "rig.h"

#define STEPS_BEFORE 40
#define STEPS_AFTER 24

/* A file is these fields for each rule, each field a 4-byte length and its bytes. */
enum
{
	TEXT,
	VARIANT,
	STATE,
	CHUNK,
	ARRIVALS,
	ROWS,
	NFIELDS
};

static FILE *file;

static TestRule *
compile(TestRig *rig, const char *text, char variant)
{
	TestRule *rule = test_compile(rig, text);

	rule->options.zone = &test_zone_berlin;
	rule->options.latest = variant == 'l';
	rule->options.event_clock = variant == 'e';
	rule->options.lateness = 2 * rule->pace;
	return rule;
}

/* The rows from loading the state and feeding the chunk. */
static const char *
go_on(TestRig *rig, const EqlText *fields)
{
	TestRule *rule = compile(rig, eql_copy_text(rig->heap, fields[TEXT]), *fields[VARIANT].bytes);
	const EqlTime *arrivals = (const EqlTime *) eql_copy_text(rig->heap, fields[ARRIVALS]);
	TestPieces pieces = {};
	EqlChunk chunk = {};

	EQL_PUSH(rig->heap, pieces, fields[STATE]);
	if (!test_load(rule, pieces))
		return rig->core.host.error.message;
	eql_chunk_open(rig->heap, &chunk, fields[CHUNK]);
	eql_engine_feed(rig->engine, &chunk, 0, chunk.rows, 0, arrivals);
	eql_engine_advance(rig->engine, arrivals[chunk.rows]);
	return test_rows(rule);
}

static void
write_rule(const char *text, const char *name)
{
	static int count;
	char variant = "aael"[count++ % 4];
	TestRandom random = {count};
	TestRig rig;

	test_rig_init(&rig);

	TestRule *rule = compile(&rig, text, variant);
	EqlTime start = TEST_EPOCH + 10 * EQL_HOUR;
	TestScript script = test_random_script(rule, &random, start, STEPS_BEFORE + STEPS_AFTER);
	EQL_VECTOR(EqlTime) arrivals = {};
	EqlText fields[NFIELDS] = {eql_text(text), {&variant, 1}};

	test_start(rule, start);
	test_play(rule, script.items, STEPS_BEFORE);
	fields[STATE] = test_save(rule).items[0];
	eql_rule_drop(rule->rule);
	test_chunk(&rig, script.items + STEPS_BEFORE, script.count - STEPS_BEFORE);
	fields[CHUNK] = eql_buffer_text(&rig.encoded);
	for (int i = STEPS_BEFORE; i < script.count; i++)
		if (script.items[i].stream)
			EQL_PUSH(rig.heap, arrivals, script.items[i].at);
	EQL_PUSH(rig.heap, arrivals, script.items[script.count - 1].at);
	fields[ARRIVALS] = (EqlText){(char *) arrivals.items, sizeof(EqlTime) * arrivals.count};
	fields[ROWS] = eql_text(go_on(&rig, fields));
	for (int i = 0; i < NFIELDS; i++)
	{
		uint32_t length = (uint32_t) fields[i].length;

		if (fwrite(&length, sizeof(length), 1, file) != 1 ||
			fwrite(fields[i].bytes, 1, length, file) != length)
			abort();
	}
	test_rig_free(&rig);
}

/* Returns false at the end of the file. */
static bool
read_fields(EqlHeap *heap, EqlText *fields)
{
	for (int i = 0; i < NFIELDS; i++)
	{
		uint32_t length;

		if (fread(&length, sizeof(length), 1, file) != 1)
			return false;

		char *bytes = eql_alloc0(heap, length + 1);

		fields[i] = (EqlText){bytes, fread(bytes, 1, length, file)};
	}
	return true;
}

static void
check_file(const char *path)
{
	int count = 0;

	file = fopen(path, "rb");
	for (bool more = file != NULL; more;)
	{
		EqlText fields[NFIELDS];
		TestRig rig;

		test_rig_init(&rig);
		more = read_fields(rig.heap, fields);
		if (more && !test_text(go_on(&rig, fields), fields[ROWS].bytes,
							   eql_printf(rig.heap, "%s: rule %d goes on", path, ++count)))
			test_note("%s", fields[TEXT].bytes);
		test_rig_free(&rig);
	}
	test_ok(count > 0 && fclose(file) == 0, "%s has rules", path);
}

int
main(void)
{
	const char *path = getenv("WRITE");
	glob_t files;

	if (path && (file = fopen(path, "wb")))
	{
		test_each_rule(write_rule);
		return fclose(file) != 0;
	}
	if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
		return puts("1..0 # SKIP the files are little-endian") < 0;
	test_ok(glob("test/unit/formats/*.states", 0, NULL, &files) == 0, "there are stored states");
	for (size_t i = 0; i < files.gl_pathc; i++)
		check_file(files.gl_pathv[i]);
	globfree(&files);
	return test_done();
}
