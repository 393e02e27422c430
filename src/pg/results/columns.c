/*
 * columns.c
 *	  The columns of a result table.
 */
#include "postgres.h"

#include "catalog/heap.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "pg/convert.h"
#include "pg/results/columns.h"

static void
check_name(const EqlDefinition *definition, const char *name)
{
	if (strlen(name) >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_NAME_TOO_LONG),
				errmsg("result column name \"%s\" is longer than %d bytes", name, NAMEDATALEN - 1),
				errhint("Give the value or field a shorter name."));

	if (strcmp(name, EQL_SEQ_COLUMN) == 0 || strcmp(name, EQL_TIME_COLUMN) == 0 ||
		(eql_shares_tables(definition) && strcmp(name, EQL_INSTANCE_COLUMN) == 0) ||
		(definition->mode == EQL_MODE_LATEST && strcmp(name, EQL_KEY_COLUMN) == 0) ||
		SystemAttributeByName(name) != NULL)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
				errmsg("result column name \"%s\" clashes with a column that the table has anyway",
					   name),
				errhint("Give the value or field another name."));
}

TupleDesc
eql_result_columns(const EqlDefinition *definition, const EqlOutput *output)
{
	bool shared = eql_shares_tables(definition);
	bool latest = definition->mode == EQL_MODE_LATEST;
	TupleDesc columns = CreateTemplateTupleDesc(2 + shared + output->row->ncolumns + latest);
	AttrNumber number = 0;

	TupleDescInitEntry(columns, ++number, EQL_SEQ_COLUMN, INT8OID, -1, 0);
	TupleDescInitEntry(columns, ++number, EQL_TIME_COLUMN, TIMESTAMPTZOID, -1, 0);
	if (shared)
		TupleDescInitEntry(columns, ++number, EQL_INSTANCE_COLUMN, TEXTOID, -1, 0);
	for (int i = 0; i < output->row->ncolumns; i++)
	{
		const EqlColumn *column = &output->row->columns[i];
		const char *name = eql_from_utf8(column->name);

		check_name(definition, name);
		TupleDescInitEntry(columns, ++number, name, eql_type_oid(column->type), -1, 0);
	}
	if (latest)
		TupleDescInitEntry(columns, ++number, EQL_KEY_COLUMN, UUIDOID, -1, 0);
	return columns;
}
