/*
 * suggest.h
 *	  Finding a name in a table, and hints for one that was nearly right.
 *
 *	  EqlSuggestion suggestion = {.typed = token->text};
 *	  for (each name that would do) eql_suggest(&suggestion, name);
 *	  eql_fail_unknown(host, &suggestion, EQL_ERROR_UNDEFINED, token->offset, "window");
 */
#ifndef EQL_SUGGEST_H
#define EQL_SUGGEST_H

#include "lang/parse/lexer.h"

typedef struct EqlSuggestion
{
	const char *typed;
	const char *best; /* NULL while nothing is near */
	int distance;
} EqlSuggestion;

extern void eql_suggest(EqlSuggestion *suggestion, const char *name);
extern void eql_suggest_columns(EqlSuggestion *suggestion, const EqlStream *stream);

/* Fails with '<kind> "<typed>" does not exist'. A near name replaces any hint that is set. */
[[noreturn]] extern void eql_fail_unknown(EqlHost *host, const EqlSuggestion *suggestion,
										  EqlErrorCode code, int offset, const char *kind);

/* An array of structures that start with a name, spelt as a token's "name" would be. */
typedef struct EqlNameTable
{
	const void *entries;
	int count;
	size_t entry_size;
} EqlNameTable;

#define EQL_NAME_TABLE(array) ((EqlNameTable) {array, EQL_LENGTH(array), sizeof(*(array))})

/* The entry that the token names; or NULL. */
extern const void *eql_find_entry(EqlNameTable table, const EqlToken *name);

/* The same, but fails as eql_fail_unknown() does. The hint is for when no name is near. */
extern const void *eql_require_entry(EqlHost *host, EqlNameTable table, const EqlToken *name,
									 const char *kind, const char *hint);

extern void eql_suggest_entries(EqlSuggestion *suggestion, EqlNameTable table);

#endif
