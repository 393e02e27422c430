/*
 * code.h
 *	  Expressions, made ready to run.
 *
 * Code is a tree of C functions, each chosen for its operand types. A leaf has no function: its
 * parent reads it straight from the frame, so a comparison of a column with a constant is one call.
 */
#ifndef EQL_CODE_H
#define EQL_CODE_H

#include "lang/plan.h"

typedef struct EqlRule EqlRule;
typedef struct EqlRunner EqlRunner;
typedef struct EqlPartition EqlPartition;

/* A query's sources, and one more for the row that an expression binds for itself. */
#define EQL_FRAME_SOURCES (EQL_MAX_SOURCES + 1)

/* The rows that a leaf can read. */
typedef enum EqlSlot
{
	EQL_SLOT_REGISTERS, /* the rule's variables, locals and constants */
	EQL_SLOT_PARTITION_KEY,
	EQL_SLOT_GROUP_KEY,
	EQL_SLOT_HELD, /* what a window kept of an event, for a row that comes later */
	EQL_SLOT_SOURCES,
} EqlSlot;

/* What expressions read. Each query has one. */
typedef struct EqlFrame
{
	EqlRule *rule;
	EqlPartition *partition;
	struct EqlGroup *group;
	union
	{
		const EqlValue *slots[EQL_SLOT_SOURCES + EQL_FRAME_SOURCES];
		struct
		{
			const EqlValue *fixed_slots[EQL_SLOT_SOURCES];

			/*
			 * Each source's event, in its layout, or eql_null_row. Of a counted source, all its
			 * events one after another, oldest first, with their number in counts.
			 */
			const EqlValue *sources[EQL_FRAME_SOURCES];
		};
	};
	int counts[EQL_FRAME_SOURCES];
} EqlFrame;

extern const EqlValue eql_null_row[];

typedef struct EqlCode EqlCode;
typedef EqlValue (*EqlFunction)(const EqlCode *code, EqlFrame *frame);

struct EqlCode
{
	EqlFunction run; /* NULL for a leaf */
	int slot;
	int index;
	EqlCode *args;
	int nargs;
	EqlType type;
	void *data;
};

EQL_INLINE EqlValue
eql_run(const EqlCode *code, EqlFrame *frame)
{
	return code->run ? code->run(code, frame) : frame->slots[code->slot][code->index];
}

/* Whether the condition is true. No condition is true. */
EQL_INLINE bool
eql_holds(const EqlCode *condition, EqlFrame *frame)
{
	return condition == NULL || eql_run(condition, frame).i == 1;
}

/* The columns of a stream that a query needs. It grows while code is built, and then is fixed. */
typedef struct EqlLayout
{
	const EqlStream *stream;
	EQL_VECTOR(int) columns;
	EQL_VECTOR(EqlType) types;
} EqlLayout;

EQL_INLINE int
eql_width(const EqlLayout *layout)
{
	return layout->columns.count;
}

/* Several expressions, with room for their values. */
typedef struct EqlTuple
{
	int count;
	EqlCode *codes;
	EqlType *types;
	EqlValue *values;
} EqlTuple;

EQL_INLINE void
eql_tuple_into(const EqlTuple *tuple, EqlFrame *frame, EqlValue *into)
{
	for (int i = 0; i < tuple->count; i++)
		into[i] = eql_run(&tuple->codes[i], frame);
}

/* The values are good until the next call. */
EQL_INLINE const EqlValue *
eql_tuple_run(const EqlTuple *tuple, EqlFrame *frame)
{
	eql_tuple_into(tuple, frame, tuple->values);
	return tuple->values;
}

EQL_INLINE bool
eql_any_null(const EqlValue *values, int count)
{
	for (int i = 0; i < count; i++)
		if (eql_is_null(values[i]))
			return true;
	return false;
}

typedef enum EqlTupleUse
{
	EQL_TUPLE_VALUES,
	EQL_TUPLE_GROUPING, /* as a key: both zeros are one value, and so are all NaNs */
	EQL_TUPLE_EQUALITY, /* as a side of "=": the same, but NaN becomes NULL, which matches nothing
						 */
} EqlTupleUse;

/* Code for the runner's frame, in the rule's heap. NULL gives NULL. */
extern const EqlCode *eql_code(EqlRunner *runner, const EqlExpr *expr);
extern EqlTuple eql_tuple(EqlRunner *runner, const EqlExprs *exprs, EqlTupleUse use);

/* Builds the plan's procedures, which read no source, and so run in any frame. */
extern void eql_build_procedures(EqlRunner *runner);

/* Runs statements up to their end or a RETURN, whose value it gives. */
extern EqlValue eql_run_body(const EqlCode *body, EqlFrame *frame);

/* Where a column lies in the layout; adds it if need be. */
extern int eql_layout_place(EqlHeap *heap, EqlLayout *layout, int column);

/* Where an expression lies in the list; adds it if need be. */
extern int eql_expr_place(EqlHeap *heap, EqlExprs *exprs, const EqlExpr *expr);

#endif
