/*
 * utility.c
 *	  The utility commands that concern the extension.
 *
 * COPY into a stream takes a short cut, COMMIT PREPARED is followed by the transaction's stamp,
 * commands on roles reach their rules, and commands that need a database to themselves first get
 * its workers out of the way.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "commands/dbcommands.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/catalog/ownership.h"
#include "pg/journal/clock.h"
#include "pg/journal/ingest.h"
#include "pg/journal/prepared.h"
#include "pg/journal/shelf.h"
#include "pg/sql.h"
#include "pg/utility.h"
#include "pg/worker/launcher.h"

static ProcessUtility_hook_type next_hook;

static DefElem *
find_option(List *options, const char *name)
{
	ListCell *cell;

	foreach(cell, options)
		if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0)
			return lfirst(cell);
	return NULL;
}

/* The name of the database that the command needs nobody to be connected to, or NULL. */
static const char *
database_needed(Node *command)
{
	DefElem *template;

	switch (nodeTag(command))
	{
		case T_DropdbStmt:
			return castNode(DropdbStmt, command)->dbname;
		case T_RenameStmt:
			return castNode(RenameStmt, command)->renameType == OBJECT_DATABASE
					   ? castNode(RenameStmt, command)->subname
					   : NULL;
		case T_AlterDatabaseStmt:
			return find_option(castNode(AlterDatabaseStmt, command)->options, "tablespace")
					   ? castNode(AlterDatabaseStmt, command)->dbname
					   : NULL;
		case T_CreatedbStmt:
			template = find_option(castNode(CreatedbStmt, command)->options, "template");
			return template && template->arg ? defGetString(template) : "template1";
		default:
			return NULL;
	}
}

/* Whoever the server would refuse must not get to stop the workers. */
static bool
may_have_database(Oid oid, Node *command)
{
	HeapTuple tuple = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(oid));

	if (!HeapTupleIsValid(tuple))
		return false;

	Form_pg_database database = (Form_pg_database) GETSTRUCT(tuple);
	bool may = has_privs_of_role(GetUserId(), database->datdba) ||
			   (IsA(command, CreatedbStmt) && database->datistemplate);

	ReleaseSysCache(tuple);
	return may;
}

static bool
drops_extension(Node *command)
{
	return IsA(command, DropStmt) && castNode(DropStmt, command)->removeType == OBJECT_EXTENSION &&
		   list_member(castNode(DropStmt, command)->objects, makeString("eql")) &&
		   eql_is_installed() &&
		   has_privs_of_role(GetUserId(), eql_relation_owner(eql_shelf_oid(0)));
}

/* The database whose workers must stop for the command, if it has any. */
static EqlDatabase *
database_in_the_way(Node *command)
{
	const char *name = database_needed(command);
	Oid oid = name ? get_database_oid(name, true) : InvalidOid;

	if (OidIsValid(oid) && may_have_database(oid, command))
		return eql_shared_database(oid, false);
	return drops_extension(command) ? eql_shared_database(MyDatabaseId, false) : NULL;
}

static bool
try_copy(CopyStmt *statement, const char *text, QueryCompletion *completion)
{
	ParseState *parse = make_parsestate(NULL);
	uint64 rows;

	parse->p_sourcetext = text;

	bool done = eql_ingest_copy(parse, statement, &rows);

	if (done && completion)
		SetQueryCompletion(completion, CMDTAG_COPY, rows);
	free_parsestate(parse);
	return done;
}

static void
after_commit_prepared(void)
{
	if (!eql_is_installed())
		return;

	EqlDatabase *database = eql_database();

	if (!EQL_SHARED_GET(database, has_prepared))
		return;
	PushActiveSnapshot(GetTransactionSnapshot());
	eql_prepared_stamp(database);
	PopActiveSnapshot();
}

static void
process_utility(PlannedStmt *planned, const char *text, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo params, QueryEnvironment *environment,
				DestReceiver *destination, QueryCompletion *completion)
{
	Node *command = planned->utilityStmt;

	if (IsA(command, CopyStmt) && try_copy(castNode(CopyStmt, command), text, completion))
		return;

	EqlDatabase *suspended = database_in_the_way(command);
	List *roles = eql_roles_affected(command);

	if (suspended)
		eql_suspend_workers(suspended, IsA(command, DropdbStmt));
	(next_hook ? next_hook : standard_ProcessUtility)(planned, text, read_only_tree, context,
													  params, environment, destination, completion);
	if (roles != NIL && eql_is_installed())
		eql_follow_role_command(command, roles);
	if (IsA(command, TransactionStmt) &&
		castNode(TransactionStmt, command)->kind == TRANS_STMT_COMMIT_PREPARED)
		after_commit_prepared();
}

void
eql_utility_install(void)
{
	next_hook = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
}
