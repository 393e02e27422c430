
-- Looking in. Each function leaves out what its caller may not see.

CREATE FUNCTION eql.list_rules()
    RETURNS TABLE (name text, owner name, rule text, results regclass[], mode text, clock text,
        notify text, category text, params jsonb, timezone text, template text, worker integer,
        status text, error text, events_in bigint, rows_out bigint, state_bytes bigint, lag interval)
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_list_rules';
COMMENT ON FUNCTION eql.list_rules IS 'Internal: the rows of eql.rules.';

CREATE VIEW eql.rules AS
    SELECT name, owner, rule, status, error, events_in, rows_out, state_bytes, lag, results, mode,
        clock, notify, category, params, template, timezone, worker
    FROM eql.list_rules();
COMMENT ON VIEW eql.rules IS 'Your rules. Members of pg_monitor see the counters of all.';
COMMENT ON COLUMN eql.rules.name IS 'The name that it was registered under.';
COMMENT ON COLUMN eql.rules.owner IS 'The role whose privileges it has.';
COMMENT ON COLUMN eql.rules.rule IS 'Its text.';
COMMENT ON COLUMN eql.rules.status IS 'running, paused, failed or stopped.';
COMMENT ON COLUMN eql.rules.error IS 'Why it has failed.';
COMMENT ON COLUMN eql.rules.events_in IS 'Events of its streams so far, before any filter.';
COMMENT ON COLUMN eql.rules.rows_out IS 'Rows that it has emitted.';
COMMENT ON COLUMN eql.rules.state_bytes IS 'The memory of its windows and partial matches.';
COMMENT ON COLUMN eql.rules.lag IS 'How long the oldest event that it has yet to see has waited.';
COMMENT ON COLUMN eql.rules.results IS 'Its result tables.';
COMMENT ON COLUMN eql.rules.mode IS 'append, latest or none.';
COMMENT ON COLUMN eql.rules.clock IS 'arrival or event.';
COMMENT ON COLUMN eql.rules.notify IS 'The channel that its rows are sent to.';
COMMENT ON COLUMN eql.rules.category IS 'The category of assets that it runs for.';
COMMENT ON COLUMN eql.rules.worker IS 'The row of eql.workers that runs it.';
COMMENT ON COLUMN eql.rules.params IS 'The values of its parameters.';
COMMENT ON COLUMN eql.rules.template IS 'The rule that it is an instance of.';
COMMENT ON COLUMN eql.rules.timezone IS 'The time zone of its calendar functions and batches.';

CREATE FUNCTION eql.list_streams()
    RETURNS TABLE (ingest_table regclass, owner name, built_in boolean, columns text, name text,
        events bigint, last_arrival timestamptz)
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_list_streams';
COMMENT ON FUNCTION eql.list_streams IS 'Internal: the rows of eql.streams.';

CREATE VIEW eql.streams AS
    SELECT name, ingest_table, owner, built_in, columns, events, last_arrival
    FROM eql.list_streams();
COMMENT ON VIEW eql.streams IS
    'The streams that you may read or write. Members of pg_monitor see all.';
COMMENT ON COLUMN eql.streams.name IS 'The name that rules know it by.';
COMMENT ON COLUMN eql.streams.ingest_table IS 'Where its events are inserted.';
COMMENT ON COLUMN eql.streams.owner IS 'The owner of the ingest table.';
COMMENT ON COLUMN eql.streams.built_in IS 'False for a declared stream.';
COMMENT ON COLUMN eql.streams.columns IS 'Its columns and their types.';
COMMENT ON COLUMN eql.streams.events IS 'Events that the workers have read.';
COMMENT ON COLUMN eql.streams.last_arrival IS 'When the last of them arrived.';

CREATE FUNCTION eql.list_variables()
    RETURNS TABLE (name text, owner name, value text, type regtype)
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_list_variables';
COMMENT ON FUNCTION eql.list_variables IS 'Internal: the rows of eql.variables.';

CREATE VIEW eql.variables AS SELECT name, owner, type::text, value FROM eql.list_variables();
COMMENT ON VIEW eql.variables IS 'Your variables; all of them if you may register rules.';
COMMENT ON COLUMN eql.variables.name IS 'The name that rules know it by, in lower case.';
COMMENT ON COLUMN eql.variables.owner IS 'The role that may set it.';
COMMENT ON COLUMN eql.variables.type IS 'The SQL type of its values.';
COMMENT ON COLUMN eql.variables.value IS 'Its current value.';

CREATE FUNCTION eql.list_workers()
    RETURNS TABLE (worker integer, pid integer, rules integer, state_bytes bigint, lag interval)
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_list_workers';
COMMENT ON FUNCTION eql.list_workers IS 'Internal: the rows of eql.workers.';

CREATE VIEW eql.workers AS SELECT * FROM eql.list_workers();
COMMENT ON VIEW eql.workers IS
    'The workers of this database, for members of pg_monitor and roles that may register rules.';
COMMENT ON COLUMN eql.workers.worker IS 'Its number, from 0.';
COMMENT ON COLUMN eql.workers.pid IS 'Its process, as in pg_stat_activity; NULL if not running.';
COMMENT ON COLUMN eql.workers.rules IS 'How many rules it runs.';
COMMENT ON COLUMN eql.workers.state_bytes IS 'The memory of its rules and their strings.';
COMMENT ON COLUMN eql.workers.lag IS 'How far behind the events it is.';

GRANT SELECT ON eql.rules, eql.streams, eql.variables, eql.workers TO PUBLIC;
