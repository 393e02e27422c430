-- The expressions, statements and actions of find queries. See test/include/find.sql.
\set ECHO none
\i test/include/find.sql
\set ECHO all

CREATE FUNCTION run(block text, actions text DEFAULT '', events text DEFAULT 'A2.5') RETURNS text
LANGUAGE sql AS $$
  SELECT play(format('inputs { A() key k retain 1 } find A as a { %s } %s', block, actions), events) $$;
CREATE FUNCTION show(expressions text) RETURNS SETOF text LANGUAGE sql AS $$
  SELECT format('%s => %s', e, data -> 'x')
  FROM string_to_table(expressions, '; ') AS t(untrimmed), btrim(untrimmed, E' \n') AS e,
       eql_test(query(format('inputs { A() retain 1 } find A as a { %%send("eventType":"X", "channel":"\"\"",
                              "fields":{"x":%s}); }', to_jsonb(e))), steps('A2.5/')) $$;

-- Integers truncate, and a fault is NULL. Floats follow IEEE 754.
SELECT show('-7 / 2; -7 % 2; 7 / 2.0; a.n / 0; 9223372036854775807 + a.n; a.v / 0; -a.v / 0.0; 0.0 / 0.0; 7.5 % 2');
SELECT show('0.0 / 0.0 != a.v; 0.0 / 0.0 = a.v; (-1.0).sqrt().isNaN(); (0.0).ln(); (1000.0).exp(); 1 min 2.5 sec; 1.5d');

-- "not" is looser than a comparison; "xor" lies between "and" and "or". NULL is unknown.
SELECT show('not 1 = 2; true or true xor true; true xor true and false; a.k = "x" or true; a.k = "x" xor true; a.k + "x"');

-- Methods
SELECT show('a.v.round(); (3.5).round(); (-a.v).floor(); a.v.ceil(); a.n.floor(); (1.0 / 0.0).round(); (-3).abs(); a.n.max(2); a.n.min(0.5)');
SELECT show('a.n.toFloat() / 2; a.n.pow(2); (100).log10(); a.v.formatFixed(2); (3.0).toString(); true.toString(); a.toString()');
SELECT show('"été".length(); " a ".ltrim() + " a ".rtrim(); "aB".toUpper() + "aB".toLower(); "12".toInteger(); "1x".toInteger(); "1.5".toFloat()');
SELECT show('"a.b.".replaceAll(".", "\\"); "abc".find("c"); "abc".find("x"); "abcd".substring(1, -1); "abcd".substring(2, 99); "a\t\"\n"');
SELECT run('log a.toString();', events => 'A1/say"\');

-- Locals start afresh each time, and end with their block.
SELECT run('integer i; string s; boolean b; float f := 1; i := i + 1; f := f / 2; send L(i, s, b, f) to "";',
           events => 'A A');
SELECT run('if a.v > 2 then { string s := "high"; log s at WARN; } else if a.v > 1 { string s; log s; }
            else { %custom("title":"(x)") { log "other" at TRACE; } }', events => 'A3 A2 A1 A');
SELECT play('inputs { A() retain 1; B() retain 1 } find A as a or B as b {
               ifpresent a as x { log "a" + x.n.toString(); } else ifpresent a, b { log "never"; }
               else { log a.toString(); }
               send b to ""; }', 'A B');

-- An undeclared type's columns are named after the arguments. Sends that differ share the output.
SELECT run('send Out(k, a.k, (a.k), -a.n, a.v) to ""; send Empty() to "";');
SELECT run('send Out(a.n, 1) to ""; send Out(a.v, 2.5) to "";');

-- A declared type has its own columns. What is sent does not come back into the query.
SELECT run('send B("b", 1, 2) to ""; send A(k, a.n + 1, 0) to ""; send a to "";');
SELECT run('send("eventType":".plant.B", "title":"t", "description":"", "channel":"\"c\" + k",
                 "fields":{"v":"a.n", "k":"\"\\\"\" + k", "n":"7"});');

-- Actions may be called from the block, from conditions and from each other, in any order.
SELECT play('parameters { float limit; } inputs { A() key k retain 5 }
  find A as a -> A as b where rose(a.v, b.v) { report(b.v - a.v); report(twice(twice(1))); }
  action report(float by) { if by > 3 { log label() + " jumped" at WARN; return; } send Rise(k, by) to ""; }
  action rose(float from, float to) returns boolean { return to > twice(from) + limit; }
  action twice(float x) returns float { x := x * 2; return x; }
  action label() returns string { return "key " + k; }', 'A1 A2 A3', '{"limit": 0.5}');

-- Calls within calls keep their arguments apart. An action that ends with no "return" gives NULL.
SELECT run('send R(less(less(9, 1), less(5, 2)), less(9, 1) - less(5, 2), maybe(true), maybe(false)) to "";',
           'action less(integer x, integer y) returns integer { integer z := x - y; return z; }
            action maybe(boolean b) returns integer { if b { return 1; } }');

-- Effects come in the order written. An action's own names hide the query's.
SELECT run('send R(noisy("1"), noisy("2")) to ""; if false and noisy("never") = "" { }',
           'action noisy(string k) returns string { string a := k; log a; return a; }');

-- In a sliding aggregate, and with the clock.
SELECT play('inputs { A() retain 2 } find every A as a where small(a.v) select sum(square(a.v)) as s
               having small(s - 10) { send Sum(s) to ""; }
             action small(float x) returns boolean { return x < 5; }
             action square(float x) returns float { return x * x; }', 'A1 A2 A9 A3 A4');
SELECT play('inputs { A() retain 9 } find every A as a where fresh(a.n) select count() as c { send C2(c) to ""; }
             action fresh(integer at) returns boolean { return currentTime - at < 2; }', 'A A A');

-- Packages, constants, escaped names, and keywords as names.
SELECT play_file('package plant.line; using com.apama.aggregates.sum;
  event A { constant float LOW := 1; constant float HIGH := LOW * 3; wildcard string k; integer n; decimal v; }
  package other;
  query Q { metadata { "by":"ops", "version":"2" } /* a comment */
    inputs { .plant.line.A(v > A.LOW) key k as #key retain A.HIGH.floor() } // another
    find plant.line.A : wait -> A : #every where every.v < .plant.line.A.HIGH {
      integer log := wait.n; log := log + 1; integer if; if := 5;
      send R(#log, if, key, wait.toString()) to ""; } }', 'A1 A2 A2.5');

-- An event may take the name of a built-in stream.
SELECT data FROM eql_test('event Alarm { integer code; }
    query Q { inputs { Alarm() retain 1 } find Alarm as a { send Test(a.code) to ""; } }',
  '[{"at": 0, "stream": "Alarm", "event": {"code": 7}}]');
