/*
 * parse_window.c
 *	  The windows that follow a stream or a pattern, and the period of OUTPUT.
 *
 *	  window = { ("." (win | std) ":" | "#") kind "(" arguments ")" }
 */
#include "lang/eql/statement.h"

#include <stdio.h>

#include "lang/suggest.h"

EqlSchedule
eql_parse_schedule(EqlParser *parser, const char *clause)
{
	EqlTime period = eql_parse_positive_duration(parser, clause, EQL_SECOND);

	return (EqlSchedule){.period = period,
						 .alignment = period < EQL_DAY ? EQL_ALIGN_EPOCH : EQL_ALIGN_LOCAL_ONCE};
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
	window->duration = eql_parse_positive_duration(parser, name, EQL_SECOND);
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
	{"groupwin", EQL_WINDOW_NONE, NULL},
};

/* NULL if no window comes next. */
static const EqlToken *
parse_window_name(EqlParser *parser)
{
	if (eql_accept_pair(parser, ".", "win") || eql_accept_pair(parser, ".", "std") ||
		eql_accept_pair(parser, ".", "ext"))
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
		const WindowKind *kind =
			eql_require_entry(parser->host, EQL_NAME_TABLE(kinds), name, "window",
							  "The windows are win:time, win:length, win:time_batch, "
							  "win:length_batch and win:session; std:groupwin may precede one.");

		eql_expect(parser, "(");
		if (kind->kind != EQL_WINDOW_NONE)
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
