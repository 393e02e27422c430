/*
 * hash.h
 *	  xxHash, compiled into each file that hashes, so that short strings cost no call.
 */
#ifndef EQL_HASH_H
#define EQL_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#endif
