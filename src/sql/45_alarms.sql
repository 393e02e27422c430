
-- Alarms. See results/alarms.c for who writes which table.

CREATE SEQUENCE eql.alarm_id;
CREATE TABLE eql.alarm_log (
    id bigint PRIMARY KEY DEFAULT pg_catalog.nextval('eql.alarm_id'),
    lineage integer NOT NULL,
    name text NOT NULL,
    owner eql.role NOT NULL,
    key text NOT NULL,
    priority text NOT NULL,
    message text,
    value float8,
    raised_at timestamptz NOT NULL,
    cleared_at timestamptz,
    shelved boolean NOT NULL
);
-- By hash, since a key may be too long for an index entry.
CREATE INDEX alarm_log_active ON eql.alarm_log (lineage, pg_catalog.hashtext(key))
    WHERE cleared_at IS NULL;
CREATE INDEX alarm_log_cleared ON eql.alarm_log (lineage, cleared_at) WHERE cleared_at IS NOT NULL;
CREATE INDEX alarm_log_raised ON eql.alarm_log (raised_at);

CREATE TABLE eql.acknowledgement_log (
    id bigint PRIMARY KEY,
    acknowledged_at timestamptz NOT NULL,
    acknowledged_by text NOT NULL,
    note text
);

CREATE TABLE eql.shelf (
    lineage integer,
    key text, -- empty for all keys
    until timestamptz NOT NULL,
    PRIMARY KEY (lineage, key)
);

SELECT pg_catalog.pg_extension_config_dump('eql.alarm_id', '');
SELECT pg_catalog.pg_extension_config_dump('eql.alarm_log', '');
SELECT pg_catalog.pg_extension_config_dump('eql.acknowledgement_log', '');
SELECT pg_catalog.pg_extension_config_dump('eql.shelf', '');

CREATE FUNCTION eql_acknowledge(id bigint, note text DEFAULT NULL) RETURNS boolean
    LANGUAGE c AS 'MODULE_PATHNAME';
CREATE FUNCTION eql_shelve(name text, key text, duration interval) RETURNS timestamptz
    LANGUAGE c AS 'MODULE_PATHNAME';

CREATE FUNCTION eql.is_granted_by_name(who text, acl aclitem[], privilege text) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM aclexplode(acl)
                   WHERE privilege_type = privilege AND grantee <> 0
                     AND pg_has_role(who, grantee, 'USAGE'))
$$;

CREATE FUNCTION eql.sees_all_alarms(acknowledge regprocedure) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
    SELECT has_table_privilege('eql.alarm_log', 'SELECT')
        OR eql.is_granted_by_name(current_user, relacl, 'SELECT')
        OR eql.is_granted_by_name(current_user, proacl, 'EXECUTE')
    FROM pg_class, pg_proc
    WHERE pg_class.oid = 'eql.alarms'::regclass AND pg_proc.oid = acknowledge
$$;

CREATE VIEW eql.alarms WITH (security_barrier) AS
SELECT id, name, key, priority, message, raised_at, cleared_at, acknowledged_at, acknowledged_by,
       note, shelved OR shelved_until IS NOT NULL AS shelved, shelved_until, value
FROM (SELECT *, CASE WHEN cleared_at IS NULL THEN (
                    SELECT pg_catalog.max(until) FROM eql.shelf
                    WHERE shelf.lineage = alarm_log.lineage AND shelf.key IN ('', alarm_log.key)
                      AND until > pg_catalog.statement_timestamp()) END AS shelved_until
      FROM eql.alarm_log) AS alarm
LEFT JOIN eql.acknowledgement_log USING (id)
WHERE (SELECT eql.sees_all_alarms('eql_acknowledge(bigint, text)'))
   OR pg_catalog.pg_has_role(owner, 'USAGE');

CREATE VIEW eql.active_alarms AS
SELECT id, name, key, priority, message, raised_at, acknowledged_at, acknowledged_by, note
FROM eql.alarms
WHERE cleared_at IS NULL AND shelved_until IS NULL;

CREATE VIEW eql.standing_alarms AS
SELECT id, name, key, priority, message, raised_at, pg_catalog.now() - raised_at AS active_for
FROM eql.alarms
WHERE cleared_at IS NULL AND raised_at < pg_catalog.now() - interval '24 hours';

CREATE VIEW eql.alarm_floods AS
WITH recent AS (
    SELECT raised_at, pg_catalog.min(raised_at) OVER minutes AS since,
           pg_catalog.count(*) OVER minutes AS alarms
    FROM eql.alarms
    WINDOW minutes AS (ORDER BY raised_at RANGE '9 min 59.999999 s' PRECEDING)
), flood AS (
    SELECT pg_catalog.unnest(pg_catalog.range_agg(pg_catalog.tstzrange(since, raised_at, '[]'))) AS span
    FROM recent WHERE alarms > 10
)
SELECT pg_catalog.lower(span) AS started_at, pg_catalog.upper(span) AS ended_at,
       (SELECT pg_catalog.count(*) FROM eql.alarms
        WHERE raised_at BETWEEN pg_catalog.lower(span) AND pg_catalog.upper(span)) AS alarms
