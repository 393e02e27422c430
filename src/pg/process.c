/*
 * process.c
 *	  What the extension's background processes have in common.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "pg/process.h"

BackgroundWorker
eql_describe_process(const char *role)
{
	BackgroundWorker process = {
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_library_name = "eql",
	};

	snprintf(process.bgw_function_name, BGW_MAXLEN, "eql_%s_main", role);
	snprintf(process.bgw_type, BGW_MAXLEN, "eql %s", role);
	snprintf(process.bgw_name, BGW_MAXLEN, "eql %s", role);
	return process;
}

void
eql_override_settings(void)
{
	static const char *const settings[][2] = {
		{"default_transaction_isolation", "read committed"},
		{"default_transaction_read_only", "off"},
		{"lock_timeout", "0"},
		{"statement_timeout", "0"},
		{"transaction_timeout", "0"},
		{"exit_on_error", "off"},
	};

	for (int i = 0; i < lengthof(settings); i++)
		if (GetConfigOption(settings[i][0], true, false) != NULL)
			SetConfigOption(settings[i][0], settings[i][1], PGC_SUSET, PGC_S_OVERRIDE);
}
