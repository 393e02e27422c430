/*
 * statement.h
 *	  An EQL statement as it was written, before any name is looked up.
 */
#ifndef EQL_STATEMENT_H
#define EQL_STATEMENT_H

#include "lang/parse/syntax.h"
#include "lang/plan.h"
#include "lang/plan_pattern.h"

/*
 * CASE is an operator node of its conditions and values, and then its ELSE; in "CASE x WHEN" it has
 * "star" set and x comes first. CAST is an operator node whose constant is a NULL of the type.
 */
extern const EqlGrammar eql_statement_grammar;

/* A literal duration, or an expression that counts a unit (by default, seconds). */
typedef struct EqlPeriodSyntax
{
	EqlToken timer;       /* for messages */
	const EqlNode *count; /* NULL for a literal */
	EqlTime length;       /* of the literal, or of the unit */
} EqlPeriodSyntax;

/* All that follows a stream or a pattern to give it a window. */
typedef struct EqlWindowSyntax
{
	EqlWindow window; /* without its keys */
	EqlNodes keys;
} EqlWindowSyntax;

/* A stream in FROM or in a pattern. */
typedef struct EqlStreamSyntax
{
	const EqlToken *name;
	const EqlToken *alias; /* may be NULL */
	EqlNodes filters;
	EqlWindowSyntax window;
} EqlStreamSyntax;

typedef struct EqlPatternSyntax EqlPatternSyntax;
struct EqlPatternSyntax
{
	EqlPatternKind kind;
	int offset;
	EqlStreamSyntax event;
	EqlPeriodSyntax period;
	EQL_VECTOR(const EqlPatternSyntax *) operands;
};

/* [LEFT] JOIN TABLE name [AS alias] ON condition */
typedef struct EqlTableSyntax
{
	const char *spelling; /* with its schema and quotes */
	int offset;
	const EqlToken *alias; /* by default, the last part of the name */
	bool outer;
	const EqlNode *on;
} EqlTableSyntax;

typedef struct EqlSelectItem
{
	int offset;
	const EqlNode *value; /* NULL for a star */
	const EqlToken *name; /* the alias, or the stream before a star; may be NULL */
} EqlSelectItem;

typedef struct EqlOrderItem
{
	const EqlNode *key;
	bool descending;
} EqlOrderItem;

/* What is left out is zero. */
typedef struct EqlStatement
{
	int offset;
	const EqlToken *context;
	const EqlToken *target; /* of INSERT INTO */
	bool distinct;
	EQL_VECTOR(EqlSelectItem) select;

	EQL_VECTOR(EqlStreamSyntax) streams; /* or a pattern */
	const EqlPatternSyntax *pattern;
	EqlWindowSyntax pattern_window;
	EQL_VECTOR(EqlTableSyntax) tables;
	EqlNodes where; /* and the ON of each join of streams */

	EqlNodes group_by;
	const EqlNode *having;
	EQL_VECTOR(EqlOrderItem) order_by;
	int64_t limit;

	const EqlToken *output;
	EqlThrottle throttle;
	EqlSchedule period;
} EqlStatement;

/* parse_statement.c: takes the rest of the text. */
extern const EqlStatement *eql_parse_statement(EqlParser *parser);

/* A stream's name, and its filters if it has any. */
extern void eql_parse_filtered_stream(EqlParser *parser, EqlStreamSyntax *stream);

/* parse_pattern.c: what stands between the brackets. */
extern const EqlPatternSyntax *eql_parse_pattern(EqlParser *parser);

/* parse_window.c */
extern void eql_parse_window(EqlParser *parser, EqlWindowSyntax *syntax);

/* A positive literal period, aligned to the epoch or, from a day up, to local midnight. */
extern EqlSchedule eql_parse_schedule(EqlParser *parser, const char *clause);

#endif
