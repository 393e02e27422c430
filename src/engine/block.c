/*
 * block.c
 *	  Partitions, the delivery of events and timers into them, and a block's hours.
 */
#include "engine/block.h"
#include "engine/outlet.h"
#include "engine/table.h"

size_t
eql_add_part(EqlRunner *runner, const EqlPartMethods *methods, void *context, size_t size)
{
	EqlBlockRunner *block = runner->block;
	size_t offset = block->shape.entry_size;

	block->shape.entry_size += (size + 7) / 8 * 8;
	EQL_PUSH(runner->heap, block->parts, {methods, context, runner, offset});
	return offset;
}

EqlLane *
eql_lane(EqlRunner *runner, EqlPhase phase, EqlFire fire, void *context)
{
	EqlLane *lane = eql_timers_add_lane(&runner->rule->timers, phase, fire, context);

	lane->runner = runner;
	return lane;
}

EQL_INLINE void
enter(EqlRunner *runner, const EqlBlockRunner *block, EqlPartition *partition)
{
	runner->frame.partition = partition;
	runner->frame.slots[EQL_SLOT_PARTITION_KEY] = eql_map_key(block->shape, partition);
}

/* Enters the part's runner, and returns the part's state. */
EQL_INLINE void *
visit(const EqlBlockRunner *block, const EqlPart *part, EqlPartition *partition)
{
	enter(part->runner, block, partition);
	return (char *) partition + part->offset;
}

static void
start_parts(EqlBlockRunner *block, EqlPartition *partition)
{
	partition->busy++;
	EQL_EACH(part, block->parts)
		if (part->methods->start)
			part->methods->start(part->context, visit(block, part, partition));
	partition->busy--;
}

/* Last first, as a matcher's state may refer to that of the operators it feeds. */
static void
stop_parts(EqlBlockRunner *block, EqlPartition *partition)
{
	for (int i = block->parts.count - 1; i >= 0; i--)
	{
		const EqlPart *part = &block->parts.items[i];

		if (part->methods->stop)
			part->methods->stop(part->context, visit(block, part, partition));
	}
}

static EqlPartition *
add_partition(EqlBlockRunner *block, const EqlValue *key)
{
	EqlPartition *partition = eql_map_add(block->rule->heap, &block->partitions, block->shape, key);

	eql_list_append(&block->list, &partition->link);
	if (block->is_open)
		start_parts(block, partition);
	return partition;
}

static void
drop_partition(EqlBlockRunner *block, EqlPartition *partition)
{
	if (block->is_open)
		stop_parts(block, partition);
	eql_list_remove(&block->list, &partition->link);
	eql_map_remove(block->rule->heap, &block->partitions, block->shape, partition);
}

/* Returns whether it was idle. */
EQL_INLINE bool
drop_if_idle(EqlBlockRunner *block, EqlPartition *partition)
{
	if (!block->frees_idle || partition->busy)
		return false;
	for (int i = block->parts.count - 1; i >= 0; i--)
	{
		const EqlPart *part = &block->parts.items[i];

		if (!part->methods->is_idle(part->context, visit(block, part, partition)))
			return false;
	}
	drop_partition(block, partition);
	return true;
}

void
eql_block_add_partition(EqlBlockRunner *block, const EqlValue *key)
{
	if (!eql_any_null(key, block->shape.nkeys) &&
		eql_map_find(&block->partitions, block->shape, key) == NULL)
		add_partition(block, key);
}

void
eql_block_drop_partition(EqlBlockRunner *block, const EqlValue *key)
{
	EqlPartition *partition = eql_map_find(&block->partitions, block->shape, key);

	if (partition)
		drop_partition(block, partition);
}

void
eql_block_keep_partitions(EqlBlockRunner *block, int table)
{
	EQL_LIST_EACH(EqlPartition, partition, link, &block->list)
	{
		eql_work(block->rule);
		if (!eql_table_has(block->rule, table, eql_map_key(block->shape, partition)))
			drop_partition(block, partition);
	}
}

