/*
 * history.h
 *	  A user's query, read a batch at a time as the events of a stream.
 *
 * Everything here runs between the caller's SPI_connect() and SPI_finish().
 */
#ifndef EQL_PG_HISTORY_H
#define EQL_PG_HISTORY_H

#include "executor/spi.h"

#include "base/value.h"

typedef struct EqlHistory
{
	const EqlStream *stream;
	const char *query;
	const char *columns; /* a select list over the query: those that it has, and then the time */
	int ncolumns;
	int *places; /* of each of those in the stream */

	Portal cursor;
	SPITupleTable *batch;
	uint64 next;
	MemoryContext batch_context;
	Datum *values;
	bool *isnull;

	/* The current event, good until the next. */
	EqlDatum *event;
	EqlTime ts;
} EqlHistory;

/* The query may be just a table's name. Its columns are matched with the stream's by name. */
extern EqlHistory *eql_history_create(const EqlStream *stream, const char *query);

/* Runs the query from the start. Sorting is by time, and keeps the order within an instant. */
extern void eql_history_open(EqlHistory *history, bool sort);
extern void eql_history_close(EqlHistory *history);

/* Moves to the next event. After the last, ts is EQL_NEVER. */
extern void eql_history_next(EqlHistory *history);

#endif
