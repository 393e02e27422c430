/*
 * search.c
 *	  A search of windows in words.
 */
#include "lang/explain/explain.h"

#include "lang/plan_search.h"

#define MAX_FORMS_SHOWN 8

static void
say_names(EqlExplainer *explainer, uint64_t names, const char *joiner)
{
	EQL_EACH_BIT(name, names)
	{
		EQL_SAY(explainer, "%s", names & (EQL_BIT(name) - 1) ? joiner : "");
		eql_say_source(explainer, (int) name);
	}
}

static void
say_forms(EqlExplainer *explainer, const EqlSearch *search)
{
	for (int i = 0; i < EQL_MIN(search->forms.count, MAX_FORMS_SHOWN); i++)
	{
		EQL_SAY(explainer, "%s", i ? ", or " : "");
		say_names(explainer, search->forms.items[i], " and ");
	}
	if (search->forms.count > MAX_FORMS_SHOWN)
		EQL_SAY(explainer, ", or one of %d more", search->forms.count - MAX_FORMS_SHOWN);
}

/* Leaves out the order that follows from the rest. */
static void
explain_order(EqlExplainer *explainer, const EqlSearch *search, int name)
{
	uint64_t next = search->sources[name].later;

	EQL_EACH_BIT(later, search->sources[name].later)
		next &= ~search->sources[later].later;
	if (next == 0)
		return;
	eql_begin_step(explainer, "Order");
	eql_say_source(explainer, name);
	EQL_SAY(explainer, " before ");
	say_names(explainer, next, " and ");
}

static void
explain_wait(EqlExplainer *explainer, EqlTime wait, const char *where)
{
	if (wait == 0)
		return;
	eql_begin_step(explainer, "Wait");
	eql_say_duration(explainer, wait);
	EQL_SAY(explainer, " %s", where);
}

static void
explain_entry(EqlExplainer *explainer, const EqlSearchSource *details, int source)
{
	if (details->unique.count > 0)
	{
		eql_begin_step(explainer, "Unique");
		eql_say_exprs(explainer, &details->unique);
	}
	if (details->guard)
	{
		eql_begin_step(explainer, "Keep");
		eql_say_source(explainer, source);
		EQL_SAY(explainer, " only where ");
		eql_say_expr(explainer, details->guard);
	}
}

static void
say_range(EqlExplainer *explainer, const EqlSearchRange *range)
{
	EQL_SAY(explainer, ", over %s", range->leading ? "the first wait, " : "");
	say_names(explainer, range->names, ", ");
	if (range->trailing)
		EQL_SAY(explainer, "%sthe last wait", range->names ? ", " : "");
}

static void
explain_blocker(EqlExplainer *explainer, const EqlSearchBlocker *blocker)
{
	eql_begin_step(explainer, "Without");
	eql_say_source(explainer, blocker->source);
	if (blocker->conditions.count > 0)
	{
		EQL_SAY(explainer, " where ");
		eql_say_expr(explainer, eql_expr_join(explainer->heap, &blocker->conditions));
	}
	say_range(explainer, &blocker->range);
}

void
eql_explain_search(EqlExplainer *explainer)
{
	const EqlSearch *search = explainer->query->search;

	for (int source = 0; source < explainer->query->sources.count; source++)
		explain_entry(explainer, &search->sources[source], source);
	eql_begin_step(explainer, "Search");
	EQL_SAY(explainer, "for %s of ", search->every ? "all matches" : "the most recent match");
	say_forms(explainer, search);
	for (int name = 0; name < search->nnames; name++)
		explain_order(explainer, search, name);
	explain_wait(explainer, search->leading_wait, "before the first event");
	explain_wait(explainer, search->trailing_wait, "after the last event");
	EQL_EACH(test, search->tests)
	{
		eql_begin_step(explainer, "Where");
		eql_say_expr(explainer, test->condition);
	}
	EQL_EACH(span, search->spans)
	{
		eql_begin_step(explainer, "Within");
		eql_say_duration(explainer, span->limit);
		say_range(explainer, &span->range);
	}
	EQL_EACH(blocker, search->blockers)
		explain_blocker(explainer, blocker);
}
