/*
 * listener.h
 *	  How sessions and a database's listener meet in shared memory.
 *
 * A session that needs the listener to be up to date takes the next ticket. The listener notes the
 * last ticket, reads the channels, stores all notifications so far, and then answers that ticket.
 */
#ifndef EQL_FEEDS_LISTENER_H
#define EQL_FEEDS_LISTENER_H

#include "storage/latch.h"

/* Under the database's mutex. */
typedef struct EqlListenerSeat
{
	Latch *latch; /* NULL unless it is running */
	uint64 asked;
	uint64 answered;
} EqlListenerSeat;

#endif
