/*
 * groups.c
 *	  Laying accumulators out in a group, DISTINCT, and the lives of groups.
 */
#include "engine/select/groups.h"
#include "engine/code/build.h"

/* A run is cut to what the fastest cache holds. */
#define RUN_EVENTS 128
#define RUN_VALUES 1024

/* DISTINCT counts each value. The state of the inner accumulator follows that map. */
static const EqlMapShape tally_shape = {1, sizeof(int64_t)};

static void *
inner_state(void *state)
{
	return (EqlMap *) state + 1;
}

static EqlValue
distinct_key(const EqlAccumulator *self, const EqlValue *args)
{
	return self->type == EQL_TYPE_FLOAT ? eql_float_key(args[self->arg]) : args[self->arg];
}

static void
add_distinct(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	EqlValue key = distinct_key(self, args);
	int64_t *tally = eql_map_find(state, tally_shape, &key);

	if (tally == NULL)
	{
		tally = eql_map_add(self->heap, state, tally_shape, &key);
		self->inner->methods->add(self->inner, inner_state(state), &key);
	}
	++*tally;
}

static void
remove_distinct(const EqlAccumulator *self, void *state, const EqlValue *args)
{
	EqlValue key = distinct_key(self, args);
	int64_t *tally = eql_map_find(state, tally_shape, &key);

	if (--*tally > 0)
		return;
	eql_map_remove(self->heap, state, tally_shape, tally);
	self->inner->methods->remove(self->inner, inner_state(state), &key);
}

static void
clear_distinct(const EqlAccumulator *self, void *state)
{
	eql_map_clear(self->heap, state, tally_shape);
	if (self->inner->methods->clear)
		self->inner->methods->clear(self->inner, inner_state(state));
	memset(inner_state(state), 0, self->inner->methods->size);
}

static void
transfer_distinct(const EqlAccumulator *self, void *state, EqlArchive *archive)
{
	EqlKeyed keyed = {self->heap, tally_shape, &self->type, NULL, NULL};

	if (self->removal != EQL_REMOVAL_NONE)
		return;
	eql_transfer_keyed(archive, &keyed, state, NULL);
	self->inner->methods->transfer(self->inner, inner_state(state), archive);
}

static const EqlAccumulatorMethods distinct_methods = {.size = sizeof(EqlMap),
													   .add = add_distinct,
													   .remove = remove_distinct,
													   .clear = clear_distinct,
													   .transfer = transfer_distinct};

static EqlAccumulator *
lay_out(EqlGrouping *grouping, EqlAccumulator wanted)
{
	EqlAccumulator *self = EQL_NEW(wanted.heap, EqlAccumulator);

	*self = wanted;
	self->offset = grouping->shape.entry_size;
	grouping->shape.entry_size += self->methods->size;
	grouping->points_outside |= self->methods->warm != NULL;
	grouping->is_lasting |= self->methods->lasting != 0;
	return self;
}

static EqlAccumulator *
find_or_add(EqlGrouping *grouping, EqlAccumulator wanted, bool distinct)
{
	EQL_EACH(each, grouping->accumulators)
	{
		EqlAccumulator *found = (*each)->inner ? (*each)->inner : *each;

		if (((*each)->inner != NULL) == distinct && (*each)->arg == wanted.arg &&
			found->methods == wanted.methods && found->variant == wanted.variant)
			return found;
	}

	EqlAccumulator outer = wanted;

	outer.methods = distinct ? &distinct_methods : wanted.methods;

	EqlAccumulator *self = lay_out(grouping, outer);

	EQL_PUSH(wanted.heap, grouping->accumulators, self);
	if (!distinct)
		return self;
	wanted.arg = 0;
	self->inner = lay_out(grouping, wanted);
	return self->inner;
}

/* DISTINCT makes no difference to the least and the greatest, and means nothing by position. */
static bool
is_distinct(const EqlAggregate *plan)
{
	return plan->distinct && plan->kind != EQL_AGG_MIN && plan->kind != EQL_AGG_MAX &&
		   plan->kind < EQL_AGG_NTH;
}

