/*
 * top.c
 *	  The top n groups of a sliding window, sent whole each time that they change.
 *
 * Every group that passes HAVING has a row. Those up to a cutoff, which leaves a small share of
 * them, are also in a sorted tree. So an event costs at most O(log groups), and more only if it
 * touches one of the first n. The cutoff never shows in a result.
 */
#include <stdlib.h>

#include "base/tree.h"
#include "engine/select/emit.h"

/* Raising the cutoff takes a pass over all rows, so each time the share doubles, up to an eighth.
 */
#define FIRST_SHARE_BITS 7
#define LAST_SHARE_BITS 3
#define SAMPLES 128

typedef struct EqlTop
{
	EqlEmitter *emitter;
	EqlRunner *runner;
	size_t offset;
	size_t limit;
	EqlTreeShape order;
	unsigned reads; /* by the rows, besides their groups */
	bool touched;   /* in this update */
} EqlTop;

typedef struct State
{
	EqlMap rows;
	EqlList list;
	EqlTree ranking;
	bool has_cutoff;
	int doublings;
	int64_t cutoff; /* the greatest prefix that is ranked */
	EqlRing shown;  /* the selected values last sent */
	int64_t variable_changes;
} State;

static int
compare(const void *emitter, EqlValue a, EqlValue b)
{
	const EqlKeptRow *left = a.pointer;
	const EqlKeptRow *right = b.pointer;
	int order = left == right ? 0 : eql_emitter_compare(emitter, left->row, right->row);

	return order ? order : (left > right) - (left < right);
}

/* An integer in the order of the rows, except that different ones may tie. */
static int64_t
prefix_of(const EqlTop *top, const EqlKeptRow *kept)
{
	int first = top->emitter->order_at;
	int64_t prefix = eql_sort_prefix(top->runner->rule->symbols, top->emitter->row.types[first],
									 kept->row[first]);

	return top->runner->query->order_by.items[0].descending ? ~prefix : prefix;
}

/* Ranks the row, or with a sign of -1 takes it out. Returns its rank, or SIZE_MAX. */
static size_t
rank_row(const EqlTop *top, State *state, EqlKeptRow *kept, int sign)
{
	EqlValue row[] = {{prefix_of(top, kept)}, {.pointer = kept}};

	if (state->has_cutoff && row[0].i > state->cutoff)
		return SIZE_MAX;
	return (sign > 0 ? eql_tree_add : eql_tree_remove)(top->runner->heap, &state->ranking,
													   &top->order, row);
}

/* How many rows are worth ranking. */
static size_t
wanted_ranks(const EqlTop *top, const State *state)
{
	return EQL_MAX(4 * EQL_MIN(top->limit, UINT32_MAX),
				   state->rows.count >> (FIRST_SHARE_BITS - state->doublings));
}

static void
lower_cutoff(const EqlTop *top, State *state)
{
	EqlTree *ranking = &state->ranking;

	state->has_cutoff = true;
	state->cutoff = eql_tree_at(ranking, &top->order, wanted_ranks(top, state))->i;
	for (const EqlValue *last;
		 (last = eql_tree_at(ranking, &top->order, ranking->count - 1))->i > state->cutoff;)
	{
		eql_tick(top->runner->rule->host);
		eql_tree_remove(top->runner->heap, ranking, &top->order, (EqlValue[]){last[0], last[1]});
	}
}

static int
compare_prefixes(const void *a, const void *b)
{
	int64_t left = *(const int64_t *) a, right = *(const int64_t *) b;

	return (left > right) - (left < right);
}

/* A prefix beyond the cutoff, up to which about as many more rows lie as are wanted. */
static int64_t
guess_cutoff(const EqlTop *top, const State *state)
{
	int64_t samples[SAMPLES];
	size_t stride = state->rows.count / SAMPLES + 1, seen = 0, count = 0;

	EQL_LIST_EACH(EqlKeptRow, kept, link, &state->list)
		if (prefix_of(top, kept) > state->cutoff && seen++ % stride == 0)
			samples[count++] = prefix_of(top, kept);
	qsort(samples, count, sizeof(int64_t), compare_prefixes);

	size_t at = wanted_ranks(top, state) / stride;

	return at < count ? samples[at] : INT64_MAX;
}

static void
raise_cutoff(const EqlTop *top, State *state)
{
	int64_t old = state->cutoff;

	state->doublings = EQL_MIN(state->doublings + 1, FIRST_SHARE_BITS - LAST_SHARE_BITS);
	state->cutoff = guess_cutoff(top, state);
	state->has_cutoff = state->cutoff < INT64_MAX;
	EQL_LIST_EACH(EqlKeptRow, kept, link, &state->list)
	{
		eql_tick(top->runner->rule->host);
		if (prefix_of(top, kept) > old)
			rank_row(top, state, kept, 1);
	}
}

