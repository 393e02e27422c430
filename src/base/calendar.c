/*
 * calendar.c
 *	  Local time, and instants that recur.
 */
#include "base/calendar.h"

/* No zone has changed its offset by more than a day. */
#define LONGEST_JUMP EQL_DAY

EqlTime
eql_local_time(EqlZone *zone, EqlTime at)
{
	if (at < zone->from || at >= zone->until)
	{
		zone->offset = zone->host->methods->zone_offset(zone->host, zone->handle, at, &zone->until);
		zone->from = at;
	}
	return at + zone->offset;
}

int
eql_weekday(EqlTime local)
{
	int64_t since_sunday = eql_floor_divide(local, EQL_DAY) + 4; /* 1970 began on a Thursday */

	return (int) (since_sunday - eql_floor_divide(since_sunday, 7) * 7);
}

/* The schedule's first clock reading after this one. */
static EqlTime
next_reading(const EqlSchedule *schedule, EqlTime reading)
{
	int64_t passed = eql_floor_divide(reading - schedule->offset, schedule->period);

	return (passed + 1) * schedule->period + schedule->offset;
}

/* The furthest that the local clock has read by this instant. */
static EqlTime
furthest_reading(EqlZone *zone, EqlTime at)
{
	EqlTime furthest = eql_local_time(zone, at - LONGEST_JUMP);

	while (zone->until <= at)
	{
		furthest = EQL_MAX(furthest, zone->until - 1 + zone->offset);
		eql_local_time(zone, zone->until);
	}
	return EQL_MAX(furthest, at + zone->offset);
}

EqlTime
eql_schedule_next(const EqlSchedule *schedule, EqlZone *zone, EqlTime at)
{
	if (schedule->alignment == EQL_ALIGN_EPOCH)
		return next_reading(schedule, at);

	bool once = schedule->alignment == EQL_ALIGN_LOCAL_ONCE;
	EqlTime wanted =
		next_reading(schedule, once ? furthest_reading(zone, at) : eql_local_time(zone, at));

	/* Walk the zone's changes of offset until the clock gets there. */
	while (wanted - zone->offset >= zone->until)
	{
		EqlTime change = zone->until;
		EqlTime reading = eql_local_time(zone, change);

		if (!once)
			wanted = EQL_MIN(wanted, next_reading(schedule, reading - 1));
		if (wanted <= reading)
			return change;
	}
	return wanted - zone->offset;
}

EqlTime
eql_schedule_last(const EqlSchedule *schedule, EqlZone *zone, EqlTime at)
{
	EqlTime back = schedule->period;
	EqlTime last;

	/* A change of offset may have made this period longer than usual. */
	while ((last = eql_schedule_next(schedule, zone, at - back)) > at)
		back += EQL_HOUR;
	for (EqlTime next; (next = eql_schedule_next(schedule, zone, last)) <= at;)
		last = next;
	return last;
}
