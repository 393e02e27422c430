
-- Tables and channels that feed streams.

CREATE TABLE eql.attachment_catalog (
    source regclass PRIMARY KEY,
    stream integer NOT NULL,
    columns jsonb,
    search_path text NOT NULL,
    sender eql.role NOT NULL,
    follow text
);

CREATE TABLE eql.channel_catalog (
    channel name PRIMARY KEY,
    stream integer NOT NULL,
    owner eql.role NOT NULL
);

CREATE TABLE eql.lookup_catalog (
    stream integer PRIMARY KEY,
    source regclass NOT NULL,
    shape jsonb NOT NULL
);

CREATE TABLE eql.assets (
    asset_id text PRIMARY KEY,
    category text,
    calendar_id text,
    params jsonb NOT NULL DEFAULT '{}' CHECK (pg_catalog.jsonb_typeof(params) = 'object')
);

SELECT pg_catalog.pg_extension_config_dump('eql.attachment_catalog',
    'WHERE source IN (SELECT tgrelid FROM pg_catalog.pg_trigger WHERE tgname = ''eql_attach'')');
SELECT pg_catalog.pg_extension_config_dump('eql.channel_catalog', '');
SELECT pg_catalog.pg_extension_config_dump('eql.lookup_catalog', '');
SELECT pg_catalog.pg_extension_config_dump('eql.assets', '');

CREATE FUNCTION eql_attach(source regclass, stream text, columns jsonb DEFAULT NULL,
                           follow text DEFAULT NULL) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME';
CREATE FUNCTION eql_detach(source regclass) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
CREATE FUNCTION eql_listen(channel text, stream text) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_listen_channel';
CREATE FUNCTION eql_unlisten(channel text) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_unlisten_channel';

-- Whoever adds a partition to an attached table must be allowed to execute its trigger.
CREATE FUNCTION eql.send_row() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'eql_send_row';
CREATE FUNCTION eql.send_change() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_send_change';
CREATE FUNCTION eql.watch_tables() RETURNS event_trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_watch_tables';

CREATE TRIGGER eql_lookup AFTER INSERT OR UPDATE OR DELETE ON eql.assets
    FOR EACH ROW EXECUTE FUNCTION eql.send_change();
CREATE TRIGGER eql_lookup_truncate AFTER TRUNCATE ON eql.assets EXECUTE FUNCTION eql.send_change();
ALTER TABLE eql.assets ENABLE ALWAYS TRIGGER eql_lookup, ENABLE ALWAYS TRIGGER eql_lookup_truncate;

CREATE EVENT TRIGGER eql_watch_tables ON ddl_command_end
    WHEN TAG IN ('CREATE TABLE', 'CREATE TABLE AS', 'SELECT INTO', 'ALTER TABLE')
    EXECUTE FUNCTION eql.watch_tables();
ALTER EVENT TRIGGER eql_watch_tables ENABLE ALWAYS;

CREATE VIEW eql.attachments WITH (security_barrier) AS
SELECT source, coalesce(shape ->> 'name', name) AS stream, columns, follow,
       sender::oid::regrole AS attached_by
FROM eql.attachment_catalog
JOIN eql.stream_catalog ON id = stream
JOIN pg_catalog.pg_class ON pg_class.oid = source
JOIN pg_catalog.pg_trigger ON tgrelid = source AND tgname = 'eql_attach'
WHERE pg_catalog.pg_has_role(relowner, 'USAGE');

CREATE VIEW eql.channels WITH (security_barrier) AS
SELECT channel::text, coalesce(shape ->> 'name', name) AS stream, owner::oid::regrole
FROM eql.channel_catalog LEFT JOIN eql.stream_catalog ON id = stream
WHERE pg_catalog.pg_has_role(owner, 'USAGE');

GRANT SELECT ON eql.attachments, eql.channels TO PUBLIC;

COMMENT ON TABLE eql.attachment_catalog IS 'Internal: the attached tables. See eql.attachments.';
COMMENT ON TABLE eql.channel_catalog IS 'Internal: the open channels. See eql.channels.';
COMMENT ON TABLE eql.lookup_catalog IS 'Internal: the tables that rules look rows up in.';
COMMENT ON FUNCTION eql_attach IS 'Makes the rows inserted into a table events of a stream too.';
COMMENT ON FUNCTION eql_detach IS 'Undoes eql_attach(), for the tables that it follows too.';
COMMENT ON FUNCTION eql_listen IS 'Makes the JSON payloads on a NOTIFY channel events of a stream.';
COMMENT ON FUNCTION eql_unlisten IS 'Undoes eql_listen().';
COMMENT ON FUNCTION eql.send_row IS 'Internal: the trigger on an attached table.';
COMMENT ON FUNCTION eql.send_change IS 'Internal: the trigger on a lookup table.';
COMMENT ON FUNCTION eql.watch_tables IS 'Internal: the function of event trigger eql_watch_tables.';
COMMENT ON EVENT TRIGGER eql_watch_tables IS
    'Attaches new tables that are followed by name, and sends altered lookup tables again.';

COMMENT ON TABLE eql.assets IS 'The plant''s assets, for rules with a category and is_in_shift().';
COMMENT ON COLUMN eql.assets.asset_id IS 'As in the asset_id of events.';
COMMENT ON COLUMN eql.assets.category IS 'A rule with this category runs for the asset.';
COMMENT ON COLUMN eql.assets.calendar_id IS 'The calendar of its shifts; NULL for any.';
COMMENT ON COLUMN eql.assets.params IS 'Its own limits and the like, which rules read as asset.NAME.';

COMMENT ON VIEW eql.attachments IS 'The attached tables that the current role owns.';
COMMENT ON COLUMN eql.attachments.source IS 'The table.';
COMMENT ON COLUMN eql.attachments.stream IS 'The stream that it feeds.';
COMMENT ON COLUMN eql.attachments.columns IS 'The mapping; NULL if columns match by name.';
COMMENT ON COLUMN eql.attachments.follow IS 'New tables whose names are LIKE this are attached too.';
COMMENT ON COLUMN eql.attachments.attached_by IS 'The role whose INSERT privilege it uses.';

COMMENT ON VIEW eql.channels IS 'The NOTIFY channels that the current role has opened.';
COMMENT ON COLUMN eql.channels.channel IS 'The channel.';
COMMENT ON COLUMN eql.channels.stream IS 'The stream that it feeds.';
COMMENT ON COLUMN eql.channels.owner IS 'The role whose INSERT privilege it uses.';
