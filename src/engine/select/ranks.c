/*
 * ranks.c
 *	  Aggregates that depend on the order of values: the least, the greatest, and percentiles.
 *
 * A float is kept as a rank key, an integer that sorts as the float does.
 */
#include <math.h>

#include "engine/select/accumulator.h"

/* Its own inverse. */
EQL_INLINE EqlValue
rank_key(EqlType type, EqlValue value)
{
	return type == EQL_TYPE_FLOAT ? eql_float_rank(value) : value;
}

EQL_INLINE bool
is_ranked(const EqlAccumulator *self, EqlValue value)
{
	return self->type == EQL_TYPE_FLOAT ? !isnan(value.f) : !eql_is_null(value);
}

static int
compare_blobs(const void *symbols, EqlValue a, EqlValue b)
{
	return eql_compare(symbols, EQL_TYPE_TEXT, a, b);
}

/* Whether key a is a better extreme than b. The variant is 0 for the greatest, ~0 for the least. */
EQL_INLINE bool
beats(const EqlAccumulator *self, EqlValue a, EqlValue b)
{
	if (eql_is_blob(self->type))
		return compare_blobs(self->symbols, self->variant ? b : a, self->variant ? a : b) > 0;
	return (a.i ^ self->variant) > (b.i ^ self->variant);
}

static void
transfer_key(const EqlAccumulator *self, EqlValue *key, EqlArchive *archive)
{
	EqlValue value = rank_key(self->type, *key);

	eql_transfer_value(archive, self->type, &value);
	EQL_ARCHIVE_CHECK(archive, is_ranked(self, value));
	*key = rank_key(self->type, value);
}

typedef struct Best
{
	EqlValue key;
	bool exists;
} Best;

static inline void
add_best(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	Best *best = state;
	EqlValue key = rank_key(self->type, args[self->arg]);

	if (!is_ranked(self, args[self->arg]))
		return;
	if (EQL_UNLIKELY(!best->exists))
		*best = (Best){key, true};
	best->key.i ^= (best->key.i ^ key.i) & -(int64_t) beats(self, key, best->key);
}

static void
transfer_best(const EqlAccumulator *self, void *state, EqlArchive *archive)
{
	Best *best = state;

	best->exists = eql_transfer_bool(archive, best->exists);
	if (best->exists)
		transfer_key(self, &best->key, archive);
}

EQL_ADD_RUN(best)

static const EqlAccumulatorMethods best_methods = {
	.size = sizeof(Best), .add = add_best, .add_run = best_run, .transfer = transfer_best};

EQL_READER(read_best, Best)
{
	return state->exists ? rank_key(code->type, state->key) : EQL_NULL;
}

/* The values that no later one beats, oldest first: each is the best once those before it leave. */
static void
add_contender(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	EqlRing *contenders = state;
	EqlValue key = rank_key(self->type, args[self->arg]);

	if (!is_ranked(self, args[self->arg]))
		return;
	while (contenders->count > 0 && beats(self, key, *eql_ring_last(contenders, 1)))
		contenders->count--;
	*eql_ring_push(self->heap, contenders, 1) = key;
}

static void
remove_contender(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	EqlRing *contenders = state;

	if (is_ranked(self, args[self->arg]) && contenders->count > 0 &&
		eql_ring_first(contenders, 1)->i == rank_key(self->type, args[self->arg]).i)
		eql_ring_pop(contenders);
}

static void
clear_contenders(const EqlAccumulator *self, void *state)
{
	eql_ring_clear(self->heap, state, 1);
}

static void
warm_contenders(const EqlAccumulator *self, const void *state)
{
	eql_ring_warm(state, 1);
}

static const EqlAccumulatorMethods contender_methods = {.size = sizeof(EqlRing),
														.add = add_contender,
														.remove = remove_contender,
														.warm = warm_contenders,
														.clear = clear_contenders};

EQL_READER(read_contender, EqlRing)
{
	return state->count ? rank_key(code->type, *eql_ring_first(state, 1)) : EQL_NULL;
}

/* In a tree a row is the key alone or, for a blob, its prefix and then the key. */
EQL_ADD_AND_REMOVE(sorted, EqlTree)
{
	if (!is_ranked(self, value))
		return;

	EqlValue row[] = {rank_key(self->type, value), value};

	if (eql_is_blob(self->type))
		row[0].i = eql_sort_prefix(self->symbols, self->type, value);
	(sign > 0 ? eql_tree_add : eql_tree_remove)(self->heap, state, &self->tree, row);
}

EQL_INLINE EqlValue
key_at(const EqlAccumulator *self, const EqlTree *tree, size_t rank)
{
	return eql_tree_at(tree, &self->tree, rank)[self->tree.width - 1];
}

