/*
 * buffer.h
 *	  A rule's rows and rejections between the engine's sink and the worker's next commit.
 *
 * Filling it uses only the core's heap, so it raises no PostgreSQL error inside the engine.
 */
#ifndef EQL_RESULTS_BUFFER_H
#define EQL_RESULTS_BUFFER_H

#include "utils/uuid.h"

#include "base/map.h"
#include "engine/engine.h"

typedef struct EqlHeldRow
{
	EqlLink link;
	size_t size;
	const EqlStream *shape;
	int output;
	bool removed; /* takes its key's row back, and has no values */
	bool is_new;  /* the table has no row with its key */
	EqlRejection rejection;
	EqlTime at;
	int64 seq;     /* 0 until it is stored, and if it was refused */
	pg_uuid_t key; /* a hash of the engine's key */
	EqlText channel;
	EqlDatum values[FLEXIBLE_ARRAY_MEMBER];
} EqlHeldRow;

/* Zero all but the host. */
typedef struct EqlRowBuffer
{
	EqlHost *host;
	EqlHeap *heap; /* NULL while it is empty */
	EqlList rows;
	EqlList rejections;
	EqlMap latest; /* the rows, by output and key */
} EqlRowBuffer;

extern EqlHeldRow *eql_hold_row(EqlRowBuffer *buffer, const EqlStream *shape, const EqlRow *row);

/*
 * Holds the row in place of its key's last one. A key that comes and goes before it reaches the
 * table leaves nothing. The seed sets instances apart.
 */
extern void eql_hold_latest_row(EqlRowBuffer *buffer, const EqlStream *shape, const EqlRow *row,
								uint64 seed);

extern void eql_hold_rejection(EqlRowBuffer *buffer, const EqlStream *stream, const EqlDatum *event,
							   EqlRejection reason);
extern void eql_empty_buffer(EqlRowBuffer *buffer);

#endif
