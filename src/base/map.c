/*
 * map.c
 *	  Linear probing, at most half full. Removal shifts entries back, so there are no tombstones.
 */
#include "base/map.h"

#define MOST_BITS 29

/* A map of this many keys is direct if that takes up to 2^DIRECT_SLACK times the slots. */
#define LEAST_DIRECT 8
#define DIRECT_SLACK 2

/* Slots for each key at which the table shrinks. Well above what a new table has. */
#define SPARSEST 64

static size_t
slot_count(const EqlMap *map)
{
	return map->slots ? (size_t) 1 << map->bits : 0;
}

static size_t
key_size(EqlMapShape shape)
{
	return (size_t) shape.nkeys * sizeof(EqlValue);
}

static uint64_t
tag_of(EqlMapShape shape, const EqlValue *key)
{
	uint64_t tag = (uint64_t) key[0].i;

	for (int i = 1; i < shape.nkeys; i++)
		tag = (tag ^ (tag >> 29)) * UINT64_C(0xBF58476D1CE4E5B9) + (uint64_t) key[i].i;
	return tag;
}

static uint32_t
after(const EqlMap *map, uint32_t at)
{
	return (at + 1) & ((UINT32_C(1) << map->bits) - 1);
}

void *
eql_map_find_wide(const EqlMap *map, EqlMapShape shape, const EqlValue *key)
{
	uint64_t tag = tag_of(shape, key);

	for (uint32_t at = eql_map_home(map, tag); map->slots[at].entry; at = after(map, at))
	{
		if (map->slots[at].tag != tag)
			continue;

		/* With equal tags, the last values are equal if the others are. */
		const EqlValue *found = eql_map_key(shape, map->slots[at].entry);
		int same = 0;

		while (same < shape.nkeys - 1 && found[same].i == key[same].i)
			same++;
		if (same == shape.nkeys - 1)
			return map->slots[at].entry;
	}
	return NULL;
}

static void
place(EqlMap *map, EqlMapSlot slot)
{
	if (map->is_direct)
	{
		map->by_key[slot.tag] = slot.entry;
		return;
	}

	uint32_t at = eql_map_home(map, slot.tag);

	while (map->slots[at].entry)
		at = after(map, at);
	map->slots[at] = slot;
}

static EqlMapSlot
slot_at(const EqlMap *map, size_t at)
{
	return map->is_direct ? (EqlMapSlot){at, map->by_key[at]} : map->slots[at];
}

static size_t
table_size(const EqlMap *map)
{
	return slot_count(map) * (map->is_direct ? sizeof(void *) : sizeof(EqlMapSlot));
}

static int
bits_for(uint64_t number)
{
	return 64 - __builtin_clzll(number | 1);
}

/* Chooses the table anew, with room for one more entry, which has this tag. */
static void
rebuild(EqlHeap *heap, EqlMap *map, EqlMapShape shape, uint64_t tag)
{
	EqlMap old = *map;
	int bits = bits_for(map->count) + 1;

	if (bits > MOST_BITS)
		eql_fail(heap->host, EQL_ERROR_LIMIT, -1, "cannot hold more than %u keys", map->count);
	for (size_t i = 0; i < slot_count(&old); i++)
		tag |= slot_at(&old, i).entry ? slot_at(&old, i).tag : 0;

	bool is_direct =
		shape.nkeys == 1 && map->count >= LEAST_DIRECT && bits_for(tag) <= bits + DIRECT_SLACK;

	bits = is_direct ? bits_for(tag) : bits;
	map->slots = eql_alloc0(heap, (is_direct ? sizeof(void *) : sizeof(EqlMapSlot)) << bits);
	map->bits = (uint16_t) bits;
	map->is_direct = is_direct;
	for (size_t i = 0; i < slot_count(&old); i++)
		if (slot_at(&old, i).entry)
			place(map, slot_at(&old, i));
	eql_free(heap, old.slots, table_size(&old));
}

void *
eql_map_add(EqlHeap *heap, EqlMap *map, EqlMapShape shape, const EqlValue *key)
{
	uint64_t tag = shape.nkeys ? tag_of(shape, key) : 0;

	if (shape.nkeys > 0 && (map->is_direct ? tag >> map->bits : map->count >= slot_count(map) / 2))
		rebuild(heap, map, shape, tag);

	EqlValue *stored = eql_alloc(heap, key_size(shape) + shape.entry_size);
	void *entry = memset(stored + shape.nkeys, 0, shape.entry_size);

	for (int i = 0; i < shape.nkeys; i++)
		stored[i] = key[i];
	if (shape.nkeys == 0)
		map->only = entry;
	else
		place(map, (EqlMapSlot){tag, entry});
	map->count++;
	return entry;
}

static void
free_entry(EqlHeap *heap, EqlMapShape shape, void *entry)
{
	eql_free(heap, eql_map_key(shape, entry), key_size(shape) + shape.entry_size);
}

static void
unplace(EqlMap *map, EqlMapSlot slot)
{
	if (map->is_direct)
	{
		map->by_key[slot.tag] = NULL;
		return;
	}

	uint32_t mask = (UINT32_C(1) << map->bits) - 1;
	uint32_t hole = eql_map_home(map, slot.tag);

	while (map->slots[hole].entry != slot.entry)
		hole = after(map, hole);
	for (uint32_t at = after(map, hole); map->slots[at].entry; at = after(map, at))
	{
		uint32_t home = eql_map_home(map, map->slots[at].tag);

		if (((at - home) & mask) >= ((at - hole) & mask))
		{
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole] = (EqlMapSlot){};
}

void
eql_map_remove(EqlHeap *heap, EqlMap *map, EqlMapShape shape, void *entry)
{
	if (map->count == 1)
	{
		eql_map_clear(heap, map, shape);
		return;
	}
	unplace(map, (EqlMapSlot){tag_of(shape, eql_map_key(shape, entry)), entry});
	map->count--;
	free_entry(heap, shape, entry);
	if (map->count < slot_count(map) / SPARSEST)
		rebuild(heap, map, shape, 0);
}

void
eql_map_clear(EqlHeap *heap, EqlMap *map, EqlMapShape shape)
{
	size_t cursor = 0;

	for (void *entry; (entry = eql_map_next(map, shape, &cursor));)
		free_entry(heap, shape, entry);
	if (shape.nkeys > 0)
		eql_free(heap, map->slots, table_size(map));
	*map = (EqlMap){};
}

void *
eql_map_next(const EqlMap *map, EqlMapShape shape, size_t *cursor)
{
	void *entry = shape.nkeys == 0 && (*cursor)++ == 0 ? map->only : NULL;

	while (shape.nkeys > 0 && entry == NULL && *cursor < slot_count(map))
		entry = slot_at(map, (*cursor)++).entry;
	return entry;
}
