/*
 * alarm.h
 *	  The lives of a rule's alarms. They belong to the rule, not to a partition, so that they last
 *	  through a block's hours and can pass to the rule that replaces it.
 */
#ifndef EQL_ALARM_H
#define EQL_ALARM_H

#include "engine/operator.h"

/* These do nothing for a rule without alarms. */
extern void eql_alarms_transfer(EqlRule *rule, EqlArchive *archive);
extern void eql_alarms_inherit(EqlRule *rule, const EqlRule *from);
extern void eql_alarms_set(EqlRule *rule, const EqlText *keys, int count);

/* Resets the keys whose asset is known, and is not in the category. */
extern void eql_alarms_reset_departed(EqlRule *rule);

#endif
