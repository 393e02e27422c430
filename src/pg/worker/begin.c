/*
 * begin.c
 *	  The beginning of a rule's version: its seeds, and the facts that it inherits.
 *
 * What happens here depends on more than the journal after the rule's position, so the rule is
 * always saved in the same transaction. Versions that start one after another wait to warm up
 * together, so that the thousand instances of a template read the journal once.
 */
#include "postgres.h"

#include "pg/host.h"
#include "pg/worker/worker.h"

typedef struct Legacy
{
	EqlRule *heir;
	EqlRule *from;
} Legacy;

typedef struct Beginner
{
	EqlRunner *runner;
	EqlProgram old;
} Beginner;

/* The memory that old versions may keep meanwhile. */
#define MOST_KEPT ((size_t) 256 * 1024 * 1024)

static EQL_VECTOR(Beginner) beginners;
static size_t kept_bytes;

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
		const EqlChunk *chunk = eql_open_chunk(reader);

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
	runner->warm_from = eql_warm_from(runner, control);

	bool warm = eql_position_before(runner->warm_from, runner->position);
	EqlTime now = warm ? runner->warm_from.stamp : eql_position_clock(runner->position);

	runner->muted = false;
	eql_rule_start(runner->program.rule, now);
	if (warm)
	{
		inherit(runner, eql_worker.facts->program.rule);
		inherit(runner, predecessor);
		set_warming(runner, true);
	}
	sow(runner, runner->head.origin, control, now);
}

void
eql_runner_begin(EqlRunner *runner, EqlControl control, EqlProgram old)
{
	if (!eql_runner_build(runner) || !eql_runner_check_privileges(runner))
	{
		eql_program_free(&old);
		return;
	}
	start(runner, control, old.rule);
	runner->beginning = true;
	EQL_PUSH(eql_worker.heap, beginners, {runner, old});
	kept_bytes += old.rule ? eql_rule_stats(old.rule).bytes : 0;
}

bool
eql_beginners_can_wait(void)
{
	return kept_bytes < MOST_KEPT;
}

static void
end_warming(EqlRunner *runner)
{
	if (!runner->fault)
		eql_rule_advance(runner->program.rule, eql_position_clock(runner->position));
	if (!runner->fault && !runner->head.takes_over)
		eql_rule_flush(runner->program.rule, eql_position_clock(runner->position));
	set_warming(runner, false);
	runner->head.born = eql_position_min(runner->head.born, runner->warm_from);
}

static void
finish(EqlRunner *runner, EqlRule *predecessor)
{
	if (runner->warming)
		end_warming(runner);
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

void
eql_beginners_finish(void (*ready)(void *context, EqlRunner *runner), void *context)
{
	List *warming = NIL;

	EQL_EACH(beginner, beginners)
		if (beginner->runner->warming)
			warming = lappend(warming, beginner->runner);
	if (warming != NIL)
		eql_warm_up(warming);
	list_free(warming);
	EQL_EACH(beginner, beginners)
	{
		beginner->runner->beginning = false;
		if (eql_is_loaded(beginner->runner))
			finish(beginner->runner, beginner->old.rule);
		eql_program_free(&beginner->old);
		if (ready)
			ready(context, beginner->runner);
	}
	beginners.count = 0;
	kept_bytes = 0;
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
