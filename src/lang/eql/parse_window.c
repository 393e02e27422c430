/*
 * parse_window.c
 *	  The windows that follow a stream or a pattern, and the periods and counts in them.
 *
 *	  window = { ("." (win | std) ":" | "#") kind "(" arguments ")" }
 */
#include "lang/eql/statement.h"

#include <stdio.h>

#include "lang/suggest.h"

EqlPeriodSyntax
eql_parse_period(EqlParser *parser)
{
	EqlPeriodSyntax period = {.offset = eql_peek(parser, 0)->offset, .length = EQL_SECOND};

	if (eql_at_number(parser) && eql_peek(parser, 1)->kind == EQL_TOKEN_WORD)
		period.length = eql_parse_duration(parser);
	else
	{
		period.count = eql_parse_expression(parser);
		if (eql_peek(parser, 0)->kind == EQL_TOKEN_WORD)
			period.length = eql_parse_time_unit(parser);
	}
	return period;
}

static EqlTime
parse_positive_period(EqlParser *parser, const char *clause)
{
	int offset = eql_peek(parser, 0)->offset;
	EqlTime length = 0;

	if (eql_at_number(parser) && eql_peek(parser, 1)->kind != EQL_TOKEN_WORD)
		length = eql_duration_of(parser, eql_take(parser), EQL_SECOND);
	else if (eql_at_number(parser))
		length = eql_parse_duration(parser);
	if (length <= 0)
		eql_fail(parser->host, EQL_ERROR_INVALID, offset,
				 "%s needs a positive duration, such as 10 sec", clause);
	return length;
}

EqlSchedule
eql_parse_schedule(EqlParser *parser, const char *clause)
{
	EqlTime period = parse_positive_period(parser, clause);

	return (EqlSchedule){.period = period,
						 .alignment = period < EQL_DAY ? EQL_ALIGN_EPOCH : EQL_ALIGN_LOCAL_ONCE};
}

int64_t
eql_parse_count(EqlParser *parser, const char *clause)
{
	const EqlToken *count = eql_take(parser);

	if (count->kind != EQL_TOKEN_INTEGER || count->number.i == 0)
		eql_fail(parser->host, EQL_ERROR_INVALID, count->offset,
				 "%s needs a whole number of at least 1", clause);
	return count->number.i;
}

/* 'H:MM' or 'H:MM:SS' */
static EqlTime
parse_time_of_day(EqlParser *parser)
{
	const EqlToken *token = eql_expect_kind(parser, EQL_TOKEN_STRING, "a time, such as '06:00'");
	unsigned hour = 0, minute = 0, second = 0;
	int used = -1;

	/* NOLINTNEXTLINE(cert-err34-c): two digits cannot overflow, and "used" tells a failure */
	(void) sscanf(token->text, "%2u:%2u%n:%2u%n", &hour, &minute, &used, &second, &used);
	if (used < 0 || token->text[used] != '\0' || hour > 23 || minute > 59 || second > 59)
	{
		eql_hint(parser->host, "Write it on the 24-hour clock, as in '06:00' or '22:30'.");
		eql_fail(parser->host, EQL_ERROR_INVALID, token->offset, "invalid time of day \"%.100s\"",
				 token->text);
	}
	return hour * EQL_HOUR + minute * EQL_MINUTE + second * EQL_SECOND;
}

static void
parse_time_batch(EqlParser *parser, const char *name, EqlWindow *window)
{
	window->schedule = eql_parse_schedule(parser, name);
	if (eql_accept(parser, ","))
	{
		window->schedule.offset = parse_time_of_day(parser) % window->schedule.period;
		window->schedule.alignment = EQL_ALIGN_LOCAL_ONCE;
	}
}

static void
parse_length(EqlParser *parser, const char *name, EqlWindow *window)
{
	window->length = eql_parse_count(parser, name);
}

static void
parse_time(EqlParser *parser, const char *name, EqlWindow *window)
{
	window->duration = parse_positive_period(parser, name);
}

typedef struct WindowKind
{
	const char *name;
	EqlWindowKind kind;
	void (*parse_arguments)(EqlParser *parser, const char *name, EqlWindow *window);
} WindowKind;

static const WindowKind kinds[] = {
	{"time", EQL_WINDOW_SLIDING, parse_time},
	{"length", EQL_WINDOW_SLIDING, parse_length},
	{"time_batch", EQL_WINDOW_BATCH, parse_time_batch},
	{"length_batch", EQL_WINDOW_BATCH, parse_length},
	{"session", EQL_WINDOW_SESSION, parse_time},
};

static const WindowKind *
find_kind(EqlParser *parser, const EqlToken *name)
{
	EqlSuggestion suggestion = {.typed = name->text};

	for (int i = 0; i < EQL_LENGTH(kinds); i++)
	{
		if (eql_token_is(name, kinds[i].name))
			return &kinds[i];
		eql_suggest(&suggestion, kinds[i].name);
	}
	eql_suggest(&suggestion, "groupwin");
	eql_hint(parser->host, "The windows are win:time, win:length, win:time_batch, "
						   "win:length_batch and win:session; std:groupwin may precede one.");
	eql_fail_unknown(parser->host, &suggestion, EQL_ERROR_UNDEFINED, name->offset, "window");
}

/* NULL if no window comes next. */
static const EqlToken *
parse_window_name(EqlParser *parser)
{
	if (eql_accept_pair(parser, ".", "win") || eql_accept_pair(parser, ".", "std"))
		eql_expect(parser, ":");
	else if (eql_accept(parser, "."))
		eql_fail_syntax(parser, "a window, such as win:time(10 sec)");
	else if (!eql_accept(parser, "#"))
		return NULL;
	return eql_expect_name(parser, "a kind of window");
}

/* Only win:time and win:length combine, and without keys: either can then drop an event. */
static void
parse_bounds(EqlParser *parser, const EqlToken *name, const WindowKind *kind,
			 EqlWindowSyntax *syntax)
{
	EqlWindow *window = &syntax->window;
	bool repeated = kind->parse_arguments == parse_time ? window->duration : window->length;

	if (window->kind != EQL_WINDOW_NONE &&
		(repeated || syntax->keys.count > 0 || window->kind != EQL_WINDOW_SLIDING ||
		 kind->kind != EQL_WINDOW_SLIDING))
		eql_fail(parser->host, EQL_ERROR_INVALID, name->offset,
				 "window \"%s\" cannot be combined with the window before it", name->text);
	window->kind = kind->kind;
	kind->parse_arguments(parser, eql_printf(parser->heap, "window \"win:%s\"", kind->name),
						  window);
}

void
eql_parse_window(EqlParser *parser, EqlWindowSyntax *syntax)
{
	for (const EqlToken *name; (name = parse_window_name(parser));)
	{
		const WindowKind *kind = eql_token_is(name, "groupwin") ? NULL : find_kind(parser, name);

		eql_expect(parser, "(");
		if (kind)
			parse_bounds(parser, name, kind, syntax);
		else if (syntax->window.kind == EQL_WINDOW_NONE)
			eql_parse_list(parser, &syntax->keys);
		else
			eql_fail(parser->host, EQL_ERROR_INVALID, name->offset,
					 "std:groupwin must come before the window");
		eql_expect(parser, ")");
	}
	if (syntax->keys.count > 0 && syntax->window.kind == EQL_WINDOW_NONE)
		eql_fail_syntax(parser, "a window after std:groupwin, such as .win:length(10)");
}
