/*
 * amounts.c
 *	  The durations and counts that all three languages write alike.
 */
#include "lang/parse/parser.h"

#include <math.h>

#include "lang/suggest.h"

typedef struct Unit
{
	const char *name;
	EqlTime length;
} Unit;

static const Unit units[] = {
	{"sec", EQL_SECOND},
	{"secs", EQL_SECOND},
	{"second", EQL_SECOND},
	{"seconds", EQL_SECOND},
	{"min", EQL_MINUTE},
	{"mins", EQL_MINUTE},
	{"minute", EQL_MINUTE},
	{"minutes", EQL_MINUTE},
	{"hour", EQL_HOUR},
	{"hours", EQL_HOUR},
	{"day", EQL_DAY},
	{"days", EQL_DAY},
	{"week", 7 * EQL_DAY},
	{"weeks", 7 * EQL_DAY},
	{"msec", EQL_MILLISECOND},
	{"msecs", EQL_MILLISECOND},
	{"millisec", EQL_MILLISECOND},
	{"millisecs", EQL_MILLISECOND},
	{"millisecond", EQL_MILLISECOND},
	{"milliseconds", EQL_MILLISECOND},
};

bool
eql_at_duration(EqlParser *parser)
{
	return eql_at_number(parser) && eql_find_entry(EQL_NAME_TABLE(units), eql_peek(parser, 1));
}

EqlTime
eql_parse_time_unit(EqlParser *parser)
{
	const Unit *unit = eql_require_entry(
		parser->host, EQL_NAME_TABLE(units), eql_expect_name(parser, "a unit of time, such as sec"),
		"unit of time", "The units are msec, sec, min, hour, day and week.");

	return unit->length;
}

[[noreturn]] static void
fail_too_long(EqlParser *parser, const EqlToken *count)
{
	eql_fail(parser->host, EQL_ERROR_LIMIT, count->offset, "duration is too long");
}

static EqlTime
duration_of(EqlParser *parser, const EqlToken *count, EqlTime unit)
{
	bool whole = count->kind == EQL_TOKEN_INTEGER;
	double length = (whole ? (double) count->number.i : count->number.f) * (double) unit;

	if (length >= (double) EQL_MAX_TIME)
		fail_too_long(parser, count);
	return whole ? count->number.i * unit : llround(length);
}

EqlTime
eql_parse_duration(EqlParser *parser)
{
	EqlTime total = 0;

	if (!eql_at_number(parser))
		eql_fail_syntax(parser, "a duration, such as 10 sec");
	while (eql_at_number(parser))
	{
		const EqlToken *count = eql_take(parser);

		total += duration_of(parser, count, eql_parse_time_unit(parser));
		if (total > EQL_MAX_TIME)
			fail_too_long(parser, count);
	}
	return total;
}

EqlTime
eql_parse_positive_duration(EqlParser *parser, const char *clause, EqlTime bare_unit)
{
	int offset = eql_peek(parser, 0)->offset;
	EqlTime length = 0;

	if (eql_at_number(parser) && eql_peek(parser, 1)->kind == EQL_TOKEN_WORD)
		length = eql_parse_duration(parser);
	else if (eql_at_number(parser))
		length = duration_of(parser, eql_take(parser), bare_unit);
	if (length == 0)
		eql_fail(parser->host, EQL_ERROR_INVALID, offset,
				 "%s needs a positive duration, such as 10 sec", clause);
	return length;
}

int64_t
eql_parse_count(EqlParser *parser, const char *clause)
{
	const EqlToken *count = eql_peek(parser, 0);

	if (count->kind != EQL_TOKEN_INTEGER || count->number.i == 0 || eql_at_duration(parser))
		eql_fail(parser->host, EQL_ERROR_INVALID, count->offset,
				 "%s needs a whole number of at least 1", clause);
	return eql_take(parser)->number.i;
}
