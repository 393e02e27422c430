-- Working on a live rule: replace and warm.
\pset format unaligned
\pset tuples_only on

SELECT eql_register('hourly', 'SELECT avg(value) AS mean FROM Point.win:time(1 hour) HAVING mean > 25');
CREATE VIEW report AS SELECT seq, mean FROM hourly;
GRANT SELECT ON hourly TO pg_monitor;
INSERT INTO eql.point (value) VALUES (10), (20), (60);

-- The hour, the old rows, the grant and the view are kept; each event meets exactly one version.
BEGIN;
INSERT INTO eql.point (value) VALUES (30);
SELECT eql_register('hourly', 'SELECT avg(value) AS mean, count(*) AS n FROM Point.win:time(1 hour)
                               HAVING mean > 10', replace => true);
INSERT INTO eql.point (value) VALUES (0);
COMMIT;
SELECT eql_sync();
SELECT seq, mean, n FROM hourly ORDER BY seq;
SELECT count(*), has_table_privilege('pg_monitor', 'hourly', 'SELECT') FROM report;

-- A refused change leaves the old rule running.
SELECT eql_register('hourly', 'SELECT tag_id AS mean FROM Point', replace => true);
SELECT eql_register('hourly', 'SELECT valeu FROM Point', replace => true);
SELECT eql_alarm('hourly', 'SELECT value FROM Point', replace => true);
INSERT INTO eql.point (value) VALUES (0);
SELECT eql_sync();
SELECT mean, n FROM hourly ORDER BY seq DESC LIMIT 1;

-- A pause outlasts a replacement, and so does a second replacement in the same transaction.
SELECT eql_pause('hourly');
BEGIN;
SELECT eql_register('hourly', 'SELECT 1.0 AS mean FROM Point', replace => true);
SELECT eql_register('hourly', 'SELECT 2.0 AS mean FROM Point', replace => true);
COMMIT;
INSERT INTO eql.point (value) VALUES (0);
SELECT status FROM eql.rules;
SELECT eql_resume('hourly');
INSERT INTO eql.point (value) VALUES (0);
SELECT eql_sync();
SELECT mean FROM hourly WHERE n IS NULL AND seq > 2;

-- A rule that is dropped and registered again starts clean, unless it asks to be warm.
\set rule 'SELECT count(*) AS n FROM Point.win:time(1 hour)'
DROP VIEW report;
SELECT eql_unregister('hourly', drop_results => true);
SELECT eql_register('hourly', :'rule');
SELECT eql_register('warmed', :'rule', warm => true);
SELECT eql_register('fresh', :'rule', replace => true);
INSERT INTO eql.point (value) VALUES (0);
SELECT eql_sync();
SELECT hourly.seq, hourly.n, warmed.n, fresh.n FROM hourly, warmed, fresh;
