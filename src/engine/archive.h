/*
 * archive.h
 *	  One walk over a rule's state, which saves it, loads it, or marks the symbols that it uses.
 *
 * Each operator has one "transfer" function. It passes the address of each thing that it holds,
 * and when loading it also allocates and links. Transfer what the state means (events held, steps
 * passed, timers), and rebuild indexes and counts from that. Loaded numbers are not to be trusted:
 * whatever they are, the state that is built must be safe to run and to free.
 */
#ifndef EQL_ARCHIVE_H
#define EQL_ARCHIVE_H

#include "base/map.h"
#include "base/ring.h"
#include "base/symbol.h"
#include "engine/code.h"
#include "engine/index.h"
#include "engine/timer.h"

typedef enum EqlArchiveMode
{
	EQL_ARCHIVE_SAVE,
	EQL_ARCHIVE_LOAD,
	EQL_ARCHIVE_MARK,
} EqlArchiveMode;

typedef struct EqlArchive
{
	EqlArchiveMode mode;
	EqlSymbols *symbols;
	EqlHeap *heap; /* scratch, freed when the walk ends */
	uint64_t stamp;
	size_t symbol_bytes; /* of the distinct symbols met */

	void (*put)(void *context, EqlText piece);
	EqlText (*get)(void *context);
	void *context;
	uint64_t pieces;
	EqlBuffer piece; /* saving */
	EqlText unread;  /* loading */
	uint32_t nknown;
	EQL_VECTOR(EqlValue) known; /* loading: the symbols met, in order */
} EqlArchive;

/* The caller has set mode, symbols, heap, and put or get with its context. */
extern void eql_archive_begin(EqlArchive *archive);
extern void eql_archive_end(EqlArchive *archive);

EQL_INLINE bool
eql_loading(const EqlArchive *archive)
{
	return archive->mode == EQL_ARCHIVE_LOAD;
}

/* Fails with EQL_ERROR_CORRUPT unless the condition holds. */
[[noreturn]] extern void eql_archive_damaged(EqlArchive *archive);
#define EQL_ARCHIVE_CHECK(archive, condition)                                                      \
	((condition) ? (void) 0 : eql_archive_damaged(archive))

/* These write the value and return it or, when loading, ignore it and return the saved one. */
extern int64_t eql_transfer_int(EqlArchive *archive, int64_t value, int64_t least, int64_t most);
extern bool eql_transfer_bool(EqlArchive *archive, bool value);

#define EQL_MAX_TALLY (INT64_C(1) << 62) /* so that counting on from it cannot overflow */

/* A count of things that follow. Allocate as they are read, not by this number. */
extern size_t eql_transfer_count(EqlArchive *archive, size_t count);

/* A reading of the clock or a deadline, or else EQL_NEVER or EQL_LONG_AGO. */
extern EqlTime eql_transfer_time(EqlArchive *archive, EqlTime time);

/* A reading of the clock, and so safe to do sums with. */
extern EqlTime eql_transfer_instant(EqlArchive *archive, EqlTime time);

/* A number that the plan decides, which a loaded state must agree with. */
extern void eql_transfer_expected(EqlArchive *archive, int64_t value);

extern void eql_transfer_value(EqlArchive *archive, EqlType type, EqlValue *value);
extern void eql_transfer_values(EqlArchive *archive, const EqlType *types, EqlValue *values,
								int count);

extern void eql_transfer_float(EqlArchive *archive, double *number);
extern void eql_transfer_rows(EqlArchive *archive, EqlHeap *heap, EqlRing *ring,
							  const EqlType *types, int width);

typedef struct EqlKeyed
{
	EqlHeap *heap;
	EqlMapShape shape;
	const EqlType *key_types;
	void (*transfer)(void *context, void *entry, EqlArchive *archive); /* may be NULL */
	void *context;
} EqlKeyed;

/* A map's keys and entries. With a list, each entry begins with its link, and the order is kept. */
extern void eql_transfer_keyed(EqlArchive *archive, const EqlKeyed *keyed, EqlMap *map,
							   EqlList *list);

/* An index is rebuilt, not saved; but a computed key may be a symbol that nothing else holds. */
extern void eql_mark_index(EqlArchive *archive, const EqlIndex *index, const EqlTuple *key);

/* Whether the timer is set, when it is due, and its place in the order. It loads zeroed. */
extern void eql_transfer_timer(EqlArchive *archive, EqlLane *lane, EqlTimer *timer);

#endif
