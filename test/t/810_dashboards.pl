# Every query of the Grafana dashboard and of the exporter's file, as the role that docs/clients.md
# describes.
use strict;
use warnings;
use CPAN::Meta::YAML;
use Eql::Node;
use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Eql::Node->launch('dashboards');
$node->sql(
	q{SELECT eql_register('too_hot', 'SELECT tag_id, value FROM Point WHERE value > 90');
	SELECT eql_alarm('overheat', 'SELECT tag_id, value FROM Point', key => 'tag_id', raise => 'value > 100');
	INSERT INTO eql.point (tag_id, value) VALUES ('PUMP-1.TEMP', 104.5);
	SELECT eql_sync();
	CREATE ROLE bi IN ROLE pg_monitor;
	GRANT SELECT ON too_hot, eql.alarms TO bi});

# Expands Grafana's macros as it would for the last hour.
sub grafana
{
	my ($query) = @_;
	$query =~ s/\$\{result:raw\}/too_hot/g;
	$query =~ s/\$__timeGroup\((\w+), \$__interval\)/floor(extract(epoch from $1) \/ 60) * 60/g;
	$query =~ s/\$__timeFilter\((\w+)\)/$1 BETWEEN \$__timeFrom() AND \$__timeTo()/g;
	$query =~ s/\$__timeFrom\(\)/now() - interval '1 hour'/g;
	$query =~ s/\$__timeTo\(\)/now()/g;
	return $node->sql("SET ROLE bi; $query");
}

my %shows = (
	'Failed rules' => qr/^0$/,
	'Active alarms' => qr/^1$/,
	'Greatest lag' => qr/^[\d.e-]+$/,
	'Matches in $result' => qr/^\d+\|1$/,
	'Newest rows of $result' => qr/\|PUMP-1\.TEMP\|104\.5$/,
	'Alarms to attend to' => qr/\|WARN\|overheat\|PUMP-1\.TEMP\|/,
	'Rule health' => qr/^overheat\|running\|.*\ntoo_hot\|running\|\|1\|1\|/);
my $dashboard = decode_json(slurp_file('docs/examples/grafana-dashboard.json'));
for my $panel (@{ $dashboard->{panels} })
{
	like(grafana($_->{rawSql}), $shows{ $panel->{title} }, $panel->{title}) for @{ $panel->{targets} };
}
is(grafana($dashboard->{templating}{list}[1]{query}), 'too_hot', 'the list of result tables');
like(grafana($dashboard->{annotations}{list}[0]{target}{rawSql}), qr/\|overheat,WARN$/, 'alarms as annotations');

my $exporter = CPAN::Meta::YAML->read_string(slurp_file('docs/examples/exporter-queries.yaml'))->[0];
for my $name (sort keys %$exporter)
{
	my $row = decode_json($node->sql("SET ROLE bi; SELECT to_json(q) FROM ($exporter->{$name}{query}) q LIMIT 1"));
	my %metrics = map { %$_ } @{ $exporter->{$name}{metrics} };
	is_deeply([ sort keys %$row ], [ sort keys %metrics ], "$name has a column for each metric");
	like($row->{$_}, qr/^[\d.e-]+$/, "${name}_$_ is a number") for grep { $metrics{$_}{usage} ne 'LABEL' } sort keys %metrics;
}

done_testing();
