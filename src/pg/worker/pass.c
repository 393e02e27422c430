/*
 * pass.c
 *	  Taking rules through a stretch of the journal, in one transaction.
 *
 * A pass sweeps from one position towards the horizon. A rule joins when the sweep reaches its
 * position, is muted until it reaches where it had delivered, and leaves at its limit. So one pass
 * serves rules that are up to date, that recover from different states and that catch up, and reads
 * each entry once for all of them. At the end each rule's rows are written, and commit together
 * with its progress.
 */
#include "postgres.h"

#include "pg/worker/worker.h"

/* What it costs to replay an entry, beyond its bytes. */
#define ENTRY_WEIGHT 64

/* A pass goes on for many times what its rules, and opening their tables, cost it anyway. */
#define TIME_PER_RULE 5
#define TIME_PER_WRITER 1000
#define MOST_EXTRA_TIME EQL_SECOND

/* Rows are written while they are still in the cache, and their memory is used again. */
#define MOST_APPENDED ((int64) 8 * 1024 * 1024)
#define APPENDED_PER_WRITER ((int64) 8 * 1024)

/* But the longer the rows of a "latest" table wait, the fewer of them are left to write. */
#define MOST_REPLACEABLE ((int64) 128 * 1024 * 1024)
#define REPLACEABLE_PER_MICROSECOND 10

typedef struct Pass
{
	EqlPosition cursor;
	EqlTime deadline; /* by the monotonic clock */
	bool exact;       /* an event-clock rule writes a stream, so we must know each row's instant */
	int64 weight;     /* of the entries so far */
} Pass;

static EQL_VECTOR(EqlRunner *) members;

static bool
can_run(const EqlRunner *runner)
{
	return eql_is_loaded(runner) && eql_position_before(runner->position, runner->limit);
}

static void
join(Pass *pass, EqlRunner *runner)
{
	runner->in_pass = true;
	runner->muted = eql_position_before(pass->cursor, runner->delivered);
	runner->unsaved -= pass->weight;
	eql_runner_set_active(runner, !runner->paused);
	pass->exact |= runner->program.outbox && runner->program.definition->event_clock;
}

static void
leave(Pass *pass, EqlRunner *runner, EqlTime due)
{
	runner->in_pass = false;
	runner->position = pass->cursor;
	runner->due = due;
	runner->unsaved += pass->weight;
}

/* Lets members join and leave at the cursor. Returns the next place for that, or the end. */
static EqlPosition
muster(Pass *pass, bool *anyone)
{
	EqlTime due = eql_engine_next_due(eql_worker.engine);
	EqlPosition next = EQL_POSITION_END;

	*anyone = false;
	EQL_EACH(member, members)
	{
		EqlRunner *runner = *member;

		if (runner->in_pass && !eql_position_before(pass->cursor, runner->limit))
			leave(pass, runner, due);
		if (!runner->in_pass && can_run(runner))
		{
			if (eql_position_equal(runner->position, pass->cursor))
				join(pass, runner);
			else if (eql_position_before(pass->cursor, runner->position))
				next = eql_position_min(next, runner->position);
		}
		if (!runner->in_pass)
		{
			eql_runner_set_active(runner, false);
			continue;
		}
		runner->muted = eql_position_before(pass->cursor, runner->delivered);
		next = eql_position_min(next, runner->limit);
		if (runner->muted)
			next = eql_position_min(next, runner->delivered);
		*anyone = true;
	}
	return next;
}

static bool
must_end(const Pass *pass)
{
	EqlTime extra = (EqlTime) TIME_PER_RULE * members.count +
					(EqlTime) TIME_PER_WRITER * eql_worker.writers +
					eql_worker.replaceable / REPLACEABLE_PER_MICROSECOND;

	return eql_monotonic_time() >= pass->deadline + Min(extra, MOST_EXTRA_TIME) ||
		   eql_worker.appended >= MOST_APPENDED + APPENDED_PER_WRITER * eql_worker.writers ||
		   eql_worker.replaceable >= MOST_REPLACEABLE;
}

/*
 * Does what is due by then, in steps, so that even a year of timers can be delivered bit by bit.
 * Returns false if the pass must end first.
 */
static bool
advance(Pass *pass, EqlTime time)
{
	EqlTime due;

	while ((due = eql_engine_next_due(eql_worker.engine)) <= time)
	{
		eql_worker.instant = Max(due, pass->cursor.stamp);

		EqlTime step = Min(time, eql_worker.instant + (pass->exact ? 0 : EQL_SECOND));

		eql_watched_advance(step);
		eql_runners_settle();
		if (step == time)
			break;
		pass->cursor = eql_position_at(step + 1);
		if (must_end(pass))
			return false;
	}
	eql_worker.instant = time;
	return true;
}

