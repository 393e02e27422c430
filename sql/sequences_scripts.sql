-- Stream-worker scripts: expressions, windows, partitions, chained statements and refusals.
--
-- Events are written as stream:k:v, and come 100 ms apart. Two seconds pass after the last.
\pset format unaligned
\pset tuples_only on
CREATE FUNCTION play(script text, events text DEFAULT '') RETURNS text LANGUAGE sql AS $$
  SELECT coalesce(string_agg(format('%s %s: %s', (extract(epoch FROM emitted_at) * 1000)::int,
                             output, replace(data::text, '"', '')), E'\n' ORDER BY n), 'no rows')
  FROM eql_test('CREATE STREAM A (k int, v double); CREATE STREAM B (k long, v float); ' || script,
         (SELECT '[{"at": 0}]' || coalesce(jsonb_agg(jsonb_build_object(
                   'at', n * 100, 'stream', f[1],
                   'event', jsonb_build_object('k', f[2]::int, 'v', f[3]::float8)) ORDER BY n), '[]')
                 || jsonb_build_object('at', count(*) * 100 + 2000)
          FROM string_to_table(events, ' ') WITH ORDINALITY AS t(word, n),
               string_to_array(word, ':', '') AS f))
       WITH ORDINALITY AS t(emitted_at, output, data, n) $$;

