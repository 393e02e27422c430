/*
 * convert.c
 *	  From one type to another: casts, members of JSON, and the parts of a time.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "base/array.h"
#include "engine/code/build.h"

#define LONGEST_NUMBER 400
#define MOST_DIGITS 100

static EqlValue
whole_number(double x)
{
	return x >= -0x1p63 && x < 0x1p63 ? eql_int((int64_t) x) : EQL_NULL;
}

static bool
is_finite_time(EqlTime time)
{
	return time != EQL_NEVER && time != EQL_LONG_AGO;
}

static EqlValue
to_float(EqlType type, EqlValue value)
{
	if (type != EQL_TYPE_TIME)
		return eql_float((double) value.i);
	return eql_float(is_finite_time(value.i) ? (double) value.i / EQL_MILLISECOND
											 : copysign(INFINITY, (double) value.i));
}

static EqlValue
to_integer(EqlType type, EqlValue value)
{
	if (type == EQL_TYPE_FLOAT)
		return whole_number(value.f);
	return type == EQL_TYPE_TIME ? eql_int(eql_floor_divide(value.i, EQL_MILLISECOND)) : value;
}

static EqlValue
to_time(EqlType type, EqlValue value)
{
	EqlValue time;

	if (type == EQL_TYPE_FLOAT)
		return whole_number(round(value.f * EQL_MILLISECOND));
	return ckd_mul(&time.i, value.i, EQL_MILLISECOND) ? EQL_NULL : time;
}

EQL_FUNCTION(run_cast_number)
{
	EQL_OPERAND(value, 0);
	EqlType from = code->args[0].type;

	if (code->type == EQL_TYPE_FLOAT)
		return to_float(from, value);
	return code->type == EQL_TYPE_TIME ? to_time(from, value) : to_integer(from, value);
}

EQL_FUNCTION(run_parse_number)
{
	EQL_TEXT_OPERAND(text, 0);
	char copy[LONGEST_NUMBER + 1];
	char *end;

	if (text.length > LONGEST_NUMBER)
		return EQL_NULL;
	memcpy(copy, text.bytes, text.length);
	copy[text.length] = '\0';
	errno = 0;

	EqlValue number = code->type == EQL_TYPE_FLOAT ? eql_float(strtod(copy, &end))
												   : eql_int(strtoll(copy, &end, 10));
	bool overflows = errno == ERANGE && (code->type == EQL_TYPE_INT || isinf(number.f));

	if (end == copy || overflows || end + strspn(end, " \t\r\n") != copy + text.length)
		return EQL_NULL;
	return number;
}

static void
append_as_text(EqlRule *rule, EqlType type, EqlDatum datum)
{
	EqlHost *host = rule->host;

	if (eql_is_null(datum.value))
		eql_scratch_append(rule, eql_text("NULL"));
	else if (type == EQL_TYPE_TEXT)
		eql_scratch_append(rule, eql_datum_text(datum));
	else if (type == EQL_TYPE_BOOL)
		eql_scratch_append(rule, eql_text(datum.value.i ? "true" : "false"));
	else if (type == EQL_TYPE_INT)
		eql_buffer_printf(rule->heap, &rule->scratch, "%lld", (long long) datum.value.i);
	else if (type & EQL_TYPE_ARRAY)
	{
		EqlText rest = eql_datum_text(datum);

		eql_scratch_append(rule, eql_text("{"));
		while (eql_array_next(&rest, eql_element_of(type), &datum))
		{
			append_as_text(rule, eql_element_of(type), datum);
			eql_scratch_append(rule, eql_text(rest.length ? "," : ""));
		}
		eql_scratch_append(rule, eql_text("}"));
	}
	else
		eql_scratch_append(rule, host->methods->format(host, type, datum, rule->zone.handle));
}

EQL_FUNCTION(run_cast_text)
{
	EQL_OPERAND(value, 0);
	EqlType type = code->args[0].type;

	append_as_text(frame->rule, type, eql_datum_of(frame->rule->symbols, type, value));
	return eql_scratch_intern(frame->rule);
}

EQL_FUNCTION(run_format_fixed)
{
	EQL_OPERAND(x, 0);
	EQL_OPERAND(digits, 1);
	EqlRule *rule = frame->rule;

	if (digits.i < 0 || digits.i > MOST_DIGITS)
		return EQL_NULL;
	if (isfinite(x.f))
		eql_buffer_printf(rule->heap, &rule->scratch, "%.*f", (int) digits.i, x.f);
	else
		append_as_text(rule, EQL_TYPE_FLOAT, eql_scalar_datum(x));
	return eql_scratch_intern(rule);
}

static EqlValue
read_json(EqlRule *rule, EqlText json, const EqlText *key, EqlType type)
{
	EqlDatum datum = rule->host->methods->read_json(rule->host, json, key, type);

	if (!eql_is_blob(type) || eql_is_null(datum.value))
		return datum.value;
	return eql_rule_intern(rule, eql_datum_text(datum));
}

EQL_FUNCTION(run_cast_json)
{
	EQL_TEXT_OPERAND(json, 0);
	return read_json(frame->rule, json, NULL, code->type);
}

EQL_FUNCTION(run_json_member)
{
	EQL_TEXT_OPERAND(json, 0);
	EQL_TEXT_OPERAND(key, 1);
	return read_json(frame->rule, json, &key, code->type);
}

/* Room for the members of an object. */
typedef struct Members
{
	EqlText *keys;
	EqlType *types;
	EqlDatum *values;
} Members;

