/*
 * search.c
 *	  The matcher that searches windows: what it does with each event, its timers and its state.
 *
 * With a trailing wait, the windows run behind the clock by that wait. An event queues until its
 * timer fires, and only then enters them and is tried, so it finds them as they were when it came.
 * Meanwhile the blockers that look ahead have it on a second shelf.
 *
 * Windows are brought up to date before each try. A timer sweeps a partition that has gone quiet,
 * so that it can be freed; setting it anew for each event would cost more than it saves.
 */
#include "engine/match/search.h"

/* The shelves' states follow it. */
typedef struct State
{
	int64_t serial; /* of the newest event */
	EqlList queue;
	EqlTimer sweep;
} State;

typedef struct Queued
{
	EqlLink link;
	EqlTimer timer;
	EqlArrival arrival;
	uint64_t passed;
	EqlValue values[];
} Queued;

static const EqlLayout *
layout_of(const EqlSearcher *searcher, uint64_t passed)
{
	return searcher->runner->layouts[__builtin_ctzll(passed)];
}

static size_t
queued_size(const EqlSearcher *searcher, uint64_t passed)
{
	return sizeof(Queued) + sizeof(EqlValue) * (size_t) eql_width(layout_of(searcher, passed));
}

EQL_INLINE void
expire(EqlSearcher *searcher, State *state, EqlTime time)
{
	for (int source = 0; source < searcher->nsources; source++)
	{
		const EqlSearchRole *role = &searcher->roles[source];

		if (!role->latest_only)
			eql_shelf_expire(&role->shelf, eql_shelf_state(&role->shelf, state), time);
	}
}

/* Whether a window holds an event; with "timed", one that time alone will drop. */
static bool
holds_events(const EqlSearcher *searcher, const State *state, bool timed)
{
	for (int source = 0; source < searcher->nsources; source++)
	{
		const EqlSearchRole *role = &searcher->roles[source];

		if (!role->latest_only && (!timed || role->shelf.duration != 0) &&
			eql_shelf_state(&role->shelf, state)->rows.count > 0)
			return true;
	}
	return false;
}

EQL_INLINE void
plan_sweep(EqlSearcher *searcher, State *state)
{
	if (!eql_timer_is_set(&state->sweep) && holds_events(searcher, state, true))
		eql_timer_set(searcher->sweeps, &state->sweep,
					  searcher->runner->rule->now + searcher->longest);
}

/* A queued event still needs the windows as they were, and plans the next sweep itself. */
static void
sweep(void *context, EqlTimer *timer)
{
	EqlSearcher *searcher = context;
	State *state = EQL_CONTAINER(State, sweep, timer);

	if (state->queue.first)
		return;
	expire(searcher, state, searcher->runner->rule->now);
	plan_sweep(searcher, state);
}

/* Lets an event into the windows of the sources whose filters it has passed, and tries it. */
EQL_INLINE void
enter(EqlSearcher *searcher, State *state, const EqlValue *event, EqlArrival arrival,
	  uint64_t passed)
{
	uint64_t serves = 0;

	expire(searcher, state, arrival.time);
	EQL_EACH_BIT(source, passed)
	{
		const EqlSearchRole *role = &searcher->roles[source];
		const EqlShelf *shelf = &role->shelf;

		if (role->latest_only
				? eql_shelf_wants(shelf, event)
				: eql_shelf_enter(shelf, eql_shelf_state(shelf, state), event, arrival))
			serves |= EQL_BIT(source);
	}
	plan_sweep(searcher, state);

	searcher->state = state;
	if (!eql_search_best(searcher, event, arrival, serves))
		return;
	if (searcher->plan->every)
		eql_search_match_all(searcher);
	else
		eql_search_match(searcher, searcher->best);
}

static void
receive(void *context, const EqlValue *event, uint64_t passed)
{
	EqlSearcher *searcher = context;
	State *state = eql_state(searcher->runner, searcher->part);

	enter(searcher, state, event, (EqlArrival){++state->serial, searcher->runner->rule->now},
		  passed);
}

