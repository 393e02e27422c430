/*
 * guard.c
 *	  Running a user's triggers and expressions in a worker: as the rule's owner, against the clock.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "pg/attempt.h"
#include "pg/results/guard.h"
#include "pg/settings.h"

/* For the locks that cannot be tried: on rows, and on the tables that triggers use. */
#define LOCK_TIMEOUT "100ms"

/* The timeout goes off again and again, since a trigger can catch one cancellation. */
#define REPEAT_MS 100

typedef struct Call
{
	const EqlDefinition *definition;
	void (*body)(void *argument);
	void *argument;
} Call;

static TimestampTz deadline = DT_NOEND;

static bool
is_out_of_time(void)
{
	return GetCurrentTimestamp() >= deadline;
}

/* Leaves no cancellation of its own behind. */
void
eql_guard_stop_timeout(void)
{
	disable_timeout(STATEMENT_TIMEOUT, false);
	if (is_out_of_time())
		QueryCancelPending = false;
	deadline = DT_NOEND;
}

void
eql_guard_restart_timeout(void)
{
	deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), eql_write_timeout);
	enable_timeout_every(STATEMENT_TIMEOUT, deadline, Min(eql_write_timeout, REPEAT_MS));
}

static void
call_as_owner(void *argument)
{
	const Call *call = argument;
	EqlIdentity identity = eql_enter_role(call->definition->owner);
	ErrorContextCallback *callbacks = error_context_stack;

	eql_set_for_role("search_path", "\"$user\", public");
	eql_set_for_role("timezone", call->definition->timezone);
	eql_set_for_role("lock_timeout", LOCK_TIMEOUT);
	error_context_stack = NULL;
	eql_guard_restart_timeout();
	call->body(call->argument);
	eql_guard_stop_timeout();
	error_context_stack = callbacks;
	eql_leave_role(identity);
}

ErrorData *
eql_guard(const EqlDefinition *definition, void (*body)(void *argument), void *argument)
{
	ErrorData *error = eql_attempt(call_as_owner, &(Call){definition, body, argument});

	if (error == NULL)
		return NULL;
	if (error->sqlerrcode == ERRCODE_QUERY_CANCELED && is_out_of_time())
		error->message = "it took longer than eql.write_timeout";
	eql_guard_stop_timeout();
	return error;
}
