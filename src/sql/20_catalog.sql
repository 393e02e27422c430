
-- The catalog. Only the extension's functions touch these tables; people read the views on them.
-- Objects are kept as regclass and eql.role, which a dump carries by name.

CREATE TYPE eql.role;
CREATE FUNCTION eql.role_in(cstring) RETURNS eql.role
    LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'eql_role_in';
CREATE FUNCTION eql.role_out(eql.role) RETURNS cstring
    LANGUAGE internal STABLE STRICT PARALLEL SAFE AS 'regroleout';
CREATE FUNCTION eql.role_recv(internal) RETURNS eql.role
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'regrolerecv';
CREATE FUNCTION eql.role_send(eql.role) RETURNS bytea
    LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'regrolesend';
CREATE TYPE eql.role (INPUT = eql.role_in, OUTPUT = eql.role_out, RECEIVE = eql.role_recv,
    SEND = eql.role_send, LIKE = oid, CATEGORY = 'N');
CREATE CAST (eql.role AS oid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (oid AS eql.role) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON TYPE eql.role IS 'Internal: as regrole, but an unknown name is read as the current user.';
COMMENT ON FUNCTION eql.role_in IS 'Internal: reads an eql.role.';
COMMENT ON FUNCTION eql.role_out IS 'Internal: writes an eql.role.';
COMMENT ON FUNCTION eql.role_recv IS 'Internal: reads an eql.role in binary.';
COMMENT ON FUNCTION eql.role_send IS 'Internal: writes an eql.role in binary.';

CREATE SEQUENCE eql.stream_id AS integer START 100;
CREATE TABLE eql.stream_catalog (
    id integer PRIMARY KEY,
    name text COLLATE "C" NOT NULL, -- in lower case
    relation regclass NOT NULL UNIQUE,
    shape jsonb -- NULL for a built-in stream
);
CREATE UNIQUE INDEX stream_catalog_name ON eql.stream_catalog (name, (shape IS NULL));

CREATE TABLE eql.variable_catalog (
    name text COLLATE "C" PRIMARY KEY, -- in lower case
    owner eql.role NOT NULL,
    type integer NOT NULL,
    value jsonb NOT NULL
);

CREATE SEQUENCE eql.rule_id AS integer;
CREATE SEQUENCE eql.rule_team AS integer CYCLE;
CREATE TABLE eql.rule_catalog (
    id integer PRIMARY KEY,
    lineage integer NOT NULL,
    name text COLLATE "C" NOT NULL,
    owner eql.role NOT NULL,
    rule text NOT NULL,
    timezone text NOT NULL,
    notify text,
    mode text NOT NULL,
    retain interval NOT NULL,
    event_clock boolean NOT NULL,
    lateness interval NOT NULL,
    idle interval NOT NULL,
    category text,
    params jsonb,
    health_timeout interval NOT NULL,
    is_alarm boolean NOT NULL,
    alarm_key text,
    alarm_raise text,
    alarm_clear text,
    alarm_message text,
    on_delay interval NOT NULL,
    off_delay interval NOT NULL,
    priority text,
    is_template boolean NOT NULL,
    template integer NOT NULL,
    team integer NOT NULL,
    results regclass[] NOT NULL,
    reads integer[] NOT NULL,
    writes integer[] NOT NULL,
    bindings jsonb NOT NULL,
    paused boolean NOT NULL,
    ended boolean NOT NULL
);
CREATE UNIQUE INDEX rule_catalog_name ON eql.rule_catalog (name) WHERE NOT ended;
CREATE INDEX rule_catalog_instances ON eql.rule_catalog (template) WHERE template <> 0;
CREATE INDEX rule_catalog_versions ON eql.rule_catalog (lineage, id);
CREATE INDEX rule_catalog_results ON eql.rule_catalog USING gin (results) WITH (fastupdate = off);
CREATE INDEX rule_catalog_chained ON eql.rule_catalog USING gin (reads) WITH (fastupdate = off)
    WHERE writes <> '{}';

SELECT pg_catalog.pg_extension_config_dump('eql.stream_id', '');
SELECT pg_catalog.pg_extension_config_dump('eql.stream_catalog', 'WHERE shape IS NOT NULL');
SELECT pg_catalog.pg_extension_config_dump('eql.variable_catalog', '');
SELECT pg_catalog.pg_extension_config_dump('eql.rule_id', '');
SELECT pg_catalog.pg_extension_config_dump('eql.rule_team', '');
SELECT pg_catalog.pg_extension_config_dump('eql.rule_catalog',
    'WHERE NOT ended AND owner::pg_catalog.oid IN (SELECT oid FROM pg_catalog.pg_roles)');

COMMENT ON SEQUENCE eql.stream_id IS 'Internal: numbers the streams.';
COMMENT ON SEQUENCE eql.rule_id IS 'Internal: numbers the versions of rules.';
COMMENT ON SEQUENCE eql.rule_team IS 'Internal: deals rules out to the workers.';
COMMENT ON TABLE eql.stream_catalog IS 'Internal: the streams. See eql.streams.';
COMMENT ON TABLE eql.variable_catalog IS 'Internal: the variables. See eql.variables.';
COMMENT ON TABLE eql.rule_catalog IS 'Internal: each version of each rule. See eql.rules.';

CREATE FUNCTION eql.forget_dropped() RETURNS event_trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_forget_dropped';
COMMENT ON FUNCTION eql.forget_dropped IS 'Internal: takes dropped relations out of the catalog.';
CREATE EVENT TRIGGER eql_forget_dropped ON sql_drop EXECUTE FUNCTION eql.forget_dropped();
ALTER EVENT TRIGGER eql_forget_dropped ENABLE ALWAYS;
