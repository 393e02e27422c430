/*
 * warm.c
 *	  Giving new versions of rules the events from before their start.
 */
#include "postgres.h"

#include "pg/catalog/streams.h"
#include "pg/worker/worker.h"

/* So many rules share the router, though that takes stopping all others and indexing them again. */
#define LEAST_FOR_ROUTER 8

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
	EqlTime retained = first_entry((EqlPosition){}, runner->position).stamp;

	return retained <= Max(runner->head.born.stamp, eql_rule_stats(runner->program.rule).clock);
}

/*
 * Unless it asks for more, a rule warms up on no event that its earlier versions did not see. On
 * the event clock, an event's arrival says nothing of how long it matters.
 */
EqlPosition
eql_warm_from(const EqlRunner *runner, EqlControl control)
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

static int
compare_warm_from(const ListCell *a, const ListCell *b)
{
	EqlPosition first = ((const EqlRunner *) lfirst(a))->warm_from;
	EqlPosition second = ((const EqlRunner *) lfirst(b))->warm_from;

	return eql_position_before(second, first) - eql_position_before(first, second);
}

/* Old changes to lookup tables are left out: the seeds have those tables as they are now. */
static const EqlChunk *
open_events(EqlReader *reader)
{
	const EqlChunk *chunk = eql_open_chunk(reader);

	EQL_EACH(section, chunk->sections)
		if (eql_stream_by_id(section->stream) == NULL)
			section->stream = 0;
	return chunk;
}

static void
set_active(List *runners, bool active)
{
	ListCell *cell;

	foreach(cell, runners)
		eql_runner_set_active(lfirst(cell), active);
}

static void
replay(List *runners, bool by_router)
{
	const EqlRunner *first = linitial(runners);
	EqlReader *reader = eql_reader_open(eql_worker.database, first->warm_from, first->position);
	const EqlEntry *entry;
	int joined = 0;

	while ((entry = eql_reader_next(reader)) != NULL)
	{
		if (entry->kind != EQL_ENTRY_EVENTS)
			continue;

		const EqlChunk *chunk = open_events(reader);

		for (int i = by_router ? joined : 0; i < list_length(runners); joined = ++i)
		{
			EqlRunner *runner = list_nth(runners, i);

			if (eql_position_before(entry->at, runner->warm_from))
				break;
			if (by_router)
				eql_runner_set_active(runner, true);
			else if (!runner->fault && entry->at.writer != runner->head.lineage)
				eql_watched_feed_rule(runner, chunk, entry->at.stamp);
		}
		if (by_router)
			eql_feed_entry(chunk, entry->at);
	}
	eql_reader_close(reader);
}

void
eql_warm_up(List *runners)
{
	bool by_router = list_length(runners) >= LEAST_FOR_ROUTER;
	List *others = NIL;

	if (by_router)
		EQL_EACH_RUNNER(runner)
			if (runner->program.active)
				others = lappend(others, runner);
	list_sort(runners, compare_warm_from);
	set_active(others, false);
	replay(runners, by_router);
	set_active(runners, false);
	set_active(others, true);
	list_free(others);
}
