# A rule that fails stops alone, says why, and loses nothing.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('main', conf => 'eql.max_rule_memory = 2MB');
my $sum = 'SELECT sum(value) FROM Point.win:length(2)';

$node->sql(<<"SQL");
SELECT eql_register('bystander', 'SELECT value FROM Point');
SELECT eql_register('victim', '$sum');
SELECT eql_register('diagnostics', 'SELECT level, code, summary FROM Log');
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''not today''; END';
CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); END';
SQL

sub status_of
{
	my ($rule) = @_;
	return $node->sql("SELECT status, error FROM eql.rules WHERE name = '$rule'");
}

sub fails
{
	my ($rule) = @_;
	return $node->eventually("status = 'failed' FROM eql.rules WHERE name = '$rule'");
}

# The rule's rows since the last call.
sub taken
{
	my ($rule) = @_;
	return $node->synced(
		"WITH rows AS (DELETE FROM $rule RETURNING *) SELECT string_agg(sum::text, ' ' ORDER BY seq) FROM rows");
}

sub break_with
{
	my ($function) = @_;
	return $node->synced("CREATE TRIGGER broken BEFORE INSERT ON victim EXECUTE FUNCTION $function()");
}

$node->points('A', 1);
is(taken('victim'), '1', 'the rule runs');

my $locker = $node->background_psql('postgres');
$locker->query_safe('BEGIN; LOCK victim');
$node->points('A', 2, 3);
ok(fails('victim'), 'a locked table stops its rule');
like($node->error_of(q{SELECT eql_sync('300 ms')}), qr/timed out waiting for rule "victim"/,
	'eql_sync() names it');
is($node->sql('SELECT count(*) FROM bystander'), 3, 'others go on');
is($node->sql(q{SELECT lag > '0' FROM eql.rules WHERE name = 'victim'}), 't', 'it shows a lag');
$locker->query_safe('COMMIT');
ok($node->eventually('count(*) = 2 FROM victim'), 'it catches up by itself');
is(taken('victim'), '3 5', 'with its window');
is(status_of('victim'), 'running|', 'and runs again');
is( $node->sql('SELECT level, code, summary FROM diagnostics ORDER BY seq'),
	qq{ERROR|RULE_FAILED|rule "victim" failed\nINFO|RULE_RECOVERED|rule "victim" is running again},
	'both are events of Log');

break_with('refuse');
$node->points('A', 4);
like($node->error_of('SELECT eql_sync()'), qr/rule "victim" has failed.*not today/s,
	'eql_sync() does not wait for a rule that needs repair');
$node->points('A', 5);
$node->crash;
like(status_of('victim'), qr/^failed\|.*not today/, 'the cause lasts through a crash');
$node->sql('DROP TRIGGER broken ON victim');
is(taken('victim'), '7 9', 'and so does the backlog');

break_with('refuse');
$node->points('A', 6);
fails('victim');
$node->sql(q{SELECT eql_pause('victim')});
$node->points('A', 100);
is($node->error_of('SELECT eql_sync()'), '', 'nobody waits for a failed rule that is paused');
$node->sql(q{DROP TRIGGER broken ON victim; SELECT eql_resume('victim')});
$node->points('A', 7);
is(taken('victim'), '11 13', 'it keeps what came before the pause');

break_with('refuse');
$node->points('A', 100, 200);
fails('victim');
$node->sql(q{BEGIN; DROP TRIGGER broken ON victim; SELECT eql_resume('victim', skip_backlog => true); COMMIT});
$node->points('A', 8);
is(taken('victim'), '15', 'skip_backlog keeps the window, and drops the backlog');

$node->sql('ALTER TABLE victim RENAME TO renamed');
$node->points('A', 9);
is(taken('renamed'), '17', 'a result table may be renamed');
$node->sql('DROP TABLE renamed');
$node->points('A', 10);
ok(fails('victim'), 'a dropped table stops its rule');
$node->sql(q{SELECT eql_resume('victim')});
is(taken('victim'), '19', 'eql_resume() makes it again');

$node->configure('eql.write_timeout' => '200ms');
break_with('hang');
$node->points('A', 11);
ok(fails('victim'), 'a trigger that hangs is cut short');
$node->configure('eql.write_timeout' => '10min');

