/*
 * ingest.h
 *	  INSERT and COPY into a stream's view.
 */
#ifndef EQL_PG_INGEST_H
#define EQL_PG_INGEST_H

#include "access/tupdesc.h"
#include "parser/parse_node.h"

#include "base/value.h"

extern void eql_ingest_install(void);

/* Fails unless the descriptor has exactly the types of the stream's columns. */
extern void eql_check_columns(const EqlStream *stream, TupleDesc descriptor);

/*
 * Runs a plain COPY into a stream's view without forming rows or firing the trigger, and counts the
 * rows. Returns false, having done nothing, for any other COPY.
 */
extern bool eql_ingest_copy(ParseState *parse, const CopyStmt *statement, uint64 *rows);

#endif
