# Concurrent producers and rules of all three languages, under faults. Whatever happens, the rules
# must give the rows that eql_test() gives for the events that committed.
package Eql::Faults;

use strict;
use warnings;
use IPC::Run ();
use PostgreSQL::Test::Utils ();
use Test::More;
use Time::HiRes ();

my %rules = (
	filter => 'SELECT tag_id, value FROM Point WHERE value % 7 = 0',
	sliding => 'SELECT tag_id, count(*) AS n, max(value) AS top FROM Point.win:time(300 msec) GROUP BY tag_id',
	batch => 'SELECT count(*) AS n, sum(value) AS total FROM Point.win:length_batch(50)',
	absence => 'SELECT a.value AS value FROM pattern [every a=Point -> '
	  . '(timer:interval(40 msec) and not Point(tag_id = a.tag_id))]',
	sequence => 'INSERT INTO pairs SELECT a.value AS x, b.value AS y '
	  . q{FROM EVERY a=Point[tag_id == 'T1'] -> b=Point[tag_id == 'T2']},
	search => 'query Jump { inputs { Point() key tag_id retain 3; } '
	  . 'find Point as a -> Point as b where b.value > a.value + 20.0 { log a.value.toString(); } }',
	writer => q{INSERT INTO Test SELECT tag_id AS name, value FROM Point WHERE tag_id = 'T3'});

my $reader = 'SELECT sum(value) AS total FROM Test.win:length(5)';

# Each event has a number of its own, and a row in "sent" that shares its fate.
my $script = <<'SQL';
\set size random(1, 5)
\set fate random(1, 20)
BEGIN;
SELECT send(:size);
SAVEPOINT s;
SELECT send(2);
\if :fate <= 5
ROLLBACK TO s;
\endif
\if :fate = 20
ROLLBACK;
\else
COMMIT;
\endif
SQL

sub new
{
	my ($class, $node) = @_;
	my $self = bless { node => $node, script => PostgreSQL::Test::Utils::tempdir() . '/send.sql' }, $class;
	PostgreSQL::Test::Utils::append_to_file($self->{script}, $script);
	$node->sql(<<'SQL');
CREATE TABLE sent (id bigserial);
CREATE FUNCTION send(n int) RETURNS void LANGUAGE sql AS $$
	WITH ids AS (INSERT INTO sent SELECT FROM generate_series(1, n) RETURNING id)
	INSERT INTO eql.point (tag_id, value) SELECT 'T' || (random() * 9)::int, id FROM ids $$;
SQL
	$node->sql("SELECT eql_register('$_', \$\$ $rules{$_} \$\$)") for sort keys %rules;
	$node->sql("SELECT eql_register('reader', '$reader')");
	return $self;
}

sub start_producers
{
	my ($self) = @_;
	my $output;
	$self->{producers} = IPC::Run::start(
		[ 'pgbench', '-n', '-c3', '-R150', '-T600', '-f', $self->{script}, $self->{node}->connstr('postgres') ],
		'>', \$output, '2>&1');
	return;
}

sub stop_producers
{
	my ($self) = @_;
	$self->{producers}->kill_kill(grace => 5);
	return;
}

# The process of a random worker or producer, or '' if there is none just now.
sub _victim
{
	my ($self, $condition) = @_;
	return $self->{node}->sql("SELECT pid FROM pg_stat_activity WHERE $condition ORDER BY random() LIMIT 1");
}

# A rule is saved when it is resumed, so that faults also meet saves and the loading that follows.
sub _force_save
{
	my ($self) = @_;
	my @names = sort keys %rules;
	$self->{node}->sql("SELECT eql_resume('$names[ rand @names ]')");
	return;
}

# Runs the producers through so many faults, at random moments.
sub strike
{
	my ($self, $count) = @_;
	my $node = $self->{node};
	my ($worker, $producer) = (q{backend_type = 'eql worker'}, q{application_name = 'pgbench'});
	my @faults = (
		sub { kill 'TERM', $self->_victim($worker) || return },
		sub { $node->crash_process($self->_victim($worker) || return) },
		sub { kill 'TERM', $self->_victim($producer) || return },
		sub { $node->crash_process($self->_victim($producer) || return) },
		sub { $node->crash });

	for my $i (1 .. $count)
	{
		$self->start_producers;

		# Often too short for the workers to have recovered from the last fault.
		Time::HiRes::sleep(rand()**2 * 0.5);
		$self->_force_save if rand() < 0.5;
		$faults[ $i % @faults ]->();
		$self->stop_producers;
	}
	return;
}

# Compares a rule's rows, up to the last event, with those of an undisturbed run.
sub _compare
{
	my ($self, $name, $text, $stream, $view) = @_;
	my $counts = $self->{node}->sql(<<"SQL");
WITH steps AS (
	SELECT jsonb_agg(jsonb_build_object('at', ts, 'stream', '$stream', 'event', to_jsonb(e) - 'ts')) AS steps,
		max(ts) AS last
	FROM $view AS e),
expected AS (SELECT emitted_at, data FROM steps, eql_test(\$\$ $text \$\$, steps)),
actual AS (SELECT emitted_at, to_jsonb(r) - 'seq' - 'emitted_at' FROM "$name" AS r, steps WHERE emitted_at <= last)
SELECT (SELECT count(*) > 0 FROM expected),
	(SELECT count(*) FROM (TABLE expected EXCEPT ALL TABLE actual) AS lost),
	(SELECT count(*) FROM (TABLE actual EXCEPT ALL TABLE expected) AS extra)
SQL
	return is($counts, 't|0|0', "$name: no row lost, none doubled");
}

sub verify
{
	my ($self, $node) = @_;
	$node = $self->{node} = $node // $self->{node};
	$node->eventually(q{count(*) = 0 FROM pg_stat_activity WHERE application_name = 'pgbench'});
	$node->sql(q{SELECT send(100); SELECT eql_sync('10 min')});
	is( $node->sql(
			'SELECT (SELECT array_agg(id ORDER BY id) FROM sent) = (SELECT array_agg(value::bigint ORDER BY value) FROM eql.point)'),
		't', 'the events are those that committed');
	is($node->sql('SELECT (SELECT array_agg(value ORDER BY seq) FROM writer) = (SELECT array_agg(value) FROM eql.test)'),
		't', 'each row of the writer is one event');
	$self->_compare($_, $rules{$_}, 'Point', 'eql.point') for sort keys %rules;
	$self->_compare('reader', $reader, 'Test', 'eql.test');
	return;
}

1;
