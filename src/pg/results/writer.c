/*
 * writer.c
 *	  Delivers one rule's buffered rows, so that whatever goes wrong stops that rule alone.
 *
 * All that touches a user's table runs under eql_guard().
 *
 * A flush first stores all rows at once. Only if a table refuses one does it start again with care,
 * halving each run of rows that fails until the culprits stand alone.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/attempt.h"
#include "pg/convert.h"
#include "pg/json.h"
#include "pg/results/alarms.h"
#include "pg/results/announce.h"
#include "pg/results/guard.h"
#include "pg/results/rejected.h"
#include "pg/results/results.h"
#include "pg/results/target.h"

/* Each run of this many rows has eql.write_timeout to itself. */
#define RUN_LENGTH 10000

/* Bounds the time that one call spends on "retain". */
#define EXPIRY_RUNS 100

struct EqlWriter
{
	const EqlDefinition *definition;
	const EqlPlan *plan;
	EqlRowBuffer buffer;
	EqlText alarm_name; /* in UTF-8 */
	EqlText alarm_priority;
	EqlTarget targets[FLEXIBLE_ARRAY_MEMBER]; /* for each output */
};

/* One guarded piece of work. */
typedef struct Job
{
	EqlWriter *writer;
	EqlTarget *target; /* that it is working on, or NULL */
	MemoryContext scratch;
	bool careful;
	EqlTime before;
	EqlRule *rule;
} Job;

typedef struct Run
{
	const EqlTarget *target;
	List *rows;
	int from, to;
} Run;

EqlWriter *
eql_writer_create(EqlHost *host, const EqlDefinition *definition, const EqlPlan *plan)
{
	EqlWriter *writer = palloc0(sizeof(EqlWriter) + sizeof(EqlTarget) * plan->outputs.count);

	writer->definition = definition;
	writer->plan = plan;
	writer->buffer.host = host;
	for (int i = 0; i < plan->outputs.count; i++)
		writer->targets[i] =
			(EqlTarget){definition, &plan->outputs.items[i], list_nth_oid(definition->results, i)};
	if (definition->is_alarm)
	{
		writer->alarm_name = eql_text(eql_to_utf8(definition->name));
		writer->alarm_priority = eql_text(eql_to_utf8(definition->priority));
	}
	return writer;
}

void
eql_writer_destroy(EqlWriter *writer)
{
	eql_empty_buffer(&writer->buffer);
	pfree(writer);
}

void
eql_writer_row(EqlWriter *writer, const EqlRow *row)
{
	const EqlDefinition *definition = writer->definition;
	const EqlTarget *target = &writer->targets[row->output];

	if (definition->mode == EQL_MODE_LATEST)
		eql_hold_latest_row(&writer->buffer, target->output->row, row, definition->lineage);
	else if (OidIsValid(target->table) || definition->is_alarm ||
			 eql_is_announced(definition, target->output, row->channel))
		eql_hold_row(&writer->buffer, target->output->row, row);
}

void
eql_writer_rejected(EqlWriter *writer, EqlRejection reason, const EqlStream *stream,
					const EqlDatum *event)
{
	eql_hold_rejection(&writer->buffer, stream, event, reason);
}

size_t
eql_writer_size(const EqlWriter *writer)
{
	return writer->buffer.heap ? writer->buffer.heap->size : 0;
}

bool
eql_writer_alarm_event(const EqlWriter *writer, const EqlRow *row, EqlDatum *event)
{
	return eql_alarm_event(writer->alarm_name, writer->alarm_priority, row, event);
}

/* Runs the job, and returns its error, which names the table. */
static ErrorData *
run_job(void (*body)(void *job), Job job)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext memory = AllocSetContextCreate(caller, "eql writer", ALLOCSET_DEFAULT_SIZES);

	job.scratch = AllocSetContextCreate(memory, "eql writer row", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(memory);

	ErrorData *error = eql_guard(job.writer->definition, body, &job);

	MemoryContextSwitchTo(caller);
	if (error == NULL)
	{
		MemoryContextDelete(memory);
		return NULL;
	}

	const char *table = job.target ? get_rel_name(job.target->table) : NULL;

	if (table != NULL)
		error->message = psprintf("could not write to table \"%s\": %s", table, error->message);
	return error;
}

