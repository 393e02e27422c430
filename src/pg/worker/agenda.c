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
static EQL_VECTOR(EqlNews) agenda;

void
eql_agenda_start(EqlPosition from)
{
	read_to = from;
}

static void
note(const EqlNews *news)
{
	const EqlControl *control = &news->control;

	if (news->kind != EQL_ENTRY_PAUSE)
		eql_chain_note(news->lineage, control->team,
					   news->kind == EQL_ENTRY_STOP ? 0 : control->version, news->at);
	if (!eql_seat_runs(eql_worker.seat, control->team) ||
		(news->kind == EQL_ENTRY_START && control->version == news->lineage))
		return;
	EQL_PUSH(eql_worker.heap, agenda, *news);

	EqlRunner *runner = eql_runner_find(news->lineage);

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
				note(&(EqlNews){entry->at, entry->kind, (int32) entry->record.subject,
								eql_reader_control(reader)});
		eql_reader_close(reader);
		eql_work_commit(false);
	}
	read_to = horizon;
}

static bool
is_ahead_of(const EqlNews *news, const EqlRunner *runner)
{
	return !eql_position_before(news->at, runner->delivered);
}

List *
eql_agenda_of(const EqlRunner *runner)
{
	List *list = NIL;

	EQL_EACH(news, agenda)
		if (news->lineage == runner->head.lineage && is_ahead_of(news, runner))
			list = lappend(list, news);
	return list;
}

void
eql_agenda_prune(void)
{
	int kept = 0;

	EQL_EACH(news, agenda)
	{
		const EqlRunner *runner = eql_runner_find(news->lineage);

		if (runner ? !runner->head.ended && is_ahead_of(news, runner)
				   : !eql_position_before(news->at, eql_worker.facts->position))
			agenda.items[kept++] = *news;
	}
	agenda.count = kept;
}
