-- What eql_explain says of each kind of rule.
\pset format unaligned
\pset tuples_only on

CREATE TABLE limits (tag_id text, high float8);

SELECT eql_explain($$ SELECT tag_id, (value - 32) / 1.8 AS celsius FROM Point.win:time(1 sec)
	WHERE tag_id IN ('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'it''s') AND (value > 1 OR unit IS NULL) $$);
SELECT eql_explain($$ SELECT value - prev(1, value) AS step FROM Point.std:groupwin(tag_id).win:length(2)
	WHERE quality = 'GOOD' AND value > prev(1, value) $$);
SELECT eql_explain($$ SELECT tag_id, median(value) FROM Point GROUP BY tag_id ORDER BY 2 DESC LIMIT 3 $$);
SELECT eql_explain($$ INSERT INTO Test SELECT last(values.temp) AS value
	FROM AssetData.win:time_batch(8 hour, '06:00') $$);
SELECT eql_explain($$ create variable int most = 3;
	context EVERY_5_MINUTES SELECT count(DISTINCT tag_id) FROM Alarm.win:time(90 sec) HAVING count(*) > most $$);
SELECT eql_explain($$ context DAY_WORK_TIME SELECT p.value, tag('x') FROM Point.win:time(1 min) p, Alarm.win:length(1) a
	WHERE p.tag_id = a.tag_id AND a.priority = 'ERROR' $$);
SELECT eql_explain($$ SELECT a.tag_id FROM pattern [every a = Point -> Alarm or Test and not Log] $$);
SELECT eql_explain($$ SELECT value FROM Point p LEFT JOIN TABLE limits l ON l.tag_id = p.tag_id
	WHERE value > coalesce(l.high, asset.high) $$, category => 'pump');

-- A diagram's labels are text, whatever the rule's strings hold
SELECT eql_explain($$ SELECT a.value FROM Point.win:length(1) a, Alarm.win:length(1) b
	WHERE a.tag_id = '"] --> <b>' $$, 'mermaid');
