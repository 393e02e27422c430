/*
 * watchdog.c
 *	  Stopping a rule that keeps the worker to itself.
 *
 * Rules commit only between chunks, so one that is slow over each event of a chunk holds up all the
 * others, though no single event passes the engine's limit of work. The engine checks for
 * interrupts in every long loop. When a call lasts, we use those checks to charge processor time to
 * whichever rule is running; time in which the process was not running counts against nobody.
 */
#include "postgres.h"

#include <time.h>

#include "miscadmin.h"

#include "pg/worker/worker.h"

#define SAMPLE_PERIOD (10 * EQL_MILLISECOND)

static EqlHostMethods methods;

static uint64 call;       /* counts the calls of the engine */
static EqlTime sample_at; /* by the monotonic clock; 0 between calls */
static EqlTime used;      /* the processor time at the last sample of this call, or 0 */

static void
charge(EqlRunner *runner)
{
	struct timespec clock;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &clock);

	EqlTime now = clock.tv_sec * EQL_SECOND + clock.tv_nsec / 1000;

	if (runner->charged_call != call)
		runner->charged = 0;
	runner->charged_call = call;
	runner->charged += used ? now - used : 0;
	used = now;
	sample_at = eql_monotonic_time() + SAMPLE_PERIOD;
}

static void
check_interrupts(EqlHost *host)
{
	EqlRunner *runner = sample_at ? eql_engine_running(eql_worker.engine) : NULL;

	if (runner && runner != eql_worker.facts)
	{
		if (QueryCancelPending)
		{
			QueryCancelPending = false;
			eql_fail(host, EQL_ERROR_LIMIT, -1, "rule was canceled");
		}
		if (eql_monotonic_time() >= sample_at)
			charge(runner);
		if (runner->charged_call == call && runner->charged > eql_rule_timeout * EQL_MILLISECOND)
			eql_fail(host, EQL_ERROR_LIMIT, -1,
					 "rule took longer than eql.rule_timeout over one chunk of events");
	}
	CHECK_FOR_INTERRUPTS();
}

void
eql_watchdog_install(void)
{
	methods = *eql_worker.host->methods;
	methods.check_interrupts = check_interrupts;
	eql_worker.host->methods = &methods;
}

static void
begin_call(void)
{
	call++;
	used = 0;
	sample_at = eql_monotonic_time() + SAMPLE_PERIOD;
}

void
eql_watched_feed(const EqlChunk *chunk, EqlTime arrival, const EqlTime *arrivals)
{
	begin_call();
	eql_engine_feed(eql_worker.engine, chunk, 0, chunk->rows, arrival, arrivals);
	sample_at = 0;
}

void
eql_watched_feed_rule(EqlRunner *runner, const EqlChunk *chunk, EqlTime arrival)
{
	begin_call();
	eql_rule_feed(runner->program.rule, chunk, arrival);
	sample_at = 0;
}

void
eql_watched_advance(EqlTime now)
{
	begin_call();
	eql_engine_advance(eql_worker.engine, now);
	sample_at = 0;
}