void
eql_top_put(EqlTop *top, const EqlValue *identity, const EqlValue *row)
{
	const EqlEmitter *emitter = top->emitter;
	EqlHeap *heap = top->runner->heap;
	State *state = eql_state(top->runner, top->offset);
	EqlKeptRow *kept = eql_map_find(&state->rows, emitter->by_identity, identity);

	if (kept && row &&
		memcmp(kept->row, row, sizeof(EqlValue) * (size_t) emitter->identity_at) == 0)
		return;
	if (kept)
		top->touched |= rank_row(top, state, kept, -1) < top->limit;
	else if (row)
	{
		kept = eql_map_add(heap, &state->rows, emitter->by_identity, identity);
		eql_list_append(&state->list, &kept->link);
	}
	if (row)
	{
		eql_copy_values(kept->row, row, emitter->row.count);
		top->touched |= rank_row(top, state, kept, 1) < top->limit;
	}
	else if (kept)
	{
		eql_list_remove(&state->list, &kept->link);
		eql_map_remove(heap, &state->rows, emitter->by_identity, kept);
	}
}

static const EqlValue *
row_at(const EqlTop *top, const State *state, size_t rank)
{
	return ((const EqlKeptRow *) eql_tree_at(&state->ranking, &top->order, rank)[1].pointer)->row;
}

static bool
is_as_shown(const EqlTop *top, const State *state, size_t count)
{
	int width = top->emitter->order_at;
	bool same = count == state->shown.count;

	for (uint32_t rank = 0; same && rank < count; rank++)
		same = memcmp(row_at(top, state, rank), eql_ring_at(&state->shown, width, rank),
					  sizeof(EqlValue) * (size_t) width) == 0;
	return same;
}

void
eql_top_release(EqlTop *top)
{
	State *state = eql_state(top->runner, top->offset);

	while (state->has_cutoff && state->ranking.count < top->limit)
		raise_cutoff(top, state);
	if (state->ranking.count > 2 * wanted_ranks(top, state))
		lower_cutoff(top, state);

	size_t count = EQL_MIN(state->ranking.count, top->limit);
	int width = top->emitter->order_at;
	bool changed = top->touched && !is_as_shown(top, state, count);

	top->touched = false;
	if (!changed)
		return;
	state->shown.count = 0;
	for (size_t rank = 0; rank < count; rank++)
	{
		const EqlValue *row = row_at(top, state, rank);

		eql_copy_values(eql_ring_push(top->runner->heap, &state->shown, width), row, width);
		eql_emitter_pass(top->emitter, row);
	}
	eql_emitter_send_waiting(top->emitter, false);
}

bool
eql_top_is_stale(EqlTop *top)
{
	State *state = eql_state(top->runner, top->offset);
	int64_t seen = state->variable_changes;

	state->variable_changes = top->runner->rule->variable_changes;
	return (top->reads & (EQL_READS_CLOCK | EQL_READS_TABLE | EQL_READS_BOUNDS)) ||
		   ((top->reads & EQL_READS_VARIABLE) && seen != state->variable_changes);
}

static void
stop(void *context, void *state_)
{
	const EqlTop *top = context;
	State *state = state_;

	eql_tree_clear(top->runner->heap, &state->ranking, &top->order);
	eql_map_clear(top->runner->heap, &state->rows, top->emitter->by_identity);
	eql_ring_clear(top->runner->heap, &state->shown, top->emitter->order_at);
}

static bool
is_idle(void *context, const void *state)
{
	return ((const State *) state)->rows.count == 0;
}

static void
transfer(void *context, void *state_, EqlArchive *archive)
{
	const EqlTop *top = context;
	State *state = state_;

	eql_emitter_transfer_kept(top->emitter, &state->rows, &state->list, archive);
	if (eql_loading(archive))
		EQL_LIST_EACH(EqlKeptRow, kept, link, &state->list)
			rank_row(top, state, kept, 1);
	eql_transfer_rows(archive, top->runner->heap, &state->shown, top->emitter->row.types,
					  top->emitter->order_at);
	state->variable_changes =
		(int64_t) eql_transfer_count(archive, (size_t) state->variable_changes);
}

EqlTop *
eql_top_build(EqlEmitter *emitter)
{
	static const EqlPartMethods methods = {.stop = stop, .is_idle = is_idle, .transfer = transfer};
	EqlRunner *runner = emitter->runner;
	EqlTop *top = EQL_NEW(runner->heap, EqlTop);

	top->emitter = emitter;
	top->runner = runner;
	top->offset = eql_add_part(runner, &methods, top, sizeof(State));
	top->limit = (size_t) runner->query->limit;
	top->order = (EqlTreeShape){2, compare, emitter, true};
	top->reads = eql_output_reads(runner->query);
	return top;
}
