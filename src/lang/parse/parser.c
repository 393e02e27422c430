/*
 * parser.c
 *	  A cursor over tokens, for parsers that work by recursive descent.
 */
#include "lang/parse/syntax.h"

/* Enough of a token to recognize it by. */
#define MAX_QUOTED_CHARACTERS 40

void
eql_parser_open(EqlParser *parser, EqlHeap *heap, const EqlGrammar *grammar, EqlText text,
				int start)
{
	*parser = (EqlParser){
		.heap = heap,
		.host = heap->host,
		.grammar = grammar,
		.lexer = {.heap = heap, .dialect = &grammar->dialect, .text = text, .at = (size_t) start}};
}

void
eql_parser_open_nested(EqlParser *parser, EqlHeap *heap, const EqlGrammar *grammar, EqlText text,
					   int offset)
{
	eql_parser_open(parser, heap, grammar, text, 0);
	parser->lexer.is_nested = true;
	parser->lexer.nested_offset = offset;
}

int
eql_parser_end(const EqlParser *parser)
{
	EqlText last = parser->tokens.items[parser->at - 1]->spelling;

	return (int) (last.bytes + last.length - parser->lexer.text.bytes);
}

const EqlToken *
eql_peek(EqlParser *parser, int ahead)
{
	while (parser->at + ahead >= parser->tokens.count)
	{
		const EqlToken *token = eql_lex(&parser->lexer);

		if (EQL_PUSH(parser->heap, parser->tokens, token) >= EQL_MAX_TOKENS &&
			token->kind != EQL_TOKEN_END)
			eql_fail(parser->host, EQL_ERROR_LIMIT, token->offset,
					 "too many words, values and symbols: the limit is %d", EQL_MAX_TOKENS);
	}
	return parser->tokens.items[parser->at + ahead];
}

const EqlToken *
eql_take(EqlParser *parser)
{
	const EqlToken *token = eql_peek(parser, 0);

	parser->at++;
	return token;
}

bool
eql_at(EqlParser *parser, const char *what)
{
	return eql_token_is(eql_peek(parser, 0), what);
}

bool
eql_at_end(EqlParser *parser)
{
	return eql_peek(parser, 0)->kind == EQL_TOKEN_END;
}

bool
eql_at_number(EqlParser *parser)
{
	return eql_token_is_number(eql_peek(parser, 0));
}

const EqlToken *
eql_accept(EqlParser *parser, const char *what)
{
	return eql_at(parser, what) ? eql_take(parser) : NULL;
}

const EqlToken *
eql_expect(EqlParser *parser, const char *what)
{
	if (!eql_at(parser, what))
		eql_fail_syntax(parser, eql_printf(parser->heap, "\"%s\"", what));
	return eql_take(parser);
}

const EqlToken *
eql_accept_pair(EqlParser *parser, const char *first, const char *second)
{
	if (!eql_at(parser, first) || !eql_token_is(eql_peek(parser, 1), second))
		return NULL;
	parser->at += 2;
	return parser->tokens.items[parser->at - 2];
}

bool
eql_accept_semicolons(EqlParser *parser)
{
	bool found = false;

	while (eql_accept(parser, ";"))
		found = true;
	return found;
}

const EqlToken *
eql_expect_name(EqlParser *parser, const char *expected)
{
	if (!eql_token_is_name(eql_peek(parser, 0)))
		eql_fail_syntax(parser, expected);
	return eql_take(parser);
}

const EqlToken *
eql_expect_kind(EqlParser *parser, EqlTokenKind kind, const char *expected)
{
	if (eql_peek(parser, 0)->kind != kind)
		eql_fail_syntax(parser, expected);
	return eql_take(parser);
}

void
eql_expect_end(EqlParser *parser)
{
	eql_expect_kind(parser, EQL_TOKEN_END, "the end of the text");
}

void
eql_fail_syntax(EqlParser *parser, const char *expected)
{
	const EqlToken *token = eql_peek(parser, 0);

	if (token->kind == EQL_TOKEN_END)
		eql_fail(parser->host, EQL_ERROR_SYNTAX, token->offset,
				 "syntax error at end of input: expected %s", expected);
	eql_fail(parser->host, EQL_ERROR_SYNTAX, token->offset, "syntax error at \"%.*s\": expected %s",
			 (int) eql_text_offset(token->spelling, MAX_QUOTED_CHARACTERS), token->spelling.bytes,
			 expected);
}

void
eql_skip_annotations(EqlParser *parser)
{
	while (eql_accept(parser, "@"))
	{
		do
			eql_expect_name(parser, "the name of an annotation");
		while (eql_accept(parser, ":") || eql_accept(parser, "."));
		for (int depth = 0; depth > 0 || eql_at(parser, "(");)
		{
			const EqlToken *token = eql_at_end(parser) ? eql_expect(parser, ")") : eql_take(parser);

			depth += eql_token_is(token, "(") - eql_token_is(token, ")");
		}
	}
}

void
eql_descend(EqlParser *parser)
{
	if (++parser->depth > EQL_MAX_DEPTH)
		eql_fail(parser->host, EQL_ERROR_LIMIT, eql_peek(parser, 0)->offset,
				 "rule is nested more than %d deep", EQL_MAX_DEPTH);
}

void
eql_ascend(EqlParser *parser)
{
	parser->depth--;
}
