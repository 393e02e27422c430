/*
 * lookahead.c
 *	  The passes over a run of events, one for each step of the way to their state.
 */
#include "engine/route/lookahead.h"
#include "engine/block.h"
#include "engine/route/router.h"

/*
 * A smaller map stays in the cache, unless the chunk is a short one, for which the process has just
 * woken. A shorter run has few waits to overlap.
 */
#define LEAST_KEYS 2048
#define LEAST_KEYS_WHEN_COLD 64
#define LEAST_EVENTS 8
#define MOST_BYTES 512

static void
look_ahead(const EqlLookahead *ahead, const EqlMap *map, const EqlValue *keys, size_t stride,
		   int count)
{
	const void *entries[EQL_SLICE_ROWS];
	size_t size = EQL_MIN(ahead->shape->entry_size, MOST_BYTES);
	int found = 0;

	for (int n = 0; n < count; n++)
		eql_map_warm(map, keys[n * stride]);
	for (int n = 0; n < count; n++)
	{
		const void *entry = eql_map_find(map, (EqlMapShape){1, 0}, &keys[n * stride]);

		if (entry == NULL)
			continue;
		eql_prefetch(entry, size);
		entries[found++] = entry;
	}
	for (int depth = 0; depth < ahead->depth; depth++)
		for (int n = 0; n < found; n++)
			ahead->warm(ahead->context, entries[n], depth);
}

int
eql_look_ahead(const EqlPort *port, const EqlValue *events, int count, int most)
{
	const EqlLookahead *ahead = &port->lookahead;
	const EqlBlockRunner *block = port->block;

	if (ahead->shape == NULL || count < LEAST_EVENTS || !block->is_open)
		return count;

	const EqlMap *map = ahead->map ? ahead->map
						: port->is_keyed
							? &block->partitions
							: (EqlMap *) ((char *) block->partitions.only + ahead->offset);
	bool cold = port->route->view->slice->chunk->rows < EQL_SLICE_ROWS;

	if (map->count < (cold ? LEAST_KEYS_WHEN_COLD : LEAST_KEYS))
		return count;
	count = EQL_MIN(count, most);
	look_ahead(ahead, map, events + ahead->place, (size_t) eql_width(port->layout), count);
	return count;
}
