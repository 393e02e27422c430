/*
 * agenda.c
 *	  Reading control records ahead of the rules.
 *
 * A rule obeys a control record when it comes to it. But a reader must know of a new writer before
 * it passes the writer's start, and a failed rule would never come to the record that replaces or
 * ends it. So each round first looks through what is new in the journal, if a producer has said
 * that there is a control record in it.
 */
#include "postgres.h"

#include "pg/worker/worker.h"

static EqlPosition read_to;

/* The records for this worker's rules, in order, but for the starts of rules that are new. */
static EQL_VECTOR(EqlDirective) agenda;

void
eql_agenda_start(EqlPosition from)
{
	read_to = from;
}

static void
note(const EqlDirective *directive)
{
	const EqlControl *control = &directive->control;

	if (directive->kind != EQL_ENTRY_PAUSE)
		eql_chain_note(directive->lineage, control->team,
					   directive->kind == EQL_ENTRY_STOP ? 0 : control->version, directive->at);
	if (!eql_seat_runs(eql_worker.seat, control->team) ||
		(directive->kind == EQL_ENTRY_START && control->version == directive->lineage))
		return;
	EQL_PUSH(eql_worker.heap, agenda, *directive);

	EqlRunner *runner = eql_runner_find(directive->lineage);

	if (runner && !eql_is_loaded(runner))
		runner->to_review = true;
}

void
eql_agenda_read(void)
{
	EqlPosition horizon = eql_position_at(eql_worker.horizon);

	if (EQL_SHARED_GET(eql_worker.database, last_control) >= read_to.stamp)
	{
		eql_work_begin("reading control records");

		EqlReader *reader = eql_reader_open(eql_worker.database, read_to, horizon);
		const EqlEntry *entry;

		while ((entry = eql_reader_next(reader)) != NULL)
			if (eql_is_control(entry->kind))
				note(&(EqlDirective){entry->at, entry->kind, (int32) entry->record.subject,
									 eql_reader_control(reader)});
		eql_reader_close(reader);
		eql_work_commit(false);
	}
	read_to = horizon;
}

static bool
is_ahead_of(const EqlDirective *directive, const EqlRunner *runner)
{
	return !eql_position_before(directive->at, runner->delivered);
}

List *
eql_agenda_of(const EqlRunner *runner)
{
	List *list = NIL;

	EQL_EACH(directive, agenda)
		if (directive->lineage == runner->head.lineage && is_ahead_of(directive, runner))
			list = lappend(list, directive);
	return list;
}

/* The rule of facts waits for no rule that is held up or catching up. */
static bool
is_on_its_way(const EqlRunner *runner, EqlPosition meeting)
{
	return eql_position_before(runner->position, meeting) && !runner->head.ended &&
		   runner->error == NULL && runner->hold == EQL_HOLD_NONE;
}

static void
stop_at(EqlRunner *runner, EqlPosition meeting)
{
	if (!eql_position_before(meeting, runner->position))
		runner->limit = eql_position_min(runner->limit, meeting);
}

/* Those that are at one position go on in one pass, unless the writers of streams part them. */
void
eql_agenda_arrange_meetings(void)
{
	EqlRunner *facts = eql_worker.facts;
	bool chained = eql_chain_exists();

	EQL_EACH(directive, agenda)
	{
		EqlRunner *runner = eql_runner_find(directive->lineage);
		bool facts_behind = eql_position_before(facts->position, directive->at);

		if (directive->kind == EQL_ENTRY_PAUSE || directive->kind == EQL_ENTRY_STOP ||
			(!chained && (runner == NULL || eql_position_equal(runner->position, facts->position))))
			continue;
		if (runner && facts_behind)
			stop_at(runner, directive->at);
		if (facts_behind || (runner && is_on_its_way(runner, directive->at)))
			stop_at(facts, directive->at);
	}
}

void
eql_agenda_prune(void)
{
	int kept = 0;

	EQL_EACH(directive, agenda)
	{
		const EqlRunner *runner = eql_runner_find(directive->lineage);

		if (runner ? !runner->head.ended && is_ahead_of(directive, runner)
				   : !eql_position_before(directive->at, eql_worker.facts->position))
			agenda.items[kept++] = *directive;
	}
	agenda.count = kept;
}
