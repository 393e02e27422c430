/*
 * chain.h
 *	  What the files of the chain matcher share: the chain as built, and its attempts.
 *
 * An attempt stands at one step that it has not passed, its front. It may also wait at counted
 * steps before that, which go on collecting. Steps and sources are sets of bits, as there are at
 * most EQL_MAX_SOURCES of either. A partition that only waits for a first event holds no attempt:
 * that one is made when the event comes.
 */
#ifndef EQL_CHAIN_H
#define EQL_CHAIN_H

#include "base/bits.h"
#include "engine/index.h"
#include "engine/operator.h"
#include "lang/plan_chain.h"

typedef struct EqlAttemptClock
{
	EqlTimer timer;  /* for the next thing that is due */
	EqlTime began;   /* its first event, or EQL_NEVER */
	EqlTime reached; /* when the silences at its front started */
} EqlAttemptClock;

/* After it lie its clock, if the chain has any times, and what it has for each side. */
typedef struct EqlAttempt
{
	EqlLink link;   /* oldest first */
	uint64_t age;   /* rises in that order */
	uint64_t waits; /* steps; none once it has ended */
	uint64_t bound; /* sources that hold an event */
	uint8_t front;
	uint8_t done;    /* sides of the front that have their event or their silence */
	uint8_t spoiled; /* negated sides of the front that met their event */
	EqlAttemptClock clock[];
} EqlAttempt;

/* The events of a counted side. */
typedef struct EqlRun
{
	EqlValue *rows;
	int count; /* of those kept */
	int capacity;
	int64_t collected;
	EqlValue room[]; /* for its rows, until they outgrow it */
} EqlRun;

typedef struct EqlBuiltSide
{
	int source;
	int step;
	int width;
	bool counted;
	bool negated;
	EqlTime silence;
	EqlLane *lane; /* for the silence */

	EqlCorrelation match;
	const EqlCode *history; /* the part of the filter that reads the side's earlier events */
	uint64_t reads;         /* the other sources that its filter reads */
	bool tests;             /* the filter needs more than the event and the index */

	int kept_oldest;
	int kept; /* events, in all */
	int room; /* events that fit in the attempt itself */

	/* Offsets in an attempt. */
	size_t events; /* its event, or its EqlRun */
	size_t member; /* in a pattern, its place in the side's index */
} EqlBuiltSide;

typedef struct EqlBuiltStep
{
	EqlBuiltSide *sides;
	int nsides;
	bool either;
	bool compound;  /* it has AND, OR or NOT */
	bool lingers;   /* when spoiled, it keeps its attempt until the other side's event */
	uint8_t needed; /* sides that must be done */
	uint8_t negated;
	uint8_t tested; /* sides whose filters need the attempt */
	uint8_t silent; /* sides that have a silence */
	int least;
	int64_t most;
	uint64_t sources;

	EqlTime lifetime; /* how long after its first event an attempt stops waiting here */
	EqlLane *lane;    /* for that; NULL if it never does */

	/* Where an attempt that arrives here waits, having passed all that is optional. */
	uint64_t arrival_waits;
	int arrival_front;

	int again; /* where a new attempt starts when one passes this as its front; or -1 */
} EqlBuiltStep;

typedef struct EqlChainState
{
	EqlList attempts;
	bool opened;        /* no attempt is left to be made at the next event */
	EqlIndex indexes[]; /* in a pattern, the attempts that wait for each source */
} EqlChainState;

typedef struct EqlCandidate
{
	EqlAttempt *attempt;
	uint64_t age;
	uint64_t sources; /* under which it was found */
} EqlCandidate;

typedef struct EqlChainMatcher
{
	EqlRunner *runner;
	EqlFrame *frame;
	EqlHeap *heap;
	size_t state;
	size_t attempt_size;

	bool strict;
	bool each_event; /* each event is offered to a fresh attempt */
	bool skips;      /* likewise to one that skips the first step, which is optional */
	bool timed;
	bool self_contained; /* an attempt has no timer, no index and no other memory */
	bool opens_late;     /* an attempt at the first step can wait to be made until an event fits */
	int restarts;        /* an attempt that dies with its front before this step is replaced */
	uint64_t opening_waits; /* of a new partition's attempt; 0 if that has a silence running */

	int nsteps;
	EqlBuiltStep *steps; /* and one more, which ends an attempt that arrives at it */
	int nsides;
	EqlBuiltSide *sides;
	uint64_t plain_sources;
	uint64_t counted_sources;
	uint64_t growing_sources; /* those whose runs can outgrow an attempt */

	uint64_t next_age;
	EQL_VECTOR(EqlCandidate) candidates;
} EqlChainMatcher;

