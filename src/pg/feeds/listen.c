/*
 * listen.c
 *	  eql_listen() and eql_unlisten(); starting the listener, and waiting for it.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "pg/compat.h"
#include "pg/catalog/arguments.h"
#include "pg/catalog/privileges.h"
#include "pg/feeds/feeds.h"
#include "pg/feeds/streams.h"
#include "pg/journal/control.h"
#include "pg/process.h"
#include "pg/shared.h"
#include "pg/sql.h"

#define PATIENCE_MS 30000

/* A listener that has not taken its seat by then is started again. */
#define START_MS 1000

static bool
is_wanted(void)
{
	return eql_enabled && !RecoveryInProgress() &&
		   EQL_SQL("SELECT FROM eql.channel_catalog LIMIT 1").count > 0;
}

static void
start_listener(int level)
{
	BackgroundWorker worker = eql_describe_process("listener");

	worker.bgw_main_arg = ObjectIdGetDatum(MyDatabaseId);
	if (!RegisterDynamicBackgroundWorker(&worker, NULL))
		ereport(level, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("could not start the eql listener because no background worker is free"),
				errhint("Raise max_worker_processes."));
}

void
eql_listener_ensure(void)
{
	static int tries;
	EqlDatabase *database = eql_shared_database(MyDatabaseId, true);

	if (EQL_SHARED_GET(database, listener.latch) != NULL)
		tries = 0;
	else if (is_wanted())
		start_listener(tries++ == 0 ? WARNING : DEBUG1);
}

bool
eql_listener_sync(TimestampTz deadline)
{
	if (!is_wanted())
		return true;

	EqlDatabase *database = eql_shared_database(MyDatabaseId, true);
	TimestampTz started = 0;

	SpinLockAcquire(&database->mutex);
	uint64 ticket = ++database->listener.asked;
	SpinLockRelease(&database->mutex);

	for (;;)
	{
		EqlListenerSeat seat = EQL_SHARED_GET(database, listener);
		TimestampTz now = GetCurrentTimestamp();
		bool done = seat.answered >= ticket || (seat.latch == NULL && !is_wanted());

		if (done || now >= deadline)
		{
			ConditionVariableCancelSleep();
			return done;
		}
		if (seat.latch != NULL)
			SetLatch(seat.latch);
		else if (TimestampDifferenceExceeds(started, now, START_MS))
		{
			start_listener(ERROR);
			started = now;
		}
		(void) ConditionVariableTimedSleep(&database->progressed, 100, PG_WAIT_EXTENSION);
	}
}

static void
wait_for_listener(void)
{
	if (!eql_listener_sync(TimestampTzPlusMilliseconds(GetCurrentTimestamp(), PATIENCE_MS)))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the eql listener does not answer"), errhint("See the server's log."));
}

/* Whether this transaction made the extension, which no other process can then see. */
static bool
is_newly_installed(void)
{
	Relation catalog = table_open(eql_own_relation("channel_catalog"), AccessShareLock);
	bool made_here = catalog->rd_createSubid != InvalidSubTransactionId;

	table_close(catalog, AccessShareLock);
	return made_here;
}

/* Removes the channel's row if it is the current user's, and says whether there was one. */
static bool
close_channel(const char *channel)
{
	EqlRows closed = EQL_SQL("DELETE FROM eql.channel_catalog WHERE channel = $1 RETURNING owner",
							 eql_arg_text(channel));

	if (closed.count > 0)
		eql_check_owner(DatumGetObjectId(eql_get(&closed, 0, 0)), "channel", channel);
	return closed.count > 0;
}

EQL_FUNCTION(eql_listen_channel);
Datum
eql_listen_channel(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_listen()");

	const char *channel = eql_required_text(fcinfo, "channel");
	const EqlStreamEntry *entry = eql_stream_to_feed(eql_required_text(fcinfo, "stream"));

	if (channel[0] == '\0' || strlen(channel) >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("channel name must have 1 to %d bytes", NAMEDATALEN - 1));
	eql_activate();
	(void) close_channel(channel);
	EQL_SQL("INSERT INTO eql.channel_catalog VALUES ($1, $2, $3)", eql_arg_text(channel),
			eql_arg_int(entry->stream.id), eql_arg_oid(GetUserId()));
	if (!is_newly_installed())
		wait_for_listener();
	PG_RETURN_VOID();
}

EQL_FUNCTION(eql_unlisten_channel);
Datum
eql_unlisten_channel(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_unlisten()");

	const char *channel = eql_required_text(fcinfo, "channel");

	/* What was sent while the channel was open still counts. */
	if (eql_is_active() && !is_newly_installed())
		wait_for_listener();
	if (!close_channel(channel))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("eql does not listen to channel \"%s\"", channel));
	PG_RETURN_VOID();
}