EqlAccumulator *
eql_accumulate(const EqlAggregateBuild *build, const EqlAccumulatorMethods *methods,
			   const EqlExpr *arg, int variant, EqlCode *code)
{
	EqlRule *rule = build->runner->rule;
	EqlAccumulator wanted = {.methods = methods,
							 .arg = eql_expr_place(rule->heap, &build->grouping->arg_exprs, arg),
							 .variant = variant,
							 .type = arg->type,
							 .removal = build->removal,
							 .heap = rule->heap,
							 .symbols = rule->symbols};
	EqlAccumulator *self = find_or_add(build->grouping, wanted, is_distinct(build->plan));

	code->data = self;
	code->index = (int) self->offset;
	return self;
}

void
eql_accumulate_times(const EqlAggregateBuild *build, EqlAccumulator *accumulator)
{
	EqlHeap *heap = build->runner->heap;

	accumulator->time_arg = eql_expr_place(heap, &build->grouping->arg_exprs,
										   eql_expr_of(heap, EQL_OP_NOW, EQL_TYPE_TIME, NULL, 0));
}

void
eql_accumulate_serials(const EqlAggregateBuild *build, EqlAccumulator *accumulator)
{
	EqlGrouping *grouping = build->grouping;
	EqlHeap *heap = build->runner->heap;

	/* No other expression is like this one, so nothing else shares its place. */
	EqlExpr place_holder = {.op = EQL_OP_CONSTANT, .type = EQL_TYPE_INT, .detail = 1};

	grouping->serial_arg = eql_expr_place(heap, &grouping->arg_exprs, eql_expr(heap, place_holder));
	accumulator->serial_arg = grouping->serial_arg;
}

EqlGrouping *
eql_grouping_create(EqlRunner *runner, const EqlExprs *keys, EqlRemoval removal)
{
	EqlGrouping *grouping = EQL_NEW(runner->heap, EqlGrouping);

	grouping->runner = runner;
	grouping->removal = removal;
	grouping->key = eql_tuple(runner, keys, EQL_TUPLE_GROUPING);
	grouping->shape = (EqlMapShape){keys->count, sizeof(EqlGroup)};
	grouping->serial_arg = -1;
	return grouping;
}

EqlFunction
eql_grouping_read(EqlGrouping *grouping, const EqlAggregate *plan, EqlCode *code)
{
	EqlAggregateBuild build = {grouping, grouping->runner, plan, grouping->removal, code};
	EqlFunction read;

	/* A value leaves DISTINCT with its last copy, which is in no order. */
	if (is_distinct(plan) && build.removal == EQL_REMOVAL_OLDEST)
		build.removal = EQL_REMOVAL_ANY;
	code->args = (EqlCode *) eql_code(grouping->runner, plan->parameter);
	if ((read = eql_choose_sum(&build)) || (read = eql_choose_rank(&build)))
		return read;
	return eql_choose_position(&build);
}

void
eql_grouping_finish(EqlGrouping *grouping)
{
	grouping->args = eql_tuple(grouping->runner, &grouping->arg_exprs, EQL_TUPLE_VALUES);
}

EqlGroup *
eql_groups_add(const EqlGrouping *grouping, EqlGroups *groups, const EqlValue *key)
{
	EqlGroup *group = eql_map_add(grouping->runner->heap, &groups->map, grouping->shape, key);

	eql_list_append(&groups->list, &group->link);
	return group;
}

void
eql_group_warm(void *context, const void *group, int depth)
{
	const EqlGrouping *grouping = context;

	EQL_EACH(each, grouping->accumulators)
		if ((*each)->methods->warm)
			(*each)->methods->warm(*each, (const char *) group + (*each)->offset);
}

/* The code's value for each event of a run, "stride" apart. */
static void
run_column(const EqlCode *code, EqlFrame *frame, const EqlValue *events, size_t width, int count,
		   EqlValue *into, size_t stride)
{
	if (code->run == NULL && code->slot == EQL_SLOT_SOURCES)
	{
		events += code->index;
		for (int n = 0; n < count; n++)
			into[n * stride] = events[n * width];
		return;
	}
	for (int n = 0; n < count; n++)
	{
		frame->sources[0] = events + n * width;
		into[n * stride] = eql_run(code, frame);
	}
}

EQL_INLINE void
find_groups(const EqlGrouping *grouping, EqlGroups *groups, int nkeys, const EqlValue *keys,
			int count, EqlGroup **found)
{
	for (int n = 0; n < count; n++, keys += nkeys)
	{
		EqlGroup *group = eql_map_find(&groups->map, (EqlMapShape){nkeys, 0}, keys);

		found[n] = group =
			EQL_LIKELY(group != NULL) ? group : eql_groups_add(grouping, groups, keys);
		group->rows++;
	}
}

