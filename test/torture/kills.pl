# Kills workers, producers and the server at random moments. KILLS and SEED change the run.
use strict;
use warnings;
use Eql::Faults;
use Eql::Node;
use Test::More;

my $seed = srand($ENV{SEED} // time);
note "SEED=$seed";

for my $workers (1, 3)
{
	my $node = Eql::Node->launch("workers_$workers", conf => "eql.workers = $workers");
	my $faults = Eql::Faults->new($node);

	$faults->strike(($ENV{KILLS} // 200) / 2);
	$faults->verify;
	$node->stop;
}

done_testing();
