/*
 * tree.h
 *	  A sorted multiset of rows of values, in which the row of any rank is found in O(log n).
 *
 * It is a B+ tree that counts the rows below each child. A small tree is one sorted array. All
 * zeros is an empty tree, and an empty tree holds no memory.
 */
#ifndef EQL_TREE_H
#define EQL_TREE_H

#include "base/heap.h"

#define EQL_TREE_MAX_WIDTH 3

typedef struct EqlTreeShape
{
	int width;

	/*
	 * Rows sort by their first values, as integers. If there is this function, it orders those that
	 * tie by their second values; it is asked only about rows that are in the tree.
	 */
	int (*break_tie)(const void *context, EqlValue a, EqlValue b);
	const void *context;
	bool gives_ranks; /* on adding and removing, which takes longer */
} EqlTreeShape;

typedef struct EqlTreeNode
{
	uint32_t count;
	uint16_t capacity;
	uint16_t height;
	EqlValue rows[];
} EqlTreeNode;

typedef struct EqlTree
{
	EqlTreeNode *root;
	size_t count;
} EqlTree;

/* Both may return its rank, from 0. A row to remove is there; only what it sorts by is read. */
extern size_t eql_tree_add(EqlHeap *heap, EqlTree *tree, const EqlTreeShape *shape,
						   const EqlValue *row);
extern size_t eql_tree_remove(EqlHeap *heap, EqlTree *tree, const EqlTreeShape *shape,
							  const EqlValue *row);

extern const EqlValue *eql_tree_descend(const EqlTree *tree, int width, size_t rank);

EQL_INLINE const EqlValue *
eql_tree_at(const EqlTree *tree, const EqlTreeShape *shape, size_t rank)
{
	if (tree->root->height == 0)
		return tree->root->rows + rank * (size_t) shape->width;
	return eql_tree_descend(tree, shape->width, rank);
}

/* Prefetches the root. */
EQL_INLINE void
eql_tree_warm(const EqlTree *tree)
{
	if (tree->root)
		eql_prefetch(tree->root, sizeof(EqlValue) * (1 + EQL_MIN(tree->count, 64)));
}

extern void eql_tree_clear(EqlHeap *heap, EqlTree *tree, const EqlTreeShape *shape);

#endif
