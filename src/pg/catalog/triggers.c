/*
 * triggers.c
 *	  The triggers that keep dropped relations, and other databases' rows, out of the catalog.
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "replication/logicalworker.h"

#include "pg/compat.h"
#include "pg/sql.h"

/*
 * The sql_drop trigger. A dump would write a dropped table as its bare OID, which could be another
 * table's after a restore; so that becomes one that no table has.
 */
EQL_FUNCTION(eql_forget_dropped);
Datum
eql_forget_dropped(PG_FUNCTION_ARGS)
{
	EqlRows dropped = EQL_SQL("SELECT objid FROM pg_event_trigger_dropped_objects()"
							  " WHERE object_type IN ('table', 'view') AND NOT is_temporary");

	for (int i = 0; i < dropped.count; i++)
	{
		EqlArgument relation = eql_arg(REGCLASSOID, eql_get(&dropped, i, 0));

		EQL_SQL("DELETE FROM eql.stream_catalog WHERE relation = $1", relation);
		EQL_SQL("UPDATE eql.rule_catalog SET results = array_replace(results, $1, 1::regclass)"
				" WHERE results @> ARRAY[$1]",
				relation);
	}
	PG_RETURN_VOID();
}

/* A BEFORE ROW trigger. It fires in any session that plays the replica, as some restores do. */
EQL_FUNCTION(eql_ignore_replicated);
Datum
eql_ignore_replicated(PG_FUNCTION_ARGS)
{
	const TriggerData *trigger = (TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo) || IsLogicalWorker())
		return PointerGetDatum(NULL);
	return PointerGetDatum(TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? trigger->tg_newtuple
																	  : trigger->tg_trigtuple);
}
