"""The rules of variety.toml, through each interface, with few keys and with many."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from end_to_end import EVENT_CLOCK, unregister_all
from report import Table
from server import Server, new_server, timed

KEYS = (10, 1_000_000)
EVENTS, TEST_EVENTS, SINGLE_EVENTS = 1_000_000, 100_000, 15_000
STREAMS = {
    "Point": ("eql.point", "ts, asset_id, tag_id, value, quality"),
    "AssetData": ("eql.asset_data", 'ts, asset_id, "values"'),
}

# The multiplier shares no factor with the number of keys, so a million events visit a million keys.
HISTORY = """
    SELECT setseed(0.5);
    CREATE TABLE history AS
    SELECT n, timestamptz '2020-01-06' + n * interval '1 ms' AS ts, asset_id,
           asset_id || ('{{.TEMP,.PRESSURE,.FLOW}}'::text[])[n % 3 + 1] AS tag_id, value, 'GOOD' AS quality,
           jsonb_build_object('temp', value, 'mode', 'run') AS "values"
    FROM (SELECT n, 'A' || n * 7919::bigint % {keys} AS asset_id, floor(random() * 10000) / 100 AS value
          FROM generate_series(0, {events} - 1) n) AS drawn;
    CREATE TABLE limits AS SELECT 'A' || n AS asset_id, 99.5::float8 AS high FROM generate_series(0, {keys} - 1) n;
    ALTER TABLE limits ADD PRIMARY KEY (asset_id);
"""


@dataclass(frozen=True)
class Rule:
    rule: str
    stream: str = "Point"
    mode: str = "append"
    alarm: str = ""

    def events(self, first: int, count: int) -> str:
        return f"SELECT {STREAMS[self.stream][1]} FROM history WHERE n >= {first} AND n < {first + count}"


RULES = {name: Rule(**table) for name, table in tomllib.loads(Path(__file__).with_suffix(".toml").read_text()).items()}


def worker_cost(server: Server, statement: str, events: int) -> float:
    server.sync()
    before = server.worker_seconds()
    server.run(statement)
    server.sync()
    return (server.worker_seconds() - before) / events * 1e9


def through_worker(server: Server, rule: Rule) -> list[float]:
    """The workers' processor time: on one big transaction, and then on a transaction for each event.

    The second is a median of three, since saving a million keys takes as long as one of them.
    """
    options = rule.alarm or f"mode => '{rule.mode}'"
    server.register("tried", rule.rule, f"{EVENT_CLOCK}, {options}", "eql_alarm" if rule.alarm else "eql_register")
    table, columns = STREAMS[rule.stream]
    insert = f"INSERT INTO {table} ({columns})"
    each = SINGLE_EVENTS // 3
    singly = [f"""DO $$ DECLARE e record; BEGIN FOR e IN {rule.events(EVENTS + turn * each, each)}
                  LOOP {insert} VALUES (e.{columns.replace(", ", ", e.")}); COMMIT; END LOOP; END $$"""
              for turn in range(3)]
    costs = [worker_cost(server, f"{insert} {rule.events(0, EVENTS)}", EVENTS),
             median(worker_cost(server, statement, each) for statement in singly)]
    unregister_all(server)
    return costs


def through_trials(server: Server, rule: Rule) -> list[float]:
    alarm = f", alarm => true, {rule.alarm}" if rule.alarm else ""
    sources = json.dumps({rule.stream: rule.events(0, EVENTS)})
    server.run(f"""DROP TABLE IF EXISTS trial; CREATE TABLE trial AS
        SELECT jsonb_agg(jsonb_build_object('at', ts, 'stream', '{rule.stream}', 'event', to_jsonb(e) - 'ts')) AS steps
        FROM ({rule.events(0, TEST_EVENTS)} ORDER BY n) e""")
    backtest = timed(lambda: server.run(f"SELECT count(*) FROM eql_backtest(%s, %s{alarm})", rule.rule, sources))
    test = timed(lambda: server.run(f"SELECT count(*) FROM trial, eql_test(%s, steps{alarm})", rule.rule))
    return [backtest / EVENTS * 1e9, test / TEST_EVENTS * 1e9]


def measure(names: list[str], keys: int) -> Table:
    table = Table(f"Other rules with {keys:,} keys, nanoseconds an event",
                  ["rule", "worker, full chunks", "worker, one-row chunks", "`eql_backtest`", "`eql_test`"])
    if names:
        with new_server("synchronous_commit = off") as server:
            server.run(HISTORY.format(keys=keys, events=EVENTS + SINGLE_EVENTS))
            through_worker(server, RULES["in-list"])  # so that no rule pays for the worker's first sight of each tag
            for name in names:
                rule = RULES[name]
                table.add(name, *through_worker(server, rule), *through_trials(server, rule))
    return table
