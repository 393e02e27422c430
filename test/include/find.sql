-- Helpers for the tests of find queries. Each query may use the event types A, B and C.
\pset format unaligned
\pset tuples_only on

CREATE FUNCTION query(body text) RETURNS text LANGUAGE sql AS $$
  SELECT string_agg(format('event %s { string k; integer n; float v; } ', t), '')
         || format('query Q { %s }', body)
  FROM unnest('{A,B,C}'::text[]) AS t $$;

-- An event is written as its type, its v and "/k" (else k is "p"): "A", "B2.5", "A1/q". Events come
-- a second apart; "+n" waits n seconds more. An event's n is its place, not counting waits.
CREATE FUNCTION steps(events text) RETURNS jsonb LANGUAGE sql AS $$
  SELECT '[{"at": 0}]' || jsonb_agg(CASE WHEN waits THEN jsonb_build_object('at', at)
           ELSE jsonb_build_object('at', at, 'stream', left(word, 1), 'event', jsonb_build_object(
                  'n', n, 'v', nullif(split_part(substr(word, 2), '/', 1), '')::float8,
                  'k', CASE WHEN word LIKE '%/%' THEN nullif(split_part(word, '/', 2), '') ELSE 'p' END))
           END ORDER BY place)
  FROM (SELECT place, word, waits, count(*) FILTER (WHERE NOT waits) OVER w AS n,
               1000 * sum(CASE WHEN waits THEN word::int ELSE 1 END) OVER w AS at
        FROM string_to_table(events, ' ') WITH ORDINALITY AS t(word, place),
             LATERAL (SELECT word LIKE '+%') AS l(waits)
        WINDOW w AS (ORDER BY place)) AS timed $$;

-- Each row, after the second at which it came.
CREATE FUNCTION play_file(file text, events text, params jsonb DEFAULT NULL) RETURNS text
LANGUAGE sql AS $$
  SELECT coalesce(string_agg(format('%s: %s %s', extract(epoch FROM emitted_at)::float8, output, data),
                             E'\n' ORDER BY place), 'no rows')
  FROM eql_test(file, steps(events), params) WITH ORDINALITY AS t(emitted_at, output, data, place) $$;

CREATE FUNCTION play(body text, events text, params jsonb DEFAULT NULL) RETURNS text
LANGUAGE sql AS $$ SELECT play_file(query(body), events, params) $$;

CREATE FUNCTION file_refusal(file text, params jsonb DEFAULT NULL) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  hint text;
BEGIN
  PERFORM eql_test(file, '[{"at": 0}]', params);
  RETURN 'ACCEPTED';
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
  RETURN concat_ws(E'\n  ', SQLSTATE || ' ' || SQLERRM, nullif(hint, ''));
END $$;

CREATE FUNCTION refusal(body text, params jsonb DEFAULT NULL) RETURNS text
LANGUAGE sql AS $$ SELECT file_refusal(query(body), params) $$;
