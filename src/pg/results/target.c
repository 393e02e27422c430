/*
 * target.c
 *	  Writing to one result table.
 *
 * A table with no more than indexes and CHECK constraints is written directly, many rows at a time.
 * Whatever else a user may add (triggers, defaults, other types, partitions, policies) is left to
 * an INSERT statement, which reads the rows from a tuple store.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "commands/sequence.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/fmgrprotos.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/tuplestore.h"

#include "pg/attempt.h"
#include "pg/compat.h"
#include "pg/convert.h"
#include "pg/results/columns.h"
#include "pg/results/target.h"
#include "pg/sql.h"

#define ROWS_AT_ONCE 256
#define ROWS_NAME "eql_rows"

static bool
try_lock(Oid table)
{
	if (!ConditionalLockRelationOid(table, RowExclusiveLock))
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg("another session has locked the table"));
	return get_rel_name(table) != NULL;
}

void
eql_target_lock(EqlTarget *target, int output)
{
	if (try_lock(target->table))
		return;

	/* eql_resume() may have made it again. */
	const EqlDefinition *current = eql_definition_by_id(target->definition->id);

	target->table = current ? list_nth_oid(current->results, output) : InvalidOid;
	target->sequence = InvalidOid;
	if (!OidIsValid(target->table) || !try_lock(target->table))
	{
		target->table = list_nth_oid(target->definition->results, output);
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("result table of rule \"%s\" was dropped", target->definition->name),
				errhint("eql_resume() makes it again."));
	}
}

/* The sequence behind the table's seq, or InvalidOid. */
static Oid
find_sequence(Oid table)
{
	EqlRows found = EQL_SQL("SELECT pg_get_serial_sequence($1, '" EQL_SEQ_COLUMN "')::regclass",
							eql_arg_text(eql_qualified_name(table)));

	return DatumGetObjectId(eql_get(&found, 0, 0));
}

static bool
has_no_page(Oid oid)
{
	Relation table = table_open(oid, NoLock);
	bool empty = table->rd_rel->relkind == RELKIND_RELATION && !table->rd_rel->relhassubclass &&
				 RelationGetNumberOfBlocks(table) == 0;

	table_close(table, NoLock);
	return empty;
}

/* The highest seq in the table, which a user may have filled or made anew. */
static int64
highest_seq(Oid table)
{
	if (has_no_page(table))
		return 0;

	EqlRows found = eql_sql_as_user(psprintf("SELECT pg_catalog.max(" EQL_SEQ_COLUMN
											 ")::pg_catalog.int8 FROM %s",
											 eql_qualified_name(table)),
									eql_arg_int(0));

	return DatumGetInt64(eql_get(&found, 0, 0));
}

/* One worker writes a table, so it can take a whole run of numbers by setting the sequence. */
void
eql_target_number(EqlTarget *target, List *rows)
{
	bool known = OidIsValid(target->sequence);
	int64 last = known ? 0 : highest_seq(target->table);
	Oid sequence = known ? target->sequence : find_sequence(target->table);
	ListCell *cell;

	if (OidIsValid(sequence))
	{
		int64 next = nextval_internal(sequence, false);

		last = Max(last, next - 1);
		if (last + list_length(rows) > next)
			DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence),
								Int64GetDatum(last + list_length(rows)));
	}
	target->sequence = sequence;
	foreach(cell, rows)
		((EqlHeldRow *) lfirst(cell))->seq = ++last;
}

/* In the order of eql_result_columns(). */
static void
convert_row(const EqlTarget *target, const EqlHeldRow *row, Datum *values, bool *isnull)
{
	int count = 0;

	values[count++] = Int64GetDatum(row->seq);
	values[count++] = TimestampTzGetDatum(eql_time_to_timestamp(row->at));
	if (eql_shares_tables(target->definition))
		values[count++] = CStringGetTextDatum(target->definition->name);
	memset(isnull, false, count);
	eql_row_to_sql(row->shape, row->values, values + count, isnull + count);
	if (target->definition->mode == EQL_MODE_LATEST)
	{
		count += row->shape->ncolumns;
		values[count] = UUIDPGetDatum(&row->key);
		isnull[count] = false;
	}
}

