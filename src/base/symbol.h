/*
 * symbol.h
 *	  Blobs as small numbers: equal blobs are one symbol, so a value compares and hashes as itself.
 *
 * Symbols are not counted but collected. The owner takes a new stamp, puts that or a later one on
 * every symbol still in use, and sweeps. A swept number is given out again.
 */
#ifndef EQL_SYMBOL_H
#define EQL_SYMBOL_H

#include "base/vector.h"

typedef struct EqlSymbol
{
	uint64_t stamp;
	uint32_t note; /* for whoever put the stamp on */
	uint32_t length;
	char bytes[]; /* aligned to 8 */
} EqlSymbol;

typedef struct EqlSymbolSlot
{
	uint32_t hash;
	uint32_t number; /* 0 if the slot is free */
} EqlSymbolSlot;

/* Zero all but the heap. */
typedef struct EqlSymbols
{
	EqlHeap *heap;
	EQL_VECTOR(EqlSymbol *) by_number; /* from 1 */
	int first_free;                    /* no lower number is free */
	EqlSymbolSlot *slots;
	uint32_t nslots;
	uint32_t count;
	size_t bytes;
	uint64_t last_stamp;
	uint32_t sweeps; /* what was cached by number is stale once this changes */
} EqlSymbols;

/* Fails for more than EQL_MAX_BLOB bytes. A failure leaves the table sound. */
extern EqlValue eql_intern(EqlSymbols *symbols, EqlText text);

#define EQL_INTERN_AT_ONCE 32

/* The same for up to EQL_INTERN_AT_ONCE texts, whose waits for memory then overlap. */
extern void eql_intern_several(EqlSymbols *symbols, const EqlText *texts, int count,
							   EqlValue *into);

/* Frees the symbols with a stamp below this one. */
extern void eql_symbols_sweep(EqlSymbols *symbols, uint64_t stamp);

EQL_INLINE EqlSymbol *
eql_symbol(const EqlSymbols *symbols, EqlValue value)
{
	return symbols->by_number.items[value.i];
}

/* The bytes stay where they are until the symbol is swept. */
EQL_INLINE EqlText
eql_symbol_text(const EqlSymbols *symbols, EqlValue value)
{
	const EqlSymbol *symbol = eql_symbol(symbols, value);

	return (EqlText) {symbol->bytes, symbol->length};
}

EQL_INLINE EqlDatum
eql_datum_of(const EqlSymbols *symbols, EqlType type, EqlValue value)
{
	if (eql_is_blob(type) && !eql_is_null(value))
		return eql_blob_datum(eql_symbol_text(symbols, value));
	return eql_scalar_datum(value);
}

EQL_INLINE EqlValue
eql_value_of(EqlSymbols *symbols, EqlType type, EqlDatum datum)
{
	if (eql_is_blob(type) && !eql_is_null(datum.value))
		return eql_intern(symbols, eql_datum_text(datum));
	return datum.value;
}

/* Its own inverse: an integer that sorts as the float does, and the float again. */
EQL_INLINE EqlValue
eql_float_rank(EqlValue value)
{
	return eql_int(value.i ^ ((value.i >> 63) & INT64_MAX));
}

/* An integer that is in the order of eql_compare(), except that different values may tie. */
extern int64_t eql_sort_prefix(const EqlSymbols *symbols, EqlType type, EqlValue value);

/* A total order: NULL first, NaN last, blobs by their bytes. */
extern int eql_compare(const EqlSymbols *symbols, EqlType type, EqlValue a, EqlValue b);

#endif
