/*
 * event.c
 *	  Reading a source that may hold no event, or many.
 *
 * code->slot is the source, and code->data is a Reading.
 */
#include "engine/code/build.h"

typedef struct Reading
{
	const EqlLayout *layout;
	bool counted;
	int position;
	EqlType type; /* of the column */
} Reading;

EQL_INLINE int
count_events(const EqlCode *code, const EqlFrame *frame)
{
	const Reading *reading = code->data;

	if (frame->sources[code->slot] == eql_null_row)
		return 0;
	return reading->counted ? frame->counts[code->slot] : 1;
}

EQL_INLINE EqlValue
column_of(const EqlCode *code, const EqlFrame *frame, int n)
{
	const Reading *reading = code->data;

	return frame->sources[code->slot][(size_t) n * eql_width(reading->layout) + code->index];
}

EQL_FUNCTION(run_bound)
{
	return eql_int(count_events(code, frame) > 0);
}

EQL_FUNCTION(run_counted)
{
	return eql_int(count_events(code, frame));
}

EQL_FUNCTION(run_nth)
{
	int count = count_events(code, frame);
	int position = ((const Reading *) code->data)->position;
	int n = position < 0 ? count + position : position;

	return n >= 0 && n < count ? column_of(code, frame, n) : EQL_NULL;
}

EQL_FUNCTION(run_collected)
{
	const Reading *reading = code->data;

	for (int n = 0; n < count_events(code, frame); n++)
		eql_scratch_append_element(frame->rule, reading->type, column_of(code, frame, n));
	return eql_scratch_intern(frame->rule);
}

EqlFunction
eql_choose_event(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	if (!eql_op_reads_event(expr->op))
		return NULL;

	Reading *reading = code->data = EQL_NEW(runner->heap, Reading);
	EqlLayout *layout = runner->layouts[expr->source];

	code->slot = expr->source;
	reading->layout = layout;
	reading->counted = eql_is_counted(runner, expr->source);
	if (expr->op == EQL_OP_BOUND || expr->op == EQL_OP_COUNTED)
		return expr->op == EQL_OP_BOUND ? run_bound : run_counted;
	code->index = eql_layout_place(runner->heap, layout, expr->index);
	reading->type = layout->types.items[code->index];
	reading->position = expr->op == EQL_OP_NTH ? expr->detail : -1;
	return expr->op == EQL_OP_COLLECTED ? run_collected : run_nth;
}
