/*
 * expression.c
 *	  The operators, functions and aggregates of a script.
 *
 * A script's logic has two values and the plan's has three. AND, OR and a filter give the same
 * answer whether an operand is false or NULL, so a condition is left free to be NULL, and is
 *settled with EQL_OP_IS_TRUE only where it is negated or becomes a value.
 */
#include "lang/sequences/script.h"
#include "lang/suggest.h"
#include "lang/typing.h"

static const EqlOperator operators[] = {
	{"or", EQL_FORM_INFIX, 1, EQL_OP_OR},      {"and", EQL_FORM_INFIX, 2, EQL_OP_AND},
	{"==", EQL_FORM_INFIX, 3, EQL_OP_EQ},      {"!=", EQL_FORM_INFIX, 3, EQL_OP_NE},
	{"=", EQL_FORM_INFIX, 3, EQL_OP_EQ},  /* parsed only to be refused with a hint */
	{"<>", EQL_FORM_INFIX, 3, EQL_OP_NE}, /* likewise */
	{"<", EQL_FORM_INFIX, 4, EQL_OP_LT},       {"<=", EQL_FORM_INFIX, 4, EQL_OP_LE},
	{">", EQL_FORM_INFIX, 4, EQL_OP_GT},       {">=", EQL_FORM_INFIX, 4, EQL_OP_GE},
	{"+", EQL_FORM_INFIX, 5, EQL_OP_ADD},      {"-", EQL_FORM_INFIX, 5, EQL_OP_SUBTRACT},
	{"*", EQL_FORM_INFIX, 6, EQL_OP_MULTIPLY}, {"/", EQL_FORM_INFIX, 6, EQL_OP_DIVIDE},
	{"%", EQL_FORM_INFIX, 6, EQL_OP_MODULO},   {"not", EQL_FORM_PREFIX, 7, EQL_OP_NOT},
	{"-", EQL_FORM_PREFIX, 7, EQL_OP_NEGATE},  {"+", EQL_FORM_PREFIX, 7, EQL_OP_ADD},
	{"is", EQL_FORM_IS, 8, EQL_OP_IS_NULL},    {0},
};

static const char *const reserved[] = {"from", NULL};

const EqlGrammar eql_script_grammar = {
	.dialect = {.dash_comments = true, .number_suffixes = true, .hash_names = true},
	.operators = operators,
	.reserved = reserved,
	.indexes = true,
	.sql_calls = true,
};

typedef struct Function
{
	const char *name;
	const EqlExpr *(*lower)(const EqlScriptScope *scope, const EqlNode *call);
	int least_args;
	int most_args;
	bool is_aggregate;
	EqlAggregateKind kind;
} Function;

static const Function *find_function(const char *name);

static const EqlExpr *
is_true(EqlHeap *heap, const EqlExpr *condition)
{
	if (condition->op == EQL_OP_NOT || condition->op == EQL_OP_IS_NULL)
		return condition; /* never NULL here */
	return EQL_EXPR(heap, EQL_OP_IS_TRUE, EQL_TYPE_BOOL, condition);
}

static const EqlExpr *
negation(EqlHeap *heap, const EqlExpr *condition)
{
	return EQL_EXPR(heap, EQL_OP_NOT, EQL_TYPE_BOOL, is_true(heap, condition));
}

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
	EqlExprs args = {0};

	EQL_EACH(arg, call->args)
		EQL_PUSH(heap, args, eql_script_value(scope, *arg));
	return eql_expr_of(heap, EQL_OP_COALESCE,
					   common_type(heap, args.items, args.count, call->token), args.items,
					   args.count);
}

static const EqlExpr *
aggregate_argument(const EqlScriptScope *scope, const EqlNode *call)
{
	EqlScriptScope inner = *scope;

	inner.barred = "another aggregate";
	inner.grouped = false;
	return eql_script_value(&inner, call->args.items[0]);
}

/* Counts the argument's values, or with none the events. */
static const EqlExpr *
add_count(const EqlScriptScope *scope, const EqlExpr *argument, bool distinct, int offset)
{
	return eql_add_aggregate(scope->script->heap, scope->query,
							 (EqlAggregate){.kind = EQL_AGG_COUNT,
											.type = EQL_TYPE_INT,
											.distinct = distinct,
											.nargs = argument != NULL,
											.args = {argument}},
							 offset);
}

/* An argument is checked, but every event counts, as in Siddhi. */
static const EqlExpr *
lower_count(const EqlScriptScope *scope, const EqlNode *call)
{
	if (call->args.count > 0)
		aggregate_argument(scope, call);
	return add_count(scope, NULL, false, call->offset);
}

