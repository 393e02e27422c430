/*
 * listener.c
 *	  The process that turns a database's notifications into events.
 *
 * PostgreSQL hands notifications only to a client. So this process stands in for the client's
 * connection while it reads the queue, and is a process of its own so that a busy worker never
 * holds the queue up. It ends when the database has no channel left.
 */
#include "postgres.h"

/* libpq.h would want these libraries' headers, for a struct that is not used here. */
#undef ENABLE_GSS
#undef USE_OPENSSL

#include "access/heapam.h"
#include "access/xact.h"
#include "commands/async.h"
#include "libpq/libpq.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/compat.h"
#include "pg/attempt.h"
#include "pg/catalog/streams.h"
#include "pg/journal/producer.h"
#include "pg/json.h"
#include "pg/process.h"
#include "pg/results/rejected.h"
#include "pg/shared.h"
#include "pg/sql.h"

#define IDLE_MS 2000
#define RETRY_MS 1000

typedef struct Notification
{
	const char *channel;
	const char *payload;
} Notification;

typedef struct Channel
{
	const char *name;
	bool open; /* it may have been closed, or never committed */
	Oid owner;
	int32 stream_id;
	const EqlStream *stream; /* once the owner's right to it has been checked */
} Channel;

/* One payload on its way to events. */
typedef struct Reading
{
	Channel *channel;
	const char *payload;
	Jsonb *json;
	List *events;
} Reading;

static EqlDatabase *database;
static MemoryContext inbox_memory;
static List *inbox; /* of Notification */

/* A NotificationResponse is the sender's pid, the channel and the payload. */
static int
take_message(char type, const char *message, size_t length)
{
	if (type != 'A')
		return 0;

	MemoryContext caller = MemoryContextSwitchTo(inbox_memory);
	Notification *notification = palloc(sizeof(Notification));

	notification->channel = memcpy(palloc(length), message + sizeof(int32), length - sizeof(int32));
	notification->payload = notification->channel + strlen(notification->channel) + 1;
	inbox = lappend(inbox, notification);
	MemoryContextSwitchTo(caller);
	return 0;
}

static void
reset_nothing(void)
{
}

static int
flush_nothing(void)
{
	return 0;
}

static void
receive(void)
{
	static const PQcommMethods connection = {
		.comm_reset = reset_nothing, .flush = flush_nothing, .putmessage = take_message};

	PqCommMethods = &connection;
	whereToSendOutput = DestRemote;

	/* The signal for a notification that has just committed may still be on its way. */
	notifyInterruptPending = true;
	ProcessNotifyInterrupt(false);
	whereToSendOutput = DestNone;
}

/*
 * Listens to the catalog's channels, and returns whether there are any. Uncommitted rows count, so
 * that nothing falls between the commit of eql_listen() and our LISTEN.
 */
static bool
tune_in(void)
{
	bool any = false;
	SnapshotData dirty;

	StartTransactionCommand();
	InitDirtySnapshot(dirty);
	Async_UnlistenAll();

	Relation catalog = try_table_open(eql_own_relation("channel_catalog"), AccessShareLock);

	if (catalog != NULL)
	{
		TableScanDesc scan = table_beginscan(catalog, &dirty, 0, NULL);
		bool isnull;

		for (HeapTuple row; (row = heap_getnext(scan, ForwardScanDirection)) != NULL; any = true)
			Async_Listen(
				NameStr(*DatumGetName(heap_getattr(row, 1, RelationGetDescr(catalog), &isnull))));
		table_endscan(scan);
		table_close(catalog, AccessShareLock);
	}
	CommitTransactionCommand();
	return any;
}

static Channel *
find_channel(List **known, const char *name)
{
	ListCell *cell;

	foreach(cell, *known)
		if (strcmp(((Channel *) lfirst(cell))->name, name) == 0)
			return lfirst(cell);

	EqlRows found = EQL_SQL("SELECT owner, stream FROM eql.channel_catalog WHERE channel = $1",
							eql_arg_text(name));
	Channel *channel = palloc(sizeof(Channel));

	*channel = found.count == 0 ? (Channel){name}
								: (Channel){name, true, DatumGetObjectId(eql_get(&found, 0, 0)),
											DatumGetInt32(eql_get(&found, 0, 1))};
	*known = lappend(*known, channel);
	return channel;
}

static const EqlStream *
stream_of(Channel *channel)
{
	if (channel->stream != NULL)
		return channel->stream;

	const EqlStreamEntry *entry = eql_stream_by_id(channel->stream_id);

	if (entry == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("stream of channel \"%s\" was dropped", channel->name));
	eql_stream_check_privilege(entry, channel->owner, ACL_INSERT);
	return channel->stream = &entry->stream;
}

