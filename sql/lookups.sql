-- Lookup tables and eql.assets, as the worker sees them.
\set SHOW_CONTEXT never

CREATE TABLE limits (tag_id varchar(10), high numeric, change text);
INSERT INTO limits VALUES ('A', 10, 'first');
CREATE FUNCTION send(tag text, reading float8) RETURNS void LANGUAGE sql AS $$
    INSERT INTO eql.point (tag_id, value) VALUES (tag, reading)
$$;
\set rule 'SELECT p.tag_id, p.value, l.high FROM Point AS p LEFT JOIN TABLE limits AS l ON l.tag_id = p.tag_id'

-- Changes around the registration, in its own transaction, count once each.
BEGIN;
INSERT INTO limits VALUES ('B', 20);
SELECT eql_register('joined', :'rule');
INSERT INTO limits VALUES ('C', 30);
SELECT send('A', 1), send('B', 2), send('C', 3), send('D', 4);
COMMIT;

-- A second rule's rows do not reach the first. Each event sees the table as it then stood.
SELECT eql_register('second', :'rule');
BEGIN;
SELECT send('A', 5);
UPDATE limits SET high = 11 WHERE tag_id = 'A';
SELECT send('A', 6);
SAVEPOINT s;
DELETE FROM limits;
ROLLBACK TO s;
DELETE FROM limits WHERE tag_id = 'B';
SELECT send('A', 7), send('B', 8);
COMMIT;

-- ALTER TABLE fires no trigger, and TRUNCATE no row trigger.
ALTER TABLE limits ALTER high TYPE numeric USING high * 100, ADD low numeric DEFAULT 5;
SELECT send('A', 9);
TRUNCATE limits;
SELECT send('A', 10);

-- A paused rule misses no change.
SELECT eql_pause('joined');
INSERT INTO limits VALUES ('A', 12), ('A', 13);
SELECT eql_resume('joined');
SELECT send('A', 11);
SELECT eql_sync();
SELECT tag_id, value, high FROM joined ORDER BY value, high;
SELECT count(*) AS differences FROM (
    SELECT value, high FROM joined WHERE value > 4 EXCEPT ALL SELECT value, high FROM second) AS d;

-- Trials read the table as it is now.
SELECT data FROM eql_test(:'rule', '[{"at": 0, "stream": "Point", "event": {"tag_id": "A"}}]')
ORDER BY data::text;

-- A replacement sees the new column, beside a rule that does not.
SELECT eql_register('second', replace(:'rule', 'l.high', 'l.high, l.low'), replace => true);
UPDATE limits SET low = high - 1;
SELECT send('A', 12);
SELECT eql_sync();
SELECT high, low FROM second WHERE value = 12 ORDER BY 1;
SELECT high FROM joined WHERE value = 12 ORDER BY 1;

-- Columns that no rule reads may be retyped, renamed and dropped, also as a side effect.
CREATE DOMAIN remark AS text;
ALTER TABLE limits ADD note remark DEFAULT 'soon gone';
SELECT eql_register('second', :'rule', replace => true);
ALTER TABLE limits ALTER low TYPE text USING 'no number';
ALTER TABLE limits RENAME change TO reason;
DROP DOMAIN remark CASCADE;
UPDATE limits SET high = high + 10;
SELECT send('A', 13);
SELECT eql_sync();
SELECT high FROM second WHERE value = 13 ORDER BY 1;
SELECT name, status FROM eql.rules ORDER BY 1;

-- The triggers go with the last rule.
SELECT eql_unregister('joined');
SELECT tgname FROM pg_trigger WHERE tgrelid = 'limits'::regclass ORDER BY 1;
SELECT eql_unregister('second');
SELECT tgname FROM pg_trigger WHERE tgrelid = 'limits'::regclass;

-- What cannot be followed is refused.
CREATE VIEW a_view AS TABLE limits;
CREATE UNLOGGED TABLE unlogged (LIKE limits);
CREATE TABLE parted (LIKE limits) PARTITION BY LIST (tag_id);
CREATE TABLE secured (LIKE limits);
ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
SELECT eql_register('no', replace(:'rule', 'limits', 'a_view'));
SELECT eql_register('no', replace(:'rule', 'limits', 'unlogged'));
SELECT eql_register('no', replace(:'rule', 'limits', 'parted'));
SELECT eql_register('no', replace(:'rule', 'limits', 'secured'));

-- A partition can be, also through changes to its parent.
CREATE TABLE part PARTITION OF parted DEFAULT;
INSERT INTO parted VALUES ('A', 1);
SELECT eql_register('of_part', replace(:'rule', 'limits', 'part'));
ALTER TABLE parted ALTER high TYPE numeric USING high * 100;
SELECT send('A', 14);
SELECT eql_sync();
SELECT high FROM of_part;

