/*
 * status.h
 *	  How the rules, streams and workers of this database are doing, for the eql.* views.
 *
 * The figures are live where a worker runs; otherwise, as on a standby, they are those of the last
 * save. Results lie in the current memory context. Nothing here checks privileges.
 */
#ifndef EQL_PG_STATUS_H
#define EQL_PG_STATUS_H

#include "nodes/pg_list.h"

#include "base/value.h"

typedef struct EqlRuleStatus
{
	int32 lineage;
	const char *error; /* why it has failed, or NULL */
	int64 events_in;
	int64 rows_out;
	int64 state_bytes;
	EqlTime lag; /* how long the oldest event that it has yet to see has waited, at most */
} EqlRuleStatus;

typedef struct EqlStreamStatus
{
	int32 stream;
	int64 events;
	EqlTime last_arrival;
} EqlStreamStatus;

typedef struct EqlWorkerStatus
{
	int worker; /* from 0 */
	int pid;    /* 0 if it is not running */
	int rules;
	int64 bytes;
	EqlTime lag;
} EqlWorkerStatus;

/* A rule that no worker has reached yet is missing, and so is a stream that has had no event. */
extern List *eql_rule_statuses(void);
extern List *eql_stream_statuses(void);
extern List *eql_worker_statuses(void);

/* False on a standby, with eql.enabled off, and in a restored database that is not started. */
extern bool eql_rules_are_running(void);

#endif
