-- The windows, patterns and aggregates of find queries. See test/include/find.sql for the notation.
\set ECHO none
\i test/include/find.sql
\set ECHO all

CREATE FUNCTION held(input text, events text) RETURNS text LANGUAGE sql AS $$
  SELECT play(format('inputs { %s } find every A as a
                      select first(a.n) as oldest select count() as n { send Held(oldest, n) to ""; }',
                     input), events) $$;
CREATE FUNCTION found(pattern text, args text, events text) RETURNS text LANGUAGE sql AS $$
  SELECT play(format('inputs { A() key k within 10; B() key k within 10; C() key k within 10 }
                      find %s { send Hit(%s) to ""; }', pattern, args), events) $$;

-- An event leaves exactly when its time is up, and whichever of the two limits comes first.
SELECT held('A() within 2', 'A A A +1 A');
SELECT held('A() within 3 sec retain 2', 'A A A +2 A');

-- "with unique" comes after "retain": a hidden event takes room, and never comes back.
SELECT held('A() retain 3 with unique v', 'A1 A2 A2 A2 A3');
SELECT held('A() within 3 with unique v', 'A1 A2 A1 A A');

-- Each key has its own window, and NULL is a key.
SELECT held('A() key k retain 2', 'A/x A/ A/x A/ A/x');

-- Filters, by name and by position. An event that fails one takes no room.
SELECT held('A(v in (1:3]) retain 2', 'A1 A2 A A3 A4');
SELECT held('A(v in [3:1)) retain 2', 'A1 A2 A3');
SELECT held('A("q", *, >= (1 + 1)) retain 9', 'A2 A2/q A1/q A3/q');
SELECT held('A(k = *, [2:3], v < 9) retain 9', 'A1 A1 A9 A1');
SELECT held('A(k in ("r":"p"]) retain 9', 'A A/q A/r A/s');

-- An event that fails "where" does take room.
SELECT play('inputs { A() retain 2 } find every A as a where a.v > 0 select count() as n
             { send Held(n) to ""; }', 'A1 A1 A0 A1');
SELECT play('inputs { A() retain 2 } find A as a -> A as b where a.v > 0 { send Hit(a.n) to ""; }',
            'A1 A0 A0');

-- The most recent candidate fires, once for each event, and nothing is used up.
SELECT found('A as a -> B as b', 'a.n, b.n', 'B A A B B A');
SELECT found('A as a -> A as b -> A as c where a.v > c.v', 'a.n, b.n, c.n', 'A9 A8 A1 A1 A2');
SELECT found('A as a and B as b', 'a.n, b.n', 'B A A B');

-- One event may serve two names. On a tie, the last name has the newer event.
SELECT found('A as a and A as b', 'a.n, b.n', 'A A');
SELECT found('A as a and A as b where a.n != b.n', 'a.n, b.n', 'A A');

-- "or" binds one side, or both if they end together. A clause about an unbound name is skipped whole.
SELECT found('A as a or A as b where a.v > 1 where b.v < 3', 'a.n, b.n', 'A0 A2 A5');
SELECT found('(A as a -> C as c) or (B as b -> C as d)', 'a.n, c.n, b.n, d.n', 'A C B C');
SELECT found('C as c -> A as a or B as b where c.v > 5 and a.v > 5', 'a.n, b.n', 'C0 A9 B9');

-- "within" is strict, and spans a wait only if it names it.
SELECT found('A as a -> B as b within 2', 'a.n, b.n', 'A B B');
SELECT found('A as a -> B as b -> C as c within 2 between (b c)', 'a.n, b.n, c.n', 'A +3 B C C');
SELECT found('A as a -> B as b -> wait(5) within 2', 'b.n', 'A B B +9');
SELECT found('A as a -> B as b -> wait(5) as t within 7 between (a t)', 'b.n', 'A B B +9');

-- "without" looks strictly inside its range. The events that the range names do not block it.
SELECT found('A as a -> B as b without C as c where c.v = a.v', 'a.n, b.n', 'A1 A2 C2 B C1 B');
SELECT found('A as a -> A as b -> A as c without A as x', 'a.n, b.n, c.n', 'A A A');
SELECT found('A as a -> A as b -> A as c without A as x between (a c)', 'a.n', 'A A A');
SELECT play('inputs { A() retain 1; B() retain 1; C() retain 1 }
             find A as a -> B as b without C as c where c.v > 0 { send Hit(b.n) to ""; }', 'A C1 B C0 B');

-- An event at the very point of a wait is outside the range.
SELECT found('wait(2) -> A as a without B as b', 'a.n', 'B A A');
SELECT found('A as a -> wait(2) without B as b', 'a.n', 'A C B A B +9');

-- A wait may outlast the window, and a blocker counts even if it has left its own by then.
SELECT play('inputs { A() within 1; B() retain 1 }
             find A as a -> wait(5) without B as b where b.v = a.v { send Hit(a.n, currentTime) to ""; }',
            'A1 A2 B1 B0 +9');

-- "every" takes all candidates, oldest first, but fires only if one holds the latest event.
SELECT found('every A as a -> A as b select count() as c select nth(a.n * 10 + b.n, 1) as second',
             'c, second', 'A A A');
SELECT found('every A as a -> B as b select count() as c', 'c', 'A B A B');
SELECT found('every A as a or A as b where b.v > 1 select count() as c select count(b) as both',
             'c, both', 'A1 A2');
SELECT found('every A as a -> B as b having true', 'k', 'A A B');

-- A condition on the clock is tested afresh each time.
SELECT found('every A as a where currentTime - a.n < 2 select count() as c', 'c', 'A A A A');

-- Aggregates skip NULL and NaN, except count() and those that go by position.
CREATE FUNCTION total(aggregate text, events text) RETURNS text LANGUAGE sql AS $$
  SELECT found(format('every A as a select %s as x having last(a.n) = %s', aggregate,
                      cardinality(string_to_array(events, ' '))), 'x', events) $$;
SELECT aggregate, total(aggregate, 'A4 A A1 ANaN A1 A2') FROM unnest(ARRAY[
  'count()', 'count(a.v)', 'count(a.v > 1)', 'countUnique(a.v)', 'sum(a.v)', 'sum(a.n) / 2',
  'min(a.v)', 'max(a.v)', 'max(a.k)', 'avg(a.v)', 'mean(a.n)', 'wavg(a.v, a.n)', 'avg(a.n, a.v)',
  'wavg(a.n, a.v - 2)', 'stddev(a.v).pow(2).formatFixed(3)', 'stddev2(a.v).pow(2).formatFixed(3)',
  'first(a.v)', 'last(a.v)', 'nth(a.v, 1)', 'nth(a.v, 3)', 'nth(a.v, -1)', 'nth(a.v, 6)',
  'prior(a.v, 1)', 'prior(a.v, -1)', 'percentile(a.v, 50)', 'percentile(a.n, 100)',
  'com.apama.aggregates.max(a.n)']) AS aggregate;

-- A value that has left leaves no trace.
SELECT play('inputs { A() retain 2 } find every A as a select sum(a.v) as s { send Sum(s) to ""; }',
            'A1e17 A0.25 AInfinity A0.25 A0.5');

-- Select and having clauses run in order, and may use earlier names.
SELECT found('every A as a select last(a.v) as now having count() > 1 select now - first(a.v) as rise
              having rise > 0', 'now, rise', 'A1 A3 A0');

-- An input may be any stream, with its fields in any letter case.
SET timezone = 'UTC';
SELECT jsonb_strip_nulls(data) FROM eql_test($$query Jump { inputs { Point() key tag_id retain 2 }
    find Point as a -> Point as b where b.Value > a.value
    { send Jump(tag_id, b.ts.toFloat() - a.ts.toFloat()) to ""; send b to ""; } }$$,
  '[{"at": 1000, "stream": "Point", "event": {"tag_id": "T", "value": 1}},
    {"at": 2500, "stream": "Point", "event": {"tag_id": "T", "value": 2}}]');

-- The plan shows what became a filter, and when no search is needed.
SELECT eql_explain(query('inputs { A() key k retain 20 }
  find every A as a where a.v > 0 having last(a.v) > avg(a.v) { log k; }'));
SELECT eql_explain(query('inputs { A() key k within 60; B() key k retain 5 with unique v; C() key k within 60 }
  find A as a -> (B as b or C as c) -> wait(5) as t where k = "p" where a.v > 1 where b.v > 2 where c.v = a.v
  within 30 without C as x between (a t) where x.n > a.n { log k; }'));
SELECT eql_explain(query('parameters { integer depth; string who; } inputs { A(k = who) retain depth }
  find every A as a select sum(a.n) as total { send Total(total) to ""; }'));
