/*
 * register.h
 *	  Starting and ending rules. The caller has checked that the current user may do so.
 */
#ifndef EQL_PG_REGISTER_H
#define EQL_PG_REGISTER_H

#include "pg/catalog/definition.h"

/*
 * Compiles the definition's text against the live catalog, makes its declarations last, and sets
 * its bindings. The plan is NULL if there are only declarations.
 */
extern const EqlCompiled *eql_declare(EqlHeap *heap, EqlDefinition *definition);

/* Keeps others from declaring names and chaining rules until the transaction ends. */
extern void eql_lock_declarations(void);

extern void eql_report_notices(const EqlCompiled *compiled, const char *source);

/* Makes the worker load a locked version again, and run it. Call it as the owner. */
extern void eql_resume_rule(EqlDefinition *definition, bool skip_backlog);

/* Ends a locked version, and with it the rule. */
extern void eql_end_rule(EqlDefinition *definition, bool drop_results);

#endif
