/*
 * chain.c
 *	  Moves attempts along a chain, as events come and timers fall due.
 *
 * In a sequence every event concerns every attempt, and there are few, as a step keeps only its
 * oldest: one walk offers the event and thins them out. In a pattern there may be millions, so each
 * side has an index of those that wait for it, and an event meets only the ones under its key.
 *
 * An attempt is ended by clearing its waits. Whoever offered it the event then calls settle(),
 * which frees it or updates its indexes and its timer; so a walk loses only its current attempt.
 */
#include <stdlib.h>

#include "engine/match/chain.h"

/* An event on its way through one partition. */
typedef struct Offer
{
	EqlChainMatcher *chain;
	EqlChainState *state;
	const EqlValue *event;
	uint64_t stream;   /* the sources that read its stream */
	uint64_t possible; /* those that it fits, as far as the port and the index can tell */
} Offer;

EQL_INLINE EqlTime
now_of(const EqlChainMatcher *chain)
{
	return chain->frame->rule->now;
}

EQL_INLINE void
settle(EqlChainMatcher *chain, EqlChainState *state, EqlAttempt *attempt)
{
	if (attempt->waits == 0)
	{
		eql_attempt_free(chain, state, attempt);
		return;
	}
	if (!chain->strict)
		eql_attempt_file(chain, state, attempt);
	if (chain->timed)
		eql_attempt_arm(chain, attempt);
}

EQL_INLINE void
arrive(EqlChainMatcher *chain, EqlAttempt *attempt, const EqlBuiltStep *step)
{
	attempt->waits = step->arrival_waits;
	attempt->front = (uint8_t) step->arrival_front;
	attempt->done = 0;
	if (chain->timed)
		attempt->clock->reached = now_of(chain);
}

EQL_INLINE EqlAttempt *
start_attempt(EqlChainMatcher *chain, EqlChainState *state, int step)
{
	EqlAttempt *attempt = eql_attempt_create(chain, state);

	arrive(chain, attempt, &chain->steps[step]);
	return attempt;
}

/* Stops waiting at the steps whose time is up. */
static void
expire(EqlChainMatcher *chain, EqlAttempt *attempt)
{
	if (attempt->clock->began == EQL_NEVER)
		return;
	EQL_EACH_BIT(step, attempt->waits)
		if (now_of(chain) - attempt->clock->began >= chain->steps[step].lifetime)
			attempt->waits &= ~EQL_BIT(step);
}

static void
open_chain(EqlChainMatcher *chain, EqlChainState *state)
{
	state->opened = !chain->opens_late;
	if (state->opened)
		settle(chain, state, start_attempt(chain, state, 0));
}

/* Starts an attempt at the step, with the events that this one has from before it. */
static void
repeat(EqlChainMatcher *chain, EqlChainState *state, const EqlAttempt *attempt, int step)
{
	if (step == 0)
	{
		open_chain(chain, state);
		return;
	}

	EqlAttempt *next = start_attempt(chain, state, step);

	eql_attempt_copy(chain, next, attempt, EQL_BIT(chain->steps[step].sides->source) - 1);
	if (chain->timed)
		expire(chain, next);
	settle(chain, state, next);
}

EQL_INLINE void
die(EqlChainMatcher *chain, EqlChainState *state, EqlAttempt *attempt)
{
	attempt->waits = 0;
	if (attempt->front < chain->restarts)
		open_chain(chain, state);
}

EQL_INLINE void
pass_front(EqlChainMatcher *chain, EqlChainState *state, EqlAttempt *attempt)
{
	const EqlBuiltStep *step = &chain->steps[attempt->front];

	attempt->spoiled = 0;
	arrive(chain, attempt, step + 1);
	if (step->again >= 0)
		repeat(chain, state, attempt, step->again);
	if (attempt->waits == 0)
	{
		eql_attempt_bind(chain, attempt, EQL_BIT(chain->nsides) - 1);
		eql_match(chain->runner);
	}
}

EQL_INLINE bool
is_complete(const EqlBuiltStep *step, const EqlAttempt *attempt)
{
	return step->either ? attempt->done != 0 : (attempt->done & step->needed) == step->needed;
}

