/*
 * positions.c
 *	  Aggregates that depend on the order of arrival: the nth value, rates, and means over time.
 */
#include "base/exact.h"
#include "engine/code/build.h"
#include "engine/select/accumulator.h"
#include "engine/select/select.h"

/*
 * A series is a group's values in the order they came. A timed one also has their times, and skips
 * NULL. Where no value leaves, it may keep only so many of the first and of the last.
 */
enum
{
	VALUE,
	TIME
};

#define TIMED 1
#define KEEP_ENDS(count) ((count) << 1) /* 0 keeps all */
#define MOST_AT_ENDS 16

EQL_INLINE int
series_width(const EqlAccumulator *self)
{
	return 1 + (self->variant & TIMED);
}

EQL_INLINE bool
skips(const EqlAccumulator *self, const EqlValue *args)
{
	return (self->variant & TIMED) && eql_is_null(args[self->arg]);
}

EQL_INLINE void
fill(const EqlAccumulator *self, EqlValue *row, const EqlValue *args)
{
	row[VALUE] = args[self->arg];
	if (self->variant & TIMED)
		row[TIME] = args[self->time_arg];
}

static void
add_queued(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	EqlRing *series = state;
	int width = series_width(self);
	uint32_t at_ends = (uint32_t) self->variant >> 1;

	if (skips(self, args))
		return;
	if (at_ends && series->count == 2 * at_ends)
	{
		for (uint32_t n = at_ends; n + 1 < series->count; n++)
			eql_copy_values(eql_ring_at(series, width, n), eql_ring_at(series, width, n + 1),
							width);
		series->count--;
	}
	fill(self, eql_ring_push(self->heap, series, width), args);
}

static void
remove_queued(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	if (skips(self, args))
		return;
	eql_ring_pop(state);
	eql_ring_trim(self->heap, state, series_width(self));
}

static void
clear_queued(const EqlAccumulator *self, void *state)
{
	eql_ring_clear(self->heap, state, series_width(self));
}

static void
transfer_queued(const EqlAccumulator *self, void *state, EqlArchive *archive)
{
	EqlType types[] = {self->type, EQL_TYPE_TIME};

	if (self->removal == EQL_REMOVAL_NONE)
		eql_transfer_rows(archive, self->heap, state, types, series_width(self));
}

static const EqlAccumulatorMethods queued_methods = {.size = sizeof(EqlRing),
													 .add = add_queued,
													 .remove = remove_queued,
													 .clear = clear_queued,
													 .transfer = transfer_queued};

/* Where any value may leave, the series is a tree by serial number. */
static void
add_numbered(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	EqlValue row[EQL_TREE_MAX_WIDTH] = {args[self->serial_arg]};

	if (skips(self, args))
		return;
	fill(self, row + 1, args);
	eql_tree_add(self->heap, state, &self->tree, row);
}

static void
remove_numbered(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	if (!skips(self, args))
		eql_tree_remove(self->heap, state, &self->tree, &args[self->serial_arg]);
}

static void
clear_numbered(const EqlAccumulator *self, void *state)
{
	eql_tree_clear(self->heap, state, &self->tree);
}

static const EqlAccumulatorMethods numbered_methods = {.size = sizeof(EqlTree),
													   .add = add_numbered,
													   .remove = remove_numbered,
													   .clear = clear_numbered};

/* Row n of the series, from the oldest, or if negative from the newest; NULL if there is none. */
EQL_INLINE const EqlValue *
series_at(const EqlAccumulator *self, const void *state, int64_t n)
{
	bool is_tree = self->removal == EQL_REMOVAL_ANY;
	int64_t count =
		is_tree ? (int64_t) ((const EqlTree *) state)->count : ((const EqlRing *) state)->count;

	n += n < 0 ? count : 0;
	if (n < 0 || n >= count)
		return NULL;
	return is_tree ? eql_tree_at(state, &self->tree, (size_t) n) + 1
				   : eql_ring_at(state, series_width(self), (uint32_t) n);
}

EQL_READER(read_nth, void)
{
	EQL_OPERAND(n, 0);
	const EqlValue *row = series_at(code->data, state, n.i);

	return row ? row[VALUE] : EQL_NULL;
}

static double
seconds_between(EqlTime from, EqlTime to)
{
	EqlTime difference;

	return ckd_sub(&difference, to, from) ? NAN : (double) difference / EQL_SECOND;
}

EQL_READER(read_rate, void)
{
	const EqlValue *first = series_at(code->data, state, 0);
	const EqlValue *last = series_at(code->data, state, -1);

	if (first == NULL || first[TIME].i == last[TIME].i)
		return EQL_NULL;
	return eql_float((last[VALUE].f - first[VALUE].f) /
					 seconds_between(first[TIME].i, last[TIME].i));
}

/* The newest value needs no series, unless it can leave before older ones do. */
static void
add_newest(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	*(EqlValue *) state = args[self->arg];
}

static void
transfer_newest(const EqlAccumulator *self, void *state, EqlArchive *archive)
{
	EqlValue *newest = state;

	/* Zero is the state before any value, and no symbol. */
	if (self->removal == EQL_REMOVAL_NONE && eql_transfer_bool(archive, newest->i != 0))
		eql_transfer_value(archive, self->type, newest);
}

static const EqlAccumulatorMethods newest_methods = {
	.size = sizeof(EqlValue), .add = add_newest, .transfer = transfer_newest};

EQL_READER(read_newest, EqlValue)
{
	return frame->group->rows && (state->i || !eql_is_blob(code->type)) ? *state : EQL_NULL;
}

