/*
 * index.h
 *	  Things that wait under a key: partial matches, the events of a join, the rows of a table.
 *
 * Members lie inside their owners, and each key's are listed in the order added. The key may have
 * no values, which makes the index one list. All zeros is an empty index.
 */
#ifndef EQL_INDEX_H
#define EQL_INDEX_H

#include "base/map.h"

typedef struct EqlBucket
{
	EqlList members;
} EqlBucket;

typedef struct EqlMember
{
	EqlLink link;
	EqlBucket *bucket; /* NULL while it is in no index */
} EqlMember;

typedef struct EqlIndex
{
	EqlMap buckets;

	/* The bucket that emptied last is kept, as its key often comes straight back. */
	EqlBucket *spare;
} EqlIndex;

EQL_INLINE EqlMapShape
eql_index_shape(int nkeys)
{
	return (EqlMapShape) {nkeys, sizeof(EqlBucket)};
}

/* The oldest member under the key, or NULL. */
EQL_INLINE EqlMember *
eql_index_first(const EqlIndex *index, const EqlValue *key, int nkeys)
{
	const EqlBucket *bucket = eql_map_find(&index->buckets, eql_index_shape(nkeys), key);

	return bucket ? (EqlMember *) bucket->members.first : NULL;
}

EQL_INLINE EqlMember *
eql_member_next(const EqlMember *member)
{
	return (EqlMember *) member->link.next;
}

EQL_INLINE void
eql_index_add(EqlHeap *heap, EqlIndex *index, const EqlValue *key, int nkeys, EqlMember *member)
{
	EqlBucket *bucket = eql_map_find(&index->buckets, eql_index_shape(nkeys), key);

	if (bucket == NULL)
		bucket = eql_map_add(heap, &index->buckets, eql_index_shape(nkeys), key);
	else if (bucket == index->spare)
		index->spare = NULL;
	eql_list_append(&bucket->members, &member->link);
	member->bucket = bucket;
}

/* Does nothing if the member is in no index. */
EQL_INLINE void
eql_index_remove(EqlHeap *heap, EqlIndex *index, int nkeys, EqlMember *member)
{
	EqlBucket *bucket = member->bucket;

	if (bucket == NULL)
		return;
	eql_list_remove(&bucket->members, &member->link);
	member->bucket = NULL;
	if (bucket->members.first)
		return;
	if (index->spare)
		eql_map_remove(heap, &index->buckets, eql_index_shape(nkeys), index->spare);
	index->spare = bucket;
}

/* Frees what the index itself holds; call it even when all members are gone. */
EQL_INLINE void
eql_index_clear(EqlHeap *heap, EqlIndex *index, int nkeys)
{
	eql_map_clear(heap, &index->buckets, eql_index_shape(nkeys));
	index->spare = NULL;
}

#endif
