-- Helpers for the tests of the languages. Include this with ECHO off.
SET timezone = 'UTC';
SET datestyle = 'ISO';

-- Runs a rule on a driven clock that starts at "start". Each line of the script is a number of
-- seconds, then optionally a stream and its event, or SET and variables, as a JSON object.
CREATE FUNCTION run(rule text, script text, start timestamptz DEFAULT '2027-01-04 10:00')
RETURNS TABLE (at float8, data jsonb) LANGUAGE sql AS $$
	SELECT extract(epoch FROM emitted_at - start)::float8, data
	FROM eql_test(rule, jsonb_build_array(jsonb_build_object('at', start)) || (
		SELECT jsonb_agg(
			jsonb_build_object('at', start + part[1]::float8 * interval '1 s') || CASE
				WHEN part[2] = '' THEN '{}'
				WHEN part[2] = 'SET' THEN jsonb_build_object('set', part[3]::jsonb)
				ELSE jsonb_build_object('stream', part[2], 'event', part[3]::jsonb)
			END ORDER BY number)
		FROM regexp_matches(script, '^\s*([\d.]+) *(\w*) *(.*)$', 'gn')
			WITH ORDINALITY AS line (part, number)))
$$;

-- The message and hint that a rule is refused with.
CREATE FUNCTION refusal(rule text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	hint text;
BEGIN
	PERFORM eql_explain(rule);
	RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
	RETURN concat_ws(E'\n    ', SQLSTATE || ' ' || SQLERRM, nullif(hint, ''));
END
$$;
