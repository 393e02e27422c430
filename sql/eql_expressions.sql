-- EQL's names, types, operators and functions.
\set ECHO none
\i test/include/run_rule.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on

CREATE FUNCTION value_of(expression text,
	event text DEFAULT '{"tag_id": "M1.TEMP", "value": 80.5}', stream text DEFAULT 'Point')
RETURNS jsonb LANGUAGE sql AS $$
	SELECT data -> 'x' FROM run(format('SELECT %s AS x FROM %s', expression, stream),
								format('1 %s %s', stream, event))
$$;

-- Arithmetic
SELECT e, value_of(e) FROM unnest(ARRAY[
	'7 / 2', '7 % 2', '-7 % 2', '7.5 % 2', '1 / 0', '1 % 0', 'sqrt(-1)', '2 + 3 * 4', '- - 2',
	'2 - 3 - 4', '9223372036854775807 + 1', '1.5e1', '.5', '10L', 'round(2.5)', 'round(-2.5)',
	'round(value / 3, 2)', 'round(1250, -2)', 'abs(-3)', 'floor(-0.5)', 'pow(2, 10)', 'ln(0)',
	'min(3, value, 2)', 'max(1, value)', 'NULL + 1', 'cast(value AS int)', 'cast(''12.5'', double)'
]) e;

-- Logic, NULL and comparison
SELECT e, value_of(e) FROM unnest(ARRAY[
	'true OR false AND false', 'NOT 1 = 2', 'NULL AND false', 'NULL OR false', 'NULL = NULL',
	'quality IS NULL', 'value > 1 IS NOT NULL', '1 IN (2, NULL)', '1 NOT IN (2, 3.5)',
	'value BETWEEN 90 AND 70', 'value NOT BETWEEN 90 AND 70', 'value BETWEEN 1 AND 90 AND false',
	'CASE value WHEN 80.5 THEN 1 ELSE 2.5 END', 'CASE WHEN quality = ''GOOD'' THEN 1 END',
	'coalesce(quality, unit, ''none'')'
]) e;

-- A NaN trips no comparison
SELECT e, value_of(e, '{"value": "NaN"}') FROM unnest(ARRAY[
	'value <> 1', 'value = value', 'value BETWEEN 1 AND 2', 'value NOT BETWEEN 1 AND 2',
	'value IN (1, 2)', 'value NOT IN (1, 2)', 'value IS NULL'
]) e;

-- Text
SELECT e, value_of(e) FROM unnest(ARRAY[
	$$'it''s' || ' \'x\' ' || "a\\b"$$, $$tag_id REGEXP 'M\d\\.TEMP'$$, $$tag_id REGEXP 'M1'$$,
	$$tag_id LIKE 'M_.%'$$, $$'a_b' LIKE 'a\\_b'$$, $$'axb' LIKE 'a\\_b'$$, $$length('온도')$$,
	$$substring('온도계', 2, 5)$$, 'substring(tag_id, 4)', $$concat(tag_id, quality, ':', value, 1 = 1)$$,
	'tag_id || quality', 'tag_id || value', $$trim('  a ')$$, $$replace(tag_id, '.', '/')$$, 'lower(tag_id)'
]) e;

-- Time
SELECT e, value_of(e) FROM unnest(ARRAY[
	'ts', 'timestamp(ts) + 0', 'current_timestamp - ts', 'current_timestamp() = ts',
	'ts > 1799056800999', 'current_date()', 'hour_of_day(ts + 3600000)', 'day_of_week(ts)',
	'cast(ts + 1000 AS timestamptz)'
]) e;

-- JSON keys keep their case, and are read as whatever their place needs
SELECT e, value_of(e, '{"values": {"t": 80, "T": 9, "u": 80.0, "mode": "AUTO", "on": true,
	"a b": {"c": "7"}, "none": null}}'::jsonb::text, 'AssetData') FROM unnest(ARRAY[
	'values.t', 'values.T', 'values.t + 1', $$values('a b').c * 2$$, $$AssetData.values('mode')$$,
	'values.mode > 1', $$values.mode IN ('AUTO', 'HAND')$$, 'values.on AND true',
	'values.t = values.u', 'values.t > values.T', 'values.mode = values.mode', 'values.none IS NULL',
	'coalesce(values.missing, 0)', 'concat(values.mode, values.t)', 'length(values.mode)',
	$$json_object('t', values.t, 'half', values.t / 2, 'who', asset_id)$$
]) e;

-- A JSON number is one key however it is spelt
SELECT * FROM run($$ SELECT values.t, count(*), count(DISTINCT values.t) AS kinds
	FROM AssetData GROUP BY values.t $$, '1 AssetData {"values": {"t": 80}}
	2 AssetData {"values": {"t": 80.0}}');

-- Result names
SELECT * FROM run($$ SELECT value, Value, value + 1, abs(value), 2 AS Abs, tag_id id, 3 AS "A b"
	FROM Point $$, '1 Point {"value": -1}');
SELECT * FROM run($$ SELECT values.t, values('mode'), cast(values.t AS int) FROM AssetData $$,
	'1 AssetData {"values": {"t": 1.5, "mode": "x"}}');

-- Almost every keyword is also a column name
SELECT * FROM run($$
	CREATE STREAM Words (group int, order int, limit int, end int, every int, output int, `from` int);
	SELECT group, order + limit AS having, CASE WHEN end > 0 THEN end END AS last, `from`
	FROM Words WHERE every = output ORDER BY order $$,
	'1 Words {"group": 1, "order": 2, "limit": 3, "end": 4, "every": 5, "output": 5, "from": 6}');

-- Text as it is saved from an editor or a web page
SELECT * FROM run(
	U&'\FEFF-- \C8FC\C11D\000D\000ASELECT\00A0tag_id\0009AS \C628\B3C4\000D\000AFROM Point\000D\000A'
	'WHERE tag_id IN (\2018A\2019, \201CB\201D);\000D\000A',
	'1 Point {"tag_id": "A"}
	 2 Point {"tag_id": "B"}
	 3 Point {"tag_id": "C"}');

-- Variables
SELECT * FROM run($$
	create variable double top = -1; create variable string who; CREATE VARIABLE boolean armed = true
	SELECT value, who FROM Point WHERE armed AND value > top $$,
	'1 Point {"value": 0}
	 2 SET {"top": 5, "who": "me"}
	 3 Point {"value": 1}
	 4 Point {"value": 6}');
