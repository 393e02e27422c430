/*
 * outlet.c
 *	  Handing a row to the sink, and as an event to the ports of its own rule.
 */
#include "engine/outlet.h"
#include "engine/block.h"

typedef struct Reader
{
	EqlPort *port;
	EqlValue *event;
} Reader;

typedef struct EqlOutlet
{
	const EqlOutput *plan;
	EqlDatum *datums;
	EQL_VECTOR(Reader) readers;
} EqlOutlet;

static bool
is_output_to(const EqlPlan *plan, int output, int32_t stream)
{
	const EqlStream *written = plan->outputs.items[output].stream;

	return written && written->id == stream;
}

/* Does not follow calls. */
static bool
emits_to(const EqlPlan *plan, const EqlExpr *expr, int32_t stream)
{
	if (expr->op == EQL_OP_EMIT && is_output_to(plan, expr->index, stream))
		return true;
	for (int i = 0; (expr->reads & EQL_READS_PROCEDURE) && i < expr->nargs; i++)
		if (emits_to(plan, expr->args[i], stream))
			return true;
	return false;
}

/* An action is taken to call every procedure. */
static bool
query_writes(const EqlPlan *plan, const EqlQuery *query, int32_t stream)
{
	if (query->action == NULL)
		return is_output_to(plan, query->output, stream);
	EQL_EACH(procedure, plan->procedures)
		if (emits_to(plan, procedure->body, stream))
			return true;
	return emits_to(plan, query->action, stream);
}

bool
eql_plan_writes(const EqlPlan *plan, int32_t stream, const EqlBlock *except)
{
	EQL_EACH(block, plan->blocks)
		EQL_EACH(query, (*block)->queries)
			if (*block != except && query_writes(plan, *query, stream))
				return true;
	return false;
}

void
eql_outlets_build(EqlRule *rule)
{
	rule->outlets = EQL_NEW_ARRAY(rule->heap, EqlOutlet, rule->plan->outputs.count + 1);
	for (int i = 0; i < rule->plan->outputs.count; i++)
	{
		EqlOutlet *outlet = &rule->outlets[i];
		const EqlOutput *plan = outlet->plan = &rule->plan->outputs.items[i];

		outlet->datums = EQL_NEW_ARRAY(rule->heap, EqlDatum, plan->row->ncolumns + 1);
		EQL_EACH(port, rule->ports)
		{
			const EqlLayout *layout = (*port)->layout;

			if ((*port)->is_internal && plan->stream && plan->stream->id == layout->stream->id)
				EQL_PUSH(rule->heap, outlet->readers,
						 {*port, EQL_NEW_ARRAY(rule->heap, EqlValue, eql_width(layout) + 1)});
		}
	}
}

/* A standing row is known by its output and by its key, as a symbol. */
static const EqlMapShape standing_shape = {2, sizeof(EqlLink)};

typedef struct Standing
{
	EqlMap map;
	EqlList list; /* oldest first */
} Standing;

static void
note_standing(EqlRunner *runner, const EqlRow *row)
{
	Standing *standing = eql_state(runner, runner->standing_offset);
	EqlValue key[] = {eql_int(row->output), eql_rule_intern(runner->rule, row->key)};
	void *entry = eql_map_find(&standing->map, standing_shape, key);

	if (row->values && entry == NULL)
		eql_list_append(&standing->list,
						eql_map_add(runner->heap, &standing->map, standing_shape, key));
	else if (row->values == NULL && entry)
	{
		eql_list_remove(&standing->list, entry);
		eql_map_remove(runner->heap, &standing->map, standing_shape, entry);
	}
}

static void
take_back_standing(void *context, void *state)
{
	EqlRule *rule = context;
	Standing *standing = state;

	for (EqlLink *entry = standing->list.first; entry && !rule->muted; entry = entry->next)
	{
		const EqlValue *key = eql_map_key(standing_shape, entry);

		rule->sink->row(rule->sink, &(EqlRow){.owner = rule->options.owner,
											  .output = (int) key[0].i,
											  .at = rule->now,
											  .key = eql_symbol_text(rule->symbols, key[1])});
	}
	eql_map_clear(rule->heap, &standing->map, standing_shape);
	standing->list = (EqlList){};
}

