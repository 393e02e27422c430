/*
 * announce.h
 *	  Notifications and log lines that wait for their transaction to commit.
 */
#ifndef EQL_RESULTS_ANNOUNCE_H
#define EQL_RESULTS_ANNOUNCE_H

#include "utils/jsonb.h"

#include "base/value.h"

/* The JSON object that announces a row, without its data if that would not fit in a NOTIFY. */
extern char *eql_notification(const char *rule, int64 seq, EqlTime at, Jsonb *data);

/* A seq for a row that is announced but not kept in a result table. */
extern int64 eql_next_notification_seq(void);

/* These copy their arguments, for eql_announce(). */
extern void eql_queue_notification(const char *channel, const char *payload);
extern void eql_queue_log_line(const char *line);

#endif
