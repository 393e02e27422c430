/*
 * array.h
 *	  The blob form of an array: for each element its eight bytes and, for a blob, then its bytes.
 */
#ifndef EQL_ARRAY_H
#define EQL_ARRAY_H

#include "base/vector.h"

EQL_INLINE EqlType
eql_array_of(EqlType element)
{
	return (EqlType) (element | EQL_TYPE_ARRAY);
}

EQL_INLINE EqlType
eql_element_of(EqlType array)
{
	return (EqlType) (array & ~EQL_TYPE_ARRAY);
}

extern void eql_array_append(EqlHeap *heap, EqlBuffer *array, EqlType element, EqlDatum datum);

/* Takes the first element off *array; its bytes may be unaligned. Returns false at the end. */
extern bool eql_array_next(EqlText *array, EqlType element, EqlDatum *datum);

#endif
