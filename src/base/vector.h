/*
 * vector.h
 *	  Growing arrays of any type, and of bytes. All zeros is an empty one.
 */
#ifndef EQL_VECTOR_H
#define EQL_VECTOR_H

#include "base/heap.h"

#define EQL_VECTOR(type)                                                                           \
	struct                                                                                         \
	{                                                                                              \
		type *items;                                                                               \
		int count;                                                                                 \
		int capacity;                                                                              \
	}

extern void *eql_vector_grow(EqlHeap *heap, void *items, int *capacity, int64_t wanted,
							 size_t item_size) __attribute__((returns_nonnull));

/* Makes room for this many items in all. The items may move. */
#define EQL_RESERVE(heap, vector, wanted)                                                          \
	((void) (EQL_UNLIKELY((wanted) > (vector).capacity) &&                                         \
			 ((vector).items = eql_vector_grow(heap, (vector).items, &(vector).capacity, wanted,   \
											   sizeof(typeof(*(vector).items))))))

/* Appends an item and gives its index. Working the item out may itself append to the vector. */
#define EQL_PUSH(heap, vector, ...)                                                                \
	({                                                                                             \
		typeof(*(vector).items) pushed_ = __VA_ARGS__;                                             \
		EQL_RESERVE(heap, vector, (int64_t) (vector).count + 1);                                   \
		(vector).items[(vector).count] = pushed_;                                                  \
		(vector).count++;                                                                          \
	})

/* Declares name as a pointer to each item in turn. The body must not append to the vector. */
#define EQL_EACH(name, vector)                                                                     \
	for (typeof(&*(vector).items) name = (vector).items;                                           \
		 name && name < (vector).items + (vector).count; name++)

#define EQL_VECTOR_FREE(heap, vector)                                                              \
	(eql_free(heap, (vector).items, sizeof(typeof(*(vector).items)) * (size_t) (vector).capacity), \
	 (void) memset(&(vector), 0, sizeof(vector)))

/* Bytes under construction; under 2 GB, and not terminated. */
typedef EQL_VECTOR(char) EqlBuffer;

/* Lengthens the buffer and returns the new part. */
extern char *eql_buffer_extend(EqlHeap *heap, EqlBuffer *buffer, size_t length);
extern void eql_buffer_append(EqlHeap *heap, EqlBuffer *buffer, EqlText text);
extern void eql_buffer_printf(EqlHeap *heap, EqlBuffer *buffer, const char *format, ...)
	EQL_PRINTF(3, 4);

EQL_INLINE EqlText
eql_buffer_text(const EqlBuffer *buffer)
{
	return (EqlText) {buffer->items ? buffer->items : "", (size_t) buffer->count};
}

#endif
