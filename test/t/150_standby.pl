# Physical replication carries the journal, the states and the progress along with the results.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $primary = Eql::Node->launch('primary', allows_streaming => 1, has_archiving => 1, conf => 'wal_level = logical');
my $totals = q{SELECT string_agg(sum::text, ' ' ORDER BY seq) FROM total};

$primary->sql(q{SELECT eql_register('total', 'SELECT sum(value) FROM Point.win:length(3)')});
$primary->points('A', 1);
$primary->backup('base');
my $standby = Eql::Node->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

$primary->points('A', 2);
$primary->synced(q{SELECT pg_create_restore_point('two')});
$primary->points('A', 3);
$primary->synced('');
$primary->configure('eql.enabled' => 'off');
$primary->eventually('count(pid) = 0 FROM eql.workers');
$primary->points('A', 4);
$primary->wait_for_catchup($standby);

is($standby->sql($totals), '1 3 6', 'a standby has the results');
is($standby->sql('SELECT sum(value) FROM eql.point'), 10, 'and the retained events');
is($standby->sql(q{SELECT name, status, lag > '0' FROM eql.rules}), 'total|stopped|t', 'and the rules');
is($standby->error_of("SELECT * FROM eql.$_"), '', "eql.$_ can be read") for qw(streams variables workers rejected);
like($standby->error_of('SELECT eql_sync()'), qr/on a standby/, 'but they do not run there');

$standby->promote;
ok($standby->eventually('count(*) = 4 FROM total'), 'after promotion they take up the backlog');
$standby->points('A', 5);
is($standby->synced($totals), '1 3 6 9 12', 'with their windows, and no row twice');
$standby->stop;

my $segment = $primary->sql('SELECT pg_walfile_name(pg_switch_wal())');
$primary->eventually("last_archived_wal >= '$segment' FROM pg_stat_archiver");
my $past = Eql::Node->new('past');
$past->init_from_backup($primary, 'base', has_restoring => 1, standby => 0);
$past->append_conf('postgresql.conf', "recovery_target_name = 'two'\nrecovery_target_action = promote\narchive_mode = off");
$past->start;
$past->eventually('NOT pg_is_in_recovery()');
$past->points('A', 100);
is($past->synced($totals), '1 3 103', 'point-in-time recovery brings back the rules as they were then');

$primary->sql(q{SELECT pg_create_logical_replication_slot('slot', 'pgoutput'); CREATE PUBLICATION everything FOR ALL TABLES});
$primary->configure('eql.enabled' => 'on');
$primary->sql(q{SELECT eql_register('brief', 'SELECT value FROM Point'); SELECT eql_unregister('brief')});
$primary->points('A', 5);
is($primary->synced($totals), '1 3 6 9 12', 'a publication of all tables is no hindrance');
my $changes = $primary->sql(<<'SQL');
SELECT string_agg(encode(data, 'escape'), '')
FROM pg_logical_slot_get_binary_changes('slot', NULL, NULL, 'proto_version', '1', 'publication_names', 'everything')
SQL
like($changes, qr/total/, 'it carries the results');
unlike($changes, qr/journal_|store_/, 'but not the journal');

done_testing();
