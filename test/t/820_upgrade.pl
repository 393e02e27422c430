# ALTER EXTENSION UPDATE from each version that can be installed, with rules in mid-window. It ends
# with the stage's rehearsal version, so the newest is upgraded too. A release extends this by
# keeping its install script as sql/eql--VERSION.sql.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('upgrade');

# The extension's members with their definitions, rights and comments.
my $DEFINITIONS = q{
	SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::text),
		(SELECT pg_get_functiondef(oid) || coalesce(proacl::text, '') FROM pg_proc WHERE oid = objid AND prokind <> 'a'),
		(SELECT concat(pg_get_viewdef(oid), relacl) FROM pg_class WHERE oid = objid),
		ARRAY(SELECT (attname, atttypid::regtype, attnotnull)::text FROM pg_attribute
			WHERE attrelid = objid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
		ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = objid ORDER BY 1),
		ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = objid ORDER BY 1),
		ARRAY(SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = objid AND NOT tgisinternal ORDER BY 1)
	FROM pg_depend WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'eql')
	ORDER BY 1};

my $RULES = q{
	SELECT eql_register('total', 'SELECT sum(value) AS total FROM Point.win:length(3)');
	SELECT eql_register('pattern', $$ SELECT a.value AS low, b.value AS high
		FROM pattern [every a = Point(value = 1) -> b = Point(value = 8)] $$);
	SELECT eql_register('sequence', $$ INSERT INTO Runs SELECT a.value AS low, c.value AS high
		FROM every a=Point[value == 2], b=Point, c=Point; $$);
	SELECT eql_register('query', $$ query Q { inputs { Point() key tag_id retain 9; }
		find every Point as p select count() as n having n = 4 { send Full(n) to ""; } } $$);
	SELECT eql_alarm('high', 'SELECT tag_id, value FROM Point', key => 'tag_id', raise => 'value BETWEEN 2 AND 4')};

my $RESULTS = q{SELECT (SELECT array_agg(total ORDER BY seq) FROM total), (SELECT array_agg(low + high) FROM pattern),
	(SELECT array_agg(low + high) FROM sequence), (SELECT array_agg(n) FROM query),
	(SELECT array_agg(cleared_at IS NOT NULL) FROM eql.alarms)};

sub point { return "INSERT INTO eql.point (tag_id, value) VALUES ('A', $_[0]); SELECT eql_sync();" }

my $fresh = $node->sql($DEFINITIONS);
my @versions = split /\n/,
  $node->sql(q{SELECT version FROM pg_available_extension_versions WHERE name = 'eql' AND version <> 'rehearsal'});

for my $version (@versions)
{
	my $sql = sub { $node->safe_psql("from $version", @_) };
	$node->sql(qq{CREATE DATABASE "from $version"});
	$sql->("CREATE EXTENSION eql VERSION '$version'; $RULES;" . point(1) . point(2));

	$sql->('ALTER EXTENSION eql UPDATE');
	is($sql->($DEFINITIONS), $fresh, "an upgrade from $version equals a fresh installation");
	$sql->(q{ALTER EXTENSION eql UPDATE TO 'rehearsal'; SELECT eql.rehearsed();} . point(4));

	# A new library takes a restart.
	$node->restart;
	$sql->(point(8));
	is($sql->($RESULTS), '{1,3,7,14}|{9}|{10}|{4}|{t}', "rules begun under $version finish their matches");
}

done_testing();
