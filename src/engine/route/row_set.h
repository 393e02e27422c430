/*
 * row_set.h
 *	  A set of a slice's rows, whose cost goes by its members and not by the slice.
 */
#ifndef EQL_ROW_SET_H
#define EQL_ROW_SET_H

#include "base/bits.h"
#include "engine/route/slice.h"

typedef struct EqlRowSet
{
	uint64_t used[EQL_LONG_SLICE_ROWS / 64 / 64]; /* a bit for each word; the others hold rubbish */
	uint64_t words[EQL_LONG_SLICE_ROWS / 64];
} EqlRowSet;

EQL_INLINE void
eql_row_set_clear(EqlRowSet *set)
{
	memset(set->used, 0, sizeof(set->used));
}

/* Returns whether it was there already. */
EQL_INLINE bool
eql_row_set_add(EqlRowSet *set, unsigned row)
{
	unsigned word = row / 64;

	if (!(set->used[word / 64] & EQL_BIT(word % 64)))
	{
		set->used[word / 64] |= EQL_BIT(word % 64);
		set->words[word] = 0;
	}

	bool known = set->words[word] & EQL_BIT(row % 64);

	set->words[word] |= EQL_BIT(row % 64);
	return known;
}

/* Lists the rows, which are all less than "end", in order. Returns their number. */
EQL_INLINE int
eql_row_set_list(const EqlRowSet *set, int end, uint16_t *into)
{
	int count = 0;

	for (int first = 0; first * 64 < end; first += 64)
		EQL_EACH_BIT(word, set->used[first / 64])
			EQL_EACH_BIT(bit, set->words[first + word])
				into[count++] = (uint16_t) ((first + word) * 64 + bit);
	return count;
}

#endif
