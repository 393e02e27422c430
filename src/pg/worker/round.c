/*
 * round.c
 *	  One round of a worker: running the rules, showing how they stand, and finding when to go on.
 *
 * A round takes the horizon and brings the rules up to it. Those that are furthest ahead go first,
 * so that a rule that catches up adds little to the delay of the others; when there is more than
 * one round can do, those furthest behind get an equal share.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pg/worker/culprit.h"
#include "pg/worker/worker.h"

#define PASS_TIME (25 * EQL_MILLISECOND)
#define UPKEEP_PERIOD EQL_SECOND
#define BOARD_PERIOD (100 * EQL_MILLISECOND)

/* For how long a backlog goes before saves that are due. */
#define SAVING_DELAY (3 * EQL_SECOND)

/* Where the rules stand after a round. */
typedef struct Survey
{
	EqlStanding standing;
	EqlTime due;      /* by the journal's clock */
	EqlTime retry_at; /* by the monotonic clock */
	bool waits;       /* a rule has something to do, once another worker has got further */
	int holds;        /* their sum, to tell a change by */
	uint32 reads;
} Survey;

/* Finds the positions of the first and the last rule that can run. Returns false if none can. */
static bool
find_runnable(EqlPosition *oldest, EqlPosition *newest)
{
	*oldest = EQL_POSITION_END;
	*newest = (EqlPosition){};
	eql_chain_set_limits();
	eql_agenda_arrange_meetings();
	EQL_EACH_RUNNER(runner)
		if (eql_is_loaded(runner) && eql_position_before(runner->position, runner->limit))
		{
			*oldest = eql_position_min(*oldest, runner->position);
			*newest = eql_position_max(*newest, runner->position);
		}
	return newest->stamp != 0;
}

/* Returns whether there is more to do. */
static bool
run_rules(void)
{
	EqlTime deadline = eql_monotonic_time() + PASS_TIME;
	EqlPosition oldest, newest;

	while (find_runnable(&oldest, &newest))
	{
		if (eql_monotonic_time() >= deadline)
		{
			eql_pass_run(oldest, eql_monotonic_time() + PASS_TIME);
			return true;
		}
		eql_pass_run(newest, deadline);
	}
	return false;
}

/* The latest stamp that anyone has an interest in. */
static EqlTime
latest_interest(void)
{
	EqlDatabase *database = eql_worker.database;

	SpinLockAcquire(&database->mutex);

	EqlTime latest = database->sync_target;

	for (int i = 0; i < EQL_SEGMENTS; i++)
		latest = Max(latest, database->newest[i]);
	SpinLockRelease(&database->mutex);
	return latest;
}

/* The figure of the standing that the runner counts towards, or NULL. */
static EqlTime *
figure_for(const EqlRunner *runner, EqlStanding *standing)
{
	if (eql_runner_needs_attention(runner, 0))
		return &standing->done;
	if (runner->excused)
		return NULL;
	if (runner->hold != EQL_HOLD_STUCK)
		return &standing->done;
	return eql_is_loaded(runner) ? &standing->held : &standing->failed;
}

static void
survey_runner(Survey *survey, const EqlRunner *runner, EqlTime interest)
{
	bool loaded = eql_is_loaded(runner);
	EqlTime reached = loaded ? runner->position.stamp : runner->delivered.stamp;
	EqlTime *figure = figure_for(runner, &survey->standing);

	if (figure)
		*figure = Min(*figure, reached);
	survey->reads |= runner->reads;
	survey->holds += runner->hold;
	if (eql_runner_needs_attention(runner, 0))
		survey->retry_at = 0;
	else if (!loaded)
		survey->retry_at = Min(survey->retry_at, runner->retry_at);
	else if (runner->hold != EQL_HOLD_NONE)
		return;
	else if (reached < eql_worker.horizon &&
			 (reached <= interest || runner->due < eql_worker.horizon))
		survey->waits = true;
	else
		survey->due = Min(survey->due, runner->due);
}

