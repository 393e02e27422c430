/*
 * compat.h
 *	  Makes PostgreSQL 15 and later look like the newest. No other file tests the version.
 */
#ifndef EQL_PG_COMPAT_H
#define EQL_PG_COMPAT_H

#include "fmgr.h"

#if PG_VERSION_NUM < 160000
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#else
#include "varatt.h"
#endif

/* Declares an SQL function. On 15, PG_FUNCTION_INFO_V1 alone would leave it hidden. */
#define EQL_FUNCTION(name)                                                                         \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS);                                               \
	PG_FUNCTION_INFO_V1(name)

#endif
