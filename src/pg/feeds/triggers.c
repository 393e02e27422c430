/*
 * triggers.c
 *	  The triggers that eql puts on users' tables, and the event trigger that watches those tables.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/event_trigger.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/compat.h"
#include "pg/attempt.h"
#include "pg/feeds/triggers.h"
#include "pg/sql.h"

typedef struct CacheEntry
{
	Oid trigger;
	List *mappings;
} CacheEntry;

static MemoryContext cache_memory;
static HTAB *cache;
static const CacheEntry *last_used;
static bool stale = true;

void
eql_add_trigger(Oid table, const char *name, const char *events, const char *action)
{
	EqlIdentity identity = eql_enter_role(eql_extension_owner());

	eql_set_for_role("search_path", "pg_catalog, pg_temp");
	eql_utility("CREATE OR REPLACE TRIGGER %s AFTER %s ON %s %s", name, events,
				eql_qualified_name(table), action);
	eql_utility("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", eql_qualified_name(table), name);
	eql_leave_role(identity);
}

void
eql_drop_trigger(Oid table, const char *name)
{
	if (!OidIsValid(get_trigger_oid(table, name, true)))
		return;

	EqlIdentity identity = eql_enter_role(eql_extension_owner());

	eql_set_for_role("search_path", "pg_catalog, pg_temp");
	eql_utility("DROP TRIGGER %s ON %s", name, eql_qualified_name(table));
	eql_leave_role(identity);
}

static void
relation_changed(Datum unused, Oid relation)
{
	stale = true;
}

static void
object_changed(Datum unused, int cache_id, uint32 hash)
{
	stale = true;
}

static void
renew_cache(void)
{
	if (cache_memory == NULL)
	{
		static const int watched[] = {PROCOID, TYPEOID, NAMESPACEOID, AUTHOID, AUTHMEMROLEMEM};

		CacheRegisterRelcacheCallback(relation_changed, 0);
		for (int i = 0; i < lengthof(watched); i++)
			CacheRegisterSyscacheCallback(watched[i], object_changed, 0);
	}

	MemoryContext memory =
		AllocSetContextCreate(CacheMemoryContext, "eql mappings", ALLOCSET_DEFAULT_SIZES);
	HASHCTL options = {.keysize = sizeof(Oid), .entrysize = sizeof(CacheEntry), .hcxt = memory};

	cache = hash_create("eql mappings", 16, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	/* A mapping that is running may have fired this trigger. */
	if (cache_memory != NULL)
		MemoryContextSetParent(cache_memory, TopTransactionContext);
	cache_memory = memory;
	last_used = NULL;
	stale = false;
}

static List *
load_mappings(const TriggerData *data, const char *name, List *(*load)(Relation table))
{
	if (strcmp(data->tg_trigger->tgname, name) != 0 || !TRIGGER_FIRED_AFTER(data->tg_event))
		return NIL;

	HTAB *own_cache = cache;
	MemoryContext caller = MemoryContextSwitchTo(cache_memory);
	List *mappings = load(data->tg_relation);
	CacheEntry *entry = hash_search(own_cache, &data->tg_trigger->tgoid, HASH_ENTER, NULL);

	MemoryContextSwitchTo(caller);
	return entry->mappings = mappings;
}

List *
eql_trigger_mappings(FunctionCallInfo call, const char *name, List *(*load)(Relation table))
{
	if (!CALLED_AS_TRIGGER(call))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function can only be called as a trigger"));

	const TriggerData *data = (TriggerData *) call->context;

	if (stale)
		renew_cache();
	if (last_used == NULL || last_used->trigger != data->tg_trigger->tgoid)
		last_used = hash_search(cache, &data->tg_trigger->tgoid, HASH_FIND, NULL);
	return last_used ? last_used->mappings : load_mappings(data, name, load);
}

void
eql_refuse_row_security(Oid table)
{
	EqlRows secured =
		EQL_SQL("SELECT FROM pg_class WHERE oid = $1 AND relrowsecurity", eql_arg_oid(table));

	if (secured.count > 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("table \"%s\" has row-level security, so eql cannot read it",
					   get_rel_name(table)),
				errdetail("Rules would see the rows that its policies hide."));
}

EQL_FUNCTION(eql_watch_tables);
Datum
eql_watch_tables(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function can only be called as an event trigger"));

	bool altered = ((EventTriggerData *) fcinfo->context)->tag == CMDTAG_ALTER_TABLE;
	EqlRows tables =
		EQL_SQL("SELECT DISTINCT objid FROM pg_event_trigger_ddl_commands()"
				" WHERE classid = 'pg_class'::regclass AND ("
				"  EXISTS (SELECT FROM eql.attachment_catalog WHERE follow IS NOT NULL) OR"
				"  EXISTS (SELECT FROM eql.lookup_catalog))");

	for (int i = 0; i < tables.count; i++)
	{
		if (altered)
			eql_lookup_altered(DatumGetObjectId(eql_get(&tables, i, 0)));
		else
			eql_follow_table(DatumGetObjectId(eql_get(&tables, i, 0)));
	}
	PG_RETURN_VOID();
}
