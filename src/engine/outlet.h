/*
 * outlet.h
 *	  Where a rule's rows leave a query: to the host, and to the rule's other queries.
 */
#ifndef EQL_OUTLET_H
#define EQL_OUTLET_H

#include "engine/operator.h"

typedef struct EqlEmission
{
	int output;
	const EqlValue *values; /* NULL takes the row back, which only "latest" cares about */
	EqlText channel;

	/* For "latest": what tells the row from the query's others in this partition. */
	int nkeys;
	const EqlType *key_types;
	const EqlValue *key;
	bool is_new; /* as in EqlRow */
} EqlEmission;

/* With "latest", has the rows that a query has standing in a partition taken back when that stops.
 */
extern void eql_track_standing_rows(EqlRunner *runner);

/* Call when all ports are open. */
extern void eql_outlets_build(EqlRule *rule);

extern void eql_output(EqlRunner *runner, const EqlEmission *emission);

/* Whether some query of the plan, other than those of this block, may write the stream. */
extern bool eql_plan_writes(const EqlPlan *plan, int32_t stream, const EqlBlock *except);

#endif
