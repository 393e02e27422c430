-- An event counts if and only if its transaction commits, and counts at its place in it.
\set SHOW_CONTEXT never

SELECT eql_register('too_hot', $$ SELECT tag_id, value FROM Point.win:time(1 sec) WHERE value > 90 $$);
INSERT INTO eql.point (tag_id, value) VALUES ('MOTOR-001.TEMP', 93.5);
SELECT eql_sync();
SELECT seq, tag_id, value FROM too_hot;

SELECT eql_register('seen', $$ SELECT name, value FROM Test $$);
CREATE FUNCTION send(name text, first int DEFAULT 1, last int DEFAULT 1) RETURNS void
	LANGUAGE sql AS $$ INSERT INTO eql.test (name, value) SELECT $1, generate_series($2, $3) $$;

-- What has been seen since the last call, as runs of consecutive values.
CREATE FUNCTION runs() RETURNS TABLE (name text, first float8, last float8) LANGUAGE sql AS $$
	SELECT eql_sync();
	WITH taken AS (DELETE FROM seen RETURNING *)
	SELECT name, min(value), max(value)
	FROM (SELECT *, value - row_number() OVER (ORDER BY seq) AS run FROM taken) AS numbered
	GROUP BY name, run ORDER BY min(seq);
$$;

-- Rollback, and a statement that fails halfway.
BEGIN;
DO $$ BEGIN PERFORM send('rolled back', 1, 70000); END $$;
ROLLBACK;
INSERT INTO eql.test (name, value) SELECT 'failed', 1 / (70000 - i) FROM generate_series(1, 70000) AS i;
SELECT send('committed');
SELECT * FROM runs();

-- Savepoints. A chunk holds 65,535 events, so it fills inside those that send more.
BEGIN;
SELECT send('before', 1, 10);
SAVEPOINT a;
SELECT send('undone', 1, 140000);
ROLLBACK TO a;
SELECT send('again', 1, 3);
SAVEPOINT b;
SAVEPOINT c;
SELECT send('released, then undone', 1, 70000);
RELEASE c;
SAVEPOINT d;
SELECT send('undone', 1, 5);
ROLLBACK TO b;
SAVEPOINT e;
SELECT send('released', 1, 70000);
RELEASE e;
SELECT send('after');
COMMIT;
SELECT * FROM runs();

-- The first event of a transaction in a savepoint that is undone, and no other.
BEGIN;
SAVEPOINT a;
SELECT send('undone');
ROLLBACK TO a;
COMMIT;
SELECT * FROM runs();

-- A subtransaction for each event, of which every other fails.
DO $$
BEGIN
	FOR i IN 2..140001 LOOP
		BEGIN
			INSERT INTO eql.test (name, value) VALUES ('loop', i / 2);
			PERFORM 1 / (i % 2);
		EXCEPTION WHEN division_by_zero THEN
		END;
	END LOOP;
END
$$;
SELECT * FROM runs();

-- Prepared transactions arrive when they are committed, and leave nothing to the next one.
BEGIN;
SELECT send('prepared first', 1, 70000);
PREPARE TRANSACTION 'first';
BEGIN;
SELECT send('prepared, rolled back');
PREPARE TRANSACTION 'second';
SELECT send('in between');
SELECT * FROM runs();
ROLLBACK PREPARED 'second';
COMMIT PREPARED 'first';
SELECT send('afterwards');
SELECT * FROM runs();

-- A rule sees exactly the events after its registration and before its end, and none while paused.
BEGIN;
SELECT send('x', 1, 1);
SELECT eql_register('slice', $$ SELECT value FROM Test $$);
SELECT send('x', 2, 2);
SELECT eql_pause('slice');
SELECT send('x', 3, 3);
SELECT eql_resume('slice');
SELECT send('x', 4, 4);
SAVEPOINT a;
SELECT eql_pause('slice');
ROLLBACK TO a;
SELECT send('x', 5, 5);
SELECT eql_unregister('slice');
SELECT send('x', 6, 6);
COMMIT;
SELECT eql_sync();
SELECT value FROM slice ORDER BY seq;

