/*
 * alarms.h
 *	  The record of alarms. The engine decides when a key is raised and cleared.
 */
#ifndef EQL_RESULTS_ALARMS_H
#define EQL_RESULTS_ALARMS_H

#include "pg/catalog/definition.h"
#include "pg/results/buffer.h"

/* Records an alarm's rows (EqlHeldRow) and queues their announcements, within eql_enter_role(). */
extern void eql_alarms_record(const EqlDefinition *definition, const EqlList *rows);

/* See eql_writer_alarm_event(). */
extern bool eql_alarm_event(EqlText name, EqlText priority, const EqlRow *row, EqlDatum *event);

/* Tells a rule that starts afresh which keys are on record as active, so that they can clear. */
extern void eql_alarms_restore(const EqlDefinition *definition, EqlRule *rule);

/* Deletes the alarms that were cleared before an instant. */
extern void eql_alarms_expire(const EqlDefinition *definition, EqlTime before);

/* For a rule that ends: clears its active alarms, which nothing else would, or deletes them all. */
extern void eql_alarms_end(const EqlDefinition *definition, bool drop);

#endif
