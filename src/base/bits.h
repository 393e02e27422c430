/*
 * bits.h
 *	  Sets of up to 64 small numbers, such as a query's sources, as the bits of a word.
 */
#ifndef EQL_BITS_H
#define EQL_BITS_H

#include "base/value.h"

#define EQL_BIT(n) (UINT64_C(1) << (n))

/* Declares name as the number of each bit in a set, from the lowest. */
#define EQL_EACH_BIT(name, set)                                                                    \
	for (uint64_t name##_left = (set), name;                                                       \
		 name##_left && (name = (uint64_t) __builtin_ctzll(name##_left), true);                    \
		 name##_left &= name##_left - 1)

EQL_INLINE bool
eql_is_subset(uint64_t part, uint64_t whole)
{
	return (part & ~whole) == 0;
}

#endif
