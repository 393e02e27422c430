-- What a chain of a stream-worker script matches.
--
-- Events are written as a stream's letter and the value v, and come 100 ms apart; "+n" waits n ms
-- more. An event's id is its place in the list, not counting waits. A row is shown after the
-- millisecond at which it came.
\pset format unaligned
\pset tuples_only on
CREATE FUNCTION steps(events text) RETURNS jsonb LANGUAGE sql AS $$
  SELECT '[{"at": 0}]' || jsonb_agg(CASE WHEN waits THEN jsonb_build_object('at', at)
           ELSE jsonb_build_object('at', at, 'stream', left(word, 1), 'event',
                  jsonb_build_object('id', id, 'v', nullif(substr(word, 2), '')::int)) END ORDER BY n)
  FROM (SELECT n, word, waits, count(*) FILTER (WHERE NOT waits) OVER w AS id,
               sum(CASE WHEN waits THEN word::int ELSE 100 END) OVER w AS at
        FROM string_to_table(events, ' ') WITH ORDINALITY AS t(word, n),
             LATERAL (SELECT word LIKE '+%') AS l(waits)
        WINDOW w AS (ORDER BY n)) AS timed $$;
CREATE FUNCTION play(query text, events text) RETURNS text LANGUAGE sql AS $$
  SELECT coalesce(string_agg(format('%s: %s', (extract(epoch FROM emitted_at) * 1000)::int,
                                    replace(data::text, '"', '')), E'\n' ORDER BY n), 'no rows')
  FROM eql_test('CREATE STREAM A (id int, v int); CREATE STREAM B (id int, v int);
                 CREATE STREAM C (id int, v int); INSERT INTO O SELECT ' || query, steps(events))
       WITH ORDINALITY AS t(emitted_at, output, data, n) $$;

-- Without EVERY there is one attempt. A pattern ignores what it cannot use; a sequence dies of it.
SELECT play('a.id AS a, b.id AS b FROM a=A -> b=B', 'B A A B A B');
SELECT play('a.id AS a, b.id AS b FROM a=A, b=B', 'A B A B');
SELECT play('a.id AS a, b.id AS b FROM a=A, b=B', 'B A B');
SELECT play('a.id AS a FROM a=A', 'A A');

-- Only the streams of the FROM break a sequence, even with an event that fails every filter.
SELECT play('a.id AS a, b.id AS b FROM every a=A[v > 0], b=B', 'A1 C B A1 A0 B');

-- EVERY repeats a step, or a group one match at a time. An event is never used up.
SELECT play('a.id AS a, b.id AS b FROM every a=A -> b=B', 'A A B B');
SELECT play('a.id AS a, b.id AS b FROM every (a=A -> b=B)', 'A A B A B');
SELECT play('a.id AS a, b.id AS b FROM every a=A -> every b=A', 'A A A A');
SELECT play('a.id AS a, b.id AS b FROM every a=A, b=A', 'A A A');

-- Attempts are found by their keys, oldest first. NULL is no key.
SELECT play('a.id AS a, b.id AS b FROM every a=A -> b=B[v == a.v]', 'A1 A2 A A1 B B1 B2');
SELECT play('a.id AS a, c.id AS c FROM every a=A -> B[v == a.v] -> c=C', 'A1 A2 B2 B1 C');
SELECT play('a.id AS a, b.id AS b FROM a=A+ -> b=B[v == a.v]', 'A1 A2 B1 B2');

-- AND: either order, and one event may fill both sides. OR: the left side wins a tie.
SELECT play('a.id AS a, b.id AS b FROM every (a=A AND b=B)', 'B B A A B');
SELECT play('a.id AS a, b.id AS b FROM every (a=A[v > 1] AND b=A[v < 3])', 'A2 A5 A0');
SELECT play('a.id AS a, b.id AS b FROM every (a=A[v > 1] OR b=A[v < 3])', 'A2 A0');
SELECT play('a.id AS a FROM every a=A, B AND C', 'A B B C A B A C A C B A C B');

-- NOT ... FOR passes at the very instant, before that instant's events.
SELECT play('a.id AS a FROM every a=A -> NOT B FOR 1 sec', 'A +899 B A +900 B');
SELECT play('1 AS n FROM every NOT A FOR 1 sec', '+2400 A +1500');
SELECT play('c.id AS c FROM NOT A FOR 1 sec -> c=C', 'A +2000 C');

-- NOT with AND and OR.
SELECT play('a.id AS a, n.id AS n FROM every a=A -> NOT n=B AND C', 'A B C A C');
SELECT play('a.id AS a FROM every a=A -> NOT B[v > 1] AND B', 'A B2 A B1');
SELECT play('a.id AS a FROM every a=A -> NOT B FOR 1 sec AND C', 'A C +1000 A +1000 B C');
SELECT play('a.id AS a, c.id AS c FROM every a=A -> NOT B FOR 1 sec OR c=C', 'A B +2000 C A +2000');
SELECT play('a.id AS a FROM every a=A -> NOT B FOR 1 sec OR NOT C FOR 2 sec', 'A B +3000 A B C +3000');

-- An opening EVERY starts again when its attempt dies; a spoiled one dies only at its event.
SELECT play('b.id AS b FROM every (NOT A AND b=B)', 'A B B');
SELECT play('a.id AS a, b.id AS b FROM every (a=A -> b=B) WITHIN 1 sec', 'A +1000 B A B');

-- In a sequence a NOT kills even under OR, but ignores the rest of its stream.
SELECT play('a.id AS a FROM every a=A, NOT B[v > 0] FOR 1 sec OR C', 'A B1 C A B0 B0 C');

-- Before its first event, an attempt at a FOR ignores what it cannot use.
SELECT play('b.id AS b FROM NOT A FOR 1 sec, b=B', 'B B +1000 B');

-- WITHIN includes its last millisecond, and bounds only the steps before it.
SELECT play('a.id AS a FROM every a=A -> B WITHIN 1 sec', 'A +900 B A +901 B');
SELECT play('a.id AS a FROM every a=A -> B WITHIN 1 sec -> C', 'A B +5000 C A +5000 B C');
SELECT play('b.id AS b FROM A -> every b=B WITHIN 1 sec', 'A B +800 B B');
SELECT play('b.id AS b FROM A -> b=B+ WITHIN 1 sec -> C', 'A B B +1000 B C');

-- A count passes at its minimum and collects up to its maximum. The latest step is tried first.
SELECT play('a.id AS a FROM every a=A<2:>', 'A A A A A');
SELECT play('a.id AS a FROM a=A<2:3> -> B', 'A B A A A B');
SELECT play('a.id AS a, b.id AS b FROM a=A+ -> b=A[v > 5]', 'A9 A1 A9 A9');
SELECT play('a.id AS a, b.id AS b FROM a=A+ -> b=B* -> C', 'A A B A B C');
SELECT play('a.id AS a, b.id AS b FROM every a=A -> b=B<:2>', 'A B');
SELECT play('a.id AS a FROM a=A+ -> NOT B FOR 1 sec', 'A +500 A +2000');

-- Indexes. Only the events that the rule reads are kept, which must not show.
SELECT play('a[0].id AS p, a[1].id AS q, a[last - 1].id AS r, a[last].id AS s, a[2] is null AS t
             FROM every (a=A+ -> B)', 'A B A A A A A A A B');
SELECT play('a.id AS a FROM a=A[a[last] is null or a.v > a[last].v]+ -> B', 'A3 A1 A4 A4 A5 B');
SELECT play('a.id AS a FROM a=A[a[0].v > 2]+ -> B', 'A1 A3 A1 B');

-- In a sequence each step keeps its oldest attempt, unless they are part of the way through it.
SELECT play('a.id AS a, b.id AS b FROM every a=A, b=A+, C', 'A A A A C');
SELECT play('a.id AS a FROM every a=A<3>, B', 'A A A A B');
SELECT play('a.id AS a FROM every a=A, NOT A[v > 5] FOR 1 sec', 'A0 A0 A0 +2000');

-- An optional first step is skipped only while no older attempt waits beyond it.
SELECT play('a.id AS a, b.id AS b FROM every a=A*, b=B', 'B A A B B');
SELECT play('a.id AS a FROM every a=A*, NOT B FOR 1 sec', '+2000 A +2000');

-- The plan names the keys of an index, and says what bounds memory.
SELECT eql_explain($$INSERT INTO O SELECT b.value FROM every a=Point
  -> b=Point[tag_id == a.tag_id]+ -> NOT Point[tag_id == a.tag_id] FOR 1 min WITHIN 1 hour$$);
SELECT eql_explain($$INSERT INTO O SELECT a[0].value FROM every a=Point<3>, Point[value > a.value]$$);

DROP FUNCTION play, steps;
