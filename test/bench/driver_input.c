/*
 * driver_input.c
 *	  Reads a workload's files. None of this is timed.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "driver.h"

#define MAX_FIELDS 16

/* A stream of the event file, and the column of the rule's stream that each field goes to. */
typedef struct FileStream
{
	const EqlStream *stream;
	int columns[MAX_FIELDS];
} FileStream;

typedef struct Loader
{
	Workload *workload;
	EqlChunkWriter *writer;
	EQL_VECTOR(FileStream) streams;
	EQL_VECTOR(EqlTime) arrivals;
} Loader;

static FILE *
open_input(const char *path)
{
	FILE *file = fopen(path, "r");

	if (file == NULL)
		err(1, "%s", path);
	return file;
}

static char *
next_field(char **line)
{
	return strsep(line, "\t\n");
}

static EqlTime
parse_time(const char *milliseconds)
{
	return strtoll(milliseconds, NULL, 10) * EQL_MILLISECOND;
}

static EqlDatum
parse_datum(EqlType type, const char *text)
{
	switch (type)
	{
		case EQL_TYPE_BOOL:
			return eql_scalar_datum(eql_int(text[0] == 't'));
		case EQL_TYPE_INT:
			return eql_scalar_datum(eql_int(strtoll(text, NULL, 10)));
		case EQL_TYPE_FLOAT:
			return eql_scalar_datum(eql_float(strtod(text, NULL)));
		case EQL_TYPE_TIME:
			return eql_scalar_datum(eql_int(parse_time(text)));
		default:
			return eql_blob_datum(eql_text(text));
	}
}

/* Our rules have only numbers as parameters. */
static void
compile_rule(Workload *workload, char *text)
{
	EQL_VECTOR(EqlParam) params = {};

	while (strncmp(text, "parameter\t", strlen("parameter\t")) == 0)
	{
		next_field(&text);

		EqlParam param = {.name = next_field(&text)};

		param.type = strcmp(next_field(&text), "long") == 0 ? EQL_TYPE_INT : EQL_TYPE_FLOAT;
		param.value = parse_datum(param.type, next_field(&text));
		EQL_PUSH(workload->heap, params, param);
	}

	EqlCompileOptions options = {
		.instantiate = params.count > 0, .nparams = params.count, .params = params.items};

	EQL_PUSH(workload->heap, workload->rules,
			 eql_compile(workload->heap, eql_text(text), &options));
}

void
read_rules(Workload *workload, const char *path)
{
	FILE *file = open_input(path);
	char *text = NULL;
	size_t capacity = 0;

	while (getdelim(&text, &capacity, '\f', file) > 0)
		compile_rule(workload, eql_copy_text(workload->heap, (EqlText){text, strcspn(text, "\f")}));
	free(text);
	fclose(file);
}

static const EqlStream *
find_stream(const Workload *workload, const char *name)
{
	EQL_EACH(stream, workload->rules.items[0]->reads)
	{
		if (strcasecmp((*stream)->name, name) == 0)
			return *stream;
	}
	errx(1, "the rule does not read stream %s", name);
}

static int
find_column(const EqlStream *stream, const char *name)
{
	for (int i = 0; i < stream->ncolumns; i++)
	{
		if (strcasecmp(stream->columns[i].name, name) == 0)
			return i;
	}
	errx(1, "stream %s has no column %s", stream->name, name);
}

static void
read_stream(Loader *loader, char *line)
{
	FileStream entry = {.stream = find_stream(loader->workload, next_field(&line))};

	for (int i = 0; *line; i++)
	{
		entry.columns[i] = find_column(entry.stream, next_field(&line));
		next_field(&line); /* the type, which the rule knows too */
	}
	EQL_PUSH(loader->workload->heap, loader->streams, entry);
}

static void
read_event(Loader *loader, EqlTime at, char *line)
{
	const FileStream *entry = &loader->streams.items[strtol(next_field(&line), NULL, 10)];
	EqlDatum row[MAX_FIELDS];

	for (int i = 0; i < MAX_FIELDS; i++)
		row[i] = eql_scalar_datum(EQL_NULL);
	for (const int *column = entry->columns; *line; column++)
		row[*column] = parse_datum(entry->stream->columns[*column].type, next_field(&line));
	eql_chunk_append(loader->writer, entry->stream, row);
	EQL_PUSH(loader->workload->heap, loader->arrivals, at);
	loader->workload->events++;
}

static void
store_chunk(Loader *loader)
{
	EqlHeap *heap = loader->workload->heap;
	size_t size = eql_chunk_size(loader->writer);
	size_t arrivals_size = sizeof(EqlTime) * loader->arrivals.count;
	char *bytes = eql_alloc(heap, size);
	EqlTime *arrivals =
		memcpy(eql_alloc(heap, arrivals_size), loader->arrivals.items, arrivals_size);

	eql_chunk_encode(loader->writer, bytes);
	EQL_PUSH(heap, loader->workload->chunks, (StoredChunk){{bytes, size}, arrivals});
	eql_chunk_truncate(loader->writer, 0);
	loader->arrivals.count = 0;
}

void
read_events(Workload *workload, const char *path, int chunk_rows)
{
	Loader loader = {workload, eql_chunk_writer_create(workload->heap)};
	FILE *file = open_input(path);
	char buffer[1024];

	while (fgets(buffer, sizeof(buffer), file))
	{
		char *line = buffer;
		const char *first = next_field(&line);

		if (strcmp(first, "clock") == 0)
		{
			workload->start = parse_time(next_field(&line));
			workload->end = parse_time(next_field(&line));
		}
		else if (strcmp(first, "stream") == 0)
			read_stream(&loader, line);
		else
		{
			read_event(&loader, parse_time(first), line);
			if (eql_chunk_is_full(loader.writer) || loader.arrivals.count == chunk_rows)
				store_chunk(&loader);
		}
	}
	if (loader.arrivals.count > 0)
		store_chunk(&loader);
	fclose(file);
}
