/*
 * begin.c
 *	  The beginning of a rule's version: its seeds, the facts that it inherits, and warming up.
 *
 * What happens here depends on more than the journal after the rule's position, so the rule is
 * always saved in the same transaction.
 */
#include "postgres.h"

#include "pg/catalog/streams.h"
#include "pg/host.h"
#include "pg/worker/worker.h"

typedef struct Legacy
{
	EqlRule *heir;
	EqlRule *from;
} Legacy;

static const EqlChunk *
open_chunk(EqlReader *reader)
{
	eql_chunk_open(eql_worker.heap, &eql_worker.chunk, eql_reader_bytes(reader));
	return &eql_worker.chunk;
}

static void
sow(EqlRunner *runner, EqlPosition record, EqlControl control, EqlTime now)
{
	if (control.seeds == 0)
		return;

	EqlPosition first = {record.stamp, 0, record.part - control.seeds};
	EqlReader *reader = eql_reader_open(eql_worker.database, first, record);
	const EqlEntry *entry;

	while (!runner->fault && (entry = eql_reader_next(reader)) != NULL)
	{
		const EqlChunk *chunk = open_chunk(reader);

		if (entry->kind == EQL_ENTRY_SEED_VARIABLE)
			eql_apply_variables(runner, chunk, now);
		else
			eql_watched_feed_rule(runner, chunk, now);
	}
	eql_reader_close(reader);
}

static void
take_legacy(void *argument)
{
	const Legacy *legacy = argument;

	eql_rule_inherit(legacy->heir, legacy->from);
}

static void
inherit(EqlRunner *runner, EqlRule *from)
{
	if (runner->fault || from == NULL ||
		eql_try(eql_worker.host, take_legacy, &(Legacy){runner->program.rule, from}))
		return;
	runner->fault = eql_message_text(eql_worker.host->error.message);
	eql_worker.faults++;
}

/* The stamp of the first entry in the range, or else its end. */
static EqlPosition
first_entry(EqlPosition from, EqlPosition to)
{
	EqlReader *reader = eql_reader_open(eql_worker.database, from, to);
	const EqlEntry *entry = eql_reader_next(reader);
	EqlPosition first = entry ? entry->at : to;

	eql_reader_close(reader);
	return first;
}

bool
eql_runner_can_hand_over(const EqlRunner *runner, int32 version)
{
	const EqlDefinition *old = runner->program.definition;
	const EqlDefinition *new = old->event_clock ? eql_definition_by_id(version) : NULL;

	if (new == NULL || runner->paused || !new->event_clock || new->lateness != old->lateness ||
		new->idle != old->idle || !equal(new->reads, old->reads))
		return false;

	/* They came after the rule was born, and no sooner than their own times. */
	EqlTime retained = first_entry((EqlPosition){0}, runner->position).stamp;

	return retained <= Max(runner->head.born.stamp, eql_rule_stats(runner->program.rule).clock);
}

/*
 * Unless it asks for more, a rule warms up on no event that its earlier versions did not see. On
 * the event clock, an event's arrival says nothing of how long it matters.
 */
static EqlPosition
warm_from(const EqlRunner *runner, EqlControl control)
{
	EqlTime reach =
		runner->program.definition->event_clock ? EQL_NEVER : runner->program.compiled->reach;
	EqlPosition from = control.warm ? eql_position_at(eql_worker.since) : runner->head.born;

	if (reach == 0 || !eql_position_before(from, runner->position) ||
		(control.skip_backlog && !control.warm))
		return runner->position;
	if (reach != EQL_NEVER)
		from = eql_position_max(from, eql_position_at(runner->position.stamp - reach));
	return first_entry(from, runner->position);
}

/* Old changes to lookup tables are left out: the seeds have those tables as they are now. */
static void
warm_up(EqlRunner *runner, EqlPosition from)
{
	EqlReader *reader = eql_reader_open(eql_worker.database, from, runner->position);
	const EqlEntry *entry;

	while (!runner->fault && (entry = eql_reader_next(reader)) != NULL)
	{
		if (entry->kind != EQL_ENTRY_EVENTS || entry->at.writer == runner->head.lineage)
			continue;

		const EqlChunk *chunk = open_chunk(reader);

		EQL_EACH(section, chunk->sections)
			if (eql_stream_by_id(section->stream) == NULL)
				section->stream = 0;
		eql_watched_feed_rule(runner, chunk, entry->at.stamp);
	}
	eql_reader_close(reader);
}

/* While a rule warms up, only a table of the latest rows gets any: it needs the current answer. */
static void
set_warming(EqlRunner *runner, bool warming)
{
	runner->warming = warming;
	runner->muted = false;
	eql_rule_set_muted(runner->program.rule,
					   warming && runner->program.definition->mode != EQL_MODE_LATEST);
}

/* Warming up finds the delays that are under way, once it knows which alarms are active. */
static void
start(EqlRunner *runner, EqlControl control, EqlRule *predecessor)
{
	EqlRule *rule = runner->program.rule;
	EqlPosition from = warm_from(runner, control);
	bool warm = eql_position_before(from, runner->position);
	EqlTime now = warm ? from.stamp : eql_position_clock(runner->position);

	runner->muted = false;
	eql_rule_start(rule, now);
	if (warm)
	{
		inherit(runner, eql_worker.facts->program.rule);
		inherit(runner, predecessor);
		set_warming(runner, true);
	}
	sow(runner, runner->head.origin, control, now);
	if (!warm)
		return;
	warm_up(runner, from);
	if (!runner->fault)
		eql_rule_advance(rule, eql_position_clock(runner->position));
	if (!runner->fault && !runner->head.takes_over)
		eql_rule_flush(rule, eql_position_clock(runner->position));
	set_warming(runner, false);
	runner->head.born = eql_position_min(runner->head.born, from);
}

void
eql_runner_begin(EqlRunner *runner, EqlControl control, EqlRule *predecessor)
{
	if (!eql_runner_build(runner) || !eql_runner_check_privileges(runner))
		return;
	start(runner, control, predecessor);
	inherit(runner, eql_worker.facts->program.rule);
	inherit(runner, predecessor);
	eql_runners_settle();
	if (!eql_is_loaded(runner))
		return;
	runner->events_base =
		runner->head.events_in - (int64) eql_rule_stats(runner->program.rule).events_in;
	runner->must_save = true;
	eql_worker.lockers += runner->program.definition->mode == EQL_MODE_LATEST;

	const ErrorData *error =
		eql_writer_begin(runner->program.writer, runner->program.rule, predecessor != NULL);

	if (error)
	{
		eql_runner_fail_with(runner, error);
		return;
	}
	eql_rule_clear_departed(runner->program.rule);
	eql_runners_settle();
}

/*
 * What fell due while the rule was deaf passes in silence, since it would tell of an absence that
 * was none. But alarms and tables of the latest rows follow the rule's state, and must hear of it.
 */
void
eql_runner_refresh(EqlRunner *runner, EqlPosition record, EqlControl control)
{
	const EqlDefinition *definition = runner->program.definition;
	EqlRule *rule = runner->program.rule;

	eql_rule_set_muted(rule, !definition->is_alarm && definition->mode != EQL_MODE_LATEST);
	eql_rule_advance(rule, record.stamp);
	eql_rule_set_muted(rule, false);
	inherit(runner, eql_worker.facts->program.rule);
	sow(runner, record, control, record.stamp);
	runner->must_save = true;
	eql_runners_settle();
}
