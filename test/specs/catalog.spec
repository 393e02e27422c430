# Changes to the catalog that overlap end as if they had come one after the other.

setup
{
	SELECT eql_define('create variable int most = 1; CREATE STREAM A (n long); CREATE STREAM B (n long);');
}

teardown
{
	DO $$ BEGIN
		PERFORM eql_unregister(name, drop_results => true) FROM eql.rules;
		PERFORM eql_define('DROP VARIABLE most; DROP STREAM IF EXISTS A; DROP STREAM B; DROP STREAM IF EXISTS C;');
	END $$;
}

session first
setup { BEGIN; }
step register_1 { SELECT eql_register('one', 'INSERT INTO B SELECT most AS n FROM A'); }
step set_1 { SELECT eql_set('most', 2); }
step declare_1 { SELECT eql_define('CREATE STREAM C (n long)'); }
step drop_1 { SELECT eql_define('DROP STREAM A'); }
step commit_1 { COMMIT; }

session second
step register_2 { SELECT eql_register('one', 'SELECT most AS n FROM A'); }
step same_name_2 { SELECT eql_register('one', 'SELECT n FROM B', mode => 'none'); }
step other_2 { SELECT eql_register('two', 'SELECT n FROM A'); }
step loop_2 { SELECT eql_register('two', 'INSERT INTO A SELECT n FROM B'); }
step set_2 { SELECT eql_set('most', 3); }
step declare_2 { SELECT eql_define('CREATE STREAM C (n long)'); }
step drop_2 { SELECT eql_define('DROP STREAM A'); }
step send_2 { INSERT INTO a (n) VALUES (0); }
step sync_2 { DO $$ BEGIN PERFORM eql_sync(); END $$; }
step read_2 { SELECT n FROM one; }

# A rule never misses a variable's new value.
permutation set_1 register_2 commit_1 send_2 sync_2 read_2
permutation register_1 set_2 commit_1 send_2 sync_2 read_2

# Unrelated registrations do not wait for each other.
permutation register_1 other_2 commit_1

permutation register_1 same_name_2 commit_1
permutation register_1 loop_2 commit_1
permutation declare_1 declare_2 commit_1
permutation register_1 drop_2 commit_1
permutation drop_1 register_2 commit_1
