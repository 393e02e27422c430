/*
 * memo.h
 *	  Remembers, for each symbol, the value of a costly expression that reads nothing else.
 */
#ifndef EQL_MEMO_H
#define EQL_MEMO_H

#include "engine/operator.h"

typedef enum EqlRecall
{
	EQL_RECALL_UNKNOWN,
	EQL_RECALL_FALSE,
	EQL_RECALL_TRUE,
	EQL_RECALL_OTHER, /* NULL, for a boolean; else see values */
} EqlRecall;

typedef struct EqlMemo
{
	uint8_t *recalls; /* by the symbol's number */
	EqlValue *values;
	uint64_t size;
	uint32_t sweeps;
} EqlMemo;

/* The one blob that the expression reads, if remembering is worth it; else NULL. */
extern const EqlExpr *eql_memo_input(const EqlExpr *expr);

/* Makes code, whose operands are that input and the expression, remember. */
extern void eql_make_memo(EqlRunner *runner, EqlCode *code);

/* The memo of such code, rid of symbols that were swept; NULL for other code. */
extern const EqlMemo *eql_memo_of(const EqlCode *code, const EqlRule *rule);

/* The expression behind such code, if its value would not be remembered; else the code. */
extern const EqlCode *eql_past_memo(const EqlCode *code, EqlFrame *frame);

EQL_INLINE EqlRecall
eql_recall(const EqlMemo *memo, EqlValue symbol)
{
	return (uint64_t) symbol.i < memo->size ? memo->recalls[symbol.i] : EQL_RECALL_UNKNOWN;
}

#endif
