-- A bad find query is refused with its cause. See test/include/find.sql.
\set ECHO none
\i test/include/find.sql
\set ECHO all

CREATE FUNCTION bad_inputs(inputs text) RETURNS text LANGUAGE sql AS $$
  SELECT refusal(format('inputs { %s } find A as a { }', inputs)) $$;
CREATE FUNCTION bad_find(find text) RETURNS text LANGUAGE sql AS $$
  SELECT refusal(format('inputs { A() key k retain 3; B() key k retain 3 } find %s { }', find)) $$;
CREATE FUNCTION bad_block(block text, actions text DEFAULT '') RETURNS text LANGUAGE sql AS $$
  SELECT refusal(format('inputs { A() key k retain 3 } find A as a { %s } %s', block, actions)) $$;

-- The place is shown under the text.
SELECT eql_explain($$event Reading { float value; }
query Q { inputs { Reading() retain 1 }
  find Reading as r where r.valeu > 1 { } }$$);

-- Files
SELECT file_refusal('@Name("x") query Q { }');
SELECT file_refusal('event E { sequence<float> xs; }');
SELECT file_refusal('event E { float x; integer X; }');
SELECT file_refusal('event E { constant integer N := 1.5; }');
SELECT file_refusal(query('inputs { A() retain 1 } find A as a { }') || ' query R { }');
SELECT refusal('find A as a { }');

-- Inputs
SELECT bad_inputs('A() key k');
SELECT bad_inputs('A() retain 2 within 3');
SELECT bad_inputs('A() retain 0');
SELECT bad_inputs('A() retain 1.5');
SELECT bad_inputs('A() within 1 - 2');
SELECT bad_inputs('A() within 1e30');
SELECT bad_inputs('A() within currentTime');
SELECT bad_inputs('A() retain 1; A() retain 2');
SELECT bad_inputs('A() key k retain 1; B() retain 1');
SELECT bad_inputs('A() key k retain 1; B() key n as k retain 1');
SELECT bad_inputs('A() retain 1 with unique K');
SELECT bad_inputs('a() retain 1');
SELECT bad_inputs('OtherQuery() retain 1');
SELECT bad_inputs('A(n = "1") retain 1');
SELECT bad_inputs('A(n != 1) retain 1');
SELECT bad_inputs('A(*, *, *, 1) retain 1');
SELECT bad_inputs('A() within 1 hour time from stamp wait 5 min');

-- Patterns and conditions
SELECT bad_find('C as c');
SELECT bad_find('A as a -> B as a');
SELECT bad_find('A as k');
SELECT bad_find('A as a or B as b and A as c');
SELECT bad_find('A as a -> wait(1) -> B as b');
SELECT bad_find('(A as a -> wait(1)) and B as b');
SELECT bad_find('wait(1) -> wait(1) -> A as a');
SELECT bad_find('wait(1)');
SELECT bad_find('A as a -> wait(0)');
SELECT bad_find('A as a -> wait(1) as t where t > 0');
SELECT bad_find('A as a or B as b where a.v > b.v');
SELECT bad_find('A as a where a.v');
SELECT bad_find('A as a where a.n == 1');
SELECT bad_find('A as a -> B as b within a.v');
SELECT bad_find('A as a -> B as b within 1 between (a b) within 2 between (b a)');
SELECT bad_find('A as a -> B as b within 1 between (a a)');
SELECT bad_find('A as a -> B as b without B as x between (a x)');
SELECT bad_find('A as a -> B as b without B as x without A as y where x.v > 0');
SELECT bad_find('A as a -> B as b within 1 where a.v > 0');

-- Aggregates
SELECT bad_find('every A as a');
SELECT bad_find('A as a having true');
SELECT bad_find('every A as a select a.v as v');
SELECT bad_find('every A as a where count() > 1 having true');
SELECT bad_find('every A as a select max(avg(a.v)) as x');
SELECT bad_find('every A as a select avg(a.v) as m select sum(a.v - m) as x');
SELECT bad_find('every A as a select sum(a.k) as x');
SELECT bad_find('every A as a select wavg(a.v) as x');
SELECT bad_find('every A as a select nth(a.v, a.n) as x');
SELECT bad_find('every A as a select percentile(a.v, 101) as x');
SELECT bad_find('every A as a select avrg(a.v) as x');

