/*
 * prepared.c
 *	  Giving prepared transactions their place in the journal, once they have committed.
 *
 * A prepared transaction has all its parts but the last, which bears the stamp. Another transaction
 * writes that, with a record that says so: at once that of the session that ran COMMIT PREPARED, or
 * if that is lost or there was none, a worker's.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "storage/lmgr.h"
#include "utils/snapmgr.h"

#include "pg/journal/clock.h"
#include "pg/journal/entry.h"
#include "pg/journal/prepared.h"
#include "pg/journal/shelf.h"

/* The records of those from the given id on that wait for a stamp. */
static List *
find_waiting(int segment, int64 from, int64 to)
{
	EqlShelf shelf = eql_shelf_open(segment, AccessShareLock);
	SysScanDesc scan =
		eql_shelf_scan(&shelf, SnapshotSelf, 1, (int64[]){EQL_KEY_PREPARED}, from, to);
	List *waiting = NIL;
	EqlRecord record;

	while (eql_shelf_next(scan, ForwardScanDirection, &record))
	{
		if (record.key[2] == 0)
			waiting = lappend(waiting, memcpy(palloc(sizeof(record)), &record, sizeof(record)));
		else if (waiting != NIL && ((EqlRecord *) llast(waiting))->key[1] == record.key[1])
			waiting = list_delete_last(waiting);
	}
	eql_shelf_end_scan(scan);
	eql_shelf_close(&shelf);
	return waiting;
}

/* Whether we are the one to stamp it. Everyone takes these locks in the same order. */
static bool
claim(int segment, int64 transaction)
{
	LockDatabaseObject(RelationRelationId, (Oid) transaction, 1, ExclusiveLock);
	return find_waiting(segment, transaction, transaction) != NIL;
}

static void
stamp(EqlDatabase *database, int segment, const EqlRecord *prepared)
{
	int64 transaction = prepared->key[1];
	EqlRecord last = {{0, 0, prepared->subject}, EQL_ENTRY_EVENTS, transaction};

	eql_produce_nothing();
	eql_shelf_put(segment, &(EqlRecord){{EQL_KEY_PREPARED, transaction, 1}});
	last.key[0] = eql_clock_stamp(database, segment, true);
	eql_shelf_put(segment, &last);
}

/* The full id of the oldest transaction that has not ended. */
static int64
oldest_running(void)
{
	TransactionId oldest = GetLatestSnapshot()->xmin;
	FullTransactionId next = ReadNextFullTransactionId();

	return (int64) U64FromFullTransactionId(next) -
		   (uint32) (XidFromFullTransactionId(next) - oldest);
}

int64
eql_prepared_stamp(EqlDatabase *database)
{
	int64 from = EQL_SHARED_GET(database, prepared_from);
	int64 oldest = oldest_running();

	for (int segment = 0; segment < EQL_SEGMENTS; segment++)
	{
		List *waiting = find_waiting(segment, from, PG_INT64_MAX);
		ListCell *cell;

		foreach(cell, waiting)
			if (claim(segment, ((EqlRecord *) lfirst(cell))->key[1]))
				stamp(database, segment, lfirst(cell));
	}
	return oldest;
}

bool
eql_prepared_waiting(EqlDatabase *database, int segment)
{
	return find_waiting(segment, EQL_SHARED_GET(database, prepared_from), PG_INT64_MAX) != NIL;
}
