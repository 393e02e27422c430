/*
 * chain.c
 *	  The steps of a chain in words, with how its attempts are found and what bounds them.
 */
#include "lang/explain/explain.h"

#include "lang/plan_chain.h"

/* Names the values under which a pattern files the attempts that wait for this source. */
static void
say_keys(EqlExplainer *explainer, const EqlChainStep *step, int source)
{
	uint64_t earlier = EQL_BIT(step->sides[0].source) - 1;
	EqlExprs parts = {};
	EqlExprs keys = {};
	const EqlExpr *own;
	const EqlExpr *other;

	eql_expr_split(explainer->heap, explainer->query->sources.items[source].filter, &parts);
	EQL_EACH(part, parts)
		if (!eql_chain_reads_history(*part, source) &&
			eql_expr_is_key(*part, source, earlier, &own, &other) && other->sources)
			EQL_PUSH(explainer->heap, keys, other);
	if (keys.count == 0)
		return;
	EQL_SAY(explainer, " (indexed by ");
	eql_say_exprs(explainer, &keys);
	EQL_SAY(explainer, ")");
}

static void
say_side(EqlExplainer *explainer, const EqlChainSide *side)
{
	EQL_SAY(explainer, "%s", side->negated ? "not " : "");
	eql_say_source(explainer, side->source);
	if (side->silence)
	{
		EQL_SAY(explainer, " for ");
		eql_say_duration(explainer, side->silence);
	}
}

static void
say_step(EqlExplainer *explainer, const EqlChain *chain, const EqlChainStep *step)
{
	for (int i = 0; i < step->nsides; i++)
	{
		if (i > 0)
			EQL_SAY(explainer, " %s ", step->either ? "or" : "and");
		say_side(explainer, &step->sides[i]);
		if (!chain->strict)
			say_keys(explainer, step, step->sides[i].source);
	}
	if (step->most == EQL_CHAIN_UNBOUNDED)
		EQL_SAY(explainer, ", %d or more times", step->least);
	else if (step->least != step->most)
		EQL_SAY(explainer, ", %d to %d times", step->least, step->most);
	else if (step->least > 1)
		EQL_SAY(explainer, ", %d times", step->least);
	if (step->within != EQL_NEVER)
	{
		EQL_SAY(explainer, ", within ");
		eql_say_duration(explainer, step->within);
	}
	if (step->again >= 0)
		EQL_SAY(explainer, "; another attempt then starts at step %d", step->again + 1);
}

void
eql_explain_chain(EqlExplainer *explainer, const EqlChain *chain)
{
	eql_begin_step(explainer, chain->strict ? "Sequence" : "Pattern");
	EQL_SAY(explainer, "%s%s",
			chain->strict ? "each step must follow at once" : "other events may come between steps",
			chain->each_event ? "; each event may begin a match" : "");
	for (int i = 0; i < chain->steps.count; i++)
	{
		eql_begin_step(explainer, eql_printf(explainer->heap, "Step %d", i + 1));
		say_step(explainer, chain, &chain->steps.items[i]);
	}
}

/* Whether time alone moves an attempt on. Under OR, an event can rule the silence out. */
static bool
is_timed(const EqlChainStep *step)
{
	for (int i = 0; i < step->nsides; i++)
		if (step->sides[i].silence == 0)
			return step->within != EQL_NEVER;
	return true;
}

static const char *
describe_attempts(const EqlChain *chain)
{
	const char *description = "a few partial matches";
	bool many = false;

	EQL_EACH(step, chain->steps)
	{
		if (many && step->least > 0)
		{
			/* A repeated step is never left for good. */
			if (!is_timed(step) || (step->again >= 0 && step->within == EQL_NEVER))
				return "partial matches, which nothing bounds";
			description = "partial matches, until their time is up";
		}
		many |= step->again >= 0 && !chain->strict;
	}
	return description;
}

void
eql_say_chain_memory(EqlExplainer *explainer, const EqlChain *chain)
{
	EQL_SAY(explainer, "%s", describe_attempts(chain));
	EQL_EACH(step, chain->steps)
	{
		int source = step->sides[0].source;

		if (step->most == EQL_CHAIN_UNBOUNDED && chain->kept[source].oldest == EQL_CHAIN_UNBOUNDED)
		{
			EQL_SAY(explainer, "; each keeps all events of ");
			eql_say_source(explainer, source);
		}
	}
}
