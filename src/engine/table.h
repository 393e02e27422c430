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

/* The query's action, if all it does is to store a row that depends on no table; else NULL. */
extern const EqlCode *eql_plain_store(const EqlRunner *runner);

/* Runs such code, whose slot is its table, for each of a run of events of source 0. */
extern void eql_store_run(const EqlCode *code, EqlRunner *runner, const EqlValue *events,
						  int count);

/* Puts the query's lookups in front of whatever takes its matches now. */
extern void eql_build_lookups(EqlRunner *runner);

#endif
