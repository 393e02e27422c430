/*
 * runner.c
 *	  A worker's rules: loading, saving and ending them.
 *
 * A runner's head is always a place from which it can be loaded again, and "delivered" moves only
 * when its rows are written. So whatever goes wrong, it is enough to throw the rule away.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "pg/attempt.h"
#include "pg/host.h"
#include "pg/worker/worker.h"

/* Steps that a rule may take for one event or timer: some seconds' worth. */
#define WORK_LIMIT UINT64_C(200000000)

static void
take_row(EqlSink *sink, const EqlRow *row)
{
	EqlRunner *runner = row->owner;

	if (!runner->warming)
		runner->rows_buffered += row->values != NULL;
	if (runner->muted)
		return;

	size_t before = eql_writer_size(runner->program.writer);

	eql_writer_row(runner->program.writer, row);

	size_t after = eql_writer_size(runner->program.writer);

	eql_worker.writers += before == 0 && after > 0;
	*(row->key.length ? &eql_worker.replaceable : &eql_worker.appended) +=
		(int64) after - (int64) before;
	eql_worker.listened_to |= row->channel.length > 0;
	runner->program.buffers = after > 0;
	if (runner->program.outbox && !runner->warming)
		eql_outbox_add(runner, row);
}

static void
take_rejected(EqlSink *sink, void *owner, EqlRejection reason, const EqlStream *stream,
			  const EqlDatum *event)
{
	EqlRunner *runner = owner;

	if (runner->muted || runner->warming)
		return;
	eql_writer_rejected(runner->program.writer, reason, stream, event);
	runner->program.buffers = true;
}

static void
take_failure(EqlSink *sink, void *owner, const EqlError *error)
{
	EqlRunner *runner = owner;

	eql_worker.faults += runner->fault == NULL;
	runner->fault = eql_message_text(error->message);
}

void
eql_runners_create(void)
{
	static EqlSink sink = {take_row, take_rejected, take_failure};

	eql_worker.host = eql_host_create(TopMemoryContext, "eql worker");
	eql_watchdog_install();
	eql_worker.heap = eql_heap_create(eql_worker.host);
	eql_worker.engine = eql_engine_create(eql_worker.host, &sink);
}

