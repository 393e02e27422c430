/*
 * settings.h
 *	  The eql.* settings. docs/operations.md describes them.
 */
#ifndef EQL_PG_SETTINGS_H
#define EQL_PG_SETTINGS_H

#define EQL_MAX_WORKERS 32 /* for one database */

extern bool eql_enabled;
extern int eql_workers;
extern int eql_retention;       /* seconds */
extern int eql_retention_size;  /* kB */
extern int eql_max_backlog;     /* kB, or -1 */
extern int eql_max_rule_memory; /* kB */
extern int eql_rule_timeout;    /* ms */
extern int eql_health_timeout;  /* ms */
extern int eql_write_timeout;   /* ms */
extern int eql_rejected_size;   /* kB */
extern int eql_clock_offset;    /* seconds */

extern void eql_settings_define(void);

/* Fails, saying what to do, unless the library is in shared_preload_libraries. */
extern void eql_require_preloaded(void);

#endif
