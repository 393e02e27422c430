/*
 * results.h
 *	  Where a rule's rows go: its tables, NOTIFY, the server log, eql.alarms and eql.rejected.
 *
 * Registration makes the tables. A worker then keeps one writer for each rule, and in each round
 *
 *	 buffers (in the engine's sink) -> flushes (in its transaction) -> commits -> announces
 */
#ifndef EQL_RESULTS_H
#define EQL_RESULTS_H

#include "nodes/pg_list.h"

#include "engine/engine.h"

typedef enum EqlResultMode
{
	EQL_RESULTS_APPEND,
	EQL_RESULTS_LATEST,
	EQL_RESULTS_NONE,
} EqlResultMode;

/* What the results need to know of a rule. Ids stay the same through "replace". */
typedef struct EqlResultSpec
{
	int32 rule_id;
	const char *rule;
	Oid owner;
	int32 template_id; /* of an instance; a template's own id; else 0 */
	EqlResultMode mode;
	const char *notify;         /* a channel, or NULL */
	EqlTime retain;             /* 0 for ever */
	const char *alarm_priority; /* NULL unless the rule is an alarm */
} EqlResultSpec;

/*
 * Gives each visible output a table of the current user's, and returns their OIDs. Tables that the
 * rule already has are adapted, and one that was dropped is made again: so call it to register, to
 * replace and to resume. An instance gets its template's tables. Raises an error for a name that
 * clashes or is too long, and for a change that a table cannot take.
 */
extern List *eql_results_prepare(const EqlResultSpec *spec, const EqlPlan *plan);

/* For a rule that ends. With drop, its tables (or an instance's rows, or its alarms) go too. */
extern void eql_results_forget(const EqlResultSpec *spec, bool drop);

typedef struct EqlWriter EqlWriter;

/*
 * Copies the spec and borrows the plan. Needs no transaction. The writer lives in the current
 * memory context and the host, until destroyed.
 */
extern EqlWriter *eql_writer_create(EqlHost *host, const EqlResultSpec *spec, const EqlPlan *plan);
extern void eql_writer_destroy(EqlWriter *writer);

/* For the engine's sink. They only buffer; out of memory is an eql_fail(), which stops the rule. */
extern void eql_writer_row(EqlWriter *writer, const EqlRow *row);
extern void eql_writer_rejected(EqlWriter *writer, EqlRejection reason, const EqlStream *stream,
								const EqlDatum *event);

/* The bytes buffered; 0 if a flush has nothing to do. */
extern size_t eql_writer_size(const EqlWriter *writer);
extern void eql_writer_discard(EqlWriter *writer);

/*
 * These four run in the worker's transaction, with a snapshot set, each in a subtransaction of its
 * own, and in bounded time (by STATEMENT_TIMEOUT, so SIGINT must cancel the statement). They return
 * NULL, or, having changed nothing, the error that stops the rule, in the current memory context.
 */

/* Writes the buffer, and empties it either way. Rows that a table refuses go to eql.rejected. */
extern ErrorData *eql_writer_flush(EqlWriter *writer);

/* Whether the tables are there and not locked: ask before replaying a failed rule's backlog. */
extern ErrorData *eql_writer_probe(EqlWriter *writer);

/*
 * For a rule just started with no saved state, before it is first saved: takes back the rows of a
 * "latest" table (so do not mute such a rule while it warms up), and tells an alarm that has not
 * inherited its state which of its keys are active.
 */
extern ErrorData *eql_writer_begin(EqlWriter *writer, EqlRule *rule, bool inherited);

/* Deletes rows that are older than "retain" by the rule's clock. Call it every few seconds. */
extern ErrorData *eql_writer_expire(EqlWriter *writer, EqlTime clock);

/*
 * Sends the notifications and log lines of the flushes that have committed; those of an aborted
 * transaction are forgotten by themselves. Call it outside a transaction. Never fails.
 */
extern void eql_announce(void);

/*
 * The event of the Alarm stream that a row of an alarm stands for, which borrows from both; or
 * false if it is not a raise. The worker chains it as it does the rows of an output with a stream.
 */
#define EQL_ALARM_EVENT_COLUMNS 7
extern bool eql_writer_alarm_event(const EqlWriter *writer, const EqlRow *row, EqlDatum *event);

/* Keeps eql.rejected within eql.rejected_size. Call it every few seconds, in a short transaction.
 */
extern void eql_rejected_rotate(void);

#endif
