-- mode => 'latest': the current answer, with each changed key written once for each commit.
SET timezone = 'UTC';

SELECT eql_register('means', $$
    SELECT tag_id, avg(value), count(*) AS n FROM Point.win:time(1 hour) WHERE unit = 'mean'
    GROUP BY tag_id $$, mode => 'latest');
CREATE TABLE writes (tag_id text, xid xid8 DEFAULT pg_current_xact_id());
CREATE FUNCTION note_write() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO writes VALUES (new.tag_id);
    RETURN NULL;
END $$;
CREATE TRIGGER note_write AFTER INSERT OR UPDATE ON means FOR EACH ROW EXECUTE FUNCTION note_write();

INSERT INTO eql.point (tag_id, value, unit)
SELECT 'T' || n % 1000, n, 'mean' FROM generate_series(0, 19999) AS n;
SELECT eql_sync();
SELECT count(*), min(n), max(n), min(avg), max(avg) FROM means;
SELECT count(*) = count(DISTINCT (tag_id, xid::text)) AS once_for_each_commit FROM writes;

-- Only the key that changed is written, with a higher seq.
TRUNCATE writes;
INSERT INTO eql.point (tag_id, value, unit) VALUES ('T5', 0, 'mean'), ('T5', 0, 'mean');
SELECT eql_sync();
SELECT tag_id FROM writes;
SELECT tag_id, n FROM means ORDER BY seq DESC LIMIT 1;

-- A replacement's answer takes the place of the old one.
SELECT eql_register('means', $$
    SELECT tag_id, avg(value), count(*) AS n FROM Point.win:time(1 hour)
    WHERE unit = 'mean' AND tag_id IN ('T5', 'T6') GROUP BY tag_id $$,
    mode => 'latest', replace => true);
SELECT eql_sync();
SELECT tag_id, n FROM means ORDER BY tag_id;

-- A group that empties leaves the table, and so does one that drops out of the top n.
SELECT eql_register('live', $$
    SELECT tag_id, sum(value) FROM Point.win:length(2) WHERE unit = 'live' GROUP BY tag_id $$,
    mode => 'latest');
SELECT eql_register('top', $$
    SELECT tag_id, max(value) FROM Point.win:length(100) WHERE unit = 'live' GROUP BY tag_id
    ORDER BY max(value) DESC LIMIT 2 $$, mode => 'latest');
INSERT INTO eql.point (tag_id, value, unit) VALUES ('A', 1, 'live'), ('B', 2, 'live');
SELECT eql_sync();
SELECT tag_id, sum FROM live ORDER BY 1;
INSERT INTO eql.point (tag_id, value, unit) VALUES ('C', 3, 'live');
SELECT eql_sync();
SELECT tag_id, sum FROM live ORDER BY 1;
SELECT tag_id, max FROM top ORDER BY 2 DESC;

-- Groups come and go, within one commit and across two, and pass in and out of HAVING.
SELECT eql_register('churn', $$
    SELECT tag_id, sum(value) FROM Point.win:length(50) WHERE unit = 'churn' GROUP BY tag_id
    HAVING sum(value) > 8 $$, mode => 'latest');
CREATE TABLE churned AS SELECT n, 'T' || n * n % 61 AS tag_id, n % 7 AS value FROM generate_series(1, 600) n;
CREATE FUNCTION churn_errors(upto int) RETURNS bigint LANGUAGE sql AS $$
    SELECT count(*) FROM churn FULL JOIN (
        SELECT tag_id, sum(value)::float8 FROM churned WHERE n BETWEEN upto - 49 AND upto
        GROUP BY 1 HAVING sum(value) > 8) AS wanted USING (tag_id)
    WHERE churn.sum IS DISTINCT FROM wanted.sum $$;
INSERT INTO eql.point (tag_id, value, unit) SELECT tag_id, value, 'churn' FROM churned WHERE n <= 300;
SELECT eql_sync();
SELECT count(*), churn_errors(300) FROM churn;
CREATE TABLE old_churn AS TABLE churn;
INSERT INTO eql.point (tag_id, value, unit) SELECT tag_id, value, 'churn' FROM churned WHERE n > 300;
SELECT eql_sync();
SELECT count(*), churn_errors(600) FROM churn;

-- A row that the user has put back gives way when its group returns.
INSERT INTO churn SELECT * FROM old_churn WHERE tag_id NOT IN (SELECT tag_id FROM churn);
INSERT INTO eql.point (tag_id, value, unit) SELECT tag_id, 100, 'churn' FROM old_churn;
SELECT eql_sync();
SELECT count(*), bool_and(churn.sum >= 100) FROM churn JOIN old_churn USING (tag_id);

-- Many rows at once are stored in another order, but numbered in the order emitted.
SELECT eql_register('many', $$
    SELECT tag_id, value FROM Point.win:length(30000) WHERE unit = 'many' GROUP BY tag_id $$, mode => 'latest');
