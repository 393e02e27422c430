# Logical replication, into an attached table and out of result tables.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $conf = "wal_level = logical\nwal_retrieve_retry_interval = 100ms";
my $historian = Eql::Node->launch('historian', conf => $conf, allows_streaming => 'logical');
my $rules = Eql::Node->launch('rules', conf => $conf, allows_streaming => 'logical');

my $tables = q{
	CREATE TABLE readings (id int PRIMARY KEY, tag_id text, value float8);
	CREATE TABLE limits (tag_id text PRIMARY KEY, high float8);};
$historian->sql(qq{$tables
	INSERT INTO readings SELECT n, 'A', 100 FROM generate_series(1, 1000) AS n;
	INSERT INTO limits VALUES ('A', 10);
	CREATE PUBLICATION plant FOR TABLE readings, limits});
$rules->sql(qq{$tables
	SELECT eql_attach('readings', 'Point', '{"tag_id": "(SELECT tag_id)", "value": "value"}');
	SELECT eql_register('high', 'SELECT p.value, l.high FROM Point AS p
	                             JOIN TABLE limits AS l ON l.tag_id = p.tag_id WHERE p.value > l.high');
	SELECT eql_register('newest', 'SELECT tag_id, max(value) FROM Point.win:length(1) GROUP BY tag_id',
	                    mode => 'latest');
	SELECT eql_alarm('over', 'SELECT value FROM Point', raise => 'value > 20');
	CREATE PUBLICATION everything FOR ALL TABLES;
	CREATE PUBLICATION results FOR TABLE high, newest;
	CREATE SUBSCRIPTION plant CONNECTION '@{[ $historian->connstr ]} dbname=postgres' PUBLICATION plant});
$historian->sql(qq{
	CREATE TABLE high (seq bigint PRIMARY KEY, emitted_at timestamptz, value float8, high float8);
	CREATE TABLE newest (seq bigint PRIMARY KEY, emitted_at timestamptz, tag_id text, max float8, row_key uuid);
	CREATE SUBSCRIPTION results CONNECTION '@{[ $rules->connstr ]} dbname=postgres' PUBLICATION results});
$rules->wait_for_subscription_sync($historian, 'plant');
$historian->wait_for_subscription_sync($rules, 'results');

is($rules->sql('SELECT count(*), (SELECT count(*) FROM eql.point) FROM readings'),
	'1000|0', 'the first copy of the history is not live events');

sub replicate
{
	my ($sql) = @_;
	$historian->sql($sql);
	$historian->wait_for_catchup('plant');
	$rules->sql('SELECT eql_sync()');
	return $rules->wait_for_catchup('results');
}

replicate(q{
	INSERT INTO readings VALUES (1001, 'A', 15);
	UPDATE limits SET high = 20;
	INSERT INTO readings VALUES (1002, 'A', 16), (1003, 'A', 25)});
replicate(q{INSERT INTO readings VALUES (1004, 'B', 1)});
is($rules->sql('SELECT value, high FROM high ORDER BY seq'),
	"15|10\n25|20", 'later rows are events, and a replicated lookup table is kept current');
is($historian->sql('SELECT value, high FROM high ORDER BY seq'), "15|10\n25|20", 'results can be published');
is($historian->sql('SELECT tag_id, max FROM newest'), 'B|1', 'the latest ones too');
is($rules->sql('SELECT count(cleared_at) FROM eql.alarms'), 1, 'an alarm clears under FOR ALL TABLES');

done_testing();
