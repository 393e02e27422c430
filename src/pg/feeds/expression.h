/*
 * expression.h
 *	  An SQL expression over a row of a table. The caller sets the role and the search path.
 */
#ifndef EQL_FEEDS_EXPRESSION_H
#define EQL_FEEDS_EXPRESSION_H

#include "executor/spi.h"

/* The names that expressions can use. It must outlive them. */
typedef struct EqlRowScope
{
	TupleDesc columns;
	const char *name; /* of the whole row, which is also called "new" */
	bool whole_row;   /* some expression reads the whole row */
} EqlRowScope;

typedef struct EqlRowExpression
{
	AttrNumber column; /* if it is just a column, of the wanted type; else 0 */
	SPIPlanPtr query;  /* if it reads tables; "tree" then casts the answer */
	Oid query_type;
	Expr *tree;

	/*
	 * It calls only the server's own immutable functions: so it needs no role and no settings, and
	 * after an error in it there is nothing to clean up.
	 */
	bool pure;
	ExprState *state; /* kept if it is pure */
} EqlRowExpression;

/* The value is cast to the type; a time without a zone is UTC. Lives in the current context. */
extern EqlRowExpression *eql_compile_row_expression(EqlRowScope *scope, const char *text, Oid type);

/* Gives a row to expressions that are not just columns. It is made in the current context. */
extern ExprContext *eql_bind_row(const EqlRowScope *scope, TupleTableSlot *row);

extern Datum eql_evaluate(const EqlRowExpression *expression, ExprContext *row, bool *isnull);

#endif
