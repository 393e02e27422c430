/*
 * slice.h
 *	  The run of a chunk's events that the rules take next, and its columns as values.
 *
 * A slice is short enough to stay in the processor's cache while each rule reads it. But where its
 * events are spread over many rules, it is the rules that do not fit; then a slice is long, so that
 * each takes several events at a visit. So what a rule does must not cost a pass over the slice.
 *
 * Numbers are read in place. A word of a dictionary becomes a symbol when a rule first needs it.
 */
#ifndef EQL_SLICE_H
#define EQL_SLICE_H

#include "engine/rule.h"

#define EQL_SLICE_ROWS 1024
#define EQL_LONG_SLICE_ROWS 65536

/* Some of a view's rows, in order. */
typedef struct EqlSelection
{
	int count;
	const uint16_t *rows;
} EqlSelection;

/* The events of the slice that are in one section. */
typedef struct EqlView
{
	struct EqlSlice *slice;
	const EqlChunkSection *section;
	int first_column; /* among all of the chunk's */
	int first;        /* the section's row that is the view's row 0 */
	int count;
	const uint16_t *positions; /* in the slice, of each row */
} EqlView;

/* Zero all but the heap and the symbols. */
typedef struct EqlSlice
{
	EqlHeap *heap;
	EqlSymbols *symbols;
	const EqlChunk *chunk;
	uint64_t serial;
	int from; /* in the chunk */
	int count;
	EqlTime arrival;
	const EqlTime *arrivals; /* of the chunk's events, or NULL */
	EQL_VECTOR(EqlView) views;

	/* For each column, where in "words" the symbols of its dictionary lie; 0 until it is read. */
	EQL_VECTOR(int) dictionaries;
	EQL_VECTOR(uint32_t) words;

	EQL_VECTOR(EqlValue) tested; /* room for the rows that a test reads */
	EQL_VECTOR(uint16_t) all_rows;
	EQL_VECTOR(uint16_t) positions;
	EQL_VECTOR(EqlValue) values;
} EqlSlice;

/* Makes the slice an empty one, just before this event of the chunk. */
extern void eql_slice_open(EqlSlice *slice, const EqlChunk *chunk, int from);

/* Moves on to the next so many events. */
extern void eql_slice_next(EqlSlice *slice, int count);

/* Call after symbols have been swept. */
extern void eql_slice_forget_words(EqlSlice *slice);

EQL_INLINE EqlTime
eql_arrival(const EqlSlice *slice, int position)
{
	return slice->arrivals ? slice->arrivals[slice->from + position] : slice->arrival;
}

EQL_INLINE EqlSelection
eql_all_rows(const EqlView *view)
{
	return (EqlSelection) {view->count, view->slice->all_rows.items};
}

/* The column of the section; NULL if it lacks it, or has it with another type. */
EQL_INLINE const EqlChunkColumn *
eql_view_column(const EqlView *view, const EqlStream *stream, int column)
{
	const EqlChunkSection *section = view->section;

	return column < section->ncolumns &&
				   section->columns[column].type == stream->columns[column].type
			   ? &section->columns[column]
			   : NULL;
}

/* Puts the selected rows one after another, in the layout. */
extern void eql_view_gather_rows(const EqlView *view, const EqlLayout *layout,
								 EqlSelection selection, EqlValue *into);

/* The column by row, good for the selected rows and until the next call. */
extern const EqlUnaligned64 *eql_view_values(const EqlView *view, const EqlStream *stream,
											 int column, EqlSelection selection);

#endif
