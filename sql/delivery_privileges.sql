-- Whose rights triggers, index expressions and mappings run with, and who sees what.
\set SHOW_CONTEXT never

CREATE ROLE regress_engineer;
CREATE ROLE "regress_it's ""other""";
CREATE ROLE regress_collector;
CREATE ROLE regress_operator;
CREATE ROLE regress_reader;
\set other '"regress_it''s ""other"""'
GRANT CREATE ON SCHEMA public TO PUBLIC;
GRANT EXECUTE ON FUNCTION eql_register TO regress_engineer, :other;
GRANT SELECT, INSERT ON eql.point, eql.alarm TO regress_engineer, :other;
CREATE TABLE secret AS SELECT 'hidden' AS word;

-- Triggers, deferred ones too, index expressions and defaults run as the rule's owner. What they
-- set does not last.
SET ROLE regress_engineer;
SELECT eql_register('mine', 'SELECT tag_id, value FROM Point');
SELECT eql_register('indexed', 'SELECT value FROM Point');
CREATE TABLE ran (what text, who name DEFAULT current_user,
                  path text DEFAULT current_setting('search_path'));
CREATE FUNCTION note_run() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ran VALUES (tg_name);
    PERFORM set_config('search_path', 'public, pg_catalog', false);
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER deferred AFTER INSERT ON mine DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION note_run();
ALTER TABLE mine ADD who name DEFAULT current_user, ADD CHECK (value > 0);
CREATE FUNCTION as_engineer(float8) RETURNS float8 IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    ASSERT current_user = 'regress_engineer';
    RETURN $1;
END $$;
CREATE INDEX ON indexed (as_engineer(value));
INSERT INTO eql.point (value) VALUES (1);
SELECT eql_sync();
INSERT INTO eql.point (value) VALUES (2), (-1);
SELECT eql_sync();
TABLE ran;
SELECT value, who FROM mine ORDER BY seq;
SELECT count(*) FROM indexed;

-- Each role sees its own rejected rows, and none can write them.
SELECT rule, data FROM eql.rejected;
SET ROLE :other;
SELECT rule, data FROM eql.rejected;
TABLE eql.rejected_0;
DELETE FROM eql.rejected;
TABLE mine;
SET ROLE regress_engineer;
SELECT eql_unregister('mine'), eql_unregister('indexed');

-- Attaching takes the table, and INSERT on the stream.
CREATE TABLE raw (n int);
CREATE TABLE names AS SELECT 'pump' AS name;
GRANT INSERT, TRIGGER ON raw TO regress_collector;
SET ROLE :other;
SELECT eql_attach('raw', 'Point', '{"value": "n"}');
SET ROLE regress_engineer;
SELECT eql_attach('raw', 'Test', '{"value": "n"}');
SELECT eql_listen('tests', 'Test');

-- A mapping runs as the table's owner, whoever attached it and whoever writes, and the writer's
-- search_path and temporary tables mean nothing to it.
RESET ROLE;
SELECT eql_register('seen', 'SELECT tag_id, value, unit FROM Point');
SELECT eql_attach('raw', 'Point', $$[
    {"tag_id": "current_user", "value": "n", "unit": "(SELECT name FROM names)"},
    {"tag_id": "(SELECT word FROM secret)"}]$$);
INSERT INTO raw VALUES (1);
SET ROLE regress_collector;
CREATE TEMP TABLE names AS SELECT 'temporary' AS name;
SET search_path = pg_temp;
INSERT INTO public.raw VALUES (2);
RESET search_path;
DROP TABLE pg_temp.names;
SELECT count(*) FROM eql.rejected;
SELECT count(*) FROM eql.attachments;
SELECT eql_detach('raw');

-- A trigger of one's own on our functions sends nothing.
CREATE TABLE own (tag_id text);
CREATE TRIGGER eql_attach AFTER INSERT ON own FOR EACH ROW EXECUTE FUNCTION eql.send_row();
CREATE TRIGGER eql_lookup AFTER INSERT ON own FOR EACH ROW EXECUTE FUNCTION eql.send_change();
INSERT INTO own VALUES ('own');
RESET ROLE;
SELECT eql_sync();
SELECT tag_id, value, unit FROM seen ORDER BY seq;
SET ROLE regress_engineer;
SELECT reason, data FROM eql.rejected WHERE source = 'raw' ORDER BY id;

-- Another role's table is not followed. After a REVOKE the writer goes on, but sends no events.
SELECT eql_attach('raw', 'Point', '{"value": "n"}', follow => 'raw%');
SET ROLE regress_collector;
CREATE TABLE raw_too (n int);
INSERT INTO raw_too VALUES (3);
INSERT INTO raw VALUES (4);
RESET ROLE;
REVOKE INSERT ON eql.point FROM regress_engineer;
INSERT INTO raw VALUES (5);
SELECT eql_sync();
SELECT value FROM seen WHERE value > 2;
SELECT reason, data FROM eql.rejected ORDER BY id DESC LIMIT 1;

-- A channel is its opener's.
SET ROLE :other;
SELECT eql_listen('it''s', 'Point');
TABLE eql.channels;
SET ROLE regress_engineer;
TABLE eql.channels;
SELECT eql_unlisten('it''s');

-- Looking rows up takes SELECT, in a trial too.
SELECT eql_register('peek', 'SELECT s.word FROM Point AS p JOIN TABLE secret AS s ON s.word = p.tag_id');
SELECT * FROM eql_test('SELECT s.word FROM Point AS p JOIN TABLE secret AS s ON s.word = p.tag_id', '[]');
SELECT eql_register('peek', 'SELECT value FROM Point', category => 'pump');
SELECT * FROM eql_test('SELECT value FROM Point', '[{"at": 0}]', category => 'pump');

-- Alarms show to their rule's owner, to operators, and to those granted the view. Acting on
-- another role's takes a grant.
SELECT eql_alarm('any', 'SELECT value FROM Point', raise => 'value > 0');
RESET ROLE;
INSERT INTO eql.point (value) VALUES (1);
SELECT eql_sync();
GRANT EXECUTE ON FUNCTION eql_acknowledge TO regress_operator;
GRANT SELECT ON eql.alarms TO regress_reader;
SET ROLE regress_engineer;
SELECT name FROM eql.alarms;
BEGIN;
SELECT eql_acknowledge(1), eql_shelve('any', NULL, '1 hour') > now() AS shelved;
ROLLBACK;
SET ROLE :other;
SELECT name FROM eql.alarms UNION ALL SELECT name FROM eql.worst_alarms;
SELECT eql_acknowledge(1);
SELECT eql_shelve('any', NULL, '1 hour');
SET ROLE regress_operator;
SELECT eql_acknowledge(id) FROM eql.active_alarms;
SELECT eql_shelve('any', NULL, '1 hour');
SELECT eql_alarm('more', 'SELECT value FROM Point');
SET ROLE regress_reader;
SELECT name, acknowledged_by FROM eql.alarms;
TABLE eql.alarm_log;
RESET ROLE;

-- Feeds and alarms pass to an heir, or end with their role.
REASSIGN OWNED BY regress_engineer TO regress_collector;
SELECT source, attached_by FROM eql.attachments;
DROP OWNED BY regress_engineer, :other, regress_collector, regress_operator, regress_reader;
DROP ROLE regress_engineer, :other, regress_collector, regress_operator, regress_reader;
SELECT count(*) FROM eql.channels;
SELECT name FROM eql.alarms;
