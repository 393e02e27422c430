/*
 * streams.h
 *	  The streams that have an ingest view: the built-in ones and the declared ones.
 *
 * A stream never changes once made, and its id is not used again. Its view has the stream's
 * columns in order, of the types eql_type_oid(). Privileges on a stream are those on its view.
 */
#ifndef EQL_PG_STREAMS_H
#define EQL_PG_STREAMS_H

#include "utils/acl.h"

#include "base/value.h"

typedef struct EqlStreamEntry
{
	EqlStream stream;
	Oid view;
} EqlStreamEntry;

/* All give NULL if there is none. Entries are cached, and last as long as the process. */
extern const EqlStreamEntry *eql_stream_by_id(int32 id);
extern const EqlStreamEntry *eql_stream_by_view(Oid view);

/* In any letter case. Of a declared and a built-in stream of one name, gives the built-in. */
extern const EqlStreamEntry *eql_stream_by_name(const char *name);

/* With hold, nobody else drops the stream until the transaction ends. */
extern const EqlStreamEntry *eql_declared_stream(const char *name, bool hold);

/*
 * Makes the stream, whose id is ignored, and its view in the current user's current schema. The
 * view's name ends in "_stream" if it would be that of the source: a table, or InvalidOid.
 */
extern const EqlStreamEntry *eql_stream_create(const EqlStream *shape, Oid source);

/* For a declared stream. Takes ownership of the view. Refuses one that a rule reads or writes. */
extern void eql_stream_drop(const EqlStreamEntry *entry);

/* Fails unless the role has ACL_SELECT or ACL_INSERT on the stream. */
extern void eql_stream_check_privilege(const EqlStreamEntry *entry, Oid role, AclMode mode);

/* An id for a stream that has no view, such as the changes to a lookup table. */
extern int32 eql_stream_next_id(void);

#endif
