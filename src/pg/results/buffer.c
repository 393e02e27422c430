/*
 * buffer.c
 *	  A rule's rows and rejections between the engine's sink and the worker's next commit.
 */
#include "postgres.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "pg/results/buffer.h"

/* Workers commit long before this: it stops a rule whose one event makes rows without end. */
#define BUFFER_LIMIT ((size_t) 1024 * 1024 * 1024)

static bool
has_bytes(const EqlStream *shape, const EqlDatum *values, int column)
{
	return eql_is_blob(shape->columns[column].type) && !eql_is_null(values[column].value);
}

/* Returns the copy, and moves *into past it. */
static const char *
copy_bytes(char **into, EqlText text)
{
	char *copy = *into;

	if (text.length > 0)
		memcpy(copy, text.bytes, text.length);
	*into += INTALIGN(text.length); /* as a jsonb's payload must be */
	return copy;
}

/* A copy in one allocation. */
static EqlHeldRow *
copy_row(EqlRowBuffer *buffer, const EqlStream *shape, const EqlDatum *values, EqlText channel)
{
	int count = values ? shape->ncolumns : 0;
	size_t size = sizeof(EqlHeldRow) + sizeof(EqlDatum) * count + INTALIGN(channel.length);

	for (int i = 0; i < count; i++)
		if (has_bytes(shape, values, i))
			size += INTALIGN(values[i].value.i);

	if (buffer->heap == NULL)
		buffer->heap = eql_heap_create(buffer->host);
	if (buffer->heap->size + size > BUFFER_LIMIT)
		eql_fail(buffer->host, EQL_ERROR_LIMIT, -1, "rule emits more than 1 GB of rows at once");

	EqlHeldRow *row = eql_alloc(buffer->heap, size);
	/* NOLINTNEXTLINE(*.ArrayBound): count is not negative */
	char *bytes = (char *) &row->values[count];

	*row = (EqlHeldRow){.size = size, .shape = shape, .removed = values == NULL};
	row->channel = (EqlText){copy_bytes(&bytes, channel), channel.length};
	for (int i = 0; i < count; i++)
	{
		row->values[i] = values[i];
		if (has_bytes(shape, values, i))
			row->values[i].bytes = copy_bytes(&bytes, eql_datum_text(values[i]));
	}
	return row;
}

EqlHeldRow *
eql_hold_row(EqlRowBuffer *buffer, const EqlStream *shape, const EqlRow *row)
{
	EqlHeldRow *held = copy_row(buffer, shape, row->values, row->channel);

	held->output = row->output;
	held->at = row->at;
	eql_list_append(&buffer->rows, &held->link);
	return held;
}

static void
drop_row(EqlRowBuffer *buffer, EqlHeldRow *row)
{
	eql_list_remove(&buffer->rows, &row->link);
	eql_free(buffer->heap, row, row->size);
}

void
eql_hold_latest_row(EqlRowBuffer *buffer, const EqlStream *shape, const EqlRow *row, uint64 seed)
{
	EqlHeldRow *held = eql_hold_row(buffer, shape, row);
	XXH128_hash_t hash = XXH3_128bits_withSeed(row->key.bytes, row->key.length, seed);
	EqlValue key[] = {eql_int(row->output), eql_int((int64) hash.high64),
					  eql_int((int64) hash.low64)};
	EqlMapShape by_key = {lengthof(key), sizeof(EqlHeldRow *)};
	EqlHeldRow **last = eql_map_find(&buffer->latest, by_key, key);

	XXH128_canonicalFromHash((XXH128_canonical_t *) held->key.data, hash);
	held->is_new = last ? (*last)->is_new : row->is_new;
	if (last == NULL)
		last = eql_map_add(buffer->heap, &buffer->latest, by_key, key);
	else
		drop_row(buffer, *last);
	*last = held;
	if (held->is_new && held->removed)
	{
		drop_row(buffer, held);
		eql_map_remove(buffer->heap, &buffer->latest, by_key, last);
	}
}

void
eql_hold_rejection(EqlRowBuffer *buffer, const EqlStream *stream, const EqlDatum *event,
				   EqlRejection reason)
{
	EqlHeldRow *held = copy_row(buffer, stream, event, (EqlText){});

	held->rejection = reason;
	eql_list_append(&buffer->rejections, &held->link);
}

void
eql_empty_buffer(EqlRowBuffer *buffer)
{
	if (buffer->heap != NULL)
		eql_heap_destroy(buffer->heap);
	*buffer = (EqlRowBuffer){.host = buffer->host};
}
