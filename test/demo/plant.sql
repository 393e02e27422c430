-- Three pumps, each with a temperature, a pressure and a flow, read five times a second. Every
-- 30 seconds the same things go wrong, in the first ten.

CREATE FUNCTION reading(pump text, measure text, t float8) RETURNS float8 LANGUAGE sql
RETURN round((random() + CASE
    WHEN (pump, measure) = ('PUMP-1', 'TEMP') THEN greatest(70, 105 - 10 * abs(t - 4))
    WHEN (pump, measure) = ('PUMP-2', 'PRESSURE') AND t BETWEEN 4 AND 4.1 THEN 95
    WHEN (pump, measure) = ('PUMP-2', 'FLOW') AND t BETWEEN 5 AND 5.1 THEN 3
    WHEN (pump, measure) = ('PUMP-3', 'FLOW') AND t BETWEEN 6 AND 10 THEN NULL
    WHEN measure = 'TEMP' THEN 70
    WHEN measure = 'PRESSURE' THEN 40
    ELSE 120
END)::numeric, 1);

CREATE PROCEDURE run_plant() LANGUAGE plpgsql AS $$
BEGIN
    FOR tick IN 0 .. 5 * 86400 LOOP
        INSERT INTO eql.point (asset_id, tag_id, value)
        SELECT pump, pump || '.' || measure, value
        FROM unnest('{PUMP-1,PUMP-2,PUMP-3}'::text[]) AS pump,
             unnest('{TEMP,PRESSURE,FLOW}'::text[]) AS measure,
             reading(pump, measure, tick % 150 / 5.0) AS value
        WHERE value IS NOT NULL;
        COMMIT;
        PERFORM pg_sleep(0.2);
    END LOOP;
END $$;

CREATE VIEW matches (at, rule, what) AS
SELECT raised_at, name, 'raised: ' || message FROM eql.alarms
UNION ALL SELECT cleared_at, name, 'cleared: ' || key FROM eql.alarms WHERE cleared_at IS NOT NULL
UNION ALL SELECT emitted_at, 'blockage', format('%s: pressure %s, then flow %s', asset_id, pressure, flow)
          FROM blockage
UNION ALL SELECT emitted_at, 'silent', tag_id || ' has stopped reporting' FROM silent
UNION ALL SELECT emitted_at, 'hottest', format('%s averaged %s', asset_id, round(mean::numeric, 1))
          FROM hottest;

-- Prints the matches as they come, until the last fault of the cycle has been found.
CREATE PROCEDURE follow_matches() LANGUAGE plpgsql AS $$
DECLARE
    shown matches[] := '{}';
    m matches;
BEGIN
    WHILE NOT EXISTS (SELECT FROM unnest(shown) WHERE rule = 'silent') LOOP
        FOR m IN SELECT * FROM matches AS seen WHERE seen <> ALL (shown) ORDER BY at LOOP
            RAISE INFO '%  %  %', to_char(m.at, 'HH24:MI:SS.MS'), rpad(m.rule, 8), m.what;
            shown := shown || m;
        END LOOP;
        PERFORM pg_sleep(0.05);
    END LOOP;
END $$;
