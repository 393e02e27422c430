/*
 * internal.h
 *	  The engine, for the files that implement engine.h.
 */
#ifndef EQL_ENGINE_INTERNAL_H
#define EQL_ENGINE_INTERNAL_H

#include "engine/route/doze.h"

struct EqlEngine
{
	EqlHost *host;
	EqlSink *sink;
	EqlHeap *heap;
	EqlSymbols symbols;
	size_t collect_at; /* bytes of symbols */
	EqlList rules;
	int nrules;
	EqlRule *volatile running;
	EqlTimers wakes; /* of the active rules, on the arrival clock */
	EqlLane *wake_lane;
	int idle_clocks;    /* rules whose event clock has an idle time */
	EqlTime least_idle; /* none of those has a shorter one */
	int slice_rows;
	int widest; /* the most values that a rule needs for one event */
	EqlRouter router;
	EqlDispatcher dispatcher;
	EqlSlice slice;
};

/* Runs body(rule, argument) for a rule that has not failed. An error in it stops that rule. */
typedef void (*EqlRuleBody)(EqlRule *rule, void *argument);
extern void eql_engine_run(EqlRule *rule, EqlRuleBody body, void *argument);

/* The same for each of several rules, which is quicker than one by one. */
extern void eql_engine_run_each(EqlEngine *engine, EqlRule *const *rules, int count,
								EqlRuleBody body, void *argument);

/* Sees to it that an active rule is woken when it next has something due. */
extern void eql_engine_schedule(EqlRule *rule);

extern void eql_engine_advance_rule(EqlRule *rule, void *now);

#endif