/* The context of the port for one stream. */
typedef struct EqlChainPort
{
	EqlChainMatcher *chain;
	uint64_t sources;
} EqlChainPort;

EQL_INLINE void *
eql_attempt_part(const EqlAttempt *attempt, size_t offset)
{
	return (char *) attempt + offset;
}

/* chain_attempt.c */

/* Frees what the attempt holds outside itself. */
extern void eql_attempt_release(EqlChainMatcher *chain, EqlChainState *state, EqlAttempt *attempt);

extern void eql_run_grow(EqlChainMatcher *chain, const EqlBuiltSide *side, EqlRun *run);

/* Gives an attempt the events that another holds for these sources. */
extern void eql_attempt_copy(EqlChainMatcher *chain, EqlAttempt *attempt, const EqlAttempt *from,
							 uint64_t sources);

/* In a pattern, puts the attempt in the index of each side that it waits for, and in no other. */
extern void eql_attempt_file(EqlChainMatcher *chain, EqlChainState *state, EqlAttempt *attempt);

/* Sets the attempt's timer. It must wait somewhere, and the chain must be timed. */
extern void eql_attempt_arm(EqlChainMatcher *chain, EqlAttempt *attempt);

extern void eql_chain_transfer(void *context, void *state, EqlArchive *archive);

/* The youngest attempt, which holds nothing and waits nowhere yet. */
EQL_INLINE EqlAttempt *
eql_attempt_create(EqlChainMatcher *chain, EqlChainState *state)
{
	EqlAttempt *attempt = eql_alloc(chain->heap, chain->attempt_size);

	*attempt = (EqlAttempt) {.age = chain->next_age++};
	eql_list_append(&state->attempts, &attempt->link);
	if (chain->timed)
		*attempt->clock = (EqlAttemptClock) {.began = EQL_NEVER};
	EQL_EACH_BIT(source, chain->counted_sources)
	{
		EqlRun *run = eql_attempt_part(attempt, chain->sides[source].events);

		*run = (EqlRun) {.rows = run->room, .capacity = chain->sides[source].room};
	}
	for (int source = 0; !chain->strict && source < chain->nsides; source++)
		((EqlMember *) eql_attempt_part(attempt, chain->sides[source].member))->bucket = NULL;
	return attempt;
}

EQL_INLINE void
eql_attempt_free(EqlChainMatcher *chain, EqlChainState *state, EqlAttempt *attempt)
{
	if (!chain->self_contained)
		eql_attempt_release(chain, state, attempt);
	eql_list_remove(&state->attempts, &attempt->link);
	eql_free(chain->heap, attempt, chain->attempt_size);
}

/* The place for one more event. */
EQL_INLINE EqlValue *
eql_run_next(EqlChainMatcher *chain, const EqlBuiltSide *side, EqlRun *run)
{
	if (EQL_UNLIKELY(run->count == run->capacity))
		eql_run_grow(chain, side, run);
	return run->rows + (size_t) run->count * side->width;
}

EQL_INLINE void
eql_attempt_bind(EqlChainMatcher *chain, const EqlAttempt *attempt, uint64_t sources)
{
	EqlFrame *frame = chain->frame;

	EQL_EACH_BIT(source, sources & ~attempt->bound)
		frame->sources[source] = eql_null_row;
	EQL_EACH_BIT(source, sources & attempt->bound & ~chain->counted_sources)
		frame->sources[source] = eql_attempt_part(attempt, chain->sides[source].events);
	EQL_EACH_BIT(source, sources & attempt->bound & chain->counted_sources)
	{
		const EqlRun *run = eql_attempt_part(attempt, chain->sides[source].events);

		frame->sources[source] = run->rows;
		frame->counts[source] = run->count;
	}
}

/* chain.c */

extern void eql_chain_start(void *context, void *state);
extern void eql_chain_wake(void *context, EqlTimer *timer);
extern void eql_chain_receive_sequence(void *context, const EqlValue *event, uint64_t passed);
extern void eql_chain_receive_pattern(void *context, const EqlValue *event, uint64_t passed);

#endif
