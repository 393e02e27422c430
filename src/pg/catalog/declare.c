/*
 * declare.c
 *	  Applying the declarations in a text to the catalog, and eql_define().
 */
#include "postgres.h"

#include "catalog/pg_extension.h"
#include "commands/extension.h"
#include "storage/lmgr.h"

#include "pg/compat.h"
#include "pg/catalog/arguments.h"
#include "pg/catalog/bindings.h"
#include "pg/catalog/declare.h"
#include "pg/catalog/privileges.h"
#include "pg/catalog/streams.h"
#include "pg/catalog/variables.h"
#include "pg/convert.h"
#include "pg/host.h"

void
eql_lock_declarations(void)
{
	LockDatabaseObject(ExtensionRelationId, get_extension_oid("eql", false), 0,
					   ShareUpdateExclusiveLock);
}

static void
apply(const EqlDeclaration *declaration)
{
	const EqlStreamEntry *entry;

	switch (declaration->kind)
	{
		case EQL_DECLARE_STREAM:
			eql_stream_create(declaration->stream, InvalidOid);
			break;
		case EQL_DECLARE_VARIABLE:
			eql_variable_create(declaration->variable);
			break;
		case EQL_DROP_STREAM:
			if ((entry = eql_declared_stream(eql_from_utf8(declaration->name), false)) != NULL)
				eql_stream_drop(entry);
			break;
		case EQL_DROP_VARIABLE:
			eql_variable_drop(declaration->name);
			break;
	}
}

static const EqlCompiled *
compile(EqlHeap *heap, EqlDefinition *definition)
{
	EqlCatalog *catalog = eql_live_catalog(EQL_FOR_RULE);
	const EqlCompiled *compiled = eql_definition_compile_in(heap, definition, catalog, false);

	definition->bindings = eql_bindings_of(catalog);
	return compiled;
}

const EqlCompiled *
eql_declare(EqlHeap *heap, EqlDefinition *definition)
{
	eql_host_set_source(heap->host, definition->text);

	const EqlCompiled *compiled = compile(heap, definition);

	if (compiled->declarations.count == 0)
		return compiled;

	/* Someone else may have declared the same names while we waited. */
	eql_lock_declarations();
	compiled = compile(heap, definition);
	EQL_EACH(declaration, compiled->declarations)
		apply(declaration);
	return compiled->plan ? compile(heap, definition) : compiled;
}

EQL_FUNCTION(eql_define);
Datum
eql_define(PG_FUNCTION_ARGS)
{
	eql_begin_change("eql_define()");
	eql_check_may_register();

	EqlDefinition *definition =
		eql_definition_from_arguments(fcinfo, eql_required_text(fcinfo, "text"));
	const EqlCompiled *compiled = eql_declare(eql_local_heap(), definition);

	if (compiled->plan != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("eql_define() takes declarations only, but the text has a rule"),
				errhint("Use eql_register(), which takes both."));
	eql_definition_report_notices(definition, compiled);
	PG_RETURN_VOID();
}
