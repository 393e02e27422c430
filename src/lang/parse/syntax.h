/*
 * syntax.h
 *	  The syntax tree of an expression, and the parser that a language's operator table drives.
 *
 * No tree is deeper than EQL_MAX_DEPTH, so its readers may recurse. A run of ANDs, or of ORs, is
 * one node. A minus before a number is part of the constant.
 */
#ifndef EQL_SYNTAX_H
#define EQL_SYNTAX_H

#include "lang/expr.h"
#include "lang/parse/parser.h"

typedef enum EqlNodeKind
{
	EQL_NODE_CONSTANT, /* a number, a string, true, false or null */
	EQL_NODE_NAME,     /* token */
	EQL_NODE_MEMBER,   /* args[0].token */
	EQL_NODE_INDEX,    /* args[0][args[1]] */
	EQL_NODE_CALL,     /* token(args); token(*) has none */
	EQL_NODE_METHOD,   /* args[0].token(the other args) */
	EQL_NODE_OPERATOR, /* op, spelt as token, on args */
	EQL_NODE_BETWEEN,  /* args[0] BETWEEN args[1] AND args[2] */
} EqlNodeKind;

typedef struct EqlNode EqlNode;
typedef EQL_VECTOR(const EqlNode *) EqlNodes;

struct EqlNode
{
	EqlNodeKind kind;
	const EqlToken *token;
	int offset; /* where the whole expression starts */
	EqlOp op;
	const EqlExpr *constant;
	EqlNodes args;
	bool distinct;      /* token(DISTINCT x) */
	bool star;          /* token(*) */
	bool inside;        /* a NOT that was written inside its operand: x NOT IN (y) */
	bool parenthesized; /* was written in parentheses */
	int depth;
};

typedef enum EqlOperatorForm
{
	EQL_FORM_PREFIX, /* with EQL_OP_ADD, a plus sign that leaves no node */
	EQL_FORM_INFIX,  /* binds to the left */
	EQL_FORM_IS,     /* x IS [NOT] NULL */

	/* These may have a NOT before their word. Each NOT makes an EQL_OP_NOT node. */
	EQL_FORM_MATCH, /* x LIKE y */
	EQL_FORM_IN,    /* x IN (y, ...) */
	EQL_FORM_BETWEEN,
} EqlOperatorForm;

typedef struct EqlOperator
{
	const char *spelling;
	EqlOperatorForm form;
	int precedence; /* from 1; the highest binds tightest */
	EqlOp op;
} EqlOperator;

struct EqlGrammar
{
	EqlDialect dialect;
	const EqlOperator *operators; /* ends with a NULL spelling */
	const char *const *reserved;  /* words that start no operand, ending with NULL; or NULL */
	bool indexes;                 /* x[i] */
	bool sql_calls;               /* f(*) and f(DISTINCT x) */

	/* Tried first for each operand. Gives NULL, having taken nothing, to decline. May be NULL. */
	const EqlNode *(*operand)(EqlParser *parser);
};

extern const EqlNode *eql_parse_expression(EqlParser *parser);

/* Appends expressions that commas separate: at least one. */
extern void eql_parse_list(EqlParser *parser, EqlNodes *nodes);

/* The same after an opening parenthesis, where there may be none. Takes the closing one. */
extern void eql_parse_arguments(EqlParser *parser, EqlNodes *nodes);

/* The prefix operator, or the other kind, that the token spells; or NULL. */
extern const EqlOperator *eql_find_operator(const EqlGrammar *grammar, const EqlToken *token,
											bool prefix);

/* For a grammar's own operands. A node starts at its token, or at its first operand if earlier. */
extern EqlNode *eql_node(EqlParser *parser, EqlNodeKind kind, const EqlToken *token);
extern EqlNode *eql_node_constant(EqlParser *parser, const EqlToken *token, EqlType type,
								  EqlDatum datum);
extern void eql_node_add(EqlParser *parser, EqlNode *node, const EqlNode *operand);

/* Whether the node is this bare name. */
extern bool eql_node_is_name(const EqlNode *node, const char *name);

#endif
