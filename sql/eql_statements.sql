-- EQL's clauses: windows, grouping, OUTPUT, joins, patterns and state functions.
\set ECHO none
\i test/include/run_rule.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on

\set points '1 Point {"tag_id": "A", "value": 1}\n2 Point {"tag_id": "B", "value": 5}\n3 Point {"tag_id": "A", "value": 3}\n4 Point {"tag_id": "B", "value": 2}\n11 Point {"tag_id": "A", "value": 7}\n30'

-- WHERE comes before the window, but a part with prev comes after it
SELECT * FROM run($$ SELECT value, prev(1, value) FROM Point.win:length(2) WHERE tag_id = 'A' $$, :'points');
SELECT * FROM run($$ SELECT value FROM Point.std:groupwin(tag_id).win:length(2)
	WHERE value > prev(value) $$, :'points');
SELECT * FROM run($$ SELECT avg(value - prev(1, value)) AS step FROM Point#length(3)
	WHERE tag_id = 'A' $$, :'points');

-- Both bounds on one window
SELECT * FROM run($$ SELECT count(*) FROM Point.win:time(5).win:length(2) $$, :'points');

-- Aliases and positions in GROUP BY, HAVING and ORDER BY
SELECT * FROM run($$ SELECT lower(tag_id) AS who, sum(value) AS value FROM Point.win:time_batch(10 sec)
	GROUP BY who HAVING value > 3 AND max(value) < 6 ORDER BY 2 DESC $$, :'points');
SELECT * FROM run($$ SELECT tag_id, count(*) FROM Point.win:time_batch(10 sec)
	GROUP BY 1 ORDER BY value $$, :'points');

SELECT * FROM run($$ SELECT sum(value) FROM Point.win:length_batch(5) GROUP BY tag_id ORDER BY sum $$, :'points');

