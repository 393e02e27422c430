/*
 * rule.c
 *	  One rule: building it, its clock, its variables, and the walk over all of its state.
 */
#include "base/array.h"
#include "engine/alarm.h"
#include "engine/block.h"
#include "engine/event_clock.h"
#include "engine/outlet.h"
#include "engine/table.h"

/* Symbols cannot be swept in the middle of a call, so one call may make only this much. */
#define MOST_FRESH_BYTES ((size_t) 1024 * 1024 * 1024)

void
eql_rule_build(EqlRule *rule)
{
	const EqlPlan *plan = rule->plan;

	for (int i = 0; i < plan->variables.count + plan->nlocals; i++)
		EQL_PUSH(rule->heap, rule->registers, EQL_NULL);
	rule->doorman = eql_runner_create(rule, NULL, NULL);
	if (rule->options.event_clock)
		eql_event_clock_build(rule);
	eql_tables_build(rule);
	eql_build_procedures(rule->doorman);
	rule->blocks = EQL_NEW_ARRAY(rule->heap, EqlBlockRunner, plan->blocks.count);
	for (int i = 0; i < plan->blocks.count; i++)
		eql_block_build(rule, &rule->blocks[i], plan->blocks.items[i]);
	eql_outlets_build(rule);
	EQL_EACH(runner, rule->runners)
		(*runner)->frame.slots[EQL_SLOT_REGISTERS] = rule->registers.items;
	for (int i = 0; i < plan->variables.count; i++)
		rule->registers.items[i] = eql_value_of(rule->symbols, plan->variables.items[i].type,
												plan->variables.items[i].initial);
}

/* Last block first, so that a row emitted on starting finds its readers ready. */
void
eql_rule_begin(EqlRule *rule, EqlTime time)
{
	rule->now = time;
	rule->started = true;
	for (int i = rule->plan->blocks.count - 1; i >= 0; i--)
		eql_block_begin(&rule->blocks[i]);
}

void
eql_rule_fire_timers(EqlRule *rule, EqlTime until)
{
	for (EqlTimer *timer; (timer = eql_timers_first(&rule->timers, until));)
	{
		eql_work(rule);
		rule->now = EQL_MAX(rule->now, timer->due);
		eql_fire(timer);
	}
}

void
eql_rule_assign(EqlRule *rule, int variable, EqlValue value)
{
	rule->registers.items[variable] = value;
	rule->variable_changes++;
}

void
eql_rule_overworked(EqlRule *rule)
{
	eql_hint(rule->host, "Narrow its windows, or relate its events by an equality.");
	eql_fail(rule->host, EQL_ERROR_LIMIT, -1, "rule takes more than %llu steps of work at once",
			 (unsigned long long) rule->work_limit);
}

EqlValue
eql_rule_intern(EqlRule *rule, EqlText text)
{
	size_t before = rule->symbols->bytes;
	EqlValue symbol = eql_intern(rule->symbols, text);

	rule->fresh_bytes += rule->symbols->bytes - before;
	if (rule->fresh_bytes > MOST_FRESH_BYTES)
		eql_fail(rule->host, EQL_ERROR_MEMORY, -1, "rule makes more than %zu MB of text at once",
				 MOST_FRESH_BYTES >> 20);
	eql_tick_for(rule->host, text.length);
	return symbol;
}

void
eql_scratch_append(EqlRule *rule, EqlText text)
{
	eql_buffer_append(rule->heap, &rule->scratch, text);
	eql_check_blob_length(rule->host, (size_t) rule->scratch.count);
}

void
eql_scratch_append_element(EqlRule *rule, EqlType type, EqlValue value)
{
	eql_array_append(rule->heap, &rule->scratch, type, eql_datum_of(rule->symbols, type, value));
	eql_check_blob_length(rule->host, (size_t) rule->scratch.count);
}

EqlValue
eql_scratch_intern(EqlRule *rule)
{
	EqlText text = eql_buffer_text(&rule->scratch);

	rule->scratch.count = 0;
	return eql_rule_intern(rule, text);
}

/* The columns that each port takes, which are what its query can have kept. */
static void
transfer_layouts(const EqlRule *rule, EqlArchive *archive)
{
	eql_transfer_expected(archive, rule->ports.count);
	EQL_EACH(port, rule->ports)
	{
		const EqlLayout *layout = (*port)->layout;

		eql_transfer_expected(archive, eql_width(layout));
		for (int i = 0; i < eql_width(layout); i++)
		{
			eql_transfer_expected(archive, layout->columns.items[i]);
			eql_transfer_expected(archive, layout->types.items[i]);
		}
	}
}

void
eql_rule_transfer(EqlRule *rule, EqlArchive *archive)
{
	const EqlPlan *plan = rule->plan;

	transfer_layouts(rule, archive);
	rule->now = eql_transfer_instant(archive, rule->now);
	rule->timers.serial = eql_transfer_count(archive, rule->timers.serial);
	rule->variable_changes = (int64_t) eql_transfer_count(archive, (size_t) rule->variable_changes);
	eql_transfer_expected(archive, plan->variables.count);
	for (int i = 0; i < plan->variables.count; i++)
		eql_transfer_value(archive, plan->variables.items[i].type, &rule->registers.items[i]);
	eql_tables_transfer(rule, archive);
	eql_alarms_transfer(rule, archive);
	eql_transfer_expected(archive, rule->options.event_clock);
	if (rule->event_clock)
		eql_event_clock_transfer(rule, archive);
	else
		rule->started |= eql_loading(archive);
	for (int i = 0; rule->started && i < plan->blocks.count; i++)
		eql_block_transfer(&rule->blocks[i], archive);
}