static Survey
survey_rules(EqlTime heard)
{
	Survey survey = {{EQL_NEVER, EQL_NEVER, EQL_NEVER, heard}, EQL_NEVER, EQL_NEVER};
	EqlTime interest = latest_interest();

	EQL_EACH_RUNNER(runner)
		if (!runner->head.ended)
			survey_runner(&survey, runner, interest);
	return survey;
}

static bool
is_awaited(EqlTime sync_target)
{
	const EqlStanding *shown = &eql_my_seat()->standing;

	return Min(Min(shown->done, shown->held), Min(shown->failed, shown->heard)) < sync_target;
}

static void
publish(const Survey *survey)
{
	static EqlTime board_at;
	EqlDatabase *database = eql_worker.database;
	EqlTime now = eql_monotonic_time();

	if (is_awaited(survey->standing.heard) || eql_worker.board_stale || now >= board_at ||
		(eql_workers > 1 && eql_chain_exists()))
	{
		eql_board_publish();
		eql_worker.board_stale = false;
		board_at = now + BOARD_PERIOD;
	}
	SpinLockAcquire(&database->mutex);
	eql_my_seat()->standing = survey->standing;
	eql_my_seat()->reads = survey->reads;
	SpinLockRelease(&database->mutex);
	ConditionVariableBroadcast(&database->progressed);
}

/* Another worker is asked again soon, and ever less often while that brings nothing. */
static EqlTime
polling_period(const Survey *survey)
{
	static EqlTime done, period = EQL_MILLISECOND;

	period = survey->standing.done == done ? Min(period * 2, BOARD_PERIOD) : EQL_MILLISECOND;
	done = survey->standing.done;
	return period;
}

/* By the monotonic clock. */
static EqlTime
next_round_at(const Survey *survey, EqlTime started)
{
	EqlTime wait = Min(survey->due - eql_worker.horizon, UPKEEP_PERIOD) + 1;

	if (eql_worker.unrecorded)
		wait = Min(wait, BOARD_PERIOD);
	if (survey->waits)
		wait = Min(wait, polling_period(survey));
	return Min(started + wait, survey->retry_at);
}

/* Returns whether any are left. */
static bool
save_rules(bool backlog, EqlTime now)
{
	static EqlTime none_due_at;

	if (eql_worker.saves_due && (!backlog || now >= none_due_at + SAVING_DELAY))
		eql_save_some();
	if (!eql_worker.saves_due)
		none_due_at = now;
	return eql_worker.saves_due;
}

EqlTime
eql_round_run(EqlTime started)
{
	static EqlTime upkeep_at;
	static bool caught_up;
	static int holds;
	EqlTime sync_target = EQL_SHARED_GET(eql_worker.database, sync_target);
	uint64 calls = EQL_SHARED_GET(eql_worker.database, wanted);
	bool for_sync = sync_target > eql_my_seat()->standing.heard;

	eql_worker.horizon = eql_clock_horizon(eql_worker.database);
	eql_agenda_read();
	eql_runners_retry(for_sync);
	if (for_sync)
		eql_keep_house(true);

	bool backlog = run_rules();
	Survey survey = survey_rules(sync_target);

	publish(&survey);
	if (!backlog && !caught_up)
		eql_culprit_forget();
	caught_up |= !backlog;

	/* A hold passes along a chain one rule a round, and perhaps from worker to worker. */
	bool holds_changed = survey.holds != holds;

	holds = survey.holds;
	if (survey.waits || holds_changed)
	{
		eql_wake_workers(eql_worker.database);
		calls++;
	}
	if (started >= upkeep_at)
	{
		eql_keep_house(false);
		upkeep_at = started + UPKEEP_PERIOD;
	}
	if (save_rules(backlog, started) || backlog || holds_changed || eql_worker.board_stale)
		return 0;

	/* Waiting for a lock may have used the latch up, and our own events do not set it. */
	if (EQL_SHARED_GET(eql_worker.database, wanted) != calls)
		SetLatch(MyLatch);
	return Min(upkeep_at, next_round_at(&survey, started));
}
