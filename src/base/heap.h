/*
 * heap.h
 *	  Memory with one owner: counted, limited, and freed all at once.
 *
 * Small sizes come from free lists, so that the hot path does not call the host. The caller passes
 * the size back when it frees, which saves a header on each allocation. A heap in which nothing is
 * freed serves as an arena. Running out, or past the limit, is an error.
 */
#ifndef EQL_HEAP_H
#define EQL_HEAP_H

#include "base/host.h"
#include "base/list.h"

/* Under AddressSanitizer every allocation is the host's, so that each has red zones. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define EQL_HEAP_SMALL 0
#endif
#endif
#if !defined(EQL_HEAP_SMALL) && defined(__SANITIZE_ADDRESS__)
#define EQL_HEAP_SMALL 0
#endif
#ifndef EQL_HEAP_SMALL
#define EQL_HEAP_SMALL 768
#endif

typedef struct EqlHeap
{
	EqlHost *host;
	size_t size;  /* bytes taken from the host */
	size_t limit; /* 0 for none */
	char *next;   /* the unused part of the newest block */
	size_t left;
	EqlList blocks;
	void *free_lists[EQL_HEAP_SMALL / 8 + 1];
} EqlHeap;

extern EqlHeap *eql_heap_create(EqlHost *host);
extern void eql_heap_destroy(EqlHeap *heap);

/* Fails if this many more bytes would take the heap past its limit. */
extern void eql_heap_check_limit(const EqlHeap *heap, size_t more);

extern void *eql_heap_take(EqlHeap *heap, size_t size) __attribute__((returns_nonnull));
extern void eql_heap_give_back(EqlHeap *heap, void *memory);

EQL_INLINE bool
eql_is_small(size_t size)
{
	return size != 0 && size <= EQL_HEAP_SMALL;
}

/* Not zeroed; aligned to 8 bytes. */
EQL_INLINE void *
eql_alloc(EqlHeap *heap, size_t size)
{
	if (eql_is_small(size))
	{
		/* NOLINTNEXTLINE(*.ArrayBound): the size is small */
		void **list = &heap->free_lists[(size + 7) / 8];
		void *memory = *list;

		if (EQL_LIKELY(memory != NULL))
		{
			*list = *(void **) memory;
			__builtin_prefetch(*list); /* after much freeing, a list is in no order */
			return memory;
		}
	}
	return eql_heap_take(heap, size);
}

EQL_INLINE void *
eql_alloc0(EqlHeap *heap, size_t size)
{
	return memset(eql_alloc(heap, size), 0, size);
}

/* The memory may be NULL. */
EQL_INLINE void
eql_free(EqlHeap *heap, void *memory, size_t size)
{
	if (memory == NULL)
		return;
	if (eql_is_small(size))
	{
		void **list = &heap->free_lists[(size + 7) / 8];

		*(void **) memory = *list;
		*list = memory;
	}
	else
		eql_heap_give_back(heap, memory);
}

extern void *eql_resize(EqlHeap *heap, void *memory, size_t old_size, size_t new_size);

/* Terminated copies. */
extern char *eql_copy_text(EqlHeap *heap, EqlText text);
extern char *eql_printf(EqlHeap *heap, const char *format, ...) EQL_PRINTF(2, 3);

#define EQL_NEW(heap, type) ((type *) eql_alloc0(heap, sizeof(type)))
#define EQL_NEW_ARRAY(heap, type, count)                                                           \
	((type *) eql_alloc0(heap, sizeof(type) * (size_t) (count)))

#endif