/* The plan's aggregates skip NULL, so add one if there are more events than values. */
static const EqlExpr *
lower_distinct_count(const EqlScriptScope *scope, const EqlNode *call)
{
	EqlHeap *heap = scope->script->heap;
	const EqlExpr *argument = aggregate_argument(scope, call);
	const EqlExpr *kinds = add_count(scope, argument, true, call->offset);
	const EqlExpr *values = add_count(scope, argument, false, call->offset);
	const EqlExpr *events = add_count(scope, NULL, false, call->offset);
	const EqlExpr *nulls = EQL_EXPR(heap, EQL_OP_SUBTRACT, EQL_TYPE_INT, events, values);

	return EQL_EXPR(heap, EQL_OP_ADD, EQL_TYPE_INT, kinds,
					EQL_EXPR(heap, EQL_OP_LEAST, EQL_TYPE_INT, nulls, eql_int_constant(heap, 1)));
}

static const EqlExpr *
lower_statistic(const EqlScriptScope *scope, const EqlNode *call)
{
	EqlHeap *heap = scope->script->heap;
	const Function *function = find_function(call->token->name);
	const EqlExpr *argument = eql_number(heap, aggregate_argument(scope, call), call->token);

	if (function->kind == EQL_AGG_AVERAGE || function->kind == EQL_AGG_STDDEV_POPULATION)
		argument = eql_widen(heap, argument, EQL_TYPE_FLOAT, call->token);
	return eql_add_aggregate(
		heap, scope->query,
		(EqlAggregate){
			.kind = function->kind, .type = argument->type, .nargs = 1, .args = {argument}},
		call->offset);
}

static const Function functions[] = {
	{"ifthenelse", lower_if, 3, 3, false, 0},
	{"coalesce", lower_coalesce, 1, EQL_MAX_ITEMS, false, 0},
	{"count", lower_count, 0, 1, true, EQL_AGG_COUNT},
	{"distinctcount", lower_distinct_count, 1, 1, true, EQL_AGG_COUNT},
	{"sum", lower_statistic, 1, 1, true, EQL_AGG_SUM},
	{"avg", lower_statistic, 1, 1, true, EQL_AGG_AVERAGE},
	{"min", lower_statistic, 1, 1, true, EQL_AGG_MIN},
	{"max", lower_statistic, 1, 1, true, EQL_AGG_MAX},
	{"stddev", lower_statistic, 1, 1, true, EQL_AGG_STDDEV_POPULATION},
};

static const Function *
find_function(const char *name)
{
	for (int i = 0; i < EQL_LENGTH(functions); i++)
		if (strcmp(name, functions[i].name) == 0)
			return &functions[i];
	return NULL;
}

bool
eql_script_has_aggregate(const EqlNode *node)
{
	const Function *function =
		node->kind == EQL_NODE_CALL ? find_function(node->token->name) : NULL;

	if (function && function->is_aggregate)
		return true;
	EQL_EACH(arg, node->args)
		if (eql_script_has_aggregate(*arg))
			return true;
	return false;
}

static const EqlExpr *
lower_call(const EqlScriptScope *scope, const EqlNode *call)
{
	EqlHost *host = scope->script->host;
	const Function *function =
		call->kind == EQL_NODE_CALL ? find_function(call->token->name) : NULL;

	if (function == NULL)
	{
		EqlSuggestion suggestion = {.typed = call->token->text};

		for (int i = 0; call->kind == EQL_NODE_CALL && i < EQL_LENGTH(functions); i++)
			eql_suggest(&suggestion, functions[i].name);
		eql_fail_unknown(host, &suggestion, EQL_ERROR_UNDEFINED_FUNCTION, call->token->offset,
						 "function");
	}
	if (call->distinct)
	{
		eql_hint(host, "distinctCount(x) counts the different values.");
		eql_fail(host, EQL_ERROR_UNSUPPORTED, call->offset, "a script cannot use DISTINCT");
	}
	eql_check_arity(host, call->token, call->args.count, function->least_args, function->most_args);
	if (function->is_aggregate && scope->barred)
		eql_fail(host, EQL_ERROR_GROUPING, call->offset, "aggregate \"%s\" cannot be used in %s",
				 call->token->text, scope->barred);
	return eql_placed(scope->script->heap, function->lower(scope, call), call->offset);
}

/* Inside an aggregate, an alias that is itself one gives way to the column of its name. */
static const EqlSelectItem *
find_alias(const EqlScriptScope *scope, const EqlNode *node)
{
	if (scope->aliases == NULL || node->kind != EQL_NODE_NAME)
		return NULL;
	EQL_EACH(item, *scope->aliases)
		if (strcmp(item->name->name, node->token->name) == 0)
			return scope->barred && eql_script_has_aggregate(item->value) ? NULL : item;
	return NULL;
}

