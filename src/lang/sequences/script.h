/*
 * script.h
 *	  What the parts of the front end for stream-worker scripts share.
 *
 * A script goes to the plan in one pass. Only expressions have a syntax tree, because a select list
 * comes before the FROM that gives its names a meaning.
 */
#ifndef EQL_SCRIPT_H
#define EQL_SCRIPT_H

#include "lang/front_end.h"
#include "lang/plan_chain.h"

/* A stream that the script writes, or a sink that it may write. */
typedef struct EqlTarget
{
	const EqlStream *stream;
	const EqlBlock *owner; /* of a stream named #name */
	int output;            /* -1 until a query writes it */
	bool logged;
} EqlTarget;

typedef struct EqlScript
{
	EqlCompiler *compiler;
	EqlHeap *heap;
	EqlHost *host;
	EqlParser parser;
	EqlBlock *block; /* that takes the next query, or NULL */
	EqlChain *chain; /* of the query that is being compiled */
	EQL_VECTOR(EqlTarget *) targets;
} EqlScript;

typedef struct EqlScriptItem
{
	const char *name;
	int offset;
	const EqlNode *value;
} EqlScriptItem;

typedef EQL_VECTOR(EqlScriptItem) EqlScriptItems;

/* Where an expression stands, which decides what its names mean. */
typedef struct EqlScriptScope
{
	EqlScript *script;
	EqlQuery *query;
	int visible;                   /* this many of the query's sources may be named */
	int own;                       /* in a filter, the source under test; else -1 */
	const char *barred;            /* the place, for a message, if aggregates are not allowed */
	const EqlScriptItems *aliases; /* in HAVING */
	bool grouped;                  /* a plain column is that of the group's last event */
} EqlScriptScope;

/* grammar.c */

extern const EqlGrammar eql_script_grammar;

/* expression.c */

extern const EqlExpr *eql_script_value(const EqlScriptScope *scope, const EqlNode *node);

/* May give NULL where the script says false. "At" is the clause or operator that wants it. */
extern const EqlExpr *eql_script_condition(const EqlScriptScope *scope, const EqlNode *node,
										   const EqlToken *at);

/* functions.c */

extern const EqlExpr *eql_script_call(const EqlScriptScope *scope, const EqlNode *call);
extern bool eql_script_has_aggregate(const EqlNode *node);

/* reference.c */

/* The value of x, e.x or e[n].x. */
extern const EqlExpr *eql_script_column(const EqlScriptScope *scope, const EqlNode *node);

/* What the column's name means without a reference, outside a filter. */
extern const EqlExpr *eql_script_bare_column(const EqlScriptScope *scope, int source, int column);

/* Whether the event e or e[n] is there; NULL if the node names no event. */
extern const EqlExpr *eql_script_presence(const EqlScriptScope *scope, const EqlNode *node);

/* chain.c */

/* Takes what follows FROM, up to a window, and gives the query its sources and matcher. */
extern void eql_script_parse_chain(EqlScript *script, EqlQuery *query);

/* query.c */

/* Takes what follows INSERT, and adds the query to the current block. */
extern void eql_script_parse_query(EqlScript *script, const EqlToken *insert);

/* target.c */

/* The stream that the next token names. */
extern const EqlStream *eql_script_parse_stream(EqlScript *script);

extern void eql_script_declare_sink(EqlScript *script, const EqlToken *name,
									const EqlColumns *columns, bool logged);

/* Sends the query's rows to the named stream, which is declared if it is new. */
extern void eql_script_write(EqlScript *script, EqlQuery *query, const EqlToken *name,
							 const EqlResultColumns *columns);

#endif
