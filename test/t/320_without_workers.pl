# What works on a standby, and on a server that does not preload the library.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $primary = Eql::Node->launch('primary', allows_streaming => 1);
$primary->sql(<<'SQL');
CREATE TABLE limits AS SELECT 'A' AS tag_id, 5 AS high;
SELECT eql_register('hot', 'create variable double most = 90; SELECT value FROM Point WHERE value > most');
INSERT INTO eql.point (tag_id, value) VALUES ('A', 95);
SELECT eql_sync();
SQL

sub check_reading
{
	my ($node, $where) = @_;

	is( $node->sql(<<'SQL'), "95\nhot|stopped\n14\n90\n0", "$where: results and views");
SELECT value FROM hot;
SELECT name, status FROM eql.rules;
SELECT count(*) FROM eql.streams;
SELECT value FROM eql.variables;
SELECT count(pid) FROM eql.workers;
SQL
	is( $node->sql(<<'SQL'), qq{{"high": 5, "most": 90}\n} x 2 . "91\nt", "$where: trials");
\set rule 'SELECT l.high AS high, most FROM Point AS p JOIN TABLE limits AS l ON l.tag_id = p.tag_id'
SELECT data FROM eql_test(:'rule', '[{"at": 0, "stream": "Point", "event": {"tag_id": "A"}}]');
SELECT data FROM eql_backtest(:'rule', '{"Point": "SELECT tag_id, 0 AS ts FROM limits"}');
SELECT eql_eval('most + 1');
SELECT eql_explain(:'rule') LIKE '%limits%';
SQL
	return;
}

sub check_refusals
{
	my ($node, $where, $message) = @_;

	for my $call (
		"eql_register('r', 'SELECT value FROM Point')", "eql_pause('hot')",
		"eql_set('most', 1)", "eql_watch('SELECT value FROM Point')")
	{
		my (undef, undef, $error) = $node->psql('postgres', "SELECT $call");
		like($error, $message, "$where: $call is refused");
	}
	return;
}

$primary->backup('backup');
my $standby = Eql::Node->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->start;
check_reading($standby, 'standby');
is($standby->sql('SELECT value FROM eql.point'), 95, 'standby: retained events');
check_refusals($standby, 'standby', qr/cannot execute eql_\w+\(\) during recovery/);
$standby->stop;

$primary->append_conf('postgresql.conf', "shared_preload_libraries = ''");
$primary->restart;
check_reading($primary, 'not preloaded');
check_refusals($primary, 'not preloaded', qr/HINT: .*shared_preload_libraries.*restart/s);

done_testing();
