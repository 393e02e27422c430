/*
 * query.c
 *	  Putting a query's operators together, from its output back to its matcher.
 */
#include "engine/block.h"
#include "engine/outlet.h"
#include "engine/select/select.h"
#include "engine/table.h"

typedef struct MatchFilter
{
	EqlFrame *frame;
	const EqlCode *condition;
	EqlStage next;
} MatchFilter;

static void
filter_match(void *context)
{
	const MatchFilter *filter = context;

	if (eql_holds(filter->condition, filter->frame))
		filter->next.take(filter->next.context);
}

void
eql_filter_matches(EqlRunner *runner, const EqlExpr *condition)
{
	if (condition == NULL)
		return;

	MatchFilter *filter = EQL_NEW(runner->heap, MatchFilter);

	*filter = (MatchFilter){&runner->frame, eql_code(runner, condition), runner->first_stage};
	runner->first_stage = (EqlStage){filter_match, filter};
}

static void
make_layouts(EqlRunner *runner)
{
	const EqlQuery *query = runner->query;

	EQL_EACH(lookup, query->lookups)
		runner->layouts[lookup->source] = eql_table_layout(runner->rule, lookup->table);
	for (int i = 0; i < query->sources.count; i++)
	{
		const EqlStream *stream = query->sources.items[i].stream;

		for (int j = 0; j < i && runner->layouts[i] == NULL; j++)
			if (runner->layouts[j]->stream->id == stream->id)
				runner->layouts[i] = runner->layouts[j];
		if (runner->layouts[i] == NULL)
		{
			runner->layouts[i] = EQL_NEW(runner->heap, EqlLayout);
			runner->layouts[i]->stream = stream;
		}
	}
}

static void
build_query(EqlRunner *runner)
{
	static void (*const builders[])(EqlRunner *runner) = {
		[EQL_MATCH_EVENT] = eql_select_listen,   [EQL_MATCH_JOIN] = eql_build_join,
		[EQL_MATCH_PATTERN] = eql_build_pattern, [EQL_MATCH_CHAIN] = eql_build_chain,
		[EQL_MATCH_SEARCH] = eql_build_search,   [EQL_MATCH_ALARM] = eql_build_alarm,
	};
	EqlMatcher matcher = runner->query->matcher;

	make_layouts(runner);
	eql_track_standing_rows(runner);
	if (matcher != EQL_MATCH_ALARM)
		eql_build_select(runner);
	if (matcher != EQL_MATCH_JOIN) /* which has a step of its own behind them */
		eql_build_lookups(runner);
	eql_filter_matches(runner, runner->query->match_filter);
	builders[matcher](runner);
}

EqlRunner *
eql_runner_create(EqlRule *rule, EqlBlockRunner *block, const EqlQuery *query)
{
	EqlRunner *runner = EQL_NEW(rule->heap, EqlRunner);

	runner->rule = runner->frame.rule = rule;
	runner->heap = rule->heap;
	runner->query = query;
	runner->block = block;
	runner->number = EQL_PUSH(rule->heap, rule->runners, runner);
	for (int i = 0; i < EQL_FRAME_SOURCES; i++)
		runner->frame.sources[i] = eql_null_row;
	if (query)
		build_query(runner);
	return runner;
}
