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

#include "pg/catalog/definition.h"

/*
 * Returns the definition's "results": a table of the current user's for each output that keeps one.
 * Those of "old", the version that is replaced or resumed (else NULL), are adapted, and one that
 * was dropped is made again. Raises an error for a name that clashes or is too long, and for a
 * change that a table cannot take. Not for instances, which share their template's tables.
 */
extern List *eql_results_prepare(const EqlDefinition *definition, const EqlPlan *plan,
								 const EqlDefinition *old);

/* For a rule that is unregistered. With drop, its tables, an instance's rows or alarms go too. */
extern void eql_results_end(const EqlDefinition *definition, bool drop);

/* For REASSIGN OWNED, or with no heir for a role that goes: who sees its alarms and rejections. */
extern void eql_results_hand_over(Oid role, Oid heir);

/* Clears a rule's active alarms, which once it has ended nothing else would. */
extern void eql_alarms_clear_all(int32 lineage);

/* Whether a rule other than this one (0 for none) and its instances writes to the table. */
extern bool eql_is_result_table(Oid table, int32 except_lineage);

/* The name of a result table that this session has locked against the workers, or NULL. */
extern const char *eql_results_locked_here(void);

typedef struct EqlWriter EqlWriter;

/*
 * Borrows the definition and the plan. Needs no transaction. The writer lives in the current
 * memory context and the host, until destroyed.
 */
extern EqlWriter *eql_writer_create(EqlHost *host, const EqlDefinition *definition,
									const EqlPlan *plan);
extern void eql_writer_destroy(EqlWriter *writer);

/* For the engine's sink. They only buffer; out of memory is an eql_fail(), which stops the rule. */
extern void eql_writer_row(EqlWriter *writer, const EqlRow *row);
extern void eql_writer_rejected(EqlWriter *writer, EqlRejection reason, const EqlStream *stream,
								const EqlDatum *event);

/* The bytes buffered; 0 if a flush has nothing to do. */
extern size_t eql_writer_size(const EqlWriter *writer);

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

/* Ages rows out of eql.rejected. One worker calls it, often, in a short transaction. */
extern void eql_rejected_rotate(void);

#endif
