/*
 * search_shelf.c
 *	  Keeping, hiding, dropping and saving the events of one source of a search.
 */
#include "engine/match/search_shelf.h"

/* What an index is keyed by. */
static const EqlTuple *
index_key(const EqlShelf *shelf, int index)
{
	return index == 0 && shelf->key.count > 0 ? &shelf->key : &shelf->unique;
}

static EqlMember *
member_of(EqlShelved *shelved, int index)
{
	return (EqlMember *) shelved - 1 - index;
}

static size_t
allocation_size(const EqlShelf *shelf)
{
	return sizeof(EqlMember) * (size_t) shelf->nindexes + sizeof(EqlShelved) +
		   sizeof(EqlValue) * (size_t) shelf->width;
}

size_t
eql_shelf_place(EqlShelf *shelf, size_t size)
{
	shelf->nindexes = (shelf->key.count > 0) + (shelf->unique.count > 0);
	shelf->width = eql_width(shelf->runner->layouts[shelf->source]);
	shelf->offset = size;
	return size + sizeof(EqlShelfState) + sizeof(EqlIndex) * (size_t) shelf->nindexes;
}

/* The tuples of the indexes hold the event's values. */
static void
keep(const EqlShelf *shelf, EqlShelfState *state, const EqlValue *event, EqlArrival arrival)
{
	EqlHeap *heap = shelf->runner->heap;
	EqlMember *members = eql_alloc(heap, allocation_size(shelf));
	EqlShelved *shelved = (EqlShelved *) (members + shelf->nindexes);

	shelved->arrival = arrival;
	shelved->number = state->entered;
	eql_copy_values(shelved->values, event, shelf->width);
	eql_list_append(&state->events, &shelved->link);
	for (int i = 0; i < shelf->nindexes; i++)
		eql_index_add(heap, &state->indexes[i], index_key(shelf, i)->values,
					  index_key(shelf, i)->count, member_of(shelved, i));
}

void
eql_shelf_drop(const EqlShelf *shelf, EqlShelfState *state, EqlShelved *shelved)
{
	EqlHeap *heap = shelf->runner->heap;

	for (int i = 0; i < shelf->nindexes; i++)
		eql_index_remove(heap, &state->indexes[i], index_key(shelf, i)->count,
						 member_of(shelved, i));
	eql_list_remove(&state->events, &shelved->link);
	eql_free(heap, (EqlMember *) shelved - shelf->nindexes, allocation_size(shelf));
}

static void
hide_namesake(const EqlShelf *shelf, EqlShelfState *state)
{
	const EqlValue *values = eql_tuple_run(&shelf->unique, &shelf->runner->frame);
	int index = shelf->nindexes - 1;
	EqlMember *member = eql_index_first(&state->indexes[index], values, shelf->unique.count);

	if (member)
		eql_shelf_drop(shelf, state, (EqlShelved *) (member + 1 + index));
}

bool
eql_shelf_enter(const EqlShelf *shelf, EqlShelfState *state, const EqlValue *event,
				EqlArrival arrival)
{
	bool wanted = eql_shelf_wants(shelf, event);

	state->entered++;
	while (shelf->length != 0 && state->events.first &&
		   state->entered - eql_shelf_oldest(state)->number >= shelf->length)
		eql_shelf_drop(shelf, state, eql_shelf_oldest(state));
	if (shelf->unique.count > 0)
		hide_namesake(shelf, state);
	if (wanted &&
		!eql_any_null(eql_tuple_run(&shelf->key, &shelf->runner->frame), shelf->key.count))
		keep(shelf, state, event, arrival);
	return wanted;
}

void
eql_shelf_clear(const EqlShelf *shelf, EqlShelfState *state)
{
	while (state->events.first)
		eql_shelf_drop(shelf, state, eql_shelf_oldest(state));
	for (int i = 0; i < shelf->nindexes; i++)
		eql_index_clear(shelf->runner->heap, &state->indexes[i], index_key(shelf, i)->count);
}

void
eql_shelf_mark_keys(const EqlShelf *shelf, EqlShelfState *state, EqlArchive *archive)
{
	EqlMapShape shape = eql_index_shape(shelf->key.count);
	size_t cursor = 0;
	const EqlBucket *bucket;

	if (shelf->key.count == 0)
		return;
	while ((bucket = eql_map_next(&state->indexes[0].buckets, shape, &cursor)))
		if (bucket->members.first)
			eql_transfer_values(archive, shelf->key.types, eql_map_key(shape, bucket), shape.nkeys);
}

void
eql_arrival_transfer(EqlArchive *archive, EqlArrival *arrival)
{
	arrival->serial = eql_transfer_int(archive, arrival->serial, 1, EQL_MAX_SERIAL);
	arrival->time = eql_transfer_int(archive, arrival->time, -EQL_MAX_TIME, EQL_MAX_TIME);
}

/* An event is saved with its age: the number of events that have entered since. */
static void
transfer_event(const EqlShelf *shelf, EqlArchive *archive, EqlShelved *shelved, int64_t *age)
{
	eql_arrival_transfer(archive, &shelved->arrival);
	*age = eql_transfer_int(archive, *age, 0, EQL_MAX_SERIAL);
	eql_transfer_event(archive, shelf->runner->layouts[shelf->source], shelved->values);
}

static void
load_events(const EqlShelf *shelf, EqlShelfState *state, size_t count, int64_t last_serial,
			EqlArchive *archive)
{
	size_t size = sizeof(EqlShelved) + sizeof(EqlValue) * (size_t) shelf->width;
	EqlShelved *loaded = eql_alloc0(archive->heap, size);

	for (size_t i = 0; i < count; i++)
	{
		int64_t previous = loaded->arrival.serial;
		int64_t age = 0;

		transfer_event(shelf, archive, loaded, &age);
		EQL_ARCHIVE_CHECK(archive, loaded->arrival.serial > previous &&
									   loaded->arrival.serial <= last_serial);
		state->entered = -age - 1;
		eql_shelf_enter(shelf, state, loaded->values, loaded->arrival);
	}
	state->entered = 0;
	eql_free(archive->heap, loaded, size);
}

void
eql_shelf_transfer(const EqlShelf *shelf, EqlShelfState *state, int64_t last_serial,
				   EqlArchive *archive)
{
	size_t count = eql_transfer_count(archive, eql_list_length(&state->events));

	if (eql_loading(archive))
	{
		load_events(shelf, state, count, last_serial, archive);
		return;
	}
	EQL_LIST_EACH(EqlShelved, shelved, link, &state->events)
	{
		int64_t age = state->entered - shelved->number;

		transfer_event(shelf, archive, shelved, &age);
	}
	if (archive->mode == EQL_ARCHIVE_MARK)
		eql_shelf_mark_keys(shelf, state, archive);
}
