/*
 * expr.h
 *	  The typed expressions of a plan.
 *
 * Front ends resolve every name and insert every cast: the operands of arithmetic, comparisons, IN,
 * CASE and COALESCE have one type (or are the constant NULL). An operation gives NULL if an operand
 * is NULL, unless its comment says otherwise, and where it has no answer (overflow, division by
 * zero, a bad number). Expressions do not change once made, and may be shared.
 */
#ifndef EQL_EXPR_H
#define EQL_EXPR_H

#include "base/bits.h"
#include "base/vector.h"

#define EQL_MAX_SOURCES 60        /* in one query */
#define EQL_MAX_DEPTH 200         /* of an expression, and of any other nesting */
#define EQL_MAX_EXPR_SIZE 1000000 /* nodes, counting a shared one each time */

typedef enum EqlOp
{
	/* Values. */
	EQL_OP_CONSTANT,      /* datum */
	EQL_OP_VARIABLE,      /* plan->variables[index] */
	EQL_OP_NOW,           /* the rule's clock */
	EQL_OP_PARTITION_KEY, /* the block's key number index */

	/* Events. A source that is not bound reads as NULL. */
	EQL_OP_COLUMN,    /* column index of source; of a counted source, in its newest event */
	EQL_OP_BOUND,     /* whether source holds an event */
	EQL_OP_COUNTED,   /* how many events a counted source holds */
	EQL_OP_NTH,       /* column index of its event number detail: 0 the oldest, -1 the newest */
	EQL_OP_COLLECTED, /* column index of all its events, as an array, oldest first */

	/* The query's window and groups. */
	EQL_OP_GROUP_KEY,    /* query->group_by[index] */
	EQL_OP_AGGREGATE,    /* query->aggregates[index] */
	EQL_OP_PREVIOUS,     /* (n): query->previous[index] as it was n events before this one */
	EQL_OP_PREVIOUS_ALL, /* the same for the whole window, as an array, newest first */
	EQL_OP_WINDOW_START,
	EQL_OP_WINDOW_END,

	/* Three-valued logic. AND and OR take any number of operands. */
	EQL_OP_AND,
	EQL_OP_OR,
	EQL_OP_NOT,
	EQL_OP_IS_NULL, /* never NULL */
	EQL_OP_IS_TRUE, /* never NULL */
	EQL_OP_CASE,    /* (condition, value, condition, value, ..., else) */
	EQL_OP_COALESCE,
	EQL_OP_NAN_AS_NULL,

	/* Comparisons. All six are false with a NaN. Text is in byte order. */
	EQL_OP_EQ,
	EQL_OP_NE,
	EQL_OP_LT,
	EQL_OP_LE,
	EQL_OP_GT,
	EQL_OP_GE,
	EQL_OP_SAME,   /* never NULL: NULL is the same as NULL, and NaN as NaN */
	EQL_OP_IN,     /* (value, candidate, ...), as in SQL */
	EQL_OP_LIKE,   /* (text, pattern); a backslash escapes */
	EQL_OP_REGEXP, /* (text, pattern), matching the whole text */

	/* Integers or floats. Where detail is 1, floats follow IEEE 754 in place of giving NULL. */
	EQL_OP_ADD,
	EQL_OP_SUBTRACT,
	EQL_OP_MULTIPLY,
	EQL_OP_DIVIDE, /* detail; integers truncate towards zero */
	EQL_OP_MODULO, /* detail; has the sign of the dividend */
	EQL_OP_NEGATE,
	EQL_OP_ABS,
	EQL_OP_LEAST, /* (a, b) */
	EQL_OP_GREATEST,

	/* Floats. */
	EQL_OP_FLOOR,
	EQL_OP_CEIL,
	EQL_OP_ROUND,      /* (x, integer digits), halves away from zero */
	EQL_OP_ROUND_EVEN, /* to a whole number, halves to even */
	EQL_OP_SQRT,       /* detail */
	EQL_OP_POWER,
	EQL_OP_EXP,
	EQL_OP_LN,
	EQL_OP_LOG10,
	EQL_OP_FORMAT_FIXED, /* (x, integer digits), as text */

	/*
	 * To the expression's type. Anything becomes text; integers and floats become each other
	 * (truncating) or, as epoch milliseconds, times and back; text becomes the number that it
	 * spells; JSON becomes a boolean, float or text as EQL_OP_JSON_MEMBER does.
	 */
	EQL_OP_CAST,
	EQL_OP_JSON_MEMBER, /* (json, text key) as the expression's type; see read_json in host.h */
	EQL_OP_JSON_OBJECT, /* (text key, value, ...); never NULL; see write_json in host.h */

	/* Text. Lengths and positions count characters. */
	EQL_OP_LENGTH,
	EQL_OP_UPPER,
	EQL_OP_LOWER,
	EQL_OP_TRIM_LEFT,
	EQL_OP_TRIM_RIGHT,
	EQL_OP_CONCAT,    /* any number; where detail is 1, NULLs are skipped */
	EQL_OP_SUBSTRING, /* (text, start from 1 [, length]), as in SQL */
	EQL_OP_SLICE,     /* (text, from, to): from 0, clamped; negatives count from the end */
	EQL_OP_FIND,      /* (text, part): from 0, or -1 */
	EQL_OP_REPLACE,   /* (text, part, replacement) */

	/* A time in the rule's zone. */
	EQL_OP_HOUR,
	EQL_OP_MINUTE,
	EQL_OP_DAY_OF_WEEK, /* from 1 for Sunday */
	EQL_OP_DAY_OF_MONTH,
	EQL_OP_DATE, /* as text, YYYY-MM-DD */

	/*
	 * plan->tables[index]. The first operands are the table's key, in which NULL finds nothing. A
	 * last operand "test" is tried on each row under the key, with the row bound to source.
	 */
	EQL_OP_LOOKUP, /* (key...): column detail of the first row, or NULL */
	EQL_OP_ANY,    /* (key..., test): whether a row passes; never NULL */
	EQL_OP_STORE,  /* (key..., column...): makes this the key's only row */
	EQL_OP_APPEND, /* (key..., column...): adds a row */
	EQL_OP_ERASE,  /* (key..., test): removes the rows that pass; only one where detail is 1 */
	EQL_OP_CLEAR,  /* removes all rows */

	/* Procedures. CASE serves as "if". Nothing is recursive, so each local has one home. */
	EQL_OP_SEQUENCE, /* runs its operands in order */
	EQL_OP_LOCAL,    /* local number index, of plan->nlocals */
	EQL_OP_ASSIGN,   /* (value) to local number index */
	EQL_OP_CALL,     /* (argument...): plan->procedures[index]; gives what that returns, or NULL */
	EQL_OP_RETURN,   /* ([value]) */
	EQL_OP_EMIT,     /* (column... [, text channel]): a row of plan->outputs[index] */
	EQL_OP_START,    /* (key...): starts that partition of plan->blocks[index], if it is new */
	EQL_OP_STOP,     /* (key...): drops it; with no operands, all whose key table detail lacks */
} EqlOp;

