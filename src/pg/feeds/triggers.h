/*
 * triggers.h
 *	  The triggers that eql puts on users' tables.
 *
 * Anyone can create a trigger that calls our functions, so a trigger carries no arguments: what it
 * does stands in the catalog, which only checked calls write.
 */
#ifndef EQL_FEEDS_TRIGGERS_H
#define EQL_FEEDS_TRIGGERS_H

#include "commands/trigger.h"

#define EQL_ATTACH_TRIGGER "eql_attach"
#define EQL_LOOKUP_TRIGGER "eql_lookup"
#define EQL_TRUNCATE_TRIGGER "eql_lookup_truncate"

/* In SQL: whether a row of eql.attachment_catalog counts. Its table may have been dropped. */
#define EQL_IS_ATTACHED                                                                            \
	"EXISTS (SELECT FROM pg_trigger WHERE tgrelid = source AND tgname = '" EQL_ATTACH_TRIGGER "')"

/*
 * Makes or renews an AFTER trigger that fires on a replica too. The caller has checked privileges:
 * these two act as the extension's owner.
 */
extern void eql_add_trigger(Oid table, const char *name, const char *events, const char *action);
extern void eql_drop_trigger(Oid table, const char *name);

/*
 * The mappings (EqlMapping *) that load() made for the calling trigger. They are kept until a
 * table, function or role changes. NIL for a trigger that fires before, or has another name.
 */
extern List *eql_trigger_mappings(FunctionCallInfo call, const char *name,
								  List *(*load)(Relation table));

/* Fails if the table has row-level security, which events would get around. */
extern void eql_refuse_row_security(Oid table);

/* For the event trigger: a table has been created, or altered. */
extern void eql_follow_table(Oid table);
extern void eql_lookup_altered(Oid table);

#endif
