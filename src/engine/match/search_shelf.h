/*
 * search_shelf.h
 *	  The events that one source of a search holds in one partition: a ring, oldest first.
 *
 * A shelf stores only what the source can use. An event that fails its guard still takes room in
 * the window, but only as a gap in the numbering of those that are kept. One that a newer event
 * hides stays in the ring, marked, until such rows are the majority.
 *
 * A row's position counts all the rows that the ring has ever had before it, so that it is the same
 * for as long as the row stays. The rows that have one key form a chain of positions.
 */
#ifndef EQL_SEARCH_SHELF_H
#define EQL_SEARCH_SHELF_H

#include "base/map.h"
#include "base/ring.h"
#include "engine/operator.h"

#define EQL_MAX_SERIAL (INT64_C(1) << 56)

/* When an event arrived. Serial numbers rise within a partition, from 1. */
typedef struct EqlArrival
{
	int64_t serial;
	EqlTime time;
} EqlArrival;

extern void eql_arrival_transfer(EqlArchive *archive, EqlArrival *arrival);

/* A row of the ring. It is good until the shelf changes. */
typedef struct EqlShelved
{
	EqlArrival arrival;
	EqlValue values[]; /* the event, and then what the shelf's "_at" fields point to */
} EqlShelved;

/* Each entry of the maps is the position of the newest row that has that key. */
typedef struct EqlShelfIndexes
{
	int64_t first; /* the position of the oldest row */
	int64_t hidden;
	EqlMap by_key;
	EqlMap by_unique;
} EqlShelfIndexes;

typedef struct EqlShelfState
{
	EqlRing rows;
	int64_t entered;
	EqlShelfIndexes indexes[]; /* one, if the shelf has a key or unique values */
} EqlShelfState;

typedef struct EqlShelf
{
	EqlRunner *runner;
	int source;
	int64_t length;   /* of the window; 0 for any */
	EqlTime duration; /* likewise */
	const EqlCode *guard;
	EqlTuple key; /* an event with a NULL in it is not kept */
	EqlTuple unique;

	/* Set by eql_shelf_place(). */
	size_t offset; /* within the state of the search's part */
	int width;     /* of a row */
	int event_width;
	int number_at; /* with a length: how many events had entered, with this one */
	int key_at;    /* with a key: its entry in by_key */
	int older_at;  /* ... and the position of the next older row under it */
	int unique_at; /* with unique values: their entry in by_unique, or NULL if the row is hidden */
} EqlShelf;

/* Gives the shelf's state a place at the end of a part of this size, and returns the new size. */
extern size_t eql_shelf_place(EqlShelf *shelf, size_t size);

EQL_INLINE EqlShelfState *
eql_shelf_state(const EqlShelf *shelf, const void *part)
{
	return (EqlShelfState *) ((char *) part + shelf->offset);
}

/* Whether the event passes the guard. It is left bound to the source. */
EQL_INLINE bool
eql_shelf_wants(const EqlShelf *shelf, const EqlValue *event)
{
	shelf->runner->frame.sources[shelf->source] = event;
	return eql_holds(shelf->guard, &shelf->runner->frame);
}

/* Lets an event into the window, which may push out or hide another. Returns eql_shelf_wants(). */
extern bool eql_shelf_enter(const EqlShelf *shelf, EqlShelfState *state, const EqlValue *event,
							EqlArrival arrival);

extern void eql_shelf_drop_oldest(const EqlShelf *shelf, EqlShelfState *state);
extern void eql_shelf_clear(const EqlShelf *shelf, EqlShelfState *state);

/* Prefetches the rows that the next event will touch first. */
extern void eql_shelf_warm(const EqlShelf *shelf, const EqlShelfState *state);

/* No event that is loaded may have a serial number above the last. */
extern void eql_shelf_transfer(const EqlShelf *shelf, EqlShelfState *state, int64_t last_serial,
							   EqlArchive *archive);

/* A key is not saved but worked out again; yet it may be a symbol that nothing else holds. */
extern void eql_shelf_mark_keys(const EqlShelf *shelf, EqlShelfState *state, EqlArchive *archive);

/* The oldest row, hidden or not; or NULL. */
EQL_INLINE EqlShelved *
eql_shelf_oldest(const EqlShelf *shelf, const EqlShelfState *state)
{
	return state->rows.count ? (EqlShelved *) eql_ring_first(&state->rows, shelf->width) : NULL;
}

/* Drops the events that the window's duration has passed at this time. */
EQL_INLINE void
eql_shelf_expire(const EqlShelf *shelf, EqlShelfState *state, EqlTime time)
{
	while (shelf->duration != 0 && state->rows.count > 0 &&
		   eql_shelf_oldest(shelf, state)->arrival.time <= time - shelf->duration)
		eql_shelf_drop_oldest(shelf, state);
}

/* NULL if the row has left. */
EQL_INLINE EqlShelved *
eql_shelf_at(const EqlShelf *shelf, const EqlShelfState *state, int64_t position)
{
	int64_t n = position - state->indexes->first;

	return n < 0 ? NULL : (EqlShelved *) eql_ring_at(&state->rows, shelf->width, (uint32_t) n);
}

EQL_INLINE bool
eql_shelf_hides(const EqlShelf *shelf, const EqlShelved *row)
{
	return shelf->unique.count > 0 && row->values[shelf->unique_at].pointer == NULL;
}

/* The newest row under a key or, with NULL, of all. It may be hidden, or NULL. */
EQL_INLINE const EqlShelved *
eql_shelf_newest(const EqlShelf *shelf, const EqlShelfState *state, const EqlValue *key)
{
	if (state->rows.count == 0)
		return NULL;
	if (key == NULL)
		return (const EqlShelved *) eql_ring_last(&state->rows, shelf->width);

	const int64_t *position = eql_map_find(&state->indexes->by_key,
										   (EqlMapShape) {shelf->key.count, sizeof(int64_t)}, key);

	return position ? eql_shelf_at(shelf, state, *position) : NULL;
}

/* The row before this one, of all or of those with its key. It may be hidden, or NULL. */
EQL_INLINE const EqlShelved *
eql_shelf_older(const EqlShelf *shelf, const EqlShelfState *state, const EqlShelved *row,
				bool keyed)
{
	const EqlValue *at = (const EqlValue *) row;

	if (keyed)
		return eql_shelf_at(shelf, state, row->values[shelf->older_at].i);
	if (at == eql_ring_first(&state->rows, shelf->width))
		return NULL;
	if (at == state->rows.values)
		at += (size_t) state->rows.capacity * shelf->width;
	return (const EqlShelved *) (at - shelf->width);
}

#endif
