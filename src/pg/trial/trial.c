/*
 * trial.c
 *	  Running one rule inside a session.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/catalog/arguments.h"
#include "pg/catalog/bindings.h"
#include "pg/catalog/streams.h"
#include "pg/convert.h"
#include "pg/feeds/feeds.h"
#include "pg/host.h"
#include "pg/json.h"
#include "pg/settings.h"
#include "pg/trial/trial.h"

const EqlCompiled *
eql_trial_compile(EqlHeap *heap, const EqlDefinition *definition)
{
	eql_host_set_source(heap->host, definition->text);

	const EqlCompiled *compiled =
		eql_definition_compile_in(heap, definition, eql_live_catalog(EQL_FOR_TRIAL), true);

	eql_definition_verify(heap, definition, compiled);
	return compiled;
}

static void
on_row(EqlSink *sink, const EqlRow *row)
{
	EqlTrial *trial = (EqlTrial *) sink;
	MemoryContext caller = MemoryContextSwitchTo(trial->row_context);

	trial->take_row(trial, row);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(trial->row_context);
}

static void
on_rejected(EqlSink *sink, void *owner, EqlRejection reason, const EqlStream *stream,
			const EqlDatum *event)
{
	EqlTrial *trial = (EqlTrial *) sink;
	MemoryContext caller = MemoryContextSwitchTo(trial->row_context);

	ereport(NOTICE, errmsg("rejected an event that is %s: %s",
						   reason == EQL_REJECT_LATE ? "late" : "more than a day ahead",
						   JsonbToCString(NULL, &eql_row_to_jsonb(stream, event)->root, 0)));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(trial->row_context);
}

static void
on_failure(EqlSink *sink, void *owner, const EqlError *error)
{
	eql_report(ERROR, error, ((EqlTrial *) sink)->definition->text);
}

EqlTrial *
eql_trial_create(EqlHeap *heap, const EqlDefinition *definition, const EqlCompiled *compiled,
				 EqlTakeRow take_row, void *destination)
{
	EqlTrial *trial = palloc0(sizeof(EqlTrial));

	trial->sink = (EqlSink){on_row, on_rejected, on_failure};
	trial->take_row = take_row;
	trial->destination = destination;
	trial->definition = definition;
	trial->compiled = compiled;
	trial->heap = heap;
	trial->engine = eql_engine_create(heap->host, &trial->sink);
	trial->writer = eql_chunk_writer_create(heap);
	trial->row_context =
		AllocSetContextCreate(CurrentMemoryContext, "eql trial row", ALLOCSET_DEFAULT_SIZES);
	return trial;
}

/* A function's result, and what is the same in each row of an output. */
typedef struct Returned
{
	ReturnSetInfo *rows;
	Datum *names;
	JsonbValue **layouts;
} Returned;

static Returned *
open_result(FunctionCallInfo fcinfo, const EqlPlan *plan)
{
	Returned *result = palloc(sizeof(Returned));

	InitMaterializedSRF(fcinfo, 0);
	result->rows = (ReturnSetInfo *) fcinfo->resultinfo;
	result->names = palloc(sizeof(Datum) * plan->outputs.count);
	result->layouts = palloc(sizeof(JsonbValue *) * plan->outputs.count);
	for (int i = 0; i < plan->outputs.count; i++)
	{
		result->names[i] = CStringGetTextDatum(eql_from_utf8(plan->outputs.items[i].name));
		result->layouts[i] = eql_json_layout(plan->outputs.items[i].row);
	}
	return result;
}

void
eql_trial_return_row(EqlTrial *trial, const EqlRow *row)
{
	const Returned *result = trial->destination;
	const EqlStream *shape = trial->compiled->plan->outputs.items[row->output].row;
	Datum values[] = {
		TimestampTzGetDatum(eql_time_to_timestamp(row->at)), result->names[row->output],
		JsonbPGetDatum(eql_json_fill(result->layouts[row->output], shape, row->values))};
	bool isnull[lengthof(values)] = {};

	tuplestore_putvalues(result->rows->setResult, result->rows->setDesc, values, isnull);
}

