/*
 * status.c
 *	  How the rules, streams and workers of this database are doing.
 *
 * The figures come from the workers' boards, and for a worker that has none, from the store.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "pg/convert.h"
#include "pg/journal/clock.h"
#include "pg/journal/control.h"
#include "pg/journal/reader.h"
#include "pg/journal/store.h"
#include "pg/worker/board.h"

/* NULL if no worker can be running. */
static EqlDatabase *
live_database(void)
{
	return eql_shared && !RecoveryInProgress() ? eql_shared_database(MyDatabaseId, false) : NULL;
}

static EqlBoard *
read_board(int worker)
{
	EqlDatabase *database = live_database();

	return database ? eql_board_read(database, worker) : NULL;
}

static List *
read_heads(void)
{
	EqlTime since = eql_active_since();

	return since ? eql_store_heads(since) : NIL;
}

/* The age of the first entry from a position on. Most rules are at one, so the last is kept. */
typedef struct Lag
{
	EqlPosition position;
	EqlTime lag;
} Lag;

static EqlTime
lag_at(Lag *last, EqlPosition position)
{
	if (eql_position_equal(last->position, position))
		return last->lag;
	PushActiveSnapshot(GetLatestSnapshot());

	EqlReader *reader = eql_reader_open(NULL, position, EQL_POSITION_END);
	const EqlEntry *entry = eql_reader_next(reader);
	EqlTime now = live_database() ? eql_clock_tick(eql_database())
								  : eql_time_from_timestamp(GetCurrentTimestamp());

	*last = (Lag){position, entry ? Max(now - entry->at.stamp, 0) : 0};
	eql_reader_close(reader);
	PopActiveSnapshot();
	return last->lag;
}

static List *
append_copy(List *list, const void *item, size_t size)
{
	return lappend(list, memcpy(palloc(size), item, size));
}

static List *
live_rules(const EqlBoard *board)
{
	List *list = NIL;
	Lag lag = {};

	for (const EqlBoardRule *rule = board->rules; rule < board->rules + board->nrules; rule++)
		if (rule->lineage > 0 && !rule->ended)
			list = append_copy(list,
							   &(EqlRuleStatus){rule->lineage, eql_board_error(board, rule),
												rule->events_in, rule->rows_out, rule->bytes,
												lag_at(&lag, rule->frontier)},
							   sizeof(EqlRuleStatus));
	return list;
}

static List *
saved_rules(List *heads, int worker)
{
	List *list = NIL;
	Lag lag = {};
	ListCell *cell;

	foreach(cell, heads)
	{
		const EqlSaved *saved = lfirst(cell);
		const EqlHead *head = &saved->head;
		const char *error = head->failure ? pnstrdup(saved->note.bytes, saved->note.length) : NULL;

		if (head->lineage > 0 && !head->ended &&
			eql_seat_runs(eql_seat_code(worker, eql_workers), head->team))
			list =
				append_copy(list,
							&(EqlRuleStatus){head->lineage, error, head->events_in, head->rows_out,
											 head->state.memory, lag_at(&lag, saved->delivered)},
							sizeof(EqlRuleStatus));
	}
	return list;
}

static List *
rules_of(int worker, const EqlBoard *board)
{
	return board ? live_rules(board) : saved_rules(read_heads(), worker);
}

List *
eql_rule_statuses(void)
{
	List *list = NIL;

	for (int worker = 0; worker < eql_workers; worker++)
		list = list_concat(list, rules_of(worker, read_board(worker)));
	return list;
}

/* As the most recently saved rule of facts has counted them. */
static EqlText
saved_streams(void)
{
	List *heads = read_heads();
	const EqlSaved *newest = NULL;
	ListCell *cell;

	foreach(cell, heads)
	{
		const EqlSaved *saved = lfirst(cell);

		if (saved->head.lineage < 0 &&
			(newest == NULL || eql_position_before(newest->head.position, saved->head.position)))
			newest = saved;
	}
	return newest ? newest->note : (EqlText){};
}

List *
eql_stream_statuses(void)
{
	const EqlBoard *board = read_board(0);
	EqlText streams = board ? (EqlText){(const char *) eql_board_streams(board),
										sizeof(EqlStreamStatus) * board->nstreams}
							: saved_streams();
	List *list = NIL;

	for (size_t at = 0; at < streams.length; at += sizeof(EqlStreamStatus))
		list = append_copy(list, streams.bytes + at, sizeof(EqlStreamStatus));
	return list;
}

List *
eql_worker_statuses(void)
{
	EqlDatabase *database = live_database();
	int workers = eql_is_active() ? eql_workers : 0;
	List *list = NIL;

	for (int worker = 0; worker < workers; worker++)
	{
		EqlWorkerStatus status = {worker,
								  database ? EQL_SHARED_GET(database, seats[worker].pid) : 0};
		const EqlBoard *board = read_board(worker);
		List *rules = rules_of(worker, board);
		ListCell *cell;

		if (board)
			status.bytes = board->shared_bytes + board->rules[0].bytes;
		foreach(cell, rules)
		{
			const EqlRuleStatus *rule = lfirst(cell);

			status.rules++;
			status.bytes += rule->state_bytes;
			status.lag = Max(status.lag, rule->lag);
		}
		list = append_copy(list, &status, sizeof(status));
	}
	return list;
}

bool
eql_rules_are_running(void)
{
	return eql_shared && eql_enabled && !RecoveryInProgress() && eql_is_active();
}
