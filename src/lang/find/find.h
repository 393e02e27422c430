/*
 * find.h
 *	  The parts of the front end for find queries. Its names begin with "qry", as their files end.
 *
 * It works in one pass: each clause is parsed, checked and lowered before the next. The exception
 * is the query's own actions, which stand last in the text and are compiled when first called.
 */
#ifndef EQL_FIND_H
#define EQL_FIND_H

#include "lang/front_end.h"
#include "lang/plan_search.h"

/* The detail of an operation that makes floats follow IEEE 754. */
#define EQL_QRY_IEEE 1

typedef enum EqlQryNameKind
{
	EQL_QRY_VALUE,  /* a parameter, a key or a constant */
	EQL_QRY_SELECT, /* the result of a select clause */
	EQL_QRY_LOCAL,
	EQL_QRY_EVENT,
	EQL_QRY_WAIT,
	EQL_QRY_BLOCKER, /* the event of a "without" clause that has ended */
} EqlQryNameKind;

typedef struct EqlQryName
{
	const char *name;
	EqlQryNameKind kind;
	const EqlExpr *value; /* of the first three kinds */
	int source;           /* of an event */
	bool trailing;        /* of a wait */
} EqlQryName;

typedef EQL_VECTOR(EqlQryName) EqlQryNames;

/* An event type: one that the text defines, or any other stream. */
typedef struct EqlQryType
{
	const char *name;
	const char *package; /* ends with a dot, or is empty */
	const EqlStream *stream;
	int nfields;
	EQL_VECTOR(const char *) spellings; /* of the fields, if the text defines them */
	EqlQryNames constants;
} EqlQryType;

/* A column's comparison with a constant. */
typedef struct EqlQryFilter
{
	int column;
	EqlOp op;
	const EqlExpr *value;
	const EqlToken *at;
} EqlQryFilter;

typedef struct EqlQryKey
{
	const EqlToken *name;
	int column;
} EqlQryKey;

typedef struct EqlQryInput
{
	const EqlQryType *type;
	EQL_VECTOR(EqlQryFilter) filters;
	EQL_VECTOR(EqlQryKey) keys;
	EqlWindow window;
	EQL_VECTOR(int) unique;
} EqlQryInput;

/* What running some statements involves, with the actions that they call. */
typedef struct EqlQryEffort
{
	bool emits;
	int depth;
	int size;
} EqlQryEffort;

typedef struct EqlQryAction
{
	const EqlToken *name;
	int start, end; /* tokens: after the name, and after the body */
	bool started;
	int procedure; /* of the plan; -1 until it is compiled */
	EQL_VECTOR(EqlType) parameters;
	EqlType returns; /* EQL_TYPE_NULL for nothing */
	EqlQryEffort effort;
} EqlQryAction;

/* An output, to which a later statement may still add columns. */
typedef struct EqlQryOutput
{
	const char *name;
	int offset;
	const EqlStream *stream;
	EqlColumns columns;
} EqlQryOutput;

/* Where an expression stands, which decides what it may read. */
typedef enum EqlQryPlace
{
	EQL_QRY_IN_CONSTANT, /* a filter, a duration, a count or a constant's value */
	EQL_QRY_IN_CONDITION,
	EQL_QRY_IN_CALCULATION, /* select or having */
	EQL_QRY_IN_AGGREGATE,
	EQL_QRY_IN_BLOCK,
} EqlQryPlace;

typedef struct EqlQryScope
{
	EqlQryPlace place;
	const char *clause; /* the keyword that an error should name, or NULL */
	EqlQryNames names;
	int outer;            /* this many of the first names may be hidden by a new one */
	EqlQryAction *action; /* whose body this is, or NULL */
	EqlQryEffort effort;  /* so far, not counting the statements themselves */
} EqlQryScope;

typedef struct EqlQry
{
	EqlCompiler *compiler;
	EqlHeap *heap;
	EqlHost *host;
	EqlParser *parser;
	const char *package;
	EQL_VECTOR(EqlQryType *) types;
	EqlQryScope scope;

	EQL_VECTOR(EqlQryInput *) inputs;
	EqlBlock *block;
	EqlQuery *query;
	EqlSearch *search;
	EqlQryInput *input_of[EQL_MAX_SOURCES];
	bool stateless; /* needs neither windows nor partitions */
	EQL_VECTOR(EqlQryAction *) actions;
	bool actions_read_clock;
	EQL_VECTOR(EqlQryOutput) outputs;
} EqlQry;

/* grammar.c */

extern const EqlGrammar eql_qry_grammar;

/* Takes the keyword of a clause or a statement, if it comes next; errors from then on name it. */
extern const EqlToken *eql_qry_accept_clause(EqlQry *qry, const char *keyword);

/* Takes "as" or ":" and the name after it; or gives NULL. */
extern const EqlToken *eql_qry_accept_alias(EqlQry *qry);
extern const EqlToken *eql_qry_expect_alias(EqlQry *qry);

