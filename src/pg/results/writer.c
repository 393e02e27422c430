/*
 * writer.c
 *	  Delivers one rule's buffered rows, so that whatever goes wrong stops that rule alone.
 *
 * All that touches a user's table runs in a subtransaction, as the rule's owner, against the clock.
 * A flush first stores all rows at once. Only if a table refuses one does it start again with care,
 * halving each run of rows that fails until the culprits stand alone.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "pg/attempt.h"
#include "pg/convert.h"
#include "pg/json.h"
#include "pg/results/alarms.h"
#include "pg/results/announce.h"
#include "pg/results/rejected.h"
#include "pg/results/results.h"
#include "pg/results/target.h"
#include "pg/settings.h"

/* Each run of this many rows has eql.write_timeout to itself. */
#define RUN_LENGTH 10000

/* For the locks that cannot be tried: on rows, and on the tables that triggers use. */
#define LOCK_TIMEOUT "100ms"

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
typedef struct Job Job;
struct Job
{
	void (*run)(Job *job);
	EqlWriter *writer;
	EqlTarget *target; /* that it is working on, or NULL */
	MemoryContext scratch;
	bool careful;
	EqlTime before;
	EqlRule *rule;
};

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

static bool
is_announced(const EqlWriter *writer, const EqlOutput *output, EqlText channel)
{
	return writer->definition->notify != NULL || channel.length > 0 || output->logged;
}

void
eql_writer_row(EqlWriter *writer, const EqlRow *row)
{
	const EqlDefinition *definition = writer->definition;
	const EqlTarget *target = &writer->targets[row->output];

	if (definition->mode == EQL_MODE_LATEST)
		eql_hold_latest_row(&writer->buffer, target->output->row, row, definition->lineage);
	else if (OidIsValid(target->table) || definition->is_alarm ||
			 is_announced(writer, target->output, row->channel))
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

void
eql_writer_discard(EqlWriter *writer)
{
	eql_empty_buffer(&writer->buffer);
}

bool
eql_writer_alarm_event(const EqlWriter *writer, const EqlRow *row, EqlDatum *event)
{
	return eql_alarm_event(writer->alarm_name, writer->alarm_priority, row, event);
}

/* When the job that is running is out of time. */
static TimestampTz deadline = DT_NOEND;

/* It goes off again and again, since a trigger can catch one cancellation. */
static void
restart_timeout(void)
{
	deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), eql_write_timeout);
	enable_timeout_every(STATEMENT_TIMEOUT, deadline, Min(eql_write_timeout, 100));
}

/* Returns whether it had gone off, and leaves no cancellation of its own behind. */
static bool
stop_timeout(void)
{
	disable_timeout(STATEMENT_TIMEOUT, false);

	bool expired = GetCurrentTimestamp() >= deadline;

	if (expired)
		QueryCancelPending = false;
	deadline = DT_NOEND;
	return expired;
}

static void
run_as_owner(void *argument)
{
	Job *job = argument;
	const EqlDefinition *definition = job->writer->definition;
	EqlIdentity identity = eql_enter_role(definition->owner);

	eql_set_for_role("search_path", "\"$user\", public");
	eql_set_for_role("timezone", definition->timezone);
	eql_set_for_role("lock_timeout", LOCK_TIMEOUT);

	/* is_refusal() reads an error's context, so the worker's own must stay out of it. */
	ErrorContextCallback *callbacks = error_context_stack;

	error_context_stack = NULL;
	restart_timeout();
	job->run(job);
	(void) stop_timeout();
	error_context_stack = callbacks;
	eql_leave_role(identity);
}