/* Tests what the port and the index have left of a filter. */
EQL_INLINE bool
fits(const Offer *offer, EqlAttempt *attempt, const EqlBuiltSide *side)
{
	EqlChainMatcher *chain = offer->chain;
	EqlFrame *frame = chain->frame;

	if (!side->tests)
		return true;
	eql_attempt_bind(chain, attempt, side->reads);
	frame->sources[side->source] = offer->event;
	frame->counts[side->source] = 1;
	if (side->history == NULL)
		return eql_holds(side->match.rest, frame);

	EqlRun *run = eql_attempt_part(attempt, side->events);

	eql_copy_values(eql_run_next(chain, side, run), offer->event, side->width);
	frame->sources[side->source] = run->rows;
	frame->counts[side->source] = run->count + 1;
	return eql_holds(side->history, frame) && eql_holds(side->match.rest, frame);
}

EQL_INLINE void
mark_bound(EqlChainMatcher *chain, EqlAttempt *attempt, const EqlBuiltSide *side)
{
	if (chain->timed && attempt->bound == 0)
		attempt->clock->began = now_of(chain);
	attempt->bound |= EQL_BIT(side->source);
}

EQL_INLINE void
fill(const Offer *offer, EqlAttempt *attempt, const EqlBuiltSide *side)
{
	eql_copy_values(eql_attempt_part(attempt, side->events), offer->event, side->width);
	mark_bound(offer->chain, attempt, side);
}

/* Adds the event to a counted side, which ends the collecting at the steps before it. */
EQL_INLINE void
collect(const Offer *offer, EqlAttempt *attempt, const EqlBuiltSide *side)
{
	EqlChainMatcher *chain = offer->chain;
	const EqlBuiltStep *step = &chain->steps[side->step];
	EqlRun *run = eql_attempt_part(attempt, side->events);

	eql_copy_values(eql_run_next(chain, side, run), offer->event, side->width);
	if (run->count < side->kept)
		run->count++;
	else
	{
		EqlValue *forgotten = run->rows + (size_t) side->kept_oldest * side->width;

		eql_copy_values(forgotten, forgotten + side->width,
						(side->kept - side->kept_oldest) * side->width);
	}
	mark_bound(chain, attempt, side);
	if (++run->collected < step->least)
	{
		attempt->waits = EQL_BIT(side->step);
		return;
	}
	if (side->step == attempt->front)
		pass_front(chain, offer->state, attempt);
	else
		arrive(chain, attempt, step + 1);
	if (attempt->waits && run->collected < step->most)
		attempt->waits |= EQL_BIT(side->step);
}

/* Whether an event that the attempt cannot use is the end of it. */
EQL_INLINE bool
is_strict(const EqlChainMatcher *chain, const EqlAttempt *attempt)
{
	bool at_silence =
		chain->steps[attempt->front].silent && (attempt->waits & EQL_BIT(attempt->front));

	return chain->strict && (attempt->bound || !at_silence);
}

/* Offers the event to a front with AND, OR or NOT. Tells whether that is the last of the event. */
EQL_INLINE bool
offer_to_sides(const Offer *offer, EqlAttempt *attempt, const EqlBuiltStep *step)
{
	EqlChainMatcher *chain = offer->chain;
	unsigned fitting = (unsigned) ((offer->possible & step->sources) >> step->sides->source) &
					   ~(attempt->done | attempt->spoiled);

	EQL_EACH_BIT(i, fitting & step->tested)
		if (!fits(offer, attempt, &step->sides[i]))
			fitting &= ~(1U << i);

	unsigned tripped = fitting & step->negated;
	unsigned filled = fitting & ~step->negated;

	attempt->spoiled |= tripped;

	bool hopeless =
		step->either ? attempt->spoiled == 3 : attempt->spoiled && (filled || !step->lingers);

	if (hopeless || (tripped && is_strict(chain, attempt)))
	{
		die(chain, offer->state, attempt);
		return true;
	}
	if (filled == 0)
		return false;
	if (step->either)
		filled &= -filled; /* the left side wins a tie */
	EQL_EACH_BIT(i, filled)
		fill(offer, attempt, &step->sides[i]);
	attempt->done |= filled;
	attempt->waits = EQL_BIT(attempt->front);
	if (is_complete(step, attempt))
		pass_front(chain, offer->state, attempt);
	return true;
}

