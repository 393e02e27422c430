/*
 * search_shelf.c
 *	  Keeping, hiding, dropping and saving the events of one source of a search.
 */
#include "engine/match/search_shelf.h"

#define HEADER_WIDTH ((int) (sizeof(EqlShelved) / sizeof(EqlValue)))

/* How far back a search is expected to look. */
#define WARM_ROWS 8

static bool
is_indexed(const EqlShelf *shelf)
{
	return shelf->key.count > 0 || shelf->unique.count > 0;
}

static EqlMapShape
shape_of(const EqlTuple *key)
{
	return (EqlMapShape){key->count, sizeof(int64_t)};
}

size_t
eql_shelf_place(EqlShelf *shelf, size_t size)
{
	int width = shelf->event_width = eql_width(shelf->runner->layouts[shelf->source]);

	if (shelf->length != 0)
		shelf->number_at = width++;
	if (shelf->key.count > 0)
	{
		shelf->key_at = width++;
		shelf->older_at = width++;
	}
	if (shelf->unique.count > 0)
		shelf->unique_at = width++;
	shelf->width = HEADER_WIDTH + width;
	shelf->offset = size;
	return size + sizeof(EqlShelfState) + (is_indexed(shelf) ? sizeof(EqlShelfIndexes) : 0);
}

/* The entry for the values that the tuple holds. A new one has no row's position. */
static int64_t *
entry_for(const EqlShelf *shelf, EqlMap *map, const EqlTuple *key)
{
	int64_t *entry = eql_map_find(map, shape_of(key), key->values);

	if (entry == NULL)
	{
		entry = eql_map_add(shelf->runner->heap, map, shape_of(key), key->values);
		*entry = -1;
	}
	return entry;
}

/* Makes the newest row's entries point to it. */
static void
link_newest(const EqlShelf *shelf, EqlShelfState *state, EqlShelved *row)
{
	int64_t position = state->indexes->first + state->rows.count - 1;

	if (shelf->key.count > 0)
	{
		int64_t *newest = row->values[shelf->key_at].pointer;

		row->values[shelf->older_at].i = *newest;
		*newest = position;
	}
	if (shelf->unique.count > 0)
		*(int64_t *) row->values[shelf->unique_at].pointer = position;
}

/* The tuples of the indexes hold the event's values. */
EQL_INLINE void
keep(const EqlShelf *shelf, EqlShelfState *state, const EqlValue *event, EqlArrival arrival)
{
	EqlHeap *heap = shelf->runner->heap;

	/* Rows are wide and most windows short, so the ring no more than doubles. */
	if (state->rows.count == state->rows.capacity)
		eql_ring_grow(heap, &state->rows, shelf->width,
					  EQL_MIN(shelf->length ? shelf->length : INT64_MAX,
							  2 * (int64_t) EQL_MAX(state->rows.capacity, 1)));

	EqlShelved *row = (EqlShelved *) eql_ring_push(heap, &state->rows, shelf->width);

	row->arrival = arrival;
	eql_copy_values(row->values, event, shelf->event_width);
	if (shelf->length != 0)
		row->values[shelf->number_at].i = state->entered;
	if (shelf->key.count > 0)
		row->values[shelf->key_at].pointer = entry_for(shelf, &state->indexes->by_key, &shelf->key);
	if (shelf->unique.count > 0)
		row->values[shelf->unique_at].pointer =
			entry_for(shelf, &state->indexes->by_unique, &shelf->unique);
	if (is_indexed(shelf))
		link_newest(shelf, state, row);
}

static void
unlink_oldest(const EqlShelf *shelf, EqlShelfIndexes *indexes, const EqlShelved *row)
{
	EqlHeap *heap = shelf->runner->heap;

	if (shelf->key.count > 0 && *(int64_t *) row->values[shelf->key_at].pointer == indexes->first)
		eql_map_remove(heap, &indexes->by_key, shape_of(&shelf->key),
					   row->values[shelf->key_at].pointer);
	if (eql_shelf_hides(shelf, row))
		indexes->hidden--;
	else if (shelf->unique.count > 0)
		eql_map_remove(heap, &indexes->by_unique, shape_of(&shelf->unique),
					   row->values[shelf->unique_at].pointer);
	indexes->first++;
}

void
eql_shelf_drop_oldest(const EqlShelf *shelf, EqlShelfState *state)
{
	if (is_indexed(shelf))
		unlink_oldest(shelf, state->indexes, eql_shelf_oldest(shelf, state));
	eql_ring_pop(&state->rows);
	eql_ring_trim(shelf->runner->heap, &state->rows, shelf->width);
}

/* Turns the ring once, putting back only the rows that are not hidden. */
static void
squeeze(const EqlShelf *shelf, EqlShelfState *state)
{
	for (uint32_t left = state->rows.count; left > 0; left--)
	{
		const EqlShelved *oldest = eql_shelf_oldest(shelf, state);

		if (eql_shelf_hides(shelf, oldest))
		{
			eql_shelf_drop_oldest(shelf, state);
			continue;
		}
		eql_ring_pop(&state->rows);
		state->indexes->first++;

		EqlValue *row = eql_ring_push(shelf->runner->heap, &state->rows, shelf->width);

		eql_copy_values(row, (const EqlValue *) oldest, shelf->width);
		link_newest(shelf, state, (EqlShelved *) row);
	}
}

