/*
 * definition.c
 *	  Reading, writing and compiling the rows of eql.rule_catalog.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/timestamp.h"

#include "pg/catalog/bindings.h"
#include "pg/catalog/definition.h"
#include "pg/convert.h"
#include "pg/host.h"
#include "pg/json.h"
#include "pg/results/results.h"
#include "pg/sql.h"

#define COLUMNS                                                                                    \
	"id, lineage, name, owner, rule, timezone, notify, mode, retain, event_clock, lateness, "      \
	"idle, category, params, health_timeout, is_alarm, alarm_key, alarm_raise, alarm_clear, "      \
	"alarm_message, on_delay, off_delay, priority, is_template, template, team, results, "         \
	"reads, writes, bindings, paused, ended"
#define SELECT_RULES "SELECT " COLUMNS " FROM eql.rule_catalog WHERE "

const char *const eql_mode_names[] = {
	[EQL_MODE_APPEND] = "append", [EQL_MODE_LATEST] = "latest", [EQL_MODE_NONE] = "none"};

/* Takes the columns of a row in turn. */
typedef struct Reader
{
	const EqlRows *rows;
	int row;
	int column;
} Reader;

static Datum
next(Reader *reader)
{
	return eql_get(reader->rows, reader->row, reader->column++);
}

static char *
next_text(Reader *reader)
{
	return eql_get_text(reader->rows, reader->row, reader->column++);
}

static EqlTime
next_duration(Reader *reader)
{
	return eql_duration_from_interval(DatumGetIntervalP(next(reader)), "duration");
}

static EqlMode
next_mode(Reader *reader)
{
	const char *name = next_text(reader);
	EqlMode mode = EQL_MODE_APPEND;

	while (mode < EQL_MODE_NONE && strcmp(name, eql_mode_names[mode]) != 0)
		mode++;
	return mode;
}

static List *
next_list(Reader *reader)
{
	ArrayType *array = DatumGetArrayTypeP(next(reader));
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	List *list = NIL;
	Datum item;
	bool isnull;

	while (array_iterate(iterator, &item, &isnull))
		list = ARR_ELEMTYPE(array) == INT4OID ? lappend_int(list, DatumGetInt32(item))
											  : lappend_oid(list, DatumGetObjectId(item));
	return list;
}

static EqlDefinition *
read_definition(const EqlRows *rows, int row)
{
	EqlDefinition *definition = palloc0(sizeof(EqlDefinition));
	Reader reader = {rows, row};

	definition->id = DatumGetInt32(next(&reader));
	definition->lineage = DatumGetInt32(next(&reader));
	definition->alarm.name = definition->name = next_text(&reader);
	definition->owner = DatumGetObjectId(next(&reader));
	definition->text = next_text(&reader);
	definition->timezone = next_text(&reader);
	definition->notify = next_text(&reader);
	definition->mode = next_mode(&reader);
	definition->retain = next_duration(&reader);
	definition->event_clock = DatumGetBool(next(&reader));
	definition->lateness = next_duration(&reader);
	definition->idle = next_duration(&reader);
	definition->category = next_text(&reader);
	definition->params = (Jsonb *) DatumGetPointer(next(&reader));
	definition->health_timeout = next_duration(&reader);
	definition->is_alarm = DatumGetBool(next(&reader));
	definition->alarm.key = next_text(&reader);
	definition->alarm.raise = next_text(&reader);
	definition->alarm.clear = next_text(&reader);
	definition->alarm.message = next_text(&reader);
	definition->alarm.on_delay = next_duration(&reader);
	definition->alarm.off_delay = next_duration(&reader);
	definition->priority = next_text(&reader);
	definition->is_template = DatumGetBool(next(&reader));
	definition->template = DatumGetInt32(next(&reader));
	definition->team = DatumGetInt32(next(&reader));
	definition->results = next_list(&reader);
	definition->reads = next_list(&reader);
	definition->writes = next_list(&reader);
	definition->bindings = (Jsonb *) DatumGetPointer(next(&reader));
	definition->paused = DatumGetBool(next(&reader));
	definition->ended = DatumGetBool(next(&reader));
	return definition;
}

static EqlDefinition *
only_definition(EqlRows rows)
{
	return rows.count > 0 ? read_definition(&rows, 0) : NULL;
}

static List *
all_definitions(EqlRows rows)
{
	List *definitions = NIL;

	for (int i = 0; i < rows.count; i++)
		definitions = lappend(definitions, read_definition(&rows, i));
	return definitions;
}

