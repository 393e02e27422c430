/*
 * map.h
 *	  A hash table from keys of a fixed number of values to entries that it allocates.
 *
 * An entry does not move, and its key lies just before it. Keys are equal when their bits are. A
 * map is small, as there may be one in each of a million partitions: its shape is passed to each
 * call, and with keys of no values it is just its one entry. All zeros is an empty map. The order
 * of entries depends on the numbers of symbols, so it must never show in a result.
 *
 * While its keys are single small numbers that lie close together, as symbols and many identifiers
 * do, a map is direct: an array of entries by key.
 */
#ifndef EQL_MAP_H
#define EQL_MAP_H

#include "base/heap.h"

typedef struct EqlMapShape
{
	int nkeys;
	size_t entry_size;
} EqlMapShape;

typedef struct EqlMapSlot
{
	uint64_t tag; /* the key itself if it is one value, else its hash */
	void *entry;  /* NULL if the slot is free */
} EqlMapSlot;

typedef struct EqlMap
{
	union
	{
		EqlMapSlot *slots;
		void **by_key;
		void *only;
	};
	uint32_t count;
	uint16_t bits; /* log2 of the number of slots */
	bool is_direct;
} EqlMap;

EQL_INLINE EqlValue *
eql_map_key(EqlMapShape shape, const void *entry)
{
	return (EqlValue *) entry - shape.nkeys;
}

EQL_INLINE uint32_t
eql_map_home(const EqlMap *map, uint64_t tag)
{
	/* NOLINTNEXTLINE(*.BitwiseShift): a map with slots has bits */
	return (uint32_t) (((tag ^ (tag >> 32)) * UINT64_C(0x9E3779B97F4A7C15)) >> (64 - map->bits));
}

extern void *eql_map_find_wide(const EqlMap *map, EqlMapShape shape, const EqlValue *key);

/* NULL if the key is not there. */
EQL_INLINE void *
eql_map_find(const EqlMap *map, EqlMapShape shape, const EqlValue *key)
{
	if (shape.nkeys < 1 || map->slots == NULL)
		return map->only;
	if (shape.nkeys > 1)
		return eql_map_find_wide(map, shape, key);

	uint64_t tag = (uint64_t) key->i;

	if (map->is_direct)
		return tag >> map->bits ? NULL : map->by_key[tag];

	for (uint32_t i = eql_map_home(map, tag);; i = (i + 1) & ((UINT32_C(1) << map->bits) - 1))
		if (map->slots[i].tag == tag || map->slots[i].entry == NULL)
			return map->slots[i].entry;
}

/* Prefetches the slot of a key of one value, in a map that is not empty. */
EQL_INLINE void
eql_map_warm(const EqlMap *map, EqlValue key)
{
	if (!map->is_direct)
		__builtin_prefetch(&map->slots[eql_map_home(map, (uint64_t) key.i)]);
	else if ((uint64_t) key.i >> map->bits == 0)
		__builtin_prefetch(&map->by_key[key.i]);
}

/* Adds a zeroed entry for a key that is not there. */
extern void *eql_map_add(EqlHeap *heap, EqlMap *map, EqlMapShape shape, const EqlValue *key);

/* Frees the entry. An empty map holds no memory. */
extern void eql_map_remove(EqlHeap *heap, EqlMap *map, EqlMapShape shape, void *entry);
extern void eql_map_clear(EqlHeap *heap, EqlMap *map, EqlMapShape shape);

/* Each entry in turn, then NULL. Start with *cursor at 0, and do not change the map. */
extern void *eql_map_next(const EqlMap *map, EqlMapShape shape, size_t *cursor);

#endif