# The worker crashes twice while it works for the rule.
for (1 .. 2)
{
	$node->sql(q{SELECT eql_resume('victim')}) if $_ == 1;
	$node->eventually(q{count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'});
	$node->crash_process($node->worker_pid, 'ABRT');
}
ok($node->eventually(q{error ~ 'crashed the server twice' FROM eql.rules WHERE name = 'victim'}),
	'a rule that crashes the server twice starts as failed');
$node->restart;
like($node->error_of('SELECT eql_sync()'), qr/crashed the server twice/, 'and stays so');
$node->sql(q{DROP TRIGGER broken ON victim; SELECT eql_resume('victim')});
is(taken('victim'), '21', 'until it is resumed');
is($node->sql('SELECT count(*), count(DISTINCT seq) FROM bystander'), '14|14',
	'the other rule has missed nothing');

for my $damage ([ 'state', 3, 12, '23' ], [ 'head', 1, 13, '25' ])
{
	my ($what, $section, $value, $expected) = @$damage;
	my $lineage = $node->sql(q{SELECT lineage FROM eql.rule_catalog WHERE name = 'victim'});
	my $whose = $what eq 'head' ? "key2 = $lineage" : "key2 IN (SELECT max(key2) FROM eql.store_0 WHERE key1 = 3)";
	$node->sql(q{SELECT eql_resume('victim')});    # saves it
	$node->synced('');
	$node->configure('eql.enabled' => 'off');
	$node->eventually('count(pid) = 0 FROM eql.workers');
	$node->sql("UPDATE eql.store_0 SET data = set_byte(data, 20, get_byte(data, 20) # 1) WHERE key1 = $section AND $whose");
	$node->points('A', $value);
	$node->configure('eql.enabled' => 'on');
	ok($node->eventually(q{error ~ 'damaged' FROM eql.rules WHERE name = 'victim'}), "a damaged $what is noticed");
	$node->sql(q{SELECT eql_resume('victim')});
	is(taken('victim'), $expected, 'eql_resume() refills the window from the retained events');
}

$node->sql(<<'SQL');
SELECT eql_unregister('bystander'), eql_unregister('victim');
SELECT eql_register('greedy', 'SELECT sum(value) FROM Point.win:time(1 hour) HAVING count(*) % 200000 = 0');
INSERT INTO eql.point (value) SELECT i % 2 FROM generate_series(1, 600000) AS i;
SQL
ok(fails('greedy'), 'a rule that passes eql.max_rule_memory stops');
like(status_of('greedy'), qr/memory/, 'and says so');
$node->configure('eql.max_rule_memory' => '64MB');
$node->eventually(q{status = 'running' FROM eql.rules WHERE name = 'greedy'});
is(taken('greedy'), '100000 200000 300000', 'it catches up once the limit is raised');

$node->configure('eql.max_rule_memory' => '2MB');
fails('greedy');
$node->points('A', 1000, 2000);
$node->sql(qq{SELECT eql_register('greedy', '$sum', replace => true)});
$node->points('A', 3000);
is(taken('greedy'), '1000 3000 5000', 'a new version takes over the backlog of one that has failed');

$node->configure('eql.rule_timeout' => '1h');
$node->sql(<<'SQL');
SELECT eql_register('explosive', $$
	query Explosive {
		inputs { OEE() retain 2000; }
		find OEE as a -> OEE as b -> OEE as c -> OEE as d where a.oee + b.oee + c.oee + d.oee < 0.0 { log "no"; }
	} $$);
SELECT eql_register('modest', 'SELECT oee FROM OEE');
SELECT eql_sync();
INSERT INTO eql.oee (oee) SELECT generate_series(1, 2000);
SQL
$node->eventually(q{now() - xact_start > '300 ms' FROM pg_stat_activity WHERE backend_type = 'eql worker'});
$node->sql('SELECT pg_cancel_backend(pid) FROM eql.workers');
ok($node->eventually('count(*) = 2000 FROM modest'), 'a search that explodes can be canceled');
is(status_of('explosive'), 'failed|rule was canceled', 'which stops that rule alone');
$node->configure('eql.rule_timeout' => '200ms');
ok($node->eventually(q{error ~ 'eql.rule_timeout' FROM eql.rules WHERE name = 'explosive'}), 'so does eql.rule_timeout');
$node->sql(q{SELECT eql_resume('explosive', skip_backlog => true)});
is($node->synced(q{SELECT status FROM eql.rules WHERE name = 'explosive'}), 'running', 'it can skip what it cannot take');
$node->configure('eql.rule_timeout' => '10s');

$node->sql(<<'SQL');
CREATE ROLE engineer;
GRANT CREATE ON SCHEMA public TO engineer;
GRANT EXECUTE ON FUNCTION eql_register TO engineer;
GRANT SELECT ON eql.test TO engineer;
SET ROLE engineer;
SELECT eql_register('theirs', 'SELECT sum(value) FROM Test');
SQL
$node->synced('REVOKE SELECT ON eql.test FROM engineer; INSERT INTO eql.test (value) VALUES (1)');
like($node->error_of('SELECT eql_sync()'), qr/"theirs" has failed.*permission denied/s, 'REVOKE stops a rule');
is($node->sql('SELECT count(*) FROM theirs'), 0, 'before it has shown anything');
$node->sql(q{SELECT eql_unregister('theirs')});
is($node->synced('SELECT count(*) FROM eql.rule_catalog WHERE ended'), 0, 'a failed rule can be unregistered');

$node->configure('eql.enabled' => 'off');
$node->eventually('count(pid) = 0 FROM eql.workers');
$node->sql('UPDATE eql.store_0 SET subject = subject + 1 WHERE key1 = 2; UPDATE eql.store_1 SET subject = subject + 1 WHERE key1 = 2');
my $offset = -s $node->logfile;
$node->configure('eql.enabled' => 'on');
ok($node->wait_for_log(qr/record of how far the eql rules have run is damaged/, $offset), 'damaged progress is not trusted');
$node->configure('eql.enabled' => 'off');
$node->sql('TRUNCATE eql.activation, eql.store_0, eql.store_1; ALTER SYSTEM RESET eql.enabled');
$node->restart;
$node->sql('SELECT eql_start()');
$node->points('A', 4000);
is(taken('greedy'), '4000', 'the rules can be started over');

# Each takes the locks of a table and its indexes, and the server has room for about a thousand.
$node->sql("ALTER SYSTEM SET max_locks_per_transaction = 16");
$node->restart;
$node->sql(<<'SQL');
DO $$
BEGIN
	FOR i IN 1..1200 LOOP
		PERFORM eql_register('many_' || i, 'SELECT value FROM Test');
		COMMIT;
	END LOOP;
END
$$;
INSERT INTO eql.test (value) VALUES (1);
SQL
is($node->synced(q{SELECT sum(rows_out) FROM eql.rules WHERE name ~ 'many'}), 1200, 'many rules may emit at once');
unlike(PostgreSQL::Test::Utils::slurp_file($node->logfile), qr/out of shared memory/, 'without running out of locks');

done_testing();
