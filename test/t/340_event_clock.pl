# On the event clock the worker gives the rows of eql_backtest, also if events come shuffled.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my %rules = (
	filter => 'SELECT tag_id, value FROM Point WHERE value > 90',
	sliding => 'SELECT tag_id, max(value), count(*) FROM Point.win:time(30 sec) GROUP BY tag_id',
	batch => 'SELECT median(value), window_start() FROM Point.win:time_batch(1 min)',
	previous => 'SELECT value - prev(1, value) AS d FROM Point.std:groupwin(tag_id).win:length(2)',
	top => 'SELECT tag_id, max(value) AS m FROM Point.win:time(20 sec) GROUP BY tag_id
	        ORDER BY m DESC LIMIT 2',
	session => 'SELECT tag_id, count(*) FROM Point.win:session(8 sec) GROUP BY tag_id',
	context => 'context EVERY_1_MINUTES SELECT count(*) FROM Point.win:time(90 sec)',
	throttled => 'SELECT tag_id, sum(value) FROM Point GROUP BY tag_id OUTPUT LAST EVERY 45 sec',
	joined => 'SELECT p.value AS a, t.value AS b FROM Point.win:time(9 sec) AS p,
	           Test.win:length(3) AS t WHERE p.tag_id = t.name',
	absence => 'SELECT a.tag_id AS tag FROM pattern
	            [every a=Point -> (timer:interval(12 sec) and not Point(tag_id = a.tag_id))]',
	state => q{SELECT tag('T1') - tag('T2') AS d FROM PointMap},
	sequence => 'PARTITION WITH (tag_id OF Point) BEGIN INSERT INTO Rise SELECT a.value AS low,
	             b.value AS high FROM every a=Point, b=Point[value > a.value] WITHIN 6 sec; END',
	search => 'query Q { inputs { Point() key tag_id within 20.0; }
	           find every Point as p select count() as n having n > 4 { send Busy(tag_id, n) to ""; } }');

my $node = Eql::Node->launch('event_clock');

# One event a second, each up to 4 seconds late; then one of each stream that moves the clock on.
$node->sql(<<'SQL');
SELECT setseed(0.5);
CREATE TABLE history AS
SELECT random() < 0.8 AS is_point, 'T' || floor(random() * 4) AS tag_id, floor(random() * 100) AS value,
       timestamptz '2020-01-01' + i * interval '1 s' AS ts, i + random() * 4 AS arrival
FROM generate_series(1, 600) AS i
UNION ALL SELECT is_point, 'T1', 0, timestamptz '2020-01-01 00:15' + n * interval '1 s', 1000 + n
FROM (VALUES (true, 0), (false, 1)) AS last (is_point, n);
SQL
$node->sql("SELECT eql_register('$_', \$\$$rules{$_}\$\$, clock => 'event', idle => NULL)")
  for keys %rules;
$node->sql(<<'SQL');
DO $$
DECLARE
	event history;
BEGIN
	FOR event IN SELECT * FROM history ORDER BY arrival LOOP
		IF event.is_point THEN
			INSERT INTO eql.point (tag_id, value, ts) VALUES (event.tag_id, event.value, event.ts);
		ELSE
			INSERT INTO eql.test VALUES (event.tag_id, event.value, event.ts);
		END IF;
		IF random() < 0.05 THEN
			COMMIT;
		END IF;
	END LOOP;
END $$;
SELECT eql_sync();
SQL

for my $name (sort keys %rules)
{
	my $until = q{WHERE emitted_at < '2020-01-01 00:14' ORDER BY 1, 2};
	my $backtest = $node->sql(<<"SQL");
SET client_min_messages = warning;
SELECT emitted_at, data FROM eql_backtest(\$\$$rules{$name}\$\$,
    '{"Point": "SELECT * FROM history WHERE is_point ORDER BY arrival",
      "Test": "SELECT tag_id AS name, * FROM history WHERE NOT is_point"}') $until
SQL
	my $live = $node->sql(
		qq{SELECT emitted_at, to_jsonb(r) - 'seq' - 'emitted_at' FROM "$name" AS r $until});
	cmp_ok($backtest =~ tr/\n//, '>', 5, "$name: there are rows");
	is($live, $backtest, "$name: the worker agrees with the backtest");
}
is($node->sql('SELECT count(*) FROM eql.rejected'), 0, 'no event was late');

done_testing();
