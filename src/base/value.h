/*
 * value.h
 *	  Types, values and the shape of a stream.
 *
 * A value is eight bytes and does not carry its type: the plan knows it. NULL is one reserved bit
 * pattern in every type, so rows and columns need no bitmap. As a float the pattern is a NaN, which
 * makes a comparison with NULL false at no cost; as an integer it is EQL_NULL_BITS, the one bigint
 * that cannot be stored. All text in the core is UTF-8.
 */
#ifndef EQL_VALUE_H
#define EQL_VALUE_H

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define EQL_LIKELY(x) __builtin_expect(!!(x), 1)
#define EQL_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define EQL_INLINE static inline __attribute__((always_inline))
#define EQL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define EQL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define EQL_LENGTH(array) ((int) (sizeof(array) / sizeof((array)[0])))
#define EQL_CONTAINER(type, member, pointer)                                                       \
	((type *) ((char *) (pointer) - offsetof(type, member)))

/* These numbers are stored in chunks and saved states. */
typedef enum EqlType
{
	EQL_TYPE_NULL = 0, /* of the literal NULL, and of statements */
	EQL_TYPE_BOOL = 1,
	EQL_TYPE_INT = 2,
	EQL_TYPE_FLOAT = 3,
	EQL_TYPE_TIME = 4,
	EQL_TYPE_TEXT = 5,
	EQL_TYPE_JSON = 6,  /* in a binary form that only the host reads */
	EQL_TYPE_ARRAY = 8, /* a flag on the element's type; see array.h */
} EqlType;

/* Microseconds since 1970-01-01 UTC, or a duration in microseconds. */
typedef int64_t EqlTime;

#define EQL_MILLISECOND INT64_C(1000)
#define EQL_SECOND (1000 * EQL_MILLISECOND)
#define EQL_MINUTE (60 * EQL_SECOND)
#define EQL_HOUR (60 * EQL_MINUTE)
#define EQL_DAY (24 * EQL_HOUR)
#define EQL_NEVER INT64_MAX    /* also the timestamp "infinity" */
#define EQL_LONG_AGO INT64_MIN /* also the timestamp "-infinity" */

/* Clocks stay within this of 1970 (about 36,000 years), and no duration is longer: sums are safe.
 */
#define EQL_MAX_TIME (INT64_C(1) << 60)

/* Booleans (0 or 1) and times use i. So do blobs inside the engine, as a symbol's number. */
typedef union EqlValue
{
	int64_t i;
	double f;
	void *pointer; /* for an operator's own use, among the values that it keeps */
} EqlValue;

#define EQL_NULL_BITS INT64_C(0x7FF9E3779B97F4A7)
#define EQL_NULL ((EqlValue) {.i = EQL_NULL_BITS})

/* Borrowed bytes, not terminated. */
typedef struct EqlText
{
	const char *bytes;
	size_t length;
} EqlText;

/* A value outside the engine. A blob has its length in value.i and borrows its bytes. */
typedef struct EqlDatum
{
	EqlValue value;
	const char *bytes;
} EqlDatum;

typedef struct EqlColumn
{
	const char *name; /* lower case */
	EqlType type;
} EqlColumn;

#define EQL_MAX_COLUMNS 1000
#define EQL_MAX_BLOB (16 * 1024 * 1024)

typedef struct EqlStream
{
	int32_t id;       /* names the stream in chunks */
	const char *name; /* as declared */
	int ncolumns;
	const EqlColumn *columns;
	int ts; /* the column of the event's time, in which NULL means its arrival; or -1 */
} EqlStream;

EQL_INLINE EqlValue
eql_int(int64_t i)
{
	return (EqlValue) {.i = i};
}

EQL_INLINE EqlValue
eql_float(double f)
{
	return (EqlValue) {.f = f};
}

EQL_INLINE bool
eql_is_null(EqlValue value)
{
	return value.i == EQL_NULL_BITS;
}

/* Text, JSON and arrays are blobs: runs of bytes, equal when the bytes are. */
EQL_INLINE bool
eql_is_blob(EqlType type)
{
	return type >= EQL_TYPE_TEXT;
}

EQL_INLINE EqlText
eql_text(const char *string)
{
	return (EqlText) {string, strlen(string)};
}

EQL_INLINE EqlDatum
eql_scalar_datum(EqlValue value)
{
	return (EqlDatum) {value, NULL};
}

EQL_INLINE EqlDatum
eql_blob_datum(EqlText text)
{
	return (EqlDatum) {eql_int((int64_t) text.length), text.bytes};
}

EQL_INLINE EqlText
eql_datum_text(EqlDatum datum)
{
	return (EqlText) {datum.bytes, (size_t) datum.value.i};
}

EQL_INLINE bool
eql_text_equal(EqlText a, EqlText b)
{
	return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

/* Asks for memory that will be needed soon. It need not be valid. */
EQL_INLINE void
eql_prefetch(const void *memory, size_t size)
{
	for (size_t offset = 0; offset < size; offset += 64)
		__builtin_prefetch((const char *) memory + offset);
	__builtin_prefetch((const char *) memory + size - 1);
}

/* Rounds towards minus infinity; the divisor is positive. */
EQL_INLINE int64_t
eql_floor_divide(int64_t dividend, int64_t divisor)
{
	return dividend / divisor - (dividend % divisor < 0);
}

/* The type's name in SQL, such as "bigint" or "text[]". */
extern const char *eql_type_name(EqlType type);

/* Byte order, which for UTF-8 is the order of code points. */
extern int eql_text_compare(EqlText a, EqlText b);

/* The number of characters, and the byte at which the nth starts (the length if there is none). */
extern size_t eql_text_characters(EqlText text);
extern size_t eql_text_offset(EqlText text, size_t n);

#endif
