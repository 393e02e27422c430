/*
 * expression.c
 *	  An SQL expression over a row of a table.
 *
 * As in PL/pgSQL, the row's columns become parameters, and only an expression that reads tables
 * goes through the executor as a query. Two more parameters follow the columns: the whole row, and
 * the answer of that query.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/fmgrtab.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"

#include "pg/compat.h"
#include "pg/feeds/expression.h"

static Node *
parameter(int number, Oid type, int32 typmod, Oid collation)
{
	Param *param = makeNode(Param);

	*param = (Param){{T_Param}, PARAM_EXTERN, number, type, typmod, collation, -1};
	return (Node *) param;
}

static Node *column_value(const EqlRowScope *scope, AttrNumber number);

static Node *
replace_columns(Node *node, void *scope)
{
	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, replace_columns, scope);

	const Var *column = (Var *) node;

	return column->varattno > 0 ? column_value(scope, column->varattno)
								: (Node *) makeNullConst(column->vartype, -1, InvalidOid);
}

/* A generated column that is not stored is NULL in the row, so it stands for its expression. */
static Node *
column_value(const EqlRowScope *scope, AttrNumber number)
{
	Form_pg_attribute column = TupleDescAttr(scope->columns, number - 1);

	if (!column->attgenerated || column->attgenerated == ATTRIBUTE_GENERATED_STORED)
		return parameter(number, column->atttypid, column->atttypmod, column->attcollation);

	const AttrDefault *generator = scope->columns->constr->defval;

	while (generator->adnum != number)
		generator++;
	return replace_columns(stringToNode(generator->adbin), unconstify(EqlRowScope *, scope));
}

static bool
names_row(const EqlRowScope *scope, Node *field)
{
	return IsA(field, String) &&
		   (strcmp(strVal(field), "new") == 0 || strcmp(strVal(field), scope->name) == 0);
}

/* Called for every name. One that a subquery's own tables have is theirs. */
static Node *
resolve_name(ParseState *parser, ColumnRef *reference, Node *resolved)
{
	EqlRowScope *scope = parser->p_ref_hook_state;
	int length = list_length(reference->fields);
	Node *last = llast(reference->fields);

	if (resolved != NULL || length > 2 ||
		(length == 2 && !names_row(scope, linitial(reference->fields))))
		return NULL;
	for (int i = 0; IsA(last, String) && i < scope->columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(scope->columns, i);

		if (!column->attisdropped && strcmp(NameStr(column->attname), strVal(last)) == 0)
			return column_value(scope, (AttrNumber) (i + 1));
	}
	if (length == 2 && IsA(last, String))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" does not exist", strVal(last)),
				parser_errposition(parser, reference->location));
	if (length == 1 && !names_row(scope, last))
		return NULL;
	scope->whole_row = true;
	return parameter(scope->columns->natts + 1, scope->columns->tdtypeid, -1, InvalidOid);
}

static void
set_up_parser(ParseState *parser, void *scope)
{
	parser->p_post_columnref_hook = resolve_name;
	parser->p_ref_hook_state = scope;
}

static void
free_plan(void *plan)
{
	SPI_freeplan(plan);
}

/* The plan lasts as long as the current memory context. */
static SPIPlanPtr
prepare(EqlRowScope *scope, const char *text)
{
	MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));

	SPI_connect();

	SPIPlanPtr plan = SPI_prepare_extended(
		text, &(SPIPrepareOptions){set_up_parser, scope, RAW_PARSE_PLPGSQL_EXPR, 0});

	SPI_keepplan(plan);
	SPI_finish();
	*callback = (MemoryContextCallback){free_plan, plan};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
	return plan;
}

static bool
is_plain_expression(const Query *query)
{
	return query->rtable == NIL && query->jointree->quals == NULL && !query->hasSubLinks &&
		   !query->hasAggs && !query->hasWindowFuncs && !query->hasTargetSRFs &&
		   query->groupClause == NIL && query->groupingSets == NIL && query->havingQual == NULL &&
		   query->limitCount == NULL && query->limitOffset == NULL;
}

static Node *
cast(Node *value, Oid type)
{
	Oid source = exprType(value);
	Oid base = getBaseType(source);

	/* The bits of a timestamp that holds UTC are those of the timestamptz. */
	if (type == TIMESTAMPTZOID && (base == TIMESTAMPOID || base == DATEOID))
		type = TIMESTAMPOID;

	Node *result = coerce_to_target_type(NULL, value, source, type, -1, COERCION_EXPLICIT,
										 COERCE_IMPLICIT_CAST, -1);

	if (result == NULL)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("cannot cast type %s to %s", format_type_be(source), format_type_be(type)),
				type == TIMESTAMPTZOID
					? errhint("For epoch milliseconds, write to_timestamp(x / 1000.0).")
					: 0);
	assign_expr_collations(NULL, result);
	return result;
}

