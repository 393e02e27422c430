/*
 * archive.c
 *	  The stored form of a rule's state.
 *
 * It is a series of pieces, each an 8-byte XXH3 checksum (seeded with the piece's number) and then
 * items, none of which spans two pieces. The first item is the version and the last is END_MARK. A
 * whole number is a zigzag varint. A value is its 8 bytes or, for a blob, a number: 0 for NULL, 1
 * for a new blob, whose length and bytes follow, or 2 plus the order in which it was first met.
 */
#include "base/hash.h"
#include "engine/operator.h"

#define STATE_VERSION 1
#define END_MARK 0x454E44
#define PIECE_SIZE (1024 * 1024)
#define CHECKSUM_SIZE sizeof(uint64_t)
#define LONGEST_NUMBER 10

enum
{
	BLOB_NULL,
	BLOB_NEW,
	BLOB_KNOWN
};

void
eql_archive_damaged(EqlArchive *archive)
{
	eql_fail(archive->heap->host, EQL_ERROR_CORRUPT, -1,
			 "saved state is damaged or does not fit the rule");
}

static uint64_t
checksum(EqlArchive *archive, EqlText piece)
{
	return XXH3_64bits_withSeed(piece.bytes + CHECKSUM_SIZE, piece.length - CHECKSUM_SIZE,
								archive->pieces++);
}

static void
put_piece(EqlArchive *archive)
{
	uint64_t sum = checksum(archive, eql_buffer_text(&archive->piece));

	memcpy(archive->piece.items, &sum, CHECKSUM_SIZE);
	archive->put(archive->context, eql_buffer_text(&archive->piece));
	archive->piece.count = CHECKSUM_SIZE;
	archive->heap->host->methods->check_interrupts(archive->heap->host);
}

static void
get_piece(EqlArchive *archive)
{
	EqlText piece = archive->get(archive->context);

	EQL_ARCHIVE_CHECK(archive, piece.length > CHECKSUM_SIZE);

	uint64_t sum = checksum(archive, piece);

	EQL_ARCHIVE_CHECK(archive, memcmp(piece.bytes, &sum, CHECKSUM_SIZE) == 0);
	archive->unread = (EqlText){piece.bytes + CHECKSUM_SIZE, piece.length - CHECKSUM_SIZE};
	archive->heap->host->methods->check_interrupts(archive->heap->host);
}

/* Room for an item of at most this size, at the end of the piece. */
EQL_INLINE char *
room(EqlArchive *archive, size_t size)
{
	if (archive->piece.count >= PIECE_SIZE)
		put_piece(archive);
	EQL_RESERVE(archive->heap, archive->piece, archive->piece.count + (int64_t) size);
	return archive->piece.items + archive->piece.count;
}

EQL_INLINE void
write_bytes(EqlArchive *archive, const void *bytes, size_t size)
{
	memcpy(room(archive, size), bytes, size);
	archive->piece.count += (int) size;
}

EQL_INLINE const char *
read_bytes(EqlArchive *archive, size_t size)
{
	if (archive->unread.length == 0)
		get_piece(archive);
	EQL_ARCHIVE_CHECK(archive, size <= archive->unread.length);
	archive->unread.bytes += size;
	archive->unread.length -= size;
	return archive->unread.bytes - size;
}

static void
write_number(EqlArchive *archive, int64_t number)
{
	char *next = room(archive, LONGEST_NUMBER);
	uint64_t bits = ((uint64_t) number << 1) ^ (uint64_t) (number >> 63);

	for (; bits >= 0x80; bits >>= 7)
		*next++ = (char) (bits | 0x80);
	*next++ = (char) bits;
	archive->piece.count = (int) (next - archive->piece.items);
}

static int64_t
read_number(EqlArchive *archive)
{
	uint64_t bits = 0;

	for (int shift = 0; shift < 64; shift += 7)
	{
		uint8_t byte = (uint8_t) *read_bytes(archive, 1);

		bits |= (uint64_t) (byte & 0x7F) << shift;
		if (byte < 0x80)
			return (int64_t) ((bits >> 1) ^ -(bits & 1));
	}
	eql_archive_damaged(archive);
}

