/*
 * upkeep.h
 *	  The queries that keep a rule's tables current, and the expressions that read those tables.
 *
 * They all sit in one block at the head of the plan, so that each sees an event before the rule's
 * own statement does.
 */
#ifndef EQL_UPKEEP_H
#define EQL_UPKEEP_H

#include "lang/eql/scope.h"
#include "lang/eql/statement.h"

/* The source that EQL_OP_ANY and EQL_OP_ERASE bind a row to. No query has one of that number. */
#define EQL_ROW_SOURCE EQL_MAX_SOURCES

/* The rule's copy of a table of the host's. */
typedef struct EqlMirror
{
	int table;
	const EqlStream *changes;
	EqlExprs keys; /* of a change */
} EqlMirror;

typedef struct EqlUpkeep
{
	EqlBlock *block;
	EqlExprs tags;       /* the argument of each call of tag() */
	EqlExprs parameters; /* what the rule reads of an asset's params, from a change to the asset */
	const EqlExpr *membership; /* with a category: starts or stops an asset that has changed */
	EQL_VECTOR(EqlMirror) mirrors;
} EqlUpkeep;

/* upkeep.c */

/* Makes it, and puts its block first, if this is the first need of it. */
extern EqlUpkeep *eql_upkeep(EqlCompiler *compiler);

/* Runs the action for each event of the stream that passes the filter, which may be NULL. */
extern void eql_add_upkeep(EqlCompiler *compiler, const EqlStream *stream, const EqlExpr *filter,
						   const EqlExpr *action);

/* The number of the table with this name, or -1. */
extern int eql_find_table(const EqlCompiler *compiler, const char *name);

/* Adds a table whose keys have the types of these. Returns its number. */
extern int eql_add_table(EqlCompiler *compiler, EqlTable table, const EqlExprs *keys);

/* The shape of a table's row that holds these values. */
extern const EqlStream *eql_make_table_row(EqlCompiler *compiler, const char *name,
										   const EqlExprs *values);

/* An operation on a table, whose operands are the keys and then the rest. Either may be NULL. */
extern const EqlExpr *eql_table_operation(EqlHeap *heap, EqlExpr fields, const EqlExprs *keys,
										  const EqlExprs *rest);

/* A column of the row under the keys. */
extern const EqlExpr *eql_table_lookup(EqlHeap *heap, int table, const EqlExprs *keys, int column,
									   EqlType type);

/* A column of a built-in stream's event, as source 0. */
extern const EqlExpr *eql_event_column(EqlHeap *heap, EqlStreamId id, const char *name);

/* Whether the event in a source, which is of a stream of changes, is of this kind. */
extern const EqlExpr *eql_is_change(EqlHeap *heap, const EqlStream *changes, int source,
									EqlChange kind);

/* The action that makes a table follow a stream of changes. */
extern const EqlExpr *eql_on_change(EqlHeap *heap, const EqlStream *changes, const EqlExpr *insert,
									const EqlExpr *delete, const EqlExpr *truncate);

/* A short list, for the length of a call. */
#define EQL_EXPRS(...)                                                                             \
	(&(const EqlExprs) {.items = (const EqlExpr *[]) {__VA_ARGS__},                                \
						.count = EQL_LENGTH(((const EqlExpr *[]) {__VA_ARGS__}))})

/* ticks.c */

/* A number of units of time, as an integer of microseconds. */
extern const EqlExpr *eql_microseconds(EqlHeap *heap, const EqlExpr *count, EqlTime unit);

/* Has the rule make the events of DateTime or Ping, unless it does already. */
extern void eql_make_ticks(EqlCompiler *compiler, const EqlStream *stream);

/* facts.c: the state functions, whose arguments are text. */

extern const EqlExpr *eql_read_tag(EqlCompiler *compiler, const EqlExpr *tag);
extern const EqlExpr *eql_read_previous_status(EqlCompiler *compiler, const EqlExpr *asset);
extern const EqlExpr *eql_read_health(EqlCompiler *compiler, const EqlExpr *asset);
extern const EqlExpr *eql_read_in_shift(EqlCompiler *compiler, const EqlExpr *asset);

/* Whether the Point in a source is of a tag that the rule names. NULL if it could be any. */
extern const EqlExpr *eql_is_named_tag(EqlCompiler *compiler, int source);

/* Adds the tables of all four functions, for every key. */
extern void eql_keep_all_facts(EqlCompiler *compiler);

/* Call once all expressions are resolved. */
extern void eql_finish_tags(EqlCompiler *compiler);

/* assets.c */

extern const EqlExpr *eql_read_asset_calendar(EqlCompiler *compiler, const EqlExpr *asset);
extern const EqlExpr *eql_read_asset_params(EqlCompiler *compiler, const EqlExpr *asset);

/* A typed member of an asset's params is read when the asset changes. Others stay as they are. */
extern const EqlExpr *eql_hoist_asset_parameter(EqlCompiler *compiler, const EqlExpr *member);

/* Whether the change to eql.assets in a source leaves its asset in the rule's category. */
extern const EqlExpr *eql_stays_in_category(EqlCompiler *compiler, int source);

/* Runs the block, which is the plan's last, apart for each asset of the category. */
extern void eql_run_for_category(EqlCompiler *compiler, EqlBlock *block, int offset);

/* Call once all expressions are resolved. */
extern void eql_finish_assets(EqlCompiler *compiler);

/* lookup.c */

/* Adds the table as the query's next source and lookup. */
extern void eql_join_table(const EqlScope *scope, const EqlTableSyntax *syntax);

/* Call for each column that the rule reads, which may be a table's. */
extern void eql_note_column(EqlCompiler *compiler, const EqlStream *stream, int column);

/* Call once all expressions are resolved. */
extern void eql_finish_lookups(EqlCompiler *compiler);

#endif
