/*
 * upkeep.c
 *	  What a worker does besides running rules. With nothing to do, it writes nothing.
 */
#include "postgres.h"

#include "pgstat.h"

#include "pg/feeds/feeds.h"
#include "pg/journal/control.h"
#include "pg/journal/prepared.h"
#include "pg/journal/segments.h"
#include "pg/worker/diagnostics.h"
#include "pg/worker/worker.h"

/* Rules wait no longer than this for saves, or for one save. */
#define SAVING_TIME (3 * EQL_MILLISECOND)

void
eql_save_some(void)
{
	EqlTime deadline = eql_monotonic_time() + SAVING_TIME;

	eql_work_begin("saving rules");
	eql_worker.saves_due = false;
	EQL_EACH_RUNNER(runner)
	{
		if (!runner->save_due)
			continue;
		eql_runner_save(runner);
		if (eql_monotonic_time() >= deadline)
		{
			eql_worker.saves_due = true;
			break;
		}
	}
	eql_runners_commit(false);
}

static void
expire_rows(EqlRunner *runner, EqlTime now)
{
	EqlTime retain = runner->program.definition->retain;

	if (retain == 0 || runner->error || now < runner->expire_at)
		return;
	runner->expire_at = now + Min(retain / 10, EQL_MINUTE);
	eql_worker.lockers++;

	/* The engine moves a rule's arrival clock only when it has something for the rule to do. */
	EqlTime clock = runner->program.definition->event_clock
						? eql_rule_stats(runner->program.rule).clock
						: eql_position_clock(runner->position);
	const ErrorData *error = eql_writer_expire(runner->program.writer, clock);

	if (error && error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE)
		ereport(WARNING, errmsg("eql rule \"%s\" could not delete its old rows: %s",
								runner->program.definition->name, error->message));
}

/* The rule fails, if it has not, and is then told to skip like any other. */
static void
drop_backlog(EqlRunner *runner)
{
	const EqlDefinition *definition = eql_definition_by_id(runner->head.version);

	if (definition)
		definition = eql_definition_by_name(definition->name, false);
	if (definition == NULL || definition->lineage != runner->head.lineage)
		return;
	if (eql_is_loaded(runner))
		eql_runner_fail(runner, EQL_FAILURE_OUTSIDE, "backlog is larger than eql.max_backlog");
	ereport(WARNING,
			errmsg("eql rule \"%s\" skips its backlog, which is larger than eql.max_backlog",
				   definition->name));
	eql_control_skip(definition);
}

/* Sees to it that the rule does not keep old segments of the journal for longer than it must. */
static void
release_journal(EqlRunner *runner, EqlTime save_before, EqlTime skip_before)
{
	if (runner->head.position.stamp >= save_before || runner->skip_to.stamp != 0)
		return;
	if (eql_is_loaded(runner) && runner->position.stamp >= save_before)
		runner->save_due = eql_worker.saves_due = true;
	else if ((eql_is_loaded(runner) ? runner->delivered : runner->head.position).stamp <
			 skip_before)
		drop_backlog(runner);
}

static void
tend_rules(bool for_sync)
{
	EqlTime save_before = EQL_SHARED_GET(eql_worker.database, save_before);
	EqlTime skip_before = EQL_SHARED_GET(eql_worker.database, skip_before);
	EqlTime now = eql_monotonic_time();

	eql_work_begin("checking rules");
	EQL_EACH_RUNNER(runner)
	{
		if (runner->program.definition && eql_runner_check_privileges(runner) && !for_sync)
			expire_rows(runner, now);
		if (!runner->head.ended && !for_sync)
			release_journal(runner, save_before, skip_before);
		eql_runners_release_locks();
	}
	eql_runners_commit(eql_worker.unrecorded && !for_sync);
}

static void
stamp_prepared(EqlDatabase *database)
{
	eql_work_begin("looking for prepared transactions");

	int64 from = eql_prepared_stamp(database);

	eql_work_commit(false);
	EQL_SHARED_SET(database, prepared_from, from);
}

/* Each step that may empty a table commits by itself, so that its lock is brief. */
static void
tend_database(EqlDatabase *database)
{
	if (EQL_SHARED_GET(database, has_prepared))
		stamp_prepared(database);

	eql_work_begin("trimming the journal");
	eql_segments_maintain(database);
	eql_work_commit(false);

	eql_work_begin("trimming saved states");
	eql_store_compact(database, eql_worker.since);
	eql_work_commit(false);

	eql_work_begin("trimming eql.rejected");
	eql_rejected_rotate();
	eql_work_commit(false);
}

void
eql_keep_house(bool for_sync)
{
	if (eql_worker.number == 0)
	{
		if (!for_sync)
			tend_database(eql_worker.database);
		eql_work_begin("checking feeds");
		eql_listener_ensure();
		eql_report_load();
		eql_work_commit(false);
	}
	tend_rules(for_sync);
	if (for_sync)
		return;
	eql_agenda_prune();
	eql_runners_prune();
	pgstat_report_stat(true);
}
