/*
 * alarms.c
 *	  The record of alarms.
 *
 * Workers write eql.alarm_log, in the transaction that commits their progress. Operators write only
 * eql.acknowledgement_log and eql.shelf, so that neither ever waits for the other. Alarms belong to
 * a rule's lineage, and so last through "replace".
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/convert.h"
#include "pg/results/alarms.h"
#include "pg/results/announce.h"
#include "pg/results/results.h"
#include "pg/sql.h"

/* The columns of an alarm's output. */
enum
{
	KEY,
	CHANGE,
	MESSAGE,
	VALUE,
};

/*
 * What a flush has made of a key. The index entries of alarms that it has cleared stay until it
 * commits, so searching them for each change would be quadratic for a key that chatters.
 */
typedef struct KeyState
{
	EqlText key;
	int64 active; /* the id of its active alarm, 0 for none, or UNKNOWN */
} KeyState;

#define UNKNOWN (-1)

/* In these, $1 is the lineage, $2 the key, $3 its KeyState's "active" and $4 the wall clock. */
#define ACTIVE_ID                                                                                  \
	"coalesce(nullif($3, -1), (SELECT id FROM eql.alarm_log WHERE lineage = $1"                    \
	" AND hashtext(key) = hashtext($2) AND key = $2 AND cleared_at IS NULL LIMIT 1), 0)"
#define IS_SHELVED                                                                                 \
	"EXISTS (SELECT FROM eql.shelf WHERE lineage = $1 AND key IN ('', $2) AND until > $4)"

static bool
is_raise(const EqlDatum *row)
{
	return eql_text_equal(eql_datum_text(row[CHANGE]), eql_text("raise"));
}

static EqlArgument
datum_argument(EqlDatum datum, EqlType type)
{
	EqlArgument argument = {eql_type_oid(type)};

	argument.value = eql_datum_to_sql(datum, type, &argument.isnull);
	return argument;
}

/* Returns no row if nothing changed; else the active id, and what to announce or NULL. */
static EqlRows
record_change(const EqlDefinition *definition, const KeyState *state, const EqlHeldRow *row)
{
	EqlArgument lineage = eql_arg_int(definition->lineage);
	EqlArgument key = datum_argument(eql_blob_datum(state->key), EQL_TYPE_TEXT);
	EqlArgument active = eql_arg_bigint(state->active);
	EqlArgument at = eql_arg_time(row->at);
	EqlArgument notifies = eql_arg_bool(definition->notify != NULL);
	EqlArgument value = datum_argument(row->values[VALUE], EQL_TYPE_FLOAT);

	/* Shelves are timed by the wall, whatever the events say. */
	EqlArgument wall = definition->event_clock
						   ? eql_arg(TIMESTAMPTZOID, TimestampTzGetDatum(GetCurrentTimestamp()))
						   : at;

	if (!is_raise(row->values))
		return EQL_SQL("UPDATE eql.alarm_log SET cleared_at = $5, shelved = shelved OR " IS_SHELVED
					   " WHERE id = " ACTIVE_ID " AND cleared_at IS NULL"
					   " RETURNING 0::bigint, CASE WHEN $7 AND NOT " IS_SHELVED
					   " THEN " EQL_DESCRIBE_ALARM("clear", "$6") " END",
					   lineage, key, active, wall, at, value, notifies);

	return EQL_SQL("INSERT INTO eql.alarm_log"
				   " (lineage, key, shelved, raised_at, value, message, name, owner, priority)"
				   " SELECT $1, $2, " IS_SHELVED ", $5, $6, $7, $8, $9, $10 WHERE " ACTIVE_ID " = 0"
				   " RETURNING id, CASE WHEN $11 AND NOT shelved"
				   " THEN " EQL_DESCRIBE_ALARM("raise", "value") " END",
				   lineage, key, active, wall, at, value,
				   datum_argument(row->values[MESSAGE], EQL_TYPE_TEXT),
				   eql_arg_text(definition->name), eql_arg_oid(definition->owner),
				   eql_arg_text(definition->priority), notifies);
}

static uint32
hash_key(const void *key, Size size)
{
	const EqlText *text = key;

	return hash_bytes((const unsigned char *) text->bytes, (int) text->length);
}

static int
compare_keys(const void *a, const void *b, Size size)
{
	return eql_text_compare(*(const EqlText *) a, *(const EqlText *) b);
}

