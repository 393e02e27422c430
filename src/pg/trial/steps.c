/*
 * steps.c
 *	  eql_test(): a rule on a clock that a list of steps moves.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/compat.h"
#include "pg/catalog/arguments.h"
#include "pg/catalog/privileges.h"
#include "pg/catalog/variables.h"
#include "pg/convert.h"
#include "pg/json.h"
#include "pg/trial/trial.h"

typedef struct Step
{
	const JsonbValue *at, *stream, *event, *set, *acknowledge;
} Step;

static void
name_step(void *number)
{
	errcontext("step %d", *(int *) number);
}

static Step
read_step(const JsonbValue *object)
{
	Step step = {};
	const struct
	{
		const char *key;
		const JsonbValue **value;
	} fields[] = {{"at", &step.at},
				  {"stream", &step.stream},
				  {"event", &step.event},
				  {"set", &step.set},
				  {"acknowledge", &step.acknowledge}};

	if (!eql_json_is_object(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a step must be a JSON object"));
	for (EqlJsonCursor member = eql_json_open(object); eql_json_next(&member);)
	{
		const char *key = eql_json_to_cstring(&member.key);
		int i = 0;

		while (i < lengthof(fields) && pg_strcasecmp(key, fields[i].key) != 0)
			i++;
		if (i == lengthof(fields))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("a step cannot have the key \"%s\"", key),
					errhint("Its keys are at, stream, event, set and acknowledge."));
		if (member.value.type != jbvNull)
			*fields[i].value =
				memcpy(palloc(sizeof(JsonbValue)), &member.value, sizeof(JsonbValue));
	}
	if ((step.stream == NULL) != (step.event == NULL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a step must have both \"stream\" and \"event\", or neither"));
	return step;
}

static void
send_event(EqlTrial *trial, const Step *step, EqlTime at)
{
	const EqlStream *stream = eql_trial_stream(trial, eql_json_to_cstring(step->stream));
	EqlDatum *event = palloc(sizeof(EqlDatum) * stream->ncolumns);

	eql_row_from_json(stream, step->event, true, event);
	eql_trial_add(trial, stream, event, at);
}

static void
set_variable(EqlTrial *trial, const char *name, const JsonbValue *value, EqlTime at)
{
	const EqlPlan *plan = trial->compiled->plan;

	EQL_EACH(variable, plan->variables)
		if (strcmp(variable->name, name) == 0)
		{
			eql_rule_set_variable(trial->rule, (int) (variable - plan->variables.items),
								  eql_datum_from_json(value, variable->type, name), at);
			return;
		}
	if (!eql_trial_declares(trial, name) && eql_variable_for_user(name, false) == NULL)
		eql_refuse_unknown("variable", eql_from_utf8(name));
}

static void
set_variables(EqlTrial *trial, const JsonbValue *values, EqlTime at)
{
	if (!eql_json_is_object(values))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"set\" must be a JSON object"));
	eql_trial_advance(trial, at);
	for (EqlJsonCursor member = eql_json_open(values); eql_json_next(&member);)
		set_variable(trial, eql_core_name(eql_json_to_cstring(&member.key)), &member.value, at);
}

static void
acknowledge(EqlTrial *trial, const JsonbValue *key, EqlTime at)
{
	EqlDatum event[] = {eql_datum_from_json(key, EQL_TYPE_TEXT, "acknowledge"),
						eql_blob_datum(eql_text(trial->definition->name))};

	if (!trial->definition->is_alarm)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("only an alarm can be acknowledged"), errhint("Pass alarm => true."));
	eql_trial_add(trial, eql_builtin_stream(EQL_STREAM_ACKNOWLEDGEMENT), event, at);
}

/* Returns the step's time. */
static EqlTime
run_step(EqlTrial *trial, const JsonbValue *object, EqlTime previous)
{
	Step step = read_step(object);
	EqlTime at = eql_datum_from_json(step.at, EQL_TYPE_TIME, "at").value.i;

	eql_check_clock(at, "at");
	if (at < previous)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"at\" is earlier than in the step before"),
				errhint("To try a late event, give it a \"ts\" and pass clock => 'event'."));
	if (trial->rule == NULL)
		eql_trial_start(trial, at);
	if (step.set)
		set_variables(trial, step.set, at);
	if (step.event)
		send_event(trial, &step, at);
	if (step.acknowledge)
		acknowledge(trial, step.acknowledge, at);
	return at;
}

EQL_FUNCTION(eql_test);
Datum
eql_test(PG_FUNCTION_ARGS)
{
	EqlTrial *trial = eql_trial_of_call(fcinfo);
	const JsonbValue *steps = eql_json_value(DatumGetJsonbP(eql_required(fcinfo, "steps")));
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "eql step", ALLOCSET_DEFAULT_SIZES);
	int number = 0;
	ErrorContextCallback context = {error_context_stack, name_step, &number};
	EqlTime now = EQL_LONG_AGO;

	if (trial == NULL)
		return (Datum) 0;
	if (!eql_json_is_array(steps))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"steps\" must be a JSON array"));
	error_context_stack = &context;
	for (EqlJsonCursor step = eql_json_open(steps); eql_json_next(&step);)
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);

		CHECK_FOR_INTERRUPTS();
		number++;
		now = run_step(trial, &step.value, now);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	error_context_stack = context.previous;
	if (trial->rule != NULL)
		eql_trial_advance(trial, now);
	return (Datum) 0;
}
