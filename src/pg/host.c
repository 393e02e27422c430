/*
 * host.c
 *	  PostgreSQL as the core's host.
 *
 * A method works in a scratch context and copies its answer to one buffer. The answer may then be
 * the argument of the next call, and nothing builds up however long the host lives.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "utils/datetime.h"
#include "utils/fmgrprotos.h"
#include "utils/formatting.h"
#include "utils/memutils.h"

#include "pg/compat.h"
#include "pg/convert.h"
#include "pg/host.h"
#include "pg/json.h"

typedef struct ServerHost
{
	EqlHost host;
	MemoryContext context;
	MemoryContext scratch;
	const char *source;
	char *answer;
	size_t answer_size;
} ServerHost;

static int
sqlstate_of(EqlErrorCode code)
{
	static const int sqlstates[] = {
		[EQL_ERROR_SYNTAX] = ERRCODE_SYNTAX_ERROR,
		[EQL_ERROR_UNDEFINED] = ERRCODE_UNDEFINED_OBJECT,
		[EQL_ERROR_UNDEFINED_COLUMN] = ERRCODE_UNDEFINED_COLUMN,
		[EQL_ERROR_UNDEFINED_FUNCTION] = ERRCODE_UNDEFINED_FUNCTION,
		[EQL_ERROR_AMBIGUOUS] = ERRCODE_AMBIGUOUS_COLUMN,
		[EQL_ERROR_DUPLICATE] = ERRCODE_DUPLICATE_OBJECT,
		[EQL_ERROR_TYPE] = ERRCODE_DATATYPE_MISMATCH,
		[EQL_ERROR_GROUPING] = ERRCODE_GROUPING_ERROR,
		[EQL_ERROR_INVALID] = ERRCODE_INVALID_PARAMETER_VALUE,
		[EQL_ERROR_UNSUPPORTED] = ERRCODE_FEATURE_NOT_SUPPORTED,
		[EQL_ERROR_REGEX] = ERRCODE_INVALID_REGULAR_EXPRESSION,
		[EQL_ERROR_LIMIT] = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
		[EQL_ERROR_MEMORY] = ERRCODE_OUT_OF_MEMORY,
		[EQL_ERROR_CORRUPT] = ERRCODE_DATA_CORRUPTED,
	};

	return sqlstates[code];
}

char *
eql_message_text(const char *message)
{
	int whole = pg_encoding_verifymbstr(PG_UTF8, message, (int) strlen(message));

	return eql_text_to_cstring((EqlText){message, whole});
}

int
eql_errposition(const char *source, int offset)
{
	if (source == NULL || offset < 0)
		return 0;

	const char *utf8 = eql_to_utf8(source);
	char *before = eql_message_text(pnstrdup(utf8, offset));

	internalerrquery(source);
	return internalerrposition(pg_mbstrlen(before) + 1);
}

void
eql_report(int level, const EqlError *error, const char *source)
{
	const char *message = eql_message_text(error->message);
	const char *hint = eql_message_text(error->hint);

	ereport(level, errcode(sqlstate_of(error->code)), errmsg("%s", message),
			hint[0] ? errhint("%s", hint) : 0, eql_errposition(source, error->offset));
}

const void *
eql_zone(const char *name)
{
	const pg_tz *zone = pg_tzset(name);

	if (zone == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time zone \"%s\" not recognized", name));
	return zone;
}

static void *
allocate(EqlHost *host, void *block, size_t size)
{
	int flags = MCXT_ALLOC_HUGE | MCXT_ALLOC_NO_OOM;

	if (!AllocHugeSizeIsValid(size))
		return NULL;
	return block ? repalloc_extended(block, size, flags)
				 : MemoryContextAllocExtended(((ServerHost *) host)->context, size, flags);
}

static void
release(EqlHost *host, void *block)
{
	pfree(block);
}

static void
raise_error(EqlHost *host, const EqlError *error)
{
	eql_report(ERROR, error, ((ServerHost *) host)->source);
}

static void
check_interrupts(EqlHost *host)
{
	CHECK_FOR_INTERRUPTS();
}

static EqlTime
zone_offset(EqlHost *host, const void *zone, EqlTime at, EqlTime *until)
{
	pg_time_t seconds = eql_floor_divide(at, EQL_SECOND);
	pg_time_t boundary;
	long before = 0, after;
	int dst_before, dst_after;
	int found =
		pg_next_dst_boundary(&seconds, &before, &dst_before, &boundary, &after, &dst_after, zone);

	*until = found == 1 ? boundary * EQL_SECOND : EQL_NEVER;
	return before * EQL_SECOND;
}

static MemoryContext
begin_method(EqlHost *host)
{
	return MemoryContextSwitchTo(((ServerHost *) host)->scratch);
}

static void
end_method(EqlHost *host, MemoryContext caller)
{
	MemoryContextSwitchTo(caller);
	MemoryContextReset(((ServerHost *) host)->scratch);
}

/* The text may lie in the previous answer, but then it fits. */
static EqlText
keep_answer(EqlHost *host, EqlText text)
{
	ServerHost *server = (ServerHost *) host;

	if (text.length > server->answer_size)
	{
		server->answer = repalloc(server->answer, text.length);
		server->answer_size = text.length;
	}
	if (text.bytes != NULL)
		memmove(server->answer, text.bytes, text.length);
	return (EqlText){server->answer, text.length};
}

