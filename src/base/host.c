/*
 * host.c
 *	  Raising and catching errors.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/host.h"

bool
eql_try(EqlHost *host, void (*body)(void *argument), void *argument)
{
	EqlTrap trap;

	trap.outer = host->trap;
	if (sigsetjmp(trap.jump, 0) != 0)
	{
		host->trap = trap.outer;
		return false;
	}
	host->trap = &trap;
	body(argument);
	host->trap = trap.outer;
	return true;
}

void
eql_hint(EqlHost *host, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void) vsnprintf(host->error.hint, sizeof(host->error.hint), format, arguments);
	va_end(arguments);
	host->hinted = true;
}

void
eql_fail(EqlHost *host, EqlErrorCode code, int offset, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void) vsnprintf(host->error.message, sizeof(host->error.message), format, arguments);
	va_end(arguments);
	host->error.code = code;
	host->error.offset = offset;
	if (!host->hinted)
		host->error.hint[0] = '\0';
	host->hinted = false;
	eql_fail_again(host);
}

void
eql_fail_again(EqlHost *host)
{
	if (host->trap)
		siglongjmp(host->trap->jump, 1);
	host->methods->raise(host, &host->error);
	abort();
}

void
eql_check_blob_length(EqlHost *host, size_t length)
{
	if (length > (size_t) EQL_MAX_BLOB)
		eql_fail(host, EQL_ERROR_LIMIT, -1, "value is longer than %d bytes", EQL_MAX_BLOB);
}
