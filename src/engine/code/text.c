/*
 * text.c
 *	  The functions of text, and LIKE.
 *
 * A text that only goes into another function stays bytes: to make it a symbol would cost a miss of
 * the cache for each new one, and then its collection.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): asks for memmem() */
#endif

#include "engine/code/build.h"
#include "engine/code/memo.h"

#define NO_TEXT ((EqlText){})

/* The bytes that a maker gives last until it runs again. Those of NULL are a null pointer. */
typedef struct Maker
{
	EqlText (*make)(const EqlCode *code, EqlFrame *frame);
	EqlBuffer made;
} Maker;

#define MAKER(name) static EqlText name(const EqlCode *code, EqlFrame *frame)

#define MAKER_OPERAND(name, n)                                                                     \
	EqlValue name = eql_run(&code->args[n], frame);                                                \
	if (eql_is_null(name))                                                                         \
	return NO_TEXT

#define MAKER_TEXT_OPERAND(name, n)                                                                \
	EqlText name = eql_run_text(&code->args[n], frame);                                            \
	if (name.bytes == NULL)                                                                        \
	return NO_TEXT

static EqlText
make(const EqlCode *code, EqlFrame *frame)
{
	Maker *maker = code->data;

	maker->made.count = 0;

	EqlText text = maker->make(code, frame);

	eql_tick_for(frame->rule->host, text.length);
	return text;
}

EQL_FUNCTION(run_maker)
{
	EqlText text = make(code, frame);

	return text.bytes ? eql_rule_intern(frame->rule, text) : EQL_NULL;
}

EqlText
eql_run_text(const EqlCode *code, EqlFrame *frame)
{
	code = code->run ? eql_past_memo(code, frame) : code;
	if (code->run == run_maker)
		return make(code, frame);

	EqlValue symbol = eql_run(code, frame);

	return eql_is_null(symbol) ? NO_TEXT : eql_symbol_text(frame->rule->symbols, symbol);
}

/* Adds to the text that the code is making, and returns all of that. */
static EqlText
append(const EqlCode *code, EqlFrame *frame, EqlText text)
{
	EqlBuffer *made = &((Maker *) code->data)->made;

	eql_check_blob_length(frame->rule->host, (size_t) made->count + text.length);
	eql_buffer_append(frame->rule->heap, made, text);
	return eql_buffer_text(made);
}

static EqlText
after(EqlText text, size_t offset)
{
	return (EqlText){text.bytes + offset, text.length - offset};
}

/* Characters [from, to), counted from 0, as far as the text has them. */
static EqlText
characters(EqlText text, int64_t from, int64_t to)
{
	from = EQL_MAX(from, 0);
	text = after(text, eql_text_offset(text, (size_t) from));
	text.length = to > from ? eql_text_offset(text, (size_t) (to - from)) : 0;
	return text;
}

static const char *
find(EqlText text, EqlText part)
{
	return memmem(text.bytes, text.length, part.bytes, part.length);
}

static bool
is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

EQL_FUNCTION(run_length)
{
	EQL_TEXT_OPERAND(text, 0);
	return eql_int((int64_t) eql_text_characters(text));
}

MAKER(make_change_case)
{
	MAKER_TEXT_OPERAND(text, 0);
	EqlHost *host = frame->rule->host;

	return append(code, frame, host->methods->change_case(host, text, code->index));
}

MAKER(make_trim_left)
{
	MAKER_TEXT_OPERAND(text, 0);
	while (text.length > 0 && is_space(text.bytes[0]))
		text = after(text, 1);
	return text;
}

MAKER(make_trim_right)
{
	MAKER_TEXT_OPERAND(text, 0);
	while (text.length > 0 && is_space(text.bytes[text.length - 1]))
		text.length--;
	return text;
}

/* code->index says whether NULLs are skipped. Operands may have effects, so all are run. */
MAKER(make_concat)
{
	EqlText whole = eql_text("");
	bool has_null = false;

	for (int i = 0; i < code->nargs; i++)
	{
		EqlText part = eql_run_text(&code->args[i], frame);

		has_null |= part.bytes == NULL;
		whole = part.bytes ? append(code, frame, part) : whole;
	}
	return has_null && !code->index ? NO_TEXT : whole;
}

