/*
 * json.h
 *	  Events from JSON, and rows as JSON.
 *
 * Results borrow from the argument or lie in the current memory context. Failures are PostgreSQL
 * errors that name the key.
 */
#ifndef EQL_PG_JSON_H
#define EQL_PG_JSON_H

#include "utils/jsonb.h"

#include "base/value.h"

/*
 * Takes what a collector would send: a number or a boolean may be a string, a text may be any
 * scalar, and a time is ISO text, epoch milliseconds or {"ms": n}. A null pointer is NULL. The
 * name is for errors; UTF-8.
 */
extern EqlDatum eql_datum_from_json(const JsonbValue *value, EqlType type, const char *name);

/*
 * Fills row from an object whose keys are the stream's columns, in any letter case. A missing key
 * is NULL. An unknown key is an error if strict, and otherwise only if no key is known.
 */
extern void eql_row_from_json(const EqlStream *stream, const JsonbValue *object, bool strict,
							  EqlDatum *row);

/* Times are in the session's zone; NaN and the infinities are strings. */
extern Jsonb *eql_datum_to_jsonb(EqlDatum datum, EqlType type);
extern Jsonb *eql_row_to_jsonb(const EqlStream *stream, const EqlDatum *row);

/* eql_row_to_jsonb() in two steps, so that the keys are sorted once for many rows. */
extern JsonbValue *eql_json_layout(const EqlStream *stream);
extern Jsonb *eql_json_fill(JsonbValue *layout, const EqlStream *stream, const EqlDatum *row);

/* An object for the core itself, whose times are in UTC so that no setting changes it. */
extern Jsonb *eql_members_to_jsonb(int count, const EqlText *keys, const EqlType *types,
								   const EqlDatum *values);

/* For building an object. The name is UTF-8, and is borrowed until the object is complete. */
extern void eql_json_push_key(JsonbParseState **state, const char *name);
extern void eql_json_push_member(JsonbParseState **state, const char *name, JsonbValue value);

/* A number, or a string that spells one; otherwise NULL. */
extern EqlValue eql_json_to_float(const JsonbValue *value);

/* The type that suits a value when nothing else says: any number is a float. */
extern EqlType eql_json_type(const JsonbValue *value);

/* The same, but a whole number is an integer. */
extern EqlType eql_json_exact_type(const JsonbValue *value);

/* A jsonb as the functions above take it: a scalar, or a jbvBinary object or array. */
extern JsonbValue *eql_json_value(Jsonb *jsonb);

EQL_INLINE bool
eql_json_is_object(const JsonbValue *value)
{
	return value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data);
}

EQL_INLINE bool
eql_json_is_array(const JsonbValue *value)
{
	return value->type == jbvBinary && JsonContainerIsArray(value->val.binary.data);
}

EQL_INLINE JsonbValue
eql_json_string(const char *string)
{
	return (JsonbValue) {.type = jbvString, .val.string = {(int) strlen(string), (char *) string}};
}

/* The member with exactly this key; NULL if it is missing or null. */
extern JsonbValue *eql_json_member(const JsonbValue *object, const char *key);

/* A string's own text, or any other value's JSON, in the database's encoding. */
extern char *eql_json_to_cstring(const JsonbValue *value);

/* Walks an object's members, or an array's elements (which have no key). */
typedef struct EqlJsonCursor
{
	JsonbIterator *iterator;
	JsonbValue key;
	JsonbValue value;
} EqlJsonCursor;

extern EqlJsonCursor eql_json_open(const JsonbValue *container);
extern bool eql_json_next(EqlJsonCursor *cursor);

#endif
