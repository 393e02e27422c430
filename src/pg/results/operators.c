/*
 * operators.c
 *	  What operators do to alarms: eql_acknowledge() and eql_shelve().
 *
 * PUBLIC may call both, so that an alarm's owner needs no grant. For other roles' alarms it takes
 * EXECUTE on the function, granted by name.
 */
#include "postgres.h"

#include "commands/async.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "pg/compat.h"
#include "pg/catalog/arguments.h"
#include "pg/convert.h"
#include "pg/journal/producer.h"
#include "pg/results/alarms.h"
#include "pg/results/announce.h"
#include "pg/sql.h"

static void
check_operator(FunctionCallInfo call, Oid owner)
{
	Oid function = call->flinfo->fn_oid;

	if (!has_privs_of_role(GetUserId(), owner) &&
		EQL_SQL(
			"SELECT FROM pg_proc WHERE oid = $1 AND eql.is_granted_by_name($2, proacl, 'EXECUTE')",
			eql_arg_oid(function), eql_arg_text(GetUserNameFromId(GetUserId(), false)))
				.count == 0)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for another role's alarm"),
				errhint("Ask for GRANT EXECUTE ON FUNCTION %s TO %s.", get_func_name(function),
						quote_identifier(GetUserNameFromId(GetUserId(), false))));
}

/* An operator's action is announced by the operator's own transaction. */
static void
announce_action(const EqlDefinition *definition, Datum description)
{
	if (definition->notify != NULL)
		Async_Notify(definition->notify,
					 eql_notification(definition->name, 0,
									  eql_time_from_timestamp(GetCurrentTimestamp()),
									  DatumGetJsonbP(description)));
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

#define ACKNOWLEDGEMENT EQL_DESCRIBE_ALARM("acknowledge", "value")

/* What eql_acknowledge() reads of an alarm. */
enum
{
	NAME,
	KEY,
	LINEAGE,
	OWNER,
	IS_ACTIVE,
	WAS_SHELVED,
	DESCRIPTION,
};

EQL_FUNCTION(eql_acknowledge);
Datum
eql_acknowledge(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_acknowledge()");

	EqlArgument id = eql_arg(INT8OID, eql_required(fcinfo, "id"));
	EqlArgument note = {TEXTOID, PG_GETARG_DATUM(1), PG_ARGISNULL(1)};
	EqlRows alarm =
		EQL_SQL("SELECT name, key, lineage, owner, cleared_at IS NULL, shelved, " ACKNOWLEDGEMENT
				" FROM eql.alarm_log WHERE id = $1",
				id);

	if (alarm.count == 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("there is no alarm with id " INT64_FORMAT, DatumGetInt64(id.value)));
	check_operator(fcinfo, DatumGetObjectId(eql_get(&alarm, 0, OWNER)));

	bool first =
		EQL_SQL("INSERT INTO eql.acknowledgement_log VALUES ($1, clock_timestamp(), $2, $3)"
				" ON CONFLICT DO NOTHING",
				id, eql_arg_text(GetUserNameFromId(GetUserId(), false)), note)
			.count > 0;
	const EqlDefinition *definition = eql_definition_by_name(eql_get_text(&alarm, 0, NAME), false);

	if (definition == NULL || definition->lineage != DatumGetInt32(eql_get(&alarm, 0, LINEAGE)))
		PG_RETURN_BOOL(first);

	/* Sent again if the alarm is still active: a paused rule did not see the first. */
	if (definition->alarm.raise == NULL && DatumGetBool(eql_get(&alarm, 0, IS_ACTIVE)))
		send_acknowledgement(definition->name, eql_get_text(&alarm, 0, KEY));
	if (first && !DatumGetBool(eql_get(&alarm, 0, WAS_SHELVED)))
		announce_action(definition, eql_get(&alarm, 0, DESCRIPTION));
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
	check_operator(fcinfo, definition->owner);

	EQL_SQL("DELETE FROM eql.shelf WHERE (lineage, key) IN ("
			" SELECT lineage, key FROM eql.shelf WHERE until < now() - interval '1 day'"
			" FOR UPDATE SKIP LOCKED)");

	EqlRows shelf =
		EQL_SQL("INSERT INTO eql.shelf VALUES ($1, $2, $3)"
				" ON CONFLICT (lineage, key) DO UPDATE SET until = excluded.until"
				" RETURNING jsonb_build_object('key', key, 'change', 'shelve', 'until', until)",
				eql_arg_int(definition->lineage),
				PG_ARGISNULL(1) ? eql_arg_text("") : eql_arg(TEXTOID, PG_GETARG_DATUM(1)),
				eql_arg_time(until));

	announce_action(definition, eql_get(&shelf, 0, 0));
	PG_RETURN_TIMESTAMPTZ(eql_time_to_timestamp(until));
}
