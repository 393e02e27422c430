/*
 * driver.c
 *	  Times the engine with no server: engine EVENTS RULES ROUNDS [CHUNK_ROWS].
 *
 * Each round has a new engine, and the best counts. The time runs from encoded chunks in memory,
 * as a worker reads them from the journal, to the last row reaching the sink.
 */
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "driver.h"
#include "engine/engine.h"

typedef struct Round
{
	EqlSink sink;
	EqlEngine *engine;
	EQL_VECTOR(EqlRule *) rules;
	int64_t rows;
	size_t bytes;        /* of state after the last event */
	size_t shared_bytes; /* the part of them that is strings and the routing index */
	double seconds;
} Round;

static void *
allocate(EqlHost *host, void *block, size_t size)
{
	return realloc(block, size);
}

static void
release(EqlHost *host, void *block)
{
	free(block);
}

static void
give_up(EqlHost *host, const EqlError *error)
{
	errx(1, "%s (at byte %d)", error->message, error->offset);
}

static void
never_interrupted(EqlHost *host)
{
}

static EqlTime
utc_offset(EqlHost *host, const void *zone, EqlTime at, EqlTime *until)
{
	*until = EQL_NEVER;
	return 0;
}

/* No workload needs the other methods. */
static const EqlHostMethods methods = {.allocate = allocate,
									   .release = release,
									   .raise = give_up,
									   .check_interrupts = never_interrupted,
									   .zone_offset = utc_offset};

static void
count_row(EqlSink *sink, const EqlRow *row)
{
	EQL_CONTAINER(Round, sink, sink)->rows++;
}

static void
rule_failed(EqlSink *sink, void *owner, const EqlError *error)
{
	give_up(NULL, error);
}

static double
wall_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

static void
start_rules(const Workload *workload, Round *round)
{
	EQL_EACH(compiled, workload->rules)
	{
		EqlRule *rule = eql_rule_create(round->engine, (*compiled)->plan, &(EqlRuleOptions){});

		eql_rule_start(rule, workload->start);
		eql_rule_set_active(rule, true);
		EQL_PUSH(workload->heap, round->rules, rule);
	}
}

/* Never inlined, so that a profiler can be pointed at it. */
[[gnu::noinline]] static void
timed_run(const Workload *workload, Round *round)
{
	EqlChunk chunk = {};

	EQL_EACH(stored, workload->chunks)
	{
		eql_chunk_open(workload->heap, &chunk, stored->encoded);
		eql_engine_feed(round->engine, &chunk, 0, chunk.rows, stored->arrivals[0],
						stored->arrivals);
		eql_engine_advance(round->engine, stored->arrivals[chunk.rows - 1]);
	}
	round->bytes = round->shared_bytes = eql_engine_shared_bytes(round->engine);
	EQL_EACH(rule, round->rules)
	{
		round->bytes += eql_rule_stats(*rule).bytes;
	}
	eql_engine_advance(round->engine, workload->end);
}

static Round
run_round(const Workload *workload)
{
	Round round = {.sink = {.row = count_row, .failed = rule_failed}};

	round.engine = eql_engine_create(workload->heap->host, &round.sink);
	start_rules(workload, &round);

	double began = wall_seconds();

	timed_run(workload, &round);
	round.seconds = wall_seconds() - began;
	eql_engine_destroy(round.engine);
	return round;
}

int
main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "usage: engine EVENTS RULES ROUNDS [CHUNK_ROWS]");

	EqlHost host = {.methods = &methods};
	Workload workload = {.heap = eql_heap_create(&host)};
	Round best = {.seconds = INFINITY};

	read_rules(&workload, argv[2]);
	read_events(&workload, argv[1], argc > 4 ? (int) strtol(argv[4], NULL, 10) : 0);
	for (long left = strtol(argv[3], NULL, 10); left > 0; left--)
	{
		Round round = run_round(&workload);

		if (round.seconds < best.seconds)
			best = round;
	}
	printf("{\"events\": %" PRId64 ", \"rows\": %" PRId64 ", \"seconds\": %.6f, \"bytes\": %zu,"
		   " \"shared_bytes\": %zu}\n",
		   workload.events, best.rows, best.seconds, best.bytes, best.shared_bytes);
	eql_heap_destroy(workload.heap);
	return 0;
}
