/*
 * lookup.c
 *	  JOIN TABLE: the rule keeps its own copy of the table, under the keys that ON looks it up by.
 */
#include "lang/eql/upkeep.h"

/* The upkeep of a table reads each change as source 0. */
static const EqlExpr *
as_source_zero(EqlHeap *heap, const EqlExpr *part, const void *changes)
{
	return part->op == EQL_OP_COLUMN ? eql_expr_column(heap, changes, 0, part->index) : NULL;
}

/* Takes the equalities out of ON as the lookup's keys, and gives the row's side of each. */
static EqlExprs
split_keys(EqlHeap *heap, EqlLookup *lookup, const EqlStream *changes, const EqlExpr *on)
{
	EqlExprs parts = {}, rest = {}, row_keys = {};
	uint64_t earlier = EQL_BIT(lookup->source) - 1;

	eql_expr_split(heap, on, &parts);
	EQL_EACH(part, parts)
	{
		const EqlExpr *own, *other;

		if (row_keys.count < EQL_MAX_ITEMS &&
			eql_expr_is_key(*part, lookup->source, earlier, &own, &other))
		{
			EQL_PUSH(heap, row_keys, eql_expr_rewrite(heap, own, as_source_zero, changes));
			EQL_PUSH(heap, lookup->keys, other);
		}
		else
			EQL_PUSH(heap, rest, *part);
	}
	lookup->on = eql_expr_join(heap, &rest);
	return row_keys;
}

static bool
is_looked_up(const EqlCompiler *compiler, const EqlColumn *column)
{
	EQL_EACH(known, compiler->result->looked_up)
		if (known->column == column)
			return true;
	return false;
}

void
eql_note_column(EqlCompiler *compiler, const EqlStream *stream, int column)
{
	if (compiler->upkeep == NULL)
		return;
	EQL_EACH(mirror, compiler->upkeep->mirrors)
		if (mirror->changes->columns == stream->columns &&
			!is_looked_up(compiler, &stream->columns[column]))
			EQL_PUSH(compiler->heap, compiler->result->looked_up,
					 {mirror->changes->id, &stream->columns[column]});
}

/* A column that the rule does not read is NULL in its copy, so nothing that befalls it matters. */
static void
mirror_table(EqlCompiler *compiler, int table, const EqlStream *changes, const EqlExprs *keys)
{
	EqlHeap *heap = compiler->heap;
	const EqlStream *row = compiler->plan->tables.items[table].row;
	EqlExprs values = {}, alike = {};

	for (int i = 0; i < row->ncolumns; i++)
	{
		bool read = is_looked_up(compiler, &row->columns[i]);

		EQL_PUSH(heap, values,
				 read ? eql_expr_column(heap, changes, 0, i)
					  : eql_null_constant(heap, row->columns[i].type));
		if (read)
			EQL_PUSH(heap, alike,
					 EQL_TEST(heap, EQL_OP_SAME, eql_expr_column(heap, row, EQL_ROW_SOURCE, i),
							  values.items[i]));
	}

	const EqlExpr *same_row =
		alike.count ? eql_expr_join(heap, &alike) : eql_bool_constant(heap, true);
	const EqlExpr *append =
		eql_table_operation(heap, (EqlExpr){.op = EQL_OP_APPEND, .index = table}, keys, &values);
	const EqlExpr *erase =
		eql_table_operation(heap, (EqlExpr){.op = EQL_OP_ERASE, .index = table, .detail = 1}, keys,
							EQL_EXPRS(same_row));
	const EqlExpr *clear = eql_reference(heap, EQL_OP_CLEAR, EQL_TYPE_NULL, table);

	eql_add_upkeep(compiler, changes, NULL, eql_on_change(heap, changes, append, erase, clear));
}

void
eql_finish_lookups(EqlCompiler *compiler)
{
	if (compiler->upkeep == NULL)
		return;
	EQL_EACH(mirror, compiler->upkeep->mirrors)
		mirror_table(compiler, mirror->table, mirror->changes, &mirror->keys);
}

static const EqlStream *
require_changes(EqlCompiler *compiler, const EqlTableSyntax *syntax)
{
	EqlCatalog *catalog = compiler->options->catalog;
	const EqlStream *changes = catalog ? catalog->table(catalog, syntax->spelling) : NULL;

	if (changes == NULL)
		eql_fail(compiler->host, EQL_ERROR_UNDEFINED, syntax->offset,
				 "table \"%.200s\" does not exist", syntax->spelling);
	return changes;
}

void
eql_join_table(const EqlScope *scope, const EqlTableSyntax *syntax)
{
	EqlCompiler *compiler = scope->compiler;
	const EqlStream *changes = require_changes(compiler, syntax);
	EqlStream *row = eql_make_stream(compiler, changes->name, &(EqlColumns){});
	EqlScope on = eql_scope_for(scope, "ON", 0);
	EqlLookup lookup = {.outer = syntax->outer};

	row->columns = changes->columns;
	row->ncolumns = changes->ncolumns - 1;
	lookup.source = eql_add_named_source(scope, row, syntax->alias);

	EqlUpkeep *upkeep = eql_upkeep(compiler);

	EQL_PUSH(scope->heap, upkeep->mirrors, {.changes = changes});

	EqlMirror *mirror = &upkeep->mirrors.items[upkeep->mirrors.count - 1];
	EqlTable copy = {.name = eql_printf(scope->heap, "table %s", syntax->spelling), .row = row};

	mirror->keys =
		split_keys(scope->heap, &lookup, changes, eql_resolve_condition(&on, syntax->on));
	mirror->table = lookup.table = eql_add_table(compiler, copy, &mirror->keys);
	EQL_PUSH(scope->heap, scope->query->lookups, lookup);
}