static uint64_t
test_late(const EqlPort *port, EqlPartition *partition, const EqlValue *event, uint64_t passed)
{
	EqlRunner *doorman = port->runner->rule->doorman;

	enter(doorman, port->block, partition);
	EQL_EACH(each, port->filters)
	{
		const EqlFilter *filter = *each;
		uint64_t bit = EQL_BIT(filter->source);

		doorman->frame.sources[filter->source] = event;
		if ((passed & bit) && !eql_holds(filter->late, &doorman->frame))
			passed &= ~bit;
	}
	return passed;
}

/* Returns whether the query wanted the event. */
EQL_INLINE bool
deliver_to(const EqlPort *port, EqlPartition *partition, const EqlValue *event, uint64_t passed)
{
	if (passed & port->late)
		passed = test_late(port, partition, event, passed);
	if (passed == 0 && !port->wants_all)
		return false;
	enter(port->runner, port->block, partition);
	partition->busy++;
	port->receive(port->context, event, passed);
	partition->busy--;
	return true;
}

EQL_INLINE void
deliver_by_key(EqlPort *port, const EqlValue *event, uint64_t passed)
{
	EqlBlockRunner *block = port->block;
	EqlFrame *frame = &block->rule->doorman->frame;

	frame->sources[0] = event;

	const EqlValue *key = eql_tuple_run(&port->partition_key, frame);
	EqlPartition *partition = eql_map_find(&block->partitions, block->shape, key);
	bool is_new = partition == NULL;

	if (is_new)
	{
		if (block->plan->explicit_keys ||
			(block->plan->drop_null_keys && eql_any_null(key, block->shape.nkeys)))
			return;
		partition = add_partition(block, key);
	}

	bool wanted = deliver_to(port, partition, event, passed);

	/* If a partition is idle from its start, it need never be started for its own sake. */
	if (drop_if_idle(block, partition) && is_new && !wanted)
		port->starts_partitions = false;
}

void
eql_deliver_to_partitions(EqlPort *port, const EqlValue *event, uint64_t passed)
{
	if (!port->block->is_open)
		return;
	if (port->is_keyed)
	{
		deliver_by_key(port, event, passed);
		return;
	}
	EQL_LIST_EACH(EqlPartition, partition, link, &port->block->list)
	{
		eql_work(port->block->rule);
		deliver_to(port, partition, event, passed);
	}
}

void
eql_partition_warm(void *context, const void *partition, int depth)
{
	const EqlPort *port = context;

	EQL_EACH(part, port->block->parts)
		if (part->runner == port->runner && part->methods->warm)
			part->methods->warm(part->context, (const char *) partition + part->offset, depth);
}

void
eql_enter_directly(EqlPort *port)
{
	const EqlBlockRunner *block = port->block;

	port->is_direct =
		block->shape.nkeys == 0 && block->is_open && !block->hours_lane && !port->late;
	if (port->is_direct)
		enter(port->runner, block, block->partitions.only);
}

void
eql_deliver_within(EqlPort *port, const EqlValue *event, const EqlRunner *writer)
{
	if (!port->is_keyed && writer->block == port->block)
	{
		deliver_to(port, writer->frame.partition, event, port->sources);
		return;
	}
	if (!port->is_direct && !port->is_keyed)
		eql_enter_directly(port);
	eql_deliver(port, event, port->sources);
}

void
eql_fire(EqlTimer *timer)
{
	const EqlLane *lane = timer->lane;
	EqlPartition *partition = timer->partition;

	eql_timer_cancel(timer);
	if (lane->runner == NULL)
	{
		lane->fire(lane->context, timer);
		return;
	}
	enter(lane->runner, lane->runner->block, partition);
	partition->busy++;
	lane->fire(lane->context, timer);
	partition->busy--;
	drop_if_idle(lane->runner->block, partition);
}

static bool
has_fixed_partitions(const EqlBlockRunner *block)
{
	return block->shape.nkeys == 0 || block->plan->explicit_keys;
}

static void
set_open(EqlBlockRunner *block, bool open)
{
	if (open == block->is_open)
		return;
	block->is_open |= open;
	EQL_LIST_EACH(EqlPartition, partition, link, &block->list)
	{
		eql_work(block->rule);
		if (open)
			start_parts(block, partition);
		else if (!has_fixed_partitions(block))
			drop_partition(block, partition);
		else
		{
			stop_parts(block, partition);
			memset(partition + 1, 0, block->shape.entry_size - sizeof(EqlPartition));
		}
	}
	block->is_open = open;
}

