/*
 * route_index.c
 *	  Choosing, for each filter of a stream, the test that an index can answer best.
 */
#include <math.h>
#include <stdlib.h>

#include "engine/route/router.h"

/* Fewer filters are quicker tested one by one. */
#define LEAST_FOR_KEYS 3
#define LEAST_OTHERWISE 8

typedef EQL_VECTOR(EqlColumnIndex *) Indexes;

/* 1 if the test is a constant lower bound, -1 if an upper one, else 0. */
static int
bound_sign(const EqlTest *test)
{
	if (test->kind != EQL_TEST_NUMBER || !test->is_constant)
		return 0;
	return (test->op == EQL_OP_GT || test->op == EQL_OP_GE) -
		   (test->op == EQL_OP_LT || test->op == EQL_OP_LE);
}

static double
bound_value(const EqlFilter *filter, const EqlTest *test)
{
	EqlValue value = eql_test_operand(filter, test);

	return test->type == EQL_TYPE_FLOAT ? value.f : (double) value.i;
}

/* NULL if no index can answer the test. */
static EqlColumnIndex *
index_for(EqlHeap *heap, Indexes *indexes, const EqlFilter *filter, const EqlTest *test)
{
	int sign = test->keys.count ? 0 : bound_sign(test);
	bool of_patterns = test->affixes.start + test->affixes.end > 0;

	if (test->keys.count == 0 && !of_patterns && (sign == 0 || isnan(bound_value(filter, test))))
		return NULL;
	EQL_EACH(index, *indexes)
		if ((*index)->column == test->column && (*index)->sign == sign &&
			(*index)->of_patterns == of_patterns)
			return *index;

	EqlColumnIndex *index = EQL_NEW(heap, EqlColumnIndex);

	index->column = test->column;
	index->sign = sign;
	index->of_patterns = of_patterns;
	EQL_PUSH(heap, *indexes, index);
	return index;
}

static EqlTarget
make_target(EqlFilter *filter, const EqlTest *indexed)
{
	EqlTarget target = {filter, filter->port->runner->rule, -1, -INFINITY, INFINITY};

	EQL_EACH(test, filter->tests)
	{
		int sign = test->type == EQL_TYPE_FLOAT && test != indexed ? bound_sign(test) : 0;

		if (sign == 0 || (target.guard_column >= 0 && target.guard_column != test->column))
			continue;
		target.guard_column = test->column;
		*(sign > 0 ? &target.low : &target.high) = bound_value(filter, test);
	}
	return target;
}

static void
enter_key(EqlHeap *heap, EqlColumnIndex *index, EqlValue key, EqlTarget target)
{
	EqlTargets *targets = eql_map_find(&index->keys, EQL_INDEX_KEYS, &key);

	if (targets == NULL)
		targets = eql_map_add(heap, &index->keys, EQL_INDEX_KEYS, &key);
	if (targets->count == 0 || targets->items[targets->count - 1].filter != target.filter)
		EQL_PUSH(heap, *targets, target);
}

static void
enter_pattern(EqlHeap *heap, EqlColumnIndex *index, const EqlTest *test, EqlTarget target)
{
	enter_key(heap, index, test->affix_key, target);
	EQL_EACH(affixes, index->affixes)
		if (affixes->start == test->affixes.start && affixes->end == test->affixes.end)
			return;
	EQL_PUSH(heap, index->affixes, test->affixes);
}

static void
enter(EqlHeap *heap, EqlColumnIndex *index, EqlFilter *filter, const EqlTest *test)
{
	EqlTarget target = make_target(filter, test);

	index->nfilters++;
	if (index->sign)
		EQL_PUSH(heap, index->bounds, {bound_value(filter, test) * index->sign, target});
	if (index->of_patterns)
		enter_pattern(heap, index, test, target);
	EQL_EACH(key, test->keys)
		if (!eql_is_null(*key))
			enter_key(heap, index, *key, target);
}

/* An index tells filters apart the better, the more different keys they give it. */
static int64_t
merit(const EqlColumnIndex *index)
{
	if (index == NULL ||
		index->nfilters < (index->sign || index->of_patterns ? LEAST_OTHERWISE : LEAST_FOR_KEYS))
		return 0;
	return index->sign ? 3 : 2 * (int64_t) index->keys.count;
}

static int
compare_bounds(const void *a, const void *b)
{
	double left = ((const EqlBound *) a)->limit;
	double right = ((const EqlBound *) b)->limit;

	return (left > right) - (left < right);
}

/* It has a word or two for each key. */
static void
make_sieve(EqlHeap *heap, EqlColumnIndex *index)
{
	const EqlTargets *targets;

	index->sieve_bits = 6 + 32 - __builtin_clz(index->keys.count | 1);
	index->sieve = EQL_NEW_ARRAY(heap, uint64_t, (size_t) 1 << (index->sieve_bits - 6));
	for (size_t cursor = 0; (targets = eql_map_next(&index->keys, EQL_INDEX_KEYS, &cursor));)
	{
		uint64_t hash = eql_sieve_hash(index, eql_map_key(EQL_INDEX_KEYS, targets)->i);

		index->sieve[hash / 64] |= EQL_BIT(hash % 64);
	}
}

void
eql_route_build_indexes(EqlRoute *route, EqlHeap *heap)
{
	Indexes survey = {}, chosen = {};

	/* First enter every test, to see what each index would be like. */
	EQL_EACH(filter, route->filters)
		EQL_EACH(test, (*filter)->tests)
		{
			EqlColumnIndex *index = index_for(heap, &survey, *filter, test);

			eql_tick(heap->host);
			if (index)
				enter(heap, index, *filter, test);
		}
	EQL_EACH(each, route->filters)
	{
		EqlFilter *filter = *each;
		int64_t best = 0;

		filter->indexed = NULL;
		EQL_EACH(test, filter->tests)
		{
			int64_t worth = merit(index_for(heap, &survey, filter, test));

			filter->indexed = worth > best ? test : filter->indexed;
			best = EQL_MAX(best, worth);
		}
		if (filter->indexed)
			enter(heap, index_for(heap, &chosen, filter, filter->indexed), filter, filter->indexed);
	}
	EQL_EACH(index, chosen)
	{
		if ((*index)->sign)
			qsort((*index)->bounds.items, (size_t) (*index)->bounds.count, sizeof(EqlBound),
				  compare_bounds);
		else if (!(*index)->of_patterns)
			make_sieve(heap, *index);
		EQL_PUSH(heap, route->indexes, *index);
	}
}
