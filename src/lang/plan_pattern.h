/*
 * plan_pattern.h
 *	  The operator tree of an EQL pattern, for a query whose matcher is EQL_MATCH_PATTERN.
 *
 * Each event atom is one source of the query, numbered from left to right, with no window. Only an
 * atom whose source has a name can be read from outside its own filter. One that is not bound reads
 * as an event of NULLs, so EQL_OP_BOUND has no use here. A tree is at most EQL_MAX_DEPTH deep.
 */
#ifndef EQL_PLAN_PATTERN_H
#define EQL_PLAN_PATTERN_H

#include "lang/expr.h"

typedef enum EqlPatternKind
{
	EQL_PATTERN_EVENT,    /* the next event of "source" that passes its filter */
	EQL_PATTERN_INTERVAL, /* timer:interval(duration) */
	EQL_PATTERN_EVERY,    /* one operand, started again whenever it matches or fails */
	EQL_PATTERN_NOT,      /* one operand; true from its start until that matches */
	EQL_PATTERN_WITHIN,   /* one operand, which fails at "duration" after its start */
	EQL_PATTERN_AND,      /* two or more operands */
	EQL_PATTERN_OR,       /* likewise */
	EQL_PATTERN_FOLLOWED, /* likewise: a -> b -> c is one node, (a -> b) -> c is two */
} EqlPatternKind;

typedef struct EqlPattern EqlPattern;
struct EqlPattern
{
	EqlPatternKind kind;
	int offset; /* in the rule's text, or -1 */
	int source;

	/*
	 * A timer runs for "duration" or, if that is not NULL, for "computed": an integer of
	 * microseconds, which may read variables and earlier atoms, worked out when the timer starts.
	 * A timer whose time is NULL never fires; one whose time is not positive is due at once.
	 */
	EqlTime duration;
	const EqlExpr *computed;

	EQL_VECTOR(const EqlPattern *) operands;
};

#endif
