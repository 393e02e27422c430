/*
 * timer.h
 *	  Timers, which fire by due time, then by phase, then in the order set.
 *
 * A lane stands for one place in a plan that sets timers. As such a place mostly waits for a fixed
 * time, its timers fall due in the order set: a lane is a list, where setting and cancelling take
 * constant time. A timer that would be out of order there goes to a heap.
 */
#ifndef EQL_TIMER_H
#define EQL_TIMER_H

#include "base/vector.h"

/* The order of things that are due at one instant. */
typedef enum EqlPhase
{
	EQL_PHASE_PERIOD, /* the end of a period of output */
	EQL_PHASE_BATCH,
	EQL_PHASE_PERIOD_OF_BATCHES, /* which takes in the batch that ends with it */
	EQL_PHASE_HOURS,
	EQL_PHASE_EXPIRY,
	EQL_PHASE_TIMER, /* of a matcher */
	EQL_PHASE_EVENT, /* an event that has waited for stragglers */
} EqlPhase;

typedef struct EqlLane EqlLane;

/* Lies inside its owner, which cancels it before it moves or is freed. All zeros is not set. */
typedef struct EqlTimer
{
	union
	{
		EqlLink link;
		struct
		{
			size_t position;
			void *marker; /* the timer itself while it is in the heap */
		};
	};
	EqlTime due;
	uint64_t serial;
	EqlLane *lane; /* NULL unless set */
	struct EqlPartition *partition;
} EqlTimer;

typedef struct EqlTimers
{
	EqlHeap *heap;
	EqlTime earliest; /* nothing is due before this */
	uint64_t serial;
	EQL_VECTOR(EqlLane *) lanes;
	EQL_VECTOR(EqlTimer *) stragglers;
} EqlTimers;

/* When this is called the timer is no longer set, and the clock stands at its due time. */
typedef void (*EqlFire)(void *context, EqlTimer *timer);

struct EqlLane
{
	EqlList list;
	EqlTimers *timers;
	EqlPhase phase;
	struct EqlRunner *runner; /* entered with the timer's partition for the firing; or NULL */
	EqlFire fire;
	void *context;
};

extern void eql_timers_init(EqlTimers *timers, EqlHeap *heap);
extern EqlLane *eql_timers_add_lane(EqlTimers *timers, EqlPhase phase, EqlFire fire, void *context);

/* The first timer, if it is due by then; it stays set. */
extern EqlTimer *eql_timers_first(EqlTimers *timers, EqlTime by);

/* Sets a timer whose due time and serial are filled in. */
extern void eql_timer_restore(EqlLane *lane, EqlTimer *timer);

extern void eql_timer_straggle(EqlLane *lane, EqlTimer *timer);
extern void eql_timer_unstraggle(EqlTimer *timer);

EQL_INLINE bool
eql_timer_is_set(const EqlTimer *timer)
{
	return timer->lane != NULL;
}

/* Does nothing if it is not set. */
EQL_INLINE void
eql_timer_cancel(EqlTimer *timer)
{
	if (timer->lane == NULL)
		return;
	if (EQL_UNLIKELY(timer->marker == timer))
		eql_timer_unstraggle(timer);
	else
		eql_list_remove(&timer->lane->list, &timer->link);
	timer->lane = NULL;
}

/* Sets a timer that is not set, behind all others of its instant and phase. */
EQL_INLINE void
eql_timer_add(EqlLane *lane, EqlTimer *timer, EqlTime due)
{
	EqlTimers *timers = lane->timers;

	timer->due = due;
	timer->serial = timers->serial++;
	if (lane->list.last && EQL_CONTAINER(EqlTimer, link, lane->list.last)->due > due)
		eql_timer_straggle(lane, timer);
	else
		eql_list_append(&lane->list, &timer->link);
	timer->lane = lane;
	timers->earliest = EQL_MIN(timers->earliest, due);
}

#endif
