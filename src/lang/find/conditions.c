/*
 * conditions.c
 *	  The where, within and without clauses of a find query.
 */
#include "lang/find/find.h"

static const EqlExpr *
parse_where(EqlQry *qry, const EqlToken *keyword)
{
	const EqlExpr *condition = eql_qry_parse_value(qry, EQL_TYPE_BOOL, keyword);

	EQL_EACH(choice, qry->search->choices)
	{
		uint64_t left = condition->sources & choice->left;
		uint64_t right = condition->sources & choice->right;

		if (left == 0 || right == 0)
			continue;
		eql_hint(qry->host, "Give each side a where clause of its own.");
		eql_fail(qry->host, EQL_ERROR_INVALID, keyword->offset,
				 "one \"where\" cannot use both sides of an \"or\": \"%s\" and \"%s\"",
				 qry->query->sources.items[__builtin_ctzll(left)].name,
				 qry->query->sources.items[__builtin_ctzll(right)].name);
	}
	return condition;
}

/* The whole clause is skipped if it names something unbound, so each part needs all its names. */
static void
parse_test(EqlQry *qry, const EqlToken *keyword)
{
	const EqlExpr *condition = parse_where(qry, keyword);
	EqlExprs parts = {};

	eql_expr_split(qry->heap, condition, &parts);
	EQL_EACH(part, parts)
		EQL_PUSH(qry->heap, qry->search->tests, (EqlSearchTest){condition->sources, *part});
}

static uint64_t
all_names(const EqlQry *qry)
{
	return EQL_BIT(qry->search->nnames) - 1;
}

/* What follows "between". */
static EqlSearchRange
parse_range(EqlQry *qry, const EqlToken *keyword)
{
	EqlSearchRange range = {};

	eql_expect(qry->parser, "(");
	while (!eql_accept(qry->parser, ")"))
	{
		const EqlToken *name = eql_expect_name(qry->parser, "a name of the pattern in \"between\"");
		const EqlQryName *meaning = eql_qry_name(&qry->scope.names, name->text);

		if (meaning && meaning->kind == EQL_QRY_WAIT)
			*(meaning->trailing ? &range.trailing : &range.leading) = true;
		else if (meaning && meaning->kind == EQL_QRY_EVENT && meaning->source < qry->search->nnames)
			range.names |= EQL_BIT(meaning->source);
		else
			eql_fail(qry->host, EQL_ERROR_UNDEFINED, name->offset,
					 "\"%s\" in \"between\" is not an event or a wait of the pattern", name->text);
	}
	if (__builtin_popcountll(range.names) + range.leading + range.trailing < 2)
		eql_fail(qry->host, EQL_ERROR_INVALID, keyword->offset,
				 "\"between\" needs two or more of the pattern's names");
	range.needs = range.names;
	return range;
}

static void
parse_within(EqlQry *qry, const EqlToken *keyword)
{
	EqlSearchSpan span = {.range.names = all_names(qry)};

	span.limit = eql_qry_parse_duration(qry, keyword);
	if (eql_at(qry->parser, "between"))
		span.range = parse_range(qry, eql_take(qry->parser));
	EQL_EACH(other, qry->search->spans)
		if (other->range.needs == span.range.needs && other->range.leading == span.range.leading &&
			other->range.trailing == span.range.trailing)
			eql_fail(qry->host, EQL_ERROR_DUPLICATE, keyword->offset,
					 "two \"within\" clauses have the same range");
	eql_check_room(qry->host, qry->search->spans.count, EQL_MAX_ITEMS, keyword->offset,
				   "\"within\" clauses");
	EQL_PUSH(qry->heap, qry->search->spans, span);
}

/* Brings a blocker's name into scope. Two "without" clauses may share one. */
static EqlQryName *
define_blocker(EqlQry *qry, const EqlToken *name, int source)
{
	EqlQryName *meaning = eql_qry_name(&qry->scope.names, name->text);

	if (meaning == NULL || meaning->kind != EQL_QRY_BLOCKER)
	{
		eql_qry_define(qry, name, (EqlQryName){});
		meaning = eql_qry_name(&qry->scope.names, name->text);
	}
	meaning->kind = EQL_QRY_EVENT;
	meaning->source = source;
	return meaning;
}

static void
parse_without(EqlQry *qry)
{
	EqlParser *parser = qry->parser;
	EqlSearch *search = qry->search;
	const EqlToken *name;
	EqlSearchBlocker blocker = {.source = eql_qry_parse_source(qry, &name),
								.range = {.names = all_names(qry),
										  .leading = search->leading_wait != 0,
										  .trailing = search->trailing_wait != 0}};
	EqlQryName *meaning = define_blocker(qry, name, blocker.source);
	const EqlToken *between = eql_accept(parser, "between");

	if (between)
		blocker.range = parse_range(qry, between);
	if (eql_at(parser, "where"))
		eql_expr_split(qry->heap, parse_where(qry, eql_take(parser)), &blocker.conditions);
	if (between == NULL && eql_at(parser, "between"))
		blocker.range = parse_range(qry, eql_take(parser));
	EQL_EACH(condition, blocker.conditions)
		blocker.range.needs |= (*condition)->sources & all_names(qry);
	meaning->kind = EQL_QRY_BLOCKER;
	EQL_PUSH(qry->heap, search->blockers, blocker);
}

void
eql_qry_parse_conditions(EqlQry *qry)
{
	const EqlToken *keyword;

	qry->scope.place = EQL_QRY_IN_CONDITION;
	while ((keyword = eql_qry_accept_clause(qry, "where")))
		parse_test(qry, keyword);
	while ((keyword = eql_qry_accept_clause(qry, "within")))
		parse_within(qry, keyword);
	while (eql_qry_accept_clause(qry, "without"))
		parse_without(qry);
}
