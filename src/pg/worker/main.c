/*
 * main.c
 *	  A worker process, and its rounds.
 *
 * A round takes the horizon and brings the rules up to it. Those that are furthest ahead go first,
 * so that a rule that catches up adds little to the delay of the others; when there is more than
 * one round can do, those furthest behind get an equal share.
 *
 * An error that is not one rule's ends the process. The next one starts as after a crash.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/compat.h"
#include "pg/journal/control.h"
#include "pg/worker/culprit.h"
#include "pg/worker/worker.h"

#define PASS_TIME (25 * EQL_MILLISECOND)
#define UPKEEP_PERIOD EQL_SECOND
#define BOARD_PERIOD (100 * EQL_MILLISECOND)

/* Under a stream of small commits, one round serves all those of this long. */
#define SHORTEST_ROUND 400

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

EqlWorker eql_worker;

static Oid journal;

extern PGDLLEXPORT void eql_worker_main(Datum argument);

static EqlSeat *
my_seat(void)
{
	return &eql_worker.database->seats[eql_worker.number];
}

void
eql_work_begin(const char *activity)
{
	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());
	pgstat_report_activity(STATE_RUNNING, activity);

	/* The extension has been dropped. If it has been made again, another worker will come. */
	if (OidIsValid(journal) && eql_shelf_oid(0) != journal)
		proc_exit(0);
}

/* What has no rows can be done again after a crash, so it need not wait for the disk. */
void
eql_work_commit(bool has_rows)
{
	int configured = synchronous_commit;

	PopActiveSnapshot();
	if (!has_rows)
		synchronous_commit = SYNCHRONOUS_COMMIT_OFF;
	CommitTransactionCommand();
	synchronous_commit = configured;
}

/* Finds the positions of the first and the last rule that can run. Returns false if none can. */
static bool
find_runnable(EqlPosition *oldest, EqlPosition *newest)
{
	*oldest = EQL_POSITION_END;
	*newest = (EqlPosition){0};
	eql_chain_set_limits();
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
	const EqlStanding *shown = &my_seat()->standing;

	return Min(Min(shown->done, shown->held), Min(shown->failed, shown->heard)) < sync_target;
}

static void
publish(const Survey *survey)
{
	static EqlTime board_at;
	EqlDatabase *database = eql_worker.database;
	EqlTime now = eql_monotonic_time();

	if (is_awaited(survey->standing.heard) || eql_worker.news || now >= board_at ||
		(eql_workers > 1 && eql_chain_exists()))
	{
		eql_board_publish();
		eql_worker.news = false;
		board_at = now + BOARD_PERIOD;
	}
	SpinLockAcquire(&database->mutex);
	my_seat()->standing = survey->standing;
	my_seat()->reads = survey->reads;
	SpinLockRelease(&database->mutex);
	ConditionVariableBroadcast(&database->progressed);
}

/* By the monotonic clock. */
static EqlTime
next_round_at(const Survey *survey, EqlTime started)
{
	EqlTime wait = Min(survey->due - eql_worker.horizon, UPKEEP_PERIOD) + 1;

	if (eql_worker.unrecorded)
		wait = Min(wait, BOARD_PERIOD);
	if (survey->waits)
		wait = Min(wait, EQL_MILLISECOND);
	return Min(started + wait, survey->retry_at);
}

/* Returns when the next is due, by the monotonic clock, unless we are woken. */
static EqlTime
run_round(EqlTime started)
{
	static EqlTime upkeep_at;
	static bool caught_up;
	static int holds;
	EqlTime sync_target = EQL_SHARED_GET(eql_worker.database, sync_target);
	uint64 calls = EQL_SHARED_GET(eql_worker.database, wanted);
	bool for_sync = sync_target > my_seat()->standing.heard;

	eql_worker.horizon = eql_clock_horizon(eql_worker.database);
	eql_agenda_read();
	eql_runners_retry(for_sync);
	if (for_sync)
		eql_keep_house(true);

	bool more = run_rules();
	Survey survey = survey_rules(sync_target);

	publish(&survey);
	if (!more && !caught_up)
		eql_culprit_forget();
	caught_up |= !more;

	/* A hold passes along a chain one rule a round, and perhaps from worker to worker. */
	if (survey.waits || survey.holds != holds)
	{
		eql_wake_workers(eql_worker.database);
		calls++;
	}
	more |= survey.holds != holds;
	holds = survey.holds;

	if (started >= upkeep_at)
	{
		eql_keep_house(false);
		upkeep_at = started + UPKEEP_PERIOD;
	}
	if (eql_worker.saves_due)
		eql_save_some();
	if (more || eql_worker.saves_due || eql_worker.news)
		return 0;

	/* Waiting for a lock may have used the latch up, and our own events do not set it. */
	if (EQL_SHARED_GET(eql_worker.database, wanted) != calls)
		SetLatch(MyLatch);
	return Min(upkeep_at, next_round_at(&survey, started));
}

static void
reload_settings(void)
{
	int max_rule_memory = eql_max_rule_memory;

	ConfigReloadPending = false;
	ProcessConfigFile(PGC_SIGHUP);

	/* A new worker loads all rules under the new limit, and so retries those that passed the old.
	 */
	if (!eql_enabled || eql_max_rule_memory != max_rule_memory)
		proc_exit(0);
}

