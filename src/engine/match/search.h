/*
 * search.h
 *	  The matcher of a query that searches windows, as its own files see it. See plan_search.h.
 */
#ifndef EQL_SEARCH_H
#define EQL_SEARCH_H

#include "engine/match/search_shelf.h"
#include "lang/plan_search.h"

/* A condition, which is due once the names that it reads are bound. */
typedef struct EqlSearchCheck
{
	uint64_t needs;
	uint64_t reads;
	const EqlCode *code;
} EqlSearchCheck;

/* A name or a blocker. */
typedef struct EqlSearchRole
{
	EqlShelf shelf;
	bool latest_only; /* a name that no earlier event can serve, so that it keeps none */

	/* The value of the shelf's key to look under, and the names that give it. */
	EqlTuple probe;
	uint64_t probe_reads;

	/* Of a name. */
	uint64_t later;
	EQL_VECTOR(EqlSearchCheck) checks;
	const EqlCode **due; /* room for the code of them all */

	/* Of a blocker. */
	const EqlCode *condition;
	uint64_t reads;   /* the names in its condition and its probe */
	bool looks_ahead; /* its range ends at the trailing wait */
	EqlShelf coming;  /* then: the events that have entered since the one that is being tried */
} EqlSearchRole;

/*
 * Candidates rank as their lists of serial numbers compare. The list has the serial of each bound
 * name, newest first, and then again from the last name to the first; 0 stands for an unbound one.
 */
typedef struct EqlSearchCandidate
{
	int length; /* of the rank: twice the number of names */
	bool contained;
	uint64_t form;
	const EqlValue **events; /* of each name */
	int64_t rank[];
} EqlSearchCandidate;

typedef struct EqlSearcher EqlSearcher;

/* Is told of a candidate, which the searcher's form, path and arrivals describe. */
typedef void (*EqlFound)(EqlSearcher *searcher);

struct EqlSearcher
{
	EqlRunner *runner;
	const EqlSearch *plan;
	int nnames;
	int nsources;
	EqlSearchRole *roles;
	size_t part;

	/* Timers. */
	EqlLane *waits;
	EqlLane *sweeps;
	EqlTime longest; /* duration of a window that keeps events; 0 if none has one */

	/* The search under way. */
	void *state;
	EqlFound found;
	uint64_t form;
	EqlArrival arrivals[EQL_MAX_SOURCES]; /* of each bound name */
	int64_t path[EQL_MAX_SOURCES];        /* their serials in the order bound: newest first */
	EqlTime end;                          /* the time of the newest */
	EqlSearchCandidate *best;             /* so far; its form is 0 if there is none */
	EqlSearchCandidate *challenger;

	/* With "every". */
	bool needs_ranking; /* else candidates are passed on as they are found */
	EQL_VECTOR(EqlSearchCandidate *) candidates;
};

/* search_walk.c */

/*
 * Finds the most recent candidate that has the latest event under one of the names that it serves,
 * and leaves it in "best". Returns false if there is none.
 */
extern bool eql_search_best(EqlSearcher *searcher, const EqlValue *latest, EqlArrival arrival,
							uint64_t serves);

/* Finds all candidates in the windows, with their events bound in the frame, in no set order. */
extern void eql_search_all(EqlSearcher *searcher, EqlFound found);

/* search_range.c. Both are about binding one more name, to an event no newer than those bound. */

typedef enum EqlSearchVerdict
{
	EQL_SEARCH_FITS,
	EQL_SEARCH_FAILS,
	EQL_SEARCH_OLDER_FAIL, /* and so does every older event */
} EqlSearchVerdict;

/* The least time that its event may have, if no range is to be too long. */
extern EqlTime eql_search_earliest(const EqlSearcher *searcher, int name, uint64_t bound);

/* Tries the blockers that lacked only this name, whose event and arrival are in place. */
extern EqlSearchVerdict eql_search_try_blockers(EqlSearcher *searcher, int name, uint64_t bound);

/* search_rank.c */

extern EqlSearchCandidate *eql_search_new_candidate(EqlSearcher *searcher);

/* Copies the candidate that has just been found. */
extern void eql_search_record(const EqlSearcher *searcher, EqlSearchCandidate *candidate);

/* Positive if a is the more recent. */
extern int eql_search_compare(const EqlSearchCandidate *a, const EqlSearchCandidate *b);

/* Passes a candidate on to the rest of the query. */
extern void eql_search_match(EqlSearcher *searcher, const EqlSearchCandidate *candidate);

/* Whether the query can tell the order of candidates, or one of them may contain another. */
extern bool eql_search_needs_ranking(const EqlQuery *query);

/* Passes on all candidates in the windows, as one batch. */
extern void eql_search_match_all(EqlSearcher *searcher);

/* search_build.c */

/* Makes the roles: shelves, indexes and the code of conditions. Shelves are not yet placed. */
extern void eql_search_build_roles(EqlSearcher *searcher);

#endif
