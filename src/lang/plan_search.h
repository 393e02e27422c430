/*
 * plan_search.h
 *	  A search of windows, for a query whose matcher is EQL_MATCH_SEARCH.
 *
 * The query's first sources are the names that a candidate binds, in the order written. Each of the
 * rest belongs to a blocker, in order. A source has a filter and a sliding window, which holds what
 * passes that filter. Masks have a bit for each source.
 *
 * When an event enters, the search looks for candidates that hold it. It passes on the most recent;
 * or with "every", if there is one, all candidates in the windows as one batch, oldest first.
 *
 * A condition applies to the candidates that bind all the names that it "needs".
 */
#ifndef EQL_PLAN_SEARCH_H
#define EQL_PLAN_SEARCH_H

#include "base/bits.h"
#include "lang/plan.h"

#define EQL_MAX_FORMS 4096

typedef struct EqlSearchSource
{
	uint64_t later;       /* names whose events must come after this one's */
	EqlExprs unique;      /* of the events in the window that agree in these, the newest counts */
	const EqlExpr *guard; /* an event that fails it takes room in the window, and no more */
} EqlSearchSource;

/* The sides of an "or". A candidate that binds both must end them with one event. */
typedef struct EqlSearchChoice
{
	uint64_t left;
	uint64_t right;
} EqlSearchChoice;

typedef struct EqlSearchTest
{
	uint64_t needs;
	const EqlExpr *condition;
} EqlSearchTest;

/* From the first to the last of some of a candidate's events, and of the points of its waits. */
typedef struct EqlSearchRange
{
	uint64_t needs;
	uint64_t names;
	bool leading;
	bool trailing;
} EqlSearchRange;

/* The range must be shorter than the limit. */
typedef struct EqlSearchSpan
{
	EqlSearchRange range;
	EqlTime limit;
} EqlSearchSpan;

/* No event of the source for which all the conditions hold may lie inside the range. */
typedef struct EqlSearchBlocker
{
	EqlSearchRange range;
	int source;
	EqlExprs conditions;
} EqlSearchBlocker;

typedef struct EqlSearch
{
	int nnames;
	EqlSearchSource sources[EQL_MAX_SOURCES];
	EQL_VECTOR(uint64_t) forms; /* each set of names that a candidate may bind */
	EQL_VECTOR(EqlSearchChoice) choices;
	EQL_VECTOR(EqlSearchTest) tests;
	EQL_VECTOR(EqlSearchSpan) spans;
	EQL_VECTOR(EqlSearchBlocker) blockers;
	EqlTime leading_wait;
	EqlTime trailing_wait; /* delays each try, which still sees the windows as they were */
	bool every;
} EqlSearch;

/* The names that a candidate is sure to bind if it binds these. */
EQL_INLINE uint64_t
eql_search_implied(const EqlSearch *search, uint64_t names)
{
	uint64_t implied = ~UINT64_C(0);

	EQL_EACH(form, search->forms)
		if (eql_is_subset(names, *form))
			implied &= *form;
	return implied;
}

#endif
