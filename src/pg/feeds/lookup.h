/*
 * lookup.h
 *	  Which stream of changes is which table's.
 */
#ifndef EQL_FEEDS_LOOKUP_H
#define EQL_FEEDS_LOOKUP_H

#include "nodes/pg_list.h"

/* InvalidOid for a stream that is not a table's. The table may have been dropped. */
extern Oid eql_lookup_table(int32 stream);

/* Of const EqlStream *. */
extern List *eql_lookup_streams(Oid table);

/* Fails unless the role may read all the table's rows, and they lie in the table itself. */
extern void eql_lookup_check_readable(Oid table, Oid role);

#endif
