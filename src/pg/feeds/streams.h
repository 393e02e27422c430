/*
 * streams.h
 *	  The streams that tables and channels feed.
 */
#ifndef EQL_FEEDS_STREAMS_H
#define EQL_FEEDS_STREAMS_H

#include "pg/catalog/streams.h"

/* The stream, kept from being dropped. Fails unless the current user may send it events. */
extern const EqlStreamEntry *eql_stream_to_feed(const char *name);

/* A stream, with no id and no ts, that has the table's columns and then one more. Locks nothing. */
extern EqlStream *eql_stream_of_table(Oid table, const char *name, EqlColumn last);

#endif
