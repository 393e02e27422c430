
CREATE SCHEMA eql;
COMMENT ON SCHEMA eql IS 'streams, rules and the journal of the eql extension';
GRANT USAGE ON SCHEMA eql TO PUBLIC;
