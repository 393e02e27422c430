/*
 * segments.h
 *	  Keeping the journal within eql.retention and eql.retention_size.
 */
#ifndef EQL_PG_SEGMENTS_H
#define EQL_PG_SEGMENTS_H

#include "pg/shared.h"

/*
 * Empties the segments that are due and that no rule needs, and moves on to an empty one when it is
 * time. Sets the database's save_before and skip_before for the workers to act on. Never waits. For
 * one worker of the database, in a short transaction.
 */
extern void eql_segments_maintain(EqlDatabase *database);

#endif
