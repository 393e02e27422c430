/*
 * ownership.h
 *	  Making DROP OWNED, REASSIGN OWNED and DROP ROLE know of rules.
 */
#ifndef EQL_PG_OWNERSHIP_H
#define EQL_PG_OWNERSHIP_H

#include "nodes/pg_list.h"

/* The OIDs of the roles that the command is about; NIL for other commands. Call it beforehand. */
extern List *eql_roles_affected(const Node *command);

/* Call it once PostgreSQL has carried the command out, which shows that the user had the right. */
extern void eql_follow_role_command(const Node *command, const List *roles);

#endif
