/*
 * script.c
 *	  Scripts of events for a rule: read from text, or made at random.
 */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "rig.h"

/* A string or number in a rule's text, and the column that was named last before it. */
typedef struct Literal
{
	const char *column;
	const char *text;
	bool is_number;
} Literal;

typedef struct Maker
{
	TestRule *rule;
	EqlHeap *heap;
	TestRandom *random;
	EqlTime now;
	EQL_VECTOR(Literal) literals;
} Maker;

static int
column_named(const EqlStream *stream, const char *name)
{
	for (int i = 0; i < stream->ncolumns; i++)
		if (strcasecmp(stream->columns[i].name, name) == 0)
			return i;
	return -1;
}

static EqlDatum
read_datum(EqlType type, const char *text)
{
	if (strcmp(text, "null") == 0)
		return eql_scalar_datum(EQL_NULL);
	switch (type)
	{
		case EQL_TYPE_BOOL:
			return eql_scalar_datum(eql_int(*text == 't'));
		case EQL_TYPE_INT:
			return eql_scalar_datum(eql_int(strtoll(text, NULL, 10)));
		case EQL_TYPE_FLOAT:
			return eql_scalar_datum(eql_float(strtod(text, NULL)));
		case EQL_TYPE_TIME:
			return eql_scalar_datum(
				eql_int(TEST_EPOCH + strtoll(text, NULL, 10) * EQL_MILLISECOND));
		default:
			return eql_blob_datum(eql_text(text));
	}
}

[[noreturn]] static void
unknown(const TestRule *rule, const char *name)
{
	eql_fail(rule->rig->heap->host, EQL_ERROR_UNDEFINED, -1, "script names unknown \"%s\"", name);
}

static const EqlStream *
stream_named(const TestRule *rule, const char *name)
{
	EQL_EACH(stream, rule->compiled->reads)
		if (strcasecmp((*stream)->name, name) == 0)
			return *stream;
	EQL_EACH(declaration, rule->compiled->declarations)
		if (declaration->stream && strcasecmp(declaration->name, name) == 0)
			return declaration->stream;
	for (int id = EQL_STREAM_POINT; eql_builtin_stream(id); id++)
		if (strcasecmp(eql_builtin_stream(id)->name, name) == 0)
			return eql_builtin_stream(id);
	unknown(rule, name);
}

static void
read_event(const TestRule *rule, TestStep *step, char *words)
{
	const EqlStream *stream = stream_named(rule, strsep(&words, " "));
	EqlDatum *values = EQL_NEW_ARRAY(rule->rig->heap, EqlDatum, stream->ncolumns);

	for (int i = 0; i < stream->ncolumns; i++)
		values[i] = eql_scalar_datum(EQL_NULL);
	while (words)
	{
		const char *name = strsep(&words, "=");
		int column = column_named(stream, name);

		if (column < 0 || words == NULL)
			unknown(rule, name);
		values[column] = read_datum(stream->columns[column].type, strsep(&words, " "));
	}
	step->stream = stream;
	step->values = values;
}

static void
read_change(const TestRule *rule, TestStep *step, char *words)
{
	const EqlPlan *plan = rule->compiled->plan;
	const char *name = strsep(&words, "=");
	EqlDatum *value = EQL_NEW(rule->rig->heap, EqlDatum);

	EQL_EACH(variable, plan->variables)
		if (words && strcmp(variable->name, name) == 0)
		{
			*value = read_datum(variable->type, words);
			step->variable = (int) (variable - plan->variables.items);
			step->values = value;
			return;
		}
	unknown(rule, name);
}

TestScript
test_script(TestRule *rule, const char *text)
{
	EqlHeap *heap = rule->rig->heap;
	TestScript script = {};
	char *lines;

	for (char *line = strtok_r(eql_copy_text(heap, eql_text(text)), ";\n", &lines); line;
		 line = strtok_r(NULL, ";\n", &lines))
	{
		TestStep step = {TEST_EPOCH + strtoll(line, &line, 10) * EQL_MILLISECOND};

		if (strncmp(line, " set ", 5) == 0)
			read_change(rule, &step, line + 5);
		else if (*line == ' ')
			read_event(rule, &step, line + 1);
		EQL_PUSH(heap, script, step);
	}
	return script;
}

static bool
is_column(const TestRule *rule, const char *name)
{
	EQL_EACH(stream, rule->compiled->reads)
		if (column_named(*stream, name) >= 0)
			return true;
	return false;
}

static bool
is_word_part(char c)
{
	return isalnum((unsigned char) c) || c == '_';
}

static void
find_literals(Maker *maker)
{
	const char *column = "";

	for (const char *at = maker->rule->text; *at;)
	{
		bool is_string = *at == '\'' || *at == '"';
		bool is_number = isdigit((unsigned char) *at);
		const char *start = at + is_string;
		const char *end = start;

		if (is_string)
			end = strchrnul(start, *at);
		else if (is_number)
			end += strspn(start, "0123456789.");
		else
			while (is_word_part(*end))
				end++;
		at = end + (*end && (is_string || end == start));
		if (end == start)
			continue;

		const char *token = eql_copy_text(maker->heap, (EqlText){start, end - start});

		if (is_string || is_number)
			EQL_PUSH(maker->heap, maker->literals, {column, token, is_number});
		else if (strcasecmp(token, "category") == 0 && *end == ' ')
			EQL_PUSH(
				maker->heap, maker->literals,
				{token, eql_copy_text(maker->heap, (EqlText){end + 1, strcspn(end + 1, "\n")})});
		else if (is_column(maker->rule, token))
			column = token;
	}
}

