/*
 * names.c
 *	  The names in a find query's scope, and its event types with their fields.
 *
 * Names are case-sensitive. But the catalog keeps streams and columns in lower case, so those of a
 * type that the text does not define may be written in any case.
 */
#include "lang/find/find.h"

EqlQryName *
eql_qry_name(const EqlQryNames *names, const char *name)
{
	for (int i = names->count - 1; i >= 0; i--)
		if (strcmp(names->items[i].name, name) == 0)
			return &names->items[i];
	return NULL;
}

const EqlQryName *
eql_qry_require_name(EqlQry *qry, const EqlToken *name)
{
	const EqlQryName *meaning = eql_qry_name(&qry->scope.names, name->text);
	EqlSuggestion suggestion = {.typed = name->text};

	eql_tick(qry->host);
	if (meaning)
		return meaning;
	EQL_EACH(known, qry->scope.names)
		eql_suggest(&suggestion, known->name);
	eql_fail_unknown(qry->host, &suggestion, EQL_ERROR_UNDEFINED_COLUMN, name->offset, "name");
}

void
eql_qry_define(EqlQry *qry, const EqlToken *name, EqlQryName meaning)
{
	EqlQryNames *names = &qry->scope.names;
	const EqlQryName *earlier = eql_qry_name(names, name->text);

	if (earlier && earlier - names->items >= qry->scope.outer)
	{
		eql_hint(qry->host, "Parameter, key, pattern, select and local names must all differ.");
		eql_fail(qry->host, EQL_ERROR_DUPLICATE, name->offset, "name \"%s\" is already in use",
				 name->text);
	}
	eql_check_room(qry->host, names->count, EQL_MAX_ITEMS, name->offset, "names");
	meaning.name = name->text;
	EQL_PUSH(qry->heap, *names, meaning);
}

int
eql_qry_event(EqlQry *qry, const EqlNode *node)
{
	if (node->kind != EQL_NODE_NAME)
		return -1;

	const EqlQryName *meaning = eql_qry_name(&qry->scope.names, node->token->text);
	EqlQryPlace place = qry->scope.place;

	if (meaning == NULL || meaning->kind != EQL_QRY_EVENT)
		return -1;
	if (qry->search->every && (place == EQL_QRY_IN_CALCULATION || place == EQL_QRY_IN_BLOCK))
	{
		eql_hint(qry->host, "Select what you need of it, as in: select last(%s.field) as name.",
				 meaning->name);
		eql_fail(qry->host, EQL_ERROR_GROUPING, node->offset,
				 "with \"every\", pattern name \"%s\" can be read only inside an aggregate",
				 meaning->name);
	}
	return meaning->source;
}

const EqlQryType *
eql_qry_type(EqlQry *qry, const char *name)
{
	for (int i = qry->types.count - 1; i >= 0; i--)
		if (strcmp(qry->types.items[i]->name, name) == 0)
			return qry->types.items[i];

	const EqlStream *stream = eql_find_stream(qry->compiler, name);

	if (stream == NULL)
		return NULL;
	EQL_EACH(defined, qry->types)
		if ((*defined)->stream == stream)
			return NULL;

	EqlQryType *type = EQL_NEW(qry->heap, EqlQryType);

	*type = (EqlQryType){
		.name = name, .package = "", .stream = stream, .nfields = eql_declared_columns(stream)};
	return type;
}

const EqlQryType *
eql_qry_require_type(EqlQry *qry, const EqlToken *name)
{
	const EqlQryType *type = eql_qry_type(qry, name->text);
	EqlSuggestion suggestion = {.typed = name->text};

	if (type)
		return type;
	EQL_EACH(defined, qry->types)
		eql_suggest(&suggestion, (*defined)->name);
	if (suggestion.best == NULL)
	{
		eql_hint(qry->host, "Define it before the query: event %s { type field; }", name->text);
		eql_require_stream(qry->compiler, name);
	}
	eql_fail_unknown(qry->host, &suggestion, EQL_ERROR_UNDEFINED, name->offset, "event type");
}

const char *
eql_qry_field_name(const EqlQryType *type, int column)
{
	return column < type->spellings.count ? type->spellings.items[column]
										  : type->stream->columns[column].name;
}

int
eql_qry_require_field(EqlQry *qry, const EqlQryType *type, const EqlToken *name)
{
	int column = eql_find_column(type->stream, name->text);
	EqlSuggestion suggestion = {.typed = name->text};

	if (column >= 0 &&
		(column >= type->spellings.count || strcmp(type->spellings.items[column], name->text) == 0))
		return column;
	for (int i = 0; i < type->stream->ncolumns; i++)
		eql_suggest(&suggestion, eql_qry_field_name(type, i));
	eql_fail_unknown(qry->host, &suggestion, EQL_ERROR_UNDEFINED_COLUMN, name->offset, "field");
}