/* The index of the first runner whose lineage is not less. */
static int
place_of(int32 lineage)
{
	int low = 0, high = eql_worker.runners.count;

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (eql_worker.runners.items[middle]->head.lineage < lineage)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

EqlRunner *
eql_runner_find(int32 lineage)
{
	static int place; /* thousands are often looked up in their order */

	if (++place >= eql_worker.runners.count ||
		eql_worker.runners.items[place]->head.lineage != lineage)
		place = place_of(lineage);
	if (place == eql_worker.runners.count ||
		eql_worker.runners.items[place]->head.lineage != lineage)
		return NULL;
	return eql_worker.runners.items[place];
}

EqlRunner *
eql_runner_add(const EqlHead *head, EqlPosition delivered)
{
	EqlRunner *runner = EQL_NEW(eql_worker.heap, EqlRunner);
	int place = place_of(head->lineage);
	int last = EQL_PUSH(eql_worker.heap, eql_worker.runners, NULL);
	EqlRunner **runners = eql_worker.runners.items;

	memmove(&runners[place + 1], &runners[place], sizeof(EqlRunner *) * (last - place));
	runners[place] = runner;
	runner->head = *head;
	runner->position = head->position;
	runner->delivered = delivered;
	runner->paused = head->paused;
	runner->events_in = head->events_in;
	runner->rows_out = head->rows_out;
	return runner;
}

/* An ended rule stays until the rule of facts is past it, which would otherwise start it again. */
void
eql_runners_prune(void)
{
	int kept = 0;

	EQL_EACH_RUNNER(runner)
	{
		if (runner->head.ended &&
			eql_position_before(runner->head.position, eql_worker.facts->position))
			eql_free(eql_worker.heap, runner, sizeof(EqlRunner));
		else
			eql_worker.runners.items[kept++] = runner;
	}
	eql_worker.runners.count = kept;
}

void
eql_program_free(EqlProgram *program)
{
	if (program->rule)
		eql_rule_drop(program->rule);
	if (program->writer)
		eql_writer_destroy(program->writer);
	if (program->heap)
		eql_heap_destroy(program->heap);
	if (program->memory)
		MemoryContextDelete(program->memory);
	*program = (EqlProgram){};
}

void
eql_runner_unload(EqlRunner *runner)
{
	eql_program_free(&runner->program);
	runner->in_pass = runner->warming = false;
	runner->must_save = runner->must_reload = runner->save_due = false;
	runner->paused = runner->head.paused;
	runner->retry_at = 0;
}

static void
compile(void *argument)
{
	EqlRunner *runner = argument;
	EqlProgram *program = &runner->program;
	const EqlDefinition *definition = eql_definition_by_id(runner->head.version);

	if (definition == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("definition of the rule is missing"));

	EqlRuleOptions options = eql_definition_options(definition);

	options.owner = runner;
	options.memory_limit = (size_t) eql_max_rule_memory * 1024;
	options.work_limit = WORK_LIMIT;
	program->definition = definition;
	program->heap = eql_heap_create(eql_worker.host);
	program->compiled = eql_definition_compile(program->heap, definition);
	program->rule = eql_rule_create(eql_worker.engine, program->compiled->plan, &options);
	program->writer = eql_writer_create(eql_worker.host, definition, program->compiled->plan);
	if (definition->writes != NIL)
		program->outbox = eql_outbox_create(program->heap);
	eql_worker.listened_to |= definition->notify != NULL;
	runner->reads = 0;
	for (int stream = EQL_STREAM_POINT; stream <= EQL_STREAM_TEST; stream++)
		runner->reads |= (uint32) list_member_int(definition->reads, stream) << stream;
}

static void
check_privileges(void *definition)
{
	eql_definition_check_privileges(definition);
}

bool
eql_runner_check_privileges(EqlRunner *runner)
{
	uint64 grants = eql_worker.grants;

	if (runner->checked == grants || runner->program.definition == NULL)
		return true;

	const ErrorData *error =
		eql_attempt(check_privileges, unconstify(EqlDefinition *, runner->program.definition));

	if (error)
		eql_runner_fail_with(runner, error);
	else
		runner->checked = grants;
	return error == NULL;
}

bool
eql_runner_build(EqlRunner *runner)
{
	runner->program.memory =
		AllocSetContextCreate(TopMemoryContext, "eql rule", ALLOCSET_SMALL_SIZES);
	runner->checked = 0;
	runner->rows_buffered = 0;
	eql_worker.current = runner;

	MemoryContext caller = MemoryContextSwitchTo(runner->program.memory);
	const ErrorData *error = eql_attempt(compile, runner);

	MemoryContextSwitchTo(caller);
	eql_worker.current = NULL;
	eql_worker.host->trap = NULL;
	if (error)
		eql_runner_fail(runner, EQL_FAILURE_RULE, pstrdup(error->message));
	return error == NULL;
}

static void
load_state(EqlRunner *runner)
{
	const EqlError *error = &eql_worker.host->error;

	eql_worker.current = runner;

	bool loaded = eql_store_load(runner->head.state, runner->program.rule);

	eql_worker.current = NULL;
	if (loaded)
		runner->events_base =
			runner->head.events_in - (int64) eql_rule_stats(runner->program.rule).events_in;
	else
		eql_runner_fail(runner,
						error->code == EQL_ERROR_CORRUPT ? EQL_FAILURE_DAMAGED : EQL_FAILURE_RULE,
						eql_message_text(error->message));
}

static EqlControl
read_origin(const EqlRunner *runner)
{
	EqlReader *reader = eql_reader_open(eql_worker.database, runner->head.origin,
										eql_position_after(runner->head.origin));
	EqlControl control = eql_reader_next(reader) ? eql_reader_control(reader) : (EqlControl){};

	eql_reader_close(reader);
	return control;
}

/* Before the work of loading and replaying, sees that it would not be for nothing. */
static bool
is_repaired(EqlRunner *runner)
{
	if (runner->head.failure == EQL_FAILURE_NONE || runner->skip_to.stamp != 0)
		return true;

	eql_worker.lockers++;

	const ErrorData *error = eql_writer_probe(runner->program.writer);

	if (error)
		eql_runner_fail_with(runner, error);
	return error == NULL && eql_runner_check_privileges(runner);
}

void
eql_runner_load(EqlRunner *runner)
{
	runner->position = runner->head.position;
	runner->excused = false;
	runner->unsaved = 0;
	runner->due = 0;
	if (runner->head.state.number == 0)
	{
		eql_runner_begin(runner, read_origin(runner), (EqlProgram){});
		eql_beginners_finish(NULL, NULL);
	}
	else if (eql_runner_build(runner) && is_repaired(runner))
		load_state(runner);
	if (eql_is_loaded(runner))
		runner->rows_out = runner->head.rows_out;
}

/* Lets the catalog drop the rule's versions before this one. */
static void
forget_versions(const EqlRunner *runner, int32 before)
{
	List *agenda = eql_agenda_of(runner);
	ListCell *cell;

	if (runner->head.version < before)
		eql_definition_forget(runner->head.version);
	foreach(cell, agenda)
		if (((EqlDirective *) lfirst(cell))->control.version < before)
			eql_definition_forget(((EqlDirective *) lfirst(cell))->control.version);
}

static void
change_head(EqlRunner *runner, EqlPosition position, EqlState state)
{
	EqlHead *head = &runner->head;

	head->position = position;
	head->state = state;
	head->events_in = runner->events_in;
	head->rows_out = runner->rows_out;
	head->paused = runner->paused;
	eql_runner_touch(runner);
	runner->must_save = runner->save_due = false;
	runner->unsaved = 0;
}

void
eql_runner_renew(EqlRunner *runner, int32 version, EqlPosition origin, bool takes_over)
{
	forget_versions(runner, version);
	runner->head.version = version;
	runner->head.origin = origin;
	runner->head.takes_over = takes_over;
	change_head(runner, runner->delivered, (EqlState){});
}

void
eql_runner_end(EqlRunner *runner, EqlPosition at)
{
	eql_program_free(&runner->program);
	forget_versions(runner, PG_INT32_MAX);
	if (runner->error)
		pfree(runner->error);
	runner->error = NULL;
	runner->head.ended = true;
	change_head(runner, at, (EqlState){});
}

int64
eql_runner_events(const EqlRunner *runner)
{
	return runner->events_base + (int64) eql_rule_stats(runner->program.rule).events_in;
}

void
eql_runner_save(EqlRunner *runner)
{
	eql_worker.current = runner;
	runner->events_in = eql_runner_events(runner);
	change_head(runner, runner->position,
				eql_store_save(eql_worker.database, runner->program.rule));
	eql_worker.current = NULL;
	if (runner->must_reload)
		eql_runner_unload(runner);
}
