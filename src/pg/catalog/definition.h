/*
 * definition.h
 *	  Rules as the catalog keeps them, in eql.rule_catalog.
 *
 * A row is one version of a rule. Replacing the rule adds a version, with a new id, and ends the
 * old one; unregistering ends it. An ended version stays until no worker can need it. A version
 * records what each name in its text stood for at registration, so it always compiles to the same
 * plan, whatever has been declared, set or dropped since.
 */
#ifndef EQL_PG_DEFINITION_H
#define EQL_PG_DEFINITION_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

#include "engine/engine.h"
#include "lang/compile.h"

typedef enum EqlMode
{
	EQL_MODE_APPEND,
	EQL_MODE_LATEST,
	EQL_MODE_NONE,
} EqlMode;

/* Texts are in the database's encoding. NULL and 0 mean "none". */
typedef struct EqlDefinition
{
	int32 id;
	int32 lineage; /* the id of the rule's first version */
	const char *name;
	Oid owner;
	const char *text;
	const char *timezone;

	const char *notify;
	EqlMode mode;
	EqlTime retain;
	bool event_clock;
	EqlTime lateness;
	EqlTime idle;
	const char *category;
	Jsonb *params;
	EqlTime health_timeout;

	bool is_alarm;
	EqlAlarmText alarm;
	const char *priority;

	bool is_template; /* never runs; its tables have a column "instance" */
	int32 template;   /* an instance has the lineage of its template here, and shares its tables */

	/* Says which worker runs it, and never changes. Those that share tables must share this. */
	int32 team;

	List *results; /* OIDs: for each output of the plan, its table or InvalidOid */
	List *reads;   /* ints: the streams whose events it takes from the journal */
	List *writes;  /* ints: the streams with a view that its rows are events of */
	Jsonb *bindings;

	bool paused;
	bool ended;
} EqlDefinition;

/* All allocate in the current memory context. NULL if there is none. */
extern EqlDefinition *eql_definition_by_id(int32 id);

/* The version that has not ended, locked against other changes if for_update. */
extern EqlDefinition *eql_definition_by_name(const char *name, bool for_update);

/* The versions that have not ended and are not templates, by id. */
extern List *eql_definitions(void);

/* The versions that have not ended, locked: of a template's instances, and of a role's rules. */
extern List *eql_definitions_of_template(const EqlDefinition *template);
extern List *eql_definitions_of_owner(Oid owner);

extern EqlDefinition *eql_template_of(const EqlDefinition *instance);

extern const char *const eql_mode_names[EQL_MODE_NONE + 1];

/* Gives the version its id, and its lineage if it has none, ahead of storing it. */
extern void eql_definition_assign_id(EqlDefinition *definition);
/* The next in turn. */
extern int32 eql_next_team(void);

extern void eql_definition_insert(const EqlDefinition *definition);

/* Stores "paused" and "ended". Besides these, only the tables and the owner ever change. */
extern void eql_definition_update(const EqlDefinition *definition);

/* Gives its tables to each version of the rule, and of its instances, that has the old ones. */
extern void eql_definition_share_results(const EqlDefinition *definition, const List *old);

/* Deletes a version, if it has ended. */
extern void eql_definition_forget(int32 id);

/*
 * The version's plan, in the heap and the current memory context. Its variables start with the
 * values that they had at registration. Reads no table. The core's errors go to the heap's host.
 */
extern const EqlCompiled *eql_definition_compile(EqlHeap *heap, const EqlDefinition *definition);

/* The same, against any catalog. With local, the text's declarations hide the catalog's. */
extern const EqlCompiled *eql_definition_compile_in(EqlHeap *heap, const EqlDefinition *definition,
													EqlCatalog *catalog, bool local);

/* Fails if the text has no rule, or for a fault that only shows when the engine builds it. */
extern void eql_definition_verify(EqlHeap *heap, const EqlDefinition *definition,
								  const EqlCompiled *compiled);

/* Tells the client where the text probably does not mean what it says. */
extern void eql_definition_report_notices(const EqlDefinition *definition,
										  const EqlCompiled *compiled);

/* The options that follow from the definition: all but the owner and the limits. */
extern EqlRuleOptions eql_definition_options(const EqlDefinition *definition);

/*
 * Fails unless the owner exists and may still read and write the rule's streams. Only a change to
 * pg_class, pg_authid or pg_auth_members can change the answer.
 */
extern void eql_definition_check_privileges(const EqlDefinition *definition);

#endif
