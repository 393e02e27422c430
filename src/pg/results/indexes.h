/*
 * indexes.h
 *	  The indexes that a new result table gets.
 */
#ifndef EQL_RESULTS_INDEXES_H
#define EQL_RESULTS_INDEXES_H

typedef enum EqlIndexKind
{
	EQL_INDEX_PLAIN,
	EQL_INDEX_UNIQUE,
	EQL_INDEX_PRIMARY, /* on a column that is NOT NULL */
} EqlIndexKind;

/* Adds a B-tree, as the current user, to a table that this transaction has just made. */
extern void eql_index_new_table(Oid table, const char *column, EqlIndexKind kind);

#endif