-- Statements
SELECT bad_block('while true { }');
SELECT bad_block('print "x";');
SELECT bad_block('route B("", 1, 1.0);');
SELECT bad_block('dictionary<string, float> d;');
SELECT bad_block('A copy := a;');
SELECT bad_block('return;');
SELECT bad_block('integer i; i = 1;');
SELECT bad_block('integer i := 1.5;');
SELECT bad_block('integer i; if true { integer i; }');
SELECT bad_block('k := "x";');
SELECT bad_block('a.v := 1;');
SELECT bad_block('ifpresent k { }');
SELECT bad_block('log a.v;');
SELECT bad_block('log "v is " + a.v;');
SELECT bad_block('log "x" at LOUD;');
SELECT bad_block('log a.k.toUper();');
SELECT bad_block('log a.v.length().toString();');
SELECT bad_block('send X(a) to "";');
SELECT bad_block('send X(1) to 2;');
SELECT bad_block('send X(1) to ""; send X("one") to "";');
SELECT bad_block('send B("", 1) to "";');
SELECT bad_block('send B("", 1.5, 1.5) to "";');
SELECT bad_block('send("eventType":"B", "channel":"\"\"", "fields":{"k":"k", "n":"1"});');
SELECT bad_block('send("eventType":"X", "channel":"out", "fields":{});');
SELECT bad_block('send("eventType":"X", "fields":{});');

-- Actions, called or not
SELECT bad_block('f();');
SELECT bad_block('f(1);', 'action f() { }');
SELECT bad_block('f("x");', 'action f(float x) { }');
SELECT bad_block('log f();', 'action f() { }');
SELECT bad_block('', 'action f() { } action f() { }');
SELECT bad_block('', 'action f() { g(); } action g() { f(); }');
SELECT bad_block('', 'action f() { return 1; }');
SELECT bad_block('', 'action f() returns float { return; }');
SELECT bad_block('', 'action f() { log a.k; }');
SELECT refusal('inputs { A() retain 1 } find A as a where f() { }
                action f() returns boolean { g(); return true; } action g() { log "x"; }');

-- Parameters
CREATE FUNCTION bad_params(params jsonb) RETURNS text LANGUAGE sql AS $$
  SELECT refusal('parameters { integer depth; } inputs { A() retain depth } find A as a { }', params) $$;
SELECT bad_params('{}');
SELECT bad_params('{"depth": null}');
SELECT bad_params('{"depth": "three"}');
SELECT bad_params('{"depth": 1.5}');
SELECT bad_params('{"depth": -1}');
SELECT bad_params('{"depth": 1, "dept": 2}');

-- Limits
SELECT bad_find(string_agg('A as a' || i, ' -> ')) FROM generate_series(1, 61) AS i;
SELECT bad_find(string_agg('A as a' || i, ' or ')) FROM generate_series(1, 13) AS i;
SELECT bad_find(repeat('(', 100000));
SELECT bad_block(repeat('if true { ', 100000));
SELECT bad_block('', string_agg(format('action f%s() { f%s(); }', i, i + 1), ' ') || ' action f900() { }')
FROM generate_series(1, 899) AS i;
SELECT bad_block('', 'action f0() { } ' || string_agg(format('action f%s() { f%s(); }', i, i - 1), ' '))
FROM generate_series(1, 899) AS i;
SELECT bad_block('', 'action f0() { } ' || string_agg(format('action f%s() { f%s(); f%2$s(); }', i, i - 1), ' '))
FROM generate_series(1, 60) AS i;

-- A search that explodes can be cancelled.
SET statement_timeout = '200ms';
\set VERBOSITY terse
SELECT play('inputs { A() retain 500 }
             find A as a and A as b and A as c and A as d and A as e and A as f
             where a.n + b.n + c.n + d.n + e.n + f.n < 0 { }', rtrim(repeat('A ', 500)));
