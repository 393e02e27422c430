/*
 * failure.c
 *	  Stopping a rule, and what becomes of it then.
 *
 * A failed rule is unloaded and keeps its place in the journal. If something outside it was at
 * fault, it is loaded again from time to time, and catches up. It cannot come to the control
 * records that lie ahead of it, so those are acted on here: one may end it, retry it, have it skip
 * its backlog, or bring a new version that takes the backlog over.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "pg/worker/diagnostics.h"
#include "pg/worker/worker.h"

#define FIRST_DELAY (50 * EQL_MILLISECOND)
#define LONGEST_DELAY_IF_BUSY (1 * EQL_SECOND)
#define LONGEST_DELAY (30 * EQL_SECOND)

/* The last control record of each kind that lies ahead of a rule. */
typedef struct Outlook
{
	const EqlDirective *stop;
	const EqlDirective *skip;
	const EqlDirective
		*version; /* the first of the newest version, if that is not the rule's own */
	const EqlDirective *resume;
	bool paused;
} Outlook;

static bool
can_be_repaired(const EqlRunner *runner)
{
	return runner->head.failure <= EQL_FAILURE_OUTSIDE;
}

static void
schedule_retry(EqlRunner *runner)
{
	bool busy = runner->head.failure == EQL_FAILURE_BUSY;

	runner->retry_delay = Min(Max(runner->retry_delay * 2, FIRST_DELAY),
							  busy ? LONGEST_DELAY_IF_BUSY : LONGEST_DELAY);
	runner->retry_at =
		can_be_repaired(runner) ? eql_monotonic_time() + runner->retry_delay : EQL_NEVER;
	runner->hold = busy ? EQL_HOLD_BUSY : EQL_HOLD_STUCK;
}

static Outlook
look_ahead(const EqlRunner *runner)
{
	List *agenda = eql_agenda_of(runner);
	Outlook outlook = {.paused = runner->head.paused};
	int32 version = runner->head.version;
	ListCell *cell;

	foreach(cell, agenda)
	{
		const EqlDirective *directive = lfirst(cell);

		outlook.paused = directive->control.paused;
		if (directive->kind == EQL_ENTRY_STOP)
			outlook.stop = directive;
		else if (directive->kind != EQL_ENTRY_PAUSE && directive->control.version > version)
		{
			outlook.version = directive;
			version = directive->control.version;
		}
		if (directive->kind == EQL_ENTRY_RESUME)
			outlook.resume = directive;
		if (directive->control.skip_backlog &&
			eql_position_before(runner->delivered, directive->at))
			outlook.skip = directive;
	}
	return outlook;
}

void
eql_runner_fail(EqlRunner *runner, EqlFailure failure, const char *message)
{
	bool is_new = runner->error == NULL || strcmp(runner->error, message) != 0;

	if (runner == eql_worker.facts)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
				errmsg("could not keep the values of tags: %s", message));
	if (is_new)
	{
		if (runner->error)
			pfree(runner->error);
		runner->error = MemoryContextStrdup(TopMemoryContext, message);
	}
	eql_runner_unload(runner);
	runner->skip_to = (EqlPosition){};
	runner->to_review = true;
	runner->head.failure = failure;
	runner->head.failed_at = eql_worker.horizon;
	schedule_retry(runner);
	if (is_new || !can_be_repaired(runner))
		eql_runner_touch(runner);
	if (is_new)
		eql_report_failure(runner->head.version, failure, runner->error);
}

/* Whether the rule has been given another owner or other tables since it was loaded. */
static bool
is_outdated(const EqlRunner *runner)
{
	const EqlDefinition *loaded = runner->program.definition;
	const EqlDefinition *stored = eql_definition_by_id(loaded->id);

	return stored && (stored->owner != loaded->owner || !equal(stored->results, loaded->results));
}

void
eql_runner_fail_with(EqlRunner *runner, const ErrorData *error)
{
	bool busy = error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ||
				error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED;

	if (is_outdated(runner))
		eql_runner_unload(runner);
	else
		eql_runner_fail(runner, busy ? EQL_FAILURE_BUSY : EQL_FAILURE_OUTSIDE, error->message);
}

void
eql_runner_recover(EqlRunner *runner)
{
	pfree(runner->error);
	runner->error = NULL;
	runner->head.failure = EQL_FAILURE_NONE;
	runner->retry_delay = 0;
	eql_runner_touch(runner);
	eql_report_recovery(runner->program.definition);
}

