/*
 * operator.h
 *	  What the operators of a query are built on: its runner, ports, parts and timers.
 *
 * An operator is built once for a rule, and keeps its state apart in each partition. While it runs,
 * its runner has entered one partition. A runner is never entered twice at once, as plans have no
 * loops. Errors jump out, and the rule is then dropped whole, so nothing needs undoing.
 */
#ifndef EQL_OPERATOR_H
#define EQL_OPERATOR_H

#include "engine/rule.h"

/* Its key lies before it, as in any map, and the states of its block's parts after it. */
struct EqlPartition
{
	EqlLink link;
	int64_t busy; /* runners that are in it; it is not freed under them */
};

/* What takes a query's matches next. */
typedef struct EqlStage
{
	void (*take)(void *context);
	void *context;
} EqlStage;

/* A query, ready to run. */
struct EqlRunner
{
	EqlRule *rule;
	EqlHeap *heap;
	const EqlQuery *query;
	struct EqlBlockRunner *block;
	int number; /* in the rule */

	EqlStage first_stage; /* see eql_match() */
	struct EqlSelect *select;
	EqlTuple action_key;    /* for "latest": what the rows that an action emits are about */
	size_t standing_offset; /* see eql_track_standing_rows(); or 0 */

	EqlFrame frame;

	/* Of each source. Sources of one stream share theirs, so an event fits any of them. */
	EqlLayout *layouts[EQL_FRAME_SOURCES];

	/* While code is built. */
	EqlExprs *held; /* what code reads of the sources is listed here, and read from EQL_SLOT_HELD */
	uint64_t unheld; /* ... but for these, which an expression binds for itself */
	bool in_memo;
};

EQL_INLINE bool
eql_is_counted(const EqlRunner *runner, int source)
{
	return runner->query && source < runner->query->sources.count &&
		   runner->query->sources.items[source].counted;
}

/*
 * Prefetches what an event is about to touch, beyond a state or entry that is itself in the cache.
 * At depth 0 that is what the state points to; at depth 1, what those things point to.
 */
typedef void (*EqlWarm)(void *context, const void *state, int depth);

#define EQL_WARM_DEPTH 2

/*
 * A piece of state in each partition. It starts as zeros, and any method but transfer may be NULL.
 * The runner has entered the partition when they are called.
 */
typedef struct EqlPartMethods
{
	/* Not called for a partition that is loaded. */
	void (*start)(void *context, void *state);

	/* Frees all that the state holds and cancels its timers. */
	void (*stop)(void *context, void *state);

	/*
	 * Whether starting afresh at any later time would make no difference. A partition is freed when
	 * all its parts are idle; this is asked after each event, so it must be quick. NULL: never.
	 */
	bool (*is_idle)(void *context, const void *state);

	void (*transfer)(void *context, void *state, EqlArchive *archive);

	/* The runner has not entered the partition for this one. */
	EqlWarm warm;
} EqlPartMethods;

/* Returns the state's offset, for eql_state(). */
extern size_t eql_add_part(EqlRunner *runner, const EqlPartMethods *methods, void *context,
						   size_t size);

EQL_INLINE void *
eql_state(const EqlRunner *runner, size_t offset)
{
	return (char *) runner->frame.partition + offset;
}

/*
 * Takes one event, in its stream's layout and borrowed for the call. "passed" has the bit of each
 * source whose filter it passes. The frame's sources are as the operator last left them.
 */
typedef void (*EqlReceive)(void *context, const EqlValue *event, uint64_t passed);

/*
 * Asks for the events of a source's stream that pass a filter, which may be NULL and reads only
 * columns of that source. A query has one port for each stream, and so gets an event once however
 * many of its sources want it: of several calls for one stream, the first one's receiver counts.
 */
extern void eql_listen(EqlRunner *runner, int source, const EqlExpr *filter, EqlReceive receive,
					   void *context);

/* After that: asks also for the stream's events that pass no filter. */
extern void eql_listen_to_all(EqlRunner *runner, int source);

/* The first map that a port's events are looked up in; see route/lookahead.h. */
typedef struct EqlLookahead
{
	size_t offset; /* of the map, in the partition */
	const EqlMapShape *shape;
	EqlWarm warm; /* of an entry */
	void *context;
	int depth;         /* how many times to call that */
	const EqlMap *map; /* in place of the offset, for a map of the rule's own */
	int place;         /* of the key in an event; filled in by eql_expect_lookups() */
} EqlLookahead;

/*
 * After listening: says that the source's events will be looked up by this key. It helps only if
 * the key is one column, and in a block with keys the partition's lookup comes first instead.
 */
extern void eql_expect_lookups(EqlRunner *runner, int source, const EqlTuple *key,
							   EqlLookahead lookahead);

/*
 * Takes the first so many of a run of events, between which nothing is due, and says how many: 0 if
 * the first must go to the receiver. It may not read the clock, set a timer or emit.
 */
typedef int (*EqlReceiveRun)(void *context, const EqlValue *events, int count);

/* After listening, with the same context. */
extern void eql_listen_to_runs(EqlRunner *runner, int source, EqlReceiveRun receive_run);

/* A source's filter, taken apart for a matcher that keeps partial matches in an index. */
typedef struct EqlCorrelation
{
	const EqlExpr *filter; /* needs only the event: for eql_listen() */
	EqlTuple event_key;    /* of the event, bound to the source */
	EqlTuple match_key;    /* of the sources in "known"; a key with a NULL in it matches nothing */
	const EqlCode *rest;   /* to test with both bound */
} EqlCorrelation;

/* "known" has the sources that do not change while a partial match waits for this one. */
extern EqlCorrelation eql_correlate(EqlRunner *runner, const EqlExpr *condition, int source,
									uint64_t known);

/* Hands on a match: the events that the frame's sources are bound to. They stay bound. */
EQL_INLINE void
eql_match(EqlRunner *runner)
{
	runner->first_stage.take(runner->first_stage.context);
}

/* Puts a condition, which may be NULL, in front of whatever takes the matches now. */
extern void eql_filter_matches(EqlRunner *runner, const EqlExpr *condition);

/* Ends the batch of a query whose window has neither length nor schedule; nothing if it is empty.
 */
extern void eql_end_batch(EqlRunner *runner);

/* The runner has entered the timer's partition when fire is called. */
extern EqlLane *eql_lane(EqlRunner *runner, EqlPhase phase, EqlFire fire, void *context);

/* Sets a timer of the current partition, whether or not it was set. It is not due before now. */
EQL_INLINE void
eql_timer_set(EqlLane *lane, EqlTimer *timer, EqlTime due)
{
	eql_timer_cancel(timer);
	timer->partition = lane->runner->frame.partition;
	eql_timer_add(lane, timer, due);
}

EQL_INLINE void
eql_copy_values(EqlValue *into, const EqlValue *from, int count)
{
	for (int i = 0; i < count; i++)
	{
		into[i] = from[i];
		__asm__(""); /* rows are short: keep this from becoming a call of memcpy() */
	}
}

EQL_INLINE void
eql_transfer_event(EqlArchive *archive, const EqlLayout *layout, EqlValue *event)
{
	eql_transfer_values(archive, layout->types.items, event, eql_width(layout));
}

/*
 * Each matcher's builder, which adds its part and listens. It runs last in its query, so the widths
 * of layouts are final once it has built its own code and has listened, and not before.
 */
extern void eql_build_join(EqlRunner *runner);
extern void eql_build_pattern(EqlRunner *runner);
extern void eql_build_chain(EqlRunner *runner);
extern void eql_build_search(EqlRunner *runner);
extern void eql_build_alarm(EqlRunner *runner);

#endif
