/*
 * test.h
 *	  The early tests of a filter, each of which narrows a selection of a view's rows.
 */
#ifndef EQL_TEST_H
#define EQL_TEST_H

#include "engine/port.h"
#include "engine/route/slice.h"

/* In rising order of cost. */
typedef enum EqlTestKind
{
	EQL_TEST_NUMBER, /* compares a column with a value that no event changes */
	EQL_TEST_SYMBOL, /* the same, for a blob's equality */
	EQL_TEST_MEMO,   /* depends on one blob, and remembers */
	EQL_TEST_ANY_OF, /* an OR of tests */
	EQL_TEST_CODE,
} EqlTestKind;

typedef struct EqlTest
{
	EqlTestKind kind;
	int column;
	EqlOp op;
	EqlType type;
	const EqlCode *code; /* the value to compare with, or else the whole condition */
	bool is_constant;    /* that value */
	EqlLayout *layout;   /* of what the condition reads */
	EQL_VECTOR(struct EqlTest) branches;
	bool is_inverted; /* none of them may pass */

	/* If there are any, the test just asks whether the column is one of these. */
	EQL_VECTOR(EqlValue) keys;

	/* If not 0, it asks whether the column is LIKE this symbol, which has a fixed start or end. */
	EqlValue pattern;
} EqlTest;

extern void eql_add_test(EqlFilter *filter, const EqlExpr *condition);

/* Writes the selected rows that pass to "into", which may be the selection's own rows. */
extern EqlSelection eql_apply_test(const EqlFilter *filter, const EqlTest *test,
								   const EqlView *view, EqlSelection selection, uint16_t *into);

/* Whether a text has the fixed start and end of such a pattern. */
extern bool eql_may_be_like(EqlText text, EqlText pattern);

/* The value that a comparison compares with now. */
extern EqlValue eql_test_operand(const EqlFilter *filter, const EqlTest *test);

#endif
