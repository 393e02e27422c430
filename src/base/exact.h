/*
 * exact.h
 *	  A sum of floats with no rounding error, so that taking a value out leaves no trace of it.
 *
 * The sum is two floats, the second holding what adding to the first rounds away. That is exact
 * while the values span less than 106 bits, as readings do. Whatever does not fit spills into a
 * list of further terms, and infinities and NaNs are counted. All zeros is the sum 0.
 */
#ifndef EQL_EXACT_H
#define EQL_EXACT_H

#include <math.h>

#include "base/heap.h"

/* Any number of smaller values can be added without overflow. */
#define EQL_EXACT_HUGE 0x1p959

typedef struct EqlExact
{
	double high;
	double low;
	struct EqlSpill *spill;
} EqlExact;

/* a + b, with what that rounds away in *error (Knuth). */
EQL_INLINE double
eql_two_sum(double a, double b, double *error)
{
	double sum = a + b;
	double b_part = sum - a;

	*error = (a - (sum - b_part)) + (b - b_part);
	return sum;
}

extern void eql_exact_add_slowly(EqlHeap *heap, EqlExact *sum, double x, int sign);
extern double eql_exact_spilled_value(const EqlExact *sum);
extern void eql_exact_clear(EqlHeap *heap, EqlExact *sum);

/* Adds x, or with a sign of -1 takes it out again. */
EQL_INLINE void
eql_exact_add(EqlHeap *heap, EqlExact *sum, double x, int sign)
{
	double error, lost;
	double high = eql_two_sum(sum->high, sign < 0 ? -x : x, &error);
	double low = eql_two_sum(sum->low, error, &lost);

	if (EQL_LIKELY(lost == 0 && fabs(x) < EQL_EXACT_HUGE && sum->spill == NULL))
	{
		sum->high = high;
		sum->low = low;
	}
	else
		eql_exact_add_slowly(heap, sum, x, sign);
}

EQL_INLINE double
eql_exact_value(const EqlExact *sum)
{
	return EQL_LIKELY(sum->spill == NULL) ? sum->high + sum->low : eql_exact_spilled_value(sum);
}

/* The sums of some values and of their squares, each square as a float and its rounding error. */
typedef struct EqlExactMoments
{
	EqlExact values;
	EqlExact squares;
	EqlExact square_errors;
} EqlExactMoments;

EQL_INLINE void
eql_moments_add(EqlHeap *heap, EqlExactMoments *moments, double x, int sign)
{
	eql_exact_add(heap, &moments->values, x, sign);
	eql_exact_add(heap, &moments->squares, x * x, sign);
	eql_exact_add(heap, &moments->square_errors, fma(x, x, -(x * x)), sign);
}

/* The sum of the squared distances of the count values from their mean. */
extern double eql_moments_scatter(EqlHeap *heap, const EqlExactMoments *moments, int64_t count);
extern void eql_moments_clear(EqlHeap *heap, EqlExactMoments *moments);

#endif
