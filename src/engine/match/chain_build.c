/*
 * chain_build.c
 *	  Builds the matcher for a chain: its code, its ports, and the shape of an attempt.
 */
#include "engine/match/chain.h"

/* Enough for the first event, the last two and the one under test. */
#define RUN_ROOM 4

static void
stop_chain(void *context, void *state)
{
	EqlChainMatcher *chain = context;
	EqlChainState *held = state;

	EQL_LIST_EACH(EqlAttempt, attempt, link, &held->attempts)
		eql_attempt_free(chain, held, attempt);
	for (int source = 0; !chain->strict && source < chain->nsides; source++)
		eql_index_clear(chain->heap, &held->indexes[source],
						chain->sides[source].match.match_key.count);
}

static bool
is_idle(void *context, const void *state)
{
	const EqlChainMatcher *chain = context;
	const EqlChainState *held = state;
	const EqlAttempt *only = EQL_LINK_OWNER(EqlAttempt, link, held->attempts.first);

	if (only == NULL)
		return !held->opened && !chain->skips;
	return only->bound == 0 && only->waits == chain->opening_waits && only->spoiled == 0 &&
		   only->link.next == NULL;
}

static const EqlPartMethods methods = {eql_chain_start, stop_chain, is_idle, eql_chain_transfer};

static void
build_filter(EqlChainMatcher *chain, EqlBuiltSide *side)
{
	EqlRunner *runner = chain->runner;
	const EqlExpr *filter = runner->query->sources.items[side->source].filter;
	uint64_t earlier = EQL_BIT(chain->steps[side->step].sides->source) - 1;
	EqlExprs parts = {};
	EqlExprs history = {};
	EqlExprs others = {};

	eql_expr_split(chain->heap, filter, &parts);
	EQL_EACH(part, parts)
	{
		EqlExprs *list = eql_chain_reads_history(*part, side->source) ? &history : &others;

		EQL_PUSH(chain->heap, *list, *part);
	}
	side->match = eql_correlate(runner, eql_expr_join(chain->heap, &others), side->source,
								chain->strict ? 0 : earlier);
	side->history = eql_code(runner, eql_expr_join(chain->heap, &history));
	side->reads = filter ? filter->sources & ~EQL_BIT(side->source) : 0;
	side->tests = side->history || side->match.rest;
}

static void
build_side(EqlChainMatcher *chain, int step, const EqlChainSide *plan)
{
	EqlRunner *runner = chain->runner;
	EqlBuiltSide *side = &chain->sides[plan->source];
	EqlChainKept kept = runner->query->chain->kept[plan->source];
	int64_t kept_in_all = (int64_t) kept.oldest + EQL_MAX(kept.newest, 1);

	*side = (EqlBuiltSide){.source = plan->source,
						   .step = step,
						   .counted = runner->query->sources.items[plan->source].counted,
						   .negated = plan->negated,
						   .silence = plan->silence,
						   .kept_oldest = kept.oldest,
						   .kept = (int) EQL_MIN(kept_in_all, INT32_MAX)};
	if (side->silence)
		side->lane = eql_lane(runner, EQL_PHASE_TIMER, eql_chain_wake, chain);
	if (side->counted)
		chain->counted_sources |= EQL_BIT(side->source);
	if (!side->negated)
		chain->plain_sources |= EQL_BIT(side->source);
	build_filter(chain, side);
}

static void
build_step(EqlChainMatcher *chain, int number, const EqlChainStep *plan)
{
	EqlBuiltStep *step = &chain->steps[number];

	*step = (EqlBuiltStep){.sides = &chain->sides[plan->sides[0].source],
						   .nsides = plan->nsides,
						   .either = plan->either,
						   .compound = plan->nsides > 1 || plan->sides[0].negated,
						   .least = plan->least,
						   .most = plan->most == EQL_CHAIN_UNBOUNDED ? INT64_MAX : plan->most,
						   .lifetime = EQL_NEVER};
	for (int i = 0; i < plan->nsides; i++)
	{
		const EqlChainSide *side = &plan->sides[i];

		build_side(chain, number, side);
		step->sources |= EQL_BIT(side->source);
		step->negated |= side->negated << i;
		step->tested |= step->sides[i].tests << i;
		step->silent |= (side->silence != 0) << i;
		step->needed |= (side->silence != 0 || !side->negated) << i;
		step->lingers |= side->negated && side->silence == 0 && number < chain->restarts;
	}
	if (plan->within != EQL_NEVER)
	{
		step->lifetime = plan->within + EQL_MILLISECOND;
		step->lane = number > 0 && step[-1].lifetime == step->lifetime
						 ? step[-1].lane
						 : eql_lane(chain->runner, EQL_PHASE_TIMER, eql_chain_wake, chain);
	}
	chain->timed |= step->lane || step->silent;
}