/* Hides the row that has the unique values of the event in the frame. */
static void
hide_namesake(const EqlShelf *shelf, EqlShelfState *state)
{
	EqlShelfIndexes *indexes = state->indexes;
	EqlMapShape shape = shape_of(&shelf->unique);
	int64_t *position = eql_map_find(&indexes->by_unique, shape,
									 eql_tuple_run(&shelf->unique, &shelf->runner->frame));

	if (position == NULL)
		return;
	eql_shelf_at(shelf, state, *position)->values[shelf->unique_at].pointer = NULL;
	eql_map_remove(shelf->runner->heap, &indexes->by_unique, shape, position);
	if (++indexes->hidden > state->rows.count / 2)
		squeeze(shelf, state);
}

bool
eql_shelf_enter(const EqlShelf *shelf, EqlShelfState *state, const EqlValue *event,
				EqlArrival arrival)
{
	EqlFrame *frame = &shelf->runner->frame;
	bool wanted = eql_shelf_wants(shelf, event);

	state->entered++;
	while (shelf->length != 0 && state->rows.count > 0 &&
		   state->entered - eql_shelf_oldest(shelf, state)->values[shelf->number_at].i >=
			   shelf->length)
		eql_shelf_drop_oldest(shelf, state);
	if (shelf->unique.count > 0)
		hide_namesake(shelf, state);
	if (wanted && !eql_any_null(eql_tuple_run(&shelf->key, frame), shelf->key.count))
		keep(shelf, state, event, arrival);
	return wanted;
}

void
eql_shelf_clear(const EqlShelf *shelf, EqlShelfState *state)
{
	EqlHeap *heap = shelf->runner->heap;

	eql_ring_clear(heap, &state->rows, shelf->width);
	if (!is_indexed(shelf))
		return;
	eql_map_clear(heap, &state->indexes->by_key, shape_of(&shelf->key));
	eql_map_clear(heap, &state->indexes->by_unique, shape_of(&shelf->unique));
}

void
eql_shelf_warm(const EqlShelf *shelf, const EqlShelfState *state)
{
	const EqlRing *rows = &state->rows;

	eql_ring_warm(rows, shelf->width);
	for (uint32_t n = rows->count - EQL_MIN(rows->count, WARM_ROWS); n < rows->count; n++)
		__builtin_prefetch(eql_ring_at(rows, shelf->width, n));
}

void
eql_shelf_mark_keys(const EqlShelf *shelf, EqlShelfState *state, EqlArchive *archive)
{
	EqlKeyed keyed = {.shape = shape_of(&shelf->key), .key_types = shelf->key.types};

	if (archive->mode == EQL_ARCHIVE_MARK && shelf->key.count > 0)
		eql_transfer_keyed(archive, &keyed, &state->indexes->by_key, NULL);
}

void
eql_arrival_transfer(EqlArchive *archive, EqlArrival *arrival)
{
	arrival->serial = eql_transfer_int(archive, arrival->serial, 1, EQL_MAX_SERIAL);
	arrival->time = eql_transfer_int(archive, arrival->time, -EQL_MAX_TIME, EQL_MAX_TIME);
}

/* In a window with a length, an event is saved with its age: how many have entered since. */
static int64_t
transfer_row(const EqlShelf *shelf, EqlArchive *archive, EqlShelved *row, int64_t entered)
{
	eql_arrival_transfer(archive, &row->arrival);
	eql_transfer_event(archive, shelf->runner->layouts[shelf->source], row->values);
	if (shelf->length == 0)
		return 0;
	return eql_transfer_int(archive, entered - row->values[shelf->number_at].i, 0,
							shelf->length - 1);
}

static void
load_rows(const EqlShelf *shelf, EqlShelfState *state, size_t count, int64_t last_serial,
		  EqlArchive *archive)
{
	size_t size = sizeof(EqlValue) * (size_t) shelf->width;
	EqlShelved *row = eql_alloc0(archive->heap, size);

	for (size_t i = 0; i < count; i++)
	{
		int64_t previous = row->arrival.serial;

		state->entered = -transfer_row(shelf, archive, row, 0) - 1;
		EQL_ARCHIVE_CHECK(archive,
						  row->arrival.serial > previous && row->arrival.serial <= last_serial);
		eql_shelf_enter(shelf, state, row->values, row->arrival);
	}
	state->entered = 0;
	eql_free(archive->heap, row, size);
}

void
eql_shelf_transfer(const EqlShelf *shelf, EqlShelfState *state, int64_t last_serial,
				   EqlArchive *archive)
{
	int64_t hidden = is_indexed(shelf) ? state->indexes->hidden : 0;
	size_t count = eql_transfer_count(archive, (size_t) (state->rows.count - hidden));

	if (eql_loading(archive))
	{
		load_rows(shelf, state, count, last_serial, archive);
		return;
	}
	for (uint32_t n = 0; n < state->rows.count; n++)
	{
		EqlShelved *row = (EqlShelved *) eql_ring_at(&state->rows, shelf->width, n);

		if (!eql_shelf_hides(shelf, row))
			transfer_row(shelf, archive, row, state->entered);
	}
	eql_shelf_mark_keys(shelf, state, archive);
}
