/*
 * bindings.h
 *	  What the names in a rule's text stand for, in the stored form.
 *
 *	 {"version": 1,
 *	  "streams":   {NAME: SHAPE, ...},
 *	  "tables":    {NAME: SHAPE, ...},
 *	  "variables": {NAME: {"type": n, "value": ...}, ...}}
 *
 * A SHAPE is {"id": n, "name": "...", "ts": n, "columns": [{"name": "...", "type": n}, ...]}.
 * Everything is allocated in the current memory context.
 */
#ifndef EQL_PG_BINDINGS_H
#define EQL_PG_BINDINGS_H

#include "utils/jsonb.h"

#include "lang/compile.h"

typedef enum EqlPurpose
{
	EQL_FOR_TRIAL, /* locks nothing, and works on a standby */
	EQL_FOR_RULE,  /* what is found stays as it is until the transaction ends */
} EqlPurpose;

/* The database's streams, variables and tables, as the current user finds them now. */
extern EqlCatalog *eql_live_catalog(EqlPurpose purpose);

/* All that has been found in a live catalog. */
extern Jsonb *eql_bindings_of(EqlCatalog *live);

/* A catalog with just these bindings. */
extern EqlCatalog *eql_bound_catalog(Jsonb *bindings);

/* The name of the bound stream with this id, or NULL. */
extern const char *eql_bound_stream_name(Jsonb *bindings, int32 id);

extern Jsonb *eql_shape_to_jsonb(const EqlStream *stream);
extern EqlStream *eql_shape_from_json(const JsonbValue *shape);

#endif
