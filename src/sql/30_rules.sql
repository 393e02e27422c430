
-- Rules. EXECUTE on eql_register is the right to make rules, streams and variables: the other
-- functions that make them check it, and the rest check ownership.

CREATE FUNCTION eql_register(name text, rule text, notify text DEFAULT NULL,
        mode text DEFAULT 'append', retain interval DEFAULT NULL, clock text DEFAULT 'arrival',
        lateness interval DEFAULT '5 s', idle interval DEFAULT '1 min', category text DEFAULT NULL,
        params jsonb DEFAULT NULL, replace boolean DEFAULT false, warm boolean DEFAULT false,
        worker integer DEFAULT NULL)
    RETURNS SETOF regclass LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_register IS 'Starts a rule and returns its result tables.';
REVOKE EXECUTE ON FUNCTION eql_register FROM PUBLIC;

CREATE FUNCTION eql_alarm(name text, rule text, raise text DEFAULT NULL, clear text DEFAULT NULL,
        key text DEFAULT NULL, on_delay interval DEFAULT '0', off_delay interval DEFAULT '0',
        priority text DEFAULT 'WARN', message text DEFAULT NULL, notify text DEFAULT NULL,
        mode text DEFAULT 'append', retain interval DEFAULT NULL, clock text DEFAULT 'arrival',
        lateness interval DEFAULT '5 s', idle interval DEFAULT '1 min', category text DEFAULT NULL,
        params jsonb DEFAULT NULL, replace boolean DEFAULT false, warm boolean DEFAULT false,
        worker integer DEFAULT NULL)
    RETURNS SETOF regclass LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_alarm IS 'Starts a rule whose rows raise and clear alarms in eql.alarms.';

CREATE FUNCTION eql_instantiate(template text, name text, params jsonb, warm boolean DEFAULT false)
    RETURNS SETOF regclass LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_instantiate IS
    'Starts an instance of a query that has parameters, and returns the tables that it shares.';

CREATE FUNCTION eql_unregister(name text, drop_results boolean DEFAULT false)
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_unregister IS 'Ends a rule. Its result tables stay, unless drop_results.';

CREATE FUNCTION eql_pause(name text) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_pause IS 'Keeps events from a rule until it is resumed.';

CREATE FUNCTION eql_resume(name text, skip_backlog boolean DEFAULT false)
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_resume IS
    'Resumes a paused rule or retries a failed one, and makes dropped result tables again.';

CREATE FUNCTION eql_define(text text) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_define IS 'Declares or drops streams and variables.';

-- The first form takes a quoted literal, which has no type yet.
CREATE FUNCTION eql_set(variable text, value text) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
CREATE FUNCTION eql_set(variable text, value anyelement)
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_set(text, text) IS 'Sets a variable, for the events that come after.';
COMMENT ON FUNCTION eql_set(text, anyelement) IS 'Sets a variable, for the events that come after.';
