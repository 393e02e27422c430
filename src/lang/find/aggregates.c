/*
 * aggregates.c
 *	  The select and having clauses of a find query, and the aggregates in them.
 *
 * These clauses have no effects, so running them in order comes to the same as putting each select
 * name's expression in its place, and testing all the having clauses together.
 */
#include "lang/find/find.h"

typedef struct Aggregate
{
	const char *name;
	int least, most; /* arguments */
	EqlAggregateKind kind;
	bool from_newest;
	bool distinct;
} Aggregate;

static const Aggregate aggregates[] = {
	{"count", 0, 1, EQL_AGG_COUNT},
	{"countUnique", 1, 1, EQL_AGG_COUNT, .distinct = true},
	{"sum", 1, 1, EQL_AGG_SUM},
	{"min", 1, 1, EQL_AGG_MIN},
	{"max", 1, 1, EQL_AGG_MAX},
	{"avg", 1, 2, EQL_AGG_AVERAGE},
	{"mean", 1, 1, EQL_AGG_AVERAGE},
	{"wavg", 2, 2, EQL_AGG_WEIGHTED},
	{"stddev", 1, 1, EQL_AGG_STDDEV_POPULATION},
	{"stddev2", 1, 1, EQL_AGG_STDDEV},
	{"percentile", 2, 2, EQL_AGG_NEAREST_RANK},
	{"first", 1, 1, EQL_AGG_NTH},
	{"last", 1, 1, EQL_AGG_NTH, .from_newest = true},
	{"nth", 2, 2, EQL_AGG_NTH},
	{"prior", 2, 2, EQL_AGG_NTH, .from_newest = true},
};

bool
eql_qry_is_aggregate(const EqlToken *name)
{
	return eql_find_entry(EQL_NAME_TABLE(aggregates), name) != NULL;
}

void
eql_qry_suggest_aggregates(EqlSuggestion *suggestion)
{
	eql_suggest_entries(suggestion, EQL_NAME_TABLE(aggregates));
}

/* What count(x) counts: a boolean that is true, an event that is bound, or any other value. */
static const EqlExpr *
lower_counted(EqlQry *qry, const EqlNode *node)
{
	int source = eql_qry_event(qry, node);
	const EqlExpr *value = source >= 0 ? eql_qry_is_bound(qry, source) : eql_qry_lower(qry, node);

	if (value->type == EQL_TYPE_BOOL)
		return eql_choose(qry->heap, value, eql_bool_constant(qry->heap, true), NULL);
	return eql_nan_as_null(qry->heap, value);
}

static const EqlExpr *
lower_parameter(EqlQry *qry, const EqlToken *name, const EqlNode *node, EqlType type)
{
	const EqlExpr *parameter = eql_widen(qry->heap, eql_qry_lower(qry, node), type, name);

	if (parameter->sources != 0)
		eql_fail(qry->host, EQL_ERROR_GROUPING, node->offset,
				 "the second argument of \"%s\" cannot read an event", name->text);
	return parameter;
}

static const EqlExpr *
lower_position(EqlQry *qry, const Aggregate *aggregate, const EqlToken *name, EqlNodes args)
{
	EqlHeap *heap = qry->heap;

	if (args.count == 1)
		return eql_int_constant(heap, aggregate->from_newest ? -1 : 0);

	const EqlExpr *position = lower_parameter(qry, name, args.items[1], EQL_TYPE_INT);

	if (aggregate->from_newest)
		return EQL_EXPR(heap, EQL_OP_SUBTRACT, EQL_TYPE_INT, eql_int_constant(heap, -1), position);
	return position;
}

static const EqlExpr *
lower_percentage(EqlQry *qry, const EqlToken *name, const EqlNode *node)
{
	const EqlExpr *percentage = lower_parameter(qry, name, node, EQL_TYPE_FLOAT);
	double known;

	if (eql_qry_fold(percentage, &known) && !(known >= 0 && known <= 100))
		eql_fail(qry->host, EQL_ERROR_INVALID, node->offset,
				 "the second argument of \"%s\" must be from 0 to 100", name->text);
	return percentage;
}

