/*
 * aggregates.c
 *	  EQL's functions that read the window: aggregates, earlier events, and the window's bounds.
 */
#include "lang/eql/scope.h"

#include "base/array.h"

typedef struct Aggregate
{
	const char *name;
	EqlAggregateKind kind;
	int least, most;
	bool may_be_distinct;
} Aggregate;

static const Aggregate aggregates[] = {
	{"count", EQL_AGG_COUNT, 1, 1, true},
	{"sum", EQL_AGG_SUM, 1, 1, true},
	{"avg", EQL_AGG_AVERAGE, 1, 2, true},
	{"min", EQL_AGG_MIN, 1, 1, true},
	{"max", EQL_AGG_MAX, 1, 1, true},
	{"median", EQL_AGG_PERCENTILE, 1, 1, true},
	{"percentile", EQL_AGG_PERCENTILE, 2, 2, true},
	{"stddev", EQL_AGG_STDDEV, 1, 1, true},
	{"variance", EQL_AGG_VARIANCE, 1, 1, true},
	{"wavg", EQL_AGG_WEIGHTED, 2, 2, false},
	{"first", EQL_AGG_NTH, 1, 1, true},
	{"last", EQL_AGG_NTH, 1, 1, true},
	{"rate", EQL_AGG_RATE, 1, 1, false},
	{"twa", EQL_AGG_TIME_AVERAGE, 1, 1, false},
	{"duration", EQL_AGG_TIME_INTEGRAL, 1, 1, false},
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

static const EqlExpr *
one_or_zero(EqlHeap *heap, const EqlExpr *condition)
{
	return EQL_EXPR(heap, EQL_OP_CASE, EQL_TYPE_FLOAT, condition, eql_float_constant(heap, 1),
					EQL_TEST(heap, EQL_OP_NOT, condition), eql_float_constant(heap, 0),
					eql_null_constant(heap, EQL_TYPE_FLOAT));
}

static bool
is_extreme(EqlAggregateKind kind)
{
	return kind == EQL_AGG_MIN || kind == EQL_AGG_MAX;
}

static const EqlExpr *
resolve_operand(const EqlScope *scope, const EqlNode *call, int position, EqlAggregateKind kind)
{
	EqlScope inner =
		eql_scope_for(scope, eql_printf(scope->heap, "aggregate \"%s\"", call->token->text),
					  scope->allowed & EQL_READS_PREVIOUS);
	const EqlExpr *value = eql_resolve(&inner, call->args.items[position]);

	if (kind == EQL_AGG_COUNT || kind == EQL_AGG_NTH ||
		(is_extreme(kind) && value->type != EQL_TYPE_JSON))
		return value;
	if (kind == EQL_AGG_TIME_INTEGRAL)
		return one_or_zero(scope->heap, eql_coerce(scope, value, EQL_TYPE_BOOL, call->token));
	return eql_coerce_to_number(scope, value, call->token);
}

static const EqlExpr *
resolve_percent(const EqlScope *scope, const EqlNode *call)
{
	if (call->args.count < 2)
		return eql_float_constant(scope->heap, 50);

	const EqlExpr *percent =
		eql_cast(scope->heap, resolve_operand(scope, call, 1, EQL_AGG_PERCENTILE), EQL_TYPE_FLOAT);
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
	EqlAggregate aggregate = {.kind = known->kind};

	check_allowed(scope, call, EQL_READS_GROUP);
	if (known->kind == EQL_AGG_COUNT && call->args.count == 0)
		return eql_add_aggregate(scope->heap, scope->query, aggregate, call->token);
	if (known->kind == EQL_AGG_AVERAGE && call->args.count == 2)
		aggregate.kind = EQL_AGG_WEIGHTED;
	check_form(scope, call, known->may_be_distinct && aggregate.kind != EQL_AGG_WEIGHTED,
			   known->least, known->most);

	/* DISTINCT changes nothing in an aggregate that picks one value. */
	aggregate.distinct = call->distinct && !is_extreme(known->kind) && known->kind != EQL_AGG_NTH;
	aggregate.args[0] = resolve_operand(scope, call, 0, known->kind);
	if (aggregate.kind == EQL_AGG_WEIGHTED)
		aggregate.args[1] = resolve_operand(scope, call, 1, known->kind);
	if (known->kind == EQL_AGG_PERCENTILE)
		aggregate.parameter = resolve_percent(scope, call);
	if (known->kind == EQL_AGG_NTH)
		aggregate.parameter =
			eql_int_constant(scope->heap, eql_token_is(call->token, "last") ? -1 : 0);
	return eql_add_aggregate(scope->heap, scope->query, aggregate, call->token);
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
		eql_storable(scope->heap, eql_resolve(&inner, call->args.items[call->args.count - 1]));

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
	const Aggregate *known = eql_find_entry(EQL_NAME_TABLE(aggregates), call->token);

	if (eql_token_is_any(call->token, previous_functions))
		return resolve_previous(scope, call);
	if (eql_token_is_any(call->token, bound_functions))
		return resolve_bound(scope, call);

	/* With several arguments, min and max are plain functions. */
	if (known && (!is_extreme(known->kind) || call->args.count < 2))
		return resolve_aggregate(scope, call, known);
	return NULL;
}

void
eql_suggest_window_functions(EqlSuggestion *suggestion)
{
	eql_suggest_entries(suggestion, EQL_NAME_TABLE(aggregates));
	for (const char *const *name = previous_functions; *name; name++)
		eql_suggest(suggestion, *name);
	for (const char *const *name = bound_functions; *name; name++)
		eql_suggest(suggestion, *name);
}
