/*
 * watch.c
 *	  eql_watch(): a rule on the live events, for a while.
 *
 * A client sees no row of a query until the query ends, so each is also sent at once as a notice.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "pg/compat.h"
#include "pg/catalog/arguments.h"
#include "pg/catalog/streams.h"
#include "pg/catalog/variables.h"
#include "pg/convert.h"
#include "pg/host.h"
#include "pg/journal/live.h"
#include "pg/json.h"
#include "pg/trial/trial.h"

#define POLL_MILLISECONDS 20

static void
show_row(EqlTrial *trial, const EqlRow *row)
{
	const EqlOutput *output = &trial->compiled->plan->outputs.items[row->output];

	ereport(NOTICE,
			errmsg("%s %s %s", timestamptz_to_str(eql_time_to_timestamp(row->at)),
				   eql_from_utf8(output->name),
				   JsonbToCString(NULL, &eql_row_to_jsonb(output->row, row->values)->root, 0)),
			errhidestmt(true));
	eql_trial_return_row(trial, row);
}

static void
check_privileges(const EqlTrial *trial)
{
	EQL_EACH(read, trial->compiled->reads)
	{
		const EqlStreamEntry *entry = (*read)->id > 0 ? eql_stream_by_id((*read)->id) : NULL;

		if (entry != NULL)
			eql_stream_check_privilege(entry, GetUserId(), ACL_SELECT);
	}
}

static void
take_chunk(void *context, const EqlChunk *chunk, EqlTime arrival)
{
	eql_engine_feed(((EqlTrial *) context)->engine, chunk, 0, chunk->rows, arrival, NULL);
}

static bool
inherits_facts(const EqlPlan *plan)
{
	EQL_EACH(table, plan->tables)
		if (table->inherited)
			return true;
	return false;
}

/* As in a worker, tag() and its kin know what came before: here, from the retained events. */
static void
start_with_facts(EqlTrial *trial, EqlTime now)
{
	EqlRuleOptions options = {.zone = eql_zone(trial->definition->timezone)};
	EqlRule *facts = eql_rule_create(trial->engine, eql_compile_facts(trial->heap)->plan, &options);

	eql_rule_start(facts, 0);
	eql_rule_set_active(facts, true);
	eql_live_read(0, now, take_chunk, trial);
	eql_trial_start(trial, now);
	eql_rule_inherit(trial->rule, facts);
	eql_rule_drop(facts);
}

/* A change is seen at the next poll, not at its exact place among the events. */
static void
refresh_variables(EqlTrial *trial, EqlTime now)
{
	const EqlPlan *plan = trial->compiled->plan;

	for (int i = 0; i < plan->variables.count; i++)
	{
		const EqlVariable *used = &plan->variables.items[i];
		const EqlVariable *current =
			eql_trial_declares(trial, used->name) ? NULL : eql_variable_for_user(used->name, false);

		if (current != NULL && current->type == used->type)
			eql_rule_set_variable(trial->rule, i, current->initial, now);
	}
}

EQL_FUNCTION(eql_watch);
Datum
eql_watch(PG_FUNCTION_ARGS)
{
	eql_require_primary("eql_watch()");

	EqlTrial *trial = eql_trial_of_call(fcinfo);
	EqlTime duration =
		eql_duration_from_interval(DatumGetIntervalP(eql_required(fcinfo, "duration")), "duration");
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "eql watch", ALLOCSET_DEFAULT_SIZES);

	if (trial == NULL)
		return (Datum) 0;
	check_privileges(trial);
	eql_definition_report_notices(trial->definition, trial->compiled);
	trial->take_row = show_row;

	EqlTime position = eql_live_horizon();
	EqlTime end = position + duration;

	if (inherits_facts(trial->compiled->plan))
		start_with_facts(trial, position);
	else
		eql_trial_start(trial, position);
	while (position < end)
	{
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 POLL_MILLISECONDS, PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();

		MemoryContext caller = MemoryContextSwitchTo(scratch);
		EqlTime horizon = eql_live_horizon();

		horizon = Max(position, Min(horizon, end));
		check_privileges(trial);
		refresh_variables(trial, position);
		eql_live_read(position, horizon, take_chunk, trial);
		eql_trial_advance(trial, horizon);
		position = horizon;
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	return (Datum) 0;
}
