/*
 * target.c
 *	  The streams that a script reads and writes: sinks, new targets, and those private to a block.
 */
#include "lang/sequences/script.h"

static bool
is_private(const EqlToken *name)
{
	return name->spelling.bytes[0] == '#';
}

/* A private stream keeps its mark, so that it differs from a public namesake in messages. */
static const char *
stream_name(EqlScript *script, const EqlToken *name)
{
	return is_private(name) ? eql_printf(script->heap, "#%s", name->text) : name->text;
}

static EqlTarget *
add_target(EqlScript *script, const EqlStream *stream, int offset)
{
	EqlTarget *target = EQL_NEW(script->heap, EqlTarget);

	eql_check_room(script->host, script->targets.count, EQL_MAX_ITEMS, offset, "outputs");
	*target = (EqlTarget){.stream = stream, .output = -1};
	EQL_PUSH(script->heap, script->targets, target);
	return target;
}

static EqlTarget *
target_of(EqlScript *script, const EqlStream *stream, int offset)
{
	EQL_EACH(target, script->targets)
		if ((*target)->stream->id == stream->id)
			return *target;
	return add_target(script, stream, offset);
}

static const EqlStream *
find_stream(EqlScript *script, const EqlToken *name)
{
	if (!is_private(name))
		return eql_find_stream(script->compiler, name->name);
	if (script->block == NULL || script->block->partitionings.count == 0)
		eql_fail(script->host, EQL_ERROR_INVALID, name->offset,
				 "stream \"#%s\" cannot be used outside a partition", name->text);
	EQL_EACH(target, script->targets)
		if ((*target)->owner == script->block &&
			eql_same_name((*target)->stream->name, stream_name(script, name)))
			return (*target)->stream;
	return NULL;
}

const EqlStream *
eql_script_parse_stream(EqlScript *script)
{
	const EqlToken *name = eql_expect_name(&script->parser, "a stream name");
	const EqlStream *stream = find_stream(script, name);

	if (stream == NULL && eql_token_is(name, "pattern") && eql_at(&script->parser, "["))
		eql_fail(script->host, EQL_ERROR_SYNTAX, name->offset,
				 "a script cannot use EQL's pattern [...]");
	if (stream == NULL && is_private(name))
		eql_fail(script->host, EQL_ERROR_UNDEFINED, name->offset,
				 "stream \"#%s\" does not exist in this partition", name->text);
	return stream ? stream : eql_require_stream(script->compiler, name);
}

/* Fails unless the row has just the first count columns of the stream. */
static void
check_columns(EqlScript *script, const EqlToken *name, const EqlStream *row,
			  const EqlStream *stream, int count)
{
	if (row->ncolumns == count && eql_same_columns(row, stream, count))
		return;
	eql_hint(script->host, "It has (%s), but is given (%s).",
			 eql_list_columns(script->heap, stream, count),
			 eql_list_columns(script->heap, row, row->ncolumns));
	eql_fail(script->host, EQL_ERROR_TYPE, name->offset,
			 "stream \"%s\" has columns of other names or types", name->text);
}

/* The named stream, which must suit the row; a new one takes the row's shape. */
static EqlTarget *
declare_target(EqlScript *script, const EqlToken *name, const EqlStream *row)
{
	const EqlStream *stream = find_stream(script, name);

	if (stream == NULL)
	{
		EqlTarget *target = add_target(script, row, name->offset);

		eql_check_name(script->host, name->name, name->offset);
		if (is_private(name))
			target->owner = script->block;
		else
			eql_add_local_stream(script->compiler, row);
		return target;
	}

	EqlTarget *target = target_of(script, stream, name->offset);
	int count = row->ncolumns == stream->ncolumns ? row->ncolumns : eql_declared_columns(stream);

	/* Writers may leave out a stream's own ts, but they share one output, so they must agree. */
	if (target->output >= 0)
		count = script->compiler->plan->outputs.items[target->output].row->ncolumns;
	check_columns(script, name, row, stream, count);
	return target;
}

void
eql_script_declare_sink(EqlScript *script, const EqlToken *name, const EqlColumns *columns,
						bool logged)
{
	const EqlStream *row = eql_make_stream(script->compiler, name->text, columns);
	const EqlStream *namesake = find_stream(script, name);

	/* Alarm and Log are natural names for a sink, so it hides a built-in stream. */
	if (namesake && eql_builtin_stream(namesake->id))
		eql_add_local_stream(script->compiler, row);

	EqlTarget *target = declare_target(script, name, row);

	target->logged |= logged;
	if (target->output >= 0)
		script->compiler->plan->outputs.items[target->output].logged = target->logged;
}

static bool
reads_stream(const EqlQuery *query, const EqlStream *stream)
{
	EQL_EACH(source, query->sources)
		if (source->stream->id == stream->id)
			return true;
	return false;
}

/* Follows the rows of the newest query's output. Any loop must pass through that query. */
static void
check_no_loop(EqlScript *script, const EqlQuery *newest, const EqlToken *name)
{
	const EqlPlan *plan = script->compiler->plan;
	bool reached[EQL_MAX_ITEMS] = {};
	int queue[EQL_MAX_ITEMS] = {newest->output};
	int queued = 1;

	reached[newest->output] = true;
	for (int next = 0; next < queued; next++)
	{
		const EqlStream *stream = plan->outputs.items[queue[next]].stream;

		if (reads_stream(newest, stream))
			eql_fail(script->host, EQL_ERROR_INVALID, name->offset, "stream \"%s\" feeds itself%s",
					 name->text,
					 next ? eql_printf(script->heap, " through \"%s\"", stream->name) : "");
		EQL_EACH(block, plan->blocks)
			EQL_EACH(query, (*block)->queries)
			{
				eql_tick(script->host);
				if (!reached[(*query)->output] && reads_stream(*query, stream))
				{
					reached[(*query)->output] = true;
					queue[queued++] = (*query)->output;
				}
			}
	}
}

void
eql_script_write(EqlScript *script, EqlQuery *query, const EqlToken *name,
				 const EqlResultColumns *columns)
{
	const EqlStream *row =
		eql_make_row(script->compiler, stream_name(script, name), columns, &query->select);
	EqlTarget *target = declare_target(script, name, row);

	if (target->output < 0)
		target->output = eql_add_output(script->compiler,
										(EqlOutput){.name = row->name,
													.row = row,
													.stream = target->stream,
													.hidden = is_private(name),
													.logged = target->logged},
										name->offset);
	query->output = target->output;
	check_no_loop(script, query, name);
}
