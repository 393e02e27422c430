/*
 * select.h
 *	  What a query does with its matches: the window, the groups, and when rows are emitted.
 *
 * Of each event the window keeps an entry with only what is needed later: its group, the values
 * for prev(), what a later row reads of it ("held"), its time, and its aggregates' arguments.
 */
#ifndef EQL_SELECT_H
#define EQL_SELECT_H

#include "engine/select/emit.h"
#include "engine/select/groups.h"
#include "engine/select/window.h"

typedef struct EqlSelectState
{
	EqlGroups groups;
	EqlTime start; /* without a window: of the first event */
	EqlTimer snapshot;
} EqlSelectState;

typedef struct EqlSelect EqlSelect;

/* A matcher that keeps the entries itself, as they leave in no order: the join. */
typedef struct EqlKeeper
{
	/* Calls eql_select_show() for each entry, as things stand just before this instant's expiries.
	 */
	void (*show_all)(void *context);
	bool (*is_empty)(void *context);
	void *context;
} EqlKeeper;

struct EqlSelect
{
	EqlRunner *runner;
	EqlWindowRunner *window; /* NULL if nothing needs one */
	EqlGrouping *grouping;   /* likewise */
	size_t offset;           /* of the state, if there is a grouping */
	const EqlCode *where;
	EqlTuple previous;
	EqlTuple held;

	/* An entry. Its group comes first, and is NULL if the event failed "where". */
	int previous_at;
	int held_at;
	int time_at; /* or -1 */
	int args_at; /* or 0, where events never leave */
	int width;
	EqlValue *scratch; /* the entry of an event that is not kept */

	bool shows_arrivals; /* a row for each event, as it comes */
	bool shows_changes;  /* a row for each group that an update changes */
	bool groups_by_pane;
	EqlLane *snapshot_lane;
	EqlKeeper keeper;

	EqlPane *pane; /* of the event that a row is about, with its place there */
	uint32_t position;
	EQL_VECTOR(EqlGroup *) changed; /* in this update */
	EQL_VECTOR(EqlGroup *) loaded;  /* while loading, by ordinal */
	EqlEmitter emitter;
};

/* Makes the runner's matches go to a new select. */
extern void eql_build_select(EqlRunner *runner);

/* For a query that matches each event of source 0: takes them, by the quickest way that there is.
 */
extern void eql_select_listen(EqlRunner *runner);

typedef struct EqlBounds
{
	EqlTime start;
	EqlTime end;
} EqlBounds;

/* Of the batch, period or window that the current row is about. */
extern EqlBounds eql_select_bounds(const EqlSelect *select);

/* For a keeper. Adding fills in an entry for the match in the frame. */
extern void eql_select_add(EqlSelect *select, EqlValue *entry);
extern void eql_select_remove(void *select, EqlValue *entry);
extern void eql_select_show(EqlSelect *select, const EqlValue *entry);
extern void eql_select_end_update(EqlSelect *select);
extern void eql_select_transfer_entry(void *select, EqlValue *entry, EqlArchive *archive);

/* For select_build.c. */
extern const EqlPartMethods eql_select_part_methods;
extern void eql_select_arrive(void *select);
extern EqlReceive eql_select_receiver(const EqlSelect *select);
extern int eql_select_receive_run(void *select, const EqlValue *events, int count);
extern void eql_select_due(void *select, EqlPane *pane);
extern void eql_select_snapshot(void *select, EqlTimer *timer);
extern void eql_select_free_pane(void *select, EqlPane *pane);
extern void eql_select_transfer_pane(void *select, EqlPane *pane, EqlArchive *archive);

EQL_INLINE EqlSelectState *
eql_select_state(const EqlSelect *select)
{
	return eql_state(select->runner, select->offset);
}

/* Whether it matters at once that a group has lost its last event. */
EQL_INLINE bool
eql_shows_emptied(const EqlSelect *select)
{
	return select->shows_changes || select->emitter.retracts;
}

/* The groups that the current pane's events are in. */
EQL_INLINE EqlGroups *
eql_select_groups(const EqlSelect *select)
{
	if (select->groups_by_pane)
		return eql_pane_extra(select->window, select->pane);
	return &eql_select_state(select)->groups;
}

#endif
