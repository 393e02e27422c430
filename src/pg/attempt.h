/*
 * attempt.h
 *	  Running code that may fail, or that belongs to another role.
 */
#ifndef EQL_PG_ATTEMPT_H
#define EQL_PG_ATTEMPT_H

/*
 * Runs body(argument) in a subtransaction, and in the current memory context. Returns NULL, or the
 * error that rolled it back.
 */
extern ErrorData *eql_attempt(void (*body)(void *argument), void *argument);

/* What to go back to. An error needs no clean-up: the (sub)transaction's abort restores both. */
typedef struct EqlIdentity
{
	Oid user;
	int security;
	int settings;
} EqlIdentity;

/*
 * Takes on a role so that its code can run: that code cannot change the role, and whatever it sets
 * ends with eql_leave_role().
 */
extern EqlIdentity eql_enter_role(Oid role);
extern void eql_leave_role(EqlIdentity identity);

/* Changes a setting until eql_leave_role(). */
extern void eql_set_for_role(const char *name, const char *value);

#endif
