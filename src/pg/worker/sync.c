/*
 * sync.c
 *	  Waiting for the workers.
 *
 * eql_sync() takes a reading of the clock, which is later than the stamp of anything that has
 * committed. The workers retry their failed rules when they hear of it, so a rule that has just
 * been repaired holds nobody up; if one has failed again once all others are through, waiting is in
 * vain.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "pg/compat.h"
#include "pg/convert.h"
#include "pg/feeds/feeds.h"
#include "pg/journal/control.h"
#include "pg/journal/live.h"
#include "pg/journal/producer.h"
#include "pg/worker/worker.h"

#define SETTLING_TIME (100 * EQL_MILLISECOND)

typedef enum Outcome
{
	WAITING,
	REACHED,
	FAILED,  /* all have got there that can */
	STARVED, /* a worker cannot be started */
} Outcome;

/* Of waiting for all before the target, with workers that have heard of "heard". */
static Outcome
outcome(EqlDatabase *database, EqlTime target, EqlTime heard)
{
	bool starved = false, busy = false, failed = false, held = false;

	SpinLockAcquire(&database->mutex);
	for (const EqlSeat *seat = database->seats; seat < database->seats + eql_workers; seat++)
	{
		starved |= seat->starved;
		busy |= seat->standing.done < target || seat->standing.heard < heard;
		failed |= seat->standing.failed < target;
		held |= seat->standing.held < target;
	}
	SpinLockRelease(&database->mutex);
	if (starved)
		return STARVED;
	if (busy)
		return WAITING;
	if (failed)
		return FAILED;
	return held ? WAITING : REACHED;
}

static Outcome
await(EqlDatabase *database, EqlTime target, EqlTime heard, EqlTime timeout)
{
	EqlTime deadline = eql_monotonic_time() + timeout;
	EqlTime left;
	Outcome result;

	eql_wake_workers(database);
	ConditionVariablePrepareToSleep(&database->progressed);
	while ((result = outcome(database, target, heard)) == WAITING &&
		   (left = deadline - eql_monotonic_time()) > 0)
		ConditionVariableTimedSleep(&database->progressed,
									Min(left, EQL_MINUTE) / EQL_MILLISECOND + 1, PG_WAIT_EXTENSION);
	ConditionVariableCancelSleep();
	return result;
}

EqlTime
eql_live_horizon(void)
{
	EqlDatabase *database = eql_database();
	EqlTime horizon = eql_clock_horizon(database);

	if (eql_enabled && EQL_SHARED_GET(database, active))
		await(database, horizon, 0, SETTLING_TIME);
	return horizon;
}

/* A rule that holds up a sync. One that has failed goes before those that wait for it. */
typedef struct Laggard
{
	const EqlBoardRule *rule;
	const char *error;
} Laggard;

static Laggard
find_laggard(EqlDatabase *database, EqlTime target)
{
	Laggard worst = {};

	for (int worker = 0; worker < eql_workers; worker++)
	{
		const EqlBoard *board = eql_board_read(database, worker);

		for (int i = 1; board && i < board->nrules; i++)
		{
			Laggard next = {&board->rules[i], eql_board_error(board, &board->rules[i])};

			if (next.rule->ended || next.rule->excused || next.rule->frontier.stamp >= target)
				continue;
			if (worst.rule == NULL || (next.error && !worst.error) ||
				(!next.error == !worst.error &&
				 eql_position_before(next.rule->frontier, worst.rule->frontier)))
				worst = next;
		}
	}
	return worst;
}

static void
blame_rule(Laggard laggard, bool timed_out)
{
	const EqlDefinition *definition = eql_definition_by_id(laggard.rule->version);
	const char *name = definition ? definition->name : "?";
	bool may_know = definition && has_privs_of_role(GetUserId(), definition->owner);

	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		timed_out ? errmsg("timed out waiting for rule \"%s\"", name)
				  : errmsg("rule \"%s\" has failed", name),
		laggard.error && may_know ? errdetail("It stopped with: %s.", laggard.error) : 0,
		laggard.error
			? errhint(
				  "It keeps its backlog. Repair the cause, or replace, resume, pause or unregister the rule.")
			: 0);
}

static void
blame_workers(EqlDatabase *database, bool starved)
{
	EqlSeat seat = EQL_SHARED_GET(database, seats[0]);

	for (int i = 1; i < eql_workers && seat.error[0] == '\0'; i++)
		seat = EQL_SHARED_GET(database, seats[i]);
	if (starved)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("could not start the eql workers: out of background workers"),
				errdetail("eql needs one for the server and %d for each database that uses it.",
						  eql_workers),
				errhint("Increase max_worker_processes and restart the server."));
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("timed out waiting for the eql workers"),
			seat.error[0] && superuser() ? errdetail("The last error was: %s.", seat.error) : 0,
			errhint("See eql.workers and the server's log."));
}

static void
refuse_to_wait_for_self(void)
{
	const char *table = eql_results_locked_here();

	if (eql_worker.database != NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot call eql_sync() from a trigger that a rule fires"));
	if (eql_has_unsent_events())
		ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
				errmsg("cannot call eql_sync() in a transaction that has sent events"),
				errdetail("Events count only once their transaction has committed."),
				errhint("Commit first, then call eql_sync()."));
	if (table != NULL)
		ereport(
			ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
			errmsg("cannot call eql_sync() in a transaction that has locked result table \"%s\"",
				   table),
			errhint("Commit first, then call eql_sync()."));
}

static EqlTime
announce_target(EqlDatabase *database)
{
	EqlTime target = eql_clock_tick(database);

	SpinLockAcquire(&database->mutex);
	database->sync_target = Max(database->sync_target, target);
	SpinLockRelease(&database->mutex);
	return target;
}

EQL_FUNCTION(eql_sync);

Datum
eql_sync(PG_FUNCTION_ARGS)
{
	EqlTime timeout = eql_duration_from_interval(PG_GETARG_INTERVAL_P(0), "timeout");

	if (RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot call eql_sync() on a standby"),
				errdetail("Rules run on the primary."));

	EqlDatabase *database = eql_database();

	refuse_to_wait_for_self();

	/* Unless an activation has committed, no event has. */
	if (!EQL_SHARED_GET(database, active) && (eql_is_producing() || !eql_is_active()))
		PG_RETURN_VOID();
	if (!eql_enabled)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("rules are not running, because eql.enabled is off"));

	if (!eql_listener_sync(GetCurrentTimestamp() + timeout))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("timed out waiting for the eql listener"),
				errhint("See the server's log, and check max_worker_processes."));

	EqlTime target = announce_target(database);
	Outcome result = await(database, target, target, timeout);

	if (result == REACHED)
		PG_RETURN_VOID();

	Laggard laggard = result == STARVED ? (Laggard){} : find_laggard(database, target);

	if (laggard.rule)
		blame_rule(laggard, result == WAITING);
	blame_workers(database, result == STARVED);
	PG_RETURN_VOID();
}
