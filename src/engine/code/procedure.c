/*
 * procedure.c
 *	  Statements: sequences, locals, calls, and the ones that emit rows and start partitions.
 */
#include "engine/block.h"
#include "engine/code/build.h"
#include "engine/outlet.h"

/* Of expressions through all the calls between them; it bounds the C stack. */
#define MOST_DEPTH (10 * EQL_MAX_DEPTH)

typedef struct EqlRoutine
{
	const EqlCode *body;
	int depth;
} EqlRoutine;

EQL_FUNCTION(run_sequence)
{
	for (int i = 0; i < code->nargs && !frame->rule->returning; i++)
		eql_run(&code->args[i], frame);
	return EQL_NULL;
}

EQL_FUNCTION(run_assign)
{
	return frame->rule->registers.items[code->index] = eql_run(code->args, frame);
}

EQL_FUNCTION(run_return)
{
	frame->rule->returned = code->nargs ? eql_run(code->args, frame) : EQL_NULL;
	frame->rule->returning = true;
	return EQL_NULL;
}

EqlValue
eql_run_body(const EqlCode *body, EqlFrame *frame)
{
	EqlRule *rule = frame->rule;

	eql_run(body, frame);
	if (!rule->returning)
		return EQL_NULL;
	rule->returning = false;
	return rule->returned;
}

/* code->slot is the register of the first argument. */
EQL_FUNCTION(run_call)
{
	EqlRule *rule = frame->rule;

	eql_work(rule);
	eql_copy_values(rule->registers.items + code->slot, eql_run_operands(code, frame, code->nargs),
					code->nargs);
	return eql_run_body(rule->routines[code->index].body, frame);
}

static int
depth_with_calls(const EqlRule *rule, const EqlExpr *expr)
{
	int depth = expr->op == EQL_OP_CALL ? rule->routines[expr->index].depth : 0;

	for (int i = 0; i < expr->nargs; i++)
	{
		int below = depth_with_calls(rule, expr->args[i]);

		depth = EQL_MAX(depth, below);
	}
	return depth + 1;
}

void
eql_build_procedures(EqlRunner *runner)
{
	EqlRule *rule = runner->rule;

	for (int i = 0; i < rule->plan->procedures.count; i++)
	{
		const EqlExpr *body = rule->plan->procedures.items[i].body;

		if (rule->routines == NULL)
			rule->routines = EQL_NEW_ARRAY(rule->heap, EqlRoutine, rule->plan->procedures.count);
		rule->routines[i] = (EqlRoutine){eql_code(runner, body), depth_with_calls(rule, body)};
		if (rule->routines[i].depth > MOST_DEPTH)
			eql_fail(rule->host, EQL_ERROR_LIMIT, body->offset,
					 "actions are nested more than %d deep", MOST_DEPTH);
	}
}

EQL_FUNCTION(run_emit)
{
	const EqlValue *values = eql_run_operands(code, frame, code->nargs);
	const EqlTuple *key = &eql_runner_of(frame)->action_key;
	EqlEmission emission = {.output = code->index,
							.values = values,
							.nkeys = key->count,
							.key_types = key->types,
							.key = eql_tuple_run(key, frame)};
	int ncolumns = frame->rule->plan->outputs.items[code->index].row->ncolumns;

	if (code->nargs > ncolumns && !eql_is_null(values[ncolumns]))
		emission.channel = eql_symbol_text(frame->rule->symbols, values[ncolumns]);
	eql_output(eql_runner_of(frame), &emission);
	return EQL_NULL;
}

EQL_FUNCTION(run_start)
{
	eql_block_add_partition(&frame->rule->blocks[code->index],
							eql_run_operands(code, frame, code->nargs));
	return EQL_NULL;
}

EQL_FUNCTION(run_stop)
{
	eql_block_drop_partition(&frame->rule->blocks[code->index],
							 eql_run_operands(code, frame, code->nargs));
	return EQL_NULL;
}

EQL_FUNCTION(run_stop_unlisted)
{
	eql_block_keep_partitions(&frame->rule->blocks[code->index], code->slot);
	return EQL_NULL;
}

EqlFunction
eql_choose_procedure(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	const EqlPlan *plan = runner->rule->plan;

	if (expr->op < EQL_OP_SEQUENCE)
		return NULL;
	code->index = expr->index;
	eql_reserve_operands(runner, code);
	switch (expr->op)
	{
		case EQL_OP_ASSIGN:
			code->index += plan->variables.count;
			return run_assign;
		case EQL_OP_CALL:
			code->slot = plan->variables.count + plan->procedures.items[expr->index].first_local;
			return run_call;
		case EQL_OP_RETURN:
			return run_return;
		case EQL_OP_EMIT:
			return run_emit;
		case EQL_OP_START:
			return run_start;
		case EQL_OP_STOP:
			code->slot = expr->detail;
			return expr->nargs ? run_stop : run_stop_unlisted;
		default:
			return run_sequence;
	}
}
