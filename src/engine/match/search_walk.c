/*
 * search_walk.c
 *	  The search for candidates among the events that a partition holds.
 *
 * Each form is searched backwards in time. A level of the search binds one more name, to an event
 * that is no newer than any bound so far. Levels thus follow the list by which candidates rank, so
 * the most recent comes early, and a branch is left as soon as its list falls behind the best.
 *
 * At each level every unbound name has a cursor: its newest event that meets all the conditions on
 * it and the bound names. The level binds the newest cursor among the names that no unbound name
 * must follow, and is over when any cursor runs out. So a name that nothing can serve is found out
 * after one pass over its events, however many names stand between it and the latest event.
 *
 * One event may serve several names. They are bound from the last name to the first, which is what
 * keeps a candidate from being found twice.
 */
#include "engine/match/search.h"

typedef enum Verdict
{
	FITS,
	FAILS,
	OLDER_FAIL, /* so does every older event */
} Verdict;

typedef struct Level
{
	int depth;
	uint64_t bound;
	uint64_t newest_name; /* the one that was bound last */
	uint64_t sharing;     /* the bound names that have the same event as that */
	uint64_t keyed;       /* the names whose cursors run along the chain of one key */
	const EqlShelved **cursors;
} Level;

/* Orders the ways to bind a name; a level takes them from the highest down. */
EQL_INLINE int64_t
step_of(int64_t serial, uint64_t name)
{
	return serial * 64 + (int64_t) name;
}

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

