/*
 * statements.c
 *	  The statements of a find query's block and of its actions.
 */
#include "lang/find/find.h"

/* Statements of the wider language that get a refusal by name. */
static const char *const unsupported[] = {
	"while", "for", "break", "continue", "print", "route", "emit",   "enqueue", "spawn",
	"die",   "on",  "from",  "try",      "catch", "throw", "switch", NULL,
};

static const EqlExpr *
sequence(EqlQry *qry, const EqlExprs *statements)
{
	if (statements->count == 1)
		return statements->items[0];
	if (statements->count == 0)
		return eql_null_constant(qry->heap, EQL_TYPE_NULL);
	return eql_expr_of(qry->heap, EQL_OP_SEQUENCE, EQL_TYPE_NULL, statements->items,
					   statements->count);
}

static const EqlExpr *
assignment(EqlQry *qry, int local, const EqlExpr *value)
{
	return eql_expr(qry->heap, (EqlExpr){.op = EQL_OP_ASSIGN,
										 .offset = value->offset,
										 .index = local,
										 .nargs = 1,
										 .args = &value});
}

int
eql_qry_add_local(EqlQry *qry, const EqlToken *name, EqlType type)
{
	int local = qry->compiler->plan->nlocals++;

	eql_qry_define(qry, name,
				   (EqlQryName){.kind = EQL_QRY_LOCAL,
								.value = eql_reference(qry->heap, EQL_OP_LOCAL, type, local)});
	return local;
}

static const EqlExpr *
parse_declaration(EqlQry *qry)
{
	EqlType type = eql_qry_parse_type(qry);
	const EqlToken *name = eql_expect_name(qry->parser, "a variable's name");
	const EqlDatum zero = {.bytes = ""}; /* in any type: 0, false or the empty string */
	const EqlExpr *value = eql_accept(qry->parser, ":=") ? eql_qry_parse_value(qry, type, name)
														 : eql_expr_constant(qry->heap, type, zero);

	return assignment(qry, eql_qry_add_local(qry, name, type), value);
}

static const EqlExpr *
parse_assignment(EqlQry *qry)
{
	const EqlToken *name = eql_take(qry->parser);
	const EqlQryName *meaning = eql_qry_require_name(qry, name);

	if (meaning->kind != EQL_QRY_LOCAL)
		eql_fail(qry->host, EQL_ERROR_INVALID, name->offset,
				 "cannot assign to \"%s\", which is not a local variable", name->text);
	eql_expect(qry->parser, ":=");
	return assignment(qry, meaning->value->index,
					  eql_qry_parse_value(qry, meaning->value->type, name));
}

static const EqlExpr *
parse_return(EqlQry *qry, const EqlToken *keyword)
{
	const EqlQryAction *action = qry->scope.action;

	if (action == NULL)
		eql_fail(qry->host, EQL_ERROR_INVALID, keyword->offset,
				 "\"return\" can only be used in an action");
	if (eql_at(qry->parser, ";") != (action->returns == EQL_TYPE_NULL))
		eql_fail(qry->host, EQL_ERROR_TYPE, keyword->offset,
				 action->returns == EQL_TYPE_NULL
					 ? "\"return\" takes no value in action \"%s\", which has no return type"
					 : "\"return\" needs a value in action \"%s\", which has a return type",
				 action->name->text);
	if (action->returns == EQL_TYPE_NULL)
		return eql_expr_of(qry->heap, EQL_OP_RETURN, EQL_TYPE_NULL, NULL, 0);
	return EQL_EXPR(qry->heap, EQL_OP_RETURN, EQL_TYPE_NULL,
					eql_qry_parse_value(qry, action->returns, keyword));
}

static const EqlExpr *
parse_call(EqlQry *qry)
{
	const EqlNode *node = eql_parse_expression(qry->parser);

	if (node->kind == EQL_NODE_CALL && eql_qry_action(qry, node->token->text))
		return eql_qry_lower_call(qry, node->token, node->args);
	if (eql_at(qry->parser, ":="))
		eql_fail(qry->host, EQL_ERROR_INVALID, node->offset,
				 "cannot assign to \"%s\", which is not a local variable", node->token->text);
	eql_qry_lower(qry, node);
	eql_fail(qry->host, EQL_ERROR_SYNTAX, node->offset,
			 "this expression is not a statement; an assignment is written with \":=\"");
}

/* The test of one name after "ifpresent". An alias lasts until the caller ends the scope. */
static const EqlExpr *
parse_presence(EqlQry *qry)
{
	const EqlToken *name = eql_expect_name(qry->parser, "a name of the pattern");
	int source = eql_qry_event(qry, eql_node(qry->parser, EQL_NODE_NAME, name));
	const EqlToken *alias = eql_qry_accept_alias(qry);

	if (source < 0)
		eql_fail(qry->host, EQL_ERROR_INVALID, name->offset,
				 "\"ifpresent\" needs an event of the pattern, which \"%s\" is not", name->text);
	if (alias && strcmp(alias->text, name->text) != 0)
		eql_qry_define(qry, alias, (EqlQryName){.kind = EQL_QRY_EVENT, .source = source});
	return eql_qry_is_bound(qry, source);
}