static void
check_standing(void *context, void *entry, EqlArchive *archive)
{
	const EqlRule *rule = context;
	const EqlValue *key = eql_map_key(standing_shape, entry);

	EQL_ARCHIVE_CHECK(archive, key[0].i >= 0 && key[0].i < rule->plan->outputs.count &&
								   !eql_is_null(key[1]));
}

static void
transfer_standing(void *context, void *state, EqlArchive *archive)
{
	static const EqlType types[] = {EQL_TYPE_INT, EQL_TYPE_TEXT};
	EqlRule *rule = context;
	Standing *standing = state;

	eql_transfer_keyed(archive,
					   &(EqlKeyed){rule->heap, standing_shape, types, check_standing, rule},
					   &standing->map, &standing->list);
}

void
eql_track_standing_rows(EqlRunner *runner)
{
	static const EqlPartMethods methods = {.stop = take_back_standing,
										   .transfer = transfer_standing};

	if (runner->rule->options.latest && runner->block->plan->explicit_keys)
		runner->standing_offset = eql_add_part(runner, &methods, runner->rule, sizeof(Standing));
}

static void
append_key(EqlRule *rule, const EqlType *types, const EqlValue *values, int count)
{
	for (int i = 0; i < count; i++)
		eql_scratch_append_element(rule, types[i], values[i]);
}

static void
report(EqlRunner *runner, const EqlOutlet *outlet, const EqlEmission *emission)
{
	EqlRule *rule = runner->rule;
	const EqlStream *columns = outlet->plan->row;
	EqlRow row = {.owner = rule->options.owner,
				  .output = emission->output,
				  .at = rule->now,
				  .values = emission->values ? outlet->datums : NULL,
				  .channel = emission->channel,
				  .is_new = emission->is_new};

	for (int i = 0; emission->values && i < columns->ncolumns; i++)
		outlet->datums[i] =
			eql_datum_of(rule->symbols, columns->columns[i].type, emission->values[i]);
	if (rule->options.latest)
	{
		const EqlBlock *block = runner->block->plan;

		eql_scratch_append_element(rule, EQL_TYPE_INT, eql_int(runner->number));
		append_key(rule, block->key_types.items, runner->frame.slots[EQL_SLOT_PARTITION_KEY],
				   block->key_types.count);
		append_key(rule, emission->key_types, emission->key, emission->nkeys);
		row.key = eql_buffer_text(&rule->scratch);
		rule->scratch.count = 0;
		if (runner->standing_offset)
			note_standing(runner, &row);
	}
	if (!rule->muted)
		rule->sink->row(rule->sink, &row);
}

static void
pass_on(EqlRunner *runner, const EqlOutlet *outlet, const Reader *reader, const EqlValue *values)
{
	const EqlLayout *layout = reader->port->layout;

	for (int i = 0; i < eql_width(layout); i++)
	{
		int column = layout->columns.items[i];
		int from = outlet->plan->columns[column];

		reader->event[i] = from < 0 ? EQL_NULL : values[from];
		if (column == layout->stream->ts && eql_is_null(reader->event[i]))
			reader->event[i] = eql_int(runner->rule->now);
	}
	eql_work(runner->rule);
	eql_deliver_within(reader->port, reader->event, runner);
}

void
eql_output(EqlRunner *runner, const EqlEmission *emission)
{
	const EqlOutlet *outlet = &runner->rule->outlets[emission->output];

	if (!outlet->plan->hidden)
		report(runner, outlet, emission);
	if (emission->values)
		EQL_EACH(reader, outlet->readers)
			pass_on(runner, outlet, reader, emission->values);
}
