/*
 * sql.h
 *	  Statements on the extension's own tables.
 *
 * They run as the extension's owner, with only pg_catalog on the search path, and see all that has
 * committed, whatever the isolation level. So the caller checks privileges, and passes users' text
 * only as arguments.
 */
#ifndef EQL_PG_SQL_H
#define EQL_PG_SQL_H

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/builtins.h"

#include "pg/attempt.h"
#include "pg/convert.h"

typedef struct EqlArgument
{
	Oid type;
	Datum value;
	bool isnull;
} EqlArgument;

/* A statement's rows, in the caller's memory context. */
typedef struct EqlRows
{
	int count; /* of rows returned, or else changed */
	TupleDesc descriptor;
	HeapTuple *tuples;
} EqlRows;

/* EQL_SQL("SELECT ... $1", eql_arg_int(id)): the text is a constant, whose plan is kept. */
#define EQL_SQL(text, ...)                                                                         \
	({                                                                                             \
		static SPIPlanPtr plan_;                                                                   \
		const EqlArgument arguments_[] = {{}, __VA_ARGS__};                                        \
		eql_sql(&plan_, text, lengthof(arguments_) - 1, arguments_ + 1);                           \
	})

extern EqlRows eql_sql(SPIPlanPtr *plan, const char *text, int nargs, const EqlArgument *args);

/* Unlike those, runs a statement on a user's table as the current user, and keeps no plan. */
extern EqlRows eql_sql_as_user(const char *text, EqlArgument argument);

/* Empties a table of the extension's, which the caller has locked. Subscribers are not told. */
extern void eql_truncate(Oid table);

/* Runs a utility command, such as CREATE VIEW, as the current user. */
extern void eql_utility(const char *format, ...) pg_attribute_printf(1, 2);

/* Quoted, with its schema. */
extern char *eql_qualified_name(Oid relation);

/* InvalidOid if there is no such relation. */
extern Oid eql_relation_owner(Oid relation);

/* A table or sequence of schema eql; InvalidOid if the extension is not installed. */
extern Oid eql_own_relation(const char *name);
extern Oid eql_extension_owner(void);

/* eql_enter_role() for that role, with only pg_catalog on the search path. */
extern EqlIdentity eql_enter_extension_owner(void);

static inline EqlArgument
eql_arg(Oid type, Datum value)
{
	return (EqlArgument) {type, value, false};
}

static inline EqlArgument
eql_arg_int(int32 value)
{
	return eql_arg(INT4OID, Int32GetDatum(value));
}

static inline EqlArgument
eql_arg_bigint(int64 value)
{
	return eql_arg(INT8OID, Int64GetDatum(value));
}

static inline EqlArgument
eql_arg_bool(bool value)
{
	return eql_arg(BOOLOID, BoolGetDatum(value));
}

static inline EqlArgument
eql_arg_oid(Oid value)
{
	return eql_arg(OIDOID, ObjectIdGetDatum(value));
}

static inline EqlArgument
eql_arg_time(EqlTime value)
{
	return eql_arg(TIMESTAMPTZOID, Int64GetDatum(eql_time_to_timestamp(value)));
}

/* For these two, a null pointer is NULL. */
static inline EqlArgument
eql_arg_pointer(Oid type, const void *value)
{
	return (EqlArgument) {type, PointerGetDatum(value), value == NULL};
}

static inline EqlArgument
eql_arg_text(const char *value)
{
	return eql_arg_pointer(TEXTOID, value ? cstring_to_text(value) : NULL);
}

/* An array of integer, or of a type such as oid or regclass, from a list of the same. */
extern EqlArgument eql_arg_list(Oid element, const List *list);

/* Rows and columns count from 0. NULL is 0, or a null pointer. A varlena comes detoasted. */
extern Datum eql_get(const EqlRows *rows, int row, int column);
extern char *eql_get_text(const EqlRows *rows, int row, int column);
extern bool eql_get_is_null(const EqlRows *rows, int row, int column);

#endif
