/*
 * producer.h
 *	  Adding events to the journal.
 *
 * What a transaction appends counts if and only if it commits, savepoints and prepared
 * transactions included. Nothing here checks privileges.
 */
#ifndef EQL_PG_PRODUCER_H
#define EQL_PG_PRODUCER_H

#include "base/value.h"

/* Copies an event. In a restored or copied database, the first one starts the rules. */
extern void eql_append(const EqlStream *stream, const EqlDatum *event);

/*
 * The same for a change to a lookup table or the like, which is not worth starting the rules for:
 * they read the table when they start. So a restore may fire the triggers that call this.
 */
extern void eql_append_change(const EqlStream *stream, const EqlDatum *event);

/* Within eql_lookup_send_rows(): an event for only the rule that is being started or resumed. */
extern void eql_append_seed(const EqlStream *stream, const EqlDatum *event);

/* Whether this transaction has appended events. */
extern bool eql_has_unsent_events(void);

#endif
