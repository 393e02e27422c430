# Metrics for postgres_exporter: --extend.query-path=exporter-queries.yaml, as a member of pg_monitor.
eql_rule:
  query: |
    SELECT name, (status = 'running')::int AS running, (status = 'failed')::int AS failed,
           coalesce(events_in, 0) AS events_total, coalesce(rows_out, 0) AS rows_total,
           coalesce(state_bytes, 0) AS state_bytes,
           coalesce(extract(epoch FROM lag), 0)::float8 AS lag_seconds
    FROM eql.rules
  metrics:
    - name:
        usage: LABEL
        description: The rule
    - running:
        usage: GAUGE
        description: 1 if the rule is running
    - failed:
        usage: GAUGE
        description: 1 if the rule has failed
    - events_total:
        usage: COUNTER
        description: Events that the rule has read
    - rows_total:
        usage: COUNTER
        description: Rows that the rule has emitted
    - state_bytes:
        usage: GAUGE
        description: Memory in the rule's windows and partial matches
    - lag_seconds:
        usage: GAUGE
        description: How far the rule is behind
eql_alarms:
  query: |
    SELECT priority, count(*) AS active, count(*) FILTER (WHERE acknowledged_at IS NULL) AS unacknowledged
    FROM eql.alarms WHERE cleared_at IS NULL GROUP BY priority
  metrics:
    - priority:
        usage: LABEL
        description: The alarms' priority
    - active:
        usage: GAUGE
        description: Alarms that have not cleared
    - unacknowledged:
        usage: GAUGE
        description: Those of them that nobody has acknowledged
