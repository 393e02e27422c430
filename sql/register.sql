-- Registering, pausing and ending rules.
SET timezone = 'UTC';
\pset format unaligned
\pset tuples_only on
\set rule 'SELECT tag_id, value FROM Point WHERE value > 90'

-- A rule sees the events after it, in its own transaction too; and a rollback leaves nothing.
BEGIN;
INSERT INTO eql.point (tag_id, value) VALUES ('before', 91);
SELECT eql_register('hot', :'rule');
INSERT INTO eql.point (tag_id, value) VALUES ('after', 92), ('cool', 1);
SAVEPOINT s;
SELECT eql_register('never', 'CREATE STREAM Undone (n int); SELECT n FROM Undone');
ROLLBACK TO s;
COMMIT;
SELECT eql_sync();
SELECT seq, tag_id FROM hot;
SELECT name, owner, rule, status, error, events_in, rows_out, results, mode, clock, timezone
FROM eql.rules;
SELECT to_regclass('undone'), count(*) FROM eql.streams WHERE NOT built_in;
SELECT name, ingest_table, events, last_arrival <= now() FROM eql.streams WHERE events > 0;
SELECT worker, pid IN (SELECT pid FROM pg_stat_activity), rules FROM eql.workers WHERE rules > 0;

-- Refusals.
SELECT eql_register('typo', 'SELECT tag_id FROM Point WHERE valeu > 90');
SELECT eql_register('regex', $$SELECT tag_id FROM Point WHERE tag_id REGEXP '[a'$$);
SELECT eql_register('hot', :'rule');
SELECT eql_register('', :'rule');
SELECT eql_register(NULL, :'rule');
SELECT eql_register(repeat('n', 64), :'rule');
SELECT eql_register('r', 'create variable int n = 1;');
SELECT eql_register('r', :'rule', mode => 'newest');
SELECT eql_register('r', :'rule', clock => 'wall');
SELECT eql_register('r', :'rule', notify => '');
SELECT eql_register('r', :'rule', retain => '0');
SELECT eql_register('r', :'rule', retain => '1 day', mode => 'latest');
SELECT eql_register('r', :'rule', lateness => '-1 s');
SELECT eql_register('r', :'rule', idle => '100000 years');
SELECT eql_alarm('r', :'rule', mode => 'latest');
SELECT eql_pause('nobody');
SELECT eql_pause('Hot');
BEGIN READ ONLY;
SELECT eql_register('r', :'rule');
ROLLBACK;

-- Names stay text.
SELECT eql_register($$it's "odd"; --$$, :'rule', mode => 'APPEND');
SELECT eql_unregister($$it's "odd"; --$$, drop_results => true);

-- A paused rule sees no events. Doing either twice is harmless.
SELECT eql_pause('hot'), eql_pause('hot');
INSERT INTO eql.point (tag_id, value) VALUES ('paused', 93);
SELECT status FROM eql.rules;
SELECT eql_resume('hot'), eql_resume('hot');
INSERT INTO eql.point (tag_id, value) VALUES ('resumed', 94);
SELECT eql_sync();
SELECT tag_id FROM hot ORDER BY seq;

-- The table may be renamed and moved. If it is dropped, resuming makes it again and loses nothing.
CREATE SCHEMA moved;
ALTER TABLE hot RENAME TO warm;
ALTER TABLE warm SET SCHEMA moved;
INSERT INTO eql.point (tag_id, value) VALUES ('moved', 95);
SELECT eql_sync();
SELECT results, (SELECT count(*) FROM moved.warm) FROM eql.rules;
DROP TABLE moved.warm;
INSERT INTO eql.point (tag_id, value) VALUES ('dropped', 96);
SELECT eql_sync();
SELECT status, results FROM eql.rules;
SELECT eql_resume('hot');
SELECT eql_sync();
SELECT tag_id FROM hot;

-- Unregistering delivers what came before it, and nothing after.
BEGIN;
INSERT INTO eql.point (tag_id, value) VALUES ('last', 97);
SELECT eql_unregister('hot');
INSERT INTO eql.point (tag_id, value) VALUES ('too late', 98);
COMMIT;
SELECT eql_sync();
SELECT tag_id FROM hot ORDER BY seq;
SELECT count(*) FROM eql.rules;

-- Rules chain, but not in a loop.
SELECT eql_define('CREATE STREAM A (n long); CREATE STREAM B (n long); CREATE STREAM C (n long);');
SELECT eql_register('ab', 'INSERT INTO B SELECT n + 1 AS n FROM A');
SELECT eql_register('bc', 'INSERT INTO C SELECT n * 10 AS n FROM B');
SELECT eql_register('ca', 'INSERT INTO A SELECT n FROM C');
SELECT eql_register('bc', 'INSERT INTO A SELECT n FROM B', replace => true);
SELECT eql_register('ab', 'INSERT INTO B SELECT n + 2 AS n FROM A', replace => true);
INSERT INTO a (n) VALUES (1);
SELECT eql_sync();
SELECT n FROM bc;
SELECT eql_alarm('echo', 'SELECT tag_id FROM Alarm');
SELECT eql_register('relay', 'INSERT INTO Test SELECT tag_id AS name FROM Alarm');
SELECT eql_alarm('echo', 'SELECT name FROM Test');

-- Templates and their instances.
\set query 'query Q { parameters { float most; } inputs { Test(value > most) retain 1; } find Test as t { send Hit(t.value) to ""; } }'
SELECT eql_register('over', :'query');
SELECT eql_instantiate('over', 'over_5', '{"most": 5}'), eql_instantiate('over', 'over_8', '{"most": 8}');
SELECT eql_register('at_once', :'query', params => '{"most": 6}');
SELECT eql_instantiate('over', 'over_5', '{"most": 5}');
SELECT eql_instantiate('over', 'bad', '{}');
SELECT eql_instantiate('over', 'bad', '{"most": 1, "least": 2}');
SELECT eql_instantiate('at_once', 'bad', '{"most": 5}');
SELECT eql_register('over_5', :'query', params => '{"most": 6}', replace => true);
SELECT eql_unregister('over');
SELECT name, status, template, params FROM eql.rules WHERE rule = :'query' ORDER BY name;
INSERT INTO eql.test (value) VALUES (7);
SELECT eql_register('over', replace(:'query', '>', '<'), replace => true);
INSERT INTO eql.test (value) VALUES (6.5);
SELECT eql_pause('over');
INSERT INTO eql.test (value) VALUES (1);
SELECT eql_resume('over'), eql_unregister('over_8');
INSERT INTO eql.test (value) VALUES (2);
SELECT eql_sync();
SELECT instance, value FROM "over" ORDER BY emitted_at, instance;
SELECT value FROM at_once ORDER BY seq;
SELECT eql_unregister('over_5'), eql_unregister('over', drop_results => true);
SELECT to_regclass('"over"');
