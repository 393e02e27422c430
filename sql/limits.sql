-- Input within docs/limits.md works, and input past it is refused.
\pset format unaligned
\pset tuples_only on

CREATE FUNCTION rows_of(rule text, event jsonb DEFAULT '{"value": 7, "tag_id": "T7"}') RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN count(*) FROM eql_test(rule, jsonb_build_array(
        jsonb_build_object('at', 0, 'stream', 'Point', 'event', event)));
EXCEPTION WHEN program_limit_exceeded OR invalid_regular_expression THEN
    RETURN SQLERRM;
END $$;
CREATE FUNCTION list(item text, n int, separator text DEFAULT ', ') RETURNS text
    RETURN (SELECT string_agg(format(item, i), separator) FROM generate_series(1, n) AS i);

SELECT rows_of('SELECT value FROM Point' || repeat(' ', n)) FROM unnest('{8000000, 9000000}'::int[]) AS n;
SELECT rows_of('SELECT value FROM Point WHERE tag_id IN (' || list('''T%s''', n) || ')')
FROM unnest('{100000, 500001}'::int[]) AS n;
SELECT rows_of('SELECT ' || repeat('abs(', n) || 'value' || repeat(')', n) || ' FROM Point')
FROM unnest('{190, 201, 100000}'::int[]) AS n;
SELECT rows_of('SELECT value FROM Point WHERE ' || list('value = %s', 10000, ' OR '));
SELECT rows_of('SELECT ' || list('value AS c%s', n) || ' FROM Point') FROM unnest('{1000, 1001}'::int[]) AS n;
SELECT rows_of('CREATE STREAM Wide (' || list('c%s int', n) || '); SELECT value FROM Point')
FROM unnest('{999, 1001}'::int[]) AS n;
SELECT rows_of('SELECT 1 AS one FROM pattern [' || list('p%s=Point', n, ' and ') || ']')
FROM unnest('{60, 61}'::int[]) AS n;
SELECT rows_of('SELECT value AS ' || repeat('c', n) || ' FROM Point') FROM unnest('{63, 64}'::int[]) AS n;
SELECT rows_of('SELECT value FROM Point.win:time(' || n || ' days)') FROM unnest('{1e7, 1e8}'::numeric[]) AS n;
SELECT rows_of('SELECT length(tag_id) FROM Point', jsonb_build_object('tag_id', repeat('x', n)))
FROM unnest('{16777216, 16777217}'::int[]) AS n;
SELECT rows_of($$SELECT value FROM Point WHERE tag_id REGEXP '(a+)+[bc]'$$,
               jsonb_build_object('tag_id', repeat('a', 60) || '!'));

SET eql.max_rule_memory = '1MB';
SELECT count(*) FROM eql_backtest('SELECT median(value) FROM Point.win:time(1 day) HAVING count(*) < 0',
    '{"Point": "SELECT i AS value, i AS ts FROM generate_series(1, 500000) AS i"}');
RESET eql.max_rule_memory;

-- The widest rule and the longest value go through a worker, and refused events are not stored.
SELECT eql_register('wide', 'SELECT length(tag_id) AS n, ' || list('value AS c%s', 999) || ' FROM Point');
INSERT INTO eql.point (tag_id, value) VALUES (repeat('x', 16777216), 1);
INSERT INTO eql.point (tag_id, value) VALUES ('fits', 2), (repeat('x', 16777217), 3);
SELECT eql_sync();
SELECT n, c999 FROM wide;

SELECT eql_define('CREATE STREAM Counts (n long)');
INSERT INTO counts (n) VALUES (9221651814868841639);
INSERT INTO counts (n, ts) VALUES (9221651814868841638, 'infinity'), (-9223372036854775808, '-infinity');
SELECT n, ts FROM counts;

-- A rule that would run for ages can be cancelled.
SET statement_timeout = '100ms';
\set VERBOSITY terse
SELECT count(*) FROM eql_test('SELECT 1 AS one FROM pattern [every timer:interval(1 msec)] WHERE 1 = 0',
                              '[{"at": 0}, {"at": 1e15}]');
