/*
 * aggregates.c
 *	  The select and having clauses of a find query, and the aggregates in them.
 *
 * These clauses have no effects, so running them in order comes to the same as putting each select
 * name's expression in its place, and testing all the having clauses together.
 */
#include "lang/find/find.h"

typedef enum Takes
{
	TAKES_ANYTHING,
	TAKES_ORDERED,
	TAKES_NUMBER,
	TAKES_FLOAT,
} Takes;

typedef struct Aggregate
{
	const char *name;
	int least, most; /* arguments */
	EqlAggregateKind kind;
	Takes takes;
	bool from_newest;
} Aggregate;

static const Aggregate aggregates[] = {
	{"count", 0, 1, EQL_AGG_COUNT, TAKES_ANYTHING},
	{"countUnique", 1, 1, EQL_AGG_COUNT, TAKES_ANYTHING},
	{"sum", 1, 1, EQL_AGG_SUM, TAKES_NUMBER},
	{"min", 1, 1, EQL_AGG_MIN, TAKES_ORDERED},
	{"max", 1, 1, EQL_AGG_MAX, TAKES_ORDERED},
	{"avg", 1, 2, EQL_AGG_AVERAGE, TAKES_FLOAT},
	{"mean", 1, 1, EQL_AGG_AVERAGE, TAKES_FLOAT},
	{"wavg", 2, 2, EQL_AGG_AVERAGE, TAKES_FLOAT},
	{"stddev", 1, 1, EQL_AGG_STDDEV_POPULATION, TAKES_FLOAT},
	{"stddev2", 1, 1, EQL_AGG_STDDEV, TAKES_FLOAT},
	{"percentile", 2, 2, EQL_AGG_NEAREST_RANK, TAKES_NUMBER},
	{"first", 1, 1, EQL_AGG_NTH, TAKES_ANYTHING},
	{"last", 1, 1, EQL_AGG_NTH, TAKES_ANYTHING, .from_newest = true},
	{"nth", 2, 2, EQL_AGG_NTH, TAKES_ANYTHING},
	{"prior", 2, 2, EQL_AGG_NTH, TAKES_ANYTHING, .from_newest = true},
};

static const Aggregate *
aggregate_named(const char *name)
{
	for (int i = 0; i < EQL_LENGTH(aggregates); i++)
		if (strcmp(aggregates[i].name, name) == 0)
			return &aggregates[i];
	return NULL;
}

bool
eql_qry_is_aggregate(const char *name)
{
	return aggregate_named(name) != NULL;
}

void
eql_qry_suggest_aggregates(EqlSuggestion *suggestion)
{
	for (int i = 0; i < EQL_LENGTH(aggregates); i++)
		eql_suggest(suggestion, aggregates[i].name);
}

/* Turns NaN into NULL, which aggregates skip. */
static const EqlExpr *
without_nan(EqlQry *qry, const EqlExpr *value)
{
	if (value->type != EQL_TYPE_FLOAT)
		return value;
	return eql_qry_choose(qry, EQL_EXPR(qry->heap, EQL_OP_EQ, EQL_TYPE_BOOL, value, value), value,
						  NULL);
}

static const EqlExpr *
lower_value(EqlQry *qry, const Aggregate *aggregate, const EqlToken *name, const EqlNode *node)
{
	const EqlExpr *value = eql_qry_lower(qry, node);

	if (aggregate->takes == TAKES_FLOAT)
		return eql_widen(qry->heap, value, EQL_TYPE_FLOAT, name);
	if (aggregate->takes == TAKES_NUMBER ||
		(aggregate->takes == TAKES_ORDERED && value->type != EQL_TYPE_TEXT &&
		 value->type != EQL_TYPE_TIME))
		return eql_number(qry->heap, value, name);
	return value;
}

/* What count(x) counts: a boolean that is true, an event that is bound, or any other value. */
static const EqlExpr *
lower_counted(EqlQry *qry, const EqlNode *node)
{
	int source = eql_qry_event(qry, node);
	const EqlExpr *value = source >= 0 ? eql_qry_is_bound(qry, source) : eql_qry_lower(qry, node);

	if (value->type == EQL_TYPE_BOOL)
		return eql_qry_choose(qry, value, eql_bool_constant(qry->heap, true), NULL);
	return without_nan(qry, value);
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

static EqlAggregate
lower_arguments(EqlQry *qry, const Aggregate *aggregate, const EqlToken *name, EqlNodes args)
{
	EqlAggregate result = {.kind = aggregate->kind, .type = EQL_TYPE_INT};

	if (args.count == 0)
		return result;
	result.nargs = 1;
	if (aggregate->kind == EQL_AGG_COUNT)
	{
		result.distinct = strcmp(aggregate->name, "countUnique") == 0;
		result.args[0] = result.distinct ? without_nan(qry, eql_qry_lower(qry, args.items[0]))
										 : lower_counted(qry, args.items[0]);
		return result;
	}

	const EqlExpr *value = lower_value(qry, aggregate, name, args.items[0]);

	result.type = value->type;
	result.args[0] = value;
	if (aggregate->kind == EQL_AGG_NTH)
		result.parameter = lower_position(qry, aggregate, name, args);
	else if (aggregate->kind == EQL_AGG_NEAREST_RANK)
		result.parameter = lower_percentage(qry, name, args.items[1]);
	else if (aggregate->takes != TAKES_ORDERED)
	{
		result.args[0] = without_nan(qry, value);
		if (args.count == 2)
		{
			result.kind = EQL_AGG_WEIGHTED;
			result.args[result.nargs++] =
				without_nan(qry, lower_value(qry, aggregate, name, args.items[1]));
		}
	}
	return result;
}

const EqlExpr *
eql_qry_lower_aggregate(EqlQry *qry, const EqlToken *name, EqlNodes args)
{
	const Aggregate *aggregate = aggregate_named(name->text);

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
	EqlExprs havings = {0};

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
