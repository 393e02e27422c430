/*
 * announce.c
 *	  Notifications and log lines that wait for their transaction to commit.
 *
 * NOTIFY holds a cluster-wide lock through its commit, and fails that commit when the queue is
 * full. So it gets a transaction of its own, which writes no WAL and whose loss loses no row.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/async.h"
#include "commands/sequence.h"
#include "mb/pg_wchar.h"
#include "utils/fmgrprotos.h"
#include "utils/json.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/compat.h"
#include "pg/convert.h"
#include "pg/json.h"
#include "pg/results/announce.h"
#include "pg/results/results.h"
#include "pg/sql.h"

/* As in async.c, which does not export it. */
#define PAYLOAD_LIMIT (BLCKSZ - NAMEDATALEN - 128)

/* Past this share of the queue, the rest is left to the server's other users of NOTIFY. */
#define QUEUE_SHARE 0.5

typedef struct Announcement
{
	SubTransactionId made_in;
	const char *channel; /* NULL for the log */
	const char *text;
} Announcement;

static MemoryContext memory;
static List *pending;
static int committed; /* how many of them */

char *
eql_notification(const char *rule, int64 seq, EqlTime at, Jsonb *data)
{
	if (seq == 0)
		seq = nextval_internal(eql_own_relation("notification_seq"), false);

	StringInfoData payload;
	Datum time = TimestampTzGetDatum(eql_time_to_timestamp(at));

	initStringInfo(&payload);
	appendStringInfoString(&payload, "{\"rule\": ");
	escape_json(&payload, rule);
	appendStringInfo(&payload, ", \"seq\": " INT64_FORMAT ", \"emitted_at\": \"%s\"", seq,
					 JsonEncodeDateTime(NULL, time, TIMESTAMPTZOID, NULL));

	int head = payload.len;

	appendStringInfoString(&payload, ", \"data\": ");
	JsonbToCString(&payload, &data->root, VARSIZE(data));
	if (payload.len + 1 >= PAYLOAD_LIMIT)
		payload.len = head;
	appendStringInfoChar(&payload, '}');
	return payload.data;
}

static void
end_transaction(XactEvent event, void *unused)
{
	if (event == XACT_EVENT_COMMIT)
		committed = list_length(pending);
	else if (event == XACT_EVENT_ABORT)
		pending = list_truncate(pending, committed);
}

static void
end_subtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *unused)
{
	if (event != SUBXACT_EVENT_ABORT_SUB)
		return;
	while (list_length(pending) > committed && ((Announcement *) llast(pending))->made_in >= id)
		pending = list_delete_last(pending);
}

static void
queue(const char *channel, const char *text)
{
	if (memory == NULL)
	{
		memory =
			AllocSetContextCreate(TopMemoryContext, "eql announcements", ALLOCSET_DEFAULT_SIZES);
		RegisterXactCallback(end_transaction, NULL);
		RegisterSubXactCallback(end_subtransaction, NULL);
	}

	MemoryContext caller = MemoryContextSwitchTo(memory);
	Announcement *announcement = palloc(sizeof(Announcement));

	*announcement = (Announcement){GetCurrentSubTransactionId(), NULL, pstrdup(text)};

	/* LISTEN cuts a long name in the same way. */
	if (channel != NULL)
		announcement->channel =
			pnstrdup(channel, pg_mbcliplen(channel, (int) strlen(channel), NAMEDATALEN - 1));
	pending = lappend(pending, announcement);
	MemoryContextSwitchTo(caller);
}

void
eql_queue_notification(const char *channel, const char *payload)
{
	queue(channel, payload);
}

void
eql_announce_row(const EqlDefinition *definition, const EqlOutput *output, const EqlHeldRow *row)
{
	if (!eql_is_announced(definition, output, row->channel))
		return;

	Jsonb *data = eql_row_to_jsonb(row->shape, row->values);
	const char *channel = eql_text_to_cstring(row->channel);
	const char *payload = eql_notification(definition->name, row->seq, row->at, data);

	if (definition->notify != NULL && strcmp(definition->notify, channel) != 0)
		queue(definition->notify, payload);
	if (channel[0] != '\0')
		queue(channel, payload);
	if (output->logged)
		queue(NULL,
			  psprintf("eql rule \"%s\", %s: %s", definition->name, eql_from_utf8(output->name),
					   JsonbToCString(NULL, &data->root, VARSIZE(data))));
}

static bool
queue_has_room(void)
{
	static bool warned;
	LOCAL_FCINFO(call, 0);

	InitFunctionCallInfoData(*call, NULL, 0, InvalidOid, NULL, NULL);

	bool room = DatumGetFloat8(pg_notification_queue_usage(call)) < QUEUE_SHARE;

	if (!room && !warned)
		ereport(
			WARNING, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
			errmsg("eql has stopped sending notifications because the NOTIFY queue is half full"),
			errdetail("Result tables are still written."),
			errhint("End the listening session that is not reading its notifications."));
	warned = !room;
	return room;
}

static void
send_all(List *announcements)
{
	ListCell *cell;

	StartTransactionCommand();

	bool room = queue_has_room();

	foreach(cell, announcements)
	{
		const Announcement *announcement = lfirst(cell);

		if (announcement->channel == NULL)
			ereport(LOG, errmsg_internal("%s", announcement->text), errhidestmt(true),
					errhidecontext(true));
		else if (room)
			Async_Notify(announcement->channel, announcement->text);
	}
	CommitTransactionCommand();
}

void
eql_announce(void)
{
	if (memory == NULL)
		return;

	MemoryContext caller = CurrentMemoryContext;

	PG_TRY();
	{
		if (pending != NIL)
			send_all(pending);
	}
	PG_CATCH();
	{
		EmitErrorReport();
		AbortCurrentTransaction();
		FlushErrorState();
	}
	PG_END_TRY();
	pending = NIL;
	committed = 0;
	MemoryContextReset(memory);
	MemoryContextSwitchTo(caller);
}
