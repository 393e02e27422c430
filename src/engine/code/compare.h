/*
 * compare.h
 *	  The six comparisons, for the code that makes them on one event and on a column of events.
 */
#ifndef EQL_COMPARE_H
#define EQL_COMPARE_H

#include "lang/expr.h"

#define EQL_TEST_EQ(a, b) ((a) == (b))
#define EQL_TEST_NE(a, b) (((a) < (b)) | ((a) > (b))) /* false with a NaN */
#define EQL_TEST_LT(a, b) ((a) < (b))
#define EQL_TEST_LE(a, b) ((a) <= (b))
#define EQL_TEST_GT(a, b) ((a) > (b))
#define EQL_TEST_GE(a, b) ((a) >= (b))

#define EQL_COMPARISONS(X)                                                                         \
	X(EQL_OP_EQ, eq, EQL_TEST_EQ)                                                                  \
	X(EQL_OP_NE, ne, EQL_TEST_NE)                                                                  \
	X(EQL_OP_LT, lt, EQL_TEST_LT)                                                                  \
	X(EQL_OP_LE, le, EQL_TEST_LE)                                                                  \
	X(EQL_OP_GT, gt, EQL_TEST_GT)                                                                  \
	X(EQL_OP_GE, ge, EQL_TEST_GE)

EQL_INLINE bool
eql_is_comparison(EqlOp op)
{
	return op >= EQL_OP_EQ && op <= EQL_OP_GE;
}

#endif
