/*
 * alarms.c
 *	  The record of alarms, and the operators' calls on it.
 *
 * Workers write eql.alarm_log, in the transaction that commits their progress. Operators write only
 * eql.acknowledgement_log and eql.shelf, so that neither ever waits for the other. Alarms belong to
 * a rule's lineage, and so last through "replace".
 */
#include "postgres.h"

#include "commands/async.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/compat.h"
#include "pg/attempt.h"
#include "pg/catalog/arguments.h"
#include "pg/convert.h"
#include "pg/journal/producer.h"
#include "pg/results/alarms.h"
#include "pg/results/announce.h"
#include "pg/results/results.h"
#include "pg/sql.h"

/* The columns of an alarm's output. */
enum
{
	KEY,
	CHANGE,
	MESSAGE,
	VALUE,
};

/*
 * What a flush has made of a key. The index entries of alarms that it has cleared stay until it
 * commits, so searching them for each change would be quadratic for a key that chatters.
 */
typedef struct KeyState
{
	EqlText key;
	int64 active; /* the id of its active alarm, 0 for none, or UNKNOWN */
} KeyState;

#define UNKNOWN (-1)

/* In these, $1 is the lineage, $2 the key, $3 its KeyState's "active" and $4 the wall clock. */
#define ACTIVE_ID                                                                                  \
	"coalesce(nullif($3, -1), (SELECT id FROM eql.alarm_log WHERE lineage = $1"                    \
	" AND hashtext(key) = hashtext($2) AND key = $2 AND cleared_at IS NULL LIMIT 1), 0)"
#define IS_SHELVED                                                                                 \
	"EXISTS (SELECT FROM eql.shelf WHERE lineage = $1 AND key IN ('', $2) AND until > $4)"

#define DESCRIBE(change, value)                                                                    \
	"jsonb_build_object('id', id, 'key', key, 'change', '" change "', 'priority', priority,"       \
	" 'message', message, 'value', " value ")"

static bool
is_raise(const EqlDatum *row)
{
	return eql_text_equal(eql_datum_text(row[CHANGE]), eql_text("raise"));
}

static EqlArgument
time_argument(EqlTime time)
{
	return eql_arg(TIMESTAMPTZOID, TimestampTzGetDatum(eql_time_to_timestamp(time)));
}

static EqlArgument
datum_argument(EqlDatum datum, EqlType type)
{
	EqlArgument argument = {eql_type_oid(type)};

	argument.value = eql_datum_to_sql(datum, type, &argument.isnull);
	return argument;
}

static char *
notification(const EqlDefinition *definition, EqlTime at, Datum description)
{
	return eql_notification(definition->name, eql_next_notification_seq(), at,
							DatumGetJsonbP(description));
}

/* Returns no row if nothing changed; else the active id, whether it is shelved, and the change. */
static EqlRows
record_change(const EqlDefinition *definition, const KeyState *state, const EqlHeldRow *row)
{
	EqlArgument lineage = eql_arg_int(definition->lineage);
	EqlArgument key = datum_argument(eql_blob_datum(state->key), EQL_TYPE_TEXT);
	EqlArgument active = eql_arg_bigint(state->active);
	EqlArgument at = time_argument(row->at);
	EqlArgument value = datum_argument(row->values[VALUE], EQL_TYPE_FLOAT);

	/* Shelves are timed by the wall, whatever the events say. */
	EqlArgument wall = definition->event_clock
						   ? eql_arg(TIMESTAMPTZOID, TimestampTzGetDatum(GetCurrentTimestamp()))
						   : at;

	if (!is_raise(row->values))
		return EQL_SQL("UPDATE eql.alarm_log SET cleared_at = $5, shelved = shelved OR " IS_SHELVED
					   " WHERE id = " ACTIVE_ID " AND cleared_at IS NULL"
					   " RETURNING 0::bigint, " IS_SHELVED ", " DESCRIBE("clear", "$6"),
					   lineage, key, active, wall, at, value);

	/* A raise from the backlog of a rule that has since ended would never be cleared. */
	return EQL_SQL(
		"INSERT INTO eql.alarm_log"
		" (lineage, key, shelved, raised_at, value, message, name, owner, priority, cleared_at)"
		" SELECT $1, $2, " IS_SHELVED ", $5, $6, $7, $8, $9, $10, CASE WHEN NOT EXISTS ("
		"  SELECT FROM eql.rule_catalog WHERE name = $8 AND lineage = $1 AND NOT ended"
		" ) THEN $5 END"
		" WHERE " ACTIVE_ID " = 0"
		" RETURNING id, shelved, " DESCRIBE("raise", "value"),
		lineage, key, active, wall, at, value, datum_argument(row->values[MESSAGE], EQL_TYPE_TEXT),
		eql_arg_text(definition->name), eql_arg_oid(definition->owner),
		eql_arg_text(definition->priority));
}

