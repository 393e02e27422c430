# usage: doc-examples.pl PAGE.md
# Runs a page's examples in one psql session on a new server, and checks the output that the page
# shows. docs/development.md gives the convention.
use strict;
use warnings;
use Eql::Node;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $MARK = '-- end of example --';

# Returns the page's examples: {line, sql, shown}.
sub read_examples
{
	my ($page) = @_;
	my $text = slurp_file($page);
	my $fence = qr/```(\w*)\n(.*?)^```\n/ms;
	my (@examples, $last_end);
	while ($text =~ /^(<!-- not run[^\n]*-->\n)?$fence|^<!-- setup\n(.*?)^-->\n/gms)
	{
		my ($skipped, $language, $body, $start, $end) = ($1, $2 // 'sql', $3 // $4, $-[0], $+[0]);
		my $line = 1 + (substr($text, 0, $start) =~ tr/\n//);
		next if $skipped;
		if ($language eq 'sql' || $language eq 'eql')
		{
			$body = "SELECT count(*) FROM eql_explain(\$page\$$body\$page\$);" if $language eq 'eql';
			push @examples, { line => $line, sql => $body };
			$last_end = $end;
		}
		elsif ($language eq 'text' && $last_end && substr($text, $last_end, $start - $last_end) !~ /\S/)
		{
			$examples[-1]{shown} = $body;
		}
	}
	return @examples;
}

# Evens out what depends on column widths.
sub normalise
{
	my ($text) = @_;
	$text =~ s/^psql:<stdin>:\d+: //gm;
	$text =~ s/-{2,}/-/g;
	$text =~ s/[ \t]+/ /g;
	$text =~ s/^ | $//gm;
	return join '', map { "$_\n" } grep { length } split /\n/, $text;
}

sub check
{
	my ($page, $example, $output) = @_;
	my $shown = normalise($example->{shown} // '');
	my $pattern = join '.*?', map { quotemeta } split /\.\.\./, $shown, -1;
	my $found = normalise($output);
	my $as_shown = $found =~ /^$pattern\z/ms || $shown eq '';
	my $stray_error = $found =~ /^(?:ERROR|FATAL|error):/m && $shown !~ /^ERROR:/m;
	ok($as_shown && !$stray_error, "$page:$example->{line}") or diag("it printed:\n$output");
	return;
}

my ($page) = @ARGV;
my @examples = read_examples($page);
plan skip_all => 'no examples' unless @examples;

my $node = Eql::Node->launch('docs');
$node->sql('DROP EXTENSION eql') if grep { $_->{sql} =~ /^CREATE EXTENSION eql/m } @examples;

my $script = join '', map { "$_->{sql}\n\\echo '$MARK'\n" } @examples;
IPC::Run::run([ 'psql', '-Xq', '-d', $node->connstr('postgres') . ' client_encoding=UTF8', '-f', '-' ],
	'<', \$script, '>&', \my $output, IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));

my @outputs = split /^\Q$MARK\E\n/m, $output, -1;
check($page, $examples[$_], $_ < $#outputs ? $outputs[$_] : "error: psql ended\n$outputs[-1]")
  for 0 .. $#examples;
done_testing();
