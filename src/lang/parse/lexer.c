/*
 * lexer.c
 *	  Rule text to tokens, for all three languages.
 */
#include "lang/parse/lexer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define END_OF_TEXT (-1)
#define REPLACEMENT_CHARACTER 0xFFFD

static int
byte_at(const EqlLexer *lexer, size_t ahead)
{
	size_t at = lexer->at + ahead;

	return at < lexer->text.length ? (unsigned char) lexer->text.bytes[at] : END_OF_TEXT;
}

/* The next character and its size. The host has checked the encoding; this only stays in bounds. */
static int
character_at(const EqlLexer *lexer, size_t ahead, size_t *size)
{
	int first = byte_at(lexer, ahead);
	size_t length = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : first >= 0xC0 ? 2 : 1;
	int character = first & (0x7F >> length);

	*size = 1;
	if (length == 1)
		return first < 0x80 ? first : REPLACEMENT_CHARACTER;
	for (size_t i = 1; i < length; i++)
	{
		int next = byte_at(lexer, ahead + i);

		if ((next & 0xC0) != 0x80)
			return REPLACEMENT_CHARACTER;
		character = character << 6 | (next & 0x3F);
	}
	*size = length;
	return character;
}

static int
place(const EqlLexer *lexer, size_t at)
{
	return lexer->is_nested ? lexer->nested_offset : (int) at;
}

static bool
looking_at(const EqlLexer *lexer, const char *string)
{
	for (size_t i = 0; string[i]; i++)
		if (byte_at(lexer, i) != string[i])
			return false;
	return true;
}

static bool
is_digit(int c)
{
	return c >= '0' && c <= '9';
}

static bool
is_blank(int c)
{
	return c == ' ' || (c >= '\t' && c <= '\r') || c == 0x85 || c == 0xA0 ||
		   (c >= 0x2000 && c <= 0x200B) || c == 0x2028 || c == 0x2029 || c == 0x202F ||
		   c == 0x205F || c == 0x3000 || c == 0xFEFF;
}

/* Beyond ASCII, all but the blocks of punctuation and symbols may be part of a name. */
static bool
is_letter(int c)
{
	if (c < 0x80)
		return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
	return c >= 0xC0 && c != 0xD7 && c != 0xF7 && !(c >= 0x2B0 && c <= 0x2FF) &&
		   !(c >= 0x2000 && c <= 0x303F) && !(c >= 0xFE00 && c <= 0xFFFF) &&
		   !(c >= 0x1F000 && c <= 0x1FFFF);
}

static bool
at_word_character(const EqlLexer *lexer, size_t ahead, size_t *size)
{
	int c = character_at(lexer, ahead, size);

	return is_letter(c) || is_digit(c);
}

static void
skip_block_comment(EqlLexer *lexer)
{
	size_t start = lexer->at;

	for (lexer->at += 2; !looking_at(lexer, "*/"); lexer->at++)
		if (byte_at(lexer, 0) == END_OF_TEXT)
			eql_fail(lexer->heap->host, EQL_ERROR_SYNTAX, place(lexer, start),
					 "unterminated comment");
	lexer->at += 2;
}

static void
skip_blanks(EqlLexer *lexer)
{
	for (;;)
	{
		size_t size;

		if (is_blank(character_at(lexer, 0, &size)))
			lexer->at += size;
		else if (looking_at(lexer, "/*"))
			skip_block_comment(lexer);
		else if ((lexer->dialect->dash_comments && looking_at(lexer, "--")) ||
				 (lexer->dialect->slash_comments && looking_at(lexer, "//")))
			for (int c; (c = byte_at(lexer, 0)) != END_OF_TEXT && c != '\n' && c != '\r';)
				lexer->at++;
		else
			return;
	}
}

static char *
text_since(const EqlLexer *lexer, size_t start)
{
	return eql_copy_text(lexer->heap, (EqlText){lexer->text.bytes + start, lexer->at - start});
}

static void
lex_word(EqlLexer *lexer, EqlToken *token, EqlTokenKind kind)
{
	size_t start = lexer->at;

	for (size_t size; at_word_character(lexer, 0, &size);)
		lexer->at += size;
	token->kind = kind;
	token->text = text_since(lexer, start);
}

