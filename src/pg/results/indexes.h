/*
 * indexes.h
 *	  Making a table's indexes without waiting for the disk.
 */
#ifndef EQL_RESULTS_INDEXES_H
#define EQL_RESULTS_INDEXES_H

/* Runs, as the current user, commands that make a table and its indexes. */
extern void eql_create_indexed_table(const char *commands);

#endif
