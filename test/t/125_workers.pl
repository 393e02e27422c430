# Which worker runs a rule, and that the others do not wait for it.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('main', conf => 'eql.workers = 2');
my $rule = q{'SELECT value FROM Point'};
my $places = q{SELECT string_agg(name || ':' || worker, ' ' ORDER BY name) FROM eql.rules};

$node->sql("SELECT eql_register('$_', $rule); SELECT eql_register('$_', $rule, replace => true)") for 'a' .. 'd';
is($node->synced($places), 'a:1 b:0 c:1 d:0', 'rules are dealt out in turn, and stay when replaced');
$node->sql('SELECT eql_unregister(name) FROM eql.rules');

$node->sql(<<"SQL");
SELECT eql_register('heavy', $rule, worker => 0);
SELECT eql_register('light', $rule, worker => 1);
SELECT eql_alarm('loud', $rule, worker => 1);
SELECT eql_register('light', $rule, worker => 1, replace => true);
SELECT eql_register('over', 'query Over { parameters { float least; } inputs { Point() key tag_id retain 1; }
	find Point as p where p.value > least { send Hit(p.value) to ""; } }', worker => 1);
SELECT eql_instantiate('over', 'over_1', '{"least": 1}'), eql_instantiate('over', 'over_2', '{"least": 2}');
SQL
is($node->synced($places), 'heavy:0 light:1 loud:1 over:1 over_1:1 over_2:1', 'a worker can be chosen');
is($node->sql('SELECT array_agg(rules ORDER BY worker) FROM eql.workers'), '{1,4}', 'and runs the rule');

like($node->error_of("SELECT eql_register('none', $rule, worker => $_)"), qr/there is no worker $_/, "no worker $_")
	for -1, 2;
like($node->error_of("SELECT eql_register('light', $rule, worker => 0, replace => true)"),
	qr/cannot move rule "light" to another worker/, 'a replacement stays where it is');

my $held = $node->sql('SELECT pid FROM eql.workers WHERE worker = 0');
$node->eventually(qq{wait_event = 'Extension' FROM pg_stat_activity WHERE pid = $held});
kill 'STOP', $held;
$node->points('A', 3);
ok($node->eventually('count(*) = 1 FROM light'), 'a rule goes on while another worker stands still');
is($node->sql('SELECT count(*) FROM heavy'), 0, 'whose own rule waits');
kill 'CONT', $held;

$node->sql('ALTER SYSTEM SET eql.workers = 1');
$node->crash;
$node->points('A', 4);
is($node->synced('SELECT count(*) FROM light UNION ALL SELECT count(*) FROM heavy'), "2\n2",
	'with fewer workers, those that are left take over');

done_testing();
