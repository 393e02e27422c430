/*
 * ownership.c
 *	  Keeping the catalog in step with what it refers to, and apart from other databases'.
 *
 * PostgreSQL has no dependencies on rows of an extension's table. So a utility hook follows the
 * commands on roles, for which there are no event triggers, and an event trigger follows drops.
 */
#include "postgres.h"

#include "commands/extension.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "replication/logicalworker.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/varlena.h"

#include "pg/compat.h"
#include "pg/attempt.h"
#include "pg/catalog/privileges.h"
#include "pg/catalog/register.h"
#include "pg/catalog/variables.h"
#include "pg/convert.h"
#include "pg/feeds/feeds.h"
#include "pg/results/results.h"
#include "pg/sql.h"

static ProcessUtility_hook_type next_hook;

static bool
is_installed(void)
{
	return OidIsValid(get_extension_oid("eql", true));
}

static void
drop_owned(Oid role)
{
	List *rules = eql_definitions_of_owner(role);

	/* Instances come after their templates, and must go first. */
	for (int i = list_length(rules) - 1; i >= 0; i--)
		eql_end_rule(list_nth(rules, i), false);
}

static void
drop_owned_variables(Oid role)
{
	EqlRows variables =
		EQL_SQL("SELECT name FROM eql.variable_catalog WHERE owner = $1", eql_arg_oid(role));

	for (int i = 0; i < variables.count; i++)
		eql_variable_drop(eql_to_utf8(eql_get_text(&variables, i, 0)));
}

static void
reassign_owned(Oid role, Oid heir)
{
	List *rules = eql_definitions_of_owner(role);
	ListCell *cell;

	EQL_SQL("UPDATE eql.variable_catalog SET owner = $2 WHERE owner = $1", eql_arg_oid(role),
			eql_arg_oid(heir));
	EQL_SQL("UPDATE eql.rule_catalog SET owner = $2 WHERE owner = $1", eql_arg_oid(role),
			eql_arg_oid(heir));

	/* A worker learns of the new owner when the rule is resumed. */
	EqlIdentity identity = eql_enter_role(heir);

	foreach(cell, rules)
	{
		EqlDefinition *rule = lfirst(cell);

		rule->owner = heir;
		if (!rule->paused && !rule->is_template)
			eql_resume_rule(rule, false);
	}
	eql_leave_role(identity);
}

static void
refuse_if_owner(Oid role, const char *name)
{
	EqlRows owned =
		EQL_SQL("SELECT 'rule', name FROM eql.rule_catalog WHERE owner = $1 AND NOT ended UNION ALL"
				" SELECT 'variable', name FROM eql.variable_catalog WHERE owner = $1 LIMIT 1",
				eql_arg_oid(role));

	if (owned.count > 0)
		ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("role \"%s\" cannot be dropped because it owns %s \"%s\"", name,
					   eql_get_text(&owned, 0, 0), eql_get_text(&owned, 0, 1)),
				errhint("Use REASSIGN OWNED or DROP OWNED first."));
}

static List *
roles_of(const Node *statement)
{
	if (IsA(statement, DropOwnedStmt))
		return ((const DropOwnedStmt *) statement)->roles;
	if (IsA(statement, ReassignOwnedStmt))
		return ((const ReassignOwnedStmt *) statement)->roles;
	if (IsA(statement, DropRoleStmt))
		return ((const DropRoleStmt *) statement)->roles;
	return NIL;
}

/* PostgreSQL has carried the command out, so the user had the right to. */
static void
follow(const Node *statement, const List *roles)
{
	for (int i = 0; i < list_length(roles); i++)
	{
		Oid role = list_nth_oid(roles, i);
		Oid heir = InvalidOid;

		if (IsA(statement, DropOwnedStmt))
			drop_owned(role);
		else if (IsA(statement, ReassignOwnedStmt))
		{
			heir = get_rolespec_oid(((const ReassignOwnedStmt *) statement)->newrole, false);
			reassign_owned(role, heir);
		}
		else
			refuse_if_owner(role, list_nth_node(RoleSpec, roles_of(statement), i)->rolename);
		eql_feeds_hand_over(role, heir);
		eql_results_hand_over(role, heir);
	}
	for (int i = 0; IsA(statement, DropOwnedStmt) && i < list_length(roles); i++)
		drop_owned_variables(list_nth_oid(roles, i));
}

static void
process_utility(PlannedStmt *planned, const char *query, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo params, QueryEnvironment *environment,
				DestReceiver *destination, QueryCompletion *completion)
{
	List *roles = NIL;
	ListCell *cell;

	foreach(cell, roles_of(planned->utilityStmt))
		if (lfirst_node(RoleSpec, cell)->roletype != ROLESPEC_PUBLIC)
			roles = lappend_oid(roles, get_rolespec_oid(lfirst(cell), true));
	next_hook(planned, query, read_only_tree, context, params, environment, destination,
			  completion);
	if (roles != NIL && is_installed())
		follow(planned->utilityStmt, roles);
}

void
eql_ownership_init(void)
{
	next_hook = ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = process_utility;
}

/*
 * The input function of type eql.role. Where a dump is restored without its roles, their rules pass
 * to whoever restores it, as their tables do.
 */
EQL_FUNCTION(eql_role_in);
Datum
eql_role_in(PG_FUNCTION_ARGS)
{
	List *names;
	Oid role = InvalidOid;

	if (SplitIdentifierString(pstrdup(PG_GETARG_CSTRING(0)), '.', &names) &&
		list_length(names) == 1)
		role = get_role_oid(linitial(names), true);
	PG_RETURN_OID(OidIsValid(role) ? role : GetUserId());
}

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
