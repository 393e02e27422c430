/*
 * chain_attempt.c
 *	  What one attempt holds, and how it is saved: events, places in the indexes and a timer.
 */
#include "engine/match/chain.h"

static size_t
run_bytes(const EqlBuiltSide *side, int capacity)
{
	return sizeof(EqlValue) * (size_t) side->width * (size_t) capacity;
}

static void
leave_index(EqlChainMatcher *chain, EqlChainState *state, EqlAttempt *attempt,
			const EqlBuiltSide *side)
{
	eql_index_remove(chain->heap, &state->indexes[side->source], side->match.match_key.count,
					 eql_attempt_part(attempt, side->member));
}

void
eql_attempt_release(EqlChainMatcher *chain, EqlChainState *state, EqlAttempt *attempt)
{
	if (chain->timed)
		eql_timer_cancel(&attempt->clock->timer);
	EQL_EACH_BIT(source, chain->growing_sources)
	{
		const EqlBuiltSide *side = &chain->sides[source];
		EqlRun *run = eql_attempt_part(attempt, side->events);

		if (run->rows != run->room)
			eql_free(chain->heap, run->rows, run_bytes(side, run->capacity));
	}
	for (int source = 0; !chain->strict && source < chain->nsides; source++)
		leave_index(chain, state, attempt, &chain->sides[source]);
}

void
eql_run_grow(EqlChainMatcher *chain, const EqlBuiltSide *side, EqlRun *run)
{
	/* One more than is kept, for the event under test. */
	int64_t capacity = EQL_MIN((int64_t) run->capacity * 2, (int64_t) side->kept + 1);

	if (capacity > INT32_MAX)
		eql_fail(chain->heap->host, EQL_ERROR_LIMIT, -1, "a counted step holds too many events");

	EqlValue *rows = eql_alloc(chain->heap, run_bytes(side, (int) capacity));

	memcpy(rows, run->rows, run_bytes(side, run->count));
	if (run->rows != run->room)
		eql_free(chain->heap, run->rows, run_bytes(side, run->capacity));
	run->rows = rows;
	run->capacity = (int) capacity;
}

static void
copy_run(EqlChainMatcher *chain, const EqlBuiltSide *side, EqlRun *run, const EqlRun *from)
{
	while (run->capacity < from->count)
		eql_run_grow(chain, side, run);
	memcpy(run->rows, from->rows, run_bytes(side, from->count));
	run->count = from->count;
	run->collected = from->collected;
}

void
eql_attempt_copy(EqlChainMatcher *chain, EqlAttempt *attempt, const EqlAttempt *from,
				 uint64_t sources)
{
	attempt->bound = from->bound & sources;
	if (attempt->bound && chain->timed)
		attempt->clock->began = from->clock->began;
	EQL_EACH_BIT(source, attempt->bound)
	{
		const EqlBuiltSide *side = &chain->sides[source];
		void *events = eql_attempt_part(attempt, side->events);

		if (side->counted)
			copy_run(chain, side, events, eql_attempt_part(from, side->events));
		else
			eql_copy_values(events, eql_attempt_part(from, side->events), side->width);
	}
}

static bool
waits_for(const EqlChainMatcher *chain, const EqlAttempt *attempt, const EqlBuiltSide *side)
{
	unsigned bit = 1U << (side - chain->steps[side->step].sides);

	if (!(attempt->waits & EQL_BIT(side->step)))
		return false;
	return side->step != attempt->front || !((attempt->done | attempt->spoiled) & bit);
}

void
eql_attempt_file(EqlChainMatcher *chain, EqlChainState *state, EqlAttempt *attempt)
{
	for (const EqlBuiltSide *side = chain->sides; side < chain->sides + chain->nsides; side++)
	{
		EqlMember *member = eql_attempt_part(attempt, side->member);
		const EqlTuple *key = &side->match.match_key;
		bool waits = waits_for(chain, attempt, side);

		/* A key that reads a counted side may have changed. */
		if (!waits || (key->count > 0 && (side->reads & chain->counted_sources)))
			leave_index(chain, state, attempt, side);
		if (!waits || member->bucket)
			continue;
		eql_attempt_bind(chain, attempt, side->reads);
		if (!eql_any_null(eql_tuple_run(key, chain->frame), key->count))
			eql_index_add(chain->heap, &state->indexes[side->source], key->values, key->count,
						  member);
	}
}

/* The lane of the next thing that is due for an attempt, or NULL, and its time. */
static EqlLane *
next_due(const EqlChainMatcher *chain, const EqlAttempt *attempt, EqlTime *due)
{
	const EqlAttemptClock *clock = attempt->clock;
	const EqlBuiltStep *earliest = &chain->steps[__builtin_ctzll(attempt->waits)];
	const EqlBuiltStep *front = &chain->steps[attempt->front];
	EqlLane *lane = clock->began == EQL_NEVER ? NULL : earliest->lane;

	*due = lane ? clock->began + earliest->lifetime : EQL_NEVER;
	EQL_EACH_BIT(i, front->silent)
	{
		const EqlBuiltSide *side = &front->sides[i];

		if (waits_for(chain, attempt, side) && clock->reached + side->silence < *due)
		{
			*due = clock->reached + side->silence;
			lane = side->lane;
		}
	}
	return lane;
}

