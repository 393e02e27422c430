/*
 * test_exact.c
 *	  Sums that values leave again, against the same sums in wide integers.
 */
#include <float.h>

#include "base/exact.h"
#include "harness.h"

#define WINDOW 12
#define STEPS 40000

static EqlHeap *heap;

/* A whole number of up to 53 bits, shifted left by less than "span": it fits an __int128. */
static double
random_whole(TestRandom *random, int span)
{
	int64_t digits = (int64_t) test_random(random) >> (11 + test_below(random, 52));

	return ldexp((double) digits, test_below(random, span));
}

/* The values are whole numbers times 2 to the power "scale". */
static bool
slides_exactly(int span, int scale)
{
	TestRandom random = {span};
	double window[WINDOW] = {};
	EqlExact sum = {};
	__int128 whole = 0;
	bool exact = true;

	for (int step = 0; step < STEPS; step++)
	{
		double *slot = &TEST_PICK(&random, window);

		eql_exact_add(heap, &sum, ldexp(*slot, scale), -1);
		whole -= (__int128) *slot;
		*slot = test_below(&random, 4) ? random_whole(&random, span) : -TEST_PICK(&random, window);
		eql_exact_add(heap, &sum, ldexp(*slot, scale), 1);
		whole += (__int128) *slot;
		exact &= eql_exact_value(&sum) == ldexp((double) whole, scale);
	}
	eql_exact_clear(heap, &sum);
	return exact;
}

static bool
is_close(double got, long double expected)
{
	return fabsl(got - expected) <= 1e-12L * fabsl(expected);
}

/* Small whole numbers on a large offset, after which each intruder comes and goes. */
static void
test_intruders(void)
{
	static const double intruders[] = {1e18,   -1e300,   DBL_MAX,   DBL_MIN,
									   5e-324, INFINITY, -INFINITY, NAN};
	TestRandom random = {1};
	bool sums = true;
	bool spreads = true;

	for (int round = 0; round < 3000; round++)
	{
		EqlExactMoments moments = {};
		double offset = ldexp(test_below(&random, 2), test_below(&random, 48));
		double passing[WINDOW];
		int64_t total = 0;
		int64_t squares = 0;

		for (int i = 0; i < WINDOW; i++)
		{
			int64_t x = test_below(&random, 1 + round % 100);

			total += x;
			squares += x * x;
			passing[i] = TEST_PICK(&random, intruders);
			eql_moments_add(heap, &moments, offset + (double) x, 1);
			eql_moments_add(heap, &moments, passing[i], 1);
		}
		for (int i = 0; i < WINDOW; i++)
			eql_moments_add(heap, &moments, passing[i], -1);
		sums &= eql_exact_value(&moments.values) == offset * WINDOW + (double) total;
		spreads &= is_close(eql_moments_scatter(heap, &moments, WINDOW),
							(long double) (squares * WINDOW - total * total) / WINDOW);
		eql_moments_clear(heap, &moments);
	}
	test_ok(sums, "huge, tiny and infinite values leave no trace in a sum");
	test_ok(spreads, "nor in a spread, which a large offset does not swamp");
}

static double
sum_of(double a, double b, double c)
{
	EqlExact sum = {};

	eql_exact_add(heap, &sum, a, 1);
	eql_exact_add(heap, &sum, b, 1);
	eql_exact_add(heap, &sum, c, 1);

	double value = eql_exact_value(&sum);

	eql_exact_clear(heap, &sum);
	return value;
}

int
main(void)
{
	TestHost host;

	heap = eql_heap_create(test_host_init(&host));
	test_ok(slides_exactly(1, 0), "a sum of like values is rounded once");
	test_ok(slides_exactly(68, -40), "so is one that spans 120 bits");
	test_ok(slides_exactly(68, -1074), "and one of the least floats");
	test_ok(slides_exactly(4, 960), "and one of the greatest");
	test_intruders();
	test_ok(sum_of(DBL_MAX, DBL_MAX, -DBL_MAX) == DBL_MAX, "an overflow on the way does no harm");
	test_ok(sum_of(1, INFINITY, 1) == INFINITY, "an infinity shows");
	test_ok(isnan(sum_of(INFINITY, 1, -INFINITY)), "both infinities make NaN");
	test_int((int64_t) heap->size, sizeof(EqlHeap), "cleared sums hold no memory");
	test_host_free(&host);
	return test_done();
}
