# Rules mean the same in a database that is not UTF-8.
use strict;
use warnings;
use Eql::Node;
use Test::More;

my $node = Eql::Node->launch('encodings');
local $ENV{PGCLIENTENCODING} = 'UTF8';

# This file is UTF-8, and its strings are bytes.
for my $case ([ 'LATIN1', 'Kühlöl' ], [ 'EUC_KR', '냉각유온도계' ])
{
	my ($encoding, $word) = @$case;
	my $database = lc $encoding;
	my $sql = sub { return $node->safe_psql($database, @_) };

	$node->sql("CREATE DATABASE $database TEMPLATE template0 ENCODING '$encoding'");
	$sql->(<<"SQL");
CREATE EXTENSION eql;
SELECT eql_register('$word', \$\$
    create variable string wanted = '$word';
    SELECT asset_id, length(asset_id) AS n, values('$word') AS member, values
    FROM AssetData WHERE asset_id = wanted AND asset_id LIKE '______' -- $word\$\$);
INSERT INTO eql.asset_data VALUES ('$word', '{"$word": "$word"}'), ('other', '{}');
SELECT eql_sync();
SQL
	is( $sql->(qq{SELECT asset_id, n, member #>> '{}', values FROM "$word"}),
		qq{$word|6|$word|{"$word": "$word"}},
		"$encoding: text, JSON, variables and names go through the worker");
	is($sql->('SELECT asset_id FROM eql.asset_data LIMIT 1'), $word, "$encoding: retained events");
	is($sql->('SELECT value FROM eql.variables'), $word, "$encoding: eql.variables");
	is( $sql->(<<"SQL"), qq{{"n": 6, "tag_id": "$word"}\n} x 2 . 'true', "$encoding: trials");
\\set rule 'SELECT tag_id, length(tag_id) AS n FROM Point WHERE tag_id = wanted'
SELECT data FROM eql_test(:'rule', '[{"at": 0, "stream": "Point", "event": {"tag_id": "$word"}}]');
SELECT data FROM eql_backtest(:'rule', \$\${"Point": "SELECT '$word' AS tag_id, 0 AS ts"}\$\$);
SELECT eql_eval('unit = wanted', '{"unit": "$word"}');
SQL

	my (undef, undef, $error) = $node->psql($database,
		"\\set VERBOSITY terse\nSELECT eql_explain(\$\$SELECT '$word', valeu FROM Point\$\$)");
	like($error, qr/"valeu".* at character 18$/, "$encoding: the caret counts characters");
}

# SQL_ASCII holds any bytes, but only UTF-8 can be an event's text.
$node->sql("CREATE DATABASE bytes TEMPLATE template0 ENCODING 'SQL_ASCII'");
my (undef, $output, $error) = $node->psql('bytes', <<'SQL', on_error_stop => 0);
CREATE EXTENSION eql;
SELECT eql_eval('length(unit)', '{"unit": "°C"}');
INSERT INTO eql.point (unit) VALUES (E'\xb0C');
SQL
is($output, 2, 'SQL_ASCII: UTF-8 is taken');
like($error, qr/invalid byte sequence for encoding "UTF8": 0xb0/, 'SQL_ASCII: other bytes are not');

done_testing();