-- A row is the same row to a rule, whatever the settings of the session that deletes it.
CREATE TABLE styled (tag_id text, pause interval, code bytea);
INSERT INTO styled VALUES ('A', '1 day', 'x');
SELECT eql_register('of_styled',
    'SELECT s.pause, s.code FROM Point AS p JOIN TABLE styled AS s ON s.tag_id = p.tag_id');
SET intervalstyle = 'iso_8601';
SET bytea_output = 'escape';
UPDATE styled SET code = 'y';
SELECT send('A', 15);
SELECT eql_sync();
SELECT pause, code FROM of_styled;

-- A category follows eql.assets. Changing an asset's limit keeps its window.
INSERT INTO eql.assets VALUES ('P1', 'pump', NULL, '{"max": 2}'), ('F1', 'fan', NULL, '{"max": 0}');
SELECT eql_register('pumps', $$
    SELECT value, count(*) AS n FROM Point.win:length(10) HAVING value > asset.max $$,
    category => 'pump');
CREATE FUNCTION report(reading float8) RETURNS void LANGUAGE sql AS $$
    INSERT INTO eql.point (asset_id, value) SELECT unnest('{P1, P2, F1}'::text[]), reading
$$;
SELECT report(3);
INSERT INTO eql.assets VALUES ('P2', 'pump', NULL, '{"max": 0}');
UPDATE eql.assets SET params = '{"max": 4}' WHERE asset_id = 'P1';
SELECT report(4), report(5);
DELETE FROM eql.assets WHERE asset_id = 'P2';
UPDATE eql.assets SET category = 'pump' WHERE asset_id = 'F1';
SELECT report(6);
SELECT eql_sync();
SELECT asset_id, value, n FROM pumps ORDER BY 1, 2;

-- Through a pause and an ALTER TABLE, the assets that stay keep their windows.
TRUNCATE pumps;
SELECT eql_pause('pumps');
DELETE FROM eql.assets WHERE asset_id = 'F1';
SELECT eql_resume('pumps');
SELECT report(7);
ALTER TABLE eql.assets SET (fillfactor = 90);
SELECT report(8);
TRUNCATE eql.assets;
SELECT report(9);
SELECT eql_sync();
SELECT asset_id, value, n FROM pumps ORDER BY 1, 2;

-- The alarm of an asset that leaves the category clears.
INSERT INTO eql.assets (asset_id, category) SELECT unnest('{P1, P2, F1}'::text[]), 'pump';
SELECT eql_alarm('loud', 'SELECT value FROM Point', raise => 'value > 9', category => 'pump');
SELECT report(10);
DELETE FROM eql.assets WHERE asset_id = 'P2';
UPDATE eql.assets SET category = NULL WHERE asset_id = 'F1';
UPDATE eql.assets SET params = '{"max": 1}';
SELECT eql_sync();
SELECT key, cleared_at IS NULL AS active FROM eql.alarms WHERE name = 'loud' ORDER BY key;

-- So it does under another key, and whichever way the asset goes.
CREATE VIEW loud_sites AS
    SELECT string_agg(key, ' ' ORDER BY key) AS active FROM eql.active_alarms WHERE name = 'sited';
CREATE PROCEDURE sited(category text) LANGUAGE sql AS $$
    SELECT eql_alarm('sited', 'SELECT site_id, value FROM Point', key => 'site_id', raise => 'value > 9',
                     category => category, replace => true) $$;
INSERT INTO eql.assets (asset_id, category) SELECT 'M' || n, 'mill' FROM generate_series(1, 5) AS n;
CALL sited('mill');
INSERT INTO eql.point (asset_id, site_id, value) SELECT 'M' || n, 'S' || n, 10 FROM generate_series(1, 5) AS n;
DELETE FROM eql.assets WHERE asset_id = 'M1';
SELECT eql_sync();
TABLE loud_sites;
SELECT eql_pause('sited');
DELETE FROM eql.assets WHERE asset_id = 'M2';
SELECT eql_resume('sited');
SELECT eql_sync();
TABLE loud_sites;
SELECT eql_pause('sited');
UPDATE eql.assets SET category = 'kiln' WHERE asset_id IN ('M4', 'M5');
CALL sited('kiln');
SELECT eql_resume('sited');
SELECT eql_sync();
TABLE loud_sites;
TRUNCATE eql.assets;
SELECT eql_sync();
TABLE loud_sites;