/* Takes a name that may be qualified, and gives its last part. */
extern const EqlToken *eql_qry_parse_path(EqlParser *parser, const char *expected);

extern EqlType eql_qry_parse_type(EqlQry *qry);

/* names.c. The functions that begin with "require" fail where the others give NULL. */

extern EqlQryName *eql_qry_name(const EqlQryNames *names, const char *name);
extern const EqlQryName *eql_qry_require_name(EqlQry *qry, const EqlToken *name);
extern void eql_qry_define(EqlQry *qry, const EqlToken *name, EqlQryName meaning);

/* The source of the event that the node names, which must be readable here; or -1. */
extern int eql_qry_event(EqlQry *qry, const EqlNode *node);

extern const EqlQryType *eql_qry_type(EqlQry *qry, const char *name);
extern const EqlQryType *eql_qry_require_type(EqlQry *qry, const EqlToken *name);
extern const char *eql_qry_field_name(const EqlQryType *type, int column);
extern int eql_qry_require_field(EqlQry *qry, const EqlQryType *type, const EqlToken *name);

/* inputs.c */

extern void eql_qry_parse_inputs(EqlQry *qry);

/* The input that reads the stream, or NULL. */
extern EqlQryInput *eql_qry_input(EqlQry *qry, const EqlStream *stream);

/* pattern.c */

extern void eql_qry_parse_pattern(EqlQry *qry);

/* Takes "Type as name", and returns the source that it becomes. */
extern int eql_qry_parse_source(EqlQry *qry, const EqlToken **name);

/* conditions.c */

extern void eql_qry_parse_conditions(EqlQry *qry);

/* expression.c */

extern const EqlExpr *eql_qry_lower(EqlQry *qry, const EqlNode *node);

/* Parses an expression, and lowers it to that type for the clause that starts "at". */
extern const EqlExpr *eql_qry_parse_value(EqlQry *qry, EqlType type, const EqlToken *at);

extern const EqlExpr *eql_qry_column_of(EqlQry *qry, int source, int column);
extern const EqlExpr *eql_qry_is_bound(EqlQry *qry, int source);

/* A timestamp as a float of seconds since 1970. */
extern const EqlExpr *eql_qry_seconds(EqlQry *qry, const EqlExpr *time);

/* methods.c */

extern bool eql_qry_is_method(const EqlToken *name);
extern const EqlExpr *eql_qry_lower_method(EqlQry *qry, const EqlNode *node);

/* aggregates.c */

extern bool eql_qry_is_aggregate(const EqlToken *name);
extern void eql_qry_suggest_aggregates(EqlSuggestion *suggestion);
extern const EqlExpr *eql_qry_lower_aggregate(EqlQry *qry, const EqlToken *name, EqlNodes args);
extern void eql_qry_parse_calculations(EqlQry *qry);

/* constants.c */

/* Works out arithmetic on constants. Returns false if there is more to it, or it has no answer. */
extern bool eql_qry_fold(const EqlExpr *expr, double *number);

extern EqlTime eql_qry_parse_duration(EqlQry *qry, const EqlToken *clause);
extern int64_t eql_qry_parse_count(EqlQry *qry, const EqlToken *clause);

/* statements.c */

extern const EqlExpr *eql_qry_parse_block(EqlQry *qry);

/* Defines a local, and returns its number. */
extern int eql_qry_add_local(EqlQry *qry, const EqlToken *name, EqlType type);

/* actions.c */

/* Notes where the actions are, without moving the parser. */
extern void eql_qry_list_actions(EqlQry *qry);

/* Passes over the actions, compiling those that nothing has called. */
extern void eql_qry_parse_actions(EqlQry *qry);

extern EqlQryAction *eql_qry_action(EqlQry *qry, const char *name);
extern const EqlExpr *eql_qry_lower_call(EqlQry *qry, const EqlToken *name, EqlNodes args);

/* send.c. The parsers take their statement from after its keyword to before its semicolon. */

extern const EqlExpr *eql_qry_parse_send(EqlQry *qry, const EqlToken *keyword);
extern const EqlExpr *eql_qry_parse_log(EqlQry *qry, const EqlToken *keyword);

/* outputs.c */

/* The type of this name if the user has declared it; else NULL. */
extern const EqlQryType *eql_qry_declared_type(EqlQry *qry, const char *name);

/* The statement that sends a row of the type to the channel. */
extern const EqlExpr *eql_qry_emit(EqlQry *qry, const char *type, const EqlResultColumns *columns,
								   const EqlExpr *channel, int offset);

/* Adds the outputs to the plan, once all statements are in it. */
extern void eql_qry_settle_outputs(EqlQry *qry);

/* planner.c */

/* Chooses how the query runs, once all of it is lowered. */
extern void eql_qry_plan(EqlQry *qry);

#endif
