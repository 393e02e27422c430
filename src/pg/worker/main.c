/*
 * main.c
 *	  A worker process: its start, its recovery and its loop.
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
#include "pg/process.h"
#include "pg/worker/culprit.h"
#include "pg/worker/worker.h"

/* Under a stream of small commits, one round serves all those of this long. */
#define SHORT_ROUND 400

/*
 * Each waking takes time from the producers, so rounds grow with their rate: by so many
 * microseconds for each commit in a millisecond, up to a limit. Both are lower if a rule notifies.
 */
typedef struct Pace
{
	EqlTime growth;
	EqlTime longest;
} Pace;

static const Pace usual_pace = {500, 10 * EQL_MILLISECOND};
static const Pace notifying_pace = {40, EQL_MILLISECOND};

EqlWorker eql_worker;

static Oid journal;

extern PGDLLEXPORT void eql_worker_main(Datum argument);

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

static void
reload_settings(void)
{
	int max_rule_memory = eql_max_rule_memory;
	int rule_timeout = eql_rule_timeout;

	ConfigReloadPending = false;
	ProcessConfigFile(PGC_SIGHUP);

	/* A new worker loads all rules under the new limits, the failed ones too. */
	if (!eql_enabled || eql_max_rule_memory != max_rule_memory || eql_rule_timeout != rule_timeout)
		proc_exit(0);
}

/*
 * Under a stream of commits, rests until the round has lasted its time. Meanwhile producers only
 * set the latch, which spares them a signal. A lone commit, or eql_sync(), meets no delay.
 */
static void
rest(EqlTime started)
{
	static EqlTime previous;
	static EqlTime length = SHORT_ROUND;
	static uint64 previous_calls;
	static int streak;
	uint64 calls = EQL_SHARED_GET(eql_worker.database, wanted);
	EqlTime rate =
		(EqlTime) (calls - previous_calls) * EQL_MILLISECOND / Max(started - previous, 1);
	const Pace *pace = eql_worker.listened_to ? &notifying_pace : &usual_pace;
	bool synced =
		EQL_SHARED_GET(eql_worker.database, sync_target) > eql_worker.horizon - EQL_MILLISECOND;

	streak = started < previous + 2 * length && !synced ? Min(streak + 1, 3) : 0;
	length = Max(streak == 3 ? Min(rate * pace->growth, pace->longest) : 0, SHORT_ROUND);
	previous = started;
	previous_calls = calls;

	EqlTime left = started + length - eql_monotonic_time();

	if (streak == 3 && left > 0)
		pg_usleep(left);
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
		EqlTime next = eql_round_run(started);

		if (next == 0)
			continue;
		pgstat_report_activity(STATE_IDLE, NULL);
		rest(started);

		EqlTime left = Max(next - eql_monotonic_time(), 0);

		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 (left + EQL_MILLISECOND - 1) / EQL_MILLISECOND, PG_WAIT_EXTENSION);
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
			eql_chain_note(head->lineage, head->team, head->version, (EqlPosition){});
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

static void
leave_seat(int code, Datum argument)
{
	LWLockReleaseAll(); /* the error may have come outside a transaction */
	eql_board_clear(eql_my_seat());
	SpinLockAcquire(&eql_worker.database->mutex);
	eql_my_seat()->pid = 0;
	eql_my_seat()->latch = NULL;
	eql_my_seat()->standing = (EqlStanding){};
	SpinLockRelease(&eql_worker.database->mutex);
	eql_wake_launcher();
}

static bool
take_seat(void)
{
	EqlDatabase *database = eql_worker.database;

	SpinLockAcquire(&database->mutex);

	bool vacant = eql_my_seat()->pid == 0 && database->suspender == 0;

	if (vacant)
	{
		eql_my_seat()->pid = MyProcPid;
		eql_my_seat()->latch = MyLatch;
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
	if (eql_my_seat()->error[0] == '\0')
		eql_culprit_note(&(ErrorData){.message = "worker has not finished starting"});
	BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(argument), InvalidOid,
											  BGWORKER_BYPASS_ALLOWCONN);
	eql_override_settings();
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
