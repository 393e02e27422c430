/*
 * tree.c
 *	  The counted B+ tree.
 *
 * Leaves and inner nodes are both sorted arrays. A row of an inner node is a branch: what the first
 * row below a child sorts by, the child, and the number of rows below it. A node splits when full
 * and is freed when empty. Half-empty neighbours are not merged, as a sliding window soon refills
 * or drains them.
 */
#include "base/tree.h"

#define FIRST_CAPACITY 4
#define CAPACITY 64

enum
{
	FIRST,
	SECOND,
	CHILD,
	SIZE,
	BRANCH_WIDTH
};

EQL_INLINE int
row_width(const EqlTreeShape *shape, int height)
{
	return height ? BRANCH_WIDTH : shape->width;
}

static size_t
node_size(const EqlTreeShape *shape, int height, int capacity)
{
	return sizeof(EqlTreeNode) + sizeof(EqlValue) * (size_t) (capacity * row_width(shape, height));
}

static EqlTreeNode *
new_node(EqlHeap *heap, const EqlTreeShape *shape, int height, int capacity)
{
	EqlTreeNode *node = eql_alloc(heap, node_size(shape, height, capacity));

	*node = (EqlTreeNode){.capacity = (uint16_t) capacity, .height = (uint16_t) height};
	return node;
}

static void
free_node(EqlHeap *heap, const EqlTreeShape *shape, EqlTreeNode *node)
{
	eql_free(heap, node, node_size(shape, node->height, node->capacity));
}