int
eql_groups_add_run(const EqlGrouping *grouping, EqlGroups *groups, const EqlValue *events,
				   int count)
{
	EqlFrame *frame = &grouping->runner->frame;
	size_t width = (size_t) eql_width(grouping->runner->layouts[0]);
	int nkeys = grouping->key.count;
	int nargs = grouping->args.count;
	EqlValue values[RUN_VALUES];
	EqlGroup *found[RUN_EVENTS];

	count = EQL_MIN(EQL_MIN(count, RUN_EVENTS), RUN_VALUES / EQL_MAX(EQL_MAX(nkeys, nargs), 1));
	for (int i = 0; i < nkeys; i++)
		run_column(&grouping->key.codes[i], frame, events, width, count, values + i, nkeys);
	if (nkeys == 1)
		find_groups(grouping, groups, 1, values, count, found);
	else
		find_groups(grouping, groups, nkeys, values, count, found);
	for (int i = 0; i < nargs; i++)
		run_column(&grouping->args.codes[i], frame, events, width, count, values + i, nargs);
	EQL_EACH(each, grouping->accumulators)
	{
		const EqlAccumulator *self = *each;

		if (self->methods->add_run)
			self->methods->add_run(self, found, values, nargs, count);
		else
			for (int n = 0; n < count; n++)
				self->methods->add(self, (char *) found[n] + self->offset,
								   values + (size_t) n * nargs);
	}
	return count;
}

static void
clear(const EqlGrouping *grouping, EqlGroup *group)
{
	group->rows = 0;
	EQL_EACH(each, grouping->accumulators)
	{
		const EqlAccumulatorMethods *methods = (*each)->methods;
		char *state = (char *) group + (*each)->offset;

		if (methods->clear)
			methods->clear(*each, state);
		if (grouping->is_lasting)
			memset(state + methods->lasting, 0, methods->size - methods->lasting);
	}
}

void
eql_groups_drop(const EqlGrouping *grouping, EqlGroups *groups, EqlGroup *group)
{
	clear(grouping, group);
	eql_list_remove(&groups->list, &group->link);
	eql_map_remove(grouping->runner->heap, &groups->map, grouping->shape, group);
}

EqlList
eql_groups_in_use(const EqlGrouping *grouping, const EqlGroups *groups)
{
	EqlList list = {NULL, groups->list.last};

	if (!grouping->is_lasting || grouping->removal != EQL_REMOVAL_NONE)
		return groups->list;
	for (EqlLink *link = list.last; link && ((EqlGroup *) link)->rows > 0; link = link->previous)
		list.first = link;
	return list;
}

void
eql_groups_empty(const EqlGrouping *grouping, EqlGroups *groups, bool wholly)
{
	EqlList emptied = wholly ? groups->list : eql_groups_in_use(grouping, groups);

	EQL_LIST_EACH(EqlGroup, group, link, &emptied)
		clear(grouping, group);
	if (grouping->is_lasting && !wholly)
		return;
	eql_map_clear(grouping->runner->heap, &groups->map, grouping->shape);
	groups->list = (EqlList){};
}

static void
transfer_group(void *context, void *entry, EqlArchive *archive)
{
	const EqlGrouping *grouping = context;
	EqlGroup *group = entry;
	const EqlGroup *before = (const EqlGroup *) group->link.previous;

	group->ordinal = before ? before->ordinal + 1 : 0;
	if (grouping->tracks_rows)
		group->has_row = eql_transfer_bool(archive, group->has_row);
	if (grouping->removal == EQL_REMOVAL_NONE)
		group->rows = (int64_t) eql_transfer_count(archive, (size_t) group->rows);
	EQL_EACH(each, grouping->accumulators)
		if ((*each)->methods->transfer)
			(*each)->methods->transfer(*each, (char *) group + (*each)->offset, archive);
}

void
eql_groups_transfer(EqlGrouping *grouping, EqlGroups *groups, EqlArchive *archive)
{
	EqlKeyed keyed = {grouping->runner->heap, grouping->shape, grouping->key.types, transfer_group,
					  grouping};

	eql_transfer_keyed(archive, &keyed, &groups->map, &groups->list);
}
