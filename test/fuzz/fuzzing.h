/*
 * fuzzing.h
 *	  What the fuzzers share. Their seeds are the rules of test/unit/rules.
 */
#ifndef EQL_TEST_FUZZING_H
#define EQL_TEST_FUZZING_H

#include "rig.h"

/* What a fuzzer defines. */
extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
extern size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* Weak, as a program that only replays inputs has no libFuzzer. */
extern size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room) __attribute__((weak));

/* Whether this mutation should make way for a new seed. */
extern bool fuzz_wants_seed(size_t size, TestRandom *random);

/* Makes as much of the bytes as fits the input, and returns its size. */
extern size_t fuzz_replace(uint8_t *data, size_t room, EqlText bytes);

/* A rule from a file whose name starts so. */
extern const char *fuzz_pick_rule(const char *prefix, TestRandom *random);

/* Compiles a rule, with limits on its memory and work, and the options that the bits choose. */
extern TestRule *fuzz_compile(TestRig *rig, EqlText text, unsigned bits);

/* Plays random events, until the rule has given enough rows. Returns the time reached. */
extern EqlTime fuzz_play(TestRule *rule, TestRandom *random, EqlTime start);

/* Saves a rule that has not failed and loads it again, which must work. */
extern void fuzz_reload(TestRule *rule);

/* Calls body with a new rig. An error ends the call quietly, if it is well formed. */
extern int fuzz_run(void (*body)(TestRig *rig, EqlText input), const uint8_t *data, size_t size);

/* The two halves of a fuzzer for the rules of one language. */
extern size_t fuzz_mutate_rule(const char *prefix, uint8_t *data, size_t size, size_t room,
							   unsigned seed);
extern void fuzz_rule(TestRig *rig, EqlText input);

#endif
