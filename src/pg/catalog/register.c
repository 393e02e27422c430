/*
 * register.c
 *	  eql_register(), eql_alarm() and eql_instantiate().
 *
 * All three check a definition, make its tables, store it and put its start in the journal, in the
 * caller's transaction. They do so as the rule's owner, who may be a lesser role than the caller.
 */
#include "postgres.h"

#include "funcapi.h"

#include "pg/compat.h"
#include "pg/attempt.h"
#include "pg/catalog/arguments.h"
#include "pg/catalog/declare.h"
#include "pg/catalog/privileges.h"
#include "pg/feeds/feeds.h"
#include "pg/host.h"
#include "pg/journal/control.h"
#include "pg/journal/store.h"
#include "pg/results/results.h"
#include "pg/sql.h"

static void
check_name(const char *name)
{
	if (name[0] == '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME), errmsg("rule name must not be empty"));
	if (strlen(name) >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_NAME_TOO_LONG), errmsg("rule name \"%s\" is too long", name),
				errdetail("A name has at most %d bytes.", NAMEDATALEN - 1));
}

static void
note_streams(EqlDefinition *definition, const EqlCompiled *compiled)
{
	definition->reads = NIL;
	definition->writes = definition->is_alarm ? list_make1_int(EQL_STREAM_ALARM) : NIL;
	EQL_EACH(read, compiled->reads)
		if ((*read)->id > 0)
			definition->reads = list_append_unique_int(definition->reads, (*read)->id);
	EQL_EACH(output, compiled->plan->outputs)
		if (!output->hidden && output->stream && output->stream->id > 0)
			definition->writes = list_append_unique_int(definition->writes, output->stream->id);
}

/*
 * Within one text the compiler has refused loops. Between rules, one waits for those that feed it,
 * so a rule must not be among its own, whichever of its statements are involved.
 */
static void
refuse_loop(const EqlDefinition *definition)
{
	if (definition->is_alarm && list_member_int(definition->reads, EQL_STREAM_ALARM))
		ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
				errmsg("alarm \"%s\" would make a loop", definition->name),
				errdetail("It reads the Alarm stream, on which each of its raises is an event."));
	eql_lock_declarations();

	/* OFFSET keeps the planner from walking the index of all rules that have not ended. */
	EqlRows loop = EQL_SQL(
		"WITH RECURSIVE fed (name, writes) AS (SELECT NULL COLLATE \"C\", $1"
		" UNION SELECT r.name, r.writes FROM fed, LATERAL (SELECT * FROM eql.rule_catalog"
		" WHERE reads && fed.writes AND writes <> '{}' OFFSET 0) r"
		" WHERE NOT r.ended AND NOT r.is_template)"
		" SELECT name FROM fed WHERE name IS NOT NULL AND writes && $2 LIMIT 1",
		eql_arg_list(INT4OID, definition->writes), eql_arg_list(INT4OID, definition->reads));

	if (loop.count > 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
				errmsg("rule \"%s\" would make a loop", definition->name),
				errdetail("Its rows lead to rule \"%s\", which writes a stream that it reads.",
						  eql_get_text(&loop, 0, 0)));
}

static const EqlCompiled *
check_rule(EqlHeap *heap, EqlDefinition *definition)
{
	const EqlCompiled *compiled = eql_declare(heap, definition);

	eql_definition_verify(heap, definition, compiled);
	definition->is_template = compiled->is_template;
	note_streams(definition, compiled);
	eql_definition_check_privileges(definition);
	if (definition->writes != NIL)
		refuse_loop(definition);
	return compiled;
}

static const char *
key_of(const EqlDefinition *definition)
{
	return definition->alarm.key ? definition->alarm.key : "";
}

static void
check_replaceable(const EqlDefinition *definition, const EqlDefinition *old)
{
	if (definition->template != old->template)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot replace \"%s\", which is an instance", old->name),
				errhint("Replace its template, or unregister it first."));
	if (definition->is_alarm != old->is_alarm || definition->is_template != old->is_template)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot replace \"%s\" with a rule of another kind", old->name),
				errdetail("An alarm stays an alarm, and a template a template."),
				errhint("Unregister it first."));
	if (pg_strcasecmp(key_of(definition), key_of(old)) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot change the key of alarm \"%s\"", old->name),
				errdetail("Nothing would clear the alarms that are active under the old key."),
				errhint("Give the same key again, or unregister the alarm first."));
}

