/*
 * bundle.c
 *	  Giving the engine the events of many small transactions at once.
 *
 * Each chunk costs every rule that looks at it about as much as some dozens of events. So
 * small ones are copied into one, where each event keeps its arrival. No rule's rows depend on it.
 */
#include "postgres.h"

#include "pg/worker/worker.h"

#define SMALL_ROWS 16
#define SMALL_BYTES 4096
#define MOST_ROWS 256

/* Timers that fall due between the events are not done in steps, so there must not be many. */
#define LONGEST_SPAN EQL_SECOND

static EqlChunkWriter *writer;
static EqlTime arrivals[MOST_ROWS + SMALL_ROWS];
static int count;

bool
eql_bundle_reaches(EqlTime arrival)
{
	return count > 0 && count < MOST_ROWS && arrival - arrivals[0] < LONGEST_SPAN &&
		   !eql_chunk_is_full(writer);
}

bool
eql_bundle_add(const EqlChunk *chunk, size_t bytes, EqlTime arrival)
{
	if (chunk->rows > SMALL_ROWS || bytes > SMALL_BYTES || chunk->sections.count != 1)
		return false;
	if (writer == NULL)
		writer = eql_chunk_writer_create(eql_worker.heap);
	eql_chunk_append_section(writer, &chunk->sections.items[0]);
	for (int i = 0; i < chunk->rows; i++)
		arrivals[count++] = arrival;
	return true;
}

void
eql_bundle_feed(EqlTime now)
{
	static EqlBuffer encoded;
	static EqlChunk chunk;

	if (count == 0)
		return;
	encoded.count = 0;
	eql_chunk_encode(writer, eql_buffer_extend(eql_worker.heap, &encoded, eql_chunk_size(writer)));
	eql_chunk_truncate(writer, 0);
	count = 0;
	eql_chunk_open(eql_worker.heap, &chunk, eql_buffer_text(&encoded));
	eql_watched_feed(&chunk, arrivals[0], arrivals);
	eql_watched_advance(now);
	eql_runners_settle();
}