/* Works out, from the last step back, what an attempt passes without an event. */
static void
link_steps(EqlChainMatcher *chain, const EqlChain *plan)
{
	int again = -1;

	chain->steps[chain->nsteps].arrival_front = chain->nsteps;
	for (int number = chain->nsteps - 1; number >= 0; number--)
	{
		EqlBuiltStep *step = &chain->steps[number];
		uint64_t bit = EQL_BIT(number); /* NOLINT(*.BitwiseShift): steps are limited */

		again = EQL_MAX(again, plan->steps.items[number].again);
		if (step->least > 0)
		{
			step->arrival_front = number;
			step->arrival_waits = bit;
			step->again = again;
			again = -1;
		}
		else
		{
			step->arrival_front = step[1].arrival_front;
			step->arrival_waits = step[1].arrival_waits ? step[1].arrival_waits | bit : 0;
		}
	}
}

static void
plan_opening(EqlChainMatcher *chain)
{
	chain->skips = chain->each_event && chain->steps->least == 0;
	chain->opens_late = chain->steps->least > 0 && !chain->steps->silent;

	const EqlBuiltStep *opening = &chain->steps[chain->skips];

	if (!chain->steps[opening->arrival_front].silent)
		chain->opening_waits = opening->arrival_waits;
}

static void
listen_to_sides(EqlChainMatcher *chain)
{
	EqlRunner *runner = chain->runner;
	EqlChainPort *ports = EQL_NEW_ARRAY(chain->heap, EqlChainPort, chain->nsides);

	for (int source = 0; source < chain->nsides; source++)
	{
		ports[source].chain = chain;
		for (int other = 0; other < chain->nsides; other++)
			if (runner->layouts[other] == runner->layouts[source])
				ports[source].sources |= EQL_BIT(other);
		eql_listen(runner, source, chain->sides[source].match.filter,
				   chain->strict ? eql_chain_receive_sequence : eql_chain_receive_pattern,
				   &ports[source]);
		if (chain->strict)
			eql_listen_to_all(runner, source);
	}
}

/* The bytes that a side's events take in an attempt. */
static size_t
make_room(EqlChainMatcher *chain, EqlBuiltSide *side)
{
	size_t event_size = sizeof(EqlValue) * (size_t) side->width;

	if (!side->counted)
		return side->negated ? 0 : event_size;

	/* Events of which no column is read take no room, however many they are. */
	side->room = side->width ? EQL_MIN(side->kept, RUN_ROOM - 1) + 1 : INT32_MAX;
	if (side->room <= side->kept)
		chain->growing_sources |= EQL_BIT(side->source);
	return sizeof(EqlRun) + event_size * (size_t) side->room;
}

static void
lay_out_attempt(EqlChainMatcher *chain)
{
	size_t size = sizeof(EqlAttempt) + (chain->timed ? sizeof(EqlAttemptClock) : 0);

	for (EqlBuiltSide *side = chain->sides; side < chain->sides + chain->nsides; side++)
	{
		side->width = eql_width(chain->runner->layouts[side->source]);
		side->events = size;
		size += make_room(chain, side);
		side->member = size;
		if (!chain->strict)
			size += sizeof(EqlMember);
	}
	chain->attempt_size = size;
	chain->self_contained = chain->strict && !chain->timed && !chain->growing_sources;
}

void
eql_build_chain(EqlRunner *runner)
{
	const EqlChain *plan = runner->query->chain;
	EqlChainMatcher *chain = EQL_NEW(runner->heap, EqlChainMatcher);

	*chain = (EqlChainMatcher){
		.runner = runner,
		.frame = &runner->frame,
		.heap = runner->heap,
		.strict = plan->strict,
		.each_event = plan->each_event,
		.nsteps = plan->steps.count,
		.steps = EQL_NEW_ARRAY(runner->heap, EqlBuiltStep, plan->steps.count + 1),
		.nsides = runner->query->sources.count,
		.sides = EQL_NEW_ARRAY(runner->heap, EqlBuiltSide, runner->query->sources.count),
	};
	for (int number = 0; number < chain->nsteps; number++)
		if (plan->steps.items[number].again == 0)
			chain->restarts = number + 1;
	for (int number = 0; number < chain->nsteps; number++)
		build_step(chain, number, &plan->steps.items[number]);
	link_steps(chain, plan);
	plan_opening(chain);
	listen_to_sides(chain);
	lay_out_attempt(chain);

	size_t indexes = chain->strict ? 0 : sizeof(EqlIndex) * (size_t) chain->nsides;

	chain->state = eql_add_part(runner, &methods, chain, sizeof(EqlChainState) + indexes);
}
