/*
 * table.c
 *	  Tables, the operations on them, and joining matches with their rows.
 *
 * A table with a bound on its keys lists them, oldest first. A write only flags its key, and a
 * flagged key that comes up for dropping goes to the back instead.
 */
#include "engine/table.h"
#include "engine/code/build.h"
#include "engine/select/select.h"

typedef struct Entry
{
	EqlLink link;
	EqlRing rows;
	bool rewritten;
} Entry;

typedef struct EqlTableState
{
	const EqlTable *plan;
	EqlHeap *heap;
	EqlMapShape shape;
	int width;
	EqlLayout layout;
	EqlMap map;
	EqlList entries;
} Table;

void
eql_tables_build(EqlRule *rule)
{
	for (int i = 0; i < rule->plan->tables.count; i++)
	{
		const EqlTable *plan = &rule->plan->tables.items[i];

		if (rule->tables == NULL)
			rule->tables = EQL_NEW_ARRAY(rule->heap, Table, rule->plan->tables.count);
		rule->tables[i] = (Table){.plan = plan,
								  .heap = rule->heap,
								  .shape = {plan->nkeys, sizeof(Entry)},
								  .width = plan->row->ncolumns,
								  .layout.stream = plan->row};
		for (int column = 0; column < plan->row->ncolumns; column++)
			eql_layout_place(rule->heap, &rule->tables[i].layout, column);
	}
}

EqlLayout *
eql_table_layout(EqlRule *rule, int table)
{
	return &rule->tables[table].layout;
}

EQL_INLINE Entry *
find(const Table *table, const EqlValue *key)
{
	return eql_map_find(&table->map, table->shape, key);
}

bool
eql_table_has(const EqlRule *rule, int table, const EqlValue *key)
{
	return find(&rule->tables[table], key) != NULL;
}

static void
drop(Table *table, Entry *entry)
{
	eql_ring_clear(table->heap, &entry->rows, table->width);
	eql_list_remove(&table->entries, &entry->link);
	eql_map_remove(table->heap, &table->map, table->shape, entry);
}

static void
drop_all(Table *table)
{
	EQL_LIST_EACH(Entry, entry, link, &table->entries)
		drop(table, entry);
}

static void
drop_stalest(Table *table)
{
	Entry *entry;

	while ((entry = (Entry *) table->entries.first)->rewritten)
	{
		entry->rewritten = false;
		eql_list_remove(&table->entries, &entry->link);
		eql_list_append(&table->entries, &entry->link);
	}
	drop(table, entry);
}

static void
write_row(Table *table, const EqlValue *key, const EqlValue *row, bool only)
{
	Entry *entry = find(table, key);

	if (entry)
		entry->rewritten = true;
	else if (eql_any_null(key, table->shape.nkeys))
		return;
	else
	{
		if (table->plan->max_keys && table->map.count >= table->plan->max_keys)
			drop_stalest(table);
		entry = eql_map_add(table->heap, &table->map, table->shape, key);
		eql_list_append(&table->entries, &entry->link);
	}
	if (only)
		entry->rows.count = 0;
	eql_copy_values(eql_ring_push(table->heap, &entry->rows, table->width), row, table->width);
}

/* In these, code->slot is the table. */
EQL_INLINE Table *
table_of(const EqlCode *code, const EqlFrame *frame)
{
	return &frame->rule->tables[code->slot];
}

EQL_INLINE Entry *
entry_of(const EqlCode *code, EqlFrame *frame)
{
	const Table *table = table_of(code, frame);

	return find(table, eql_run_operands(code, frame, table->shape.nkeys));
}

/* Whether the last operand holds with the row bound to source code->index. */
static bool
passes(const EqlCode *code, EqlFrame *frame, const EqlValue *row)
{
	const EqlValue *outer = frame->sources[code->index];

	eql_work(frame->rule);
	frame->sources[code->index] = row;

	bool passed = eql_holds(&code->args[code->nargs - 1], frame);

	frame->sources[code->index] = outer;
	return passed;
}

EQL_FUNCTION(run_lookup)
{
	const Entry *entry = entry_of(code, frame);

	return entry ? eql_ring_first(&entry->rows, table_of(code, frame)->width)[code->index]
				 : EQL_NULL;
}

EQL_FUNCTION(run_any)
{
	const Entry *entry = entry_of(code, frame);

	for (uint32_t n = 0; entry && n < entry->rows.count; n++)
		if (passes(code, frame, eql_ring_at(&entry->rows, table_of(code, frame)->width, n)))
			return eql_int(true);
	return eql_int(false);
}

