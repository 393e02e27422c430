
-- Trying rules out. None of these changes anything. They take an alarm's priority, which is in no
-- row, so that the arguments of eql_alarm() can be copied.

CREATE FUNCTION eql_test(rule text, steps jsonb, params jsonb DEFAULT NULL,
        category text DEFAULT NULL, clock text DEFAULT 'arrival', lateness interval DEFAULT '5 s',
        idle interval DEFAULT '1 min', alarm boolean DEFAULT false, raise text DEFAULT NULL,
        clear text DEFAULT NULL, key text DEFAULT NULL, on_delay interval DEFAULT '0',
        off_delay interval DEFAULT '0', priority text DEFAULT NULL, message text DEFAULT NULL)
    RETURNS TABLE (emitted_at timestamptz, output text, data jsonb)
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_test IS 'Runs a rule on a list of events, with a clock that they move.';

CREATE FUNCTION eql_backtest(rule text, sources jsonb, params jsonb DEFAULT NULL,
        category text DEFAULT NULL, alarm boolean DEFAULT false, raise text DEFAULT NULL,
        clear text DEFAULT NULL, key text DEFAULT NULL, on_delay interval DEFAULT '0',
        off_delay interval DEFAULT '0', priority text DEFAULT NULL, message text DEFAULT NULL)
    RETURNS TABLE (emitted_at timestamptz, output text, data jsonb)
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_backtest IS 'Runs a rule over history: a query for each of its streams.';

CREATE FUNCTION eql_watch(rule text, duration interval DEFAULT '10 s', params jsonb DEFAULT NULL,
        category text DEFAULT NULL, clock text DEFAULT 'arrival', lateness interval DEFAULT '5 s',
        idle interval DEFAULT '1 min', alarm boolean DEFAULT false, raise text DEFAULT NULL,
        clear text DEFAULT NULL, key text DEFAULT NULL, on_delay interval DEFAULT '0',
        off_delay interval DEFAULT '0', priority text DEFAULT NULL, message text DEFAULT NULL)
    RETURNS TABLE (emitted_at timestamptz, output text, data jsonb)
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_watch IS 'Runs a rule on live events, showing each row as it comes.';

CREATE FUNCTION eql_explain(rule text, format text DEFAULT 'text', params jsonb DEFAULT NULL,
        category text DEFAULT NULL, alarm boolean DEFAULT false, raise text DEFAULT NULL,
        clear text DEFAULT NULL, key text DEFAULT NULL, on_delay interval DEFAULT '0',
        off_delay interval DEFAULT '0', priority text DEFAULT NULL, message text DEFAULT NULL)
    RETURNS text LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_explain IS
    'The plan of a rule, its result columns and what bounds its memory; as text or Mermaid.';

CREATE FUNCTION eql_eval(expression text, event jsonb DEFAULT '{}')
    RETURNS jsonb LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_eval IS 'The value of an EQL expression for one event.';
