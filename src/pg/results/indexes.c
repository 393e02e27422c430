/*
 * indexes.c
 *	  The indexes that a new result table gets.
 *
 * Before PostgreSQL 17, building a B-tree bypasses the buffer pool and so ends with an fsync, even
 * if the table is empty. That would be most of what registering a rule costs. An empty B-tree is
 * just its metapage, so we skip the build and write that page like any other: logged in WAL, and
 * left for the next checkpoint to flush.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/xact.h"
#include "access/xloginsert.h"
#include "catalog/index.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

#include "pg/compat.h"
#include "pg/results/indexes.h"
#include "pg/sql.h"

static void
write_metapage(Oid oid)
{
	Relation index = index_open(oid, AccessExclusiveLock);
	bool can_deduplicate = _bt_allequalimage(index, false);
	Buffer buffer = ReadBuffer(index, P_NEW);

	Assert(BufferGetBlockNumber(buffer) == BTREE_METAPAGE);
	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	START_CRIT_SECTION();
	_bt_initmetapage(BufferGetPage(buffer), P_NONE, 0, can_deduplicate);
	MarkBufferDirty(buffer);
	if (RelationNeedsWAL(index))
		log_newpage_buffer(buffer, true);
	END_CRIT_SECTION();
	UnlockReleaseBuffer(buffer);
	index_close(index, NoLock);
}

void
eql_index_new_table(Oid table, const char *column, EqlIndexKind kind)
{
	IndexElem element = {.type = T_IndexElem, .name = pstrdup(column)};
	IndexStmt statement = {
		.type = T_IndexStmt,
		.relation =
			makeRangeVar(get_namespace_name(get_rel_namespace(table)), get_rel_name(table), -1),
		.accessMethod = DEFAULT_INDEX_TYPE,
		.indexParams = list_make1(&element),
		.unique = kind != EQL_INDEX_PLAIN,
		.primary = kind == EQL_INDEX_PRIMARY,
		.isconstraint = kind != EQL_INDEX_PLAIN,
	};
	bool skip_build = eql_is_empty_table(table); /* an event trigger may have filled it */
	Oid index = eql_define_index(table, &statement, skip_build).objectId;

	CommandCounterIncrement();
	if (skip_build)
		write_metapage(index);
}
