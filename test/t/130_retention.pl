# The journal and the saved states need no upkeep.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('main', conf => "eql.retention_size = 1MB\nautovacuum = off");

$node->sql(<<'SQL');
SELECT eql_register('counted', 'SELECT count(*) AS n FROM Point HAVING count(*) % 100000 = 0');
SELECT eql_register('dormant', 'SELECT value FROM Point');
SELECT eql_pause('dormant');
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''not today''; END';
CREATE FUNCTION megabytes(pattern text) RETURNS numeric LANGUAGE sql AS $$
	SELECT sum(pg_total_relation_size(oid)) / 2 ^ 20 FROM pg_class
	WHERE relnamespace = 'eql'::regnamespace AND relkind = 'r' AND relname LIKE pattern $$;
SQL

# About 2 MB.
sub flood
{
	return $node->sql('INSERT INTO eql.point (value) SELECT generate_series(1, 200000)');
}

# Waits until the worker has been through its upkeep again.
sub pass_upkeep
{
	my $now = $node->sql('SELECT clock_timestamp()');
	return $node->eventually("state_change > '$now'::timestamptz + '1.2 s' FROM pg_stat_activity WHERE backend_type = 'eql worker'");
}

my $small = q{megabytes('journal%') < 1.5};
my $report = $node->background_psql('postgres');
$node->points('A', (0) x 10);
$report->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM eql.point; SELECT * FROM eql.rules');
flood() for 1 .. 3;
ok($node->eventually($small), 'the journal shrinks to eql.retention_size, under an old snapshot');
$node->crash(sub { $report->{run}->kill_kill });
flood();
is($node->synced('SELECT count(*), max(n) FROM counted'), '8|800000', 'rules were saved before their events went');

$node->sql(<<'SQL');
BEGIN; INSERT INTO eql.point (value) SELECT generate_series(1, 99990); PREPARE TRANSACTION 'slow';
SQL
flood();
$node->synced('');
pass_upkeep() for 1 .. 2;
$node->sql(q{COMMIT PREPARED 'slow'});
is($node->synced('SELECT max(n) FROM counted'), 1100000, 'a prepared transaction keeps its segment');

$node->sql('CREATE TRIGGER broken BEFORE INSERT ON counted EXECUTE FUNCTION refuse()');
my $offset = -s $node->logfile;
flood();
$node->wait_for_log(qr/eql keeps events beyond/, $offset);
$node->sql('DROP TRIGGER broken ON counted');
is($node->synced('SELECT max(n) FROM counted'), 1300000, 'events that a rule needs are kept, with a warning');

$node->configure('eql.max_backlog' => '1MB');
$node->sql('CREATE TRIGGER broken BEFORE INSERT ON counted EXECUTE FUNCTION refuse()');
flood();
$node->wait_for_log(qr/rule "counted" skips its backlog/, $offset);
ok($node->eventually($small), 'but not beyond eql.max_backlog');
$node->sql('DROP TRIGGER broken ON counted');
$node->sql('INSERT INTO eql.point (value) SELECT generate_series(1, 100000)');
is($node->synced('SELECT max(n) FROM counted'), 1400000, 'the rule goes on with the state that it had');

$node->configure('eql.retention_size' => '1GB', 'eql.max_backlog' => -1, 'eql.retention' => '1h');
$node->points('A', 1);
$node->configure('eql.debug_clock_offset' => '2h');
ok($node->eventually('count(*) = 0 FROM eql.point'), 'events go after eql.retention');

# Each pause and each resume saves the rule, whose state is over a megabyte.
$node->sql(<<'SQL');
SELECT eql_register('large', 'SELECT sum(value) AS total FROM Test.win:length(200000) HAVING sum(value) < 0');
INSERT INTO eql.test (value) SELECT random() FROM generate_series(1, 200000);
SQL
$node->synced(q{SELECT eql_pause('large'); SELECT eql_sync(); SELECT eql_resume('large')}) for 1 .. 12;
ok($node->eventually(q{megabytes('store%') < 20}), 'saved states that are outdated go');
$node->crash;
$node->sql('INSERT INTO eql.test (value) VALUES (-1e6)');
is($node->synced('SELECT round(total, -4) FROM (SELECT total::numeric FROM large) AS l'), -900000, 'and the latest stays');

pass_upkeep();
my $next = 'SELECT pg_snapshot_xmax(pg_current_snapshot())';
my $before = $node->sql($next);
pass_upkeep();
is($node->sql($next), $before, 'an idle database writes nothing');

done_testing();
