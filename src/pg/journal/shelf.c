/*
 * shelf.c
 *	  Tables that are only appended to, and emptied whole.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/compat.h"
#include "pg/journal/shelf.h"
#include "pg/sql.h"

enum
{
	KEY_COLUMNS = 3,
	SUBJECT_COLUMN = KEY_COLUMNS,
	KIND_COLUMN,
	DATA_COLUMN,
	COLUMNS,
};

static const char *const names[] = {
	"journal_0", "journal_1", "journal_2", "journal_3", "journal_4",
	"journal_5", "journal_6", "journal_7", "store_0",   "store_1",
};

static_assert(lengthof(names) == EQL_STORE_SHELF(2), "each shelf has a name");

/* A transaction of one event asks several times. */
static Oid known[lengthof(names)];

static void
forget_oids(Datum argument, int cache, uint32 hash)
{
	memset(known, 0, sizeof(known));
}

Oid
eql_shelf_oid(int number)
{
	static bool watching;

	if (!watching)
	{
		CacheRegisterSyscacheCallback(RELNAMENSP, forget_oids, 0);
		CacheRegisterSyscacheCallback(NAMESPACENAME, forget_oids, 0);
		watching = true;
	}
	if (!OidIsValid(known[number]))
		known[number] = eql_own_relation(names[number]);
	return known[number];
}

EqlShelf
eql_shelf_open(int number, LOCKMODE lock)
{
	Relation table = try_table_open(eql_shelf_oid(number), lock);

	if (table == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("table \"eql.%s\" does not exist", names[number]));

	List *indexes = RelationGetIndexList(table);

	if (indexes == NIL || RelationGetNumberOfAttributes(table) != COLUMNS)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("table \"eql.%s\" has been altered", names[number]));

	EqlShelf shelf = {table, index_open(linitial_oid(indexes), lock), lock};

	list_free(indexes);
	return shelf;
}

void
eql_shelf_close(EqlShelf *shelf)
{
	LOCKMODE release = shelf->lock == AccessShareLock ? AccessShareLock : NoLock;

	index_close(shelf->index, release);
	table_close(shelf->table, release);
}

void
eql_shelf_put(int number, const EqlRecord *record)
{
	EqlShelf shelf = eql_shelf_open(number, RowExclusiveLock);
	Datum values[COLUMNS] = {[SUBJECT_COLUMN] = Int64GetDatum(record->subject),
							 [KIND_COLUMN] = Int32GetDatum(record->kind),
							 [DATA_COLUMN] = record->data};
	bool isnull[COLUMNS] = {[DATA_COLUMN] = record->data == (Datum) 0};

	for (int i = 0; i < KEY_COLUMNS; i++)
		values[i] = Int64GetDatum(record->key[i]);

	HeapTuple tuple = heap_form_tuple(RelationGetDescr(shelf.table), values, isnull);

	heap_insert(shelf.table, tuple, GetCurrentCommandId(true),
				HEAP_INSERT_SKIP_FSM | HEAP_INSERT_NO_LOGICAL, NULL);
	index_insert(shelf.index, values, isnull, &tuple->t_self, shelf.table, UNIQUE_CHECK_NO, false,
				 NULL);
	heap_freetuple(tuple);
	eql_shelf_close(&shelf);
}

SysScanDesc
eql_shelf_scan(EqlShelf *shelf, Snapshot snapshot, int n, const int64 *prefix, int64 low,
			   int64 high)
{
	ScanKeyData keys[KEY_COLUMNS + 1];

	for (int i = 0; i < n; i++)
		ScanKeyInit(&keys[i], i + 1, BTEqualStrategyNumber, F_INT8EQ, Int64GetDatum(prefix[i]));
	ScanKeyInit(&keys[n], n + 1, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(low));
	ScanKeyInit(&keys[n + 1], n + 1, BTLessEqualStrategyNumber, F_INT8LE, Int64GetDatum(high));
	return systable_beginscan_ordered(shelf->table, shelf->index, snapshot, n + 2, keys);
}

bool
eql_shelf_next(SysScanDesc scan, ScanDirection direction, EqlRecord *record)
{
	HeapTuple tuple = systable_getnext_ordered(scan, direction);
	Datum values[COLUMNS];
	bool isnull[COLUMNS];

	if (tuple == NULL)
		return false;
	heap_deform_tuple(tuple, RelationGetDescr(scan->heap_rel), values, isnull);
	for (int i = 0; i < KEY_COLUMNS; i++)
		record->key[i] = DatumGetInt64(values[i]);
	record->subject = DatumGetInt64(values[SUBJECT_COLUMN]);
	record->kind = DatumGetInt32(values[KIND_COLUMN]);
	record->data = isnull[DATA_COLUMN] ? (Datum) 0 : values[DATA_COLUMN];
	return true;
}

void
eql_shelf_end_scan(SysScanDesc scan)
{
	systable_endscan_ordered(scan);
}

EqlText
eql_record_bytes(const EqlRecord *record)
{
	if (record->data == (Datum) 0)
		return (EqlText){"", 0};

	bytea *data = DatumGetByteaPP(record->data);

	return (EqlText){VARDATA_ANY(data), VARSIZE_ANY_EXHDR(data)};
}

int64
eql_shelf_size(int number)
{
	EqlShelf shelf = eql_shelf_open(number, AccessShareLock);
	int64 blocks = RelationGetNumberOfBlocks(shelf.table);

	if (blocks > 0)
	{
		Relation toast = table_open(shelf.table->rd_rel->reltoastrelid, AccessShareLock);

		blocks += RelationGetNumberOfBlocks(toast) + RelationGetNumberOfBlocks(shelf.index);
		table_close(toast, AccessShareLock);
	}
	eql_shelf_close(&shelf);
	return blocks * BLCKSZ;
}

bool
eql_shelf_try_seize(int number)
{
	return ConditionalLockRelationOid(eql_shelf_oid(number), AccessExclusiveLock);
}

void
eql_shelf_empty(int number)
{
	eql_truncate(eql_shelf_oid(number));
}

EQL_FUNCTION(eql_discard_row);

/* The trigger that keeps out whatever comes by way of SQL. */
Datum
eql_discard_row(PG_FUNCTION_ARGS)
{
	return PointerGetDatum(NULL);
}