/* The old version, if any, is locked. */
static void
start_version(EqlDefinition *definition, EqlDefinition *old, bool warm)
{
	EqlHeap *heap = eql_local_heap();

	eql_activate();
	if (old != NULL)
	{
		definition->lineage = old->lineage;
		definition->owner = old->owner;
		definition->paused = old->paused;
		old->ended = true;
		eql_definition_update(old);
	}

	EqlIdentity identity = eql_enter_role(definition->owner);
	const EqlCompiled *compiled = check_rule(heap, definition);

	if (old != NULL)
		check_replaceable(definition, old);
	eql_definition_assign_id(definition);
	if (definition->template == 0)
	{
		eql_definition_report_notices(definition, compiled);
		definition->results = eql_results_prepare(definition, compiled->plan, old);
	}
	eql_definition_insert(definition);
	if (!definition->is_template)
		eql_control_start(definition, compiled, warm);
	if (old != NULL)
		eql_lookup_release(old);
	if (old != NULL && old->is_template)
		eql_definition_forget(old->id);
	eql_leave_role(identity);
	eql_host_destroy(heap->host);
}

static EqlDefinition *
instance_of(const EqlDefinition *template, const char *name, Jsonb *params)
{
	EqlDefinition *instance = palloc(sizeof(EqlDefinition));

	*instance = *template;
	instance->lineage = 0;
	instance->template = template->lineage;
	instance->alarm.name = instance->name = name;
	instance->params = params;
	return instance;
}

static void
replace_instances(const EqlDefinition *template)
{
	ListCell *cell;

	foreach(cell, eql_definitions_of_template(template))
	{
		EqlDefinition *old = lfirst(cell);

		start_version(instance_of(template, old->name, old->params), old, false);
	}
}

static Datum
return_tables(FunctionCallInfo fcinfo, const EqlDefinition *definition)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	foreach(cell, definition->results)
	{
		Datum table = ObjectIdGetDatum(lfirst_oid(cell));
		bool isnull = false;

		if (OidIsValid(lfirst_oid(cell)))
			tuplestore_putvalues(result->setResult, result->setDesc, &table, &isnull);
	}
	return (Datum) 0;
}

/* Two workers could not hand a rule over without a gap, nor write one table in order. */
static int32
choose_team(int worker, const EqlDefinition *old)
{
	if (old == NULL)
		return worker < 0 ? eql_next_team() : worker;
	if (worker >= 0 && worker != eql_worker_of(old->team, eql_workers))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot move rule \"%s\" to another worker", old->name),
				errhint("Unregister it first."));
	return old->team;
}

static Datum
register_rule(FunctionCallInfo fcinfo, bool is_alarm)
{
	const char *name = eql_required_text(fcinfo, "name");
	EqlDefinition *definition =
		eql_definition_from_arguments(fcinfo, eql_required_text(fcinfo, "rule"));
	EqlDefinition *old = NULL;

	check_name(name);
	if (is_alarm && definition->mode == EQL_MODE_LATEST)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("an alarm cannot have mode 'latest'"),
				errhint("eql.active_alarms shows the alarms that are active now."));
	if (is_alarm)
		definition->priority = eql_required_text(fcinfo, "priority");
	definition->is_alarm = is_alarm;
	if (eql_definition_by_name(name, false) != NULL)
	{
		if (!eql_flag(fcinfo, "replace"))
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
					errmsg("rule \"%s\" already exists", name),
					errhint("Pass replace => true to change it."));
		old = eql_own_definition(name);
	}
	definition->team = choose_team(eql_chosen_worker(fcinfo), old);
	start_version(definition, old, eql_flag(fcinfo, "warm"));
	if (old != NULL && definition->is_template)
		replace_instances(definition);
	return return_tables(fcinfo, definition);
}

EQL_FUNCTION(eql_register);
Datum
eql_register(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_register()");
	return register_rule(fcinfo, false);
}

EQL_FUNCTION(eql_alarm);
Datum
eql_alarm(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_alarm()");
	eql_check_may_register();
	return register_rule(fcinfo, true);
}

EQL_FUNCTION(eql_instantiate);
Datum
eql_instantiate(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_instantiate()");
	eql_check_may_register();

	const EqlDefinition *template = eql_own_definition(eql_required_text(fcinfo, "template"));
	const char *name = eql_required_text(fcinfo, "name");

	if (!template->is_template)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("rule \"%s\" is not a template", template->name),
				errdetail("A template is a query that has parameters, registered without values."));
	check_name(name);

	EqlDefinition *instance = instance_of(template, name, eql_required_object(fcinfo, "params"));

	start_version(instance, NULL, eql_flag(fcinfo, "warm"));
	return return_tables(fcinfo, instance);
}