static void
count_events(const EqlChunk *chunk, EqlTime arrival)
{
	EQL_EACH(section, chunk->sections)
	{
		int i = 0;

		while (i < eql_worker.streams.count &&
			   eql_worker.streams.items[i].stream != section->stream)
			i++;
		if (i == eql_worker.streams.count)
			EQL_PUSH(eql_worker.heap, eql_worker.streams, {section->stream});
		eql_worker.streams.items[i].events += section->rows;
		eql_worker.streams.items[i].last_arrival = arrival;
	}
}

void
eql_feed_entry(const EqlChunk *chunk, EqlPosition at)
{
	/* A rule has had its own rows from the engine. */
	EqlRunner *author = at.writer ? eql_runner_find((int32) at.writer) : NULL;
	bool hide = author && author->program.active;

	if (hide)
		eql_runner_set_active(author, false);
	eql_watched_feed(chunk, at.stamp, NULL);
	if (hide)
		eql_runner_set_active(author, true);
}

static bool
can_bundle(const Pass *pass, const EqlEntry *entry)
{
	return entry->kind == EQL_ENTRY_EVENTS && entry->at.writer == 0 && !pass->exact;
}

static void
take_events(const Pass *pass, const EqlEntry *entry, const EqlChunk *chunk, size_t bytes)
{
	if (eql_worker.facts->in_pass)
		count_events(chunk, entry->at.stamp);
	if (can_bundle(pass, entry) && eql_bundle_add(chunk, bytes, entry->at.stamp))
		return;
	eql_bundle_feed(entry->at.stamp);
	eql_feed_entry(chunk, entry->at);
}

void
eql_apply_variables(EqlRunner *runner, const EqlChunk *chunk, EqlTime now)
{
	const EqlPlan *plan = runner->program.compiled->plan;
	int rows[EQL_CHUNK_MAX_SECTIONS] = {};

	for (int i = 0; i < chunk->rows; i++)
	{
		int section = chunk->order ? chunk->order[i] : 0;
		const EqlChunkColumn *columns = chunk->sections.items[section].columns;
		EqlText name = eql_datum_text(eql_chunk_datum(&columns[0], rows[section]));
		EqlDatum value = eql_chunk_datum(&columns[1], rows[section]++);

		EQL_EACH(variable, plan->variables)
			if (!runner->fault && variable->type == columns[1].type &&
				eql_text_equal(eql_text(variable->name), name))
				eql_rule_set_variable(runner->program.rule,
									  (int) (variable - plan->variables.items), value, now);
	}
}

static void
set_variables(const EqlChunk *chunk, EqlTime now)
{
	EQL_EACH(member, members)
		if ((*member)->in_pass && !(*member)->paused &&
			(*member)->program.compiled->plan->variables.count > 0)
			eql_apply_variables(*member, chunk, now);
}

/* After a control record. A new version that reads a written stream must learn its limit first. */
static void
rejoin(void *context, EqlRunner *runner)
{
	Pass *pass = context;

	if (!eql_is_loaded(runner) || runner->beginning)
		return;
	if (eql_chain_has_upstream(runner))
		runner->limit = runner->position;
	else
		join(pass, runner);
}

static void
start_rule(Pass *pass, const EqlEntry *entry, EqlControl control)
{
	EqlHead head = {.lineage = (int32) entry->record.subject,
					.version = control.version,
					.team = control.team,
					.born = pass->cursor,
					.origin = entry->at,
					.position = pass->cursor,
					.paused = control.paused};
	EqlRunner *runner = eql_runner_add(&head, pass->cursor);

	eql_runner_touch(runner);
	runner->limit = eql_position_at(eql_worker.horizon);
	EQL_PUSH(eql_worker.heap, members, runner);
	eql_runner_begin(runner, control, (EqlProgram){});
}

/* Runs the events that it holds back for stragglers. Returns false if that fails it. */
static bool
flush(EqlRunner *runner, EqlTime now)
{
	if (!runner->paused)
		eql_rule_flush(runner->program.rule, now);
	eql_runners_settle();
	return eql_is_loaded(runner);
}

static void
replace_rule(EqlRunner *runner, EqlPosition record, EqlControl control)
{
	bool hands_over = eql_runner_can_hand_over(runner, control.version);

	if ((!hands_over && !flush(runner, record.stamp)) || !eql_runner_deliver(runner))
		return;

	EqlProgram old = runner->program;

	runner->events_in = eql_runner_events(runner);
	runner->program = (EqlProgram){};
	runner->paused = control.paused;
	eql_runner_renew(runner, control.version, record, hands_over);
	eql_runner_begin(runner, control, old);
}

static void
pause_or_resume(EqlRunner *runner, const EqlEntry *entry, EqlControl control)
{
	/* A version that took over a backlog has been given changes that its seeds already had. */
	if ((runner->paused && !control.paused) || eql_position_equal(entry->at, runner->head.origin))
		eql_runner_refresh(runner, entry->at, control);
	else if (control.paused)
		flush(runner, entry->at.stamp);
	if (!eql_is_loaded(runner))
		return;
	runner->must_reload |= entry->kind == EQL_ENTRY_RESUME;
	runner->must_save = true;
	runner->paused = control.paused;
}

