-- Streams and variables in the catalog.
\pset format unaligned
\pset tuples_only on

SELECT name, ingest_table, columns FROM eql.streams;

-- A declared stream gets an ingest table in the current schema. Saying it again changes nothing.
CREATE SCHEMA plant;
SET search_path = plant, public;
SELECT eql_define('CREATE STREAM DoorEvents (Door string, open bool, order int)');
SELECT eql_define('create stream doorevents (door string, open bool, order int);');
SELECT eql_define('CREATE STREAM DoorEvents (door int)');
RESET search_path;
SELECT name, ingest_table, columns FROM eql.streams WHERE NOT built_in;

CREATE TABLE taken (n int);
SELECT eql_define('CREATE STREAM Taken (n int)');
SELECT eql_define('SELECT value FROM Point');
SET search_path = pg_temp, public;
SELECT eql_define('CREATE STREAM Fleeting (n int)');
RESET search_path;

-- The ingest table may be renamed; a stream that a rule reads is not dropped.
SELECT eql_register('opened', 'SELECT door FROM DoorEvents WHERE open');
ALTER VIEW plant.doorevents RENAME TO doors;
ALTER VIEW plant.doors RENAME door TO label;
INSERT INTO plant.doors (label, open) VALUES ('north', true);
SELECT eql_define('DROP STREAM DoorEvents');
BEGIN;
INSERT INTO plant.doors (label, open) VALUES ('south', true);
SELECT eql_unregister('opened');
SELECT eql_define('DROP STREAM DoorEvents');
COMMIT;
SELECT eql_sync();
SELECT door, to_regclass('plant.doors') FROM opened ORDER BY seq;
SELECT eql_define('DROP STREAM DoorEvents');
SELECT eql_define('DROP STREAM IF EXISTS DoorEvents');
SELECT eql_define('DROP STREAM Point');

-- Dropping the view drops the stream, and its rules fail until they are replaced.
\set rule 'CREATE STREAM Levels (level double); SELECT level FROM Levels'
SELECT eql_register('level', :'rule');
DROP VIEW levels;
INSERT INTO eql.test (value) VALUES (1);
SELECT eql_sync();
SELECT status, error FROM eql.rules;
SELECT eql_register('level', :'rule', replace => true);
INSERT INTO levels (level) VALUES (3);
SELECT eql_sync();
SELECT level FROM level;

-- A query file may declare an event that has a built-in stream's name.
SELECT eql_register('own_alarm', 'event Alarm { integer code; }
    query Q { inputs { Alarm() retain 1; } find Alarm as a { send Seen(a.code) to ""; } }');
SELECT eql_register('built_in_alarm', 'SELECT tag_id FROM Alarm');
INSERT INTO alarm (code) VALUES (7);
INSERT INTO eql.alarm (tag_id) VALUES ('T');
SELECT eql_sync();
SELECT code, tag_id FROM own_alarm, built_in_alarm;

-- Variables take any value that can be read as their type.
SELECT eql_define($$create variable double Most = 80; create variable int n = 1;
                    create variable string who = 'it''s'; create variable boolean armed = true;$$);
SELECT eql_set('MOST', 90.5), eql_set('n', '12'), eql_set('who', 7), eql_set('armed', false);
SELECT eql_define('create variable double most = 80;');
SELECT name, owner, type, value FROM eql.variables;
SELECT eql_set('most', 'NaN'), eql_set('n', NULL), eql_set('who', '"quoted"'::jsonb);
SELECT name, value FROM eql.variables;
SELECT eql_set('n', 1.5);
SELECT eql_set('armed', 'perhaps');
SELECT eql_set('nobody', 1);
SELECT eql_set('mots', 1);
SELECT eql_define('create variable string most;');

-- A change takes effect at its place among the events, in every rule, and only if it commits.
SELECT eql_set('most', 10);
SELECT eql_register('first', 'SELECT value, most FROM Point');
BEGIN;
INSERT INTO eql.point (value) VALUES (1);
SELECT eql_set('most', 20);
SELECT eql_register('second', 'SELECT value, most FROM Point');
INSERT INTO eql.point (value) VALUES (2);
SAVEPOINT s;
SELECT eql_set('most', 30);
ROLLBACK TO s;
INSERT INTO eql.point (value) VALUES (3);
COMMIT;
SELECT eql_pause('second'), eql_set('most', 40), eql_resume('second');
INSERT INTO eql.point (value) VALUES (4);
SELECT eql_sync();
SELECT value, first.most, second.most FROM first LEFT JOIN second USING (value) ORDER BY value;

SELECT eql_define('DROP VARIABLE most');
SELECT eql_define('DROP VARIABLE n; DROP VARIABLE IF EXISTS nobody;');
SELECT name FROM eql.variables;
