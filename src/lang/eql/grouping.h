/*
 * grouping.h
 *	  GROUP BY, HAVING and ORDER BY, and the shape that they give an EQL statement.
 */
#ifndef EQL_GROUPING_H
#define EQL_GROUPING_H

#include "lang/eql/scope.h"
#include "lang/eql/statement.h"

/* What the select list, HAVING and ORDER BY may read. */
#define EQL_READS_WINDOW (EQL_READS_GROUP | EQL_READS_PREVIOUS | EQL_READS_BOUNDS)

/* Resolves the three clauses, which may name selected columns by alias or by position. */
extern void eql_resolve_grouping(const EqlScope *scope, const EqlStatement *statement,
								 const EqlResultColumns *selected);

/* Gives a query one row for each group, if all that it selects and tests is a group's. */
extern void eql_settle_shape(EqlHeap *heap, EqlQuery *query);

#endif
