/*
 * rig.c
 *	  Compiling and running rules for tests, and writing their rows down.
 */
#include <err.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/hash.h"
#include "rig.h"

#define MAX_PARAMS 8

static const EqlColumn limits_columns[] = {
	{"tag_id", EQL_TYPE_TEXT},
	{"high", EQL_TYPE_FLOAT},
	{"change", EQL_TYPE_INT},
};
static const EqlStream limits = {EQL_STREAM_FIRST_DECLARED, "limits", 3, limits_columns, -1};

static const EqlStream *
find_stream(EqlCatalog *catalog, const char *name)
{
	return NULL;
}

static const EqlVariable *
find_variable(EqlCatalog *catalog, const char *name)
{
	return NULL;
}

static const EqlStream *
find_table(EqlCatalog *catalog, const char *name)
{
	return strcmp(name, limits.name) == 0 ? &limits : NULL;
}

static const char *
no_name(EqlCatalog *catalog, int n)
{
	return NULL;
}

static void
write_value(EqlHeap *heap, EqlBuffer *lines, EqlType type, EqlDatum datum)
{
	if (eql_is_null(datum.value))
		eql_buffer_printf(heap, lines, " null");
	else if (type & EQL_TYPE_ARRAY)
	{
		EqlText elements = eql_datum_text(datum);

		eql_buffer_printf(heap, lines, " [");
		while (eql_array_next(&elements, eql_element_of(type), &datum))
			write_value(heap, lines, eql_element_of(type), datum);
		eql_buffer_printf(heap, lines, " ]");
	}
	else
		eql_buffer_printf(heap, lines, " %s",
						  heap->host->methods->format(heap->host, type, datum, NULL).bytes);
}

static void
write_values(EqlHeap *heap, EqlBuffer *lines, const EqlStream *shape, const EqlDatum *values)
{
	for (int i = 0; values && i < shape->ncolumns; i++)
		write_value(heap, lines, shape->columns[i].type, values[i]);
	eql_buffer_printf(heap, lines, values ? "\n" : " gone\n");
}

/* Fails the rule if it says that a key is new while that has a row. */
static void
keep_latest(TestRule *rule, const EqlRow *row)
{
	EqlHeap *heap = rule->rig->heap;
	EqlMapShape shape = {2, sizeof(EqlValue)};
	EqlValue key[] = {{row->output}, {(int64_t) XXH3_64bits(row->key.bytes, row->key.length)}};
	void *standing = eql_map_find(&rule->standing, shape, key);

	if (standing && row->is_new)
		eql_fail(heap->host, EQL_ERROR_LIMIT, -1, "a new key has a row");
	if (standing)
		eql_map_remove(heap, &rule->standing, shape, standing);
	if (row->values)
		eql_map_add(heap, &rule->standing, shape, key);
}

static void
take_row(EqlSink *sink, const EqlRow *row)
{
	TestRule *rule = row->owner;
	EqlHeap *heap = rule->rig->heap;
	const EqlPlan *plan = rule->compiled->plan;
	int visible = 0;

	EQL_EACH(output, plan->outputs)
		visible += !output->hidden;
	if (rule->options.latest)
		keep_latest(rule, row);
	eql_buffer_printf(heap, &rule->rows, "%.15g",
					  (double) (row->at - TEST_EPOCH) / EQL_MILLISECOND);
	if (visible > 1)
		eql_buffer_printf(heap, &rule->rows, " %s", plan->outputs.items[row->output].name);
	if (row->channel.length > 0)
		eql_buffer_printf(heap, &rule->rows, " @%.*s", (int) row->channel.length,
						  row->channel.bytes);
	for (size_t i = 0; i < row->key.length; i++)
		eql_buffer_printf(heap, &rule->rows, i ? "%02x" : " #%02x", (uint8_t) row->key.bytes[i]);
	write_values(heap, &rule->rows, plan->outputs.items[row->output].row, row->values);
	rule->nrows++;
}

static void
take_rejection(EqlSink *sink, void *owner, EqlRejection reason, const EqlStream *stream,
			   const EqlDatum *event)
{
	TestRule *rule = owner;

	eql_buffer_printf(rule->rig->heap, &rule->rejected,
					  reason == EQL_REJECT_LATE ? "late" : "future");
	write_values(rule->rig->heap, &rule->rejected, stream, event);
}

static void
take_failure(EqlSink *sink, void *owner, const EqlError *error)
{
	TestRule *rule = owner;

	eql_buffer_printf(rule->rig->heap, &rule->rows, "failed: %s\n", error->message);
	rule->failed = true;
}

