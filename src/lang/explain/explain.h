/*
 * explain.h
 *	  A plan in words. Each query becomes a list of steps, which render.c lays out.
 */
#ifndef EQL_EXPLAIN_H
#define EQL_EXPLAIN_H

#include "lang/front_end.h"

typedef struct EqlStep
{
	const char *label;
	EqlBuffer text;
	const EqlStream *input; /* if the step reads a stream */
} EqlStep;

/* The description of one query, as it is being written. */
typedef struct EqlExplainer
{
	EqlHeap *heap;
	const EqlPlan *plan;
	const EqlQuery *query;
	EQL_VECTOR(EqlStep) steps;
	EQL_VECTOR(int) outputs; /* that the query writes */
} EqlExplainer;

/* words.c: all but the first add to the newest step. */

extern void eql_begin_step(EqlExplainer *explainer, const char *label);

#define EQL_SAY(explainer, ...)                                                                    \
	eql_buffer_printf((explainer)->heap,                                                           \
					  &(explainer)->steps.items[(explainer)->steps.count - 1].text, __VA_ARGS__)

extern void eql_say_duration(EqlExplainer *explainer, EqlTime duration);

extern void eql_say_source(EqlExplainer *explainer, int source);

/* As EQL would write it. A long one is cut short. */
extern void eql_say_expr(EqlExplainer *explainer, const EqlExpr *expr);
extern void eql_say_exprs(EqlExplainer *explainer, const EqlExprs *exprs);

/* matcher.c */

/* Adds the steps of a join, pattern, chain, search or alarm. */
extern void eql_explain_matcher(EqlExplainer *explainer);

/* Says what the matcher holds, and returns whether it holds anything. */
extern bool eql_say_matcher_memory(EqlExplainer *explainer);

/* chain.c */

extern void eql_explain_chain(EqlExplainer *explainer, const struct EqlChain *chain);
extern void eql_say_chain_memory(EqlExplainer *explainer, const struct EqlChain *chain);

/* search.c */

extern void eql_explain_search(EqlExplainer *explainer);

/* steps.c */

extern EqlExplainer eql_explain_query(EqlHeap *heap, const EqlPlan *plan, const EqlBlock *block,
									  const EqlQuery *query);

#endif
