/*
 * compat.h
 *	  Makes PostgreSQL 15 and later look like the newest. No other file tests the version.
 */
#ifndef EQL_PG_COMPAT_H
#define EQL_PG_COMPAT_H

#include "fmgr.h"

#if PG_VERSION_NUM < 160000
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#else
#include "varatt.h"
#endif

#if PG_VERSION_NUM < 160000
/* For relations only. */
#define object_ownercheck(class, object, role) pg_class_ownercheck(object, role)
#define eql_insert_index_tuples(info, slot, state)                                                 \
	ExecInsertIndexTuples(info, slot, state, false, false, NULL, NIL)
#else
#define eql_insert_index_tuples(info, slot, state)                                                 \
	ExecInsertIndexTuples(info, slot, state, false, false, NULL, NIL, false)
#endif

#if PG_VERSION_NUM < 160000
#include "commands/tablecmds.h"
#define ExecuteTruncateGuts(relations, oids, logged, behavior, restart, as_owner)                  \
	ExecuteTruncateGuts(relations, oids, logged, behavior, restart)
#endif

#if PG_VERSION_NUM < 160000
/* For MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM only. */
#define repalloc_extended eql_repalloc_extended
static inline void *
repalloc_extended(void *pointer, Size size, int flags)
{
	MemoryContext caller = CurrentMemoryContext;
	void *volatile moved = NULL;

	PG_TRY();
	{
		moved = repalloc_huge(pointer, size);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		FlushErrorState();
	}
	PG_END_TRY();
	return moved;
}
#endif

#if PG_VERSION_NUM < 160000
/* Their callbacks are declared with (), which in C23 means no arguments. */
#include "nodes/nodeFuncs.h"
#define expression_tree_walker(node, walker, context)                                              \
	expression_tree_walker(node, (bool (*)())(void (*)())(walker), context)
#define expression_tree_mutator(node, mutator, context)                                            \
	expression_tree_mutator(node, (Node * (*) ())(void (*)())(mutator), context)
#endif

#if PG_VERSION_NUM < 170000
#define MyProcNumber (MyProc->pgprocno)
#endif

/* Whether building a B-tree always ends with an fsync. */
#define EQL_INDEX_BUILD_SYNCS (PG_VERSION_NUM < 170000)

/* Declares an SQL function. On 15, PG_FUNCTION_INFO_V1 alone would leave it hidden. */
#define EQL_FUNCTION(name)                                                                         \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS);                                               \
	PG_FUNCTION_INFO_V1(name)

#endif
