/*
 * worker.h
 *	  The inside of a worker, which runs some of one database's rules. docs/journal.md explains it.
 *
 *	 main.c		the process
 *	 round.c	what it does each time it wakes
 *	 agenda.c	reads control records ahead of the rules
 *	 chain.c	how far a rule may run, given the rules that write its streams
 *	 pass.c		takes rules through a stretch of the journal
 *	 bundle.c	gives the engine many small chunks as one
 *	 runner.c	the set of rules: loading, saving, ending
 *	 commit.c	writes their rows and their progress
 *	 begin.c	a version's beginning: seeds and facts
 *	 warm.c		the events from before its start
 *	 failure.c	stopping a rule, and what becomes of it then
 *	 watchdog.c	stopping a rule that takes too long
 *	 outbox.c	rows that are events
 *	 upkeep.c	what is done once a second
 *	 facts.c	the rule that knows all tags, and starts the others
 */
#ifndef EQL_PG_WORKER_H
#define EQL_PG_WORKER_H

#include "pg/catalog/definition.h"
#include "pg/journal/clock.h"
#include "pg/journal/reader.h"
#include "pg/journal/store.h"
#include "pg/results/results.h"
#include "pg/worker/board.h"

typedef struct EqlOutbox EqlOutbox;

/* One version of a rule, in memory. The rule of facts has no definition, writer or outbox. */
typedef struct EqlProgram
{
	MemoryContext memory;
	EqlHeap *heap;
	const EqlDefinition *definition;
	const EqlCompiled *compiled;
	EqlRule *rule;
	EqlWriter *writer;
	EqlOutbox *outbox; /* if it writes a stream */

	/* So that a round need not look into thousands of rules and writers. */
	bool active;
	bool buffers;
} EqlProgram;

/* A rule, through all its versions. */
typedef struct EqlRunner
{
	EqlProgram program; /* zero unless it is loaded */
	EqlPosition position;
	EqlPosition delivered; /* while it is before this, it replays, and its rows are dropped */
	EqlPosition limit;     /* of the next pass */
	EqlHold hold;
	EqlTime due;  /* it has nothing to do before this, unless events come */
	uint32 reads; /* as in EqlSeat; kept while it is not loaded */
	bool paused;
	bool in_pass; /* then its position is the pass's, and the field is out of date */
	bool muted;
	bool beginning;
	bool warming;
	EqlPosition warm_from;

	EqlHead head; /* where it starts from when it is next loaded */
	bool head_changed;
	bool must_save;    /* replaying would not bring it to the state that it has */
	bool must_reload;  /* after saving: its definition may have a new owner or new tables */
	bool save_due;     /* it can wait for a quiet moment */
	int64 unsaved;     /* the work of replaying from its head, in bytes of journal */
	int64 events_in;   /* as last shown */
	int64 events_base; /* what to add to the engine's count, which is for one version */
	int64 rows_out;
	int64 rows_buffered; /* emitted since it last delivered, in replay too */

	char *error;      /* until it has recovered */
	char *fault;      /* what the engine has just reported */
	EqlTime retry_at; /* by the monotonic clock, as is expire_at */
	EqlTime retry_delay;
	bool to_review;      /* against the agenda */
	uint64 visit;        /* of the agenda, in which a record of its was last seen */
	EqlPosition skip_to; /* once it has replayed; zero for none */
	bool excused;        /* it has failed and has then been paused, so nobody waits for it */
	uint64 checked;      /* the worker's "grants" when its privileges were last found good */
	EqlTime expire_at;
	uint64 charged_call; /* of the engine, in which it has used this much processor time: */
	EqlTime charged;
} EqlRunner;

typedef struct EqlWorker
{
	EqlDatabase *database;
	int number;
	int32 seat;
	EqlTime since; /* the database's activation */

	EqlHost *host;
	EqlHeap *heap;
	EqlEngine *engine;
	EqlChunk chunk;
	EQL_VECTOR(EqlRunner *) runners; /* by lineage, so the rule of facts is first */
	EqlRunner *facts;
	EQL_VECTOR(EqlStreamStatus) streams; /* as far as the rule of facts has come */

	EqlTime horizon;    /* of this round */
	EqlTime instant;    /* no row that the engine emits now is from before this */
	EqlRunner *current; /* whose tables or state are being worked on */
	int faults;         /* runners that have one */
	int lockers;        /* runners whose tables this transaction has locked */
	int writers;        /* runners that have buffered rows in this pass */
	int64 appended;     /* ... the bytes of those, if they must all be written */
	int64 replaceable;  /* ... and if a later row may take their place */
	uint64 grants;      /* counts changes that may have taken a privilege away */
	bool unrecorded;    /* entries have been taken since the last progress record */
	bool listened_to;   /* some rule has, or has had, a channel */
	bool saves_due;
	bool board_stale;
} EqlWorker;

