/*
 * symbol.c
 *	  The table of symbols: open addressing, at most three quarters full, rebuilt by each sweep.
 */
#include <math.h>

#include "base/hash.h"
#include "base/symbol.h"

static size_t
symbol_size(size_t length)
{
	return sizeof(EqlSymbol) + length;
}

/* Moves the slots of the symbols that still exist to a table of this size. */
static void
rehash(EqlSymbols *symbols, EqlSymbolSlot *slots, uint32_t nslots)
{
	for (uint32_t i = 0; i < symbols->nslots; i++)
	{
		EqlSymbolSlot slot = symbols->slots[i];
		uint32_t at = slot.hash & (nslots - 1);

		if (slot.number == 0 || symbols->by_number.items[slot.number] == NULL)
			continue;
		while (slots[at].number != 0)
			at = (at + 1) & (nslots - 1);
		slots[at] = slot;
	}
	eql_free(symbols->heap, symbols->slots, symbols->nslots * sizeof(EqlSymbolSlot));
	symbols->slots = slots;
	symbols->nslots = nslots;
}

static int
free_number(EqlSymbols *symbols)
{
	int number = EQL_MAX(symbols->first_free, 1);

	while (number < symbols->by_number.count && symbols->by_number.items[number])
		number++;
	while (number >= symbols->by_number.count)
		EQL_PUSH(symbols->heap, symbols->by_number, NULL);
	symbols->first_free = number;
	return number;
}

static EqlValue
add(EqlSymbols *symbols, EqlText text, uint32_t hash, EqlSymbolSlot *slot)
{
	eql_check_blob_length(symbols->heap->host, text.length);

	int number = free_number(symbols);
	EqlSymbol *symbol = eql_alloc(symbols->heap, symbol_size(text.length));

	*symbol = (EqlSymbol){.length = (uint32_t) text.length};
	if (text.length > 0)
		memcpy(symbol->bytes, text.bytes, text.length);
	symbols->by_number.items[number] = symbol;
	*slot = (EqlSymbolSlot){hash, (uint32_t) number};
	symbols->count++;
	symbols->bytes += symbol_size(text.length);
	return eql_int(number);
}

EQL_INLINE void
make_room(EqlSymbols *symbols)
{
	if (EQL_UNLIKELY(symbols->count + EQL_INTERN_AT_ONCE > symbols->nslots / 4 * 3))
	{
		uint32_t nslots = EQL_MAX(symbols->nslots * 2, 4 * EQL_INTERN_AT_ONCE);

		rehash(symbols, EQL_NEW_ARRAY(symbols->heap, EqlSymbolSlot, nslots), nslots);
	}
}

EQL_INLINE uint32_t
hash_of(EqlText text)
{
	return (uint32_t) XXH3_64bits(text.bytes, text.length);
}

EQL_INLINE EqlValue
find_or_add(EqlSymbols *symbols, EqlText text, uint32_t hash)
{
	for (uint32_t at = hash;; at++)
	{
		EqlSymbolSlot *slot = &symbols->slots[at & (symbols->nslots - 1)];

		if (slot->number == 0)
			return add(symbols, text, hash, slot);
		if (slot->hash == hash &&
			eql_text_equal(text, eql_symbol_text(symbols, eql_int(slot->number))))
			return eql_int(slot->number);
	}
}

EqlValue
eql_intern(EqlSymbols *symbols, EqlText text)
{
	make_room(symbols);
	return find_or_add(symbols, text, hash_of(text));
}

void
eql_intern_several(EqlSymbols *symbols, const EqlText *texts, int count, EqlValue *into)
{
	uint32_t hashes[EQL_INTERN_AT_ONCE];
	uint32_t guesses[EQL_INTERN_AT_ONCE];

	make_room(symbols);
	for (int i = 0; i < count; i++)
	{
		hashes[i] = hash_of(texts[i]);
		__builtin_prefetch(&symbols->slots[hashes[i] & (symbols->nslots - 1)]);
	}
	for (int i = 0; symbols->count > 0 && i < count; i++)
	{
		guesses[i] = symbols->slots[hashes[i] & (symbols->nslots - 1)].number;
		__builtin_prefetch(&symbols->by_number.items[guesses[i]]);
	}
	for (int i = 0; symbols->count > 0 && i < count; i++)
		__builtin_prefetch(symbols->by_number.items[guesses[i]]);
	for (int i = 0; i < count; i++)
		into[i] = find_or_add(symbols, texts[i], hashes[i]);
}

void
eql_symbols_sweep(EqlSymbols *symbols, uint64_t stamp)
{
	/* Allocate first: a failure must not leave slots that point at freed symbols. */
	EqlSymbolSlot *slots = EQL_NEW_ARRAY(symbols->heap, EqlSymbolSlot, symbols->nslots);

	EQL_EACH(symbol, symbols->by_number)
	{
		if (*symbol == NULL || (*symbol)->stamp >= stamp)
			continue;
		symbols->count--;
		symbols->bytes -= symbol_size((*symbol)->length);
		eql_free(symbols->heap, *symbol, symbol_size((*symbol)->length));
		*symbol = NULL;
	}
	rehash(symbols, slots, symbols->nslots);
	symbols->first_free = 1;
	symbols->sweeps++;
}

int
eql_compare(const EqlSymbols *symbols, EqlType type, EqlValue a, EqlValue b)
{
	if (a.i == b.i)
		return 0;
	if (eql_is_null(a) || eql_is_null(b))
		return eql_is_null(a) ? -1 : 1;
	if (eql_is_blob(type))
		return eql_text_compare(eql_symbol_text(symbols, a), eql_symbol_text(symbols, b));
	if (type != EQL_TYPE_FLOAT)
		return a.i < b.i ? -1 : 1;
	if (isnan(a.f) || isnan(b.f))
		return (isnan(a.f) != 0) - (isnan(b.f) != 0);
	return (a.f > b.f) - (a.f < b.f);
}

int64_t
eql_sort_prefix(const EqlSymbols *symbols, EqlType type, EqlValue value)
{
	if (eql_is_null(value))
		return INT64_MIN;
	if (type == EQL_TYPE_FLOAT)
		return isnan(value.f) ? INT64_MAX : eql_float_rank(eql_float(value.f + 0.0)).i;
	if (!eql_is_blob(type))
		return value.i;

	EqlText text = eql_symbol_text(symbols, value);
	uint64_t prefix = 0;

	for (size_t i = 0; i < sizeof(prefix); i++)
		prefix = prefix << 8 | (i < text.length ? (uint8_t) text.bytes[i] : 0);
	return (int64_t) (prefix >> 1);
}
