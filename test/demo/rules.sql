SELECT eql_alarm('overheat', $$ SELECT tag_id, value FROM Point WHERE tag_id LIKE '%.TEMP' $$,
    key => 'tag_id', raise => 'value > 90', clear => 'value < 85', message => '${tag_id} is at ${value}');

SELECT eql_register('blockage', $$
    SELECT p.asset_id, p.value AS pressure, f.value AS flow FROM pattern [
        every p = Point(tag_id LIKE '%.PRESSURE', value > 90)
        -> f = Point(tag_id LIKE '%.FLOW', asset_id = p.asset_id, value < 10) where timer:within(5 sec) ] $$);

SELECT eql_register('silent', $$
    SELECT a.tag_id FROM pattern [
        every a = Point() -> (timer:interval(3 sec) and not Point(tag_id = a.tag_id)) ] $$);

SELECT eql_register('hottest', $$
    SELECT asset_id, avg(value) AS mean FROM Point.win:time_batch(3 sec) WHERE tag_id LIKE '%.TEMP'
    GROUP BY asset_id ORDER BY mean DESC LIMIT 1 $$);
