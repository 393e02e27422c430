/*
 * plan_chain.h
 *	  The steps that an attempt must pass, for a query whose matcher is EQL_MATCH_CHAIN.
 *
 * Each side of a step is one source of the query, numbered from left to right. Its filter may read
 * the sources of its own step and of earlier ones, and sees the event under test as the newest of
 * its own source. The sources have no windows. docs/sequences.md says what a chain means.
 */
#ifndef EQL_PLAN_CHAIN_H
#define EQL_PLAN_CHAIN_H

#include "lang/expr.h"

#define EQL_CHAIN_UNBOUNDED INT32_MAX

typedef struct EqlChainSide
{
	int source;
	bool negated;    /* it holds no event: one that fits spoils it */
	EqlTime silence; /* negated: it passes after this long; with 0, when the other side does */
} EqlChainSide;

typedef struct EqlChainStep
{
	int nsides;
	EqlChainSide sides[2];
	bool either;    /* of two sides, one is enough */
	int least;      /* events to pass a step of one plain side; 1 in all other steps */
	int most;       /* events that it goes on collecting; likewise */
	EqlTime within; /* of the first event, or EQL_NEVER; no earlier step has a longer one */
	int again;      /* where a new attempt starts when one first passes this step, or -1 */
} EqlChainStep;

/*
 * How many of a counted source's oldest and newest events are read. Those between are forgotten,
 * and EQL_OP_COUNTED leaves them out, so that a run of any length fits in bounded memory.
 */
typedef struct EqlChainKept
{
	int oldest; /* EQL_CHAIN_UNBOUNDED for all */
	int newest;
} EqlChainKept;

/* At least one step needs an event or a silence; so does each run of steps that is repeated. */
typedef struct EqlChain
{
	bool strict;     /* an attempt dies at an event that it cannot use */
	bool each_event; /* strict only: each event is also offered to a fresh attempt */
	EQL_VECTOR(EqlChainStep) steps;
	EqlChainKept kept[EQL_MAX_SOURCES];
} EqlChain;

/* Whether a part of a source's filter reads more of that source than the event under test. */
static inline bool
eql_chain_reads_history(const EqlExpr *expr, int source)
{
	for (int i = 0; i < expr->nargs; i++)
		if (eql_chain_reads_history(expr->args[i], source))
			return true;
	return (expr->op == EQL_OP_NTH || expr->op == EQL_OP_COUNTED) && expr->source == source;
}

#endif
