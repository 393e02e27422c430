/*
 * ring.h
 *	  A queue of rows of values, all of one width, which the caller passes. All zeros is empty.
 *
 * Rows move when the ring grows or is trimmed.
 */
#ifndef EQL_RING_H
#define EQL_RING_H

#include "base/heap.h"

typedef struct EqlRing
{
	EqlValue *values;
	uint32_t head;
	uint32_t count;
	uint32_t capacity;
} EqlRing;

/* Makes room for more rows, but for no more than "most" in all. */
extern void eql_ring_grow(EqlHeap *heap, EqlRing *ring, int width, int64_t most);
extern void eql_ring_shrink(EqlHeap *heap, EqlRing *ring, int width);
extern void eql_ring_clear(EqlHeap *heap, EqlRing *ring, int width);

/* Row n, from the oldest. */
EQL_INLINE EqlValue *
eql_ring_at(const EqlRing *ring, int width, uint32_t n)
{
	uint32_t at = ring->head + n;

	return ring->values + (size_t) (at >= ring->capacity ? at - ring->capacity : at) * width;
}

EQL_INLINE EqlValue *
eql_ring_first(const EqlRing *ring, int width)
{
	return ring->values + (size_t) ring->head * width;
}

EQL_INLINE EqlValue *
eql_ring_last(const EqlRing *ring, int width)
{
	return eql_ring_at(ring, width, ring->count - 1);
}

/* Adds a newest row, for the caller to fill. */
EQL_INLINE EqlValue *
eql_ring_push(EqlHeap *heap, EqlRing *ring, int width)
{
	if (EQL_UNLIKELY(ring->count == ring->capacity))
		eql_ring_grow(heap, ring, width, INT64_MAX);
	return eql_ring_at(ring, width, ring->count++);
}

/* Drops the oldest row. */
EQL_INLINE void
eql_ring_pop(EqlRing *ring)
{
	ring->head = ring->head + 1 == ring->capacity ? 0 : ring->head + 1;
	ring->count--;
}

/* Prefetches the oldest row, and the place of the next one. */
EQL_INLINE void
eql_ring_warm(const EqlRing *ring, int width)
{
	if (ring->values == NULL)
		return;
	__builtin_prefetch(eql_ring_first(ring, width));
	__builtin_prefetch(eql_ring_at(ring, width, ring->count));
}

/* Gives memory back if the ring is mostly empty. */
EQL_INLINE void
eql_ring_trim(EqlHeap *heap, EqlRing *ring, int width)
{
	if (EQL_UNLIKELY(ring->count + 16 < ring->capacity / 4))
		eql_ring_shrink(heap, ring, width);
}

#endif
