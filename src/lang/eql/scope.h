/*
 * scope.h
 *	  From EQL's syntax trees to typed expressions.
 *
 * On top of typing.h, EQL reads a timestamp as epoch milliseconds where a number is wanted, and a
 * JSON value as whatever scalar is wanted.
 */
#ifndef EQL_SCOPE_H
#define EQL_SCOPE_H

#include "lang/front_end.h"

/* What an expression may read at one place in a statement. */
typedef struct EqlScope
{
	EqlCompiler *compiler;
	EqlHeap *heap;
	EqlQuery *query;
	const char *clause;              /* for messages */
	int own;                         /* in a filter, the source that bare names belong to; or -1 */
	uint64_t hidden;                 /* a bit for each source that cannot be named */
	unsigned allowed;                /* EQL_READS_GROUP, EQL_READS_PREVIOUS, EQL_READS_BOUNDS */
	const EqlResultColumns *aliases; /* tried before columns; may be NULL */
	const EqlExpr *asset;            /* with a category, the asset's id */
	bool nan_is_null;
} EqlScope;

/* names.c */

/* A scope in which all the query's sources can be named, and nothing more is allowed. */
extern EqlScope eql_scope(EqlCompiler *compiler, EqlQuery *query, const char *clause);

/* The same scope, for another clause. */
extern EqlScope eql_scope_for(const EqlScope *scope, const char *clause, unsigned allowed);

/* Adds a source to the query, under a name that no other has. Returns its number. */
extern int eql_add_named_source(const EqlScope *scope, const EqlStream *stream,
								const EqlToken *name);

/* The last source that has this name; or -1, or an error. */
extern int eql_find_source(const EqlScope *scope, const char *name);
extern int eql_require_source(const EqlScope *scope, const EqlToken *name);

/* A bit for each source whose columns need no alias before them. */
extern uint64_t eql_bare_sources(const EqlScope *scope);

/* A column of the source or, if that is not bound, of an earlier one that shares its tag. */
extern const EqlExpr *eql_read_column(const EqlScope *scope, int source, int column);

/* A bare name; and x.name or x.name('key'). */
extern const EqlExpr *eql_resolve_name(const EqlScope *scope, const EqlToken *name);
extern const EqlExpr *eql_resolve_member(const EqlScope *scope, const EqlNode *node);

/* NULL unless the call is a JSON column with a key: values('temp'). */
extern const EqlExpr *eql_resolve_keyed_column(const EqlScope *scope, const EqlNode *call);

/* Whether a tag has an event. NULL if the node is not a bare tag. */
extern const EqlExpr *eql_resolve_bound(const EqlScope *scope, const EqlNode *node);

/* operators.c */

extern const EqlExpr *eql_resolve(const EqlScope *scope, const EqlNode *node);

/*
 * Raises the count of parts to this total, within the limit. An alias or a BETWEEN repeats what it
 * reads, so a short text can stand for much.
 */
extern void eql_count_parts(const EqlScope *scope, int total, int offset);

/* The node's operands, in an array that the caller may change. */
extern const EqlExpr **eql_resolve_operands(const EqlScope *scope, const EqlNode *node);

/* The AND of the conditions, or NULL if there are none. */
extern const EqlExpr *eql_resolve_conditions(const EqlScope *scope, const EqlNodes *nodes);
extern const EqlExpr *eql_resolve_condition(const EqlScope *scope, const EqlNode *node);

/* coerce.c */

extern const EqlExpr *eql_coerce(const EqlScope *scope, const EqlExpr *expr, EqlType type,
								 const EqlToken *at);
extern const EqlExpr *eql_coerce_to_number(const EqlScope *scope, const EqlExpr *expr,
										   const EqlToken *at);

/* Coerces the expressions, in place, to one type. */
extern EqlType eql_coerce_alike(const EqlScope *scope, const EqlExpr **exprs, int count,
								const EqlToken *at);

/* Any scalar, written out. */
extern const EqlExpr *eql_spell(const EqlScope *scope, const EqlExpr *expr, const EqlToken *at);

/* What CAST does. */
extern const EqlExpr *eql_convert(const EqlScope *scope, const EqlExpr *expr, EqlType type,
								  const EqlToken *at);

/* functions.c */

extern const EqlExpr *eql_resolve_call(const EqlScope *scope, const EqlNode *call);

/* aggregates.c: all functions that read the window. Gives NULL if the call is to none of them. */

extern const EqlExpr *eql_resolve_window_call(const EqlScope *scope, const EqlNode *call);
extern void eql_suggest_window_functions(EqlSuggestion *suggestion);

#endif