extern EqlWorker eql_worker;

/* The body may not add or remove one. */
#define EQL_EACH_RUNNER(name)                                                                      \
	for (EqlRunner **name##_at = eql_worker.runners.items, *name;                                  \
		 name##_at < eql_worker.runners.items + eql_worker.runners.count && (name = *name##_at);   \
		 name##_at++)

EQL_INLINE EqlSeat *
eql_my_seat(void)
{
	return &eql_worker.database->seats[eql_worker.number];
}

EQL_INLINE bool
eql_is_loaded(const EqlRunner *runner)
{
	return runner->program.rule != NULL;
}

/* A rule stays active from one pass to the next. Whoever runs the engine must see to the others. */
EQL_INLINE void
eql_runner_set_active(EqlRunner *runner, bool active)
{
	if (runner->program.active != active)
		eql_rule_set_active(runner->program.rule, active);
	runner->program.active = active;
}

EQL_INLINE const EqlChunk *
eql_open_chunk(EqlReader *reader)
{
	eql_chunk_open(eql_worker.heap, &eql_worker.chunk, eql_reader_bytes(reader));
	return &eql_worker.chunk;
}

/* main.c. The functions of the other files run between these two, unless they say otherwise. */
extern void eql_work_begin(const char *activity);
extern void eql_work_commit(bool has_rows);

/* round.c: returns when the next is due unless the latch is set; 0 for at once. Monotonic times. */
extern EqlTime eql_round_run(EqlTime started);

/* agenda.c */

typedef struct EqlDirective
{
	EqlPosition at;
	EqlEntryKind kind;
	int32 lineage;
	EqlControl control;
} EqlDirective;

extern void eql_agenda_start(EqlPosition from);

/* Reads up to the horizon, in a transaction of its own if there is anything to read. */
extern void eql_agenda_read(void);

/* The control records (EqlDirective *) that the runner has yet to deliver past, in order. */
extern List *eql_agenda_of(const EqlRunner *runner);
extern void eql_agenda_prune(void);

/* Lowers limits, so that a rule is resumed or replaced in a pass with the rule of facts. */
extern void eql_agenda_arrange_meetings(void);

/* chain.c */

/* From this stamp on a rule runs this version, which may be 0 for none. */
extern void eql_chain_note(int32 lineage, int32 team, int32 version, EqlPosition at);

/* Sets each runner's limit and hold. Needs no transaction; the snapshot must come after it. */
extern void eql_chain_set_limits(void);
extern bool eql_chain_has_upstream(const EqlRunner *runner);
extern bool eql_chain_exists(void);

/* pass.c */

/* In its own transaction, runs the rules that are at "from" or later, until about the deadline. */
extern void eql_pass_run(EqlPosition from, EqlTime deadline);

/* Gives the chunk of an entry to the active rules. */
extern void eql_feed_entry(const EqlChunk *chunk, EqlPosition at);

/* Sets the variables of a chunk in a rule that has them. */
extern void eql_apply_variables(EqlRunner *runner, const EqlChunk *chunk, EqlTime now);

/* bundle.c */

/* Whether a bundle has been begun that may take a chunk of this instant. If not, feed it first. */
extern bool eql_bundle_reaches(EqlTime arrival);

/* Returns false if the chunk, of so many bytes, is not worth copying. */
extern bool eql_bundle_add(const EqlChunk *chunk, size_t bytes, EqlTime arrival);

/* If there is a bundle, runs it and then all timers up to now, which it must reach. */
extern void eql_bundle_feed(EqlTime now);

/* runner.c */

extern void eql_runners_create(void);
extern EqlRunner *eql_runner_find(int32 lineage);
extern EqlRunner *eql_runner_add(const EqlHead *head, EqlPosition delivered);
extern void eql_runners_prune(void);

/* Compiles the head's version; or fails the runner and returns false. */
extern bool eql_runner_build(EqlRunner *runner);

/* Loads the head's state, or if it has none begins the version. May fail the runner. */
extern void eql_runner_load(EqlRunner *runner);
extern void eql_program_free(EqlProgram *program);

/* All that it has done since it last delivered will be done again, once it is loaded. */
extern void eql_runner_unload(EqlRunner *runner);

/* Makes it begin a version when it is next loaded, from where it has delivered. */
extern void eql_runner_renew(EqlRunner *runner, int32 version, EqlPosition origin, bool takes_over);
extern void eql_runner_end(EqlRunner *runner, EqlPosition at);

extern bool eql_runner_check_privileges(EqlRunner *runner);
extern void eql_runner_save(EqlRunner *runner);
extern int64 eql_runner_events(const EqlRunner *runner);

/* commit.c */

/* Has its head written when the transaction commits. */
extern void eql_runner_touch(EqlRunner *runner);

/* Writes its rows, which brings "delivered" up to its position; or fails it and returns false. */
extern bool eql_runner_deliver(EqlRunner *runner);

/* After its work in a transaction: delivers, saves if it must, and may commit and begin another. */
extern void eql_runner_conclude(EqlRunner *runner);

/* Ends the transaction, with the heads that have changed and, if need be, a progress record. */
extern void eql_runners_commit(bool record);

/* Goes on in a new transaction, if this one holds many locks. */
extern void eql_runners_release_locks(void);

/* begin.c. The runner must not be in a pass, and may fail. */

/* Sets about beginning the head's version at its position. Takes the old one, which may be zero. */
extern void eql_runner_begin(EqlRunner *runner, EqlControl control, EqlProgram old);
extern bool eql_beginners_can_wait(void);

/* Completes that for all of them, before any event or timer. "ready" may be NULL. */
extern void eql_beginners_finish(void (*ready)(void *context, EqlRunner *runner), void *context);

/* Brings a rule that has been deaf up to date, by the seeds of a control record. */
extern void eql_runner_refresh(EqlRunner *runner, EqlPosition record, EqlControl control);

/* warm.c */

/*
 * On the event clock a rule holds the latest events back for stragglers. Whether the given version
 * will hold just the same ones once it has warmed up; otherwise the runner must be flushed.
 */
extern bool eql_runner_can_hand_over(const EqlRunner *runner, int32 version);

/* Where a version that has just been built warms up from; its position if it does not. */
extern EqlPosition eql_warm_from(const EqlRunner *runner, EqlControl control);

/* Gives each runner the events from its "warm_from" on. No event lies between their positions. */
extern void eql_warm_up(List *runners);

/* failure.c */

/* Both unload it. The second is for an error in checking its privileges or writing its rows. */
extern void eql_runner_fail(EqlRunner *runner, EqlFailure failure, const char *message);
extern void eql_runner_fail_with(EqlRunner *runner, const ErrorData *error);
extern void eql_runner_recover(EqlRunner *runner);

/* Fails those that the engine has given up on. Call it after running the engine. */
extern void eql_runners_settle(void);

/* Acts on the agenda for those that are not loaded, and retries them; in its own transaction. */
extern void eql_runners_retry(bool at_once);
extern bool eql_runner_needs_attention(const EqlRunner *runner, EqlTime now);

/* watchdog.c: the engine's calls, under eql.rule_timeout. */
extern void eql_watchdog_install(void);
extern void eql_watched_feed(const EqlChunk *chunk, EqlTime arrival, const EqlTime *arrivals);
extern void eql_watched_feed_rule(EqlRunner *runner, const EqlChunk *chunk, EqlTime arrival);
extern void eql_watched_advance(EqlTime now);

/* outbox.c */

extern EqlOutbox *eql_outbox_create(EqlHeap *heap);

/* For the sink: keeps the event that the row stands for, if any. */
extern void eql_outbox_add(EqlRunner *runner, const EqlRow *row);
extern void eql_outbox_send(EqlRunner *runner);

/* facts.c: adds and loads it, from among the heads (EqlSaved *) of all workers. */
extern void eql_facts_load(List *heads);

/* upkeep.c. Each has transactions of its own. */

extern void eql_keep_house(bool for_sync);
extern void eql_save_some(void);

#endif
