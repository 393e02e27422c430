# Alarms through the worker: notifications, crashes, and real readings.
use strict;
use warnings;
use Cwd qw(abs_path);
use Eql::Listener;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('alarms');

sub send_point
{
	my ($tag, $value) = @_;
	return $node->sql("INSERT INTO eql.point (tag_id, value) VALUES ('$tag', $value); SELECT eql_sync()");
}

sub crash
{
	$node->stop('immediate');
	$node->start;
	return $node->sql('SELECT eql_sync()');
}

my $listener = Eql::Listener->new($node, 'alarms');
$node->sql(q{
	SELECT eql_alarm('hot', 'SELECT tag_id, value FROM Point', key => 'tag_id', raise => 'value > 100',
	                 notify => 'alarms', message => '${tag_id} is hot')});
send_point('A', 101);
is_deeply(($listener->take(1))[0]{data},
	{ id => 1, key => 'A', change => 'raise', priority => 'WARN', message => 'A is hot', value => 101 },
	'a raise is announced');
$node->sql(q{SELECT eql_acknowledge(1); SELECT eql_acknowledge(1); SELECT eql_shelve('hot', 'B', '1 hour')});
send_point(@$_) for [ 'B', 101 ], [ 'B', 1 ], [ 'A', 1 ];
is(join(' ', map { "$_->{data}{change}:$_->{data}{key}" } $listener->take(3)),
	'acknowledge:A shelve:B clear:A', 'so is each other change, but for a shelved key');
is($node->sql(q{SELECT shelved, cleared_at IS NOT NULL FROM eql.alarms WHERE key = 'B'}), 't|t', 'which is recorded');
$listener->quit;

# An operator's open transaction does not hold the worker up.
send_point('C', 101);
my $operator = $node->background_psql('postgres');
$operator->query_safe(q{BEGIN; SELECT eql_acknowledge(id), eql_shelve(name, key, '1 min') FROM eql.active_alarms});
send_point('C', 1);
$operator->query_safe('COMMIT');
is($node->sql(q{SELECT cleared_at IS NOT NULL, acknowledged_at IS NOT NULL FROM eql.alarms WHERE key = 'C'}),
	't|t', 'a clear and an acknowledgement that overlap both count');
$node->sql(q{SELECT eql_unregister('hot', drop_results => true)});

$node->sql(q{SELECT eql_alarm('leaving', 'SELECT value FROM Point')});
$operator->query_safe(q{BEGIN; SELECT eql_unregister('leaving')});
send_point('D', 1);
$operator->query_safe('COMMIT');
$operator->quit;
$node->sql('SELECT eql_sync()');
is($node->sql(q{SELECT cleared_at IS NOT NULL FROM eql.alarms WHERE name = 'leaving'}),
	't', 'an alarm that is raised while its rule is being unregistered does not stay active');
$node->sql('TRUNCATE eql.alarm_log');

$node->sql(q{
	SELECT eql_alarm('slow', 'SELECT tag_id, value FROM Point', key => 'tag_id', raise => 'value > 75',
	                 on_delay => '1 s', off_delay => '1 s');
	SELECT eql_alarm('trip', 'SELECT value FROM Point WHERE value > 75');
	SELECT eql_register('raises', 'SELECT alarm_band FROM Alarm')});
my $state = q{
	SELECT string_agg(concat_ws(':', name, (cleared_at IS NULL)::text, note), ' ' ORDER BY name) FROM eql.alarms};

send_point('A', 76);
crash();
ok($node->poll_query_until('postgres', $state, 'slow:true trip:true'), 'a delay ends after a crash');
is($node->sql(q{SELECT max(raised_at) - min(raised_at) FROM eql.alarms}), '00:00:01', 'at its own instant');
crash();
send_point('A', 77);
$node->sql(q{SELECT eql_acknowledge(id, 'seen') FROM eql.alarms});
send_point('A', 1);
crash();
ok($node->poll_query_until('postgres', $state, 'slow:false:seen trip:false:seen'),
	'no second raise, no lost clear and no lost acknowledgement');
$node->sql('SELECT eql_sync()');
is($node->sql('SELECT alarm_band FROM raises ORDER BY seq'), "trip\nslow", 'each raise is one event');

SKIP:
{
	my $file = abs_path('../shared/data/nab/machine_temperature_system_failure.csv');
	skip 'the machine readings are not here', 2 unless $file && -r $file;

	$node->sql(qq{
		SELECT eql_register('over', 'SELECT value FROM Test WHERE value > 100');
		SELECT eql_alarm('machine', 'SELECT value FROM Test', raise => 'value > 100', clear => 'value <= 98');
		\\copy eql.test (ts, value) FROM '$file' (FORMAT csv, HEADER)
	});
	crash();
	is($node->sql('SELECT count(*) FROM over'), 1586, 'the threshold matches 1,586 real readings');
	is($node->sql(q{SELECT count(*) FROM eql.alarms WHERE name = 'machine'}), 30, 'a deadband of 2 gives 30 alarms');
}

# The events and the replacement share a transaction, so both delays are under way at the swap.
my $delayed = q{'delayed', 'SELECT asset_id, oee FROM OEE', key => 'asset_id',
	on_delay => '200 ms', off_delay => '200 ms', replace => true};
$node->sql(qq{
	SELECT eql_alarm($delayed, raise => 'oee > 110');
	INSERT INTO eql.oee (asset_id, oee) VALUES ('falls', 200)});
ok($node->eventually(q{count(*) = 1 FROM eql.active_alarms WHERE key = 'falls'}), 'a delay ends in silence');
$node->sql(qq{
	BEGIN;
	INSERT INTO eql.oee (asset_id, oee) VALUES ('falls', 0), ('rises', 200), ('mild', 120);
	SELECT eql_alarm($delayed, raise => 'oee > 150');
	COMMIT});
ok( $node->eventually(q{array_agg(key) = '{rises}' FROM eql.active_alarms WHERE name = 'delayed'}),
	'delays go on through replace, under the new conditions');

done_testing();
