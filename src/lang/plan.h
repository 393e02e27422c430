/*
 * plan.h
 *	  What a rule means, in terms that all three languages share. The engine reads nothing else.
 *
 * A plan is a list of blocks, and a block is a list of queries that run apart for each key of the
 * block. An event goes to the queries that read its stream, in the order of the plan. In a query it
 * takes this way, on which every step but the first and the last may be missing:
 *
 *	 sources -> matcher -> lookups -> window -> where -> groups -> having -> select -> order, limit
 *		-> throttle -> output
 *
 * A plan lives in one heap and does not change once made. A zeroed field means "none".
 */
#ifndef EQL_PLAN_H
#define EQL_PLAN_H

#include "base/calendar.h"
#include "lang/expr.h"

typedef enum EqlWindowKind
{
	EQL_WINDOW_NONE,    /* keeps no event; aggregates run from the start */
	EQL_WINDOW_SLIDING, /* by length, by duration, or by whichever drops an event first */
	EQL_WINDOW_BATCH,   /* ends at length events or on the schedule; with neither, see search */
	EQL_WINDOW_SESSION, /* a batch that ends duration after its last event */
} EqlWindowKind;

/*
 * One with keys has a length or a duration, not both. In a join there are no sessions, and no
 * batches by length with keys.
 */
typedef struct EqlWindow
{
	EqlWindowKind kind;
	int64_t length;
	EqlTime duration;
	EqlSchedule schedule;
	bool from_first_event; /* the schedule's offset is the time of the window's first event */
	EqlExprs keys;         /* one window for each value of these, and one latest row */
} EqlWindow;

/* A place that expressions read an event or a table's row from. */
typedef struct EqlSource
{
	const char *name; /* the rule's alias for it, or NULL */
	const EqlStream *stream;
	const EqlExpr *filter; /* in a pattern or a chain it may read earlier sources too */
	EqlWindow window;      /* in a join or a search */
	bool counted;          /* in a chain: holds any number of events */
} EqlSource;

typedef enum EqlMatcher
{
	EQL_MATCH_EVENT,   /* each event of source 0 */
	EQL_MATCH_JOIN,    /* combinations from the sources' windows, for which "where" holds */
	EQL_MATCH_PATTERN, /* a tree of operators: plan_pattern.h */
	EQL_MATCH_CHAIN,   /* attempts that pass a list of steps: plan_chain.h */
	EQL_MATCH_SEARCH,  /* a search of windows; each try is a batch: plan_search.h */
	EQL_MATCH_ALARM,   /* see EqlAlarm */
} EqlMatcher;

/*
 * Each event of source 0 is a reading for one key. An event of any other source, such as an
 * acknowledgement, clears the key in its column 0, or ends its delay. A row of the output is the
 * key, then "raise" or "clear", then the query's select list for the reading that last bore the
 * change out.
 */
typedef struct EqlAlarm
{
	const EqlExpr *key;   /* text */
	const EqlExpr *raise; /* where it is NULL (not false), the reading is ignored */
	const EqlExpr *clear; /* likewise */
	const EqlExpr *asset; /* with a category: of the reading. The last source then has departures */
	EqlTime on_delay;
	EqlTime off_delay;
} EqlAlarm;

/* Rows under keys, which a rule keeps for itself. Queries write them; see EQL_OP_STORE. */
typedef struct EqlTable
{
	const char *name;
	bool inherited;     /* eql_rule_inherit() fills it from a table of the same name and shape */
	EqlExprs only_keys; /* if there are any, it inherits just the rows under these constants */
	int nkeys;
	const EqlType *key_types;
	const EqlStream *row;
	int64_t max_keys; /* past this many, the key that was written longest ago is dropped */
} EqlTable;

/* Joins each match with the rows of a table, before the window. */
typedef struct EqlLookup
{
	int table;
	int source; /* bound to the row; such sources come after the matcher's */
	EqlExprs keys;
	const EqlExpr *on;
	bool outer;
	const EqlExpr *filter; /* tested after the join, on an unmatched outer row too */
} EqlLookup;

/* All skip NULL unless they say otherwise. With too few values, counts give 0 and others NULL. */
typedef enum EqlAggregateKind
{
	EQL_AGG_COUNT,   /* () or (x) */
	EQL_AGG_SUM,     /* (integer or float) */
	EQL_AGG_AVERAGE, /* (float) */
	EQL_AGG_MIN,     /* (anything ordered); skips NaN */
	EQL_AGG_MAX,
	EQL_AGG_VARIANCE, /* (float), of the sample */
	EQL_AGG_STDDEV,
	EQL_AGG_STDDEV_POPULATION,
	EQL_AGG_WEIGHTED,      /* (float x, float weight); NULL if the weights add up to 0 */
	EQL_AGG_PERCENTILE,    /* (float), parameter float 0 to 100; interpolates; skips NaN */
	EQL_AGG_NEAREST_RANK,  /* (integer or float), the same, but takes the nearest, halves up */
	EQL_AGG_NTH,           /* (anything, NULL too), parameter integer: 0 oldest, -1 newest */
	EQL_AGG_RATE,          /* (float): change per second from the first value to the last */
	EQL_AGG_TIME_AVERAGE,  /* (float), each value holding until the next; skips NaN */
	EQL_AGG_TIME_INTEGRAL, /* (float), likewise, times seconds */
} EqlAggregateKind;

