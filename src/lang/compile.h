/*
 * compile.h
 *	  Rule text to plan. This is all that a host needs of the three languages.
 */
#ifndef EQL_COMPILE_H
#define EQL_COMPILE_H

#include "lang/plan.h"

/*
 * The ids of streams. Those below EQL_STREAM_FIRST_DECLARED are built in and are stored in the
 * journal; the host gives out the rest. A stream known only to one text has a negative id.
 */
typedef enum EqlStreamId
{
	EQL_STREAM_POINT = 1,
	EQL_STREAM_ALARM,
	EQL_STREAM_ASSET_DATA,
	EQL_STREAM_ASSET_EVENT,
	EQL_STREAM_ASSET_ALARM,
	EQL_STREAM_ASSET_COMMAND,
	EQL_STREAM_ASSET_AGGREGATION,
	EQL_STREAM_ASSET_CONTEXT,
	EQL_STREAM_CALENDAR,
	EQL_STREAM_WORK_ORDER,
	EQL_STREAM_OEE,
	EQL_STREAM_LOG,
	EQL_STREAM_OS_PERFORMANCE,
	EQL_STREAM_TEST,
	EQL_STREAM_DATE_TIME, /* made by the rule's own clock, so never in a chunk */
	EQL_STREAM_PING,      /* likewise */
	EQL_STREAM_ASSETS,    /* changes (see EqlChange) to asset_id, category, calendar_id, params */
	EQL_STREAM_ACKNOWLEDGEMENT, /* key text, alarm text (its name); has no ts */
	EQL_STREAM_FIRST_DECLARED = 100,
} EqlStreamId;

/*
 * A table of the host's reaches a rule as a stream of changes, without a ts: the table's columns
 * and then one more, a bigint that holds one of these. An update is a delete and an insert, except
 * in EQL_STREAM_ASSETS, where an insert replaces the row with its asset_id.
 */
typedef enum EqlChange
{
	EQL_CHANGE_INSERT,
	EQL_CHANGE_DELETE,
	EQL_CHANGE_TRUNCATE,
	EQL_CHANGE_REFILLED, /* follows each truncation, after any rows that were sent again */
} EqlChange;

/* NULL if there is no such built-in stream. */
extern const EqlStream *eql_builtin_stream(int32_t id);

/* The host's declared objects. Names come in lower case; answers must outlive the plan. */
typedef struct EqlCatalog EqlCatalog;
struct EqlCatalog
{
	const EqlStream *(*stream)(EqlCatalog *catalog, const char *name);
	const EqlVariable *(*variable)(EqlCatalog *catalog, const char *name);

	/* The stream of changes to a table, named as the rule spells it, schema and quotes included. */
	const EqlStream *(*table)(EqlCatalog *catalog, const char *name);

	/* For hints: the name of the nth declared stream or variable, or NULL after the last. */
	const char *(*stream_name)(EqlCatalog *catalog, int n);
	const char *(*variable_name)(EqlCatalog *catalog, int n);
};

typedef struct EqlParam
{
	const char *name;
	EqlType type;
	EqlDatum value;
} EqlParam;

/* The arguments of eql_alarm(). Any text but the name may be NULL. */
typedef struct EqlAlarmText
{
	const char *name, *key, *raise, *clear, *message;
	EqlTime on_delay, off_delay;
} EqlAlarmText;

/* Zero means "none" or "the default". */
typedef struct EqlCompileOptions
{
	EqlCatalog *catalog;
	bool local_declarations; /* the text's hide the catalog's, where they differ */
	bool instantiate;        /* with these params */
	int nparams;
	const EqlParam *params;
	const char *category;
	const EqlAlarmText *alarm; /* the one output is key, change, message, value */
	EqlTime health_timeout;
} EqlCompileOptions;

typedef enum EqlDeclarationKind
{
	EQL_DECLARE_STREAM,
	EQL_DECLARE_VARIABLE,
	EQL_DROP_STREAM,
	EQL_DROP_VARIABLE,
} EqlDeclarationKind;

/* A change to the catalog. One that would change nothing is left out; a conflict is an error. */
typedef struct EqlDeclaration
{
	EqlDeclarationKind kind;
	const char *name; /* lower case */
	int offset;
	const EqlStream *stream; /* has a negative id; a trailing ts is added unless it has a "ts" */
	const EqlVariable *variable;
} EqlDeclaration;

typedef struct EqlNotice
{
	int offset;
	const char *message;
	const char *hint;
} EqlNotice;

typedef struct EqlTableColumn
{
	int32_t stream; /* of the table's changes */
	const EqlColumn *column;
} EqlTableColumn;

typedef struct EqlCompiled
{
	const EqlPlan *plan; /* NULL if the text has only declarations */
	bool is_template;    /* has parameters but no values: the plan is good only for its outputs */
	EQL_VECTOR(EqlDeclaration) declarations;
	EQL_VECTOR(EqlNotice) notices;
	EQL_VECTOR(const EqlStream *) reads;  /* each stream that the plan wants from the host */
	EQL_VECTOR(EqlTableColumn) looked_up; /* each column of a table that it reads */
	EqlTime reach; /* how old an event can be and still matter; EQL_NEVER if there is no bound */
} EqlCompiled;

/*
 * Everything is allocated in the heap. To make declarations last, the host applies them and
 * compiles again, which then finds them in the catalog.
 */
extern const EqlCompiled *eql_compile(EqlHeap *heap, EqlText text,
									  const EqlCompileOptions *options);

/* A rule that gives one row with one column, the EQL expression's value, for each event. */
extern const EqlCompiled *eql_compile_expression(EqlHeap *heap, EqlText text,
												 const EqlStream *stream,
												 const EqlCompileOptions *options);

/*
 * A rule with no output that keeps, for all keys, the tables behind tag(), prev_status(), health()
 * and is_in_shift(), for new rules to inherit.
 */
extern const EqlCompiled *eql_compile_facts(EqlHeap *heap);

/* The plan, its result columns and what bounds its memory, in lines of text or as a diagram. */
extern const char *eql_explain_text(EqlHeap *heap, const EqlCompiled *compiled);
extern const char *eql_explain_mermaid(EqlHeap *heap, const EqlCompiled *compiled);

#endif