-- Logic has two values. Integers truncate, and nothing divides by zero.
SELECT play('INSERT INTO O SELECT v > 1 AS gt, not (v > 1) AS le, v == v AS eq, v != v AS ne,
             v > 1 or k > 5 AS any FROM A', 'A:1: A:1:2');
SELECT play('INSERT INTO O SELECT -7 / k AS q, -7 % k AS r, v / k AS f, 2L + 1.5F * 2D AS n FROM A',
            'A:2:1 A:0:1 A::1');
SELECT play($$INSERT INTO O SELECT ifThenElse(not v is null and v > 0, 'up', "down") AS way,
              coalesce(v, -1.0) AS v FROM A$$, 'A:1: A:1:2');

-- Comments, annotations and letter case. A star leaves out the ts that every stream has.
SELECT play($$@App:name('x') /* ; */ CREATE SINK STREAM Big (K int, V double); -- ;
              @info(name = 'q', @more(a = ')')) insert INTO big select * from a[A.V > 1]$$, 'A:1:1 A:2:2');
SELECT data FROM eql_test('INSERT INTO O SELECT b.tag_id, b.ts > a.ts AS later FROM a=Point, b=Point',
  '[{"at": 0, "stream": "Point", "event": {"tag_id": "x"}},
    {"at": 1, "stream": "Point", "event": {"tag_id": "y"}}]');

-- A value without AS is named after its function or its position.
SELECT play('INSERT INTO O SELECT sum(v), v + 1 FROM A', 'A:1:1');

-- A sink may have the name of a built-in stream.
SELECT play('CREATE SINK Alarm (k int); INSERT INTO Alarm SELECT k FROM A', 'A:1:1');

-- A column may have the name of its stream.
SELECT play('INSERT INTO V SELECT v FROM A;
             INSERT INTO O SELECT B is null AS no_b FROM every (V[v is null] OR B)', 'A:1:1 A:1: B:1:1');

-- HAVING, or WHERE, tries the aliases and then the input.
SELECT play('INSERT INTO O SELECT v * 10 AS v FROM A[k > 0] WHERE v > 15 and k < 3',
            'A:1:1 A:2:2 A:3:3');

-- Sliding windows give a row for each event, and none when one leaves.
SELECT play('INSERT INTO O SELECT k, count() AS n, sum(v) AS s, stdDev(v) AS d
             FROM A WINDOW SLIDING_LENGTH(3) GROUP BY k', 'A:1:1 A:2:5 A:1:3 A:1:');
SELECT play('INSERT INTO O SELECT min(v) AS lo, max(v) AS hi, avg(k) AS mean, distinctCount(v) AS kinds
             FROM A WINDOW SLIDING_TIME(300 millisec)', 'A:1:1 A:2: A:3:2 A:4:2 A:5:2');

-- Tumbling windows give each group's last event, or with nothing to group, every event.
SELECT play('INSERT INTO O SELECT k, v, count() AS n FROM A WINDOW TUMBLING_LENGTH(4) GROUP BY k',
            'A:2:1 A:1:2 A:1:3 A:2: A:1:5');
SELECT play('INSERT INTO O SELECT v FROM A WINDOW TUMBLING_LENGTH(2) HAVING v > 1', 'A:1:1 A:1:2 A:1:3 A:1:4');
SELECT play('INSERT INTO O SELECT sum(v) AS s FROM A WINDOW TUMBLING_TIME(250 millisec) HAVING s < 7',
            'A:1:1 A:1:2 A:1:3 A:1:4 A:1:5 A:1:6');

-- Without a window, aggregates run from the start, over matches too.
SELECT play('INSERT INTO O SELECT a.k, sum(b.v) AS s FROM every a=A, b=B GROUP BY a.k',
            'A:1:0 B:0:1 A:2:0 B:0:2 A:1:0 B:0:4');

-- Each row is delivered in full before the event goes to its next reader.
SELECT play('INSERT INTO Twice SELECT v * 2 AS v FROM A;
             INSERT INTO Pair SELECT t.v AS t, a.v AS a FROM every t=Twice, a=A;
             INSERT INTO B SELECT 0 AS k, t + a AS v FROM Pair;
             INSERT INTO Seen SELECT v FROM B', 'A:1:1 B:1:9');

-- Partitions: a NULL key is dropped, and a stream without a key goes to the keys that exist.
SELECT play('PARTITION WITH (k OF A, k OF B) BEGIN
               INSERT INTO O SELECT a.k, b.v FROM every a=A, b=B; END', 'A:1:0 A:2:0 A::0 B:1:5 B::6 B:2:7');
SELECT play('PARTITION WITH (k % 2 OF A) BEGIN
               INSERT INTO O SELECT count() AS n FROM B; INSERT INTO P SELECT k FROM A[false] END',
            'B:0:0 A:1:0 B:0:0 A:3:0 B:0:0');
SELECT play('PARTITION WITH (k OF A) BEGIN
               INSERT INTO #Sums SELECT k, sum(v) AS s FROM A WINDOW TUMBLING_TIME(1 sec);
               INSERT INTO O SELECT k, s, count() AS n FROM #Sums;
             END', 'A:1:1 A:2:2 A:1:4');

-- What would do nothing is pointed out.
SELECT FROM eql_explain($$CREATE SINK S WITH (type='log', prefix='x') (k int);
                          INSERT INTO O SELECT value FROM Point$$);

-- A key's time batches keep their alignment through a time with no events.
SELECT play('PARTITION WITH (k OF A) BEGIN
               INSERT INTO O SELECT k, count() AS n FROM A WINDOW TUMBLING_TIME(150 millisec) END',
            'A:1:0 A:2:0 B:0:0 B:0:0 B:0:0 A:1:0');

CREATE FUNCTION refusal(script text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  hint text;
BEGIN
  RETURN 'accepted: ' || play(script);
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
  RETURN concat_ws(E'\n  ', SQLSTATE || ' ' || SQLERRM, nullif(hint, ''));
END $$;

SELECT input || E'\n  ' || refusal('INSERT INTO O SELECT 1 AS one FROM ' || input) FROM unnest(ARRAY[
  'a=A, b=Smoke', 'a=A[w > 1], B', 'a=A, B[v > x.v]', 'a=A[v > b.v], b=B', 'a=A, a=B',
  'A WINDOW SLIDING(3)', 'A WINDOW SLIDING_LENGTH(0)', 'A WINDOW TUMBLING_TIME(0 sec)',
  'A WINDOW SLIDING_TIME(1000)',
  'every a=A WINDOW SLIDING_LENGTH(2)',
  'a=A, NOT B', 'a=A, NOT B OR A', 'a=A, NOT B AND NOT A FOR 1 sec', 'a=A, B FOR 1 sec',
  'a=A, NOT B FOR 0 sec', 'a=A, NOT B<2>',
  'a=A, (B -> A)', 'every (A -> every B)', 'a=A, every B', 'every (A, B)',
  'a=A<0>', 'a=A<3:2>', 'a=A*, B?', 'a=A -> every B*', 'a=A+ AND B', 'a=A<9999999999>',
  'A[v]', 'A[v == ''x'']', 'A[''a'' < ''b'']', 'A[not v > 1]', 'A[sum(v) > 1]', 'a=A+, B[a[k].v > 1]',
  'A[true] GROUP BY count()', 'a=#Inner', 'A[k = 1]', 'A[true]#window.length(2)']) AS input;

SELECT list || E'\n  ' || refusal('INSERT INTO O SELECT ' || list || ' FROM a=A+, b=B') FROM unnest(ARRAY[
  'v', '*', 'a.v, b.v', 'math:sin(b.v)', 'a[0] AS e', 'a.v + 1 AS x', 'mean(b.v) AS x', 'sum(max(b.v)) AS x',
  'coalesce(b.v, 0) AS x', 'ifThenElse(true, 1, ''x'') AS x', 'ifThenElse(true, 1) AS x',
  'count(DISTINCT b.v) AS x']) AS list;

SELECT script || E'\n  ' || refusal(script) FROM unnest(ARRAY[
  'CREATE SINK S WITH (type=''http'') (k int)',
  'CREATE SINK S (k int); INSERT INTO S SELECT v AS k FROM A',
  'INSERT INTO B SELECT v, k FROM A[true]',
  'INSERT INTO A SELECT k, v FROM A[true]',
  'INSERT INTO B SELECT * FROM A[true]; INSERT INTO A SELECT * FROM B',
  'PARTITION WITH (k OF A, v OF A) BEGIN INSERT INTO O SELECT k FROM A END',
  'PARTITION WITH (k OF A) BEGIN INSERT INTO #I SELECT k FROM A END; '
    'PARTITION WITH (k OF A) BEGIN INSERT INTO O SELECT k FROM #I END',
  'PARTITION WITH (k OF A) BEGIN INSERT INTO O SELECT k FROM A;',
  'INSERT INTO O SELECT k FROM A[true] INSERT INTO P SELECT k FROM A']) AS script;

DROP FUNCTION play, refusal;
