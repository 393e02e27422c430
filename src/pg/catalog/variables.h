/*
 * variables.h
 *	  Declared variables and their current values, in eql.variable_catalog.
 *
 * A variable that a rule reads cannot be dropped, so within a rule's life its name is enough.
 */
#ifndef EQL_PG_VARIABLES_H
#define EQL_PG_VARIABLES_H

#include "nodes/pg_list.h"

#include "lang/plan.h"

/*
 * The variable, with its current value as the initial one, in the current memory context; or NULL.
 * With lock, nobody else sets or drops it until the transaction ends. The name is in lower case.
 */
extern EqlVariable *eql_variable_by_name(const char *name, bool lock);

/* All of them (EqlVariable *), likewise. */
extern List *eql_variables(bool lock);

/* The current user owns what is created, and must own what is dropped. */
extern void eql_variable_create(const EqlVariable *variable);
extern void eql_variable_drop(const char *name);

#endif