INSERT INTO eql.point (tag_id, value, unit) SELECT n, n, 'many' FROM generate_series(1, 30000) n;
SELECT eql_sync();
INSERT INTO eql.point (tag_id, value, unit) SELECT n, n + 0.5, 'many' FROM generate_series(15001, 45000) n;
SELECT eql_sync();
SELECT count(*), min(value), max(value), bool_and(value > before) AS in_order
FROM (SELECT value, lag(value) OVER (ORDER BY seq) AS before FROM many) AS rows;

-- A key whose new row is refused keeps its last one.
ALTER TABLE live ADD CHECK (sum < 100);
INSERT INTO eql.point (tag_id, value, unit) VALUES ('C', 500, 'live');
SELECT eql_sync();
SELECT tag_id, sum FROM live ORDER BY 1;
SELECT data FROM eql.rejected;

-- A row goes with an asset that leaves its category.
INSERT INTO eql.assets VALUES ('P1', 'pump'), ('P2', 'pump');
SELECT eql_register('pumps', 'SELECT avg(value) FROM Point.win:length(5)', category => 'pump',
                    mode => 'latest');
INSERT INTO eql.point (asset_id, value) VALUES ('P1', 1), ('P2', 2);
SELECT eql_sync();
DELETE FROM eql.assets WHERE asset_id = 'P1';
SELECT eql_sync();
SELECT asset_id, avg FROM pumps;

-- OUTPUT FIRST holds back a group's later rows, but not its end.
SELECT eql_register('firsts', $$ SELECT tag_id, count(*) FROM Point.win:length(2) GROUP BY tag_id
                                 OUTPUT FIRST EVERY 36500 days $$, mode => 'latest');
INSERT INTO eql.point (tag_id) VALUES ('gone'), ('back'), ('stays'), ('stays'), ('back');
SELECT eql_sync();
SELECT tag_id, count FROM firsts ORDER BY 1;

-- Instances keep their rows apart, and a new one leaves the others' alone.
SELECT eql_register('sales', $$
    event Sale { string shop; float amount; }
    query Large {
        parameters { float least; }
        inputs { Sale() key shop retain 1; }
        find Sale as s where s.amount > least { send Found(s.shop, s.amount) to ""; }
    } $$, mode => 'latest');
SELECT eql_instantiate('sales', 'over_10', '{"least": 10}');
INSERT INTO sale (shop, amount) VALUES ('north', 11);
SELECT eql_sync();
SELECT eql_instantiate('sales', 'over_20', '{"least": 20}');
SELECT eql_sync();
SELECT instance, shop, amount FROM sales;
INSERT INTO sale (shop, amount) VALUES ('north', 21), ('north', 22);
SELECT eql_sync();
SELECT instance, shop, amount FROM sales ORDER BY 1, 2;

-- mode => 'none' makes no table.
SELECT eql_register('silent', 'SELECT value FROM Point', mode => 'none');
INSERT INTO eql.point (value) VALUES (1);
SELECT eql_sync();
SELECT rows_out, to_regclass('silent') IS NULL AS no_table FROM eql.rules WHERE name = 'silent';

-- A find query has a latest row for each key, even when it needs no window.
SELECT eql_register('last_sale', $$
  event Sale { string shop; float amount; }
  query LastSale { inputs { Sale() key shop retain 1; } find Sale as s { send Out(shop, s.amount) to ""; } }
$$, mode => 'latest');
INSERT INTO sale (shop, amount) VALUES ('north', 1), ('south', 2), ('north', 3);
SELECT eql_sync();
SELECT shop, amount FROM last_sale ORDER BY shop;

-- A group that empties leaves the table even if it emits only on arrival, or only now and then.
SELECT eql_register(name, rule, mode => 'latest', clock => 'event', lateness => '0', idle => NULL)
FROM (VALUES
    ('beside', 'SELECT name, value, count(*) AS n FROM Test.win:time(1 min) GROUP BY name'),
    ('slowly', 'SELECT name, count(*) AS n FROM Test.win:time(1 min) GROUP BY name
                OUTPUT LAST EVERY 10 sec'),
    ('script', 'INSERT INTO Counts SELECT name, count() AS n FROM Test[value > 0]
                WINDOW SLIDING_TIME(1 min) GROUP BY name')) AS rules (name, rule);
INSERT INTO eql.test (name, value, ts)
VALUES ('gone', 1, '2026-01-05 10:00:00'), ('here', 1, '2026-01-05 10:00:45'),
       ('new', 0, '2026-01-05 10:01:15');
SELECT eql_sync();
SELECT ARRAY(SELECT name FROM beside ORDER BY 1) AS beside, ARRAY(SELECT name FROM slowly) AS slowly,
       ARRAY(SELECT name FROM script) AS script;