MAKER(make_substring)
{
	MAKER_TEXT_OPERAND(text, 0);
	MAKER_OPERAND(start, 1);
	EqlValue length = code->nargs > 2 ? eql_run(&code->args[2], frame) : eql_int(0);
	int64_t from = EQL_MAX(start.i, -INT64_MAX) - 1;
	int64_t to;

	if (eql_is_null(length) || length.i < 0)
		return NO_TEXT;
	if (code->nargs == 2 || ckd_add(&to, from, length.i))
		to = INT64_MAX;
	return characters(text, from, to);
}

MAKER(make_slice)
{
	MAKER_TEXT_OPERAND(text, 0);
	MAKER_OPERAND(from, 1);
	MAKER_OPERAND(to, 2);
	int64_t length = (int64_t) eql_text_characters(text);

	return characters(text, from.i + (from.i < 0 ? length : 0), to.i + (to.i < 0 ? length : 0));
}

EQL_FUNCTION(run_find)
{
	EQL_TEXT_OPERAND(text, 0);
	EQL_TEXT_OPERAND(part, 1);
	const char *found = find(text, part);

	if (found == NULL)
		return eql_int(-1);
	text.length = (size_t) (found - text.bytes);
	return eql_int((int64_t) eql_text_characters(text));
}

MAKER(make_replace)
{
	MAKER_TEXT_OPERAND(text, 0);
	MAKER_TEXT_OPERAND(part, 1);
	MAKER_TEXT_OPERAND(replacement, 2);

	for (const char *found; part.length > 0 && (found = find(text, part));)
	{
		size_t before = (size_t) (found - text.bytes);

		append(code, frame, (EqlText){text.bytes, before});
		append(code, frame, replacement);
		text = after(text, before + part.length);
	}
	return append(code, frame, text);
}

static EqlText
after_character(EqlText text)
{
	text = after(text, 1);
	return after(text, eql_text_offset(text, 0));
}

/* On a mismatch only the last % takes one more character: earlier ones never need to. */
EQL_FUNCTION(run_like)
{
	EQL_TEXT_OPERAND(text, 0);
	EQL_TEXT_OPERAND(pattern, 1);
	EqlText retry_text = {};
	EqlText retry_pattern = {};

	while (text.length > 0)
	{
		size_t escape = pattern.length > 1 && pattern.bytes[0] == '\\';

		if (pattern.length > 0 && pattern.bytes[0] == '%')
		{
			retry_pattern = pattern = after(pattern, 1);
			retry_text = text;
		}
		else if (pattern.length > 0 && pattern.bytes[0] == '_')
		{
			pattern = after(pattern, 1);
			text = after_character(text);
		}
		else if (pattern.length > 0 && pattern.bytes[escape] == text.bytes[0])
		{
			pattern = after(pattern, escape + 1);
			text = after(text, 1);
		}
		else if (retry_text.length == 0)
			return eql_int(false);
		else
		{
			eql_work(frame->rule);
			pattern = retry_pattern;
			text = retry_text = after_character(retry_text);
		}
	}
	while (pattern.length > 0 && pattern.bytes[0] == '%')
		pattern = after(pattern, 1);
	return eql_int(pattern.length == 0);
}

static EqlFunction
use_maker(EqlRunner *runner, EqlCode *code, EqlText (*function)(const EqlCode *, EqlFrame *))
{
	Maker *maker = code->data = EQL_NEW(runner->heap, Maker);

	maker->make = function;
	return run_maker;
}

EqlFunction
eql_choose_text(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	switch (expr->op)
	{
		case EQL_OP_LENGTH:
			return run_length;
		case EQL_OP_UPPER:
		case EQL_OP_LOWER:
			code->index = expr->op == EQL_OP_UPPER;
			return use_maker(runner, code, make_change_case);
		case EQL_OP_TRIM_LEFT:
			return use_maker(runner, code, make_trim_left);
		case EQL_OP_TRIM_RIGHT:
			return use_maker(runner, code, make_trim_right);
		case EQL_OP_CONCAT:
			code->index = expr->detail;
			return use_maker(runner, code, make_concat);
		case EQL_OP_SUBSTRING:
			return use_maker(runner, code, make_substring);
		case EQL_OP_SLICE:
			return use_maker(runner, code, make_slice);
		case EQL_OP_FIND:
			return run_find;
		case EQL_OP_REPLACE:
			return use_maker(runner, code, make_replace);
		case EQL_OP_LIKE:
			return run_like;
		default:
			return NULL;
	}
}
