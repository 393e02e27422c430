/*
 * test_containers.c
 *	  The map, the index, the ring, the tree and the symbol table, against plain arrays.
 */
#include <stdio.h>

#include "base/map.h"
#include "base/ring.h"
#include "base/symbol.h"
#include "base/tree.h"
#include "engine/index.h"
#include "harness.h"

#define KEYS 3000
#define STEPS 60000
#define MAX_WIDTH 3

/* Whether to add rather than remove: in waves, so that a container both fills and empties. */
static bool
should_add(TestRandom *random, int step)
{
	return test_below(random, 100) < (step / (STEPS / 4) % 2 ? 0 : 80);
}

/* Keys that share values, and that differ only in high bits. */
static const EqlValue *
key_of(int n, int width)
{
	static EqlValue key[MAX_WIDTH];

	for (int i = 0; i < width; i++, n /= 16)
		key[i] = eql_int((int64_t) (i == width - 1 ? n : n % 16) << (i % 2 ? 0 : 40));
	return key;
}

static bool
map_agrees(EqlHeap *heap, TestRandom *random, int width)
{
	EqlMapShape shape = {width, sizeof(int)};
	EqlMap map = {};
	int *entries[KEYS] = {};
	size_t count = 0;
	bool agrees = true;

	for (int step = 0; step < STEPS; step++)
	{
		int n = width > 0 ? test_below(random, KEYS) : 0;
		bool adding = should_add(random, step);

		agrees &= eql_map_find(&map, shape, key_of(n, width)) == entries[n];
		if (adding && !entries[n])
		{
			entries[n] = eql_map_add(heap, &map, shape, key_of(n, width));
			*entries[n] += n;
			count++;
		}
		else if (!adding && entries[n])
		{
			eql_map_remove(heap, &map, shape, entries[n]);
			entries[n] = NULL;
			count--;
		}
		if (step % 1000 != 0)
			continue;

		size_t cursor = 0;
		size_t seen = 0;

		for (int *entry; (entry = eql_map_next(&map, shape, &cursor)); seen++)
			agrees &= entry == entries[*entry];
		agrees &= seen == count;
	}
	eql_map_clear(heap, &map, shape);
	return agrees;
}

static bool
index_agrees(EqlHeap *heap, TestRandom *random, int width)
{
	enum
	{
		MEMBERS = 60
	};
	EqlMember members[MEMBERS] = {};
	int keys[MEMBERS];
	int added_at[MEMBERS] = {}; /* 0 while it is out */
	EqlIndex index = {};
	bool agrees = true;

	for (int step = 1; step < STEPS; step++)
	{
		int n = test_below(random, MEMBERS);
		int key = width > 0 ? test_below(random, 40) : 0;
		int last = 0;
		int missing = 0;

		eql_index_remove(heap, &index, width, &members[n]);
		keys[n] = key;
		added_at[n] = should_add(random, step) ? step : 0;
		if (added_at[n])
			eql_index_add(heap, &index, key_of(key, width), width, &members[n]);
		for (int i = 0; i < MEMBERS; i++)
			missing += added_at[i] && keys[i] == key;
		for (EqlMember *member = eql_index_first(&index, key_of(key, width), width); member;
			 member = eql_member_next(member), missing--)
		{
			agrees &= keys[member - members] == key && added_at[member - members] > last;
			last = added_at[member - members];
		}
		agrees &= missing == 0;
	}
	eql_index_clear(heap, &index, width);
	return agrees;
}

static bool
ring_agrees(EqlHeap *heap, TestRandom *random, int width)
{
	EqlRing ring = {};
	int oldest = 0;
	int next = 0;
	bool agrees = true;

	for (int step = 0; step < STEPS; step++)
	{
		if (should_add(random, step))
			memcpy(eql_ring_push(heap, &ring, width), key_of(next++, width),
				   width * sizeof(EqlValue));
		else if (oldest < next)
		{
			eql_ring_pop(&ring);
			eql_ring_trim(heap, &ring, width);
			oldest++;
		}
		agrees &= ring.count == next - oldest && ring.capacity <= 4 * ring.count + 70;
		if (oldest == next)
			continue;

		int n = test_below(random, next - oldest);

		agrees &= memcmp(eql_ring_at(&ring, width, n), key_of(oldest + n, width),
						 width * sizeof(EqlValue)) == 0;
	}
	eql_ring_clear(heap, &ring, width);
	return agrees;
}

static int
compare_values(const void *context, EqlValue a, EqlValue b)
{
	return (a.i > b.i) - (a.i < b.i);
}

