/*
 * launcher.c
 *	  The process that keeps each database's workers running.
 *
 * A database gets workers while its slot in shared memory says that they are wanted, which every
 * producer's commit does. After a restart nothing says so yet, so the launcher first has a
 * short-lived process look into each database in turn.
 */
#include "postgres.h"

#include <signal.h>

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/wait_event.h"

#include "pg/compat.h"
#include "pg/journal/clock.h"
#include "pg/journal/control.h"
#include "pg/process.h"
#include "pg/worker/launcher.h"

#define FIRST_DELAY (50 * EQL_MILLISECOND)
#define LONGEST_DELAY (10 * EQL_SECOND)

/* A process that the launcher starts, and starts again. */
typedef struct Child
{
	BackgroundWorkerHandle *handle;
	EqlTime not_before; /* by the monotonic clock */
	EqlTime delay;
	bool refused; /* at the last try, for want of a free background worker */
} Child;

static Child workers[EQL_MAX_DATABASES][EQL_MAX_WORKERS];
static Child probe;
static List *unprobed;
static EqlTime wake_at;

extern PGDLLEXPORT void eql_launcher_main(Datum argument);
extern PGDLLEXPORT void eql_probe_main(Datum argument);

void
eql_launcher_install(void)
{
	BackgroundWorker launcher = eql_describe_process("launcher");

	launcher.bgw_restart_time = 1;
	RegisterBackgroundWorker(&launcher);
}

static bool
is_running(Child *child)
{
	pid_t pid;

	if (child->handle && GetBackgroundWorkerPid(child->handle, &pid) == BGWH_STOPPED)
	{
		pfree(child->handle);
		child->handle = NULL;
	}
	return child->handle != NULL;
}

/* Returns false if it is too soon, or there is no room. */
static bool
start(Child *child, const char *role, Oid database, int number)
{
	BackgroundWorker process = eql_describe_process(role);
	EqlTime now = eql_monotonic_time();

	if (now < child->not_before)
	{
		wake_at = Min(wake_at, child->not_before);
		return false;
	}
	process.bgw_main_arg = ObjectIdGetDatum(database);
	process.bgw_extra[0] = (char) number;
	process.bgw_notify_pid = MyProcPid;

	bool started = RegisterDynamicBackgroundWorker(&process, &child->handle);

	if (!started && !child->refused)
		ereport(WARNING, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("could not start an eql %s for database %u: out of background workers", role,
					   database),
				errhint("Increase max_worker_processes and restart the server."));
	child->refused = !started;
	if (!started)
		wake_at = Min(wake_at, now + EQL_SECOND);
	return started;
}

static void
tend_worker(EqlDatabase *database, Oid oid, int number, Child *child)
{
	SpinLockAcquire(&database->mutex);

	bool wanted = database->wanted && !database->suspender && database->seats[number].pid == 0;
	bool erred = database->seats[number].error[0] != '\0';

	SpinLockRelease(&database->mutex);

	if (is_running(child) || !wanted)
		return;
	if (!erred && child->delay > FIRST_DELAY)
		*child = (Child){};
	if (start(child, "worker", oid, number))
	{
		child->delay = Max(Min(child->delay * 2, LONGEST_DELAY), FIRST_DELAY);
		child->not_before = eql_monotonic_time() + child->delay;
	}

	/* A probe gives its place up in a moment. */
	EQL_SHARED_SET(database, seats[number].starved, child->refused && probe.handle == NULL);
	if (child->refused)
		ConditionVariableBroadcast(&database->progressed);
}

static void
tend_all(void)
{
	if (!is_running(&probe) && unprobed != NIL && start(&probe, "probe", linitial_oid(unprobed), 0))
		unprobed = list_delete_first(unprobed);
	for (int slot = 0; slot < EQL_MAX_DATABASES; slot++)
	{
		EqlDatabase *database = &eql_shared->databases[slot];
		Oid oid = EQL_SHARED_GET(database, oid);

		for (int number = 0; OidIsValid(oid) && number < eql_workers; number++)
			tend_worker(database, oid, number, &workers[slot][number]);
	}
}

static void
list_databases(void)
{
	StartTransactionCommand();
	(void) GetTransactionSnapshot();

	Relation catalog = table_open(DatabaseRelationId, AccessShareLock);
	TableScanDesc scan = table_beginscan_catalog(catalog, 0, NULL);
	HeapTuple tuple;

	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_database database = (Form_pg_database) GETSTRUCT(tuple);
		MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

		if (database->datallowconn)
			unprobed = lappend_oid(unprobed, database->oid);
		MemoryContextSwitchTo(caller);
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	CommitTransactionCommand();
	MemoryContextSwitchTo(TopMemoryContext);
}

static void
leave_launcher(int code, Datum argument)
{
	eql_shared->launcher = NULL;
}

void
eql_launcher_main(Datum argument)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	before_shmem_exit(leave_launcher, 0);
	eql_shared->launcher = MyLatch;
	list_databases();
	for (;;)
	{
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
		wake_at = eql_monotonic_time() + EQL_MINUTE;
		if (eql_enabled)
			tend_all();
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 Max(wake_at - eql_monotonic_time(), 0) / EQL_MILLISECOND + 1,
						 PG_WAIT_EXTENSION);
	}
}

void
eql_probe_main(Datum argument)
{
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(argument), InvalidOid, 0);
	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());
	if (eql_is_installed() && eql_active_since() != 0)
		eql_wake_workers(eql_database());
	PopActiveSnapshot();
	CommitTransactionCommand();
}

/* The database that this transaction is dropping, or NULL. */
static EqlDatabase *doomed;
static bool suspending;

static void
end_suspensions(XactEvent event, void *argument)
{
	if (!suspending ||
		(event != XACT_EVENT_COMMIT && event != XACT_EVENT_ABORT && event != XACT_EVENT_PREPARE))
		return;
	if (doomed && event == XACT_EVENT_COMMIT)
		eql_shared_forget(doomed);
	for (int slot = 0; slot < EQL_MAX_DATABASES; slot++)
	{
		EqlDatabase *database = &eql_shared->databases[slot];

		SpinLockAcquire(&database->mutex);
		if (database->suspender == MyProcPid)
			database->suspender = 0;
		SpinLockRelease(&database->mutex);
	}
	doomed = NULL;
	suspending = false;
	eql_wake_launcher();
}

/* Tells the extension's processes in the database to end. Returns whether there were any. */
static bool
dismiss_processes(EqlDatabase *database)
{
	Oid oid = EQL_SHARED_GET(database, oid);
	bool found = false;

	for (int i = 0; i < eql_workers; i++)
		found |= EQL_SHARED_GET(database, seats[i].pid) != 0;
	for (int i = 0; i < MaxBackends; i++)
	{
		const volatile PGPROC *process = &ProcGlobal->allProcs[i];
		int pid = process->databaseId == oid ? process->pid : 0;
		const char *type = pid ? GetBackgroundWorkerTypeByPid(pid) : NULL;

		if (type && strncmp(type, "eql ", 4) == 0 && pid != MyProcPid)
			found |= kill(pid, SIGTERM) == 0;
	}
	return found;
}

void
eql_suspend_workers(EqlDatabase *database, bool dropping)
{
	static bool registered;

	if (!registered)
		RegisterXactCallback(end_suspensions, NULL);
	registered = suspending = true;
	doomed = dropping ? database : NULL;
	EQL_SHARED_SET(database, suspender, MyProcPid);
	while (dismiss_processes(database))
	{
		(void) WaitLatch(MyLatch, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, 5, PG_WAIT_EXTENSION);
		CHECK_FOR_INTERRUPTS();
	}
}
