# Rules that read the rows of others, and rules spread over several workers.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('main', conf => 'eql.workers = 3');

# Consecutive rules go to different workers. The reader is registered before its writers.
$node->sql(<<'SQL');
SELECT eql_define('CREATE STREAM doubled (value double); CREATE STREAM mixed (value double)');
SELECT eql_register('reader', 'SELECT value, ts FROM mixed');
SELECT eql_register('first_step', 'INSERT INTO doubled SELECT 2 * value AS value FROM Point');
SELECT eql_register('second_step', 'INSERT INTO mixed SELECT value + 1 AS value FROM doubled');
SELECT eql_register('direct', 'INSERT INTO mixed SELECT -value AS value FROM Point');
SELECT eql_register('plain', 'SELECT value FROM Point');
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''not today''; END';
SQL

sub taken
{
	return $node->synced(
		q{WITH rows AS (DELETE FROM reader RETURNING *) SELECT string_agg(value::text, ' ' ORDER BY seq) FROM rows});
}

$node->sql('BEGIN; INSERT INTO eql.point (value) VALUES (1), (2); INSERT INTO mixed VALUES (0); COMMIT');
$node->points('A', 3);
is($node->synced('SELECT count(pid), min(rules) FROM eql.workers'), '3|1', 'three workers share the rules');
is($node->sql('SELECT bool_and(rules = (SELECT count(*) FROM eql.rules r WHERE r.worker = w.worker)) FROM eql.workers w'),
	't', 'eql.rules says which runs which');
is($node->sql('SELECT array_agg(DISTINCT ts) = (SELECT array_agg(DISTINCT ts) FROM eql.point) FROM reader WHERE emitted_at = ts'),
	't', 'a row arrives at the instant at which it was emitted');
is(taken(), '0 3 5 -1 -2 7 -3', 'after the transaction of that instant, and writer by writer');
is($node->sql(q{SELECT count(*), (SELECT events FROM eql.streams WHERE name = 'mixed') FROM mixed}),
	'7|7', 'such events are retained and counted');

$node->sql('CREATE TRIGGER broken BEFORE INSERT ON first_step EXECUTE FUNCTION refuse()');
$node->points('A', $_) for 4, 5;
like($node->error_of('SELECT eql_sync()'), qr/rule "first_step" has failed/, 'a writer fails');
is($node->sql('SELECT count(*) FROM reader'), 0, 'its readers wait for it');
$node->sql(q{SELECT eql_register('newcomer', 'SELECT value FROM Point')});
$node->points('A', 6);
ok($node->eventually('count(*) = 1 FROM newcomer'), 'other rules do not, nor do new ones');
$node->crash;
$node->sql('DROP TRIGGER broken ON first_step');
is(taken(), '9 -4 11 -5 13 -6', 'and the backlog changes nothing in their order');

for my $workers (2, 1, 3)
{
	$node->configure('eql.enabled' => 'off');
	$node->eventually('count(pid) = 0 FROM eql.workers');
	$node->sql("SELECT eql_register('born_$workers', 'SELECT value FROM Point')");
	$node->points('A', 10);
	$node->sql("ALTER SYSTEM SET eql.workers = $workers; ALTER SYSTEM RESET eql.enabled");
	$node->restart;
	is(taken(), '21 -10', "the rules move to $workers workers");
	is($node->sql("SELECT count(*) FROM born_$workers"), 1, 'with one that none had started');
	$node->sql("SELECT eql_unregister('born_$workers')");
	$node->synced('');
}
is($node->sql('SELECT (SELECT count(*) FROM plain), (SELECT count(*) FROM born_2)'), '9|1', 'no row is doubled');

# Nothing but the clock drives this chain, across two workers.
$node->sql(<<'SQL');
SELECT eql_register('delay', 'INSERT INTO mixed SELECT a.value AS value FROM pattern [every a=Test -> timer:interval(200 msec)]');
SELECT eql_register('echo', 'SELECT a.value AS value FROM pattern [every a=mixed -> timer:interval(200 msec)]');
INSERT INTO eql.test (value) VALUES (77);
SQL
ok($node->eventually('count(*) = 1 FROM echo'), 'timers fire along a chain');
is($node->sql('SELECT emitted_at - (SELECT ts FROM eql.test) FROM echo'), '00:00:00.4', 'at their times');
taken();