int64_t
eql_transfer_int(EqlArchive *archive, int64_t value, int64_t least, int64_t most)
{
	if (archive->mode == EQL_ARCHIVE_SAVE)
		write_number(archive, value);
	else if (eql_loading(archive))
	{
		value = read_number(archive);
		EQL_ARCHIVE_CHECK(archive, value >= least && value <= most);
	}
	return value;
}

bool
eql_transfer_bool(EqlArchive *archive, bool value)
{
	return eql_transfer_int(archive, value, 0, 1);
}

size_t
eql_transfer_count(EqlArchive *archive, size_t count)
{
	return (size_t) eql_transfer_int(archive, (int64_t) count, 0, EQL_MAX_TALLY);
}

EqlTime
eql_transfer_time(EqlArchive *archive, EqlTime time)
{
	time = eql_transfer_int(archive, time, EQL_LONG_AGO, EQL_NEVER);
	if (eql_loading(archive) && time != EQL_NEVER && time != EQL_LONG_AGO)
		EQL_ARCHIVE_CHECK(archive, time >= -2 * EQL_MAX_TIME && time <= 3 * EQL_MAX_TIME);
	return time;
}

EqlTime
eql_transfer_instant(EqlArchive *archive, EqlTime time)
{
	return eql_transfer_int(archive, time, -EQL_MAX_TIME, EQL_MAX_TIME);
}

void
eql_transfer_expected(EqlArchive *archive, int64_t value)
{
	eql_transfer_int(archive, value, value, value);
}

static void
store_blob(EqlArchive *archive, EqlValue value)
{
	EqlSymbol *symbol = eql_is_null(value) ? NULL : eql_symbol(archive->symbols, value);

	if (symbol == NULL || symbol->stamp == archive->stamp)
	{
		if (archive->mode == EQL_ARCHIVE_SAVE)
			write_number(archive, symbol ? BLOB_KNOWN + (int64_t) symbol->note : BLOB_NULL);
		return;
	}
	symbol->stamp = archive->stamp;
	symbol->note = archive->nknown++;
	archive->symbol_bytes += sizeof(EqlSymbol) + symbol->length;
	if (archive->mode != EQL_ARCHIVE_SAVE)
		return;
	write_number(archive, BLOB_NEW);
	write_number(archive, symbol->length);
	if (symbol->length > 0)
		write_bytes(archive, symbol->bytes, symbol->length);
}

static EqlValue
load_blob(EqlArchive *archive)
{
	int64_t kind = eql_transfer_int(archive, 0, 0, (int64_t) BLOB_KNOWN + archive->known.count - 1);

	if (kind != BLOB_NEW)
		return kind == BLOB_NULL ? EQL_NULL : archive->known.items[kind - BLOB_KNOWN];

	size_t length = (size_t) eql_transfer_int(archive, 0, 0, (int64_t) EQL_MAX_BLOB);
	EqlText text = {length ? read_bytes(archive, length) : "", length};
	EqlValue value = eql_intern(archive->symbols, text);

	EQL_PUSH(archive->heap, archive->known, value);
	return value;
}

void
eql_transfer_value(EqlArchive *archive, EqlType type, EqlValue *value)
{
	if (eql_is_blob(type) && eql_loading(archive))
		*value = load_blob(archive);
	else if (eql_is_blob(type))
		store_blob(archive, *value);
	else if (eql_loading(archive))
		memcpy(value, read_bytes(archive, sizeof(EqlValue)), sizeof(EqlValue));
	else if (archive->mode == EQL_ARCHIVE_SAVE)
		write_bytes(archive, value, sizeof(EqlValue));
}

void
eql_transfer_values(EqlArchive *archive, const EqlType *types, EqlValue *values, int count)
{
	eql_tick(archive->heap->host);
	for (int i = 0; i < count; i++)
		eql_transfer_value(archive, types[i], &values[i]);
}

