/*
 * columns.c
 *	  Finding the columns of streams and sources, and naming those of new streams and rows.
 */
#include "lang/front_end.h"

/* A longer list of columns would be cut off in a hint. */
#define MAX_HINTED_BYTES 300

int
eql_find_column(const EqlStream *stream, const char *name)
{
	for (int i = 0; i < stream->ncolumns; i++)
		if (eql_same_name(stream->columns[i].name, name))
			return i;
	return -1;
}

const char *
eql_list_columns(EqlHeap *heap, const EqlStream *stream, int count)
{
	EqlBuffer text = {};

	for (int i = 0; i < count; i++)
		eql_buffer_printf(heap, &text, "%s%s %s", i ? ", " : "", stream->columns[i].name,
						  eql_type_name(stream->columns[i].type));
	return eql_copy_text(heap, eql_buffer_text(&text));
}

void
eql_hint_columns(EqlHeap *heap, const EqlStream *stream)
{
	const char *list = eql_list_columns(heap, stream, stream->ncolumns);

	if (list[0] && strlen(list) < MAX_HINTED_BYTES)
		eql_hint(heap->host, "The columns of %s are %s.", stream->name, list);
}

int
eql_require_column(EqlHeap *heap, const EqlStream *stream, const EqlToken *name)
{
	int column = eql_find_column(stream, name->text);
	EqlSuggestion suggestion = {.typed = name->text};

	if (column >= 0)
		return column;
	eql_suggest_columns(&suggestion, stream);
	eql_hint_columns(heap, stream);
	eql_fail_unknown(heap->host, &suggestion, EQL_ERROR_UNDEFINED_COLUMN, name->offset, "column");
}

int
eql_declared_columns(const EqlStream *stream)
{
	bool added_ts =
		!eql_builtin_stream(stream->id) && stream->ts >= 0 && stream->ts == stream->ncolumns - 1;

	return stream->ncolumns - added_ts;
}

bool
eql_same_columns(const EqlStream *a, const EqlStream *b, int count)
{
	for (int i = 0; i < count; i++)
		if (a->columns[i].type != b->columns[i].type ||
			strcmp(a->columns[i].name, b->columns[i].name) != 0)
			return false;
	return true;
}

uint64_t
eql_sources_with_column(const EqlQuery *query, const char *name)
{
	uint64_t sources = 0;

	for (int i = 0; i < query->sources.count; i++)
		if (eql_find_column(query->sources.items[i].stream, name) >= 0)
			sources |= EQL_BIT(i);
	return sources;
}

const char *
eql_source_name(const EqlQuery *query, int source)
{
	const EqlSource *named = &query->sources.items[source];

	return named->name ? named->name : named->stream->name;
}

int
eql_sole_owner(EqlHost *host, const EqlQuery *query, uint64_t owners, const EqlToken *name)
{
	int first = __builtin_ctzll(owners);

	if (owners == EQL_BIT(first))
		return first;
	eql_hint(host, "Write %s.%s or %s.%s.", eql_source_name(query, first), name->text,
			 eql_source_name(query, __builtin_ctzll(owners & ~EQL_BIT(first))), name->text);
	eql_fail(host, EQL_ERROR_AMBIGUOUS, name->offset, "column \"%s\" is ambiguous", name->text);
}

void
eql_check_name(EqlHost *host, const char *name, int offset)
{
	if (name[0] == '\0')
		eql_fail(host, EQL_ERROR_SYNTAX, offset, "a name cannot be empty");
	if (strlen(name) > EQL_MAX_NAME_BYTES)
		eql_fail(host, EQL_ERROR_LIMIT, offset, "name \"%.200s\" is longer than %d bytes", name,
				 EQL_MAX_NAME_BYTES);
}

void
eql_add_column(EqlHeap *heap, EqlColumns *columns, const char *name, EqlType type, int offset)
{
	eql_check_name(heap->host, name, offset);
	eql_check_room(heap->host, columns->count, EQL_MAX_COLUMNS, offset, "columns");
	EQL_EACH(column, *columns)
		if (eql_same_name(column->name, name))
			eql_fail(heap->host, EQL_ERROR_DUPLICATE, offset,
					 "column \"%s\" is specified more than once", name);
	EQL_PUSH(heap, *columns, (EqlColumn){eql_fold_name(heap, name), type});
}

const char *
eql_default_name(EqlHeap *heap, const EqlNode *value, int position)
{
	if (value->kind == EQL_NODE_NAME || value->kind == EQL_NODE_MEMBER ||
		value->kind == EQL_NODE_CALL || value->kind == EQL_NODE_METHOD)
		return value->token->name;
	return eql_printf(heap, "column%d", position);
}

static bool
is_name_taken(const char *name, const EqlColumns *named, const EqlResultColumns *all)
{
	EQL_EACH(column, *named)
		if (eql_same_name(column->name, name))
			return true;
	EQL_EACH(column, *all)
		if (column->aliased && eql_same_name(column->name, name))
			return true;
	return false;
}

/* A name that the rule did not choose gives way to the earlier ones and to all that it did. */
static const char *
settle_name(EqlHeap *heap, const EqlResultColumn *column, const EqlColumns *named,
			const EqlResultColumns *all)
{
	const char *name = column->name;
	int number = 1;

	if (column->aliased)
		return name;
	for (const EqlResultColumn *earlier = all->items; earlier < column; earlier++)
		number += !earlier->aliased && eql_same_name(earlier->name, name);
	for (number = EQL_MAX(number, 2); is_name_taken(name, named, all); number++)
		name = eql_printf(heap, "%s_%d", column->name, number);
	return name;
}

EqlStream *
eql_make_row(EqlCompiler *compiler, const char *name, const EqlResultColumns *columns,
			 EqlExprs *values)
{
	EqlHeap *heap = compiler->heap;
	EqlColumns named = {};

	if (columns->count > EQL_MAX_COLUMNS)
		eql_check_room(compiler->host, columns->count, EQL_MAX_COLUMNS,
					   columns->items[EQL_MAX_COLUMNS].offset, "columns");
	EQL_EACH(column, *columns)
	{
		const EqlExpr *value = eql_storable(heap, column->value);

		eql_add_column(heap, &named, settle_name(heap, column, &named, columns), value->type,
					   column->offset);
		EQL_PUSH(heap, *values, value);
	}
	return eql_make_stream(compiler, name, &named);
}