void
test_rig_init(TestRig *rig)
{
	*rig = (TestRig){.sink = {take_row, take_rejection, take_failure}};
	test_host_init(&rig->core);
	rig->heap = eql_heap_create(test_host_init(&rig->own));
	rig->writer = eql_chunk_writer_create(rig->heap);
}

void
test_rig_free(TestRig *rig)
{
	test_host_free(&rig->core);
	test_host_free(&rig->own);
}

/* The next part of a line, or NULL if that is empty or missing. */
static const char *
take_part(char **line, const char *separator)
{
	const char *part = strsep(line, separator);

	return part && *part ? part : NULL;
}

static EqlTime
take_seconds(char **line)
{
	const char *part = take_part(line, ";");

	return part ? (uint16_t) strtol(part, NULL, 10) * EQL_SECOND : 0;
}

static EqlParam
read_param(const char *name, const char *value)
{
	char *end;
	int64_t whole = strtoll(value, &end, 10);

	if (*end == '\0')
		return (EqlParam){name, EQL_TYPE_INT, {eql_int(whole)}};
	if (*end == '.')
		return (EqlParam){name, EQL_TYPE_FLOAT, {eql_float(strtod(value, NULL))}};
	return (EqlParam){name, EQL_TYPE_TEXT, eql_blob_datum(eql_text(value))};
}

static const EqlAlarmText *
read_alarm(EqlHeap *heap, char *line)
{
	EqlAlarmText *alarm = EQL_NEW(heap, EqlAlarmText);

	alarm->name = "a";
	alarm->key = take_part(&line, ";");
	alarm->raise = take_part(&line, ";");
	alarm->clear = take_part(&line, ";");
	alarm->message = take_part(&line, ";");
	alarm->on_delay = take_seconds(&line);
	alarm->off_delay = take_seconds(&line);
	return alarm;
}

static void
read_directive(TestRule *rule, EqlCompileOptions *options, EqlParam *params, char *line)
{
	const char *word = strsep(&line, " ");

	if (strcmp(word, "#pace") == 0)
		rule->pace = take_seconds(&line);
	else if (strcmp(word, "#category") == 0)
		options->category = line;
	else if (strcmp(word, "#alarm") == 0)
		options->alarm = read_alarm(rule->rig->heap, line);
	else if (strcmp(word, "#param") == 0 && options->nparams < MAX_PARAMS)
	{
		const char *name = strsep(&line, " ");

		if (line)
			params[options->nparams++] = read_param(name, line);
		options->instantiate = true;
	}
}

TestRule *
test_compile(TestRig *rig, const char *text)
{
	static EqlCatalog catalog = {find_stream, find_variable, find_table, no_name, no_name};
	TestRule *rule = EQL_NEW(rig->heap, TestRule);
	EqlParam params[MAX_PARAMS];
	EqlCompileOptions options = {.catalog = &catalog, .params = params};
	char *rest = eql_copy_text(rig->heap, eql_text(text));

	*rule = (TestRule){.rig = rig, .text = text, .pace = EQL_SECOND, .options.owner = rule};
	while (rest && *rest == '#')
		read_directive(rule, &options, params, strsep(&rest, "\n"));

	/* Without its terminator, so that ASan sees a read past the end. */
	EqlText body = eql_text(rest ? rest : "");

	body.bytes = memcpy(eql_alloc(rig->heap, body.length), body.bytes, body.length);
	rule->compiled = eql_compile(eql_heap_create(&rig->core.host), body, &options);
	return rule;
}

void
test_create(TestRule *rule)
{
	TestRig *rig = rule->rig;

	if (rig->engine == NULL)
		rig->engine = eql_engine_create(&rig->core.host, &rig->sink);
	rule->rule = eql_rule_create(rig->engine, rule->compiled->plan, &rule->options);
}

void
test_start(TestRule *rule, EqlTime now)
{
	test_create(rule);
	eql_rule_start(rule->rule, now);
	eql_rule_set_active(rule->rule, true);
}

const EqlChunk *
test_chunk(TestRig *rig, const TestStep *steps, int count)
{
	eql_chunk_truncate(rig->writer, 0);
	for (int i = 0; i < count; i++)
		if (steps[i].stream)
			eql_chunk_append(rig->writer, steps[i].stream, steps[i].values);
	EQL_VECTOR_FREE(rig->heap, rig->encoded);
	eql_chunk_encode(rig->writer,
					 eql_buffer_extend(rig->heap, &rig->encoded, eql_chunk_size(rig->writer)));
	eql_chunk_open(rig->heap, &rig->chunk, eql_buffer_text(&rig->encoded));
	return &rig->chunk;
}

