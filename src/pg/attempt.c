/*
 * attempt.c
 *	  Running code that may fail, or that belongs to another role.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/resowner.h"

#include "pg/attempt.h"

ErrorData *
eql_attempt(void (*body)(void *argument), void *argument)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		body(argument);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return error;
}

EqlIdentity
eql_enter_role(Oid role)
{
	EqlIdentity identity;

	GetUserIdAndSecContext(&identity.user, &identity.security);
	SetUserIdAndSecContext(role, identity.security | SECURITY_LOCAL_USERID_CHANGE |
									 SECURITY_RESTRICTED_OPERATION);
	identity.settings = NewGUCNestLevel();
	return identity;
}

void
eql_leave_role(EqlIdentity identity)
{
	AtEOXact_GUC(false, identity.settings);
	SetUserIdAndSecContext(identity.user, identity.security);
}

void
eql_set_for_role(const char *name, const char *value)
{
	(void) set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
							 false);
}
