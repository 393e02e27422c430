/*
 * test_chunk.c
 *	  What is written to a chunk is read back, through truncations and failed allocations.
 */
#include <stdlib.h>

#include "base/chunk.h"
#include "harness.h"

#define NCOLUMNS 5

typedef struct Event
{
	const EqlStream *stream;
	EqlDatum row[NCOLUMNS];
} Event;

typedef struct Trial
{
	TestHost host;
	TestRandom random;
	EqlHeap *heap;
	EqlChunkWriter *writer;
	EqlChunk chunk;
	EqlText encoded;
	int count;
	Event events[EQL_CHUNK_MAX_ROWS + 1];
} Trial;

static const EqlColumn columns[NCOLUMNS] = {
	{"a", EQL_TYPE_TEXT}, {"b", EQL_TYPE_FLOAT}, {"c", EQL_TYPE_JSON},
	{"d", EQL_TYPE_INT},  {"e", EQL_TYPE_TEXT},
};

static const EqlStream streams[] = {
	{1, "wide", NCOLUMNS, columns, -1},
	{-2, "narrow", 1, columns + 1, -1},
	{100, "empty", 0, columns, -1},
};

static char noise[4096];

/* One of "variety" values, of which the first is NULL. */
static EqlDatum
random_datum(TestRandom *random, EqlType type, int variety)
{
	int n = variety < 0 ? 7 : test_below(random, variety);

	if (n == 0)
		return eql_scalar_datum(EQL_NULL);
	if (eql_is_blob(type))
		return eql_blob_datum((EqlText){noise + n % 4000, (n - 1) % 23});
	return eql_scalar_datum(eql_int(n));
}

static void
append(void *argument)
{
	Trial *trial = argument;

	eql_chunk_append(trial->writer, trial->events[trial->count].stream,
					 trial->events[trial->count].row);
	trial->count++;
}

static void
append_some(Trial *trial, int count)
{
	static const int varieties[] = {-1, 1, 2, 5, 100000};
	int nstreams = 1 + test_below(&trial->random, EQL_LENGTH(streams));
	int run_length = test_below(&trial->random, 2) ? 1 : 20;
	int variety[NCOLUMNS];

	for (int i = 0; i < NCOLUMNS; i++)
		variety[i] = TEST_PICK(&trial->random, varieties);
	while (count-- > 0 && !eql_chunk_is_full(trial->writer))
	{
		Event *event = &trial->events[trial->count];

		event->stream = &streams[test_below(&trial->random, nstreams)];
		for (int i = 0; i < event->stream->ncolumns; i++)
			event->row[i] =
				random_datum(&trial->random, event->stream->columns[i].type, variety[i]);
		if (trial->count > 0 && test_below(&trial->random, run_length) > 0)
			*event = event[-1];
		if (!eql_try(&trial->host.host, append, trial))
			eql_chunk_truncate(trial->writer, trial->count);
	}
}

static bool
is_event(const EqlChunkSection *section, int row, const Event *event)
{
	if (section->stream != event->stream->id || section->ncolumns != event->stream->ncolumns)
		return false;
	for (int i = 0; i < section->ncolumns; i++)
	{
		EqlDatum got = eql_chunk_datum(&section->columns[i], row);

		if (got.value.i != event->row[i].value.i ||
			(event->row[i].bytes &&
			 !eql_text_equal(eql_datum_text(got), eql_datum_text(event->row[i]))))
			return false;
	}
	return true;
}

static void
open_chunk(void *argument)
{
	Trial *trial = argument;

	eql_chunk_open(trial->heap, &trial->chunk, trial->encoded);
}

static bool
reads_back(Trial *trial)
{
	size_t size = eql_chunk_size(trial->writer);
	char *bytes = malloc(size + 1);
	int rows[EQL_CHUNK_MAX_SECTIONS] = {};

	eql_chunk_encode(trial->writer, bytes + 1);
	trial->encoded = (EqlText){bytes + 1, test_below(&trial->random, (int) size)};

	bool sound = !eql_try(&trial->host.host, open_chunk, trial);

	trial->encoded.length = size;
	open_chunk(trial);
	sound &= trial->chunk.rows == trial->count && eql_chunk_count(trial->writer) == trial->count;
	for (int i = 0; sound && i < trial->count; i++)
	{
		int section = trial->chunk.order ? trial->chunk.order[i] : 0;

		sound = is_event(&trial->chunk.sections.items[section], rows[section]++, &trial->events[i]);
	}
	free(bytes);
	return sound;
}

static bool
survives(int seed, int rounds, int most_events, bool failing)
{
	static Trial trial;
	bool sound = true;

	trial.heap = eql_heap_create(test_host_init(&trial.host));
	trial.writer = eql_chunk_writer_create(trial.heap);
	trial.random.state = seed;
	trial.chunk = (EqlChunk){};
	trial.count = 0;
	while (sound && rounds-- > 0)
	{
		if (failing)
			trial.host.fail_at = trial.host.allocations + 1 + test_below(&trial.random, 8);
		append_some(&trial, test_below(&trial.random, most_events));
		trial.host.fail_at = 0;
		if (test_below(&trial.random, 2))
		{
			trial.count =
				test_below(&trial.random, 3) ? test_below(&trial.random, trial.count + 1) : 0;
			eql_chunk_truncate(trial.writer, trial.count);
		}
		sound = reads_back(&trial);
	}
	test_host_free(&trial.host);
	return sound;
}

int
main(void)
{
	TestRandom random = {};
	bool small = true;
	bool failing = true;

	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = (char) test_random(&random);
	for (int seed = 0; seed < 300; seed++)
	{
		small &= survives(seed, 20, 6, false);
		failing &= survives(seed, 6, 60, true);
	}
	test_ok(small, "small chunks read back, and their beginnings alone are refused");
	test_ok(failing, "a failed allocation loses only its own event");
	test_ok(survives(1, 10, 2 * EQL_CHUNK_MAX_ROWS, false), "full chunks read back");
	return test_done();
}
