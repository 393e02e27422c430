/*
 * compile.c
 *	  Rule text to plan: the steps before and after a front end.
 */
#include "lang/front_end.h"

#include "lang/eql/eql.h"
#include "lang/eql/upkeep.h"
#include "lang/plan_search.h"

void
eql_check_length(EqlHost *host, EqlText text)
{
	if (text.length > EQL_MAX_RULE_BYTES)
		eql_fail(host, EQL_ERROR_LIMIT, -1, "text is %zu bytes long: the limit is %d", text.length,
				 EQL_MAX_RULE_BYTES);
}

static EqlCompiler *
begin(EqlHeap *heap, EqlText text, const EqlCompileOptions *options)
{
	static const EqlCompileOptions defaults;
	EqlCompiler *compiler = EQL_NEW(heap, EqlCompiler);

	eql_check_length(heap->host, text);
	*compiler = (EqlCompiler){.heap = heap,
							  .host = heap->host,
							  .text = text,
							  .options = options ? options : &defaults,
							  .result = EQL_NEW(heap, EqlCompiled),
							  .plan = EQL_NEW(heap, EqlPlan)};
	return compiler;
}

static void
note_read(EqlCompiler *compiler, const EqlStream *stream)
{
	EQL_EACH(read, compiler->result->reads)
		if ((*read)->id == stream->id)
			return;
	if (eql_is_shared_stream(compiler, stream))
		EQL_PUSH(compiler->heap, compiler->result->reads, stream);
	else if (eql_is_clock_stream(stream))
		eql_make_ticks(compiler, stream);
}

static EqlTime
add_reach(EqlTime a, EqlTime b)
{
	return a > EQL_MAX_TIME || b > EQL_MAX_TIME ? EQL_NEVER : a + b;
}

static EqlTime
window_reach(const EqlWindow *window)
{
	if (window->kind == EQL_WINDOW_SLIDING && window->duration)
		return window->duration;

	/* A join keeps a batch while the next one fills, and daylight saving can lengthen a day. */
	if (window->kind == EQL_WINDOW_BATCH && window->schedule.period && !window->from_first_event)
		return 2 * window->schedule.period;
	return EQL_NEVER;
}

static EqlTime
query_reach(const EqlQuery *query)
{
	EqlTime reach = 0;

	/* A value from before the window holds at its start. */
	EQL_EACH(aggregate, query->aggregates)
		if (aggregate->kind == EQL_AGG_TIME_AVERAGE || aggregate->kind == EQL_AGG_TIME_INTEGRAL)
			return EQL_NEVER;

	if (query->matcher == EQL_MATCH_JOIN || query->matcher == EQL_MATCH_SEARCH)
		for (int i = 0; i < query->sources.count - query->lookups.count; i++)
			reach = EQL_MAX(reach, window_reach(&query->sources.items[i].window));
	else if (query->matcher == EQL_MATCH_ALARM)
		reach = EQL_MAX(query->alarm->on_delay, query->alarm->off_delay);
	else if (query->matcher != EQL_MATCH_EVENT && query->sources.count > 0)
		reach = EQL_NEVER;
	else if (query->window.kind != EQL_WINDOW_NONE || query->aggregates.count > 0)
		reach = window_reach(&query->window);
	if (query->matcher == EQL_MATCH_SEARCH)
		reach = add_reach(reach, query->search->trailing_wait);
	return add_reach(reach, query->period.period);
}

static void
check_no_drops(const EqlCompiler *compiler)
{
	EQL_EACH(declaration, compiler->result->declarations)
		if (declaration->kind == EQL_DROP_STREAM || declaration->kind == EQL_DROP_VARIABLE)
		{
			eql_hint(compiler->host, "Run it by itself, with eql_define().");
			eql_fail(compiler->host, EQL_ERROR_INVALID, declaration->offset,
					 "DROP cannot be part of a rule");
		}
}

static const EqlCompiled *
finish(EqlCompiler *compiler)
{
	EqlCompiled *result = compiler->result;
	EQL_VECTOR(const EqlStream *) streams = {};

	eql_finish_lookups(compiler);
	eql_finish_tags(compiler);
	eql_finish_assets(compiler);
	if (compiler->nqueries == 0)
		return result;
	check_no_drops(compiler);
	EQL_EACH(block, compiler->plan->blocks)
	{
		EQL_EACH(partitioning, (*block)->partitionings)
			EQL_PUSH(compiler->heap, streams, partitioning->stream);
		EQL_EACH(query, (*block)->queries)
		{
			EQL_EACH(source, (*query)->sources)
				EQL_PUSH(compiler->heap, streams, source->stream);
			result->reach = add_reach(result->reach, query_reach(*query));
		}
	}
	EQL_EACH(stream, streams)
		note_read(compiler, *stream);
	result->plan = compiler->plan;
	return result;
}

const EqlCompiled *
eql_compile(EqlHeap *heap, EqlText text, const EqlCompileOptions *options)
{
	EqlCompiler *compiler = begin(heap, text, options);

	eql_dispatch(compiler);
	if (compiler->options->alarm && compiler->nqueries > 0)
		eql_compile_alarm(compiler, compiler->options->alarm);
	return finish(compiler);
}

const EqlCompiled *
eql_compile_expression(EqlHeap *heap, EqlText text, const EqlStream *stream,
					   const EqlCompileOptions *options)
{
	EqlCompiler *compiler = begin(heap, text, options);

	eql_compile_value(compiler, stream);
	return finish(compiler);
}

const EqlCompiled *
eql_compile_facts(EqlHeap *heap)
{
	EqlCompiler *compiler = begin(heap, eql_text(""), NULL);

	eql_keep_all_facts(compiler);
	return finish(compiler);
}
