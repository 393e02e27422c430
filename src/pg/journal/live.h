/*
 * live.h
 *	  Following the journal from a session. Nothing here checks privileges.
 */
#ifndef EQL_PG_LIVE_H
#define EQL_PG_LIVE_H

#include "base/chunk.h"

/* The chunk is borrowed for the length of the call. */
typedef void (*EqlTakeChunk)(void *context, const EqlChunk *chunk, EqlTime arrival);

/*
 * An instant, close to now, such that no more events will arrive before it. Gives rules that write
 * to streams a moment to get there.
 */
extern EqlTime eql_live_horizon(void);

/* Passes on, in order, the retained events that arrived in [from, to). Holds no lock after it. */
extern void eql_live_read(EqlTime from, EqlTime to, EqlTakeChunk take, void *context);

#endif
