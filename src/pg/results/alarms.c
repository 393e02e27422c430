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
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "pg/compat.h"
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

/* In these statements $1 is the lineage, $2 the key and $3 an instant. */
#define IS_ACTIVE                                                                                  \
	"lineage = $1 AND hashtext(key) = hashtext($2) AND key = $2 AND cleared_at IS NULL"
#define IS_SHELVED                                                                                 \
	"EXISTS (SELECT FROM eql.shelf WHERE lineage = $1 AND key IN ('', $2) AND until > $3)"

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

void
eql_alarms_record(const EqlDefinition *definition, EqlTime at, const EqlDatum *row)
{
	EqlArgument lineage = eql_arg_int(definition->lineage);
	EqlArgument key =
		eql_is_null(row[KEY].value) ? eql_arg_text("") : datum_argument(row[KEY], EQL_TYPE_TEXT);
	EqlArgument value = datum_argument(row[VALUE], EQL_TYPE_FLOAT);

	/* Shelves are timed by the wall, whatever the events say. */
	EqlArgument wall = time_argument(
		definition->event_clock ? eql_time_from_timestamp(GetCurrentTimestamp()) : at);
	EqlRows changed;

	/* A raise from the backlog of a rule that has since ended would never be cleared. */
	if (is_raise(row))
		changed = EQL_SQL(
			"INSERT INTO eql.alarm_log"
			" (lineage, key, shelved, raised_at, value, message, name, owner, priority, cleared_at)"
			" SELECT $1, $2, " IS_SHELVED ", $4, $5, $6, $7, $8, $9, CASE WHEN NOT EXISTS ("
			"  SELECT FROM eql.rule_catalog WHERE name = $7 AND lineage = $1 AND is_alarm AND NOT ended"
			" ) THEN $4 END"
			" WHERE NOT EXISTS (SELECT FROM eql.alarm_log WHERE " IS_ACTIVE ")"
			" RETURNING shelved, " DESCRIBE("raise", "value"),
			lineage, key, wall, time_argument(at), value,
			datum_argument(row[MESSAGE], EQL_TYPE_TEXT), eql_arg_text(definition->name),
			eql_arg_oid(definition->owner), eql_arg_text(definition->priority));
	else
		changed =
			EQL_SQL("UPDATE eql.alarm_log SET cleared_at = $4, shelved = shelved OR " IS_SHELVED
					" WHERE " IS_ACTIVE " RETURNING " IS_SHELVED ", " DESCRIBE("clear", "$5"),
					lineage, key, wall, time_argument(at), value);

	if (definition->notify != NULL && changed.count > 0 && !DatumGetBool(eql_get(&changed, 0, 0)))
		eql_queue_notification(definition->notify,
							   notification(definition, at, eql_get(&changed, 0, 1)));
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
