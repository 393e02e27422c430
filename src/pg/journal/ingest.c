/*
 * ingest.c
 *	  INSERT and COPY into a stream's view.
 *
 * The view's INSTEAD OF trigger is all that either needs. But for COPY, forming a row and calling a
 * trigger costs more than storing the event, so the usual cases go straight from COPY's own parser
 * to the chunk. Whatever is unusual, or would be refused, is left to the server.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_authid.h"
#include "commands/copy.h"
#include "commands/progress.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/backend_progress.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/catalog/streams.h"
#include "pg/compat.h"
#include "pg/convert.h"
#include "pg/journal/copy_input.h"
#include "pg/journal/ingest.h"
#include "pg/journal/producer.h"

typedef struct Ingest
{
	const EqlStream *stream;
	EqlDatum event[FLEXIBLE_ARRAY_MEMBER];
} Ingest;

void
eql_check_columns(const EqlStream *stream, TupleDesc descriptor)
{
	bool same = descriptor->natts == stream->ncolumns;

	for (int i = 0; same && i < stream->ncolumns; i++)
		same = TupleDescAttr(descriptor, i)->atttypid == eql_type_oid(stream->columns[i].type);
	if (!same)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("columns do not match those of stream \"%s\"", eql_from_utf8(stream->name)));
}

static Ingest *
begin_ingest(Relation view, MemoryContext memory)
{
	const EqlStreamEntry *entry = eql_stream_by_view(RelationGetRelid(view));

	if (entry == NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a stream", RelationGetRelationName(view)));
	eql_check_columns(&entry->stream, RelationGetDescr(view));

	Ingest *ingest =
		MemoryContextAlloc(memory, sizeof(Ingest) + sizeof(EqlDatum) * entry->stream.ncolumns);

	ingest->stream = &entry->stream;
	return ingest;
}

EQL_FUNCTION(eql_ingest);

Datum
eql_ingest(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = (TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_INSTEAD(trigger->tg_event) ||
		!TRIGGER_FIRED_BY_INSERT(trigger->tg_event))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("eql.ingest() must be an INSTEAD OF INSERT trigger"));
	if (fcinfo->flinfo->fn_extra == NULL)
		fcinfo->flinfo->fn_extra = begin_ingest(trigger->tg_relation, fcinfo->flinfo->fn_mcxt);

	Ingest *ingest = fcinfo->flinfo->fn_extra;
	TupleTableSlot *row = trigger->tg_trigslot;

	slot_getallattrs(row);
	eql_row_from_sql(ingest->stream, row->tts_values, row->tts_isnull, ingest->event);
	eql_append(ingest->stream, ingest->event);
	return PointerGetDatum(trigger->tg_trigtuple);
}

static bool
has_plain_options(const CopyStmt *statement)
{
	static const char *const plain[] = {"format", "delimiter", "null",           "default",
										"header", "quote",     "force_not_null", "force_null",
										"escape", "encoding"};
	ListCell *cell;

	foreach(cell, statement->options)
	{
		int i = 0;

		while (i < lengthof(plain) && strcmp(plain[i], lfirst_node(DefElem, cell)->defname) != 0)
			i++;
		if (i == lengthof(plain))
			return false;
	}
	return true;
}

static bool
is_plain_copy(const CopyStmt *statement)
{
	return !statement->is_program && statement->whereClause == NULL &&
		   has_plain_options(statement) && !IsInParallelMode() &&
		   (statement->filename == NULL ||
			has_privs_of_role(GetUserId(), ROLE_PG_READ_SERVER_FILES));
}

/* Our trigger among a relation's, or NULL. */
static Trigger *
find_our_trigger(const TriggerDesc *triggers)
{
	for (int i = 0; triggers && triggers->trig_insert_instead_row && i < triggers->numtriggers; i++)
	{
		FmgrInfo function;

		fmgr_info(triggers->triggers[i].tgfoid, &function);
		if (function.fn_addr == eql_ingest)
			return &triggers->triggers[i];
	}
	return NULL;
}

static uint64
copy_rows(CopyFromState copy, Ingest *ingest)
{
	ExprContext *row_context = CreateStandaloneExprContext();
	Datum *values = palloc(sizeof(Datum) * ingest->stream->ncolumns);
	bool *isnull = palloc(sizeof(bool) * ingest->stream->ncolumns);
	EqlText *fields = palloc(sizeof(EqlText) * ingest->stream->ncolumns);

	eql_replace_input_functions(copy, fields);

	ErrorContextCallback where = {error_context_stack, CopyFromErrorCallback, copy};
	MemoryContext caller = MemoryContextSwitchTo(row_context->ecxt_per_tuple_memory);
	uint64 rows = 0;

	error_context_stack = &where;
	while (NextCopyFrom(copy, row_context, values, isnull))
	{
		CHECK_FOR_INTERRUPTS();
		eql_row_from_fields(ingest->stream, values, isnull, fields, ingest->event);
		eql_append(ingest->stream, ingest->event);
		ResetExprContext(row_context);
		if (++rows % 1024 == 0)
			pgstat_progress_update_param(PROGRESS_COPY_TUPLES_PROCESSED, (int64) rows);
	}
	error_context_stack = where.previous;
	MemoryContextSwitchTo(caller);
	FreeExprContext(row_context, true);
	return rows;
}

static uint64
copy_directly(ParseState *parse, const CopyStmt *statement, Relation view)
{
	Ingest *ingest = begin_ingest(view, CurrentMemoryContext);
	CopyFromState copy = BeginCopyFrom(parse, view, NULL, statement->filename, false, NULL,
									   statement->attlist, statement->options);

	uint64 rows = copy_rows(copy, ingest);

	EndCopyFrom(copy);
	return rows;
}

bool
eql_ingest_copy(ParseState *parse, const CopyStmt *statement, uint64 *rows)
{
	Oid oid = statement->is_from ? RangeVarGetRelid(statement->relation, NoLock, true) : InvalidOid;

	if (get_rel_relkind(oid) != RELKIND_VIEW || XactReadOnly)
		return false;

	Relation view = table_openrv(statement->relation, RowExclusiveLock);
	bool ours = find_our_trigger(view->trigdesc) != NULL;
	bool direct = ours && view->trigdesc->numtriggers == 1 && is_plain_copy(statement) &&
				  pg_class_aclcheck(RelationGetRelid(view), GetUserId(), ACL_INSERT) == ACLCHECK_OK;

	if (direct)
		*rows = copy_directly(parse, statement, view);
	else if (ours && SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(
				"cannot use this form of COPY on a stream while session_replication_role is \"replica\""),
			errdetail("It needs the stream's trigger, which would not fire."));
	table_close(view, NoLock);
	return direct;
}

static ExecutorStart_hook_type next_start_hook;

/*
 * Bulk loaders set session_replication_role to turn triggers off, and their events would vanish. A
 * view's trigger cannot be set to ENABLE ALWAYS, so we do that to the statement's own copy of it.
 */
static void
start_executor(QueryDesc *query, int flags)
{
	ListCell *cell;

	(next_start_hook ? next_start_hook : standard_ExecutorStart)(query, flags);
	if (SessionReplicationRole != SESSION_REPLICATION_ROLE_REPLICA)
		return;
	foreach(cell, query->estate->es_opened_result_relations)
	{
		Trigger *trigger = find_our_trigger(lfirst_node(ResultRelInfo, cell)->ri_TrigDesc);

		if (trigger)
			trigger->tgenabled = TRIGGER_FIRES_ALWAYS;
	}
}

void
eql_ingest_install(void)
{
	next_start_hook = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
}