static void
read_event(Reading *reading, const JsonbValue *object)
{
	const EqlStream *stream = stream_of(reading->channel);
	EqlDatum *event = palloc(sizeof(EqlDatum) * stream->ncolumns);

	if (!eql_json_is_object(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("payload is not a JSON object or an array of objects"));
	eql_row_from_json(stream, object, false, event);
	reading->events = lappend(reading->events, event);
}

static void
read_payload(void *argument)
{
	Reading *reading = argument;

	reading->json =
		DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(reading->payload)));

	const JsonbValue *root = eql_json_value(reading->json);

	if (!eql_json_is_array(root))
		read_event(reading, root);
	else
		for (EqlJsonCursor element = eql_json_open(root); eql_json_next(&element);)
			read_event(reading, &element.value);
}

/* A payload gives all its events or none. */
static void
store_payload(Channel *channel, const char *payload)
{
	Reading reading = {channel, payload};
	const ErrorData *error = eql_attempt(read_payload, &reading);
	ListCell *cell;

	if (error == NULL)
	{
		foreach(cell, reading.events)
			eql_append(channel->stream, lfirst(cell));
		return;
	}

	JsonbValue text = eql_json_string(payload);

	eql_reject(&(EqlRejected){
		.owner = channel->owner,
		.source = channel->name,
		.reason =
			error->detail ? psprintf("%s: %s", error->message, error->detail) : error->message,
		.data = reading.json ? reading.json : JsonbValueToJsonb(&text),
	});
}

static void
store_inbox(void)
{
	List *channels = NIL;
	ListCell *cell;

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());

	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "eql payload", ALLOCSET_DEFAULT_SIZES);

	foreach(cell, inbox)
	{
		const Notification *notification = lfirst(cell);
		Channel *channel = find_channel(&channels, notification->channel);
		MemoryContext caller = MemoryContextSwitchTo(scratch);

		if (channel->open)
			store_payload(channel, notification->payload);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	PopActiveSnapshot();
	CommitTransactionCommand();
}

/* What cannot be stored now, as on a full disk, is kept for the next try. */
static void
try_to_store_inbox(void)
{
	PG_TRY();
	{
		store_inbox();
		inbox = NIL;
		MemoryContextReset(inbox_memory);
	}
	PG_CATCH();
	{
		EmitErrorReport();
		AbortCurrentTransaction();
		MemoryContextSwitchTo(TopMemoryContext);
		FlushErrorState();
	}
	PG_END_TRY();
}

static void
leave_seat(int code, Datum unused)
{
	EQL_SHARED_SET(database, listener.latch, NULL);
	ConditionVariableBroadcast(&database->progressed);
}

/* Two may have been started at once. */
static bool
take_seat(void)
{
	SpinLockAcquire(&database->mutex);

	bool vacant = database->listener.latch == NULL;

	if (vacant)
		database->listener.latch = MyLatch;
	SpinLockRelease(&database->mutex);
	if (vacant)
		before_shmem_exit(leave_seat, 0);
	return vacant;
}

/* Returns false when there is nothing more to listen to. */
static bool
serve(bool retune)
{
	uint64 ticket = EQL_SHARED_GET(database, listener.asked);
	bool asked = ticket != EQL_SHARED_GET(database, listener.answered);

	if ((asked || retune) && !tune_in())
		return false;
	receive();
	if (inbox != NIL)
		try_to_store_inbox();
	if (asked && inbox == NIL)
	{
		EQL_SHARED_SET(database, listener.answered, ticket);
		ConditionVariableBroadcast(&database->progressed);
	}
	return true;
}

extern PGDLLEXPORT void eql_listener_main(Datum database_oid);
void
eql_listener_main(Datum database_oid)
{
	pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(database_oid), InvalidOid,
											  BGWORKER_BYPASS_ALLOWCONN);
	SetConfigOption("client_encoding", GetDatabaseEncodingName(), PGC_USERSET, PGC_S_OVERRIDE);
	eql_override_settings();
	inbox_memory = AllocSetContextCreate(TopMemoryContext, "eql inbox", ALLOCSET_DEFAULT_SIZES);
	database = eql_shared_database(MyDatabaseId, true);
	if (!take_seat())
		return;
	pgstat_report_activity(STATE_IDLE, "turning notifications into events");

	for (bool retune = true;;)
	{
		/* One more round stores what was sent before the request to stop. */
		bool last = ShutdownRequestPending || !eql_enabled;

		if (!serve(retune) || last)
			return;
		retune = WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						   inbox != NIL ? RETRY_MS : IDLE_MS, PG_WAIT_EXTENSION) &
				 WL_TIMEOUT;
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
	}
}
