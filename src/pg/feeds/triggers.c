/*
 * triggers.c
 *	  The triggers that eql puts on users' tables, and the event trigger that watches those tables.
 */
#include "postgres.h"

#include "commands/event_trigger.h"
#include "utils/lsyscache.h"

#include "pg/compat.h"
#include "pg/attempt.h"
#include "pg/feeds/triggers.h"
#include "pg/sql.h"

void
eql_add_trigger(Oid table, const char *name, const char *events, const char *action)
{
	EqlIdentity identity = eql_enter_extension_owner();

	eql_utility("CREATE OR REPLACE TRIGGER %s AFTER %s ON %s %s", name, events,
				eql_qualified_name(table), action);
	eql_utility("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", eql_qualified_name(table), name);
	eql_leave_role(identity);
}

void
eql_drop_trigger(Oid table, const char *name)
{
	if (!OidIsValid(get_trigger_oid(table, name, true)))
		return;

	EqlIdentity identity = eql_enter_extension_owner();

	eql_utility("DROP TRIGGER %s ON %s", name, eql_qualified_name(table));
	eql_leave_role(identity);
}

void
eql_refuse_row_security(Oid table)
{
	EqlRows secured =
		EQL_SQL("SELECT FROM pg_class WHERE oid = $1 AND relrowsecurity", eql_arg_oid(table));

	if (secured.count > 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("table \"%s\" has row-level security, so eql cannot read it",
					   get_rel_name(table)),
				errdetail("Rules would see the rows that its policies hide."));
}

EQL_FUNCTION(eql_watch_tables);
Datum
eql_watch_tables(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function can only be called as an event trigger"));

	bool altered = ((EventTriggerData *) fcinfo->context)->tag == CMDTAG_ALTER_TABLE;
	EqlRows tables =
		EQL_SQL("SELECT DISTINCT objid FROM pg_event_trigger_ddl_commands()"
				" WHERE classid = 'pg_class'::regclass AND ("
				"  EXISTS (SELECT FROM eql.attachment_catalog WHERE follow IS NOT NULL) OR"
				"  EXISTS (SELECT FROM eql.lookup_catalog))");

	for (int i = 0; i < tables.count; i++)
	{
		if (altered)
			eql_lookup_altered(DatumGetObjectId(eql_get(&tables, i, 0)));
		else
			eql_follow_table(DatumGetObjectId(eql_get(&tables, i, 0)));
	}
	PG_RETURN_VOID();
}
