/*
 * control.c
 *	  Changes to rules and variables as entries of the journal, and activating a database.
 *
 * A dump holds the rules but neither the journal nor their states, and a copy of a database holds
 * those of another. So rules run only where eql.activation, which is never dumped, has a row with
 * the database's OID. The transaction that writes the row also starts each rule in the journal.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"

#include "pg/attempt.h"
#include "pg/catalog/variables.h"
#include "pg/compat.h"
#include "pg/feeds/feeds.h"
#include "pg/host.h"
#include "pg/journal/clock.h"
#include "pg/journal/control.h"
#include "pg/journal/entry.h"
#include "pg/journal/shelf.h"
#include "pg/sql.h"
#include "pg/worker/status.h"

/* A control record that is sent on the owner's behalf. */
typedef struct Errand
{
	const EqlDefinition *definition;
	EqlEntryKind kind;
} Errand;

EqlTime
eql_active_since(void)
{
	EqlRows rows = EQL_SQL("SELECT min(since) FROM eql.activation WHERE database = $1",
						   eql_arg_oid(MyDatabaseId));

	return eql_get_is_null(&rows, 0, 0) ? 0 : DatumGetInt64(eql_get(&rows, 0, 0));
}

bool
eql_is_active(void)
{
	if (eql_is_producing())
		return true;
	if (eql_shared != NULL && !RecoveryInProgress())
	{
		EqlDatabase *database = eql_database();

		if (EQL_SHARED_GET(database, active))
			return true;
	}
	return eql_active_since() != 0;
}

static void
send_variable(EqlEntryKind kind, const EqlVariable *variable)
{
	const EqlColumn columns[] = {{"name", EQL_TYPE_TEXT}, {"value", variable->type}};
	const EqlDatum event[] = {eql_blob_datum(eql_text(variable->name)), variable->initial};

	eql_produce(kind, &(EqlStream){variable->type, "variable", 2, columns, -1}, event);
}

static void
send_control(EqlEntryKind kind, const EqlDefinition *definition, EqlControl control)
{
	control.version = definition->id;
	control.team = definition->team;
	control.paused = definition->paused;
	eql_produce_control(kind, definition->lineage, control);
}

/* The plan has the values from its registration. Nobody changes these before we commit. */
static void
seed_variables(const EqlPlan *plan)
{
	List *variables = plan->variables.count > 0 ? eql_variables(true) : NIL;
	ListCell *cell;

	foreach(cell, variables)
		EQL_EACH(used, plan->variables)
			if (strcmp(used->name, ((EqlVariable *) lfirst(cell))->name) == 0)
				send_variable(EQL_ENTRY_SEED_VARIABLE, lfirst(cell));
}

void
eql_control_start(const EqlDefinition *definition, const EqlCompiled *compiled, bool warm)
{
	if (!eql_is_active())
		return;
	eql_lookup_send_rows(definition, compiled);
	send_control(EQL_ENTRY_START, definition, (EqlControl){.warm = warm});
}

void
eql_control_resume(const EqlDefinition *definition, const EqlCompiled *compiled, bool skip_backlog)
{
	if (!eql_is_active())
		return;
	seed_variables(compiled->plan);
	eql_lookup_send_rows(definition, compiled);
	send_control(EQL_ENTRY_RESUME, definition, (EqlControl){.skip_backlog = skip_backlog});
}

void
eql_control_pause(const EqlDefinition *definition)
{
	if (eql_is_active())
		send_control(EQL_ENTRY_PAUSE, definition, (EqlControl){});
}

void
eql_control_stop(const EqlDefinition *definition)
{
	if (eql_is_active())
		send_control(EQL_ENTRY_STOP, definition, (EqlControl){});
}

void
eql_control_set(const EqlVariable *variable)
{
	if (eql_is_active())
		send_variable(EQL_ENTRY_VARIABLE, variable);
}

static void
run_errand(void *argument)
{
	const Errand *errand = argument;
	EqlIdentity identity = eql_enter_role(errand->definition->owner);
	EqlHeap *heap = eql_local_heap();
	const EqlCompiled *compiled = eql_definition_compile(heap, errand->definition);

	if (errand->kind == EQL_ENTRY_START)
	{
		seed_variables(compiled->plan);
		eql_control_start(errand->definition, compiled, false);
	}
	else
	{
		eql_set_for_role("lock_timeout", "100ms"); /* this is a worker, with other rules to run */
		eql_control_resume(errand->definition, compiled, true);
	}
	eql_host_destroy(heap->host);
	eql_leave_role(identity);
}

void
eql_control_skip(const EqlDefinition *definition)
{
	const ErrorData *error = eql_attempt(run_errand, &(Errand){definition, EQL_ENTRY_RESUME});

	if (error != NULL)
		ereport(LOG, errmsg("eql rule \"%s\" could not skip its backlog: %s", definition->name,
							error->message));
}

/* A rule that cannot have its seeds must not fail the caller: it starts, and fails by itself. */
static void
start_as_owner(const EqlDefinition *definition)
{
	const ErrorData *error = eql_attempt(run_errand, &(Errand){definition, EQL_ENTRY_START});

	if (error == NULL)
		return;
	if (error->sqlerrcode == ERRCODE_QUERY_CANCELED ||
		error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED ||
		error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE)
		ReThrowError(unconstify(ErrorData *, error));
	send_control(EQL_ENTRY_START, definition, (EqlControl){});
}

void
eql_activate(void)
{
	if (eql_is_active())
		return;

	EqlDatabase *database = eql_database();

	/* With no rules to start, it does no harm if several do this at once, and nobody waits. */
	List *definitions = eql_definitions();

	if (definitions != NIL)
	{
		LockDatabaseObject(RelationRelationId, eql_shelf_oid(0), 0, ExclusiveLock);
		if (eql_is_active())
			return;
		definitions = eql_definitions();
	}
	EQL_SQL("INSERT INTO eql.activation VALUES ($1, $2)", eql_arg_oid(MyDatabaseId),
			eql_arg_bigint(eql_clock_tick(database)));
	eql_produce_nothing();

	ListCell *cell;

	foreach(cell, definitions)
		start_as_owner(lfirst(cell));
}

/* Rules that were restored into a database that was active already. */
static void
start_strays(void)
{
	List *known = eql_rule_statuses();
	Bitmapset *started = NULL;
	ListCell *cell;

	foreach(cell, known)
		started = bms_add_member(started, ((EqlRuleStatus *) lfirst(cell))->lineage);

	List *definitions = eql_definitions();

	foreach(cell, definitions)
		if (!bms_is_member(((EqlDefinition *) lfirst(cell))->lineage, started))
			start_as_owner(lfirst(cell));
}

EQL_FUNCTION(eql_start);

Datum
eql_start(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("eql_start()");
	eql_require_preloaded();
	if (eql_is_active())
		start_strays();
	else
		eql_activate();
	PG_RETURN_VOID();
}
