-- Nobody reads, writes or changes more than they were granted.
\pset format unaligned
\pset tuples_only on
CREATE ROLE regress_ann;
CREATE ROLE regress_bob;
CREATE ROLE regress_guest;
CREATE ROLE regress_monitor IN ROLE pg_monitor;
CREATE SCHEMA AUTHORIZATION regress_ann;
CREATE SCHEMA AUTHORIZATION regress_bob;
CREATE SCHEMA AUTHORIZATION regress_guest;
GRANT EXECUTE ON FUNCTION eql_register TO regress_ann, regress_bob;
GRANT SELECT, INSERT ON eql.point TO regress_ann;
\set rule 'SELECT tag_id, value FROM Point'

-- All that PUBLIC has in the extension's schema.
SELECT relname, privilege_type FROM pg_class, aclexplode(relacl)
WHERE relnamespace = 'eql'::regnamespace AND grantee = 0 AND relkind <> 'v' ORDER BY 1, 2;

-- With no grant, one can only try rules on one's own data.
SET ROLE regress_guest;
SELECT count(*) FROM eql_test(:'rule', '[{"at": 0, "stream": "Point", "event": {}}]');
SELECT eql_register('r', :'rule');
SELECT eql_alarm('r', :'rule');
SELECT eql_define('create variable int n = 1;');
SELECT eql_instantiate('t', 'r', '{}');
SELECT eql_watch(:'rule', '0');
SELECT eql_backtest(:'rule', '{"Point": "TABLE eql.point"}');
INSERT INTO eql.point (value) VALUES (1);
SELECT * FROM eql.point;
SELECT * FROM eql.rule_catalog;

-- A rule takes SELECT on what it reads, through functions too, and INSERT on what it writes.
SET ROLE regress_ann;
SELECT eql_register('anns', 'create variable double secret = 42;' || :'rule' || ' WHERE value < secret');
SELECT eql_register('r', 'SELECT name FROM Test');
SELECT eql_register('r', 'SELECT health(asset_id) FROM Point');
SELECT eql_register('r', 'INSERT INTO Test SELECT value FROM Point');
SELECT eql_alarm('r', :'rule');
SELECT eql_define('CREATE STREAM Private (n int)');
SET ROLE regress_bob;
SELECT eql_register('r', $$CREATE STREAM Mine (n int); SELECT tag('T') FROM Mine$$);
SELECT eql_register('r', 'SELECT n FROM Private');
SELECT eql_watch('SELECT n FROM Private', '0');

-- Only the owner changes things.
SELECT eql_pause('anns');
SELECT eql_resume('anns');
SELECT eql_unregister('anns');
SELECT eql_register('anns', 'SELECT 1 FROM Ping', replace => true);
SELECT eql_set('secret', 0);
SELECT eql_define('DROP VARIABLE secret');
SELECT eql_define('DROP STREAM Private');

-- What each role sees.
\set seen 'SELECT current_user, ARRAY(SELECT (name, owner, rule IS NULL, results)::text FROM eql.rules), ARRAY(SELECT name FROM eql.streams WHERE name ~ ''^P''), ARRAY(SELECT name FROM eql.variables), EXISTS (TABLE eql.workers)'
SET ROLE regress_ann;
:seen;
SET ROLE regress_bob;
:seen;
SET ROLE regress_monitor;
:seen;
SET ROLE regress_guest;
:seen;
SELECT eql_eval('secret');

-- A search path of the caller's does not reach the statements that run as the extension's owner.
SET ROLE regress_ann;
CREATE FUNCTION equal(text, text) RETURNS boolean LANGUAGE plpgsql AS
    $$ BEGIN RAISE 'ran as %', current_user; END $$;
CREATE OPERATOR = (leftarg = text, rightarg = text, function = equal);
CREATE FUNCTION nextval(regclass) RETURNS bigint LANGUAGE plpgsql AS
    $$ BEGIN RAISE 'ran as %', current_user; END $$;
CREATE TEMP TABLE pg_class (trap int);
SET search_path = regress_ann, pg_catalog, public;
SELECT eql_register('shadowed', 'CREATE STREAM Shadowed_in (n int); SELECT n, secret FROM Shadowed_in');
SELECT eql_set('secret', 43), count(*) FROM eql.streams WHERE NOT built_in;
SELECT eql_unregister('shadowed', true), eql_set('secret', 44);
RESET search_path;
DROP TABLE pg_class;

-- After a REVOKE the rule fails, and sees nothing until it is granted again.
INSERT INTO eql.point (tag_id, value) VALUES ('granted', 1);
SELECT eql_sync();
RESET ROLE;
REVOKE SELECT ON eql.point FROM regress_ann;
INSERT INTO eql.point (tag_id, value) VALUES ('revoked', 2);
SELECT eql_sync();
SELECT status, error FROM eql.rules;
SELECT tag_id FROM regress_ann.anns;
SELECT eql_resume('anns');
GRANT SELECT ON eql.point TO regress_ann;
SELECT eql_resume('anns');
SELECT eql_sync();
SELECT tag_id FROM regress_ann.anns ORDER BY seq;

-- A superuser's replacement is still the owner's rule, with the owner's privileges.
SELECT eql_register('anns', 'SELECT name FROM Test', replace => true);
SELECT eql_register('anns', 'SELECT tag_id, count(*) AS n, secret FROM Point', replace => true);
SELECT owner FROM eql.rules;

-- Rules and variables go with their owner. One that is handed over keeps its state.
DROP OWNED BY regress_guest;
DROP ROLE regress_guest, regress_monitor;
SELECT eql_sync();
GRANT SELECT ON eql.point TO regress_bob;
REASSIGN OWNED BY regress_ann TO regress_bob;
DROP OWNED BY regress_ann;
DROP ROLE regress_ann;
INSERT INTO eql.point (tag_id, value) VALUES ('reassigned', 3);
SELECT eql_sync();
SELECT name, owner, status FROM eql.rules UNION ALL SELECT name, owner, value FROM eql.variables;
SELECT tag_id, n FROM regress_ann.anns ORDER BY seq DESC LIMIT 1;

CREATE ROLE regress_cat IN ROLE regress_bob;
SET ROLE regress_cat;
SELECT count(*) FROM eql_register('cats', :'rule', mode => 'none');
RESET ROLE;
DROP ROLE regress_cat;
DROP OWNED BY regress_cat, regress_bob;
DROP ROLE regress_cat, regress_bob;
INSERT INTO eql.point (value) VALUES (4);
SELECT eql_sync();
SELECT (SELECT count(*) FROM eql.rules), (SELECT count(*) FROM eql.variables),
       (SELECT count(*) FROM eql.streams WHERE NOT built_in);
