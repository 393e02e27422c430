/*
 * indexes.c
 *	  Making a table's indexes without waiting for the disk.
 *
 * Before PostgreSQL 17, building a B-tree bypasses the buffer pool and so ends with an fsync, even
 * if the table is empty. With the index of its TOAST table a result table has three, which would be
 * most of what registering a rule costs. An empty B-tree is just its metapage, so we write that
 * page like any other: logged in WAL, and left for the next checkpoint to flush.
 *
 * The way in is that each open index has its own copy of its access method's functions.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/xact.h"
#include "access/xloginsert.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "pg/attempt.h"
#include "pg/compat.h"
#include "pg/results/indexes.h"
#include "pg/sql.h"

static object_access_hook_type next_access_hook;
static bool creating;

static IndexBuildResult *
build_if_empty(Relation table, Relation index, struct IndexInfo *info)
{
	index->rd_indam->ambuild = btbuild;

	/* An event trigger may have put rows in it. */
	if (RelationGetNumberOfBlocks(table) > 0)
		return btbuild(table, index, info);

	bool can_deduplicate = _bt_allequalimage(index, false);
	Buffer buffer = ReadBuffer(index, P_NEW);

	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	START_CRIT_SECTION();
	_bt_initmetapage(BufferGetPage(buffer), P_NONE, 0, can_deduplicate);
	MarkBufferDirty(buffer);
	if (RelationNeedsWAL(index))
		log_newpage_buffer(buffer, true);
	END_CRIT_SECTION();
	UnlockReleaseBuffer(buffer);
	return palloc0(sizeof(IndexBuildResult));
}

/* For an index, the server's next steps are to make it visible and to build it. */
static void
note_access(ObjectAccessType access, Oid class, Oid object, int column, void *argument)
{
	if (next_access_hook)
		next_access_hook(access, class, object, column, argument);
	if (!creating || access != OAT_POST_CREATE || class != RelationRelationId || column != 0)
		return;

	Relation created = RelationIdGetRelation(object);

	if (created == NULL)
		return;
	if (created->rd_rel->relkind == RELKIND_INDEX && created->rd_rel->relam == BTREE_AM_OID)
	{
		CommandCounterIncrement();
		created->rd_indam->ambuild = build_if_empty;
	}
	RelationClose(created);
}

void
eql_create_indexed_table(const char *commands)
{
	static bool installed;

	if (EQL_INDEX_BUILD_SYNCS && !installed)
	{
		next_access_hook = object_access_hook;
		object_access_hook = note_access;
		installed = true;
	}

	/* To plan parallel workers for an index takes longer than to build an empty one. */
	int settings = NewGUCNestLevel();

	eql_set_for_role("max_parallel_maintenance_workers", "0");
	creating = true;
	PG_TRY();
	{
		eql_utility("%s", commands);
	}
	PG_FINALLY();
	{
		creating = false;
	}
	PG_END_TRY();
	AtEOXact_GUC(false, settings);
}
