/*
 * rig.h
 *	  Runs whole rules without a server: compiles them, plays scripts of events, collects rows.
 *
 * A rule's text may begin with lines that stand for what the server would pass beside it:
 *
 *	#pace 60						 random events come about this many seconds apart; else 1
 *	#category pump
 *	#param limit 5					 a bigint; or 5.5, a float; or any other word, a text
 *	#alarm key;raise;clear;message;on delay;off delay		 parts may be empty; delays in seconds
 *
 * The catalog has one table, limits(tag_id text, high float8).
 */
#ifndef EQL_TEST_RIG_H
#define EQL_TEST_RIG_H

#include "base/map.h"
#include "engine/engine.h"
#include "harness.h"
#include "lang/compile.h"

typedef struct TestRig
{
	TestHost core; /* compiles and runs the rules */
	TestHost own;  /* holds scripts and rows, so that a test may make the other fail */
	EqlHeap *heap; /* of "own" */
	EqlSink sink;
	EqlEngine *engine; /* made with the first rule */
	EqlChunkWriter *writer;
	EqlBuffer encoded;
	EqlChunk chunk;
} TestRig;

typedef struct TestRule
{
	TestRig *rig;
	const char *text;
	EqlTime pace;
	const EqlCompiled *compiled;
	EqlRuleOptions options; /* the caller may change these until the rule is created */
	EqlRule *rule;

	/*
	 * A line for each row: milliseconds since TEST_EPOCH, the output's name if there are several,
	 * and the values, with spaces between. A failure has a line too.
	 */
	EqlBuffer rows;
	EqlBuffer rejected;
	EqlMap standing; /* with "latest": the keys that have a row */
	int nrows;
	bool failed;
} TestRule;

/* An event, a change of a variable of the rule, or with neither just the clock. */
typedef struct TestStep
{
	EqlTime at;
	const EqlStream *stream;
	const EqlDatum *values;
	int variable; /* if there are values but no stream */
} TestStep;

typedef EQL_VECTOR(TestStep) TestScript;
typedef EQL_VECTOR(EqlText) TestPieces;

extern void test_rig_init(TestRig *rig);
extern void test_rig_free(TestRig *rig);

/* These raise the core's errors. test_start() creates the rule, starts it and makes it active. */
extern TestRule *test_compile(TestRig *rig, const char *text);
extern void test_create(TestRule *rule);
extern void test_start(TestRule *rule, EqlTime now);

/* The events among these steps as a chunk, which is good until the next call. */
extern const EqlChunk *test_chunk(TestRig *rig, const TestStep *steps, int count);

/* Plays steps to all active rules, with each run of events in one chunk. */
extern void test_play(TestRule *rule, const TestStep *steps, int count);

extern TestPieces test_save(TestRule *rule);

/* Creates the rule from a saved state and makes it active; or drops it and returns false. */
extern bool test_load(TestRule *rule, TestPieces pieces);

/* The rows so far, terminated. */
extern const char *test_rows(TestRule *rule);

/*
 * Reads steps that are separated by semicolons or lines. Times are milliseconds since TEST_EPOCH:
 *
 *	1000 Point tag_id=a value=5.5; 1500 set max_temp=80; 2000
 */
extern TestScript test_script(TestRule *rule, const char *text);

/* Events of the rule's streams, made of the literals in its text so that they pass its filters. */
extern TestScript test_random_script(TestRule *rule, TestRandom *random, EqlTime start, int count);

/* One TAP test: from TEST_EPOCH, the script gives these rows, written with "; " between them. */
extern bool test_gives(const char *rule, const char *script, const char *rows, const char *name);

/* Visits the rules in test/unit/rules, where a line "----" ends each. The name is file and line. */
extern void test_each_rule(void (*visit)(const char *text, const char *name));

#endif