/* All but the positional aggregates skip NaN. Where the plan's would not, it is made NULL. */
static EqlAggregate
lower_arguments(EqlQry *qry, const Aggregate *aggregate, const EqlToken *name, EqlNodes args)
{
	EqlAggregate result = {.kind = aggregate->kind, .distinct = aggregate->distinct};

	if (result.kind == EQL_AGG_COUNT && !result.distinct)
	{
		result.args[0] = args.count ? lower_counted(qry, args.items[0]) : NULL;
		return result;
	}
	result.args[0] = eql_qry_lower(qry, args.items[0]);
	if (result.kind == EQL_AGG_NTH)
		result.parameter = lower_position(qry, aggregate, name, args);
	else if (result.kind == EQL_AGG_NEAREST_RANK)
		result.parameter = lower_percentage(qry, name, args.items[1]);
	else if (result.kind != EQL_AGG_MIN && result.kind != EQL_AGG_MAX)
	{
		result.args[0] = eql_nan_as_null(qry->heap, result.args[0]);
		if (args.count == 2)
		{
			result.kind = EQL_AGG_WEIGHTED;
			result.args[1] = eql_nan_as_null(qry->heap, eql_qry_lower(qry, args.items[1]));
		}
	}
	return result;
}

const EqlExpr *
eql_qry_lower_aggregate(EqlQry *qry, const EqlToken *name, EqlNodes args)
{
	const Aggregate *aggregate = eql_find_entry(EQL_NAME_TABLE(aggregates), name);

	if (qry->scope.place == EQL_QRY_IN_AGGREGATE)
		eql_fail(qry->host, EQL_ERROR_GROUPING, name->offset,
				 "aggregate \"%s\" cannot be inside another aggregate", name->text);
	if (qry->scope.place != EQL_QRY_IN_CALCULATION)
		eql_fail(qry->host, EQL_ERROR_GROUPING, name->offset,
				 "aggregate \"%s\" belongs in a select or having clause of \"find every\", "
				 "not in a where clause or a block",
				 name->text);
	eql_check_arity(qry->host, name, args.count, aggregate->least, aggregate->most);

	qry->scope.place = EQL_QRY_IN_AGGREGATE;

	EqlAggregate lowered = lower_arguments(qry, aggregate, name, args);

	qry->scope.place = EQL_QRY_IN_CALCULATION;
	return eql_add_aggregate(qry->heap, qry->query, lowered, name);
}

static void
parse_select(EqlQry *qry)
{
	const EqlExpr *value = eql_qry_lower(qry, eql_parse_expression(qry->parser));

	eql_qry_define(qry, eql_qry_expect_alias(qry),
				   (EqlQryName){.kind = EQL_QRY_SELECT, .value = value});
}

void
eql_qry_parse_calculations(EqlQry *qry)
{
	static const char *const calculations[] = {"select", "having", NULL};
	EqlParser *parser = qry->parser;
	const EqlToken *first = eql_peek(parser, 0);
	EqlExprs havings = {};

	qry->scope.place = EQL_QRY_IN_CALCULATION;
	while (eql_token_is_any(eql_peek(parser, 0), calculations))
	{
		const EqlToken *keyword = eql_take(parser);

		qry->scope.clause = keyword->text;
		if (!qry->search->every)
			eql_fail(qry->host, EQL_ERROR_INVALID, keyword->offset, "\"%s\" needs \"find every\"",
					 keyword->text);
		if (eql_token_is(keyword, "select"))
			parse_select(qry);
		else
			EQL_PUSH(qry->heap, havings, eql_qry_parse_value(qry, EQL_TYPE_BOOL, keyword));
	}
	qry->scope.clause = NULL;
	if (!eql_at(parser, "{"))
		eql_fail_syntax(parser, "\"{\" after the where, within, without and select or having "
								"clauses, in that order");
	if (qry->search->every && eql_peek(parser, 0) == first)
		eql_fail(qry->host, EQL_ERROR_INVALID, first->offset,
				 "\"every\" needs a select or having clause");
	qry->query->having = eql_expr_join(qry->heap, &havings);
}
