/*
 * window.h
 *	  The four kinds of window, over entries that mean nothing to them.
 *
 * A window has a pane for each of its keys, or just one. An entry is a row of values, chosen by the
 * window's owner; a batch may keep none and only count. Arrival times are kept apart from the
 * entries and once for each instant, since the events of a transaction share theirs.
 */
#ifndef EQL_WINDOW_H
#define EQL_WINDOW_H

#include "engine/operator.h"

/* Exists while it has an event. The owner's own part of it follows. */
typedef struct EqlPane
{
	EqlLink link;
	EqlRing entries;

	/* Only a batch has these, and only a session its timer. */
	int64_t count;
	EqlTime start;
	EqlTimer timer;
} EqlPane;

typedef struct EqlWindowState
{
	EqlMap panes;
	EqlList list; /* of the panes, oldest first */

	/* Only a window that reads the clock has these. */
	EqlTimer timer;
	EqlRing instants; /* sliding */
	EqlTime start;    /* of the current batch; see also from_first_event */
	bool has_begun;
} EqlWindowState;

typedef struct EqlWindowMethods
{
	/* An entry leaves a sliding window. May be NULL. */
	void (*leave)(void *context, EqlValue *entry);

	/* Entries have expired, or a batch is over: all panes' or, in a session, this one's. */
	void (*due)(void *context, EqlPane *pane);

	/* The partition is stopping: frees what the pane and its entries refer to. */
	void (*free_pane)(void *context, EqlPane *pane);

	/* When loading, the entry is for this to fill in. */
	void (*transfer_entry)(void *context, EqlValue *entry, EqlArchive *archive);

	/* The owner's part of a batch's pane, before its entries. May be NULL. */
	void (*transfer_pane)(void *context, EqlPane *pane, EqlArchive *archive);
} EqlWindowMethods;

typedef struct EqlWindowRunner
{
	/* The owner sets these, then calls eql_window_build(). */
	EqlRunner *runner;
	EqlWindow plan;
	EqlTuple key;
	const EqlWindowMethods *methods;
	void *context;
	int width;         /* of an entry; 0 if none is kept */
	size_t pane_extra; /* bytes for the owner */
	bool is_lazy; /* expiry gives no row, so it may wait for the owner's next eql_window_expire() */

	size_t offset;
	EqlMapShape shape;
	bool has_duration; /* sliding, by time */
	int instant_width;
	EqlLane *lane;
} EqlWindowRunner;

/* Adds the window's part. */
extern void eql_window_build(EqlWindowRunner *window);

EQL_INLINE EqlWindowState *
eql_window_state(const EqlWindowRunner *window)
{
	return eql_state(window->runner, window->offset);
}

EQL_INLINE void *
eql_pane_extra(const EqlWindowRunner *window, EqlPane *pane)
{
	return (char *) pane + window->shape.entry_size - window->pane_extra;
}

extern EqlPane *eql_window_add_pane(EqlWindowRunner *window, const EqlValue *key);
extern void eql_window_drop_pane(EqlWindowRunner *window, EqlPane *pane);
extern void eql_window_note_instant(EqlWindowRunner *window, EqlPane *pane);
extern void eql_window_forget_oldest(EqlWindowRunner *window);
extern void eql_window_note_batch(EqlWindowRunner *window, EqlPane *pane);

extern void eql_pane_warm(void *window, const void *pane, int depth);

/* Lets go of the entries that are due to leave by this time. */
extern void eql_window_expire(EqlWindowRunner *window, EqlTime by);

/* Sees to it that the current batch on the schedule ends, even if it stays empty. */
extern void eql_window_await_batch(EqlWindowRunner *window);

/* The pane of the event in the frame. */
EQL_INLINE EqlPane *
eql_window_pane(EqlWindowRunner *window)
{
	const EqlValue *key = eql_tuple_run(&window->key, &window->runner->frame);
	EqlPane *pane = eql_map_find(&eql_window_state(window)->panes, window->shape, key);

	return EQL_LIKELY(pane != NULL) ? pane : eql_window_add_pane(window, key);
}

/* Takes an event into its pane, pushing out another if need be. Returns its entry, if it has one.
 */
EQL_INLINE EqlValue *
eql_window_admit(EqlWindowRunner *window, EqlPane *pane)
{
	if (window->plan.kind != EQL_WINDOW_SLIDING)
	{
		if (pane->count++ == 0 || window->plan.kind == EQL_WINDOW_SESSION)
			eql_window_note_batch(window, pane);
		if (window->width == 0)
			return NULL;
	}
	else if (pane->entries.count == window->plan.length)
	{
		if (window->methods->leave)
			window->methods->leave(window->context, eql_ring_first(&pane->entries, window->width));
		eql_ring_pop(&pane->entries);
		if (window->has_duration)
			eql_window_forget_oldest(window);
	}
	if (window->has_duration)
		eql_window_note_instant(window, pane);
	if (pane->entries.count == pane->entries.capacity)
		eql_ring_grow(window->runner->heap, &pane->entries, window->width, window->plan.length);
	return eql_ring_push(window->runner->heap, &pane->entries, window->width);
}

/* Whether the event just admitted has completed a batch by length. */
EQL_INLINE bool
eql_window_is_full(const EqlWindowRunner *window, const EqlPane *pane)
{
	return window->plan.kind == EQL_WINDOW_BATCH && pane->count == window->plan.length;
}

#endif