static uint32
hash_key(const void *key, Size size)
{
	const EqlText *text = key;

	return hash_bytes((const unsigned char *) text->bytes, (int) text->length);
}

static int
compare_keys(const void *a, const void *b, Size size)
{
	return eql_text_compare(*(const EqlText *) a, *(const EqlText *) b);
}

static void
record_row(const EqlDefinition *definition, HTAB *states, const EqlHeldRow *row)
{
	EqlText key =
		eql_is_null(row->values[KEY].value) ? eql_text("") : eql_datum_text(row->values[KEY]);
	bool known;
	KeyState *state = hash_search(states, &key, HASH_ENTER, &known);

	if (!known)
		state->active = UNKNOWN;

	EqlRows changed = record_change(definition, state, row);

	if (changed.count == 0)
		return;
	state->active = DatumGetInt64(eql_get(&changed, 0, 0));
	if (definition->notify != NULL && !DatumGetBool(eql_get(&changed, 0, 1)))
		eql_queue_notification(definition->notify,
							   notification(definition, row->at, eql_get(&changed, 0, 2)));
}

void
eql_alarms_record(const EqlDefinition *definition, const EqlList *rows)
{
	HASHCTL options = {.keysize = sizeof(EqlText),
					   .entrysize = sizeof(KeyState),
					   .hash = hash_key,
					   .match = compare_keys,
					   .hcxt = CurrentMemoryContext};
	HTAB *states = hash_create("eql alarm keys", 16, &options,
							   HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "eql alarm change", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	/* The plans are kept, and one made while the record was short must do when it is long. */
	eql_set_for_role("enable_seqscan", "off");
	EQL_LIST_EACH(EqlHeldRow, row, link, rows)
	{
		record_row(definition, states, row);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
}

bool
eql_alarm_event(EqlText name, EqlText priority, const EqlRow *row, EqlDatum *event)
{
	if (!is_raise(row->values))
		return false;

	/* tag_id, alarm_band, value, threshold, priority, band_message, ts */
	const EqlDatum columns[EQL_ALARM_EVENT_COLUMNS] = {
		row->values[KEY],
		eql_blob_datum(name),
		row->values[VALUE],
		eql_scalar_datum(EQL_NULL),
		eql_blob_datum(priority),
		row->values[MESSAGE],
		eql_scalar_datum(eql_int(row->at)),
	};

	memcpy(event, columns, sizeof(columns));
	return true;
}

void
eql_alarms_restore(const EqlDefinition *definition, EqlRule *rule)
{
	EqlRows active =
		EQL_SQL("SELECT key FROM eql.alarm_log WHERE lineage = $1 AND cleared_at IS NULL",
				eql_arg_int(definition->lineage));

	EqlText *keys = palloc(sizeof(EqlText) * active.count);

	for (int i = 0; i < active.count; i++)
		keys[i] = eql_text(eql_to_utf8(eql_get_text(&active, i, 0)));
	eql_rule_set_alarms(rule, keys, active.count);
}

void
eql_alarms_expire(const EqlDefinition *definition, EqlTime before)
{
	EQL_SQL("WITH gone AS (DELETE FROM eql.alarm_log WHERE id = ANY (ARRAY("
			"  SELECT id FROM eql.alarm_log WHERE lineage = $1 AND cleared_at < $2 LIMIT 10000"
			" )) RETURNING id)"
			" DELETE FROM eql.acknowledgement_log WHERE id = ANY (ARRAY(TABLE gone))",
			eql_arg_int(definition->lineage), time_argument(before));
}

void
eql_alarms_end(const EqlDefinition *definition, bool drop)
{
	EqlArgument lineage = eql_arg_int(definition->lineage);

	EQL_SQL("DELETE FROM eql.shelf WHERE lineage = $1", lineage);
	if (drop)
		EQL_SQL("WITH gone AS (DELETE FROM eql.alarm_log WHERE lineage = $1 RETURNING id)"
				" DELETE FROM eql.acknowledgement_log WHERE id IN (TABLE gone)",
				lineage);
	else
		EQL_SQL("UPDATE eql.alarm_log SET cleared_at = greatest(raised_at, clock_timestamp())"
				" WHERE lineage = $1 AND cleared_at IS NULL",
				lineage);
}

void
eql_alarms_hand_over(Oid role, Oid heir)
{
	EQL_SQL("UPDATE eql.alarm_log SET owner = $2 WHERE owner = $1", eql_arg_oid(role),
			eql_arg_oid(OidIsValid(heir) ? heir : eql_extension_owner()));
}

/* An operator's action is announced by the operator's own transaction. */
static void
announce_action(const EqlDefinition *definition, Datum description)
{
	if (definition->notify != NULL)
		Async_Notify(
			definition->notify,
			notification(definition, eql_time_from_timestamp(GetCurrentTimestamp()), description));
}

static void
send_acknowledgement(const char *name, const char *key)
{
	EqlDatum event[] = {
		eql_blob_datum(eql_text(eql_to_utf8(key))),
		eql_blob_datum(eql_text(eql_to_utf8(name))),
	};

	eql_append(eql_builtin_stream(EQL_STREAM_ACKNOWLEDGEMENT), event);
}

EQL_FUNCTION(eql_acknowledge);
Datum
eql_acknowledge(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_acknowledge()");

	EqlArgument id = eql_arg(INT8OID, eql_required(fcinfo, "id"));
	EqlArgument note = {TEXTOID, PG_GETARG_DATUM(1), PG_ARGISNULL(1)};
	EqlRows alarm = EQL_SQL("SELECT name, key, lineage, cleared_at IS NULL, shelved, " DESCRIBE(
								"acknowledge", "value") " FROM eql.alarm_log WHERE id = $1",
							id);

	if (alarm.count == 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("there is no alarm with id " INT64_FORMAT, DatumGetInt64(id.value)));

	bool first =
		EQL_SQL("INSERT INTO eql.acknowledgement_log VALUES ($1, clock_timestamp(), $2, $3)"
				" ON CONFLICT DO NOTHING",
				id, eql_arg_text(GetUserNameFromId(GetUserId(), false)), note)
			.count > 0;
	const EqlDefinition *definition = eql_definition_by_name(eql_get_text(&alarm, 0, 0), false);

	if (definition == NULL || definition->lineage != DatumGetInt32(eql_get(&alarm, 0, 2)))
		PG_RETURN_BOOL(first);

	/* Sent again if the alarm is still active: a paused rule did not see the first. */
	if (definition->alarm.raise == NULL && DatumGetBool(eql_get(&alarm, 0, 3)))
		send_acknowledgement(definition->name, eql_get_text(&alarm, 0, 1));
	if (first && !DatumGetBool(eql_get(&alarm, 0, 4)))
		announce_action(definition, eql_get(&alarm, 0, 5));
	PG_RETURN_BOOL(first);
}

EQL_FUNCTION(eql_shelve);
Datum
eql_shelve(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_shelve()");

	const char *name = eql_required_text(fcinfo, "name");
	const EqlDefinition *definition = eql_definition_by_name(name, false);
	EqlTime duration =
		eql_duration_from_interval(DatumGetIntervalP(eql_required(fcinfo, "duration")), "duration");
	EqlTime until = eql_time_from_timestamp(GetCurrentTimestamp()) + duration;

	if (definition == NULL || !definition->is_alarm)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("alarm \"%s\" does not exist", name));

	EQL_SQL("DELETE FROM eql.shelf WHERE (lineage, key) IN ("
			" SELECT lineage, key FROM eql.shelf WHERE until < now() - interval '1 day'"
			" FOR UPDATE SKIP LOCKED)");

	EqlRows shelf =
		EQL_SQL("INSERT INTO eql.shelf VALUES ($1, $2, $3)"
				" ON CONFLICT (lineage, key) DO UPDATE SET until = excluded.until"
				" RETURNING jsonb_build_object('key', key, 'change', 'shelve', 'until', until)",
				eql_arg_int(definition->lineage),
				PG_ARGISNULL(1) ? eql_arg_text("") : eql_arg(TEXTOID, PG_GETARG_DATUM(1)),
				time_argument(until));

	announce_action(definition, eql_get(&shelf, 0, 0));
	PG_RETURN_TIMESTAMPTZ(eql_time_to_timestamp(until));
}
