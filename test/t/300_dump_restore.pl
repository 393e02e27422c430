# A dump keeps rules, pauses, streams, variables, attachments, alarms, results and grants, and a
# restore replays nothing.
use strict;
use warnings;
use Eql::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Eql::Node->launch('dump');
$node->sql(<<'SQL');
CREATE ROLE engineer;
CREATE ROLE reader;
CREATE SCHEMA "Plant 1" AUTHORIZATION engineer;
GRANT EXECUTE ON FUNCTION eql_register TO engineer;
GRANT SELECT, INSERT ON eql.point, eql.alarm TO engineer;
SET ROLE engineer;
SET search_path = "Plant 1", public;
SET timezone = 'Asia/Seoul';

CREATE TABLE limits (tag_id text, high float8);
INSERT INTO limits VALUES ('A', 50);
CREATE TABLE readings (door text, open boolean);
SELECT eql_define('create variable double most = 1; CREATE STREAM Doors (door string, open bool);');
SELECT eql_attach('readings', 'Doors');
SELECT eql_register('counted', 'SELECT count(*) AS n, most FROM Point.win:time(1 day)');
SELECT eql_register('opened', 'SELECT door FROM Doors WHERE open', retain => '1 year');
SELECT eql_register('over', 'SELECT p.value AS value FROM Point AS p
                             JOIN TABLE limits AS l ON l.tag_id = p.tag_id WHERE p.value > l.high');
SELECT eql_register('private', 'INSERT INTO Later SELECT door FROM Doors[open]');
SELECT eql_register('template', 'query Q { parameters { float least; }
    inputs { Point(value > least) retain 1; } find Point as p { send Hit(p.value) to ""; } }');
SELECT eql_instantiate('template', 'instance', '{"least": 60}');
SELECT eql_register('resting', 'SELECT value FROM Point');
SELECT eql_register('homeless', 'SELECT value FROM Point');
SELECT eql_pause('resting'), eql_pause('homeless');
SELECT eql_register('gone', 'SELECT value FROM Point');
SELECT eql_unregister('gone');
SELECT eql_alarm('hot', 'SELECT tag_id, value FROM Point', key => 'tag_id', raise => 'value > 55');
SELECT eql_set('most', 2);
SELECT eql_define('CREATE STREAM Later (other int)');
DROP TABLE homeless;
ALTER TABLE opened RENAME TO openings;
GRANT SELECT ON counted, doors TO reader;

INSERT INTO eql.point (tag_id, value) VALUES ('A', 70);
INSERT INTO readings VALUES ('north', true);
SELECT eql_sync();
SQL

my $catalog = <<'SQL';
SELECT name, owner, rule, results, mode, params, template, timezone, status = 'paused'
FROM eql.rules ORDER BY name;
SELECT name, ingest_table, owner, columns FROM eql.streams;
TABLE eql.variables;
SELECT has_function_privilege('engineer', 'eql_register'::regproc, 'EXECUTE'),
       has_function_privilege('reader', 'eql_register'::regproc, 'EXECUTE');
SELECT relname, relacl FROM pg_class WHERE relname IN ('point', 'doors', 'counted') ORDER BY 1;
SQL
my $results = <<'SQL';
SET search_path = "Plant 1";
SELECT ARRAY(SELECT (seq, n, most)::text FROM counted ORDER BY seq),
       ARRAY(SELECT door FROM openings ORDER BY seq), ARRAY(SELECT door FROM private ORDER BY seq),
       ARRAY(SELECT value FROM "over" ORDER BY seq), ARRAY(SELECT value FROM template ORDER BY seq),
       ARRAY(SELECT value FROM resting), ARRAY(SELECT (id, key)::text FROM eql.alarms ORDER BY id);
SQL

sub check_restored
{
	my ($database) = @_;
	my $sql = sub { return $node->safe_psql($database, @_) };

	is($sql->($catalog), $node->sql($catalog), "$database: the catalog is the same");
	is($sql->(q{SELECT count(*) FROM eql.rules WHERE status = 'running'}),
		0, "$database: nothing runs before the first event");
	is($sql->($results), $node->sql($results), "$database: the results are the same");
	$sql->(<<'SQL');
INSERT INTO eql.point (tag_id, value) VALUES ('A', 80), ('B', 56);
INSERT INTO "Plant 1".readings VALUES ('south', true);
SELECT eql_sync();
SQL
	is( $sql->($results),
		'{"(1,1,2)","(2,1,2)","(3,2,2)"}|{north,south}|{north,south}|{70,80}|{70,80}|{}|{"(1,A)","(2,B)"}',
		"$database: rules go on with empty windows and current variables, and raise nothing twice");
	is( $sql->(<<'SQL'), 'homeless|1|1', "$database: new rules and streams get new ids");
SET search_path = "Plant 1", public;
DO $$ BEGIN
	PERFORM eql_register('newer', 'CREATE STREAM Newest (n int); SELECT n FROM Newest');
	PERFORM eql_resume('homeless');
END $$;
INSERT INTO newest (n) VALUES (1);
INSERT INTO eql.point (value) VALUES (1);
DO $$ BEGIN PERFORM eql_sync(); END $$;
SELECT results[1], n, value FROM eql.rules, newer, homeless WHERE name = 'homeless';
SQL
	return;
}

my $directory = PostgreSQL::Test::Utils::tempdir;
$node->sql("CREATE DATABASE $_") for qw(plain parallel);

$node->command_ok([ 'pg_dump', '-f', "$directory/plain.sql", 'postgres' ], 'plain dump');
$node->command_ok([ 'psql', '-Xq', '-vON_ERROR_STOP=1', '-f', "$directory/plain.sql", 'plain' ],
	'plain restore');
check_restored('plain');

$node->command_ok([ 'pg_dump', '-Fd', '-j2', '-f', "$directory/parts", 'postgres' ], 'parallel dump');
$node->command_ok([ 'pg_restore', '-e', '-j3', '-d', 'parallel', "$directory/parts" ],
	'parallel restore');
check_restored('parallel');

my $stranger = Eql::Node->launch('stranger');
$stranger->command_ok(
	[ 'pg_restore', '-e', '--no-owner', '--no-acl', '-d', 'postgres', "$directory/parts" ],
	'restore where the roles do not exist');
$stranger->sql(q{INSERT INTO "Plant 1".readings VALUES ('south', true)});
is( $stranger->synced(<<'SQL'), 't|t|{north,south}', 'the rules run, for whoever restored them');
SELECT (SELECT bool_and(owner = current_user) FROM eql.rules),
       (SELECT bool_and(owner = current_user) FROM eql.variables),
       ARRAY(SELECT door FROM "Plant 1".openings ORDER BY seq)
SQL

$stranger->sql('CREATE ROLE engineer; CREATE DATABASE adopted');
$stranger->command_ok(
	[ 'pg_restore', '-e', '--no-owner', '--no-acl', '-d', 'adopted', "$directory/parts" ],
	'restore without owners where the role exists');
$stranger->safe_psql('adopted', <<'SQL');
REASSIGN OWNED BY engineer TO CURRENT_USER;
INSERT INTO "Plant 1".readings VALUES ('south', true);
SELECT eql_sync();
SQL
is($stranger->safe_psql('adopted', 'SELECT door FROM "Plant 1".openings ORDER BY seq'),
	"north\nsouth", 'REASSIGN OWNED takes the rules over');
$stranger->stop;

$node->safe_psql('parallel', <<'SQL');
SELECT eql_unregister('newer', drop_results => true);
SELECT eql_unregister('homeless', drop_results => true), eql_define('DROP STREAM Newest');
SQL
$node->command_ok([ 'pg_restore', '-e', '--clean', '-d', 'parallel', "$directory/parts" ],
	'restore over a running database');
is($node->safe_psql('parallel', $results), $node->sql($results), 'it has the results of the dump');

# Dropping the extension leaves the results, and it can be created again.
my (undef, undef, $error) = $node->psql('plain', 'DROP EXTENSION eql');
like($error, qr/view "Plant 1".doors depends on/, 'declared streams depend on the extension');
is( $node->safe_psql('plain', <<'SQL'), '4|1|2', 'a new extension starts afresh');
SET client_min_messages = warning;
DROP EXTENSION eql CASCADE;
CREATE SCHEMA elsewhere;
CREATE EXTENSION eql SCHEMA elsewhere;
DO $$ BEGIN PERFORM elsewhere.eql_register('again', 'SELECT value FROM Point'); END $$;
INSERT INTO "Plant 1".readings VALUES ('west', true);
INSERT INTO eql.point (value) VALUES (2);
DO $$ BEGIN PERFORM elsewhere.eql_sync(); END $$;
SELECT (SELECT count(*) FROM "Plant 1".counted), (SELECT count(*) FROM eql.rules), value FROM again;
SQL

# Default privileges do not reach the extension's own tables.
$node->sql('CREATE DATABASE generous');
is( $node->safe_psql('generous', <<'SQL'), 'assets', 'only the users\' table is given away');
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, reader;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO reader;
CREATE EXTENSION eql;
SELECT relname FROM pg_class
WHERE relnamespace = 'eql'::regnamespace AND CASE relkind
    WHEN 'r' THEN has_table_privilege('reader', oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER')
    WHEN 'S' THEN has_sequence_privilege('reader', oid, 'UPDATE, USAGE') END;
SQL

done_testing();