/* Offers the event to the attempt's steps, the latest first. Tells whether one took it. */
EQL_INLINE bool
offer_to_steps(const Offer *offer, EqlAttempt *attempt)
{
	for (uint64_t waits = attempt->waits; waits;)
	{
		int latest = 63 - __builtin_clzll(waits);
		const EqlBuiltStep *step = &offer->chain->steps[latest];

		waits &= ~EQL_BIT(latest);
		if (!(step->sources & offer->possible))
			continue;
		if (step->compound)
		{
			if (offer_to_sides(offer, attempt, step))
				return true;
		}
		else if (fits(offer, attempt, step->sides))
		{
			if (step->sides->counted)
				collect(offer, attempt, step->sides);
			else
			{
				fill(offer, attempt, step->sides);
				pass_front(offer->chain, offer->state, attempt);
			}
			return true;
		}
	}
	return false;
}

/* Whether the attempt waits at a step that names the event's stream under NOT alone. */
EQL_INLINE bool
is_only_negated(const Offer *offer, const EqlAttempt *attempt)
{
	uint64_t named = offer->chain->steps[attempt->front].sources & offer->stream;

	return named && !(named & offer->chain->plain_sources) &&
		   (attempt->waits & EQL_BIT(attempt->front));
}

/* The steps at which an attempt of a sequence yields to older ones and displaces younger ones. */
EQL_INLINE uint64_t
claims(const EqlChainMatcher *chain, const EqlAttempt *attempt)
{
	bool part_way = attempt->bound & chain->steps[attempt->front].sources;

	return part_way ? 0 : attempt->waits;
}

/* Settles an attempt of a sequence. "Taken" has the steps that older ones have claimed. */
EQL_INLINE void
settle_in_turn(EqlChainMatcher *chain, EqlChainState *state, EqlAttempt *attempt, uint64_t *taken)
{
	uint64_t claimed = attempt->waits ? claims(chain, attempt) : 0;

	attempt->waits &= ~(claimed & *taken);
	*taken |= claimed;
	settle(chain, state, attempt);
}

/* Adds the attempt that skips an optional first step. It is in place before its event comes. */
static void
add_skipper(EqlChainMatcher *chain, EqlChainState *state, uint64_t taken)
{
	if (chain->steps[1].arrival_waits & ~taken)
		settle_in_turn(chain, state, start_attempt(chain, state, 1), &taken);
}

void
eql_chain_start(void *context, void *state)
{
	EqlChainMatcher *chain = context;

	if (chain->skips)
		add_skipper(chain, state, 0);
	else
		open_chain(chain, state);
}

void
eql_chain_receive_sequence(void *context, const EqlValue *event, uint64_t passed)
{
	const EqlChainPort *port = context;
	EqlChainMatcher *chain = port->chain;
	EqlChainState *state = eql_state(chain->runner, chain->state);
	const Offer offer = {chain, state, event, port->sources, passed};
	uint64_t taken = 0;

	if (chain->each_event)
	{
		if (passed & chain->steps->sources)
			start_attempt(chain, state, 0)->waits = EQL_BIT(0);
	}
	else if (!state->opened)
	{
		state->opened = true;
		start_attempt(chain, state, 0);
	}

	uint64_t first_unborn = chain->next_age;

	EQL_LIST_EACH(EqlAttempt, attempt, link, &state->attempts)
	{
		if (attempt->age >= first_unborn)
			break;
		eql_work(chain->frame->rule);
		if (!offer_to_steps(&offer, attempt) && is_strict(chain, attempt) &&
			!is_only_negated(&offer, attempt))
			die(chain, state, attempt);
		settle_in_turn(chain, state, attempt, &taken);
	}
	if (chain->skips)
		add_skipper(chain, state, taken);
}

static int
compare_ages(const void *a, const void *b)
{
	uint64_t left = ((const EqlCandidate *) a)->age;
	uint64_t right = ((const EqlCandidate *) b)->age;

	return (left > right) - (left < right);
}

