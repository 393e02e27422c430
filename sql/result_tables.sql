-- Making result tables, and what users may do to them.
\set SHOW_CONTEXT never
SET timezone = 'UTC';
SET datestyle = 'ISO';

CREATE FUNCTION send(VARIADIC readings float8[]) RETURNS void LANGUAGE sql AS $$
    INSERT INTO eql.point (tag_id, value) SELECT 'A', unnest(readings)
$$;
CREATE FUNCTION shape(regclass) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
    FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
$$;

-- Each value has a column of its type, and emitted_at an index.
SELECT eql_register('typed', $$
    SELECT tag_id, value, count(*) AS n, value > 1 AS big, ts, prevwindow(value) AS recent
    FROM Point.win:length(2) $$);
SELECT shape('typed');
SELECT indexdef FROM pg_indexes WHERE tablename = 'typed' ORDER BY 1;
SELECT send(1, 2, NULL);
SELECT eql_sync();
SELECT seq, tag_id, value, n, big, ts = emitted_at AS on_arrival, recent FROM typed ORDER BY seq;

-- seq goes on rising when the rows are gone.
TRUNCATE typed;
SELECT send(3);
SELECT eql_sync();
SELECT seq FROM typed;
SELECT eql_unregister('typed');

-- Names that would clash or be cut.
SELECT eql_register('typed', 'SELECT value FROM Point');
SELECT eql_register('clash', 'SELECT value AS seq FROM Point');
SELECT eql_register('clash', 'SELECT value AS xmin FROM Point');
SELECT eql_register('clash', 'SELECT value AS row_key FROM Point', mode => 'latest');
SELECT eql_register('clash', 'SELECT value AS ' || repeat('v', 64) || ' FROM Point');
SELECT eql_register(repeat('r', 60), $$
    INSERT INTO High SELECT value FROM Point[value > 1];
    INSERT INTO Low SELECT value FROM Point[value <= 1]; $$);

-- Several outputs, and a name with quotes.
SELECT eql_register('it''s "x"; --', $$
    INSERT INTO High SELECT value FROM Point[value > 1];
    INSERT INTO Low SELECT value FROM Point[value <= 1]; $$);
ALTER TABLE "it's ""x""; --_low" ADD COLUMN note text DEFAULT 'it''s low';
SELECT send(1, 2);
SELECT eql_sync();
SELECT seq, value FROM "it's ""x""; --_high";
SELECT seq, value, note FROM "it's ""x""; --_low";
SELECT eql_unregister('it''s "x"; --', drop_results => true);
SELECT count(*) FROM pg_class WHERE relname LIKE 'it''s%';

-- Of 1,000 rows with one that a CHECK refuses, 999 land, and in the user's indexes too.
SELECT eql_register('kept', 'SELECT tag_id, value FROM Point');
ALTER TABLE kept ADD CONSTRAINT not_500 CHECK (value <> 500);
CREATE UNIQUE INDEX kept_doubled ON kept ((value * 2)) WHERE value > 0;
INSERT INTO eql.point (tag_id, value) SELECT 'A', generate_series(1, 1000);
SELECT send(7, 1001);
SELECT eql_sync();
SELECT count(*), count(*) FILTER (WHERE value <= 1000) AS of_the_thousand FROM kept;
SET enable_seqscan = off;
SELECT value FROM kept WHERE value * 2 = 1998 AND value > 0;
RESET enable_seqscan;
SELECT rule, source, reason, data FROM eql.rejected ORDER BY id;
SELECT max(id) AS seen FROM eql.rejected \gset

-- Defaults, generated columns, other types, triggers and deferred foreign keys; in a table that
-- has been renamed and moved.
TRUNCATE kept;
DROP INDEX kept_doubled;
CREATE TABLE allowed (value numeric PRIMARY KEY);
INSERT INTO allowed VALUES (1), (2), (3), (4);
CREATE TABLE audit (what text);
CREATE FUNCTION vet() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF new.value = 2 THEN RAISE 'two is not wanted' USING ERRCODE = 'check_violation'; END IF;
    IF new.value = 3 THEN RETURN NULL; END IF;
    INSERT INTO audit VALUES (tg_table_name || ' ' || new.value);
    RETURN new;
END $$;
CREATE TRIGGER vet BEFORE INSERT ON kept FOR EACH ROW EXECUTE FUNCTION vet();
ALTER TABLE kept ALTER value TYPE numeric(3, 1), ADD site text DEFAULT 'here',
    ADD FOREIGN KEY (value) REFERENCES allowed DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE kept ADD half numeric GENERATED ALWAYS AS (round(value / 2, 1)) STORED;
