"""Engine only: our driver and the JVM engines over the same events, one thread each."""

import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import geometric_mean

from inputs import BUILD, INPUTS
from report import Bar, Table, chart, times
from workloads import WORKLOADS, Workload

PEERS = Path(__file__).parent / "peers"
JVM = ["java", "-Xms5g", "-Xmx5g", "-XX:+UseParallelGC"]
SUITES = {"esper": "EQL against Esper", "siddhi": "Sequences against Siddhi", "find": "Find queries against Esper"}


@dataclass(frozen=True)
class Run:
    events: int
    rows: int
    seconds: float
    bytes: int
    shared_bytes: int = 0

    @property
    def rate(self) -> float:
        """Millions of events a second."""
        return self.events / self.seconds / 1e6


@cache
def class_path(peer: str) -> str:
    """Compiles the peer's driver. Its jars come from ESPER_CLASSPATH or SIDDHI_CLASSPATH, or from Maven."""
    variable, listing = f"{peer.upper()}_CLASSPATH", BUILD / f"{peer}.classpath"
    if variable not in os.environ and not listing.exists():
        maven = ["mvn", "-q", "-B", "-f", str(PEERS / "pom.xml"), "-P", peer, "dependency:build-classpath"]
        done = subprocess.run([*maven, f"-Dmdep.outputFile={listing.resolve()}"], capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(f"{done.stdout}\nMaven could not get {peer}. Name its jars in {variable}.")
    jars = os.environ.get(variable) or listing.read_text()
    source = PEERS / f"{peer.title()}.java"
    subprocess.run(["javac", "--release", "25", "-proc:none",
                    "-cp", jars, "-sourcepath", PEERS, "-d", BUILD / peer, source], check=True)
    return f"{BUILD / peer}:{jars}"


@dataclass
class Engines:
    rounds: int
    wrapper: str
    chunk_rows: int

    def drive(self, command: list[str], workload: Workload, engine: str, text: str) -> Run:
        files = [INPUTS[workload.input].path(), workload.rule_file(engine, text)]
        chatter = None if engine == "eql" else subprocess.PIPE
        done = subprocess.run([*command, *files, str(self.rounds), str(self.chunk_rows)],
                              stdout=subprocess.PIPE, stderr=chatter, text=True)
        if done.returncode != 0:
            raise SystemExit(f"{workload.name} failed on {engine}\n{done.stderr or ''}")
        run = Run(**json.loads(done.stdout.splitlines()[-1]))
        if run.rows != workload.rows:
            raise SystemExit(f"{workload.name} gave {run.rows} rows on {engine}, not {workload.rows}")
        return run

    def ours(self, workload: Workload) -> Run:
        return self.drive([*shlex.split(self.wrapper), str(BUILD / "engine")], workload, "eql", workload.eql)

    def theirs(self, workload: Workload) -> Run:
        peer = workload.peer
        command = [*JVM, f"-Dmemory={workload.held > 0}", "-cp", class_path(peer), peer.title()]
        runs = [self.drive(command, workload, peer, form) for form in workload.esper + workload.siddhi]
        return min(runs, key=lambda run: run.seconds)

    def alone(self, workloads: list[Workload]) -> None:
        table = Table("Engine only", ["workload", "rows", "million events/s", "ns an event", "state, kB"])
        for workload in workloads:
            run = self.ours(workload)
            table.add(workload.name, f"{run.rows:,}", run.rate, 1000 / run.rate, run.bytes / 1000)

    def scaling(self, workloads: list[Workload]) -> Table:
        table = Table("Engine only: cost of an event as a rule grows", ["workload", "ns", "against", "ns", "ratio"])
        for workload in workloads:
            cost, base = (1000 / self.ours(each).rate for each in (workload, WORKLOADS[workload.against]))
            table.add(workload.name, cost, workload.against, base, times(cost / base))
        return table

    def compare(self, workloads: list[Workload]) -> list[Table]:
        tables, held = [], []
        bars: list[Bar] = []
        for suite, title in SUITES.items():
            table = Table(f"Engine only: {title}, million events a second",
                          ["workload", "rows", "eql", title.split()[-1], "ratio"])
            first = len(bars)
            for workload in (each for each in workloads if each.suite == suite):
                ours, theirs = self.ours(workload), self.theirs(workload)
                bars.append(Bar(workload.name, workload.peer.title(), ours.rate / theirs.rate))
                table.add(workload.name, f"{ours.rows:,}", ours.rate, theirs.rate, times(bars[-1].ratio))
                if workload.held:
                    held.append((workload, ours, theirs))
            if table.rows:
                table.add("geometric mean", "", "", "", times(geometric_mean(bar.ratio for bar in bars[first:])))
            tables.append(table)

        memory = Table("Engine only: bytes for each event held",
                       ["workload", "eql", "with strings", "Esper", "ratio", "with strings"])
        for workload, ours, theirs in held:
            own = ours.bytes - ours.shared_bytes
            sizes = (size / workload.held for size in (own, ours.bytes, theirs.bytes))
            memory.add(workload.name, *sizes, times(own / theirs.bytes), times(ours.bytes / theirs.bytes))
        if bars:
            (BUILD / "performance.svg").write_text(chart(bars))
        return [*tables, memory, self.scaling([each for each in workloads if each.like])]
