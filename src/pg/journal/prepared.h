/*
 * prepared.h
 *	  Giving prepared transactions their place in the journal, once they have committed.
 */
#ifndef EQL_PG_PREPARED_H
#define EQL_PG_PREPARED_H

#include "pg/shared.h"

/*
 * Stamps each one that has no stamp yet, in the current transaction, which should then commit at
 * once. Once it has, the result may become the database's prepared_from.
 */
extern int64 eql_prepared_stamp(EqlDatabase *database);

/* Whether one of them waits for its stamp in this segment. */
extern bool eql_prepared_waiting(EqlDatabase *database, int segment);

#endif