static void
clear_sorted(const EqlAccumulator *self, void *state)
{
	eql_tree_clear(self->heap, state, &self->tree);
}

static void
transfer_sorted(const EqlAccumulator *self, void *state, EqlArchive *archive)
{
	EqlTree *tree = state;

	if (self->removal != EQL_REMOVAL_NONE)
		return;

	size_t count = eql_transfer_count(archive, tree->count);

	for (size_t rank = 0; rank < count; rank++)
	{
		EqlValue key = eql_loading(archive) ? EQL_NULL : key_at(self, tree, rank);

		transfer_key(self, &key, archive);
		if (eql_loading(archive))
			change_sorted(self, tree, rank_key(self->type, key), 1);
	}
}

static void
warm_sorted(const EqlAccumulator *self, const void *state)
{
	eql_tree_warm(state);
}

static const EqlAccumulatorMethods sorted_methods = {.size = sizeof(EqlTree),
													 .add = add_sorted,
													 .remove = remove_sorted,
													 .warm = warm_sorted,
													 .clear = clear_sorted,
													 .transfer = transfer_sorted};

EQL_INLINE EqlValue
value_at(const EqlTree *tree, const EqlCode *code, size_t rank)
{
	const EqlAccumulator *self = code->data;

	return rank_key(self->type, key_at(self, tree, rank));
}

EQL_READER(read_least, EqlTree)
{
	return state->count ? value_at(state, code, 0) : EQL_NULL;
}

EQL_READER(read_greatest, EqlTree)
{
	return state->count ? value_at(state, code, state->count - 1) : EQL_NULL;
}

/* Where the percentile lies among the values, from 0; or -1 if it has no answer. */
EQL_INLINE double
percentile_rank(const EqlTree *tree, const EqlCode *code, EqlFrame *frame)
{
	double percent = eql_run(code->args, frame).f;

	if (tree->count == 0 || !(percent >= 0 && percent <= 100))
		return -1;
	return percent * (double) (int64_t) (tree->count - 1) / 100;
}

EQL_INLINE EqlValue
between(double below, double above, double part)
{
	return eql_float(below == above ? below : below * (1 - part) + above * part);
}

EQL_READER(read_median, EqlTree)
{
	if (state->count == 0)
		return EQL_NULL;
	return between(value_at(state, code, (state->count - 1) / 2).f,
				   value_at(state, code, state->count / 2).f, 0.5);
}

EQL_READER(read_percentile, EqlTree)
{
	double rank = percentile_rank(state, code, frame);

	if (rank < 0)
		return EQL_NULL;

	int64_t whole = (int64_t) rank;
	double part = rank - (double) whole;

	return between(value_at(state, code, (size_t) whole).f,
				   value_at(state, code, (size_t) whole + (part > 0)).f, part);
}

EQL_READER(read_nearest_rank, EqlTree)
{
	double rank = percentile_rank(state, code, frame);

	return rank < 0 ? EQL_NULL : value_at(state, code, (size_t) round(rank));
}

static void
sort_values(const EqlAggregateBuild *build)
{
	EqlAccumulator *self =
		eql_accumulate(build, &sorted_methods, build->plan->args[0], 0, build->code);

	self->tree = eql_is_blob(self->type) ? (EqlTreeShape){2, compare_blobs, self->symbols}
										 : (EqlTreeShape){1};
}

static EqlFunction
choose_extreme(const EqlAggregateBuild *build)
{
	bool least = build->plan->kind == EQL_AGG_MIN;
	bool leaves = build->removal != EQL_REMOVAL_NONE;

	if (build->removal == EQL_REMOVAL_ANY)
	{
		sort_values(build);
		return least ? read_least : read_greatest;
	}
	eql_accumulate(build, leaves ? &contender_methods : &best_methods, build->plan->args[0],
				   least ? ~0 : 0, build->code);
	return leaves ? read_contender : read_best;
}

EqlFunction
eql_choose_rank(const EqlAggregateBuild *build)
{
	EqlAggregateKind kind = build->plan->kind;
	const EqlExpr *percent = build->plan->parameter;

	if (kind == EQL_AGG_MIN || kind == EQL_AGG_MAX)
		return choose_extreme(build);
	if (kind != EQL_AGG_PERCENTILE && kind != EQL_AGG_NEAREST_RANK)
		return NULL;
	sort_values(build);
	if (kind == EQL_AGG_NEAREST_RANK)
		return read_nearest_rank;
	return percent->op == EQL_OP_CONSTANT && percent->datum.value.f == 50 ? read_median
																		  : read_percentile;
}
