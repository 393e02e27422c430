/*
 * json.c
 *	  Events from JSON, and rows as JSON.
 */
#include "postgres.h"

#include <ctype.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "base/array.h"
#include "pg/convert.h"
#include "pg/json.h"

#define QUOTED_BYTES 60 /* of a value, in a message */

JsonbValue *
eql_json_value(Jsonb *jsonb)
{
	JsonbValue *value = palloc(sizeof(JsonbValue));

	if (!JsonbExtractScalar(&jsonb->root, value))
		JsonbToJsonbValue(jsonb, value);
	return value;
}

JsonbValue *
eql_json_member(const JsonbValue *object, const char *key)
{
	JsonbValue *member =
		getKeyJsonValueFromContainer(object->val.binary.data, key, (int) strlen(key), NULL);

	return member && member->type != jbvNull ? member : NULL;
}

static char *
json_spelling(const JsonbValue *value)
{
	return JsonbToCString(NULL, &JsonbValueToJsonb((JsonbValue *) value)->root, 0);
}

char *
eql_json_to_cstring(const JsonbValue *value)
{
	if (value->type == jbvString)
		return pnstrdup(value->val.string.val, value->val.string.len);
	if (value->type == jbvNumeric)
		return DatumGetCString(
			DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));
	return json_spelling(value);
}

EqlJsonCursor
eql_json_open(const JsonbValue *container)
{
	return (EqlJsonCursor){.iterator = JsonbIteratorInit(container->val.binary.data)};
}

