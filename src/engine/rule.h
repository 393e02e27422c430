/*
 * rule.h
 *	  A rule as the engine's own files see it.
 */
#ifndef EQL_RULE_H
#define EQL_RULE_H

#include "engine/archive.h"
#include "engine/code.h"
#include "engine/engine.h"

struct EqlRule
{
	EqlTime now;
	uint64_t work; /* steps since the last event */
	uint64_t work_limit;
	EqlHeap *heap; /* holds the rule itself, its code and its state */
	EqlHost *host;
	EqlSymbols *symbols;
	EqlTimers timers;
	EqlEngine *engine;
	EqlSink *sink;
	const EqlPlan *plan;
	EqlRuleOptions options;
	EqlZone zone;
	bool started;
	bool active;
	bool muted;
	bool failed;

	EQL_VECTOR(EqlValue) registers; /* variables, then locals, then constants */
	EQL_VECTOR(EqlValue) pinned;    /* the symbols that code refers to */
	int64_t variable_changes;
	bool returning;     /* a procedure is on its way out */
	EqlValue returned;  /* ... with this */
	EqlBuffer scratch;  /* for a blob under construction */
	size_t fresh_bytes; /* of symbols that expressions have made in this call */

	struct EqlBlockRunner *blocks;
	EQL_VECTOR(EqlRunner *) runners;
	EqlRunner *doorman;                 /* of no query: runs what ports ask about an event */
	EQL_VECTOR(struct EqlPort *) ports; /* in the order in which they get an event */
	struct EqlOutlet *outlets;          /* one for each output */
	struct EqlTableState *tables;
	struct EqlRoutine *routines; /* one for each procedure */
	struct EqlAlarms *alarms;
	struct EqlEventClock *event_clock;
	struct EqlRegexContext *regex;

	/* The engine's. */
	EqlLink link;
	EqlTimer wake;
	int bed; /* among its route's dozers, or -1; see route/doze.h */
	bool dozing;
	uint64_t touched;   /* the last slice that it was found for */
	uint64_t events_in; /* before it last became active, less its streams' counts then */
};

[[noreturn]] extern void eql_rule_overworked(EqlRule *rule);

/* Call for each step of a search or any other loop that one event can make long. */
EQL_INLINE void
eql_work(EqlRule *rule)
{
	if (EQL_UNLIKELY(++rule->work > rule->work_limit))
		eql_rule_overworked(rule);
	eql_tick(rule->host);
}

extern void eql_rule_fire_timers(EqlRule *rule, EqlTime until);

/* Moves the rule's own clock on, doing what falls due. */
EQL_INLINE void
eql_rule_reach(EqlRule *rule, EqlTime time)
{
	if (EQL_UNLIKELY(time >= rule->timers.earliest))
		eql_rule_fire_timers(rule, time);
	rule->now = EQL_MAX(rule->now, time);
}

/* The symbol for a blob that an expression has made. */
extern EqlValue eql_rule_intern(EqlRule *rule, EqlText text);

/* Makes one from parts. No other code may run until it is interned, which empties the scratch. */
extern void eql_scratch_append(EqlRule *rule, EqlText text);
extern void eql_scratch_append_element(EqlRule *rule, EqlType type, EqlValue value);
extern EqlValue eql_scratch_intern(EqlRule *rule);

/* The engine has filled in the rule's first fields. */
extern void eql_rule_build(EqlRule *rule);
extern void eql_rule_transfer(EqlRule *rule, EqlArchive *archive);

/* Starts the rule's blocks at this time. */
extern void eql_rule_begin(EqlRule *rule, EqlTime time);

extern void eql_rule_assign(EqlRule *rule, int variable, EqlValue value);

#endif
