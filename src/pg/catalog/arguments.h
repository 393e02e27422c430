/*
 * arguments.h
 *	  The arguments of the SQL functions, by name.
 *
 * Several functions take some of the arguments that shape a rule. Reading them by name keeps their
 * meaning in one place, and their order and defaults in the install script alone.
 */
#ifndef EQL_PG_ARGUMENTS_H
#define EQL_PG_ARGUMENTS_H

#include "fmgr.h"

#include "pg/catalog/definition.h"

/* Fails if the argument is NULL. */
extern Datum eql_required(FunctionCallInfo fcinfo, const char *name);
extern char *eql_required_text(FunctionCallInfo fcinfo, const char *name);
extern Jsonb *eql_required_object(FunctionCallInfo fcinfo, const char *name);

/* False if the argument is NULL, or the function has none of this name. */
extern bool eql_flag(FunctionCallInfo fcinfo, const char *name);

/* The number of the word, in any letter case; 0 likewise. */
extern int eql_choice(FunctionCallInfo fcinfo, const char *name, const char *const *words,
					  int count);

/* A rule of the current user's with this text, and whichever other arguments the function has. */
extern EqlDefinition *eql_definition_from_arguments(FunctionCallInfo fcinfo, const char *text);

/* The argument "worker", or -1 if it is NULL. Fails if there is no such worker. */
extern int eql_chosen_worker(FunctionCallInfo fcinfo);

/* Fails unless the library is preloaded and the server is not a standby. */
extern void eql_require_primary(const char *function);

/* The first step of each function that changes the catalog: fails if it cannot be changed. */
extern void eql_begin_change(const char *function);

#endif
