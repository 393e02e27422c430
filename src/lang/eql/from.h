/*
 * from.h
 *	  The sources of an EQL statement: its streams or its pattern, their windows, and WHERE.
 */
#ifndef EQL_FROM_H
#define EQL_FROM_H

#include "lang/eql/upkeep.h"

/* from.c */

/* Gives the scope's query its matcher, sources and windows. Returns a bit for each PointMap. */
extern uint64_t eql_resolve_from(const EqlScope *scope, const EqlStatement *statement);

/* Resolves the filters of a source that was just added. Returns its bit if it is a PointMap. */
extern uint64_t eql_resolve_source(const EqlScope *scope, int source,
								   const EqlStreamSyntax *syntax);

/* Puts each AND-ed part of WHERE at its place in the query. */
extern void eql_resolve_where(const EqlScope *scope, const EqlNodes *conditions);

/* Lets through these sources only the tags that tag() names. Call it last. */
extern void eql_narrow_point_maps(const EqlScope *scope, uint64_t point_maps);

/* pattern.c */

/* Adds a source for each atom, and its bit to *point_maps if it is a PointMap. */
extern const EqlPattern *eql_resolve_pattern(const EqlScope *scope, const EqlPatternSyntax *syntax,
											 uint64_t *point_maps);

/* A step that any number of partial matches may wait for without end; or NULL. */
extern const EqlPattern *eql_find_unbounded_step(const EqlPattern *pattern);

/* context.c */

/* Applies CONTEXT and OUTPUT, as far as is known before the select list is. */
extern void eql_resolve_schedule(EqlHost *host, const EqlStatement *statement, EqlBlock *block,
								 EqlQuery *query);

/* Call when the query has its shape. */
extern void eql_settle_throttle(EqlHost *host, const EqlStatement *statement, EqlQuery *query);

#endif