-- Grouping and sorting by JSON keys
SELECT * FROM run($$ SELECT values.line, max(values.t) FROM AssetData.win:length_batch(3)
	GROUP BY values.line HAVING values.line > 1 ORDER BY values.line DESC $$,
	'1 AssetData {"values": {"line": 9, "t": 1}}
	 2 AssetData {"values": {"line": 10, "t": 2}}
	 3 AssetData {"values": {"line": 9, "t": 3}}');

-- OUTPUT
SELECT * FROM run($$ SELECT value FROM Point OUTPUT FIRST EVERY 10 sec $$, :'points');
SELECT * FROM run($$ SELECT value FROM Point OUTPUT LAST EVERY 10 sec $$, :'points');
SELECT * FROM run($$ SELECT value FROM Point OUTPUT ALL EVERY 10 sec ORDER BY value LIMIT 3 $$, :'points');
SELECT * FROM run($$ SELECT tag_id, sum(value) FROM Point.win:time(15 sec) GROUP BY tag_id
	ORDER BY tag_id OUTPUT SNAPSHOT EVERY 10 sec $$, :'points');

SELECT * FROM run($$ SELECT tag_id, count(*) FROM Point GROUP BY tag_id OUTPUT ALL EVERY 15 sec
	ORDER BY tag_id $$, :'points');

-- A context holds the rows of a rule that has no window
SELECT * FROM run($$ context every_1_minutes SELECT value FROM Point WHERE value > 4 $$, :'points' || E'\n60');

-- The bounds of a batch, a period and a sliding window
SELECT * FROM run($$ SELECT window_start(), window_end(), count(*) FROM Point.win:time_batch(10 sec) $$, :'points');
SELECT * FROM run($$ SELECT window_start(), window_end(), count(*) FROM Point OUTPUT LAST EVERY 20 sec $$, :'points');
SELECT * FROM run($$ SELECT window_start(), window_end() FROM Point WHERE value = 7 OUTPUT FIRST EVERY 20 sec $$, :'points');
SELECT * FROM run($$ context EVERY_1_MINUTES SELECT window_start(), window_end(), count(*) FROM Point $$, :'points' || E'\n60');
SELECT * FROM run($$ SELECT window_start(), window_end() FROM Point.win:time(5 sec) WHERE value = 7 $$, :'points');

-- Shifts follow the local clock: the night when it goes back has nine hours
SET timezone = 'Europe/Berlin';
SELECT * FROM run($$ SELECT window_start(), window_end(), count(*) FROM Point.win:time_batch(8 hour, '06:00') $$,
	'1 Point {}
	 3600 Point {}
	 40000', '2027-10-30 21:00');
SET timezone = 'UTC';

-- Sessions
SELECT * FROM run($$ SELECT tag_id, count(*), last(ts) - first(ts) AS ms FROM Point.win:session(5 sec)
	GROUP BY tag_id $$, :'points');

-- Values that hold until the next
SELECT * FROM run($$ SELECT twa(value), duration(value > 50), avg(value) FROM Point.win:time_batch(10 min) $$,
	'0 Point {"value": 10}
	 600 Point {"value": 100}
	 630 Point {"value": 10}
	 660', '2027-01-04 09:59');
SELECT * FROM run($$ SELECT percentile(value, 25), percentile(value, 100), median(DISTINCT value),
	wavg(value, value) FROM Point.win:length_batch(5) $$, :'points');

-- Joins
SELECT * FROM run($$ SELECT a.value, b.value FROM Point(tag_id = 'A').win:length(1) a
	JOIN Point(tag_id = 'B').win:length(1) b ON a.value < b.value $$, :'points');
SELECT * FROM run($$ SELECT Test.*, Point.value FROM Test.win:length(1), Point.win:length(1) $$,
	'1 Test {"name": "n", "value": 1}
	 2 Point {"value": 2}');

-- Patterns: a tag used twice, an unbound tag, and a timer that is worked out
SELECT * FROM run($$ SELECT a.value FROM pattern [every (a = Point(value = 1) or a = Point(value = 5))] $$, :'points');
SELECT * FROM run($$ SELECT a.value, b IS NULL AS gave_up FROM pattern [
	every a = Point(tag_id = 'B') -> (b = Point(tag_id = 'B') or timer:interval(a.value sec))] $$, :'points');

-- The clock's own streams tick on whole periods
SELECT * FROM run($$ SELECT ts FROM DateTime $$, '2.5', '2027-01-04 10:00:00.25');
SELECT * FROM run($$ SELECT p.value FROM Ping.win:time(1 msec), Point.win:length(1) AS p $$, :'points');

-- State functions count the current event
SELECT * FROM run($$ SELECT tag('A') - tag('B') AS gap FROM PointMap $$, :'points');
SELECT * FROM run($$ SELECT tag(name) FROM Test $$,
	'1 Point {"tag_id": "A", "value": 1}
	 2 Test {"name": "A"}
	 3 Test {"name": "B"}');
SELECT * FROM run($$ SELECT health(name) FROM Test $$,
	'0 Point {"asset_id": "M"}
	 1 Test {"name": "M"}
	 2 AssetAlarm {"asset_id": "M", "priority": "ERROR"}
	 3 AssetAlarm {"asset_id": "M", "priority": "WARN"}
	 301.999 Test {"name": "M"}
	 302 Test {"name": "M"}
	 303 Test {"name": "M"}');
SELECT * FROM run($$ SELECT is_in_shift(name) FROM Test $$,
	'1 Calendar {"shift_id": "D", "calendar_id": "one", "event": "START"}
	 2 Calendar {"shift_id": "D", "calendar_id": "two", "event": "END"}
	 3 Test {}
	 4 Calendar {"shift_id": "D", "calendar_id": "one", "event": "END"}
	 5 Test {}');

-- INSERT INTO gives each value its column's type
SELECT * FROM run($$ INSERT INTO AssetAggregation SELECT count(*) AS value, window_end() - 1 AS ts
	FROM Point.win:time_batch(10 sec) $$, :'points');

-- JOIN TABLE: every row that fits, or with LEFT a row of NULLs; then the window
CREATE TABLE limits (note text, tag_id text, high int);
INSERT INTO limits VALUES (NULL, 'A', 2), ('hard', 'A', 6);
SELECT * FROM run($$ SELECT p.value, l.high, l IS NULL AS none FROM Point p
	LEFT JOIN TABLE public."limits" l ON l.tag_id = p.tag_id AND l.high < p.value WHERE p.value > 2 $$, :'points');
SELECT * FROM run($$ SELECT count(*) FROM Point.win:time_batch(10 sec) JOIN TABLE limits ON high = value $$, :'points');
