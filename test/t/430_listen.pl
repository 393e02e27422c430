# NOTIFY as a way in.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('listen');
$node->sql(q{SELECT eql_register('seen', 'SELECT tag_id, value, ts FROM Point')});

# Runs the SQL and returns the events that it gave.
sub events_of
{
	my ($sql) = @_;
	$node->sql("TRUNCATE seen; $sql; SELECT eql_sync()");
	return $node->sql('SELECT tag_id, value, nullif(ts, emitted_at) FROM seen ORDER BY seq');
}

my $listeners = q{SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'eql listener'};

is(events_of(q{NOTIFY points, '{"value": 1}'}), '', 'no channel is open until asked for');
is(events_of(q{BEGIN; SELECT eql_listen('points', 'Point'); ROLLBACK; NOTIFY points, '{"value": 1}'}),
	'', 'nor after a rollback');
is(events_of(q{BEGIN; SELECT eql_listen('points', 'Point'); NOTIFY points, '{"value": 2}'; COMMIT}),
	'|2|', 'a channel is open from the commit of eql_listen()');

is( events_of(q{
		NOTIFY points, '{"TAG_ID": "A", "Value": "1.5", "ts": "2027-01-04T09:00:00+01:00", "more": 1}';
		NOTIFY points, '[{"tag_id": "B", "ts": 1799049600250}, {"tag_id": "온도"}]'}),
	"A|1.5|2027-01-04 08:00:00+00\nB||2027-01-04 08:00:00.25+00\n온도||",
	'any letter case, numbers as strings, both kinds of time, and arrays');

is( events_of(q{
		BEGIN;
		NOTIFY points, 'not json';
		NOTIFY points;
		NOTIFY points, '[{"value": 1}, {"value": "high"}]';
		NOTIFY points, '[1]';
		NOTIFY points, '{"nothing": "known"}';
		NOTIFY points, '{"value": 3}';
		COMMIT}),
	'|3|', 'the payload after bad ones is read');
is( $node->sql(q{SELECT data FROM eql.rejected WHERE source = 'points' ORDER BY id}),
	qq{"not json"\n""\n[{"value": 1}, {"value": "high"}]\n[1]\n{"nothing": "known"}},
	'the bad ones are rejected');
like($node->sql(q{SELECT reason FROM eql.rejected WHERE data @> '[{"value": 1}]'}), qr/value/, 'with the cause');

events_of(q{SELECT count(pg_notify('points', json_build_object('value', n)::text)) FROM generate_series(1, 20000) AS n});
is($node->sql('SELECT count(*), bool_and(value = n) FROM (SELECT value, row_number() OVER (ORDER BY seq) AS n FROM seen) AS s'),
	'20000|t', 'a burst comes whole and in order');

$node->sql(q{TRUNCATE seen; NOTIFY points, '{"value": 4}'});
$node->restart;
ok($node->poll_query_until('postgres', $listeners, '1'), 'the listener is back after a restart');
$node->sql(q{SELECT eql_sync(); NOTIFY points, '{"value": 5}'});
$node->poll_query_until('postgres', 'SELECT count(*) = 1 FROM eql.point WHERE value = 5 AND ts > pg_postmaster_start_time()')
  or die 'the event was not stored';
$node->stop('immediate');
$node->start;
$node->sql('SELECT eql_sync()');
is($node->sql('SELECT value FROM seen ORDER BY seq'), "4\n5", 'a stored event survives a stop and a crash, once');

$node->sql('ALTER DATABASE postgres SET exit_on_error = on');
$node->sql(q{SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE backend_type = 'eql listener'});
is(events_of(q{SELECT eql_sync(); NOTIFY points, '{"value": 6}'}), '|6|', 'a listener that was ended is replaced');
is(events_of(q{BEGIN; NOTIFY points, 'bad'; NOTIFY points, '{"value": 6}'; COMMIT}), '|6|',
	"the database's settings do not make a bad payload end it");

is( events_of(q{NOTIFY points, '{"value": 7}'; SELECT eql_unlisten('points'); NOTIFY points, '{"value": 8}'}),
	'|7|', 'eql_unlisten() closes the channel after what was sent before');
ok($node->poll_query_until('postgres', $listeners, '0'), 'the listener ends with the last channel');

$node->sql(q{CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0});
is( $node->safe_psql('latin', q{
		SET client_encoding = 'UTF8';
		BEGIN;
		CREATE EXTENSION eql;
		SELECT FROM eql_listen('größe', 'Point');
		COMMIT;
		SELECT FROM eql_sync();
		NOTIFY "größe", '{"tag_id": "Kühler"}';
		SELECT FROM eql_sync();
		SELECT tag_id FROM eql.point}) =~ s/^\s+//r,
	'Kühler', 'in a database that is not UTF-8');
is($node->psql('postgres', 'DROP DATABASE latin'), 0, 'whose listener does not block DROP DATABASE');

done_testing();
