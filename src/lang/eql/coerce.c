/*
 * coerce.c
 *	  The conversions that EQL makes unasked, and the ones that CAST asks for.
 */
#include "lang/eql/upkeep.h"

/* A member is read as the type at once, without becoming a JSON value first. */
static const EqlExpr *
read_json_as(const EqlScope *scope, const EqlExpr *json, EqlType type)
{
	if (type == EQL_TYPE_INT || type == EQL_TYPE_TIME)
		return eql_cast(scope->heap, read_json_as(scope, json, EQL_TYPE_FLOAT), type);
	if (json->op != EQL_OP_JSON_MEMBER)
		return eql_cast(scope->heap, json, type);

	EqlExpr member = *json;

	member.type = type;
	return eql_hoist_asset_parameter(scope->compiler, eql_expr(scope->heap, member));
}

static bool
is_scalar(EqlType type)
{
	return type >= EQL_TYPE_BOOL && type <= EQL_TYPE_TEXT;
}

const EqlExpr *
eql_coerce(const EqlScope *scope, const EqlExpr *expr, EqlType type, const EqlToken *at)
{
	if (expr->type == EQL_TYPE_JSON && is_scalar(type))
		return read_json_as(scope, expr, type);
	if (expr->type == EQL_TYPE_TIME && eql_is_number(type))
		expr = eql_cast(scope->heap, expr, EQL_TYPE_INT);
	else if (eql_is_number(expr->type) && type == EQL_TYPE_TIME)
		expr = eql_cast(scope->heap, expr, type);
	return eql_widen(scope->heap, expr, type, at);
}

const EqlExpr *
eql_coerce_to_number(const EqlScope *scope, const EqlExpr *expr, const EqlToken *at)
{
	if (expr->type == EQL_TYPE_JSON)
		return eql_coerce(scope, expr, EQL_TYPE_FLOAT, at);
	if (expr->type == EQL_TYPE_TIME)
		return eql_coerce(scope, expr, EQL_TYPE_INT, at);
	return eql_number(scope->heap, expr, at);
}

EqlType
eql_coerce_alike(const EqlScope *scope, const EqlExpr **exprs, int count, const EqlToken *at)
{
	EqlType lead = EQL_TYPE_NULL; /* a number if there is one, else any scalar */

	for (int i = 0; i < count; i++)
		if (is_scalar(exprs[i]->type) && !eql_is_number(lead))
			lead = exprs[i]->type;
	for (int i = 0; i < count && lead != EQL_TYPE_NULL; i++)
	{
		EqlType type = exprs[i]->type;

		if (eql_is_number(lead) && (type == EQL_TYPE_JSON || type == EQL_TYPE_TIME))
			exprs[i] = eql_coerce_to_number(scope, exprs[i], at);
		else if (type == EQL_TYPE_JSON)
			exprs[i] = read_json_as(scope, exprs[i], lead);
	}
	return eql_unify(scope->heap, exprs, count, at);
}

const EqlExpr *
eql_spell(const EqlScope *scope, const EqlExpr *expr, const EqlToken *at)
{
	EqlHeap *heap = scope->heap;

	if (expr->type == EQL_TYPE_JSON)
		return EQL_EXPR(heap, EQL_OP_COALESCE, EQL_TYPE_TEXT,
						read_json_as(scope, expr, EQL_TYPE_TEXT),
						eql_cast(heap, read_json_as(scope, expr, EQL_TYPE_FLOAT), EQL_TYPE_TEXT),
						eql_cast(heap, read_json_as(scope, expr, EQL_TYPE_BOOL), EQL_TYPE_TEXT));
	return is_scalar(expr->type) ? eql_cast(heap, expr, EQL_TYPE_TEXT)
								 : eql_widen(heap, expr, EQL_TYPE_TEXT, at);
}

const EqlExpr *
eql_convert(const EqlScope *scope, const EqlExpr *expr, EqlType type, const EqlToken *at)
{
	if (type == EQL_TYPE_TEXT)
		return eql_spell(scope, expr, at);
	if (eql_is_number(type) && (expr->type == EQL_TYPE_TEXT || expr->type == EQL_TYPE_FLOAT))
		return eql_cast(scope->heap, expr, type);
	return eql_coerce(scope, expr, type, at);
}
