/*
 * module.c
 *	  What happens when the library is loaded.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pg/compat.h"
#include "pg/catalog/privileges.h"
#include "pg/settings.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	eql_settings_define();
	eql_ownership_init();
}
