/*
 * search_rank.c
 *	  The rank of a search's candidates, and the batch of them all that "every" passes on.
 */
#include <stdlib.h>

#include "engine/match/search.h"

/* A list of candidates that has grown past this is not kept for the next try. */
#define KEPT_CANDIDATES 1024

static size_t
candidate_size(const EqlSearcher *searcher)
{
	return sizeof(EqlSearchCandidate) +
		   (2 * sizeof(int64_t) + sizeof(EqlValue *)) * (size_t) searcher->nnames;
}

EqlSearchCandidate *
eql_search_new_candidate(EqlSearcher *searcher)
{
	EqlSearchCandidate *candidate = eql_alloc(searcher->runner->heap, candidate_size(searcher));
	int length = 2 * searcher->nnames;

	*candidate = (EqlSearchCandidate){.length = length,
									  .events = (const EqlValue **) &candidate->rank[length]};
	return candidate;
}

/* The place in a rank of the serial under a name. */
static int
place_of(const EqlSearchCandidate *candidate, int name)
{
	return candidate->length - 1 - name;
}

void
eql_search_record(const EqlSearcher *searcher, EqlSearchCandidate *candidate)
{
	int nbound = 0;

	candidate->form = searcher->form;
	for (int name = 0; name < searcher->nnames; name++)
	{
		bool bound = (searcher->form & EQL_BIT(name)) != 0;

		candidate->events[name] = bound ? searcher->runner->frame.sources[name] : eql_null_row;
		candidate->rank[place_of(candidate, name)] = bound ? searcher->arrivals[name].serial : 0;
		candidate->rank[name] = 0;
		if (bound)
		{
			candidate->rank[nbound] = searcher->path[nbound];
			nbound++;
		}
	}
}

int
eql_search_compare(const EqlSearchCandidate *a, const EqlSearchCandidate *b)
{
	for (int i = 0; i < a->length; i++)
		if (a->rank[i] != b->rank[i])
			return a->rank[i] > b->rank[i] ? 1 : -1;
	return 0;
}

void
eql_search_match(EqlSearcher *searcher, const EqlSearchCandidate *candidate)
{
	for (int name = 0; name < searcher->nnames; name++)
		searcher->runner->frame.sources[name] = candidate->events[name];
	eql_match(searcher->runner);
}

/* Whether some form binds both sides of an "or", and so holds the forms that bind either. */
static bool
has_nested_forms(const EqlSearch *search)
{
	EQL_EACH(form, search->forms)
		EQL_EACH(choice, search->choices)
			if ((*form & choice->left) && (*form & choice->right))
				return true;
	return false;
}

bool
eql_search_needs_ranking(const EqlQuery *query)
{
	EQL_EACH(aggregate, query->aggregates)
		if (aggregate->kind == EQL_AGG_NTH)
			return true;
	return has_nested_forms(query->search);
}

static void
match_found(EqlSearcher *searcher)
{
	eql_match(searcher->runner);
}

static void
collect_found(EqlSearcher *searcher)
{
	EqlSearchCandidate *candidate = eql_search_new_candidate(searcher);

	eql_search_record(searcher, candidate);
	EQL_PUSH(searcher->runner->heap, searcher->candidates, candidate);
}

static int
compare_newest_first(const void *a, const void *b)
{
	return eql_search_compare(*(EqlSearchCandidate *const *) b, *(EqlSearchCandidate *const *) a);
}

/* The search finds the candidates of a plain sequence in this order already. */
static void
sort_newest_first(EqlSearcher *searcher)
{
	EqlSearchCandidate **candidates = searcher->candidates.items;
	int count = searcher->candidates.count;

	for (int i = 1; i < count; i++)
		if (compare_newest_first(&candidates[i - 1], &candidates[i]) > 0)
		{
			qsort(candidates, (size_t) count, sizeof(EqlSearchCandidate *), compare_newest_first);
			return;
		}
}

/* Gives "part" the rank of the candidate that has the same events under just some of its names. */
static void
project(const EqlSearchCandidate *whole, uint64_t names, EqlSearchCandidate *part)
{
	int count = 0;

	memset(part->rank, 0, sizeof(int64_t) * (size_t) part->length);
	EQL_EACH_BIT(name, names)
	{
		int64_t serial = whole->rank[place_of(whole, (int) name)];
		int at = count++;

		for (; at > 0 && part->rank[at - 1] < serial; at--)
			part->rank[at] = part->rank[at - 1];
		part->rank[at] = serial;
		part->rank[place_of(part, (int) name)] = serial;
	}
}

/* Marks the candidates that are this one without some of its names. */
static void
mark_contained(EqlSearcher *searcher, const EqlSearchCandidate *whole)
{
	EQL_EACH(form, searcher->plan->forms)
	{
		eql_work(searcher->runner->rule);
		if (*form == whole->form || !eql_is_subset(*form, whole->form))
			continue;
		project(whole, *form, searcher->challenger);

		EqlSearchCandidate **part = bsearch(&searcher->challenger, searcher->candidates.items,
											(size_t) searcher->candidates.count,
											sizeof(EqlSearchCandidate *), compare_newest_first);

		if (part)
			(*part)->contained = true;
	}
}

static void
match_in_order(EqlSearcher *searcher)
{
	EqlHeap *heap = searcher->runner->heap;

	eql_search_all(searcher, collect_found);
	sort_newest_first(searcher);

	/* A candidate outranks those that it contains, so it has been marked by the time it is met. */
	EQL_EACH(candidate, searcher->candidates)
		if (!(*candidate)->contained)
			mark_contained(searcher, *candidate);
	while (searcher->candidates.count > 0)
	{
		EqlSearchCandidate *oldest = searcher->candidates.items[--searcher->candidates.count];

		eql_tick(heap->host);
		if (!oldest->contained)
			eql_search_match(searcher, oldest);
		eql_free(heap, oldest, candidate_size(searcher));
	}
	if (searcher->candidates.capacity > KEPT_CANDIDATES)
		EQL_VECTOR_FREE(heap, searcher->candidates);
}

void
eql_search_match_all(EqlSearcher *searcher)
{
	if (searcher->needs_ranking)
		match_in_order(searcher);
	else
		eql_search_all(searcher, match_found);
	eql_end_batch(searcher->runner);
}
