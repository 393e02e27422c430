/*
 * variables.h
 *	  Declared variables and their current values, in eql.variable_catalog.
 *
 * A variable that a rule reads cannot be dropped, so within a rule's life its name is enough.
 */
#ifndef EQL_PG_VARIABLES_H
#define EQL_PG_VARIABLES_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

#include "lang/plan.h"

/*
 * The variable, with its current value as the initial one, in the current memory context; or NULL.
 * Fails unless the current user owns it or may register rules. With lock, nobody else sets or drops
 * it until the transaction ends. Names are as the core has them.
 */
extern EqlVariable *eql_variable_for_user(const char *name, bool lock);

/* All of them (EqlVariable *), whoever asks. */
extern List *eql_variables(bool lock);

extern EqlVariable *eql_variable_from_json(const char *name, EqlType type, const JsonbValue *value);

/* The current user owns what is created, and must own what is dropped. */
extern void eql_variable_create(const EqlVariable *variable);
extern void eql_variable_drop(const char *name);

#endif
