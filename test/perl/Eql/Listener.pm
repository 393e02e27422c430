# A session that listens to channels and collects what they say.
package Eql::Listener;

use strict;
use warnings;
use JSON::PP;
use PostgreSQL::Test::Utils;
use Time::HiRes qw(usleep);

sub new
{
	my ($class, $node, @channels) = @_;
	my $session = $node->background_psql('postgres');
	$session->query_safe(qq{LISTEN "$_"}) for @channels;
	return bless { session => $session, heard => [] }, $class;
}

# Waits for the next COUNT notifications and returns their payloads, each with a key "channel".
sub take
{
	my ($self, $count) = @_;
	my $heard = $self->{heard};
	for (1 .. 100 * $PostgreSQL::Test::Utils::timeout_default)
	{
		return splice(@$heard, 0, $count) if @$heard >= $count;
		my $output = $self->{session}->query_safe('SELECT 1');
		while ($output =~ /notification "(.*?)" with payload "(.*)" received/g)
		{
			my ($channel, $payload) = ($1, $2);
			push @$heard, { %{ decode_json($payload) }, channel => $channel };
		}
		usleep(10_000);
	}
	die "heard only " . @$heard . " of $count notifications";
}

sub quit
{
	my ($self) = @_;
	return $self->{session}->quit;
}

1;
