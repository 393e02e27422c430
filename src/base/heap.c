/*
 * heap.c
 *	  The slow paths of the allocator: taking blocks from the host and giving them back.
 */
#include <stdarg.h>
#include <stdio.h>

#include "base/heap.h"

#define FIRST_BLOCK 2048
#define LARGEST_BLOCK ((size_t) 256 * 1024)

typedef struct Block
{
	EqlLink link;
	size_t size;
} Block;

static void *
allocate(EqlHost *host, void *old, size_t size)
{
	void *memory = size <= SIZE_MAX / 4 ? host->methods->allocate(host, old, size) : NULL;

	if (memory == NULL)
		eql_fail(host, EQL_ERROR_MEMORY, -1, "out of memory");
	return memory;
}

EqlHeap *
eql_heap_create(EqlHost *host)
{
	EqlHeap *heap = allocate(host, NULL, sizeof(EqlHeap));

	*heap = (EqlHeap){.host = host, .size = sizeof(EqlHeap)};
	return heap;
}

void
eql_heap_destroy(EqlHeap *heap)
{
	EqlHost *host = heap->host;

	EQL_LIST_EACH(Block, block, link, &heap->blocks)
		host->methods->release(host, block);
	host->methods->release(host, heap);
}

void
eql_heap_check_limit(const EqlHeap *heap, size_t more)
{
	if (heap->limit == 0 || heap->size + more <= heap->limit)
		return;
	eql_hint(heap->host, "Narrow the rule's windows, bound its patterns in time, or raise "
						 "eql.max_rule_memory.");
	eql_fail(heap->host, EQL_ERROR_MEMORY, -1, "rule needs more than its limit of %zu kB of memory",
			 heap->limit / 1024);
}

/* A new block, or the old one in another size. */
static void *
take_block(EqlHeap *heap, Block *old, size_t size)
{
	size_t old_size = old ? old->size : 0;

	size = EQL_MIN(size, SIZE_MAX / 2) + sizeof(Block);
	eql_heap_check_limit(heap, size - EQL_MIN(size, old_size));

	Block *block = allocate(heap->host, old, size);

	if (old_size > 0)
		eql_list_remove(&heap->blocks, &block->link);
	block->size = size;
	heap->size += size - old_size;
	eql_list_append(&heap->blocks, &block->link);
	return block + 1;
}

void *
eql_heap_take(EqlHeap *heap, size_t size)
{
	if (!eql_is_small(size))
		return take_block(heap, NULL, size);

	size = (size + 7) / 8 * 8;
	if (heap->left < size)
	{
		size_t block_size = EQL_MIN(EQL_MAX(heap->size / 16, FIRST_BLOCK), LARGEST_BLOCK) / 8 * 8;
		char *block = take_block(heap, NULL, block_size);

		if (heap->left > 0)
			eql_free(heap, heap->next, heap->left);
		heap->next = block;
		heap->left = block_size;
	}
	heap->next += size;
	heap->left -= size;
	return heap->next - size;
}

void
eql_heap_give_back(EqlHeap *heap, void *memory)
{
	Block *block = (Block *) memory - 1;

	eql_list_remove(&heap->blocks, &block->link);
	heap->size -= block->size;
	heap->host->methods->release(heap->host, block);
}

void *
eql_resize(EqlHeap *heap, void *memory, size_t old_size, size_t new_size)
{
	/* The host can move the pages of a large block instead of copying them. */
	if (memory && !eql_is_small(old_size) && !eql_is_small(new_size))
		return take_block(heap, (Block *) memory - 1, new_size);

	void *moved = eql_alloc(heap, new_size);

	if (memory)
		memcpy(moved, memory, EQL_MIN(old_size, new_size));
	eql_free(heap, memory, old_size);
	return moved;
}

char *
eql_copy_text(EqlHeap *heap, EqlText text)
{
	char *copy = eql_alloc(heap, text.length + 1);

	if (text.length > 0)
		memcpy(copy, text.bytes, text.length);
	copy[text.length] = '\0';
	return copy;
}

char *
eql_printf(EqlHeap *heap, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	size_t size = (size_t) vsnprintf(NULL, 0, format, arguments) + 1;
	va_end(arguments);

	char *string = eql_alloc(heap, size);

	va_start(arguments, format);
	(void) vsnprintf(string, size, format, arguments);
	va_end(arguments);
	return string;
}
