/*
 * sums.c
 *	  Counts, sums, means and spreads.
 *
 * Where values leave, sums are exact. Where none does, plain floats are as good as SQL's.
 */
#include "base/exact.h"
#include "engine/select/accumulator.h"

static int64_t
transfer_tally(EqlArchive *archive, int64_t count)
{
	return (int64_t) eql_transfer_count(archive, (size_t) count);
}

EQL_ADD_AND_REMOVE(count, int64_t)
{
	*state += sign;
}

static void
transfer_count(const EqlAccumulator *self, void *state, EqlArchive *archive)
{
	if (self->removal == EQL_REMOVAL_NONE)
		*(int64_t *) state = transfer_tally(archive, *(int64_t *) state);
}

static const EqlAccumulatorMethods count_methods = {
	.size = sizeof(int64_t), .add = add_count, .remove = remove_count, .transfer = transfer_count};

EQL_READER(read_count, int64_t)
{
	return eql_int(*state);
}

/* In 128 bits, so that an overflow passes when the values that caused it have left. */
typedef struct IntegerSum
{
	int64_t count;
	uint64_t low;
	uint64_t high;
} IntegerSum;

EQL_ADD_AND_REMOVE(integer_sum, IntegerSum)
{
	uint64_t low = (uint64_t) value.i;
	uint64_t high = value.i < 0 ? UINT64_MAX : 0;

	state->count += sign;
	if (sign > 0)
		state->high += high + ckd_add(&state->low, state->low, low);
	else
		state->high -= high + ckd_sub(&state->low, state->low, low);
}

static void
transfer_integer_sum(const EqlAccumulator *self, void *state, EqlArchive *archive)
{
	IntegerSum *sum = state;

	if (self->removal != EQL_REMOVAL_NONE)
		return;
	sum->count = transfer_tally(archive, sum->count);
	sum->low = (uint64_t) eql_transfer_int(archive, (int64_t) sum->low, INT64_MIN, INT64_MAX);
	sum->high = (uint64_t) eql_transfer_int(archive, (int64_t) sum->high, INT64_MIN, INT64_MAX);
}

static const EqlAccumulatorMethods integer_sum_methods = {.size = sizeof(IntegerSum),
														  .add = add_integer_sum,
														  .remove = remove_integer_sum,
														  .transfer = transfer_integer_sum};

EQL_READER(read_integer_sum, IntegerSum)
{
	int64_t sum = (int64_t) state->low;

	return state->count && state->high == (sum < 0 ? UINT64_MAX : 0) ? eql_int(sum) : EQL_NULL;
}

/* A plain sum uses only sum.high. */
typedef struct Sum
{
	int64_t count;
	EqlExact sum;
} Sum;

EQL_ADD_AND_REMOVE(exact_sum, Sum)
{
	state->count += sign;
	eql_exact_add(self->heap, &state->sum, value.f, sign);
}

static void
clear_exact_sum(const EqlAccumulator *self, void *state)
{
	eql_exact_clear(self->heap, &((Sum *) state)->sum);
}

static inline void
add_plain_sum(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	Sum *sum = state;

	if (eql_is_null(args[self->arg]))
		return;
	sum->count++;
	sum->sum.high += args[self->arg].f;
}

static void
transfer_plain_sum(const EqlAccumulator *self, void *state, EqlArchive *archive)
{
	Sum *sum = state;

	sum->count = transfer_tally(archive, sum->count);
	eql_transfer_float(archive, &sum->sum.high);
}

EQL_ADD_RUN(plain_sum)

static const EqlAccumulatorMethods exact_sum_methods = {.size = sizeof(Sum),
														.add = add_exact_sum,
														.remove = remove_exact_sum,
														.clear = clear_exact_sum};
static const EqlAccumulatorMethods plain_sum_methods = {.size = sizeof(Sum),
														.add = add_plain_sum,
														.add_run = plain_sum_run,
														.transfer = transfer_plain_sum};

EQL_READER(read_sum, Sum)
{
	return state->count ? eql_float(eql_exact_value(&state->sum)) : EQL_NULL;
}

EQL_READER(read_average, Sum)
{
	return state->count ? eql_float(eql_exact_value(&state->sum) / (double) state->count)
						: EQL_NULL;
}

/* The state is the sum of the products; the operand reads the sum of the weights. */
EQL_READER(read_weighted, Sum)
{
	EqlValue weights = eql_run(code->args, frame);

	if (eql_is_null(weights) || weights.f == 0)
		return EQL_NULL;
	return eql_float(eql_exact_value(&state->sum) / weights.f);
}

typedef struct ExactMoments
{
	int64_t count;
	EqlExactMoments sums;
} ExactMoments;

EQL_ADD_AND_REMOVE(exact_moments, ExactMoments)
{
	state->count += sign;
	eql_moments_add(self->heap, &state->sums, value.f, sign);
}

static void
clear_exact_moments(const EqlAccumulator *self, void *state)
{
	eql_moments_clear(self->heap, &((ExactMoments *) state)->sums);
}

