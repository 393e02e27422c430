/*
 * emit.c
 *	  Making rows, and sending those of an update in order, once each, and up to the limit.
 */
#include "engine/select/emit.h"
#include "engine/block.h"
#include "engine/outlet.h"
#include "engine/select/accumulator.h"

static const EqlType rank_type = EQL_TYPE_INT;

/* A row of a list is known by its rank, and any other by its identity. */
static void
send(EqlEmitter *emitter, const EqlValue *values, const EqlValue *key)
{
	EqlEmission emission = {.output = emitter->runner->query->output,
							.values = values,
							.nkeys = emitter->is_list ? 1 : emitter->by_identity.nkeys,
							.key_types = &rank_type,
							.key = key};

	if (!emitter->is_list && emission.nkeys > 0)
		emission.key_types = emitter->row.types + emitter->identity_at;
	if (emitter->tracks_rows)
	{
		EqlGroup *group = emitter->runner->frame.group;

		emission.is_new = !group->has_row;
		group->has_row = values != NULL;
		if (emission.is_new && values == NULL)
			return;
	}
	eql_output(emitter->runner, &emission);
}

void
eql_emitter_pass(EqlEmitter *emitter, const EqlValue *row)
{
	if (emitter->is_buffered)
		eql_copy_values(eql_ring_push(emitter->runner->heap, &emitter->waiting, emitter->row.count),
						row, emitter->row.count);
	else
		send(emitter, row, row + emitter->identity_at);
}

/* The frame's group has no row now. */
static void
withdraw(EqlEmitter *emitter)
{
	const EqlValue *identity = emitter->runner->frame.slots[EQL_SLOT_GROUP_KEY];

	if (emitter->top)
		eql_top_put(emitter->top, identity, NULL);
	if (emitter->retracts)
		send(emitter, NULL, identity);
	if (emitter->throttler)
		eql_throttle_withdraw(emitter->throttler, identity);
}

void
eql_emit(EqlEmitter *emitter)
{
	EqlFrame *frame = &emitter->runner->frame;

	if (!eql_holds(emitter->having, frame))
	{
		if (emitter->top || emitter->retracts || emitter->throttler)
			withdraw(emitter);
		return;
	}
	if (emitter->action)
	{
		eql_run_body(emitter->action, frame);
		return;
	}

	const EqlValue *row = eql_tuple_run(&emitter->row, frame);

	if (emitter->throttler)
		eql_throttle(emitter->throttler, row);
	else if (emitter->top)
		eql_top_put(emitter->top, row + emitter->identity_at, row);
	else
		eql_emitter_pass(emitter, row);
}

void
eql_emit_emptied(EqlEmitter *emitter)
{
	if (emitter->top || emitter->retracts)
		withdraw(emitter);
	else
		eql_emit(emitter);
}

int
eql_emitter_compare(const EqlEmitter *emitter, const EqlValue *a, const EqlValue *b)
{
	const EqlQuery *query = emitter->runner->query;
	int end = query->shape == EQL_SHAPE_GROUPS ? emitter->row.count : emitter->identity_at;

	for (int i = emitter->order_at; i < end; i++)
	{
		int order = eql_compare(emitter->runner->rule->symbols, emitter->row.types[i], a[i], b[i]);

		if (order == 0)
			continue;
		return i < emitter->identity_at && query->order_by.items[i - emitter->order_at].descending
				   ? -order
				   : order;
	}
	return 0;
}

/* A merge sort, since it must be stable and open to interrupts. Returns rows or spare. */
static const EqlValue **
sort(const EqlEmitter *emitter, const EqlValue **rows, const EqlValue **spare, size_t count)
{
	for (size_t run = 1; run < count; run *= 2)
	{
		for (size_t at = 0; at < count;)
		{
			size_t left = at, middle = EQL_MIN(at + run, count);
			size_t right = middle, end = EQL_MIN(middle + run, count);

			while (at < end)
			{
				bool from_left =
					right == end ||
					(left < middle && eql_emitter_compare(emitter, rows[left], rows[right]) <= 0);

				spare[at++] = rows[from_left ? left++ : right++];
				eql_tick(emitter->runner->rule->host);
			}
		}

		const EqlValue **merged = spare;

		spare = rows;
		rows = merged;
	}
	return rows;
}

/* Returns how many it sent. */
static int64_t
send_rows(EqlEmitter *emitter, const EqlValue **rows, size_t count)
{
	const EqlQuery *query = emitter->runner->query;
	EqlHeap *heap = emitter->runner->heap;
	EqlMapShape shape = {emitter->order_at, sizeof(EqlValue)};
	EqlMap seen = {};
	EqlValue rank = {};

	for (size_t n = 0; n < count && (query->limit == 0 || rank.i < query->limit); n++)
	{
		if (query->distinct && eql_map_find(&seen, shape, rows[n]))
			continue;
		if (query->distinct)
			eql_map_add(heap, &seen, shape, rows[n]);
		eql_tick(heap->host);
		send(emitter, rows[n], emitter->is_list ? &rank : rows[n] + emitter->identity_at);
		rank.i++;
	}
	eql_map_clear(heap, &seen, shape);
	return rank.i;
}

