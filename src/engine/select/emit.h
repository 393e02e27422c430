/*
 * emit.h
 *	  The end of a query: HAVING, the select list, and what orders, limits and throttles its rows.
 *
 * A row here is the selected values, then the keys of the order, then its identity: the group or
 * the window's key that it is about.
 */
#ifndef EQL_EMIT_H
#define EQL_EMIT_H

#include "engine/operator.h"

typedef struct EqlEmitter
{
	EqlRunner *runner;
	const EqlCode *having;
	const EqlCode *action;
	EqlTuple row;
	int order_at;
	int identity_at;
	EqlMapShape by_identity; /* of a map whose entries are a link and a row */
	bool is_buffered;        /* rows wait for the end of the update */
	bool is_list;            /* each update's rows are the whole answer */
	bool retracts;           /* for "latest": a group with no row loses its last one */
	bool tracks_rows;        /* ... and in no other way, so each group knows whether it has one */
	EqlRing waiting;
	size_t shown_offset; /* for "latest", of a list: how long the last one was */
	struct EqlThrottler *throttler;
	struct EqlTop *top;
} EqlEmitter;

/* The caller has set is_list. The identity has the keys that the frame's group has, if any. */
extern void eql_emitter_build(EqlEmitter *emitter, EqlRunner *runner, const EqlExprs *identity,
							  EqlThrottle throttle);

/* What the query's rows depend on (EqlReads), from HAVING onwards. */
extern unsigned eql_output_reads(const EqlQuery *query);

/* Offers a row for what the frame is bound to. */
extern void eql_emit(EqlEmitter *emitter);

/* The same for a group that has just lost its last event. */
extern void eql_emit_emptied(EqlEmitter *emitter);

extern void eql_emitter_release(EqlEmitter *emitter);

/* Ends an update, batch or snapshot. */
EQL_INLINE void
eql_emit_end(EqlEmitter *emitter)
{
	if (emitter->is_buffered)
		eql_emitter_release(emitter);
}

/* For throttle.c and top.c. */

typedef struct EqlKeptRow
{
	EqlLink link;
	EqlValue row[];
} EqlKeptRow;

extern void eql_emitter_pass(EqlEmitter *emitter, const EqlValue *row);
extern void eql_emitter_send_waiting(EqlEmitter *emitter, bool needs_sorting);
extern int eql_emitter_compare(const EqlEmitter *emitter, const EqlValue *a, const EqlValue *b);
extern void eql_emitter_transfer_kept(EqlEmitter *emitter, EqlMap *map, EqlList *list,
									  EqlArchive *archive);

extern struct EqlThrottler *eql_throttler_build(EqlEmitter *emitter, EqlThrottle kind);
extern void eql_throttle(struct EqlThrottler *throttler, const EqlValue *row);
extern void eql_throttle_withdraw(struct EqlThrottler *throttler, const EqlValue *identity);
extern void eql_throttle_end_update(struct EqlThrottler *throttler);

extern struct EqlTop *eql_top_build(EqlEmitter *emitter);

/* Sets the row of the group with this identity; NULL takes the group out. */
extern void eql_top_put(struct EqlTop *top, const EqlValue *identity, const EqlValue *row);
extern void eql_top_release(struct EqlTop *top);

/* Whether every group's row must be put again, as something else that it reads has changed. */
extern bool eql_top_is_stale(struct EqlTop *top);

#endif
