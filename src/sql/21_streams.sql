
-- The ingest views of the built-in streams, made from the compiler's own list of them.

CREATE FUNCTION eql.create_builtin_streams() RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'eql_create_builtin_streams';
SELECT eql.create_builtin_streams();
DROP FUNCTION eql.create_builtin_streams();

-- Comments on their columns. One with no stream is for each that has the column.
DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT pg_catalog.format('COMMENT ON COLUMN %s.%I IS %L', relation, attname, meaning)
        FROM eql.stream_catalog AS s
        JOIN pg_catalog.pg_attribute ON attrelid = relation
        JOIN (VALUES
            (NULL, 'ts', 'When it happened; its arrival, if left out.'),
            (NULL, 'tag_id', 'The sensor or signal.'),
            (NULL, 'asset_id', 'The machine or other asset.'),
            (NULL, 'value', 'The number that was measured or worked out.'),
            (NULL, 'values', 'Numbers and texts by name, which rules read as values.name.'),
            (NULL, 'alarm_band', 'The range that the value is in, such as HIGH.'),
            (NULL, 'priority', 'How urgent it is, such as WARN or ERROR.'),
            (NULL, 'order_id', 'The work order.'),
            ('point', 'quality', 'Whether the reading can be trusted, such as GOOD.'),
            ('point', 'site_id', 'The plant.'),
            ('point', 'unit', 'The unit of the value.'),
            ('point', 'java_type', 'The collector''s name for the type of the value.'),
            ('point', 'text_value', 'The value of a tag that is not a number.'),
            ('alarm', 'threshold', 'The limit that was passed.'),
            ('alarm', 'band_message', 'The text for operators.'),
            ('assetevent', 'event_type', 'The state that the asset is now in. See prev_status().'),
            ('assetevent', 'details', 'Any further text.'),
            ('assetalarm', 'message', 'The text for operators.'),
            ('assetcommand', 'command', 'What the asset was told to do.'),
            ('assetcommand', 'args', 'The arguments of the command, by name.'),
            ('assetaggregation', 'window', 'The period that was summed up.'),
            ('assetaggregation', 'agg_type', 'The aggregate, such as AVG.'),
            ('assetcontext', 'context_key', 'The property that changed.'),
            ('assetcontext', 'before', 'Its old value.'),
            ('assetcontext', 'after', 'Its new value.'),
            ('calendar', 'shift_id', 'The shift.'),
            ('calendar', 'calendar_id', 'Its calendar, as in eql.assets.'),
            ('calendar', 'event', 'What happened to it; END closes it. See is_in_shift().'),
            ('calendar', 'start_time', 'When it starts.'),
            ('calendar', 'end_time', 'When it ends.'),
            ('workorder', 'status', 'The state that the order is now in.'),
            ('workorder', 'prev_status', 'The state that it was in.'),
            ('workorder', 'product_id', 'What is being made.'),
            ('oee', 'oee', 'Overall equipment effectiveness: the product of the next three.'),
            ('oee', 'availability', 'Run time as a share of planned time.'),
            ('oee', 'performance', 'Speed as a share of the ideal.'),
            ('oee', 'quality', 'Good pieces as a share of all.'),
            ('log', 'module', 'Who wrote the entry.'),
            ('log', 'level', 'How grave it is, such as INFO or ERROR.'),
            ('log', 'code', 'The kind of entry.'),
            ('log', 'summary', 'Its text.'),
            ('osperformance', 'host', 'The computer.'),
            ('osperformance', 'cpu', 'Processor time in use, in percent.'),
            ('osperformance', 'memory', 'Memory in use, in percent.'),
            ('osperformance', 'disk', 'Disk space in use, in percent.'),
            ('test', 'name', 'Any text, for trying rules out.')
        ) AS columns (stream, name, meaning)
            ON attname = columns.name AND coalesce(stream, s.name) = s.name
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;