static Queued *
create_queued(EqlSearcher *searcher, uint64_t passed)
{
	Queued *queued = eql_alloc(searcher->runner->heap, queued_size(searcher, passed));

	*queued = (Queued){.passed = passed};
	return queued;
}

static void
enqueue(EqlSearcher *searcher, State *state, Queued *queued)
{
	eql_list_append(&state->queue, &queued->link);
	EQL_EACH_BIT(source, queued->passed)
	{
		const EqlSearchRole *role = &searcher->roles[source];

		if (role->looks_ahead)
			eql_shelf_enter(&role->coming, eql_shelf_state(&role->coming, state), queued->values,
							queued->arrival);
	}
}

/* Takes the oldest event off the queue. The caller frees it. */
static Queued *
dequeue(EqlSearcher *searcher, State *state)
{
	Queued *queued = EQL_CONTAINER(Queued, link, state->queue.first);

	eql_list_remove(&state->queue, &queued->link);
	eql_timer_cancel(&queued->timer);
	EQL_EACH_BIT(source, queued->passed)
	{
		const EqlSearchRole *role = &searcher->roles[source];

		if (!role->looks_ahead)
			continue;

		EqlShelfState *coming = eql_shelf_state(&role->coming, state);
		EqlShelved *oldest = eql_shelf_oldest(&role->coming, coming);

		if (oldest && oldest->arrival.serial == queued->arrival.serial)
			eql_shelf_drop_oldest(&role->coming, coming);
	}
	return queued;
}

static void
receive_and_wait(void *context, const EqlValue *event, uint64_t passed)
{
	EqlSearcher *searcher = context;
	State *state = eql_state(searcher->runner, searcher->part);
	EqlTime now = searcher->runner->rule->now;
	Queued *queued = create_queued(searcher, passed);

	queued->arrival = (EqlArrival){++state->serial, now};
	eql_copy_values(queued->values, event, eql_width(layout_of(searcher, passed)));
	eql_timer_set(searcher->waits, &queued->timer, now + searcher->plan->trailing_wait);
	enqueue(searcher, state, queued);
}

/* All waits are equally long, so the timer is that of the oldest queued event. */
static void
end_wait(void *context, EqlTimer *timer)
{
	EqlSearcher *searcher = context;
	State *state = eql_state(searcher->runner, searcher->part);
	Queued *queued = dequeue(searcher, state);

	/* Each try has its event's allowance of work, however many waits end in one call. */
	searcher->runner->rule->work = 0;
	enter(searcher, state, queued->values, queued->arrival, queued->passed);
	eql_free(searcher->runner->heap, queued, queued_size(searcher, queued->passed));
}

static void
stop(void *context, void *part)
{
	EqlSearcher *searcher = context;
	State *state = part;

	eql_timer_cancel(&state->sweep);
	while (state->queue.first)
	{
		Queued *queued = dequeue(searcher, state);

		eql_free(searcher->runner->heap, queued, queued_size(searcher, queued->passed));
	}
	for (int source = 0; source < searcher->nsources; source++)
	{
		const EqlSearchRole *role = &searcher->roles[source];

		if (!role->latest_only)
			eql_shelf_clear(&role->shelf, eql_shelf_state(&role->shelf, state));
		if (role->looks_ahead)
			eql_shelf_clear(&role->coming, eql_shelf_state(&role->coming, state));
	}
}

static bool
is_idle(void *context, const void *part)
{
	const State *state = part;

	return state->queue.first == NULL && !holds_events(context, state, false);
}

static void
transfer_queued(EqlSearcher *searcher, Queued *queued, EqlArchive *archive)
{
	eql_arrival_transfer(archive, &queued->arrival);
	eql_transfer_event(archive, layout_of(searcher, queued->passed), queued->values);
	eql_transfer_timer(archive, searcher->waits, &queued->timer);
}

static uint64_t
transfer_passed(const EqlSearcher *searcher, uint64_t passed, EqlArchive *archive)
{
	passed = (uint64_t) eql_transfer_int(archive, (int64_t) passed, 1,
										 (int64_t) EQL_BIT(searcher->nsources) - 1);
	EQL_EACH_BIT(source, passed)
		EQL_ARCHIVE_CHECK(archive,
						  searcher->runner->layouts[source] == layout_of(searcher, passed));
	return passed;
}

