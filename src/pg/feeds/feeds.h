/*
 * feeds.h
 *	  What the rest of the server layer needs of attached tables, channels and lookup tables.
 */
#ifndef EQL_FEEDS_H
#define EQL_FEEDS_H

#include "pg/catalog/definition.h"

/*
 * For EqlCatalog.table: the stream of changes to a table that the current user may read, in the
 * current memory context; NULL if there is no such table. The name is UTF-8. Unless it is for a
 * trial, the table is locked against writers, and from now on sends its changes to the journal.
 */
extern const EqlStream *eql_lookup_resolve(const char *name, bool trial);

/*
 * If the stream is one of eql_lookup_resolve()'s or EQL_STREAM_ASSETS, calls take() with an
 * EQL_CHANGE_INSERT for each row of its table, as the current user; otherwise does nothing.
 */
typedef void (*EqlTakeEvent)(void *context, const EqlStream *stream, const EqlDatum *event);
extern void eql_lookup_scan(const EqlStream *stream, EqlTakeEvent take, void *context);

/*
 * Right after a rule's start is put in the journal: sends the rows of its lookup tables, and of
 * eql.assets, to it alone.
 */
extern void eql_lookup_send_rows(const EqlDefinition *definition, const EqlCompiled *compiled);

/* If the stream is a lookup table's, fails unless it is intact and the role may still read it. */
extern void eql_lookup_check(int32 stream, Oid role);

/* After a version of a rule has ended: tables that no rule looks up stop sending changes. */
extern void eql_lookup_release(const EqlDefinition *definition);

/* Before a stream is dropped: refuses if a table or a channel feeds it. */
extern void eql_feeds_check_unused(int32 stream);

/* In a database's worker, in a transaction: starts the listener if it is wanted and not running. */
extern void eql_listener_ensure(void);

#endif
