/*
 * lifecycle.h
 *	  Resuming and ending rules. The caller has checked that the current user may do so.
 */
#ifndef EQL_PG_LIFECYCLE_H
#define EQL_PG_LIFECYCLE_H

#include "pg/catalog/definition.h"

/* Makes the worker load a locked version again, and run it. Call it as the owner. */
extern void eql_resume_rule(EqlDefinition *definition, bool skip_backlog);

/* Ends a locked version, and with it the rule. */
extern void eql_end_rule(EqlDefinition *definition, bool drop_results);

#endif