EqlDefinition *
eql_definition_by_id(int32 id)
{
	return only_definition(EQL_SQL(SELECT_RULES "id = $1", eql_arg_int(id)));
}

EqlDefinition *
eql_definition_by_name(const char *name, bool for_update)
{
	/* Whoever held the lock may have ended the version, and left another to look for. */
	for (;;)
	{
		EqlDefinition *found =
			only_definition(EQL_SQL(SELECT_RULES "name = $1 AND NOT ended", eql_arg_text(name)));

		if (found == NULL || !for_update)
			return found;
		found = only_definition(
			EQL_SQL(SELECT_RULES "id = $1 AND NOT ended FOR UPDATE", eql_arg_int(found->id)));
		if (found != NULL)
			return found;
	}
}

List *
eql_definitions(void)
{
	return all_definitions(EQL_SQL(SELECT_RULES "NOT ended AND NOT is_template ORDER BY id"));
}

List *
eql_definitions_of_template(const EqlDefinition *template)
{
	return all_definitions(
		EQL_SQL(SELECT_RULES "template = $1 AND template <> 0 AND NOT ended ORDER BY id FOR UPDATE",
				eql_arg_int(template->lineage)));
}

List *
eql_definitions_of_owner(Oid owner)
{
	return all_definitions(EQL_SQL(SELECT_RULES "owner = $1 AND NOT ended ORDER BY id FOR UPDATE",
								   eql_arg_oid(owner)));
}

EqlDefinition *
eql_template_of(const EqlDefinition *instance)
{
	return only_definition(EQL_SQL(SELECT_RULES "lineage = $1 AND is_template AND NOT ended",
								   eql_arg_int(instance->template)));
}

void
eql_definition_assign_id(EqlDefinition *definition)
{
	EqlRows rows = EQL_SQL("SELECT nextval('eql.rule_id')::integer");

	definition->id = DatumGetInt32(eql_get(&rows, 0, 0));
	if (definition->lineage == 0)
		definition->lineage = definition->id;
}

int32
eql_next_team(void)
{
	EqlRows rows = EQL_SQL("SELECT nextval('eql.rule_team')::integer");

	return DatumGetInt32(eql_get(&rows, 0, 0));
}

static EqlArgument
duration_argument(EqlTime duration)
{
	return eql_arg_pointer(INTERVALOID, eql_duration_to_interval(duration));
}

void
eql_definition_insert(const EqlDefinition *definition)
{
	const EqlAlarmText *alarm = &definition->alarm;
	EqlRows inserted = EQL_SQL(
		"INSERT INTO eql.rule_catalog (" COLUMNS ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, "
		"$10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, "
		"$28, $29, $30, $31, false) ON CONFLICT (name) WHERE NOT ended DO NOTHING",
		eql_arg_int(definition->id), eql_arg_int(definition->lineage),
		eql_arg_text(definition->name), eql_arg_oid(definition->owner),
		eql_arg_text(definition->text), eql_arg_text(definition->timezone),
		eql_arg_text(definition->notify), eql_arg_text(eql_mode_names[definition->mode]),
		duration_argument(definition->retain), eql_arg_bool(definition->event_clock),
		duration_argument(definition->lateness), duration_argument(definition->idle),
		eql_arg_text(definition->category), eql_arg_pointer(JSONBOID, definition->params),
		duration_argument(definition->health_timeout), eql_arg_bool(definition->is_alarm),
		eql_arg_text(alarm->key), eql_arg_text(alarm->raise), eql_arg_text(alarm->clear),
		eql_arg_text(alarm->message), duration_argument(alarm->on_delay),
		duration_argument(alarm->off_delay), eql_arg_text(definition->priority),
		eql_arg_bool(definition->is_template), eql_arg_int(definition->template),
		eql_arg_int(definition->team), eql_arg_list(REGCLASSOID, definition->results),
		eql_arg_list(INT4OID, definition->reads), eql_arg_list(INT4OID, definition->writes),
		eql_arg_pointer(JSONBOID, definition->bindings), eql_arg_bool(definition->paused));

	if (inserted.count == 0)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("rule \"%s\" already exists", definition->name));
}

void
eql_definition_update(const EqlDefinition *definition)
{
	EQL_SQL("UPDATE eql.rule_catalog SET paused = $2, ended = $3 WHERE id = $1",
			eql_arg_int(definition->id), eql_arg_bool(definition->paused),
			eql_arg_bool(definition->ended));
}