/* The text of a bytea counts as immutable, though a setting sways it. */
static bool
is_impure_function(Oid function, void *unused)
{
	return function == F_BYTEAOUT || function > fmgr_last_builtin_oid ||
		   fmgr_builtin_oid_index[function] == InvalidOidBuiltinMapping;
}

static bool
is_impure(Node *node, void *unused)
{
	return node != NULL &&
		   (IsA(node, CoerceToDomain) || check_functions_in_node(node, is_impure_function, NULL) ||
			expression_tree_walker(node, is_impure, NULL));
}

static AttrNumber
column_read(const EqlRowScope *scope, Expr *tree)
{
	while (IsA(tree, RelabelType))
		tree = ((RelabelType *) tree)->arg;
	return IsA(tree, Param) && ((Param *) tree)->paramid <= scope->columns->natts
			   ? (AttrNumber) ((Param *) tree)->paramid
			   : InvalidAttrNumber;
}

EqlRowExpression *
eql_compile_row_expression(EqlRowScope *scope, const char *text, Oid type)
{
	EqlRowExpression *expression = palloc0(sizeof(EqlRowExpression));
	SPIPlanPtr plan = prepare(scope, text);
	const CachedPlanSource *source = linitial(SPI_plan_get_plan_sources(plan));
	const Query *query = linitial(source->query_list);

	if (source->resultDesc->natts != 1)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("\"%s\" is not one expression", text));

	Node *value = copyObjectImpl(linitial_node(TargetEntry, query->targetList)->expr);

	if (!is_plain_expression(query))
	{
		expression->query = plan;
		expression->query_type = exprType(value);
		value = parameter(scope->columns->natts + 2, exprType(value), -1, exprCollation(value));
	}
	expression->tree = expression_planner((Expr *) cast(value, type));
	expression->column = column_read(scope, expression->tree);
	expression->pure = expression->query == NULL &&
					   !contain_mutable_functions((Node *) expression->tree) &&
					   !is_impure((Node *) expression->tree, NULL);
	if (expression->pure)
		expression->state = ExecInitExpr(expression->tree, NULL);
	return expression;
}

ExprContext *
eql_bind_row(const EqlRowScope *scope, TupleTableSlot *row)
{
	int count = scope->columns->natts;
	ParamListInfo params = makeParamList(count + 2);
	ExprContext *context = makeNode(ExprContext);

	for (int i = 0; i < count; i++)
		params->params[i] = (ParamExternData){row->tts_values[i], row->tts_isnull[i], 0,
											  TupleDescAttr(scope->columns, i)->atttypid};
	params->params[count] =
		(ParamExternData){scope->whole_row ? ExecFetchSlotHeapTupleDatum(row) : (Datum) 0,
						  !scope->whole_row, 0, scope->columns->tdtypeid};
	params->params[count + 1] = (ParamExternData){.isnull = true};

	context->ecxt_param_list_info = params;
	context->ecxt_per_query_memory = context->ecxt_per_tuple_memory = CurrentMemoryContext;
	return context;
}

/* Puts the query's answer in the last parameter. */
static void
run_query(const EqlRowExpression *expression, ParamListInfo params)
{
	ParamExternData *answer = &params->params[params->numParams - 1];

	SPI_connect();
	SPI_execute_plan_with_paramlist(expression->query, params, true, 2);
	if (SPI_processed > 1)
		ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
				errmsg("expression gives more than one row"));

	Form_pg_attribute column = TupleDescAttr(SPI_tuptable->tupdesc, 0);

	if (column->atttypid != expression->query_type)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("type of the expression has changed"));
	*answer = (ParamExternData){.isnull = true, .ptype = column->atttypid};
	if (SPI_processed == 1)
		answer->value =
			SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &answer->isnull);
	if (!answer->isnull)
		answer->value = SPI_datumTransfer(answer->value, column->attbyval, column->attlen);
	SPI_finish();
}

Datum
eql_evaluate(const EqlRowExpression *expression, ExprContext *row, bool *isnull)
{
	if (expression->query != NULL)
		run_query(expression, row->ecxt_param_list_info);

	/* The state of other functions must not outlive a transaction or an error. */
	return ExecEvalExpr(expression->pure ? expression->state : ExecInitExpr(expression->tree, NULL),
						row, isnull);
}
