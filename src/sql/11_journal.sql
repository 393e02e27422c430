
-- The journal's segments and the two tables of saved states, which docs/journal.md describes. They
-- are written from C and never dumped. Compressing a chunk would take longer than writing it.

CREATE FUNCTION eql.discard_row() RETURNS trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'eql_discard_row';
COMMENT ON FUNCTION eql.discard_row() IS 'Internal: keeps other databases'' rows out of the journal.';
REVOKE ALL ON FUNCTION eql.discard_row() FROM PUBLIC;

DO $$
DECLARE
	shelf record;
BEGIN
	FOR shelf IN
		SELECT 'journal_' || n AS name, 'Internal: a segment of the journal.' AS purpose
		FROM pg_catalog.generate_series(0, 7) AS n
		UNION ALL
		SELECT 'store_' || n, 'Internal: the saved states and progress of rules.'
		FROM pg_catalog.generate_series(0, 1) AS n
	LOOP
		EXECUTE pg_catalog.format($sql$
			CREATE TABLE eql.%1$I (
				key1 bigint,
				key2 bigint,
				key3 bigint,
				subject bigint NOT NULL,
				kind integer NOT NULL,
				data bytea,
				PRIMARY KEY (key1, key2, key3) WITH (fillfactor = 100)
			) USING heap WITH (toast_tuple_target = 8160, autovacuum_enabled = off,
							   toast.autovacuum_enabled = off);
			ALTER TABLE eql.%1$I ALTER data SET STORAGE EXTERNAL;
			COMMENT ON TABLE eql.%1$I IS %2$L;
			REVOKE ALL ON eql.%1$I FROM PUBLIC;

			-- Subscribing to all tables of a database that has eql would copy its journal.
			CREATE TRIGGER discard_row BEFORE INSERT ON eql.%1$I
				FOR EACH ROW EXECUTE FUNCTION eql.discard_row();
			ALTER TABLE eql.%1$I ENABLE ALWAYS TRIGGER discard_row;
		$sql$, shelf.name, shelf.purpose);
	END LOOP;
END
$$;

CREATE TABLE eql.activation (
	database oid,
	since bigint,
	PRIMARY KEY (database, since)
);
COMMENT ON TABLE eql.activation IS 'Internal: names the database once its rules have started.';
REVOKE ALL ON eql.activation FROM PUBLIC;

CREATE FUNCTION eql.ingest() RETURNS trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'eql_ingest';
COMMENT ON FUNCTION eql.ingest() IS 'Internal: makes a row inserted into a stream''s view an event.';

CREATE FUNCTION eql.spans(stream integer) RETURNS SETOF bytea
	LANGUAGE c STABLE STRICT ROWS 10 AS 'MODULE_PATHNAME', 'eql_spans';
COMMENT ON FUNCTION eql.spans(integer) IS 'Internal: the journal, cut into short spans.';

CREATE FUNCTION eql.retained(stream integer, span bytea) RETURNS SETOF record
	LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'eql_retained';
COMMENT ON FUNCTION eql.retained(integer, bytea) IS 'Internal: a stream''s events in one span.';

CREATE FUNCTION eql_start() RETURNS void
	LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_start() IS 'Starts the rules of a restored or copied database.';
REVOKE ALL ON FUNCTION eql_start() FROM PUBLIC;

CREATE FUNCTION eql_sync(timeout interval DEFAULT '30 s') RETURNS void
	LANGUAGE c STRICT AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION eql_sync(interval) IS
	'Waits until the results of all events committed so far are committed.';