CREATE SCHEMA elsewhere;
ALTER TABLE kept SET SCHEMA elsewhere;
ALTER TABLE elsewhere.kept RENAME TO moved;
SELECT send(1, 2, 3, 4, 5, 1000);
SELECT eql_sync();
SELECT value, site, half FROM elsewhere.moved ORDER BY seq;
TABLE audit;
SELECT source, reason, data FROM eql.rejected WHERE id > :seen ORDER BY id;
SELECT eql_unregister('kept', drop_results => true);

-- A dropped table may be made again by hand, here with partitions and old rows.
SELECT eql_register('split', 'SELECT value FROM Point');
DROP TABLE split;
CREATE TABLE split (seq bigint, emitted_at timestamptz, value float8) PARTITION BY RANGE (value);
CREATE TABLE split_low PARTITION OF split FOR VALUES FROM (0) TO (10);
CREATE TABLE split_rest PARTITION OF split DEFAULT;
INSERT INTO split VALUES (40, now(), 0);
SELECT eql_resume('split');
SELECT send(5, 50);
SELECT eql_sync();
SELECT tableoid::regclass, seq, value FROM split ORDER BY seq;
SELECT eql_unregister('split', drop_results => true);

-- Replacing keeps rows and views, adds columns, and refuses what the table cannot take.
SELECT eql_register('edited', 'SELECT tag_id, value FROM Point');
CREATE VIEW edited_view AS SELECT value FROM edited;
SELECT send(1);
SELECT eql_register('edited', 'SELECT value, value * 2 AS twice FROM Point', replace => true);
SELECT send(2);
SELECT eql_sync();
SELECT seq, tag_id, value, twice FROM edited ORDER BY seq;
SELECT count(*) FROM edited_view;
SELECT eql_register('edited', 'SELECT tag_id AS value FROM Point', replace => true);
SELECT eql_register('edited', 'SELECT value FROM Point', replace => true, mode => 'latest');
ALTER TABLE edited ALTER value SET NOT NULL;
SELECT eql_register('edited', 'SELECT tag_id FROM Point', replace => true);

-- What the owner has made of the table does not stand in the way of a version that keeps to it.
SELECT eql_register('bent', 'SELECT value FROM Point');
ALTER TABLE bent ALTER value TYPE text, ADD stamp text NOT NULL;
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.stamp = 'x'; RETURN new; END $$;
CREATE TRIGGER stamp BEFORE INSERT ON bent FOR EACH ROW EXECUTE FUNCTION stamp();
SELECT eql_resume('bent');
SELECT eql_register('bent', 'SELECT value FROM Test', replace => true);
INSERT INTO eql.test (value) VALUES (1.5);
SELECT eql_sync();
SELECT value, stamp FROM bent;

-- Mode none keeps no table; a later version finds the old one again.
SELECT eql_register('edited', 'SELECT value FROM Point', replace => true, mode => 'none');
SELECT send(3);
SELECT eql_register('edited', 'SELECT value FROM Point', replace => true);
SELECT send(4);
SELECT eql_sync();
SELECT seq, value FROM edited ORDER BY seq;
SELECT eql_unregister('edited');

-- A replaced rule does not take another rule's table.
SELECT eql_register('pair_low', 'SELECT value FROM Point');
SELECT eql_register('pair', 'SELECT value FROM Point');
SELECT eql_register('pair', $$
    INSERT INTO High SELECT value FROM Point[value > 1];
    INSERT INTO Low SELECT value FROM Point[value <= 1]; $$, replace => true);
SELECT eql_unregister('pair'), eql_unregister('pair_low');

-- Instances share their template's table.
SELECT eql_register('large', $$
    event Sale { string shop; float amount; }
    query Large {
        parameters { float least; }
        inputs { Sale() key shop retain 1; }
        find Sale as s where s.amount > least { send Found(s.shop, s.amount) to ""; }
    } $$);
SELECT eql_instantiate('large', 'over_10', '{"least": 10}');
SELECT eql_instantiate('large', 'over_20', '{"least": 20}');
INSERT INTO sale (shop, amount) VALUES ('north', 15), ('south', 25);
SELECT eql_sync();
SELECT instance, shop, amount FROM large ORDER BY 1, 2;
SELECT count(DISTINCT seq) FROM large;
SELECT eql_unregister('over_10', drop_results => true);
SELECT instance, shop, amount FROM large;

-- On the event clock, what is late or far ahead is rejected, and makes nobody else late.
SELECT eql_register('minutes', 'SELECT count(*), window_start() FROM AssetEvent.win:time_batch(1 min)',
                    clock => 'event');
INSERT INTO eql.asset_event (ts)
VALUES ('2020-01-01 08:00:05'), ('2090-01-01'), ('2020-01-01 08:00:40'), ('2020-01-01 08:01:30'),
       ('2020-01-01 08:00:50');
SELECT eql_sync();
SELECT count, window_start FROM minutes;
SELECT source, reason, data ->> 'ts' AS ts FROM eql.rejected WHERE rule = 'minutes' ORDER BY id;
