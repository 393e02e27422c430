/*
 * harness.h
 *	  What a program needs to run the core without a server: a host, TAP output and seeded random
 *	  numbers. rig.h builds on it to run whole rules.
 */
#ifndef EQL_TEST_HARNESS_H
#define EQL_TEST_HARNESS_H

#include "base/vector.h"

/* Monday, 2027-01-04 00:00:00 UTC. */
#define TEST_EPOCH (INT64_C(1799020800) * EQL_SECOND)

/*
 * A host over malloc. An error with no trap is printed and aborts the program. Its JSON is plain
 * text, of which it understands as much as tests need: strings have no escapes. It changes the case
 * of ASCII letters only. Its format() takes any type, and terminates the text.
 */
typedef struct TestHost
{
	EqlHost host;
	EqlList blocks;
	size_t bytes;         /* in use */
	size_t max_bytes;     /* allocations past this fail; 0 for no limit */
	uint64_t allocations; /* asked for so far */
	uint64_t fail_at;     /* the allocation with this number, from 1, fails */
	uint64_t checks;      /* for interrupts, so far */
	uint64_t cancel_at;   /* from this check on, from 1, checks jump to *cancelled */
	sigjmp_buf *cancelled;
	char *scratch;
} TestHost;

extern EqlHost *test_host_init(TestHost *host);

/* Frees all that the host still holds. */
extern void test_host_free(TestHost *host);

/*
 * A zone that is "standard" ahead of UTC, and "saving" more from 01:00 UTC on the last Sunday of
 * March to that of October. The zone NULL is UTC.
 */
typedef struct TestZone
{
	EqlTime standard;
	EqlTime saving;
} TestZone;

extern const TestZone test_zone_berlin;

/* TAP. The first three return whether the test passed; main() returns test_done(). */
extern bool test_ok(bool passed, const char *name, ...) EQL_PRINTF(2, 3);
extern bool test_int(int64_t got, int64_t expected, const char *name);
extern bool test_text(const char *got, const char *expected, const char *name);
extern void test_note(const char *format, ...) EQL_PRINTF(1, 2);
extern int test_done(void);

/* Any state is a good seed. */
typedef struct TestRandom
{
	uint64_t state;
} TestRandom;

extern uint64_t test_random(TestRandom *random);

/* From 0 to bound - 1. */
extern int test_below(TestRandom *random, int bound);

#define TEST_PICK(random, array) ((array)[test_below(random, EQL_LENGTH(array))])

/* The environment variable as a number, so that a run can be made longer or repeated. */
extern int test_setting(const char *name, int otherwise);

#endif
