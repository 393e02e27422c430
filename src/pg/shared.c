/*
 * shared.c
 *	  Setting up shared memory, and handing out its slots to databases.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/shmem.h"
#include "utils/memutils.h"

#include "pg/shared.h"

/* Enough for the boards of a few thousand rules; the area grows by itself beyond that. */
#define AREA_SIZE ((size_t) 512 * 1024)

EqlShared *eql_shared;

static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;

static Size
fixed_size(void)
{
	return MAXALIGN(offsetof(EqlShared, commits) + sizeof(EqlCommit) * MaxBackends);
}

static void
request_memory(void)
{
	if (next_request_hook)
		next_request_hook();
	RequestAddinShmemSpace(fixed_size() + AREA_SIZE);
	RequestNamedLWLockTranche("eql", 1);
}

static void
initialize(EqlShared *shared)
{
	memset(shared, 0, fixed_size());
	shared->lock = &GetNamedLWLockTranche("eql")->lock;
	shared->area = (char *) shared + fixed_size();
	for (int i = 0; i < EQL_MAX_DATABASES; i++)
	{
		SpinLockInit(&shared->databases[i].mutex);
		ConditionVariableInit(&shared->databases[i].progressed);
		dlist_init(&shared->databases[i].committing);
	}

	dsa_area *area = dsa_create_in_place(shared->area, AREA_SIZE, shared->lock->tranche, NULL);

	dsa_pin(area);
	dsa_detach(area);
}

static void
attach_memory(void)
{
	bool found;

	if (next_startup_hook)
		next_startup_hook();
	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	eql_shared = ShmemInitStruct("eql", fixed_size() + AREA_SIZE, &found);
	if (!found)
		initialize(eql_shared);
	LWLockRelease(AddinShmemInitLock);
}

void
eql_shared_install(void)
{
	next_request_hook = shmem_request_hook;
	shmem_request_hook = request_memory;
	next_startup_hook = shmem_startup_hook;
	shmem_startup_hook = attach_memory;
}

dsa_area *
eql_shared_area(void)
{
	static dsa_area *area;

	if (area == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

		area = dsa_attach_in_place(eql_shared->area, NULL);
		dsa_pin_mapping(area);
		on_shmem_exit(dsa_on_shmem_exit_release_in_place, PointerGetDatum(eql_shared->area));
		MemoryContextSwitchTo(caller);
	}
	return area;
}

static EqlDatabase *
find_slot(Oid oid)
{
	for (int i = 0; i < EQL_MAX_DATABASES; i++)
		if (eql_shared->databases[i].oid == oid)
			return &eql_shared->databases[i];
	return NULL;
}

EqlDatabase *
eql_shared_database(Oid oid, bool create)
{
	LWLockAcquire(eql_shared->lock, LW_EXCLUSIVE);

	EqlDatabase *database = find_slot(oid);

	if (database == NULL && create && (database = find_slot(InvalidOid)) != NULL)
		database->oid = oid;
	LWLockRelease(eql_shared->lock);
	if (database == NULL && create)
		ereport(
			ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			errmsg("cannot use eql in more than %d databases of one server", EQL_MAX_DATABASES));
	return database;
}

void
eql_shared_forget(EqlDatabase *database)
{
	LWLockAcquire(eql_shared->lock, LW_EXCLUSIVE);
	SpinLockAcquire(&database->mutex);
	database->oid = database->journal = InvalidOid;
	database->wanted = 0;
	database->last = 0;
	for (int i = 0; i < EQL_MAX_WORKERS; i++)
		database->seats[i].culprit = 0;
	SpinLockRelease(&database->mutex);
	LWLockRelease(eql_shared->lock);
}

void
eql_wake_launcher(void)
{
	Latch *launcher = *(Latch *volatile *) &eql_shared->launcher;

	if (launcher)
		SetLatch(launcher);
}

void
eql_wake_workers(EqlDatabase *database)
{
	Latch *latches[EQL_MAX_WORKERS];
	int count = eql_workers;

	SpinLockAcquire(&database->mutex);

	bool first_call = database->wanted++ == 0;

	for (int i = 0; i < count; i++)
		latches[i] = database->seats[i].latch;
	SpinLockRelease(&database->mutex);

	for (int i = 0; i < count; i++)
		if (latches[i] && latches[i] != MyLatch)
			SetLatch(latches[i]);
	if (first_call)
		eql_wake_launcher();
}
