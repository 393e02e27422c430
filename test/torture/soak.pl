# Memory and the extension's tables level off under a long stream of ever new tags, while a snapshot
# is held open. Then one huge transaction. EVENTS changes the length of both.
use strict;
use warnings;
use Eql::Node;
use List::Util qw(max);
use PostgreSQL::Test::Utils;
use Test::More;

my $events = $ENV{EVENTS} // 100_000_000;
my $batch = 500_000;
my $node = Eql::Node->launch('main', conf => "eql.retention_size = 48MB\nmax_wal_size = 256MB");

$node->sql(<<'SQL');
SELECT eql_register('counted', 'SELECT count(*) AS n FROM Point HAVING count(*) % 100000 = 0');
SELECT eql_register('sliding', 'SELECT tag_id, avg(value) FROM Point.win:length(100000) GROUP BY tag_id HAVING avg(value) < 0');
SELECT eql_register('followed', $$ SELECT a.tag_id AS tag FROM pattern [every a=Point(value % 100 = 0)
	-> Point(tag_id = a.tag_id AND value < 0) where timer:within(1 sec)] $$);
SQL

sub send_events
{
	my ($from, $count) = @_;
	return $node->sql(<<"SQL", timeout => 3600);
INSERT INTO eql.point (tag_id, value) SELECT 'T' || i / 3, i FROM (SELECT generate_series($from, $from + $count - 1) AS i) AS s;
SELECT eql_sync('1 hour');
SQL
}

# In megabytes: the worker's own memory, and the extension's tables.
sub measure
{
	my ($memory) = slurp_file('/proc/' . $node->worker_pid . '/status') =~ /^RssAnon:\s*(\d+)/m;
	return [ $memory / 1024, $node->sql(<<'SQL') ];
SELECT sum(pg_total_relation_size(oid)) / 2 ^ 20 FROM pg_class WHERE relnamespace = 'eql'::regnamespace AND relkind = 'r'
SQL
}

my $report = $node->background_psql('postgres', timeout => 36000);
$report->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM eql.point');

my @samples;
for my $i (0 .. $events / $batch - 1)
{
	send_events($i * $batch, $batch);
	push @samples, measure();
}
$report->quit;
note join ' ', map { sprintf '%d/%d', @$_ } @samples;

for my $figure ([ 0, "the worker's memory" ], [ 1, "the extension's tables" ])
{
	my ($column, $name) = @$figure;
	my $first = max(map { $_->[$column] } @samples[ 0 .. $#samples / 2 ]);
	my $second = max(map { $_->[$column] } @samples[ $#samples / 2 + 1 .. $#samples ]);
	cmp_ok($second, '<', 1.3 * $first, sprintf('%s: at most %d MB in the first half, %d in the second', $name, $first, $second));
}

send_events($events, $events / 2);
is($node->sql('SELECT count(*), max(n) FROM counted'), join('|', $events * 1.5 / 100000, $events * 1.5), 'every event counted once');

done_testing();