EQL_INLINE bool
eql_op_reads_event(EqlOp op)
{
	return op >= EQL_OP_COLUMN && op <= EQL_OP_COLLECTED;
}

/* What an expression depends on besides its sources. */
typedef enum EqlReads
{
	EQL_READS_VARIABLE = 1 << 0,
	EQL_READS_CLOCK = 1 << 1,
	EQL_READS_PARTITION = 1 << 2,
	EQL_READS_GROUP = 1 << 3,    /* a group key or an aggregate */
	EQL_READS_PREVIOUS = 1 << 4, /* earlier events of the window */
	EQL_READS_BOUNDS = 1 << 5,   /* the window's start or end */
	EQL_READS_TABLE = 1 << 6,
	EQL_READS_PROCEDURE = 1 << 7, /* a local, a call, or anything with an effect */
	EQL_READS_MATCH = 1 << 8,     /* more of a source than the columns of one event */
} EqlReads;

typedef struct EqlExpr EqlExpr;
typedef EQL_VECTOR(const EqlExpr *) EqlExprs;

struct EqlExpr
{
	EqlOp op;
	EqlType type;
	int offset; /* in the rule's text, or -1 */
	int source;
	int index;
	int detail;
	EqlDatum datum;
	int nargs;
	const EqlExpr *const *args;

	/* Worked out by eql_expr(), over the whole tree. */
	uint64_t sources; /* a bit for each source that is read */
	unsigned reads;   /* EqlReads */
	int size;
	int depth;
};

/* Copies the fields before "sources", the operand list and a constant's bytes. Checks limits. */
extern const EqlExpr *eql_expr(EqlHeap *heap, EqlExpr fields);

/* EQL_EXPR(heap, EQL_OP_ADD, EQL_TYPE_INT, a, b), placed where its first operand is. */
#define EQL_EXPR(heap, op_, type_, ...)                                                            \
	eql_expr_of(heap, op_, type_, (const EqlExpr *[]) {__VA_ARGS__},                               \
				(int) (sizeof((const EqlExpr *[]) {__VA_ARGS__}) / sizeof(const EqlExpr *)))

extern const EqlExpr *eql_expr_of(EqlHeap *heap, EqlOp op, EqlType type, const EqlExpr *const *args,
								  int nargs);
extern const EqlExpr *eql_expr_constant(EqlHeap *heap, EqlType type, EqlDatum datum);
extern const EqlExpr *eql_expr_column(EqlHeap *heap, const EqlStream *stream, int source,
									  int column);

/* Whether two trees are alike in all but their places in the text. */
extern bool eql_expr_equal(const EqlExpr *a, const EqlExpr *b);

/* Gives what stands for a part of a tree, or NULL to look inside it. */
typedef const EqlExpr *(*EqlReplace)(EqlHeap *heap, const EqlExpr *part, const void *context);

/* A copy of the tree, which may be NULL, with parts replaced. */
extern const EqlExpr *eql_expr_rewrite(EqlHeap *heap, const EqlExpr *expr, EqlReplace replace,
									   const void *context);

/* Appends the conditions that must all be true for this one, which may be NULL, to be true. */
extern void eql_expr_split(EqlHeap *heap, const EqlExpr *condition, EqlExprs *parts);

/* The AND of the parts; NULL if there are none. */
extern const EqlExpr *eql_expr_join(EqlHeap *heap, const EqlExprs *parts);

/*
 * Whether the condition is own = other, where own reads just the given source, other reads only
 * the sources in known, and neither reads anything that can change: a key for an index.
 */
extern bool eql_expr_is_key(const EqlExpr *condition, int source, uint64_t known,
							const EqlExpr **own, const EqlExpr **other);

#endif
