/*
 * memo.c
 *	  Memos are arrays by symbol number, which is dense. Numbers past a bound are not remembered.
 */
#include "engine/code/memo.h"
#include "engine/code/build.h"

#define MOST_BOOLEANS (UINT64_C(1) << 22)
#define MOST_VALUES (UINT64_C(1) << 18)

/* An expression of more nodes is costly whatever they do. */
#define CHEAP_SIZE 5

static bool
is_costly(const EqlExpr *expr)
{
	switch (expr->op)
	{
		case EQL_OP_EQ:
		case EQL_OP_NE:
		case EQL_OP_SAME:
		case EQL_OP_IN:
		case EQL_OP_IS_NULL:
		case EQL_OP_COALESCE:
			return false;
		default:
			return expr->nargs > 0 && eql_is_blob(expr->args[0]->type);
	}
}

static bool
find_input(const EqlExpr *expr, const EqlExpr **input, bool *costly)
{
	if (eql_is_constant(expr))
		return true;
	if (expr->nargs == 0)
	{
		if (*input == NULL)
			*input = expr;
		return eql_is_blob(expr->type) && eql_expr_equal(expr, *input);
	}
	*costly |= is_costly(expr);
	for (int i = 0; i < expr->nargs; i++)
		if (!find_input(expr->args[i], input, costly))
			return false;
	return true;
}

const EqlExpr *
eql_memo_input(const EqlExpr *expr)
{
	const EqlExpr *input = NULL;
	bool costly = expr->size > CHEAP_SIZE && expr->op != EQL_OP_IN;

	return expr->reads == 0 && find_input(expr, &input, &costly) && costly ? input : NULL;
}

static void
resize(EqlHeap *heap, EqlMemo *memo, EqlType type, uint64_t size)
{
	memo->recalls = eql_resize(heap, memo->recalls, memo->size, size);
	memset(memo->recalls + memo->size, 0, size - memo->size);
	if (type != EQL_TYPE_BOOL)
		memo->values =
			eql_resize(heap, memo->values, memo->size * sizeof(EqlValue), size * sizeof(EqlValue));
	memo->size = size;
}

static EqlValue
learn(const EqlCode *code, EqlFrame *frame, EqlValue symbol)
{
	EqlMemo *memo = code->data;
	EqlValue value = eql_run(&code->args[1], frame);
	bool boolean = code->type == EQL_TYPE_BOOL;
	uint64_t number = (uint64_t) symbol.i;

	if (number >= (boolean ? MOST_BOOLEANS : MOST_VALUES))
		return value;
	if (number >= memo->size)
		resize(frame->rule->heap, memo, code->type, number + number / 2 + 16);
	if (!boolean)
		memo->values[number] = value;
	memo->recalls[number] = !boolean || eql_is_null(value) ? EQL_RECALL_OTHER
							: value.i                      ? EQL_RECALL_TRUE
														   : EQL_RECALL_FALSE;
	return value;
}

EQL_INLINE EqlMemo *
fresh_memo(const EqlCode *code, const EqlRule *rule)
{
	EqlMemo *memo = code->data;

	if (EQL_UNLIKELY(memo->sweeps != rule->symbols->sweeps))
	{
		if (memo->size > 0)
			memset(memo->recalls, 0, memo->size);
		memo->sweeps = rule->symbols->sweeps;
	}
	return memo;
}

EQL_FUNCTION(run_memo)
{
	const EqlMemo *memo = fresh_memo(code, frame->rule);
	EqlValue symbol = eql_run(&code->args[0], frame);
	EqlRecall recall = eql_recall(memo, symbol);

	if (recall == EQL_RECALL_UNKNOWN)
		return learn(code, frame, symbol);
	if (recall != EQL_RECALL_OTHER)
		return eql_int(recall == EQL_RECALL_TRUE);
	return memo->values ? memo->values[symbol.i] : EQL_NULL;
}

void
eql_make_memo(EqlRunner *runner, EqlCode *code)
{
	code->run = run_memo;
	code->data = EQL_NEW(runner->heap, EqlMemo);
}

const EqlCode *
eql_past_memo(const EqlCode *code, EqlFrame *frame)
{
	bool forgets = code->run == run_memo && (uint64_t) eql_run(code->args, frame).i >= MOST_VALUES;

	return forgets ? &code->args[1] : code;
}

const EqlMemo *
eql_memo_of(const EqlCode *code, const EqlRule *rule)
{
	return code->run == run_memo ? fresh_memo(code, rule) : NULL;
}