static void
keep_hours(void *context, EqlTimer *timer)
{
	EqlBlockRunner *block = context;
	EqlRule *rule = block->rule;
	const EqlHours *hours = &block->plan->hours;
	EqlTime local = eql_local_time(&rule->zone, rule->now);
	EqlTime of_day = local - eql_floor_divide(local, EQL_DAY) * EQL_DAY;
	bool within = of_day >= hours->start && of_day < hours->end;
	EqlSchedule next = {EQL_DAY, within ? hours->end : hours->start, EQL_ALIGN_LOCAL};

	eql_timer_add(block->hours_lane, timer, eql_schedule_next(&next, &rule->zone, rule->now));
	set_open(block, within && (hours->days >> eql_weekday(local) & 1));
}

void
eql_block_begin(EqlBlockRunner *block)
{
	if (block->shape.nkeys == 0)
		add_partition(block, eql_null_row);
	if (block->hours_lane)
		keep_hours(block, &block->hours_timer);
	else
		set_open(block, true);
}

/* The block's first port for the stream. One is opened if no query reads it. */
static EqlPort *
first_port(EqlBlockRunner *block, const EqlStream *stream)
{
	EqlRule *rule = block->rule;

	EQL_EACH(port, rule->ports)
		if ((*port)->block == block && (*port)->layout->stream->id == stream->id)
			return *port;

	EqlLayout *layout = EQL_NEW(rule->heap, EqlLayout);

	layout->stream = stream;
	return eql_port(eql_runner_create(rule, block, NULL), layout);
}

/* Whether some event goes to all partitions, so that it matters which ones there are. */
static bool
gets_broadcasts(const EqlBlockRunner *block)
{
	EQL_EACH(port, block->rule->ports)
	{
		int32_t stream = (*port)->layout->stream->id;

		if ((*port)->block == block && !(*port)->is_keyed &&
			(!(*port)->is_internal || stream > 0 ||
			 eql_plan_writes(block->rule->plan, stream, block->plan)))
			return true;
	}
	return false;
}

void
eql_block_build(EqlRule *rule, EqlBlockRunner *block, const EqlBlock *plan)
{
	block->rule = rule;
	block->plan = plan;
	block->shape = (EqlMapShape){plan->key_types.count, sizeof(EqlPartition)};
	if (plan->hours.days)
		block->hours_lane = eql_timers_add_lane(&rule->timers, EQL_PHASE_HOURS, keep_hours, block);
	EQL_EACH(query, plan->queries)
		eql_runner_create(rule, block, *query);
	if (has_fixed_partitions(block))
		return;

	block->frees_idle = !gets_broadcasts(block);

	bool start_matters = !block->frees_idle;

	EQL_EACH(part, block->parts)
	{
		block->frees_idle &= part->methods->is_idle != NULL;
		start_matters |= part->methods->start != NULL;
	}
	if (start_matters)
		EQL_EACH(partitioning, plan->partitionings)
			first_port(block, partitioning->stream)->starts_partitions = true;
}

static void
transfer_partition(void *context, void *partition, EqlArchive *archive)
{
	const EqlBlockRunner *block = context;

	if (block->is_open)
		EQL_EACH(part, block->parts)
			part->methods->transfer(part->context, visit(block, part, partition), archive);
}

void
eql_block_transfer(EqlBlockRunner *block, EqlArchive *archive)
{
	EqlKeyed keyed = {block->rule->heap, block->shape, block->plan->key_types.items,
					  transfer_partition, block};

	eql_transfer_expected(archive, block->parts.count);
	block->is_open = !block->hours_lane || eql_transfer_bool(archive, block->is_open);
	eql_transfer_timer(archive, block->hours_lane, &block->hours_timer);
	eql_transfer_keyed(archive, &keyed, &block->partitions, &block->list);
	EQL_ARCHIVE_CHECK(archive, block->shape.nkeys > 0 || block->partitions.count == 1);
}
