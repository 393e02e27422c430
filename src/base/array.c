/*
 * array.c
 *	  Writing and reading the blob form of an array.
 */
#include "base/array.h"

static bool
has_bytes(EqlType type, EqlDatum datum)
{
	return eql_is_blob(type) && !eql_is_null(datum.value);
}

void
eql_array_append(EqlHeap *heap, EqlBuffer *array, EqlType element, EqlDatum datum)
{
	memcpy(eql_buffer_extend(heap, array, sizeof(EqlValue)), &datum.value, sizeof(EqlValue));
	if (has_bytes(element, datum))
		eql_buffer_append(heap, array, eql_datum_text(datum));
}

bool
eql_array_next(EqlText *array, EqlType element, EqlDatum *datum)
{
	if (array->length < sizeof(EqlValue))
		return false;
	memcpy(&datum->value, array->bytes, sizeof(EqlValue));
	datum->bytes = array->bytes + sizeof(EqlValue);

	size_t left = array->length - sizeof(EqlValue);
	size_t length = has_bytes(element, *datum) ? (size_t) datum->value.i : 0;

	if (length > left)
		return false;
	*array = (EqlText){datum->bytes + length, left - length};
	return true;
}
