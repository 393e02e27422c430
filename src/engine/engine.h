/*
 * engine.h
 *	  Runs plans over chunks of events. This is all that a host needs of the engine.
 *
 * The engine holds any number of rules, which share its strings and its routing index and nothing
 * else. A rule's rows depend only on its plan, its options and the calls made on it; not on how the
 * events are cut into chunks, on how often the clock is advanced, or on a save and a load. Each
 * rule's rows come in order of time, but rules take turns by the run of events, not by the event.
 *
 * An error in a running rule (its memory limit, a runaway regular expression) stops that rule only:
 * it goes to the sink, and the call returns. All other errors are raised; see host.h.
 */
#ifndef EQL_ENGINE_H
#define EQL_ENGINE_H

#include "base/chunk.h"
#include "lang/plan.h"

typedef struct EqlEngine EqlEngine;
typedef struct EqlRule EqlRule;

/* Everything in it is borrowed for the length of the call. */
typedef struct EqlRow
{
	void *owner; /* the rule's; see EqlRuleOptions */
	int output;  /* of the plan */
	EqlTime at;
	const EqlDatum *values; /* NULL, with "latest" only: the key no longer has a row */
	EqlText key;            /* with "latest": opaque bytes that name the row that this replaces */
	EqlText channel;        /* to announce the row on, if not empty */
	bool is_new;            /* with "latest": the key is known to have no row to replace */
} EqlRow;

typedef enum EqlRejection
{
	EQL_REJECT_LATE,
	EQL_REJECT_FUTURE, /* more than a day ahead of its arrival */
} EqlRejection;

/* Embed it in a struct of your own. Its methods must not call the engine. */
typedef struct EqlSink EqlSink;
struct EqlSink
{
	/* An eql_fail() in here stops the rule. */
	void (*row)(EqlSink *sink, const EqlRow *row);

	/* An event that the rule wanted, but that its event clock cannot take. May be NULL. */
	void (*rejected)(EqlSink *sink, void *owner, EqlRejection reason, const EqlStream *stream,
					 const EqlDatum *event);

	/* The rule is now inactive and fit only to be dropped; disregard its rows of this call. */
	void (*failed)(EqlSink *sink, void *owner, const EqlError *error);
};

typedef struct EqlRuleOptions
{
	void *owner;
	const void *zone;    /* for the host's zone_offset() */
	size_t memory_limit; /* bytes, or 0 */
	bool latest;         /* rows have keys, and are taken back when no longer part of the answer */

	/*
	 * The event clock is the newest ts so far, capped by its arrival, less the lateness. After
	 * "idle" (if not 0) with no event it moves on by the time that has passed since the last one.
	 */
	bool event_clock;
	EqlTime lateness;
	EqlTime idle;

	/* Stop the rule when one call has done this many steps of work without taking an event; or 0.
	 */
	uint64_t work_limit;
} EqlRuleOptions;

typedef struct EqlRuleStats
{
	uint64_t events_in; /* of its streams while it was active, before any filter; saved */
	size_t bytes;       /* of memory, not counting strings */
	EqlTime clock;
} EqlRuleStats;

extern EqlEngine *eql_engine_create(EqlHost *host, EqlSink *sink);
extern void eql_engine_destroy(EqlEngine *engine);

/*
 * Gives events [from, to) of a chunk to the active rules. All arrive at one instant, or, if
 * arrivals is not NULL, event i at arrivals[i]. Arrival never goes back for any one rule. What is
 * due by an event's instant happens before it, for the rules that want it: so advance afterwards.
 * Sections of streams that no rule reads are skipped, and a missing column is NULL.
 */
extern void eql_engine_feed(EqlEngine *engine, const EqlChunk *chunk, int from, int to,
							EqlTime arrival, const EqlTime *arrivals);

/* Does all that is due at or before now, in the active rules. */
extern void eql_engine_advance(EqlEngine *engine, EqlTime now);

/* No active rule has anything due before this; may be EQL_NEVER. */
extern EqlTime eql_engine_next_due(const EqlEngine *engine);

/* The owner of the rule that is running at this moment, or NULL. Safe in a signal handler. */
extern void *eql_engine_running(const EqlEngine *engine);

/* Frees the strings that no rule holds any more. The engine does so by itself as they pile up. */
extern void eql_engine_collect(EqlEngine *engine);

/* The memory of the strings and indexes that rules share. */
extern size_t eql_engine_shared_bytes(const EqlEngine *engine);

/*
 * Builds a rule, inactive; start or load it next. The plan must outlive it. Building finds the last
 * faults that a plan can have (a bad regular expression), so do it before accepting a rule. On an
 * error nothing is left behind.
 */
extern EqlRule *eql_rule_create(EqlEngine *engine, const EqlPlan *plan,
								const EqlRuleOptions *options);
extern void eql_rule_drop(EqlRule *rule);

/* Starts with empty state and the plan's initial variables. */
extern void eql_rule_start(EqlRule *rule, EqlTime now);

/* Only an active rule gets events and the clock. Cheap: indexes are brought up to date lazily. */
extern void eql_rule_set_active(EqlRule *rule, bool active);

/* A muted rule runs as usual, but reports no rows and no rejections. */
extern void eql_rule_set_muted(EqlRule *rule, bool muted);

/* Gives a chunk to one rule, active or not, at a cost that does not depend on the other rules. */
extern void eql_rule_feed(EqlRule *rule, const EqlChunk *chunk, EqlTime arrival);

/* Does what is due by now in one rule, active or not. */
extern void eql_rule_advance(EqlRule *rule, EqlTime now);

/* Advances to now, then changes plan->variables[variable]. */
extern void eql_rule_set_variable(EqlRule *rule, int variable, EqlDatum value, EqlTime now);

/* On the event clock: runs the events that wait for stragglers, and stops at the last of them. */
extern void eql_rule_finish(EqlRule *rule);

/* The same for a rule that may go on: events from the future wait on, and stragglers are late. */
extern void eql_rule_flush(EqlRule *rule, EqlTime now);

/*
 * Replaces a started rule's inherited tables, and its alarms' states, with those of another
 * rule of the engine, where that has them.
 */
extern void eql_rule_inherit(EqlRule *rule, EqlRule *from);

/* Makes just these keys of an alarm active, without a row. */
extern void eql_rule_set_alarms(EqlRule *rule, const EqlText *keys, int count);

/* After either of those, and the assets: clears the alarms of assets outside the category. */
extern void eql_rule_clear_departed(EqlRule *rule);

extern EqlRuleStats eql_rule_stats(EqlRule *rule);

/*
 * Saves the rule's state, between calls, as pieces of about a megabyte; and loads it, in place of
 * starting, into a rule of the same plan and options. Both work without holding all pieces at once.
 * next() returns a piece, valid until the next call, or an empty text after the last. Each piece
 * has a checksum. Loading returns false, with the cause in the host's error, if the state is
 * damaged, of an unknown version or past the memory limit; the rule must then be dropped.
 */
extern void eql_rule_save(EqlRule *rule, void (*piece)(void *context, EqlText bytes),
						  void *context);
extern bool eql_rule_load(EqlRule *rule, EqlText (*next)(void *context), void *context);

#endif
