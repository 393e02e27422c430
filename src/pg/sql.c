/*
 * sql.c
 *	  Statements on the extension's own tables.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/tablecmds.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/compat.h"
#include "pg/sql.h"

#define MAX_ARGUMENTS 32

char *
eql_qualified_name(Oid relation)
{
	const char *name = get_rel_name(relation);

	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relation));
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relation)), name);
}

Oid
eql_relation_owner(Oid relation)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));

	if (!HeapTupleIsValid(tuple))
		return InvalidOid;

	Oid owner = ((Form_pg_class) GETSTRUCT(tuple))->relowner;

	ReleaseSysCache(tuple);
	return owner;
}

Oid
eql_own_relation(const char *name)
{
	return get_relname_relid(name, get_namespace_oid("eql", true));
}

Oid
eql_extension_owner(void)
{
	Oid owner = eql_relation_owner(eql_own_relation("rule_catalog"));

	if (!OidIsValid(owner))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("extension \"eql\" is not installed"));
	return owner;
}

EqlIdentity
eql_enter_extension_owner(void)
{
	EqlIdentity identity = eql_enter_role(eql_extension_owner());

	eql_set_for_role("search_path", "pg_catalog, pg_temp");
	return identity;
}

static SPIPlanPtr
prepare(const char *text, int nargs, const EqlArgument *args)
{
	Oid types[MAX_ARGUMENTS];

	for (int i = 0; i < nargs; i++)
		types[i] = args[i].type;

	SPIPlanPtr plan = SPI_prepare_cursor(text, nargs, types, CURSOR_OPT_GENERIC_PLAN);

	if (plan == NULL || SPI_keepplan(plan) != 0)
		elog(ERROR, "could not prepare \"%s\": %s", text, SPI_result_code_string(SPI_result));
	return plan;
}

static void
execute(SPIPlanPtr plan, int nargs, const EqlArgument *args)
{
	Datum values[MAX_ARGUMENTS];
	char nulls[MAX_ARGUMENTS];

	for (int i = 0; i < nargs; i++)
	{
		values[i] = args[i].value;
		nulls[i] = args[i].isnull ? 'n' : ' ';
	}

	int result = SPI_execute_snapshot(plan, values, nulls, GetLatestSnapshot(), InvalidSnapshot,
									  false, true, 0);

	if (result < 0)
		elog(ERROR, "could not execute a statement: %s", SPI_result_code_string(result));
}

static EqlRows
copy_rows(MemoryContext context)
{
	EqlRows rows = {.count = (int) SPI_processed};

	if (SPI_tuptable == NULL)
		return rows;

	MemoryContext previous = MemoryContextSwitchTo(context);

	rows.descriptor = CreateTupleDescCopy(SPI_tuptable->tupdesc);
	rows.tuples = palloc(sizeof(HeapTuple) * rows.count);
	for (int i = 0; i < rows.count; i++)
		rows.tuples[i] = heap_copytuple(SPI_tuptable->vals[i]);
	MemoryContextSwitchTo(previous);
	return rows;
}

EqlRows
eql_sql(SPIPlanPtr *plan, const char *text, int nargs, const EqlArgument *args)
{
	MemoryContext caller = CurrentMemoryContext;
	EqlIdentity identity = eql_enter_extension_owner();

	Assert(nargs <= MAX_ARGUMENTS);

	/* A plan is kept, so it must still be good once a table that is small today has grown. */
	eql_set_for_role("enable_seqscan", "off");
	eql_set_for_role("jit", "off");
	SPI_connect();
	if (*plan == NULL)
		*plan = prepare(text, nargs, args);
	execute(*plan, nargs, args);

	EqlRows rows = copy_rows(caller);

	SPI_finish();
	eql_leave_role(identity);
	return rows;
}

EqlRows
eql_sql_as_user(const char *text, EqlArgument argument)
{
	MemoryContext caller = CurrentMemoryContext;

	SPI_connect();
	if (SPI_execute_with_args(text, 1, &argument.type, &argument.value, argument.isnull ? "n" : " ",
							  false, 0) < 0)
		elog(ERROR, "could not execute \"%s\"", text);

	EqlRows rows = copy_rows(caller);

	SPI_finish();
	return rows;
}

void
eql_truncate(Oid oid)
{
	Relation table = table_open(oid, NoLock);

	ExecuteTruncateGuts(list_make1(table), list_make1_oid(oid), NIL, DROP_RESTRICT, false, false);
	table_close(table, NoLock);
	CommandCounterIncrement();
}

void
eql_utility(const char *format, ...)
{
	StringInfoData command;

	initStringInfo(&command);
	for (int needed = 1; needed > 0;)
	{
		va_list arguments;

		enlargeStringInfo(&command, needed);
		va_start(arguments, format);
		needed = appendStringInfoVA(&command, format, arguments);
		va_end(arguments);
	}
	SPI_connect();
	if (SPI_execute(command.data, false, 0) < 0)
		elog(ERROR, "could not execute \"%s\"", command.data);
	SPI_finish();
	pfree(command.data);
}

EqlArgument
eql_arg_list(Oid element, const List *list)
{
	ArrayBuildState *array = initArrayResult(element, CurrentMemoryContext, false);

	for (int i = 0; i < list_length(list); i++)
		accumArrayResult(array,
						 element == INT4OID ? Int32GetDatum(list_nth_int(list, i))
											: ObjectIdGetDatum(list_nth_oid(list, i)),
						 false, element, CurrentMemoryContext);
	return eql_arg(get_array_type(element), makeArrayResult(array, CurrentMemoryContext));
}

Datum
eql_get(const EqlRows *rows, int row, int column)
{
	bool isnull;
	Datum value = heap_getattr(rows->tuples[row], column + 1, rows->descriptor, &isnull);

	if (isnull)
		return (Datum) 0;
	if (TupleDescAttr(rows->descriptor, column)->attlen == -1)
		return PointerGetDatum(PG_DETOAST_DATUM(value));
	return value;
}

char *
eql_get_text(const EqlRows *rows, int row, int column)
{
	return SPI_getvalue(rows->tuples[row], rows->descriptor, column + 1);
}

bool
eql_get_is_null(const EqlRows *rows, int row, int column)
{
	return heap_attisnull(rows->tuples[row], column + 1, rows->descriptor);
}
