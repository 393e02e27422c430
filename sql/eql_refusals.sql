-- Each bad rule is refused with its cause, its place and, where there is one, a remedy.
\set ECHO none
\i test/include/run_rule.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on

-- The place is shown under the rule's text
SELECT eql_explain($$SELECT tag_id
FROM Point.win:time(1 sec) WHERE 온도 > 1 AND valeu > 1$$);
SELECT eql_explain($$SELECT /* 온도 */ valeu FROM Point$$);

-- Near misses
SELECT refusal('SELCT * FROM Point');
SELECT refusal('SELECT * FROM Pont');
SELECT refusal('SELECT avrg(value) FROM Point');
SELECT refusal('SELECT * FROM Point.win:lenght(1)');
SELECT refusal('SELECT * FROM Point.win:time(1 minuet)');
SELECT refusal('context EVERY_5_MINUTE SELECT * FROM Point');
SELECT refusal('create variable double temperature; SELECT temprature FROM Point');
SELECT refusal('SELECT p.valeu FROM Point AS p');
SELECT refusal('SELECT * FROM AssetHealthStatus');
SELECT refusal('SELECT * FROM readings');
SELECT refusal('SELECT * FROM eql.point');

-- Characters
SELECT refusal('SELECT * FROM Point WHERE value ≥ 1');
SELECT refusal('SELECT * FROM Point WHERE value > –1');
SELECT refusal('SELECT * FROM Point WHERE tag_id = ''A’');
SELECT refusal(E'SELECT \x01');
SELECT refusal('SELECT * FROM Point /* never closed');

-- Syntax
SELECT refusal('SELECT FROM Point');
SELECT refusal('SELECT value, FROM Point');
SELECT refusal('SELECT * FROM Point WHERE');
SELECT refusal('SELECT * FROM Point WHERE value == 1');
SELECT refusal('SELECT * FROM Point; SELECT * FROM Alarm');
SELECT refusal('SELECT CASE WHEN value > 1 THEN 1 FROM Point');
SELECT refusal('SELECT 99999999999999999999 FROM Point');
SELECT refusal('SELECT * FROM Point WHERE current_timestamp - ts > 5 sec');
SELECT refusal('SELECT * FROM Point.win:length(5 sec)');
SELECT refusal('SELECT * FROM Point.ext:sort(3, value)');
SELECT refusal('SELECT * FROM pattern [timer:interval(-1 sec)]');
SELECT refusal('SELECT * FROM pattern [a = Point where timer:within()]');

-- Types
SELECT refusal('SELECT * FROM Point WHERE value');
SELECT refusal('SELECT * FROM Point WHERE tag_id = 1');
SELECT refusal('SELECT * FROM Point WHERE value LIKE ''1%''');
SELECT refusal('SELECT CASE WHEN value > 1 THEN 1 ELSE ''no'' END FROM Point');
SELECT refusal('SELECT tag_id.key FROM Point');
SELECT refusal('SELECT hour_of_day(tag_id) FROM Point');
SELECT refusal('SELECT round() FROM Point');
SELECT refusal('SELECT abs(DISTINCT value) FROM Point');
SELECT refusal('create variable int n = 1.5');
SELECT refusal('create variable money n');

-- Windows and aggregates
SELECT refusal('SELECT * FROM Point.win:time(0 sec)');
SELECT refusal('SELECT * FROM Point.win:length(1.5)');
SELECT refusal('SELECT * FROM Point.win:time(99999999999 days)');
SELECT refusal('SELECT * FROM Point.std:groupwin(tag_id)');
SELECT refusal('SELECT * FROM Point.win:length(1).std:groupwin(tag_id)');
SELECT refusal('SELECT * FROM Point.win:length(1).win:time_batch(1 sec)');
SELECT refusal('SELECT * FROM Point.std:groupwin(unit).win:length(1).win:time(1 sec)');
SELECT refusal('SELECT * FROM Point.win:time_batch(8 hour, ''6 am'')');
SELECT refusal('SELECT max(avg(value)) FROM Point');
SELECT refusal('SELECT sum(*) FROM Point');
SELECT refusal('SELECT percentile(value, 101) FROM Point');
SELECT refusal('SELECT count(*) FROM Point GROUP BY 1');
SELECT refusal('SELECT value FROM Point ORDER BY 2');
SELECT refusal('SELECT prev(-1, value) FROM Point.win:length(2)');
SELECT refusal('SELECT window_start() FROM Point');
SELECT refusal('SELECT * FROM Point LIMIT 0');
SELECT refusal('SELECT * FROM Point OUTPUT SNAPSHOT EVERY 1 sec');
SELECT refusal('context EVERY_1_HOURS SELECT * FROM Point OUTPUT LAST EVERY 1 sec');

