/*
 * table.h
 *	  A rule's tables: rows under keys, which its own queries write and read.
 */
#ifndef EQL_TABLE_H
#define EQL_TABLE_H

#include "engine/operator.h"

extern void eql_tables_build(EqlRule *rule);
extern void eql_tables_transfer(EqlRule *rule, EqlArchive *archive);
extern void eql_tables_inherit(EqlRule *rule, const EqlRule *from);

extern bool eql_table_has(const EqlRule *rule, int table, const EqlValue *key);

/* Of the table's rows: all columns, in order. */
extern EqlLayout *eql_table_layout(EqlRule *rule, int table);

/* Puts the query's lookups in front of whatever takes its matches now. */
extern void eql_build_lookups(EqlRunner *runner);

#endif