/* A version that ends delivers its rows first. If it cannot, it must come to the record again. */
static void
control_rule(Pass *pass, EqlRunner *runner, const EqlEntry *entry, EqlControl control)
{
	leave(pass, runner, pass->cursor.stamp);
	eql_runner_set_active(runner, false);
	if (entry->kind == EQL_ENTRY_STOP)
	{
		if (flush(runner, entry->at.stamp) && eql_runner_deliver(runner))
			eql_runner_end(runner, pass->cursor);
	}
	else if (control.version > runner->head.version)
		replace_rule(runner, entry->at, control);
	else if (entry->kind != EQL_ENTRY_START || eql_position_equal(entry->at, runner->head.origin))
		pause_or_resume(runner, entry, control);
	rejoin(pass, runner);
}

static void
obey(Pass *pass, const EqlEntry *entry, EqlControl control)
{
	EqlRunner *runner = eql_runner_find((int32) entry->record.subject);

	if (runner == NULL && entry->kind == EQL_ENTRY_START && eql_worker.facts->in_pass &&
		eql_seat_runs(eql_worker.seat, control.team))
		start_rule(pass, entry, control);
	else if (runner && runner->in_pass && !runner->muted)
		control_rule(pass, runner, entry, control);
}

static void
take(Pass *pass, EqlReader *reader, const EqlEntry *entry)
{
	pass->cursor = eql_position_after(entry->at);
	pass->weight += ENTRY_WEIGHT;
	eql_worker.unrecorded = true;
	if (eql_is_control(entry->kind))
		obey(pass, entry, eql_reader_control(reader));
	else if (entry->kind == EQL_ENTRY_EVENTS || entry->kind == EQL_ENTRY_VARIABLE)
	{
		EqlText bytes = eql_reader_bytes(reader);

		pass->weight += (int64) bytes.length;
		eql_chunk_open(eql_worker.heap, &eql_worker.chunk, bytes);
		if (entry->kind == EQL_ENTRY_EVENTS)
			take_events(pass, entry, &eql_worker.chunk, bytes.length);
		else
			set_variables(&eql_worker.chunk, entry->at.stamp);
	}
	eql_runners_settle();
}

/* Whether the rules that have just been started may put off warming up until after the entry. */
static bool
can_put_off(const Pass *pass, const EqlEntry *entry)
{
	if (entry->at.stamp != pass->cursor.stamp || !eql_beginners_can_wait())
		return false;
	if (entry->kind != EQL_ENTRY_START)
		return entry->kind == EQL_ENTRY_SEED_EVENTS || entry->kind == EQL_ENTRY_SEED_VARIABLE;

	const EqlRunner *runner = eql_runner_find((int32) entry->record.subject);

	return runner == NULL || !runner->beginning;
}

/* Returns false if the pass must end before it gets there. */
static bool
sweep_to(Pass *pass, EqlPosition end)
{
	EqlReader *reader = eql_reader_open(eql_worker.database, pass->cursor, end);
	const EqlEntry *entry;
	bool going = true;

	while (going && (entry = eql_reader_next(reader)) != NULL)
	{
		if (!can_put_off(pass, entry))
			eql_beginners_finish(rejoin, pass);
		if (!can_bundle(pass, entry) || !eql_bundle_reaches(entry->at.stamp))
		{
			eql_bundle_feed(pass->cursor.stamp);
			going = advance(pass, entry->at.stamp);
		}
		if (going)
		{
			take(pass, reader, entry);
			going = !must_end(pass);
		}
	}
	eql_reader_close(reader);
	eql_beginners_finish(rejoin, pass);
	eql_bundle_feed(pass->cursor.stamp);
	if (going && (going = advance(pass, eql_position_clock(end))))
		pass->cursor = end;

	/* However the journal is cut, a position must stand for the same rows. */
	eql_watched_advance(eql_position_clock(pass->cursor));
	eql_runners_settle();
	return going;
}

void
eql_pass_run(EqlPosition from, EqlTime deadline)
{
	Pass pass = {.cursor = from, .deadline = deadline};
	EqlPosition next;
	bool anyone;

	eql_work_begin("running rules");
	members.count = 0;
	eql_worker.writers = 0;
	eql_worker.appended = eql_worker.replaceable = 0;
	EQL_EACH_RUNNER(runner)
	{
		if (can_run(runner) && !eql_position_before(runner->position, from))
			EQL_PUSH(eql_worker.heap, members, runner);
		else
			eql_runner_set_active(runner, false);
	}
	while ((next = muster(&pass, &anyone)).stamp != EQL_NEVER)
	{
		if (!anyone)
			pass.cursor = next;
		else if (!sweep_to(&pass, next))
			break;
	}

	EqlTime due = eql_engine_next_due(eql_worker.engine);

	EQL_EACH(member, members)
		if ((*member)->in_pass)
			leave(&pass, *member, due);
	EQL_EACH(member, members)
		eql_runner_conclude(*member);
	eql_runners_commit(false);
}
