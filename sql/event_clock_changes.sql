-- On the event clock a rule holds the latest events back for stragglers. Whatever then happens to
-- the rule, each of them gives its row once.
\set window 'SELECT value, count(*) AS n FROM Test.win:time(1 hour)'
\o /dev/null
SELECT eql_register('filter', 'SELECT value, 0 AS n FROM Test', clock => 'event');
SELECT eql_register('same', :'window', clock => 'event');
SELECT eql_register('tighter', :'window', clock => 'event');
SELECT eql_register('to_arrival', :'window', clock => 'event');
SELECT eql_register('to_event', :'window');
SELECT eql_register('paused', :'window', clock => 'event');
SELECT eql_register('ended', :'window', clock => 'event');
INSERT INTO eql.test (value, ts) VALUES (1, '2020-01-01 08:00:04'), (3, '2020-01-01 08:00:06');
SELECT eql_register('filter', 'SELECT value, 0 AS n FROM Test', clock => 'event', replace => true);
SELECT eql_register('same', :'window', clock => 'event', replace => true);
SELECT eql_register('tighter', :'window', clock => 'event', lateness => '3 s', replace => true);
SELECT eql_register('to_arrival', :'window', replace => true);
SELECT eql_register('to_event', :'window', clock => 'event', replace => true);
SELECT eql_register('warm', :'window', clock => 'event', warm => true);
SELECT eql_pause('paused');
SELECT eql_resume('paused');
SELECT eql_unregister('ended');

-- A straggler, one in order, and one that moves the clock past them and is itself held back.
INSERT INTO eql.test (value, ts)
VALUES (2, '2020-01-01 08:00:05'), (4, '2020-01-01 08:00:07'), (5, '2020-01-01 08:00:30');
SELECT eql_sync();
\o
SELECT rule, string_agg(value || ' of ' || n, ', ' ORDER BY seq) AS rows,
	(SELECT string_agg(data->>'value', ', ') FROM eql.rejected WHERE rule = results.rule) AS late
FROM (SELECT 'filter', * FROM filter UNION ALL SELECT 'same', * FROM same
	UNION ALL SELECT 'tighter', * FROM tighter UNION ALL SELECT 'to_arrival', * FROM to_arrival
	UNION ALL SELECT 'to_event', * FROM to_event UNION ALL SELECT 'warm', * FROM warm
	UNION ALL SELECT 'paused', * FROM paused UNION ALL SELECT 'ended', * FROM ended) AS results (rule)
GROUP BY rule ORDER BY rule;
