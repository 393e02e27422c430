/*
 * mapping.h
 *	  Turns rows of a table into events, without ever failing the statement that writes them.
 *
 * Expressions run as the table's owner, as an index's do. What cannot be turned into an event goes
 * to eql.rejected, where that role sees it.
 */
#ifndef EQL_FEEDS_MAPPING_H
#define EQL_FEEDS_MAPPING_H

#include "executor/tuptable.h"
#include "utils/jsonb.h"
#include "utils/relcache.h"

#include "pg/feeds/feeds.h"

typedef struct EqlMappingSpec
{
	Oid source; /* the table, or the partitioned table above it */
	const EqlStream *stream;
	int ncolumns;            /* how many of the stream's come from the row */
	Jsonb *columns;          /* as eql_attach() takes them; NULL to match by name */
	const char *search_path; /* or NULL */

	/* If set, raises an error when the table may no longer send events. */
	void (*check)(const struct EqlMappingSpec *spec);
	Oid sender;

	/* When matching by name: a column of another type is NULL rather than cast. */
	bool same_types;
} EqlMappingSpec;

typedef struct EqlMapping EqlMapping;

/*
 * In the current memory context; borrows what the spec points to. If strict, a fault in the
 * mapping is an error. Otherwise it is the reason for rejecting each row.
 */
extern EqlMapping *eql_mapping_create(Relation table, const EqlMappingSpec *spec, bool strict);

extern const EqlStream *eql_mapping_stream(const EqlMapping *mapping);

/*
 * Passes on the row's events, whose columns past the spec's get "last". Leaves garbage in the
 * current memory context.
 */
extern void eql_mapping_apply(const EqlMapping *mapping, TupleTableSlot *row, EqlValue last,
							  EqlTakeEvent take, void *context);

#endif
