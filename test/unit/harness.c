/*
 * harness.c
 *	  A host over malloc, TAP output and seeded random numbers.
 */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/calendar.h"
#include "harness.h"

#define FORMATTED_SIZE 64

typedef struct Block
{
	EqlLink link;
	size_t size;
} Block;

const TestZone test_zone_berlin = {EQL_HOUR, EQL_HOUR};

static int tests_run;
static int tests_failed;

static void
release(EqlHost *base, void *memory)
{
	TestHost *host = (TestHost *) base;
	Block *block = (Block *) memory - 1;

	host->bytes -= block->size;
	eql_list_remove(&host->blocks, &block->link);
	free(block);
}

/* A block always moves, so that the sanitizer sees any use of the old one. */
static void *
allocate(EqlHost *base, void *old, size_t size)
{
	TestHost *host = (TestHost *) base;

	if (++host->allocations == host->fail_at ||
		(host->max_bytes > 0 && host->bytes + size > host->max_bytes))
		return NULL;

	Block *block = malloc(sizeof(Block) + size);

	if (block == NULL)
		return NULL;
	block->size = size;
	host->bytes += size;
	eql_list_append(&host->blocks, &block->link);
	if (old)
	{
		memcpy(block + 1, old, EQL_MIN(size, ((Block *) old - 1)->size));
		release(base, old);
	}
	return block + 1;
}

static void
raise_error(EqlHost *host, const EqlError *error)
{
	printf("Bail out! %s (at byte %d)\n", error->message, error->offset);
	(void) fflush(stdout);
	abort();
}

static void
check_interrupts(EqlHost *base)
{
	TestHost *host = (TestHost *) base;

	if (++host->checks >= host->cancel_at && host->cancelled)
		siglongjmp(*host->cancelled, 1);
}

/* When the clocks change in a month of 31 days. Years and months count as in struct tm. */
static EqlTime
clock_change(int year, int month)
{
	struct tm last_day = {.tm_year = year, .tm_mon = month, .tm_mday = 31, .tm_hour = 1};
	EqlTime at = timegm(&last_day) * EQL_SECOND;

	return at - eql_weekday(at) * EQL_DAY;
}

static struct tm
split_time(EqlTime at)
{
	time_t seconds = eql_floor_divide(at, EQL_SECOND);
	struct tm parts;

	gmtime_r(&seconds, &parts);
	return parts;
}

static EqlTime
zone_offset(EqlHost *host, const void *handle, EqlTime at, EqlTime *until)
{
	const TestZone *zone = handle;

	*until = EQL_NEVER;
	if (zone == NULL)
		return 0;

	int year = split_time(at).tm_year;
	EqlTime spring = clock_change(year, 2);
	EqlTime autumn = clock_change(year, 9);

	*until = at < spring ? spring : at < autumn ? autumn : clock_change(year + 1, 2);
	return zone->standard + (*until == autumn ? zone->saving : 0);
}

/* A new block each time, so that ASan sees a blob that is used for too long. */
static EqlText
keep_scratch(EqlHost *base, EqlText text)
{
	TestHost *host = (TestHost *) base;
	char *copy = calloc(text.length + 1, 1);

	if (text.length > 0)
		memcpy(copy, text.bytes, text.length);
	free(host->scratch);
	host->scratch = copy;
	return (EqlText){copy, text.length};
}

static EqlText
change_case(EqlHost *host, EqlText text, bool upper)
{
	EqlText changed = keep_scratch(host, text);

	for (char *c = (char *) changed.bytes; c < changed.bytes + changed.length; c++)
		*c = (char) (upper ? toupper((unsigned char) *c) : tolower((unsigned char) *c));
	return changed;
}

static void
format_float(char *into, double f)
{
	if (!isfinite(f))
	{
		(void) snprintf(into, FORMATTED_SIZE, isnan(f) ? "NaN" : f > 0 ? "Infinity" : "-Infinity");
		return;
	}
	for (int digits = 15; digits <= 17; digits++)
	{
		(void) snprintf(into, FORMATTED_SIZE, "%.*g", digits, f);
		if (strtod(into, NULL) == f)
			break;
	}
}

static void
format_time(EqlHost *host, char *into, EqlTime at, const void *zone)
{
	if (at > EQL_MAX_TIME || at < -EQL_MAX_TIME)
	{
		(void) snprintf(into, FORMATTED_SIZE, at > 0 ? "infinity" : "-infinity");
		return;
	}

	EqlTime until;
	EqlTime offset = zone_offset(host, zone, at, &until);
	struct tm parts = split_time(at + offset);
	size_t length = strftime(into, FORMATTED_SIZE, "%Y-%m-%d %H:%M:%S", &parts);
	int fraction = (int) (at - eql_floor_divide(at, EQL_SECOND) * EQL_SECOND);

	if (fraction != 0)
		length += snprintf(into + length, FORMATTED_SIZE - length, ".%06d", fraction);
	while (fraction != 0 && into[length - 1] == '0')
		length--;
	(void) snprintf(into + length, FORMATTED_SIZE - length, "%+03d", (int) (offset / EQL_HOUR));
}

static EqlText
format(EqlHost *host, EqlType type, EqlDatum datum, const void *zone)
{
	char text[FORMATTED_SIZE];

	if (eql_is_blob(type))
		return keep_scratch(host, eql_datum_text(datum));
	if (type == EQL_TYPE_BOOL)
		return keep_scratch(host, eql_text(datum.value.i ? "true" : "false"));
	if (type == EQL_TYPE_INT)
		(void) snprintf(text, sizeof(text), "%" PRId64, datum.value.i);
	else if (type == EQL_TYPE_FLOAT)
		format_float(text, datum.value.f);
	else
		format_time(host, text, datum.value.i, zone);
	return keep_scratch(host, eql_text(text));
}

