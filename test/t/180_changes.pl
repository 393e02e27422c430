# Random changes to rules, among events, crashes and held-up workers, against a model of where in
# the stream each takes effect. SEED and STEPS change the run.
use strict;
use warnings;
use Eql::Node;
use List::Util qw(sum0);
use Storable qw(dclone);
use Test::More;

srand($ENV{SEED} // 1);
my $node = Eql::Node->launch('main', conf => 'eql.workers = 2');

# The trigger makes a table seem locked while its name is in "blocked".
$node->sql(<<'SQL');
CREATE TABLE blocked (name name);
CREATE FUNCTION block() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	IF TG_TABLE_NAME IN (TABLE public.blocked) THEN RAISE lock_not_available; END IF;
	RETURN NULL;
END
$$;
SELECT eql_define('create variable int bonus = 0');
SELECT eql_register('relay', 'INSERT INTO Test SELECT value FROM Point');
CREATE TRIGGER block BEFORE INSERT ON relay EXECUTE FUNCTION block();
SQL

my $model = { rules => {}, bonus => 0, tag => '', relayed => [] };
my $counter = 0;

sub pick { my @choices = @_; return $choices[ rand @choices ]; }

sub live_rules
{
	return grep { !$model->{rules}{$_}{ended} } sort keys %{ $model->{rules} };
}

sub last_three { my @values = @_; return [ @values > 3 ? @values[ -3 .. -1 ] : @values ]; }

sub arrive
{
	my ($value) = @_;
	for my $rule (@{ $model->{rules} }{ live_rules() })
	{
		$rule->{retained} = last_three(@{ $rule->{retained} }, $value);
		next if $rule->{paused};
		$rule->{window} = last_three(@{ $rule->{window} }, $value);
		push @{ $rule->{rows} }, join '|', $rule->{version}, $value, sum0(@{ $rule->{window} }), @$model{qw(bonus tag)};
	}
	return;
}

sub register
{
	my ($name, $replace) = @_;
	my $version = $model->{rules}{$name}{version} = ++$counter;
	return "SELECT eql_register('$name', 'SELECT $version AS version, value, sum(value) AS total, bonus, "
	  . "tag(''T'') AS tag FROM Test.win:length(3)', replace => $replace);";
}

# Each changes the model and gives the SQL that does the same. The last kind is given a rule.
my @events = (
	sub { arrive(++$counter); "INSERT INTO eql.test (value) VALUES ($counter);" },
	sub {
		push @{ $model->{relayed} }, $model->{tag} = ++$counter;
		"INSERT INTO eql.point (tag_id, value) VALUES ('T', $counter);";
	});
my @changes = (
	sub { $model->{bonus} = ++$counter; "SELECT eql_set('bonus', $counter);" },
	sub {
		my $name = 'rule_' . ++$counter;
		$model->{rules}{$name} = { window => [], retained => [], rows => [] };
		register($name, 'false') . "CREATE TRIGGER block BEFORE INSERT ON $name EXECUTE FUNCTION block();";
	});
my @rule_changes = (
	sub { @{ $model->{rules}{ $_[0] } }{qw(paused has_paused)} = (1, 1); "SELECT eql_pause('$_[0]');" },
	(sub { $model->{rules}{ $_[0] }{paused} = 0; "SELECT eql_resume('$_[0]');" }) x 2,
	sub { $_->{window} = $_->{retained} for $model->{rules}{ $_[0] }; register($_[0], 'true') },
	sub { $model->{rules}{ $_[0] }{ended} = 1; "SELECT eql_unregister('$_[0]');" });

sub statement
{
	return pick(@events)->() if rand() < 0.6;
	return pick(@changes)->() if rand() < 0.35 || !live_rules();
	return pick(@rule_changes)->(pick(live_rules()));
}

sub transaction
{
	my $before = dclone($model);
	my $sql = join ' ', 'BEGIN;', map { statement() } 0 .. rand 4;
	if (rand() < 0.1)
	{
		$model = $before;
		return "$sql ROLLBACK;";
	}
	arrive($_) for splice @{ $model->{relayed} };
	return rand() < 0.1 ? "$sql PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p';" : "$sql COMMIT;";
}

my @mishaps = (
	(sub { $node->sql("INSERT INTO blocked VALUES ('" . pick('relay', live_rules()) . "')") }) x 3,
	(sub { $node->sql('DELETE FROM blocked') }) x 2,
	sub { $node->sql('SELECT pg_terminate_backend(pid) FROM eql.workers ORDER BY random() LIMIT 1') },
	sub { $node->sql('ALTER SYSTEM SET eql.enabled = off; SELECT pg_reload_conf()') },
	(sub { $node->sql('ALTER SYSTEM RESET eql.enabled; SELECT pg_reload_conf()') }) x 2,
	sub { $node->sql('ALTER SYSTEM SET eql.workers = ' . pick(1 .. 3)); $node->crash });

for (1 .. $ENV{STEPS} // 40)
{
	$node->sql(join "\n", map { transaction() } 0 .. rand 6);
	pick(@mishaps)->();
}
$node->configure('eql.enabled' => 'on');
$node->sql('DELETE FROM blocked; SELECT eql_sync()');

for my $name (sort keys %{ $model->{rules} })
{
	my $rule = $model->{rules}{$name};
	my @rows = ($node->sql("SELECT version, value, total, bonus, tag FROM $name ORDER BY seq"), join "\n", @{ $rule->{rows} });

	# A rule that is resumed while it is held up takes later values of tags.
	@rows = map { s/[^|\n]*$//mgr } @rows if $rule->{has_paused};
	is($rows[0], $rows[1], "the rows of $name");
}
is($node->sql(q{SELECT name, rows_out FROM eql.rules WHERE name <> 'relay' ORDER BY name COLLATE "C"}),
	join("\n", map { "$_|" . @{ $model->{rules}{$_}{rows} } } live_rules()), 'the counts of rows');
is($node->sql('SELECT count(*) FROM eql.rule_catalog WHERE ended'), 0, 'no version is left over');

done_testing();
