
CREATE SCHEMA eql;
COMMENT ON SCHEMA eql IS 'The streams, rules and journal of the extension eql.';
GRANT USAGE ON SCHEMA eql TO PUBLIC;