-- Joins and patterns
SELECT refusal('SELECT * FROM Point.win:length(1), Point.win:length(1)');
SELECT refusal('SELECT * FROM Point.win:session(1 sec), Alarm.win:length(1)');
SELECT refusal('SELECT * FROM Point.std:groupwin(unit).win:length_batch(2), Alarm.win:length(1)');
SELECT refusal('SELECT * FROM Point.win:length(1) a LEFT JOIN Alarm.win:length(1) b ON true');
SELECT refusal('SELECT * FROM Point.win:length(1) a, Alarm(value > a.value).win:length(1) b');
SELECT refusal('SELECT * FROM Point p JOIN TABLE nowhere n ON true');
SELECT refusal('SELECT * FROM pattern [a = Point(value > b.value) -> b = Point]');
SELECT refusal('SELECT * FROM pattern [a = Point -> a = Alarm]');
SELECT refusal('SELECT * FROM pattern [a = Point where value > 1]');
SELECT refusal('SELECT * FROM pattern [a = Point -> timer:within(1 sec)]');
SELECT refusal('SELECT * FROM pattern [every timer:interval(0 sec)]');
SELECT refusal('SELECT a FROM pattern [a = Point]');
SELECT refusal('SELECT asset.limit FROM Point');

-- Results and targets
SELECT refusal('SELECT 1 AS a, 2 AS A FROM Point');
SELECT refusal(format('SELECT 1 AS %s FROM Point', repeat('a', 64)));
SELECT refusal('INSERT INTO Test SELECT avg(value) FROM Point.win:length(2)');
SELECT refusal('INSERT INTO Test SELECT tag_id AS value FROM Point');
SELECT refusal('INSERT INTO Point SELECT value FROM PointMap');
SELECT refusal('INSERT INTO Ping SELECT ts FROM Point');
SELECT refusal('CREATE STREAM S (a int); CREATE STREAM S (b int)');
SELECT refusal('create variable int n; DROP VARIABLE n; SELECT * FROM Point');

-- Limits, and what is within them
SELECT refusal(repeat(' ', 9000000));
SELECT refusal(format('SELECT 1 IN (1%s) FROM Point', repeat(',1', 600000)));
SELECT refusal(format('SELECT %s true %s FROM Point', repeat('(', 40), repeat(' BETWEEN true AND true)', 40)));
SELECT refusal(format('SELECT %s1%s FROM Point', repeat('(', 100000), repeat(')', 100000)));
SELECT refusal(format('SELECT 1%s FROM Point', repeat(' + 1', 100000)));
SELECT refusal(format('SELECT %s true FROM Point', repeat('NOT ', 100000)));
SELECT refusal(format('SELECT 1%s FROM Point', repeat(', 1', 1000)));
SELECT refusal(format('SELECT * FROM pattern [Point%s]', repeat(' -> Point', 60)));
SELECT refusal(format('SELECT * FROM pattern [%s Point]', repeat('every ', 100000)));
SELECT refusal(format('SELECT value%s FROM Point', repeat(', value', 999)));
SELECT run(format('SELECT value FROM Point WHERE tag_id IN (%s)', string_agg(format('''t%s''', i), ',')),
		   '1 Point {"tag_id": "t99999", "value": 1}'),
	   run(format('SELECT value FROM Point WHERE %s', string_agg(format('value = %s', i), ' OR ')),
		   '1 Point {"value": 99999}')
FROM generate_series(1, 100000) AS i;

-- Rules that are valid, but probably not what was meant
SELECT refusal('SELECT * FROM Alarm WHERE value > 1 AND value < 2 OR value > 9');
SELECT refusal('SELECT * FROM Alarm WHERE (value > 1 AND value < 2) OR value BETWEEN 8 AND 9');
SELECT refusal('SELECT prev(1, value) FROM Point.win:length(2)');
SELECT refusal('SELECT prev(1, value) FROM Point.win:length(2) WHERE tag_id = ''A''');
SELECT refusal('SELECT * FROM pattern [every Point -> Alarm]');
SELECT refusal('SELECT * FROM pattern [every (Point -> Alarm)]');
SELECT refusal('SELECT * FROM pattern [every Point -> Alarm where timer:within(1 min)]');
SELECT refusal('SELECT * FROM pattern [every Point -> (timer:interval(1 min) and not Alarm)]');
SELECT refusal('CREATE STREAM Alarm (level int); SELECT level FROM Alarm');
