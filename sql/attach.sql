-- Rows of users' tables as events. docs/ingest.md runs the recipe for each collector.
\set SHOW_CONTEXT never
SET timezone = 'UTC';
SET datestyle = 'ISO';

SELECT eql_register('seen', 'SELECT tag_id, value, quality, ts FROM Point');

-- Each shows what is new since it was last read.
CREATE TABLE marks (seq bigint, id bigint);
INSERT INTO marks VALUES (0, 0);
CREATE FUNCTION events() RETURNS TABLE (tag_id text, value float8, quality text, ts timestamptz)
LANGUAGE sql AS $$
    WITH mark AS (UPDATE marks SET seq = (SELECT coalesce(max(seq), 0) FROM seen))
    SELECT tag_id, value, quality, nullif(ts, emitted_at) FROM seen
    WHERE seq > (SELECT seq FROM marks) ORDER BY seq
$$;
CREATE FUNCTION rejections() RETURNS TABLE (source text, reason text, data jsonb) LANGUAGE sql AS $$
    WITH mark AS (UPDATE marks SET id = (SELECT coalesce(max(id), 0) FROM eql.rejected))
    SELECT source, reason, data FROM eql.rejected WHERE id > (SELECT id FROM marks) ORDER BY id
$$;

-- By name, in any letter case, with casts. Only inserts that commit count.
CREATE TABLE plain ("Tag_ID" varchar(9), value numeric, other int);
SELECT eql_attach('plain', 'point');
SELECT * FROM eql.attachments;
INSERT INTO plain VALUES ('A', 1.5, 0), ('B', NULL, 0);
BEGIN;
INSERT INTO plain VALUES ('C', 3, 0);
SAVEPOINT s;
INSERT INTO plain VALUES ('undone', 4, 0);
ROLLBACK TO s;
COMMIT;
UPDATE plain SET value = 9;
DELETE FROM plain;
SELECT eql_sync();
SELECT * FROM events();

-- Columns come, go and change type under the writer.
ALTER TABLE plain ADD quality text, DROP other, ALTER value TYPE text;
INSERT INTO plain VALUES ('D', '4', 'GOOD'), ('E', 'high', 'GOOD'), ('F', '6', 'BAD');
ALTER TABLE plain DROP value;
ALTER TABLE plain RENAME TO renamed;
INSERT INTO renamed VALUES ('G', 'GOOD');
SELECT eql_sync();
SELECT * FROM events();
SELECT * FROM rejections();
SELECT count(*) FROM renamed;

SELECT eql_detach('renamed');
SELECT eql_detach('renamed');
INSERT INTO renamed VALUES ('H', 'GOOD');
SELECT eql_sync();
SELECT * FROM events();

-- Telegraf: binary COPY of a wide row, whose time is UTC whatever the writer's zone.
CREATE TABLE cpu (time timestamp, host text, temp float8, load real);
SELECT eql_attach('cpu', 'Point', $$[
    {"tag_id": "host || '.TEMP'", "value": "temp", "ts": "time"},
    {"tag_id": "cpu.host || '.LOAD'", "value": "1 / new.load", "ts": "time", "where": "load IS NOT NULL"}
]$$);
SELECT current_setting('data_directory') || '/cpu.bin' AS file \gset
COPY (VALUES ('2027-01-04 08:00'::timestamp, 'a', 60::float8, 0.5::real),
             ('2027-01-04 08:01', 'b', 61, NULL), ('2027-01-04 08:02', 'c', 62, 0))
    TO :'file' (FORMAT binary);
SET timezone = 'Asia/Seoul';
COPY cpu FROM :'file' (FORMAT binary);
SET timezone = 'UTC';
SELECT eql_sync();
SELECT * FROM events();
SELECT * FROM rejections();

-- A column is added; one that a map needs is dropped, and comes back.
ALTER TABLE cpu ADD fan int, DROP load;
INSERT INTO cpu VALUES ('2027-01-04 08:03', 'd', 63, 900);
ALTER TABLE cpu ADD load real;
INSERT INTO cpu VALUES ('2027-01-04 08:04', 'e', 64, 900, 4);
SELECT eql_sync();
SELECT * FROM events();
SELECT * FROM rejections();
DROP TABLE cpu;
SELECT count(*) FROM eql.attachments;

-- Ignition: a lookup, and tables followed by name, earlier ones too.
CREATE TABLE tags (id int, path text);
INSERT INTO tags VALUES (1, 'flow'), (2, 'twice'), (2, 'twice again');
CREATE TABLE data_01 (tagid int, v float8, t_stamp bigint);
CREATE TABLE data_02 (LIKE data_01);
SELECT eql_attach('data_01', 'Point', $${"tag_id": "(SELECT path FROM tags WHERE id = tagid)",
    "value": "v", "ts": "to_timestamp(t_stamp / 1000.0)"}$$, follow => 'data\_%');
DROP TABLE data_01;
CREATE TABLE data_03 (t_stamp bigint, v float8, tagid int);
CREATE TABLE database_notes (LIKE data_02);
SELECT source, follow FROM eql.attachments ORDER BY source::text;
INSERT INTO data_02 VALUES (1, 1, 1799049600000), (2, 2, 0), (3, 3, 1799049600001);
INSERT INTO data_03 VALUES (1799049600002, 4, 1);
DROP TABLE tags;
INSERT INTO data_03 VALUES (0, 5, 1);
SELECT eql_sync();
SELECT * FROM events();
SELECT * FROM rejections();
SELECT eql_detach('data_03');
CREATE TABLE data_04 (LIKE data_02);
SELECT count(*) FROM pg_trigger WHERE tgname = 'eql_attach';

