/*
 * mapping_cache.c
 *	  The mappings of each trigger, kept for the session until anything that they rest on changes.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "pg/feeds/triggers.h"

typedef struct CacheEntry
{
	Oid trigger;
	List *mappings;
} CacheEntry;

static MemoryContext cache_memory;
static HTAB *cache;
static const CacheEntry *last_used;
static bool stale = true;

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
