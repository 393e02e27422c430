/*
 * backtest.c
 *	  eql_backtest(): a rule over history.
 *
 * The sources are merged by time, and each event arrives at its ts. That is what the event clock
 * makes of events that are in order, without its cost.
 *
 * History is mostly stored in order of time, and sorting it would cost more than all the rest. So
 * each source is first taken as it comes. If one turns out to be out of order, the rows so far are
 * thrown away and the run starts again with that source sorted.
 */
#include "postgres.h"

#include "nodes/execnodes.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "pg/compat.h"
#include "pg/catalog/arguments.h"
#include "pg/convert.h"
#include "pg/json.h"
#include "pg/trial/history.h"
#include "pg/trial/trial.h"

#define PROGRESS_MILLISECONDS 5000
#define PROGRESS_CHECK_EVENTS 1024

typedef struct Backtest
{
	EqlTrial *trial;
	int nsources;
	EqlHistory **sources;
	bool *sorted;
	TimestampTz reported;
} Backtest;

static void
add_sources(Backtest *backtest, Jsonb *sources)
{
	backtest->sources = palloc(sizeof(EqlHistory *) * JB_ROOT_COUNT(sources));
	backtest->sorted = palloc0(sizeof(bool) * JB_ROOT_COUNT(sources));
	for (EqlJsonCursor member = eql_json_open(eql_json_value(sources)); eql_json_next(&member);)
	{
		const char *name = eql_json_to_cstring(&member.key);
		const EqlStream *stream = eql_trial_stream(backtest->trial, name);

		if (eql_trial_reads(backtest->trial, stream->id))
			backtest->sources[backtest->nsources++] =
				eql_history_create(stream, eql_json_to_cstring(&member.value));
		else
			ereport(NOTICE, errmsg("the rule does not read stream \"%s\"", name));
	}
	if (backtest->nsources == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"sources\" has none of the streams that the rule reads"),
				errhint("Map each to a query, as in {\"Point\": \"SELECT * FROM history\"}."));
}

static void
show_progress(Backtest *backtest, int64 events, EqlTime clock)
{
	TimestampTz now = GetCurrentTimestamp();

	if (!TimestampDifferenceExceeds(backtest->reported, now, PROGRESS_MILLISECONDS))
		return;
	backtest->reported = now;
	ereport(NOTICE, errmsg("backtest has run " INT64_FORMAT " events, up to %s", events,
						   timestamptz_to_str(eql_time_to_timestamp(clock))));
}

static int
earliest_source(const Backtest *backtest)
{
	int earliest = 0;

	for (int i = 1; i < backtest->nsources; i++)
		if (backtest->sources[i]->ts < backtest->sources[earliest]->ts)
			earliest = i;
	return earliest;
}

/* Returns false, having marked it to be sorted, if a source is out of order. */
static bool
merge_sources(Backtest *backtest)
{
	EqlTime clock = EQL_LONG_AGO;
	int64 events = 0;

	for (;;)
	{
		int i = earliest_source(backtest);
		EqlHistory *source = backtest->sources[i];

		if (source->ts == EQL_NEVER)
			break;
		if (source->ts < clock)
		{
			backtest->sorted[i] = true;
			return false;
		}
		clock = source->ts;
		if (events == 0)
			eql_trial_start(backtest->trial, clock);
		eql_trial_add(backtest->trial, source->stream, source->event, clock);
		eql_history_next(source);
		if (++events % PROGRESS_CHECK_EVENTS == 0)
			show_progress(backtest, events, clock);
	}
	if (events > 0)
		eql_trial_advance(backtest->trial, clock);
	return true;
}

static bool
run(Backtest *backtest)
{
	for (int i = 0; i < backtest->nsources; i++)
	{
		eql_history_open(backtest->sources[i], backtest->sorted[i]);
		eql_history_next(backtest->sources[i]);
	}

	bool in_order = merge_sources(backtest);

	for (int i = 0; i < backtest->nsources; i++)
		eql_history_close(backtest->sources[i]);
	return in_order;
}

EQL_FUNCTION(eql_backtest);
Datum
eql_backtest(PG_FUNCTION_ARGS)
{
	Backtest backtest = {.trial = eql_trial_of_call(fcinfo), .reported = GetCurrentTimestamp()};

	if (backtest.trial == NULL)
		return (Datum) 0;
	SPI_connect();
	add_sources(&backtest, eql_required_object(fcinfo, "sources"));
	while (!run(&backtest))
		tuplestore_clear(((ReturnSetInfo *) fcinfo->resultinfo)->setResult);
	SPI_finish();
	return (Datum) 0;
}
