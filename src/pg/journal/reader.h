/*
 * reader.h
 *	  Reading the journal in order.
 */
#ifndef EQL_PG_READER_H
#define EQL_PG_READER_H

#include "pg/journal/entry.h"
#include "pg/journal/shelf.h"

typedef struct EqlReader EqlReader;

typedef struct EqlEntry
{
	EqlPosition at;
	EqlEntryKind kind;
	EqlRecord record;
} EqlEntry;

/*
 * Reads the entries in [from, to) that the active snapshot sees, and locks their segments until it
 * is closed. Given the database, it leaves alone the segments that have nothing so new.
 */
extern EqlReader *eql_reader_open(EqlDatabase *database, EqlPosition from, EqlPosition to);
extern void eql_reader_close(EqlReader *reader);

/* NULL at the end. The entry, and what these two give for it, last until the next call. */
extern const EqlEntry *eql_reader_next(EqlReader *reader);
extern EqlText eql_reader_bytes(EqlReader *reader);
extern EqlControl eql_reader_control(EqlReader *reader);

#endif
