/*
 * rejected.c
 *	  Writing to eql.rejected, and keeping it small.
 *
 * The view reads two tables, which take turns. When the one in use holds a quarter of
 * eql.rejected_size, the other is truncated and takes over; at half, it takes no more. Nothing is
 * deleted, so an old snapshot causes no bloat.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/indexing.h"
#include "commands/sequence.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/fmgrprotos.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "pg/results/rejected.h"
#include "pg/results/results.h"
#include "pg/settings.h"
#include "pg/sql.h"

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

static bool
has_room(Oid table)
{
	static bool warned;
	bool room = kilobytes_of(table) < eql_rejected_size / 2;

	if (!room && !warned)
		ereport(LOG, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("eql.rejected is full, so some rejections are not recorded"),
				errhint("Raise eql.rejected_size, or end the transaction that is reading "
						"eql.rejected."));
	warned = !room;
	return room;
}

bool
eql_reject(Oid owner, const char *rule, const char *source, const char *reason, Jsonb *data)
{
	Oid oid = table_of_turn(current_turn());

	if (!has_room(oid))
		return false;

	Relation table = table_open(oid, RowExclusiveLock);
	Datum values[] = {
		Int64GetDatum(nextval_internal(eql_own_relation("rejected_id"), false)),
		TimestampTzGetDatum(GetCurrentTimestamp()),
		ObjectIdGetDatum(owner),
		CStringGetTextDatum(rule ? rule : ""),
		CStringGetTextDatum(source),
		CStringGetTextDatum(reason),
		JsonbPGetDatum(data),
	};
	bool isnull[lengthof(values)] = {[3] = rule == NULL};

	/* A flood of late events must not cost a statement each. */
	CatalogTupleInsert(table, heap_form_tuple(RelationGetDescr(table), values, isnull));
	table_close(table, NoLock);
	return true;
}

void
eql_rejected_rotate(void)
{
	int64 turn = current_turn();
	Oid next = table_of_turn(turn + 1);

	if (kilobytes_of(table_of_turn(turn)) < eql_rejected_size / 4 ||
		!ConditionalLockRelationOid(next, AccessExclusiveLock) || current_turn() != turn)
		return;
	if (turn % 2 == 0)
		EQL_SQL("TRUNCATE eql.rejected_1");
	else
		EQL_SQL("TRUNCATE eql.rejected_0");
	(void) nextval_internal(eql_own_relation("rejected_turn"), false);
}
