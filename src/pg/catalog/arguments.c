/*
 * arguments.c
 *	  Reading and checking the arguments of the SQL functions.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "pg/catalog/arguments.h"
#include "pg/convert.h"
#include "pg/settings.h"

/* The names are kept in fn_extra. */
static const NullableDatum *
argument(FunctionCallInfo fcinfo, const char *name)
{
	FmgrInfo *function = fcinfo->flinfo;

	if (function->fn_extra == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(function->fn_mcxt);
		HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function->fn_oid));
		Oid *types;
		char **names, *modes;

		get_func_arg_info(tuple, &types, &names, &modes);
		ReleaseSysCache(tuple);
		function->fn_extra = names;
		MemoryContextSwitchTo(caller);
	}
	for (int i = 0; i < PG_NARGS(); i++)
		if (strcmp(((char **) function->fn_extra)[i], name) == 0)
			return PG_ARGISNULL(i) ? NULL : &fcinfo->args[i];
	return NULL;
}

Datum
eql_required(FunctionCallInfo fcinfo, const char *name)
{
	const NullableDatum *given = argument(fcinfo, name);

	if (given == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("\"%s\" must not be null", name));
	return given->value;
}

char *
eql_required_text(FunctionCallInfo fcinfo, const char *name)
{
	return TextDatumGetCString(eql_required(fcinfo, name));
}

bool
eql_flag(FunctionCallInfo fcinfo, const char *name)
{
	const NullableDatum *given = argument(fcinfo, name);

	return given != NULL && DatumGetBool(given->value);
}

Jsonb *
eql_required_object(FunctionCallInfo fcinfo, const char *name)
{
	Jsonb *object = DatumGetJsonbP(eql_required(fcinfo, name));

	if (!JB_ROOT_IS_OBJECT(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"%s\" must be a JSON object", name));
	return object;
}

static char *
optional_text(FunctionCallInfo fcinfo, const char *name)
{
	const NullableDatum *given = argument(fcinfo, name);

	return given ? TextDatumGetCString(given->value) : NULL;
}

static EqlTime
duration(FunctionCallInfo fcinfo, const char *name)
{
	const NullableDatum *given = argument(fcinfo, name);

	return given ? eql_duration_from_interval(DatumGetIntervalP(given->value), name) : 0;
}

/* For those of which the definition keeps "never" as 0. */
static EqlTime
positive_duration(FunctionCallInfo fcinfo, const char *name)
{
	EqlTime length = duration(fcinfo, name);

	if (length == 0 && argument(fcinfo, name) != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"%s\" must be positive", name), errhint("NULL means no limit."));
	return length;
}

int
eql_choice(FunctionCallInfo fcinfo, const char *name, const char *const *words, int count)
{
	const char *given = optional_text(fcinfo, name);
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; i < count; i++)
	{
		if (given == NULL || pg_strcasecmp(given, words[i]) == 0)
			return i;
		appendStringInfo(&list, "%s'%s'", i == 0 ? "" : i < count - 1 ? ", " : " or ", words[i]);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("\"%s\" must be %s, not '%s'", name, list.data, given));
}

static const char *
channel(FunctionCallInfo fcinfo)
{
	const char *name = optional_text(fcinfo, "notify");

	if (name != NULL && (name[0] == '\0' || strlen(name) >= NAMEDATALEN))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("channel name must have 1 to %d bytes", NAMEDATALEN - 1));
	return name;
}

static void
read_alarm(FunctionCallInfo fcinfo, EqlDefinition *definition)
{
	EqlAlarmText *alarm = &definition->alarm;

	alarm->key = optional_text(fcinfo, "key");
	alarm->raise = optional_text(fcinfo, "raise");
	alarm->clear = optional_text(fcinfo, "clear");
	alarm->message = optional_text(fcinfo, "message");
	alarm->on_delay = duration(fcinfo, "on_delay");
	alarm->off_delay = duration(fcinfo, "off_delay");
	definition->priority = optional_text(fcinfo, "priority");
	definition->is_alarm = eql_flag(fcinfo, "alarm") || alarm->key || alarm->raise ||
						   alarm->clear || alarm->message || alarm->on_delay || alarm->off_delay;
}

EqlDefinition *
eql_definition_from_arguments(FunctionCallInfo fcinfo, const char *text)
{
	static const char *const clocks[] = {"arrival", "event"};
	EqlDefinition *definition = palloc0(sizeof(EqlDefinition));
	const char *name = optional_text(fcinfo, "name");

	definition->alarm.name = definition->name = name ? name : "trial";
	definition->owner = GetUserId();
	definition->text = text;
	definition->timezone = pg_get_timezone_name(session_timezone);
	definition->health_timeout = eql_health_timeout * EQL_MILLISECOND;
	definition->notify = channel(fcinfo);
	definition->mode = eql_choice(fcinfo, "mode", eql_mode_names, lengthof(eql_mode_names));
	definition->retain = positive_duration(fcinfo, "retain");
	definition->event_clock = eql_choice(fcinfo, "clock", clocks, lengthof(clocks)) == 1;
	definition->lateness = duration(fcinfo, "lateness");
	definition->idle = positive_duration(fcinfo, "idle");
	definition->category = optional_text(fcinfo, "category");
	definition->params = argument(fcinfo, "params") ? eql_required_object(fcinfo, "params") : NULL;
	read_alarm(fcinfo, definition);
	if (definition->retain != 0 && definition->mode != EQL_MODE_APPEND)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"retain\" applies only to mode 'append'"));
	return definition;
}

int
eql_chosen_worker(FunctionCallInfo fcinfo)
{
	const NullableDatum *given = argument(fcinfo, "worker");
	int worker = given ? DatumGetInt32(given->value) : -1;

	if (given && (worker < 0 || worker >= eql_workers))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("there is no worker %d", worker),
				errdetail("Workers are numbered from 0, and eql.workers is %d.", eql_workers));
	return worker;
}

void
eql_require_primary(const char *function)
{
	eql_require_preloaded();
	PreventCommandDuringRecovery(function);
}

void
eql_begin_change(const char *function)
{
	eql_require_primary(function);
	PreventCommandIfReadOnly(function);
}
