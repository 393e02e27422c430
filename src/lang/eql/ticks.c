/*
 * ticks.c
 *	  The events of DateTime and Ping, which a rule makes for itself with a timer.
 */
#include "lang/eql/upkeep.h"

#define PING_PERIOD (10 * EQL_SECOND)

const EqlExpr *
eql_microseconds(EqlHeap *heap, const EqlExpr *count, EqlTime unit)
{
	const EqlExpr *product =
		EQL_EXPR(heap, EQL_OP_MULTIPLY, EQL_TYPE_FLOAT, eql_cast(heap, count, EQL_TYPE_FLOAT),
				 eql_float_constant(heap, (double) unit));

	return eql_cast(heap, EQL_EXPR(heap, EQL_OP_ROUND_EVEN, EQL_TYPE_FLOAT, product), EQL_TYPE_INT);
}

/* every timer:interval(until the clock next reads a multiple of the period) */
static const EqlPattern *
make_tick_pattern(EqlHeap *heap, EqlTime period)
{
	EqlPattern *every = EQL_NEW(heap, EqlPattern), *timer = EQL_NEW(heap, EqlPattern);
	const EqlExpr *length = eql_int_constant(heap, period);
	const EqlExpr *now = eql_microseconds(heap, eql_now(heap), EQL_MILLISECOND);

	*timer = (EqlPattern){.kind = EQL_PATTERN_INTERVAL, .offset = -1};
	timer->computed = EQL_EXPR(heap, EQL_OP_SUBTRACT, EQL_TYPE_INT, length,
							   EQL_EXPR(heap, EQL_OP_MODULO, EQL_TYPE_INT, now, length));
	*every = (EqlPattern){.kind = EQL_PATTERN_EVERY, .offset = -1};
	EQL_PUSH(heap, every->operands, timer);
	return every;
}

void
eql_make_ticks(EqlCompiler *compiler, const EqlStream *stream)
{
	EQL_EACH(output, compiler->plan->outputs)
		if (output->stream == stream)
			return;

	EqlQuery *query = eql_add_query(compiler, eql_upkeep(compiler)->block, -1);
	EqlOutput ticks = {.name = stream->name, .row = stream, .stream = stream, .hidden = true};

	query->matcher = EQL_MATCH_PATTERN;
	query->pattern =
		make_tick_pattern(compiler->heap, stream->id == EQL_STREAM_PING ? PING_PERIOD : EQL_SECOND);
	EQL_PUSH(compiler->heap, query->select, eql_now(compiler->heap));
	query->output = eql_add_output(compiler, ticks, -1);
}
