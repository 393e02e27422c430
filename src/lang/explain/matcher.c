/*
 * matcher.c
 *	  Any matcher in words: joins, patterns and alarms here, chains and searches in their files.
 */
#include "lang/explain/explain.h"

#include "lang/eql/from.h"

static void
say_timer(EqlExplainer *explainer, const char *kind, const EqlPattern *timer)
{
	EQL_SAY(explainer, "timer:%s(", kind);
	if (timer->computed)
		EQL_SAY(explainer, "a computed time");
	else
		eql_say_duration(explainer, timer->duration);
	EQL_SAY(explainer, ")");
}

/* Every operator inside another has parentheses, which shows how the text was understood. */
static void
say_pattern(EqlExplainer *explainer, const EqlPattern *pattern, bool nested)
{
	static const char *const joiners[] = {
		[EQL_PATTERN_AND] = " and ", [EQL_PATTERN_OR] = " or ", [EQL_PATTERN_FOLLOWED] = " -> "};
	bool bracketed = nested && pattern->operands.count > 0;

	EQL_SAY(explainer, "%s", bracketed ? "(" : "");
	if (pattern->kind == EQL_PATTERN_EVENT)
		eql_say_source(explainer, pattern->source);
	else if (pattern->kind == EQL_PATTERN_INTERVAL)
		say_timer(explainer, "interval", pattern);
	else if (pattern->kind == EQL_PATTERN_EVERY || pattern->kind == EQL_PATTERN_NOT)
		EQL_SAY(explainer, "%s ", pattern->kind == EQL_PATTERN_EVERY ? "every" : "not");
	for (int i = 0; i < pattern->operands.count; i++)
	{
		EQL_SAY(explainer, "%s", i ? joiners[pattern->kind] : "");
		say_pattern(explainer, pattern->operands.items[i], true);
	}
	if (pattern->kind == EQL_PATTERN_WITHIN)
	{
		EQL_SAY(explainer, " where ");
		say_timer(explainer, "within", pattern);
	}
	EQL_SAY(explainer, "%s", bracketed ? ")" : "");
}

static void
explain_change(EqlExplainer *explainer, const char *label, const EqlExpr *condition, EqlTime delay)
{
	eql_begin_step(explainer, label);
	eql_say_expr(explainer, condition);
	if (delay)
	{
		EQL_SAY(explainer, ", held for ");
		eql_say_duration(explainer, delay);
	}
}

static void
explain_alarm(EqlExplainer *explainer, const EqlAlarm *alarm)
{
	eql_begin_step(explainer, "Alarm key");
	eql_say_expr(explainer, alarm->key);
	explain_change(explainer, "Raise", alarm->raise, alarm->on_delay);
	explain_change(explainer, "Clear", alarm->clear, alarm->off_delay);
}

void
eql_explain_matcher(EqlExplainer *explainer)
{
	const EqlQuery *query = explainer->query;

	switch (query->matcher)
	{
		case EQL_MATCH_EVENT:
			break;
		case EQL_MATCH_JOIN:
			eql_begin_step(explainer, "Join");
			if (query->where)
				eql_say_expr(explainer, query->where);
			else
				EQL_SAY(explainer, "every combination");
			break;
		case EQL_MATCH_PATTERN:
			eql_begin_step(explainer, "Pattern");
			say_pattern(explainer, query->pattern, false);
			break;
		case EQL_MATCH_CHAIN:
			eql_explain_chain(explainer, query->chain);
			break;
		case EQL_MATCH_SEARCH:
			eql_explain_search(explainer);
			break;
		case EQL_MATCH_ALARM:
			explain_alarm(explainer, query->alarm);
			break;
	}
}

bool
eql_say_matcher_memory(EqlExplainer *explainer)
{
	const EqlQuery *query = explainer->query;

	switch (query->matcher)
	{
		case EQL_MATCH_EVENT:
			return false;
		case EQL_MATCH_PATTERN:
			EQL_SAY(explainer, "partial matches, %s",
					eql_find_unbounded_step(query->pattern) ? "which nothing bounds"
															: "which the pattern bounds");
			break;
		case EQL_MATCH_CHAIN:
			eql_say_chain_memory(explainer, query->chain);
			break;
		case EQL_MATCH_ALARM:
			EQL_SAY(explainer, "one entry for each key that is raised or about to be");
			break;
		default:
			EQL_SAY(explainer, "the events in the window of each stream");
	}
	return true;
}
