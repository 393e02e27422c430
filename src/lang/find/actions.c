/*
 * actions.c
 *	  A find query's own actions, which become the plan's procedures.
 *
 * An action is compiled when it is first called, so each procedure comes after those that it calls.
 * There are no loops and no recursion, so the work of a call is bounded here, as if it were inline.
 */
#include "lang/find/find.h"

EqlQryAction *
eql_qry_action(EqlQry *qry, const char *name)
{
	EQL_EACH(action, qry->actions)
		if (strcmp((*action)->name->text, name) == 0)
			return *action;
	return NULL;
}

static void
add_action(EqlQry *qry)
{
	const EqlToken *name = eql_take(qry->parser);
	EqlQryAction *action = EQL_NEW(qry->heap, EqlQryAction);

	if (eql_qry_action(qry, name->text))
		eql_fail(qry->host, EQL_ERROR_DUPLICATE, name->offset, "action \"%s\" is defined twice",
				 name->text);
	eql_check_room(qry->host, qry->actions.count, EQL_MAX_ITEMS, name->offset, "actions");
	*action = (EqlQryAction){.name = name, .start = qry->parser->at, .procedure = -1};
	EQL_PUSH(qry->heap, qry->actions, action);
}

void
eql_qry_list_actions(EqlQry *qry)
{
	EqlParser *parser = qry->parser;
	int start = parser->at;
	bool after_block = false;

	for (int depth = 0; depth >= 0 && !eql_at_end(parser);)
	{
		const EqlToken *token = eql_take(parser);

		if (after_block && eql_token_is(token, "action") && eql_token_is_name(eql_peek(parser, 0)))
			add_action(qry);
		depth += eql_token_is(token, "{") - eql_token_is(token, "}");
		after_block = depth == 0 && eql_token_is(token, "}");
	}
	parser->at = start;
}

static void
parse_signature(EqlQry *qry, EqlQryAction *action)
{
	EqlParser *parser = qry->parser;

	eql_expect(parser, "(");
	if (!eql_at(parser, ")"))
		do
		{
			EqlType type = eql_qry_parse_type(qry);

			eql_qry_add_local(qry, eql_expect_name(parser, "a parameter name"), type);
			EQL_PUSH(qry->heap, action->parameters, type);
		} while (eql_accept(parser, ","));
	eql_expect(parser, ")");
	if (eql_accept(parser, "returns"))
		action->returns = eql_qry_parse_type(qry);
}

/* An action sees the query's parameters and keys, unless its own names hide them. */
static EqlQryScope
scope_of(EqlQry *qry, EqlQryAction *action)
{
	EqlQryScope scope = {.place = EQL_QRY_IN_BLOCK, .clause = "action", .action = action};

	EQL_EACH(name, qry->scope.names)
		if (name->kind == EQL_QRY_VALUE)
			EQL_PUSH(qry->heap, scope.names, *name);
	scope.outer = scope.names.count;
	return scope;
}

static void
check_effort(EqlQry *qry, EqlQryEffort effort, const EqlToken *name)
{
	if (effort.depth > EQL_MAX_DEPTH)
		eql_fail(qry->host, EQL_ERROR_LIMIT, name->offset,
				 "action \"%s\" and those it calls are nested more than %d deep", name->text,
				 EQL_MAX_DEPTH);
	if (effort.size > EQL_MAX_EXPR_SIZE)
		eql_fail(qry->host, EQL_ERROR_LIMIT, name->offset,
				 "calls of action \"%s\" take more than %d steps", name->text, EQL_MAX_EXPR_SIZE);
}

static void
compile_action(EqlQry *qry, EqlQryAction *action)
{
	EqlPlan *plan = qry->compiler->plan;
	EqlQryScope caller = qry->scope;
	int resume = qry->parser->at;
	EqlProcedure procedure = {.first_local = plan->nlocals};

	action->started = true;
	qry->scope = scope_of(qry, action);
	qry->parser->at = action->start;
	parse_signature(qry, action);
	procedure.body = eql_qry_parse_block(qry);
	action->end = qry->parser->at;
	action->procedure = EQL_PUSH(qry->heap, plan->procedures, procedure);
	action->effort = qry->scope.effort;
	action->effort.depth += procedure.body->depth;
	action->effort.size += procedure.body->size;
	check_effort(qry, action->effort, action->name);
	qry->scope = caller;
	qry->parser->at = resume;
}

/* Counts a call towards the effort of the statements that make it. */
static void
note_call(EqlQry *qry, const EqlQryAction *action, const EqlToken *name)
{
	EqlQryEffort *effort = &qry->scope.effort;

	if (action->effort.emits && qry->scope.place != EQL_QRY_IN_BLOCK)
		eql_fail(qry->host, EQL_ERROR_INVALID, name->offset,
				 "action \"%s\" is called from a condition, so it cannot send or log", name->text);
	effort->emits |= action->effort.emits;
	effort->depth = EQL_MAX(effort->depth, action->effort.depth);
	effort->size += action->effort.size;
	check_effort(qry, *effort, name);
}

const EqlExpr *
eql_qry_lower_call(EqlQry *qry, const EqlToken *name, EqlNodes args)
{
	EqlQryAction *action = eql_qry_action(qry, name->text);
	EqlExprs values = {};

	if (qry->scope.place == EQL_QRY_IN_CONSTANT)
		eql_fail(qry->host, EQL_ERROR_INVALID, name->offset,
				 "action \"%s\" cannot be called in a \"wait\"", name->text);
	if (action->started && action->procedure < 0)
		eql_fail(qry->host, EQL_ERROR_UNSUPPORTED, name->offset,
				 "action \"%s\" cannot be called recursively", name->text);
	if (!action->started)
		compile_action(qry, action);
	note_call(qry, action, name);

	eql_check_arity(qry->host, name, args.count, action->parameters.count,
					action->parameters.count);
	for (int i = 0; i < args.count; i++)
		EQL_PUSH(qry->heap, values,
				 eql_widen(qry->heap, eql_qry_lower(qry, args.items[i]),
						   action->parameters.items[i], name));
	return eql_expr(qry->heap, (EqlExpr){.op = EQL_OP_CALL,
										 .type = action->returns,
										 .offset = name->offset,
										 .index = action->procedure,
										 .nargs = values.count,
										 .args = values.items});
}

void
eql_qry_parse_actions(EqlQry *qry)
{
	while (eql_accept(qry->parser, "action"))
	{
		EqlQryAction *action =
			eql_qry_action(qry, eql_expect_name(qry->parser, "an action's name")->text);

		if (!action->started)
			compile_action(qry, action);
		qry->parser->at = action->end;
	}
}