/* Lists the attempts under the event's keys, oldest first; one under two keys is listed twice. */
static void
find_candidates(const Offer *offer)
{
	EqlChainMatcher *chain = offer->chain;
	bool sorted = true;
	uint64_t last_age = 0;

	chain->candidates.count = 0;
	EQL_EACH_BIT(source, offer->possible)
	{
		const EqlBuiltSide *side = &chain->sides[source];
		const EqlTuple *key = &side->match.event_key;

		chain->frame->sources[source] = offer->event;
		chain->frame->counts[source] = 1;
		for (const EqlMember *member = eql_index_first(
				 &offer->state->indexes[source], eql_tuple_run(key, chain->frame), key->count);
			 member; member = eql_member_next(member))
		{
			EqlAttempt *attempt = (EqlAttempt *) ((char *) member - side->member);

			eql_work(chain->frame->rule);
			sorted &= attempt->age >= last_age;
			last_age = attempt->age;
			EQL_PUSH(chain->heap, chain->candidates,
					 (EqlCandidate){attempt, attempt->age, EQL_BIT(source)});
		}
	}
	if (!sorted)
		qsort(chain->candidates.items, (size_t) chain->candidates.count, sizeof(EqlCandidate),
			  compare_ages);
}

static void
offer_to_candidates(Offer offer)
{
	EqlChainMatcher *chain = offer.chain;
	const EqlCandidate *candidates = chain->candidates.items;

	for (int i = 0, count = chain->candidates.count; i < count;)
	{
		EqlAttempt *attempt = candidates[i].attempt;
		uint8_t spoiled = attempt->spoiled;

		for (offer.possible = 0; i < count && candidates[i].attempt == attempt; i++)
			offer.possible |= candidates[i].sources;
		if (offer_to_steps(&offer, attempt) || attempt->spoiled != spoiled)
			settle(chain, offer.state, attempt);
	}
}

void
eql_chain_receive_pattern(void *context, const EqlValue *event, uint64_t passed)
{
	const EqlChainPort *port = context;
	EqlChainMatcher *chain = port->chain;
	EqlChainState *state = eql_state(chain->runner, chain->state);
	const Offer offer = {chain, state, event, port->sources, passed};

	/* Asked first, because an attempt that this event brings about does not see it. */
	bool opens = !state->opened && (passed & chain->steps->sources);

	find_candidates(&offer);
	offer_to_candidates(offer);
	if (opens)
	{
		EqlAttempt *attempt = start_attempt(chain, state, 0);

		state->opened = true;
		offer_to_steps(&offer, attempt);
		settle(chain, state, attempt);
	}
}

/* Does what is due for the attempt. Its time running out comes before a silence of that instant. */
static void
wake_attempt(EqlChainMatcher *chain, EqlChainState *state, EqlAttempt *attempt)
{
	const EqlBuiltStep *step = &chain->steps[attempt->front];

	expire(chain, attempt);
	if (attempt->waits == 0)
		die(chain, state, attempt);
	if (!(attempt->waits & EQL_BIT(attempt->front)))
		return;
	EQL_EACH_BIT(i, step->silent & ~attempt->spoiled)
		if (now_of(chain) - attempt->clock->reached >= step->sides[i].silence)
			attempt->done |= 1U << i;
	if (is_complete(step, attempt))
		pass_front(chain, state, attempt);
}

void
eql_chain_wake(void *context, EqlTimer *timer)
{
	EqlChainMatcher *chain = context;
	EqlChainState *state = eql_state(chain->runner, chain->state);
	uint64_t taken = 0;

	if (!chain->strict)
	{
		EqlAttempt *attempt = EQL_CONTAINER(EqlAttempt, clock, timer);

		wake_attempt(chain, state, attempt);
		settle(chain, state, attempt);
		return;
	}

	/* All at once, so that which attempt a step keeps does not hang on the order of timers. */
	EQL_LIST_EACH(EqlAttempt, attempt, link, &state->attempts)
	{
		eql_work(chain->frame->rule);
		wake_attempt(chain, state, attempt);
		settle_in_turn(chain, state, attempt, &taken);
	}
}