/* Locks an output's table, if it has one, and makes it the job's target. */
static bool
turn_to(Job *job, int output)
{
	job->target = &job->writer->targets[output];
	if (!OidIsValid(job->target->table))
		return false;
	eql_target_lock(job->target, output);
	return true;
}

/*
 * Whether an error is about a row rather than about the table. One from inside a trigger is the
 * trigger's fault, which its owner can repair, unless it was raised on purpose as a violation.
 */
static bool
is_refusal(const ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);
	bool violation = category == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION;

	if (error->context != NULL && strchr(error->context, '\n') != NULL)
		return violation && error->table_name == NULL;
	return violation || category == ERRCODE_DATA_EXCEPTION ||
		   error->sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED;
}

static void
store_run(void *argument)
{
	const Run *run = argument;

	eql_guard_restart_timeout();
	eql_target_store(run->target, run->rows, run->from, run->to);
}

static void
reject_row(const Job *job, const EqlHeldRow *row, EqlRejected rejected)
{
	rejected.owner = job->writer->definition->owner;
	rejected.rule = job->writer->definition->name;
	rejected.data = eql_row_to_jsonb(row->shape, row->values);
	eql_reject(&rejected);
}

static void
store_with_care(Job *job, Run run)
{
	MemoryContext caller = MemoryContextSwitchTo(job->scratch);
	ErrorData *error = eql_attempt(store_run, &run);
	int middle = run.from + (run.to - run.from) / 2;

	if (error != NULL && !is_refusal(error))
		ReThrowError(error);
	if (error != NULL && middle == run.from)
	{
		EqlHeldRow *row = list_nth(run.rows, run.from);

		reject_row(job, row,
				   (EqlRejected){.is_result = true,
								 .source = get_rel_name(run.target->table),
								 .reason = error->message});
		row->seq = 0;
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(job->scratch);

	if (error != NULL && middle != run.from)
	{
		store_with_care(job, (Run){run.target, run.rows, run.from, middle});
		store_with_care(job, (Run){run.target, run.rows, middle, run.to});
	}
}

static int
compare_keys(const ListCell *a, const ListCell *b)
{
	return memcmp(&((EqlHeldRow *) lfirst(a))->key, &((EqlHeldRow *) lfirst(b))->key, UUID_LEN);
}

/* Keys are hashes. In their order, each run keeps to a small part of the index and of the table. */
static void
order_for_runs(const Job *job, List *rows)
{
	if (job->writer->definition->mode != EQL_MODE_LATEST || list_length(rows) <= RUN_LENGTH)
		return;
	eql_guard_stop_timeout();
	list_sort(rows, compare_keys);
}

static void
store_output(Job *job, int output)
{
	List *rows = NIL;
	List *removals = NIL;

	EQL_LIST_EACH(EqlHeldRow, row, link, &job->writer->buffer.rows)
	{
		if (row->output == output && row->removed)
			removals = lappend(removals, row);
		else if (row->output == output)
			rows = lappend(rows, row);
	}
	if ((rows == NIL && removals == NIL) || !turn_to(job, output))
		return;

	order_for_runs(job, removals);
	for (int from = 0; from < list_length(removals); from += RUN_LENGTH)
	{
		eql_guard_restart_timeout();
		eql_target_remove(job->target, removals, from,
						  Min(from + RUN_LENGTH, list_length(removals)));
	}
	if (rows != NIL)
		eql_target_number(job->target, rows);
	order_for_runs(job, rows);
	for (int from = 0; from < list_length(rows); from += RUN_LENGTH)
	{
		Run run = {job->target, rows, from, Min(from + RUN_LENGTH, list_length(rows))};

		if (job->careful)
			store_with_care(job, run);
		else
			store_run(&run);
	}
}

static const char *
rejection_reason(EqlRejection rejection)
{
	return rejection == EQL_REJECT_LATE ? "event is late: the rule's clock has passed its ts"
										: "event is more than a day in the future";
}

static void
announce_rows(Job *job)
{
	MemoryContext caller = MemoryContextSwitchTo(job->scratch);

	EQL_LIST_EACH(EqlHeldRow, row, link, &job->writer->buffer.rows)
	{
		const EqlTarget *target = &job->writer->targets[row->output];

		/* A row that has a table but no seq was refused. */
		if (!row->removed && (row->seq != 0 || !OidIsValid(target->table)))
			eql_announce_row(target->definition, target->output, row);
		MemoryContextReset(job->scratch);
	}
	MemoryContextSwitchTo(caller);
}

static void
reject_events(Job *job)
{
	MemoryContext caller = MemoryContextSwitchTo(job->scratch);

	EQL_LIST_EACH(EqlHeldRow, event, link, &job->writer->buffer.rejections)
	{
		CHECK_FOR_INTERRUPTS();
		reject_row(job, event,
				   (EqlRejected){.source = eql_from_utf8(event->shape->name),
								 .reason = rejection_reason(event->rejection)});
		MemoryContextReset(job->scratch);
	}
	MemoryContextSwitchTo(caller);
}

static void
deliver(void *argument)
{
	Job *job = argument;
	EqlWriter *writer = job->writer;

	for (int i = 0; i < writer->plan->outputs.count; i++)
		store_output(job, i);

	/* The rest runs no code of the user's, and takes time in proportion to the buffer. */
	eql_guard_stop_timeout();
	job->target = NULL;
	if (writer->definition->is_alarm)
		eql_alarms_record(writer->definition, &writer->buffer.rows);
	else
		announce_rows(job);
	reject_events(job);
}

ErrorData *
eql_writer_flush(EqlWriter *writer)
{
	if (eql_writer_size(writer) == 0)
		return NULL;

	ErrorData *error = run_job(deliver, (Job){writer});

	if (error != NULL && is_refusal(error))
	{
		/* The user may have put old rows back into a "latest" table. */
		EQL_LIST_EACH(EqlHeldRow, row, link, &writer->buffer.rows)
			row->is_new = false;
		error = run_job(deliver, (Job){writer, .careful = true});
	}
	eql_empty_buffer(&writer->buffer);
	return error;
}

static void
lock_tables(void *argument)
{
	Job *job = argument;

	for (int i = 0; i < job->writer->plan->outputs.count; i++)
		(void) turn_to(job, i);
}

ErrorData *
eql_writer_probe(EqlWriter *writer)
{
	return run_job(lock_tables, (Job){writer});
}

static void
delete_rows(void *argument)
{
	Job *job = argument;

	for (int i = 0; i < job->writer->plan->outputs.count; i++)
	{
		if (!turn_to(job, i))
			continue;
		for (int runs = 0; runs < EXPIRY_RUNS || job->before == EQL_NEVER; runs++)
		{
			eql_guard_restart_timeout();
			if (eql_target_delete(job->target, job->before, RUN_LENGTH) < RUN_LENGTH)
				break;
		}
	}
}

static void
restore_alarms(void *argument)
{
	Job *job = argument;

	eql_alarms_restore(job->writer->definition, job->rule);
}

ErrorData *
eql_writer_begin(EqlWriter *writer, EqlRule *rule, bool inherited)
{
	if (writer->definition->is_alarm && !inherited)
		return run_job(restore_alarms, (Job){writer, .rule = rule});
	if (writer->definition->mode == EQL_MODE_LATEST)
		return run_job(delete_rows, (Job){writer, .before = EQL_NEVER});
	return NULL;
}

static void
expire_alarms(void *argument)
{
	const Job *job = argument;

	for (int runs = 0; runs < EXPIRY_RUNS; runs++)
	{
		eql_guard_restart_timeout();
		if (eql_alarms_expire(job->writer->definition, job->before, RUN_LENGTH) < RUN_LENGTH)
			break;
	}
}

ErrorData *
eql_writer_expire(EqlWriter *writer, EqlTime clock)
{
	const EqlDefinition *definition = writer->definition;

	if (definition->retain == 0 || definition->mode == EQL_MODE_LATEST || clock < -EQL_MAX_TIME)
		return NULL;
	return run_job(definition->is_alarm ? expire_alarms : delete_rows,
				   (Job){writer, .before = clock - definition->retain});
}