void
eql_runners_settle(void)
{
	if (eql_worker.faults == 0)
		return;
	eql_worker.faults = 0;
	EQL_EACH_RUNNER(runner)
	{
		const char *fault = runner->fault;

		runner->fault = NULL;
		if (fault)
			eql_runner_fail(runner, EQL_FAILURE_RULE, fault);
	}
}

static bool
is_unseen(const EqlRunner *runner, const EqlDirective *directive)
{
	return directive != NULL && directive->at.stamp >= runner->head.failed_at;
}

static void
begin_again(EqlRunner *runner, const EqlDirective *origin)
{
	eql_runner_renew(runner, origin->control.version, origin->at, true);
	runner->retry_at = 0;
}

/* Where the state can be kept, the rule first replays up to where it has delivered. */
static void
skip_backlog(EqlRunner *runner, const EqlDirective *skip)
{
	if (can_be_repaired(runner) && runner->head.state.number != 0 &&
		skip->control.version == runner->head.version)
	{
		runner->skip_to = skip->at;
		runner->retry_at = 0;
		return;
	}
	eql_runner_renew(runner, skip->control.version, skip->at, false);
	runner->head.position = runner->head.born = runner->delivered = skip->at;
	runner->retry_at = 0;
}

static void
finish_skipping(EqlRunner *runner)
{
	runner->position = runner->delivered = runner->skip_to;
	runner->skip_to = (EqlPosition){};
	runner->paused = true; /* until it takes the record */
	eql_runner_save(runner);
}

/*
 * Whether there is no hope that the rule will come to the record by itself. Replacing a rule locks
 * its table for a moment, and may even repair it, so the rule must have failed since.
 */
static bool
is_out_of_reach(const EqlRunner *runner, const EqlDirective *directive)
{
	return directive != NULL && runner->head.failure != EQL_FAILURE_BUSY &&
		   (!can_be_repaired(runner) || !is_unseen(runner, directive));
}

static void
review(EqlRunner *runner)
{
	Outlook outlook = look_ahead(runner);

	runner->to_review = false;
	if (runner->head.failure == EQL_FAILURE_NONE)
		return;
	runner->excused = outlook.paused;
	if (is_out_of_reach(runner, outlook.stop))
		eql_runner_end(runner, eql_position_after(outlook.stop->at));
	else if (outlook.skip)
		skip_backlog(runner, outlook.skip);
	else if (is_out_of_reach(runner, outlook.version))
		begin_again(runner, outlook.version);
	else if (is_unseen(runner, outlook.resume) && runner->head.failure == EQL_FAILURE_DAMAGED)
		begin_again(runner, outlook.resume);
	else if (is_unseen(runner, outlook.resume) || is_unseen(runner, outlook.version) ||
			 is_unseen(runner, outlook.stop))
		runner->retry_at = 0;
}

static bool
has_replayed_for_skip(const EqlRunner *runner)
{
	return runner->skip_to.stamp != 0 && eql_is_loaded(runner) &&
		   eql_position_equal(runner->position, runner->delivered);
}

static void
attend(EqlRunner *runner, EqlTime now)
{
	if (!eql_is_loaded(runner) && runner->to_review)
		review(runner);
	if (!eql_is_loaded(runner) && !runner->head.ended && runner->retry_at <= now)
	{
		eql_worker.instant = runner->delivered.stamp;
		eql_runner_load(runner);
		eql_runner_conclude(runner);
	}
	if (has_replayed_for_skip(runner))
		finish_skipping(runner);
}

bool
eql_runner_needs_attention(const EqlRunner *runner, EqlTime now)
{
	if (eql_is_loaded(runner))
		return has_replayed_for_skip(runner);
	return !runner->head.ended && (runner->to_review || runner->retry_at <= now);
}

void
eql_runners_retry(bool at_once)
{
	EqlTime now = eql_monotonic_time();
	bool begun = false;

	EQL_EACH_RUNNER(runner)
	{
		if (at_once && can_be_repaired(runner))
			runner->retry_at = 0;
		if (!eql_runner_needs_attention(runner, now))
			continue;
		if (!begun)
			eql_work_begin("loading rules");
		begun = eql_worker.board_stale = true;
		attend(runner, now);
	}
	if (begun)
		eql_runners_commit(false);
}
