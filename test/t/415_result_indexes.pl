# The indexes of a new result table are sound, at each level of WAL and through a crash.
use strict;
use warnings;
use Eql::Node;
use Test::More;

for my $level (qw(minimal logical))
{
	my $node = Eql::Node->launch($level, conf => "wal_level = $level\nmax_wal_senders = 0");

	# An event trigger puts a row in one of the tables before it has all its indexes.
	$node->sql(q{
		CREATE EXTENSION amcheck;
		CREATE FUNCTION fill() RETURNS event_trigger LANGUAGE plpgsql AS
			$$ BEGIN INSERT INTO filled (emitted_at) VALUES (now()); END $$;
		CREATE EVENT TRIGGER fill ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION fill();
		SELECT eql_register('filled', 'SELECT value FROM Point');
		DROP EVENT TRIGGER fill;
		SELECT eql_register('appended', 'SELECT tag_id, value FROM Point');
		SELECT eql_register('highest', 'SELECT tag_id, max(value) FROM Point WHERE value > 0 GROUP BY tag_id', mode => 'latest')});
	$node->crash;
	for my $value (1, 2)
	{
		$node->sql("INSERT INTO eql.point (tag_id, value) SELECT n, $value FROM generate_series(1, 2000) AS n");
		$node->sql('SELECT eql_sync()');
	}
	is($node->sql(q{SELECT (SELECT count(*) FROM filled), (SELECT count(*) FROM appended), sum(max) FROM highest}),
		'4001|4000|4000', "$level: the tables are written after a crash");
	$node->sql(q{INSERT INTO eql.point (tag_id) SELECT string_agg(md5(n::text), '') FROM generate_series(1, 1000) n});
	$node->sql('SELECT eql_sync()');
	is($node->sql('SELECT max(length(upper(tag_id))) FROM appended'), 32000, "$level: ... and so is their TOAST");
	is( $node->sql(q{
			SELECT count(bt_index_parent_check(indexrelid, heapallindexed => true))
			FROM pg_index JOIN pg_class ON indrelid IN (oid, reltoastrelid)
			WHERE relname IN ('filled', 'appended', 'highest')}),
		8, "$level: their indexes are whole");

	# An upsert leaves its lock on the new version of the row.
	is($node->sql(q{SELECT bool_and(xmax::text <> '0') FROM highest}), 't', 'subscribers see a changed row as an update')
	  if $level eq 'logical';
	$node->stop;
}

done_testing();
