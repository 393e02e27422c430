/*
 * convert.c
 *	  Between PostgreSQL's values and the core's.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/array.h"
#include "base/chunk.h"
#include "pg/convert.h"

Oid
eql_type_oid(EqlType type)
{
	static const Oid oids[][2] = {
		[EQL_TYPE_NULL] = {TEXTOID, TEXTARRAYOID},
		[EQL_TYPE_BOOL] = {BOOLOID, BOOLARRAYOID},
		[EQL_TYPE_INT] = {INT8OID, INT8ARRAYOID},
		[EQL_TYPE_FLOAT] = {FLOAT8OID, FLOAT8ARRAYOID},
		[EQL_TYPE_TIME] = {TIMESTAMPTZOID, TIMESTAMPTZARRAYOID},
		[EQL_TYPE_TEXT] = {TEXTOID, TEXTARRAYOID},
		[EQL_TYPE_JSON] = {JSONBOID, JSONBARRAYOID},
	};

	return oids[eql_element_of(type)][(type & EQL_TYPE_ARRAY) != 0];
}

EqlType
eql_type_of_oid(Oid type)
{
	switch (getBaseType(type))
	{
		case BOOLOID:
			return EQL_TYPE_BOOL;
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return EQL_TYPE_INT;
		case FLOAT4OID:
		case FLOAT8OID:
		case NUMERICOID:
			return EQL_TYPE_FLOAT;
		case DATEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return EQL_TYPE_TIME;
		case JSONOID:
		case JSONBOID:
			return EQL_TYPE_JSON;
		default:
			return EQL_TYPE_TEXT;
	}
}

EqlTime
eql_duration_from_interval(const Interval *interval, const char *name)
{
	int64 days = (int64) interval->month * DAYS_PER_MONTH + interval->day;
	EqlTime duration;

	if (pg_mul_s64_overflow(days, EQL_DAY, &duration) ||
		pg_add_s64_overflow(duration, interval->time, &duration) || duration > EQL_MAX_TIME)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"%s\" is out of range", name));
	if (duration < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"%s\" must not be negative", name));
	return duration;
}

Interval *
eql_duration_to_interval(EqlTime duration)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->day = (int32) (duration / EQL_DAY);
	interval->time = duration % EQL_DAY;
	return interval;
}

static inline EqlText
text_to_utf8(EqlText text)
{
	if (EQL_LIKELY(GetDatabaseEncoding() == PG_UTF8))
		return text;

	const char *converted = pg_server_to_any(text.bytes, (int) text.length, PG_UTF8);

	return converted == text.bytes ? text : eql_text(converted);
}

static inline EqlText
text_from_utf8(EqlText text)
{
	if (EQL_LIKELY(GetDatabaseEncoding() == PG_UTF8))
		return text;

	const char *converted = pg_any_to_server(text.bytes, (int) text.length, PG_UTF8);

	return converted == text.bytes ? text : eql_text(converted);
}

const char *
eql_to_utf8(const char *string)
{
	return text_to_utf8(eql_text(string)).bytes;
}

const char *
eql_from_utf8(const char *string)
{
	return text_from_utf8(eql_text(string)).bytes;
}

char *
eql_text_to_cstring(EqlText text)
{
	if (text.length == 0)
		return pstrdup("");
	text = text_from_utf8(text);
	return pnstrdup(text.bytes, text.length);
}

static EqlText
payload_of(Datum value)
{
	struct varlena *blob = (struct varlena *) DatumGetPointer(value);

	if (EQL_UNLIKELY(VARATT_IS_COMPRESSED(blob) || VARATT_IS_EXTERNAL(blob)))
		blob = pg_detoast_datum_packed(blob);
	return (EqlText){VARDATA_ANY(blob), VARSIZE_ANY_EXHDR(blob)};
}

static Datum
varlena_of(EqlText payload)
{
	return PointerGetDatum(cstring_to_text_with_len(payload.bytes, (int) payload.length));
}

static pg_noinline EqlText
array_from_sql(Datum value, EqlType element, const char *name)
{
	ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(value), 0, NULL);
	StringInfoData blob;
	Datum item;
	bool isnull;

	initStringInfo(&blob);
	while (array_iterate(iterator, &item, &isnull))
	{
		EqlDatum datum =
			isnull ? eql_scalar_datum(EQL_NULL) : eql_datum_from_sql(item, element, name);

		appendBinaryStringInfo(&blob, (char *) &datum.value, sizeof(EqlValue));
		if (!isnull && eql_is_blob(element))
			appendBinaryStringInfo(&blob, datum.bytes, (int) datum.value.i);
	}
	return (EqlText){blob.data, blob.len};
}

static Datum
array_to_sql(EqlText blob, EqlType element)
{
	Oid type = eql_type_oid(element);
	ArrayBuildState *array = initArrayResult(type, CurrentMemoryContext, false);
	EqlDatum datum;

	while (eql_array_next(&blob, element, &datum))
	{
		bool isnull;
		Datum item = eql_datum_to_sql(datum, element, &isnull);

		accumArrayResult(array, item, isnull, type, CurrentMemoryContext);
	}
	return makeArrayResult(array, CurrentMemoryContext);
}

static inline EqlDatum
bounded_blob(EqlText blob, const char *name)
{
	if (EQL_UNLIKELY(blob.length > EQL_MAX_BLOB))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("value of \"%s\" is too long", eql_from_utf8(name)),
				errdetail("It has %zu bytes, and the limit is %d.", blob.length, EQL_MAX_BLOB));
	return eql_blob_datum(blob);
}

EQL_INLINE EqlDatum
datum_from_sql(Datum value, EqlType type, const char *name)
{
	switch (type)
	{
		case EQL_TYPE_BOOL:
			return eql_scalar_datum(eql_int(DatumGetBool(value)));
		case EQL_TYPE_INT:
			if (EQL_UNLIKELY(DatumGetInt64(value) == EQL_NULL_BITS))
				ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
						errmsg("\"%s\" cannot hold the value " INT64_FORMAT, eql_from_utf8(name),
							   DatumGetInt64(value)),
						errdetail("This one bigint is reserved for NULL."));
			return eql_scalar_datum(eql_int(DatumGetInt64(value)));
		case EQL_TYPE_FLOAT:
			/* One NaN stands for all, since another of them is NULL. */
			return eql_scalar_datum(
				eql_float(isnan(DatumGetFloat8(value)) ? NAN : DatumGetFloat8(value)));
		case EQL_TYPE_TIME:
			return eql_scalar_datum(eql_int(eql_time_from_timestamp(DatumGetTimestampTz(value))));
		case EQL_TYPE_NULL:
		case EQL_TYPE_TEXT:
			return bounded_blob(text_to_utf8(payload_of(value)), name);
		case EQL_TYPE_JSON:
			return bounded_blob(payload_of(value), name);
		default:
			return bounded_blob(array_from_sql(value, eql_element_of(type), name), name);
	}
}

