/*
 * steps.c
 *	  One query as the steps that an event takes through it, and what bounds its memory.
 */
#include "lang/explain/explain.h"

#include <inttypes.h>

static void
say_schedule(EqlExplainer *explainer, const EqlSchedule *schedule)
{
	eql_say_duration(explainer, schedule->period);
	if (schedule->offset)
		EQL_SAY(explainer, " from %02d:%02d", (int) (schedule->offset / EQL_HOUR),
				(int) (schedule->offset % EQL_HOUR / EQL_MINUTE));
	if (schedule->alignment != EQL_ALIGN_EPOCH)
		EQL_SAY(explainer, " on the local clock");
}

static void
say_window(EqlExplainer *explainer, const EqlWindow *window)
{
	EQL_SAY(explainer, "%s",
			window->kind == EQL_WINDOW_SLIDING ? "the last "
			: window->kind == EQL_WINDOW_BATCH ? "batches of "
											   : "sessions that end after a gap of ");
	if (window->length)
		EQL_SAY(explainer, "%" PRId64 " event%s%s", window->length, window->length == 1 ? "" : "s",
				window->duration ? " of the last " : "");
	if (window->duration)
		eql_say_duration(explainer, window->duration);
	if (window->schedule.period)
		say_schedule(explainer, &window->schedule);
	if (window->keys.count > 0)
	{
		EQL_SAY(explainer, ", for each ");
		eql_say_exprs(explainer, &window->keys);
	}
}

static void
explain_condition(EqlExplainer *explainer, const char *label, const EqlExpr *condition)
{
	if (condition == NULL)
		return;
	eql_begin_step(explainer, label);
	eql_say_expr(explainer, condition);
}

static void
explain_list(EqlExplainer *explainer, const char *label, const EqlExprs *list)
{
	if (list->count == 0)
		return;
	eql_begin_step(explainer, label);
	eql_say_exprs(explainer, list);
}

static void
explain_source(EqlExplainer *explainer, const EqlSource *source)
{
	eql_begin_step(explainer, "Read");
	explainer->steps.items[explainer->steps.count - 1].input = source->stream;
	EQL_SAY(explainer, "%s", source->stream->name);
	if (source->name && explainer->query->sources.count > 1)
		EQL_SAY(explainer, " as %s", source->name);
	if (source->filter)
	{
		EQL_SAY(explainer, " where ");
		eql_say_expr(explainer, source->filter);
	}
	if (source->window.kind != EQL_WINDOW_NONE)
	{
		EQL_SAY(explainer, ", keeping ");
		say_window(explainer, &source->window);
	}
}

static void
explain_lookup(EqlExplainer *explainer, const EqlLookup *lookup)
{
	eql_begin_step(explainer, "Look up");
	EQL_SAY(explainer, "%s", explainer->plan->tables.items[lookup->table].name);
	EQL_SAY(explainer, "%s", lookup->keys.count ? " by " : ", trying every row");
	eql_say_exprs(explainer, &lookup->keys);
	if (lookup->on)
	{
		EQL_SAY(explainer, " where ");
		eql_say_expr(explainer, lookup->on);
	}
	EQL_SAY(explainer, "%s", lookup->outer ? ", keeping events that find none" : "");
	explain_condition(explainer, "Filter", lookup->filter);
}

static void
explain_order(EqlExplainer *explainer, const EqlQuery *query)
{
	EQL_EACH(order, query->order_by)
	{
		if (order == query->order_by.items)
			eql_begin_step(explainer, "Order by");
		else
			EQL_SAY(explainer, ", ");
		eql_say_expr(explainer, order->key);
		EQL_SAY(explainer, "%s", order->descending ? " DESC" : "");
	}
	if (query->limit)
	{
		eql_begin_step(explainer, "Limit");
		EQL_SAY(explainer, "%" PRId64, query->limit);
	}
}

static const char *
cause_of_rows(const EqlQuery *query)
{
	if (query->matcher == EQL_MATCH_ALARM)
		return "change";
	return query->matcher == EQL_MATCH_EVENT ? "event" : "match";
}