/* The queued events are the partition's newest, so they take the last serials. */
static void
load_queue(EqlSearcher *searcher, State *state, size_t count, EqlArchive *archive)
{
	for (size_t left = count; left > 0; left--)
	{
		Queued *queued = create_queued(searcher, transfer_passed(searcher, 1, archive));

		transfer_queued(searcher, queued, archive);
		EQL_ARCHIVE_CHECK(archive,
						  eql_timer_is_set(&queued->timer) &&
							  (size_t) (state->serial - queued->arrival.serial) == left - 1);
		enqueue(searcher, state, queued);
	}
}

static void
transfer(void *context, void *part, EqlArchive *archive)
{
	EqlSearcher *searcher = context;
	State *state = part;

	state->serial = eql_transfer_int(archive, state->serial, 0, EQL_MAX_SERIAL / 2);
	eql_transfer_timer(archive, searcher->sweeps, &state->sweep);

	size_t nqueued = eql_transfer_count(archive, eql_list_length(&state->queue));

	EQL_ARCHIVE_CHECK(archive, nqueued <= (size_t) state->serial);
	if (eql_loading(archive))
		load_queue(searcher, state, nqueued, archive);
	else
		EQL_LIST_EACH(Queued, queued, link, &state->queue)
		{
			transfer_passed(searcher, queued->passed, archive);
			transfer_queued(searcher, queued, archive);
		}
	for (int source = 0; source < searcher->nsources; source++)
	{
		const EqlSearchRole *role = &searcher->roles[source];

		if (!role->latest_only)
			eql_shelf_transfer(&role->shelf, eql_shelf_state(&role->shelf, state),
							   state->serial - (int64_t) nqueued, archive);
		if (role->looks_ahead)
			eql_shelf_mark_keys(&role->coming, eql_shelf_state(&role->coming, state), archive);
	}
}

static void
warm(void *context, const void *part, int depth)
{
	const EqlSearcher *searcher = context;

	for (int source = 0; depth == 0 && source < searcher->nsources; source++)
	{
		const EqlSearchRole *role = &searcher->roles[source];

		if (!role->latest_only)
			eql_shelf_warm(&role->shelf, eql_shelf_state(&role->shelf, part));
	}
}

static const EqlPartMethods part_methods = {
	.stop = stop, .is_idle = is_idle, .transfer = transfer, .warm = warm};

/* Returns the size of the part. */
static size_t
place_shelves(EqlSearcher *searcher)
{
	size_t size = sizeof(State);

	for (int source = 0; source < searcher->nsources; source++)
	{
		EqlSearchRole *role = &searcher->roles[source];

		if (role->latest_only)
			continue;
		size = eql_shelf_place(&role->shelf, size);
		if (role->looks_ahead)
			size = eql_shelf_place(&role->coming, size);
		searcher->longest = EQL_MAX(searcher->longest, role->shelf.duration);
	}
	return size;
}

void
eql_build_search(EqlRunner *runner)
{
	const EqlQuery *query = runner->query;
	EqlSearcher *searcher = EQL_NEW(runner->heap, EqlSearcher);

	searcher->runner = runner;
	searcher->plan = query->search;
	searcher->nnames = query->search->nnames;
	searcher->nsources = query->sources.count;
	searcher->best = eql_search_new_candidate(searcher);
	searcher->challenger = eql_search_new_candidate(searcher);
	searcher->needs_ranking = eql_search_needs_ranking(query);
	searcher->waits = eql_lane(runner, EQL_PHASE_TIMER, end_wait, searcher);
	searcher->sweeps = eql_lane(runner, EQL_PHASE_EXPIRY, sweep, searcher);
	eql_search_build_roles(searcher);
	for (int source = 0; source < searcher->nsources; source++)
		eql_listen(runner, source, query->sources.items[source].filter,
				   query->search->trailing_wait != 0 ? receive_and_wait : receive, searcher);
	searcher->part = eql_add_part(runner, &part_methods, searcher, place_shelves(searcher));
}
