/*
 * facts.c
 *	  The hidden rule that each worker has.
 *
 * It keeps what tag() and its kin need to know from before a rule was registered. A new rule takes
 * that over at its own start, so the rule of facts is also the one that starts the others, and no
 * start is missed as long as it misses no part of the journal.
 */
#include "postgres.h"

#include "pg/host.h"
#include "pg/worker/worker.h"

/*
 * This seat's own head, if eql.workers has not changed. Otherwise the oldest of any seat, since any
 * may have been the one to start a rule that is now ours; and none if some seat never had one.
 */
static const EqlSaved *
choose_head(List *heads)
{
	const EqlSaved *own = NULL, *oldest = NULL;
	int seats[EQL_MAX_WORKERS + 1] = {};
	bool changed = false, complete = false;
	ListCell *cell;

	foreach(cell, heads)
	{
		const EqlSaved *saved = lfirst(cell);
		int workers = eql_seat_workers(-saved->head.lineage);

		if (saved->head.lineage > 0)
			continue;
		if (saved->head.lineage == -eql_worker.seat)
			own = saved;
		if (oldest == NULL || eql_position_before(saved->head.position, oldest->head.position))
			oldest = saved;
		changed |= workers != eql_workers;
		complete |= ++seats[workers] == workers;
	}
	if (!changed)
		return own;
	return complete ? oldest : NULL;
}

static EqlRule *
create_rule(EqlRunner *facts)
{
	EqlRuleOptions options = {.owner = facts, .zone = eql_zone("UTC")};

	return eql_rule_create(eql_worker.engine, facts->program.compiled->plan, &options);
}

static void
load_counters(EqlText note)
{
	for (size_t at = 0; at < note.length; at += sizeof(EqlStreamStatus))
	{
		EqlStreamStatus stream;

		memcpy(&stream, note.bytes + at, sizeof(stream));
		EQL_PUSH(eql_worker.heap, eql_worker.streams, stream);
	}
}

void
eql_facts_load(List *heads)
{
	const EqlSaved *saved = choose_head(heads);
	EqlHead head = {.lineage = -eql_worker.seat,
					.team = -eql_worker.seat,
					.position = saved ? saved->head.position : eql_position_at(eql_worker.since)};
	EqlRunner *facts = eql_runner_add(&head, head.position);

	eql_worker.facts = facts;
	facts->program.compiled = eql_compile_facts(eql_worker.heap);
	facts->program.rule = create_rule(facts);
	if (saved)
		load_counters(saved->note);
	if (saved && saved->head.state.number != 0 &&
		eql_store_load(saved->head.state, facts->program.rule))
	{
		facts->head.state = saved->head.state;
		eql_runner_touch(facts);
		return;
	}
	if (saved)
	{
		ereport(WARNING, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("saved values of tags are damaged, and have been dropped"),
				errdetail("In new eql rules, tag() is NULL until the tag next arrives."));
		eql_rule_drop(facts->program.rule);
		facts->program.rule = create_rule(facts);
	}
	eql_rule_start(facts->program.rule, eql_position_clock(head.position));
	eql_runner_save(facts);
}
