/*
 * commit.c
 *	  Writing the rules' rows, and committing them together with the record of how far they go.
 */
#include "postgres.h"

#include "pg/worker/worker.h"

/* A rule is saved when replaying would cost more than its state and this, in bytes of journal. */
#define SAVE_SLACK ((int64) 32 * 1024 * 1024)
#define SAVE_SLACK_PER_RULE ((int64) 32 * 1024)
#define ROW_WEIGHT 16

/* The server has room for only so many locks. */
#define RULES_PER_TRANSACTION 200

static bool has_rows;  /* this transaction has written some */
static bool has_heads; /* ... or changed a head */

void
eql_runner_touch(EqlRunner *runner)
{
	runner->head_changed = has_heads = true;
}

static bool
write_rows(EqlRunner *runner)
{
	if (!eql_runner_check_privileges(runner))
		return false;
	eql_worker.current = runner;
	eql_worker.lockers++;

	const ErrorData *error = eql_writer_flush(runner->program.writer);

	runner->program.buffers = false;
	eql_worker.current = NULL;
	if (error)
	{
		eql_runner_fail_with(runner, error);
		return false;
	}
	if (runner->program.outbox)
		eql_outbox_send(runner);
	has_rows = true;
	return true;
}

static bool
is_due_for_saving(const EqlRunner *runner)
{
	int64 slack = SAVE_SLACK + SAVE_SLACK_PER_RULE * eql_worker.runners.count;

	return runner->unsaved > slack &&
		   runner->unsaved > slack + (int64) eql_rule_stats(runner->program.rule).bytes;
}

bool
eql_runner_deliver(EqlRunner *runner)
{
	const EqlProgram *program = &runner->program;
	bool beyond = eql_position_before(runner->delivered, runner->position);
	bool writes = (beyond || runner->must_save) &&
				  (program->buffers || (program->outbox && runner->rows_buffered));

	if (writes && !write_rows(runner))
		return false;
	runner->rows_out += runner->rows_buffered;
	runner->unsaved += runner->rows_buffered * ROW_WEIGHT;
	runner->rows_buffered = 0;
	if (beyond)
		runner->delivered = runner->position;
	if (runner->error && beyond && (writes || runner->position.stamp >= eql_worker.horizon))
		eql_runner_recover(runner);
	if (is_due_for_saving(runner))
		runner->save_due = eql_worker.saves_due = true;
	return true;
}

void
eql_runner_conclude(EqlRunner *runner)
{
	if (eql_is_loaded(runner) && eql_runner_deliver(runner) && runner->must_save)
		eql_runner_save(runner);
	eql_runners_release_locks();
}

/* The position that more than half of the rules have delivered up to, if there is one. */
static EqlPosition
usual_position(void)
{
	EqlPosition usual = {};
	int lead = 0;

	EQL_EACH_RUNNER(runner)
	{
		if (lead == 0)
			usual = runner->delivered;
		lead += eql_position_equal(usual, runner->delivered) ? 1 : -1;
	}
	return usual;
}

static void
put_head(EqlRunner *runner)
{
	EqlText note = eql_text(runner->error ? runner->error : "");

	if (runner == eql_worker.facts)
		note = (EqlText){(const char *) eql_worker.streams.items,
						 sizeof(EqlStreamStatus) * eql_worker.streams.count};
	eql_store_put_head(eql_worker.database, &runner->head, note);
	runner->head_changed = false;
}

/* Returns the oldest position that a rule would be loaded from. */
static EqlTime
record_progress(void)
{
	EqlOutlier *outliers = palloc(sizeof(EqlOutlier) * eql_worker.runners.count);
	int noutliers = 0;
	EqlPosition usual = usual_position();
	EqlTime needed = EQL_NEVER;

	EQL_EACH_RUNNER(runner)
	{
		if (runner->head_changed)
			put_head(runner);
		if (runner->head.ended)
			continue;
		if (!eql_position_equal(runner->delivered, usual))
			outliers[noutliers++] = (EqlOutlier){runner->head.lineage, runner->delivered};
		needed = Min(needed, runner->head.position.stamp);
	}
	eql_store_put_progress(eql_worker.database, eql_worker.seat, usual, outliers, noutliers);
	eql_worker.unrecorded = false;
	return needed;
}

/* Progress without rows need not be recorded: to go over that stretch again gives none either. */
void
eql_runners_commit(bool record)
{
	bool announce = has_rows;
	EqlTime needed = record || has_rows || has_heads ? record_progress() : 0;

	eql_worker.board_stale |= has_heads;
	has_rows = has_heads = false;
	eql_worker.lockers = 0;
	eql_work_commit(announce);
	if (needed != 0)
		EQL_SHARED_SET(eql_worker.database, seats[eql_worker.number].needed, needed);
	if (announce)
		eql_announce();
}

void
eql_runners_release_locks(void)
{
	if (eql_worker.lockers < RULES_PER_TRANSACTION)
		return;
	eql_runners_commit(false);
	eql_work_begin("writing rows");
}
