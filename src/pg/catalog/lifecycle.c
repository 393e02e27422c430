/*
 * lifecycle.c
 *	  eql_unregister(), eql_pause() and eql_resume().
 */
#include "postgres.h"

#include "pg/compat.h"
#include "pg/catalog/arguments.h"
#include "pg/catalog/privileges.h"
#include "pg/catalog/register.h"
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
	eql_results_end(definition, drop_results);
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

	eql_prepare_tables(definition, eql_definition_compile(heap, definition)->plan, &old);
	if (!equal(definition->results, old.results))
		eql_definition_share_results(definition, old.results);
}

EQL_FUNCTION(eql_resume);
Datum
eql_resume(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_resume()");

	const char *name = eql_required_text(fcinfo, "name");
	ListCell *cell;

	repair_tables(eql_own_definition(name));
	foreach(cell, running_under(eql_own_definition(name)))
	{
		EqlDefinition *rule = lfirst(cell);
		EqlHeap *heap = eql_local_heap();

		eql_definition_check_privileges(rule);
		rule->paused = false;
		eql_definition_update(rule);
		eql_control_resume(rule, eql_definition_compile(heap, rule),
						   eql_flag(fcinfo, "skip_backlog"));
		eql_host_destroy(heap->host);
	}
	PG_RETURN_VOID();
}