/* code->index says whether the row replaces the key's others. */
EQL_FUNCTION(run_write)
{
	Table *table = table_of(code, frame);
	const EqlValue *values = eql_run_operands(code, frame, code->nargs);

	write_row(table, values, values + table->shape.nkeys, code->index);
	return EQL_NULL;
}

const EqlCode *
eql_plain_store(const EqlRunner *runner)
{
	const EqlSelect *select = runner->select;
	const EqlQuery *query = runner->query;

	if (query->action == NULL || query->action->op != EQL_OP_STORE || query->having ||
		select->where || select->window || select->grouping)
		return NULL;
	for (int i = 0; i < query->action->nargs; i++)
		if (query->action->args[i]->reads & ~EQL_READS_CLOCK)
			return NULL;
	return select->emitter.action;
}

void
eql_store_run(const EqlCode *code, EqlRunner *runner, const EqlValue *events, int count)
{
	EqlFrame *frame = &runner->frame;
	Table *table = table_of(code, frame);
	int width = eql_width(runner->layouts[0]);
	int nkeys = table->shape.nkeys;

	for (int n = 0; n < count; n++, events += width)
	{
		frame->sources[0] = events;

		EqlValue key = nkeys == 1 ? eql_run(code->args, frame) : EQL_NULL;
		Entry *entry = nkeys == 1 ? eql_map_find(&table->map, (EqlMapShape){1, 0}, &key) : NULL;

		if (entry == NULL || entry->rows.count != 1)
		{
			run_write(code, frame);
			continue;
		}
		entry->rewritten = true;
		eql_tuple_into(&(EqlTuple){code->nargs - 1, code->args + 1}, frame,
					   eql_ring_first(&entry->rows, table->width));
	}
}

static EqlValue
erase(const EqlCode *code, EqlFrame *frame, uint32_t most)
{
	Table *table = table_of(code, frame);
	Entry *entry = entry_of(code, frame);
	uint32_t kept = 0;

	if (entry == NULL)
		return EQL_NULL;
	for (uint32_t n = 0; n < entry->rows.count; n++)
	{
		const EqlValue *row = eql_ring_at(&entry->rows, table->width, n);

		if (n - kept == most || !passes(code, frame, row))
			eql_copy_values(eql_ring_at(&entry->rows, table->width, kept++), row, table->width);
	}
	entry->rows.count = kept;
	if (kept == 0)
		drop(table, entry);
	return EQL_NULL;
}

EQL_FUNCTION(run_erase_one)
{
	return erase(code, frame, 1);
}

EQL_FUNCTION(run_erase_all)
{
	return erase(code, frame, UINT32_MAX);
}

EQL_FUNCTION(run_clear)
{
	drop_all(table_of(code, frame));
	return EQL_NULL;
}

static void
warm_entry(void *table, const void *entry, int depth)
{
	__builtin_prefetch(((const Entry *) entry)->rows.values);
}

static void
expect_lookups(EqlRunner *runner, Table *table, const EqlTuple *key)
{
	if (runner->query && runner->query->matcher == EQL_MATCH_EVENT)
		eql_expect_lookups(
			runner, 0, key,
			(EqlLookahead){
				.map = &table->map, .shape = &table->shape, .warm = warm_entry, .depth = 1});
}

EqlFunction
eql_choose_table(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	if (expr->op < EQL_OP_LOOKUP || expr->op > EQL_OP_CLEAR)
		return NULL;

	Table *table = &runner->rule->tables[expr->index];

	code->slot = expr->index;
	code->index = expr->source;
	if (expr->op == EQL_OP_CLEAR)
		return run_clear;
	eql_reserve_operands(runner, code);
	for (int i = 0; i < table->shape.nkeys; i++)
		eql_make_key(runner, &code->args[i], EQL_TUPLE_EQUALITY);
	expect_lookups(runner, table, &(EqlTuple){.count = table->shape.nkeys, .codes = code->args});
	switch (expr->op)
	{
		case EQL_OP_LOOKUP:
			code->index = expr->detail;
			return run_lookup;
		case EQL_OP_ANY:
			return run_any;
		case EQL_OP_ERASE:
			return expr->detail ? run_erase_one : run_erase_all;
		default:
			code->index = expr->op == EQL_OP_STORE;
			return run_write;
	}
}