void
eql_emitter_send_waiting(EqlEmitter *emitter, bool needs_sorting)
{
	EqlHeap *heap = emitter->runner->heap;
	size_t count = emitter->waiting.count;
	EqlValue sent = {};

	if (count > 0)
	{
		const EqlValue **rows = eql_alloc(heap, 2 * count * sizeof(EqlValue *));

		for (size_t n = 0; n < count; n++)
			rows[n] = eql_ring_at(&emitter->waiting, emitter->row.count, (uint32_t) n);
		sent.i = send_rows(emitter, needs_sorting ? sort(emitter, rows, rows + count, count) : rows,
						   count);
		eql_free(heap, rows, 2 * count * sizeof(EqlValue *));
		emitter->waiting.count = 0;
		eql_ring_trim(heap, &emitter->waiting, emitter->row.count);
	}
	if (emitter->shown_offset == 0)
		return;

	int64_t *shown = eql_state(emitter->runner, emitter->shown_offset);

	for (EqlValue rank = sent; rank.i < *shown; rank.i++)
	{
		eql_work(emitter->runner->rule);
		send(emitter, NULL, &rank);
	}
	*shown = sent.i;
}

void
eql_emitter_release(EqlEmitter *emitter)
{
	const EqlQuery *query = emitter->runner->query;

	if (emitter->throttler)
		eql_throttle_end_update(emitter->throttler);
	if (emitter->top)
		eql_top_release(emitter->top);
	else if (emitter->waiting.count > 0 || (emitter->shown_offset && !emitter->throttler))
		eql_emitter_send_waiting(emitter, query->order_by.count > 0);
}

static void
transfer_kept_row(void *context, void *entry, EqlArchive *archive)
{
	const EqlEmitter *emitter = context;
	EqlKeptRow *kept = entry;

	eql_transfer_values(archive, emitter->row.types, kept->row, emitter->identity_at);
	eql_copy_values(kept->row + emitter->identity_at, eql_map_key(emitter->by_identity, kept),
					emitter->by_identity.nkeys);
}

void
eql_emitter_transfer_kept(EqlEmitter *emitter, EqlMap *map, EqlList *list, EqlArchive *archive)
{
	EqlKeyed keyed = {emitter->runner->heap, emitter->by_identity, NULL, transfer_kept_row,
					  emitter};

	if (emitter->by_identity.nkeys > 0)
		keyed.key_types = emitter->row.types + emitter->identity_at;
	eql_transfer_keyed(archive, &keyed, map, list);
}

static bool
none_shown(void *context, const void *shown)
{
	return *(const int64_t *) shown == 0;
}

static void
transfer_shown(void *context, void *shown, EqlArchive *archive)
{
	*(int64_t *) shown = eql_transfer_int(archive, *(int64_t *) shown, 0, UINT32_MAX);
}

unsigned
eql_output_reads(const EqlQuery *query)
{
	unsigned reads =
		(query->having ? query->having->reads : 0) | (query->action ? query->action->reads : 0);

	EQL_EACH(expr, query->select)
		reads |= (*expr)->reads;
	EQL_EACH(order, query->order_by)
		reads |= order->key->reads;
	EQL_EACH(aggregate, query->aggregates)
	{
		reads |= aggregate->parameter ? aggregate->parameter->reads : 0;
		if (aggregate->kind == EQL_AGG_TIME_AVERAGE || aggregate->kind == EQL_AGG_TIME_INTEGRAL)
			reads |= EQL_READS_BOUNDS;
	}
	return reads;
}

static void
build_row(EqlEmitter *emitter, const EqlExprs *identity)
{
	EqlRunner *runner = emitter->runner;
	const EqlQuery *query = runner->query;
	EqlExprs row = {};

	EQL_EACH(expr, query->select)
		EQL_PUSH(runner->heap, row, *expr);
	emitter->order_at = row.count;
	EQL_EACH(order, query->order_by)
		EQL_PUSH(runner->heap, row, order->key);
	emitter->identity_at = row.count;
	EQL_EACH(expr, *identity)
		EQL_PUSH(runner->heap, row, *expr);
	emitter->row = eql_tuple(runner, &row, query->distinct ? EQL_TUPLE_GROUPING : EQL_TUPLE_VALUES);
	emitter->by_identity =
		(EqlMapShape){identity->count, sizeof(EqlKeptRow) + sizeof(EqlValue) * (size_t) row.count};
}

void
eql_emitter_build(EqlEmitter *emitter, EqlRunner *runner, const EqlExprs *identity,
				  EqlThrottle throttle)
{
	static const EqlPartMethods shown_methods = {.is_idle = none_shown, .transfer = transfer_shown};
	static const EqlExprs none;
	const EqlQuery *query = runner->query;
	bool of_groups = query->shape == EQL_SHAPE_GROUPS;
	bool latest = runner->rule->options.latest;
	bool batches =
		query->window.kind == EQL_WINDOW_BATCH || query->window.kind == EQL_WINDOW_SESSION;
	bool is_top = of_groups && query->order_by.count && query->limit && !batches &&
				  query->throttle == EQL_THROTTLE_NONE;

	emitter->runner = runner;
	emitter->having = eql_code(runner, query->having);
	emitter->action = eql_code(runner, query->action);
	if (query->action)
	{
		runner->action_key = eql_tuple(runner, identity, EQL_TUPLE_GROUPING);
		return;
	}
	build_row(emitter, latest || throttle || query->order_by.count ? identity : &none);
	emitter->is_list = latest && (emitter->is_list || is_top || throttle == EQL_THROTTLE_ALL);
	emitter->retracts = latest && !emitter->is_list &&
						(of_groups || (!throttle && !batches && query->group_by.count > 0));
	emitter->is_buffered = query->order_by.count || query->limit || query->distinct ||
						   emitter->is_list || throttle == EQL_THROTTLE_FIRST;
	emitter->tracks_rows = emitter->retracts && !emitter->is_buffered && !throttle && !batches &&
						   runner->block->plan->hours.days == 0;
	if (emitter->is_list)
		emitter->shown_offset = eql_add_part(runner, &shown_methods, NULL, sizeof(int64_t));
	if (is_top)
		emitter->top = eql_top_build(emitter);
	if (throttle)
		emitter->throttler = eql_throttler_build(emitter, throttle);
}