FROM flood;

CREATE VIEW eql.chattering_alarms AS
SELECT name, key, pg_catalog.max(raises) AS most_in_a_minute, pg_catalog.max(raised_at) AS last_at
FROM (SELECT name, key, raised_at, pg_catalog.count(*) OVER minute AS raises
      FROM eql.alarms
      WINDOW minute AS (PARTITION BY name, key ORDER BY raised_at RANGE '59.999999 s' PRECEDING)
     ) AS recent
WHERE raises >= 3
GROUP BY name, key;

CREATE VIEW eql.worst_alarms AS
SELECT name, key, pg_catalog.count(*) AS raises,
       pg_catalog.round(100 * pg_catalog.count(*) / pg_catalog.sum(pg_catalog.count(*)) OVER (), 1)
           AS percent,
       pg_catalog.max(raised_at) AS last_at
FROM eql.alarms
GROUP BY name, key
ORDER BY raises DESC, name, key
LIMIT 10;

GRANT SELECT ON eql.alarms, eql.active_alarms, eql.standing_alarms, eql.alarm_floods,
    eql.chattering_alarms, eql.worst_alarms TO PUBLIC;

COMMENT ON SEQUENCE eql.alarm_id IS 'Internal: numbers the alarms.';
COMMENT ON TABLE eql.alarm_log IS 'Internal: raises and clears. See eql.alarms.';
COMMENT ON TABLE eql.acknowledgement_log IS 'Internal: acknowledgements. See eql.alarms.';
COMMENT ON TABLE eql.shelf IS 'Internal: the keys that are shelved. See eql.alarms.';
COMMENT ON FUNCTION eql_acknowledge IS
    'Acknowledges an alarm. Returns false if it had been acknowledged already.';
COMMENT ON FUNCTION eql_shelve IS
    'Silences one key of an alarm, or with NULL all its keys, for a while. Returns until when.';
COMMENT ON FUNCTION eql.is_granted_by_name IS
    'Internal: whether a role has a privilege other than by way of PUBLIC.';
COMMENT ON FUNCTION eql.sees_all_alarms IS
    'Internal: whether the current role sees other roles'' alarms.';

COMMENT ON VIEW eql.alarms IS 'A row for each alarm that was raised.';
COMMENT ON VIEW eql.active_alarms IS 'The alarms that are neither cleared nor on the shelf now.';
COMMENT ON VIEW eql.standing_alarms IS 'The alarms that have been active for over 24 hours.';
COMMENT ON VIEW eql.alarm_floods IS 'The periods with more than 10 alarms in 10 minutes.';
COMMENT ON VIEW eql.chattering_alarms IS 'The keys that were raised 3 or more times in a minute.';
COMMENT ON VIEW eql.worst_alarms IS 'The ten keys that were raised most often.';

-- A name means the same in each of these views.
DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT pg_catalog.format('COMMENT ON COLUMN %s.%I IS %L', attrelid::regclass, attname, meaning)
        FROM pg_catalog.pg_attribute JOIN (VALUES
            ('id', 'The alarm''s number, for eql_acknowledge().'),
            ('name', 'The name given to eql_alarm().'),
            ('key', 'What the alarm is about, such as a tag; empty if it has no key.'),
            ('priority', 'As given to eql_alarm().'),
            ('message', 'The message, filled in from the row that raised the alarm.'),
            ('value', 'The value of the row that raised the alarm.'),
            ('raised_at', 'When it was raised, on the rule''s clock.'),
            ('cleared_at', 'When it was cleared; NULL while it is active.'),
            ('acknowledged_at', 'When it was acknowledged, or NULL.'),
            ('acknowledged_by', 'The role that acknowledged it.'),
            ('note', 'The note given with the acknowledgement.'),
            ('shelved', 'Whether it was on the shelf when raised or cleared, or is now.'),
            ('shelved_until', 'For an active alarm that is on the shelf now: until when.'),
            ('active_for', 'How long it has been active.'),
            ('started_at', 'When the flood''s first alarm was raised.'),
            ('ended_at', 'When the flood''s last alarm was raised.'),
            ('alarms', 'How many alarms the flood had.'),
            ('most_in_a_minute', 'The most raises within one minute.'),
            ('last_at', 'When the last of the raises counted here was.'),
            ('raises', 'How often it was raised.'),
            ('percent', 'Its share of all raises.')
        ) AS columns (name, meaning) ON attname = name
        WHERE attrelid = ANY ('{eql.alarms, eql.active_alarms, eql.standing_alarms,
            eql.alarm_floods, eql.chattering_alarms, eql.worst_alarms}'::regclass[])
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;