EqlTrial *
eql_trial_of_call(FunctionCallInfo fcinfo)
{
	const EqlDefinition *definition =
		eql_definition_from_arguments(fcinfo, eql_required_text(fcinfo, "rule"));
	EqlHeap *heap = eql_local_heap();
	const EqlCompiled *compiled = eql_trial_compile(heap, definition);
	Returned *result = open_result(fcinfo, compiled->plan);

	if (!compiled->is_template)
		return eql_trial_create(heap, definition, compiled, eql_trial_return_row, result);
	ereport(NOTICE, errmsg("the query does nothing until its parameters have values"),
			errhint("Pass params => '{\"name\": value, ...}'."));
	return NULL;
}

static void
feed(EqlTrial *trial)
{
	if (trial->arrivals.count == 0)
		return;
	trial->encoded.count = 0;
	eql_chunk_encode(trial->writer, eql_buffer_extend(trial->heap, &trial->encoded,
													  eql_chunk_size(trial->writer)));
	eql_chunk_open(trial->heap, &trial->chunk, eql_buffer_text(&trial->encoded));
	eql_engine_feed(trial->engine, &trial->chunk, 0, trial->chunk.rows, trial->arrivals.items[0],
					trial->arrivals.items);
	eql_chunk_truncate(trial->writer, 0);
	trial->arrivals.count = 0;
}

void
eql_trial_add(EqlTrial *trial, const EqlStream *stream, const EqlDatum *event, EqlTime arrival)
{
	eql_chunk_append(trial->writer, stream, event);
	EQL_PUSH(trial->heap, trial->arrivals, arrival);
	if (eql_chunk_is_full(trial->writer))
		feed(trial);
}

void
eql_trial_advance(EqlTrial *trial, EqlTime now)
{
	feed(trial);
	eql_engine_advance(trial->engine, now);
}

typedef struct Seeding
{
	EqlTrial *trial;
	EqlTime now;
} Seeding;

static void
add_table_row(void *context, const EqlStream *stream, const EqlDatum *event)
{
	const Seeding *seeding = context;

	eql_trial_add(seeding->trial, stream, event, seeding->now);
}

void
eql_trial_start(EqlTrial *trial, EqlTime now)
{
	EqlRuleOptions options = eql_definition_options(trial->definition);
	Seeding seeding = {trial, now};

	if (trial->rule != NULL)
		eql_rule_drop(trial->rule);
	eql_chunk_truncate(trial->writer, 0);
	trial->arrivals.count = 0;

	options.memory_limit = (size_t) eql_max_rule_memory * 1024;
	trial->rule = eql_rule_create(trial->engine, trial->compiled->plan, &options);
	eql_rule_start(trial->rule, now);
	eql_rule_set_active(trial->rule, true);
	EQL_EACH(read, trial->compiled->reads)
		eql_lookup_scan(*read, add_table_row, &seeding);
	feed(trial);
}

static bool
is_named(const EqlStream *stream, const char *folded)
{
	return stream != NULL && strcmp(eql_core_name(eql_from_utf8(stream->name)), folded) == 0;
}

const EqlStream *
eql_trial_stream(const EqlTrial *trial, const char *name)
{
	const char *folded = eql_core_name(name);

	EQL_EACH(read, trial->compiled->reads)
		if (is_named(*read, folded))
			return *read;
	EQL_EACH(declaration, trial->compiled->declarations)
		if (is_named(declaration->stream, folded))
			return declaration->stream;
	EQL_EACH(output, trial->compiled->plan->outputs)
		if (is_named(output->stream, folded))
			return output->stream;

	const EqlStreamEntry *entry =
		eql_stream_by_name(strcmp(folded, "pointmap") == 0 ? "Point" : name);

	if (entry == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("stream \"%s\" does not exist", name));
	return &entry->stream;
}

bool
eql_trial_reads(const EqlTrial *trial, int32 stream)
{
	EQL_EACH(read, trial->compiled->reads)
		if ((*read)->id == stream)
			return true;
	return false;
}

bool
eql_trial_declares(const EqlTrial *trial, const char *variable)
{
	EQL_EACH(declaration, trial->compiled->declarations)
		if (declaration->variable && strcmp(declaration->name, variable) == 0)
			return true;
	return false;
}

void
eql_check_clock(EqlTime time, const char *name)
{
	if (time == EQL_NULL_BITS)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("\"%s\" must not be null", name));
	if (time > EQL_MAX_TIME || time < -EQL_MAX_TIME)
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("\"%s\" is out of range", name));
}