EqlDatum
eql_datum_from_sql(Datum value, EqlType type, const char *name)
{
	return datum_from_sql(value, type, name);
}

Datum
eql_datum_to_sql(EqlDatum datum, EqlType type, bool *isnull)
{
	*isnull = eql_is_null(datum.value) || type == EQL_TYPE_NULL;
	if (*isnull)
		return (Datum) 0;
	switch (type)
	{
		case EQL_TYPE_BOOL:
			return BoolGetDatum(datum.value.i != 0);
		case EQL_TYPE_INT:
			return Int64GetDatum(datum.value.i);
		case EQL_TYPE_FLOAT:
			return Float8GetDatum(datum.value.f);
		case EQL_TYPE_TIME:
			return TimestampTzGetDatum(eql_time_to_timestamp(datum.value.i));
		case EQL_TYPE_TEXT:
			return varlena_of(text_from_utf8(eql_datum_text(datum)));
		case EQL_TYPE_JSON:
			return varlena_of(eql_datum_text(datum));
		default:
			return array_to_sql(eql_datum_text(datum), eql_element_of(type));
	}
}

void
eql_row_from_fields(const EqlStream *stream, const Datum *values, const bool *isnull,
					const EqlText *fields, EqlDatum *row)
{
	for (int i = 0; i < stream->ncolumns; i++)
	{
		const EqlColumn *column = &stream->columns[i];

		if (isnull[i])
			row[i] = eql_scalar_datum(EQL_NULL);
		else if (fields && values[i] == (Datum) 0 && eql_type_oid(column->type) == TEXTOID)
			row[i] = bounded_blob(text_to_utf8(fields[i]), column->name);
		else
			row[i] = datum_from_sql(values[i], column->type, column->name);
	}
}

void
eql_row_from_sql(const EqlStream *stream, const Datum *values, const bool *isnull, EqlDatum *row)
{
	eql_row_from_fields(stream, values, isnull, NULL, row);
}

void
eql_row_to_sql(const EqlStream *stream, const EqlDatum *row, Datum *values, bool *isnull)
{
	for (int i = 0; i < stream->ncolumns; i++)
		values[i] = eql_datum_to_sql(row[i], stream->columns[i].type, &isnull[i]);
}

int
eql_column_named(const EqlStream *stream, const char *name, size_t length)
{
	EqlText wanted = text_to_utf8((EqlText){name, length});

	for (int i = 0; i < stream->ncolumns; i++)
	{
		const char *candidate = stream->columns[i].name;
		size_t same = 0;

		while (same < wanted.length &&
			   candidate[same] == (char) pg_ascii_tolower(wanted.bytes[same]))
			same++;
		if (same == wanted.length && candidate[same] == '\0')
			return i;
	}
	return -1;
}

char *
eql_column_names(const EqlStream *stream)
{
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; i < stream->ncolumns; i++)
		appendStringInfo(&names, "%s%s", i ? ", " : "", eql_from_utf8(stream->columns[i].name));
	return names.data;
}

void
eql_refuse_column(const EqlStream *stream, const char *name)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("stream \"%s\" has no column \"%s\"", eql_from_utf8(stream->name), name),
			errhint("Its columns are %s.", eql_column_names(stream)));
}

char *
eql_core_name(const char *name)
{
	char *folded = pstrdup(eql_to_utf8(name));

	for (char *at = folded; *at; at++)
		*at = (char) pg_ascii_tolower(*at);
	return folded;
}
