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

1;
