/*
 * search_shelf.h
 *	  The events that one source of a search holds in one partition, oldest first.
 *
 * A shelf stores only what the source can use. An event that fails its guard, or that a newer one
 * hides, still takes room in the window, but only as a gap in the numbering of those that are kept.
 */
#ifndef EQL_SEARCH_SHELF_H
#define EQL_SEARCH_SHELF_H

#include "engine/index.h"
#include "engine/operator.h"

#define EQL_MAX_SERIAL (INT64_C(1) << 56)

/* When an event arrived. Serial numbers rise within a partition, from 1. */
typedef struct EqlArrival
{
	int64_t serial;
	EqlTime time;
} EqlArrival;

extern void eql_arrival_transfer(EqlArchive *archive, EqlArrival *arrival);

/* Its members of the shelf's indexes, as far as there are any, lie just before it. */
typedef struct EqlShelved
{
	EqlLink link;
	EqlArrival arrival;
	int64_t number; /* among the events that have entered the window */
	EqlValue values[];
} EqlShelved;

typedef struct EqlShelfState
{
	EqlList events;
	int64_t entered;
	EqlIndex indexes[]; /* by key, if there is one; then by the unique values, likewise */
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
	int nindexes;
	int width;
	size_t offset; /* within the state of the search's part */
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

extern void eql_shelf_drop(const EqlShelf *shelf, EqlShelfState *state, EqlShelved *shelved);
extern void eql_shelf_clear(const EqlShelf *shelf, EqlShelfState *state);

/* No event that is loaded may have a serial number above the last. */
extern void eql_shelf_transfer(const EqlShelf *shelf, EqlShelfState *state, int64_t last_serial,
							   EqlArchive *archive);

/* Marks the symbols in the keys of the index. */
extern void eql_shelf_mark_keys(const EqlShelf *shelf, EqlShelfState *state, EqlArchive *archive);

/*
 * Events are listed in two ways: all of them, and if the shelf has a key, those under one value of
 * it. This gives the event of a link, or NULL for NULL, in either kind of list.
 */
EQL_INLINE EqlShelved *
eql_shelved_at(const EqlLink *link, bool keyed)
{
	return (EqlShelved *) (keyed && link ? (const void *) ((const EqlMember *) link + 1) : link);
}

EQL_INLINE const EqlLink *
eql_shelved_link(const EqlShelved *shelved, bool keyed)
{
	return keyed ? &((const EqlMember *) shelved - 1)->link : &shelved->link;
}

EQL_INLINE EqlShelved *
eql_shelved_older(const EqlShelved *shelved, bool keyed)
{
	return eql_shelved_at(eql_shelved_link(shelved, keyed)->previous, keyed);
}

EQL_INLINE EqlShelved *
eql_shelved_newer(const EqlShelved *shelved, bool keyed)
{
	return eql_shelved_at(eql_shelved_link(shelved, keyed)->next, keyed);
}

/* The events under a key, or with NULL all of them. */
EQL_INLINE EqlList
eql_shelf_list(const EqlShelf *shelf, const EqlShelfState *state, const EqlValue *key)
{
	if (key == NULL)
		return state->events;

	const EqlMember *first = eql_index_first(&state->indexes[0], key, shelf->key.count);

	return first ? first->bucket->members : (EqlList){0};
}

EQL_INLINE EqlShelved *
eql_shelf_oldest(const EqlShelfState *state)
{
	return eql_shelved_at(state->events.first, false);
}

/* Drops the events that the window's duration has passed at this time. */
EQL_INLINE void
eql_shelf_expire(const EqlShelf *shelf, EqlShelfState *state, EqlTime time)
{
	while (shelf->duration != 0 && state->events.first &&
		   eql_shelf_oldest(state)->arrival.time <= time - shelf->duration)
		eql_shelf_drop(shelf, state, eql_shelf_oldest(state));
}

#endif