typedef struct Lookup
{
	EqlFrame *frame;
	const EqlLookup *plan;
	const Table *table;
	EqlTuple key;
	const EqlCode *on;
	const EqlCode *filter;
	EqlStage next;
} Lookup;

static void
look_up(void *context)
{
	const Lookup *lookup = context;
	EqlFrame *frame = lookup->frame;
	const Entry *entry = find(lookup->table, eql_tuple_run(&lookup->key, frame));
	const EqlValue **source = &frame->sources[lookup->plan->source];
	bool joined = false;

	for (uint32_t n = 0; entry && n < entry->rows.count; n++)
	{
		eql_work(frame->rule);
		*source = eql_ring_at(&entry->rows, lookup->table->width, n);
		if (!eql_holds(lookup->on, frame))
			continue;
		joined = true;
		if (eql_holds(lookup->filter, frame))
			lookup->next.take(lookup->next.context);
	}
	*source = eql_null_row;
	if (!joined && lookup->plan->outer && eql_holds(lookup->filter, frame))
		lookup->next.take(lookup->next.context);
}

void
eql_build_lookups(EqlRunner *runner)
{
	for (int i = runner->query->lookups.count - 1; i >= 0; i--)
	{
		const EqlLookup *plan = &runner->query->lookups.items[i];
		Lookup *lookup = EQL_NEW(runner->heap, Lookup);

		*lookup = (Lookup){.frame = &runner->frame,
						   .plan = plan,
						   .table = &runner->rule->tables[plan->table],
						   .next = runner->first_stage};
		lookup->key = eql_tuple(runner, &plan->keys, EQL_TUPLE_EQUALITY);
		expect_lookups(runner, &runner->rule->tables[plan->table], &lookup->key);
		lookup->on = eql_code(runner, plan->on);
		lookup->filter = eql_code(runner, plan->filter);
		runner->first_stage = (EqlStage){look_up, lookup};
	}
}

static void
transfer_entry(void *context, void *state, EqlArchive *archive)
{
	Table *table = context;
	Entry *entry = state;

	entry->rewritten = eql_transfer_bool(archive, entry->rewritten);
	eql_transfer_rows(archive, table->heap, &entry->rows, table->layout.types.items, table->width);
	EQL_ARCHIVE_CHECK(archive, entry->rows.count > 0);
}

void
eql_tables_transfer(EqlRule *rule, EqlArchive *archive)
{
	eql_transfer_expected(archive, rule->plan->tables.count);
	for (int i = 0; i < rule->plan->tables.count; i++)
	{
		Table *table = &rule->tables[i];
		EqlKeyed keyed = {rule->heap, table->shape, table->plan->key_types, transfer_entry, table};

		eql_transfer_keyed(archive, &keyed, &table->map, &table->entries);
	}
}

static bool
same_types(const EqlType *a, const EqlType *b, int count)
{
	return count == 0 || memcmp(a, b, sizeof(EqlType) * (size_t) count) == 0;
}

static bool
can_inherit(const Table *table, const Table *from)
{
	return table->plan->inherited && strcmp(table->plan->name, from->plan->name) == 0 &&
		   table->shape.nkeys == from->shape.nkeys && table->width == from->width &&
		   same_types(table->plan->key_types, from->plan->key_types, table->shape.nkeys) &&
		   same_types(table->layout.types.items, from->layout.types.items, table->width);
}

static void
copy_entry(Table *table, const Entry *entry)
{
	eql_tick(table->heap->host);
	for (uint32_t n = 0; entry && n < entry->rows.count; n++)
		write_row(table, eql_map_key(table->shape, entry),
				  eql_ring_at(&entry->rows, table->width, n), n == 0);
}

static void
inherit(EqlRule *rule, Table *table, const Table *from)
{
	drop_all(table);
	if (table->plan->only_keys.count == 0)
		EQL_LIST_EACH(Entry, entry, link, &from->entries)
			copy_entry(table, entry);
	EQL_EACH(constant, table->plan->only_keys)
	{
		EqlValue key = eql_value_of(rule->symbols, (*constant)->type, (*constant)->datum);

		copy_entry(table, find(from, &key));
	}
}

void
eql_tables_inherit(EqlRule *rule, const EqlRule *from)
{
	for (int i = 0; i < rule->plan->tables.count; i++)
		for (int j = 0; j < from->plan->tables.count; j++)
			if (can_inherit(&rule->tables[i], &from->tables[j]))
				inherit(rule, &rule->tables[i], &from->tables[j]);
}
