/*
 * pattern.h
 *	  The matcher of EQL patterns, as its own files see it.
 *
 * A node of the pattern is started, then matches any number of times, and is done with a last match
 * or fails; or its parent ends it. Two kinds of node can be under way many times at once: the
 * operand of "every", and a step of "->" other than the first. Each of those heads a scope, as does
 * the root, and each start of it is an instance: one allocation, with the state of all the scope's
 * nodes at fixed offsets. So "timer:interval(...) and not Point(...)" waits in one small block.
 *
 * Offsets named "..._at" are into an instance, where 0 means that there is no such field.
 */
#ifndef EQL_PATTERN_H
#define EQL_PATTERN_H

#include "base/bits.h"
#include "base/ring.h"
#include "engine/index.h"
#include "engine/operator.h"
#include "lang/plan_pattern.h"

typedef struct EqlPatternMatcher EqlPatternMatcher;
typedef struct EqlPatternNode EqlPatternNode;
typedef struct EqlScope EqlScope;

typedef enum EqlNodeStatus
{
	EQL_NODE_OFF, /* not started, or over; so are all nodes below it */
	EQL_NODE_STARTING,
	EQL_NODE_RUNNING,
} EqlNodeStatus;

typedef struct EqlInstance
{
	union
	{
		EqlLink link; /* among its scope's, in the outer instance, oldest first */
		struct
		{
			struct EqlInstance *next_ended;
			const EqlScope *scope;
		};
	};
	uint8_t statuses[]; /* an EqlNodeStatus for each node of the scope */
} EqlInstance;

struct EqlScope
{
	const EqlScope *outer;
	EQL_VECTOR(const EqlPatternNode *) nodes; /* each before those below it */
	size_t size;
	size_t list_at;  /* in the outer instance: an EqlList of this scope's */
	size_t outer_at; /* a pointer to the outer instance, unless that is the root's */

	/* A step of "->" has the events of the earlier steps, one after another. */
	uint64_t carried;
	int carried_width;
	size_t carried_at;

	EQL_VECTOR(const EqlPatternNode *) holders; /* the nodes that have a held_at */
};

struct EqlPatternNode
{
	EqlPatternKind kind;
	int number;        /* in its scope */
	int span;          /* how many of the scope's nodes are this one or below it */
	bool heads_scope;  /* other than the root's */
	bool may_be_early; /* can match while it is starting */
	bool is_quiet;     /* nothing can happen while it is starting */
	EqlScope *scope;
	EqlPatternMatcher *matcher;
	EqlFrame *frame;
	const EqlPatternNode *parent;
	EqlPatternNode *operands;
	int noperands;

	/* Sets of sources. */
	uint64_t binds;  /* those in its matches: not the untagged, nor those below a "not" */
	uint64_t reads;  /* the others that its filter or duration reads */
	uint64_t hidden; /* of which these cannot be bound when it starts */

	size_t state_at; /* an EqlTimer; or an event's EqlMember, unless it has only one instance */
	size_t held_at;  /* an operand of "and": an EqlRing of its matches so far */
	int held_width;

	/* An event. */
	int source;
	int negations;    /* above it */
	bool repeats;     /* it is the operand of "every", and stays in place of starting again */
	size_t serial_at; /* a uint64_t, which orders it among the events that are waited for */
	EqlCorrelation correlation;

	/* A timer. */
	EqlLane *lane;
	EqlTime duration;
	const EqlCode *computed;
};

/* The state in a partition. The root's instance follows it. */
typedef struct EqlPatternState
{
	uint64_t serial;
	EqlIndex waiting[]; /* for each source */
} EqlPatternState;

/* A node that the current event fits. */
typedef struct EqlCandidate
{
	const EqlPatternNode *node;
	EqlInstance *instance;
	uint64_t serial;
} EqlCandidate;

struct EqlPatternMatcher
{
	EqlRunner *runner;
	size_t state_offset;
	size_t root_offset;
	EqlPatternNode root;
	EQL_VECTOR(EqlPatternNode *) events; /* those under the most negations first */
	int widths[EQL_MAX_SOURCES];
	uint64_t never_bound; /* tagged sources that no match has */
	bool has_serials;

	/* During one call. */
	EqlPatternState *state;
	EqlInstance *outermost; /* the root's instance */
	bool silent;
	EQL_VECTOR(EqlCandidate) candidates;
	EqlInstance *ended; /* not freed yet, as candidates and bound sources may point into them */
};

/* Declares name as a pointer to each of the node's operands in turn. */
#define EQL_EACH_OPERAND(name, node)                                                               \
	for (typeof(&*(node)) name = (node)->operands, name##_end = name + (node)->noperands;          \
		 name < name##_end; name++)

EQL_INLINE void *
eql_instance_field(EqlInstance *instance, size_t offset)
{
	return (char *) instance + offset;
}

/* Begins a call, in the partition that the runner has entered. */
EQL_INLINE void
eql_pattern_enter(EqlPatternMatcher *matcher)
{
	matcher->state = eql_state(matcher->runner, matcher->state_offset);
	matcher->outermost = eql_state(matcher->runner, matcher->root_offset);
}

/* Adds an instance, with all its nodes off, of the scope that the node heads. */
extern EqlInstance *eql_pattern_add_instance(const EqlPatternNode *node, EqlInstance *outer);

/* Puts an event's node in the index, under the key that its instance gives. */
extern void eql_pattern_wait(const EqlPatternNode *node, EqlInstance *instance);

/* What the engine calls. The context is the matcher, but a timer's is its node. */
extern void eql_pattern_start(void *context, void *state);
extern void eql_pattern_stop(void *context, void *state);
extern void eql_pattern_transfer(void *context, void *state, EqlArchive *archive);
extern void eql_pattern_receive(void *context, const EqlValue *event, uint64_t passed);
extern void eql_pattern_fire(void *context, EqlTimer *timer);

#endif