/* Of the distances from the first value, so that a large offset does not swamp the spread. */
typedef struct PlainMoments
{
	int64_t count;
	double first;
	double sum;
	double squares;
} PlainMoments;

static inline void
add_plain_moments(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	PlainMoments *moments = state;
	EqlValue value = args[self->arg];

	if (eql_is_null(value))
		return;
	if (moments->count++ == 0)
		moments->first = value.f;

	double distance = value.f - moments->first;

	moments->sum += distance;
	moments->squares += distance * distance;
}

static void
transfer_plain_moments(const EqlAccumulator *self, void *state, EqlArchive *archive)
{
	PlainMoments *moments = state;

	moments->count = transfer_tally(archive, moments->count);
	eql_transfer_float(archive, &moments->first);
	eql_transfer_float(archive, &moments->sum);
	eql_transfer_float(archive, &moments->squares);
}

EQL_ADD_RUN(plain_moments)

static const EqlAccumulatorMethods exact_moments_methods = {.size = sizeof(ExactMoments),
															.add = add_exact_moments,
															.remove = remove_exact_moments,
															.clear = clear_exact_moments};
static const EqlAccumulatorMethods plain_moments_methods = {.size = sizeof(PlainMoments),
															.add = add_plain_moments,
															.add_run = plain_moments_run,
															.transfer = transfer_plain_moments};

/* code->slot is the kind of aggregate. */
static EqlValue
spread(const EqlCode *code, int64_t count, double scatter)
{
	bool of_sample = code->slot == EQL_AGG_VARIANCE || code->slot == EQL_AGG_STDDEV;
	bool root = code->slot == EQL_AGG_STDDEV || code->slot == EQL_AGG_STDDEV_POPULATION;

	if (count <= of_sample)
		return EQL_NULL;

	double variance = (scatter < 0 ? 0 : scatter) / (double) (count - of_sample);

	return eql_float(root ? sqrt(variance) : variance);
}

EQL_READER(read_exact_spread, ExactMoments)
{
	if (state->count == 0)
		return EQL_NULL;
	return spread(code, state->count,
				  eql_moments_scatter(frame->rule->heap, &state->sums, state->count));
}

EQL_READER(read_plain_spread, PlainMoments)
{
	if (state->count == 0)
		return EQL_NULL;
	return spread(code, state->count,
				  state->squares - state->sum / (double) state->count * state->sum);
}

static void
sum_floats(const EqlAggregateBuild *build, const EqlExpr *arg, EqlCode *code)
{
	eql_accumulate(build,
				   build->removal == EQL_REMOVAL_NONE ? &plain_sum_methods : &exact_sum_methods,
				   arg, 0, code);
}

static EqlFunction
choose_weighted(const EqlAggregateBuild *build)
{
	EqlHeap *heap = build->runner->heap;
	const EqlExpr *x = build->plan->args[0];
	const EqlExpr *weight = build->plan->args[1];
	const EqlExpr *lacks_x = EQL_EXPR(heap, EQL_OP_IS_NULL, EQL_TYPE_BOOL, x);
	const EqlExpr *null = eql_expr_constant(heap, EQL_TYPE_FLOAT, eql_scalar_datum(EQL_NULL));
	EqlCode *weights = build->code->args = EQL_NEW(heap, EqlCode);

	sum_floats(build, EQL_EXPR(heap, EQL_OP_CASE, EQL_TYPE_FLOAT, lacks_x, null, weight), weights);
	weights->run = read_sum;
	sum_floats(build, EQL_EXPR(heap, EQL_OP_MULTIPLY, EQL_TYPE_FLOAT, x, weight), build->code);
	return read_weighted;
}

EqlFunction
eql_choose_sum(const EqlAggregateBuild *build)
{
	const EqlAggregate *plan = build->plan;
	bool plain = build->removal == EQL_REMOVAL_NONE;

	switch (plan->kind)
	{
		case EQL_AGG_COUNT:
			build->code->index = offsetof(EqlGroup, rows);
			if (plan->nargs > 0)
				eql_accumulate(build, &count_methods, plan->args[0], 0, build->code);
			return read_count;
		case EQL_AGG_SUM:
		case EQL_AGG_AVERAGE:
			if (plan->type == EQL_TYPE_INT)
			{
				eql_accumulate(build, &integer_sum_methods, plan->args[0], 0, build->code);
				return read_integer_sum;
			}
			sum_floats(build, plan->args[0], build->code);
			return plan->kind == EQL_AGG_SUM ? read_sum : read_average;
		case EQL_AGG_WEIGHTED:
			return choose_weighted(build);
		case EQL_AGG_VARIANCE:
		case EQL_AGG_STDDEV:
		case EQL_AGG_STDDEV_POPULATION:
			eql_accumulate(build, plain ? &plain_moments_methods : &exact_moments_methods,
						   plan->args[0], 0, build->code);
			build->code->slot = (int) plan->kind;
			return plain ? read_plain_spread : read_exact_spread;
		default:
			return NULL;
	}
}
