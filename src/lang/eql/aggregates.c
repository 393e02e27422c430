/*
 * aggregates.c
 *	  EQL's functions that read the window: aggregates, earlier events, and the window's bounds.
 */
#include "lang/eql/scope.h"

#include "base/array.h"

typedef enum Operand
{
	OPERAND_ANY,
	OPERAND_ORDERED,
	OPERAND_NUMBER,
	OPERAND_FLOAT,
	OPERAND_CONDITION, /* becomes 1 or 0 */
} Operand;

typedef struct Aggregate
{
	const char *name;
	EqlAggregateKind kind;
	int least, most;
	Operand operand;
	bool may_be_distinct;
} Aggregate;

static const Aggregate aggregates[] = {
	{"count", EQL_AGG_COUNT, 1, 1, OPERAND_ANY, true},
	{"sum", EQL_AGG_SUM, 1, 1, OPERAND_NUMBER, true},
	{"avg", EQL_AGG_AVERAGE, 1, 2, OPERAND_FLOAT, true},
	{"min", EQL_AGG_MIN, 1, 1, OPERAND_ORDERED, true},
	{"max", EQL_AGG_MAX, 1, 1, OPERAND_ORDERED, true},
	{"median", EQL_AGG_PERCENTILE, 1, 1, OPERAND_FLOAT, true},
	{"percentile", EQL_AGG_PERCENTILE, 2, 2, OPERAND_FLOAT, true},
	{"stddev", EQL_AGG_STDDEV, 1, 1, OPERAND_FLOAT, true},
	{"variance", EQL_AGG_VARIANCE, 1, 1, OPERAND_FLOAT, true},
	{"wavg", EQL_AGG_WEIGHTED, 2, 2, OPERAND_FLOAT, false},
	{"first", EQL_AGG_NTH, 1, 1, OPERAND_ANY, true},
	{"last", EQL_AGG_NTH, 1, 1, OPERAND_ANY, true},
	{"rate", EQL_AGG_RATE, 1, 1, OPERAND_FLOAT, false},
	{"twa", EQL_AGG_TIME_AVERAGE, 1, 1, OPERAND_FLOAT, false},
	{"duration", EQL_AGG_TIME_INTEGRAL, 1, 1, OPERAND_CONDITION, false},
};

static const char *const previous_functions[] = {"prev", "prevwindow", NULL};
static const char *const bound_functions[] = {"window_start", "window_end", NULL};

static void
check_allowed(const EqlScope *scope, const EqlNode *call, EqlReads reads)
{
	if (scope->allowed & reads)
		return;
	if (reads == EQL_READS_GROUP && strcmp(scope->clause, "WHERE") == 0)
		eql_hint(scope->heap->host, "Test an aggregate in HAVING.");
	eql_fail(scope->heap->host, EQL_ERROR_GROUPING, call->offset, "%s \"%s\" is not allowed in %s",
			 reads == EQL_READS_GROUP ? "aggregate" : "function", call->token->text, scope->clause);
}

static void
check_form(const EqlScope *scope, const EqlNode *call, bool may_be_distinct, int least, int most)
{
	if (call->star || (call->distinct && !may_be_distinct))
		eql_fail(scope->heap->host, EQL_ERROR_INVALID, call->offset, "\"%s\" cannot take %s here",
				 call->token->text, call->star ? "*" : "DISTINCT");
	eql_check_arity(scope->heap->host, call->token, call->args.count, least, most);
}

/* The type of the literal NULL cannot be kept in a window. */
static const EqlExpr *
with_a_type(EqlHeap *heap, const EqlExpr *expr)
{
	return expr->type == EQL_TYPE_NULL ? eql_cast(heap, expr, EQL_TYPE_TEXT) : expr;
}

static const EqlExpr *
one_or_zero(EqlHeap *heap, const EqlExpr *condition)
{
	return EQL_EXPR(heap, EQL_OP_CASE, EQL_TYPE_FLOAT, condition, eql_float_constant(heap, 1),
					EQL_TEST(heap, EQL_OP_NOT, condition), eql_float_constant(heap, 0),
					eql_null_constant(heap, EQL_TYPE_FLOAT));
}

static const EqlExpr *
resolve_operand(const EqlScope *scope, const EqlNode *call, int position, Operand operand)
{
	EqlScope inner = eql_scope_for(scope, "an aggregate", scope->allowed & EQL_READS_PREVIOUS);
	const EqlExpr *value = eql_resolve(&inner, call->args.items[position]);

	if (operand == OPERAND_ANY || (operand == OPERAND_ORDERED && value->type <= EQL_TYPE_TEXT))
		return with_a_type(scope->heap, value);
	if (operand == OPERAND_CONDITION)
		return one_or_zero(scope->heap, eql_coerce(scope, value, EQL_TYPE_BOOL, call->token));
	value = eql_coerce_to_number(scope, value, call->token);
	return operand == OPERAND_FLOAT ? eql_cast(scope->heap, value, EQL_TYPE_FLOAT) : value;
}

static const EqlExpr *
resolve_percent(const EqlScope *scope, const EqlNode *call)
{
	if (call->args.count < 2)
		return eql_float_constant(scope->heap, 50);

	const EqlExpr *percent = resolve_operand(scope, call, 1, OPERAND_FLOAT);
	double value = percent->datum.value.f;

	if (percent->sources || (percent->reads & EQL_READS_PREVIOUS) ||
		(percent->op == EQL_OP_CONSTANT && !(value >= 0 && value <= 100)))
		eql_fail(scope->heap->host, EQL_ERROR_INVALID, call->args.items[1]->offset,
				 "\"%s\" needs a constant or a variable from 0 to 100", call->token->text);
	return percent;
}