BEGIN;
SELECT eql_register('never', $$ SELECT value FROM Test $$);
ROLLBACK;

-- A variable changes at its place among the events, also for a rule that is paused then.
SELECT eql_register('limited', $$ create variable int top = 1; SELECT value, top FROM Test $$);
BEGIN;
SELECT send('x', 1, 1);
SELECT eql_set('top', 2);
SELECT send('x', 2, 2);
SELECT eql_pause('limited');
SELECT eql_set('top', 3);
SELECT eql_resume('limited');
SELECT send('x', 3, 3);
COMMIT;
SELECT eql_sync();
SELECT value, top FROM limited ORDER BY seq;

-- Replacing leaves no gap and no overlap, and keeps the window. Earlier events stay out of it...
SELECT eql_register('total', $$ SELECT 'old' AS version, sum(value) FROM Test.win:time(1 hour) $$);
BEGIN;
SELECT send('x', 1, 2);
SELECT eql_register('total', $$ SELECT 'new' AS version, sum(value) FROM Test.win:time(1 hour) $$,
					replace => true);
SELECT send('x', 3, 4);
COMMIT;
SELECT eql_sync();
SELECT version, sum FROM total ORDER BY seq;

-- ... unless a rule asks for them.
SELECT eql_register('warm', $$ SELECT sum(value) FROM Test.win:length(3) $$, warm => true);
SELECT eql_register('cold', $$ SELECT sum(value) FROM Test.win:length(3) $$);
SELECT send('x', 100, 100);
SELECT eql_sync();
SELECT warm.sum AS warm, cold.sum AS cold FROM warm, cold;
SELECT name, status, events_in, rows_out, lag FROM eql.rules WHERE name IN ('total', 'warm') ORDER BY 1;

-- Versions that have ended leave the catalog.
SELECT count(*) FROM eql.rule_catalog WHERE ended;

-- eql_sync() does not wait for its own transaction.
BEGIN;
SELECT send('unsent');
SELECT eql_sync();
ROLLBACK;
BEGIN;
LOCK seen;
SELECT eql_sync();
ROLLBACK;

-- Small transactions that reach the worker together keep their order and their own arrivals.
SELECT eql_register('stamped', $$ SELECT value, count(*) AS n FROM Point.win:length(5000) WHERE unit = 'one' $$);
DO $$ BEGIN
    FOR n IN 1..2000 LOOP
        INSERT INTO eql.point (unit, value) SELECT 'one', n FROM generate_series(1, CASE n % 500 WHEN 0 THEN 50 ELSE 1 END);
        COMMIT;
    END LOOP;
END $$;
SELECT eql_sync();
SELECT count(*), count(DISTINCT emitted_at) AS arrivals, bool_and(emitted_at = ts AND s.value = p.value) AS alike
FROM stamped AS s JOIN (SELECT row_number() OVER () AS n, ts, value FROM eql.point WHERE unit = 'one') AS p USING (n);

-- A timer that falls due among them still writes its stream at its own instant.
SELECT eql_define('CREATE STREAM echoes (value double)');
SELECT eql_register('echo', $$ INSERT INTO echoes SELECT a.value AS value
                               FROM pattern [every a = Test -> timer:interval(1 msec)] $$);
SELECT eql_register('heard', 'SELECT value FROM echoes');
DO $$ BEGIN
    FOR n IN 1..2000 LOOP
        IF n % 40 = 1 THEN PERFORM send('ping', n, n); END IF;
        COMMIT;
        INSERT INTO eql.point (value) SELECT 0 FROM generate_series(1, CASE n % 25 WHEN 0 THEN 50 ELSE 1 END);
        COMMIT;
    END LOOP;
END $$;
SELECT eql_sync();
SELECT count(*) > 0 AS some, bool_and(echo.emitted_at = heard.emitted_at) AS on_time FROM echo JOIN heard USING (value);
