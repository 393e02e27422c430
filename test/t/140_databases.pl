# Workers follow the databases: as they are made, copied, restored, renamed and dropped.
use strict;
use warnings;
use Eql::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Eql::Node->launch('main');
my $workers = q{SELECT string_agg(datname, ' ' ORDER BY datname) FROM pg_stat_activity WHERE backend_type = 'eql worker'};
my $setup = <<'SQL';
SELECT eql_register('total', 'create variable int bonus = 0; SELECT sum(value) + bonus AS sum FROM Point.win:length(3)');
SELECT eql_register('resting', 'SELECT value FROM Point');
SELECT eql_pause('resting');
SQL

# Sends a point, and returns all the rows of the rule.
sub totals
{
	my ($database, $value) = @_;
	$node->safe_psql($database, "INSERT INTO eql.point (value) VALUES ($value); SELECT eql_sync()");
	return $node->safe_psql($database, q{SELECT string_agg(sum::text, ' ' ORDER BY seq) FROM total});
}

is($node->sql($workers), '', 'a database that has had no rule and no event has no worker');
$node->sql('CREATE DATABASE plant');
$node->sql(q{CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0});
$node->safe_psql($_, "CREATE EXTENSION eql; $setup") for qw(plant latin);
is(totals('plant', 1), '1', 'one database');
is(totals('latin', 10), '10', 'and another');
is( $node->safe_psql('latin', <<'SQL'), "named\n\n233", 'whose text need not be UTF-8');
SELECT eql_register('named', 'SELECT tag_id FROM Point WHERE tag_id = ''' || chr(233) || '''');
INSERT INTO eql.point (tag_id) VALUES (chr(233)), ('e');
SELECT eql_sync();
SELECT ascii(tag_id) FROM named;
SQL
$node->restart;
ok($node->poll_query_until('postgres', $workers, 'latin plant'), 'each gets its worker after a restart');

ok( $node->eventually(q{bool_and(query ~ 'rules|journal|states|rejected|feeds') FROM pg_stat_activity WHERE backend_type = 'eql worker'}),
	'which shows what it is doing');

$node->safe_psql('plant', q{SELECT eql_set('bonus', 100)});
$node->sql('CREATE DATABASE copy TEMPLATE plant');
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
$node->command_ok([ 'pg_dump', '-Fd', '-f', $dump, 'plant' ], 'pg_dump');
$node->sql("CREATE DATABASE $_") for qw(restored started);
$node->command_ok([ 'pg_restore', '--exit-on-error', '-j2', '-d', $_, $dump ], "pg_restore into $_") for qw(restored started);
is($node->safe_psql($_, q{SELECT status FROM eql.rules WHERE name = 'total'}), 'stopped', "rules wait in $_")
  for qw(copy restored);
is(totals($_, 2), '1 102', "the first event starts them in $_, with empty windows") for qw(copy restored);
is($node->safe_psql('copy', 'SELECT count(*) FROM resting'), 0, 'a paused rule stays so');
$node->safe_psql('started', 'SELECT eql_start(); SELECT eql_start()');
is($node->safe_psql('started', 'SELECT status FROM eql.rules ORDER BY name'), "paused\nrunning", 'so does eql_start()');
is(totals('plant', 2), '1 103', 'the original goes on');

$node->sql('ALTER DATABASE plant RENAME TO works');
is(totals('works', 3), '1 103 106', 'a database can be renamed');
$node->sql("DROP DATABASE $_") for qw(copy restored started latin);
is($node->sql($workers), 'works', 'and dropped');

my $pid = $node->safe_psql('works', 'SELECT pid FROM eql.workers');
$node->sql('CREATE ROLE stranger');
like($node->error_of('SET ROLE stranger; DROP DATABASE works'), qr/must be owner/, 'but not by a stranger');
is($node->safe_psql('works', 'SELECT pid FROM eql.workers'), $pid, 'who does not disturb the worker');

$node->safe_psql('works', 'BEGIN; DROP EXTENSION eql CASCADE; ROLLBACK');
is(totals('works', 4), '1 103 106 109', 'DROP EXTENSION can be rolled back');
$node->safe_psql('works', 'BEGIN; INSERT INTO eql.point (value) VALUES (5); DROP EXTENSION eql CASCADE; COMMIT');
ok($node->poll_query_until('postgres', $workers, ''), 'or else the worker goes');
$node->safe_psql('works', "DROP TABLE total, resting; CREATE EXTENSION eql; $setup");
is(totals('works', 6), '6', 'until the extension is made again');

$node->safe_psql('works', 'ALTER DATABASE works SET default_transaction_isolation = serializable');
$node->configure('eql.enabled' => 'off');
ok($node->poll_query_until('postgres', $workers, ''), 'eql.enabled = off stops the workers');
like(($node->psql('works', 'INSERT INTO eql.point (value) VALUES (7); SELECT eql_sync()'))[2], qr/eql.enabled is off/, 'eql_sync() says so');
$node->configure('eql.enabled' => 'on');
is(totals('works', 8), '6 13 21', 'no event is lost meanwhile');

$node->sql('ALTER SYSTEM SET max_worker_processes = 1; ALTER SYSTEM SET max_logical_replication_workers = 0');
$node->restart;
like(($node->psql('works', 'SELECT eql_sync()'))[2], qr/out of background workers.*max_worker_processes/s, 'too few background workers');

$node->sql('ALTER SYSTEM RESET max_worker_processes');
$node->append_conf('postgresql.conf', q{shared_preload_libraries = ''});
$node->restart;
like(($node->psql('works', $_))[2], qr/not in shared_preload_libraries.*restart/s, "not preloaded: $_")
  for 'SELECT eql_sync()', 'INSERT INTO eql.point DEFAULT VALUES', q{SELECT eql_register('r', 'SELECT * FROM Point')};
is($node->safe_psql('works', 'SELECT count(*) FROM eql.point, eql.rules'), 6, 'the views still work');

$node->append_conf('postgresql.conf', q{shared_preload_libraries = 'eql'});
$node->restart;
$node->safe_psql('works', 'INSERT INTO eql.point (value) VALUES (9)');
$node->stop;
my $upgraded = Eql::Node->new('upgraded');
$upgraded->init(extra => [ '--encoding=UTF8', '--no-locale' ]);
$upgraded->append_conf('postgresql.conf', q{shared_preload_libraries = 'eql'});
chdir PostgreSQL::Test::Utils::tempdir();
my $bindir = $node->config_data('--bindir');
command_ok(
	[ 'pg_upgrade', '--no-sync', '-b', $bindir, '-B', $bindir, '-d', $node->data_dir, '-D', $upgraded->data_dir,
		'-s', $node->host, '-p', $node->port, '-P', $upgraded->port ],
	'pg_upgrade');
chdir '/';
$node = $upgraded;
$node->start;
is(totals('works', 10), '6 13 21 24 27', 'windows last through it');

done_testing();
