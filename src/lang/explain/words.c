/*
 * words.c
 *	  Durations and expressions as text.
 */
#include "lang/explain/explain.h"

#include <inttypes.h>
#include <limits.h>

#define MAX_LISTED 8        /* operands of one operation */
#define MAX_STEP_BYTES 2000 /* after which a step's expressions are left out */
#define MAX_QUOTED_CHARACTERS 60

/* With a precedence, a spelling is an operator; without, a function. */
static const struct
{
	const char *spelling;
	int precedence;
} operations[] = {
	[EQL_OP_OR] = {"OR", 1},
	[EQL_OP_AND] = {"AND", 2},
	[EQL_OP_EQ] = {"=", 4},
	[EQL_OP_NE] = {"<>", 4},
	[EQL_OP_LT] = {"<", 4},
	[EQL_OP_LE] = {"<=", 4},
	[EQL_OP_GT] = {">", 4},
	[EQL_OP_GE] = {">=", 4},
	[EQL_OP_SAME] = {"IS", 4},
	[EQL_OP_LIKE] = {"LIKE", 4},
	[EQL_OP_REGEXP] = {"REGEXP", 4},
	[EQL_OP_ADD] = {"+", 5},
	[EQL_OP_SUBTRACT] = {"-", 5},
	[EQL_OP_MULTIPLY] = {"*", 6},
	[EQL_OP_DIVIDE] = {"/", 6},
	[EQL_OP_MODULO] = {"%", 6},
	[EQL_OP_NOW] = {"current_timestamp"},
	[EQL_OP_PARTITION_KEY] = {"partition_key"},
	[EQL_OP_WINDOW_START] = {"window_start"},
	[EQL_OP_WINDOW_END] = {"window_end"},
	[EQL_OP_NOT] = {"NOT "},
	[EQL_OP_COALESCE] = {"coalesce"},
	[EQL_OP_NAN_AS_NULL] = {"nan_as_null"},
	[EQL_OP_NEGATE] = {"-"},
	[EQL_OP_ABS] = {"abs"},
	[EQL_OP_LEAST] = {"min"},
	[EQL_OP_GREATEST] = {"max"},
	[EQL_OP_FLOOR] = {"floor"},
	[EQL_OP_CEIL] = {"ceil"},
	[EQL_OP_ROUND] = {"round"},
	[EQL_OP_ROUND_EVEN] = {"round"},
	[EQL_OP_SQRT] = {"sqrt"},
	[EQL_OP_POWER] = {"pow"},
	[EQL_OP_EXP] = {"exp"},
	[EQL_OP_LN] = {"ln"},
	[EQL_OP_LOG10] = {"log10"},
	[EQL_OP_FORMAT_FIXED] = {"formatFixed"},
	[EQL_OP_JSON_OBJECT] = {"json_object"},
	[EQL_OP_LENGTH] = {"length"},
	[EQL_OP_UPPER] = {"upper"},
	[EQL_OP_LOWER] = {"lower"},
	[EQL_OP_TRIM_LEFT] = {"ltrim"},
	[EQL_OP_TRIM_RIGHT] = {"rtrim"},
	[EQL_OP_CONCAT] = {"concat"},
	[EQL_OP_SUBSTRING] = {"substring"},
	[EQL_OP_SLICE] = {"substring"},
	[EQL_OP_FIND] = {"find"},
	[EQL_OP_REPLACE] = {"replace"},
	[EQL_OP_HOUR] = {"hour_of_day"},
	[EQL_OP_MINUTE] = {"minute_of_hour"},
	[EQL_OP_DAY_OF_WEEK] = {"day_of_week"},
	[EQL_OP_DAY_OF_MONTH] = {"dayofmonth"},
	[EQL_OP_DATE] = {"date"},
	[EQL_OP_LOCAL] = {"local"},
	[EQL_OP_CALL] = {"action"},
};

#define PRECEDENCE_OF_TESTS 4

static const char *const aggregate_names[] = {
	[EQL_AGG_COUNT] = "count",
	[EQL_AGG_SUM] = "sum",
	[EQL_AGG_AVERAGE] = "avg",
	[EQL_AGG_MIN] = "min",
	[EQL_AGG_MAX] = "max",
	[EQL_AGG_VARIANCE] = "variance",
	[EQL_AGG_STDDEV] = "stddev",
	[EQL_AGG_STDDEV_POPULATION] = "stddev_pop",
	[EQL_AGG_WEIGHTED] = "wavg",
	[EQL_AGG_PERCENTILE] = "percentile",
	[EQL_AGG_NEAREST_RANK] = "percentile",
	[EQL_AGG_NTH] = "nth",
	[EQL_AGG_RATE] = "rate",
	[EQL_AGG_TIME_AVERAGE] = "twa",
	[EQL_AGG_TIME_INTEGRAL] = "time_integral",
};

static void say(EqlExplainer *explainer, const EqlExpr *expr, int least_precedence);

