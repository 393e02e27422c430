/*
 * text.c
 *	  The functions of text, and LIKE.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): asks for memmem() */
#endif

#include "engine/code/build.h"

static EqlText
after(EqlText text, size_t offset)
{
	return (EqlText){text.bytes + offset, text.length - offset};
}

/* Characters [from, to), counted from 0, as far as the text has them. */
static EqlValue
characters(EqlFrame *frame, EqlText text, int64_t from, int64_t to)
{
	from = EQL_MAX(from, 0);
	text = after(text, eql_text_offset(text, (size_t) from));
	text.length = to > from ? eql_text_offset(text, (size_t) (to - from)) : 0;
	return eql_rule_intern(frame->rule, text);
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

EQL_FUNCTION(run_change_case)
{
	EQL_TEXT_OPERAND(text, 0);
	EqlHost *host = frame->rule->host;

	return eql_rule_intern(frame->rule, host->methods->change_case(host, text, code->index));
}

EQL_FUNCTION(run_trim_left)
{
	EQL_TEXT_OPERAND(text, 0);
	while (text.length > 0 && is_space(text.bytes[0]))
		text = after(text, 1);
	return eql_rule_intern(frame->rule, text);
}

EQL_FUNCTION(run_trim_right)
{
	EQL_TEXT_OPERAND(text, 0);
	while (text.length > 0 && is_space(text.bytes[text.length - 1]))
		text.length--;
	return eql_rule_intern(frame->rule, text);
}

EQL_FUNCTION(run_concat)
{
	const EqlValue *parts = eql_run_operands(code, frame, code->nargs);
	EqlRule *rule = frame->rule;

	if (!code->index && eql_any_null(parts, code->nargs))
		return EQL_NULL;
	for (int i = 0; i < code->nargs; i++)
		if (!eql_is_null(parts[i]))
			eql_scratch_append(rule, eql_symbol_text(rule->symbols, parts[i]));
	return eql_scratch_intern(rule);
}

EQL_FUNCTION(run_substring)
{
	EQL_TEXT_OPERAND(text, 0);
	EQL_OPERAND(start, 1);
	EqlValue length = code->nargs > 2 ? eql_run(&code->args[2], frame) : eql_int(0);
	int64_t from = EQL_MAX(start.i, -INT64_MAX) - 1;
	int64_t to;

	if (eql_is_null(length) || length.i < 0)
		return EQL_NULL;
	if (code->nargs == 2 || __builtin_add_overflow(from, length.i, &to))
		to = INT64_MAX;
	return characters(frame, text, from, to);
}

EQL_FUNCTION(run_slice)
{
	EQL_TEXT_OPERAND(text, 0);
	EQL_OPERAND(from, 1);
	EQL_OPERAND(to, 2);
	int64_t length = (int64_t) eql_text_characters(text);

	return characters(frame, text, from.i + (from.i < 0 ? length : 0),
					  to.i + (to.i < 0 ? length : 0));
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

EQL_FUNCTION(run_replace)
{
	EQL_TEXT_OPERAND(text, 0);
	EQL_TEXT_OPERAND(part, 1);
	EQL_TEXT_OPERAND(replacement, 2);

	for (const char *found; part.length > 0 && (found = find(text, part));)
	{
		size_t before = (size_t) (found - text.bytes);

		eql_scratch_append(frame->rule, (EqlText){text.bytes, before});
		eql_scratch_append(frame->rule, replacement);
		text = after(text, before + part.length);
	}
	eql_scratch_append(frame->rule, text);
	return eql_scratch_intern(frame->rule);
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
	EqlText retry_text = {0};
	EqlText retry_pattern = {0};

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
			return run_change_case;
		case EQL_OP_TRIM_LEFT:
			return run_trim_left;
		case EQL_OP_TRIM_RIGHT:
			return run_trim_right;
		case EQL_OP_CONCAT:
			code->index = expr->detail;
			eql_reserve_operands(runner, code);
			return run_concat;
		case EQL_OP_SUBSTRING:
			return run_substring;
		case EQL_OP_SLICE:
			return run_slice;
		case EQL_OP_FIND:
			return run_find;
		case EQL_OP_REPLACE:
			return run_replace;
		case EQL_OP_LIKE:
			return run_like;
		default:
			return NULL;
	}
}
