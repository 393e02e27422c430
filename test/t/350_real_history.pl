# On real sensor readings, backtests and the worker agree with the same questions asked in SQL.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $data = '../shared/data';
plan skip_all => "$data is absent" unless -d $data;

my $node = Eql::Node->launch('real_history');
$node->sql(<<"SQL");
CREATE TABLE machine (n serial, ts timestamptz, value float8);
\\copy machine (ts, value) FROM '$data/nab/machine_temperature_system_failure.csv' CSV HEADER
CREATE TABLE office (LIKE machine INCLUDING ALL);
\\copy office (ts, value) FROM '$data/nab/ambient_temperature_system_failure.csv' CSV HEADER
CREATE TABLE room (n int, ts timestamptz, t real, h real, light real, value float8, r real, used int);
\\copy room FROM '$data/occupancy/datatraining.txt' CSV HEADER
CREATE TABLE pump (ts timestamptz, a real, b real, c real, p real, t real, w real, v real,
                   value float8, anomaly real, change real);
\\copy pump FROM '$data/skab/other/2.csv' CSV HEADER DELIMITER ';'
SQL

# The rule's one column is x. The query gives the time and the value of each row.
sub agrees
{
	my ($name, $table, $rule, $query) = @_;
	my $expected = $node->sql("SELECT at, round(x::numeric, 6) FROM ($query) AS q (at, x) ORDER BY 1, 2");

	isnt($expected, '', "$name: there are rows");
	is( $node->sql(<<"SQL"), $expected, $name);
SELECT emitted_at, round((data->>'x')::float8::numeric, 6)
FROM eql_backtest(\$\$$rule\$\$, '{"Point": "TABLE $table"}') ORDER BY 1, 2
SQL
	return;
}

agrees(
	'a threshold', 'machine',
	'SELECT value AS x FROM Point WHERE value > 100',
	'SELECT ts, value FROM machine WHERE value > 100');
agrees(
	'a sliding maximum, over a clock that goes back', 'machine',
	'SELECT max(value) AS x FROM Point.win:length(12)',
	'SELECT ts, max(value) OVER (ORDER BY ts, n ROWS 11 PRECEDING) FROM machine');
agrees(
	'a daily median, over gaps', 'office',
	'SELECT median(value) AS x FROM Point.win:time_batch(1 day)',
	q{SELECT date_trunc('day', ts) + '1 day', percentile_cont(0.5) WITHIN GROUP (ORDER BY value)
	  FROM office WHERE ts < (SELECT date_trunc('day', max(ts)) FROM office) GROUP BY 1});
agrees(
	'a count for each minute, of uneven steps', 'room',
	'SELECT count(*) AS x FROM Point.win:time_batch(1 min)',
	q{SELECT date_trunc('minute', ts) + '1 min', count(*) FROM room
	  WHERE ts < (SELECT date_trunc('minute', max(ts)) FROM room) GROUP BY 1});

is( $node->sql(<<'SQL'), '2020-03-01 16:31:03+00', 'the one silence of over 60 s');
SELECT emitted_at FROM eql_backtest(
    'SELECT a.value AS x FROM pattern [every a=Point -> (timer:interval(60 sec) and not Point)]',
    '{"Point": "TABLE pump"}')
SQL

$node->sql(<<'SQL');
SELECT eql_register('hot', 'SELECT value FROM Point WHERE value > 100');
SELECT eql_register('smooth', 'SELECT avg(value) AS mean FROM Point.win:length(12)');
SELECT eql_register('strict', 'SELECT value FROM Point', clock => 'event', lateness => '0');
INSERT INTO eql.point (value, ts) SELECT value, ts FROM machine ORDER BY n;
SELECT eql_sync();
SQL
is($node->sql(q{SELECT count(*) FROM eql.rejected WHERE rule = 'strict'}),
	11, 'in file order, with no lateness, 11 rows are late');
is($node->sql('SELECT count(*) FROM hot'), 1586, 'the worker finds the readings above 100');
is( $node->sql(<<'SQL'), 22695, 'each of its sliding averages agrees with SQL');
SELECT count(*) FROM smooth
JOIN (SELECT n, avg(value) OVER (ORDER BY n ROWS 11 PRECEDING) FROM machine) AS q ON n = seq
WHERE abs(mean - avg) < 1e-9
SQL

done_testing();
