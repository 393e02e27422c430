/*
 * suggest.h
 *	  Hints for a name that was nearly right.
 *
 *	  EqlSuggestion suggestion = {.typed = token->text};
 *	  for (each name that would do) eql_suggest(&suggestion, name);
 *	  eql_fail_unknown(host, &suggestion, EQL_ERROR_UNDEFINED, token->offset, "window");
 */
#ifndef EQL_SUGGEST_H
#define EQL_SUGGEST_H

#include "base/host.h"

typedef struct EqlSuggestion
{
	const char *typed;
	const char *best; /* NULL while nothing is near */
	int distance;
} EqlSuggestion;

extern void eql_suggest(EqlSuggestion *suggestion, const char *name);
extern void eql_suggest_columns(EqlSuggestion *suggestion, const EqlStream *stream);

/* Fails with '<kind> "<typed>" does not exist'. A near name replaces any hint that is set. */
extern void eql_fail_unknown(EqlHost *host, const EqlSuggestion *suggestion, EqlErrorCode code,
							 int offset, const char *kind) EQL_NORETURN;

#endif
