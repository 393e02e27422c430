/*
 * lifecycle.c
 *	  eql_unregister(), eql_pause() and eql_resume().
 *
 * Whatever touches a rule's tables runs as its owner, since it may run the owner's code.
 */
#include "postgres.h"

#include "pg/compat.h"
#include "pg/attempt.h"
#include "pg/catalog/arguments.h"
#include "pg/catalog/lifecycle.h"
#include "pg/catalog/privileges.h"
#include "pg/feeds/feeds.h"
#include "pg/host.h"
#include "pg/journal/control.h"
#include "pg/results/results.h"

void
eql_end_rule(EqlDefinition *definition, bool drop_results)
{
	List *instances = eql_definitions_of_template(definition);

	if (instances != NIL)
		ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("cannot unregister \"%s\" because it has instances", definition->name),
				errhint("Unregister them first, such as \"%s\".",
						((EqlDefinition *) linitial(instances))->name));
	definition->ended = true;
	eql_definition_update(definition);
	if (!definition->is_template)
		eql_control_stop(definition);

	EqlIdentity identity = eql_enter_role(definition->owner);

	eql_results_end(definition, drop_results);
	eql_leave_role(identity);
	eql_lookup_release(definition);
	if (definition->is_template || !eql_is_active())
		eql_definition_forget(definition->id);
}

EQL_FUNCTION(eql_unregister);
Datum
eql_unregister(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_unregister()");
	eql_end_rule(eql_own_definition(eql_required_text(fcinfo, "name")),
				 eql_flag(fcinfo, "drop_results"));
	PG_RETURN_VOID();
}

/* A template does not run, so pausing or resuming it does so to its instances. */
static List *
running_under(EqlDefinition *definition)
{
	return definition->is_template ? eql_definitions_of_template(definition)
								   : list_make1(definition);
}

EQL_FUNCTION(eql_pause);
Datum
eql_pause(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	eql_begin_change("eql_pause()");
	foreach(cell, running_under(eql_own_definition(eql_required_text(fcinfo, "name"))))
	{
		EqlDefinition *rule = lfirst(cell);

		if (rule->paused)
			continue;
		rule->paused = true;
		eql_definition_update(rule);
		eql_control_pause(rule);
	}
	PG_RETURN_VOID();
}

/* Makes dropped result tables again. Versions that the worker has yet to finish use them too. */
static void
repair_tables(EqlDefinition *definition)
{
	if (definition->template != 0)
		definition = eql_template_of(definition);

	EqlHeap *heap = eql_local_heap();
	const EqlDefinition old = *definition;

	definition->results =
		eql_results_prepare(definition, eql_definition_compile(heap, definition)->plan, &old);
	if (!equal(definition->results, old.results))
		eql_definition_share_results(definition, old.results);
}

void
eql_resume_rule(EqlDefinition *definition, bool skip_backlog)
{
	EqlHeap *heap = eql_local_heap();

	definition->paused = false;
	eql_definition_update(definition);
	eql_control_resume(definition, eql_definition_compile(heap, definition), skip_backlog);
	eql_host_destroy(heap->host);
}

EQL_FUNCTION(eql_resume);
Datum
eql_resume(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_resume()");

	EqlDefinition *definition = eql_own_definition(eql_required_text(fcinfo, "name"));
	EqlIdentity identity = eql_enter_role(definition->owner);
	ListCell *cell;

	eql_definition_check_privileges(definition);
	repair_tables(definition);
	foreach(cell, running_under(eql_definition_by_id(definition->id)))
		eql_resume_rule(lfirst(cell), eql_flag(fcinfo, "skip_backlog"));
	eql_leave_role(identity);
	PG_RETURN_VOID();
}
