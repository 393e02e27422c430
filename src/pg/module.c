/*
 * module.c
 *	  What happens when the library is loaded.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pg/compat.h"
#include "pg/journal/ingest.h"
#include "pg/shared.h"
#include "pg/utility.h"
#include "pg/worker/launcher.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	eql_settings_define();
	if (!process_shared_preload_libraries_in_progress)
		return;
	eql_shared_install();
	eql_utility_install();
	eql_ingest_install();
	if (!IsBinaryUpgrade)
		eql_launcher_install();
}