static void
record_row(const EqlDefinition *definition, HTAB *states, const EqlHeldRow *row)
{
	EqlText key =
		eql_is_null(row->values[KEY].value) ? eql_text("") : eql_datum_text(row->values[KEY]);
	bool known;
	KeyState *state = hash_search(states, &key, HASH_ENTER, &known);

	if (!known)
		state->active = UNKNOWN;

	EqlRows changed = record_change(definition, state, row);

	if (changed.count == 0)
		return;
	state->active = DatumGetInt64(eql_get(&changed, 0, 0));
	if (!eql_get_is_null(&changed, 0, 1))
		eql_queue_notification(definition->notify,
							   eql_notification(definition->name, 0, row->at,
												DatumGetJsonbP(eql_get(&changed, 0, 1))));
}

void
eql_alarms_record(const EqlDefinition *definition, const EqlList *rows)
{
	HASHCTL options = {.keysize = sizeof(EqlText),
					   .entrysize = sizeof(KeyState),
					   .hash = hash_key,
					   .match = compare_keys,
					   .hcxt = CurrentMemoryContext};
	HTAB *states = hash_create("eql alarm keys", 16, &options,
							   HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "eql alarm change", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	EQL_LIST_EACH(EqlHeldRow, row, link, rows)
	{
		CHECK_FOR_INTERRUPTS();
		record_row(definition, states, row);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
}

bool
eql_alarm_event(EqlText name, EqlText priority, const EqlRow *row, EqlDatum *event)
{
	if (!is_raise(row->values))
		return false;

	/* tag_id, alarm_band, value, threshold, priority, band_message, ts */
	const EqlDatum columns[EQL_ALARM_EVENT_COLUMNS] = {
		row->values[KEY],
		eql_blob_datum(name),
		row->values[VALUE],
		eql_scalar_datum(EQL_NULL),
		eql_blob_datum(priority),
		row->values[MESSAGE],
		eql_scalar_datum(eql_int(row->at)),
	};

	memcpy(event, columns, sizeof(columns));
	return true;
}

void
eql_alarms_restore(const EqlDefinition *definition, EqlRule *rule)
{
	EqlRows active =
		EQL_SQL("SELECT key FROM eql.alarm_log WHERE lineage = $1 AND cleared_at IS NULL",
				eql_arg_int(definition->lineage));

	EqlText *keys = palloc(sizeof(EqlText) * active.count);

	for (int i = 0; i < active.count; i++)
		keys[i] = eql_text(eql_to_utf8(eql_get_text(&active, i, 0)));
	eql_rule_set_alarms(rule, keys, active.count);
}

int
eql_alarms_expire(const EqlDefinition *definition, EqlTime before, int limit)
{
	return EQL_SQL(
			   "WITH gone AS (DELETE FROM eql.alarm_log WHERE id = ANY (ARRAY("
			   "  SELECT id FROM eql.alarm_log WHERE lineage = $1 AND cleared_at < $2 LIMIT $3"
			   " )) RETURNING id),"
			   " notes AS (DELETE FROM eql.acknowledgement_log WHERE id = ANY (ARRAY(TABLE gone)))"
			   " TABLE gone",
			   eql_arg_int(definition->lineage), eql_arg_time(before), eql_arg_int(limit))
		.count;
}

void
eql_alarms_clear_all(int32 lineage)
{
	EQL_SQL("UPDATE eql.alarm_log SET cleared_at = greatest(raised_at, clock_timestamp())"
			" WHERE lineage = $1 AND cleared_at IS NULL",
			eql_arg_int(lineage));
}

void
eql_alarms_end(const EqlDefinition *definition, bool drop)
{
	EqlArgument lineage = eql_arg_int(definition->lineage);

	EQL_SQL("DELETE FROM eql.shelf WHERE lineage = $1", lineage);

	/* Active and cleared alarms each have their own index. */
	if (drop)
		EQL_SQL("WITH gone AS (DELETE FROM eql.alarm_log WHERE lineage = $1"
				" AND (cleared_at IS NULL OR cleared_at IS NOT NULL) RETURNING id)"
				" DELETE FROM eql.acknowledgement_log WHERE id IN (TABLE gone)",
				lineage);
	else
		eql_alarms_clear_all(definition->lineage);
}

void
eql_alarms_hand_over(Oid role, Oid heir)
{
	EQL_SQL("UPDATE eql.alarm_log SET owner = $2 WHERE owner = $1", eql_arg_oid(role),
			eql_arg_oid(heir));
}
