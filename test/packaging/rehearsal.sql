-- An upgrade to a version that does not exist. It is installed only in the tests' stage, so that
-- ALTER EXTENSION UPDATE is tested from the newest version too.
CREATE FUNCTION eql.rehearsed() RETURNS boolean LANGUAGE sql RETURN true;
