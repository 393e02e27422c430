/*
 * pattern.c
 *	  The pattern of a find query, and its where, within and without clauses.
 *
 * No tree is kept. A pattern comes down to the order that "->" puts on its names, and to its forms:
 * the sets of names that a candidate may bind, of which each "or" makes up to three from one.
 */
#include "lang/find/find.h"

/* A part of the pattern. */
typedef struct Part
{
	uint64_t names;
	EQL_VECTOR(uint64_t) forms;
	const EqlToken *wait; /* one that it holds */
} Part;

static Part parse_sequence(EqlQry *qry);

static void EQL_NORETURN
fail_misplaced_wait(EqlQry *qry, const EqlToken *wait)
{
	eql_fail(qry->host, EQL_ERROR_INVALID, wait->offset,
			 "\"wait\" can only be the first or the last step of \"->\", around events");
}

static void
add_form(EqlQry *qry, Part *part, uint64_t form)
{
	eql_check_room(qry->host, part->forms.count, EQL_MAX_FORMS, eql_peek(qry->parser, 0)->offset,
				   "ways to choose among the sides of \"or\"");
	EQL_PUSH(qry->heap, part->forms, form);
}

/* "Type as name", which becomes a source. */
static int
parse_event(EqlQry *qry, const EqlToken **name)
{
	const EqlToken *type = eql_qry_parse_path(qry->parser, "an event type");
	EqlQryInput *input = eql_qry_input(qry, eql_qry_require_type(qry, type)->stream);

	if (input == NULL)
		eql_fail(qry->host, EQL_ERROR_UNDEFINED, type->offset,
				 "event type \"%s\" is not among the inputs", type->text);
	*name = eql_qry_expect_alias(qry);

	EqlSource event = {.name = (*name)->text, .stream = input->type->stream};
	int source = eql_add_source(qry->heap, qry->query, event, type->offset);

	qry->input_of[source] = input;
	return source;
}

static void
parse_wait(EqlQry *qry, const EqlToken *keyword)
{
	EqlSearch *search = qry->search;
	bool trailing = search->nnames > 0;
	EqlTime *wait = trailing ? &search->trailing_wait : &search->leading_wait;

	if (*wait != 0)
		fail_misplaced_wait(qry, keyword);
	*wait = eql_qry_parse_duration(qry, keyword);
	eql_expect(qry->parser, ")");

	const EqlToken *name = eql_qry_accept_alias(qry);

	if (name)
		eql_qry_define(qry, name, (EqlQryName){.kind = EQL_QRY_WAIT, .trailing = trailing});
}

static Part
parse_step(EqlQry *qry)
{
	EqlParser *parser = qry->parser;
	Part part = {.wait = eql_accept_pair(parser, "wait", "(")};

	if (part.wait)
		parse_wait(qry, part.wait);
	else if (eql_accept(parser, "("))
	{
		eql_descend(parser);
		part = parse_sequence(qry);
		eql_ascend(parser);
		eql_expect(parser, ")");
		return part;
	}
	else
	{
		const EqlToken *name;
		int source = parse_event(qry, &name);

		if (qry->search->trailing_wait != 0)
			fail_misplaced_wait(qry, name);
		eql_qry_define(qry, name, (EqlQryName){.kind = EQL_QRY_EVENT, .source = source});
		qry->search->nnames++;
		part.names = EQL_BIT(source);
	}
	add_form(qry, &part, part.names);
	return part;
}

/* Whether one event can be the last of both forms. */
static bool
can_end_together(const EqlQry *qry, uint64_t left, uint64_t right)
{
	const EqlSearchSource *sources = qry->search->sources;

	EQL_EACH_BIT(ours, left)
		EQL_EACH_BIT(theirs, right)
			if (qry->input_of[ours] == qry->input_of[theirs] && (sources[ours].later & left) == 0 &&
				(sources[theirs].later & right) == 0)
				return true;
	return false;
}

static Part
combine(EqlQry *qry, Part left, Part right, bool either)
{
	Part whole = {.names = left.names | right.names, .wait = left.wait ? left.wait : right.wait};

	EQL_EACH(ours, left.forms)
		EQL_EACH(theirs, right.forms)
		{
			eql_tick(qry->host);
			if (!either || can_end_together(qry, *ours, *theirs))
				add_form(qry, &whole, *ours | *theirs);
		}
	if (either)
	{
		EQL_EACH(ours, left.forms)
			add_form(qry, &whole, *ours);
		EQL_EACH(theirs, right.forms)
			add_form(qry, &whole, *theirs);
		EQL_PUSH(qry->heap, qry->search->choices, (EqlSearchChoice){left.names, right.names});
	}
	return whole;
}

/* A run of "and", or one of "or". */
static Part
parse_group(EqlQry *qry)
{
	EqlParser *parser = qry->parser;
	Part part = parse_step(qry);
	bool either = eql_at(parser, "or");

	while (eql_accept(parser, either ? "or" : "and"))
	{
		part = combine(qry, part, parse_step(qry), either);
		if (part.wait)
			fail_misplaced_wait(qry, part.wait);
	}
	if (eql_at(parser, either ? "and" : "or"))
		eql_fail(qry->host, EQL_ERROR_AMBIGUOUS, eql_peek(parser, 0)->offset,
				 "\"and\" beside \"or\" needs parentheses");
	return part;
}

static Part
parse_sequence(EqlQry *qry)
{
	Part part = parse_group(qry);

	while (eql_accept(qry->parser, "->"))
	{
		Part next = parse_group(qry);

		EQL_EACH_BIT(name, part.names)
			qry->search->sources[name].later |= next.names;
		part = combine(qry, part, next, false);
	}
	return part;
}

/* A query without partitions reads its keys from its one event. */
static void
define_keys(EqlQry *qry)
{
	const EqlQryInput *input = qry->input_of[0];

	for (int i = 0; i < input->keys.count; i++)
	{
		const EqlExpr *key = eql_qry_column_of(qry, 0, input->keys.items[i].column);

		if (!qry->stateless)
			key = eql_reference(qry->heap, EQL_OP_PARTITION_KEY, key->type, i);
		eql_qry_define(qry, input->keys.items[i].name,
					   (EqlQryName){.kind = EQL_QRY_VALUE, .value = key});
	}
}

void
eql_qry_parse_pattern(EqlQry *qry)
{
	EqlParser *parser = qry->parser;
	EqlSearch *search = qry->search;
	const EqlToken *second = eql_peek(parser, 1);

	if (!eql_token_is(second, "as") && !eql_token_is(second, ":"))
		search->every = eql_accept(parser, "every") != NULL;

	Part pattern = parse_sequence(qry);

	if (pattern.names == 0)
		fail_misplaced_wait(qry, pattern.wait);
	EQL_EACH(form, pattern.forms)
		EQL_PUSH(qry->heap, search->forms, *form);
	qry->stateless =
		search->nnames == 1 && !search->every && !pattern.wait && qry->actions.count == 0;
	define_keys(qry);
}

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
	EqlExprs parts = {0};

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
	EqlSearchRange range = {0};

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
		eql_qry_define(qry, name, (EqlQryName){0});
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
	EqlSearchBlocker blocker = {.source = parse_event(qry, &name),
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
