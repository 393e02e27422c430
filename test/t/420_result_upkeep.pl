# Neither results with "retain" nor eql.rejected grow for ever.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('upkeep', conf => "eql.rejected_size = '256kB'");

$node->sql(q{
	SELECT eql_register('recent', 'SELECT value FROM Test', retain => '1440 ms', clock => 'event',
	                    lateness => '0', idle => NULL);
	SELECT eql_alarm('old', 'SELECT value FROM Test', raise => 'value IN (1, 29999, 30001)',
	                 retain => '1440 ms', clock => 'event', lateness => '0', idle => NULL);
	INSERT INTO eql.test (value, ts)
	SELECT n, '2020-01-01'::timestamptz + n * interval '1 ms' FROM generate_series(1, 30001) AS n;
	SELECT eql_sync()});
ok( $node->poll_query_until('postgres', 'SELECT min(value), max(value) FROM recent', '28561|30001'),
	"retain keeps that span of rows, on the rule's clock");
ok( $node->poll_query_until('postgres', q{SELECT string_agg(value::text, ' ' ORDER BY id) FROM eql.alarms}, '29999 30001'),
	'and of cleared alarms');

sub send_late
{
	my ($count, $name) = @_;
	return $node->sql(qq{
		INSERT INTO eql.test (name, ts) SELECT '$name', '2019-01-01' FROM generate_series(1, $count);
		SELECT eql_sync()});
}

$node->sql(q{SELECT eql_unregister('old')});
send_late(1, 'first');
is( $node->sql(q{SELECT rule, source, reason, data ->> 'name' FROM eql.rejected}),
	"recent|Test|event is late: the rule's clock has passed its ts|first",
	'a late event is rejected');

my $snapshot = $node->background_psql('postgres');
$snapshot->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM recent');
for my $round (1 .. 3)
{
	my $turn = $node->sql('SELECT last_value FROM eql.rejected_turn');
	send_late(20000, "flood $round");
	$node->poll_query_until('postgres', "SELECT last_value > $turn FROM eql.rejected_turn")
	  or die 'eql.rejected did not make room';
}
cmp_ok($node->sql(q{SELECT pg_relation_size('eql.rejected_0') + pg_relation_size('eql.rejected_1')}),
	'<=', 256 * 1024, 'under an old snapshot, eql.rejected stays within its size');
send_late(1, 'last');
is($node->sql(q{SELECT DISTINCT data ->> 'name' FROM eql.rejected ORDER BY 1}),
	"flood 3\nlast", 'and keeps the newest rows');
ok($node->log_contains(qr/eql.rejected is full/), 'the log says that some were left out');
$snapshot->quit;

done_testing();
