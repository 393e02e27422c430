# Rows are written exactly once, and windows, partial matches and timers survive.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('main');

$node->sql(<<'SQL');
SELECT eql_register('total', $$ SELECT sum(value) FROM Point.win:length(3) WHERE tag_id = 'W' $$);
SELECT eql_register('steps', $$
	CREATE STREAM door (state string);
	INSERT INTO opened SELECT a.state AS before, b.state AS after
	FROM EVERY a=door[state == 'shut'], b=door[state == 'open'] $$);
SELECT eql_register('rising', $$
	query Rising {
		inputs { Point(tag_id = "F") key tag_id retain 10; }
		find Point as a -> Point as b where b.value > 2.0 * a.value {
			log a.value.toString() + " " + b.value.toString();
		}
	} $$);
SQL

my $totals = q{SELECT string_agg(sum::text, ' ' ORDER BY seq) FROM total};
my %mishaps = (
	'1 terminated worker' => sub { $node->sql('SELECT pg_terminate_backend(' . $node->worker_pid . ', 10000)') },
	'2 killed worker' => sub { $node->crash_process($node->worker_pid) },
	'3 immediate stop' => sub { $node->crash },
	'4 restart' => sub { $node->restart });

$node->points('W', 1, 2);
my @expected = (1, 3);
my $value = 2;
for my $mishap (sort keys %mishaps)
{
	$node->synced('');
	$node->points('W', ++$value);
	$mishaps{$mishap}->();
	$node->points('W', ++$value);
	push @expected, 3 * ($value - 2), 3 * ($value - 1);
	is($node->synced($totals), "@expected", 'a window lasts through: ' . substr($mishap, 2));
}
is($node->sql(q{SELECT events_in, rows_out FROM eql.rules WHERE name = 'total'}),
	'10|10', 'so do the counters');

$node->sql(q{INSERT INTO door VALUES ('shut')});
$node->points('F', 10, 15);
$node->points('LIMIT', 42);
$node->synced('');
$node->crash;
$node->sql(q{INSERT INTO door VALUES ('open')});
$node->points('F', 21);
is($node->synced('SELECT before, after FROM steps'), 'shut|open', 'a half-matched sequence survives');
like($node->sql('SELECT message FROM rising'), qr/^10\S* 21\S*$/, 'and so does a find query');

$node->sql(q{SELECT eql_register('known', $$ SELECT tag('LIMIT') AS top FROM Test $$)});
$node->sql(q{INSERT INTO eql.test (name) VALUES ('x')});
is($node->synced('SELECT top FROM known'), 42, 'tag() knows a value from before a crash');

# Workers come back by themselves: nothing below sends an event or calls eql_sync() after the crash.
$node->sql(<<'SQL');
SELECT eql_register('silent', $$
	SELECT a.value AS value FROM pattern [every a=Point(tag_id = 'S')
		-> (timer:interval(1 sec) and not Point(tag_id = 'S'))] $$);
SQL
$node->points('S', 1);
$node->crash;
ok($node->eventually('count(*) > 0 FROM silent'), 'a timer that was set before a crash fires');
$node->crash;
is( $node->synced(
		q{SELECT value, emitted_at - (SELECT ts FROM eql.point WHERE tag_id = 'S') FROM silent}),
	'1|00:00:01',
	'once, and at its time');

# Events 100 ms apart on the journal's clock, read by a worker that is held up for much longer.
my $worker = $node->worker_pid;
$node->eventually(qq{wait_event = 'Extension' FROM pg_stat_activity WHERE pid = $worker});
kill 'STOP', $worker;
$node->sql(<<'SQL');
DO $$
BEGIN
	FOR i IN 2..16 LOOP
		INSERT INTO eql.point (tag_id, value) VALUES ('S', i);
		COMMIT;
		PERFORM pg_sleep(0.1);
	END LOOP;
END
$$
SQL
kill 'CONT', $worker;
ok($node->eventually('count(*) > 0 FROM silent WHERE value = 16'), 'the real silence is noticed');
is( $node->sql('SELECT string_agg(value::text, \' \' ORDER BY seq) FROM silent'),
	$node->sql(<<'SQL'), 'a worker that was held up raises no false absence');
SELECT string_agg(value::text, ' ' ORDER BY ts)
FROM (SELECT *, lead(ts) OVER (ORDER BY ts) - ts AS gap FROM eql.point WHERE tag_id = 'S') AS p
WHERE gap IS NULL OR gap >= '1 s'
SQL

$node->sql(<<'SQL');
SELECT eql_register('tests', 'SELECT name FROM Test');
BEGIN; INSERT INTO eql.test (name) VALUES ('prepared'); PREPARE TRANSACTION 'p';
SQL
$node->crash;
is($node->synced('SELECT count(*) FROM tests'), 0, 'a prepared transaction does not count yet');
$node->sql(q{COMMIT PREPARED 'p'});
$node->crash;
is($node->synced('SELECT name FROM tests'), 'prepared', 'it counts once when it is committed');

$node->sql(q{SELECT eql_pause('tests'); INSERT INTO eql.test (name) VALUES ('unseen')});
$node->crash;
$node->sql(q{INSERT INTO eql.test (name) VALUES ('unseen')});
$node->sql(q{SELECT eql_resume('tests'); INSERT INTO eql.test (name) VALUES ('resumed')});
$node->sql(q{SELECT eql_unregister('tests'); INSERT INTO eql.test (name) VALUES ('unseen')});
$node->synced('');
$node->crash;
is($node->synced('SELECT name FROM tests ORDER BY seq'),
	"prepared\nresumed", 'a pause and an end last through a crash');

# The worker commits between the chunks of one transaction, and is ended there.
$node->sql(<<'SQL');
SELECT eql_register('bulk', $$ SELECT value FROM Point WHERE tag_id = 'B' AND value % 1000 = 0 $$);
CREATE SEQUENCE strikes;
CREATE FUNCTION strike() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	PERFORM pg_sleep(0.03) WHERE NEW.value::int % 30000 = 0;
	PERFORM pg_terminate_backend(pg_backend_pid()) WHERE NEW.value = 500000 AND nextval('public.strikes') = 1;
	RETURN NEW;
END
$$;
CREATE TRIGGER strike BEFORE INSERT ON bulk FOR EACH ROW EXECUTE FUNCTION strike();
INSERT INTO eql.point (tag_id, value) SELECT 'B', generate_series(1, 600000);
SQL
is($node->synced('SELECT count(*), count(DISTINCT value), (SELECT last_value FROM strikes) > 1 FROM bulk'),
	'600|600|t', 'a huge transaction is taken up again where it was left');

done_testing();
