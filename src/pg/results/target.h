/*
 * target.h
 *	  Writing to one result table. The caller has taken on the role of the rule's owner.
 */
#ifndef EQL_RESULTS_TARGET_H
#define EQL_RESULTS_TARGET_H

#include "utils/relcache.h"

#include "pg/catalog/definition.h"
#include "pg/results/buffer.h"

/* What a writer remembers of an output's table. */
typedef struct EqlTarget
{
	const EqlDefinition *definition;
	const EqlOutput *output;
	Oid table;
	Oid sequence; /* of its seq, once that is known to be ahead of the rows */
} EqlTarget;

/* Locks the table for the rest of the transaction, or fails at once. */
extern void eql_target_lock(EqlTarget *target, int output);

/* Gives each row (EqlHeldRow *) the next seq. */
extern void eql_target_number(EqlTarget *target, List *rows);

/* Stores rows [from, to), or fails. */
extern void eql_target_store(const EqlTarget *target, List *rows, int from, int to);

/* Deletes the "latest" rows that have the keys of rows [from, to). */
extern void eql_target_remove(const EqlTarget *target, List *rows, int from, int to);

/* Deletes the rule's rows from before an instant, up to a limit; returns how many. */
extern int eql_target_delete(const EqlTarget *target, EqlTime before, int limit);

#endif
