/*
 * window.c
 *	  Panes, expiry and the ends of batches.
 *
 * A sliding window by time has one queue of instants for all its panes, since entries leave in the
 * order they came. Its one timer stands at the oldest instant or, if the window is lazy, at the
 * newest, where it only frees the memory of a key that has gone quiet.
 */
#include "engine/select/window.h"

/* An instant: how many entries came then, and, if the window has keys, to which pane. */
enum
{
	TIME,
	COUNT,
	PANE
};

EQL_INLINE EqlPane *
pane_of(const EqlWindowRunner *window, const EqlWindowState *state, const EqlValue *instant)
{
	return window->shape.nkeys ? instant[PANE].pointer : state->panes.only;
}

EqlPane *
eql_window_add_pane(EqlWindowRunner *window, const EqlValue *key)
{
	EqlWindowState *state = eql_window_state(window);
	EqlPane *pane = eql_map_add(window->runner->heap, &state->panes, window->shape, key);

	eql_list_append(&state->list, &pane->link);
	return pane;
}

void
eql_window_drop_pane(EqlWindowRunner *window, EqlPane *pane)
{
	EqlWindowState *state = eql_window_state(window);

	if (window->plan.kind == EQL_WINDOW_SESSION)
		eql_timer_cancel(&pane->timer);
	eql_ring_clear(window->runner->heap, &pane->entries, window->width);
	eql_list_remove(&state->list, &pane->link);
	eql_map_remove(window->runner->heap, &state->panes, window->shape, pane);
}

static EqlValue *
add_instant(const EqlWindowRunner *window, EqlWindowState *state, EqlTime time, EqlPane *pane)
{
	EqlValue *instant =
		eql_ring_push(window->runner->heap, &state->instants, window->instant_width);

	instant[TIME].i = time;
	instant[COUNT].i = 1;
	if (window->shape.nkeys)
		instant[PANE].pointer = pane;
	return instant;
}

void
eql_window_note_instant(EqlWindowRunner *window, EqlPane *pane)
{
	EqlWindowState *state = eql_window_state(window);
	EqlTime now = window->runner->rule->now;

	if (state->instants.count > 0)
	{
		EqlValue *last = eql_ring_last(&state->instants, window->instant_width);

		if (last[TIME].i == now && pane_of(window, state, last) == pane)
		{
			last[COUNT].i++;
			return;
		}
	}
	add_instant(window, state, now, pane);
	if (window->is_lazy || !eql_timer_is_set(&state->timer))
		eql_timer_set(window->lane, &state->timer, now + window->plan.duration);
}

void
eql_window_forget_oldest(EqlWindowRunner *window)
{
	EqlRing *instants = &eql_window_state(window)->instants;

	if (--eql_ring_first(instants, window->instant_width)[COUNT].i == 0)
		eql_ring_pop(instants);
}

static void
expire_instant(EqlWindowRunner *window, EqlWindowState *state, const EqlValue *instant)
{
	EqlPane *pane = pane_of(window, state, instant);

	for (int64_t n = instant[COUNT].i; n > 0; n--)
	{
		if (window->methods->leave)
			window->methods->leave(window->context, eql_ring_first(&pane->entries, window->width));
		eql_ring_pop(&pane->entries);
		eql_tick(window->runner->rule->host);
	}
	if (pane->entries.count == 0)
		eql_window_drop_pane(window, pane);
	else
		eql_ring_trim(window->runner->heap, &pane->entries, window->width);
}

void
eql_window_expire(EqlWindowRunner *window, EqlTime by)
{
	EqlWindowState *state = eql_window_state(window);

	while (window->has_duration && state->instants.count > 0)
	{
		const EqlValue *oldest = eql_ring_first(&state->instants, window->instant_width);
		EqlTime due = oldest[TIME].i + window->plan.duration;

		if (due > by)
		{
			if (!window->is_lazy && (!eql_timer_is_set(&state->timer) || state->timer.due < due))
				eql_timer_set(window->lane, &state->timer, due);
			return;
		}
		expire_instant(window, state, oldest);
		eql_ring_pop(&state->instants);
		eql_ring_trim(window->runner->heap, &state->instants, window->instant_width);
	}
}

