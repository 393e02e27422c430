-- eql_test, eql_explain and eql_eval.
SET timezone = 'UTC';
SET datestyle = 'ISO';
\pset format unaligned
\pset tuples_only on

-- An event is taken as collectors write it.
SELECT * FROM eql_test('SELECT tag_id, value, ts FROM Point', $$[
    {"at": 1000, "stream": "Point", "event": {"tag_id": "plain", "value": 1.5}},
    {"at": "2000", "stream": "POINT", "event": {"Tag_ID": 7, "VALUE": " 2e1 ", "ts": 1500.25}},
    {"at": {"ms": 3000}, "stream": "point", "event": {"value": "NaN", "ts": {"ms": -1}}},
    {"At": "1970-01-01T01:00:04+01", "stream": "Point",
     "event": {"tag_id": "온도 \"1\"", "value": "-Infinity", "ts": "2027-03-01 08:00"}}]$$);

-- Each type comes back as it went in.
SELECT data FROM eql_test('CREATE STREAM S (b bool, n long); INSERT INTO T SELECT b, n FROM S', $$[
    {"at": 0, "stream": "S", "event": {"b": true, "n": 9223372036854775807}},
    {"at": 0, "stream": "S", "event": {"b": "off", "n": "3.0"}},
    {"at": 0, "stream": "S", "event": {"b": 1, "n": null}}]$$);
SELECT data FROM eql_test($$SELECT values, values.a AS a, prevwindow(asset_id) AS ids
                            FROM AssetData.win:length(2)$$, $$[
    {"at": 0, "stream": "AssetData", "event": {"asset_id": "x", "values": {"a": [1, {"b": null}]}}},
    {"at": 0, "stream": "AssetData", "event": {"values": "scalar"}}]$$);

SELECT count(*), count(*) FILTER (WHERE eql_eval('x * 1.0', jsonb_build_object('x', x))::text <> to_jsonb(x)::text)
FROM generate_series(-25, 25) AS e, unnest('{0, 1, -1.5, 0.1, 123456.78901234567}'::float8[]) AS m,
     LATERAL (SELECT m * 10::float8 ^ e AS x) AS number;

-- Bad steps are named.
\set rule 'SELECT value FROM Point'
SELECT eql_test(:'rule', '{}');
SELECT eql_test(:'rule', '[1]');
SELECT eql_test(:'rule', '[{}]');
SELECT eql_test(:'rule', '[{"at": "infinity"}]');
SELECT eql_test(:'rule', '[{"at": 2}, {"at": 1}]');
SELECT eql_test(:'rule', '[{"at": 1, "events": {}}]');
SELECT eql_test(:'rule', '[{"at": 1, "event": {}}]');
SELECT eql_test(:'rule', '[{"at": 1, "stream": "Pint", "event": {}}]');
SELECT eql_test(:'rule', '[{"at": 1, "stream": "Point", "event": {"valeu": 1}}]');
SELECT eql_test(:'rule', '[{"at": 1, "stream": "Point", "event": {"value": "high"}}]');
SELECT eql_test(:'rule', '[{"at": 1, "set": {"nobody": 1}}]');
SELECT eql_test(:'rule', '[{"at": 1, "acknowledge": "k"}]');
SELECT eql_test(NULL, '[]');
SELECT eql_test('create variable int n = 1;', '[]');
SELECT eql_test('CREATE STREAM S (n long); SELECT n FROM S',
                '[{"at": 1, "stream": "S", "event": {"n": 1.5}}]');
SELECT count(*) FROM eql_test(:'rule', '[]');

-- The caret counts characters, not bytes.
SELECT eql_test($$SELECT '온도' AS name, valeu FROM Point$$, '[]');

