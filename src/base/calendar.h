/*
 * calendar.h
 *	  Local time, and instants that recur.
 */
#ifndef EQL_CALENDAR_H
#define EQL_CALENDAR_H

#include "base/host.h"

/* A time zone of the host's, with the last answer about it. Zero all but the first two fields. */
typedef struct EqlZone
{
	EqlHost *host;
	const void *handle;
	EqlTime from, until, offset;
} EqlZone;

typedef enum EqlAlignment
{
	EQL_ALIGN_EPOCH,
	EQL_ALIGN_LOCAL,      /* a time that the local clock shows twice counts twice */
	EQL_ALIGN_LOCAL_ONCE, /* ... or only the first time */
} EqlAlignment;

/*
 * The instants at which the clock reads offset plus a multiple of period. One that the local clock
 * jumps over falls at the jump.
 */
typedef struct EqlSchedule
{
	EqlTime period;
	EqlTime offset;
	EqlAlignment alignment;
} EqlSchedule;

/* What the local clock reads, as if it were UTC. Instants here lie within EQL_MAX_TIME. */
extern EqlTime eql_local_time(EqlZone *zone, EqlTime at);

/* The day of the week of a local time, from 0 for Sunday. */
extern int eql_weekday(EqlTime local);

/* The first instant of the schedule after at, and the last one at or before it. */
extern EqlTime eql_schedule_next(const EqlSchedule *schedule, EqlZone *zone, EqlTime at);
extern EqlTime eql_schedule_last(const EqlSchedule *schedule, EqlZone *zone, EqlTime at);

#endif
