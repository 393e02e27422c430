/*
 * dispatch.c
 *	  Telling the three languages apart.
 *
 * The first word of a statement decides, except that both an EQL statement and a script can start
 * with INSERT INTO. There the first thing that only one of them can say decides. A statement with
 *no such thing is a script if its target is new, or is a declared stream and the text declares
 *streams.
 */
#include "lang/dispatch.h"

#include "lang/eql/statement.h"

typedef enum Language
{
	LANGUAGE_UNKNOWN,
	LANGUAGE_EQL,
	LANGUAGE_SCRIPT,
	LANGUAGE_FIND,
} Language;

#define NAME "<name>"
#define NUMBER "<number>"

/* Runs of tokens that give a language away. */
static const struct
{
	Language language;
	const char *tokens[3];
} giveaways[] = {
	{LANGUAGE_EQL, {"from", "pattern", "["}},
	{LANGUAGE_SCRIPT, {"from", "every"}},
	{LANGUAGE_SCRIPT, {"from", "not"}},
	{LANGUAGE_SCRIPT, {"from", NAME, "="}},
	{LANGUAGE_EQL, {"from", NAME, "."}},
	{LANGUAGE_EQL, {"from", NAME, "("}},
	{LANGUAGE_EQL, {"from", NAME, "#"}},
	{LANGUAGE_EQL, {"from", NAME, "as"}},
	{LANGUAGE_EQL, {"join", "table"}},
	{LANGUAGE_EQL, {"output", NAME, "every"}},
	{LANGUAGE_EQL, {"order", "by"}},
	{LANGUAGE_EQL, {"limit", NUMBER}},
	{LANGUAGE_EQL, {"case", "when"}},
	{LANGUAGE_EQL, {"(", "*", ")"}},
	{LANGUAGE_EQL, {"<>"}},
	{LANGUAGE_SCRIPT, {"from", "("}},
	{LANGUAGE_SCRIPT, {"window", NAME, "("}},
	{LANGUAGE_SCRIPT, {"into", "#"}},
	{LANGUAGE_SCRIPT, {"=="}},
	{LANGUAGE_SCRIPT, {"["}},
	{LANGUAGE_SCRIPT, {"->"}},
	{LANGUAGE_SCRIPT, {";", NAME}},
	{LANGUAGE_SCRIPT, {";", "@"}},
};

/* Only EQL compares with these, though a script may use them elsewhere. */
static const char *const eql_comparisons[] = {"=", "like", "regexp", "between", "in", NULL};

static const char *const find_words[] = {"package", "using", "event", "query", NULL};

static bool
comes_next(EqlParser *parser, const char *const *tokens)
{
	for (int i = 0; i < 3 && tokens[i]; i++)
	{
		const EqlToken *token = eql_peek(parser, i);

		if (!eql_token_is(token, tokens[i]) &&
			!(eql_token_is_name(token) && strcmp(tokens[i], NAME) == 0) &&
			!(token->kind == EQL_TOKEN_INTEGER && strcmp(tokens[i], NUMBER) == 0))
			return false;
	}
	return true;
}

static Language
find_giveaway(EqlParser *parser)
{
	for (bool in_condition = false; !eql_at_end(parser); eql_take(parser))
	{
		for (int i = 0; i < EQL_LENGTH(giveaways); i++)
			if (comes_next(parser, giveaways[i].tokens))
				return giveaways[i].language;
		in_condition = in_condition || eql_at(parser, "where") || eql_at(parser, "having");
		if (in_condition && eql_token_is_any(eql_peek(parser, 0), eql_comparisons))
			return LANGUAGE_EQL;
	}
	return LANGUAGE_UNKNOWN;
}

static Language
language_of_insert(EqlCompiler *compiler, EqlParser *parser, bool declares_streams)
{
	const EqlToken *target = eql_peek(parser, 2);
	Language language = find_giveaway(parser);

	if (language != LANGUAGE_UNKNOWN)
		return language;

	const EqlStream *stream = eql_find_stream(compiler, target->text);
	bool is_builtin = stream && eql_builtin_stream(stream->id);

	return stream == NULL || (declares_streams && !is_builtin) ? LANGUAGE_SCRIPT : LANGUAGE_EQL;
}

static EQL_NORETURN void
fail_first_word(EqlParser *parser)
{
	static const char *const words[] = {"SELECT", "INSERT",    "CONTEXT",
										"CREATE", "PARTITION", "query"};
	EqlSuggestion suggestion = {.typed = eql_peek(parser, 0)->text};

	for (int i = 0; i < EQL_LENGTH(words); i++)
		eql_suggest(&suggestion, words[i]);
	if (suggestion.best)
		eql_hint(parser->host, "Perhaps you meant \"%s\".", suggestion.best);
	eql_fail_syntax(parser, "a rule or a declaration");
}

static Language
language_at(EqlCompiler *compiler, EqlParser *parser, bool declares_streams)
{
	bool annotated = eql_at(parser, "@");

	eql_skip_annotations(parser);
	if (eql_token_is_any(eql_peek(parser, 0), find_words))
		return LANGUAGE_FIND;
	if (eql_at(parser, "select") || eql_at(parser, "context"))
		return LANGUAGE_EQL;
	if (annotated || eql_at(parser, "create") || eql_at(parser, "partition") ||
		eql_at(parser, "define"))
		return LANGUAGE_SCRIPT;
	if (!eql_at(parser, "insert"))
		fail_first_word(parser);
	return compiler->options->category ? LANGUAGE_EQL
									   : language_of_insert(compiler, parser, declares_streams);
}

/* Returns whether one of them declares a stream. */
static bool
run_declarations(EqlCompiler *compiler, EqlParser *parser)
{
	bool declares_streams = false;

	for (;;)
	{
		if (eql_accept(parser, ";"))
			continue;
		declares_streams |= eql_at(parser, "create") && eql_token_is(eql_peek(parser, 1), "stream");
		if (!eql_parse_declaration(compiler, parser))
			return declares_streams;
	}
}

static void
check_options(const EqlCompiler *compiler, Language language)
{
	const EqlCompileOptions *options = compiler->options;

	if (options->category && language != LANGUAGE_EQL)
		eql_fail(compiler->host, EQL_ERROR_UNSUPPORTED, -1, "only an EQL rule can have a category");
	if (options->nparams > 0 && language != LANGUAGE_FIND)
	{
		eql_hint(compiler->host, "Only a find query has parameters.");
		eql_fail(compiler->host, EQL_ERROR_UNDEFINED, -1, "parameter \"%.200s\" does not exist",
				 options->params[0].name);
	}
}

void
eql_dispatch(EqlCompiler *compiler)
{
	for (int start = 0;;)
	{
		EqlParser parser;

		eql_parser_open(&parser, compiler->heap, &eql_statement_grammar, compiler->text, start);

		bool declares_streams = run_declarations(compiler, &parser);

		if (eql_at_end(&parser))
			return;
		start = eql_peek(&parser, 0)->offset;

		Language language = language_at(compiler, &parser, declares_streams);

		if (language == LANGUAGE_EQL)
			eql_compile_statement(compiler, start);
		else if (language == LANGUAGE_SCRIPT)
			eql_compile_script(compiler, start);
		else
		{
			int stop = eql_compile_find(compiler, start);

			if (stop == start)
				fail_first_word(&parser);
			start = stop;
		}
		if (compiler->nqueries > 0)
			check_options(compiler, language);
		if (compiler->nqueries > 0 || language != LANGUAGE_FIND)
			return;
	}
}
