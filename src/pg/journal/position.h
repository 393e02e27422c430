/*
 * position.h
 *	  Places in the journal.
 *
 * Entries are ordered by stamp. Those of one instant are first a transaction's, by part, and then
 * those that rules wrote, by the rule's lineage. Whoever is at a position has taken every entry
 * before it, and has done all that was due before its stamp; and if the position lies inside an
 * instant, what was due at that instant too.
 */
#ifndef EQL_PG_POSITION_H
#define EQL_PG_POSITION_H

#include "base/value.h"

typedef struct EqlPosition
{
	EqlTime stamp;
	int64 writer; /* 0 for a transaction */
	int64 part;
} EqlPosition;

/* The start of an instant. */
EQL_INLINE EqlPosition
eql_position_at(EqlTime stamp)
{
	return (EqlPosition) {stamp, 0, 0};
}

EQL_INLINE EqlPosition
eql_position_after(EqlPosition entry)
{
	return (EqlPosition) {entry.stamp, entry.writer, entry.part + 1};
}

EQL_INLINE bool
eql_position_before(EqlPosition a, EqlPosition b)
{
	if (a.stamp != b.stamp)
		return a.stamp < b.stamp;
	return a.writer != b.writer ? a.writer < b.writer : a.part < b.part;
}

EQL_INLINE bool
eql_position_equal(EqlPosition a, EqlPosition b)
{
	return a.stamp == b.stamp && a.writer == b.writer && a.part == b.part;
}

EQL_INLINE EqlPosition
eql_position_min(EqlPosition a, EqlPosition b)
{
	return eql_position_before(a, b) ? a : b;
}

EQL_INLINE EqlPosition
eql_position_max(EqlPosition a, EqlPosition b)
{
	return eql_position_before(a, b) ? b : a;
}

/* What the clock reads for someone at the position. */
EQL_INLINE EqlTime
eql_position_clock(EqlPosition position)
{
	return position.stamp - (position.writer == 0 && position.part == 0);
}

#define EQL_POSITION_END eql_position_at(EQL_NEVER)

#endif