void
eql_transfer_float(EqlArchive *archive, double *number)
{
	EqlValue value = eql_float(*number);

	eql_transfer_value(archive, EQL_TYPE_FLOAT, &value);
	*number = value.f;
}

void
eql_transfer_rows(EqlArchive *archive, EqlHeap *heap, EqlRing *ring, const EqlType *types,
				  int width)
{
	size_t count = eql_transfer_count(archive, ring->count);

	for (size_t i = 0; i < count; i++)
	{
		EqlValue *row = eql_loading(archive) ? eql_ring_push(heap, ring, width)
											 : eql_ring_at(ring, width, (uint32_t) i);

		eql_transfer_bool(archive, true); /* so that even rows of no values use up input */
		eql_transfer_values(archive, types, row, width);
	}
}

void
eql_transfer_keyed(EqlArchive *archive, const EqlKeyed *keyed, EqlMap *map, EqlList *list)
{
	size_t count = eql_transfer_count(archive, map->count);
	size_t cursor = 0;
	EqlLink *link = list ? list->first : NULL;
	size_t key_size = sizeof(EqlValue) * (size_t) (keyed->shape.nkeys + 1);
	EqlValue *key = eql_loading(archive) ? eql_alloc(archive->heap, key_size) : NULL;

	for (size_t i = 0; i < count; i++)
	{
		void *entry = link;

		if (key)
		{
			eql_transfer_values(archive, keyed->key_types, key, keyed->shape.nkeys);
			EQL_ARCHIVE_CHECK(archive, eql_map_find(map, keyed->shape, key) == NULL);
			entry = eql_map_add(keyed->heap, map, keyed->shape, key);
			if (list)
				eql_list_append(list, entry);
		}
		else
		{
			if (link)
				link = link->next;
			else
				entry = eql_map_next(map, keyed->shape, &cursor);
			eql_transfer_values(archive, keyed->key_types, eql_map_key(keyed->shape, entry),
								keyed->shape.nkeys);
		}
		if (keyed->transfer)
			keyed->transfer(keyed->context, entry, archive);
	}
	eql_free(archive->heap, key, key_size);
}

void
eql_mark_index(EqlArchive *archive, const EqlIndex *index, const EqlTuple *key)
{
	EqlKeyed keyed = {.shape = eql_index_shape(key->count), .key_types = key->types};
	EqlMap buckets = index->buckets;

	if (archive->mode == EQL_ARCHIVE_MARK)
		eql_transfer_keyed(archive, &keyed, &buckets, NULL);
}

void
eql_transfer_timer(EqlArchive *archive, EqlLane *lane, EqlTimer *timer)
{
	if (!eql_transfer_bool(archive, eql_timer_is_set(timer)))
		return;
	timer->due = eql_transfer_time(archive, timer->due);
	timer->serial = eql_transfer_count(archive, timer->serial);
	if (!eql_loading(archive))
		return;
	EQL_ARCHIVE_CHECK(archive, lane != NULL && timer->serial < lane->timers->serial);
	timer->partition = lane->runner ? lane->runner->frame.partition : NULL;
	eql_timer_restore(lane, timer);
}

void
eql_archive_begin(EqlArchive *archive)
{
	archive->stamp = ++archive->symbols->last_stamp;
	if (archive->mode == EQL_ARCHIVE_SAVE)
		eql_buffer_extend(archive->heap, &archive->piece, CHECKSUM_SIZE);

	int64_t version = eql_transfer_int(archive, STATE_VERSION, INT64_MIN, INT64_MAX);

	if (version != STATE_VERSION)
		eql_fail(archive->heap->host, EQL_ERROR_CORRUPT, -1, "saved state has unknown version %lld",
				 (long long) version);
}

void
eql_archive_end(EqlArchive *archive)
{
	eql_transfer_expected(archive, END_MARK);
	if (archive->mode == EQL_ARCHIVE_SAVE)
		put_piece(archive);
	EQL_ARCHIVE_CHECK(archive, archive->unread.length == 0);
}
