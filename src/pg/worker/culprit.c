/*
 * culprit.c
 *	  Finding the rule that brings a worker down, so that it does not do so for ever.
 *
 * A crash restarts the whole server and loses shared memory, and replay would repeat it. So the
 * handler of such a signal adds the running rule to a file, and a rule that is in it twice starts
 * as failed. A process that is killed from outside notes nothing: no rule is to blame.
 */
#include "postgres.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "common/file_perm.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/fd.h"

#include "pg/worker/culprit.h"
#include "pg/worker/worker.h"

static char path[MAXPGPATH];

static int32
lineage_of(const EqlRunner *runner)
{
	return runner && runner != eql_worker.facts ? runner->head.lineage : 0;
}

static const EqlRunner *
running(void)
{
	return eql_worker.engine ? eql_engine_running(eql_worker.engine) : NULL;
}

static void
on_crash(int signal)
{
	int32 lineage = lineage_of(running() ? running() : eql_worker.current);
	int file = lineage ? open(path, O_WRONLY | O_CREAT | O_APPEND, pg_file_create_mode) : -1;

	if (file >= 0 && write(file, &lineage, sizeof(lineage)) == sizeof(lineage))
		close(file);
	(void) raise(signal);
}

void
eql_culprit_watch(void)
{
	static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGABRT};
	static char stack[64 * 1024]; /* the crash may be an overflow of the usual one */
	struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK | SA_RESETHAND};

	snprintf(path, sizeof(path), PG_STAT_TMP_DIR "/eql.%u.%d", MyDatabaseId, eql_worker.seat);
	sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
	for (int i = 0; i < lengthof(signals); i++)
		sigaction(signals[i], &action, NULL);
}

static void
set_error(int32 culprit, const char *message)
{
	EqlSeat *seat = eql_my_seat();
	int length = pg_mbcliplen(message, (int) strlen(message), sizeof(seat->error) - 1);

	SpinLockAcquire(&eql_worker.database->mutex);
	seat->culprit = culprit;
	memcpy(seat->error, message, length);
	seat->error[length] = '\0';
	SpinLockRelease(&eql_worker.database->mutex);
}

void
eql_culprit_note(const ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);
	bool passing = category == ERRCODE_INSUFFICIENT_RESOURCES || category == ERRCODE_SYSTEM_ERROR;

	set_error(passing ? 0 : lineage_of(running()), error->message);
}

static void
punish(int32 lineage, const char *message)
{
	EqlRunner *runner = eql_runner_find(lineage);

	if (runner && !runner->head.ended)
		eql_runner_fail(runner, EQL_FAILURE_FATAL, message);
}

void
eql_culprit_punish(void)
{
	const EqlSeat *seat = eql_my_seat();
	FILE *file = AllocateFile(path, PG_BINARY_R);
	List *suspects = NIL;
	int32 lineage;

	punish(seat->culprit, seat->error);
	if (file == NULL)
		return;
	while (fread(&lineage, sizeof(lineage), 1, file) == 1)
	{
		if (list_member_int(suspects, lineage))
			punish(lineage, "rule crashed the server twice");
		suspects = lappend_int(suspects, lineage);
	}
	FreeFile(file);
}

void
eql_culprit_forget(void)
{
	set_error(0, "");
	(void) unlink(path);
}
