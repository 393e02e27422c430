# Lookup tables under concurrent writers and changes; and the state of lookups, categories and
# time-weighted aggregates through a crash.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('lookups');
my $rule = q{'SELECT p.value, l.high FROM Point AS p JOIN TABLE limits AS l ON l.tag_id = p.tag_id'};

sub send_point
{
	my ($value) = @_;
	return $node->sql("INSERT INTO eql.point (tag_id, value) VALUES ('A', $value)");
}

sub highs_for
{
	my ($value) = @_;
	$node->sql('SELECT eql_sync()');
	return $node->sql("SELECT string_agg(high::text, ' ' ORDER BY high) FROM joined WHERE value = $value");
}

# One writer is under way when the registration begins, whose snapshot is older still. Another
# starts before it commits.
$node->sql(q{CREATE TABLE limits (tag_id text, high float8, note text); INSERT INTO limits VALUES ('A', 1)});
my ($writer, $engineer) = map { $node->background_psql('postgres') } 1 .. 2;
my $someone_waits = 'SELECT count(*) = 1 FROM pg_locks WHERE NOT granted';
$writer->query_safe(q{BEGIN; INSERT INTO limits VALUES ('A', 2)});
$engineer->query_until(qr/sent/,
	"BEGIN ISOLATION LEVEL REPEATABLE READ;\n\\echo sent\nSELECT eql_register('joined', $rule);\n");
$node->poll_query_until('postgres', $someone_waits) or die 'the registration did not wait';
$writer->query_safe('COMMIT');
$engineer->query_safe('SELECT 1');
$writer->query_until(qr/sent/, "\\echo sent\nINSERT INTO limits VALUES ('A', 3);\n");
$node->poll_query_until('postgres', $someone_waits) or die 'the writer did not wait';
$engineer->query_safe('COMMIT');
$writer->query_safe('SELECT 1');
send_point(1);
is(highs_for(1), '1 2 3', 'the rows at registration and the changes have no gap and no overlap');

# The rule is held up, so it runs these events only after the table has changed and the server crashed.
$engineer->query_safe('BEGIN; LOCK joined');
send_point(2);
$node->sql('DELETE FROM limits WHERE high < 3');
send_point(3);
$node->sql('UPDATE limits SET high = 4');
$node->stop('immediate');
$_->{run}->kill_kill for $writer, $engineer;
$node->start;
send_point(4);
is(join(', ', map { highs_for($_) } 1 .. 4), '1 2 3, 1 2 3, 3, 4', 'a replay finds the rows of its time');

sub stops_until_replaced
{
	my ($change, $reason, $value) = @_;
	$node->sql($change);
	send_point(0);
	ok($node->poll_query_until('postgres', "SELECT error ~ '$reason' FROM eql.rules WHERE name = 'joined'"),
		"the rule stops after $change");
	$node->sql("SELECT eql_register('joined', $rule, replace => true)");
	send_point($value);
	return is(highs_for($value), '4', 'and goes on when replaced');
}

stops_until_replaced('ALTER TABLE limits ALTER high TYPE int', 'column "high" of table "limits"', 5);
stops_until_replaced('ALTER TABLE limits DISABLE TRIGGER ALL', 'dropped or disabled', 6);
stops_until_replaced('CREATE TABLE copy AS TABLE limits; DROP TABLE limits; ALTER TABLE copy RENAME TO limits',
	'was dropped', 7);
$node->sql('ALTER TABLE limits SET UNLOGGED');
send_point(0);
ok($node->poll_query_until('postgres', q{SELECT error ~ 'cannot look rows up' FROM eql.rules WHERE name = 'joined'}),
	'the rule stops when a crash could empty its table');
$node->sql(q{SELECT eql_unregister('joined')});

# Each rule is in the middle of a window when the server crashes.
my %rules = (
	weighted => [ 'SELECT twa(value) AS answer FROM Point.win:time_batch(10 min) HAVING window_start() > 1577872500000', '14.5' ],
	running => [ 'SELECT duration(value > 50) AS answer FROM Point.win:time_batch(10 min) HAVING window_start() > 1577872500000', '30' ],
	middle => [ 'SELECT percentile(value, 75) AS answer FROM Point.win:length_batch(3)', '55' ],
	burst => [ 'SELECT count(*) AS answer FROM Point.win:session(15 min)', '3' ],
	shift => [ q{SELECT sum(value) AS answer FROM Point.win:time_batch(8 hour, ''06:00'')}, '120' ]);
$node->sql(q{INSERT INTO eql.assets VALUES ('P1', 'pump', NULL, '{"max": 115}'), ('P2', 'pump', NULL, '{}')});
my $options = q{clock => 'event', lateness => '0', idle => NULL};
$node->sql("SELECT eql_register('$_', '$rules{$_}[0]', $options)") for sort keys %rules;
$node->sql(qq{
	SELECT eql_register('pumps', 'SELECT sum(value) AS answer FROM Point.win:time(1 hour)
	                              HAVING sum(value) > asset.max', category => 'pump', $options);
	INSERT INTO eql.point (asset_id, value, ts) VALUES ('P1', 10, '2020-01-01 09:59'), ('P1', 100, '2020-01-01 10:09');
	SELECT eql_sync()});
$node->stop('immediate');
$node->start;
$node->sql(q{
	INSERT INTO eql.point (asset_id, value, ts) VALUES ('P1', 10, '2020-01-01 10:09:30'), ('P2', 0, '2020-01-01 15:00');
	SELECT eql_sync()});
$rules{pumps} = [ '', '120' ];
is($node->sql("SELECT answer FROM $_ ORDER BY seq LIMIT 1"), $rules{$_}[1], "rule $_ keeps its state through a crash")
  for sort keys %rules;

done_testing();
