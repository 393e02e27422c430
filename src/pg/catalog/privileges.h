/*
 * privileges.h
 *	  Who may make, change and see rules and variables.
 */
#ifndef EQL_PG_PRIVILEGES_H
#define EQL_PG_PRIVILEGES_H

#include "pg/catalog/definition.h"

/* EXECUTE on eql_register stands for all the ways of making rules, streams and variables. */
extern bool eql_may_register(void);
extern void eql_check_may_register(void);

/* Fails unless the current user has the owner's privileges. The kind is "rule" or the like. */
extern void eql_check_owner(Oid owner, const char *kind, const char *name);

/* For a "rule" or a "variable". The hint gives a near name among the current user's own. */
[[noreturn]] extern void eql_refuse_unknown(const char *kind, const char *name);

/* The rule, locked; fails unless it exists and the current user may change it. */
extern EqlDefinition *eql_own_definition(const char *name);

extern bool eql_is_monitor(void);

#endif
