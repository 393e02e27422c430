/*
 * accumulator.h
 *	  The running state behind aggregates, which each group has one of for each accumulator.
 *
 * An aggregate asks for the accumulators that it needs, and aggregates that need the same one share
 * it: avg(x) and sum(x) add x once. Which one serves depends on how events leave the group.
 */
#ifndef EQL_ACCUMULATOR_H
#define EQL_ACCUMULATOR_H

#include "base/tree.h"
#include "engine/operator.h"

typedef enum EqlRemoval
{
	EQL_REMOVAL_NONE,   /* only all at once */
	EQL_REMOVAL_OLDEST, /* in the order they came */
	EQL_REMOVAL_ANY,
} EqlRemoval;

typedef struct EqlAccumulator EqlAccumulator;
typedef struct EqlGrouping EqlGrouping;
typedef struct EqlGroup EqlGroup;

/* "args" are the values that the event gave for all of the query's accumulators. */
typedef void (*EqlAccumulate)(const EqlAccumulator *self, void *state, const EqlValue *args);

/* A state starts as zeros. Any function but add may be NULL. */
typedef struct EqlAccumulatorMethods
{
	size_t size;
	EqlAccumulate add;
	EqlAccumulate remove;

	/* Adds events to their groups; their arguments lie "stride" apart. See EQL_ADD_RUN. */
	void (*add_run)(const EqlAccumulator *self, EqlGroup *const *groups, const EqlValue *args,
					size_t stride, int count);

	/* Prefetches what the state points to. */
	void (*warm)(const EqlAccumulator *self, const void *state);

	/* Frees what the state holds. The state is zeroed next, but for its first "lasting" bytes. */
	void (*clear)(const EqlAccumulator *self, void *state);
	size_t lasting; /* if not 0, groups outlive their events */

	/* Where events leave, their window's are added again on loading: this then has the rest. */
	void (*transfer)(const EqlAccumulator *self, void *state, EqlArchive *archive);
} EqlAccumulatorMethods;

struct EqlAccumulator
{
	const EqlAccumulatorMethods *methods;
	size_t offset; /* of the state, in a group */
	int arg;
	int time_arg;   /* where needed: when the event came */
	int serial_arg; /* where needed: its place in the order of arrival */
	int variant;
	EqlType type;
	EqlRemoval removal;
	EqlHeap *heap;
	const EqlSymbols *symbols;
	EqlTreeShape tree;
	EqlAccumulator *inner; /* for DISTINCT: the one that gets each value once */
};

/* What an aggregate is built from. */
typedef struct EqlAggregateBuild
{
	EqlGrouping *grouping;
	EqlRunner *runner;
	const EqlAggregate *plan;
	EqlRemoval removal;
	EqlCode *code; /* reads the aggregate; its operand is the parameter, if there is one */
} EqlAggregateBuild;

/* Finds or adds an accumulator, and makes the code read it: see EQL_READER. */
extern EqlAccumulator *eql_accumulate(const EqlAggregateBuild *build,
									  const EqlAccumulatorMethods *methods, const EqlExpr *arg,
									  int variant, EqlCode *code);
extern void eql_accumulate_times(const EqlAggregateBuild *build, EqlAccumulator *accumulator);
extern void eql_accumulate_serials(const EqlAggregateBuild *build, EqlAccumulator *accumulator);

/* Each returns the function that reads the aggregate, or NULL if it is of another family. */
extern EqlFunction eql_choose_sum(const EqlAggregateBuild *build);
extern EqlFunction eql_choose_rank(const EqlAggregateBuild *build);
extern EqlFunction eql_choose_position(const EqlAggregateBuild *build);

struct EqlGroup
{
	EqlLink link;
	int64_t rows;
	bool is_changed;
	bool has_row;     /* if the emitter tracks that */
	uint32_t ordinal; /* while saving */
};

/* Begins a function that reads an aggregate from the frame's group. */
#define EQL_READER(name, type)                                                                     \
	EQL_INLINE EqlValue name##_from(const type *state, const EqlCode *code, EqlFrame *frame);      \
	static EqlValue name(const EqlCode *code, EqlFrame *frame)                                     \
	{                                                                                              \
		return name##_from((const type *) ((const char *) frame->group + code->index), code,       \
						   frame);                                                                 \
	}                                                                                              \
	EQL_INLINE EqlValue name##_from(const type *state, const EqlCode *code, EqlFrame *frame)

/* Defines name_run, which is a loop around add_name. */
#define EQL_ADD_RUN(name)                                                                          \
	static void name##_run(const EqlAccumulator *shared, EqlGroup *const *groups,                  \
						   const EqlValue *args, size_t stride, int count)                         \
	{                                                                                              \
		const EqlAccumulator self = *shared; /* which the compiler then knows not to change */     \
                                                                                                   \
		for (int n = 0; n < count; n++)                                                            \
			add_##name(&self, (char *) groups[n] + self.offset, args + n * stride);                \
	}

/* Begins the functions add_name and remove_name, as one body that has a sign. It skips NULL. */
#define EQL_ADD_AND_REMOVE(name, type)                                                             \
	EQL_INLINE void change_##name(const EqlAccumulator *self, type *state, EqlValue value,         \
								  int sign);                                                       \
	static void add_##name(const EqlAccumulator *self, void *state, const EqlValue *args)          \
	{                                                                                              \
		if (!eql_is_null(args[self->arg]))                                                         \
			change_##name(self, state, args[self->arg], 1);                                        \
	}                                                                                              \
	static void remove_##name(const EqlAccumulator *self, void *state, const EqlValue *args)       \
	{                                                                                              \
		if (!eql_is_null(args[self->arg]))                                                         \
			change_##name(self, state, args[self->arg], -1);                                       \
	}                                                                                              \
	EQL_INLINE void change_##name(const EqlAccumulator *self, type *state, EqlValue value, int sign)

#endif