void
eql_begin_step(EqlExplainer *explainer, const char *label)
{
	EQL_PUSH(explainer->heap, explainer->steps, (EqlStep){.label = label});
}

void
eql_say_duration(EqlExplainer *explainer, EqlTime duration)
{
	static const struct
	{
		const char *name;
		EqlTime length;
	} units[] = {{"day", EQL_DAY}, {"hour", EQL_HOUR}, {"min", EQL_MINUTE}};

	for (int i = 0; i < EQL_LENGTH(units); i++)
		if (duration > 0 && duration % units[i].length == 0)
		{
			EQL_SAY(explainer, "%" PRId64 " %s", duration / units[i].length, units[i].name);
			return;
		}
	EQL_SAY(explainer, "%.15g sec", (double) duration / EQL_SECOND);
}

void
eql_say_source(EqlExplainer *explainer, int source)
{
	EQL_SAY(explainer, "%s", eql_source_name(explainer->query, source));
}

static void
say_quoted(EqlExplainer *explainer, EqlText text)
{
	size_t shown = eql_text_offset(text, MAX_QUOTED_CHARACTERS);

	EQL_SAY(explainer, "'");
	for (size_t i = 0; i < shown; i++)
	{
		char c = text.bytes[i];

		EQL_SAY(explainer, "%s%c", c == '\'' || c == '\\' || c == '\n' ? "\\" : "",
				c == '\n' ? 'n' : c);
	}
	EQL_SAY(explainer, "%s'", shown < text.length ? "..." : "");
}

static void
say_constant(EqlExplainer *explainer, const EqlExpr *constant)
{
	EqlValue value = constant->datum.value;

	if (eql_is_null(value))
		EQL_SAY(explainer, "NULL");
	else if (constant->type == EQL_TYPE_BOOL)
		EQL_SAY(explainer, "%s", value.i ? "true" : "false");
	else if (constant->type == EQL_TYPE_INT)
		EQL_SAY(explainer, "%" PRId64, value.i);
	else if (constant->type == EQL_TYPE_FLOAT)
		EQL_SAY(explainer, "%.15g", value.f);
	else if (constant->type == EQL_TYPE_TEXT)
		say_quoted(explainer, eql_datum_text(constant->datum));
	else
		EQL_SAY(explainer, "a %s", eql_type_name(constant->type));
}

static void
say_event(EqlExplainer *explainer, const EqlExpr *expr)
{
	const EqlQuery *query = explainer->query;
	bool is_column = expr->op != EQL_OP_BOUND && expr->op != EQL_OP_COUNTED;

	if (!is_column)
		EQL_SAY(explainer, "%s(", expr->op == EQL_OP_BOUND ? "present" : "count");
	if (!is_column || query->sources.count > 1)
		eql_say_source(explainer, expr->source);
	if (expr->op == EQL_OP_NTH)
		EQL_SAY(explainer, "[%d]", expr->detail);
	if (is_column)
		EQL_SAY(explainer, "%s%s", query->sources.count > 1 ? "." : "",
				query->sources.items[expr->source].stream->columns[expr->index].name);
	else
		EQL_SAY(explainer, ")");
}

static void
say_list(EqlExplainer *explainer, const EqlExpr *const *items, int count, int most)
{
	for (int i = 0; i < EQL_MIN(count, most); i++)
	{
		EQL_SAY(explainer, "%s", i ? ", " : "");
		say(explainer, items[i], 0);
	}
	if (count > most)
		EQL_SAY(explainer, " and %d more", count - most);
}

static void
say_call(EqlExplainer *explainer, const char *name, const EqlExpr *const *args, int nargs)
{
	EQL_SAY(explainer, "%s(", name);
	say_list(explainer, args, nargs, MAX_LISTED);
	EQL_SAY(explainer, ")");
}

static void
say_aggregate(EqlExplainer *explainer, const EqlAggregate *aggregate)
{
	const EqlExpr *parameter = aggregate->parameter;
	const char *name = aggregate_names[aggregate->kind];

	if (aggregate->kind == EQL_AGG_NTH && parameter->op == EQL_OP_CONSTANT &&
		(parameter->datum.value.i == 0 || parameter->datum.value.i == -1))
	{
		name = parameter->datum.value.i ? "last" : "first";
		parameter = NULL;
	}
	EQL_SAY(explainer, "%s(%s%s", name, aggregate->distinct ? "DISTINCT " : "",
			aggregate->nargs ? "" : "*");
	say_list(explainer, aggregate->args, aggregate->nargs, MAX_LISTED);
	if (parameter)
	{
		EQL_SAY(explainer, ", ");
		say(explainer, parameter, 0);
	}
	EQL_SAY(explainer, ")");
}

