/*
 * script.c
 *	  The statements of a stream-worker script: sinks, partitions and queries.
 *
 * Queries keep the order of the script, so each run of them between two partitions is a block.
 */
#include "lang/sequences/script.h"

static void
check_sink_type(EqlScript *script, const EqlToken *type)
{
	if (strcmp(eql_fold_name(script->heap, type->text), "log") == 0)
		return;
	eql_hint(script->host, "The only type is 'log'. Every sink's rows go to a result table.");
	eql_fail(script->host, EQL_ERROR_UNDEFINED, type->offset, "sink type \"%s\" does not exist",
			 type->text);
}

/* Takes (name = 'value', ...), and tells whether it asks for the log. */
static bool
parse_sink_options(EqlScript *script)
{
	EqlParser *parser = &script->parser;
	bool logged = false;

	eql_expect(parser, "(");
	do
	{
		const EqlToken *option = eql_expect_name(parser, "an option");
		const char *name = option->name;

		if (eql_accept(parser, "."))
			name =
				eql_printf(script->heap, "%s.%s", name, eql_expect_name(parser, "an option")->name);
		eql_expect(parser, "=");

		const EqlToken *value = eql_expect_kind(parser, EQL_TOKEN_STRING, "a string");

		if (strcmp(name, "type") == 0)
		{
			check_sink_type(script, value);
			logged = true;
		}
		else
			eql_notice(script->compiler, option->offset,
					   eql_printf(script->heap, "sink option \"%s\" has no effect", name), NULL);
	} while (eql_accept(parser, ","));
	eql_expect(parser, ")");
	return logged;
}

static void
parse_sink(EqlScript *script)
{
	EqlParser *parser = &script->parser;
	EqlColumns columns = {};

	eql_accept(parser, "stream");

	const EqlToken *name = eql_expect_name(parser, "the name of the sink");
	bool logged = eql_accept(parser, "with") && parse_sink_options(script);

	eql_parse_columns(parser, &columns);
	eql_script_declare_sink(script, name, &columns, logged);
}

/* expr OF stream */
static void
parse_partitioning(EqlScript *script, EqlBlock *block)
{
	EqlParser *parser = &script->parser;
	const EqlNode *key = eql_parse_expression(parser);

	eql_expect(parser, "of");

	int offset = eql_peek(parser, 0)->offset;
	EqlPartitioning partitioning = {.stream = eql_script_parse_stream(script)};
	EqlQuery reader = {};
	EqlScriptScope scope = {
		.script = script, .query = &reader, .visible = 1, .barred = "a partition key"};

	EQL_EACH(other, block->partitionings)
		if (other->stream->id == partitioning.stream->id)
			eql_fail(script->host, EQL_ERROR_DUPLICATE, offset,
					 "stream \"%s\" has more than one partition key", other->stream->name);
	eql_check_room(script->host, block->partitionings.count, EQL_MAX_ITEMS, offset,
				   "partition keys");
	eql_add_source(script->heap, &reader, (EqlSource){.stream = partitioning.stream}, offset);
	EQL_PUSH(script->heap, partitioning.keys, eql_script_value(&scope, key));
	EQL_PUSH(script->heap, block->partitionings, partitioning);
}

/* Keys of different types meet as text, so that device 7 of one stream is '7' of another. */
static void
settle_key_type(EqlHeap *heap, EqlBlock *block)
{
	EqlType type = block->partitionings.items[0].keys.items[0]->type;

	EQL_EACH(partitioning, block->partitionings)
		if (partitioning->keys.items[0]->type != type)
			type = EQL_TYPE_TEXT;
	EQL_EACH(partitioning, block->partitionings)
		partitioning->keys.items[0] = eql_cast(heap, partitioning->keys.items[0], type);
	EQL_PUSH(heap, block->key_types, type);
}

static void
parse_partition(EqlScript *script)
{
	EqlParser *parser = &script->parser;
	EqlBlock *block = eql_add_block(script->compiler);

	block->drop_null_keys = true;
	eql_expect(parser, "with");
	eql_expect(parser, "(");
	do
		parse_partitioning(script, block);
	while (eql_accept(parser, ","));
	eql_expect(parser, ")");
	settle_key_type(script->heap, block);

	script->block = block;
	eql_expect(parser, "begin");
	do
	{
		eql_skip_annotations(parser);
		eql_script_parse_query(script, eql_expect(parser, "insert"));
	} while (eql_accept_semicolons(parser) && !eql_at(parser, "end") && !eql_at_end(parser));
	eql_expect(parser, "end");
	script->block = NULL;
}

static void
parse_statement(EqlScript *script)
{
	EqlParser *parser = &script->parser;

	if (eql_accept_pair(parser, "create", "sink"))
		parse_sink(script);
	else if (eql_accept(parser, "partition"))
		parse_partition(script);
	else if (eql_at(parser, "insert"))
	{
		if (script->block == NULL)
			script->block = eql_add_block(script->compiler);
		eql_script_parse_query(script, eql_take(parser));
	}
	else if (!eql_parse_declaration(script->compiler, parser))
		eql_fail_syntax(parser, "CREATE STREAM, CREATE SINK, INSERT INTO or PARTITION WITH");
}

void
eql_compile_script(EqlCompiler *compiler, int start)
{
	EqlScript script = {.compiler = compiler, .heap = compiler->heap, .host = compiler->host};
	EqlParser *parser = &script.parser;

	eql_parser_open(parser, compiler->heap, &eql_script_grammar, compiler->text, start);
	do
	{
		eql_skip_annotations(parser);
		if (!eql_at_end(parser) && !eql_at(parser, ";"))
			parse_statement(&script);
	} while (eql_accept_semicolons(parser));
	if (!eql_at_end(parser))
		eql_fail_syntax(parser, "\";\"");
	EQL_EACH(target, script.targets)
		if ((*target)->output < 0)
			eql_notice(
				compiler, -1,
				eql_printf(compiler->heap, "sink \"%s\" has no effect", (*target)->stream->name),
				"A sink belongs to its script, and no query here inserts into it.");
}
