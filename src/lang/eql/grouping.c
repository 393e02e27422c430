/*
 * grouping.c
 *	  GROUP BY, HAVING and ORDER BY, and the shape that they give an EQL statement.
 */
#include "lang/eql/grouping.h"

#include <inttypes.h>

/* The selected column that a whole number stands for; NULL if the node is something else. */
static const EqlExpr *
find_position(const EqlScope *scope, const EqlNode *node, const EqlResultColumns *selected)
{
	if (node->kind != EQL_NODE_CONSTANT || node->constant->type != EQL_TYPE_INT)
		return NULL;

	int64_t position = node->constant->datum.value.i;

	if (position < 1 || position > selected->count)
		eql_fail(scope->heap->host, EQL_ERROR_UNDEFINED_COLUMN, node->offset,
				 "%s position %" PRId64 " is not in the select list", scope->clause, position);

	const EqlExpr *value = selected->items[position - 1].value;

	eql_count_parts(scope, scope->compiler->nparts + value->size, node->offset);
	return value;
}

/* As in SQL, GROUP BY takes a column before an alias of the same name. */
static EqlResultColumns
aliases_of_no_column(const EqlScope *scope, const EqlResultColumns *selected)
{
	EqlResultColumns aliases = {};

	EQL_EACH(column, *selected)
		if (column->aliased &&
			!(eql_sources_with_column(scope->query, column->name) & eql_bare_sources(scope)))
			EQL_PUSH(scope->heap, aliases, *column);
	return aliases;
}

static void
resolve_group_by(const EqlScope *outer, const EqlNodes *keys, const EqlResultColumns *selected)
{
	EqlScope scope = eql_scope_for(outer, "GROUP BY", 0);
	EqlResultColumns aliases = aliases_of_no_column(outer, selected);
	EqlWindow *window = &scope.query->window;

	scope.aliases = &aliases;
	EQL_EACH(node, *keys)
	{
		const EqlExpr *key = find_position(&scope, *node, selected);

		key = key ? key : eql_resolve(&scope, *node);
		if (key->reads & EQL_READS_WINDOW)
			eql_fail(scope.heap->host, EQL_ERROR_GROUPING, (*node)->offset,
					 "GROUP BY cannot use an aggregate or a function of the window");
		eql_add_group_key(scope.heap, scope.query, key);
		if (window->kind == EQL_WINDOW_SESSION)
			eql_intern_expr(scope.heap, &window->keys, key, "keys of a window");
	}
}

static void
add_order(const EqlScope *scope, const EqlExpr *key, const EqlOrderItem *item)
{
	eql_check_room(scope->heap->host, scope->query->order_by.count, EQL_MAX_ITEMS,
				   item->key->offset, "keys to order by");
	EQL_PUSH(scope->heap, scope->query->order_by, (EqlOrder){key, item->descending});
}

/* As in SQL, ORDER BY knows the aliases, and then the names that columns got without AS. */
static EqlResultColumns
all_as_aliases(EqlHeap *heap, const EqlResultColumns *selected)
{
	EqlResultColumns aliases = {};

	for (int chosen = 1; chosen >= 0; chosen--)
		EQL_EACH(column, *selected)
			if (column->aliased == chosen)
				EQL_PUSH(heap, aliases,
						 (EqlResultColumn){column->name, true, column->value, column->offset});
	return aliases;
}

/* A JSON value sorts as a number, or else as text. */
static void
resolve_order(const EqlScope *scope, const EqlOrderItem *item, const EqlResultColumns *selected)
{
	EqlToken clause = {.offset = item->key->offset, .text = scope->clause};
	const EqlExpr *key = find_position(scope, item->key, selected);

	key = key ? key : eql_resolve(scope, item->key);
	if (key->type == EQL_TYPE_JSON)
		add_order(scope, eql_coerce(scope, key, EQL_TYPE_FLOAT, &clause), item);
	if (key->type == EQL_TYPE_JSON || key->type == EQL_TYPE_NULL)
		key = eql_coerce(scope, key, EQL_TYPE_TEXT, &clause);
	if (key->type & EQL_TYPE_ARRAY)
		eql_fail(scope->heap->host, EQL_ERROR_TYPE, clause.offset, "ORDER BY cannot sort type %s",
				 eql_type_name(key->type));
	add_order(scope, key, item);
}

void
eql_resolve_grouping(const EqlScope *scope, const EqlStatement *statement,
					 const EqlResultColumns *selected)
{
	EqlScope having = eql_scope_for(scope, "HAVING", EQL_READS_WINDOW);
	EqlScope order = eql_scope_for(scope, "ORDER BY", EQL_READS_WINDOW);
	EqlResultColumns sortable = all_as_aliases(scope->heap, selected);

	having.aliases = selected;
	order.aliases = &sortable;
	resolve_group_by(scope, &statement->group_by, selected);
	if (statement->having)
		scope->query->having = eql_resolve_condition(&having, statement->having);
	EQL_EACH(item, statement->order_by)
		resolve_order(&order, item, selected);
}

/* The group key that the expression is; or, for a JSON member read as a scalar, a cast of it. */
static const EqlExpr *
as_group_key(EqlHeap *heap, const EqlExpr *expr, const void *keys)
{
	EqlExpr untyped = *expr;
	int key = expr->op == EQL_OP_CONSTANT ? -1 : eql_find_expr(keys, expr);

	if (key < 0 && expr->op == EQL_OP_JSON_MEMBER)
	{
		untyped.type = EQL_TYPE_JSON;
		key = eql_find_expr(keys, &untyped);
	}
	if (key < 0)
		return NULL;
	return eql_cast(heap, eql_reference(heap, EQL_OP_GROUP_KEY, untyped.type, key), expr->type);
}

/* The expression, which may be NULL, with group keys in place of what equals them. */
static const EqlExpr *
over_groups(EqlHeap *heap, const EqlQuery *query, const EqlExpr *expr)
{
	return eql_expr_rewrite(heap, expr, as_group_key, &query->group_by);
}

static bool
reads_events(const EqlExpr *expr)
{
	return expr->sources || expr->reads & EQL_READS_PREVIOUS;
}

/* A group sorts by a plain column as its newest event does. */
static const EqlExpr *
order_over_groups(EqlHeap *heap, EqlQuery *query, const EqlExpr *key)
{
	const EqlExpr *grouped = over_groups(heap, query, key);

	if (!reads_events(grouped))
		return grouped;
	if (key->reads & (EQL_READS_GROUP | EQL_READS_BOUNDS))
		eql_fail(heap->host, EQL_ERROR_GROUPING, key->offset,
				 "ORDER BY cannot mix an aggregate with a column that is not grouped");
	return eql_last_in_group(heap, query, key);
}

void
eql_settle_shape(EqlHeap *heap, EqlQuery *query)
{
	if (query->aggregates.count == 0 && query->group_by.count == 0)
		return;

	const EqlExpr *having = over_groups(heap, query, query->having);
	bool per_event = having && reads_events(having);
	EqlExprs select = {};

	EQL_EACH(value, query->select)
	{
		const EqlExpr *grouped = over_groups(heap, query, *value);

		per_event = per_event || reads_events(grouped);
		EQL_PUSH(heap, select, grouped);
	}
	if (per_event)
		return;
	query->shape = EQL_SHAPE_GROUPS;
	query->select = select;
	query->having = having;
	EQL_EACH(order, query->order_by)
		order->key = order_over_groups(heap, query, order->key);
}
