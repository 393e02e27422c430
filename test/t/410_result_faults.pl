# A result table that cannot be written stops its rule alone, by name, and nothing is lost.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('faults', conf => "eql.write_timeout = '1s'");
$node->sql(q{SELECT eql_register(name, 'SELECT value FROM Point') FROM unnest('{sick, well}'::text[]) AS name});

my $sent = 0;

sub send_point
{
	$sent++;
	return $node->sql("INSERT INTO eql.point (value) VALUES ($sent)");
}

# Sends a point to a broken table, checks the reason, repairs it and checks that the rule caught up.
sub stops_and_catches_up
{
	my ($what, $reason, $repair) = @_;
	send_point();
	$node->poll_query_until('postgres', q{SELECT status = 'failed' FROM eql.rules WHERE name = 'sick'})
	  or die "$what: the rule did not fail";
	like($node->sql(q{SELECT error FROM eql.rules WHERE name = 'sick'}), $reason, "$what: the reason");
	send_point();
	ok($node->poll_query_until('postgres', "SELECT count(*) = $sent FROM well"), "$what: others go on");
	$repair->();
	$node->sql('SELECT eql_sync()');
	is($node->sql(q{SELECT string_agg(value::text, ' ') FROM (SELECT value FROM sick ORDER BY seq DESC LIMIT 2) AS s}),
		"$sent " . ($sent - 1), "$what: it catches up");
	return;
}

sub with_trigger
{
	my ($body) = @_;
	return $node->sql(qq{
		CREATE OR REPLACE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS \$\$
		BEGIN $body; RETURN new; END \$\$;
		CREATE OR REPLACE TRIGGER meddle BEFORE INSERT ON sick FOR EACH ROW EXECUTE FUNCTION meddle()});
}

my $mend = sub { with_trigger('NULL'); $node->sql(q{SELECT eql_resume('sick')}) };
my $other = $node->background_psql('postgres', on_error_stop => 0);
my $unlock = sub { $other->query('ROLLBACK') };

$other->query_safe('BEGIN; LOCK sick IN SHARE MODE');
stops_and_catches_up('a locked table', qr/table "sick": another session has locked/, $unlock);

my ($status, undef, $error) = $node->psql('postgres', 'BEGIN; LOCK sick; SELECT eql_sync()');
like($error, qr/ERROR: .*sick/, 'eql_sync() does not wait for its own lock');

$node->sql('CREATE TABLE audit (value float8 PRIMARY KEY)');
with_trigger('INSERT INTO audit VALUES (new.value)');
$other->query_safe('BEGIN; LOCK audit');
stops_and_catches_up('a lock that a trigger needs', qr/table "sick": .*lock timeout/, $unlock);
$other->quit;

with_trigger('INSERT INTO audit VALUES (1), (1)');
stops_and_catches_up("a violation in a trigger's own table", qr/table "sick": duplicate key/, $mend);

with_trigger(q{RAISE 'not today'});
stops_and_catches_up('a trigger that raises', qr/table "sick": not today/, $mend);

with_trigger('PERFORM 1 / 0');
stops_and_catches_up('a trigger with a bug', qr/table "sick": division by zero/, $mend);

with_trigger('BEGIN PERFORM pg_sleep(600); EXCEPTION WHEN query_canceled THEN PERFORM pg_sleep(600); END');
stops_and_catches_up('a slow trigger', qr/table "sick": .*timeout/, $mend);

is($node->sql('SELECT count(*), count(DISTINCT value) FROM sick'), "$sent|$sent", 'each row came once');
is($node->sql('SELECT count(*) FROM eql.rejected'), 0, 'and none was rejected');

my $resume = sub { $node->sql(q{SELECT eql_resume('sick')}) };
$node->sql('ALTER TABLE sick RENAME value TO old_value');
stops_and_catches_up('a renamed column', qr/table "sick": column "value"/, $resume);

$node->sql('DROP TABLE sick');
stops_and_catches_up('a dropped table', qr/table of rule "sick" was dropped/, $resume);

done_testing();
