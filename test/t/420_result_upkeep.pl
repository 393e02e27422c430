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

$node->sql(q{
	SELECT eql_register('rare', 'SELECT value FROM Point WHERE value > 90', retain => '100 ms');
	SELECT eql_register('rare_by_ts', 'SELECT value FROM Point WHERE value > 90', retain => '100 ms',
	                    clock => 'event', lateness => '0', idle => NULL);
	INSERT INTO eql.point (value, ts) VALUES (95, '2020-01-01'), (20, '2020-01-02');
	SELECT eql_sync()});
is($node->sql(q{SELECT sum(rows_out) FROM eql.rules WHERE name LIKE 'rare%'}), 2, 'two rules match once');
ok($node->eventually("count(*) = 0 FROM $_"), "the row of $_ goes with no further match") for qw(rare rare_by_ts);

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

# A quiet role has a rejection, and the role that floods has a refused result row.
$node->sql(q{
	CREATE ROLE quiet; GRANT INSERT ON eql.point TO quiet;
	SELECT eql_register('picky', 'SELECT value FROM Point');
	ALTER TABLE picky ADD CHECK (value > 0);
	INSERT INTO eql.point (value) VALUES (-1);
	SET ROLE quiet; SELECT eql_listen('points', 'Point');
	NOTIFY points, 'nonsense'; SELECT eql_sync()});

my $reader = $node->background_psql('postgres');
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM eql.rejected');
for my $round (1 .. 4)
{
	my $turn = $node->sql('SELECT last_value FROM eql.rejected_turn');
	send_late(4000, "flood $round");
	$node->poll_query_until('postgres', "SELECT last_value > $turn FROM eql.rejected_turn")
	  or die 'eql.rejected did not make room';
}
is($node->sql(q{SELECT count(*) FROM eql.rejected WHERE data ->> 'name' = 'flood 4'}),
	4000, 'every new rejection is recorded');
is($node->sql(q{SELECT count(*) FROM eql.rejected WHERE data ->> 'name' IN ('first', 'flood 1', 'flood 2')}),
	0, "old ones age out, though a reader's transaction is open");
is($node->sql(q{SELECT data FROM eql.rejected WHERE rule = 'picky'}),
	'{"value": -1}', 'a flood of events does not push out a refused result row');
is($node->sql(q{SET ROLE quiet; SELECT data FROM eql.rejected}), '"nonsense"', "nor another role's rejection");
$reader->quit;

$node->sql('CREATE ROLE heir; REASSIGN OWNED BY quiet TO heir');
is($node->sql(q{SET ROLE heir; SELECT data FROM eql.rejected}), '"nonsense"', 'rejections pass to an heir');

done_testing();
