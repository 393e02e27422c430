
-- What holds for every table and sequence whose comment says that it is internal.

CREATE FUNCTION eql.ignore_replicated() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_ignore_replicated';
COMMENT ON FUNCTION eql.ignore_replicated IS
    'Internal: keeps a subscription to all tables from copying another database''s rules.';

DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        WITH internal AS (
            SELECT oid::regclass AS name, relkind = 'r' AS is_table, relowner, relacl
            FROM pg_catalog.pg_class
            WHERE relnamespace = 'eql'::regnamespace
              AND pg_catalog.obj_description(oid, 'pg_class') LIKE 'Internal:%')

        -- ALTER DEFAULT PRIVILEGES must not hand out rule texts, or a way to forge a rule's owner.
        SELECT pg_catalog.format('REVOKE %s ON %s FROM %s', privilege_type, name,
                   CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM internal, pg_catalog.aclexplode(relacl)
        WHERE grantee <> relowner AND (is_table OR privilege_type <> 'SELECT')
        UNION ALL
        SELECT pg_catalog.format('COMMENT ON COLUMN %s.%I IS %L', name, attname,
                   'Internal: may change in any release.')
        FROM internal JOIN pg_catalog.pg_attribute ON attrelid = name
        WHERE is_table AND attnum > 0
        UNION ALL
        SELECT pg_catalog.format(
                   'CREATE TRIGGER ignore_replicated BEFORE INSERT OR UPDATE OR DELETE ON %1$s
                        FOR EACH ROW EXECUTE FUNCTION eql.ignore_replicated();
                    ALTER TABLE %1$s ENABLE REPLICA TRIGGER ignore_replicated', name)
        FROM internal
        WHERE is_table AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = name)
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;