void
eql_window_await_batch(EqlWindowRunner *window)
{
	EqlWindowState *state = eql_window_state(window);
	EqlRule *rule = window->runner->rule;
	EqlSchedule schedule = window->plan.schedule;

	if (eql_timer_is_set(&state->timer))
		return;
	if (window->plan.from_first_event)
		schedule.offset = state->has_begun ? state->start : rule->now;
	state->has_begun = true;
	state->start = eql_schedule_last(&schedule, &rule->zone, rule->now);
	eql_timer_set(window->lane, &state->timer,
				  eql_schedule_next(&schedule, &rule->zone, rule->now));
}

void
eql_window_note_batch(EqlWindowRunner *window, EqlPane *pane)
{
	EqlTime now = window->runner->rule->now;

	if (pane->count == 1)
		pane->start = now;
	if (window->plan.kind == EQL_WINDOW_SESSION)
		eql_timer_set(window->lane, &pane->timer, now + window->plan.duration);
	else if (window->plan.schedule.period)
		eql_window_await_batch(window);
}

static void
fire(void *context, EqlTimer *timer)
{
	EqlWindowRunner *window = context;
	bool is_session = window->plan.kind == EQL_WINDOW_SESSION;

	eql_window_expire(window, window->runner->rule->now);
	window->methods->due(window->context, is_session ? EQL_CONTAINER(EqlPane, timer, timer) : NULL);
}

static bool
reads_clock(const EqlWindowRunner *window)
{
	return window->has_duration || window->plan.schedule.period;
}

static void
stop(void *context, void *state_)
{
	EqlWindowRunner *window = context;
	EqlWindowState *state = state_;

	EQL_LIST_EACH(EqlPane, pane, link, &state->list)
	{
		window->methods->free_pane(window->context, pane);
		eql_window_drop_pane(window, pane);
	}
	if (!reads_clock(window))
		return;
	eql_timer_cancel(&state->timer);
	eql_ring_clear(window->runner->heap, &state->instants, window->instant_width);
}

static bool
is_idle(void *context, const void *state_)
{
	const EqlWindowRunner *window = context;
	const EqlWindowState *state = state_;

	return state->list.first == NULL && !(window->plan.from_first_event && state->has_begun);
}

/* Entries [from, from + count) of a pane; when loading, that many new ones. */
static void
transfer_entries(EqlWindowRunner *window, EqlPane *pane, uint32_t from, uint32_t count,
				 EqlArchive *archive)
{
	for (uint32_t n = 0; n < count; n++)
	{
		EqlValue *entry = eql_loading(archive)
							  ? eql_ring_push(window->runner->heap, &pane->entries, window->width)
							  : eql_ring_at(&pane->entries, window->width, from + n);

		window->methods->transfer_entry(window->context, entry, archive);
	}
}

static void
transfer_pane(void *context, void *entry, EqlArchive *archive)
{
	EqlWindowRunner *window = context;
	EqlPane *pane = entry;
	int64_t most = EQL_MIN(window->plan.length, EQL_MAX_TALLY);
	int64_t count = pane->entries.count;

	if (window->plan.kind != EQL_WINDOW_SLIDING)
	{
		count = pane->count = eql_transfer_int(archive, pane->count, 1, most - 1);
		pane->start = eql_transfer_instant(archive, pane->start);
		if (window->plan.kind == EQL_WINDOW_SESSION)
			eql_transfer_timer(archive, window->lane, &pane->timer);
		if (window->methods->transfer_pane)
			window->methods->transfer_pane(window->context, pane, archive);
	}
	else if (window->has_duration)
	{
		pane->count = 0; /* counts the entries that transfer_instants() has passed */
		return;
	}
	else
		count = eql_transfer_int(archive, count, 1, most);
	EQL_ARCHIVE_CHECK(archive, count <= UINT32_MAX || window->width == 0);
	transfer_entries(window, pane, 0, window->width ? (uint32_t) count : 0, archive);
}

