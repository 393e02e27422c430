/*
 * test_compile.c
 *	  What the compiler tells its host: the language, the declarations, the streams and the reach.
 */
#include "harness.h"

#include "lang/compile.h"

static const EqlColumn reading_columns[] = {{"n", EQL_TYPE_INT}, {"ts", EQL_TYPE_TIME}};
static const EqlStream readings = {100, "Readings", 2, reading_columns, 1};
static const EqlStream totals = {101, "Totals", 2, reading_columns, 1};
static const EqlVariable top = {"top", EQL_TYPE_INT, {{.i = 1}, NULL}};

static const EqlStream *
find_stream(EqlCatalog *catalog, const char *name)
{
	return strcmp(name, "readings") == 0 ? &readings : strcmp(name, "totals") == 0 ? &totals : NULL;
}

static const EqlVariable *
find_variable(EqlCatalog *catalog, const char *name)
{
	return strcmp(name, top.name) == 0 ? &top : NULL;
}

static const char *
no_names(EqlCatalog *catalog, int n)
{
	return NULL;
}

static EqlCatalog catalog = {find_stream, find_variable, find_stream, no_names, no_names};
static EqlHeap *heap;

typedef struct Attempt
{
	const char *text;
	EqlCompileOptions options;
	const EqlCompiled *compiled;
} Attempt;

static void
run_attempt(void *context)
{
	Attempt *attempt = context;

	attempt->compiled = eql_compile(heap, eql_text(attempt->text), &attempt->options);
}

typedef const char *Describe(const EqlCompiled *compiled);

/* A refused text is described by its message. */
static void
check_with(EqlCompileOptions options, Describe *describe, const char *text, const char *expected)
{
	Attempt attempt = {.text = text, .options = options};

	attempt.options.catalog = &catalog;

	bool accepted = eql_try(heap->host, run_attempt, &attempt);
	const char *last_line = strrchr(text, '\n');

	test_text(accepted ? describe(attempt.compiled) : heap->host->error.message, expected,
			  last_line ? last_line + 1 : text);
}

static void
check(Describe *describe, const char *text, const char *expected)
{
	check_with((EqlCompileOptions){}, describe, text, expected);
}

/* An EQL rule's output is "result"; in the other languages it is named after its stream. */
static const char *
outputs(const EqlCompiled *compiled)
{
	const char *names = "";

	if (compiled->plan)
		EQL_EACH(output, compiled->plan->outputs)
			if (!output->hidden)
				names = eql_printf(heap, "%s%s ", names, output->name);
	return names;
}

static const char *
declarations(const EqlCompiled *compiled)
{
	const char *names = "";

	EQL_EACH(declaration, compiled->declarations)
		names = eql_printf(heap, "%s%c%s ", names, declaration->kind < EQL_DROP_STREAM ? '+' : '-',
						   declaration->name);
	return names;
}

static const char *
reads(const EqlCompiled *compiled)
{
	const char *names = "";

	EQL_EACH(stream, compiled->reads)
		names = eql_printf(heap, "%s%s ", names, (*stream)->name);
	return names;
}

static const char *
reach(const EqlCompiled *compiled)
{
	return compiled->reach == EQL_NEVER
			   ? "any age"
			   : eql_printf(heap, "%d s", (int) (compiled->reach / EQL_SECOND));
}

static void
test_languages(void)
{
	check(outputs, "-- why\nselect * from Point", "result ");
	check(outputs, "INSERT INTO Totals SELECT n FROM Readings", "result ");
	check(outputs, "INSERT INTO Totals SELECT n FROM Readings[n > 1]", "totals ");
	check(outputs, "INSERT INTO Totals SELECT a.n FROM every a=Readings", "totals ");
	check(outputs, "INSERT INTO Totals SELECT a.n FROM pattern [every a=Readings]", "result ");
	check(outputs, "INSERT INTO Fresh SELECT n FROM Readings", "fresh ");
	check(outputs, "INSERT INTO Fresh SELECT n FROM Readings WHERE n = 1",
		  "stream \"Fresh\" does not exist");
	check(outputs, "CREATE STREAM A (n int); INSERT INTO Totals SELECT n FROM A", "totals ");
	check(outputs, "CREATE STREAM A (n int); INSERT INTO Test SELECT n AS value FROM A", "result ");
	check(outputs, "CREATE STREAM A (n int); SELECT n FROM A", "result ");
	check(outputs, "@App:name('x') INSERT INTO Fresh SELECT n FROM Readings", "fresh ");
	check(outputs, "@Name('x') INSERT INTO Totals SELECT n FROM Readings#length(1)", "result ");
	check(outputs, "@Name('x') SELECT n FROM Readings", "result ");
	check(outputs, "INSERT INTO Totals SELECT n FROM every Readings", "totals ");
	check(outputs, "INSERT INTO Totals SELECT distinctCount(n) AS n FROM Readings", "totals ");
	check(outputs, "CREATE STREAM A (n int); INSERT INTO Totals SELECT abs(n) AS n FROM A",
		  "result ");
	check(outputs, "INSERT INTO Fresh SELECT abs(n) AS n FROM Readings",
		  "function \"abs\" does not exist");
	check(outputs, "INSERT INTO Fresh SELECT 'a\\' AS s FROM Point", "fresh ");
	check(outputs, "INSERT INTO Test SELECT 'a\\' AS name, value, ts FROM Point", "test ");
	check(outputs, "INSERT INTO Test SELECT 'it\\'s [' AS name FROM Point", "result ");
	check(outputs, "INSERT INTO Totals SELECT count(*) AS n FROM Readings WINDOW SLIDING_LENGTH(2)",
		  "totals ");
	check(outputs, "CREATE STREAM Pattern (n int); INSERT INTO Fresh SELECT n FROM Pattern[n > 1]",
		  "fresh ");
	check(outputs, "CREATE STREAM A (n int); INSERT INTO Totals SELECT a.n FROM pattern [a=A]",
		  "result ");
	check(
		outputs,
		"CREATE STREAM A (m int); INSERT INTO Totals SELECT length('x') AS n FROM A.win:length(1)",
		"result ");
	check(outputs, "INSERT INTO Totals SELECT a.m FROM every a=Readings",
		  "column \"m\" does not exist");
	check(outputs, "INSERT INTO Totals SELECT n FROM Readings[n > 1",
		  "syntax error at end of input: expected \"]\"");
	check(outputs, "INSERT INTO Fresh SELECT n FROM Readings.win:length(1",
		  "syntax error at end of input: expected \")\"");
	check(outputs, "event A { integer n; } SELECT n FROM A", "result ");
	check(
		outputs,
		"// it's a query\nquery Q { inputs { Readings() retain 1; } find Readings as r { log \"x\"; } }",
		"log ");
	check(outputs, "// nothing\nSELECT * FROM Point", "result ");
	check(outputs, " -- nothing\n;", "");
}