typedef struct EqlAggregate
{
	EqlAggregateKind kind;
	EqlType type;
	bool distinct; /* with one argument */
	int nargs;
	const EqlExpr *args[2];
	const EqlExpr *parameter; /* reads no source; worked out when the aggregate is read */
} EqlAggregate;

typedef enum EqlShape
{
	EQL_SHAPE_EVENTS, /* a row for each event, with the aggregates of its group */
	EQL_SHAPE_GROUPS, /* a row for each group that changed; "having" onwards reads no source */
} EqlShape;

typedef struct EqlOrder
{
	const EqlExpr *key;
	bool descending; /* NULL is the least value */
} EqlOrder;

typedef enum EqlThrottle
{
	EQL_THROTTLE_NONE,
	EQL_THROTTLE_FIRST,    /* at once, each group's first row of a period; or its first update's */
	EQL_THROTTLE_LAST,     /* each group's last row, at the period's end */
	EQL_THROTTLE_ALL,      /* all rows, at the period's end */
	EQL_THROTTLE_SNAPSHOT, /* at the period's end, the answer over the window as it then is */
} EqlThrottle;

/*
 * Order, limit and "distinct" apply to the rows of one update, batch or period. But with
 * EQL_SHAPE_GROUPS, an order and a limit, and no batch or throttle, the query gives the whole top n
 * of its groups each time that changes.
 */
typedef struct EqlQuery
{
	EqlMatcher matcher;
	EQL_VECTOR(EqlSource) sources;
	union
	{
		const struct EqlPattern *pattern;
		const struct EqlChain *chain;
		const struct EqlSearch *search;
		const EqlAlarm *alarm;
	};
	const EqlExpr *match_filter; /* on a pattern's or chain's matches, before the window */
	EQL_VECTOR(EqlLookup) lookups;

	EqlWindow window;
	EqlExprs previous;    /* what the window keeps for EQL_OP_PREVIOUS */
	const EqlExpr *where; /* an event that fails it takes room in the window, and no more */

	EqlShape shape;
	EqlExprs group_by;
	EQL_VECTOR(EqlAggregate) aggregates;
	const EqlExpr *having;

	EqlExprs select;
	bool distinct;
	EQL_VECTOR(EqlOrder) order_by;
	int64_t limit;
	EqlThrottle throttle;
	EqlSchedule period;
	bool keeps_groups; /* a snapshot has a row for each group that has ever had an event */

	int output;            /* of the plan, which the selected values go to */
	const EqlExpr *action; /* or, with no select list, this runs for each row */
} EqlQuery;

/* How the events of one stream find their partition. */
typedef struct EqlPartitioning
{
	const EqlStream *stream;
	EqlExprs keys; /* read the event as source 0 */
} EqlPartitioning;

/* Local hours [start, end) of certain days. Outside them a block sees nothing and holds nothing. */
typedef struct EqlHours
{
	unsigned days; /* a bit for each, from Sunday */
	EqlTime start;
	EqlTime end;
} EqlHours;

/*
 * With no keys a block has one partition, which starts with the rule. Otherwise a key's first event
 * starts its partition, whether or not it passes a filter. An event of a stream that has no
 * partitioning goes to all partitions, unless the block wrote it itself: then it stays with its
 * key.
 */
typedef struct EqlBlock
{
	EQL_VECTOR(EqlType) key_types;
	EQL_VECTOR(EqlPartitioning) partitionings;
	bool drop_null_keys; /* else NULL is a key like any other */
	bool explicit_keys;  /* only EQL_OP_START starts a partition */
	EqlHours hours;
	EQL_VECTOR(EqlQuery *) queries;
} EqlBlock;

/*
 * Where rows go. The queries of this plan that read a stream with the same id get each row at once,
 * before any other query runs; they do not form a loop.
 */
typedef struct EqlOutput
{
	const char *name;        /* lower case */
	const EqlStream *row;    /* the columns that are emitted */
	const EqlStream *stream; /* of which the rows are events, or NULL */
	const int *columns;      /* for each column of that stream, the one of row, or -1 for NULL */
	bool hidden;             /* only for the plan's own queries */
	bool logged;             /* the host also writes the rows to its log */
} EqlOutput;

typedef struct EqlVariable
{
	const char *name; /* lower case */
	EqlType type;
	EqlDatum initial;
} EqlVariable;

typedef struct EqlProcedure
{
	int first_local; /* takes the first argument, and so on */
	const EqlExpr *body;
} EqlProcedure;

typedef struct EqlPlan
{
	EQL_VECTOR(EqlBlock *) blocks;
	EQL_VECTOR(EqlOutput) outputs;
	EQL_VECTOR(EqlTable) tables;
	EQL_VECTOR(EqlVariable) variables;
	EQL_VECTOR(EqlProcedure) procedures; /* one may call only those before it */
	int nlocals;
} EqlPlan;

#endif
