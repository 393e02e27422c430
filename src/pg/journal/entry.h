/*
 * entry.h
 *	  What the journal holds. All of this is stored; docs/journal.md describes the format.
 *
 * A transaction's entries are its parts, numbered from 0, and all lie in one segment. Only the last
 * is written when the stamp is known, so the records have these keys:
 *
 *	 (EQL_KEY_PART, transaction, part)		  any part but the last
 *	 (stamp, 0, part)						  the last, of events; its subject is the transaction
 *	 (EQL_KEY_PREPARED, transaction, 0)		  it was prepared; the subject is its number of parts
 *	 (EQL_KEY_PREPARED, transaction, 1)		  ... and has since been given its last part
 *	 (stamp, lineage, a reading of the clock) events that a rule wrote
 */
#ifndef EQL_PG_ENTRY_H
#define EQL_PG_ENTRY_H

#include "base/chunk.h"
#include "pg/journal/position.h"

#define EQL_KEY_PART (-1)
#define EQL_KEY_PREPARED (-2)

typedef enum EqlEntryKind
{
	/* These hold a chunk. An event that sets a variable is its name and its value. */
	EQL_ENTRY_EVENTS = 0,
	EQL_ENTRY_VARIABLE = 1,
	EQL_ENTRY_SEED_EVENTS = 2, /* only for the rule of the next control record */
	EQL_ENTRY_SEED_VARIABLE = 3,

	/* These are control records, which hold an EqlControl. The subject is the rule's lineage. */
	EQL_ENTRY_START = 4, /* of the rule, or of a later version */
	EQL_ENTRY_RESUME = 5,
	EQL_ENTRY_PAUSE = 6,
	EQL_ENTRY_STOP = 7,
} EqlEntryKind;

typedef struct EqlControl
{
	int32 version;
	int32 team;  /* rules of one team run in one worker */
	int32 seeds; /* how many of the parts just before it are seeds */
	bool paused; /* from here on */
	bool warm;
	bool skip_backlog;
	bool unused;
} EqlControl;

EQL_INLINE bool
eql_is_control(EqlEntryKind kind)
{
	return kind >= EQL_ENTRY_START;
}

/* The writer's chunk as a bytea, in the current memory context. */
extern bytea *eql_chunk_to_bytea(EqlChunkWriter *writer);

/* For control.c. Both add to the current transaction, in a database that is active. */
extern void eql_produce(EqlEntryKind kind, const EqlStream *stream, const EqlDatum *event);
extern void eql_produce_control(EqlEntryKind kind, int32 lineage, EqlControl control);

/* Has the workers woken when the transaction ends, even if it adds nothing. */
extern void eql_produce_nothing(void);

/* Whether the transaction has called one of those three, which shows the database to be active. */
extern bool eql_is_producing(void);

#endif
