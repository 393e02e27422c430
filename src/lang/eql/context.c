/*
 * context.c
 *	  When an EQL statement looks and when it speaks: the contexts, and the OUTPUT clause.
 */
#include "lang/eql/from.h"

#define MONDAY_TO_FRIDAY 0x3E

typedef struct Context
{
	const char *name;
	EqlTime period; /* 0 for working hours */
} Context;

static const Context contexts[] = {
	{"every_1_minutes", EQL_MINUTE},
	{"every_5_minutes", 5 * EQL_MINUTE},
	{"every_10_minutes", 10 * EQL_MINUTE},
	{"every_30_minutes", 30 * EQL_MINUTE},
	{"every_1_hours", EQL_HOUR},
	{"every_3_hours", 3 * EQL_HOUR},
	{"every_6_hours", 6 * EQL_HOUR},
	{"every_12_hours", 12 * EQL_HOUR},
	{"day_work_time", 0},
};

static EqlTime
period_of(EqlHost *host, const EqlToken *name)
{
	const Context *context = eql_require_entry(
		host, EQL_NAME_TABLE(contexts), name, "context",
		"The contexts are EVERY_n_MINUTES (1, 5, 10, 30), EVERY_n_HOURS (1, 3, 6, 12) and "
		"DAY_WORK_TIME. For another period, use OUTPUT SNAPSHOT EVERY.");

	return context->period;
}

void
eql_resolve_schedule(EqlHost *host, const EqlStatement *statement, EqlBlock *block, EqlQuery *query)
{
	const EqlToken *context = statement->context;

	query->throttle = statement->throttle;
	query->period = statement->period;
	if (context == NULL)
		return;
	if (period_of(host, context) == 0)
	{
		block->hours = (EqlHours){MONDAY_TO_FRIDAY, 9 * EQL_HOUR, 18 * EQL_HOUR};
		return;
	}
	query->throttle = EQL_THROTTLE_SNAPSHOT;
	query->period = (EqlSchedule){.period = period_of(host, context), .alignment = EQL_ALIGN_LOCAL};
	if (statement->output)
		eql_fail(host, EQL_ERROR_INVALID, statement->output->offset,
				 "OUTPUT cannot be combined with context \"%s\", which has its own period",
				 context->text);
}

/* Whether the query has rows to show at any moment: those of a window, or of its groups. */
static bool
has_standing_answer(const EqlQuery *query)
{
	return query->shape == EQL_SHAPE_GROUPS || query->window.kind != EQL_WINDOW_NONE ||
		   query->matcher == EQL_MATCH_JOIN;
}

/* OUTPUT ALL of groups means all the groups, not all their changes. A lone total always reports. */
static bool
reports_every_group(const EqlQuery *query)
{
	if (query->shape != EQL_SHAPE_GROUPS || query->window.kind >= EQL_WINDOW_BATCH)
		return false;
	if (query->group_by.count > 0)
		return query->throttle == EQL_THROTTLE_ALL;
	return query->throttle == EQL_THROTTLE_LAST || query->throttle == EQL_THROTTLE_SNAPSHOT;
}

void
eql_settle_throttle(EqlHost *host, const EqlStatement *statement, EqlQuery *query)
{
	query->keeps_groups = statement->output && reports_every_group(query);
	if (query->keeps_groups)
		query->throttle = EQL_THROTTLE_SNAPSHOT;
	if (query->throttle != EQL_THROTTLE_SNAPSHOT || has_standing_answer(query))
		return;
	if (statement->output)
	{
		eql_hint(host, "Give the stream a window, or use OUTPUT ALL or OUTPUT LAST.");
		eql_fail(host, EQL_ERROR_INVALID, statement->output->offset,
				 "OUTPUT SNAPSHOT of events needs a window");
	}
	query->throttle = EQL_THROTTLE_ALL; /* a context holds the rows until its boundary */
}