bool
eql_json_next(EqlJsonCursor *cursor)
{
	JsonbIteratorToken token;

	while ((token = JsonbIteratorNext(&cursor->iterator, &cursor->value, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			cursor->key = cursor->value;
		else if (token == WJB_VALUE || token == WJB_ELEM)
			return true;
	}
	return false;
}

EqlType
eql_json_type(const JsonbValue *value)
{
	switch (value->type)
	{
		case jbvNull:
			return EQL_TYPE_NULL;
		case jbvBool:
			return EQL_TYPE_BOOL;
		case jbvNumeric:
			return EQL_TYPE_FLOAT;
		case jbvString:
			return EQL_TYPE_TEXT;
		default:
			return EQL_TYPE_JSON;
	}
}

/* A scalar's text without the white space around it. */
static char *
trimmed(const JsonbValue *value)
{
	char *start = eql_json_to_cstring(value);

	if (value->type != jbvString)
		return start;

	char *end = start + strlen(start);

	while (end > start && isspace((unsigned char) end[-1]))
		*--end = '\0';
	return start + strspn(start, " \t\r\n");
}

EqlValue
eql_json_to_float(const JsonbValue *value)
{
	if (value->type != jbvNumeric && value->type != jbvString)
		return EQL_NULL;

	const char *text = trimmed(value);
	char *end;
	double number = strtod(text, &end);

	if (end == text || *end != '\0')
		return EQL_NULL;
	return eql_float(isnan(number) ? NAN : number);
}

/* Whole numbers are read exactly, but 3.0 and 1e3 are taken too. */
static bool
read_integer(const JsonbValue *value, int64 *integer)
{
	const char *text = trimmed(value);
	char *end;

	errno = 0;
	*integer = strtoi64(text, &end, 10);
	if (end != text && *end == '\0')
		return errno == 0;

	double number = eql_json_to_float(value).f;

	if (number != rint(number) || !FLOAT8_FITS_IN_INT64(number))
		return false;
	*integer = (int64) number;
	return true;
}

EqlType
eql_json_exact_type(const JsonbValue *value)
{
	int64 integer;

	if (value->type == jbvNumeric && read_integer(value, &integer))
		return EQL_TYPE_INT;
	return eql_json_type(value);
}

static bool
read_time(const JsonbValue *value, TimestampTz *timestamp)
{
	const JsonbValue *wrapped = eql_json_is_object(value) ? eql_json_member(value, "ms") : NULL;
	double milliseconds = eql_json_to_float(wrapped ? wrapped : value).f;

	if (fabs(milliseconds) < (double) EQL_MAX_TIME / EQL_MILLISECOND)
	{
		double whole = floor(milliseconds);

		*timestamp = eql_time_to_timestamp((EqlTime) whole * EQL_MILLISECOND +
										   lrint((milliseconds - whole) * EQL_MILLISECOND));
		return true;
	}
	if (value->type != jbvString)
		return false;
	*timestamp = DatumGetTimestampTz(
		DirectFunctionCall3(timestamptz_in, CStringGetDatum(eql_json_to_cstring(value)),
							ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
	return true;
}

static Datum json_to_sql(const JsonbValue *value, EqlType type, const char *name);

static Datum
read_array(const JsonbValue *value, EqlType element, const char *name)
{
	Oid type = eql_type_oid(element);
	ArrayBuildState *array = initArrayResult(type, CurrentMemoryContext, false);

	for (EqlJsonCursor item = eql_json_open(value); eql_json_next(&item);)
	{
		bool isnull = item.value.type == jbvNull;

		accumArrayResult(array, isnull ? 0 : json_to_sql(&item.value, element, name), isnull, type,
						 CurrentMemoryContext);
	}
	return makeArrayResult(array, CurrentMemoryContext);
}

static Datum
json_to_sql(const JsonbValue *value, EqlType type, const char *name)
{
	bool truth;
	int64 integer;
	EqlValue number;

	if (type == EQL_TYPE_BOOL && parse_bool(trimmed(value), &truth))
		return BoolGetDatum(truth);
	if (type == EQL_TYPE_INT && read_integer(value, &integer))
		return Int64GetDatum(integer);
	if (type == EQL_TYPE_FLOAT && !eql_is_null(number = eql_json_to_float(value)))
		return Float8GetDatum(number.f);
	if (type == EQL_TYPE_TIME && read_time(value, &integer))
		return TimestampTzGetDatum(integer);
	if (type == EQL_TYPE_TEXT)
		return CStringGetTextDatum(eql_json_to_cstring(value));
	if (type == EQL_TYPE_JSON)
		return JsonbPGetDatum(JsonbValueToJsonb((JsonbValue *) value));
	if ((type & EQL_TYPE_ARRAY) && eql_json_is_array(value))
		return read_array(value, eql_element_of(type), name);

	const char *spelling = json_spelling(value);

	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("\"%s\" must be of type %s, not %.*s", eql_from_utf8(name), eql_type_name(type),
				   pg_mbcliplen(spelling, (int) strlen(spelling), QUOTED_BYTES), spelling));
}

EqlDatum
eql_datum_from_json(const JsonbValue *value, EqlType type, const char *name)
{
	if (value == NULL || value->type == jbvNull)
		return eql_scalar_datum(EQL_NULL);
	return eql_datum_from_sql(json_to_sql(value, type, name), type, name);
}

void
eql_row_from_json(const EqlStream *stream, const JsonbValue *object, bool strict, EqlDatum *row)
{
	const char *unknown = NULL;
	bool any_known = false;

	if (!eql_json_is_object(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("an event must be a JSON object"));
	for (int i = 0; i < stream->ncolumns; i++)
		row[i] = eql_scalar_datum(EQL_NULL);
	for (EqlJsonCursor member = eql_json_open(object); eql_json_next(&member);)
	{
		int i = eql_column_named(stream, member.key.val.string.val, member.key.val.string.len);

		if (i < 0)
			unknown = eql_json_to_cstring(&member.key);
		else
			row[i] = eql_datum_from_json(&member.value, stream->columns[i].type,
										 stream->columns[i].name);
		any_known |= i >= 0;
	}
	if (unknown && (strict || !any_known))
		eql_refuse_column(stream, unknown);
}

static JsonbValue
json_number(Numeric number)
{
	return (JsonbValue){.type = jbvNumeric, .val.numeric = number};
}

/* The shortest decimal that reads back as the number. */
static JsonbValue
json_float(double number)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];
	int64 mantissa = 0;
	int decimals = 0;

	double_to_shortest_decimal_buf(number, digits);
	if (!isfinite(number))
		return eql_json_string(pstrdup(digits));
	if (strchr(digits, 'e') != NULL)
		return json_number(DatumGetNumeric(DirectFunctionCall3(
			numeric_in, CStringGetDatum(digits), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1))));

	/* The usual case, several times faster: there are at most 17 significant digits. */
	for (const char *at = digits + (digits[0] == '-'); *at; at++)
		if (*at == '.')
			decimals = (int) strlen(at + 1);
		else
			mantissa = mantissa * 10 + (*at - '0');
	return json_number(int64_div_fast_to_numeric(number < 0 ? -mantissa : mantissa, decimals));
}

/* With no offset from UTC, in the session's zone. */
static JsonbValue
json_time(EqlTime time, const int *offset)
{
	return eql_json_string(JsonEncodeDateTime(
		NULL, TimestampTzGetDatum(eql_time_to_timestamp(time)), TIMESTAMPTZOID, offset));
}

static JsonbValue json_of(EqlDatum datum, EqlType type);

static Jsonb *
json_array(EqlText blob, EqlType element)
{
	JsonbParseState *state = NULL;
	EqlDatum datum;

	pushJsonbValue(&state, WJB_BEGIN_ARRAY, NULL);
	while (eql_array_next(&blob, element, &datum))
	{
		JsonbValue item = json_of(datum, element);

		pushJsonbValue(&state, WJB_ELEM, &item);
	}
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_ARRAY, NULL));
}

