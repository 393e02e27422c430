# A newcomer's first session: load a pump's history, find by backtest the rules that catch it
# cavitating, put them live, and acknowledge the alarm.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $file = '../shared/data/skab/other/12.csv';
plan skip_all => "$file is absent" unless -f $file;

my $node = Eql::Node->launch('newcomer');
$node->sql(<<"SQL");
CREATE TABLE recording (ts timestamptz, vibration float8, vibration2 float8, amps float8, bar float8,
                        motor float8, water float8, volts float8, flow float8, anomaly float8, change float8);
\\copy recording FROM '$file' CSV HEADER DELIMITER ';'
CREATE VIEW points AS
SELECT ts, tag_id, value
FROM recording, LATERAL (VALUES ('PUMP.FLOW', flow), ('PUMP.VIBRATION', vibration)) AS v (tag_id, value);
SQL

like(
	$node->error_of(q{SELECT eql_backtest('SELECT value FROM Point', '{"Point": "recording"}')}),
	qr/ignoring columns that stream "Point" does not have: .*flow/,
	'a wide table is no source of points, and the backtest says so');

is( $node->sql(<<'SQL'), 't|t', 'low flow with high vibration is found only in the labelled fault');
SELECT count(*) > 100, bool_and(anomaly = 1)
FROM eql_backtest($$ SELECT tag('PUMP.FLOW') AS flow FROM PointMap
                     WHERE tag('PUMP.FLOW') < 100 AND tag('PUMP.VIBRATION') > 0.25 $$,
                  '{"Point": "points"}')
JOIN recording ON ts = emitted_at
SQL

# The table becomes a stream of its own name, so that rules can read whole rows.
$node->sql(q{CREATE TABLE pump (LIKE recording); SELECT eql_attach('pump', 'Pump')});
my $alarm = q{raise => 'flow < 100', clear => 'flow > 120', on_delay => '5 s'};
my $rule = q{$$ SELECT avg(flow) AS flow FROM Pump.win:time(10 sec) $$};
my $episode = '2020-02-08 18:46:16+00|2020-02-08 18:51:56+00';

is( $node->sql(<<"SQL"), $episode, 'on history the alarm is raised once, and clears');
SELECT string_agg(emitted_at::text, '|') FROM eql_backtest($rule, '{"Pump": "recording"}', $alarm)
SQL

$node->sql(<<"SQL");
SELECT eql_alarm('cavitation', $rule, $alarm, clock => 'event', idle => NULL,
                 message => 'flow is down to \${round(flow)} l/min');
INSERT INTO pump SELECT * FROM recording WHERE ts < '2020-02-08 18:48' ORDER BY ts;
SQL
is( $node->synced(q{SELECT message, eql_acknowledge(id, 'refilling') FROM eql.active_alarms}),
	'flow is down to 53 l/min|t', 'live, it is raised and acknowledged');

$node->sql(q{INSERT INTO pump SELECT * FROM recording WHERE ts >= '2020-02-08 18:48' ORDER BY ts});
is($node->synced('SELECT raised_at, cleared_at, note FROM eql.alarms'),
	"$episode|refilling", 'and it clears when the backtest said');

done_testing();
