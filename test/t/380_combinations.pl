# Each kind of rule under each way of running it. The ways that should not matter change no row,
# and neither do crashes or several workers.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $setup = <<'SQL';
SET client_min_messages = warning;
CREATE PROCEDURE send(tag text, asset text, value float8, second int) LANGUAGE sql AS $$
    INSERT INTO eql.point (tag_id, asset_id, value, ts)
    VALUES (tag, asset, value, timestamptz '2026-01-05' + second * interval '1 s')
$$;
INSERT INTO eql.assets VALUES ('M1', 'motor', NULL, '{"high": 10}'), ('M2', 'motor', NULL, '{"high": 20}');
CREATE TABLE limits AS SELECT 'T' AS tag_id, 10.0 AS high;
SELECT eql_define('create variable double most = 10; CREATE STREAM Later (asset_id string, value double)');
SELECT eql_register('feed', $$ INSERT INTO Later SELECT asset_id, value, ts FROM Point(tag_id = 'T') $$);

CREATE TABLE kinds (kind, category, rule) AS VALUES
    ('window', NULL, $$ SELECT sum(value) AS x FROM Point(tag_id = 'T').win:length(3) $$),
    ('variable', NULL, $$ SELECT sum(value) AS x FROM Point(tag_id = 'T').win:length(3) HAVING x > most $$),
    ('tag', NULL, $$ SELECT value + tag('REF') AS x FROM Point(tag_id = 'T') $$),
    ('lookup', NULL, $$ SELECT value + high AS x FROM Point AS p JOIN TABLE limits AS l ON l.tag_id = p.tag_id $$),
    ('pattern', NULL, $$ SELECT a.value + b.value AS x FROM pattern [every a=Point -> b=Point(value > a.value)] $$),
    ('chain', NULL, $$ SELECT sum(value) AS x FROM Later(value > 0).win:time(1 hour) $$),
    ('category', 'motor', $$ SELECT sum(value) + asset.high AS x FROM Later.win:time(1 hour) $$);
CREATE VIEW cases AS
SELECT concat_ws('_', kind, clock, way) AS name, kinds.*, clock, way
FROM kinds, unnest('{arrival, event}'::text[]) AS clock,
     unnest('{plain, replaced, resumed, paused}'::text[]) AS way;
CREATE PROCEDURE register(ways text) LANGUAGE sql AS $$
    SELECT eql_register(name, rule, category => category, clock => clock, idle => NULL, replace => true),
           eql_alarm(name || '_alarm', rule, raise => 'x > 60', category => category, clock => clock,
                     idle => NULL, replace => true)
    FROM cases WHERE way LIKE ways
$$;
CREATE FUNCTION outcome(rule text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rows text;
BEGIN
    EXECUTE format($q$ SELECT string_agg(x::text, ' ' ORDER BY seq) FROM %I $q$, rule) INTO rows;
    RETURN rows || ' / ' || ARRAY(SELECT (key, value, cleared_at IS NULL)::text FROM eql.alarms
                                  WHERE name = rule || '_alarm' ORDER BY id)::text;
END $$;
CALL register('%');
SQL

# Rules of the way "resumed" are paused only while nothing arrives. The last event ends the lateness.
my @steps = (<<'SQL', <<'SQL', <<'SQL', <<'SQL');
CALL send('REF', 'M1', 5, 0); CALL send('T', 'M1', 12, 1); CALL send('T', 'M2', 22, 10);
SQL
SELECT eql_pause(name) FROM eql.rules WHERE name LIKE '%paused%';
CALL send('REF', 'M1', 7, 20); CALL send('T', 'M1', 13, 30); CALL send('T', 'M2', 40, 31);
SQL
SET client_min_messages = warning;
CALL register('replaced');
SELECT eql_pause(name) FROM eql.rules WHERE name LIKE '%resumed%';
SELECT eql_set('most', 100);
UPDATE limits SET high = 15;
INSERT INTO eql.assets VALUES ('M3', 'motor', NULL, '{"high": 1}');
SELECT eql_resume(name) FROM eql.rules WHERE status = 'paused';
SQL
CALL send('T', 'M1', 17, 40); CALL send('T', 'M3', 70, 50); CALL send('T', 'M2', 2, 60);
CALL send('END', 'none', NULL, 70);
INSERT INTO later (ts) VALUES ('2026-01-05 00:01:10');
SQL

sub outcomes
{
	my ($node, $between) = @_;

	for my $step ($setup, @steps)
	{
		$node->sql($step);
		$between->($node);
	}
	return { split /[|\n]/, $node->synced('SELECT name, outcome(name) FROM cases') };
}

my $calm = outcomes(Eql::Node->launch('calm'), sub { $_[0]->synced('') });

# For each kind: the rows of a rule that saw every event, and of one that was paused for three.
my %expected = (
	window => [ '12 34 47 75 70 127 89', '12 34 51 109 89' ],
	variable => [ '12 34 47 75 127', '12 34 109' ],
	tag => [ '17 27 20 47 24 77 9', '17 27 24 77 9' ],
	lookup => [ '22 32 23 50 32 85 17', '22 32 32 85 17' ],
	pattern => [ '17 34 20 62 53 110 87', '17 34 92 87' ],
	chain => [ '12 34 47 87 104 174 176', '12 34 51 121 123' ],
	category => [ '22 42 35 82 52 71 84', '22 42 39 71 44' ]);

for my $name (sort keys %$calm)
{
	my ($kind, undef, $way) = split /_/, $name;
	my $paused = $way eq 'paused';
	my (undef, $alarms) = split m{ / }, $calm->{ $kind . ($paused ? '_arrival_paused' : '_arrival_plain') };

	is($calm->{$name}, "$expected{$kind}[$paused] / $alarms", $name);
}
is(scalar(grep { /\(/ } values %$calm), 56, 'each raises an alarm');

is_deeply(outcomes(Eql::Node->launch('crashing', conf => 'eql.workers = 3'), sub { $_[0]->crash }),
	$calm, 'three workers that crash after each step give the same');

done_testing();
