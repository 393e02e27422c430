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

/* The bytes of a pattern before its first wildcard, and after its last. */
typedef struct EqlAffixes
{
	uint32_t start;
	uint32_t end;
} EqlAffixes;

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

	/* For the column LIKE a pattern: a text can match only if its affixes give the same key. */
	EqlAffixes affixes;
	EqlValue affix_key;
} EqlTest;

extern void eql_add_test(EqlFilter *filter, const EqlExpr *condition);

/* Writes the selected rows that pass to "into", which may be the selection's own rows. */
extern EqlSelection eql_apply_test(const EqlFilter *filter, const EqlTest *test,
								   const EqlView *view, EqlSelection selection, uint16_t *into);

/* A hash of so much of each end of a text, which is long enough for both. */
extern EqlValue eql_affix_key(EqlAffixes affixes, EqlText text);

/* The value that a comparison compares with now. */
extern EqlValue eql_test_operand(const EqlFilter *filter, const EqlTest *test);

#endif
