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
	capacity = (uint32_t) EQL_MIN(capacity, most);
	ring->values =
		eql_resize(heap, ring->values, bytes(ring->capacity, width), bytes(capacity, width));

	/* The gap opens behind the newest row. */
	if (ring->head > 0)
	{
		const EqlValue *oldest = eql_ring_first(ring, width);

		ring->head += capacity - ring->capacity;
		memmove(eql_ring_first(ring, width), oldest, bytes(capacity - ring->head, width));
	}
	ring->capacity = capacity;
}

void
eql_ring_shrink(EqlHeap *heap, EqlRing *ring, int width)
{
	uint32_t capacity = ring->count * 2 + 2;
	EqlValue *values = eql_alloc(heap, bytes(capacity, width));
	uint32_t before_end = EQL_MIN(ring->count, ring->capacity - ring->head);

	memcpy(values, eql_ring_first(ring, width), bytes(before_end, width));
	memcpy(values + (size_t) before_end * width, ring->values,
		   bytes(ring->count - before_end, width));
	eql_free(heap, ring->values, bytes(ring->capacity, width));
	*ring = (EqlRing){.values = values, .count = ring->count, .capacity = capacity};
}

void
eql_ring_clear(EqlHeap *heap, EqlRing *ring, int width)
{
	eql_free(heap, ring->values, bytes(ring->capacity, width));
	*ring = (EqlRing){};
}
