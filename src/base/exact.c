/*
 * exact.c
 *	  The rare paths of exact sums.
 *
 * Terms are an expansion in the sense of Shewchuk's "Adaptive Precision Floating-Point Arithmetic":
 * floats that share no bit position, smallest first.
 */
#include "base/exact.h"
#include "base/vector.h"

#define HUGE_SCALE 0x1p-128

typedef EQL_VECTOR(double) Terms;

typedef struct EqlSpill
{
	Terms rest; /* far smaller than high + low */
	Terms huge; /* scaled down */
	int64_t nans;
	int64_t infinities[2]; /* positive, negative */
} EqlSpill;

static void
add_term(EqlHeap *heap, Terms *terms, double x)
{
	int kept = 0;

	for (int i = 0; i < terms->count; i++)
	{
		double error;

		x = eql_two_sum(x, terms->items[i], &error);
		if (error != 0)
			terms->items[kept++] = error;
	}
	terms->count = kept;
	if (x != 0)
		EQL_PUSH(heap, *terms, x);
}

static double
total(const Terms *terms)
{
	double sum = 0;

	EQL_EACH(term, *terms)
		sum += *term;
	return sum;
}

/* Takes the terms' rounded total out of them. */
static double
take_total(EqlHeap *heap, Terms *terms)
{
	double sum = total(terms);

	add_term(heap, terms, -sum);
	return sum;
}

static bool
is_ordinary(const EqlExact *sum)
{
	const EqlSpill *spill = sum->spill;

	return spill == NULL ||
		   !(spill->huge.count || spill->nans || spill->infinities[0] || spill->infinities[1]);
}

static void
free_spill(EqlHeap *heap, EqlExact *sum)
{
	EQL_VECTOR_FREE(heap, sum->spill->rest);
	EQL_VECTOR_FREE(heap, sum->spill->huge);
	eql_free(heap, sum->spill, sizeof(EqlSpill));
	sum->spill = NULL;
}

void
eql_exact_add_slowly(EqlHeap *heap, EqlExact *sum, double x, int sign)
{
	if (sum->spill == NULL)
		sum->spill = EQL_NEW(heap, EqlSpill);

	EqlSpill *spill = sum->spill;

	if (isnan(x))
		spill->nans += sign;
	else if (isinf(x))
		spill->infinities[x < 0] += sign;
	else if (fabs(x) >= EQL_EXACT_HUGE)
		add_term(heap, &spill->huge, x * sign * HUGE_SCALE);
	else
	{
		add_term(heap, &spill->rest, sum->low);
		add_term(heap, &spill->rest, sum->high);
		add_term(heap, &spill->rest, x * sign);
		sum->high = take_total(heap, &spill->rest);
		sum->low = take_total(heap, &spill->rest);
	}
	if (spill->rest.count == 0 && is_ordinary(sum))
		free_spill(heap, sum);
}

double
eql_exact_spilled_value(const EqlExact *sum)
{
	const EqlSpill *spill = sum->spill;

	if (spill->nans || (spill->infinities[0] && spill->infinities[1]))
		return NAN;
	if (spill->infinities[0] || spill->infinities[1])
		return spill->infinities[0] ? INFINITY : -INFINITY;
	return total(&spill->huge) / HUGE_SCALE + (sum->high + sum->low);
}

void
eql_exact_clear(EqlHeap *heap, EqlExact *sum)
{
	if (sum->spill)
		free_spill(heap, sum);
	*sum = (EqlExact){};
}

static int
count_parts(const EqlExact *sum)
{
	return 2 + (sum->spill ? sum->spill->rest.count : 0);
}

static double
part(const EqlExact *sum, int n)
{
	return n == 0 ? sum->high : n == 1 ? sum->low : sum->spill->rest.items[n - 2];
}

static void
add_product(EqlHeap *heap, Terms *terms, const EqlExact *sum, double factor)
{
	for (int i = 0; i < count_parts(sum); i++)
	{
		double product = part(sum, i) * factor;

		add_term(heap, terms, product);
		add_term(heap, terms, fma(part(sum, i), factor, -product));
	}
}

/* n * sum(x^2) - sum(x)^2, where the two all but cancel. */
static double
exact_difference(EqlHeap *heap, const EqlExactMoments *moments, double n)
{
	Terms terms = {};

	add_product(heap, &terms, &moments->squares, n);
	add_product(heap, &terms, &moments->square_errors, n);
	for (int i = 0; i < count_parts(&moments->values); i++)
		add_product(heap, &terms, &moments->values, -part(&moments->values, i));

	double difference = total(&terms);

	EQL_VECTOR_FREE(heap, terms);
	return difference;
}

double
eql_moments_scatter(EqlHeap *heap, const EqlExactMoments *moments, int64_t count)
{
	double n = (double) count;
	double difference;

	if (!is_ordinary(&moments->squares))
	{
		double sum = eql_exact_value(&moments->values);

		difference = eql_exact_value(&moments->squares) - sum / n * sum;
		return difference < 0 ? 0 : difference;
	}

	/* With 106 bits, the difference is good unless more than 50 of them cancel. */
	double sum_low, squares_low;
	double sum = eql_two_sum(moments->values.high, moments->values.low, &sum_low);
	double squares = eql_two_sum(moments->squares.high, moments->squares.low, &squares_low);
	double left = n * squares;
	double right = sum * sum;

	squares_low += eql_exact_value(&moments->square_errors);
	difference = (left - right) + ((fma(n, squares, -left) + n * squares_low) -
								   (fma(sum, sum, -right) + 2 * sum * sum_low));
	if (difference <= left * 0x1p-50)
		difference = exact_difference(heap, moments, n);
	return difference < 0 ? 0 : difference / n;
}

void
eql_moments_clear(EqlHeap *heap, EqlExactMoments *moments)
{
	eql_exact_clear(heap, &moments->values);
	eql_exact_clear(heap, &moments->squares);
	eql_exact_clear(heap, &moments->square_errors);
}
