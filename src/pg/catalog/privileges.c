/*
 * privileges.c
 *	  Who may make, change and see rules and variables, and what a rule may read.
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/syscache.h"

#include "lang/suggest.h"
#include "pg/catalog/bindings.h"
#include "pg/catalog/privileges.h"
#include "pg/catalog/streams.h"
#include "pg/feeds/feeds.h"
#include "pg/sql.h"

bool
eql_may_register(void)
{
	if (superuser())
		return true;
	return EQL_SQL("SELECT FROM pg_proc p JOIN pg_depend d ON d.objid = p.oid"
				   " JOIN pg_extension e ON e.oid = d.refobjid"
				   " WHERE p.proname = 'eql_register' AND e.extname = 'eql'"
				   " AND d.classid = 'pg_proc'::regclass AND d.deptype = 'e'"
				   " AND has_function_privilege($1, p.oid, 'EXECUTE')",
				   eql_arg_oid(GetUserId()))
			   .count > 0;
}

void
eql_check_may_register(void)
{
	if (!eql_may_register())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to define rules, streams and variables"),
				errdetail("That takes the EXECUTE privilege on function eql_register."));
}

void
eql_check_owner(Oid owner, const char *kind, const char *name)
{
	if (!has_privs_of_role(GetUserId(), owner))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of %s \"%s\"", kind, name));
}

void
eql_refuse_unknown(const char *kind, const char *name)
{
	EqlRows own = EQL_SQL("SELECT name FROM (SELECT 'rule', name, owner FROM eql.rule_catalog"
						  " WHERE NOT ended UNION ALL SELECT 'variable', name, owner"
						  " FROM eql.variable_catalog) AS named (kind)"
						  " WHERE kind = $1 AND pg_has_role($2, owner, 'USAGE') ORDER BY name",
						  eql_arg_text(kind), eql_arg_oid(GetUserId()));
	EqlSuggestion suggestion = {.typed = name};

	for (int i = 0; i < own.count; i++)
		eql_suggest(&suggestion, eql_get_text(&own, i, 0));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("%s \"%s\" does not exist", kind, name),
			suggestion.best ? errhint("Perhaps you meant \"%s\".", suggestion.best) : 0);
}

EqlDefinition *
eql_own_definition(const char *name)
{
	EqlDefinition *definition = eql_definition_by_name(name, true);

	if (definition == NULL)
		eql_refuse_unknown("rule", name);
	eql_check_owner(definition->owner, "rule", name);
	return definition;
}

bool
eql_is_monitor(void)
{
	return has_privs_of_role(GetUserId(), ROLE_PG_MONITOR);
}

/* A rule may be unregistered and its stream dropped before the worker has seen its last events. */
static void
refuse_dropped_stream(const EqlDefinition *definition, const char *name)
{
	const EqlDefinition *stored = eql_definition_by_id(definition->id);

	if (stored != NULL && !stored->ended)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("stream \"%s\" was dropped", name),
				errhint("Declare it again and replace the rule."));
}

static void
check_streams(const EqlDefinition *definition, const List *ids, AclMode mode)
{
	for (int i = 0; i < list_length(ids); i++)
	{
		int32 id = list_nth_int(ids, i);
		const EqlStreamEntry *entry = eql_stream_by_id(id);
		const char *name;

		if (entry != NULL)
			eql_stream_check_privilege(entry, definition->owner, mode);
		else if ((name = eql_bound_stream_name(definition->bindings, id)) != NULL)
			refuse_dropped_stream(definition, name);
		else
			eql_lookup_check(definition, id);
	}
}

void
eql_definition_check_privileges(const EqlDefinition *definition)
{
	if (!SearchSysCacheExists1(AUTHOID, ObjectIdGetDatum(definition->owner)))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("owner of rule \"%s\" was dropped", definition->name));
	check_streams(definition, definition->reads, ACL_SELECT);
	check_streams(definition, definition->writes, ACL_INSERT);
}
