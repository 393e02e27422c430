/*
 * test.c
 *	  Recognising the conditions that have a fast form, and running them over a column.
 *
 * The loops write every row and advance only past those that pass, so that they have no branch to
 * guess wrong.
 */
#include "engine/route/test.h"
#include "base/hash.h"
#include "engine/code/build.h"
#include "engine/code/compare.h"
#include "engine/code/memo.h"

#define MOST_BRANCHES 8

static EqlRunner *
doorman_of(const EqlFilter *filter)
{
	return filter->port->runner->rule->doorman;
}

static EqlOp
mirrored(EqlOp op)
{
	static const EqlOp mirrors[] = {EQL_OP_EQ, EQL_OP_NE, EQL_OP_GT,
									EQL_OP_GE, EQL_OP_LT, EQL_OP_LE};

	return mirrors[op - EQL_OP_EQ];
}

/* Whether the condition is column = constant, column IN (constants), or an OR of such. */
static bool
collect_keys(EqlRunner *doorman, const EqlExpr *condition, EqlTest *test)
{
	bool found = true;

	if (condition->op == EQL_OP_OR || condition->op == EQL_OP_IS_TRUE)
	{
		for (int i = 0; found && i < condition->nargs; i++)
			found = collect_keys(doorman, condition->args[i], test);
		return found;
	}
	if (condition->op != EQL_OP_EQ && condition->op != EQL_OP_IN)
		return false;

	int at = condition->op == EQL_OP_EQ && condition->args[1]->op == EQL_OP_COLUMN;
	const EqlExpr *column = condition->args[at];

	if (column->op != EQL_OP_COLUMN || column->type == EQL_TYPE_FLOAT ||
		(test->keys.count > 0 && column->index != test->column))
		return false;
	test->column = column->index;
	for (int i = 0; found && i < condition->nargs; i++)
		if (i != at && (found = eql_is_constant(condition->args[i])))
			EQL_PUSH(doorman->heap, test->keys, eql_constant_value(doorman, condition->args[i]));
	return found;
}

EqlValue
eql_affix_key(EqlAffixes affixes, EqlText text)
{
	uint64_t hash = XXH3_64bits(text.bytes, affixes.start);

	return eql_int(
		(int64_t) XXH3_64bits_withSeed(text.bytes + text.length - affixes.end, affixes.end, hash));
}

static bool
is_fixed(char c)
{
	return c != '%' && c != '_' && c != '\\';
}

static void
note_affixes(EqlRunner *doorman, const EqlExpr *condition, EqlTest *test)
{
	if (condition->op != EQL_OP_LIKE || condition->args[0]->op != EQL_OP_COLUMN ||
		!eql_is_constant(condition->args[1]))
		return;

	EqlValue symbol = eql_constant_value(doorman, condition->args[1]);
	EqlText pattern =
		eql_is_null(symbol) ? eql_text("") : eql_symbol_text(doorman->rule->symbols, symbol);
	EqlAffixes *affixes = &test->affixes;

	while (affixes->start < pattern.length && is_fixed(pattern.bytes[affixes->start]))
		affixes->start++;
	while (affixes->start + affixes->end < pattern.length &&
		   is_fixed(pattern.bytes[pattern.length - 1 - affixes->end]))
		affixes->end++;
	test->column = condition->args[0]->index;
	test->affix_key = eql_affix_key(*affixes, pattern);
}