/* Whether the event under a name, being the oldest so far, keeps the range short enough. */
static bool
is_in_span(const EqlSearcher *searcher, const EqlSearchSpan *span, int name, uint64_t known)
{
	const EqlSearchRange *range = &span->range;
	EqlTime start = searcher->arrivals[name].time;
	EqlTime end = searcher->end + searcher->plan->trailing_wait;

	if (!eql_is_subset(range->needs, searcher->form) ||
		(opening_names(searcher, range) & EQL_BIT(name)) == 0)
		return true;
	if (range->leading)
		start -= searcher->plan->leading_wait;
	if (!range->trailing)
	{
		EqlArrival first, last;

		if ((range->names & known) == 0)
			return true;
		extent_of(searcher, range->names & known, &first, &last);
		end = last.time;
	}
	return end - start < span->limit;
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
	return eql_holds(role->condition.code, frame);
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

static Verdict
judge_blockers(EqlSearcher *searcher, int name, uint64_t known, uint64_t news)
{
	uint64_t own = EQL_BIT(name);

	EQL_EACH(blocker, searcher->plan->blockers)
	{
		const EqlSearchRole *role = &searcher->roles[blocker->source];
		uint64_t reads = opening_names(searcher, &blocker->range) | role->condition.reads;

		if (!eql_is_subset(blocker->range.needs, searcher->form) || !eql_is_subset(reads, known) ||
			(reads & own) == 0 || (reads & news) == 0)
			continue;

		int64_t serial = find_blocker(searcher, role, &blocker->range);

		/* An older event only lengthens the range. */
		if (serial > searcher->arrivals[name].serial && (role->condition.reads & own) == 0)
			return OLDER_FAIL;
		if (serial != 0)
			return FAILS;
	}
	return FITS;
}

/*
 * Binds the name to an event, and tests what is due with that and the bound names. Conditions that
 * read none of the "news" are known to hold.
 */
EQL_INLINE Verdict
judge(EqlSearcher *searcher, int name, const EqlValue *event, EqlArrival arrival, uint64_t bound,
	  uint64_t news)
{
	EqlFrame *frame = &searcher->runner->frame;
	uint64_t known = bound | EQL_BIT(name);

	frame->sources[name] = event;
	searcher->arrivals[name] = arrival;
	EQL_EACH(span, searcher->plan->spans)
		if (!is_in_span(searcher, span, name, known))
			return OLDER_FAIL;
	EQL_EACH(check, searcher->roles[name].checks)
		if (((check->reads & news) != 0 || bound == 0) && eql_is_subset(check->reads, known) &&
			eql_is_subset(check->needs, searcher->form) && !eql_holds(check->code, frame))
			return FAILS;
	return searcher->nsources > searcher->nnames ? judge_blockers(searcher, name, known, news)
												 : FITS;
}

/*
 * Moves a name's cursor back to an event below the limit that fits. Where it stands now, only the
 * conditions that read the "news" are open. Returns NULL if it runs out.
 */
EQL_INLINE const EqlShelved *
settle(EqlSearcher *searcher, const Level *level, int name, int64_t limit, uint64_t news)
{
	uint64_t own = EQL_BIT(name);
	const EqlShelf *shelf = &searcher->roles[name].shelf;
	const EqlShelfState *state = eql_shelf_state(shelf, searcher->state);
	const EqlShelved *event = level->cursors[name];

	if (searcher->roles[name].later & level->sharing)
		limit = EQL_MIN(limit, step_of(searcher->path[level->depth - 1], 0));
	for (; event; event = eql_shelf_older(shelf, state, event, level->keyed & own), news = own)
	{
		eql_work(searcher->runner->rule);
		if (step_of(event->arrival.serial, (uint64_t) name) >= limit ||
			eql_shelf_hides(shelf, event))
			continue;

		Verdict verdict =
			news ? judge(searcher, name, event->values, event->arrival, level->bound, news) : FITS;

		if (verdict != FAILS)
			return verdict == FITS ? event : NULL;
	}
	return NULL;
}

/*
 * Gives each unbound name the cursor that it had a level above; or its newest event, if this is the
 * first level or its key has just become known. Returns the names that start afresh.
 */
EQL_INLINE uint64_t
open_cursors(EqlSearcher *searcher, Level *level, const EqlShelved *const *inherited)
{
	uint64_t fresh = 0;

	EQL_EACH_BIT(name, searcher->form & ~level->bound)
	{
		const EqlSearchRole *role = &searcher->roles[name];
		bool keyed = (role->probe_reads & level->newest_name) != 0 &&
					 eql_is_subset(role->probe_reads, level->bound);

		if (inherited && !keyed)
		{
			level->cursors[name] = inherited[name];
			continue;
		}

		const EqlValue *key = keyed ? eql_tuple_run(&role->probe, &searcher->runner->frame) : NULL;
		const EqlShelfState *state = eql_shelf_state(&role->shelf, searcher->state);

		level->cursors[name] = eql_shelf_newest(&role->shelf, state, key);
		level->keyed |= keyed ? EQL_BIT(name) : 0;
		fresh |= EQL_BIT(name);
	}
	return fresh;
}

/* The names among these that none of the others must follow. */
EQL_INLINE uint64_t
last_names(const EqlSearcher *searcher, uint64_t names)
{
	uint64_t last = 0;

	EQL_EACH_BIT(name, names)
		if ((searcher->roles[name].later & names) == 0)
			last |= EQL_BIT(name);
	return last;
}

/* The least serial that is worth binding at this level. */
EQL_INLINE int64_t
floor_of(const EqlSearcher *searcher, const Level *level)
{
	const EqlSearchCandidate *best = searcher->best;

	/* One side of an "or" has ended with the event just bound, so the other must too. */
	EQL_EACH(choice, searcher->plan->choices)
		if ((choice->left & searcher->form) && (choice->right & searcher->form) &&
			!(choice->left & level->bound) != !(choice->right & level->bound))
			return searcher->path[level->depth - 1];
	if (best->form == 0)
		return 0;
	for (int i = 0; i < level->depth; i++)
		if (searcher->path[i] != best->rank[i])
			return searcher->path[i] > best->rank[i] ? 0 : EQL_MAX_SERIAL;
	return best->rank[level->depth];
}

static void search_level(EqlSearcher *searcher, Level level, int64_t limit);

/* Goes on from a level that has just bound the name, which has passed its conditions. */
EQL_INLINE void
descend(EqlSearcher *searcher, Level level, int name)
{
	int64_t serial = searcher->arrivals[name].serial;
	bool same_event = level.depth > 0 && searcher->path[level.depth - 1] == serial;

	searcher->path[level.depth++] = serial;
	level.newest_name = EQL_BIT(name);
	level.sharing = (same_event ? level.sharing : 0) | level.newest_name;
	level.bound |= level.newest_name;
	if (level.bound == searcher->form)
		searcher->found(searcher);
	else
		search_level(searcher, level, step_of(serial, (uint64_t) name));
}

/* Whether one of the names can take a step below the limit, without going under the floor. */
EQL_INLINE bool
has_room(uint64_t names, int64_t floor, int64_t limit)
{
	return step_of(floor, (uint64_t) __builtin_ctzll(names)) < limit;
}

/* Tries each way to bind one more name, below the limit. The level comes with its parent's cursors.
 */
static void
search_level(EqlSearcher *searcher, Level level, int64_t limit)
{
	const EqlShelved *cursors[EQL_MAX_SOURCES];
	const EqlShelved *const *inherited = level.cursors;
	uint64_t unbound = searcher->form & ~level.bound;
	uint64_t eligible = last_names(searcher, unbound);
	uint64_t news = level.newest_name;

	level.cursors = cursors;

	uint64_t fresh = open_cursors(searcher, &level, inherited);

	for (int64_t floor; floor = floor_of(searcher, &level), has_room(eligible, floor, limit);)
	{
		int64_t highest = 0;

		EQL_EACH_BIT(name, unbound)
		{
			uint64_t own = EQL_BIT(name);

			cursors[name] = settle(searcher, &level, (int) name, limit, news | (fresh & own));
			if (cursors[name] == NULL)
				return;
			if (eligible & own)
				highest = EQL_MAX(highest, step_of(cursors[name]->arrival.serial, name));
		}
		if (highest < step_of(floor, 0))
			return;

		int chosen = (int) (highest % 64);

		searcher->runner->frame.sources[chosen] = cursors[chosen]->values;
		searcher->arrivals[chosen] = cursors[chosen]->arrival;
		descend(searcher, level, chosen);
		limit = highest;
		news = fresh = 0;
	}
}

/* Searches the current form, with this as the newest event and the highest name that has it. */
EQL_INLINE void
search_from(EqlSearcher *searcher, int name, const EqlValue *event, EqlArrival arrival)
{
	eql_work(searcher->runner->rule);
	searcher->end = arrival.time;
	if (judge(searcher, name, event, arrival, 0, EQL_BIT(name)) == FITS)
		descend(searcher, (Level){0}, name);
}

static void
keep_best(EqlSearcher *searcher)
{
	EqlSearchCandidate *challenger = searcher->challenger;

	eql_search_record(searcher, challenger);
	if (searcher->best->form != 0 && eql_search_compare(challenger, searcher->best) < 0)
		return;
	searcher->challenger = searcher->best;
	searcher->best = challenger;
}

bool
eql_search_best(EqlSearcher *searcher, const EqlValue *latest, EqlArrival arrival, uint64_t serves)
{
	searcher->found = keep_best;
	searcher->best->form = 0;
	EQL_EACH(form, searcher->plan->forms)
	{
		if ((*form & serves) == 0)
			continue;
		searcher->form = *form;
		EQL_EACH_BIT(name, last_names(searcher, *form) & serves)
			search_from(searcher, (int) name, latest, arrival);
	}
	return searcher->best->form != 0;
}

void
eql_search_all(EqlSearcher *searcher, EqlFound found)
{
	searcher->found = found;
	searcher->best->form = 0;
	EQL_EACH(form, searcher->plan->forms)
	{
		searcher->form = *form;
		for (int name = 0; name < searcher->nnames; name++)
			searcher->runner->frame.sources[name] = eql_null_row;
		EQL_EACH_BIT(name, last_names(searcher, *form))
		{
			const EqlShelf *shelf = &searcher->roles[name].shelf;
			const EqlShelfState *state = eql_shelf_state(shelf, searcher->state);

			for (const EqlShelved *event = eql_shelf_newest(shelf, state, NULL); event;
				 event = eql_shelf_older(shelf, state, event, false))
				if (!eql_shelf_hides(shelf, event))
					search_from(searcher, (int) name, event->values, event->arrival);
		}
	}
}