-- A trial sees the catalog, but its own declarations and settings stay within it.
SELECT eql_define('create variable double most = 10; CREATE STREAM Levels (level double);');
SELECT eql_set('most', 20);
\set steps '[{"at": 0, "stream": "Levels", "event": {"level": 15}}, {"at": 1, "set": {"MOST": 5}}, {"at": 2, "stream": "Levels", "event": {"level": 7}}]'
SELECT data FROM eql_test('SELECT level, most FROM Levels WHERE level > most', :'steps');
SELECT data FROM eql_test('create variable double most = 10; create variable int extra = 1;
                           SELECT level, most FROM Levels WHERE level > most', :'steps');
SELECT name, value FROM eql.variables;

-- Lookup tables and assets.
CREATE TABLE limits (tag_id text, high numeric);
INSERT INTO limits VALUES ('A', 5), ('B', 50);
INSERT INTO eql.assets (asset_id, category, params)
VALUES ('p1', 'pump', '{"high": 5}'), ('p2', 'pump', '{"high": 50}'), ('f1', 'fan', '{"high": 0}');
\set steps '[{"at": 0, "stream": "Point", "event": {"tag_id": "A", "asset_id": "p1", "value": 9}}, {"at": 0, "stream": "Point", "event": {"tag_id": "B", "asset_id": "p2", "value": 9}}, {"at": 0, "stream": "Point", "event": {"tag_id": "C", "asset_id": "f1", "value": 9}}]'
SELECT data FROM eql_test('SELECT p.tag_id AS tag, l.high AS high FROM Point AS p
    JOIN TABLE limits AS l ON l.tag_id = p.tag_id WHERE p.value > l.high', :'steps');
SELECT data FROM eql_test('SELECT value FROM Point WHERE value > asset.high', :'steps',
                          category => 'pump');
SELECT count(*) FROM pg_trigger WHERE tgrelid = 'limits'::regclass;

-- The event clock puts stragglers in order, and refuses the late.
SELECT * FROM eql_test(:'rule', $$[
    {"at": 100000, "stream": "Point", "event": {"value": 1, "ts": 10000}},
    {"at": 100001, "stream": "Point", "event": {"value": 3, "ts": 20000}},
    {"at": 100002, "stream": "Point", "event": {"value": 2, "ts": 18000}},
    {"at": 100003, "stream": "Point", "event": {"value": 0, "ts": 11000}},
    {"at": 200000}]$$, clock => 'event');

-- Alarms: a delay that a timer ends, and one that an acknowledgement clears.
SELECT * FROM eql_test('SELECT tag_id, value FROM Point', $$[
    {"at": 0, "stream": "Point", "event": {"tag_id": "T", "value": 76}},
    {"at": 20000, "stream": "Point", "event": {"tag_id": "T", "value": 74}},
    {"at": 25000, "stream": "Point", "event": {"tag_id": "T", "value": 77}},
    {"at": 600000}]$$,
    key => 'tag_id', raise => 'value > 75', on_delay => '30 s', message => '${tag_id} at ${value}');
SELECT emitted_at, data->>'change' FROM eql_test('SELECT tag_id FROM Point', $$[
    {"at": 0, "stream": "Point", "event": {"tag_id": "T"}},
    {"at": 1000, "stream": "Point", "event": {"tag_id": "T"}},
    {"at": 2000, "acknowledge": "T"}]$$, key => 'tag_id');

-- Parameters.
\set query 'query Q { parameters { float most; } inputs { Point(value > most) retain 1; } find Point as p { send Hit(p.value) to ""; } }'
SELECT output, data FROM eql_test(:'query', :'steps', '{"most": 8}') LIMIT 1;
SELECT eql_test(:'query', :'steps');
SELECT eql_test(:'query', :'steps', '[8]');

-- A rule follows the session's time zone, but no other setting.
SET timezone = 'Asia/Seoul';
SET datestyle = 'German';
SET extra_float_digits = -10;
SELECT eql_eval($$concat(ts, ' ', value)$$, '{"ts": 0, "value": 0.123456789012}');
SET timezone = 'UTC';
RESET extra_float_digits;

SELECT expression, eql_eval(expression, '{"Value": 7, "n": 2, "on": true, "none": null,
                                          "values": {"t": "3.5"}, "at": {"ms": 1000}}')
FROM unnest(ARRAY['value / n', $$substring('abc', n)$$, 'none IS NULL', 'tag_id', 'values.t + 1',
                  'at', 'value > most', $$upper('a') = 'A' AND on$$, '1 / 0']) AS expression;
SELECT eql_eval('1 +');
SELECT eql_eval('speed', '{"sped": 1}');
SELECT eql_eval('1', '[]');

SELECT eql_explain('SELECT avg(value) FROM Point.win:time(1 min)') LIKE '%avg%float8%',
       eql_explain('SELECT avg(value) FROM Point.win:time(1 min)', 'Mermaid') LIKE 'flowchart%',
       eql_explain(:'query') LIKE '%value%';
SELECT eql_explain(:'rule', 'dot');
SELECT eql_explain($$SELECT value FROM Point WHERE tag_id REGEXP '('$$);

-- Nothing is left behind, so all of it works in a read-only transaction.
BEGIN READ ONLY;
SELECT count(*) FROM eql_test('CREATE STREAM S (n long); SELECT n, most FROM S',
                              '[{"at": 1, "stream": "S", "event": {"n": 1}}]');
COMMIT;
SELECT name FROM eql.streams WHERE NOT built_in;
