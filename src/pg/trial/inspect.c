/*
 * inspect.c
 *	  eql_explain() and eql_eval().
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/compat.h"
#include "pg/catalog/arguments.h"
#include "pg/catalog/bindings.h"
#include "pg/convert.h"
#include "pg/host.h"
#include "pg/json.h"
#include "pg/trial/trial.h"

EQL_FUNCTION(eql_explain);
Datum
eql_explain(PG_FUNCTION_ARGS)
{
	static const char *const formats[] = {"text", "mermaid"};
	bool diagram = eql_choice(fcinfo, "format", formats, lengthof(formats)) == 1;
	const EqlDefinition *definition =
		eql_definition_from_arguments(fcinfo, eql_required_text(fcinfo, "rule"));
	EqlHeap *heap = eql_local_heap();
	const EqlCompiled *compiled = eql_trial_compile(heap, definition);

	eql_definition_report_notices(definition, compiled);
	PG_RETURN_TEXT_P(cstring_to_text(
		eql_from_utf8((diagram ? eql_explain_mermaid : eql_explain_text)(heap, compiled))));
}

static EqlType
type_of_field(const char *name, const JsonbValue *value)
{
	if (strcmp(name, "ts") == 0 ||
		(eql_json_is_object(value) && JsonContainerSize(value->val.binary.data) == 1 &&
		 eql_json_member(value, "ms")))
		return EQL_TYPE_TIME;

	/* JSON is the type that goes with most others. */
	return value->type == jbvNull ? EQL_TYPE_JSON : eql_json_exact_type(value);
}

static bool
has_column(const EqlStream *stream, const char *name)
{
	name = eql_from_utf8(name);
	return eql_column_named(stream, name, strlen(name)) >= 0;
}

/*
 * A column for each of the event's keys, and then those of Point that it leaves out. It borrows the
 * id of a stream that no function reads.
 */
static const EqlStream *
stream_for(const JsonbValue *event)
{
	const EqlStream *point = eql_builtin_stream(EQL_STREAM_POINT);
	int most = (int) JsonContainerSize(event->val.binary.data) + point->ncolumns;
	EqlColumn *columns = palloc(sizeof(EqlColumn) * most);
	EqlStream *stream = palloc(sizeof(EqlStream));

	if (most > EQL_MAX_COLUMNS)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("the event has more than %d keys", EQL_MAX_COLUMNS - point->ncolumns));
	*stream = (EqlStream){.id = EQL_STREAM_TEST, .name = "event", .columns = columns};
	for (EqlJsonCursor member = eql_json_open(event); eql_json_next(&member);)
	{
		const char *name = eql_core_name(eql_json_to_cstring(&member.key));

		if (!has_column(stream, name) && (member.value.type != jbvNull || !has_column(point, name)))
			columns[stream->ncolumns++] = (EqlColumn){name, type_of_field(name, &member.value)};
	}
	for (int i = 0; i < point->ncolumns; i++)
		if (!has_column(stream, point->columns[i].name))
			columns[stream->ncolumns++] = point->columns[i];
	stream->ts = eql_column_named(stream, "ts", strlen("ts"));
	return stream;
}

typedef struct Answer
{
	MemoryContext context;
	Jsonb *value;
} Answer;

static void
keep_value(EqlTrial *trial, const EqlRow *row)
{
	Answer *answer = trial->destination;
	const EqlStream *shape = trial->compiled->plan->outputs.items[row->output].row;
	MemoryContext caller = MemoryContextSwitchTo(answer->context);

	answer->value = eql_datum_to_jsonb(row->values[0], shape->columns[0].type);
	MemoryContextSwitchTo(caller);
}

EQL_FUNCTION(eql_eval);
Datum
eql_eval(PG_FUNCTION_ARGS)
{
	const EqlDefinition *definition =
		eql_definition_from_arguments(fcinfo, eql_required_text(fcinfo, "expression"));
	const JsonbValue *object = eql_json_value(eql_required_object(fcinfo, "event"));
	const EqlStream *stream = stream_for(object);
	EqlDatum *event = palloc(sizeof(EqlDatum) * stream->ncolumns);
	EqlCompileOptions options = {.catalog = eql_live_catalog(EQL_FOR_TRIAL),
								 .health_timeout = definition->health_timeout};
	EqlHeap *heap = eql_local_heap();
	EqlTime now = eql_time_from_timestamp(GetCurrentTransactionStartTimestamp());
	Answer answer = {CurrentMemoryContext};

	eql_row_from_json(stream, object, true, event);
	eql_host_set_source(heap->host, definition->text);

	const EqlCompiled *compiled =
		eql_compile_expression(heap, eql_text(eql_to_utf8(definition->text)), stream, &options);
	EqlTrial *trial = eql_trial_create(heap, definition, compiled, keep_value, &answer);

	eql_trial_start(trial, now);
	eql_trial_add(trial, stream, event, now);
	eql_trial_advance(trial, now);
	if (answer.value == NULL)
		PG_RETURN_NULL();
	PG_RETURN_JSONB_P(answer.value);
}
