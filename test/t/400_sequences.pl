# A stream-worker script in the worker: its result table, its log sink, a crash, and its streams.
use strict;
use warnings;
use Eql::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Eql::Node->launch('sequences');

$node->sql(
	q{SELECT eql_register('activations', $$
	CREATE STREAM TempSensorStream(deviceID long, isActive bool);
	CREATE STREAM HumidSensorStream(deviceID long, isActive bool);
	CREATE STREAM RegulatorStream(deviceID long, isOn bool);
	CREATE SINK StateNotificationStream WITH (type='log')
		(deviceID long, tempSensorActive bool, humidSensorActive bool);

	INSERT INTO StateNotificationStream
	SELECT e1.deviceID, e2.isActive AS tempSensorActive, e3.isActive AS humidSensorActive
	FROM every e1=RegulatorStream[isOn == true], e2=TempSensorStream and e3=HumidSensorStream;
	$$)});

sub rows_after
{
	my (@inserts) = @_;
	$node->sql("INSERT INTO $_") for @inserts;
	$node->sql('SELECT eql_sync()');
	return $node->sql('SELECT deviceid, tempsensoractive, humidsensoractive FROM activations ORDER BY seq');
}

is( rows_after(
		'regulatorstream VALUES (2134, true)',
		'humidsensorstream VALUES (124, true)',
		'tempsensorstream VALUES (242, false)'),
	'2134|f|t',
	'a regulator and then both sensors give a row');
ok($node->wait_for_log(qr/LOG: .*statenotificationstream.*2134.*false.*true/i),
	'the sink writes the row to the server log');

is(rows_after('regulatorstream VALUES (7, true)', 'tempsensorstream VALUES (8, true)'),
	'2134|f|t', 'half a match gives no row');
$node->stop('immediate');
$node->start;
is(rows_after('humidsensorstream VALUES (9, false)'),
	"2134|f|t\n7|t|f", 'the half-matched sequence survives a crash');

$node->sql(q{SELECT eql_register('switched_on', 'SELECT deviceID FROM RegulatorStream WHERE isOn')});
rows_after('regulatorstream VALUES (11, true), (12, false)');
is($node->sql('SELECT deviceid FROM switched_on'), '11', q{an EQL rule reads the script's stream});

my $drop = q{SELECT eql_define('DROP STREAM TempSensorStream')};
like(($node->psql('postgres', $drop))[2], qr/activations/, 'a stream that a rule reads cannot be dropped');
$node->sql(qq{SELECT eql_unregister('activations'); $drop});
is($node->sql(q{SELECT to_regclass('tempsensorstream') IS NULL}), 't', 'one that none reads can');

# A new target belongs to its script, whatever is declared under that name afterwards.
$node->sql(q{SELECT eql_register('own', 'INSERT INTO Seen SELECT deviceID FROM RegulatorStream[isOn]')});
$node->sql(q{SELECT eql_define('CREATE STREAM Seen (note string)')});
$node->restart;
$node->sql('INSERT INTO regulatorstream VALUES (13, true)');
$node->sql('SELECT eql_sync()');
is($node->sql('SELECT deviceid, (SELECT count(*) FROM seen) FROM own'),
	'13|0', q{a stream declared later does not take over a script's target});

$node->stop;
done_testing();
