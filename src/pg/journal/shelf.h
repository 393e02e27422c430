/*
 * shelf.h
 *	  Tables that are only appended to, and emptied whole.
 *
 * The journal's segments and the two tables of saved states have one shape: a key of three
 * integers, two more integers, and bytes. No row is ever updated or deleted, so they need no vacuum
 * and an old snapshot costs nothing. They are written and read below SQL: no privileges, triggers
 * or logical decoding apply.
 */
#ifndef EQL_PG_SHELF_H
#define EQL_PG_SHELF_H

#include "access/genam.h"
#include "utils/relcache.h"

#include "pg/shared.h"

/* Shelves are numbered: first the journal's segments, then these. */
#define EQL_STORE_SHELF(n) (EQL_SEGMENTS + (n))

typedef struct EqlShelf
{
	Relation table;
	Relation index;
	LOCKMODE lock;
} EqlShelf;

typedef struct EqlRecord
{
	int64 key[3];
	int32 kind;
	int64 subject;
	Datum data; /* a bytea, which may be toasted */
} EqlRecord;

/* InvalidOid if the extension is not installed. */
extern Oid eql_shelf_oid(int number);

/* A lock for reading goes when the shelf is closed; any other stays until the transaction ends. */
extern EqlShelf eql_shelf_open(int number, LOCKMODE lock);
extern void eql_shelf_close(EqlShelf *shelf);

/* Appends a record, in the current transaction. */
extern void eql_shelf_put(int number, const EqlRecord *record);

/*
 * Starts a scan of the records whose first n keys are those of the prefix, and whose next one lies
 * in [low, high].
 */
extern SysScanDesc eql_shelf_scan(EqlShelf *shelf, Snapshot snapshot, int n, const int64 *prefix,
								  int64 low, int64 high);

/* The record's data is good until the next call. */
extern bool eql_shelf_next(SysScanDesc scan, ScanDirection direction, EqlRecord *record);
extern void eql_shelf_end_scan(SysScanDesc scan);

/* The record's bytes: borrowed, or in the current memory context. */
extern EqlText eql_record_bytes(const EqlRecord *record);

/* Its size in bytes on disk, which is 0 only if it is empty. */
extern int64 eql_shelf_size(int number);

/* Locks everyone else out until the transaction ends, if that takes no waiting. */
extern bool eql_shelf_try_seize(int number);

/* It must have been seized, and be closed. */
extern void eql_shelf_empty(int number);

#endif