/* How many of the node's rows are not greater than this one. */
EQL_INLINE uint32_t
rank_in(const EqlTreeNode *node, const EqlTreeShape *shape, size_t width, const EqlValue *row)
{
	int64_t key = row[FIRST].i;
	uint32_t low = 0;

	/* Count by eights, then within one: no load waits for another, and no branch is a guess. */
	for (uint32_t i = 7; i < node->count; i += 8)
		low += node->rows[i * width].i <= key ? 8 : 0;

	uint32_t high = low;

	for (uint32_t i = low; i < low + 7; i++)
		high += (i < node->count) & (node->rows[(i < node->count ? i : 0) * width].i <= key);
	if (shape->break_tie == NULL)
		return high;
	for (low = high; low > 0 && node->rows[(low - 1) * width].i == key;)
		low--;
	while (low < high)
	{
		uint32_t middle = (low + high) / 2;

		if (shape->break_tie(shape->context, node->rows[middle * width + SECOND], row[SECOND]) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return high;
}

/* The branch under which the row belongs. Adds the rows before that branch to *rank. */
static EqlValue *
branch_for(EqlTreeNode *node, const EqlTreeShape *shape, const EqlValue *row, size_t *rank)
{
	uint32_t through = rank_in(node, shape, BRANCH_WIDTH, row);
	size_t before = through - (through > 0);

	for (size_t i = 0; shape->gives_ranks && i < before; i++)
		*rank += (size_t) node->rows[i * BRANCH_WIDTH + SIZE].i;
	return node->rows + before * BRANCH_WIDTH;
}

static void
note_first_row(const EqlTreeShape *shape, EqlValue *branch, const EqlTreeNode *child)
{
	branch[FIRST] = child->rows[FIRST];
	branch[SECOND] = child->rows[shape->break_tie ? SECOND : FIRST];
}

static void
describe(const EqlTreeShape *shape, EqlValue *branch, EqlTreeNode *child)
{
	note_first_row(shape, branch, child);
	branch[CHILD].pointer = child;
	branch[SIZE].i = child->height ? 0 : child->count;
	for (size_t i = 0; child->height && i < child->count; i++)
		branch[SIZE].i += child->rows[i * BRANCH_WIDTH + SIZE].i;
}

/* Puts a row at this place. If the node has to split, returns its new right neighbour. */
EQL_INLINE EqlTreeNode *
put_row(EqlHeap *heap, const EqlTreeShape *shape, EqlTreeNode *node, size_t width, uint32_t at,
		const EqlValue *row)
{
	EqlTreeNode *right = NULL;

	if (EQL_UNLIKELY(node->count == CAPACITY))
	{
		right = new_node(heap, shape, node->height, CAPACITY);
		node->count = right->count = CAPACITY / 2;
		memcpy(right->rows, node->rows + node->count * width,
			   right->count * width * sizeof(EqlValue));
		if (at > node->count)
		{
			at -= node->count;
			node = right;
		}
	}

	EqlValue *place = node->rows + at * width;

	memmove(place + width, place, (node->count++ - at) * width * sizeof(EqlValue));
	for (size_t i = 0; i < width; i++)
		place[i] = row[i];
	return right;
}

EQL_INLINE void
take_row(EqlTreeNode *node, size_t width, uint32_t at)
{
	EqlValue *place = node->rows + at * width;

	memmove(place, place + width, (--node->count - at) * width * sizeof(EqlValue));
}

static EqlTreeNode *
add_below(EqlHeap *heap, const EqlTreeShape *shape, EqlTreeNode *node, const EqlValue *row,
		  size_t *rank)
{
	if (node->height == 0)
	{
		size_t width = (size_t) shape->width;
		uint32_t at = width == 1 ? rank_in(node, shape, 1, row) : rank_in(node, shape, width, row);

		*rank += at;
		return width == 1 ? put_row(heap, shape, node, 1, at, row)
						  : put_row(heap, shape, node, width, at, row);
	}

	EqlValue *branch = branch_for(node, shape, row, rank);
	EqlTreeNode *child = branch[CHILD].pointer;
	EqlTreeNode *right = add_below(heap, shape, child, row, rank);
	EqlValue added[BRANCH_WIDTH];

	note_first_row(shape, branch, child);
	branch[SIZE].i++;
	if (right == NULL)
		return NULL;
	describe(shape, added, right);
	branch[SIZE].i -= added[SIZE].i;
	return put_row(heap, shape, node, BRANCH_WIDTH,
				   (uint32_t) ((branch - node->rows) / BRANCH_WIDTH) + 1, added);
}

size_t
eql_tree_add(EqlHeap *heap, EqlTree *tree, const EqlTreeShape *shape, const EqlValue *row)
{
	EqlTreeNode *root = tree->root;
	size_t rank = 0;

	if (root == NULL)
		root = tree->root = new_node(heap, shape, 0, FIRST_CAPACITY);
	else if (root->count == root->capacity && root->capacity < CAPACITY)
	{
		root = tree->root = eql_resize(heap, root, node_size(shape, 0, root->capacity),
									   node_size(shape, 0, root->capacity * 4));
		root->capacity *= 4;
	}

	EqlTreeNode *right = add_below(heap, shape, root, row, &rank);

	if (right)
	{
		tree->root = new_node(heap, shape, root->height + 1, CAPACITY);
		tree->root->count = 2;
		describe(shape, tree->root->rows, root);
		describe(shape, tree->root->rows + BRANCH_WIDTH, right);
	}
	tree->count++;
	return rank;
}

static size_t
remove_below(EqlHeap *heap, const EqlTreeShape *shape, EqlTreeNode *node, const EqlValue *row)
{
	size_t rank = 0;

	if (node->height == 0)
	{
		size_t width = (size_t) shape->width;

		rank = (width == 1 ? rank_in(node, shape, 1, row) : rank_in(node, shape, width, row)) - 1;
		take_row(node, width, (uint32_t) rank);
		return rank;
	}

	EqlValue *branch = branch_for(node, shape, row, &rank);
	EqlTreeNode *child = branch[CHILD].pointer;

	rank += remove_below(heap, shape, child, row);
	if (--branch[SIZE].i > 0)
		note_first_row(shape, branch, child);
	else
	{
		free_node(heap, shape, child);
		take_row(node, BRANCH_WIDTH, (uint32_t) ((branch - node->rows) / BRANCH_WIDTH));
	}
	return rank;
}

size_t
eql_tree_remove(EqlHeap *heap, EqlTree *tree, const EqlTreeShape *shape, const EqlValue *row)
{
	size_t rank = remove_below(heap, shape, tree->root, row);

	while (tree->root->height > 0 && tree->root->count == 1)
	{
		EqlTreeNode *root = tree->root;

		tree->root = root->rows[CHILD].pointer;
		free_node(heap, shape, root);
	}
	if (--tree->count == 0)
		eql_tree_clear(heap, tree, shape);
	return rank;
}

const EqlValue *
eql_tree_descend(const EqlTree *tree, int width, size_t rank)
{
	const EqlTreeNode *node = tree->root;

	for (size_t count = tree->count; node->height > 0;)
	{
		/* From the nearer end. */
		bool backwards = rank >= count / 2;
		ptrdiff_t step = backwards ? -BRANCH_WIDTH : BRANCH_WIDTH;
		const EqlValue *branch =
			node->rows + (backwards ? node->count - 1 : 0) * (size_t) BRANCH_WIDTH;
		size_t left = backwards ? count - 1 - rank : rank;

		for (; left >= (size_t) branch[SIZE].i; branch += step)
			left -= (size_t) branch[SIZE].i;
		count = (size_t) branch[SIZE].i;
		rank = backwards ? count - 1 - left : left;
		node = branch[CHILD].pointer;
	}
	return node->rows + rank * (size_t) width;
}

static void
free_below(EqlHeap *heap, const EqlTreeShape *shape, EqlTreeNode *node)
{
	for (size_t i = 0; node->height && i < node->count; i++)
		free_below(heap, shape, node->rows[i * BRANCH_WIDTH + CHILD].pointer);
	free_node(heap, shape, node);
}

void
eql_tree_clear(EqlHeap *heap, EqlTree *tree, const EqlTreeShape *shape)
{
	if (tree->root)
		free_below(heap, shape, tree->root);
	*tree = (EqlTree){};
}
