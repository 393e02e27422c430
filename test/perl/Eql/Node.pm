# A PostgreSQL::Test::Cluster that preloads eql and has the extension in database postgres.
package Eql::Node;

use strict;
use warnings;
use parent 'PostgreSQL::Test::Cluster';

# Eql::Node->launch(NAME, conf => LINES, OPTION => VALUE...) returns a running node. The other
# options are those of init(), such as allows_streaming.
sub launch
{
	my ($class, $name, %options) = @_;
	my $conf = delete $options{conf} // '';
	my $node = $class->new($name);
	$node->init(extra => [ '--encoding=UTF8', '--no-locale' ], %options);
	$node->append_conf(
		'postgresql.conf', qq{
shared_preload_libraries = 'eql'
max_worker_processes = 16
max_prepared_transactions = 10
restart_after_crash = on
log_statement = none
timezone = 'UTC'
$conf
});
	$node->start;
	$node->sql('CREATE EXTENSION eql');
	return $node;
}

# Runs SQL in database postgres and returns its output. Dies on an error.
sub sql
{
	my ($self, $sql, %options) = @_;
	return $self->safe_psql('postgres', $sql, %options);
}

# Waits for the rules to catch up, then runs the SQL.
sub synced
{
	my ($self, $sql) = @_;
	return $self->sql("DO 'BEGIN PERFORM eql_sync(); END'; $sql");
}

# Runs SQL that should fail, and returns the error.
sub error_of
{
	my ($self, $sql) = @_;
	my (undef, undef, $error) = $self->psql('postgres', $sql);
	return $error;
}

# Polls until a query gives true, and returns whether it did.
sub eventually
{
	my ($self, $condition) = @_;
	return $self->poll_query_until('postgres', "SELECT $condition");
}

# Changes settings, in the workers too.
sub configure
{
	my ($self, %settings) = @_;
	$self->sql("ALTER SYSTEM SET $_ = '$settings{$_}'") for keys %settings;
	my $before = $self->sql('SELECT pg_conf_load_time()');
	$self->reload;
	$self->eventually("pg_conf_load_time() > '$before'") or die 'the server did not reload';
	return;
}

# Inserts a point for each value, in one transaction.
sub points
{
	my ($self, $tag, @values) = @_;
	return $self->sql('INSERT INTO eql.point (tag_id, value) VALUES '
		  . join(', ', map { "('$tag', $_)" } @values));
}

sub worker_pid
{
	my ($self) = @_;
	$self->eventually('count(pid) > 0 FROM eql.workers') or die 'no worker is running';
	return $self->sql('SELECT min(pid) FROM eql.workers');
}

# Stops the server without a checkpoint, runs the code if there is any, and starts it again.
sub crash
{
	my ($self, $meanwhile) = @_;
	$self->stop('immediate');
	$meanwhile->() if $meanwhile;
	$self->start;
	return;
}

# Sends a process a signal that it does not survive, and waits until the server has recovered.
sub crash_process
{
	my ($self, $pid, $signal) = @_;
	my $offset = -s $self->logfile;
	kill $signal // 'KILL', $pid or return;
	$self->wait_for_log(qr/reinitializing.*ready to accept connections/s, $offset);
	return;
}

1;