static void
skip_digits(EqlLexer *lexer)
{
	while (is_digit(byte_at(lexer, 0)))
		lexer->at++;
}

/* Returns whether the number has a fraction or an exponent. In "1.abs()" it has neither. */
static bool
skip_number(EqlLexer *lexer)
{
	size_t size;

	skip_digits(lexer);

	size_t whole = lexer->at;

	if (byte_at(lexer, 0) == '.' && !is_letter(character_at(lexer, 1, &size)))
	{
		lexer->at++;
		skip_digits(lexer);
	}

	size_t sign = byte_at(lexer, 1) == '-' || byte_at(lexer, 1) == '+';

	if ((byte_at(lexer, 0) | 0x20) == 'e' && is_digit(byte_at(lexer, 1 + sign)))
	{
		lexer->at += 1 + sign;
		skip_digits(lexer);
	}
	return lexer->at > whole;
}

static void
lex_number(EqlLexer *lexer, EqlToken *token)
{
	size_t start = lexer->at, size;
	bool is_float = skip_number(lexer);
	int suffix = byte_at(lexer, 0) | 0x20;

	token->text = text_since(lexer, start);
	if (lexer->dialect->number_suffixes && !at_word_character(lexer, 1, &size) &&
		(suffix == 'f' || suffix == 'd' || (suffix == 'l' && !is_float)))
	{
		is_float = suffix != 'l';
		lexer->at++;
	}

	errno = 0;
	token->kind = is_float ? EQL_TOKEN_FLOAT : EQL_TOKEN_INTEGER;
	token->number =
		is_float ? eql_float(strtod(token->text, NULL)) : eql_int(strtoll(token->text, NULL, 10));
	if (is_float ? isinf(token->number.f) : errno != 0 || eql_is_null(token->number))
		eql_fail(lexer->heap->host, EQL_ERROR_INVALID, token->offset,
				 "number %.60s is out of range for type %s", token->text,
				 eql_type_name(is_float ? EQL_TYPE_FLOAT : EQL_TYPE_INT));
}

/* One number for all the characters that may close a quotation that c opens; or 0. */
static int
quote_family(int c)
{
	if (c == '\'' || c == '"' || c == '`')
		return c;
	if (c >= 0x2018 && c <= 0x201F)
		return c & ~3;
	return 0;
}

/* Takes a backslash and what it escapes. One that means nothing stays, as a regex needs it to. */
static char
lex_escape(EqlLexer *lexer)
{
	static const char written[] = "\\'\"ntr", meant[] = "\\'\"\n\t\r";
	const char *known = memchr(written, byte_at(lexer, 1), sizeof(written) - 1);

	lexer->at += known ? 2 : 1;
	return (char) (known ? meant[known - written] : '\\');
}

[[noreturn]] static void
fail_unterminated(const EqlLexer *lexer, const EqlToken *token, int other_quote)
{
	EqlHost *host = lexer->heap->host;

	if (other_quote)
		eql_hint(host, "It is not closed by the character U+%04X, a quote of another kind.",
				 other_quote);
	eql_fail(host, EQL_ERROR_SYNTAX, token->offset, "unterminated quoted string");
}

static void
lex_quoted(EqlLexer *lexer, EqlToken *token)
{
	EqlBuffer value = {};
	size_t size;
	int family = quote_family(character_at(lexer, 0, &size)), other_quote = 0;

	for (lexer->at += size;;)
	{
		int c = character_at(lexer, 0, &size);

		if (c == END_OF_TEXT || c == '\0')
			fail_unterminated(lexer, token, other_quote);
		if (c == '\\' && lexer->dialect->escapes)
		{
			EQL_PUSH(lexer->heap, value, lex_escape(lexer));
			continue;
		}
		lexer->at += size;
		if (quote_family(c) == family)
		{
			if (!lexer->dialect->doubled_quotes || c > 0x7F || byte_at(lexer, 0) != c)
				break;
			lexer->at++;
		}
		else if (quote_family(c) && !other_quote)
			other_quote = c;
		eql_buffer_append(lexer->heap, &value,
						  (EqlText){lexer->text.bytes + lexer->at - size, size});
	}
	EQL_PUSH(lexer->heap, value, '\0');
	token->kind = family == '`' ? EQL_TOKEN_ESCAPED_WORD : EQL_TOKEN_STRING;
	token->text = value.items;
}