/* Runs the job, and returns its error, which names the table. */
static ErrorData *
guard(Job *job)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext memory = AllocSetContextCreate(caller, "eql writer", ALLOCSET_DEFAULT_SIZES);

	job->target = NULL;
	job->scratch = AllocSetContextCreate(memory, "eql writer row", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(memory);

	ErrorData *error = eql_attempt(run_as_owner, job);

	MemoryContextSwitchTo(caller);
	if (error == NULL)
	{
		MemoryContextDelete(memory);
		return NULL;
	}
	if (stop_timeout() && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		error->message = "it took longer than eql.write_timeout";

	const char *table = job->target ? get_rel_name(job->target->table) : NULL;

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

	restart_timeout();
	eql_target_store(run->target, run->rows, run->from, run->to);
}

/* Returns false if eql.rejected is full. */
static bool
reject_row(const Job *job, const EqlHeldRow *row, const char *source, const char *reason)
{
	const EqlDefinition *definition = job->writer->definition;

	return eql_reject(definition->owner, definition->name, source, reason,
					  eql_row_to_jsonb(row->shape, row->values));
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

		(void) reject_row(job, row, get_rel_name(run.target->table), error->message);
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

	if (removals != NIL)
		eql_target_remove(job->target, removals);
	if (rows != NIL)
		eql_target_number(job->target, rows);
	for (int from = 0; from < list_length(rows); from += RUN_LENGTH)
	{
		Run run = {job->target, rows, from, Min(from + RUN_LENGTH, list_length(rows))};

		if (job->careful)
			store_with_care(job, run);
		else
			store_run(&run);
	}
}

static void
announce_row(const EqlWriter *writer, const EqlHeldRow *row)
{
	const EqlDefinition *definition = writer->definition;
	const EqlTarget *target = &writer->targets[row->output];
	bool stored = OidIsValid(target->table);

	if (row->removed || (stored && row->seq == 0) ||
		!is_announced(writer, target->output, row->channel))
		return;

	Jsonb *data = eql_row_to_jsonb(row->shape, row->values);
	const char *channel = eql_text_to_cstring(row->channel);
	const char *payload = eql_notification(
		definition->name, stored ? row->seq : eql_next_notification_seq(), row->at, data);

	if (definition->notify != NULL && strcmp(definition->notify, channel) != 0)
		eql_queue_notification(definition->notify, payload);
	if (channel[0] != '\0')
		eql_queue_notification(channel, payload);
	if (target->output->logged)
		eql_queue_log_line(psprintf("eql rule \"%s\", %s: %s", definition->name,
									eql_from_utf8(target->output->name),
									JsonbToCString(NULL, &data->root, VARSIZE(data))));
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
		announce_row(job->writer, row);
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
		if (!reject_row(job, event, eql_from_utf8(event->shape->name),
						rejection_reason(event->rejection)))
			break;
		MemoryContextReset(job->scratch);
	}
	MemoryContextSwitchTo(caller);
}

static void
deliver(Job *job)
{
	EqlWriter *writer = job->writer;

	for (int i = 0; i < writer->plan->outputs.count; i++)
		store_output(job, i);

	/* The rest runs no code of the user's, and takes time in proportion to the buffer. */
	(void) stop_timeout();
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

	Job job = {deliver, writer};
	ErrorData *error = guard(&job);

	if (error != NULL && is_refusal(error))
	{
		job.careful = true;
		error = guard(&job);
	}
	eql_empty_buffer(&writer->buffer);
	return error;
}

static void
lock_tables(Job *job)
{
	for (int i = 0; i < job->writer->plan->outputs.count; i++)
		(void) turn_to(job, i);
}

ErrorData *
eql_writer_probe(EqlWriter *writer)
{
	return guard(&(Job){lock_tables, writer});
}

static void
delete_rows(Job *job)
{
	for (int i = 0; i < job->writer->plan->outputs.count; i++)
	{
		if (!turn_to(job, i))
			continue;
		for (int runs = 0; runs < EXPIRY_RUNS || job->before == EQL_NEVER; runs++)
		{
			restart_timeout();
			if (eql_target_delete(job->target, job->before, RUN_LENGTH) < RUN_LENGTH)
				break;
		}
	}
}

static void
restore_alarms(Job *job)
{
	eql_alarms_restore(job->writer->definition, job->rule);
}

ErrorData *
eql_writer_begin(EqlWriter *writer, EqlRule *rule, bool inherited)
{
	if (writer->definition->is_alarm && !inherited)
		return guard(&(Job){restore_alarms, writer, .rule = rule});
	if (writer->definition->mode == EQL_MODE_LATEST)
		return guard(&(Job){delete_rows, writer, .before = EQL_NEVER});
	return NULL;
}

static void
expire_alarms(Job *job)
{
	eql_alarms_expire(job->writer->definition, job->before);
}

ErrorData *
eql_writer_expire(EqlWriter *writer, EqlTime clock)
{
	const EqlDefinition *definition = writer->definition;

	if (definition->retain == 0 || definition->mode == EQL_MODE_LATEST || clock < -EQL_MAX_TIME)
		return NULL;
	return guard(&(Job){definition->is_alarm ? expire_alarms : delete_rows, writer,
						.before = clock - definition->retain});
}
