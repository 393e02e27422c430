/*
 * announce.h
 *	  Notifications and log lines that wait for their transaction to commit.
 */
#ifndef EQL_RESULTS_ANNOUNCE_H
#define EQL_RESULTS_ANNOUNCE_H

#include "utils/jsonb.h"

#include "pg/catalog/definition.h"
#include "pg/results/buffer.h"

/*
 * The JSON object that announces a row, without its data if that would not fit in a NOTIFY. A row
 * that is in no result table has a seq of 0, and is given one.
 */
extern char *eql_notification(const char *rule, int64 seq, EqlTime at, Jsonb *data);

static inline bool
eql_is_announced(const EqlDefinition *definition, const EqlOutput *output, EqlText channel)
{
	return definition->notify != NULL || channel.length > 0 || output->logged;
}

/* These queue copies, for eql_announce(). */
extern void eql_queue_notification(const char *channel, const char *payload);
extern void eql_announce_row(const EqlDefinition *definition, const EqlOutput *output,
							 const EqlHeldRow *row);

#endif
