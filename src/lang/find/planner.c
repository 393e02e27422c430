/*
 * planner.c
 *	  Chooses how a find query runs, and moves each of its conditions as early as it can go.
 *
 * A pattern of one name and no wait has nothing to search for. Without "every" its candidate is the
 * latest event, so no window is kept; with "every", its candidates are a sliding window. Its within
 * and without clauses always pass, as their range is one instant.
 *
 * A condition on one event alone is a guard, tested once when the event enters. If it makes no
 * difference whether failing events take room in the window, it joins the input's filter, which the
 * engine's routing index can answer for many rules at once.
 */
#include "lang/find/find.h"

/* Whether the expression gives the same value whenever it is run on the same events. */
static bool
is_stable(const EqlQry *qry, const EqlExpr *expr)
{
	unsigned changing = EQL_READS_CLOCK | (qry->actions_read_clock ? EQL_READS_PROCEDURE : 0);

	return expr == NULL || (expr->reads & changing) == 0;
}

static bool
is_constant(const EqlExpr *expr)
{
	return expr->sources == 0 && expr->reads == 0;
}

/* Which of the keys the expression is, or -1. */
static int
key_number(const EqlQry *qry, const EqlExpr *expr)
{
	if (expr->op == EQL_OP_PARTITION_KEY)
		return expr->index;
	if (expr->op != EQL_OP_COLUMN)
		return -1;

	const EqlQryInput *input = qry->input_of[expr->source];

	for (int i = 0; i < input->keys.count; i++)
		if (input->keys.items[i].column == expr->index)
			return i;
	return -1;
}

/* After "where key = constant" no other partition can match, so none need be kept. */
static void
filter_by_key(EqlQry *qry, const EqlSearchTest *test)
{
	const EqlExpr *condition = test->condition;

	if (condition->op != EQL_OP_EQ ||
		!eql_is_subset(test->needs, eql_search_implied(qry->search, 0)))
		return;
	for (int side = 0; side < 2; side++)
	{
		int key = key_number(qry, condition->args[side]);
		const EqlExpr *value = condition->args[1 - side];

		if (key < 0 || !is_constant(value))
			continue;
		for (int i = 0; i < qry->inputs.count; i++)
		{
			EqlQryInput *input = qry->inputs.items[i];

			EQL_PUSH(qry->heap, input->filters,
					 (EqlQryFilter){input->keys.items[key].column, EQL_OP_EQ, value,
									input->keys.items[key].name});
		}
	}
}

/* Whether a condition that always applies to the source can be settled when its event enters. */
static bool
is_guard(const EqlQry *qry, const EqlExpr *condition, int source)
{
	return condition->sources == EQL_BIT(source) && is_stable(qry, condition);
}

/* Moves the guards of a source out of the search's conditions. */
static void
take_guards(EqlQry *qry, int source, EqlExprs *guards)
{
	EqlSearch *search = qry->search;
	int kept = 0;

	if (source >= search->nnames)
	{
		EqlExprs *conditions = &search->blockers.items[source - search->nnames].conditions;

		EQL_EACH(condition, *conditions)
			if (is_guard(qry, *condition, source))
				EQL_PUSH(qry->heap, *guards, *condition);
			else
				conditions->items[kept++] = *condition;
		conditions->count = kept;
		return;
	}

	uint64_t implied = eql_search_implied(search, EQL_BIT(source));

	EQL_EACH(test, search->tests)
		if (is_guard(qry, test->condition, source) && eql_is_subset(test->needs, implied))
			EQL_PUSH(qry->heap, *guards, test->condition);
		else
			search->tests.items[kept++] = *test;
	search->tests.count = kept;
}

/* Gives a source the filter and the window of its input. */
static void
settle_source(EqlQry *qry, int number, bool windowed)
{
	EqlHeap *heap = qry->heap;
	const EqlQryInput *input = qry->input_of[number];
	EqlSource *source = &qry->query->sources.items[number];
	EqlSearchSource *details = &qry->search->sources[number];
	bool takes_room = windowed && (input->window.length > 0 || input->unique.count > 0);
	EqlExprs filters = {}, guards = {}, remaining = {};

	EQL_EACH(filter, input->filters)
		EQL_PUSH(heap, filters,
				 eql_comparison(heap, filter->op, eql_qry_column_of(qry, number, filter->column),
								filter->value, filter->at));
	take_guards(qry, number, &guards);
	EQL_EACH(guard, guards)
		if (!takes_room && (*guard)->reads == 0)
			EQL_PUSH(heap, filters, *guard);
		else
			EQL_PUSH(heap, remaining, *guard);
	source->filter = eql_expr_join(heap, &filters);
	details->guard = eql_expr_join(heap, &remaining);
	EQL_EACH(column, input->unique)
		EQL_PUSH(heap, details->unique, eql_qry_column_of(qry, number, *column));
}