static void
work(void)
{
	for (;;)
	{
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
			reload_settings();

		EqlTime started = eql_monotonic_time();
		EqlTime next = run_round(started);
		EqlTime now = eql_monotonic_time();

		if (next <= now)
			continue;
		pgstat_report_activity(STATE_IDLE, NULL);
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 (next - now - 1) / EQL_MILLISECOND + 1, PG_WAIT_EXTENSION);
		now = eql_monotonic_time();
		if (now < started + SHORTEST_ROUND &&
			EQL_SHARED_GET(eql_worker.database, sync_target) <= my_seat()->standing.heard)
			pg_usleep(started + SHORTEST_ROUND - now);
	}
}

static void
adopt(const EqlSaved *saved)
{
	EqlRunner *runner = eql_runner_add(&saved->head, saved->delivered);

	runner->to_review = true;
	if (saved->head.failure == EQL_FAILURE_NONE || saved->head.ended)
		return;
	runner->error =
		MemoryContextStrdup(TopMemoryContext, pnstrdup(saved->note.bytes, saved->note.length));
	runner->hold = EQL_HOLD_STUCK;
	if (saved->head.failure >= EQL_FAILURE_FATAL)
		runner->retry_at = EQL_NEVER;
}

/* Takes up this seat's rules, and learns which streams the rules of all seats write. */
static void
recover(void)
{
	List *heads = eql_store_heads(eql_worker.since);
	ListCell *cell;

	eql_runners_create();
	eql_facts_load(heads);

	EqlPosition unread = eql_worker.facts->position;

	foreach(cell, heads)
	{
		const EqlSaved *saved = lfirst(cell);
		const EqlHead *head = &saved->head;

		if (!head->ended)
			unread =
				eql_position_min(unread, head->lineage < 0 ? head->position : saved->delivered);
		if (head->lineage > 0 && !head->ended)
			eql_chain_note(head->lineage, head->team, head->version, (EqlPosition){0});
		if (head->lineage > 0 && eql_seat_runs(eql_worker.seat, head->team))
			adopt(saved);
	}
	eql_agenda_start(unread);
	eql_worker.horizon = eql_clock_horizon(eql_worker.database);
	eql_culprit_punish();
}

static void
note_role(Datum argument, int cache, uint32 hash)
{
	eql_worker.grants++;
}

static void
note_relation(Datum argument, Oid relation)
{
	eql_worker.grants++;
}

/* Returns false if the database has no use for a worker. */
static bool
prepare(void)
{
	EqlDatabase *database = eql_worker.database;
	uint64 calls = EQL_SHARED_GET(database, wanted);

	eql_work_begin("starting");
	eql_worker.since = eql_is_installed() ? eql_active_since() : 0;
	if (eql_worker.since == 0)
	{
		eql_work_commit(false);
		SpinLockAcquire(&database->mutex);
		if (database->wanted == calls)
			database->wanted = 0;
		SpinLockRelease(&database->mutex);
		return false;
	}
	eql_database();
	journal = eql_shelf_oid(0);
	EQL_SHARED_SET(database, active, true);
	eql_worker.grants = 1;
	CacheRegisterRelcacheCallback(note_relation, 0);
	CacheRegisterSyscacheCallback(AUTHOID, note_role, 0);
	CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, note_role, 0);
	eql_culprit_watch();
	recover();
	eql_runners_commit(true);
	return true;
}

/* Whatever has been set for the database's sessions. */
static void
override_settings(void)
{
	static const char *const settings[][2] = {
		{"default_transaction_isolation", "read committed"},
		{"default_transaction_read_only", "off"},
		{"lock_timeout", "0"},
		{"statement_timeout", "0"},
		{"transaction_timeout", "0"},
		{"exit_on_error", "off"},
	};

	for (int i = 0; i < lengthof(settings); i++)
		if (GetConfigOption(settings[i][0], true, false) != NULL)
			SetConfigOption(settings[i][0], settings[i][1], PGC_SUSET, PGC_S_OVERRIDE);
}

static void
leave_seat(int code, Datum argument)
{
	eql_board_clear(my_seat());
	SpinLockAcquire(&eql_worker.database->mutex);
	my_seat()->pid = 0;
	my_seat()->latch = NULL;
	my_seat()->standing = (EqlStanding){0};
	SpinLockRelease(&eql_worker.database->mutex);
	eql_wake_launcher();
}

static bool
take_seat(void)
{
	EqlDatabase *database = eql_worker.database;

	SpinLockAcquire(&database->mutex);

	bool vacant = my_seat()->pid == 0 && database->suspender == 0;

	if (vacant)
	{
		my_seat()->pid = MyProcPid;
		my_seat()->latch = MyLatch;
	}
	SpinLockRelease(&database->mutex);
	if (vacant)
		before_shmem_exit(leave_seat, 0);
	return vacant;
}

void
eql_worker_main(Datum argument)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	eql_worker.database = eql_shared_database(DatumGetObjectId(argument), false);
	eql_worker.number = (unsigned char) MyBgworkerEntry->bgw_extra[0];
	eql_worker.seat = eql_seat_code(eql_worker.number, eql_workers);
	if (eql_worker.database == NULL || !take_seat())
		return;

	/* Until we are at work, so that the launcher slows down if even connecting fails. */
	if (my_seat()->error[0] == '\0')
		eql_culprit_note(&(ErrorData){.message = "worker has not finished starting"});
	BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(argument), InvalidOid,
											  BGWORKER_BYPASS_ALLOWCONN);
	override_settings();
	PG_TRY();
	{
		if (eql_enabled && prepare())
			work();
		eql_culprit_forget();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(TopMemoryContext);
		eql_culprit_note(CopyErrorData());
		PG_RE_THROW();
	}
	PG_END_TRY();
}
