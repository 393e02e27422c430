/*
 * join_build.c
 *	  Planning a join: for an event of each side, in which order to look up the others, and by what.
 */
#include "engine/match/join.h"
#include "engine/table.h"

/* A condition is tested at the step that binds the last of its sources. */
static bool
is_tested_at(const EqlExpr *condition, int source, uint64_t known)
{
	return (condition->sources & EQL_BIT(source)) &&
		   !(condition->sources & ~(known | EQL_BIT(source)));
}

static int
count_keys(const EqlExprs *conditions, int source, uint64_t known)
{
	const EqlExpr *own, *other;
	int count = 0;

	EQL_EACH(condition, *conditions)
		count += eql_expr_is_key(*condition, source, known, &own, &other) && other->sources;
	return count;
}

static int
index_for(Side *side, EqlExprs exprs)
{
	EqlRunner *runner = side->join->runner;

	for (int i = 0; i < side->keys.count; i++)
	{
		const EqlExprs *found = &side->keys.items[i].exprs;
		bool same = found->count == exprs.count;

		for (int j = 0; same && j < exprs.count; j++)
			same = eql_expr_equal(found->items[j], exprs.items[j]);
		if (same)
			return i;
	}
	return EQL_PUSH(runner->heap, side->keys,
					{exprs, eql_tuple(runner, &exprs, EQL_TUPLE_EQUALITY)});
}

static Step
plan_step(Side *side, const EqlExprs *conditions, uint64_t known)
{
	EqlRunner *runner = side->join->runner;
	EqlExprs own_key = {}, other_key = {}, rest = {};
	Step step = {.side = side};

	EQL_EACH(condition, *conditions)
	{
		const EqlExpr *own, *other;

		if (eql_expr_is_key(*condition, side->source, known, &own, &other))
		{
			EQL_PUSH(runner->heap, own_key, own);
			EQL_PUSH(runner->heap, other_key, other);
		}
		else if (is_tested_at(*condition, side->source, known))
			EQL_PUSH(runner->heap, rest, *condition);
	}
	step.index = index_for(side, own_key);
	step.key = eql_tuple(runner, &other_key, EQL_TUPLE_EQUALITY);
	step.rest = eql_code(runner, eql_expr_join(runner->heap, &rest));
	return step;
}

static void
plan_side(Side *side, const EqlExprs *conditions)
{
	Join *join = side->join;
	EqlRunner *runner = join->runner;
	uint64_t known = EQL_BIT(side->source);
	EqlExprs own = {};

	EQL_EACH(condition, *conditions)
		if (((*condition)->sources & ~known) == 0)
			EQL_PUSH(runner->heap, own, *condition);
	side->own = eql_code(runner, eql_expr_join(runner->heap, &own));
	side->steps = EQL_NEW_ARRAY(runner->heap, Step, join->nsides);
	for (int n = 0; n < join->nsides - 1; n++)
	{
		int best = 0;
		int most = -1;

		for (int i = 0; i < join->nsides; i++)
		{
			int keys = known & EQL_BIT(i) ? -1 : count_keys(conditions, i, known);

			best = keys > most ? i : best;
			most = EQL_MAX(most, keys);
		}
		side->steps[n] = plan_step(&join->sides[best], conditions, known);
		known |= EQL_BIT(best);
	}
}

static void
build_side(Side *side)
{
	EqlRunner *runner = side->join->runner;
	const EqlSelect *select = runner->select;
	const EqlSource *source = &runner->query->sources.items[side->source];
	EqlWindow plan = source->window;

	if (plan.length == 0)
		plan.keys.count = 0; /* by time, all panes move as one */
	side->layout = runner->layouts[side->source];
	side->offset = eql_add_part(runner, &eql_join_side_methods, side,
								sizeof(SideState) + sizeof(EqlIndex) * (size_t) side->keys.count);
	side->window = (EqlWindowRunner){.runner = runner,
									 .plan = plan,
									 .key = eql_tuple(runner, &plan.keys, EQL_TUPLE_GROUPING),
									 .methods = &eql_join_window_methods,
									 .context = side,
									 .width = 1,
									 .is_lazy = !select->shows_changes};
	eql_window_build(&side->window);
	eql_listen(runner, side->source, source->filter, eql_join_receive, side->join);
}

static bool
is_empty(void *join)
{
	return combinations(join)->first == NULL;
}

void
eql_build_join(EqlRunner *runner)
{
	const EqlQuery *query = runner->query;
	Join *join = EQL_NEW(runner->heap, Join);
	EqlExprs all = {}, conditions = {}, after_lookups = {};

	join->runner = runner;
	join->select = runner->select;
	join->select->keeper = (EqlKeeper){eql_join_show_all, is_empty, join};
	join->nsides = query->sources.count - query->lookups.count;
	join->sides = EQL_NEW_ARRAY(runner->heap, Side, join->nsides);
	eql_expr_split(runner->heap, query->where, &all);
	EQL_EACH(condition, all)
	{
		EqlExprs *list = (*condition)->sources >> join->nsides ? &after_lookups : &conditions;

		EQL_PUSH(runner->heap, *list, *condition);
	}

	runner->first_stage =
		(EqlStage){join->select->grouping ? eql_join_keep_match : eql_join_emit_match, join};
	eql_filter_matches(runner, eql_expr_join(runner->heap, &after_lookups));
	eql_build_lookups(runner);

	for (int i = 0; i < join->nsides; i++)
		join->sides[i] = (Side){.join = join, .source = i};
	for (int i = 0; i < join->nsides; i++)
		plan_side(&join->sides[i], &conditions);
	for (int i = 0; i < join->nsides; i++)
		build_side(&join->sides[i]);
	join->offset = eql_add_part(runner, &eql_join_combination_methods, join, sizeof(EqlList));
}