/* Values as steps over time. The one from before the window holds until the first step. */
typedef struct Steps
{
	double carried;
	bool has_carried;
	EqlRing series; /* where no value leaves, only its ends */
	EqlExact area;  /* from the first step to the last */
} Steps;

static double
area_between(const EqlValue *step, EqlTime until)
{
	return step[TIME].i == until ? 0 : step[VALUE].f * seconds_between(step[TIME].i, until);
}

static void
add_step(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	Steps *steps = state;

	if (isnan(args[self->arg].f))
		return;
	if (steps->series.count > 0)
	{
		double area = area_between(eql_ring_last(&steps->series, 2), args[self->time_arg].i);

		if (self->removal == EQL_REMOVAL_NONE)
			steps->area.high += area;
		else
			eql_exact_add(self->heap, &steps->area, area, 1);
	}
	add_queued(self, &steps->series, args);
}

static void
remove_step(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	Steps *steps = state;

	if (isnan(args[self->arg].f))
		return;

	const EqlValue *first = eql_ring_first(&steps->series, 2);

	steps->carried = first[VALUE].f;
	steps->has_carried = true;
	if (steps->series.count > 1)
		eql_exact_add(self->heap, &steps->area,
					  area_between(first, eql_ring_at(&steps->series, 2, 1)[TIME].i), -1);
	remove_queued(self, &steps->series, args);
}

static void
clear_steps(const EqlAccumulator *self, void *state)
{
	Steps *steps = state;

	if (steps->series.count > 0)
	{
		steps->carried = eql_ring_last(&steps->series, 2)[VALUE].f;
		steps->has_carried = true;
	}
	clear_queued(self, &steps->series);
	eql_exact_clear(self->heap, &steps->area);
}

static void
transfer_steps(const EqlAccumulator *self, void *state, EqlArchive *archive)
{
	Steps *steps = state;

	steps->has_carried = eql_transfer_bool(archive, steps->has_carried);
	eql_transfer_float(archive, &steps->carried);
	transfer_queued(self, &steps->series, archive);
	if (self->removal == EQL_REMOVAL_NONE)
		eql_transfer_float(archive, &steps->area.high);
}

static const EqlAccumulatorMethods step_methods = {.size = sizeof(Steps),
												   .add = add_step,
												   .remove = remove_step,
												   .clear = clear_steps,
												   .lasting = offsetof(Steps, series),
												   .transfer = transfer_steps};

/* code->slot says whether to divide by the time that the values cover. */
EQL_READER(read_over_time, Steps)
{
	EqlBounds bounds = eql_select_bounds(eql_runner_of(frame)->select);
	EqlValue carried[] = {eql_float(state->carried), eql_int(bounds.start)};
	const EqlValue *first = state->series.count ? eql_ring_first(&state->series, 2) : carried;
	const EqlValue *last = state->series.count ? eql_ring_last(&state->series, 2) : carried;

	if (state->series.count == 0 && !state->has_carried)
		return EQL_NULL;

	double area = eql_exact_value(&state->area) + area_between(last, bounds.end);
	double seconds = seconds_between(state->has_carried ? bounds.start : first[TIME].i, bounds.end);

	if (state->has_carried)
		area += area_between(carried, first[TIME].i);
	if (!code->slot)
		return eql_float(area);
	return seconds > 0 ? eql_float(area / seconds) : last[VALUE];
}

/* at_ends is how far from either end the aggregate reads, or 0 if there is no telling. */
static void
keep_series(const EqlAggregateBuild *build, const EqlAccumulatorMethods *methods, int timed,
			int at_ends)
{
	int variant = timed | KEEP_ENDS(build->removal == EQL_REMOVAL_NONE ? at_ends : 0);
	bool numbered = build->removal == EQL_REMOVAL_ANY;
	EqlAccumulator *self = eql_accumulate(build, numbered ? &numbered_methods : methods,
										  build->plan->args[0], variant, build->code);

	self->tree.width = 1 + series_width(self);
	if (timed)
		eql_accumulate_times(build, self);
	if (numbered)
		eql_accumulate_serials(build, self);
}

static EqlFunction
choose_nth(const EqlAggregateBuild *build)
{
	const EqlExpr *position = build->plan->parameter;
	int64_t n =
		eql_is_constant(position) ? eql_constant_value(build->runner, position).i : INT64_MAX;

	if (n == -1 && build->removal != EQL_REMOVAL_ANY)
	{
		eql_accumulate(build, &newest_methods, build->plan->args[0], 0, build->code);
		return read_newest;
	}
	n = n < 0 ? -(n + 1) : n;
	keep_series(build, &queued_methods, 0, n < MOST_AT_ENDS ? (int) n + 1 : 0);
	return read_nth;
}

EqlFunction
eql_choose_position(const EqlAggregateBuild *build)
{
	if (build->plan->kind == EQL_AGG_NTH)
		return choose_nth(build);
	if (build->plan->kind == EQL_AGG_RATE)
	{
		keep_series(build, &queued_methods, TIMED, 1);
		return read_rate;
	}
	if (build->removal == EQL_REMOVAL_ANY)
	{
		eql_hint(build->runner->rule->host,
				 "Use it on one stream, and GROUP BY every key of std:groupwin.");
		eql_fail(build->runner->rule->host, EQL_ERROR_UNSUPPORTED, build->plan->args[0]->offset,
				 "twa and duration need a window that each group's events leave in order");
	}
	keep_series(build, &step_methods, TIMED, 1);
	build->code->slot = build->plan->kind == EQL_AGG_TIME_AVERAGE;
	return read_over_time;
}
