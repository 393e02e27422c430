# A subscription to all tables of a database that has eql leaves the subscriber's own rules alone.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $publisher = Eql::Node->launch('publisher', allows_streaming => 'logical');
my $subscriber = Eql::Node->launch('subscriber', conf => 'wal_retrieve_retry_interval = 10ms');

$publisher->sql(<<'SQL');
SELECT eql_register('theirs', 'create variable int n = 1; SELECT value FROM Point');
INSERT INTO eql.point (value) VALUES (1);
CREATE PUBLICATION everything FOR ALL TABLES;
SQL
$subscriber->sql(<<"SQL");
SELECT eql_register('ours', 'create variable int n = 2; SELECT value, n FROM Point');
CREATE TABLE theirs (seq bigint PRIMARY KEY, emitted_at timestamptz, value float8);
CREATE SUBSCRIPTION everything CONNECTION '@{[ $publisher->connstr ]} dbname=postgres'
    PUBLICATION everything;
SQL
$subscriber->wait_for_subscription_sync($publisher, 'everything');
$publisher->sql(<<'SQL');
SELECT eql_set('n', 3), eql_unregister('theirs');
SELECT eql_sync();
SQL
$publisher->wait_for_catchup('everything');

$subscriber->sql('INSERT INTO eql.point (value) VALUES (5); SELECT eql_sync()');
is($subscriber->sql('SELECT value FROM theirs'), 1, 'results are replicated');
is($subscriber->sql('SELECT name, status FROM eql.rules'), 'ours|running', 'rules are not');
is($subscriber->sql('SELECT value, n FROM ours'), '5|2', 'nor are events and variables');

done_testing();
