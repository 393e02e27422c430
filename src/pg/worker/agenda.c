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
is_awaited(const EqlRunner *runner)
{
	return !runner->head.ended && runner->error == NULL && runner->hold == EQL_HOLD_NONE;
}

static bool
is_on_its_way(const EqlRunner *runner, EqlPosition meeting)
{
	return eql_position_before(runner->position, meeting) && is_awaited(runner);
}

static bool
is_past(const EqlRunner *runner, EqlPosition meeting)
{
	return eql_position_before(meeting, runner->position);
}

static void
stop_at(EqlRunner *runner, EqlPosition meeting)
{
	if (!is_past(runner, meeting))
		runner->limit = eql_position_min(runner->limit, meeting);
}

static bool
needs_meeting(const EqlDirective *directive)
{
	return directive->kind != EQL_ENTRY_PAUSE && directive->kind != EQL_ENTRY_STOP &&
		   !is_past(eql_worker.facts, directive->at);
}

/* Those that are at one position go on in one pass, unless the writers of streams part them. */
static bool
stay_together(void)
{
	EQL_EACH(directive, agenda)
	{
		const EqlRunner *runner = eql_runner_find(directive->lineage);

		if (needs_meeting(directive) && runner &&
			!eql_position_equal(runner->position, eql_worker.facts->position))
			return false;
	}
	return !eql_chain_exists();
}

static void
meet_at_record(const EqlDirective *directive)
{
	EqlRunner *facts = eql_worker.facts, *runner = eql_runner_find(directive->lineage);
	bool facts_behind = eql_position_before(facts->position, directive->at);

	if (!needs_meeting(directive))
		return;
	if (runner && facts_behind)
		stop_at(runner, directive->at);
	if (facts_behind || (runner && is_on_its_way(runner, directive->at)))
		stop_at(facts, directive->at);
}

/*
 * No writer's limit falls inside a transaction, so those that enter one together come to each of
 * its records together, and one meeting serves for thousands. But a rule may drop out of the pass
 * at a record, which matters if it has another. Returns false if each record needs its own meeting.
 */
static bool
meet_at_start(const EqlDirective *first, const EqlDirective *end)
{
	static uint64 visit;
	EqlRunner *facts = eql_worker.facts;
	EqlPosition start = eql_position_at(first->at.stamp);
	bool gathered = !eql_position_before(facts->position, start);

	visit++;
	for (const EqlDirective *directive = first; directive < end; directive++)
	{
		EqlRunner *runner = eql_runner_find(directive->lineage);

		if (is_past(facts, directive->at) || (runner && !is_awaited(runner)))
			continue;
		if (runner == NULL || runner->visit == visit)
			return false;
		runner->visit = visit;
		if (!needs_meeting(directive) || eql_position_equal(runner->position, facts->position))
			continue;
		if (is_past(facts, start) || is_past(runner, start))
			return false;
		gathered = false;
	}
	for (const EqlDirective *directive = first; !gathered && directive < end; directive++)
	{
		if (!needs_meeting(directive))
			continue;
		stop_at(eql_runner_find(directive->lineage), start);
		stop_at(facts, start);
	}
	return true;
}

void
eql_agenda_arrange_meetings(void)
{
	if (stay_together())
		return;
	for (int from = 0, to = 0; from < agenda.count; from = to)
	{
		while (to < agenda.count && agenda.items[to].at.stamp == agenda.items[from].at.stamp)
			to++;
		if (meet_at_start(agenda.items + from, agenda.items + to))
			continue;
		for (int i = from; i < to; i++)
			meet_at_record(&agenda.items[i]);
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