static const EqlExpr *
resolve_aggregate(const EqlScope *scope, const EqlNode *call, const Aggregate *known)
{
	EqlAggregate aggregate = {.kind = known->kind, .type = EQL_TYPE_INT};

	check_allowed(scope, call, EQL_READS_GROUP);
	if (known->kind == EQL_AGG_COUNT && call->args.count == 0)
		return eql_add_aggregate(scope->heap, scope->query, aggregate, call->offset);
	if (known->kind == EQL_AGG_AVERAGE && call->args.count == 2)
		aggregate.kind = EQL_AGG_WEIGHTED;
	check_form(scope, call, known->may_be_distinct && aggregate.kind != EQL_AGG_WEIGHTED,
			   known->least, known->most);

	/* DISTINCT changes nothing in an aggregate that picks one value. */
	aggregate.distinct =
		call->distinct && known->operand != OPERAND_ORDERED && known->kind != EQL_AGG_NTH;
	aggregate.nargs = aggregate.kind == EQL_AGG_WEIGHTED ? 2 : 1;
	for (int i = 0; i < aggregate.nargs; i++)
		aggregate.args[i] = resolve_operand(scope, call, i, known->operand);
	if (known->kind != EQL_AGG_COUNT)
		aggregate.type = aggregate.args[0]->type;
	if (known->kind == EQL_AGG_PERCENTILE)
		aggregate.parameter = resolve_percent(scope, call);
	if (known->kind == EQL_AGG_NTH)
		aggregate.parameter =
			eql_int_constant(scope->heap, eql_token_is(call->token, "last") ? -1 : 0);
	return eql_add_aggregate(scope->heap, scope->query, aggregate, call->offset);
}

static void
check_window(const EqlScope *scope, const EqlNode *call)
{
	if (scope->query->matcher == EQL_MATCH_JOIN)
		eql_fail(scope->heap->host, EQL_ERROR_UNSUPPORTED, call->offset,
				 "\"%s\" cannot be used in a join, which has several windows", call->token->text);
	if (scope->query->window.kind != EQL_WINDOW_NONE)
		return;
	eql_hint(scope->heap->host, "Give the stream one, as in Point.win:time(1 min).");
	eql_fail(scope->heap->host, EQL_ERROR_INVALID, call->offset, "\"%s\" needs a window",
			 call->token->text);
}

static const EqlExpr *
resolve_distance(const EqlScope *scope, const EqlNode *call)
{
	if (call->args.count < 2)
		return eql_int_constant(scope->heap, 1);

	const EqlExpr *distance =
		eql_coerce(scope, eql_resolve(scope, call->args.items[0]), EQL_TYPE_INT, call->token);

	if (distance->op == EQL_OP_CONSTANT && distance->datum.value.i < 0)
		eql_fail(scope->heap->host, EQL_ERROR_INVALID, distance->offset,
				 "\"%s\" cannot look a negative number of events back", call->token->text);
	return distance;
}

/* prev([n,] x) and prevwindow(x) */
static const EqlExpr *
resolve_previous(const EqlScope *scope, const EqlNode *call)
{
	EqlScope inner = eql_scope_for(scope, call->token->name, 0);
	bool all = eql_token_is(call->token, "prevwindow");

	check_allowed(scope, call, EQL_READS_PREVIOUS);
	check_window(scope, call);
	check_form(scope, call, false, 1, all ? 1 : 2);

	const EqlExpr *distance = resolve_distance(&inner, call);
	const EqlExpr *value =
		with_a_type(scope->heap, eql_resolve(&inner, call->args.items[call->args.count - 1]));

	if (all && value->type & EQL_TYPE_ARRAY)
		eql_fail(scope->heap->host, EQL_ERROR_TYPE, value->offset, "\"%s\" cannot collect type %s",
				 call->token->text, eql_type_name(value->type));
	return eql_expr(scope->heap,
					(EqlExpr){.op = all ? EQL_OP_PREVIOUS_ALL : EQL_OP_PREVIOUS,
							  .type = all ? eql_array_of(value->type) : value->type,
							  .index = eql_intern_expr(scope->heap, &scope->query->previous, value,
													   "values for prev"),
							  .nargs = all ? 0 : 1,
							  .args = &distance});
}

static const EqlExpr *
resolve_bound(const EqlScope *scope, const EqlNode *call)
{
	bool start = eql_token_is(call->token, "window_start");

	check_allowed(scope, call, EQL_READS_BOUNDS);
	if (scope->query->throttle == EQL_THROTTLE_NONE)
		check_window(scope, call);
	check_form(scope, call, false, 0, 0);
	return eql_reference(scope->heap, start ? EQL_OP_WINDOW_START : EQL_OP_WINDOW_END,
						 EQL_TYPE_TIME, 0);
}

const EqlExpr *
eql_resolve_window_call(const EqlScope *scope, const EqlNode *call)
{
	if (eql_token_is_any(call->token, previous_functions))
		return resolve_previous(scope, call);
	if (eql_token_is_any(call->token, bound_functions))
		return resolve_bound(scope, call);
	for (const Aggregate *known = aggregates; known < aggregates + EQL_LENGTH(aggregates); known++)
	{
		/* With several arguments, min and max are plain functions. */
		if (eql_token_is(call->token, known->name) &&
			(known->operand != OPERAND_ORDERED || call->args.count < 2))
			return resolve_aggregate(scope, call, known);
	}
	return NULL;
}

void
eql_suggest_window_functions(EqlSuggestion *suggestion)
{
	for (int i = 0; i < EQL_LENGTH(aggregates); i++)
		eql_suggest(suggestion, aggregates[i].name);
	for (const char *const *name = previous_functions; *name; name++)
		eql_suggest(suggestion, *name);
	for (const char *const *name = bound_functions; *name; name++)
		eql_suggest(suggestion, *name);
}
