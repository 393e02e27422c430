# Rows as notifications and as lines of the log.
use strict;
use warnings;
use Eql::Listener;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('notify');
my $listener = Eql::Listener->new($node, 'Rows', 'bare', 'bank.alerts');

$node->sql(q{
	SET timezone = 'Asia/Seoul';
	SELECT eql_register('it''s "hot"', $$ SELECT tag_id, value FROM Point WHERE unit IS NULL $$,
	                    notify => 'Rows');
	ALTER TABLE "it's ""hot""" RENAME TO hot;
	ALTER TABLE hot ADD CHECK (value <> 2);
	INSERT INTO eql.point (tag_id, value)
	VALUES (E'a "b"\n\\\\', 1), ('refused', 2), (repeat('x', 8000), 3), ('broken', 'NaN')});
my @heard = $listener->take(3);
my $at = $node->sql(q{SET timezone = 'Asia/Seoul'; SELECT to_json(emitted_at) #>> '{}' FROM hot LIMIT 1});
is_deeply([ map { $_->{seq} } @heard ],
	[ split /\n/, $node->sql('SELECT seq FROM hot ORDER BY seq') ],
	'each stored row is announced once, in order, and a refused one is not');
delete $_->{seq} for @heard;
my %common = (channel => 'Rows', rule => q{it's "hot"}, emitted_at => $at);
is_deeply($heard[0], { %common, data => { tag_id => qq{a "b"\n\\}, value => 1 } }, 'the payload');
is_deeply($heard[1], \%common, 'data that is too big is left out');
is($heard[2]{data}{value}, 'NaN', 'NaN is a string');

$node->sql(q{
	SELECT eql_register('bare', $$ SELECT value FROM Point WHERE unit = 'bare' $$,
	                    notify => 'bare', mode => 'none');
	INSERT INTO eql.point (value, unit) SELECT 5, 'bare' FROM generate_series(1, 2)});
@heard = $listener->take(2);
ok($heard[0]{seq} < $heard[1]{seq}, 'without a table, equal rows come apart, with a rising seq');

$node->sql(q{
	SELECT eql_register('bank', $$
		event Withdrawal { string account; float amount; }
		query Large {
			inputs { Withdrawal() key account retain 1; }
			find Withdrawal as w where w.amount > 100.0 {
				send Quiet(w.account) to "";
				send Alert(w.account, w.amount) to "bank.alerts";
			}
		} $$);
	INSERT INTO withdrawal (account, amount) VALUES ('a', 50), ('b', 500)});
is_deeply([ @{ ($listener->take(1))[0] }{qw(channel data)} ],
	[ 'bank.alerts', { account => 'b', amount => 500 } ],
	'a find query sends to its channel');

my $offset = -s $node->logfile;
$node->sql(q{
	SELECT eql_register('logged', $$
		CREATE STREAM Valve (name string, open bool);
		CREATE SINK Opened WITH (type='log') (name string);
		INSERT INTO Opened SELECT name FROM Valve[open]; $$);
	INSERT INTO valve (name, open) VALUES (E'100%s\nsure', true)});
ok($node->wait_for_log(qr/LOG:  eql rule "logged", opened: \{"name": "100%s\\nsure"\}/, $offset),
	'a log sink writes one line for a row');

# PostgreSQL keeps notifications for a session that is inside a transaction.
my $deaf = $node->background_psql('postgres');
$deaf->query_safe('LISTEN "Rows"');
$deaf->query_safe('BEGIN; SELECT 1');
$listener->quit;
$node->sql(q{INSERT INTO eql.point (tag_id, value) SELECT repeat('x', 1000), 7 FROM generate_series(1, 5000)});
$node->sql('SELECT eql_sync()');
is($node->sql('SELECT count(*) FROM hot WHERE value = 7'), 5000, 'a listener that never reads stops nothing');
$deaf->quit;

SKIP:
{
	skip 'the size of the queue is fixed', 2 if $node->pg_version < 17;

	$node->append_conf('postgresql.conf', 'max_notify_queue_pages = 64');
	$node->restart;
	$deaf = $node->background_psql('postgres');
	$deaf->query_safe('LISTEN "Rows"');
	$deaf->query_safe('BEGIN; SELECT 1');
	for my $rows (2000, (100) x 6)
	{
		$node->sql(qq{
			INSERT INTO eql.point (tag_id, value) SELECT repeat('x', 1000), 8 FROM generate_series(1, $rows);
			SELECT eql_sync()});
	}
	is($node->sql('SELECT count(*) FROM hot WHERE value = 8'), 2600, 'nor does a full queue');
	ok($node->wait_for_log(qr/eql has stopped sending notifications/), 'which the log reports');
	$deaf->quit;
}

done_testing();
