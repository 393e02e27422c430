/*
 * alarms.h
 *	  The record of alarms. The engine decides when a key is raised and cleared.
 */
#ifndef EQL_RESULTS_ALARMS_H
#define EQL_RESULTS_ALARMS_H

#include "pg/catalog/definition.h"
#include "pg/results/buffer.h"

/* In SQL over eql.alarm_log: the data of a notification. */
#define EQL_DESCRIBE_ALARM(change, value)                                                          \
	"jsonb_build_object('id', id, 'key', key, 'change', '" change "', 'priority', priority,"       \
	" 'message', message, 'value', " value ")"

/* Records an alarm's rows (EqlHeldRow) and queues their announcements. */
extern void eql_alarms_record(const EqlDefinition *definition, const EqlList *rows);

/* See eql_writer_alarm_event(). */
extern bool eql_alarm_event(EqlText name, EqlText priority, const EqlRow *row, EqlDatum *event);

/* Tells a rule that starts afresh which keys are on record as active, so that they can clear. */
extern void eql_alarms_restore(const EqlDefinition *definition, EqlRule *rule);

/* Deletes the alarms that were cleared before an instant, up to a limit; returns how many. */
extern int eql_alarms_expire(const EqlDefinition *definition, EqlTime before, int limit);

/* For a rule that ends: clears its active alarms, or deletes them all. */
extern void eql_alarms_end(const EqlDefinition *definition, bool drop);

extern void eql_alarms_hand_over(Oid role, Oid heir);

#endif
