-- The life of an alarm, and the reports on it.
\set SHOW_CONTEXT never
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';

CREATE FUNCTION send(tag text, VARIADIC readings float8[]) RETURNS void LANGUAGE sql AS $$
    INSERT INTO eql.point (tag_id, value) SELECT tag, unnest(readings)
$$;
CREATE VIEW state AS
SELECT id, name, key, priority, message, value, cleared_at IS NULL AS active, acknowledged_by, note,
       shelved
FROM eql.alarms ORDER BY id;

-- A deadband. NULL and NaN neither raise nor clear.
SELECT eql_alarm('hot', 'SELECT tag_id, value FROM Point', key => 'tag_id', raise => 'value > 100',
                 clear => 'value <= 98', priority => 'HIGH', message => '${tag_id} at ${value}');
SELECT eql_register('raises', 'SELECT * FROM Alarm');
SELECT send('A', 'NaN', NULL, 101, 99, 103, 'NaN', NULL), send('it''s "B"', 101, 98, 102);
SELECT eql_sync();
TABLE state;
SELECT tag_id, alarm_band, r.value, r.priority, band_message, ts = raised_at AS when_raised
FROM raises AS r JOIN eql.alarms ON id = seq ORDER BY seq;

-- The first acknowledgement stands, and does not clear an alarm that has a condition.
SELECT eql_acknowledge(1, 'it''s known'), eql_acknowledge(1, 'again'), eql_acknowledge(2);
SELECT eql_acknowledge(99);
SELECT eql_acknowledge(NULL);

-- Through replace: no second raise, no lost clear, no lost acknowledgement.
SELECT eql_alarm('hot', 'SELECT tag_id, value FROM Point', key => 'tag_id', raise => 'value > 90',
                 clear => 'value <= 88', replace => true);
SELECT send('A', 105), send('it''s "B"', 80);
SELECT eql_sync();
TABLE state;
SELECT eql_alarm('hot', 'SELECT tag_id, value FROM Point', raise => 'value > 90', replace => true);

-- A shelved alarm is recorded, and shows as active again when it leaves the shelf.
SELECT eql_shelve('hot', 'C', '1 hour') > now() + '59 min' AS shelved;
SELECT send('C', 95), send('D', 95);
SELECT eql_sync();
SELECT key, shelved, shelved_until IS NOT NULL AS on_shelf FROM eql.alarms WHERE id > 3 ORDER BY id;
SELECT key FROM eql.active_alarms ORDER BY id;
SELECT eql_shelve('hot', 'C', '0') IS NOT NULL AS unshelved;
SELECT key FROM eql.active_alarms ORDER BY id;
SELECT eql_shelve('hot', NULL, '1 hour') IS NOT NULL AS all_shelved;
SELECT key FROM eql.active_alarms;
SELECT eql_shelve('raises', 'C', '1 hour');
SELECT eql_shelve('hot', 'C', '-1 hour');

-- Unregistering clears what is active; with drop_results the record goes too.
SELECT eql_unregister('hot'), eql_unregister('raises');
SELECT count(*), count(cleared_at) AS cleared FROM eql.alarms;

-- With no condition, any row raises and acknowledging clears. A key may be of any length.
SELECT eql_alarm('trip', 'SELECT tag_id FROM Point', key => 'tag_id');
SELECT string_agg(md5(n::text), '') AS long_key FROM generate_series(1, 500) AS n \gset
SELECT send(:'long_key', 1, 2);
SELECT eql_sync();
SELECT eql_acknowledge(id) FROM eql.active_alarms;
SELECT send(:'long_key', 3);
SELECT eql_sync();
SELECT length(key), message, active, acknowledged_by FROM state WHERE name = 'trip';
SELECT eql_unregister('trip', drop_results => true);
SELECT count(*) FROM eql.alarms WHERE name = 'trip';

-- Warming up raises nothing, and hides no raise.
SELECT send('W', 200);
SELECT eql_alarm('warmed', $$ SELECT avg(value) FROM Point.win:time(1 hour) WHERE tag_id = 'W' $$,
                 raise => 'avg > 100', warm => true);
SELECT send('W', 50);
SELECT eql_sync();
SELECT value, active FROM state WHERE name = 'warmed';
SELECT eql_unregister('warmed', drop_results => true);

-- Reports, over history on the event clock: 12 keys raised within 10 minutes, one key raised 3 times
-- in a minute, and a day later 11 keys raised in just over 10 minutes.
TRUNCATE eql.alarm_log;
SELECT eql_alarm('past', 'SELECT tag_id, value FROM Point', key => 'tag_id', raise => 'value > 0',
                 clock => 'event', lateness => '0', idle => NULL);
INSERT INTO eql.point (tag_id, value, ts)
SELECT tag_id, value, '2020-01-01'::timestamptz + seconds * interval '1 s' FROM (
    SELECT 'flood' || n, 1 - cleared, 30 * n + cleared
    FROM generate_series(1, 12) AS n, generate_series(0, 1) AS cleared
    UNION ALL SELECT 'chatter', 1 - n % 2, 7200 + 10 * n FROM generate_series(0, 4) AS n
    UNION ALL SELECT 'slow' || n, 1 - cleared, 86400 + 61 * n + cleared
    FROM generate_series(1, 11) AS n, generate_series(0, 1) AS cleared
    UNION ALL SELECT 'end', 0, 100000
) AS reading (tag_id, value, seconds) ORDER BY seconds;
SELECT eql_sync();
TABLE eql.alarm_floods;
TABLE eql.chattering_alarms;
SELECT key, raised_at, active_for > '1 year' AS for_long FROM eql.standing_alarms;
SELECT key, raises, percent FROM eql.worst_alarms;
