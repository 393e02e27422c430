# Rules that one transaction replaces warm up together, and end up as if each had done so alone.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('main');

# Each kind of rule has three tags, and is there twice: "together_N" and "alone_N".
$node->sql(<<'SQL');
SELECT eql_define('create variable int bonus = 1');
CREATE TABLE limits (tag_id text PRIMARY KEY, high float8);
INSERT INTO limits SELECT 'T' || n, n FROM generate_series(0, 2) n;
CREATE TABLE kinds (rule text, mode text, clock text);
INSERT INTO kinds VALUES
	($$ SELECT sum(value) + bonus AS x FROM Point.win:time(1 hour) WHERE tag_id = '%s' $$, 'append', 'arrival'),
	($$ SELECT sum(value) AS x FROM Point.win:time(30 sec) WHERE tag_id = '%s' $$, 'append', 'event'),
	($$ SELECT sum(value) AS x FROM Point.win:length(40) WHERE tag_id = '%s' $$, 'latest', 'arrival'),
	($$ SELECT count(*) + tag('%s') AS x FROM Point.win:length(70) $$, 'append', 'arrival'),
	($$ SELECT sum(p.value * l.high) AS x FROM Point.win:length(9) p JOIN TABLE limits l
		ON p.tag_id = l.tag_id WHERE p.tag_id = '%s' $$, 'append', 'arrival');
CREATE TABLE twins AS
SELECT row_number() OVER (ORDER BY tag, rule) AS n, tag, format(rule, 'T' || tag) AS rule, mode, clock
FROM kinds, generate_series(0, 2) tag;

CREATE FUNCTION start(prefix text, wanted bigint) RETURNS bigint LANGUAGE sql AS $$
	SELECT count(*) FROM twins, eql_register(prefix || n, rule, mode => mode, clock => clock, replace => true)
	WHERE n = wanted $$;
CREATE SEQUENCE counter;
CREATE FUNCTION send() RETURNS void LANGUAGE sql AS $$
	INSERT INTO eql.point (ts, tag_id, value)
	SELECT timestamptz '2020-01-06' + n * interval '1 s', 'T' || n % 3, n
	FROM (SELECT nextval('counter') AS n FROM generate_series(1, 20)) AS numbers $$;
SELECT eql_register('bystander', 'SELECT count(*) AS x FROM Point', mode => 'latest');
SQL

$node->sql("SELECT start('together_', n), start('alone_', n) FROM twins WHERE tag = $_; SELECT send()") for 0 .. 2;
$node->sql("SELECT start('together_', n) FROM twins");
$node->sql(join ';', map { "SELECT start('alone_', $_)" } 1 .. 15);
$node->sql('SELECT send()');

sub rows_of
{
	my ($name) = @_;
	return $node->synced("SELECT array_agg(x ORDER BY seq) FROM $name");
}

for my $n (1 .. 15)
{
	my $rows = rows_of("together_$n");
	ok($rows =~ /\d/ && $rows eq rows_of("alone_$n"), "rule $n");
}
is( $node->sql(q{SELECT count(DISTINCT (substring(name, '\d+'), events_in, rows_out)) FROM eql.rules WHERE name ~ '\d'}),
	15, 'their counters agree');
is($node->sql(q{SELECT x, events_in FROM bystander, eql.rules WHERE name = 'bystander'}),
	'80|80', 'another rule gets none of the old events');

$node->sql(<<'SQL');
BEGIN;
SELECT eql_register('late_' || n, $$ SELECT count(*) AS x FROM Point.win:time(1 hour) $$, warm => true)
FROM generate_series(1, 9) n;
SELECT eql_register('late_9', $$ SELECT -count(*) AS x FROM Point.win:time(1 hour) $$, replace => true);
INSERT INTO eql.point (tag_id) VALUES ('T0');
COMMIT;
SQL
is(rows_of('late_1') . rows_of('late_9'), '{81}{-81}', 'the same transaction may replace one again, and add events');

done_testing();
