/*
 * settings.c
 *	  The eql.* settings.
 */
#include "postgres.h"

#include <limits.h>

#include "miscadmin.h"
#include "utils/guc.h"

#include "pg/settings.h"

#define MEGABYTE 1024
#define GIGABYTE (1024 * MEGABYTE)

bool eql_enabled = true;
int eql_workers = 1;
int eql_retention = 24 * 60 * 60;
int eql_retention_size = GIGABYTE;
int eql_max_backlog = -1;
int eql_max_rule_memory = GIGABYTE;
int eql_rule_timeout = 10000;
int eql_health_timeout = 5 * 60 * 1000;
int eql_write_timeout = 5000;
int eql_rejected_size = 16 * MEGABYTE;
int eql_clock_offset = 0;

static bool preloaded;

/* The variable's initial value is the default. */
static void
define_int(const char *name, const char *description, int *variable, int min, int max,
		   GucContext context, int unit)
{
	DefineCustomIntVariable(name, description, NULL, variable, *variable, min, max, context, unit,
							NULL, NULL, NULL);
}

void
eql_settings_define(void)
{
	preloaded = process_shared_preload_libraries_in_progress;

	DefineCustomBoolVariable("eql.enabled", "Runs rules.",
							 "While it is off, events are kept for the rules to catch up on.",
							 &eql_enabled, true, PGC_SIGHUP, 0, NULL, NULL, NULL);
	if (preloaded)
		define_int("eql.workers", "Sets the number of workers that share a database's rules.",
				   &eql_workers, 1, EQL_MAX_WORKERS, PGC_POSTMASTER, 0);
	define_int("eql.retention", "Sets how long events are kept once no rule needs them.",
			   &eql_retention, 0, INT_MAX, PGC_SIGHUP, GUC_UNIT_S);
	define_int("eql.retention_size", "Sets the space for events that no rule needs.",
			   &eql_retention_size, MEGABYTE, INT_MAX, PGC_SIGHUP, GUC_UNIT_KB);
	define_int("eql.max_backlog",
			   "Sets the size of backlog past which a rule skips it, or -1 for no limit.",
			   &eql_max_backlog, -1, INT_MAX, PGC_SIGHUP, GUC_UNIT_KB);
	define_int("eql.max_rule_memory", "Sets the memory past which a rule fails.",
			   &eql_max_rule_memory, MEGABYTE, INT_MAX, PGC_SUSET, GUC_UNIT_KB);
	define_int("eql.rule_timeout",
			   "Sets the processor time allowed a rule for one chunk of events.", &eql_rule_timeout,
			   1, INT_MAX, PGC_SIGHUP, GUC_UNIT_MS);
	define_int("eql.health_timeout", "Sets how far back health() looks, in new rules.",
			   &eql_health_timeout, 1, INT_MAX, PGC_USERSET, GUC_UNIT_MS);
	define_int("eql.write_timeout", "Sets the time allowed for writing 10,000 rows of a rule.",
			   &eql_write_timeout, 1, INT_MAX, PGC_SIGHUP, GUC_UNIT_MS);
	define_int("eql.rejected_size", "Sets how much of eql.rejected each role keeps.",
			   &eql_rejected_size, 64, INT_MAX, PGC_SIGHUP, GUC_UNIT_KB);
	DefineCustomIntVariable("eql.debug_clock_offset", "Moves the wall clock, for tests.", NULL,
							&eql_clock_offset, 0, INT_MIN, INT_MAX, PGC_SIGHUP,
							GUC_UNIT_S | GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	if (preloaded)
		MarkGUCPrefixReserved("eql");
}

void
eql_require_preloaded(void)
{
	if (!preloaded)
		ereport(
			ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			errmsg("eql is not in shared_preload_libraries"),
			errdetail("Rules run in background workers, which start with the server."),
			errhint("Add eql to shared_preload_libraries in postgresql.conf (if it is empty, run "
					"ALTER SYSTEM SET shared_preload_libraries = 'eql'), then restart the "
					"server."));
}
