/*
 * diagnostics.c
 *	  What a worker tells of itself: in the server's log, and on the streams Log and OSPerformance.
 */
#include "postgres.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include "storage/fd.h"

#include "pg/convert.h"
#include "pg/journal/producer.h"
#include "pg/worker/diagnostics.h"
#include "pg/worker/worker.h"

#define SAMPLE_PERIOD (10 * EQL_SECOND)

static bool
has_reader(EqlStreamId stream)
{
	for (int i = 0; i < eql_workers; i++)
		if (EQL_SHARED_GET(eql_worker.database, seats[i].reads) & (1U << stream))
			return true;
	return false;
}

static EqlDatum
text_datum(const char *text)
{
	return eql_blob_datum(eql_text(eql_to_utf8(text)));
}

static void
log_event(const char *level, const char *code, const char *summary)
{
	if (has_reader(EQL_STREAM_LOG))
		eql_append(eql_builtin_stream(EQL_STREAM_LOG),
				   (EqlDatum[]){text_datum("eql"), text_datum(level), text_datum(code),
								text_datum(summary), eql_scalar_datum(EQL_NULL)});
}

void
eql_report_failure(int32 version, EqlFailure failure, const char *message)
{
	static const char *const hints[] = {
		[EQL_FAILURE_BUSY] = "It will catch up once the lock is released.",
		[EQL_FAILURE_OUTSIDE] = "It will catch up once the cause is repaired.",
		[EQL_FAILURE_RULE] = "Replace it, or use eql_resume() to try again or to skip its backlog.",
		[EQL_FAILURE_FATAL] =
			"Replace it, or use eql_resume() to try again or to skip its backlog.",
		[EQL_FAILURE_DAMAGED] = "Use eql_resume() to refill its windows from the retained events.",
	};
	const EqlDefinition *definition = eql_definition_by_id(version);
	const char *name = definition ? definition->name : "?";

	/* It is no news that a version which has ended finds its table gone or changed. */
	if (definition && definition->ended)
		return;
	ereport(WARNING, errmsg("eql rule \"%s\" failed: %s", name, message),
			errhint("%s", hints[failure]));

	/* The cause may quote a row, which readers of the stream may have no right to. */
	log_event("ERROR", "RULE_FAILED", psprintf("rule \"%s\" failed", name));
}

void
eql_report_recovery(const EqlDefinition *definition)
{
	ereport(LOG, errmsg("eql rule \"%s\" is running again", definition->name));
	log_event("INFO", "RULE_RECOVERED", psprintf("rule \"%s\" is running again", definition->name));
}

static EqlDatum
percentage(double part, double whole)
{
	return eql_scalar_datum(whole > 0 ? eql_float(100 * part / whole) : EQL_NULL);
}

/* Reads the numbers after a word that starts a line of a file. Leaves them 0 if it cannot. */
static void
read_numbers(const char *path, const char *word, double *numbers, int count)
{
	FILE *file = AllocateFile(path, "r");
	char line[256];

	memset(numbers, 0, sizeof(double) * count);
	if (file == NULL)
		return;
	while (fgets(line, sizeof(line), file))
		if (strncmp(line, word, strlen(word)) == 0)
		{
			char *at = line + strlen(word);

			for (int i = 0; i < count; i++)
				numbers[i] = strtod(at, &at);
			break;
		}
	FreeFile(file);
}

/* Since the last call, or else since the host started. */
static EqlDatum
cpu_used(void)
{
	enum
	{
		IDLE = 3,
		IO_WAIT = 4,
		STATES = 8
	};
	static double before[STATES];
	double now[STATES], total = 0;

	read_numbers("/proc/stat", "cpu ", now, STATES);
	for (int i = 0; i < STATES; i++)
		total += now[i] - before[i];

	double idle = now[IDLE] - before[IDLE] + now[IO_WAIT] - before[IO_WAIT];

	memcpy(before, now, sizeof(now));
	return percentage(total - idle, total);
}

static EqlDatum
memory_used(void)
{
	double total, available;

	read_numbers("/proc/meminfo", "MemTotal:", &total, 1);
	read_numbers("/proc/meminfo", "MemAvailable:", &available, 1);
	return percentage(total - available, total);
}

/* Of the data directory's file system, as df counts it. */
static EqlDatum
disk_used(void)
{
	struct statvfs disk;

	if (statvfs(".", &disk) != 0)
		return eql_scalar_datum(EQL_NULL);

	double used = (double) (disk.f_blocks - disk.f_bfree);

	return percentage(used, used + (double) disk.f_bavail);
}

void
eql_report_load(void)
{
	static EqlTime sampled;
	EqlTime period = eql_worker.horizon / SAMPLE_PERIOD;
	char host[256] = "";

	if (period == sampled || !has_reader(EQL_STREAM_OS_PERFORMANCE))
		return;
	sampled = period;
	(void) gethostname(host, sizeof(host) - 1);
	eql_append(eql_builtin_stream(EQL_STREAM_OS_PERFORMANCE),
			   (EqlDatum[]){text_datum(host), cpu_used(), memory_used(), disk_used(),
							eql_scalar_datum(EQL_NULL)});
}