/* Takes a value or a key off *json, and the colon, comma or bracket that ends it. */
static EqlText
take_json(EqlText *json)
{
	const char *at = json->bytes;
	const char *end = at + json->length;
	bool quoted = false;

	while (at < end && *at == ' ')
		at++;

	const char *start = at;

	for (int depth = 0; at < end && (quoted || depth > 0 || !strchr(":,]}", *at)); at++)
	{
		if (*at == '"')
			quoted = !quoted;
		else if (!quoted)
			depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
	}
	*json = at < end ? (EqlText){at + 1, end - at - 1} : (EqlText){end, 0};
	return (EqlText){start, at - start};
}

/* The text without its first and last byte, if the first is the given one. */
static bool
unwrap(EqlText *text, char opening)
{
	if (text->length < 2 || text->bytes[0] != opening)
		return false;
	*text = (EqlText){text->bytes + 1, text->length - 2};
	return true;
}

static EqlText
json_member(EqlText json, EqlText key)
{
	if (unwrap(&json, '{'))
		while (json.length > 0)
		{
			EqlText name = take_json(&json);
			EqlText value = take_json(&json);

			if (unwrap(&name, '"') && eql_text_equal(name, key))
				return value;
		}
	return eql_text("null");
}

static EqlDatum
read_json(EqlHost *host, EqlText json, const EqlText *key, EqlType as)
{
	EqlText value = key ? json_member(json, *key) : json;
	bool is_true = eql_text_equal(value, eql_text("true"));

	if (eql_text_equal(value, eql_text("null")))
		return eql_scalar_datum(EQL_NULL);
	if (as == EQL_TYPE_BOOL && (is_true || eql_text_equal(value, eql_text("false"))))
		return eql_scalar_datum(eql_int(is_true));
	if (as == EQL_TYPE_JSON || (unwrap(&value, '"') && as == EQL_TYPE_TEXT))
		return eql_blob_datum(keep_scratch(host, value));
	if (as != EQL_TYPE_FLOAT)
		return eql_scalar_datum(EQL_NULL);

	const char *number = keep_scratch(host, value).bytes;
	char *end;
	double f = strtod(number, &end);

	return eql_scalar_datum(end > number && *end == '\0' ? eql_float(f) : EQL_NULL);
}

static EqlText
write_json(EqlHost *host, int count, const EqlText *keys, const EqlType *types,
		   const EqlDatum *values)
{
	EqlText json;
	FILE *out = open_memstream((char **) &json.bytes, &json.length);

	(void) fputc('{', out);
	for (int i = 0; i < count; i++)
	{
		const char *quote = types[i] == EQL_TYPE_TEXT || types[i] == EQL_TYPE_TIME ? "\"" : "";

		(void) fprintf(out, "%s\"%.*s\": ", i > 0 ? ", " : "", (int) keys[i].length, keys[i].bytes);
		if (eql_is_null(values[i].value))
			(void) fputs("null", out);
		else
			(void) fprintf(out, "%s%s%s", quote, format(host, types[i], values[i], NULL).bytes,
						   quote);
	}
	(void) fputc('}', out);
	(void) fclose(out);

	EqlText kept = keep_scratch(host, json);

	free((char *) json.bytes);
	return kept;
}

EqlHost *
test_host_init(TestHost *host)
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

	*host = (TestHost){.host.methods = &methods};
	return &host->host;
}

void
test_host_free(TestHost *host)
{
	EQL_LIST_EACH(Block, block, link, &host->blocks)
		free(block);
	free(host->scratch);
	test_host_init(host);
}

bool
test_ok(bool passed, const char *name, ...)
{
	va_list arguments;

	tests_failed += !passed;
	printf("%sok %d - ", passed ? "" : "not ", ++tests_run);
	va_start(arguments, name);
	vprintf(name, arguments);
	va_end(arguments);
	puts("");
	(void) fflush(stdout);
	return passed;
}

bool
test_int(int64_t got, int64_t expected, const char *name)
{
	if (!test_ok(got == expected, "%s", name))
		test_note("got %" PRId64 ", expected %" PRId64, got, expected);
	return got == expected;
}

bool
test_text(const char *got, const char *expected, const char *name)
{
	bool passed = test_ok(strcmp(got, expected) == 0, "%s", name);

	if (!passed)
		test_note("got:\n%s\nexpected:\n%s", got, expected);
	return passed;
}

void
test_note(const char *format, ...)
{
	char note[8192];
	char *rest;
	va_list arguments;

	va_start(arguments, format);
	(void) vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	for (char *line = strtok_r(note, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		printf("# %s\n", line);
	(void) fflush(stdout);
}

int
test_done(void)
{
	printf("1..%d\n", tests_run);
	return tests_failed > 0;
}

/* SplitMix64. */
uint64_t
test_random(TestRandom *random)
{
	uint64_t bits = random->state += UINT64_C(0x9E3779B97F4A7C15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
	return bits ^ bits >> 31;
}

int
test_below(TestRandom *random, int bound)
{
	return (int) (test_random(random) % (uint64_t) bound);
}

int
test_setting(const char *name, int otherwise)
{
	const char *setting = getenv(name);

	return setting ? (int) strtol(setting, NULL, 10) : otherwise;
}
