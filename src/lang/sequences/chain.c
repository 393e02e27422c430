/*
 * chain.c
 *	  What follows FROM: a chain of steps, or a lone stream.
 *
 * Parentheses only mark what EVERY repeats, so a chain is flattened as it is read. A lone stream is
 * read as a chain too, and told apart afterwards by having used none of a chain's syntax.
 */
#include "lang/sequences/script.h"

/* The steps that one EVERY repeats. */
typedef struct Repeat
{
	const EqlToken *word;
	int first;
	int last;
} Repeat;

typedef struct Input
{
	EqlScript *script;
	EqlParser *parser;
	EqlQuery *query;
	EqlChain *chain;
	bool is_chain;
	bool repeating;            /* inside an EVERY */
	const EqlToken *separator; /* the first one */
	EQL_VECTOR(Repeat) repeats;
	const EqlNode *filters[EQL_MAX_SOURCES];
} Input;

static void parse_items(Input *input);

/* Like eql_accept(), for a token that only a chain has. */
static const EqlToken *
accept_in_chain(Input *input, const char *what)
{
	const EqlToken *token = eql_accept(input->parser, what);

	input->is_chain |= token != NULL;
	return token;
}

static const char *
parse_reference(Input *input)
{
	if (!eql_token_is(eql_peek(input->parser, 1), "="))
		return NULL;

	const EqlToken *name = eql_expect_name(input->parser, "a reference");

	accept_in_chain(input, "=");
	EQL_EACH(source, input->query->sources)
		if (source->name && strcmp(source->name, name->name) == 0)
			eql_fail(input->parser->host, EQL_ERROR_DUPLICATE, name->offset,
					 "reference \"%s\" is given more than once", name->text);
	return name->name;
}

static EqlChainSide
parse_side(Input *input)
{
	EqlParser *parser = input->parser;
	int offset = eql_peek(parser, 0)->offset;
	EqlChainSide side = {.negated = accept_in_chain(input, "not") != NULL};
	EqlSource source = {.name = parse_reference(input)};

	source.stream = eql_script_parse_stream(input->script);
	side.source = eql_add_source(parser->heap, input->query, source, offset);
	if (eql_accept(parser, "["))
	{
		input->filters[side.source] = eql_parse_expression(parser);
		eql_expect(parser, "]");
	}
	if (eql_at(parser, "for") && !side.negated)
		eql_fail(parser->host, EQL_ERROR_SYNTAX, eql_peek(parser, 0)->offset,
				 "FOR can only follow NOT and a stream");
	if (eql_accept(parser, "for"))
		side.silence = eql_parse_positive_duration(parser, "NOT ... FOR", 0);
	return side;
}

static int
parse_bound(EqlParser *parser)
{
	const EqlToken *number = eql_expect_kind(parser, EQL_TOKEN_INTEGER, "a count");

	if (number->number.i >= EQL_CHAIN_UNBOUNDED)
		eql_fail(parser->host, EQL_ERROR_LIMIT, number->offset, "count must be less than %d",
				 EQL_CHAIN_UNBOUNDED);
	return (int) number->number.i;
}

/* What follows the "<" of <n>, <n:m>, <n:> or <:m>. */
static void
parse_bounds(EqlParser *parser, EqlChainStep *step)
{
	bool has_least = !eql_at(parser, ":");

	step->least = has_least ? parse_bound(parser) : 0;
	if (!eql_accept(parser, ":"))
		step->most = step->least;
	else if (has_least && eql_at(parser, ">"))
		step->most = EQL_CHAIN_UNBOUNDED;
	else
		step->most = parse_bound(parser);
	eql_expect(parser, ">");
}

static void
parse_count(Input *input, EqlChainStep *step)
{
	static const char *const marks[] = {"+", "*", "?", "<", NULL};
	EqlParser *parser = input->parser;

	if (!eql_token_is_any(eql_peek(parser, 0), marks))
		return;

	const EqlToken *mark = eql_take(parser);

	if (eql_token_is(mark, "<"))
		parse_bounds(parser, step);
	else
	{
		step->least = eql_token_is(mark, "+");
		step->most = eql_token_is(mark, "?") ? 1 : EQL_CHAIN_UNBOUNDED;
	}
	if (step->sides[0].negated)
		eql_fail(parser->host, EQL_ERROR_INVALID, mark->offset, "NOT cannot have a count");
	if (step->nsides > 1 || eql_at(parser, "and") || eql_at(parser, "or"))
		eql_fail(parser->host, EQL_ERROR_INVALID, mark->offset,
				 "a side of AND or OR cannot have a count");
	if (step->most == 0 || step->most < step->least)
		eql_fail(parser->host, EQL_ERROR_INVALID, mark->offset,
				 "the maximum of a count cannot be %s", step->most ? "below its minimum" : "0");
	input->query->sources.items[step->sides[0].source].counted = true;
	input->is_chain = true;
}

/* Something must tell a NOT how long to look. */
static void
check_negations(EqlHost *host, const EqlChainStep *step, int offset)
{
	for (int i = 0; i < step->nsides; i++)
	{
		bool has_partner = step->nsides == 2 && !step->either && !step->sides[1 - i].negated;

		/* NOLINTNEXTLINE(*.ArrayBound): at most two sides */
		if (step->sides[i].negated && step->sides[i].silence == 0 && !has_partner)
		{
			eql_hint(host, "Write NOT A FOR 5 sec, or NOT A AND b=B.");
			eql_fail(host, EQL_ERROR_INVALID, offset,
					 "NOT needs either FOR or an AND with a side that has no NOT");
		}
	}
}

