/*
 * process.h
 *	  What the extension's background processes have in common.
 */
#ifndef EQL_PG_PROCESS_H
#define EQL_PG_PROCESS_H

#include "postmaster/bgworker.h"

/* A process called "eql ROLE" that runs eql_ROLE_main(), and is not restarted. */
extern BackgroundWorker eql_describe_process(const char *role);

/* After connecting: undoes the database's settings for sessions that would be in the way. */
extern void eql_override_settings(void);

#endif
