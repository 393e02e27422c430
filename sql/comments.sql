-- Every function, table and view has a comment, and so has each column.
CREATE VIEW members AS
SELECT classid, objid FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'eql');

SELECT pg_describe_object(classid, objid, 0) AS lacking FROM members
WHERE (classid = 'pg_proc'::regclass OR objid IN (SELECT oid FROM pg_class WHERE relkind IN ('r', 'v')))
  AND obj_description(objid, classid::regclass::name) IS NULL
UNION ALL
SELECT pg_describe_object(classid, objid, attnum) FROM members JOIN pg_attribute ON attrelid = objid
WHERE classid = 'pg_class'::regclass AND attnum > 0
  AND objid IN (SELECT oid FROM pg_class WHERE relkind IN ('r', 'v'))
  AND col_description(objid, attnum) IS NULL
ORDER BY 1;

SELECT col_description('eql.point'::regclass, 1), obj_description('eql.point'::regclass);
