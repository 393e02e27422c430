
-- The ingest views of the built-in streams, made from the compiler's own list of them.

CREATE FUNCTION eql.create_builtin_streams() RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_create_builtin_streams';
SELECT eql.create_builtin_streams();
DROP FUNCTION eql.create_builtin_streams();