-- ThingsBoard: partitions with columns in another order, and redelivery.
CREATE TABLE kv (tag_id text, at int, value float8, PRIMARY KEY (tag_id, at)) PARTITION BY RANGE (at);
CREATE TABLE kv_1 PARTITION OF kv FOR VALUES FROM (0) TO (10);
SELECT eql_attach('kv', 'Point');
CREATE TABLE kv_2 (value float8, at int NOT NULL, tag_id text NOT NULL);
ALTER TABLE kv ATTACH PARTITION kv_2 FOR VALUES FROM (10) TO (20);
INSERT INTO kv VALUES ('A', 1, 1), ('A', 11, 2);
INSERT INTO kv VALUES ('A', 1, 3), ('A', 12, 4) ON CONFLICT (tag_id, at) DO UPDATE SET value = 3;
INSERT INTO kv VALUES ('A', 11, 5) ON CONFLICT DO NOTHING;
INSERT INTO kv_2 VALUES (6, 13, 'A');
ALTER TABLE kv DETACH PARTITION kv_2;
INSERT INTO kv_2 VALUES (7, 14, 'A');
SELECT eql_sync();
SELECT * FROM events();

-- A new stream takes the table's columns, and cannot be dropped while it is fed.
CREATE TABLE weighings (scale smallint, "Kg" numeric, ok boolean, at timestamp, extra json, id uuid);
SELECT eql_attach('weighings', 'Weighing');
INSERT INTO weighings VALUES (1, 2.5, true, '2027-01-04', '{"a": 1}', '6b1f0c1e00004000800000000000000a');
SELECT scale, kg, ok, at, extra, id, ts IS NOT NULL AS has_ts FROM weighing;
SELECT eql_define('DROP STREAM Weighing');

-- The whole row, as JSON.
SELECT eql_attach('weighings', 'AssetData', '{"asset_id": "scale", "values": "to_jsonb(new)"}');
INSERT INTO weighings (scale, ok) VALUES (2, false);
SELECT asset_id, "values" FROM eql.asset_data;

-- A generated column, which from PostgreSQL 18 need not be stored; and a value that is stored apart.
SELECT CASE WHEN current_setting('server_version_num')::int < 180000 THEN 'STORED' ELSE '' END AS kind
\gset
CREATE TABLE probes (name text, tenths int, value float8 GENERATED ALWAYS AS (tenths / 10.0) :kind);
SELECT eql_attach('probes', 'Test');
INSERT INTO probes SELECT string_agg(md5(n::text), ''), 25 FROM generate_series(1, 1000) AS n;
SELECT name = (SELECT name FROM probes) AS same_name, value FROM eql.test;

-- A mapping may itself write a table that has one.
CREATE FUNCTION enrol(id text) RETURNS text LANGUAGE sql AS $$
    CREATE TABLE IF NOT EXISTS enrolments ();
    INSERT INTO eql.assets VALUES (id) RETURNING asset_id
$$;
SELECT eql_attach('probes', 'Test', '{"name": "enrol(name)", "value": "value"}');
INSERT INTO probes VALUES ('new', 1), ('new', 2);
SELECT name, value FROM eql.test WHERE value < 1;
SELECT reason, data -> 'tenths' AS tenths FROM rejections();

-- Mistakes are found when attaching.
SELECT eql_attach('weighings', 'Point');
SELECT eql_attach('weighings', 'Pont', '{"value": "scale"}');
SELECT eql_attach('weighings', 'Point', '{"valeu": "scale"}');
SELECT eql_attach('weighings', 'Point', '{"value": "scael"}');
SELECT eql_attach('weighings', 'Point', '{"value": "1, 2"}');
SELECT eql_attach('weighings', 'Point', '{"value": "1; DROP TABLE weighings"}');
SELECT eql_attach('weighings', 'Point', '{"ts": "scale"}');
SELECT eql_attach('weighings', 'Point', '["scale"]');
SELECT eql_attach('weighings', 'Point', '[]');
SELECT eql_attach('weighings', NULL);
SELECT eql_attach('weighings', 'Weighing', follow => 'w%\');
SELECT eql_attach('seen', 'Point');
SELECT eql_attach('eql.point', 'Point');
SELECT eql_attach(0, 'Point');
ALTER TABLE renamed ENABLE ROW LEVEL SECURITY;
SELECT eql_attach('renamed', 'Point');

-- A result table is not followed, whether it is made before or after: its rule would feed itself.
CREATE TABLE plant_raw (name text);
SELECT eql_register('plant_before', 'SELECT name FROM Test');
SELECT eql_attach('plant_raw', 'Test', follow => 'plant%');
SELECT eql_register('plant_after', 'SELECT name FROM Test');
SELECT * INTO plant_copy FROM plant_raw;
SELECT source FROM eql.attachments WHERE follow = 'plant%' ORDER BY source::text;

-- A row that jsonb cannot hold is rejected as text.
CREATE TABLE documents (body json);
SELECT eql_attach('documents', 'Test', '{"name": "body::jsonb"}');
INSERT INTO documents VALUES ('"\u0000"');
SELECT reason, data FROM eql.rejected WHERE source = 'documents';
