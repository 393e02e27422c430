/*
 * feeds.h
 *	  What the rest of the server layer needs of attached tables, channels and lookup tables.
 */
#ifndef EQL_FEEDS_H
#define EQL_FEEDS_H

#include "datatype/timestamp.h"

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

/* If the stream is a lookup table's, fails unless the rule can and may still read that. */
extern void eql_lookup_check(const EqlDefinition *definition, int32 stream);

/* After a version of a rule has ended: tables that no rule looks up stop sending changes. */
extern void eql_lookup_release(const EqlDefinition *definition);

/* Ends this one table's attachment, if it has one. The caller has checked privileges. */
extern void eql_detach_table(Oid table);

/* Before a stream is dropped: refuses if a table or a channel feeds it. */
extern void eql_feeds_check_unused(int32 stream);

/* For REASSIGN OWNED; or, with no heir, for a role that goes: its feeds then end. */
extern void eql_feeds_hand_over(Oid role, Oid heir);

/* In a database's worker, in a transaction: starts the listener if it is wanted and not running. */
extern void eql_listener_ensure(void);

/*
 * For eql_sync(): returns when the notifications committed so far are committed as events, and all
 * channels are listened to. Returns false if that has not happened by the deadline.
 */
extern bool eql_listener_sync(TimestampTz deadline);

#endif
