# The journal's clock never goes back, and keeps running, whatever the wall clock does.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('main', conf => 'eql.retention = 1000d');

$node->sql(<<'SQL');
SELECT eql_register('seen', 'SELECT value FROM Point');
SELECT eql_register('later', 'SELECT a.value AS value FROM pattern [every a=Point -> timer:interval(300 msec)]');
SQL
$node->points('A', 1);
$node->configure('eql.debug_clock_offset' => '-1h');
$node->points('A', 2);
ok($node->eventually('count(*) = 2 FROM later'), 'timers fire while the wall clock is behind');
$node->crash;
$node->points('A', 3);
ok($node->eventually('count(*) = 3 FROM later'), 'after a restart too');
is($node->sql(q{SELECT string_agg(value::text, ' ' ORDER BY emitted_at) FROM seen}), '1 2 3', 'and events stay in order');

$node->sql(<<'SQL');
SELECT eql_register('hourly', 'SELECT count(*) AS n FROM Point.win:time(400 days) OUTPUT SNAPSHOT EVERY 1 hour');
SELECT eql_register('daily', 'SELECT count(*) AS n FROM Point.win:time(1 day)');
SQL
$node->points('A', 4);
$node->configure('eql.debug_clock_offset' => '365d');
is($node->synced(q{SELECT count(*) BETWEEN 8760 AND 8761, count(*) = count(DISTINCT emitted_at) FROM hourly}),
	't|t', 'a step forward does all that fell due, once');
is($node->sql('SELECT max(emitted_at) - min(emitted_at) FROM daily'), '1 day', 'each at its own time');

done_testing();