static bool
is_slidable(const EqlQry *qry)
{
	EQL_EACH(test, qry->search->tests)
		if (!is_stable(qry, test->condition))
			return false;
	EQL_EACH(aggregate, qry->query->aggregates)
		if (!is_stable(qry, aggregate->args[0]) || !is_stable(qry, aggregate->args[1]))
			return false;
	return qry->input_of[0]->unique.count == 0;
}

static bool
is_last(const EqlAggregate *aggregate)
{
	double position;

	return aggregate->kind == EQL_AGG_NTH && eql_qry_fold(aggregate->parameter, &position) &&
		   position == -1;
}

/* Reads an aggregate as it will be once drop_lasts() is done. */
static const EqlExpr *
reread_aggregate(EqlHeap *heap, const EqlExpr *part, const void *query)
{
	const EqlAggregate *aggregates = ((const EqlQuery *) query)->aggregates.items;
	int index = 0;

	if (part->op != EQL_OP_AGGREGATE)
		return part->reads & EQL_READS_GROUP ? NULL : part;
	if (is_last(&aggregates[part->index]))
		return aggregates[part->index].args[0];
	for (int i = 0; i < part->index; i++)
		index += !is_last(&aggregates[i]);
	return eql_reference(heap, EQL_OP_AGGREGATE, part->type, index);
}

/* In a sliding window last(x) is x of the event at hand, so the window need not keep x. */
static void
drop_lasts(EqlQry *qry)
{
	EqlQuery *query = qry->query;
	int kept = 0;

	query->having = eql_expr_rewrite(qry->heap, query->having, reread_aggregate, query);
	query->action = eql_expr_rewrite(qry->heap, query->action, reread_aggregate, query);
	EQL_EACH(aggregate, query->aggregates)
		if (!is_last(aggregate))
			query->aggregates.items[kept++] = *aggregate;
	query->aggregates.count = kept;
}

static void
plan_events(EqlQry *qry)
{
	EqlQuery *query = qry->query;
	const EqlSearch *search = qry->search;
	EqlExprs where = {};

	query->matcher = EQL_MATCH_EVENT;
	query->shape = EQL_SHAPE_EVENTS;
	query->sources.count = 1;
	drop_lasts(qry);

	bool windowed = query->aggregates.count > 0;

	settle_source(qry, 0, windowed);
	eql_expr_split(qry->heap, search->sources[0].guard, &where);
	EQL_EACH(test, search->tests)
		EQL_PUSH(qry->heap, where, test->condition);
	query->where = eql_expr_join(qry->heap, &where);
	if (windowed)
		query->window = qry->input_of[0]->window;
}

static void
plan_search(EqlQry *qry)
{
	EqlQuery *query = qry->query;

	query->matcher = EQL_MATCH_SEARCH;
	query->search = qry->search;
	for (int i = 0; i < query->sources.count; i++)
	{
		settle_source(qry, i, true);
		query->sources.items[i].window = qry->input_of[i]->window;
	}
	if (qry->search->every)
	{
		query->window.kind = EQL_WINDOW_BATCH;
		query->shape = EQL_SHAPE_GROUPS;
	}
}

static bool
is_read(const EqlQry *qry, const EqlQryInput *input)
{
	for (int i = 0; i < qry->query->sources.count; i++)
		if (qry->input_of[i] == input)
			return true;
	return false;
}

static void
add_partitioning(EqlQry *qry, const EqlQryInput *input)
{
	EqlPartitioning partitioning = {.stream = input->type->stream};

	EQL_EACH(key, input->keys)
		EQL_PUSH(qry->heap, partitioning.keys,
				 eql_expr_column(qry->heap, partitioning.stream, 0, key->column));
	if (qry->block->partitionings.count == 0)
		EQL_EACH(key, partitioning.keys)
			EQL_PUSH(qry->heap, qry->block->key_types, (*key)->type);
	EQL_PUSH(qry->heap, qry->block->partitionings, partitioning);
}

void
eql_qry_plan(EqlQry *qry)
{
	const EqlSearch *search = qry->search;
	bool alone = search->nnames == 1 && search->leading_wait == 0 && search->trailing_wait == 0;

	EQL_EACH(test, search->tests)
		filter_by_key(qry, test);
	if (alone && (!search->every || is_slidable(qry)))
		plan_events(qry);
	else
		plan_search(qry);
	EQL_EACH(input, qry->inputs)
		if (!qry->stateless && (*input)->keys.count > 0 && is_read(qry, *input))
			add_partitioning(qry, *input);

	/* It needs no partitions, but each key still has a latest row of its own. */
	if (qry->stateless)
		EQL_EACH(key, qry->input_of[0]->keys)
			EQL_PUSH(qry->heap, qry->query->window.keys, eql_qry_column_of(qry, 0, key->column));
}