/* Returns how many it took of the steps, of which the first is an event. */
static int
feed(TestRig *rig, const TestStep *steps, int count)
{
	EqlTime arrivals[2048];
	int taken = 0;

	for (; taken < EQL_MIN(count, EQL_LENGTH(arrivals)) && steps[taken].stream; taken++)
		arrivals[taken] = steps[taken].at;
	eql_engine_feed(rig->engine, test_chunk(rig, steps, taken), 0, taken, steps[0].at,
					steps[0].at == steps[taken - 1].at ? NULL : arrivals);
	return taken;
}

void
test_play(TestRule *rule, const TestStep *steps, int count)
{
	for (int i = 0; i < count; i++)
	{
		if (steps[i].stream)
			i += feed(rule->rig, steps + i, count - i) - 1;
		else if (steps[i].values == NULL)
			eql_engine_advance(rule->rig->engine, steps[i].at);
		else if (!rule->failed)
			eql_rule_set_variable(rule->rule, steps[i].variable, *steps[i].values, steps[i].at);
	}
}

typedef struct Saving
{
	EqlHeap *heap;
	TestPieces pieces;
} Saving;

static void
keep_piece(void *context, EqlText piece)
{
	Saving *saving = context;

	EQL_PUSH(saving->heap, saving->pieces, {eql_copy_text(saving->heap, piece), piece.length});
}

TestPieces
test_save(TestRule *rule)
{
	Saving saving = {rule->rig->heap};

	eql_rule_save(rule->rule, keep_piece, &saving);
	return saving.pieces;
}

static EqlText
next_piece(void *context)
{
	TestPieces *left = context;

	return left->count-- > 0 ? *left->items++ : eql_text("");
}

bool
test_load(TestRule *rule, TestPieces pieces)
{
	test_create(rule);
	if (!eql_rule_load(rule->rule, next_piece, &pieces))
	{
		eql_rule_drop(rule->rule);
		return false;
	}
	eql_rule_set_active(rule->rule, true);
	return true;
}

const char *
test_rows(TestRule *rule)
{
	return eql_copy_text(rule->rig->heap, eql_buffer_text(&rule->rows));
}

bool
test_gives(const char *text, const char *steps, const char *rows, const char *name)
{
	TestRig rig;

	test_rig_init(&rig);

	TestRule *rule = test_compile(&rig, text);
	TestScript script = test_script(rule, steps);
	char *lines;
	const char *got = "";

	test_start(rule, TEST_EPOCH);
	test_play(rule, script.items, script.count);
	eql_engine_advance(rig.engine, script.items[script.count - 1].at);
	for (char *row = strtok_r((char *) test_rows(rule), "\n", &lines); row;
		 row = strtok_r(NULL, "\n", &lines))
		got = eql_printf(rig.heap, "%s%s%s", got, *got ? "; " : "", row);

	bool passed = test_text(got, rows, name);

	test_rig_free(&rig);
	return passed;
}

static void
visit_file(EqlHeap *heap, const char *path, void (*visit)(const char *text, const char *name))
{
	FILE *file = fopen(path, "r");
	EqlBuffer text = {};
	char line[1024];
	int first = 1;

	if (file == NULL)
		err(2, "%s", path);
	for (int number = 1;; number++)
	{
		bool more = fgets(line, sizeof(line), file) != NULL;

		if (more && strcmp(line, "----\n") != 0)
		{
			eql_buffer_append(heap, &text, eql_text(line));
			continue;
		}
		if (text.count > 0)
			visit(eql_copy_text(heap, eql_buffer_text(&text)),
				  eql_printf(heap, "%s:%d", strrchr(path, '/') + 1, first));
		if (!more)
			break;
		text.count = 0;
		first = number + 1;
	}
	(void) fclose(file);
}

void
test_each_rule(void (*visit)(const char *text, const char *name))
{
	TestHost host;
	EqlHeap *heap = eql_heap_create(test_host_init(&host));
	glob_t files;

	if (glob("test/unit/rules/*.rules", 0, NULL, &files) != 0)
		eql_fail(&host.host, EQL_ERROR_UNDEFINED, -1, "run this from the top of the source tree");
	for (size_t i = 0; i < files.gl_pathc; i++)
		visit_file(heap, files.gl_pathv[i], visit);
	globfree(&files);
	test_host_free(&host);
}