# The chain turns round within one transaction.
$node->sql(<<'SQL');
BEGIN;
INSERT INTO eql.point (value) VALUES (1);
SELECT eql_unregister('first_step'), eql_unregister('direct');
SELECT eql_register('backwards', 'INSERT INTO Point SELECT value FROM mixed');
INSERT INTO doubled VALUES (50);
COMMIT;
SQL
is(taken(), '51 3 -1', 'writers and readers may change places');
is($node->sql('SELECT value FROM plain ORDER BY seq DESC LIMIT 1'), -1, 'and a rule may write Point');

$node->sql(<<'SQL');
SELECT eql_register('own', $$
	CREATE STREAM middle (value double);
	INSERT INTO middle SELECT value FROM Test;
	INSERT INTO counted SELECT count() AS n FROM middle $$);
INSERT INTO eql.test (value) VALUES (1);
SQL
$node->synced('');
$node->crash;
$node->sql('INSERT INTO middle VALUES (2)');
is($node->synced('SELECT n FROM own_counted ORDER BY seq'), "1\n2", 'a rule gets its own rows once');

# With a chain, the rule that knows all tags runs in other passes than the rules that inherit them.
$node->sql(<<'SQL');
SELECT eql_unregister('backwards');
SELECT eql_register('resumed', $$ SELECT tag('REF') AS ref FROM Point WHERE tag_id = 'T' $$);
SELECT eql_register('replaced', $$ SELECT 0.0 AS ref FROM Point WHERE tag_id = 'T' $$);
SELECT eql_pause('resumed');
SELECT eql_sync();
BEGIN;
INSERT INTO middle VALUES (0);
INSERT INTO eql.point (tag_id, value) VALUES ('REF', 1);
COMMIT;
BEGIN;
INSERT INTO eql.point (tag_id, value) VALUES ('REF', 2);
SELECT eql_resume('resumed');
SELECT eql_register('replaced', $$ SELECT tag('REF') AS ref FROM Point WHERE tag_id = 'T' $$, replace => true);
INSERT INTO eql.point (tag_id, value) VALUES ('T', 0), ('REF', 3);
COMMIT;
SQL
is($node->synced('SELECT a.ref, b.ref FROM resumed AS a, replaced AS b'), '2|2', 'tag() is as of the resumption or replacement');

$node->sql(<<'SQL');
CREATE FUNCTION resume_with(rule text, ref float8) RETURNS void LANGUAGE sql AS $$
	INSERT INTO eql.point (tag_id, value) VALUES ('REF', ref);
	SELECT eql_resume(rule);
	INSERT INTO eql.point (tag_id) VALUES ('U') $$;
SELECT eql_register(name, $$ SELECT tag('REF') AS ref FROM Point WHERE tag_id = 'U' $$), eql_pause(name)
FROM unnest('{early, late, twice}'::text[]) AS name;
SELECT eql_sync();
INSERT INTO middle VALUES (0);
SELECT resume_with('early', 4), resume_with('late', 5);
INSERT INTO middle VALUES (0);
SELECT resume_with('twice', 6), eql_pause('twice'), resume_with('twice', 7);
SQL
is($node->synced(join ' UNION ALL ', map { "SELECT array_agg(ref ORDER BY seq) FROM $_" } qw(early late twice)),
	"{4,5,6,7}\n{5,6,7}\n{6,7}", '... at each of several in one transaction');

is($node->sql('SELECT count(*) FROM eql.os_performance'), 0, 'the host is not sampled for nobody');
$node->sql(q{SELECT eql_register('load', 'SELECT * FROM OSPerformance')});
ok( $node->eventually(
		q{bool_and(host <> '' AND cpu BETWEEN 0 AND 100 AND memory BETWEEN 0 AND 100 AND disk BETWEEN 0 AND 100) FROM load}),
	'it is for a rule');

done_testing();