static const EqlExpr *
lower_name(const EqlScriptScope *scope, const EqlNode *node)
{
	const EqlSelectItem *alias = find_alias(scope, node);
	EqlScriptScope selecting = *scope;

	if (alias == NULL)
		return eql_script_column(scope, node);
	selecting.aliases = NULL;
	return eql_script_value(&selecting, alias->value);
}

static const EqlExpr *
lower_is_null(const EqlScriptScope *scope, const EqlNode *operand)
{
	EqlHeap *heap = scope->script->heap;
	const EqlExpr *present =
		find_alias(scope, operand) ? NULL : eql_script_presence(scope, operand);

	if (present)
		return EQL_EXPR(heap, EQL_OP_NOT, EQL_TYPE_BOOL, present);
	return EQL_EXPR(heap, EQL_OP_IS_NULL, EQL_TYPE_BOOL, eql_script_value(scope, operand));
}

static const EqlExpr *
lower_comparison(const EqlScriptScope *scope, const EqlNode *node)
{
	EqlHeap *heap = scope->script->heap;
	const EqlExpr *left = eql_script_value(scope, node->args.items[0]);
	const EqlExpr *right = eql_script_value(scope, node->args.items[1]);

	if (eql_token_is(node->token, "=") || eql_token_is(node->token, "<>"))
	{
		eql_hint(heap->host, "A script compares with == and !=.");
		eql_fail(heap->host, EQL_ERROR_SYNTAX, node->token->offset, "syntax error at \"%s\"",
				 node->token->text);
	}
	if (node->op == EQL_OP_NE)
		return negation(heap, eql_comparison(heap, EQL_OP_EQ, left, right, node->token));
	if (node->op != EQL_OP_EQ && left->type != EQL_TYPE_TIME)
	{
		left = eql_number(heap, left, node->token);
		right = eql_number(heap, right, node->token);
	}
	return eql_comparison(heap, node->op, left, right, node->token);
}

static const EqlExpr *
lower_connective(const EqlScriptScope *scope, const EqlNode *node)
{
	EqlHeap *heap = scope->script->heap;
	EqlExprs operands = {0};

	EQL_EACH(arg, node->args)
		EQL_PUSH(heap, operands, eql_script_condition(scope, *arg, node->token));
	return eql_logic(heap, node->op, operands.items, operands.count, node->token);
}

static bool
is_logical(const EqlNode *node)
{
	return node->kind == EQL_NODE_OPERATOR && node->op >= EQL_OP_AND && node->op <= EQL_OP_GE;
}

const EqlExpr *
eql_script_condition(const EqlScriptScope *scope, const EqlNode *node, const EqlToken *at)
{
	EqlHeap *heap = scope->script->heap;

	if (!is_logical(node))
		return eql_widen(heap, eql_script_value(scope, node), EQL_TYPE_BOOL, at);
	switch (node->op)
	{
		case EQL_OP_AND:
		case EQL_OP_OR:
			return lower_connective(scope, node);
		case EQL_OP_NOT:
			return negation(heap, eql_script_condition(scope, node->args.items[0], node->token));
		case EQL_OP_IS_NULL:
			return lower_is_null(scope, node->args.items[0]);
		default:
			return lower_comparison(scope, node);
	}
}

static const EqlExpr *
lower_arithmetic(const EqlScriptScope *scope, const EqlNode *node)
{
	const EqlExpr *left = eql_script_value(scope, node->args.items[0]);
	const EqlExpr *right =
		node->args.count > 1 ? eql_script_value(scope, node->args.items[1]) : NULL;

	return eql_arithmetic(scope->script->heap, node->op, 0, left, right, node->token);
}

const EqlExpr *
eql_script_value(const EqlScriptScope *scope, const EqlNode *node)
{
	switch (node->kind)
	{
		case EQL_NODE_CONSTANT:
			return node->constant;
		case EQL_NODE_NAME:
		case EQL_NODE_MEMBER:
			return lower_name(scope, node);
		case EQL_NODE_CALL:
		case EQL_NODE_METHOD:
			return lower_call(scope, node);
		case EQL_NODE_OPERATOR:
			if (is_logical(node))
				return is_true(scope->script->heap, eql_script_condition(scope, node, node->token));
			return lower_arithmetic(scope, node);
		default:
			eql_hint(scope->script->host, "Name one of its columns, as in e[0].x.");
			eql_fail(scope->script->host, EQL_ERROR_TYPE, node->offset,
					 "an event is not a value of any type");
	}
}
