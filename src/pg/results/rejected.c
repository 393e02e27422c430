/*
 * rejected.c
 *	  Writing and reading eql.rejected, and ageing its rows out.
 *
 * A rejection is always recorded. Two tables take turns: when the one in use has grown enough, the
 * other is truncated and takes over. Before that, its rows that still fit in their room are carried
 * over. Each role has two rooms of eql.rejected_size, so that a flood of bad events pushes out
 * neither another role's rows nor a result row, which cannot be sent again. Nothing is deleted, so
 * an old snapshot causes no bloat.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/heaptoast.h"
#include "catalog/indexing.h"
#include "commands/sequence.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/fmgrprotos.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "pg/compat.h"
#include "pg/results/rejected.h"
#include "pg/results/results.h"
#include "pg/settings.h"
#include "pg/sql.h"

enum
{
	ID,
	REJECTED_AT,
	OWNER,
	IS_RESULT,
	RULE,
	SOURCE,
	REASON,
	DATA,
	COLUMNS,
};

/* About what a row takes on disk. */
#define ROW_BYTES "(100 + pg_column_size(reason) + pg_column_size(data))"

/* $1 is the size of a room. A row stays unless the newer ones of its room fill that. */
#define CARRY_OVER(older, newer)                                                                   \
	"INSERT INTO " newer " SELECT (kept).* FROM ("                                                 \
	" SELECT o AS kept, coalesce(used, 0) - " ROW_BYTES " + sum" ROW_BYTES                         \
	"  OVER (PARTITION BY owner, is_result ORDER BY id DESC) AS ahead"                             \
	" FROM " older " AS o LEFT JOIN ("                                                             \
	"  SELECT owner, is_result, sum" ROW_BYTES " AS used FROM " newer " GROUP BY 1, 2"             \
	" ) AS rooms USING (owner, is_result) WHERE coalesce(used, 0) < $1"                            \
	") AS ranked WHERE ahead < $1"

static int64
current_turn(void)
{
	return DatumGetInt64(DirectFunctionCall1(pg_sequence_last_value,
											 ObjectIdGetDatum(eql_own_relation("rejected_turn"))));
}

static Oid
table_of_turn(int64 turn)
{
	return eql_own_relation(turn % 2 == 0 ? "rejected_0" : "rejected_1");
}

void
eql_reject(const EqlRejected *rejected)
{
	Relation table = table_open(table_of_turn(current_turn()), RowExclusiveLock);
	Datum values[COLUMNS] = {
		[ID] = Int64GetDatum(nextval_internal(eql_own_relation("rejected_id"), false)),
		[REJECTED_AT] = TimestampTzGetDatum(GetCurrentTimestamp()),
		[OWNER] = ObjectIdGetDatum(rejected->owner),
		[IS_RESULT] = BoolGetDatum(rejected->is_result),
		[RULE] = CStringGetTextDatum(rejected->rule ? rejected->rule : ""),
		[SOURCE] = CStringGetTextDatum(rejected->source),
		[REASON] = CStringGetTextDatum(rejected->reason),
		[DATA] = JsonbPGetDatum(rejected->data),
	};
	bool isnull[COLUMNS] = {[RULE] = rejected->rule == NULL};

	/* A flood of late events must not cost a statement each. */
	CatalogTupleInsert(table, heap_form_tuple(RelationGetDescr(table), values, isnull));
	table_close(table, NoLock);
}

/* With its long values. */
static int64
kilobytes_of(Oid oid)
{
	Relation table = table_open(oid, AccessShareLock);
	int64 size = (int64) RelationGetNumberOfBlocks(table) * (BLCKSZ / 1024);

	if (OidIsValid(table->rd_rel->reltoastrelid))
		size += kilobytes_of(table->rd_rel->reltoastrelid);
	table_close(table, AccessShareLock);
	return size;
}

/* Waiting for twice a room means that a role which floods has nothing to carry over. */
void
eql_rejected_rotate(void)
{
	int64 turn = current_turn();
	EqlArgument room = eql_arg_bigint((int64) eql_rejected_size * 1024);

	if (kilobytes_of(table_of_turn(turn)) / 2 < eql_rejected_size ||
		!ConditionalLockRelationOid(table_of_turn(turn + 1), AccessExclusiveLock))
		return;
	if (turn % 2 == 0)
		EQL_SQL(CARRY_OVER("eql.rejected_1", "eql.rejected_0"), room);
	else
		EQL_SQL(CARRY_OVER("eql.rejected_0", "eql.rejected_1"), room);
	eql_truncate(table_of_turn(turn + 1));
	(void) nextval_internal(eql_own_relation("rejected_turn"), false);
}

void
eql_rejected_hand_over(Oid role, Oid heir)
{
	EQL_SQL("WITH half AS (UPDATE eql.rejected_0 SET owner = $2 WHERE owner = $1)"
			" UPDATE eql.rejected_1 SET owner = $2 WHERE owner = $1",
			eql_arg_oid(role), eql_arg_oid(heir));
}

static void
return_own_rows(Relation table, Snapshot snapshot, Tuplestorestate *result)
{
	TupleDesc columns = RelationGetDescr(table);
	TableScanDesc scan = table_beginscan(table, snapshot, 0, NULL);
	bool isnull;

	for (HeapTuple row; (row = heap_getnext(scan, ForwardScanDirection)) != NULL;)
	{
		CHECK_FOR_INTERRUPTS();
		if (!has_privs_of_role(GetUserId(),
							   DatumGetObjectId(heap_getattr(row, OWNER + 1, columns, &isnull))))
			continue;
		row = toast_flatten_tuple(row, columns);
		tuplestore_puttuple(result, row);
		heap_freetuple(row);
	}
	table_endscan(scan);
}

/*
 * Lets go of its locks, so that no reader's open transaction keeps rows from ageing out. The
 * snapshot is taken under them, and so finds each row in one table or the other.
 */
EQL_FUNCTION(eql_read_rejected);
Datum
eql_read_rejected(PG_FUNCTION_ARGS)
{
	int64 turn = current_turn();
	Relation tables[] = {table_open(table_of_turn(turn), AccessShareLock),
						 table_open(table_of_turn(turn + 1), AccessShareLock)};
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());

	InitMaterializedSRF(fcinfo, 0);
	for (int i = lengthof(tables) - 1; i >= 0; i--)
	{
		return_own_rows(tables[i], snapshot, ((ReturnSetInfo *) fcinfo->resultinfo)->setResult);
		table_close(tables[i], AccessShareLock);
	}
	UnregisterSnapshot(snapshot);
	return (Datum) 0;
}
