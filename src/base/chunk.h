/*
 * chunk.h
 *	  A run of events, in order, as the journal stores it and the engine reads it.
 *
 * A chunk has one section for each stream that occurs in it, and says which section each event is
 * in. A section is stored by column. A column of blobs is a dictionary and a code for each event,
 * so that a reader looks at each string once, and only if a rule needs it. The layout is in
 * chunk_format.h.
 */
#ifndef EQL_CHUNK_H
#define EQL_CHUNK_H

#include "base/vector.h"

#define EQL_CHUNK_MAX_ROWS 65535
#define EQL_CHUNK_MAX_SECTIONS 255

typedef struct EqlChunkWriter EqlChunkWriter;

/* The writer lives as long as the heap, and keeps its memory from one chunk to the next. */
extern EqlChunkWriter *eql_chunk_writer_create(EqlHeap *heap);

/*
 * Copies an event, one datum for each column, into a chunk that is not full. Only the stream's id
 * and types are kept. After an error, truncate to a count from before the call.
 */
extern void eql_chunk_append(EqlChunkWriter *writer, const EqlStream *stream, const EqlDatum *row);

extern int eql_chunk_count(const EqlChunkWriter *writer);
extern bool eql_chunk_is_full(const EqlChunkWriter *writer);

/* Keeps only the first rows events; 0 starts a new chunk. Never fails. */
extern void eql_chunk_truncate(EqlChunkWriter *writer, int rows);

/* The encoded size, and the encoding itself, at any alignment. The writer keeps its events. */
extern size_t eql_chunk_size(EqlChunkWriter *writer);
extern void eql_chunk_encode(EqlChunkWriter *writer, char *into);

typedef int64_t EqlUnaligned64 __attribute__((aligned(1), may_alias));
typedef uint32_t EqlUnaligned32 __attribute__((aligned(1), may_alias));
typedef uint16_t EqlUnaligned16 __attribute__((aligned(1), may_alias));

typedef struct __attribute__((packed, may_alias)) EqlChunkRun
{
	int64_t value;
	uint16_t end; /* the row after its last */
} EqlChunkRun;

typedef struct EqlChunkColumn
{
	EqlType type;
	int mask;                     /* of a row's number: 0 if one entry stands for all rows */
	const EqlUnaligned64 *values; /* not blobs */
	const EqlUnaligned16 *codes;  /* blobs: 0 is NULL, else the number of a word, from 1 */
	const EqlChunkRun *runs;      /* in place of values, if not NULL; never for floats */
	int nruns;
	int nwords;
	const EqlUnaligned32 *ends; /* of each word in bytes */
	const char *bytes;
	size_t nbytes;
} EqlChunkColumn;

typedef struct EqlChunkSection
{
	int32_t stream;
	int rows;
	int ncolumns;
	const EqlChunkColumn *columns;
} EqlChunkSection;

/* A decoded chunk, which borrows the encoded bytes. Zero it once; it may be opened many times. */
typedef struct EqlChunk
{
	int rows;
	const uint8_t *order; /* the section of each event; NULL if there is only one */
	EQL_VECTOR(EqlChunkSection) sections;
	EQL_VECTOR(EqlChunkColumn) columns;
} EqlChunk;

/* Fails with EQL_ERROR_CORRUPT. Whatever the bytes, nothing is later read outside them. */
extern void eql_chunk_open(EqlHeap *heap, EqlChunk *chunk, EqlText encoded);

/* Copies all its events into a chunk that has room for them. */
extern void eql_chunk_append_section(EqlChunkWriter *writer, const EqlChunkSection *section);

/* The word with this code, which is NULL if the column has none. */
extern EqlDatum eql_chunk_word(const EqlChunkColumn *column, int code);

/* The run that a row is in. */
extern const EqlChunkRun *eql_chunk_run(const EqlChunkColumn *column, int row);

/* The value in a row of the column's section. */
extern EqlDatum eql_chunk_datum(const EqlChunkColumn *column, int row);

#endif
