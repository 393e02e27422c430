/*
 * front_end.h
 *	  What the three front ends work in: the names that are known, and the plan so far.
 *
 * A front end parses its text, and adds blocks, queries and outputs to the plan. The plan's streams
 * ("reads") and its reach are worked out afterwards. A name may be passed in any letter case.
 */
#ifndef EQL_FRONT_END_H
#define EQL_FRONT_END_H

#include "base/bits.h"
#include "lang/compile.h"
#include "lang/parse/syntax.h"
#include "lang/suggest.h"
#include "lang/typing.h"

#define EQL_MAX_RULE_BYTES (8 * 1024 * 1024)
#define EQL_MAX_NAME_BYTES 63 /* of a stream, a variable or a column */
#define EQL_MAX_ITEMS 1000    /* of any list in a plan: queries, outputs, aggregates, keys */

typedef struct EqlCompiler
{
	EqlHeap *heap;
	EqlHost *host;
	EqlText text;
	const EqlCompileOptions *options; /* never NULL */
	EqlCompiled *result;
	EqlPlan *plan;
	EQL_VECTOR(const EqlStream *) streams; /* that only this text knows by name */
	int32_t last_stream_id;
	int nqueries;
	int nparts;               /* of the EQL expressions so far */
	struct EqlUpkeep *upkeep; /* NULL until an EQL expression needs it */
} EqlCompiler;

/* Runs the declarations at the head of the text, then the front end of the rule that follows. */
extern void eql_dispatch(EqlCompiler *compiler);

/*
 * The front ends. Each compiles compiler->text from that byte to the end; the declarations before
 * it are done. Only a find query may be left with no rule in the text (after "event", say).
 */
extern void eql_compile_statement(EqlCompiler *compiler, int start); /* EQL */
extern void eql_compile_script(EqlCompiler *compiler, int start);    /* stream-worker sequences */

/* Returns where it stopped: at the end, or with no query yet, at a word that is not its own. */
extern int eql_compile_find(EqlCompiler *compiler, int start);

/* Fails, with "too many <what>", if a list that has count items cannot take another. */
extern void eql_check_room(EqlHost *host, int count, int most, int offset, const char *what);

/* Fails if the text is longer than EQL_MAX_RULE_BYTES. */
extern void eql_check_length(EqlHost *host, EqlText text);

/* A message that was given already is not given again. */
extern void eql_notice(EqlCompiler *compiler, int offset, const char *message, const char *hint);

/* Columns and rows: columns.c */

/* The position of a column; if there is none, -1 or an error with a hint. */
extern int eql_find_column(const EqlStream *stream, const char *name);
extern int eql_require_column(EqlHeap *heap, const EqlStream *stream, const EqlToken *name);

/* The names and types of the first count columns. */
extern const char *eql_list_columns(EqlHeap *heap, const EqlStream *stream, int count);

/* Lists all columns in the hint of the next error, if they are few. */
extern void eql_hint_columns(EqlHeap *heap, const EqlStream *stream);

/* The number of columns, not counting a declared stream's ts at the end. */
extern int eql_declared_columns(const EqlStream *stream);

/* Whether the first count columns have the same names and types. */
extern bool eql_same_columns(const EqlStream *a, const EqlStream *b, int count);

/* A bit for each source of the query that has the column. */
extern uint64_t eql_sources_with_column(const EqlQuery *query, const char *name);

/* A source's alias, or else its stream's name. */
extern const char *eql_source_name(const EqlQuery *query, int source);

/* The one source in a set that is not empty. If there are more, the column is ambiguous. */
extern int eql_sole_owner(EqlHost *host, const EqlQuery *query, uint64_t owners,
						  const EqlToken *name);

/* Fails if the name is empty or longer than EQL_MAX_NAME_BYTES. */
extern void eql_check_name(EqlHost *host, const char *name, int offset);

typedef EQL_VECTOR(EqlColumn) EqlColumns;

/* Appends a column, in lower case. Refuses a repeat, a long name and too many. */
extern void eql_add_column(EqlHeap *heap, EqlColumns *columns, const char *name, EqlType type,
						   int offset);

/* For a selected value without an alias: its field's or function's name, or "column<position>". */
extern const char *eql_default_name(EqlHeap *heap, const EqlNode *value, int position);

typedef struct EqlResultColumn
{
	const char *name;
	bool aliased; /* the rule chose the name, so a clash is an error and not a _2 */
	const EqlExpr *value;
	int offset;
} EqlResultColumn;

