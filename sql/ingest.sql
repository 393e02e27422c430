-- INSERT and COPY into a stream's view, and SELECT from it.
SET timezone = 'UTC';
SET datestyle = 'ISO';

INSERT INTO eql.test VALUES ('insert', 1, '2020-01-01'), (NULL, NULL, '2020-01-02') RETURNING *;
\echo :ROW_COUNT

COPY eql.test FROM stdin;
text	2	2020-01-03
\N	NaN	infinity
\.
\echo :ROW_COUNT
COPY eql.test (ts, value, name) FROM stdin (FORMAT csv, HEADER match, FORCE_NULL (name));
ts,value,name
2020-01-04,3,"a ""csv"", row"
2020-01-05,4,""
\.

-- A bad row says where it is, and takes the whole COPY with it.
COPY eql.test FROM stdin;
lost	5	2020-01-06
lost	five	2020-01-06
\.
\copy eql.test (nonsense) FROM '/dev/null'

-- These go through the trigger.
COPY eql.test FROM stdin WHERE value > 6;
filtered out	6	2020-01-07
filtered	7	2020-01-08
\.
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS
	$$ BEGIN RAISE NOTICE 'statement trigger'; RETURN NULL; END $$;
CREATE TRIGGER shout AFTER INSERT ON eql.test EXECUTE FUNCTION shout();
COPY eql.test FROM stdin;
with a trigger	8	2020-01-09
\.
DROP TRIGGER shout ON eql.test;

ALTER VIEW eql.test ALTER name SET DEFAULT 'default';
COPY eql.test (value, ts) FROM stdin;
9	2020-01-10
\.
SELECT * FROM eql.test;

-- With no ts, an event has the time at which its transaction committed.
CREATE TABLE moment (before_commit timestamptz);
BEGIN;
INSERT INTO eql.point (tag_id) VALUES ('A');
INSERT INTO eql.point (tag_id) VALUES ('B');
INSERT INTO moment VALUES (clock_timestamp());
COMMIT;
SELECT count(*), count(DISTINCT ts) AS instants, bool_and(ts BETWEEN before_commit AND now() + '1 ms')
FROM eql.point, moment;

-- A long COPY remembers the numbers that it has parsed, and tells similar ones apart.
CREATE TABLE spelt AS
SELECT n, format((ARRAY['%s', '-%s', '%s.5', ' %s ', '0000%s', '1234%s', '%se-2', '.%s'])[n % 8 + 1],
                 n * 7919 % 20011) AS value
FROM generate_series(1, 200000) n;
SELECT current_setting('data_directory') || '/spelt.copy' AS file \gset
COPY spelt TO :'file';
SELECT eql_define('CREATE STREAM Parsed (n long, value double)');
COPY parsed (n, value) FROM :'file';
SELECT count(*) FROM parsed JOIN spelt USING (n) WHERE parsed.value = spelt.value::float8;
COPY (SELECT n, CASE WHEN n < 200000 THEN value ELSE '' END FROM spelt ORDER BY n) TO :'file';
COPY parsed (n, value) FROM :'file';

-- COPY takes the same privileges as anywhere.
CREATE ROLE regress_collector;
SET ROLE regress_collector;
\copy eql.point (tag_id) FROM '/dev/null'
RESET ROLE;
GRANT INSERT ON eql.point TO regress_collector;
SET ROLE regress_collector;
COPY eql.point (tag_id) FROM stdin;
C
\.
\set VERBOSITY sqlstate
COPY eql.point (tag_id) FROM '/dev/null';
\set VERBOSITY default
SELECT count(*) FROM eql.point;
SELECT count(*) FROM eql.retained(1, '') AS (tag_id text);
SELECT eql.spans(1);
INSERT INTO eql.journal_0 VALUES (1, 0, 0, 0, 0, '');
RESET ROLE;
DROP OWNED BY regress_collector;
DROP ROLE regress_collector;

BEGIN READ ONLY;
\copy eql.point (tag_id) FROM '/dev/null'
ROLLBACK;
SELECT tag_id FROM eql.point;

-- Turning triggers off, as bulk loaders do, loses no event.
SET session_replication_role = replica;
INSERT INTO eql.oee (order_id) VALUES ('insert');
COPY eql.oee (order_id) FROM stdin;
copy
\.
\copy eql.oee (order_id) FROM '/dev/null' WHERE true
RESET session_replication_role;
SELECT order_id FROM eql.oee;

-- The trigger and the function behind the views check what they are used on.
SELECT * FROM eql.spans(1) AS span, eql.retained(1, span) AS (tag_id integer);
SELECT * FROM eql.retained(1, '') AS (tag_id integer);
SELECT * FROM eql.retained(99, '') AS (tag_id integer);
CREATE VIEW impostor AS SELECT 1 AS one;
CREATE TRIGGER ingest INSTEAD OF INSERT ON impostor FOR EACH ROW EXECUTE FUNCTION eql.ingest();
INSERT INTO impostor VALUES (1);