/* Whether the table has just these columns, and nothing that takes a statement to honour. */
static bool
is_plain(Relation table, TupleDesc columns)
{
	TupleDesc actual = RelationGetDescr(table);

	if (table->rd_rel->relkind != RELKIND_RELATION || table->rd_rel->relispartition ||
		table->rd_rel->relrowsecurity || table->trigdesc != NULL || table->rd_rules != NULL ||
		actual->natts != columns->natts ||
		pg_class_aclcheck(RelationGetRelid(table), GetUserId(), ACL_INSERT) != ACLCHECK_OK)
		return false;
	for (int i = 0; i < actual->natts; i++)
	{
		Form_pg_attribute has = TupleDescAttr(actual, i);
		Form_pg_attribute wanted = TupleDescAttr(columns, i);

		if (has->atttypid != wanted->atttypid || has->atttypmod != -1 || has->attgenerated ||
			strcmp(NameStr(has->attname), NameStr(wanted->attname)) != 0)
			return false;
	}
	return true;
}

static void
store_directly(const EqlTarget *target, Relation table, List *rows, int from, int to)
{
	EState *state = CreateExecutorState();
	MemoryContext caller = MemoryContextSwitchTo(state->es_query_cxt);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "eql result rows", ALLOCSET_DEFAULT_SIZES);
	ResultRelInfo *info = makeNode(ResultRelInfo);
	TupleTableSlot *slots[ROWS_AT_ONCE];

	InitResultRelInfo(info, table, 0, NULL, 0);
	ExecOpenIndices(info, false);
	for (int i = 0; i < Min(to - from, ROWS_AT_ONCE); i++)
		slots[i] = table_slot_create(table, &state->es_tupleTable);

	MemoryContextSwitchTo(scratch);
	for (int count; (count = Min(to - from, ROWS_AT_ONCE)) > 0; from += count)
	{
		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < count; i++)
		{
			ExecClearTuple(slots[i]);
			convert_row(target, list_nth(rows, from + i), slots[i]->tts_values,
						slots[i]->tts_isnull);
			ExecStoreVirtualTuple(slots[i]);
			if (RelationGetDescr(table)->constr != NULL)
				ExecConstraints(info, slots[i], state);
		}
		table_multi_insert(table, slots, count, GetCurrentCommandId(true), 0, NULL);
		for (int i = 0; i < count; i++)
			(void) eql_insert_index_tuples(info, slots[i], state);
		ResetPerTupleExprContext(state);
		MemoryContextReset(scratch);
	}

	MemoryContextSwitchTo(caller);
	ExecResetTupleTable(state->es_tupleTable, false);
	ExecCloseIndices(info);
	FreeExecutorState(state);
	CommandCounterIncrement();
}

static char *
insert_statement(const EqlTarget *target, TupleDesc columns)
{
	StringInfoData statement;

	initStringInfo(&statement);
	appendStringInfo(&statement, "INSERT INTO %s (", eql_qualified_name(target->table));
	for (int i = 0; i < columns->natts; i++)
		appendStringInfo(&statement, "%s%s", i > 0 ? ", " : "",
						 quote_identifier(NameStr(TupleDescAttr(columns, i)->attname)));
	appendStringInfoString(&statement, ") OVERRIDING SYSTEM VALUE TABLE " ROWS_NAME);
	if (target->definition->mode != EQL_MODE_LATEST)
		return statement.data;

	appendStringInfoString(&statement, " ON CONFLICT (" EQL_KEY_COLUMN ") DO UPDATE SET ");
	for (int i = 0; i < columns->natts - 1; i++)
	{
		const char *name = quote_identifier(NameStr(TupleDescAttr(columns, i)->attname));

		appendStringInfo(&statement, "%s%s = excluded.%s", i > 0 ? ", " : "", name, name);
	}
	return statement.data;
}