typedef EQL_VECTOR(EqlResultColumn) EqlResultColumns;

/*
 * The shape of a row, as eql_make_stream() gives it, with the names settled. Appends the values to
 * the list; a bare NULL becomes text.
 */
extern EqlStream *eql_make_row(EqlCompiler *compiler, const char *name,
							   const EqlResultColumns *columns, EqlExprs *values);

/* Streams and variables: names.c */

/* This text's streams, then the built-in ones, then the catalog's. NULL, or an error. */
extern const EqlStream *eql_find_stream(EqlCompiler *compiler, const char *name);
extern const EqlStream *eql_require_stream(EqlCompiler *compiler, const EqlToken *name);

/* A stream with just these columns, no ts and a new negative id, which no name finds. */
extern EqlStream *eql_make_stream(EqlCompiler *compiler, const char *name,
								  const EqlColumns *columns);

/* Lets the rest of this text find the stream by its name. The host never feeds it. */
extern void eql_add_local_stream(EqlCompiler *compiler, const EqlStream *stream);

/*
 * Declares a stream, or finds that it is declared with these columns already. A last column "ts" is
 * added unless there is one; one that was declared is stream->ts only if it is a timestamp.
 */
extern const EqlStream *eql_declare_stream(EqlCompiler *compiler, const EqlToken *name,
										   const EqlColumns *columns);

/* DateTime and Ping, whose events a rule makes for itself. */
EQL_INLINE bool
eql_is_clock_stream(const EqlStream *stream)
{
	return stream->id == EQL_STREAM_DATE_TIME || stream->id == EQL_STREAM_PING;
}

/* Whether the stream exists outside this text, or is declared by it to do so. */
extern bool eql_is_shared_stream(const EqlCompiler *compiler, const EqlStream *stream);

extern void eql_declare_variable(EqlCompiler *compiler, const EqlToken *name, EqlType type,
								 EqlDatum initial);
extern const EqlVariable *eql_find_variable(EqlCompiler *compiler, const char *name);
extern void eql_suggest_variables(EqlCompiler *compiler, EqlSuggestion *suggestion);

extern void eql_drop_stream(EqlCompiler *compiler, const EqlToken *name);
extern void eql_drop_variable(EqlCompiler *compiler, const EqlToken *name);

/* Declarations: declare.c */

/* Takes a CREATE STREAM, CREATE VARIABLE or DROP, without its semicolon, if one comes next. */
extern bool eql_parse_declaration(EqlCompiler *compiler, EqlParser *parser);

typedef struct EqlTypeName
{
	const char *name;
	EqlType type;
} EqlTypeName;

extern EqlType eql_parse_type(EqlParser *parser);

/* (name type, ...) */
extern void eql_parse_columns(EqlParser *parser, EqlColumns *columns);

/* Parts of the plan: build.c */

extern EqlBlock *eql_add_block(EqlCompiler *compiler);

/* A zeroed query at the end of the block. */
extern EqlQuery *eql_add_query(EqlCompiler *compiler, EqlBlock *block, int offset);

/* Returns the source's number. */
extern int eql_add_source(EqlHeap *heap, EqlQuery *query, EqlSource source, int offset);

/*
 * Each adds to the query unless it has the like, and returns the expression that reads it. The
 * aggregate goes through eql_type_aggregate() first.
 */
extern const EqlExpr *eql_add_aggregate(EqlHeap *heap, EqlQuery *query, EqlAggregate aggregate,
										const EqlToken *at);
extern const EqlExpr *eql_add_group_key(EqlHeap *heap, EqlQuery *query, const EqlExpr *key);

/* The value as it is in a group's newest event. */
extern const EqlExpr *eql_last_in_group(EqlHeap *heap, EqlQuery *query, const EqlExpr *value);

/* The position of the like of an expression in a list; or -1. */
extern int eql_find_expr(const EqlExprs *list, const EqlExpr *expr);

/* The same, but appends it if there is none. "What" names the items, in the plural. */
extern int eql_intern_expr(EqlHeap *heap, EqlExprs *list, const EqlExpr *expr, const char *what);

/*
 * Returns the output's number. Folds its name; and with a stream but no "columns", matches the
 * stream's columns to the row's by name.
 */
extern int eql_add_output(EqlCompiler *compiler, EqlOutput output, int offset);

/* Makes the rows events of the stream, matching its columns by name. */
extern void eql_connect_output(EqlHeap *heap, EqlOutput *output, const EqlStream *stream);

#endif
