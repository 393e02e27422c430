/*
 * vector.c
 *	  Growing arrays.
 */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/vector.h"

void *
eql_vector_grow(EqlHeap *heap, void *items, int *capacity, int64_t wanted, size_t item_size)
{
	if (wanted >= INT_MAX)
		eql_fail(heap->host, EQL_ERROR_LIMIT, -1, "cannot hold more than %d items in one list",
				 INT_MAX - 1);

	int64_t grown = EQL_MAX(wanted, EQL_MIN((int64_t) *capacity * 2, INT_MAX));

	items = eql_resize(heap, items, (size_t) *capacity * item_size, (size_t) grown * item_size);
	*capacity = (int) grown;
	return items;
}

char *
eql_buffer_extend(EqlHeap *heap, EqlBuffer *buffer, size_t length)
{
	/* The spare byte makes the result a real pointer, and takes vsnprintf()'s terminator. */
	EQL_RESERVE(heap, *buffer, (int64_t) EQL_MIN(length, INT_MAX) + buffer->count + 1);
	buffer->count += (int) length;
	return buffer->items + buffer->count - length;
}

void
eql_buffer_append(EqlHeap *heap, EqlBuffer *buffer, EqlText text)
{
	if (text.length > 0)
		memcpy(eql_buffer_extend(heap, buffer, text.length), text.bytes, text.length);
}

void
eql_buffer_printf(EqlHeap *heap, EqlBuffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	size_t length = (size_t) vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);

	char *into = eql_buffer_extend(heap, buffer, length);

	va_start(arguments, format);
	(void) vsnprintf(into, length + 1, format, arguments);
	va_end(arguments);
}