void
eql_definition_share_results(const EqlDefinition *definition, const List *old)
{
	EQL_SQL("UPDATE eql.rule_catalog SET results = $2"
			" WHERE results = $3 AND $1 IN (lineage, template)",
			eql_arg_int(definition->lineage), eql_arg_list(REGCLASSOID, definition->results),
			eql_arg_list(REGCLASSOID, old));
}

void
eql_definition_forget(int32 id)
{
	EqlRows last_of_alarm =
		EQL_SQL("WITH gone AS (DELETE FROM eql.rule_catalog WHERE id = $1 AND ended RETURNING *)"
				" SELECT lineage FROM gone WHERE is_alarm AND NOT EXISTS ("
				"  SELECT FROM eql.rule_catalog WHERE id > $1 AND lineage = gone.lineage)",
				eql_arg_int(id));

	/* The worker may have raised some that the unregistering transaction could not see. */
	if (last_of_alarm.count > 0)
		eql_alarms_clear_all(DatumGetInt32(eql_get(&last_of_alarm, 0, 0)));
}

static const char *
optional_utf8(const char *text)
{
	return text ? eql_to_utf8(text) : NULL;
}

/* A whole number goes as an integer, which the compiler widens where a float is wanted. */
static void
add_params(EqlCompileOptions *options, Jsonb *jsonb)
{
	EqlParam *params = palloc(sizeof(EqlParam) * JB_ROOT_COUNT(jsonb));

	options->instantiate = true;
	options->params = params;
	for (EqlJsonCursor member = eql_json_open(eql_json_value(jsonb)); eql_json_next(&member);)
	{
		const char *name = eql_to_utf8(eql_json_to_cstring(&member.key));
		EqlType type = eql_json_exact_type(&member.value);

		params[options->nparams++] =
			(EqlParam){name, type, eql_datum_from_json(&member.value, type, name)};
	}
}

const EqlCompiled *
eql_definition_compile_in(EqlHeap *heap, const EqlDefinition *definition, EqlCatalog *catalog,
						  bool local)
{
	EqlAlarmText *alarm = EQL_NEW(heap, EqlAlarmText);
	EqlCompileOptions options = {.catalog = catalog,
								 .local_declarations = local,
								 .category = optional_utf8(definition->category),
								 .alarm = definition->is_alarm ? alarm : NULL,
								 .health_timeout = definition->health_timeout};

	*alarm = (EqlAlarmText){.name = optional_utf8(definition->name),
							.key = optional_utf8(definition->alarm.key),
							.raise = optional_utf8(definition->alarm.raise),
							.clear = optional_utf8(definition->alarm.clear),
							.message = optional_utf8(definition->alarm.message),
							.on_delay = definition->alarm.on_delay,
							.off_delay = definition->alarm.off_delay};
	if (definition->params != NULL)
		add_params(&options, definition->params);
	return eql_compile(heap, eql_text(eql_to_utf8(definition->text)), &options);
}

const EqlCompiled *
eql_definition_compile(EqlHeap *heap, const EqlDefinition *definition)
{
	return eql_definition_compile_in(heap, definition, eql_bound_catalog(definition->bindings),
									 false);
}

void
eql_definition_verify(EqlHeap *heap, const EqlDefinition *definition, const EqlCompiled *compiled)
{
	EqlSink unused = {};
	EqlRuleOptions options = eql_definition_options(definition);

	if (compiled->plan == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("the text has no rule"),
				errhint("eql_define() runs declarations alone."));
	if (compiled->is_template)
		return;

	EqlEngine *engine = eql_engine_create(heap->host, &unused);

	eql_rule_create(engine, compiled->plan, &options);
	eql_engine_destroy(engine);
}

void
eql_definition_report_notices(const EqlDefinition *definition, const EqlCompiled *compiled)
{
	EQL_EACH(notice, compiled->notices)
		ereport(NOTICE, errmsg("%s", eql_message_text(notice->message)),
				notice->hint ? errhint("%s", eql_message_text(notice->hint)) : 0,
				eql_errposition(definition->text, notice->offset));
}

EqlRuleOptions
eql_definition_options(const EqlDefinition *definition)
{
	return (EqlRuleOptions){.zone = eql_zone(definition->timezone),
							.latest = definition->mode == EQL_MODE_LATEST,
							.event_clock = definition->event_clock,
							.lateness = definition->lateness,
							.idle = definition->idle};
}
