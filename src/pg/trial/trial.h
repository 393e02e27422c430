/*
 * trial.h
 *	  One rule, run inside a session on an engine of its own.
 *
 * A trial changes nothing in the database. It lives in the memory context in which it is made.
 */
#ifndef EQL_PG_TRIAL_H
#define EQL_PG_TRIAL_H

#include "fmgr.h"

#include "pg/catalog/definition.h"

typedef struct EqlTrial EqlTrial;

/* Runs in a memory context that is reset after each row. */
typedef void (*EqlTakeRow)(EqlTrial *trial, const EqlRow *row);

struct EqlTrial
{
	EqlSink sink;
	EqlTakeRow take_row;
	void *destination; /* take_row's own */

	const EqlDefinition *definition;
	const EqlCompiled *compiled;
	EqlHeap *heap;
	EqlEngine *engine;
	EqlRule *rule; /* NULL until started */
	MemoryContext row_context;

	/* Events that are yet to be fed, and their arrivals. */
	EqlChunkWriter *writer;
	EQL_VECTOR(EqlTime) arrivals;
	EqlBuffer encoded;
	EqlChunk chunk;
};

/* The text's plan, with its declarations local to it. Fails for any rule that would be refused. */
extern const EqlCompiled *eql_trial_compile(EqlHeap *heap, const EqlDefinition *definition);

extern EqlTrial *eql_trial_create(EqlHeap *heap, const EqlDefinition *definition,
								  const EqlCompiled *compiled, EqlTakeRow take_row,
								  void *destination);

/*
 * For a function with the argument "rule", and any others that shape a rule, which returns the
 * rule's rows as (emitted_at, output, data). NULL for a template, which has no rows.
 */
extern EqlTrial *eql_trial_of_call(FunctionCallInfo fcinfo);

/* The take_row of such a trial. */
extern void eql_trial_return_row(EqlTrial *trial, const EqlRow *row);

/* Starts the rule, with its lookup tables and eql.assets as they now are; afresh, if it has run. */
extern void eql_trial_start(EqlTrial *trial, EqlTime now);

/* Copies an event, and feeds it sooner or later. Arrival never goes back. */
extern void eql_trial_add(EqlTrial *trial, const EqlStream *stream, const EqlDatum *event,
						  EqlTime arrival);

/* Feeds the events that wait, then does all that is due by now. */
extern void eql_trial_advance(EqlTrial *trial, EqlTime now);

/* The stream of this name: the text's own, a declared one or a built-in one. Fails if none. */
extern const EqlStream *eql_trial_stream(const EqlTrial *trial, const char *name);

extern bool eql_trial_reads(const EqlTrial *trial, int32 stream);
extern bool eql_trial_declares(const EqlTrial *trial, const char *variable);

/* Fails unless a rule's clock can show this time. */
extern void eql_check_clock(EqlTime time, const char *name);

#endif
