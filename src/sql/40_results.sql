
-- What could not be used. See results/rejected.c for why there are two tables.

CREATE SEQUENCE eql.rejected_id;
CREATE SEQUENCE eql.rejected_turn;
SELECT pg_catalog.nextval('eql.rejected_turn');
GRANT SELECT ON SEQUENCE eql.rejected_turn TO PUBLIC;

CREATE TABLE eql.rejected_0 (
    id bigint PRIMARY KEY,
    rejected_at timestamptz NOT NULL,
    owner oid NOT NULL,
    is_result boolean NOT NULL,
    rule text,
    source text NOT NULL,
    reason text NOT NULL,
    data jsonb NOT NULL
);
CREATE TABLE eql.rejected_1 (LIKE eql.rejected_0 INCLUDING ALL);

CREATE FUNCTION eql.read_rejected() RETURNS SETOF eql.rejected_0
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_read_rejected';
CREATE VIEW eql.rejected AS
SELECT rejected_at, rule, reason, data, source, id FROM eql.read_rejected();
GRANT SELECT ON eql.rejected TO PUBLIC;

CREATE SEQUENCE eql.notification_seq;
SELECT pg_catalog.pg_extension_config_dump('eql.notification_seq', '');

COMMENT ON SEQUENCE eql.rejected_id IS 'Internal: numbers the rows of eql.rejected.';
COMMENT ON SEQUENCE eql.rejected_turn IS 'Internal: which half of eql.rejected is being written.';
COMMENT ON SEQUENCE eql.notification_seq IS 'Internal: the seq of notifications that have no row.';
COMMENT ON TABLE eql.rejected_0 IS 'Internal: half of eql.rejected.';
COMMENT ON TABLE eql.rejected_1 IS 'Internal: half of eql.rejected.';
COMMENT ON FUNCTION eql.read_rejected IS 'Internal: the current role''s rows of eql.rejected.';
COMMENT ON VIEW eql.rejected IS
    'Recent events, payloads and rows that could not be used. Each role sees its own.';
COMMENT ON COLUMN eql.rejected.rejected_at IS 'When it was rejected.';
COMMENT ON COLUMN eql.rejected.rule IS 'The rule; NULL for an attached table or a channel.';
COMMENT ON COLUMN eql.rejected.reason IS 'Why.';
COMMENT ON COLUMN eql.rejected.data IS 'The event, payload or row.';
COMMENT ON COLUMN eql.rejected.source IS 'The stream, table or channel concerned.';
COMMENT ON COLUMN eql.rejected.id IS 'Rises with each rejection.';
