/*
 * launcher.h
 *	  The process that keeps each database's workers running.
 */
#ifndef EQL_PG_LAUNCHER_H
#define EQL_PG_LAUNCHER_H

#include "pg/shared.h"

extern void eql_launcher_install(void);

/*
 * Stops the database's workers and its listener, and keeps them stopped until the transaction ends.
 * If that drops the database and commits, its slot is freed.
 */
extern void eql_suspend_workers(EqlDatabase *database, bool dropping);

#endif
