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

/* What the event under a name must meet, given the names that are bound. */
typedef struct Terms
{
	int name;
	uint64_t bound;
	EqlTime earliest;
	const EqlCode **conditions;
	int nconditions;
} Terms;

/* They are good until the next call for this name. */
EQL_INLINE Terms
terms_for(const EqlSearcher *searcher, int name, uint64_t bound)
{
	const EqlSearchRole *role = &searcher->roles[name];
	Terms terms = {.name = name, .bound = bound, .earliest = EQL_LONG_AGO, .conditions = role->due};

	if (searcher->plan->spans.count > 0)
		terms.earliest = eql_search_earliest(searcher, name, bound);
	EQL_EACH(check, role->checks)
		if ((check->reads != 0 || bound == 0) &&
			eql_is_subset(check->reads, bound | EQL_BIT(name)) &&
			eql_is_subset(check->needs, searcher->form))
			terms.conditions[terms.nconditions++] = check->code;
	return terms;
}

/* Leaves the name bound to the event, if it fits. */
EQL_INLINE EqlSearchVerdict
judge(EqlSearcher *searcher, EqlFrame *frame, const Terms *terms, const EqlValue *event,
	  const EqlArrival *arrival)
{
	if (arrival->time < terms->earliest)
		return EQL_SEARCH_OLDER_FAIL;
	frame->sources[terms->name] = event;
	for (int i = 0; i < terms->nconditions; i++)
		if (eql_run(terms->conditions[i], frame).i != 1)
			return EQL_SEARCH_FAILS;
	searcher->arrivals[terms->name] = *arrival;
	if (searcher->nsources == searcher->nnames)
		return EQL_SEARCH_FITS;
	return eql_search_try_blockers(searcher, terms->name, terms->bound);
}

/*
 * Moves a name's cursor back to an event below the limit that fits, or to NULL. If it has been
 * "settled" at this level before, the event where it stands is known to fit.
 */
EQL_INLINE const EqlShelved *
settle(EqlSearcher *searcher, const Level *level, int name, int64_t limit, bool settled)
{
	const EqlShelved *event = level->cursors[name];

	if (event == NULL || (settled && step_of(event->arrival.serial, (uint64_t) name) < limit))
		return event;

	EqlFrame *frame = &searcher->runner->frame;
	const EqlShelf *shelf = &searcher->roles[name].shelf;
	const EqlShelfState *state = eql_shelf_state(shelf, searcher->state);
	bool keyed = (level->keyed & EQL_BIT(name)) != 0;
	Terms terms = terms_for(searcher, name, level->bound);

	if (searcher->roles[name].later & level->sharing)
		limit = EQL_MIN(limit, step_of(searcher->path[level->depth - 1], 0));
	for (; event; event = eql_shelf_older(shelf, state, event, keyed))
	{
		eql_work(frame->rule);
		if (step_of(event->arrival.serial, (uint64_t) name) >= limit ||
			eql_shelf_hides(shelf, event))
			continue;

		EqlSearchVerdict verdict = judge(searcher, frame, &terms, event->values, &event->arrival);

		if (verdict != EQL_SEARCH_FAILS)
			return verdict == EQL_SEARCH_FITS ? event : NULL;
	}
	return NULL;
}

/*
 * Gives each unbound name the cursor that it had a level above; or its newest event, if this is the
 * first level or its key has just become known.
 */
EQL_INLINE void
open_cursors(EqlSearcher *searcher, Level *level, const EqlShelved *const *inherited)
{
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
	}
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

/* Tries each way to bind one more name, below the limit. The level has its parent's cursors. */
static void
search_level(EqlSearcher *searcher, Level level, int64_t limit)
{
	const EqlShelved *cursors[EQL_MAX_SOURCES];
	const EqlShelved *const *inherited = level.cursors;
	uint64_t unbound = searcher->form & ~level.bound;
	uint64_t eligible = last_names(searcher, unbound);
	bool settled = false;

	level.cursors = cursors;
	open_cursors(searcher, &level, inherited);
	for (int64_t floor; floor = floor_of(searcher, &level), has_room(eligible, floor, limit);)
	{
		const EqlShelved *chosen = NULL;
		int64_t highest = step_of(floor, 0) - 1;

		EQL_EACH_BIT(name, unbound)
		{
			cursors[name] = settle(searcher, &level, (int) name, limit, settled);
			if (cursors[name] == NULL)
				return;
			if ((eligible & EQL_BIT(name)) &&
				step_of(cursors[name]->arrival.serial, name) > highest)
			{
				chosen = cursors[name];
				highest = step_of(chosen->arrival.serial, name);
			}
		}
		if (chosen == NULL)
			return;

		int name = (int) (highest % 64);

		searcher->runner->frame.sources[name] = chosen->values;
		searcher->arrivals[name] = chosen->arrival;
		descend(searcher, level, name);
		limit = highest;
		settled = true;
	}
}

/* Searches the current form, with this as the newest event and the highest name that has it. */
EQL_INLINE void
search_from(EqlSearcher *searcher, int name, const EqlValue *event, EqlArrival arrival)
{
	eql_work(searcher->runner->rule);
	searcher->end = arrival.time;

	Terms terms = terms_for(searcher, name, 0);

	if (judge(searcher, &searcher->runner->frame, &terms, event, &arrival) == EQL_SEARCH_FITS)
		descend(searcher, (Level){}, name);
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
