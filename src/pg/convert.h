/*
 * convert.h
 *	  Between PostgreSQL's values and the core's.
 *
 * The core's text is UTF-8, whatever the database's encoding, and its JSON is the payload of a
 * jsonb. Results borrow from the argument or lie in the current memory context. Failures are
 * PostgreSQL errors.
 */
#ifndef EQL_PG_CONVERT_H
#define EQL_PG_CONVERT_H

#include "datatype/timestamp.h"

#include "base/host.h"

#define EQL_EPOCH_SHIFT ((POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * USECS_PER_DAY)

/* The SQL type of a column; that of the literal NULL is text. */
extern Oid eql_type_oid(EqlType type);

/*
 * The type that holds the values of an SQL type: bigint for any integer, float8 for numeric, text
 * for whatever has no closer kin.
 */
extern EqlType eql_type_of_oid(Oid type);

/* Timestamps too far off for the other side become infinite. */
EQL_INLINE EqlTime
eql_time_from_timestamp(TimestampTz timestamp)
{
	if (EQL_UNLIKELY(timestamp >= EQL_NULL_BITS - EQL_EPOCH_SHIFT))
		return EQL_NEVER;
	return TIMESTAMP_IS_NOBEGIN(timestamp) ? EQL_LONG_AGO : timestamp + EQL_EPOCH_SHIFT;
}

EQL_INLINE TimestampTz
eql_time_to_timestamp(EqlTime time)
{
	if (EQL_UNLIKELY(time < MIN_TIMESTAMP + EQL_EPOCH_SHIFT))
		return DT_NOBEGIN;
	return time == EQL_NEVER ? DT_NOEND : time - EQL_EPOCH_SHIFT;
}

/* A month is 30 days. Refuses one that is negative or beyond EQL_MAX_TIME, by this name. */
extern EqlTime eql_duration_from_interval(const Interval *interval, const char *name);
extern Interval *eql_duration_to_interval(EqlTime duration);

/* Terminated strings, between the database's encoding and UTF-8. May return the argument. */
extern const char *eql_to_utf8(const char *string);
extern const char *eql_from_utf8(const char *string);

/* The core's text as a terminated copy in the database's encoding. */
extern char *eql_text_to_cstring(EqlText text);

/* The value is not NULL and has the type eql_type_oid(type). The name is for errors; UTF-8. */
extern EqlDatum eql_datum_from_sql(Datum value, EqlType type, const char *name);
extern Datum eql_datum_to_sql(EqlDatum datum, EqlType type, bool *isnull);

/* Fills row from values of the types eql_type_oid() of the stream's columns, in order. */
extern void eql_row_from_sql(const EqlStream *stream, const Datum *values, const bool *isnull,
							 EqlDatum *row);

/* The same, where a text whose datum is 0 is the field of that number, in the server's encoding. */
extern void eql_row_from_fields(const EqlStream *stream, const Datum *values, const bool *isnull,
								const EqlText *fields, EqlDatum *row);
extern void eql_row_to_sql(const EqlStream *stream, const EqlDatum *row, Datum *values,
						   bool *isnull);

/* The stream's column of this name (the database's encoding, any letter case), or -1. */
extern int eql_column_named(const EqlStream *stream, const char *name, size_t length);
[[noreturn]] extern void eql_refuse_column(const EqlStream *stream, const char *name);

/* For a message: in the database's encoding, with commas. */
extern char *eql_column_names(const EqlStream *stream);

/* A name in the database's encoding as the core keeps it: UTF-8, in lower case. */
extern char *eql_core_name(const char *name);

#endif
