/*
 * groups.h
 *	  A query's groups, each with its key and the states of the query's accumulators.
 */
#ifndef EQL_GROUPS_H
#define EQL_GROUPS_H

#include "engine/select/accumulator.h"

/* All zeros is none. */
typedef struct EqlGroups
{
	EqlMap map;
	EqlList list; /* by when each last got a first event */
} EqlGroups;

struct EqlGrouping
{
	EqlRunner *runner;
	EqlRemoval removal;
	EqlTuple key;
	EqlMapShape shape;
	EQL_VECTOR(EqlAccumulator *) accumulators;
	EqlExprs arg_exprs;
	EqlTuple args;
	int serial_arg;      /* or -1 */
	bool points_outside; /* some accumulator can be warmed */
	bool is_lasting;     /* a group outlives its events */
	bool tracks_rows;    /* see EqlEmitter */
};

extern EqlGrouping *eql_grouping_create(EqlRunner *runner, const EqlExprs *keys,
										EqlRemoval removal);

/* Makes the code read one of the query's aggregates, and returns its function. */
extern EqlFunction eql_grouping_read(EqlGrouping *grouping, const EqlAggregate *plan,
									 EqlCode *code);

/* Builds the arguments, once all code that reads aggregates is built. */
extern void eql_grouping_finish(EqlGrouping *grouping);

extern EqlGroup *eql_groups_add(const EqlGrouping *grouping, EqlGroups *groups,
								const EqlValue *key);
extern void eql_groups_drop(const EqlGrouping *grouping, EqlGroups *groups, EqlGroup *group);

/* The part of the list that may have events. A batch need not visit the groups that only last. */
extern EqlList eql_groups_in_use(const EqlGrouping *grouping, const EqlGroups *groups);

/* Takes all events out of all groups. With "wholly", even lasting groups go. */
extern void eql_groups_empty(const EqlGrouping *grouping, EqlGroups *groups, bool wholly);

extern void eql_group_warm(void *grouping, const void *group, int depth);

/* Adds a run of events of source 0, an accumulator at a time. Returns how many it took. */
extern int eql_groups_add_run(const EqlGrouping *grouping, EqlGroups *groups,
							  const EqlValue *events, int count);

/* Also numbers the groups, in their order. */
extern void eql_groups_transfer(EqlGrouping *grouping, EqlGroups *groups, EqlArchive *archive);

/* The group of the event in the frame. */
EQL_INLINE EqlGroup *
eql_group_of(const EqlGrouping *grouping, EqlGroups *groups)
{
	const EqlValue *key = eql_tuple_run(&grouping->key, &grouping->runner->frame);
	EqlGroup *group = eql_map_find(&groups->map, grouping->shape, key);

	if (EQL_UNLIKELY(group == NULL))
		return eql_groups_add(grouping, groups, key);
	if (EQL_UNLIKELY(grouping->is_lasting) && group->rows == 0)
	{
		eql_list_remove(&groups->list, &group->link);
		eql_list_append(&groups->list, &group->link);
	}
	return group;
}

/* What the event in the frame gives to the accumulators. */
EQL_INLINE void
eql_grouping_args(const EqlGrouping *grouping, EqlValue *args)
{
	eql_tuple_into(&grouping->args, &grouping->runner->frame, args);
	if (grouping->serial_arg >= 0)
		args[grouping->serial_arg].i = (int64_t) grouping->runner->rule->timers.serial++;
}

EQL_INLINE void
eql_group_add(const EqlGrouping *grouping, EqlGroup *group, const EqlValue *args)
{
	group->rows++;
	for (int i = 0; i < grouping->accumulators.count; i++)
	{
		const EqlAccumulator *each = grouping->accumulators.items[i];

		each->methods->add(each, (char *) group + each->offset, args);
	}
}

EQL_INLINE void
eql_group_remove(const EqlGrouping *grouping, EqlGroup *group, const EqlValue *args)
{
	group->rows--;
	for (int i = 0; i < grouping->accumulators.count; i++)
	{
		const EqlAccumulator *each = grouping->accumulators.items[i];

		if (each->methods->remove)
			each->methods->remove(each, (char *) group + each->offset, args);
	}
}

/* Makes the frame read this group. */
EQL_INLINE void
eql_group_enter(const EqlGrouping *grouping, EqlGroup *group)
{
	grouping->runner->frame.group = group;
	grouping->runner->frame.slots[EQL_SLOT_GROUP_KEY] = eql_map_key(grouping->shape, group);
}

#endif