EQL_FUNCTION(run_json_object)
{
	const Members *members = code->data;
	EqlRule *rule = frame->rule;
	int count = 0;

	for (const EqlCode *pair = code->args; pair < code->args + code->nargs; pair += 2)
	{
		EqlValue key = eql_run(&pair[0], frame);

		if (eql_is_null(key))
			continue;
		members->keys[count] = eql_symbol_text(rule->symbols, key);
		members->types[count] = pair[1].type;
		members->values[count++] =
			eql_datum_of(rule->symbols, pair[1].type, eql_run(&pair[1], frame));
	}
	return eql_rule_intern(rule, rule->host->methods->write_json(rule->host, count, members->keys,
																 members->types, members->values));
}

static Members *
make_members(EqlHeap *heap, int count)
{
	Members *members = EQL_NEW(heap, Members);

	members->keys = EQL_NEW_ARRAY(heap, EqlText, count);
	members->types = EQL_NEW_ARRAY(heap, EqlType, count);
	members->values = EQL_NEW_ARRAY(heap, EqlDatum, count);
	return members;
}

EQL_FUNCTION(run_unchanged)
{
	return eql_run(code->args, frame);
}

static EqlFunction
choose_cast(EqlType from, EqlType to)
{
	if (from == to || from == EQL_TYPE_NULL)
		return run_unchanged;
	if (from == EQL_TYPE_JSON)
		return run_cast_json;
	if (to == EQL_TYPE_TEXT)
		return run_cast_text;
	if (from == EQL_TYPE_TEXT)
		return to == EQL_TYPE_INT || to == EQL_TYPE_FLOAT ? run_parse_number : NULL;
	return eql_is_blob(from) || eql_is_blob(to) || to == EQL_TYPE_BOOL ? NULL : run_cast_number;
}

/* code->index is the operation. */
EQL_FUNCTION(run_time_part)
{
	EQL_OPERAND(time, 0);
	EqlRule *rule = frame->rule;

	if (time.i < -EQL_MAX_TIME || time.i > EQL_MAX_TIME)
		return EQL_NULL;

	EqlTime local = eql_local_time(&rule->zone, time.i);
	EqlTime of_day = local - eql_floor_divide(local, EQL_DAY) * EQL_DAY;
	time_t seconds = (time_t) eql_floor_divide(local, EQL_SECOND);
	struct tm date;

	if (code->index == EQL_OP_HOUR)
		return eql_int(of_day / EQL_HOUR);
	if (code->index == EQL_OP_MINUTE)
		return eql_int(of_day / EQL_MINUTE % 60);
	if (code->index == EQL_OP_DAY_OF_WEEK)
		return eql_int(eql_weekday(local) + 1);
	if (gmtime_r(&seconds, &date) == NULL)
		return EQL_NULL;
	if (code->index == EQL_OP_DAY_OF_MONTH)
		return eql_int(date.tm_mday);
	eql_buffer_printf(rule->heap, &rule->scratch, "%04d-%02d-%02d", date.tm_year + 1900,
					  date.tm_mon + 1, date.tm_mday);
	return eql_scratch_intern(rule);
}

EQL_FUNCTION(run_now)
{
	return eql_int(frame->rule->now);
}

EqlFunction
eql_choose_conversion(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	switch (expr->op)
	{
		case EQL_OP_CAST:
			return choose_cast(expr->args[0]->type, expr->type);
		case EQL_OP_FORMAT_FIXED:
			return run_format_fixed;
		case EQL_OP_JSON_MEMBER:
			return run_json_member;
		case EQL_OP_JSON_OBJECT:
			code->data = make_members(runner->heap, expr->nargs / 2);
			return run_json_object;
		case EQL_OP_NOW:
			return run_now;
		case EQL_OP_HOUR:
		case EQL_OP_MINUTE:
		case EQL_OP_DAY_OF_WEEK:
		case EQL_OP_DAY_OF_MONTH:
		case EQL_OP_DATE:
			code->index = (int) expr->op;
			return run_time_part;
		default:
			return NULL;
	}
}
