/*
 * port.c
 *	  Opening ports, and taking filters apart.
 */
#include "engine/block.h"
#include "engine/outlet.h"
#include "engine/route/test.h"

static void
expect_lookups(EqlPort *port, int source, const EqlTuple *key, EqlLookahead lookahead)
{
	if (key->count != 1 || key->codes->run || key->codes->slot != EQL_SLOT_SOURCES + source)
		return;
	port->lookahead = lookahead;
	port->lookahead.place = key->codes->index;
}

EqlPort *
eql_port(EqlRunner *runner, EqlLayout *layout)
{
	EqlRule *rule = runner->rule;

	for (int i = rule->ports.count - 1; i >= 0 && rule->ports.items[i]->runner == runner; i--)
		if (rule->ports.items[i]->layout == layout)
			return rule->ports.items[i];

	EqlPort *port = EQL_NEW(rule->heap, EqlPort);

	port->runner = runner;
	port->block = runner->block;
	port->layout = layout;
	port->is_internal = eql_plan_writes(rule->plan, layout->stream->id, NULL);
	EQL_EACH(partitioning, runner->block->plan->partitionings)
	{
		if (partitioning->stream->id != layout->stream->id)
			continue;
		rule->doorman->layouts[0] = layout;
		port->partition_key = eql_tuple(rule->doorman, &partitioning->keys, EQL_TUPLE_GROUPING);
		port->is_keyed = true;
		expect_lookups(port, 0, &port->partition_key,
					   (EqlLookahead){.shape = &port->block->shape,
									  .warm = eql_partition_warm,
									  .context = port,
									  .depth = EQL_WARM_DEPTH});
	}
	port->number = EQL_PUSH(rule->heap, rule->ports, port);
	return port;
}

void
eql_listen(EqlRunner *runner, int source, const EqlExpr *condition, EqlReceive receive,
		   void *context)
{
	EqlRule *rule = runner->rule;
	EqlPort *port = eql_port(runner, runner->layouts[source]);
	EqlFilter *filter = EQL_NEW(rule->heap, EqlFilter);
	EqlExprs parts = {};
	EqlExprs late = {};

	/* On the event clock, a variable may change between an event's arrival and its turn. */
	unsigned early_reads = rule->options.event_clock ? 0 : EQL_READS_VARIABLE;

	if (port->receive == NULL)
	{
		port->receive = receive;
		port->context = context;
	}
	filter->port = port;
	filter->source = source;
	eql_expr_split(rule->heap, condition, &parts);
	EQL_EACH(part, parts)
	{
		if (port->is_internal || ((*part)->reads & ~early_reads))
			EQL_PUSH(rule->heap, late, *part);
		else
			eql_add_test(filter, *part);
	}
	rule->doorman->layouts[source] = port->layout;
	filter->late = eql_code(rule->doorman, eql_expr_join(rule->heap, &late));
	port->sources |= EQL_BIT(source);
	port->late |= (uint64_t) (filter->late != NULL) << source;
	EQL_PUSH(rule->heap, port->filters, filter);
}

void
eql_listen_to_all(EqlRunner *runner, int source)
{
	eql_port(runner, runner->layouts[source])->wants_all = true;
}

void
eql_listen_to_runs(EqlRunner *runner, int source, EqlReceiveRun receive_run)
{
	eql_port(runner, runner->layouts[source])->receive_run = receive_run;
}

void
eql_expect_lookups(EqlRunner *runner, int source, const EqlTuple *key, EqlLookahead lookahead)
{
	if (runner->block->shape.nkeys == 0)
		expect_lookups(eql_port(runner, runner->layouts[source]), source, key, lookahead);
}

EqlCorrelation
eql_correlate(EqlRunner *runner, const EqlExpr *condition, int source, uint64_t known)
{
	EqlHeap *heap = runner->heap;
	EqlExprs parts = {}, filter = {}, event_key = {}, match_key = {}, rest = {};
	EqlCorrelation correlation;

	eql_expr_split(heap, condition, &parts);
	EQL_EACH(part, parts)
	{
		const EqlExpr *own, *other;

		if (((*part)->sources & ~EQL_BIT(source)) == 0 &&
			((*part)->reads & (EQL_READS_MATCH | EQL_READS_PROCEDURE)) == 0)
			EQL_PUSH(heap, filter, *part);
		else if (eql_expr_is_key(*part, source, known & ~EQL_BIT(source), &own, &other))
		{
			EQL_PUSH(heap, event_key, own);
			EQL_PUSH(heap, match_key, other);
		}
		else
			EQL_PUSH(heap, rest, *part);
	}
	correlation.filter = eql_expr_join(heap, &filter);
	correlation.event_key = eql_tuple(runner, &event_key, EQL_TUPLE_EQUALITY);
	correlation.match_key = eql_tuple(runner, &match_key, EQL_TUPLE_EQUALITY);
	correlation.rest = eql_code(runner, eql_expr_join(heap, &rest));
	return correlation;
}
