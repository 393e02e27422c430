/*
 * functions.c
 *	  The functions and aggregates of a script.
 */
#include "lang/sequences/script.h"

typedef struct Aggregate
{
	const char *name;
	EqlAggregateKind kind;
	int least_args;
	bool distinct;
} Aggregate;

static const Aggregate aggregates[] = {
	{"count", EQL_AGG_COUNT, 0},
	{"distinctcount", EQL_AGG_COUNT, 1, .distinct = true},
	{"sum", EQL_AGG_SUM, 1},
	{"avg", EQL_AGG_AVERAGE, 1},
	{"min", EQL_AGG_MIN, 1},
	{"max", EQL_AGG_MAX, 1},
	{"stddev", EQL_AGG_STDDEV_POPULATION, 1},
};

/* Unlike an operator, a function that picks one of its arguments does not widen an integer. */
static EqlType
common_type(EqlHeap *heap, const EqlExpr **values, int count, const EqlToken *function)
{
	EqlType type = EQL_TYPE_NULL;

	for (int i = 0; i < count; i++)
	{
		EqlType next = values[i]->type;

		if (eql_is_number(type) && eql_is_number(next) && next != type)
		{
			eql_hint(heap->host, "Write a whole number as 1.0 to make it a double.");
			eql_fail(heap->host, EQL_ERROR_TYPE, function->offset,
					 "\"%s\" cannot mix the types %s and %s", function->text, eql_type_name(type),
					 eql_type_name(next));
		}
		if (next != EQL_TYPE_NULL)
			type = next;
	}
	return eql_unify(heap, values, count, function);
}

static const EqlExpr *
lower_if(const EqlScriptScope *scope, const EqlNode *call)
{
	EqlHeap *heap = scope->script->heap;
	const EqlExpr *args[3];

	args[0] = eql_script_condition(scope, call->args.items[0], call->token);
	args[1] = eql_script_value(scope, call->args.items[1]);
	args[2] = eql_script_value(scope, call->args.items[2]);
	return eql_expr_of(heap, EQL_OP_CASE, common_type(heap, &args[1], 2, call->token), args, 3);
}

static const EqlExpr *
lower_coalesce(const EqlScriptScope *scope, const EqlNode *call)
{
	EqlHeap *heap = scope->script->heap;
	EqlExprs args = {};

	EQL_EACH(arg, call->args)
		EQL_PUSH(heap, args, eql_script_value(scope, *arg));
	return eql_expr_of(heap, EQL_OP_COALESCE,
					   common_type(heap, args.items, args.count, call->token), args.items,
					   args.count);
}

typedef struct Function
{
	const char *name;
	const EqlExpr *(*lower)(const EqlScriptScope *scope, const EqlNode *call);
	int least_args;
	int most_args;
} Function;

static const Function functions[] = {
	{"ifthenelse", lower_if, 3, 3},
	{"coalesce", lower_coalesce, 1, EQL_MAX_ITEMS},
};

/* The argument may be a NULL pointer. */
static const EqlExpr *
add_aggregate(const EqlScriptScope *scope, EqlAggregateKind kind, const EqlExpr *argument,
			  const EqlToken *at)
{
	return eql_add_aggregate(scope->script->heap, scope->query,
							 (EqlAggregate){.kind = kind, .args = {argument}}, at);
}

/* The plan's aggregates skip NULL, so add one if there are more events than values. */
static const EqlExpr *
count_distinct(const EqlScriptScope *scope, const EqlExpr *argument, const EqlToken *at)
{
	EqlHeap *heap = scope->script->heap;
	EqlAggregate distinct = {.kind = EQL_AGG_COUNT, .distinct = true, .args = {argument}};
	const EqlExpr *kinds = eql_add_aggregate(heap, scope->query, distinct, at);
	const EqlExpr *values = add_aggregate(scope, EQL_AGG_COUNT, argument, at);
	const EqlExpr *events = add_aggregate(scope, EQL_AGG_COUNT, NULL, at);
	const EqlExpr *nulls = EQL_EXPR(heap, EQL_OP_SUBTRACT, EQL_TYPE_INT, events, values);

	return EQL_EXPR(heap, EQL_OP_ADD, EQL_TYPE_INT, kinds,
					EQL_EXPR(heap, EQL_OP_LEAST, EQL_TYPE_INT, nulls, eql_int_constant(heap, 1)));
}

static const EqlExpr *
lower_aggregate(const EqlScriptScope *scope, const EqlNode *call, const Aggregate *aggregate)
{
	EqlScript *script = scope->script;
	EqlScriptScope inner = *scope;

	eql_check_arity(script->host, call->token, call->args.count, aggregate->least_args, 1);
	if (scope->barred)
		eql_fail(script->host, EQL_ERROR_GROUPING, call->offset,
				 "aggregate \"%s\" cannot be used in %s", call->token->text, scope->barred);
	inner.barred = "another aggregate";
	inner.grouped = false;

	const EqlExpr *argument =
		call->args.count ? eql_script_value(&inner, call->args.items[0]) : NULL;

	if (aggregate->distinct)
		return count_distinct(scope, argument, call->token);

	/* count(x) checks its argument, but counts every event, as in Siddhi. */
	if (aggregate->kind == EQL_AGG_COUNT || argument == NULL)
		return add_aggregate(scope, EQL_AGG_COUNT, NULL, call->token);
	return add_aggregate(scope, aggregate->kind, eql_number(script->heap, argument, call->token),
						 call->token);
}

bool
eql_script_has_aggregate(const EqlNode *node)
{
	if (node->kind == EQL_NODE_CALL && eql_find_entry(EQL_NAME_TABLE(aggregates), node->token))
		return true;
	EQL_EACH(arg, node->args)
		if (eql_script_has_aggregate(*arg))
			return true;
	return false;
}

const EqlExpr *
eql_script_call(const EqlScriptScope *scope, const EqlNode *call)
{
	EqlHost *host = scope->script->host;
	const Aggregate *aggregate = eql_find_entry(EQL_NAME_TABLE(aggregates), call->token);
	const Function *function = eql_find_entry(EQL_NAME_TABLE(functions), call->token);
	EqlSuggestion suggestion = {.typed = call->token->text};

	if (call->kind == EQL_NODE_METHOD)
		eql_fail_unknown(host, &suggestion, EQL_ERROR_UNDEFINED_FUNCTION, call->token->offset,
						 "method");
	if (call->distinct)
	{
		eql_hint(host, "distinctCount(x) counts the different values.");
		eql_fail(host, EQL_ERROR_UNSUPPORTED, call->offset, "a script cannot use DISTINCT");
	}
	if (aggregate)
		return lower_aggregate(scope, call, aggregate);
	if (function)
	{
		eql_check_arity(host, call->token, call->args.count, function->least_args,
						function->most_args);
		return eql_placed(scope->script->heap, function->lower(scope, call), call->offset);
	}
	eql_suggest_entries(&suggestion, EQL_NAME_TABLE(functions));
	eql_suggest_entries(&suggestion, EQL_NAME_TABLE(aggregates));
	eql_fail_unknown(host, &suggestion, EQL_ERROR_UNDEFINED_FUNCTION, call->offset, "function");
}
