/*
 * rejected.h
 *	  Writing to eql.rejected.
 */
#ifndef EQL_RESULTS_REJECTED_H
#define EQL_RESULTS_REJECTED_H

#include "utils/jsonb.h"

typedef struct EqlRejected
{
	Oid owner;          /* only this role's members see it */
	const char *rule;   /* or NULL */
	bool is_result;     /* a row that its table refused, rather than input */
	const char *source; /* a stream, a table or a channel */
	const char *reason;
	Jsonb *data;
} EqlRejected;

/* Records it in the current transaction. Leaves garbage in the current memory context. */
extern void eql_reject(const EqlRejected *rejected);

extern void eql_rejected_hand_over(Oid role, Oid heir);

#endif
