/*
 * slice.c
 *	  Cutting a chunk into slices, and decoding their columns.
 */
#include "engine/route/slice.h"

void
eql_slice_forget_words(EqlSlice *slice)
{
	EQL_EACH(dictionary, slice->dictionaries)
		*dictionary = 0;
	slice->words.count = 0;
}

void
eql_slice_open(EqlSlice *slice, const EqlChunk *chunk, int from)
{
	int first_column = 0;

	slice->chunk = chunk;
	slice->from = from;
	slice->count = 0;
	slice->views.count = 0;
	EQL_EACH(section, chunk->sections)
	{
		EQL_PUSH(slice->heap, slice->views,
				 {slice, section, first_column, chunk->order ? 0 : from});
		first_column += section->ncolumns;
	}
	for (int i = 0; chunk->order && i < from; i++)
		slice->views.items[chunk->order[i]].first++;
	EQL_RESERVE(slice->heap, slice->dictionaries, first_column);
	slice->dictionaries.count = first_column;
	eql_slice_forget_words(slice);
}

/* Sorts the positions of the slice by section. */
static void
deal_positions(EqlSlice *slice)
{
	const uint8_t *order = slice->chunk->order + slice->from;
	uint16_t *next[EQL_CHUNK_MAX_SECTIONS];
	uint16_t *free_positions = slice->positions.items;

	for (int i = 0; i < slice->count; i++)
		slice->views.items[order[i]].count++;
	for (int i = 0; i < slice->views.count; i++)
	{
		slice->views.items[i].positions = next[i] = free_positions;
		free_positions += slice->views.items[i].count;
	}
	for (int i = 0; i < slice->count; i++)
		*next[order[i]]++ = (uint16_t) i; /* NOLINT(clang-analyzer-core.*): order names a view */
}

void
eql_slice_next(EqlSlice *slice, int count)
{
	while (slice->all_rows.count < count)
		EQL_PUSH(slice->heap, slice->all_rows, (uint16_t) slice->all_rows.count);
	EQL_RESERVE(slice->heap, slice->positions, count);
	EQL_RESERVE(slice->heap, slice->values, count);
	slice->serial++;
	slice->from += slice->count;
	slice->count = count;
	EQL_EACH(view, slice->views)
	{
		view->first += view->count;
		view->count = slice->chunk->order ? 0 : count;
		view->positions = slice->all_rows.items;
	}
	if (slice->chunk->order)
		deal_positions(slice);
}

/* The column's symbols by code, with 0 for one that is not known yet. */
static uint32_t *
words_of(const EqlView *view, int column)
{
	EqlSlice *slice = view->slice;
	int *start = &slice->dictionaries.items[view->first_column + column];

	if (*start == 0)
	{
		int count = view->section->columns[column].nwords + 1;
		int at = EQL_MAX(slice->words.count, 1);

		EQL_RESERVE(slice->heap, slice->words, (int64_t) at + count);
		memset(slice->words.items + at, 0, sizeof(uint32_t) * (size_t) count);
		slice->words.count = at + count;
		*start = at;
	}
	return slice->words.items + *start;
}

/* Words that are not known yet, and where their symbols go. */
typedef struct NewWords
{
	int count;
	EqlText texts[EQL_INTERN_AT_ONCE];
	uint32_t *words[EQL_INTERN_AT_ONCE];
	EqlValue *places[EQL_INTERN_AT_ONCE];
} NewWords;

static void
learn_words(EqlSymbols *symbols, NewWords *words)
{
	EqlValue found[EQL_INTERN_AT_ONCE];

	eql_intern_several(symbols, words->texts, words->count, found);
	for (int i = 0; i < words->count; i++)
	{
		*words->places[i] = found[i];
		*words->words[i] = (uint32_t) found[i].i;
	}
	words->count = 0;
}

static void
add_new_word(EqlSymbols *symbols, NewWords *words, EqlDatum text, uint32_t *word, EqlValue *place)
{
	words->texts[words->count] = eql_datum_text(text);
	words->words[words->count] = word;
	words->places[words->count] = place;
	if (++words->count == EQL_INTERN_AT_ONCE)
		learn_words(symbols, words);
}

/* With a stride of 0, each value goes to its row's own place. */
EQL_INLINE void
decode(const EqlView *view, const EqlStream *stream, int number, EqlSelection selection,
	   EqlValue *into, size_t stride)
{
#define PLACE(n) into[stride ? (n) * stride : selection.rows[n]]
	const EqlChunkColumn *column = eql_view_column(view, stream, number);
	size_t count = (size_t) selection.count;

	if (column == NULL || (eql_is_blob(column->type) && column->nwords == 0))
		for (size_t n = 0; n < count; n++)
			PLACE(n) = EQL_NULL;
	else if (eql_is_blob(column->type))
	{
		uint32_t *words = words_of(view, number);
		const EqlUnaligned16 *codes = column->codes + (view->first & column->mask);
		int mask = column->mask, nwords = column->nwords;
		NewWords new_words;

		new_words.count = 0;

		for (size_t n = 0; n < count; n++)
		{
			int code = codes[selection.rows[n] & mask];

			if (EQL_UNLIKELY(code == 0 || code > nwords))
				PLACE(n) = EQL_NULL;
			else if (EQL_LIKELY(words[code]))
				PLACE(n).i = words[code];
			else
				add_new_word(view->slice->symbols, &new_words, eql_chunk_word(column, code),
							 &words[code], &PLACE(n));
		}
		if (new_words.count > 0)
			learn_words(view->slice->symbols, &new_words);
	}
	else if (column->runs)
	{
		const EqlChunkRun *run = eql_chunk_run(column, view->first);

		for (size_t n = 0; n < count; n++)
		{
			int row = view->first + selection.rows[n];

			if (run->end <= row && (++run)->end <= row)
				run = eql_chunk_run(column, row);
			PLACE(n).i = run->value;
		}
	}
	else
	{
		const EqlUnaligned64 *values = column->values + (view->first & column->mask);
		int mask = column->mask;

		for (size_t n = 0; n < count; n++)
			PLACE(n).i = values[selection.rows[n] & mask];
	}
	for (size_t n = 0; number == stream->ts && n < count; n++)
		if (eql_is_null(PLACE(n)))
			PLACE(n).i = eql_arrival(view->slice, view->positions[selection.rows[n]]);
#undef PLACE
}

void
eql_view_gather_rows(const EqlView *view, const EqlLayout *layout, EqlSelection selection,
					 EqlValue *into)
{
	size_t width = (size_t) eql_width(layout);

	for (size_t i = 0; i < width; i++)
		decode(view, layout->stream, layout->columns.items[i], selection, into + i, width);
}

const EqlUnaligned64 *
eql_view_values(const EqlView *view, const EqlStream *stream, int number, EqlSelection selection)
{
	const EqlChunkColumn *column = eql_view_column(view, stream, number);

	if (column && column->mask && !eql_is_blob(column->type) && number != stream->ts)
		return column->values + view->first;
	decode(view, stream, number, selection, view->slice->values.items, 0);
	return &view->slice->values.items->i;
}
