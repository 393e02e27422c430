-- eql_backtest.
SET timezone = 'UTC';
SET datestyle = 'ISO';
\pset format unaligned
\pset tuples_only on

CREATE TABLE history AS
SELECT 'T' || i % 7 AS tag_id, (i * 7919 % 1000) / 10.0 AS value,
       timestamptz '2027-03-01' + i * interval '1 s' AS ts
FROM generate_series(1, 5000) AS i;

-- It agrees with SQL, whether the history is in order, reversed, or only ends out of order.
CREATE VIEW expected AS
SELECT ts, tag_id, round(avg(value) OVER recent, 6) AS mean, max(value) OVER recent AS top
FROM history WINDOW recent AS (PARTITION BY tag_id ORDER BY ts ROWS 11 PRECEDING);

SELECT count(*), count(*) FILTER (
           WHERE round((data->>'mean')::numeric, 6) = mean AND (data->>'top')::numeric = top)
FROM unnest(ARRAY['ts', 'ts DESC', $$ts = '2027-03-01 00:00:09', ts$$]) AS sort,
     eql_backtest('SELECT tag_id, avg(value) AS mean, max(value) AS top
                   FROM Point.std:groupwin(tag_id).win:length(12) GROUP BY tag_id',
                  jsonb_build_object('Point', 'SELECT * FROM history ORDER BY ' || sort))
     LEFT JOIN expected ON ts = emitted_at AND tag_id = data->>'tag_id'
GROUP BY sort;

-- Events of one instant keep their order through a sort that spills.
SET work_mem = '64kB';
SELECT count(*), bool_and((data->>'step')::int = 2)
FROM eql_backtest('SELECT value - prev(1, value) AS step FROM Point.win:length(2)', $${"Point":
    "SELECT i AS value, 1 - i % 2 AS ts FROM generate_series(1, 20000) AS i"}$$)
WHERE (data->>'step')::int > 0;
RESET work_mem;

-- Sources are merged by time. Names may be in any case, and a query may end as people end them.
SELECT * FROM eql_backtest(
    'SELECT p.value AS value, t.name AS name FROM pattern [every p=Point -> t=Test]',
    jsonb_build_object(
        'point', 'SELECT * FROM (VALUES (1, 1000), (2, 3000), (3, 5000)) AS v ("Value", "TS");  ',
        'TEST', $$SELECT 'b' AS name, timestamp '1970-01-01 00:00:04' AS ts
                  UNION ALL SELECT 'a', '1970-01-01 00:00:02' -- out of order$$));

SELECT data FROM eql_backtest($$SELECT tag('T1') AS t1 FROM PointMap$$,
                              '{"PointMap": "TABLE history LIMIT 7"}');

-- The clock stops at the last event.
SELECT * FROM eql_backtest('SELECT count(*) FROM Point.win:time_batch(30 min)',
                           '{"Point": "TABLE history"}');
SELECT count(*) FROM eql_backtest('SELECT value FROM Point', '{"Point": "TABLE history LIMIT 0"}');

-- Alarms, categories and lookups on history.
SELECT emitted_at, data->>'change' FROM eql_backtest('SELECT value FROM Point', $${"Point":
    "SELECT value, n * 1000 AS ts FROM unnest('{90,101,99,102,98,101}'::int[]) WITH ORDINALITY v (value, n)"}$$,
    raise => 'value > 100', clear => 'value <= 98');
INSERT INTO eql.assets (asset_id, category, params) VALUES ('T1', 'motor', '{"high": 99}');
SELECT count(*) = (SELECT count(*) FROM history WHERE tag_id = 'T1' AND value > 99), count(*) > 0
FROM eql_backtest('SELECT value FROM Point WHERE value > asset.high',
                  '{"Point": "SELECT *, tag_id AS asset_id FROM history ORDER BY ts DESC"}',
                  category => 'motor');

\set rule 'SELECT value FROM Point'
SELECT eql_backtest(:'rule', '{}');
SELECT eql_backtest(:'rule', '{"Test": "TABLE history"}');
SELECT eql_backtest(:'rule', '{"Pint": "TABLE history"}');
SELECT eql_backtest(:'rule', '{"Point": "SELECT value FROM history"}');
SELECT eql_backtest(:'rule', '{"Point": "SELECT NULL::timestamptz AS ts"}');
SELECT eql_backtest(:'rule', $${"Point": "SELECT 'infinity'::timestamptz AS ts"}$$);
SELECT eql_backtest(:'rule', '{"Point": "TABLE history; TABLE history"}');
SELECT eql_backtest(:'rule', '{"Point": "DELETE FROM history RETURNING *"}');
SELECT eql_backtest(:'rule', '{"Point": ""}');
SELECT eql_backtest(:'rule', '{"Point": "TABLE histroy"}');

-- A source may be a table's name. A column that was not renamed is pointed out.
SELECT count(*) FROM eql_backtest(:'rule', '{"Point": "public.history"}');
SELECT data FROM eql_backtest(:'rule', '{"Point": "SELECT 1 AS ts, 2 AS flow, 3 AS bar"}');

-- A long one shows its progress.
SELECT count(*) FROM eql_backtest(:'rule', $${"Point":
    "SELECT i AS ts FROM generate_series(1, 1500) AS i WHERE pg_sleep(5 * (i = 9)::int) IS NOT NULL"}$$);

-- Ten times the history takes no more memory. The source's last row takes the measure.
SET client_min_messages = warning;
CREATE FUNCTION memory_after(events int) RETURNS numeric LANGUAGE sql AS $$
    SELECT (data->>'value')::numeric FROM eql_backtest(
        'SELECT value, count(*) FROM Point.win:time(1 min) HAVING value > 0',
        jsonb_build_object('Point', format(
            'SELECT i::text AS tag_id, i * 1000.0 AS ts, CASE WHEN i = %1$s THEN
                 (SELECT sum(total_bytes) FROM pg_backend_memory_contexts) END AS value
             FROM (SELECT generate_series(1, %1$s) AS i) AS s', events)))
$$;
SELECT memory_after(1000000) < memory_after(100000) * 1.2;

-- It can be cancelled.
SET statement_timeout = '100ms';
SELECT count(*) FROM eql_backtest(:'rule', '{"Point": "SELECT generate_series(1, 2e9::int) AS ts"}');
