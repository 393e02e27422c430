/*
 * parser.h
 *	  A cursor over tokens, for parsers that work by recursive descent.
 *
 * Tokens are read on demand and stay valid as long as the heap. "What" is as in eql_token_is().
 */
#ifndef EQL_PARSER_H
#define EQL_PARSER_H

#include "lang/parse/lexer.h"

#define EQL_MAX_TOKENS 1000000

typedef struct EqlGrammar EqlGrammar;

typedef struct EqlParser
{
	EqlHeap *heap;
	EqlHost *host;
	const EqlGrammar *grammar;
	EqlLexer lexer;
	EQL_VECTOR(const EqlToken *) tokens;
	int at; /* the next token; save and restore it to backtrack */
	int depth;
} EqlParser;

/* Parses the text from that byte on. */
extern void eql_parser_open(EqlParser *parser, EqlHeap *heap, const EqlGrammar *grammar,
							EqlText text, int start);

/* Parses text that lies inside a string of the rule: all its tokens are placed at the offset. */
extern void eql_parser_open_nested(EqlParser *parser, EqlHeap *heap, const EqlGrammar *grammar,
								   EqlText text, int offset);

/* The byte after the last token that was taken. */
extern int eql_parser_end(const EqlParser *parser);

/* The next token is 0 ahead. */
extern const EqlToken *eql_peek(EqlParser *parser, int ahead);
extern const EqlToken *eql_take(EqlParser *parser);

extern bool eql_at(EqlParser *parser, const char *what);
extern bool eql_at_end(EqlParser *parser);
extern bool eql_at_number(EqlParser *parser);

/* Takes the next token if it is what; else gives NULL, or fails. */
extern const EqlToken *eql_accept(EqlParser *parser, const char *what);
extern const EqlToken *eql_expect(EqlParser *parser, const char *what);

/* Takes two tokens, or none: "group by". Gives the first. */
extern const EqlToken *eql_accept_pair(EqlParser *parser, const char *first, const char *second);

/* Takes any number of semicolons, and tells whether there was one. */
extern bool eql_accept_semicolons(EqlParser *parser);

/* "Expected" is for the message: "a stream name". */
extern const EqlToken *eql_expect_name(EqlParser *parser, const char *expected);
extern const EqlToken *eql_expect_kind(EqlParser *parser, EqlTokenKind kind, const char *expected);
extern void eql_expect_end(EqlParser *parser);

/* Fails with 'syntax error at "x": expected ...', at the next token. */
[[noreturn]] extern void eql_fail_syntax(EqlParser *parser, const char *expected);

/* Takes any number of @name, @App:name(...) and the like. */
extern void eql_skip_annotations(EqlParser *parser);

/* Bracket every recursion with these, which refuse more than EQL_MAX_DEPTH levels. */
extern void eql_descend(EqlParser *parser);
extern void eql_ascend(EqlParser *parser);

/* amounts.c */

/* From milliseconds to weeks, in any usual spelling. */
extern EqlTime eql_parse_time_unit(EqlParser *parser);

/* Whether a number and a unit come next. */
extern bool eql_at_duration(EqlParser *parser);

/* One or more of a number and a unit: "1 min 2.5 sec". It may be 0, but not past EQL_MAX_TIME. */
extern EqlTime eql_parse_duration(EqlParser *parser);

/* Errors name the clause. A number without a unit counts bare_unit, or is refused if that is 0. */
extern EqlTime eql_parse_positive_duration(EqlParser *parser, const char *clause,
										   EqlTime bare_unit);
extern int64_t eql_parse_count(EqlParser *parser, const char *clause);

#endif
