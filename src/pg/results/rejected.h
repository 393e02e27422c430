/*
 * rejected.h
 *	  Writing to eql.rejected.
 */
#ifndef EQL_RESULTS_REJECTED_H
#define EQL_RESULTS_REJECTED_H

#include "utils/jsonb.h"

/*
 * Records, in the current transaction, something that only this role's members will see. The rule
 * may be NULL; the source is a stream, a table or a channel. Returns false, having warned in the
 * log, if there is no room until the next eql_rejected_rotate().
 */
extern bool eql_reject(Oid owner, const char *rule, const char *source, const char *reason,
					   Jsonb *data);

#endif
