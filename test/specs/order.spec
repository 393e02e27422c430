# Events are in the order of their commits, a transaction's stay together, and an open transaction
# holds nobody up.

setup { SELECT eql_register('seen', 'SELECT name FROM Test'); }
teardown { SELECT eql_unregister('seen', drop_results => true); }

session a
step a_begin	{ BEGIN; }
step a_begin_rr	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step a_first	{ INSERT INTO eql.test (name) VALUES ('a1'); }
step a_many		{ INSERT INTO eql.test (name) SELECT 'filler' FROM generate_series(1, 70000); }
step a_second	{ INSERT INTO eql.test (name) VALUES ('a2'); }
step a_register	{ SELECT eql_register('late', 'SELECT name FROM Test'); }
step a_commit	{ COMMIT; }
step a_rollback	{ ROLLBACK; }
step a_prepare	{ PREPARE TRANSACTION 'a'; }

session b
step b_first	{ INSERT INTO eql.test (name) VALUES ('b1'); }
step b_second	{ INSERT INTO eql.test (name) VALUES ('b2'); }
step b_register	{ SELECT eql_register('late', 'SELECT name FROM Test'); }
step b_finish	{ COMMIT PREPARED 'a'; }

session look
step seen	{ SELECT eql_sync(); SELECT string_agg(name, ' ' ORDER BY seq) FROM seen WHERE name <> 'filler'; }
step late	{ SELECT eql_sync(); SELECT string_agg(name, ' ' ORDER BY seq) FROM late; }
step drop	{ SELECT eql_unregister('late', drop_results => true); }

permutation a_begin a_first a_many b_first seen a_second b_second a_commit seen
permutation a_begin a_first a_many b_first a_rollback b_second seen
permutation a_begin a_first a_prepare b_first seen b_finish b_second seen

# A rule starts where its transaction commits, whatever that transaction's snapshot...
permutation a_begin a_register b_first a_first a_commit b_second late drop

# ... and sees events that were inserted before, but commit after.
permutation a_begin_rr a_first b_register b_first a_commit late drop