/* Appends the condition and the block of an "if" or an "ifpresent". */
static void
parse_branch(EqlQry *qry, EqlExprs *branches)
{
	const EqlToken *keyword = eql_take(qry->parser);
	int names = qry->scope.names.count;
	EqlExprs conditions = {};

	qry->scope.clause = keyword->text;
	if (eql_token_is(keyword, "if"))
	{
		EQL_PUSH(qry->heap, conditions, eql_qry_parse_value(qry, EQL_TYPE_BOOL, keyword));
		eql_accept(qry->parser, "then");
	}
	else
		do
			EQL_PUSH(qry->heap, conditions, parse_presence(qry));
		while (eql_accept(qry->parser, ","));
	EQL_PUSH(qry->heap, *branches, eql_expr_join(qry->heap, &conditions));
	EQL_PUSH(qry->heap, *branches, eql_qry_parse_block(qry));
	qry->scope.names.count = names;
}

static bool
at_branch(EqlParser *parser)
{
	return eql_at(parser, "if") || eql_at(parser, "ifpresent");
}

static const EqlExpr *
parse_branches(EqlQry *qry)
{
	EqlExprs branches = {};
	bool has_else;

	do
	{
		parse_branch(qry, &branches);
		has_else = !eql_token_is(eql_peek(qry->parser, 1), ":=") && eql_accept(qry->parser, "else");
	} while (has_else && at_branch(qry->parser));
	EQL_PUSH(qry->heap, branches,
			 has_else ? eql_qry_parse_block(qry) : eql_null_constant(qry->heap, EQL_TYPE_NULL));
	return eql_expr_of(qry->heap, EQL_OP_CASE, EQL_TYPE_NULL, branches.items, branches.count);
}

/* The Designer's notes on a block of code, which mean nothing. */
static void
skip_notes(EqlParser *parser)
{
	eql_expect(parser, "(");
	while (!eql_at(parser, ")") && !eql_at_end(parser))
		eql_take(parser);
	eql_expect(parser, ")");
}

/* Whether a type, perhaps qualified or generic, comes next; and after it a name. */
static bool
at_declaration(EqlParser *parser)
{
	int ahead = eql_at(parser, ".");

	while (eql_token_is_name(eql_peek(parser, ahead)) &&
		   eql_token_is(eql_peek(parser, ahead + 1), "."))
		ahead += 2;

	const EqlToken *after = eql_peek(parser, ahead + 1);

	return eql_token_is_name(eql_peek(parser, ahead)) &&
		   (eql_token_is_name(after) || eql_token_is(after, "<"));
}

/* A statement that a semicolon ends, without that. */
static const EqlExpr *
parse_simple_statement(EqlQry *qry)
{
	EqlParser *parser = qry->parser;
	const EqlToken *first = eql_peek(parser, 0);
	const EqlToken *second = eql_peek(parser, 1);

	if (eql_token_is_name(first) && eql_token_is(second, ":="))
		return parse_assignment(qry);
	if (eql_token_is(second, "send") && eql_accept(parser, "%"))
		first = second;
	if (eql_qry_accept_clause(qry, "send"))
		return eql_qry_parse_send(qry, first);
	if (eql_qry_accept_clause(qry, "log"))
		return eql_qry_parse_log(qry, first);
	if (eql_qry_accept_clause(qry, "return"))
		return parse_return(qry, first);
	if (eql_token_is(first, "%") ||
		(eql_token_is_any(first, unsupported) && !eql_qry_action(qry, first->text)))
		eql_fail(qry->host, EQL_ERROR_UNSUPPORTED, first->offset,
				 "statement \"%s%s\" is not supported", first->text,
				 eql_token_is(first, "%") ? second->text : "");
	return at_declaration(parser) ? parse_declaration(qry) : parse_call(qry);
}

static const EqlExpr *
parse_statement(EqlQry *qry)
{
	EqlParser *parser = qry->parser;

	qry->scope.clause = NULL;
	if (eql_accept_pair(parser, "%", "custom"))
	{
		skip_notes(parser);
		return eql_qry_parse_block(qry);
	}
	if (eql_at(parser, "{"))
		return eql_qry_parse_block(qry);
	if (at_branch(parser) && !eql_token_is(eql_peek(parser, 1), ":="))
		return parse_branches(qry);

	const EqlExpr *statement = parse_simple_statement(qry);

	eql_expect(parser, ";");
	return statement;
}

const EqlExpr *
eql_qry_parse_block(EqlQry *qry)
{
	EqlParser *parser = qry->parser;
	int names = qry->scope.names.count;
	EqlExprs statements = {};

	eql_expect(parser, "{");
	eql_descend(parser);
	while (!eql_at(parser, "}") && !eql_at_end(parser))
		if (!eql_accept(parser, ";"))
			EQL_PUSH(qry->heap, statements, parse_statement(qry));
	qry->scope.clause = NULL;
	eql_expect(parser, "}");
	eql_ascend(parser);
	qry->scope.names.count = names;
	return sequence(qry, &statements);
}
