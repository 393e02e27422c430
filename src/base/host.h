/*
 * host.h
 *	  What the core asks of the program around it, and how it reports errors.
 *
 * An error never returns: it jumps to the host's innermost trap or, with none, goes to raise(). The
 * host's own methods may jump out too (a cancelled query). Nothing is cleaned up on the way, so all
 * memory comes from allocate(), where the host can free it at once. After a method has jumped out,
 * the host and all that was made with it are fit only to be thrown away.
 */
#ifndef EQL_HOST_H
#define EQL_HOST_H

#include <setjmp.h>

#include "base/value.h"

#define EQL_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef enum EqlErrorCode
{
	EQL_ERROR_SYNTAX,
	EQL_ERROR_UNDEFINED, /* a stream, table, window, context or the like */
	EQL_ERROR_UNDEFINED_COLUMN,
	EQL_ERROR_UNDEFINED_FUNCTION,
	EQL_ERROR_AMBIGUOUS,
	EQL_ERROR_DUPLICATE,
	EQL_ERROR_TYPE,
	EQL_ERROR_GROUPING,
	EQL_ERROR_INVALID, /* a value or a construct that makes no sense there */
	EQL_ERROR_UNSUPPORTED,
	EQL_ERROR_REGEX,
	EQL_ERROR_LIMIT,
	EQL_ERROR_MEMORY,
	EQL_ERROR_CORRUPT,
} EqlErrorCode;

/* The texts may end in the middle of a character. */
typedef struct EqlError
{
	EqlErrorCode code;
	int offset; /* the byte of the rule's text that is at fault, or -1 */
	char message[400];
	char hint[400]; /* may be empty */
} EqlError;

typedef struct EqlHost EqlHost;

/* Blobs that a method returns stay valid until the next call of a method that returns one. */
typedef struct EqlHostMethods
{
	/* Like realloc(): the block may be NULL, and stays as it is if NULL is returned. */
	void *(*allocate)(EqlHost *host, void *block, size_t size);
	void (*release)(EqlHost *host, void *block);

	/* Must not return. */
	void (*raise)(EqlHost *host, const EqlError *error);

	/* Called now and then in every long loop. */
	void (*check_interrupts)(EqlHost *host);

	/* The zone's lead over UTC at an instant. *until is when it next changes, or EQL_NEVER. */
	EqlTime (*zone_offset)(EqlHost *host, const void *zone, EqlTime at, EqlTime *until);

	EqlText (*change_case)(EqlHost *host, EqlText text, bool upper);

	/* A float, time or JSON value as PostgreSQL prints it; a time in the given zone. */
	EqlText (*format)(EqlHost *host, EqlType type, EqlDatum datum, const void *zone);

	/*
	 * The JSON value, or with a key that member of it, as a boolean, float, text or JSON. NULL if
	 * it is missing, JSON null, or of another kind; but a string that spells a number is a float.
	 */
	EqlDatum (*read_json)(EqlHost *host, EqlText json, const EqlText *key, EqlType as);

	/* A JSON object of these members, none an array. A NULL value becomes JSON null. */
	EqlText (*write_json)(EqlHost *host, int count, const EqlText *keys, const EqlType *types,
						  const EqlDatum *values);
} EqlHostMethods;

typedef struct EqlTrap
{
	sigjmp_buf jump;
	struct EqlTrap *outer;
} EqlTrap;

/* Embed it in a struct of your own, zeroed but for the methods. */
struct EqlHost
{
	const EqlHostMethods *methods;
	EqlTrap *trap;
	EqlError error; /* the last one */
	bool hinted;
	unsigned ticks;
};

/* Runs body(argument). Returns false, with the cause in host->error, if it failed. */
extern bool eql_try(EqlHost *host, void (*body)(void *argument), void *argument);

/* Sets the hint of the error that is raised next. */
extern void eql_hint(EqlHost *host, const char *format, ...) EQL_PRINTF(2, 3);

[[noreturn]] extern void eql_fail(EqlHost *host, EqlErrorCode code, int offset, const char *format,
								  ...) EQL_PRINTF(4, 5);

/* Passes host->error on. */
[[noreturn]] extern void eql_fail_again(EqlHost *host);

/* Fails if a blob cannot be this long. */
extern void eql_check_blob_length(EqlHost *host, size_t length);

/* Call once in each turn of a loop that may be long. */
EQL_INLINE void
eql_tick(EqlHost *host)
{
	if (EQL_UNLIKELY((++host->ticks & 1023) == 0))
		host->methods->check_interrupts(host);
}

/* The same after work on a text, since a long one is worth many ticks. */
EQL_INLINE void
eql_tick_for(EqlHost *host, size_t length)
{
	host->ticks |= length > 4096 ? 1023 : 0;
	eql_tick(host);
}

#endif
