/*
 * lexer.h
 *	  Rule text to tokens, for all three languages.
 *
 * There are no keywords here, because almost every keyword is also a column name. Byte-order marks
 * and the blanks of other alphabets are white space, and curly quotes may delimit a string.
 */
#ifndef EQL_LEXER_H
#define EQL_LEXER_H

#include "base/vector.h"

typedef enum EqlTokenKind
{
	EQL_TOKEN_END,
	EQL_TOKEN_WORD,
	EQL_TOKEN_ESCAPED_WORD, /* `name` or #name: a name that is never a keyword */
	EQL_TOKEN_INTEGER,
	EQL_TOKEN_FLOAT,
	EQL_TOKEN_STRING,
	EQL_TOKEN_SYMBOL, /* one character of punctuation, or one of -> <= >= <> != == := || */
} EqlTokenKind;

typedef struct EqlToken
{
	EqlTokenKind kind;
	int offset;       /* for messages */
	EqlText spelling; /* in the text, quotes and all */
	const char *text; /* a word as typed, a symbol, or the value of a string */
	const char *name; /* the same, but a word is in lower case unless the dialect keeps case */
	EqlValue number;
} EqlToken;

typedef struct EqlDialect
{
	bool dash_comments;  /* -- */
	bool slash_comments; /* // */
	bool keeps_case;
	bool escapes;         /* a backslash in a string starts an escape */
	bool doubled_quotes;  /* 'it''s' */
	bool number_suffixes; /* 1L, 1F, 1D */
	bool hash_names;      /* #name is an escaped word; otherwise # is a symbol */
} EqlDialect;

typedef struct EqlLexer
{
	EqlHeap *heap;
	const EqlDialect *dialect;
	EqlText text;
	size_t at;
	bool is_nested; /* every token and error is placed at nested_offset */
	int nested_offset;
} EqlLexer;

/* The next token; at the end of the text, an EQL_TOKEN_END each time. */
extern const EqlToken *eql_lex(EqlLexer *lexer);

/* "What" is a keyword (in lower case, unless the dialect keeps case) or a symbol. */
extern bool eql_token_is(const EqlToken *token, const char *what);
extern bool eql_token_is_name(const EqlToken *token);
extern bool eql_token_is_number(const EqlToken *token);

/* Whether the token is in a list that ends with NULL. */
extern bool eql_token_is_any(const EqlToken *token, const char *const *list);

/* A copy with the ASCII letters in lower case, which is how PostgreSQL folds names. */
extern char *eql_fold_name(EqlHeap *heap, const char *name);
extern bool eql_same_name(const char *a, const char *b);

#endif
