/*
 * names.c
 *	  The streams and variables that a text can name, and its changes to them.
 *
 * The text's newest declaration of a name decides, and then the catalog. A built-in stream comes
 * before both, unless this text declares one of its name.
 */
#include "lang/front_end.h"

#define LAST_NAMED_STREAM EQL_STREAM_PING

static void
add_declaration(EqlCompiler *compiler, EqlDeclaration declaration, const EqlToken *name)
{
	eql_check_name(compiler->host, name->text, name->offset);
	eql_check_room(compiler->host, compiler->result->declarations.count, EQL_MAX_ITEMS,
				   name->offset, "declarations");
	declaration.name = eql_fold_name(compiler->heap, name->text);
	declaration.offset = name->offset;
	EQL_PUSH(compiler->heap, compiler->result->declarations, declaration);
}

static const EqlDeclaration *
newest_declaration(const EqlCompiler *compiler, const char *name, EqlDeclarationKind declare,
				   EqlDeclarationKind drop)
{
	for (int i = compiler->result->declarations.count - 1; i >= 0; i--)
	{
		const EqlDeclaration *declaration = &compiler->result->declarations.items[i];

		if ((declaration->kind == declare || declaration->kind == drop) &&
			eql_same_name(declaration->name, name))
			return declaration;
	}
	return NULL;
}

static const EqlStream *
find_builtin_stream(const char *name)
{
	if (eql_same_name(name, "PointMap"))
		return eql_builtin_stream(EQL_STREAM_POINT);
	for (int id = EQL_STREAM_POINT; id <= LAST_NAMED_STREAM; id++)
		if (eql_same_name(eql_builtin_stream(id)->name, name))
			return eql_builtin_stream(id);
	return NULL;
}

static const EqlStream *
find_in_text(const EqlCompiler *compiler, const char *name)
{
	EQL_EACH(local, compiler->streams)
		if (eql_same_name((*local)->name, name))
			return *local;
	return NULL;
}

/* A stream that is declared by this text or in the catalog, and not dropped since. */
static const EqlStream *
find_declared(EqlCompiler *compiler, const char *name)
{
	EqlCatalog *catalog = compiler->options->catalog;
	const EqlDeclaration *declaration =
		newest_declaration(compiler, name, EQL_DECLARE_STREAM, EQL_DROP_STREAM);

	if (declaration)
		return declaration->stream;
	if (catalog == NULL || strlen(name) > EQL_MAX_NAME_BYTES)
		return NULL;

	const EqlStream *stream = catalog->stream(catalog, eql_fold_name(compiler->heap, name));

	return stream && eql_builtin_stream(stream->id) ? NULL : stream;
}

const EqlStream *
eql_find_stream(EqlCompiler *compiler, const char *name)
{
	const EqlStream *stream;

	if ((stream = find_in_text(compiler, name)) || (stream = find_builtin_stream(name)))
		return stream;
	return find_declared(compiler, name);
}

static void
suggest_declared(EqlCompiler *compiler, EqlSuggestion *suggestion, EqlDeclarationKind kind)
{
	EqlCatalog *catalog = compiler->options->catalog;

	EQL_EACH(declaration, compiler->result->declarations)
		if (declaration->kind == kind)
			eql_suggest(suggestion, declaration->name);
	for (int n = 0; catalog; n++)
	{
		const char *name = kind == EQL_DECLARE_STREAM ? catalog->stream_name(catalog, n)
													  : catalog->variable_name(catalog, n);

		if (name == NULL)
			break;
		eql_suggest(suggestion, name);
	}
}

const EqlStream *
eql_require_stream(EqlCompiler *compiler, const EqlToken *name)
{
	const EqlStream *stream = eql_find_stream(compiler, name->text);
	EqlSuggestion suggestion = {.typed = name->text};

	if (stream)
		return stream;
	if (eql_same_name(name->text, "AssetHealthStatus") || eql_same_name(name->text, "Status") ||
		eql_same_name(name->text, "AssetConnectionStatus"))
		eql_hint(compiler->host,
				 "Use health(asset_id) for an asset's state. To find silence, use a not pattern: "
				 "every a = Point -> (timer:interval(1 min) and not Point(tag_id = a.tag_id)).");
	else
	{
		for (int id = EQL_STREAM_POINT; id <= LAST_NAMED_STREAM; id++)
			eql_suggest(&suggestion, eql_builtin_stream(id)->name);
		EQL_EACH(local, compiler->streams)
			eql_suggest(&suggestion, (*local)->name);
		suggest_declared(compiler, &suggestion, EQL_DECLARE_STREAM);
	}
	eql_fail_unknown(compiler->host, &suggestion, EQL_ERROR_UNDEFINED, name->offset, "stream");
}

EqlStream *
eql_make_stream(EqlCompiler *compiler, const char *name, const EqlColumns *columns)
{
	EqlStream *stream = EQL_NEW(compiler->heap, EqlStream);

	*stream = (EqlStream){.id = --compiler->last_stream_id,
						  .name = name,
						  .ncolumns = columns->count,
						  .columns = columns->items,
						  .ts = -1};
	return stream;
}

void
eql_add_local_stream(EqlCompiler *compiler, const EqlStream *stream)
{
	EQL_PUSH(compiler->heap, compiler->streams, stream);
}

bool
eql_is_shared_stream(const EqlCompiler *compiler, const EqlStream *stream)
{
	EQL_EACH(declaration, compiler->result->declarations)
		if (declaration->stream && declaration->stream->id == stream->id)
			return true;
	return stream->id > 0 && !eql_is_clock_stream(stream);
}