/* The entries go in the order they came, so that loading adds them to aggregates in that order. */
static void
transfer_instants(EqlWindowRunner *window, EqlWindowState *state, EqlArchive *archive)
{
	size_t count = eql_transfer_count(archive, state->instants.count);
	EqlValue *key = window->key.values;
	EqlTime time = 0;

	for (size_t n = 0; n < count; n++)
	{
		EqlValue *instant = eql_loading(archive) ? add_instant(window, state, 0, NULL)
												 : eql_ring_at(&state->instants,
															   window->instant_width, (uint32_t) n);

		time += eql_transfer_int(archive, instant[TIME].i - time, n ? 0 : -EQL_MAX_TIME,
								 EQL_MAX_TIME - time);
		if (!eql_loading(archive))
			eql_copy_values(key, eql_map_key(window->shape, pane_of(window, state, instant)),
							window->shape.nkeys);
		eql_transfer_values(archive, window->key.types, key, window->shape.nkeys);

		EqlPane *pane = eql_map_find(&state->panes, window->shape, key);

		EQL_ARCHIVE_CHECK(archive, pane != NULL);
		instant[TIME].i = time;
		instant[COUNT].i = eql_transfer_int(archive, instant[COUNT].i, 1, INT32_MAX);
		if (window->shape.nkeys)
			instant[PANE].pointer = pane;
		transfer_entries(window, pane, (uint32_t) pane->count, (uint32_t) instant[COUNT].i,
						 archive);
		pane->count += instant[COUNT].i;
		EQL_ARCHIVE_CHECK(archive, pane->count <= window->plan.length);
	}
}

static void
transfer(void *context, void *state_, EqlArchive *archive)
{
	EqlWindowRunner *window = context;
	EqlWindowState *state = state_;
	EqlKeyed keyed = {window->runner->heap, window->shape, window->key.types, transfer_pane,
					  window};

	eql_transfer_keyed(archive, &keyed, &state->panes, &state->list);
	if (!reads_clock(window))
		return;
	eql_transfer_timer(archive, window->lane, &state->timer);
	if (window->has_duration)
		transfer_instants(window, state, archive);
	else
	{
		state->has_begun = eql_transfer_bool(archive, state->has_begun);
		state->start = eql_transfer_instant(archive, state->start);
	}
}

void
eql_pane_warm(void *context, const void *pane, int depth)
{
	const EqlWindowRunner *window = context;

	eql_ring_warm(&((const EqlPane *) pane)->entries, window->width);
}

static void
warm(void *context, const void *state_, int depth)
{
	EqlWindowRunner *window = context;
	const EqlWindowState *state = state_;

	if (window->shape.nkeys > 0 || state->panes.only == NULL)
		return;
	if (depth > 0)
		eql_pane_warm(window, state->panes.only, 0);
	else
		__builtin_prefetch(&((const EqlPane *) state->panes.only)->entries);
	if (depth == 0 && window->has_duration)
		eql_ring_warm(&state->instants, window->instant_width);
}

void
eql_window_build(EqlWindowRunner *window)
{
	static const EqlPartMethods methods = {
		.stop = stop, .is_idle = is_idle, .transfer = transfer, .warm = warm};
	bool slides = window->plan.kind == EQL_WINDOW_SLIDING;
	size_t pane_size = sizeof(EqlPane);

	window->has_duration = slides && window->plan.duration;
	if (window->plan.length == 0)
		window->plan.length = INT64_MAX;
	if (window->plan.kind != EQL_WINDOW_SESSION)
		pane_size =
			slides && !window->has_duration ? offsetof(EqlPane, count) : offsetof(EqlPane, timer);
	window->shape = (EqlMapShape){window->key.count, pane_size + window->pane_extra};
	window->instant_width = window->key.count ? PANE + 1 : PANE;
	if (reads_clock(window) || window->plan.kind == EQL_WINDOW_SESSION)
		window->lane =
			eql_lane(window->runner, slides ? EQL_PHASE_EXPIRY : EQL_PHASE_BATCH, fire, window);
	window->offset = eql_add_part(window->runner, &methods, window,
								  reads_clock(window) ? sizeof(EqlWindowState)
													  : offsetof(EqlWindowState, timer));
}