static void
lex_symbol(EqlLexer *lexer, EqlToken *token)
{
	static const char *const pairs[] = {"->", "<=", ">=", "<>", "!=", "==", ":=", "||"};
	size_t start = lexer->at, size;
	int c = character_at(lexer, 0, &size);

	if (c < ' ' || c == 0x7F || c == REPLACEMENT_CHARACTER)
		eql_fail(lexer->heap->host, EQL_ERROR_SYNTAX, token->offset, "unexpected character U+%04X",
				 c);
	if (c > 0x7F)
	{
		eql_hint(lexer->heap->host, "Operators and punctuation are written in plain ASCII.");
		eql_fail(lexer->heap->host, EQL_ERROR_SYNTAX, token->offset,
				 "unexpected character \"%.*s\" (U+%04X)", (int) size, lexer->text.bytes + start,
				 c);
	}
	for (int i = 0; i < EQL_LENGTH(pairs); i++)
		if (looking_at(lexer, pairs[i]))
			size = 2;
	lexer->at += size;
	token->kind = EQL_TOKEN_SYMBOL;
	token->text = text_since(lexer, start);
}

const EqlToken *
eql_lex(EqlLexer *lexer)
{
	EqlToken *token = EQL_NEW(lexer->heap, EqlToken);

	eql_tick(lexer->heap->host);
	skip_blanks(lexer);

	size_t start = lexer->at, size;
	int c = character_at(lexer, 0, &size);

	token->offset = place(lexer, start);
	if (c == END_OF_TEXT)
		token->text = "";
	else if (is_letter(c))
		lex_word(lexer, token, EQL_TOKEN_WORD);
	else if (c == '#' && lexer->dialect->hash_names && at_word_character(lexer, 1, &size))
	{
		lexer->at++;
		lex_word(lexer, token, EQL_TOKEN_ESCAPED_WORD);
	}
	else if (is_digit(c) || (c == '.' && is_digit(byte_at(lexer, 1))))
		lex_number(lexer, token);
	else if (quote_family(c))
		lex_quoted(lexer, token);
	else
		lex_symbol(lexer, token);

	bool is_word = token->kind == EQL_TOKEN_WORD || token->kind == EQL_TOKEN_ESCAPED_WORD;

	token->spelling = (EqlText){lexer->text.bytes + start, lexer->at - start};
	token->name = is_word && !lexer->dialect->keeps_case ? eql_fold_name(lexer->heap, token->text)
														 : token->text;
	return token;
}

static char
fold(char c)
{
	return (char) (c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

char *
eql_fold_name(EqlHeap *heap, const char *name)
{
	char *folded = eql_copy_text(heap, eql_text(name));

	for (char *c = folded; *c; c++)
		*c = fold(*c);
	return folded;
}

bool
eql_same_name(const char *a, const char *b)
{
	for (; *a && fold(*a) == fold(*b); a++)
		b++;
	return fold(*a) == fold(*b);
}

bool
eql_token_is(const EqlToken *token, const char *what)
{
	return (token->kind == EQL_TOKEN_WORD || token->kind == EQL_TOKEN_SYMBOL) &&
		   token->name[0] == what[0] && strcmp(token->name, what) == 0;
}

bool
eql_token_is_name(const EqlToken *token)
{
	return token->kind == EQL_TOKEN_WORD || token->kind == EQL_TOKEN_ESCAPED_WORD;
}

bool
eql_token_is_number(const EqlToken *token)
{
	return token->kind == EQL_TOKEN_INTEGER || token->kind == EQL_TOKEN_FLOAT;
}

bool
eql_token_is_any(const EqlToken *token, const char *const *list)
{
	for (; list && *list; list++)
		if (eql_token_is(token, *list))
			return true;
	return false;
}