/* The worker commits as a superuser, so no trigger of the table's may be left until then. */
static void
defer_nothing(void)
{
	AfterTriggerSetState(&(ConstraintsSetStmt){.type = T_ConstraintsSetStmt, .deferred = false});
}

static void
store_by_statement(const EqlTarget *target, TupleDesc columns, List *rows, int from, int to)
{
	SPI_connect();

	Datum *values = palloc(sizeof(Datum) * columns->natts);
	bool *isnull = palloc(sizeof(bool) * columns->natts);
	EphemeralNamedRelationData source = {
		.md = {.name = ROWS_NAME, .tupdesc = columns, .enrtuples = to - from},
		.reldata = tuplestore_begin_heap(false, false, work_mem),
	};

	for (int i = from; i < to; i++)
	{
		convert_row(target, list_nth(rows, i), values, isnull);
		tuplestore_putvalues(source.reldata, columns, values, isnull);
	}
	SPI_register_relation(&source);
	defer_nothing();
	SPI_execute(insert_statement(target, columns), false, 0);
	tuplestore_end(source.reldata);
	SPI_finish();
}

void
eql_target_remove(const EqlTarget *target, List *rows, int from, int to)
{
	ArrayBuildState *keys = initArrayResult(UUIDOID, CurrentMemoryContext, false);

	for (int i = from; i < to; i++)
	{
		EqlHeldRow *row = list_nth(rows, i);

		if (!row->is_new)
			accumArrayResult(keys, UUIDPGetDatum(&row->key), false, UUIDOID, CurrentMemoryContext);
	}
	if (keys->nelems == 0)
		return;

	Datum array = makeArrayResult(keys, CurrentMemoryContext);

	/* The table's statistics are seldom true, and a scan for each run would take quadratic time. */
	int settings = NewGUCNestLevel();

	eql_set_for_role("enable_seqscan", "off");
	eql_set_for_role("jit", "off");
	defer_nothing();
	eql_sql_as_user(psprintf("DELETE FROM %s WHERE " EQL_KEY_COLUMN
							 " OPERATOR(pg_catalog.=) ANY ($1)",
							 eql_qualified_name(target->table)),
					eql_arg(UUIDARRAYOID, array));
	AtEOXact_GUC(false, settings);
	pfree(DatumGetPointer(array));
}

/*
 * A new seq makes each update of a "latest" row as dear as a delete and an insert, which can be
 * done in bulk. Only a trigger or logical decoding could tell the two apart.
 */
void
eql_target_store(const EqlTarget *target, List *rows, int from, int to)
{
	Relation table = table_open(target->table, RowExclusiveLock);
	TupleDesc columns = eql_result_columns(target->definition, target->output);
	bool latest = target->definition->mode == EQL_MODE_LATEST;

	if (!is_plain(table, columns) || (latest && XLogLogicalInfoActive()))
		store_by_statement(target, columns, rows, from, to);
	else
	{
		if (latest)
			eql_target_remove(target, rows, from, to);
		store_directly(target, table, rows, from, to);
	}
	table_close(table, NoLock);
}

int
eql_target_delete(const EqlTarget *target, EqlTime before, int limit)
{
	const char *name = eql_qualified_name(target->table);
	const char *own = eql_shares_tables(target->definition)
						  ? psprintf("AND " EQL_INSTANCE_COLUMN " OPERATOR(pg_catalog.=) %s",
									 quote_literal_cstr(target->definition->name))
						  : "";

	/* The order keeps the planner on the index, which a "latest" table does not have. */
	const char *order =
		target->definition->mode == EQL_MODE_APPEND ? "ORDER BY " EQL_TIME_COLUMN : "";
	const char *statement =
		psprintf("DELETE FROM %s WHERE " EQL_SEQ_COLUMN " OPERATOR(pg_catalog.=) ANY (ARRAY("
				 "SELECT " EQL_SEQ_COLUMN " FROM %s"
				 " WHERE " EQL_TIME_COLUMN " OPERATOR(pg_catalog.<) $1 %s %s LIMIT %d))",
				 name, name, own, order, limit);

	defer_nothing();
	return eql_sql_as_user(statement, eql_arg_time(before)).count;
}
