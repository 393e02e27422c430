/*
 * parse_pattern.c
 *	  The operators of an EQL pattern.
 *
 *	  pattern = guarded and prefixed operands, joined by "and", then by "or", then by "->"
 *	  prefixed = { every | not } guarded
 *	  guarded = atom { where timer:within(period) }
 *	  atom = "(" pattern ")" | timer:interval(period) | [tag "="] Stream ["(" filters ")"]
 */
#include "lang/eql/statement.h"

/* Loosest first. */
static const struct
{
	const char *spelling;
	EqlPatternKind kind;
} joiners[] = {{"->", EQL_PATTERN_FOLLOWED}, {"or", EQL_PATTERN_OR}, {"and", EQL_PATTERN_AND}};

static EqlPatternSyntax *
make_pattern(EqlParser *parser, EqlPatternKind kind, int offset, const EqlPatternSyntax *operand)
{
	EqlPatternSyntax *pattern = EQL_NEW(parser->heap, EqlPatternSyntax);

	pattern->kind = kind;
	pattern->offset = offset;
	if (operand)
		EQL_PUSH(parser->heap, pattern->operands, operand);
	return pattern;
}

static EqlPeriodSyntax
parse_period(EqlParser *parser, const char *timer)
{
	EqlPeriodSyntax period = {.timer = {.offset = eql_peek(parser, 0)->offset, .text = timer},
							  .length = EQL_SECOND};

	if (eql_at(parser, ")") || (eql_at(parser, "-") && eql_token_is_number(eql_peek(parser, 1))))
		eql_fail(parser->host, EQL_ERROR_INVALID, period.timer.offset,
				 "%s needs a duration that is not negative, such as 10 sec", timer);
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

/* What follows "timer:", which must be of this kind. */
static EqlPeriodSyntax
parse_timer(EqlParser *parser, const char *kind)
{
	const EqlToken *name = eql_expect_name(parser, kind);

	if (!eql_token_is(name, kind))
	{
		eql_hint(parser->host,
				 "A pattern waits with timer:interval(5 sec), and limits the step before it with "
				 "\"where timer:within(5 sec)\".");
		eql_fail(parser->host, EQL_ERROR_SYNTAX, name->offset,
				 "\"timer:%.100s\" cannot be used here", name->text);
	}
	eql_expect(parser, "(");

	EqlPeriodSyntax period = parse_period(parser, eql_printf(parser->heap, "timer:%s", kind));

	eql_expect(parser, ")");
	return period;
}

static const EqlPatternSyntax *
parse_atom(EqlParser *parser)
{
	if (eql_accept(parser, "("))
	{
		const EqlPatternSyntax *inner = eql_parse_pattern(parser);

		eql_expect(parser, ")");
		return inner;
	}

	EqlPatternSyntax *atom =
		make_pattern(parser, EQL_PATTERN_EVENT, eql_peek(parser, 0)->offset, NULL);

	if (eql_accept_pair(parser, "timer", ":"))
	{
		atom->kind = EQL_PATTERN_INTERVAL;
		atom->period = parse_timer(parser, "interval");
		return atom;
	}
	if (eql_token_is(eql_peek(parser, 1), "="))
	{
		atom->event.alias = eql_expect_name(parser, "a tag");
		eql_take(parser);
	}
	eql_parse_filtered_stream(parser, &atom->event);
	return atom;
}

static const EqlPatternSyntax *
parse_guards(EqlParser *parser, const EqlPatternSyntax *operand)
{
	if (!eql_accept(parser, "where"))
		return operand;
	if (!eql_accept_pair(parser, "timer", ":"))
	{
		eql_hint(parser->host, "A condition on an event goes in parentheses after its stream.");
		eql_fail_syntax(parser, "timer:within");
	}

	EqlPatternSyntax *within = make_pattern(parser, EQL_PATTERN_WITHIN, operand->offset, operand);

	within->period = parse_timer(parser, "within");
	eql_descend(parser);
	operand = parse_guards(parser, within);
	eql_ascend(parser);
	return operand;
}

static const EqlPatternSyntax *
parse_prefixed(EqlParser *parser)
{
	const EqlToken *prefix = eql_peek(parser, 0);
	bool every = eql_accept(parser, "every");
	const EqlPatternSyntax *pattern;

	eql_descend(parser);
	if (every || eql_accept(parser, "not"))
		pattern = make_pattern(parser, every ? EQL_PATTERN_EVERY : EQL_PATTERN_NOT, prefix->offset,
							   parse_prefixed(parser));
	else
		pattern = parse_guards(parser, parse_atom(parser));
	eql_ascend(parser);
	return pattern;
}

static const EqlPatternSyntax *
parse_joined(EqlParser *parser, int level)
{
	if (level == EQL_LENGTH(joiners))
		return parse_prefixed(parser);

	const EqlPatternSyntax *first = parse_joined(parser, level + 1);

	if (!eql_at(parser, joiners[level].spelling))
		return first;

	EqlPatternSyntax *joined = make_pattern(parser, joiners[level].kind, first->offset, first);

	while (eql_accept(parser, joiners[level].spelling))
		EQL_PUSH(parser->heap, joined->operands, parse_joined(parser, level + 1));
	return joined;
}

const EqlPatternSyntax *
eql_parse_pattern(EqlParser *parser)
{
	return parse_joined(parser, 0);
}
