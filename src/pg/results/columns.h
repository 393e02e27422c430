/*
 * columns.h
 *	  The columns of a result table: seq, emitted_at, an instance's name, the selected values, and
 *	  the key of a "latest" row.
 */
#ifndef EQL_RESULTS_COLUMNS_H
#define EQL_RESULTS_COLUMNS_H

#include "access/tupdesc.h"

#include "pg/catalog/definition.h"

#define EQL_SEQ_COLUMN "seq"
#define EQL_TIME_COLUMN "emitted_at"
#define EQL_INSTANCE_COLUMN "instance"
#define EQL_KEY_COLUMN "row_key"

static inline bool
eql_shares_tables(const EqlDefinition *definition)
{
	return definition->is_template || definition->template != 0;
}

/* In the order above. Fails if a selected value's name cannot be a column's. */
extern TupleDesc eql_result_columns(const EqlDefinition *definition, const EqlOutput *output);

#endif