static JsonbValue
json_of(EqlDatum datum, EqlType type)
{
	if (eql_is_null(datum.value) || type == EQL_TYPE_NULL)
		return (JsonbValue){.type = jbvNull};
	switch (type)
	{
		case EQL_TYPE_BOOL:
			return (JsonbValue){.type = jbvBool, .val.boolean = datum.value.i != 0};
		case EQL_TYPE_INT:
			return json_number(int64_to_numeric(datum.value.i));
		case EQL_TYPE_FLOAT:
			return json_float(datum.value.f);
		case EQL_TYPE_TIME:
			return json_time(datum.value.i, NULL);
		case EQL_TYPE_TEXT:
			return eql_json_string(eql_text_to_cstring(eql_datum_text(datum)));
		case EQL_TYPE_JSON:
			return *eql_json_value(eql_datum_to_jsonb(datum, type));
		default:
			return *eql_json_value(json_array(eql_datum_text(datum), eql_element_of(type)));
	}
}

Jsonb *
eql_datum_to_jsonb(EqlDatum datum, EqlType type)
{
	bool isnull;

	if (type == EQL_TYPE_JSON && !eql_is_null(datum.value))
		return DatumGetJsonbP(eql_datum_to_sql(datum, type, &isnull));

	JsonbValue value = json_of(datum, type);

	return JsonbValueToJsonb(&value);
}

void
eql_json_push_key(JsonbParseState **state, const char *name)
{
	JsonbValue key = eql_json_string(eql_from_utf8(name));

	pushJsonbValue(state, WJB_KEY, &key);
}

void
eql_json_push_member(JsonbParseState **state, const char *name, JsonbValue value)
{
	eql_json_push_key(state, name);
	pushJsonbValue(state, WJB_VALUE, &value);
}

JsonbValue *
eql_json_layout(const EqlStream *stream)
{
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (int i = 0; i < stream->ncolumns; i++)
		eql_json_push_member(&state, stream->columns[i].name, (JsonbValue){.type = jbvNull});
	return pushJsonbValue(&state, WJB_END_OBJECT, NULL);
}

/* JsonbValueToJsonb() takes no binary value inside another. */
static JsonbValue
unpacked(JsonbValue *binary)
{
	JsonbParseState *state = NULL;

	return *pushJsonbValue(&state, WJB_ELEM, binary);
}

/* Each pair remembers in "order" which column it was made for. */
Jsonb *
eql_json_fill(JsonbValue *layout, const EqlStream *stream, const EqlDatum *row)
{
	for (int i = 0; i < layout->val.object.nPairs; i++)
	{
		JsonbPair *pair = &layout->val.object.pairs[i];

		pair->value = json_of(row[pair->order], stream->columns[pair->order].type);
		if (pair->value.type == jbvBinary)
			pair->value = unpacked(&pair->value);
	}
	return JsonbValueToJsonb(layout);
}

Jsonb *
eql_row_to_jsonb(const EqlStream *stream, const EqlDatum *row)
{
	return eql_json_fill(eql_json_layout(stream), stream, row);
}

Jsonb *
eql_members_to_jsonb(int count, const EqlText *keys, const EqlType *types, const EqlDatum *values)
{
	static const int utc = 0;
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (int i = 0; i < count; i++)
	{
		bool is_time = types[i] == EQL_TYPE_TIME && !eql_is_null(values[i].value);

		eql_json_push_member(&state, pnstrdup(keys[i].bytes, keys[i].length),
							 is_time ? json_time(values[i].value.i, &utc)
									 : json_of(values[i], types[i]));
	}
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}