void
eql_attempt_arm(EqlChainMatcher *chain, EqlAttempt *attempt)
{
	EqlTimer *timer = &attempt->clock->timer;
	EqlTime due;
	EqlLane *lane = next_due(chain, attempt, &due);

	if (lane == NULL)
		eql_timer_cancel(timer);
	else if (!eql_timer_is_set(timer) || timer->due != due)
		eql_timer_set(lane, timer, EQL_MAX(due, chain->runner->rule->now));
}

static void
transfer_run(EqlChainMatcher *chain, const EqlBuiltSide *side, EqlRun *run, EqlArchive *archive)
{
	const EqlLayout *layout = chain->runner->layouts[side->source];

	run->collected = eql_transfer_int(archive, run->collected, 1, INT64_MAX / 2);
	for (int i = 0; i < EQL_MIN(run->collected, side->kept); i++)
	{
		eql_tick(chain->heap->host);
		if (eql_loading(archive))
		{
			eql_run_next(chain, side, run);
			run->count++;
		}
		eql_transfer_event(archive, layout, run->rows + (size_t) i * side->width);
	}
}

static uint64_t
transfer_set(EqlArchive *archive, uint64_t set, uint64_t allowed)
{
	set = (uint64_t) eql_transfer_int(archive, (int64_t) set, 0, INT64_MAX);
	EQL_ARCHIVE_CHECK(archive, (set & ~allowed) == 0);
	return set;
}

static void
transfer_progress(EqlChainMatcher *chain, EqlAttempt *attempt, EqlArchive *archive)
{
	attempt->front = (uint8_t) eql_transfer_int(archive, attempt->front, 0, chain->nsteps - 1);

	const EqlBuiltStep *front = &chain->steps[attempt->front];
	uint64_t may_wait = EQL_BIT(attempt->front);

	for (int step = 0; step < attempt->front; step++)
		if (chain->steps[step].sides->counted)
			may_wait |= EQL_BIT(step);
	attempt->waits = transfer_set(archive, attempt->waits, may_wait);
	attempt->bound = transfer_set(archive, attempt->bound, chain->plain_sources);
	attempt->done = (uint8_t) transfer_set(archive, attempt->done, EQL_BIT(front->nsides) - 1);
	attempt->spoiled =
		(uint8_t) transfer_set(archive, attempt->spoiled, EQL_BIT(front->nsides) - 1);
	EQL_ARCHIVE_CHECK(archive, attempt->waits != 0 && front->least > 0);
}

static void
transfer_clock(EqlChainMatcher *chain, EqlAttempt *attempt, EqlArchive *archive)
{
	EqlAttemptClock *clock = attempt->clock;
	EqlTime due;

	if (attempt->bound)
		clock->began = eql_transfer_int(archive, clock->began, -EQL_MAX_TIME, EQL_MAX_TIME);
	clock->reached = eql_transfer_int(archive, clock->reached, -EQL_MAX_TIME, EQL_MAX_TIME);

	EqlLane *lane = next_due(chain, attempt, &due);

	if (lane)
		eql_transfer_timer(archive, lane, &clock->timer);
}

static void
transfer_attempt(EqlChainMatcher *chain, EqlAttempt *attempt, EqlArchive *archive)
{
	transfer_progress(chain, attempt, archive);
	EQL_EACH_BIT(source, attempt->bound)
	{
		const EqlBuiltSide *side = &chain->sides[source];
		void *events = eql_attempt_part(attempt, side->events);

		if (side->counted)
			transfer_run(chain, side, events, archive);
		else
			eql_transfer_event(archive, chain->runner->layouts[source], events);
	}
	if (chain->timed)
		transfer_clock(chain, attempt, archive);
}

void
eql_chain_transfer(void *context, void *state, EqlArchive *archive)
{
	EqlChainMatcher *chain = context;
	EqlChainState *held = state;
	size_t count = eql_transfer_count(archive, eql_list_length(&held->attempts));

	held->opened = eql_transfer_bool(archive, held->opened);
	if (!eql_loading(archive))
	{
		EQL_LIST_EACH(EqlAttempt, attempt, link, &held->attempts)
			transfer_attempt(chain, attempt, archive);
		for (int source = 0; !chain->strict && source < chain->nsides; source++)
			eql_mark_index(archive, &held->indexes[source], &chain->sides[source].match.match_key);
		return;
	}
	for (size_t i = 0; i < count; i++)
	{
		EqlAttempt *attempt = eql_attempt_create(chain, held);

		transfer_attempt(chain, attempt, archive);
		if (!chain->strict)
			eql_attempt_file(chain, held, attempt);
	}
}
