# eql_watch shows rows while it runs, and leaves nothing behind.
use strict;
use warnings;
use Eql::Node;
use IPC::Run;
use Test::More;

my $node = Eql::Node->launch('watch');
$node->sql(<<'SQL');
CREATE ROLE watcher LOGIN;
GRANT SELECT ON eql.point TO watcher;
INSERT INTO eql.point (tag_id, value) VALUES ('earlier', 99);
SQL

my ($output, $notices);

sub start_watch
{
	my ($arguments) = @_;
	($output, $notices) = ('', '');
	my $psql = IPC::Run::start(
		[
			'psql', '-XAt', '-U', 'watcher', '-d', $node->connstr('postgres'),
			'-c', "SELECT data FROM eql_watch($arguments)"
		],
		\undef, \$output, \$notices, IPC::Run::timeout(60));
	$node->poll_query_until('postgres',
		q{SELECT wait_event = 'Extension' FROM pg_stat_activity WHERE usename = 'watcher'})
	  or die 'the watch did not start';
	return $psql;
}

my $psql = start_watch(q{'SELECT tag_id FROM Point WHERE value > 90', '1 hour'});
$node->sql(<<'SQL');
BEGIN;
INSERT INTO eql.point (tag_id, value) VALUES ('rolled back', 99);
ROLLBACK;
INSERT INTO eql.point (tag_id, value) VALUES ('cool', 1), ('live', 95);
SQL
$psql->pump until $notices =~ /\n/;
like($notices, qr/^NOTICE:  \S+ \S+ result \{"tag_id": "live"\}\n$/, 'a match shows at once');
is($node->sql('SELECT count(*) FROM eql.rules'), 0, 'no rule is registered');
$node->sql('REVOKE SELECT ON eql.point FROM watcher');
$psql->finish;
like($notices, qr/permission denied for stream "Point"/, 'a REVOKE ends the watch');
$node->sql('GRANT SELECT ON eql.point TO watcher');

$psql = start_watch(
	q{'SELECT a.tag_id AS tag FROM pattern [every a=Point -> timer:interval(50 msec)]', '1 hour'});
$node->sql(q{INSERT INTO eql.point (tag_id) VALUES ('timed')});
$psql->pump until $notices =~ /timed/;
$node->sql(q{SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE usename = 'watcher'});
$psql->finish;
like($notices, qr/"timed".*canceling statement/s, 'timers fire, and a watch can be cancelled');

$node->sql(q{SELECT eql_define('create variable int n = 1;')});
$node->sql('GRANT EXECUTE ON FUNCTION eql_register TO watcher');
$psql = start_watch(q{$$SELECT tag('earlier') + n AS sum FROM Point$$, '1 hour'});
$node->sql(q{SELECT eql_set('n', 2); INSERT INTO eql.point (tag_id) VALUES ('later')});
$psql->pump until $notices =~ /\n/;
like($notices, qr/\{"sum": 101\}/, 'it knows earlier tags, and new values of variables');
$node->sql(q{SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE usename = 'watcher'});
$psql->finish;

is( $node->sql(
		q{SELECT count(*) FROM eql_watch('SELECT 1 AS one FROM pattern [every timer:interval(100 msec)]', '350 ms')}
	),
	3,
	'it ends after its duration, and returns its rows');

done_testing();
