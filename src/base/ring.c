/*
 * ring.c
 *	  Resizing a ring.
 */
#include "base/ring.h"

/*
 * A small ring grows fourfold: when those of many keys grow together, nothing reuses what they
 * leave behind. A large one grows by a quarter, as it may be most of a rule's memory.
 */
#define SMALL 32
#define LARGE 65536
#define MOST_ROWS (UINT32_C(1) << 30)

static size_t
bytes(uint32_t rows, int width)
{
	return (size_t) rows * (size_t) width * sizeof(EqlValue);
}

static void
resize(EqlHeap *heap, EqlRing *ring, int width, uint32_t capacity)
{
	EqlValue *values = eql_alloc(heap, bytes(capacity, width));
	uint32_t before_end = EQL_MIN(ring->count, ring->capacity - ring->head);

	if (ring->count > 0)
	{
		memcpy(values, eql_ring_first(ring, width), bytes(before_end, width));
		memcpy(values + (size_t) before_end * width, ring->values,
			   bytes(ring->count - before_end, width));
	}
	eql_free(heap, ring->values, bytes(ring->capacity, width));
	*ring = (EqlRing){.values = values, .count = ring->count, .capacity = capacity};
}

void
eql_ring_grow(EqlHeap *heap, EqlRing *ring, int width, int64_t most)
{
	uint32_t capacity = ring->capacity;

	if (capacity >= MOST_ROWS)
		eql_fail(heap->host, EQL_ERROR_LIMIT, -1, "cannot hold more than %u events in one window",
				 capacity);
	capacity += capacity < SMALL   ? EQL_MAX(3 * capacity, 2)
				: capacity < LARGE ? capacity
								   : capacity / 4;
	resize(heap, ring, width, (uint32_t) EQL_MIN(capacity, most));
}

void
eql_ring_shrink(EqlHeap *heap, EqlRing *ring, int width)
{
	resize(heap, ring, width, ring->count * 2 + 2);
}

void
eql_ring_clear(EqlHeap *heap, EqlRing *ring, int width)
{
	eql_free(heap, ring->values, bytes(ring->capacity, width));
	*ring = (EqlRing){0};
}