static void
explain_emission(EqlExplainer *explainer, const EqlQuery *query)
{
	static const char *const throttles[] = {
		[EQL_THROTTLE_FIRST] = "only the first",
		[EQL_THROTTLE_LAST] = "only the last",
		[EQL_THROTTLE_ALL] = "held until the end",
		[EQL_THROTTLE_SNAPSHOT] = "as of the end",
	};
	bool batched = query->window.kind >= EQL_WINDOW_BATCH;
	bool grouped = query->group_by.count > 0;

	eql_begin_step(explainer, "Emit");
	if (query->shape == EQL_SHAPE_EVENTS)
		EQL_SAY(explainer, "a row for each %s", cause_of_rows(query));
	else if (batched || query->throttle)
		EQL_SAY(explainer, "a row%s", grouped ? " for each group" : "");
	else if (query->limit && query->order_by.count > 0)
		EQL_SAY(explainer, "the whole top %" PRId64 " whenever it changes", query->limit);
	else if (grouped)
		EQL_SAY(explainer, "a row for each group that gains or loses an event");
	else
		EQL_SAY(explainer, "a row whenever an event arrives or leaves");
	EQL_SAY(explainer, "%s", batched ? ", when its batch ends" : "");
	if (query->throttle)
	{
		EQL_SAY(explainer, ", %s of every ", throttles[query->throttle]);
		say_schedule(explainer, &query->period);
	}
	EQL_PUSH(explainer->heap, explainer->outputs, query->output);
}

/* What an action, and the procedures that it calls, write to. */
typedef struct Effects
{
	bool *outputs, *tables, *procedures;
	bool partitions;
} Effects;

static void
find_effects(const EqlExplainer *explainer, const EqlExpr *expr, Effects *effects)
{
	if (!(expr->reads & EQL_READS_PROCEDURE))
		return;
	eql_tick(explainer->heap->host);
	if (expr->op == EQL_OP_EMIT)
		effects->outputs[expr->index] = true;
	else if (expr->op == EQL_OP_CALL)
		effects->procedures[expr->index] = true;
	else if (expr->op >= EQL_OP_STORE && expr->op <= EQL_OP_CLEAR)
		effects->tables[expr->index] = true;
	else if (expr->op == EQL_OP_START)
		effects->partitions = true;
	for (int i = 0; i < expr->nargs; i++)
		find_effects(explainer, expr->args[i], effects);
}

static void
explain_table(EqlExplainer *explainer, const EqlTable *table)
{
	eql_begin_step(explainer, "Keep");
	EQL_SAY(explainer, "\"%s\"", table->name);
	if (table->max_keys && table->only_keys.count == 0)
		EQL_SAY(explainer, ", for at most %" PRId64 " keys", table->max_keys);
}

static void
explain_action(EqlExplainer *explainer, const EqlExpr *action)
{
	const EqlPlan *plan = explainer->plan;
	Effects effects = {.outputs = EQL_NEW_ARRAY(explainer->heap, bool, plan->outputs.count + 1),
					   .tables = EQL_NEW_ARRAY(explainer->heap, bool, plan->tables.count + 1),
					   .procedures =
						   EQL_NEW_ARRAY(explainer->heap, bool, plan->procedures.count + 1)};

	find_effects(explainer, action, &effects);
	for (int i = plan->procedures.count - 1; i >= 0; i--)
		if (effects.procedures[i])
			find_effects(explainer, plan->procedures.items[i].body, &effects);

	for (int i = 0; i < plan->tables.count; i++)
		if (effects.tables[i])
			explain_table(explainer, &plan->tables.items[i]);
	for (int i = 0; i < plan->outputs.count; i++)
		if (effects.outputs[i])
			EQL_PUSH(explainer->heap, explainer->outputs, i);
	if (effects.partitions || explainer->outputs.count > 0)
	{
		eql_begin_step(explainer, "Run");
		EQL_SAY(explainer, "%s",
				effects.partitions ? "a copy of the rule for each asset of its category"
								   : "the block");
	}
}

/* A window keeps its events only if something will look at them again. */
static bool
holds_events(const EqlQuery *query)
{
	if (query->matcher == EQL_MATCH_SEARCH || query->window.kind == EQL_WINDOW_NONE)
		return false;
	if (query->window.kind != EQL_WINDOW_SLIDING)
		return query->shape == EQL_SHAPE_EVENTS || query->previous.count > 0;
	return query->aggregates.count > 0 || query->previous.count > 0 ||
		   query->shape == EQL_SHAPE_GROUPS || query->throttle == EQL_THROTTLE_SNAPSHOT;
}

