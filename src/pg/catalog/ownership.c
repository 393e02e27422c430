/*
 * ownership.c
 *	  What becomes of rules and variables when their owner is dropped, replaced or missing.
 *
 * PostgreSQL has no dependencies on rows of an extension's table, and no event triggers for the
 * commands on roles. So the utility hook follows those.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/varlena.h"

#include "pg/compat.h"
#include "pg/attempt.h"
#include "pg/catalog/lifecycle.h"
#include "pg/catalog/ownership.h"
#include "pg/catalog/privileges.h"
#include "pg/catalog/variables.h"
#include "pg/convert.h"
#include "pg/feeds/feeds.h"
#include "pg/results/results.h"
#include "pg/sql.h"

static void
end_owned_rules(Oid role)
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
roles_of(const Node *command)
{
	if (IsA(command, DropOwnedStmt))
		return ((const DropOwnedStmt *) command)->roles;
	if (IsA(command, ReassignOwnedStmt))
		return ((const ReassignOwnedStmt *) command)->roles;
	if (IsA(command, DropRoleStmt))
		return ((const DropRoleStmt *) command)->roles;
	return NIL;
}

List *
eql_roles_affected(const Node *command)
{
	List *roles = NIL;
	ListCell *cell;

	foreach(cell, roles_of(command))
		if (lfirst_node(RoleSpec, cell)->roletype != ROLESPEC_PUBLIC)
			roles = lappend_oid(roles, get_rolespec_oid(lfirst(cell), true));
	return roles;
}

void
eql_follow_role_command(const Node *command, const List *roles)
{
	for (int i = 0; i < list_length(roles); i++)
	{
		Oid role = list_nth_oid(roles, i);
		Oid heir = InvalidOid;

		if (IsA(command, DropOwnedStmt))
			end_owned_rules(role);
		else if (IsA(command, ReassignOwnedStmt))
		{
			heir = get_rolespec_oid(((const ReassignOwnedStmt *) command)->newrole, false);
			reassign_owned(role, heir);
		}
		else
			refuse_if_owner(role, list_nth_node(RoleSpec, roles_of(command), i)->rolename);
		eql_feeds_hand_over(role, heir);
		eql_results_hand_over(role, heir);
	}
	for (int i = 0; IsA(command, DropOwnedStmt) && i < list_length(roles); i++)
		drop_owned_variables(list_nth_oid(roles, i));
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
