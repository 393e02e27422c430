/*
 * port.h
 *	  Where the events of one stream enter one query.
 *
 * Each filter is in two parts. What depends only on the event and on variables is tested early, a
 * column at a time, or answered by the router's indexes. The rest is tested late, as the event is
 * delivered, since it may depend on what the events before it did.
 */
#ifndef EQL_PORT_H
#define EQL_PORT_H

#include "engine/operator.h"

typedef struct EqlPort EqlPort;

/* The last events that the router's index found for a filter; see route/router.h. */
typedef struct EqlHits
{
	uint64_t slice;
	int first;
	int last;
} EqlHits;

typedef struct EqlFilter
{
	EqlPort *port;
	int source;
	EQL_VECTOR(struct EqlTest) tests; /* the early part, cheapest first */
	const EqlCode *late;
	const struct EqlTest *indexed; /* the test that the router answers, or NULL */
	EqlHits hits;
} EqlFilter;

struct EqlPort
{
	EqlRunner *runner;
	struct EqlBlockRunner *block;
	int number; /* in the rule */
	EqlLayout *layout;
	EqlReceive receive;
	EqlReceiveRun receive_run; /* may be NULL */
	void *context;
	const EqlCode *store; /* if all that the query does is this; see eql_plain_store() */
	uint64_t sources;     /* of its filters */
	uint64_t late;        /* of those with a late part */
	bool wants_all;
	bool starts_partitions; /* so it needs even events that the query does not want */
	bool is_keyed;
	bool is_direct;   /* see eql_enter_directly() */
	bool is_internal; /* gets rows of its own rule, and so tests everything late */
	EqlTuple partition_key;
	EqlLookahead lookahead; /* has no shape if there is none */
	EQL_VECTOR(EqlFilter *) filters;
	/* The router's. */
	struct EqlRoute *route;
	bool is_scanned;    /* no index can say which events it wants */
	uint64_t hit_slice; /* the last in which one found any */
};

/* The runner's port for a layout; opens it if need be. */
extern EqlPort *eql_port(EqlRunner *runner, EqlLayout *layout);

#endif
