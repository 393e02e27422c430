/*
 * constants.c
 *	  The durations and counts of a find query, which are arithmetic on constants and parameters.
 */
#include "lang/find/find.h"

#include <math.h>

/* No more than a double counts exactly. */
#define MAX_COUNT 9e15

/* Gives NaN for an operation that it does not know. */
static double
apply(EqlOp op, double x, double y)
{
	switch (op)
	{
		case EQL_OP_CAST:
			return x;
		case EQL_OP_ADD:
			return x + y;
		case EQL_OP_SUBTRACT:
			return x - y;
		case EQL_OP_MULTIPLY:
			return x * y;
		case EQL_OP_DIVIDE:
			return x / y;
		case EQL_OP_MODULO:
			return fmod(x, y);
		case EQL_OP_NEGATE:
			return -x;
		case EQL_OP_ABS:
			return fabs(x);
		case EQL_OP_LEAST:
			return fmin(x, y);
		case EQL_OP_GREATEST:
			return fmax(x, y);
		case EQL_OP_FLOOR:
			return floor(x);
		case EQL_OP_CEIL:
			return ceil(x);
		case EQL_OP_ROUND_EVEN:
			return rint(x);
		case EQL_OP_SQRT:
			return sqrt(x);
		case EQL_OP_POWER:
			return pow(x, y);
		default:
			return NAN;
	}
}

bool
eql_qry_fold(const EqlExpr *expr, double *number)
{
	double operands[2] = {};

	if (!eql_is_number(expr->type) || expr->nargs > EQL_LENGTH(operands))
		return false;
	if (expr->op == EQL_OP_CONSTANT)
	{
		EqlValue value = expr->datum.value;

		*number = expr->type == EQL_TYPE_INT ? (double) value.i : value.f;
		return !eql_is_null(value);
	}
	for (int i = 0; i < expr->nargs; i++)
		if (!eql_qry_fold(expr->args[i], &operands[i]))
			return false;
	*number = apply(expr->op, operands[0], operands[1]);
	if (expr->type == EQL_TYPE_INT)
		*number = trunc(*number);
	return !isnan(*number);
}

static double
parse_positive(EqlQry *qry, const EqlToken *clause, EqlType type, double most)
{
	int start = eql_peek(qry->parser, 0)->offset;
	const EqlExpr *expr = eql_qry_parse_value(qry, type, clause);
	EqlText written = {qry->compiler->text.bytes + start,
					   (size_t) (eql_parser_end(qry->parser) - start)};
	double number;

	if (!eql_qry_fold(expr, &number))
	{
		/* A template's parameters have no values yet, and its plan never runs. */
		if (qry->compiler->result->is_template && expr->sources == 0 && expr->reads == 0)
			return 1;
		eql_fail(
			qry->host, EQL_ERROR_INVALID, expr->offset,
			"\"%s\" needs a number that arithmetic gives from constants and parameters, not %s",
			clause->text, eql_copy_text(qry->heap, written));
	}
	if (!(number > 0))
		eql_fail(qry->host, EQL_ERROR_INVALID, expr->offset,
				 "\"%s\" must be positive, which %s is not", clause->text,
				 eql_copy_text(qry->heap, written));
	if (number > most)
		eql_fail(qry->host, EQL_ERROR_LIMIT, expr->offset, "\"%s\" cannot be more than %g",
				 clause->text, most);
	return number;
}

EqlTime
eql_qry_parse_duration(EqlQry *qry, const EqlToken *clause)
{
	EqlTime most = EQL_MAX_TIME / EQL_SECOND;
	double seconds = parse_positive(qry, clause, EQL_TYPE_FLOAT, (double) most);

	return EQL_MAX(llround(seconds * EQL_SECOND), 1);
}

int64_t
eql_qry_parse_count(EqlQry *qry, const EqlToken *clause)
{
	return (int64_t) parse_positive(qry, clause, EQL_TYPE_INT, MAX_COUNT);
}
