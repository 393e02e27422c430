/*
 * search_range.c
 *	  The conditions of a search on the ranges between events: their length, and what blocks them.
 *
 * Names are bound newest first, so the name that is being bound can only move a range's start.
 */
#include "engine/match/search.h"

/* The arrivals of the oldest and the newest event under some bound names, of which there is one. */
EQL_INLINE void
extent_of(const EqlSearcher *searcher, uint64_t names, EqlArrival *first, EqlArrival *last)
{
	*first = *last = searcher->arrivals[__builtin_ctzll(names)];
	EQL_EACH_BIT(name, names & (names - 1))
	{
		if (searcher->arrivals[name].serial < first->serial)
			*first = searcher->arrivals[name];
		if (searcher->arrivals[name].serial > last->serial)
			*last = searcher->arrivals[name];
	}
}

/* The names on whose events the start of the range depends. */
EQL_INLINE uint64_t
opening_names(const EqlSearcher *searcher, const EqlSearchRange *range)
{
	return range->leading ? searcher->form : range->names & searcher->form;
}

static EqlTime
earliest_in_span(const EqlSearcher *searcher, const EqlSearchSpan *span, int name, uint64_t bound)
{
	const EqlSearchRange *range = &span->range;
	EqlTime limit = span->limit - (range->leading ? searcher->plan->leading_wait : 0);
	EqlArrival first, last;

	if (!eql_is_subset(range->needs, searcher->form) ||
		(opening_names(searcher, range) & EQL_BIT(name)) == 0)
		return EQL_LONG_AGO;
	if (range->trailing)
		return searcher->end + searcher->plan->trailing_wait - limit + 1;

	/* The range ends no earlier than this name's event, if it has the name at all. */
	if ((range->names & bound) == 0)
		return limit > 0 ? EQL_LONG_AGO : EQL_NEVER;
	extent_of(searcher, range->names & bound, &first, &last);
	return last.time - limit + 1;
}

EqlTime
eql_search_earliest(const EqlSearcher *searcher, int name, uint64_t bound)
{
	EqlTime earliest = EQL_LONG_AGO;

	EQL_EACH(span, searcher->plan->spans)
	{
		EqlTime time = earliest_in_span(searcher, span, name, bound);

		earliest = EQL_MAX(earliest, time);
	}
	return earliest;
}

/* What lies strictly inside a blocker's range has a serial and a time strictly between these. */
typedef struct Gap
{
	EqlArrival after, before;
	uint64_t named; /* whose events do not block */
} Gap;

static Gap
gap_of(const EqlSearcher *searcher, const EqlSearchRange *range)
{
	Gap gap = {.named = range->names & searcher->form};

	if (gap.named)
		extent_of(searcher, gap.named, &gap.after, &gap.before);
	gap.after.time = EQL_LONG_AGO;
	gap.before.time = EQL_NEVER;
	if (range->leading)
	{
		EqlArrival first, last;

		extent_of(searcher, searcher->form, &first, &last);
		gap.after = (EqlArrival){0, first.time - searcher->plan->leading_wait};
	}
	if (range->trailing)
		gap.before = (EqlArrival){INT64_MAX, searcher->end + searcher->plan->trailing_wait};
	return gap;
}

static bool
blocks(EqlSearcher *searcher, const EqlSearchRole *role, const Gap *gap, const EqlShelved *event)
{
	EqlFrame *frame = &searcher->runner->frame;

	EQL_EACH_BIT(name, gap->named)
		if (searcher->arrivals[name].serial == event->arrival.serial)
			return false;
	frame->sources[role->shelf.source] = event->values;
	return eql_holds(role->condition, frame);
}

/* The serial of an event on the shelf that blocks the bound names, or 0. */
static int64_t
scan_blockers(EqlSearcher *searcher, const EqlSearchRole *role, const EqlShelf *shelf,
			  const EqlValue *key, const Gap *gap)
{
	const EqlShelfState *state = eql_shelf_state(shelf, searcher->state);

	for (const EqlShelved *event = eql_shelf_newest(shelf, state, key);
		 event && event->arrival.serial > gap->after.serial &&
		 event->arrival.time > gap->after.time;
		 event = eql_shelf_older(shelf, state, event, key != NULL))
	{
		eql_work(searcher->runner->rule);
		if (event->arrival.serial < gap->before.serial && event->arrival.time < gap->before.time &&
			!eql_shelf_hides(shelf, event) && blocks(searcher, role, gap, event))
			return event->arrival.serial;
	}
	return 0;
}

static int64_t
find_blocker(EqlSearcher *searcher, const EqlSearchRole *role, const EqlSearchRange *range)
{
	EqlFrame *frame = &searcher->runner->frame;
	const EqlValue *key = role->probe.count > 0 ? eql_tuple_run(&role->probe, frame) : NULL;
	Gap gap = gap_of(searcher, range);
	int64_t serial =
		role->looks_ahead ? scan_blockers(searcher, role, &role->coming, key, &gap) : 0;

	return serial ? serial : scan_blockers(searcher, role, &role->shelf, key, &gap);
}

EqlSearchVerdict
eql_search_try_blockers(EqlSearcher *searcher, int name, uint64_t bound)
{
	uint64_t own = EQL_BIT(name);

	EQL_EACH(blocker, searcher->plan->blockers)
	{
		const EqlSearchRole *role = &searcher->roles[blocker->source];
		uint64_t reads = opening_names(searcher, &blocker->range) | role->reads;

		if (!eql_is_subset(blocker->range.needs, searcher->form) || (reads & ~bound) != own)
			continue;

		int64_t serial = find_blocker(searcher, role, &blocker->range);

		/* An older event only lengthens the range. */
		if (serial > searcher->arrivals[name].serial && (role->reads & own) == 0)
			return EQL_SEARCH_OLDER_FAIL;
		if (serial != 0)
			return EQL_SEARCH_FAILS;
	}
	return EQL_SEARCH_FITS;
}