static void
parse_step(Input *input)
{
	int offset = eql_peek(input->parser, 0)->offset;
	EqlChainStep step = {.nsides = 1, .least = 1, .most = 1, .within = EQL_NEVER, .again = -1};

	step.sides[0] = parse_side(input);
	step.either = accept_in_chain(input, "or") != NULL;
	if (step.either || accept_in_chain(input, "and"))
		step.sides[step.nsides++] = parse_side(input);
	parse_count(input, &step);
	check_negations(input->parser->host, &step, offset);
	EQL_PUSH(input->parser->heap, input->chain->steps, step);
}

static void
parse_step_or_group(Input *input)
{
	if (accept_in_chain(input, "("))
	{
		eql_descend(input->parser);
		parse_items(input);
		eql_ascend(input->parser);
		eql_expect(input->parser, ")");
	}
	else
		parse_step(input);
}

static void
parse_item(Input *input)
{
	EqlParser *parser = input->parser;
	Repeat repeat = {.word = accept_in_chain(input, "every"), .first = input->chain->steps.count};

	if (repeat.word == NULL)
		parse_step_or_group(input);
	else if (input->repeating || eql_at(parser, "every"))
		eql_fail(parser->host, EQL_ERROR_INVALID, repeat.word->offset, "EVERY cannot be nested");
	else
	{
		input->repeating = true;
		parse_step_or_group(input);
		input->repeating = false;
		repeat.last = input->chain->steps.count - 1;
		EQL_PUSH(parser->heap, input->repeats, repeat);
	}
	if (accept_in_chain(input, "within"))
	{
		EqlTime within = eql_parse_duration(parser);

		EQL_EACH(step, input->chain->steps)
			step->within = EQL_MIN(step->within, within);
	}
}

static bool
accept_separator(Input *input)
{
	const EqlToken *token = accept_in_chain(input, eql_at(input->parser, ",") ? "," : "->");

	if (token == NULL)
		return false;
	if (input->separator == NULL)
		input->separator = token;
	if (!eql_token_is(token, input->separator->name))
		eql_fail(input->parser->host, EQL_ERROR_SYNTAX, token->offset,
				 "one chain cannot have both \",\" and \"->\"");
	return true;
}

static void
parse_items(Input *input)
{
	do
		parse_item(input);
	while (accept_separator(input));
}

static bool
all_optional(const EqlChain *chain, int first, int last)
{
	for (int i = first; i <= last; i++)
		if (chain->steps.items[i].least > 0)
			return false;
	return true;
}

static void
lower_repeat(EqlHost *host, EqlChain *chain, const Repeat *repeat)
{
	EqlChainStep *last = &chain->steps.items[repeat->last];

	if (chain->strict && repeat->last > 0)
	{
		eql_hint(host, "In a pattern, whose steps are joined by ->, it may stand anywhere.");
		eql_fail(host, EQL_ERROR_INVALID, repeat->word->offset,
				 "in a sequence EVERY can apply to the first step only");
	}
	if (chain->strict && !last->sides[0].negated && !last->sides[1].negated)
		chain->each_event = true;
	else if (all_optional(chain, repeat->first, repeat->last))
		eql_fail(host, EQL_ERROR_INVALID, repeat->word->offset,
				 "EVERY needs a step whose count has a minimum above 0");
	else
		last->again = repeat->first;
}

static void
lower_chain(Input *input, int offset)
{
	EqlChain *chain = input->chain;

	chain->strict = input->separator && eql_token_is(input->separator, ",");
	EQL_EACH(repeat, input->repeats)
		lower_repeat(input->parser->host, chain, repeat);
	if (all_optional(chain, 0, chain->steps.count - 1))
		eql_fail(input->parser->host, EQL_ERROR_INVALID, offset,
				 "a chain needs a step whose count has a minimum above 0");
	input->query->matcher = EQL_MATCH_CHAIN;
	input->query->chain = chain;
}

static void
lower_filters(Input *input)
{
	EqlScriptScope scope = {.script = input->script, .query = input->query, .barred = "a filter"};

	EQL_EACH(step, input->chain->steps)
	{
		scope.visible += step->nsides;
		for (scope.own = step->sides[0].source; scope.own < scope.visible; scope.own++)
		{
			const EqlNode *filter = input->filters[scope.own];

			if (filter)
				input->query->sources.items[scope.own].filter = eql_script_condition(
					&scope, filter, &(EqlToken){.text = "filter", .offset = filter->offset});
		}
	}
}

void
eql_script_parse_chain(EqlScript *script, EqlQuery *query)
{
	Input input = {.script = script,
				   .parser = &script->parser,
				   .query = query,
				   .chain = EQL_NEW(script->heap, EqlChain)};
	int offset = eql_peek(input.parser, 0)->offset;

	script->chain = input.chain;
	parse_items(&input);
	if (input.is_chain)
		lower_chain(&input, offset);
	lower_filters(&input);
}
