/*
 * functions.c
 *	  EQL's functions of single values. Those that read the window are in aggregates.c.
 */
#include "lang/eql/upkeep.h"

#include <limits.h>

#define MANY INT_MAX
#define INT EQL_TYPE_INT
#define FLOAT EQL_TYPE_FLOAT
#define TIME EQL_TYPE_TIME
#define TEXT EQL_TYPE_TEXT

typedef struct Function Function;

/* A call whose arguments are resolved, and have the types that the function lists. */
typedef struct Call
{
	const EqlScope *scope;
	EqlHeap *heap;
	const Function *function;
	const EqlToken *name;
	const EqlExpr **args;
	int nargs;
} Call;

struct Function
{
	const char *name;
	int least, most;
	EqlType types[3]; /* of the arguments; EQL_TYPE_NULL for any */
	EqlType result;
	EqlOp op;
	const EqlExpr *(*build)(const Call *call); /* if it is not just op on the arguments */
	const EqlExpr *(*read_state)(EqlCompiler *compiler, const EqlExpr *key);
};

static const EqlExpr *
build_first_argument(const Call *call)
{
	return call->args[0];
}

static const EqlExpr *
build_abs(const Call *call)
{
	return eql_arithmetic(call->heap, EQL_OP_ABS, 0,
						  eql_coerce_to_number(call->scope, call->args[0], call->name), NULL,
						  call->name);
}

static const EqlExpr *
build_extreme(const Call *call)
{
	const EqlExpr *extreme = eql_coerce_to_number(call->scope, call->args[0], call->name);

	for (int i = 1; i < call->nargs; i++)
		extreme = eql_arithmetic(call->heap, call->function->op, 0, extreme,
								 eql_coerce_to_number(call->scope, call->args[i], call->name),
								 call->name);
	return extreme;
}

static const EqlExpr *
build_round(const Call *call)
{
	return EQL_EXPR(call->heap, EQL_OP_ROUND, FLOAT, call->args[0],
					call->nargs > 1 ? call->args[1] : eql_int_constant(call->heap, 0));
}

static const EqlExpr *
build_trim(const Call *call)
{
	return EQL_EXPR(call->heap, EQL_OP_TRIM_LEFT, TEXT,
					EQL_EXPR(call->heap, EQL_OP_TRIM_RIGHT, TEXT, call->args[0]));
}

static const EqlExpr *
build_concat(const Call *call)
{
	for (int i = 0; i < call->nargs; i++)
		call->args[i] = eql_spell(call->scope, call->args[i], call->name);
	return eql_concat(call->heap, call->args, call->nargs);
}

static const EqlExpr *
build_coalesce(const Call *call)
{
	EqlType type = eql_coerce_alike(call->scope, call->args, call->nargs, call->name);

	return eql_expr_of(call->heap, EQL_OP_COALESCE, type, call->args, call->nargs);
}

static const EqlExpr *
build_today(const Call *call)
{
	return EQL_EXPR(call->heap, EQL_OP_DATE, TEXT, eql_now(call->heap));
}

static const EqlExpr *
build_json_object(const Call *call)
{
	if (call->nargs % 2 != 0)
		eql_fail(call->heap->host, EQL_ERROR_INVALID, call->name->offset,
				 "\"%s\" needs a value after each key", call->name->text);
	for (int i = 0; i < call->nargs; i += 2)
	{
		call->args[i] = eql_coerce(call->scope, call->args[i], TEXT, call->name);
		if (call->args[i + 1]->type == EQL_TYPE_NULL || call->args[i + 1]->type & EQL_TYPE_ARRAY)
			call->args[i + 1] = eql_spell(call->scope, call->args[i + 1], call->name);
	}
	return eql_expr_of(call->heap, EQL_OP_JSON_OBJECT, EQL_TYPE_JSON, call->args, call->nargs);
}