static EqlText
change_case(EqlHost *host, EqlText text, bool upper)
{
	MemoryContext caller = begin_method(host);
	const char *local = eql_text_to_cstring(text);
	const char *changed =
		(upper ? str_toupper : str_tolower)(local, strlen(local), DEFAULT_COLLATION_OID);
	EqlText answer = keep_answer(host, eql_text(eql_to_utf8(changed)));

	end_method(host, caller);
	return answer;
}

/* Always in the ISO style, so that a rule's rows do not depend on DateStyle. */
static char *
format_time(EqlTime time, const void *zone)
{
	TimestampTz timestamp = eql_time_to_timestamp(time);
	char *text = palloc0(MAXDATELEN + 1);
	struct pg_tm fields;
	fsec_t fraction;
	int offset;

	if (TIMESTAMP_NOT_FINITE(timestamp))
		EncodeSpecialTimestamp(timestamp, text);
	else if (timestamp2tm(timestamp, &offset, &fields, &fraction, NULL, (pg_tz *) zone) == 0)
		EncodeDateTime(&fields, fraction, true, offset, NULL, USE_ISO_DATES, text);
	return text;
}

static EqlText
format(EqlHost *host, EqlType type, EqlDatum datum, const void *zone)
{
	MemoryContext caller = begin_method(host);
	const char *text;

	if (type == EQL_TYPE_FLOAT)
		text = double_to_shortest_decimal(datum.value.f);
	else if (type == EQL_TYPE_TIME)
		text = format_time(datum.value.i, zone);
	else
	{
		Jsonb *jsonb = eql_datum_to_jsonb(datum, type);

		text = eql_to_utf8(JsonbToCString(NULL, &jsonb->root, (int) VARSIZE(jsonb)));
	}

	EqlText answer = keep_answer(host, eql_text(text));

	end_method(host, caller);
	return answer;
}

static JsonbValue *
find_json(EqlText json, const EqlText *key)
{
	JsonbValue *value = eql_json_value(eql_datum_to_jsonb(eql_blob_datum(json), EQL_TYPE_JSON));

	if (key == NULL)
		return value;
	return eql_json_is_object(value) ? eql_json_member(value, eql_text_to_cstring(*key)) : NULL;
}

static EqlDatum
read_json(EqlHost *host, EqlText json, const EqlText *key, EqlType as)
{
	MemoryContext caller = begin_method(host);
	JsonbValue *value = find_json(json, key);
	EqlDatum datum = eql_scalar_datum(EQL_NULL);

	/* The core compares JSON by its bytes, and 80.0 must group with 80. */
	if (value != NULL && as == EQL_TYPE_JSON && value->type == jbvNumeric)
		value->val.numeric = DatumGetNumeric(
			DirectFunctionCall1(numeric_trim_scale, NumericGetDatum(value->val.numeric)));
	if (value != NULL && as == EQL_TYPE_FLOAT)
		datum.value = eql_json_to_float(value);
	else if (value != NULL && (as == EQL_TYPE_JSON || as == eql_json_type(value)))
		datum = eql_datum_from_json(value, as, "JSON member");
	if (eql_is_blob(as) && !eql_is_null(datum.value))
		datum = eql_blob_datum(keep_answer(host, eql_datum_text(datum)));
	end_method(host, caller);
	return datum;
}

static EqlText
write_json(EqlHost *host, int count, const EqlText *keys, const EqlType *types,
		   const EqlDatum *values)
{
	MemoryContext caller = begin_method(host);
	Jsonb *object = eql_members_to_jsonb(count, keys, types, values);
	EqlDatum datum = eql_datum_from_sql(JsonbPGetDatum(object), EQL_TYPE_JSON, "json_object");
	EqlText answer = keep_answer(host, eql_datum_text(datum));

	end_method(host, caller);
	return answer;
}

EqlHost *
eql_host_create(MemoryContext parent, const char *name)
{
	static const EqlHostMethods methods = {
		.allocate = allocate,
		.release = release,
		.raise = raise_error,
		.check_interrupts = check_interrupts,
		.zone_offset = zone_offset,
		.change_case = change_case,
		.format = format,
		.read_json = read_json,
		.write_json = write_json,
	};
	MemoryContext context = AllocSetContextCreateInternal(parent, name, ALLOCSET_START_SMALL_SIZES);
	ServerHost *server = MemoryContextAllocZero(context, sizeof(ServerHost));

	server->host.methods = &methods;
	server->context = context;
	server->scratch = AllocSetContextCreate(context, "eql scratch", ALLOCSET_DEFAULT_SIZES);
	server->answer = MemoryContextAlloc(context, 0);
	return &server->host;
}

void
eql_host_destroy(EqlHost *host)
{
	MemoryContextDelete(((ServerHost *) host)->context);
}

EqlHeap *
eql_local_heap(void)
{
	return eql_heap_create(eql_host_create(CurrentMemoryContext, "eql call"));
}

void
eql_host_set_source(EqlHost *host, const char *source)
{
	((ServerHost *) host)->source = source;
}
