/*
 * chunk_format.h
 *	  The stored layout of a chunk, version 1. Numbers are in the machine's byte order, unaligned.
 *
 *	chunk	header; with several sections, a byte for each event that names its section; sections
 *	section	header; columns
 *	column	a byte of type and a byte of spread, then
 *			 NULL spread:	nothing
 *			 runs:			a 2-byte count of runs; for each its 8-byte value and 2-byte end
 *			 not blobs:		an 8-byte value for each entry
 *			 blobs:			a 2-byte count of words; a 2-byte code for each entry; for each word
 *							the 4-byte offset of its end; the words' bytes
 */
#ifndef EQL_CHUNK_FORMAT_H
#define EQL_CHUNK_FORMAT_H

#include "base/chunk.h"

#define EQL_CHUNK_VERSION 1

typedef struct EqlChunkHeader
{
	uint8_t version;
	uint8_t nsections;
	uint16_t rows;
} EqlChunkHeader;

typedef struct EqlSectionHeader
{
	int32_t stream;
	uint16_t rows;
	uint16_t ncolumns;
} EqlSectionHeader;

typedef enum EqlSpread
{
	EQL_SPREAD_NULL = 0,     /* no entry: all rows are NULL */
	EQL_SPREAD_CONSTANT = 1, /* one entry for all rows */
	EQL_SPREAD_EACH = 2,     /* one for each row */
	EQL_SPREAD_RUNS = 3,     /* one for each run of equal values; not of blobs or floats */
} EqlSpread;

#endif