/* The model is a sorted array of numbers, from each of which a row follows. */
static bool
tree_agrees(EqlHeap *heap, TestRandom *random, int width)
{
	static int sorted[STEPS];
	EqlTreeShape shape = {width, width == 2 ? compare_values : NULL, NULL, true};
	EqlTree tree = {};
	int count = 0;
	bool agrees = true;

	for (int step = 0; step < STEPS; step++)
	{
		bool adding = count == 0 || should_add(random, step);
		int n = adding ? test_below(random, width == 1 ? 50 : STEPS)
					   : sorted[test_below(random, count)];
		EqlValue row[MAX_WIDTH] = {{shape.break_tie ? n / 300 : n}, {n + 1}, {n + 2}};
		size_t rank = adding ? eql_tree_add(heap, &tree, &shape, row)
							 : eql_tree_remove(heap, &tree, &shape, row);

		if (adding)
		{
			agrees &= (rank == 0 || sorted[rank - 1] <= n) && (rank == count || sorted[rank] >= n);
			memmove(sorted + rank + 1, sorted + rank, (count++ - rank) * sizeof(int));
			sorted[rank] = n;
		}
		else
		{
			agrees &= sorted[rank] == n;
			memmove(sorted + rank, sorted + rank + 1, (--count - rank) * sizeof(int));
		}
		rank = test_below(random, count + 1);
		agrees &= tree.count == count &&
				  (rank == count ||
				   eql_tree_at(&tree, &shape, rank)[width - 1].i == sorted[rank] + width - 1);
	}
	eql_tree_clear(heap, &tree, &shape);
	return agrees;
}

static void
test_container(bool (*agrees)(EqlHeap *, TestRandom *, int), const char *name, int least_width)
{
	for (int width = least_width; width <= MAX_WIDTH; width++)
	{
		TestHost host;
		TestRandom random = {width};
		EqlHeap *heap = eql_heap_create(test_host_init(&host));
		size_t empty = heap->size;

		test_ok(agrees(heap, &random, width), "%s of width %d", name, width);
		test_ok(heap->size == empty, "... frees all its memory");
		test_host_free(&host);
	}
}

/* Stamps some of the symbols and sweeps the rest, which are then 0 in "known". */
static void
sweep_some(EqlSymbols *symbols, TestRandom *random, EqlValue *known)
{
	uint64_t stamp = ++symbols->last_stamp;
	int percent_kept = test_below(random, 100);

	for (int n = 0; n < KEYS; n++)
		if (known[n].i && test_below(random, 100) < percent_kept)
			eql_symbol(symbols, known[n])->stamp = stamp;
		else
			known[n].i = 0;
	eql_symbols_sweep(symbols, stamp);
}

static void
test_symbols(void)
{
	TestHost host;
	TestRandom random = {1};
	EqlSymbols symbols = {.heap = eql_heap_create(test_host_init(&host))};
	EqlValue known[KEYS] = {};
	bool agrees = true;
	int64_t highest = 0;

	for (int step = 0; step < STEPS; step++)
	{
		char text[64];
		int n = test_below(&random, KEYS);

		(void) snprintf(text, sizeof(text), "%*.d", n % 50, n);

		EqlValue symbol = eql_intern(&symbols, eql_text(text));

		agrees &= known[n].i == 0 || known[n].i == symbol.i;
		agrees &= eql_text_equal(eql_symbol_text(&symbols, symbol), eql_text(text));
		known[n] = symbol;
		highest = EQL_MAX(highest, symbol.i);
		if (step % 3000 == 0)
			sweep_some(&symbols, &random, known);
	}
	test_ok(agrees, "a symbol keeps its number and its text through sweeps");
	test_ok(highest <= KEYS, "swept numbers are used again");
	eql_symbols_sweep(&symbols, ++symbols.last_stamp);
	test_int(symbols.count, 0, "a sweep with no stamps frees all symbols");
	test_host_free(&host);
}

static void
allocate_without_end(void *heap)
{
	for (;;)
		eql_alloc(heap, 100);
}

static void
test_heap_limit(void)
{
	TestHost host;
	EqlHeap *heap = eql_heap_create(test_host_init(&host));

	heap->limit = 100000;
	test_ok(!eql_try(&host.host, allocate_without_end, heap) &&
				host.host.error.code == EQL_ERROR_MEMORY && host.bytes <= heap->limit,
			"a heap stops at its limit");
	eql_heap_destroy(heap);
	test_int((int64_t) host.bytes, 0, "and gives everything back");
}

int
main(void)
{
	test_container(map_agrees, "map", 0);
	test_container(index_agrees, "index", 0);
	test_container(ring_agrees, "ring", 0);
	test_container(tree_agrees, "tree", 1);
	test_symbols();
	test_heap_limit();
	return test_done();
}