static bool
have_same_columns(const EqlStream *a, const EqlStream *b)
{
	return a->ncolumns == b->ncolumns && eql_same_columns(a, b, a->ncolumns);
}

static const EqlStream *
make_stream_with_ts(EqlCompiler *compiler, const EqlToken *name, const EqlColumns *declared)
{
	EqlColumns columns = {};
	int ts = -1;

	EQL_EACH(column, *declared)
	{
		if (strcmp(column->name, "ts") == 0)
			ts = columns.count;
		EQL_PUSH(compiler->heap, columns, *column);
	}
	if (ts < 0)
	{
		ts = columns.count;
		eql_add_column(compiler->heap, &columns, "ts", EQL_TYPE_TIME, name->offset);
	}

	EqlStream *stream = eql_make_stream(compiler, name->text, &columns);

	if (columns.items[ts].type == EQL_TYPE_TIME)
		stream->ts = ts;
	return stream;
}

/* Files from other systems often have an Alarm or a Log of their own, and must run unchanged. */
static void
hide_builtin(EqlCompiler *compiler, const EqlToken *name, const EqlStream *stream)
{
	eql_notice(compiler, name->offset,
			   eql_printf(compiler->heap, "stream \"%s\" hides a built-in stream", name->text),
			   "It does so only in rules that have this declaration.");
	eql_add_local_stream(compiler, stream);
}

const EqlStream *
eql_declare_stream(EqlCompiler *compiler, const EqlToken *name, const EqlColumns *columns)
{
	const EqlStream *stream = make_stream_with_ts(compiler, name, columns);
	const EqlStream *local = find_in_text(compiler, name->text);
	const EqlStream *builtin = local ? NULL : find_builtin_stream(name->text);

	if (builtin && have_same_columns(builtin, stream))
		return builtin;

	const EqlStream *existing = local ? local : find_declared(compiler, name->text);

	if (existing && have_same_columns(existing, stream))
		stream = existing;
	else if (existing == NULL ||
			 (compiler->options->local_declarations && !local && existing->id > 0))
		add_declaration(compiler, (EqlDeclaration){.kind = EQL_DECLARE_STREAM, .stream = stream},
						name);
	else
		eql_fail(compiler->host, EQL_ERROR_DUPLICATE, name->offset,
				 "stream \"%s\" already exists with other columns", name->text);
	if (builtin)
		hide_builtin(compiler, name, stream);
	return stream;
}

void
eql_drop_stream(EqlCompiler *compiler, const EqlToken *name)
{
	eql_require_stream(compiler, name);
	if (find_declared(compiler, name->text) == NULL)
		eql_fail(compiler->host, EQL_ERROR_INVALID, name->offset,
				 "cannot drop built-in stream \"%s\"", name->text);
	add_declaration(compiler, (EqlDeclaration){.kind = EQL_DROP_STREAM}, name);
}

const EqlVariable *
eql_find_variable(EqlCompiler *compiler, const char *name)
{
	EqlCatalog *catalog = compiler->options->catalog;
	const EqlDeclaration *declared =
		newest_declaration(compiler, name, EQL_DECLARE_VARIABLE, EQL_DROP_VARIABLE);

	if (declared)
		return declared->variable;
	if (catalog == NULL || strlen(name) > EQL_MAX_NAME_BYTES)
		return NULL;
	return catalog->variable(catalog, eql_fold_name(compiler->heap, name));
}

void
eql_suggest_variables(EqlCompiler *compiler, EqlSuggestion *suggestion)
{
	suggest_declared(compiler, suggestion, EQL_DECLARE_VARIABLE);
}

static bool
is_same_value(EqlType type, EqlDatum a, EqlDatum b)
{
	return a.value.i == b.value.i && (!eql_is_blob(type) || eql_is_null(a.value) ||
									  eql_text_equal(eql_datum_text(a), eql_datum_text(b)));
}

void
eql_declare_variable(EqlCompiler *compiler, const EqlToken *name, EqlType type, EqlDatum initial)
{
	bool hides_catalog =
		compiler->options->local_declarations &&
		!newest_declaration(compiler, name->text, EQL_DECLARE_VARIABLE, EQL_DROP_VARIABLE);
	const EqlVariable *existing = hides_catalog ? NULL : eql_find_variable(compiler, name->text);

	if (existing && existing->type != type)
		eql_fail(compiler->host, EQL_ERROR_DUPLICATE, name->offset,
				 "variable \"%s\" already exists with type %s", name->text,
				 eql_type_name(existing->type));
	if (existing && !is_same_value(type, existing->initial, initial))
		eql_notice(compiler, name->offset,
				   eql_printf(compiler->heap, "variable \"%s\" already exists and keeps its value",
							  existing->name),
				   "Change it with eql_set().");
	if (existing)
		return;

	EqlVariable *variable = EQL_NEW(compiler->heap, EqlVariable);

	*variable = (EqlVariable){eql_fold_name(compiler->heap, name->text), type, initial};
	add_declaration(compiler, (EqlDeclaration){.kind = EQL_DECLARE_VARIABLE, .variable = variable},
					name);
}

void
eql_drop_variable(EqlCompiler *compiler, const EqlToken *name)
{
	EqlSuggestion suggestion = {.typed = name->text};

	if (eql_find_variable(compiler, name->text) == NULL)
	{
		eql_suggest_variables(compiler, &suggestion);
		eql_fail_unknown(compiler->host, &suggestion, EQL_ERROR_UNDEFINED, name->offset,
						 "variable");
	}
	add_declaration(compiler, (EqlDeclaration){.kind = EQL_DROP_VARIABLE}, name);
}
