# Find queries in the worker: result tables, channels, instances, replacement, and a crash.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('find');

$node->sql(<<'SQL');
SELECT eql_define('event Withdrawal { string cardNumber; string cardHolder; string country; float amount; }');
SELECT eql_register('improbable', $qry$
query ImprobableWithdrawalLocations {
    parameters {
        float period;
    }
    inputs {
        Withdrawal() key cardNumber within period;
    }
    find
        Withdrawal as w1 -> Withdrawal as w2
        where w2.country != w1.country {
            send("eventType":".SuspiciousWithdrawalAlert",
                    "title":"Send Action 1", "description":"",
                    "channel":"\"apama.test\"",
                    "fields": {
                        "msg":"\"\\\"Suspicious withdrawal\\\" + \" + (w2.cardHolder).toString() + \" \\t+ \" + (w2.country).toString()"
                    });
        }
}
$qry$);
SQL

my $large = <<'QRY';
event ATMWithdrawal { string accountId; integer transactionId; float amount; }
using com.apama.aggregates.avg;
using com.apama.aggregates.last;
query FindSuspiciouslyLargeWithdrawals {
    inputs {
        ATMWithdrawal() key accountId retain 20;
    }
    find every ATMWithdrawal as w
        select last(w.transactionId) as tid
        having last(w.amount) > 1.6 * avg(w.amount) {
            send SuspiciousTransaction(tid) to "SuspiciousTxHandler";
        }
}
QRY
$node->sql("SELECT eql_register('large', \$\$$large\$\$)");

# Inserts rows while listening on a channel, and returns all that psql prints.
sub listen_to
{
	my ($channel, $insert) = @_;
	return $node->sql(qq{LISTEN "$channel"; INSERT INTO $insert; SELECT eql_sync(); SELECT pg_sleep(0)});
}

sub rows_after
{
	my ($insert, $select) = @_;
	$node->sql("INSERT INTO $insert; SELECT eql_sync()");
	return $node->sql("SELECT $select");
}

my $alerts = q{instance, replace(msg, E'\t', '<tab>') FROM improbable ORDER BY msg, instance};
my $large_ones = 'tid FROM large ORDER BY seq';

is(rows_after(q{withdrawal VALUES ('0', 'Eve', 'UK', 1), ('0', 'Eve', 'FR', 1)}, $alerts),
	'', 'a query with parameters does nothing until it is instantiated');
$node->sql(
	q{SELECT eql_instantiate('improbable', 'hour', '{"period": 3600}');
	  SELECT eql_instantiate('improbable', 'day', '{"period": 86400.0}')});

# Half of each match comes before the crash.
is( rows_after(
		q{withdrawal VALUES ('1', 'Ada', 'UK', 10), ('2', 'Bo', 'DE', 10);
		  INSERT INTO atmwithdrawal VALUES ('a', 1, 10), ('a', 2, 10), ('b', 3, 900), ('a', 4, 100)},
		$large_ones),
	'4',
	'a withdrawal well above its own account\'s average is reported');
$node->stop('immediate');
$node->start;

like(
	listen_to('apama.test', q{withdrawal VALUES ('1', 'Ada', 'DE', 10), ('2', 'Bo', 'DE', 10)}),
	qr/notification "apama.test" with payload .*Suspicious withdrawal.*Ada/,
	'the Designer\'s send notifies its channel');
is( $node->sql("SELECT $alerts"),
	join("\n", map { qq{$_|"Suspicious withdrawal" + Ada <tab>+ DE} } qw(day hour)),
	'each instance finds a pair that spans the crash, in the table that they share');

like(
	listen_to('SuspiciousTxHandler', q{atmwithdrawal VALUES ('a', 5, 60), ('a', 6, 200)}),
	qr/notification "SuspiciousTxHandler" with payload .*"tid": ?6/,
	'send notifies a channel whose name has capitals');
is($node->sql("SELECT $large_ones"), "4\n6", 'the average lasts through the crash, and no row is doubled');

$node->sql(q{SELECT eql_unregister('hour')});
is( rows_after(
		q{withdrawal VALUES ('2', 'Bo', 'FR', 10)},
		q{instance FROM improbable WHERE msg LIKE '%Bo%'}),
	'day',
	'one instance ends by itself');

# The window holds 10, 10, 100, 60 and 200.
$large =~ s/having last\(w.amount\) > 1.6/having count() > 5 having last(w.amount) > 1.1/;
$node->sql("SELECT eql_register('large', \$\$$large\$\$, replace => true)");
is(rows_after(q{atmwithdrawal VALUES ('a', 7, 90)}, $large_ones),
	"4\n6\n7", 'changing the having clauses keeps the window and the results');

$node->sql(
	q{SELECT eql_register('both', $$
	  event Flagged { string account; }
	  query Flag { parameters { float least; } inputs { ATMWithdrawal(amount >= least) retain 1 }
	    find ATMWithdrawal as w { send Flagged(w.accountId) to ""; send w to ""; log "seen"; } }
	  $$, params => '{"least": 500}');
	  SELECT eql_register('flags', 'SELECT account FROM Flagged')});
is( rows_after(
		q{atmwithdrawal VALUES ('c', 8, 500), ('d', 9, 499)},
		'f.account, w.transactionid, l.message FROM flags AS f, both_atmwithdrawal AS w, both_log AS l'),
	'c|8|seen',
	'"params" starts a query at once, each output has a table, and a declared one feeds other rules');

$node->sql(
	q{SELECT eql_alarm('rise', $$
	  query Rise { inputs { ATMWithdrawal() key accountId retain 2 }
	    find ATMWithdrawal as a -> ATMWithdrawal as b { report(b.amount - a.amount); }
	    action report(float rise) { send Rise(accountId, rise) to ""; } }
	  $$, key => 'accountid', raise => 'rise > 5')});
is( rows_after(
		q{atmwithdrawal VALUES ('e', 0, 1), ('f', 0, 9), ('e', 0, 9), ('f', 0, 9)},
		'key FROM eql.alarms'),
	'e',
	'what a query sends can raise an alarm');

$node->sql(
	q{SELECT eql_register('explodes', $$
	  query Explodes { inputs { ATMWithdrawal(accountId = "x") retain 2000 }
	    find ATMWithdrawal as a -> ATMWithdrawal as b -> ATMWithdrawal as c -> ATMWithdrawal as d
	    where d.transactionId = 2000 where a.amount + b.amount < c.amount { log "never"; } } $$);
	  INSERT INTO atmwithdrawal SELECT 'x', i, 1 FROM generate_series(1, 2000) AS i;
	  INSERT INTO atmwithdrawal VALUES ('a', 10, 900)});
ok( $node->poll_query_until(
		'postgres', q{SELECT status = 'failed' FROM eql.rules WHERE name = 'explodes'}),
	'a search that explodes is stopped');
ok($node->poll_query_until('postgres', 'SELECT max(tid) = 10 FROM large'), 'and the other rules go on');

$node->stop;
done_testing();
