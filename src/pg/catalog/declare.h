/*
 * declare.h
 *	  Applying the declarations in a text to the catalog.
 */
#ifndef EQL_PG_DECLARE_H
#define EQL_PG_DECLARE_H

#include "pg/catalog/definition.h"

/*
 * Compiles the definition's text against the live catalog, makes its declarations last, and sets
 * its bindings. The plan is NULL if there are only declarations.
 */
extern const EqlCompiled *eql_declare(EqlHeap *heap, EqlDefinition *definition);

/* Keeps others from declaring names and chaining rules until the transaction ends. */
extern void eql_lock_declarations(void);

#endif
