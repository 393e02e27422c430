/*
 * control.h
 *	  Changes to rules and variables, which take effect at their place among the events.
 *
 * Call these in the transaction that changes the catalog, after it has done so. They fail if the
 * library is not preloaded.
 */
#ifndef EQL_PG_CONTROL_H
#define EQL_PG_CONTROL_H

#include "pg/catalog/definition.h"

/*
 * Starts the rules of a new, restored or copied database, unless that has been done. Call it before
 * storing a rule.
 */
extern void eql_activate(void);

/* Whether rules run in this database. Until they do, the calls below change nothing. */
extern bool eql_is_active(void);

/* When they were started, or 0. What the journal holds from before is another database's. */
extern EqlTime eql_active_since(void);

/*
 * These two call eql_lookup_send_rows() as the current user. A version whose lineage is not its own
 * id replaces the one before, and starts warm; it starts paused if the definition says so.
 */
extern void eql_control_start(const EqlDefinition *definition, const EqlCompiled *compiled,
							  bool warm);
extern void eql_control_resume(const EqlDefinition *definition, const EqlCompiled *compiled,
							   bool skip_backlog);

extern void eql_control_pause(const EqlDefinition *definition);
extern void eql_control_stop(const EqlDefinition *definition);

/* Makes a rule skip its backlog, on its owner's behalf. A failure is only logged. */
extern void eql_control_skip(const EqlDefinition *definition);

/* The new value is the variable's initial one. */
extern void eql_control_set(const EqlVariable *variable);

#endif