static bool
make_comparison(EqlRunner *doorman, const EqlExpr *condition, EqlTest *test)
{
	if (condition->op == EQL_OP_COLUMN)
		condition = EQL_EXPR(
			doorman->heap, EQL_OP_EQ, EQL_TYPE_BOOL, condition,
			eql_expr_constant(doorman->heap, EQL_TYPE_BOOL, eql_scalar_datum(eql_int(true))));
	if (!eql_is_comparison(condition->op))
		return false;

	int at = condition->args[0]->op != EQL_OP_COLUMN;
	const EqlExpr *column = condition->args[at];
	const EqlExpr *operand = condition->args[1 - at];
	bool is_blob = eql_is_blob(column->type);

	if (column->op != EQL_OP_COLUMN || operand->sources ||
		(is_blob && condition->op != EQL_OP_EQ && condition->op != EQL_OP_NE))
		return false;
	test->kind = is_blob ? EQL_TEST_SYMBOL : EQL_TEST_NUMBER;
	test->column = column->index;
	test->op = at ? mirrored(condition->op) : condition->op;
	test->type = column->type;
	test->code = eql_code(doorman, operand);
	test->is_constant = eql_is_constant(operand);
	return true;
}

static EqlTest
make_test(const EqlFilter *filter, const EqlExpr *condition)
{
	EqlRunner *doorman = doorman_of(filter);
	EqlTest test = {};

	while (condition->op == EQL_OP_IS_TRUE)
		condition = condition->args[0];
	if (!collect_keys(doorman, condition, &test))
		test.keys.count = 0;
	if (make_comparison(doorman, condition, &test))
		return test;
	test.is_inverted = condition->op == EQL_OP_NOT && condition->args[0]->op == EQL_OP_IS_TRUE;
	if ((test.is_inverted || (condition->op == EQL_OP_OR && condition->nargs <= MOST_BRANCHES)) &&
		!eql_memo_input(condition))
	{
		test.kind = EQL_TEST_ANY_OF;
		for (int i = 0; i < condition->nargs; i++)
			EQL_PUSH(doorman->heap, test.branches, make_test(filter, condition->args[i]));
		return test;
	}
	test.layout = doorman->layouts[filter->source] = EQL_NEW(doorman->heap, EqlLayout);
	test.layout->stream = filter->port->layout->stream;
	test.code = eql_code(doorman, condition);
	note_affixes(doorman, condition, &test);
	test.kind = eql_memo_of(test.code, doorman->rule) ? EQL_TEST_MEMO : EQL_TEST_CODE;
	return test;
}

void
eql_add_test(EqlFilter *filter, const EqlExpr *condition)
{
	EqlTest test = make_test(filter, condition);
	int at = EQL_PUSH(doorman_of(filter)->heap, filter->tests, test);

	/* The first few are worth ordering. */
	for (int steps = 0; at > 0 && filter->tests.items[at - 1].kind > test.kind && steps < 64;
		 steps++)
	{
		filter->tests.items[at] = filter->tests.items[at - 1];
		filter->tests.items[--at] = test;
	}
}

#define NARROW(passes)                                                                             \
	for (int n = 0; n < selection.count; n++)                                                      \
	{                                                                                              \
		uint16_t row = selection.rows[n];                                                          \
		EqlValue value = eql_int(values[row]);                                                     \
                                                                                                   \
		into[count] = row;                                                                         \
		count += (passes);                                                                         \
	}

EqlValue
eql_test_operand(const EqlFilter *filter, const EqlTest *test)
{
	return eql_run(test->code, &doorman_of(filter)->frame);
}

static int
apply_comparison(const EqlFilter *filter, const EqlTest *test, const EqlView *view,
				 EqlSelection selection, uint16_t *into)
{
	const EqlUnaligned64 *values =
		eql_view_values(view, filter->port->layout->stream, test->column, selection);
	EqlValue operand = eql_test_operand(filter, test);
	size_t count = 0;

#define COMPARE_COLUMN(op, name, passes)                                                           \
	case op:                                                                                       \
		if (test->type == EQL_TYPE_FLOAT)                                                          \
			NARROW(passes(value.f, operand.f))                                                     \
		else                                                                                       \
			NARROW(passes(value.i, operand.i) & !eql_is_null(value))                               \
		break;

	if (eql_is_null(operand))
		return 0;
	switch (test->op)
	{
		EQL_COMPARISONS(COMPARE_COLUMN)
		default:
			break;
	}
	return (int) count;
}

