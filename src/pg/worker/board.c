/*
 * board.c
 *	  What a worker shows of its rules to other processes.
 */
#include "postgres.h"

#include "pg/worker/worker.h"

static EqlBoardRule
describe(EqlRunner *runner)
{
	bool loaded = eql_is_loaded(runner);

	if (loaded)
		runner->events_in = eql_runner_events(runner);
	return (EqlBoardRule){
		.lineage = runner->head.lineage,
		.version = runner->head.version,
		.hold = runner->hold,
		.frontier = runner == eql_worker.facts ? runner->position : runner->delivered,
		.events_in = runner->events_in,
		.rows_out = runner->rows_out,
		.bytes =
			loaded ? (int64) eql_rule_stats(runner->program.rule).bytes : runner->head.state.memory,
		.ended = runner->head.ended,
		.excused = runner->excused,
	};
}

static void
draw(EqlBuffer *buffer)
{
	EqlHeap *heap = eql_worker.heap;
	int nrules = eql_worker.runners.count;

	buffer->count = 0;
	*(EqlBoard *) eql_buffer_extend(heap, buffer,
									sizeof(EqlBoard) + sizeof(EqlBoardRule) * nrules) = (EqlBoard){
		nrules, eql_worker.streams.count, (int64) eql_engine_shared_bytes(eql_worker.engine)};
	eql_buffer_append(heap, buffer,
					  (EqlText){(const char *) eql_worker.streams.items,
								sizeof(EqlStreamStatus) * eql_worker.streams.count});
	for (int i = 0; i < nrules; i++)
	{
		EqlRunner *runner = eql_worker.runners.items[i];
		EqlBoardRule rule = describe(runner);

		if (runner->error)
		{
			rule.error = buffer->count;
			eql_buffer_append(heap, buffer, (EqlText){runner->error, strlen(runner->error) + 1});
		}
		((EqlBoard *) buffer->items)->rules[i] = rule;
	}
}

static void
resize(EqlSeat *seat, size_t size)
{
	if (seat->board_size > 0)
		dsa_free(eql_shared_area(), seat->board);
	seat->board_size = 0; /* in case there is no memory */
	if (size > 0)
		seat->board = dsa_allocate(eql_shared_area(), size);
	seat->board_size = size;
}

void
eql_board_publish(void)
{
	static EqlBuffer buffer;
	EqlSeat *seat = eql_my_seat();

	draw(&buffer);
	LWLockAcquire(eql_shared->lock, LW_EXCLUSIVE);
	if (seat->board_size != (size_t) buffer.count)
		resize(seat, buffer.count);
	memcpy(dsa_get_address(eql_shared_area(), seat->board), buffer.items, buffer.count);
	LWLockRelease(eql_shared->lock);
}

void
eql_board_clear(EqlSeat *seat)
{
	LWLockAcquire(eql_shared->lock, LW_EXCLUSIVE);
	resize(seat, 0);
	LWLockRelease(eql_shared->lock);
}

EqlBoard *
eql_board_read(EqlDatabase *database, int worker)
{
	const EqlSeat *seat = &database->seats[worker];
	dsa_area *area = eql_shared_area();
	EqlBoard *board = NULL;

	LWLockAcquire(eql_shared->lock, LW_SHARED);
	if (seat->board_size > 0)
		board =
			memcpy(palloc(seat->board_size), dsa_get_address(area, seat->board), seat->board_size);
	LWLockRelease(eql_shared->lock);
	return board;
}
