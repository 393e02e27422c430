/*
 * test_calendar.c
 *	  Schedules across changes of daylight saving, against a walk over every minute.
 */
#include "base/calendar.h"
#include "harness.h"

#define SPRING (INT64_C(1806195600) * EQL_SECOND) /* 2027-03-28 01:00 UTC */
#define AUTUMN (INT64_C(1824944400) * EQL_SECOND) /* 2027-10-31 01:00 UTC */
#define MINUTES (12 * 24 * 60)

static bool
is_on_schedule(const EqlSchedule *schedule, EqlTime reading)
{
	return (reading - schedule->offset) % schedule->period == 0;
}

/* Marks the minutes from "start" at which the schedule fires. */
static void
walk(const EqlSchedule *schedule, EqlZone *zone, EqlTime start, bool *fires)
{
	EqlTime passed = eql_local_time(zone, start - EQL_MINUTE);

	for (int minute = 0; minute < MINUTES; minute++)
	{
		EqlTime at = start + minute * EQL_MINUTE;
		EqlTime reading = eql_local_time(zone, at);

		if (schedule->alignment == EQL_ALIGN_LOCAL)
			passed = EQL_MIN(passed, reading - EQL_MINUTE);
		fires[minute] = false;
		for (; passed < reading; passed += EQL_MINUTE)
			fires[minute] |= is_on_schedule(schedule, passed + EQL_MINUTE);
		if (schedule->alignment == EQL_ALIGN_EPOCH)
			fires[minute] = is_on_schedule(schedule, at);
	}
}

static bool
agrees_with_walk(const EqlSchedule *schedule, EqlZone *zone, EqlTime change)
{
	static bool fires[MINUTES];
	EqlTime start = change - MINUTES / 2 * EQL_MINUTE;

	walk(schedule, zone, start, fires);
	for (int minute = MINUTES / 3; minute < MINUTES * 2 / 3; minute += 5)
	{
		int last = minute;
		int next = minute + 1;

		while (!fires[last])
			last--;
		while (!fires[next])
			next++;
		for (EqlTime within = 0; within < EQL_MINUTE; within += EQL_MINUTE - 1)
		{
			EqlTime at = start + minute * EQL_MINUTE + within;

			if (eql_schedule_next(schedule, zone, at) != start + next * EQL_MINUTE ||
				eql_schedule_last(schedule, zone, at) != start + last * EQL_MINUTE)
			{
				test_note("period %d, offset %d, at %d minutes from the change",
						  (int) (schedule->period / EQL_MINUTE),
						  (int) (schedule->offset / EQL_MINUTE), minute - MINUTES / 2);
				return false;
			}
		}
	}
	return true;
}

static void
test_schedules(EqlHost *host, const TestZone *handle, const char *name)
{
	static const int periods[] = {1, 7, 30, 60, 180, 480, 1440, 2880};
	static const int offsets[] = {0, 120, 150, 180};
	EqlZone zone = {.host = host, .handle = handle};

	for (int alignment = EQL_ALIGN_EPOCH; alignment <= EQL_ALIGN_LOCAL_ONCE; alignment++)
	{
		bool agrees = true;

		for (int i = 0; i < EQL_LENGTH(periods) * EQL_LENGTH(offsets); i++)
		{
			EqlSchedule schedule = {periods[i / EQL_LENGTH(offsets)] * EQL_MINUTE,
									offsets[i % EQL_LENGTH(offsets)] * EQL_MINUTE, alignment};

			agrees &= agrees_with_walk(&schedule, &zone, SPRING) &&
					  agrees_with_walk(&schedule, &zone, AUTUMN);
		}
		test_ok(agrees, "schedules of alignment %d in %s", alignment, name);
	}
}

int
main(void)
{
	TestHost host;
	EqlZone berlin = {.host = test_host_init(&host), .handle = &test_zone_berlin};

	test_int(eql_weekday(TEST_EPOCH), 1, "a Monday");
	test_int(eql_weekday(-1), 3, "the last instant of 1969 is a Wednesday");
	test_int(eql_local_time(&berlin, SPRING) - eql_local_time(&berlin, SPRING - 1), EQL_HOUR + 1,
			 "the clock jumps in spring");
	test_int(eql_local_time(&berlin, AUTUMN) - eql_local_time(&berlin, AUTUMN - 1), 1 - EQL_HOUR,
			 "and goes back in autumn");
	test_schedules(&host.host, &test_zone_berlin, "Berlin");
	test_schedules(&host.host, &(TestZone){-210 * EQL_MINUTE, 30 * EQL_MINUTE},
				   "a zone of half hours");
	test_host_free(&host);
	return test_done();
}
