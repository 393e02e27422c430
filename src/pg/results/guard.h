/*
 * guard.h
 *	  Running a user's triggers and expressions in a worker: as the rule's owner, against the clock.
 */
#ifndef EQL_RESULTS_GUARD_H
#define EQL_RESULTS_GUARD_H

#include "pg/catalog/definition.h"

/* Like eql_attempt(). The error's context has only what lies within the body. */
extern ErrorData *eql_guard(const EqlDefinition *definition, void (*body)(void *argument),
							void *argument);

/* The body has eql.write_timeout. These give it that time again, or lift the limit. */
extern void eql_guard_restart_timeout(void);
extern void eql_guard_stop_timeout(void);

#endif
