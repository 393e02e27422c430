/*
 * block.h
 *	  A block's partitions: starting, finding, entering and freeing them.
 */
#ifndef EQL_BLOCK_H
#define EQL_BLOCK_H

#include "engine/port.h"

typedef struct EqlPart
{
	const EqlPartMethods *methods;
	void *context;
	EqlRunner *runner;
	size_t offset;
} EqlPart;

typedef struct EqlBlockRunner
{
	EqlRule *rule;
	const EqlBlock *plan;
	EqlMapShape shape;
	EqlMap partitions;
	EqlList list; /* of the partitions, oldest first */
	EQL_VECTOR(EqlPart) parts;
	bool frees_idle;
	bool is_open; /* started, and within its hours; only then do partitions hold anything */
	EqlLane *hours_lane;
	EqlTimer hours_timer;
} EqlBlockRunner;

/* Builds the block's queries. */
extern void eql_block_build(EqlRule *rule, EqlBlockRunner *block, const EqlBlock *plan);
extern void eql_block_begin(EqlBlockRunner *block);
extern void eql_block_transfer(EqlBlockRunner *block, EqlArchive *archive);

/* A key with a NULL in it is ignored. */
extern void eql_block_add_partition(EqlBlockRunner *block, const EqlValue *key);
extern void eql_block_drop_partition(EqlBlockRunner *block, const EqlValue *key);

/* Drops those whose key is not in this table of the rule's. */
extern void eql_block_keep_partitions(EqlBlockRunner *block, int table);

extern void eql_deliver_to_partitions(EqlPort *port, const EqlValue *event, uint64_t passed);

/* "passed" has the sources whose early tests the event passed. */
EQL_INLINE void
eql_deliver(EqlPort *port, const EqlValue *event, uint64_t passed)
{
	if (port->is_direct)
		port->receive(port->context, event, passed);
	else
		eql_deliver_to_partitions(port, event, passed);
}

/* The same for a row that another query of the rule is emitting. */
extern void eql_deliver_within(EqlPort *port, const EqlValue *event, const EqlRunner *writer);

/* Warms the parts that a port's events go to. */
extern void eql_partition_warm(void *port, const void *partition, int depth);

/* Fires a timer that is due, in its partition. */
extern void eql_fire(EqlTimer *timer);

/* If the port's events need nothing but its receiver, enters the one partition and notes that. */
extern void eql_enter_directly(EqlPort *port);

/* In query.c. With no query, the runner only has a frame. */
extern EqlRunner *eql_runner_create(EqlRule *rule, EqlBlockRunner *block, const EqlQuery *query);

#endif
