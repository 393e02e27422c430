/*
 * board.h
 *	  What a worker shows of its rules to other processes.
 *
 * A board is one block of bytes, which its worker replaces whole and which readers copy whole.
 */
#ifndef EQL_PG_BOARD_H
#define EQL_PG_BOARD_H

#include "pg/journal/position.h"
#include "pg/shared.h"
#include "pg/worker/status.h"

/* What keeps a rule from running: its own failure, or that of a rule whose rows it reads. */
typedef enum EqlHold
{
	EQL_HOLD_NONE,
	EQL_HOLD_BUSY,  /* it passes by itself */
	EQL_HOLD_STUCK, /* it needs repair */
} EqlHold;

typedef struct EqlBoardRule
{
	int32 lineage;
	int32 version;
	EqlHold hold;
	int error;            /* its offset in the board, or 0 */
	EqlPosition frontier; /* no more rows will come from before this */
	int64 events_in;
	int64 rows_out;
	int64 bytes;
	bool ended;
	bool excused;
} EqlBoardRule;

/* The rules are in order of lineage, so the rule of facts is first. The streams follow them. */
typedef struct EqlBoard
{
	int nrules;
	int nstreams;
	int64 shared_bytes; /* of the strings and indexes that the rules share */
	EqlBoardRule rules[FLEXIBLE_ARRAY_MEMBER];
} EqlBoard;

EQL_INLINE const EqlStreamStatus *
eql_board_streams(const EqlBoard *board)
{
	return (const EqlStreamStatus *) &board->rules[board->nrules];
}

EQL_INLINE const char *
eql_board_error(const EqlBoard *board, const EqlBoardRule *rule)
{
	return rule->error ? (const char *) board + rule->error : NULL;
}

/* In a worker: shows its runners, or nothing. */
extern void eql_board_publish(void);
extern void eql_board_clear(EqlSeat *seat);

/* A copy in the current memory context; NULL unless that worker is at work. */
extern EqlBoard *eql_board_read(EqlDatabase *database, int worker);

#endif
