/*
 * map.c
 *	  Linear probing, at most half full. Removal shifts entries back, so there are no tombstones.
 */
#include "base/map.h"

#define FIRST_BITS 2
#define MOST_BITS 31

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
	uint32_t at = eql_map_home(map, slot.tag);

	while (map->slots[at].entry)
		at = after(map, at);
	map->slots[at] = slot;
}

static void
resize(EqlHeap *heap, EqlMap *map, uint32_t bits)
{
	if (bits > MOST_BITS)
		eql_fail(heap->host, EQL_ERROR_LIMIT, -1, "cannot hold more than %u keys", map->count);

	EqlMap old = *map;

	map->slots = EQL_NEW_ARRAY(heap, EqlMapSlot, (size_t) 1 << bits);
	map->bits = bits;
	for (size_t i = 0; i < slot_count(&old); i++)
		if (old.slots[i].entry)
			place(map, old.slots[i]);
	eql_free(heap, old.slots, slot_count(&old) * sizeof(EqlMapSlot));
}

void *
eql_map_add(EqlHeap *heap, EqlMap *map, EqlMapShape shape, const EqlValue *key)
{
	if (shape.nkeys > 0 && map->count >= slot_count(map) / 2)
		resize(heap, map, map->slots ? map->bits + 1 : FIRST_BITS);

	EqlValue *stored = eql_alloc(heap, key_size(shape) + shape.entry_size);
	void *entry = memset(stored + shape.nkeys, 0, shape.entry_size);

	for (int i = 0; i < shape.nkeys; i++)
		stored[i] = key[i];
	if (shape.nkeys == 0)
		map->only = entry;
	else
		place(map, (EqlMapSlot){tag_of(shape, key), entry});
	map->count++;
	return entry;
}

static void
free_entry(EqlHeap *heap, EqlMapShape shape, void *entry)
{
	eql_free(heap, eql_map_key(shape, entry), key_size(shape) + shape.entry_size);
}

void
eql_map_remove(EqlHeap *heap, EqlMap *map, EqlMapShape shape, void *entry)
{
	if (map->count == 1)
	{
		eql_map_clear(heap, map, shape);
		return;
	}

	uint32_t mask = (UINT32_C(1) << map->bits) - 1;
	uint32_t hole = eql_map_home(map, tag_of(shape, eql_map_key(shape, entry)));

	while (map->slots[hole].entry != entry)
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
	map->slots[hole] = (EqlMapSlot){0};
	map->count--;
	free_entry(heap, shape, entry);
	if (map->bits > 6 && map->count < slot_count(map) / 32)
		resize(heap, map, map->bits - 2);
}

void
eql_map_clear(EqlHeap *heap, EqlMap *map, EqlMapShape shape)
{
	size_t cursor = 0;

	for (void *entry; (entry = eql_map_next(map, shape, &cursor));)
		free_entry(heap, shape, entry);
	if (shape.nkeys > 0)
		eql_free(heap, map->slots, slot_count(map) * sizeof(EqlMapSlot));
	*map = (EqlMap){0};
}

void *
eql_map_next(const EqlMap *map, EqlMapShape shape, size_t *cursor)
{
	if (shape.nkeys == 0)
		return (*cursor)++ == 0 ? map->only : NULL;
	while (*cursor < slot_count(map))
		if (map->slots[(*cursor)++].entry)
			return map->slots[*cursor - 1].entry;
	return NULL;
}
