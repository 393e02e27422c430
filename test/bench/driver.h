/*
 * driver.h
 *	  A workload as the engine's driver holds it: compiled rules, and events as encoded chunks.
 */
#ifndef EQL_BENCH_DRIVER_H
#define EQL_BENCH_DRIVER_H

#include "base/chunk.h"
#include "lang/compile.h"

typedef struct StoredChunk
{
	EqlText encoded;
	const EqlTime *arrivals;
} StoredChunk;

typedef struct Workload
{
	EqlHeap *heap;
	EQL_VECTOR(const EqlCompiled *) rules;
	EQL_VECTOR(StoredChunk) chunks;
	int64_t events;
	EqlTime start;
	EqlTime end;
} Workload;

/* The files' formats are those of workloads.py and inputs.py. Read the rules first. */
extern void read_rules(Workload *workload, const char *path);
extern void read_events(Workload *workload, const char *path, int chunk_rows);

#endif
