# Attachments, channels, lookups, assets and alarms through pg_dump and pg_restore.
use strict;
use warnings;
use Eql::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Eql::Node->launch('dump');
$node->sql(q{
	CREATE TABLE gone (value float8);
	SELECT eql_attach('gone', 'Point');
	CREATE TABLE raw_1 (host text, v float8);
	SELECT eql_attach('raw_1', 'Point', '{"tag_id": "host", "asset_id": "host", "value": "v"}', follow => 'raw%');
	DROP TABLE gone;
	SELECT eql_listen('points', 'Point');
	CREATE TABLE limits AS SELECT 'A' AS tag_id, 10 AS high;
	INSERT INTO eql.assets VALUES ('A', 'pump');
	SELECT eql_register('joined', 'SELECT p.value, l.high FROM Point AS p JOIN TABLE limits AS l ON l.tag_id = p.tag_id');
	SELECT eql_register('pumps', 'SELECT value FROM Point', category => 'pump');
	SELECT eql_register('totals', 'SELECT tag_id, count(*) FROM Point GROUP BY tag_id', mode => 'latest');
	SELECT eql_alarm('hot', 'SELECT tag_id, value FROM Point', key => 'tag_id', raise => 'value > 100');
	INSERT INTO raw_1 VALUES ('A', 101), ('B', 102), ('C', 103);
	SELECT eql_sync();
	SELECT eql_acknowledge(1, 'seen'), eql_shelve('hot', 'D', '1 hour')});

my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
$node->command_ok([ 'pg_dump', '-Fd', '-f', $dump, 'postgres' ], 'pg_dump');

for my $jobs (1, 3)
{
	my $database = "restored_$jobs";
	my $sql = sub { $node->safe_psql($database, shift) };

	$node->sql("CREATE DATABASE $database");
	$node->command_ok([ 'pg_restore', '--exit-on-error', "--jobs=$jobs", '-d', $database, $dump ], "pg_restore, $jobs jobs");
	is($sql->('SELECT count(*) FROM eql.point'), 0, 'restored rows are no events');
	is($sql->('SELECT source FROM eql.attachment_catalog'), 'raw_1', 'a dropped table is left out');

	$sql->(q{
		CREATE TABLE raw_2 (LIKE raw_1);
		INSERT INTO raw_2 VALUES ('A', 1), ('B', 104), ('D', 105);
		UPDATE limits SET high = 20;
		SELECT eql_sync();
		NOTIFY points, '{"tag_id": "A", "value": 2}';
		SELECT eql_sync()});
	is($sql->('SELECT value, high FROM joined ORDER BY seq'),
		"101|10\n1|10\n2|20", 'the attachment, its pattern, the channel and the lookup work');
	is($sql->('SELECT value FROM pumps ORDER BY seq'), "101\n1", 'so does the category');
	is($sql->('SELECT tag_id, count FROM totals ORDER BY 1'), "A|2\nB|1\nD|1", 'a latest table starts afresh');
	is($sql->('SELECT id, key, cleared_at IS NULL, note, shelved FROM eql.alarms ORDER BY id'),
		"1|A|f|seen|f\n2|B|t||f\n3|C|t||f\n4|D|t||t",
		'an active alarm clears and is not raised again, and the shelf is kept');
}

done_testing();
