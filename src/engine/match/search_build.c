/*
 * search_build.c
 *	  Makes the names and blockers of a search ready to run.
 *
 * A source whose conditions equate it with other names gets an index, unless its window is so short
 * that a scan is quicker.
 */
#include "engine/match/search.h"

#define LONGEST_SCAN 16

/* The two sides of the equalities that make a source's key. */
typedef struct Key
{
	EqlExprs own;
	EqlExprs other;
	uint64_t reads;
} Key;

/*
 * Adds the condition to the key, if it equates the source with names in "known". Unless they are
 * "all_bound" before the source is looked at, the key takes only one set of them, to be usable
 * early.
 */
static bool
add_to_key(EqlRunner *runner, Key *key, const EqlExpr *condition, int source, uint64_t known,
		   bool all_bound)
{
	int64_t length = runner->query->sources.items[source].window.length;
	const EqlExpr *own, *other;

	if ((length != 0 && length <= LONGEST_SCAN) ||
		!eql_expr_is_key(condition, source, known, &own, &other) || other->sources == 0 ||
		(!all_bound && key->reads != 0 && key->reads != other->sources))
		return false;
	EQL_PUSH(runner->heap, key->own, own);
	EQL_PUSH(runner->heap, key->other, other);
	key->reads |= other->sources;
	return true;
}

static void
build_shelf(EqlSearcher *searcher, int source, const Key *key)
{
	EqlRunner *runner = searcher->runner;
	EqlSearchRole *role = &searcher->roles[source];
	const EqlWindow *window = &runner->query->sources.items[source].window;
	const EqlSearchSource *details = &searcher->plan->sources[source];

	role->shelf = (EqlShelf){.runner = runner,
							 .source = source,
							 .length = window->length,
							 .duration = window->duration,
							 .guard = eql_code(runner, details->guard),
							 .key = eql_tuple(runner, &key->own, EQL_TUPLE_EQUALITY),
							 .unique = eql_tuple(runner, &details->unique, EQL_TUPLE_GROUPING)};
	role->probe = eql_tuple(runner, &key->other, EQL_TUPLE_EQUALITY);
	role->probe_reads = key->reads;
}

static uint64_t
earlier_names(const EqlSearch *plan, int name)
{
	uint64_t earlier = 0;

	for (int other = 0; other < name; other++)
		if (plan->sources[other].later & EQL_BIT(name))
			earlier |= EQL_BIT(other);
	return earlier;
}

/* Whether the name comes after all others, in each form that has it. */
static bool
is_always_last(const EqlSearch *plan, int name)
{
	uint64_t own = EQL_BIT(name);
	uint64_t earlier = earlier_names(plan, name);

	EQL_EACH(form, plan->forms)
		if ((*form & own) && !eql_is_subset(*form, own | earlier))
			return false;
	return true;
}

/* The equalities of a name's key stay among its checks: the name may be bound before the others. */
static void
build_name(EqlSearcher *searcher, int name)
{
	const EqlSearch *plan = searcher->plan;
	EqlSearchRole *role = &searcher->roles[name];
	uint64_t implied = eql_search_implied(plan, EQL_BIT(name));
	uint64_t known = implied & ~EQL_BIT(name) & ~earlier_names(plan, name);
	Key key = {};

	EQL_EACH(test, plan->tests)
		if (eql_is_subset(test->needs, implied))
			add_to_key(searcher->runner, &key, test->condition, name, known, false);
	build_shelf(searcher, name, &key);
	role->due = EQL_NEW_ARRAY(searcher->runner->heap, const EqlCode *, plan->tests.count + 1);
	role->later = plan->sources[name].later;
	role->latest_only = !plan->every && is_always_last(plan, name);
}

/* A condition that reads no name is tested with whichever name is bound first. */
static void
build_check(EqlSearcher *searcher, const EqlSearchTest *test)
{
	EqlSearchCheck check = {.needs = test->needs,
							.reads = test->condition->sources,
							.code = eql_code(searcher->runner, test->condition)};

	for (int name = 0; name < searcher->nnames; name++)
		if (check.reads == 0 || (check.reads & EQL_BIT(name)))
			EQL_PUSH(searcher->runner->heap, searcher->roles[name].checks, check);
}

static void
build_blocker(EqlSearcher *searcher, const EqlSearchBlocker *blocker)
{
	EqlRunner *runner = searcher->runner;
	EqlSearchRole *role = &searcher->roles[blocker->source];
	uint64_t names = EQL_BIT(searcher->nnames) - 1;
	EqlExprs rest = {};
	Key key = {};

	EQL_EACH(condition, blocker->conditions)
	{
		role->reads |= (*condition)->sources & names;
		if (!add_to_key(runner, &key, *condition, blocker->source, names, true))
			EQL_PUSH(runner->heap, rest, *condition);
	}
	role->condition = eql_code(runner, eql_expr_join(runner->heap, &rest));
	build_shelf(searcher, blocker->source, &key);
	role->looks_ahead = blocker->range.trailing;
	role->coming = (EqlShelf){.runner = runner,
							  .source = blocker->source,
							  .guard = role->shelf.guard,
							  .key = role->shelf.key};
}

void
eql_search_build_roles(EqlSearcher *searcher)
{
	searcher->roles = EQL_NEW_ARRAY(searcher->runner->heap, EqlSearchRole, searcher->nsources);
	for (int name = 0; name < searcher->nnames; name++)
		build_name(searcher, name);
	EQL_EACH(test, searcher->plan->tests)
		build_check(searcher, test);
	EQL_EACH(blocker, searcher->plan->blockers)
		build_blocker(searcher, blocker);
}