static bool
chance(const Maker *maker, int percent)
{
	return test_below(maker->random, 100) < percent;
}

/* Mostly one that goes with the column, now and then any, and often none. */
static const char *
pick_literal(const Maker *maker, const char *column, bool is_number)
{
	bool any = chance(maker, 15);
	const char *picked = NULL;
	int seen = 0;

	EQL_EACH(literal, maker->literals)
		if (literal->is_number == is_number && (any || strcasecmp(literal->column, column) == 0) &&
			test_below(maker->random, ++seen) == 0)
			picked = literal->text;
	return chance(maker, 80) ? picked : NULL;
}

static double
random_number(const Maker *maker, const char *column)
{
	const char *literal = pick_literal(maker, column, true);
	int small = test_below(maker->random, 9);

	return literal ? fmin(strtod(literal, NULL), 1e15) + small - 4 : small;
}

static double
random_float(const Maker *maker, const char *column)
{
	static const double odd[] = {NAN, INFINITY, -INFINITY, -0.0, 1e18, 1e-300};

	if (chance(maker, 2))
		return TEST_PICK(maker->random, odd);
	return random_number(maker, column) + (chance(maker, 30) ? 0.1 : 0);
}

static const char *
random_text(const Maker *maker, const char *column)
{
	static const char *const common[] = {"a", "a", "b", "c"};
	const char *literal = pick_literal(maker, column, false);

	if (literal)
		return literal;
	if (chance(maker, 5))
		return eql_printf(maker->heap, "rare %d", test_below(maker->random, 1000));
	return TEST_PICK(maker->random, common);
}

static EqlTime
random_gap(const Maker *maker)
{
	static const int halves[] = {0, 0, 1, 1, 2, 2, 2, 4};

	if (chance(maker, 5))
		return test_below(maker->random, 1000) * maker->rule->pace / 50 + 1;
	return TEST_PICK(maker->random, halves) * maker->rule->pace / 2;
}

static EqlDatum
random_datum(const Maker *maker, const char *column, EqlType type)
{
	if (chance(maker, 4) || (type & EQL_TYPE_ARRAY))
		return eql_scalar_datum(EQL_NULL);
	switch (type)
	{
		case EQL_TYPE_INT:
			return eql_scalar_datum(eql_int((int64_t) random_number(maker, column)));
		case EQL_TYPE_FLOAT:
			return eql_scalar_datum(eql_float(random_float(maker, column)));
		case EQL_TYPE_TIME:
			return eql_scalar_datum(
				eql_int(maker->now + random_gap(maker) - 2 * random_gap(maker)));
		case EQL_TYPE_TEXT:
			return eql_blob_datum(eql_text(random_text(maker, column)));
		case EQL_TYPE_JSON:
		{
			double temp = random_number(maker, column);

			return eql_blob_datum(
				eql_text(eql_printf(maker->heap, "{\"temp\": %g, \"mode\": \"%s\"}", temp,
									random_text(maker, column))));
		}
		default:
			return eql_scalar_datum(eql_int(chance(maker, 50)));
	}
}

static void
make_event(const Maker *maker, TestStep *step)
{
	const EqlCompiled *compiled = maker->rule->compiled;
	const EqlStream *stream =
		compiled->reads.items[test_below(maker->random, compiled->reads.count)];
	EqlDatum *values = EQL_NEW_ARRAY(maker->heap, EqlDatum, stream->ncolumns);

	for (int i = 0; i < stream->ncolumns; i++)
	{
		const EqlColumn *column = &stream->columns[i];

		if (stream->ts < 0 && strcmp(column->name, "change") == 0)
			values[i].value.i = chance(maker, 80)   ? EQL_CHANGE_INSERT
								: chance(maker, 80) ? EQL_CHANGE_DELETE
								: chance(maker, 50) ? EQL_CHANGE_TRUNCATE
													: EQL_CHANGE_REFILLED;
		else if (stream->id == EQL_STREAM_ACKNOWLEDGEMENT && strcmp(column->name, "alarm") == 0)
			values[i] = eql_blob_datum(eql_text("a"));
		else
			values[i] = random_datum(maker, column->name, column->type);
	}
	step->stream = stream;
	step->values = values;
}

static void
make_change(const Maker *maker, TestStep *step)
{
	const EqlPlan *plan = maker->rule->compiled->plan;
	EqlDatum *value = EQL_NEW(maker->heap, EqlDatum);

	step->variable = test_below(maker->random, plan->variables.count);
	*value = random_datum(maker, "", plan->variables.items[step->variable].type);
	step->values = value;
}

TestScript
test_random_script(TestRule *rule, TestRandom *random, EqlTime start, int count)
{
	Maker maker = {rule, rule->rig->heap, random, start};
	TestScript script = {};

	find_literals(&maker);
	for (int i = 0; i < count; i++)
	{
		TestStep step = {maker.now += random_gap(&maker)};

		if (rule->compiled->plan->variables.count > 0 && chance(&maker, 5))
			make_change(&maker, &step);
		else if (rule->compiled->reads.count > 0)
			make_event(&maker, &step);
		EQL_PUSH(maker.heap, script, step);
	}
	EQL_PUSH(maker.heap, script, {maker.now + 20 * rule->pace});
	return script;
}
