/*
 * fuzz_eql.c
 *	  Compiles mutations of EQL rules, and runs those that compile.
 */
#include "fuzzing.h"

size_t
LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	return fuzz_mutate_rule("eql", data, size, room, seed);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_run(fuzz_rule, data, size);
}
