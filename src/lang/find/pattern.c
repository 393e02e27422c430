/*
 * pattern.c
 *	  The pattern of a find query.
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

[[noreturn]] static void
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

int
eql_qry_parse_source(EqlQry *qry, const EqlToken **name)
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
		int source = eql_qry_parse_source(qry, &name);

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