static bool
holds_values(const EqlQuery *query)
{
	EQL_EACH(aggregate, query->aggregates)
		if (aggregate->distinct || aggregate->kind == EQL_AGG_PERCENTILE)
			return query->matcher != EQL_MATCH_SEARCH;
	return false;
}

static void
say_held(EqlExplainer *explainer, bool *any, const char *what)
{
	EQL_SAY(explainer, "%s%s", *any ? "; " : "", what);
	*any = true;
}

static void
explain_memory(EqlExplainer *explainer, const EqlBlock *block, const EqlQuery *query)
{
	const EqlWindow *window = &query->window;
	bool endless = window->kind == EQL_WINDOW_NONE && query->matcher != EQL_MATCH_JOIN;
	bool keeps_keys = window->keys.count > 0 && !window->duration && !window->schedule.period;

	eql_begin_step(explainer, "Memory");

	bool any = eql_say_matcher_memory(explainer);

	if (holds_events(query))
	{
		say_held(explainer, &any, "the events in the window");
		EQL_SAY(explainer, "%s", keeps_keys ? " of each key that has been seen" : "");
	}
	else if (holds_values(query))
		say_held(explainer, &any,
				 endless ? "all values so far, which nothing bounds" : "the values in the window");
	if (query->group_by.count > 0)
	{
		say_held(explainer, &any, "an entry for each group");
		EQL_SAY(explainer, "%s",
				endless || query->keeps_groups ? " that has been seen" : " in the window");
	}
	if (query->throttle == EQL_THROTTLE_ALL)
		say_held(explainer, &any, "the rows of one period");
	if (query->lookups.count > 0)
		say_held(explainer, &any, "a copy of each table");
	if (!any)
		EQL_SAY(explainer, "constant");
	if (block->key_types.count > 0)
		EQL_SAY(explainer, ", in each partition");
}

static void
explain_block(EqlExplainer *explainer, const EqlBlock *block)
{
	EQL_EACH(partitioning, block->partitionings)
	{
		EqlSource source = {.stream = partitioning->stream};
		EqlQuery alone = {.sources = {&source, 1, 1}};
		const EqlQuery *query = explainer->query;

		explainer->query = &alone;
		eql_begin_step(explainer, "Partition");
		EQL_SAY(explainer, "%s by ", source.stream->name);
		eql_say_exprs(explainer, &partitioning->keys);
		explainer->query = query;
	}
	if (block->hours.days)
	{
		eql_begin_step(explainer, "Hours");
		EQL_SAY(explainer, "working days, %02d:00 to %02d:00",
				(int) (block->hours.start / EQL_HOUR), (int) (block->hours.end / EQL_HOUR));
	}
}

EqlExplainer
eql_explain_query(EqlHeap *heap, const EqlPlan *plan, const EqlBlock *block, const EqlQuery *query)
{
	EqlExplainer explainer = {.heap = heap, .plan = plan, .query = query};

	for (int i = 0; i < query->sources.count - query->lookups.count; i++)
		explain_source(&explainer, &query->sources.items[i]);
	explain_block(&explainer, block);
	eql_explain_matcher(&explainer);
	explain_condition(&explainer, "Filter", query->match_filter);
	EQL_EACH(lookup, query->lookups)
		explain_lookup(&explainer, lookup);
	if (query->window.kind != EQL_WINDOW_NONE && query->matcher != EQL_MATCH_SEARCH)
	{
		eql_begin_step(&explainer, "Window");
		say_window(&explainer, &query->window);
	}
	if (query->matcher != EQL_MATCH_JOIN)
		explain_condition(&explainer, "Filter", query->where);
	explain_list(&explainer, "Group by", &query->group_by);
	explain_condition(&explainer, "Having", query->having);
	explain_list(&explainer, query->distinct ? "Distinct" : "Select", &query->select);
	explain_order(&explainer, query);
	if (query->action)
		explain_action(&explainer, query->action);
	else
		explain_emission(&explainer, query);
	if (!query->action || query->matcher != EQL_MATCH_EVENT || holds_events(query))
		explain_memory(&explainer, block, query);
	return explainer;
}
