# A few faults of each kind, a full disk and a failover. test/torture/kills.pl runs many more.
use strict;
use warnings;
use Eql::Faults;
use Eql::Node;
use Test::More;

srand 1;
my $node = Eql::Node->launch('main', allows_streaming => 1, conf => 'eql.workers = 2');
my $faults = Eql::Faults->new($node);

$faults->strike(10);
$faults->verify;

# A limit on the size of the workers' files is a full disk to them, while the producers go on.
$node->sql('SELECT send(20000)');
for my $pid (split /\n/, $node->synced('SELECT pid FROM eql.workers'))
{
	system('prlimit', "--pid=$pid", '--fsize=8192:') == 0 or die 'prlimit failed';
}
my $offset = -s $node->logfile;
$faults->start_producers;
$node->wait_for_log(qr/File too large/, $offset);
$faults->stop_producers;
$node->crash;

$node->backup('base');
my $standby = Eql::Node->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
my $sent = $node->sql('SELECT count(*) FROM sent');
$faults->start_producers;
$standby->eventually("count(*) > $sent + 200 FROM sent");
$standby->promote;
$faults->stop_producers;
$node->stop('immediate');
$faults->verify($standby);

done_testing();
