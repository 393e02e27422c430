"""End to end: through SQL, the journal, the workers and the result tables, with fsync on."""

import json
import re
import select
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import mean, median, quantiles

from inputs import INPUTS, START, cached
from report import Table, figure, times
from server import Server, new_server, timed
from workloads import WORKLOADS

# Far enough back that the event clock, which never passes the arrival clock, is not held up.
PAST = START - 3650 * 86_400_000
COLUMNS = "(ts, tag_id, value, quality, site_id, asset_id)"
POINTS = 3_000_000
EVENT_CLOCK = "clock => 'event', lateness => '0', idle => NULL"
SLIDING = WORKLOADS["sliding"].eql


@dataclass(frozen=True)
class Sample:
    """A figure of ours, and the same of what it is compared with, if anything."""

    measure: str
    unit: str
    ours: float
    baseline: str = ""
    theirs: float = 0

    def score(self) -> float:
        return self.ours / (self.theirs or 1)


def timestamp(milliseconds: int) -> str:
    return time.strftime("%F %T", time.gmtime(milliseconds // 1000)) + f".{milliseconds % 1000:03}+00"


def copy_lines() -> Iterator[str]:
    for at, _, _, *values in INPUTS["points"].events():
        yield "\t".join([timestamp(int(at) - START + PAST), *map(str, values)])


def load(server: Server, table: str = "eql.point") -> None:
    server.copy(f"{table} {COLUMNS}", cached("points.copy", copy_lines))


def bare_table(server: Server, name: str = "bare") -> str:
    server.run(f"CREATE TABLE {name} (LIKE eql.point)")
    return name


def drain_rate(server: Server) -> float:
    """The workers start on a COPY when it commits, so this is their rate alone."""
    server.sync()
    load(server)
    return POINTS / timed(server.sync)


def set_workers(server: Server, count: int) -> None:
    server.run(f"ALTER SYSTEM SET eql.workers = {count}")
    server.crash_and_restart()


def batches(count: int) -> Iterator[range]:
    """A few hundred to a transaction, which has room for only so many locks."""
    return (range(first, min(first + 250, count)) for first in range(0, count, 250))


def register_workload(server: Server, name: str, options: str = "") -> None:
    rules = list(WORKLOADS[name].rules(WORKLOADS[name].eql))
    for numbers in batches(len(rules)):
        server.run("SELECT count(*) FROM unnest(%s::text[], %s::text[]) AS r (name, rule),"
                   f" eql_register(name, rule{options and ', '}{options})",
                   [f"{name}_{n}" for n in numbers], [rules[n] for n in numbers])


def unregister_all(server: Server) -> None:
    names = server.run("SELECT array_agg(name) FROM eql.rules")
    for numbers in batches(len(names)):
        server.run("SELECT eql_unregister(name, drop_results => true) FROM unnest(%s::text[]) AS name",
                   [names[n] for n in numbers])
    server.sync()


def against_bare_copy(server: Server, measure: str, table: str = "eql.point", to_results: bool = True) -> Sample:
    """The first load is not timed: it makes the WAL files that both sides then reuse."""
    bare = bare_table(server)
    server.sync()
    for _ in range(2):
        theirs = timed(lambda: load(server, bare))
        server.run(f"TRUNCATE {bare}")
        server.run("CHECKPOINT")
    ours = timed(lambda: load(server, table)) + (timed(server.sync) if to_results else 0)
    return Sample(measure, "rows/s", POINTS / ours, "COPY into a bare table", POINTS / theirs)


def copy_sliding(server: Server) -> Iterator[Sample]:
    server.register("sliding", SLIDING)
    yield against_bare_copy(server, "COPY to committed results, the sliding rule")


def copy_to_all_workloads(server: Server, remark: str) -> Iterator[Sample]:
    workloads = [each for each in WORKLOADS.values() if each.suite == "esper"]
    for workload in workloads:
        register_workload(server, workload.name, EVENT_CLOCK)
    sample = against_bare_copy(server, f"COPY to committed results, all ten workloads on the event clock{remark}")
    server.run("INSERT INTO eql.point (ts, tag_id, value) VALUES (%s, 'END', 50)", timestamp(PAST + 300_000))
    server.sync()
    for workload in workloads:
        rows = server.run("SELECT sum(rows_out) FROM eql.rules WHERE split_part(name, '_', 1) = %s", workload.name)
        if rows != workload.rows:
            raise SystemExit(f"{workload.name} gave {rows} rows through the worker, not {workload.rows}")
    yield sample


def copy_all(server: Server) -> Iterator[Sample]:
    return copy_to_all_workloads(server, "")


def copy_all_two_workers(server: Server) -> Iterator[Sample]:
    set_workers(server, 2)
    return copy_to_all_workloads(server, ", two workers")


def copy_attached(server: Server) -> Iterator[Sample]:
    server.run("SELECT eql_attach(%s, 'Point')", bare_table(server, "attached"))
    server.register("sliding", SLIDING)
    yield against_bare_copy(server, "COPY into an attached table, until it commits", "attached", to_results=False)
    server.run("DROP TABLE bare; TRUNCATE attached")
    yield against_bare_copy(server, "COPY into an attached table to committed results, the sliding rule", "attached")


def single_inserts(server: Server) -> Iterator[Sample]:
    def rate(table: str) -> float:
        script = f"""\\set k random(1, 1000)
            INSERT INTO {table} {COLUMNS} VALUES (now(), 'A' || :k || '.TEMP', random() * 100, 'GOOD', 'S', :k)"""
        output = server.client(*"pgbench -n -c 8 -j 2 -T 1 -M prepared -f -".split(), stdin=script)
        return float(re.findall(r"tps = ([\d.]+)", output)[0])

    def in_turns(measure: str) -> Sample:
        """The disk's pace drifts from second to second."""
        server.sync()
        server.run("CHECKPOINT")
        theirs, ours = zip(*((rate("bare"), rate("eql.point")) for _ in range(10)), strict=True)
        return Sample(measure, "rows/s", mean(ours), "a bare table", mean(theirs))

    load(server, bare_table(server))  # makes the WAL files that both sides then reuse
    server.run("TRUNCATE bare")
    server.register("sliding", SLIDING)
    yield in_turns("single-row INSERTs, 8 clients")
    server.register("marks", "SELECT value FROM Point WHERE tag_id = 'A1.TEMP'", "notify => 'marks'")
    yield in_turns("single-row INSERTs, 8 clients, beside a rule that notifies")


def emit_all(server: Server) -> Iterator[Sample]:
    """The first turn does not count: it makes the WAL files that both sides then reuse."""
    server.register("everything", "SELECT tag_id, value FROM Point")
    server.run("CREATE TABLE twin (LIKE everything INCLUDING ALL)")
    for _ in range(2):
        server.run("TRUNCATE everything, twin")
        server.run("CHECKPOINT")
        ours = drain_rate(server)
        server.run("CHECKPOINT")
        theirs = POINTS / timed(lambda: server.run("INSERT INTO twin SELECT * FROM everything"))
    yield Sample("a rule that emits every event", "rows/s", ours, "INSERT … SELECT of its rows", theirs)


def latest(server: Server) -> Iterator[Sample]:
    """Each of a million keys gets an event, in random order. The first turn only adds their rows."""
    keys = 1_000_000
    server.register("means", "SELECT asset_id, avg(value) FROM Point.win:time(1 day) GROUP BY asset_id",
                    "mode => 'latest'")
    server.run("CREATE TABLE twin (LIKE means INCLUDING ALL)")
    for _ in range(2):
        server.run("CHECKPOINT")
        server.run("INSERT INTO eql.point (asset_id, value) SELECT n, random() FROM generate_series(1, %s) n"
                   " ORDER BY 2", keys)
        ours = keys / timed(server.sync)
        server.run("CHECKPOINT")
        theirs = keys / timed(lambda: server.run("""INSERT INTO twin SELECT * FROM means ON CONFLICT (row_key)
            DO UPDATE SET seq = excluded.seq, emitted_at = excluded.emitted_at, avg = excluded.avg"""))
    yield Sample("a `latest` table of a million keys", "rows/s", ours, "INSERT … ON CONFLICT of its rows", theirs)


def time_notifications(server: Server, remark: str) -> Iterator[Sample]:
    """200 commits a second, each of 50 events and one match, beside a window that has to be saved."""
    commits, interval = 4000, 0.005
    server.register("sliding", SLIDING)
    server.register("marks", "SELECT value FROM Point WHERE tag_id = 'A1'", "notify => 'marks'")
    server.sync()
    listener = server.connect()
    listener.execute("LISTEN marks")
    committed: list[float] = []
    delays: list[float] = []
    began = time.perf_counter()
    while len(delays) < commits:
        wait = began + len(committed) * interval - time.perf_counter() if len(committed) < commits else 30
        if select.select([listener.fileno()], [], [], max(wait, 0))[0]:
            received = time.perf_counter()
            listener.pgconn.consume_input()
            while notice := listener.pgconn.notifies():
                delays.append((received - committed[int(json.loads(notice.extra)["data"]["value"])]) * 1000)
        elif len(committed) < commits:
            server.run("INSERT INTO eql.point (tag_id, asset_id, value) SELECT 'A' || k, k, CASE k WHEN 1 THEN %s"
                       " ELSE 50 END FROM generate_series(1, 50) k", len(committed))
            committed.append(time.perf_counter())
        else:
            raise SystemExit(f"only {len(delays)} of {commits} notifications came")
    yield Sample(f"commit to NOTIFY at 10,000 events/s{remark}, median", "ms", median(delays))
    yield Sample(f"commit to NOTIFY at 10,000 events/s{remark}, p99", "ms", quantiles(delays, n=100)[98])


def latency(server: Server) -> Iterator[Sample]:
    return time_notifications(server, "")


def latency_unflushed(server: Server) -> Iterator[Sample]:
    """The same without the wait for the disk, which a row's commit has before its NOTIFY."""
    server.run("ALTER SYSTEM SET synchronous_commit = off")
    server.run("SELECT pg_reload_conf()")
    return time_notifications(server, " with `synchronous_commit = off`")


def many_rules(server: Server) -> Iterator[Sample]:
    def register(name: str, options: str = "") -> float:
        return timed(lambda: register_workload(server, name, options)) + timed(server.sync)

    def make_tables() -> None:
        for numbers in batches(10_000):
            server.run(";".join(f"CREATE TABLE twin_{n} (LIKE rules10000_0 INCLUDING ALL)" for n in numbers))

    def rates() -> dict[str, float]:
        loads = [(timed(lambda: load(server)), timed(server.sync)) for _ in range(4)]
        unregister_all(server)
        return {"COPY to committed results": POINTS / median(copy + drain for copy, drain in loads[1:]),
                "the first COPY, into empty tables": POINTS / sum(loads[0]),
                "the worker alone": POINTS / median(drain for _, drain in loads[1:])}

    yield Sample("registering 10,000 rules", "s", register("rules10000"), "making as many tables", timed(make_tables))
    many = rates()
    register("rules1000")
    few = rates()
    register("rules10000-same-rows")
    for which, found in {"ten times the rows": many, "the same rows": rates()}.items():
        for what, rate in found.items():
            yield Sample(f"10,000 rules, {which}: {what}", "events/s", rate, "1,000 rules", few[what])
    yield Sample("registering 10,000 rules with no tables", "s", register("rules10000", "mode => 'none'"))
    many = rates()
    register("rules1000", "mode => 'none'")
    what = "the worker alone"
    yield Sample(f"10,000 rules, no tables: {what}", "events/s", many[what], "1,000 rules", rates()[what])


def recovery(server: Server) -> Iterator[Sample]:
    """The checkpoint leaves out PostgreSQL's own replay of the load."""
    server.register("held", "SELECT asset_id, avg(value), max(value) FROM Point.win:time(1 day)"
                            " GROUP BY asset_id HAVING count(*) = 10001")
    insert = "INSERT INTO eql.point (asset_id, value) SELECT n % 1000, random() FROM generate_series(1, {}) n"
    for _ in range(100):
        server.run(insert.format(100_000))
    server.sync()
    server.run("CHECKPOINT")
    seconds = timed(server.crash_and_restart) + timed(lambda: server.run(insert.format(1))) + timed(server.sync)
    if server.run("SELECT count(*) FROM held") != 1:
        raise SystemExit("the window did not survive the crash")
    yield Sample("crash to the next result, 10 million events in a window", "s", seconds)


def workers(server: Server) -> Iterator[Sample]:
    def rate(count: int) -> float:
        set_workers(server, count)
        for name in ("sliding", "median", "absence", "batch", "followed", "join"):
            register_workload(server, name, EVENT_CLOCK)
        found = drain_rate(server)
        unregister_all(server)
        return found

    yield Sample("a backlog for six rules, two workers", "events/s", rate(2), "one worker", rate(1))


def heavy_and_light(server: Server) -> Iterator[Sample]:
    def wait(count: int) -> float:
        set_workers(server, count)
        for worker, name in enumerate(("median", "filter")):
            register_workload(server, name, f"{EVENT_CLOCK}, worker => {worker % count}")
        server.sync()
        load(server)
        began = time.perf_counter()
        while server.run("SELECT count(*) FROM filter_0") < WORKLOADS["filter"].rows:
            time.sleep(0.005)
        waited = time.perf_counter() - began
        unregister_all(server)
        return waited

    yield Sample("a light rule's last row, beside a heavy one, two workers", "s", wait(2), "one worker", wait(1))


def backtest(server: Server) -> Iterator[Sample]:
    load(server, bare_table(server))
    server.run("VACUUM ANALYZE bare")
    rule = ("SELECT tag_id, value, avg(value) AS mean, max(value) AS peak FROM Point.win:time(1 min)"
            " GROUP BY tag_id HAVING avg(value) > 65.00001")
    query = """SELECT count(peak) FROM (SELECT avg(value) OVER w AS mean, max(value) OVER w AS peak FROM bare
        WINDOW w AS (PARTITION BY tag_id ORDER BY ts RANGE '59.999 s' PRECEDING)) AS rows WHERE mean > 65.00001"""
    sources = json.dumps({"Point": "SELECT ts, tag_id, value FROM bare"})
    counts = []
    ours = timed(lambda: counts.append(server.run("SELECT count(*) FROM eql_backtest(%s, %s)", rule, sources)))
    theirs = timed(lambda: counts.append(server.run(query)))
    # SQL's frame also holds later rows of the same instant, which the doubled tags have.
    if abs(counts[0] - counts[1]) > counts[1] / 1000:
        raise SystemExit(f"the backtest gave {counts[0]} rows, and SQL {counts[1]}")
    yield Sample("backtest of a sliding average and maximum", "rows/s", POINTS / ours, "SQL windows", POINTS / theirs)


def notify_feed(server: Server) -> Iterator[Sample]:
    def wait_for(rows: int) -> None:
        deadline = time.monotonic() + 120
        while server.rows_out() < rows:
            if time.monotonic() > deadline:
                raise SystemExit(f"only {server.rows_out()} of {rows} notifications became events")
            time.sleep(0.005)

    def send() -> None:
        for _ in range(200):
            server.run("SELECT count(pg_notify('feed', json_build_object('tag_id', 'T' || n, 'value', n)::text))"
                       " FROM generate_series(1, 1000) n")
        wait_for(200_000)

    server.register("fed", "SELECT tag_id FROM Point", "mode => 'none'")
    server.run("SELECT eql_listen('feed', 'Point')")
    server.sync()
    yield Sample("the NOTIFY feed, one event a payload", "events/s", 200_000 / timed(send))


def against_plain_rule(server: Server, measure: str, plain: str, register: Callable[[], None]) -> Sample:
    """100 readings from each of 10,000 assets; the workers' processor time."""
    def cost() -> float:
        server.sync()
        before = server.worker_seconds()
        server.run("""INSERT INTO eql.point (asset_id, tag_id, value)
            SELECT 'A' || n % 10000, 'A' || n % 10000 || '.TEMP', n * 7919::bigint % 100003 / 1000.0
            FROM generate_series(1, 1000000) n""")
        server.sync()
        return (server.worker_seconds() - before) * 1000

    server.register("plain", plain)
    theirs = cost()
    unregister_all(server)
    register()
    return Sample(measure, "ns an event", cost(), "the plain rule", theirs)


def alarm(server: Server) -> Iterator[Sample]:
    rule, options = "SELECT tag_id, value FROM Point", "key => 'tag_id', raise => 'value > 99.9', clear => 'value < 98'"
    yield against_plain_rule(server, "an alarm over 10,000 keys", f"{rule} WHERE value > 99.9",
                             lambda: server.register("hot", rule, options, "eql_alarm"))


def category(server: Server) -> Iterator[Sample]:
    server.run("""INSERT INTO eql.assets (asset_id, category, params)
        SELECT 'A' || n, 'pump', '{"max_temp": 90}' FROM generate_series(0, 9999) n""")
    select_mean = "SELECT avg(value) AS mean FROM Point.win:time(1 min)"
    having = "HAVING count(*) > 20 AND avg(value) >"
    yield against_plain_rule(
        server, "a category of 10,000 assets", f"{select_mean} GROUP BY asset_id {having} 90",
        lambda: server.register("pumps", f"{select_mean} {having} asset.max_temp", "category => 'pump'"))


MEASURES = {
    measure.__name__.replace("_", "-"): measure
    for measure in (many_rules, copy_sliding, copy_all, copy_all_two_workers, copy_attached, single_inserts, emit_all,
                    latest, latency, latency_unflushed, recovery, workers, heavy_and_light, backtest, notify_feed,
                    alarm, category)
}


def run_once(name: str) -> list[Sample]:
    with new_server() as server:
        return list(MEASURES[name](server))


def measure(names: list[str], rounds: int) -> Table:
    """Each round has a new server. The round with the median ratio, or figure, counts."""
    table = Table("End to end", ["measure", "eql", "against", "its figure", "ratio"])
    for name in names:
        # A file system is slow to make files for minutes after it has deleted a hundred thousand.
        for samples in zip(*(run_once(name) for _ in range(1 if name == "many-rules" else rounds)), strict=True):
            sample = sorted(samples, key=Sample.score)[len(samples) // 2]
            compared = (figure(sample.theirs), times(sample.score())) if sample.theirs else ("", "")
            table.add(sample.measure, f"{figure(sample.ours)} {sample.unit}", sample.baseline, *compared)
    return table
