# The client programs of docs/examples, against a real server and a real MQTT broker. A part is
# skipped where its tools are missing; "test/scripts/setup clients" installs them.
use strict;
use warnings;
use Eql::Node;
use IPC::Run;
use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);

my $PYTHON = '../venv/bin/python';
my $MOSQUITTO = '/usr/sbin/mosquitto';
my $JDBC = '/usr/share/java/postgresql.jar';

my $folder = PostgreSQL::Test::Utils::tempdir;
my $node = Eql::Node->launch('clients', conf => "listen_addresses = '127.0.0.1'");
local @ENV{qw(PGHOST PGPORT)} = ($node->host, $node->port);

my @background;
END { local $?; $_->kill_kill for reverse @background; }

# Starts a program whose output goes to a file of that name.
sub spawn
{
	my ($name, @command) = @_;
	push @background, IPC::Run::start(\@command, '<', '/dev/null', '>>', "$folder/$name", '2>&1');
	return $background[-1];
}

sub wait_for_output
{
	my ($name, $pattern) = @_;
	for (1 .. 50 * $PostgreSQL::Test::Utils::timeout_default)
	{
		return if slurp_file("$folder/$name") =~ $pattern;
		usleep(20_000);
	}
	die "$name never printed $pattern:\n" . slurp_file("$folder/$name");
}

sub has_module { return run_log([ $PYTHON, '-c', "import $_[0]" ]) }

sub check_batch
{
	my ($client, @command) = @_;
	$node->sql("SELECT eql_register('$client', 'SELECT tag_id, value FROM Point WHERE value > 99.85')");
	command_ok(\@command, "$client writes its batch");
	$node->sql('SELECT eql_sync()');
	is($node->sql("SELECT tag_id, value FROM $client ORDER BY seq"),
		"PUMP-999.TEMP|99.9\nPUMP-1000.TEMP|100", "the rule saw ${client}'s batch");
	return;
}

sub add_matches
{
	$node->sql("INSERT INTO eql.point (tag_id, value) VALUES ('A', $_); SELECT eql_sync()") for @_;
	return;
}

SKIP:
{
	skip 'no psycopg', 2 unless -x $PYTHON && has_module('psycopg');
	check_batch('psycopg', $PYTHON, 'docs/examples/write_batch.py');
}

SKIP:
{
	skip 'no JDBC driver or no JDK', 2 unless -f $JDBC && grep { -x "$_/javac" } split /:/, $ENV{PATH};
	check_batch('jdbc', 'java', '-cp', $JDBC, 'docs/examples/WriteBatch.java',
		"jdbc:postgresql://127.0.0.1:$ENV{PGPORT}/postgres?reWriteBatchedInserts=true");
}

SKIP:
{
	skip 'no Mosquitto, paho or psycopg', 3 unless -x $MOSQUITTO && has_module('psycopg, paho.mqtt');

	my $port = PostgreSQL::Test::Cluster::get_free_port();
	my @broker = ('-h', '127.0.0.1', '-p', $port, '-q', 1);
	append_to_file("$folder/broker.conf", "listener $port 127.0.0.1\nallow_anonymous true\nlog_type all\n");
	spawn('broker', $MOSQUITTO, '-c', "$folder/broker.conf");
	wait_for_output('broker', qr/running/);

	$node->sql(
		q{SELECT eql_alarm('overheat', $$ SELECT tag_id, value FROM Point WHERE tag_id LIKE '%.TEMP' $$,
			key => 'tag_id', raise => 'value > 100', message => '${tag_id} is at ${value}')});
	spawn('ingest', $PYTHON, 'docs/examples/mqtt_ingest.py', '127.0.0.1', $port);
	wait_for_output('broker', qr/SUBACK to eql-ingest/);
	system_or_bail('mosquitto_pub', @broker, '-t', 'plant/PUMP-1/TEMP', '-m', $_) for qw(70 broken 104.5);
	ok($node->poll_query_until('postgres', 'SELECT message FROM eql.alarms', 'PUMP-1.TEMP is at 104.5'),
		'an MQTT reading raises an alarm');
	like(slurp_file("$folder/ingest"), qr/'broken' is not a number/, 'a bad payload is reported');

	spawn('subscriber', 'mosquitto_sub', @broker, '-i', 'receiver', '-t', 'matches/too_hot');
	wait_for_output('broker', qr/SUBACK to receiver/);
	$node->sql(q{SELECT eql_register('too_hot', 'SELECT value FROM Point WHERE value > 90', notify => 'too_hot')});
	my @listener = ($PYTHON, 'docs/examples/listener.py', 'too_hot', "$folder/bookmark", '127.0.0.1', $port);
	append_to_file("$folder/bookmark", 0);
	my $caught_up = sub { wait_for_output('bookmark', '^' . $node->sql('SELECT max(seq) FROM too_hot') . '$') };

	# Before it starts, while it listens, while the server has dropped it, and while it is down.
	add_matches(91);
	my $listener = spawn('listener', @listener);
	$caught_up->();
	add_matches(92);
	$caught_up->();
	$node->restart;
	add_matches(93);
	$caught_up->();
	$listener->kill_kill;
	add_matches(94, 95);
	spawn('listener', @listener);
	wait_for_output('subscriber', qr/"value": 95/);
	is(join(' ', map { decode_json($_)->{value} } split /\n/, slurp_file("$folder/subscriber")),
		'91 92 93 94 95', 'the listener passes on each match once, through disconnects');
}

done_testing();