static const Function functions[] = {
	{"abs", 1, 1, .build = build_abs},
	{"round", 1, 2, {FLOAT, INT}, .build = build_round},
	{"floor", 1, 1, {FLOAT}, FLOAT, .op = EQL_OP_FLOOR},
	{"ceil", 1, 1, {FLOAT}, FLOAT, .op = EQL_OP_CEIL},
	{"sqrt", 1, 1, {FLOAT}, FLOAT, .op = EQL_OP_SQRT},
	{"pow", 2, 2, {FLOAT, FLOAT}, FLOAT, .op = EQL_OP_POWER},
	{"exp", 1, 1, {FLOAT}, FLOAT, .op = EQL_OP_EXP},
	{"ln", 1, 1, {FLOAT}, FLOAT, .op = EQL_OP_LN},
	{"log10", 1, 1, {FLOAT}, FLOAT, .op = EQL_OP_LOG10},
	{"min", 2, MANY, .op = EQL_OP_LEAST, .build = build_extreme},
	{"max", 2, MANY, .op = EQL_OP_GREATEST, .build = build_extreme},

	{"length", 1, 1, {TEXT}, INT, .op = EQL_OP_LENGTH},
	{"upper", 1, 1, {TEXT}, TEXT, .op = EQL_OP_UPPER},
	{"lower", 1, 1, {TEXT}, TEXT, .op = EQL_OP_LOWER},
	{"trim", 1, 1, {TEXT}, .build = build_trim},
	{"substring", 2, 3, {TEXT, INT, INT}, TEXT, .op = EQL_OP_SUBSTRING},
	{"replace", 3, 3, {TEXT, TEXT, TEXT}, TEXT, .op = EQL_OP_REPLACE},
	{"concat", 1, MANY, .build = build_concat},

	{"coalesce", 1, MANY, .build = build_coalesce},
	{"json_object", 2, MANY, .build = build_json_object},

	{"current_timestamp", 0, 0, .result = TIME, .op = EQL_OP_NOW},
	{"current_date", 0, 0, .build = build_today},
	{"timestamp", 1, 1, {TIME}, .build = build_first_argument},
	{"hour_of_day", 1, 1, {TIME}, INT, .op = EQL_OP_HOUR},
	{"minute_of_hour", 1, 1, {TIME}, INT, .op = EQL_OP_MINUTE},
	{"day_of_week", 1, 1, {TIME}, INT, .op = EQL_OP_DAY_OF_WEEK},
	{"dayofmonth", 1, 1, {TIME}, INT, .op = EQL_OP_DAY_OF_MONTH},

	{"tag", 1, 1, {TEXT}, .read_state = eql_read_tag},
	{"prev_status", 1, 1, {TEXT}, .read_state = eql_read_previous_status},
	{"health", 1, 1, {TEXT}, .read_state = eql_read_health},
	{"is_in_shift", 1, 1, {TEXT}, .read_state = eql_read_in_shift},
};

static const EqlExpr *
call_function(const EqlScope *scope, const Function *function, const EqlNode *node)
{
	Call call = {scope, scope->heap, function, node->token, NULL, node->args.count};

	if (node->distinct || node->star)
		eql_fail(scope->heap->host, EQL_ERROR_INVALID, node->offset,
				 "\"%s\" is not an aggregate, so it cannot take %s", node->token->text,
				 node->star ? "*" : "DISTINCT");
	eql_check_arity(scope->heap->host, node->token, call.nargs, function->least, function->most);
	call.args = eql_resolve_operands(scope, node);
	for (int i = 0; i < EQL_MIN(call.nargs, EQL_LENGTH(function->types)); i++)
		if (function->types[i] != EQL_TYPE_NULL)
			call.args[i] = eql_coerce(scope, call.args[i], function->types[i], node->token);
	if (function->read_state)
		return function->read_state(scope->compiler, call.args[0]);
	if (function->build)
		return function->build(&call);
	return eql_expr_of(scope->heap, function->op, function->result, call.args, call.nargs);
}

const EqlExpr *
eql_resolve_call(const EqlScope *scope, const EqlNode *call)
{
	const Function *function = eql_find_entry(EQL_NAME_TABLE(functions), call->token);
	const EqlExpr *resolved = eql_resolve_window_call(scope, call);
	EqlSuggestion suggestion = {.typed = call->token->text};

	if (resolved == NULL)
		resolved =
			function ? call_function(scope, function, call) : eql_resolve_keyed_column(scope, call);
	if (resolved)
		return resolved;
	eql_suggest_entries(&suggestion, EQL_NAME_TABLE(functions));
	eql_suggest_window_functions(&suggestion);
	eql_fail_unknown(scope->heap->host, &suggestion, EQL_ERROR_UNDEFINED_FUNCTION, call->offset,
					 "function");
}