EQL_INLINE bool
holds_for(const EqlFilter *filter, const EqlTest *test, const EqlValue *event)
{
	EqlFrame *frame = &doorman_of(filter)->frame;

	frame->sources[filter->source] = event;
	return eql_holds(test->code, frame);
}

static int
apply_memo(const EqlFilter *filter, const EqlTest *test, const EqlView *view,
		   EqlSelection selection, uint16_t *into)
{
	const EqlMemo *memo = eql_memo_of(test->code, doorman_of(filter)->rule);
	const EqlUnaligned64 *values =
		eql_view_values(view, test->layout->stream, test->layout->columns.items[0], selection);
	size_t count = 0;
	EqlRecall recall;

	NARROW(EQL_LIKELY(recall = eql_recall(memo, value))
			   ? recall == EQL_RECALL_TRUE
			   : holds_for(filter, test, &(EqlValue){value.i}))
	return (int) count;
}

static int
apply_code(const EqlFilter *filter, const EqlTest *test, const EqlView *view,
		   EqlSelection selection, uint16_t *into)
{
	EqlSlice *slice = view->slice;
	int width = eql_width(test->layout);
	int count = 0;

	EQL_RESERVE(slice->heap, slice->tested, selection.count * width + 1);
	eql_view_gather_rows(view, test->layout, selection, slice->tested.items);
	for (int n = 0; n < selection.count; n++)
	{
		into[count] = selection.rows[n];
		doorman_of(filter)->rule->work = 0;
		count += holds_for(filter, test, slice->tested.items + (size_t) n * width);
	}
	return count;
}

/* The rows are less than EQL_SLICE_ROWS apart. */
static int
apply_branches(const EqlFilter *filter, const EqlTest *test, const EqlView *view,
			   EqlSelection selection, uint16_t *into)
{
	bool passed[EQL_SLICE_ROWS];
	uint16_t rows[EQL_SLICE_ROWS];
	int first = selection.rows[0], count = 0;

	memset(passed, 0, (size_t) (selection.rows[selection.count - 1] - first) + 1);
	EQL_EACH(branch, test->branches)
	{
		EqlSelection found = eql_apply_test(filter, branch, view, selection, rows);

		for (int n = 0; n < found.count; n++)
			passed[rows[n] - first] = true;
	}
	for (int n = 0; n < selection.count; n++)
	{
		uint16_t row = selection.rows[n];

		into[count] = row;
		count += passed[row - first] != test->is_inverted;
	}
	return count;
}

static int
apply_any_of(const EqlFilter *filter, const EqlTest *test, const EqlView *view,
			 EqlSelection selection, uint16_t *into)
{
	int count = 0;

	for (int from = 0, to; from < selection.count; from = to)
	{
		const uint16_t *rows = selection.rows;

		to = EQL_MIN(from + EQL_SLICE_ROWS, selection.count);
		while (rows[to - 1] - rows[from] >= EQL_SLICE_ROWS)
			to = (from + to) / 2;
		count += apply_branches(filter, test, view, (EqlSelection){to - from, rows + from},
								into + count);
	}
	return count;
}

EqlSelection
eql_apply_test(const EqlFilter *filter, const EqlTest *test, const EqlView *view,
			   EqlSelection selection, uint16_t *into)
{
	static int (*const appliers[])(const EqlFilter *, const EqlTest *, const EqlView *,
								   EqlSelection, uint16_t *) = {
		[EQL_TEST_NUMBER] = apply_comparison, [EQL_TEST_SYMBOL] = apply_comparison,
		[EQL_TEST_MEMO] = apply_memo,         [EQL_TEST_ANY_OF] = apply_any_of,
		[EQL_TEST_CODE] = apply_code,
	};

	return (EqlSelection){appliers[test->kind](filter, test, view, selection, into), into};
}