static void
test_declarations(void)
{
	EqlCompileOptions local = {.local_declarations = true};

	check(declarations, "create variable int a = 1; CREATE STREAM B (n int)", "+a +b ");
	check(declarations, "create variable int TOP = 2; CREATE STREAM readings (N long)", "");
	check(declarations, "create variable string top",
		  "variable \"top\" already exists with type bigint");
	check(declarations, "DROP VARIABLE top; create variable string top", "-top +top ");
	check(declarations, "DROP STREAM Readings; DROP EVENT IF EXISTS Readings", "-readings ");
	check(declarations, "DROP STREAM Point", "cannot drop built-in stream \"Point\"");
	check(declarations, "CREATE STREAM Test (name string, value double)", "");
	check(declarations, "CREATE STREAM Test (n int); SELECT n FROM Test", "+test ");
	check_with(local, declarations, "create variable string top; CREATE STREAM Totals (s string)",
			   "+top +totals ");
}

static void
test_needs(void)
{
	check(reads, "SELECT tag('a') FROM DateTime", "Point ");
	check(reads, "SELECT is_in_shift(name) FROM Test", "Calendar eql.assets Test ");
	check(reads, "SELECT * FROM Test JOIN TABLE totals ON value = n", "Totals Test ");
	check_with((EqlCompileOptions){.category = "pump"}, reads, "SELECT 1 FROM Point",
			   "eql.assets Point ");
	check_with(
		(EqlCompileOptions){.category = "pump"}, reads, "SELECT 1 FROM Test",
		"a rule with a category needs a column asset_id, which stream \"Test\" does not have");

	check(reach, "SELECT value FROM Point", "0 s");
	check(reach, "SELECT avg(value), tag('a') FROM Point.win:time(1 min)", "60 s");
	check(reach, "SELECT 1 FROM Point.win:time(1 min), Test.win:time(2 min)", "120 s");
	check(reach, "SELECT avg(value) FROM Point.win:length(2)", "any age");
	check(reach, "SELECT twa(value) FROM Point.win:time(1 min)", "any age");
}

static void
check_alarm(EqlAlarmText alarm, const char *text, const char *expected)
{
	alarm.name = "hot";
	check_with((EqlCompileOptions){.alarm = &alarm}, reads, text, expected);
}

static void
test_alarms(void)
{
	const char *rule = "SELECT tag_id, value FROM Point";

	check_alarm((EqlAlarmText){.raise = "value > 1"}, rule, "Point ");
	check_alarm((EqlAlarmText){}, rule, "Point acknowledgements ");
	check_alarm((EqlAlarmText){.raise = "value"}, rule,
				"in argument \"raise\": \"raise\" needs type boolean, not type float8");
	check_alarm((EqlAlarmText){.raise = "true", .clear = "value <"}, rule,
				"in argument \"clear\": syntax error at end of input: expected an expression");
	check_alarm((EqlAlarmText){.key = "tag_id, unit"}, rule,
				"in argument \"key\": column or variable \"unit\" does not exist");
	check_alarm((EqlAlarmText){.message = "${value"}, rule,
				"in argument \"message\": \"${\" has no closing \"}\"");
	check_alarm((EqlAlarmText){.clear = "true"}, rule,
				"argument \"clear\" needs argument \"raise\"");
	check_alarm((EqlAlarmText){.raise = "n > 1"}, "INSERT INTO A SELECT n FROM Readings",
				"Readings ");
	check_alarm((EqlAlarmText){},
				"INSERT INTO A SELECT n FROM Readings; INSERT INTO B SELECT n FROM A",
				"an alarm needs a rule with one output, not 2");
	check_alarm((EqlAlarmText){}, "INSERT INTO Totals SELECT n FROM Readings",
				"the rule of an alarm cannot insert into stream \"Totals\"");
}

int
main(void)
{
	TestHost host;

	heap = eql_heap_create(test_host_init(&host));
	test_languages();
	test_declarations();
	test_needs();
	test_alarms();
	test_host_free(&host);
	return test_done();
}