static void
say_previous(EqlExplainer *explainer, const EqlExpr *expr)
{
	const EqlExpr *kept = explainer->query->previous.items[expr->index];

	if (expr->op == EQL_OP_PREVIOUS_ALL)
		say_call(explainer, "prevwindow", &kept, 1);
	else
		say_call(explainer, "prev", (const EqlExpr *[]){expr->args[0], kept}, 2);
}

static void
say_case(EqlExplainer *explainer, const EqlExpr *expr)
{
	EQL_SAY(explainer, "CASE");
	for (int i = 0; i < expr->nargs; i++)
	{
		if (i >= MAX_LISTED && i < expr->nargs - 1)
		{
			EQL_SAY(explainer, "%s", i == MAX_LISTED ? " ..." : "");
			continue;
		}
		EQL_SAY(explainer, " %s ", i == expr->nargs - 1 ? "ELSE" : i % 2 ? "THEN" : "WHEN");
		say(explainer, expr->args[i], 0);
	}
	EQL_SAY(explainer, " END");
}

static void
say_table(EqlExplainer *explainer, const EqlExpr *expr)
{
	const EqlTable *table = &explainer->plan->tables.items[expr->index];

	say_call(explainer, eql_printf(explainer->heap, "\"%s\"", table->name), expr->args,
			 table->nkeys);
}

static void
say_infix(EqlExplainer *explainer, const EqlExpr *expr, int precedence)
{
	say(explainer, expr->args[0], precedence + (precedence == PRECEDENCE_OF_TESTS));
	if (expr->op == EQL_OP_IS_NULL)
		EQL_SAY(explainer, " IS NULL");
	else if (expr->op == EQL_OP_IN)
		say_call(explainer, " IN ", expr->args + 1, expr->nargs - 1);
	else
		for (int i = 1; i < EQL_MIN(expr->nargs, MAX_LISTED + 1); i++)
		{
			EQL_SAY(explainer, " %s ", operations[expr->op].spelling);
			if (i < MAX_LISTED)
				say(explainer, expr->args[i], precedence + 1);
			else
				EQL_SAY(explainer, "%d more", expr->nargs - i);
		}
}

static void
say_operation(EqlExplainer *explainer, const EqlExpr *expr, int least_precedence)
{
	bool known = (int) expr->op < EQL_LENGTH(operations) && operations[expr->op].spelling;
	bool is_test = expr->op == EQL_OP_IS_NULL || expr->op == EQL_OP_IN;
	int precedence = is_test ? PRECEDENCE_OF_TESTS : known ? operations[expr->op].precedence : 0;

	if (precedence == 0)
	{
		say_call(explainer, known ? operations[expr->op].spelling : "do", expr->args, expr->nargs);
		return;
	}
	EQL_SAY(explainer, "%s", precedence < least_precedence ? "(" : "");
	say_infix(explainer, expr, precedence);
	EQL_SAY(explainer, "%s", precedence < least_precedence ? ")" : "");
}

/* In parentheses, if it binds more loosely than the least precedence. */
static void
say(EqlExplainer *explainer, const EqlExpr *expr, int least_precedence)
{
	const EqlQuery *query = explainer->query;

	eql_tick(explainer->heap->host);
	if (explainer->steps.items[explainer->steps.count - 1].text.count > MAX_STEP_BYTES)
		EQL_SAY(explainer, "...");
	else if (expr->op == EQL_OP_CONSTANT)
		say_constant(explainer, expr);
	else if (expr->op == EQL_OP_VARIABLE)
		EQL_SAY(explainer, "%s", explainer->plan->variables.items[expr->index].name);
	else if (eql_op_reads_event(expr->op))
		say_event(explainer, expr);
	else if (expr->op == EQL_OP_GROUP_KEY)
		say(explainer, query->group_by.items[expr->index], least_precedence);
	else if (expr->op == EQL_OP_AGGREGATE)
		say_aggregate(explainer, &query->aggregates.items[expr->index]);
	else if (expr->op == EQL_OP_PREVIOUS || expr->op == EQL_OP_PREVIOUS_ALL)
		say_previous(explainer, expr);
	else if (expr->op == EQL_OP_CASE)
		say_case(explainer, expr);
	else if (expr->op == EQL_OP_CAST || expr->op == EQL_OP_IS_TRUE)
		say(explainer, expr->args[0], least_precedence);
	else if (expr->op == EQL_OP_LOOKUP || expr->op == EQL_OP_ANY)
		say_table(explainer, expr);
	else if (expr->op == EQL_OP_JSON_MEMBER)
	{
		say(explainer, expr->args[0], INT_MAX);
		say_call(explainer, "", expr->args + 1, 1);
	}
	else
		say_operation(explainer, expr, least_precedence);
}

void
eql_say_expr(EqlExplainer *explainer, const EqlExpr *expr)
{
	say(explainer, expr, 0);
}

void
eql_say_exprs(EqlExplainer *explainer, const EqlExprs *exprs)
{
	say_list(explainer, exprs->items, exprs->count, INT_MAX);
}
