/*
 * dispatch.c
 *	  Telling the three languages apart.
 *
 * The first word of a statement decides, except that both an EQL statement and a script can start
 * with INSERT INTO. That is a script if its target is new, or if the text declares streams and the
 * target is not built in. If the syntax or a function then does not fit, the other is tried.
 */
#include "lang/eql/statement.h"
#include "lang/front_end.h"

typedef void (*FrontEnd)(EqlCompiler *compiler, int start);

typedef struct Attempt
{
	FrontEnd front_end;
	EqlCompiler *compiler;
	int start;
} Attempt;

static void
run_attempt(void *context)
{
	Attempt *attempt = context;

	attempt->front_end(attempt->compiler, attempt->start);
}

/* If neither can parse the text, the error is that of the one that got further. */
static void
compile_either(EqlCompiler *compiler, int start, FrontEnd likely, FrontEnd other)
{
	EqlHost *host = compiler->host;
	int nnotices = compiler->result->notices.count;

	if (eql_try(host, run_attempt, &(Attempt){likely, compiler, start}))
		return;

	EqlError first = host->error;
	bool unparsed = first.code == EQL_ERROR_SYNTAX;

	/* A whole first statement settles the language. Before that, no name has been declared. */
	if ((!unparsed && first.code != EQL_ERROR_UNDEFINED_FUNCTION) ||
		compiler->plan->outputs.count > 0)
		eql_fail_again(host);
	*compiler->plan = (EqlPlan){};
	compiler->nqueries = 0;
	compiler->upkeep = NULL;
	compiler->result->notices.count = nnotices;
	if (eql_try(host, run_attempt, &(Attempt){other, compiler, start}))
		return;
	if (!unparsed || (host->error.code == EQL_ERROR_SYNTAX && host->error.offset <= first.offset))
		host->error = first;
	eql_fail_again(host);
}

static void
compile_insert(EqlCompiler *compiler, int start, const EqlToken *target, bool declares_streams)
{
	const EqlStream *stream = eql_find_stream(compiler, target->text);

	if (compiler->options->category)
		eql_compile_statement(compiler, start);
	else if (stream == NULL && declares_streams)
		eql_compile_script(compiler, start);
	else if (stream == NULL || (declares_streams && !eql_builtin_stream(stream->id)))
		compile_either(compiler, start, eql_compile_script, eql_compile_statement);
	else
		compile_either(compiler, start, eql_compile_statement, eql_compile_script);
}

[[noreturn]] static void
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

/* Returns whether one of them declares a stream. */
static bool
run_declarations(EqlCompiler *compiler, EqlParser *parser)
{
	bool declares_streams = false;

	for (;;)
	{
		eql_accept_semicolons(parser);
		declares_streams |= eql_at(parser, "create") && eql_token_is(eql_peek(parser, 1), "stream");
		if (!eql_parse_declaration(compiler, parser))
			return declares_streams;
	}
}

static void
refuse_category(const EqlCompiler *compiler)
{
	if (compiler->options->category && compiler->nqueries > 0)
		eql_fail(compiler->host, EQL_ERROR_UNSUPPORTED, -1, "only an EQL rule can have a category");
}

static void
refuse_parameters(const EqlCompiler *compiler)
{
	if (compiler->options->nparams == 0 || compiler->nqueries == 0)
		return;
	eql_hint(compiler->host, "Only a find query has parameters.");
	eql_fail(compiler->host, EQL_ERROR_UNDEFINED, -1, "parameter \"%.200s\" does not exist",
			 compiler->options->params[0].name);
}

/* The parser is past any annotations, which the front end reads again from the start. */
static void
compile_statement_or_script(EqlCompiler *compiler, EqlParser *parser, int start,
							bool declares_streams)
{
	static const char *const script_words[] = {"create", "partition", "define", NULL};

	if (eql_at(parser, "select") || eql_at(parser, "context"))
		eql_compile_statement(compiler, start);
	else if (eql_at(parser, "insert"))
		compile_insert(compiler, start, eql_peek(parser, 2), declares_streams);
	else if (eql_token_is_any(eql_peek(parser, 0), script_words))
	{
		eql_compile_script(compiler, start);
		refuse_category(compiler);
	}
	else
		fail_first_word(parser);
	refuse_parameters(compiler);
}

void
eql_dispatch(EqlCompiler *compiler)
{
	static const char *const find_words[] = {"package", "using", "event", "query", NULL};

	/* Event definitions without a query may be followed by a rule of another language. */
	for (int start = 0; compiler->nqueries == 0;)
	{
		EqlParser parser;

		eql_parser_open(&parser, compiler->heap, &eql_statement_grammar, compiler->text, start);

		bool declares_streams = run_declarations(compiler, &parser);

		start = eql_peek(&parser, 0)->offset;
		eql_skip_annotations(&parser);
		if (eql_at_end(&parser))
			return;
		if (!eql_token_is_any(eql_peek(&parser, 0), find_words))
		{
			compile_statement_or_script(compiler, &parser, start, declares_streams);
			return;
		}
		start = eql_compile_find(compiler, start);
		refuse_category(compiler);
	}
}
