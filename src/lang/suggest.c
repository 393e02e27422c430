/*
 * suggest.c
 *	  Finding a name in a table, and hints for one that was nearly right.
 */
#include "lang/suggest.h"

#define MAX_COMPARED 64

/* Edits from one name to the other, ignoring case. Swapping two neighbours is one edit. */
static int
edit_distance(const char *a, int a_length, const char *b, int b_length)
{
	int edits[MAX_COMPARED + 1][MAX_COMPARED + 1];

	for (int i = 0; i <= a_length; i++)
		for (int j = 0; j <= b_length; j++)
		{
			if (i == 0 || j == 0)
			{
				edits[i][j] = i + j;
				continue;
			}

			int fewest = EQL_MIN(edits[i - 1][j], edits[i][j - 1]) + 1;

			fewest =
				EQL_MIN(fewest, edits[i - 1][j - 1] + ((a[i - 1] | 0x20) != (b[j - 1] | 0x20)));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				fewest = EQL_MIN(fewest, edits[i - 2][j - 2] + 1);
			edits[i][j] = fewest;
		}
	return edits[a_length][b_length];
}

void
eql_suggest(EqlSuggestion *suggestion, const char *name)
{
	size_t typed_length = strlen(suggestion->typed), length = strlen(name);

	if (typed_length > MAX_COMPARED || length > MAX_COMPARED)
		return;

	int distance = edit_distance(suggestion->typed, (int) typed_length, name, (int) length);

	if (distance <= 3 && (size_t) distance * 3 <= EQL_MAX(typed_length, length) &&
		(suggestion->best == NULL || distance < suggestion->distance))
	{
		suggestion->best = name;
		suggestion->distance = distance;
	}
}

void
eql_suggest_columns(EqlSuggestion *suggestion, const EqlStream *stream)
{
	for (int i = 0; i < stream->ncolumns; i++)
		eql_suggest(suggestion, stream->columns[i].name);
}

void
eql_fail_unknown(EqlHost *host, const EqlSuggestion *suggestion, EqlErrorCode code, int offset,
				 const char *kind)
{
	if (suggestion->best)
		eql_hint(host, "Perhaps you meant \"%s\".", suggestion->best);
	eql_fail(host, code, offset, "%s \"%.200s\" does not exist", kind, suggestion->typed);
}

static const char *const *
entry_at(EqlNameTable table, int position)
{
	return (const char *const *) ((const char *) table.entries + position * table.entry_size);
}

const void *
eql_find_entry(EqlNameTable table, const EqlToken *name)
{
	for (int i = 0; eql_token_is_name(name) && i < table.count; i++)
		if (strcmp(*entry_at(table, i), name->name) == 0)
			return entry_at(table, i);
	return NULL;
}

void
eql_suggest_entries(EqlSuggestion *suggestion, EqlNameTable table)
{
	for (int i = 0; i < table.count; i++)
		eql_suggest(suggestion, *entry_at(table, i));
}

const void *
eql_require_entry(EqlHost *host, EqlNameTable table, const EqlToken *name, const char *kind,
				  const char *hint)
{
	const void *entry = eql_find_entry(table, name);
	EqlSuggestion suggestion = {.typed = name->text};

	if (entry)
		return entry;
	eql_suggest_entries(&suggestion, table);
	eql_hint(host, "%s", hint);
	eql_fail_unknown(host, &suggestion, EQL_ERROR_UNDEFINED, name->offset, kind);
}
