#!/usr/bin/env python3
"""Runs the benchmark, from the top of the checkout and after `make` has built what it needs.

It prints its tables and writes them to build/bench/results.md, with a chart beside them.
"""

import argparse

from engines import Engines
from inputs import BUILD
from workloads import WORKLOADS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="workloads, or their suites; all by default")
    parser.add_argument("--alone", action="store_true", help="leave out the other engines")
    parser.add_argument("--rounds", type=int, default=5, help="the best of this many counts")
    parser.add_argument("--chunk-rows", type=int, default=0, help="give our engine smaller chunks")
    parser.add_argument("--under", default="", metavar="COMMAND", help="run our engine under a profiler")
    args = parser.parse_args()

    names = {*WORKLOADS, *(workload.suite for workload in WORKLOADS.values())}
    parts = set(args.parts) or names
    if parts - names:
        parser.error(f"choose from: {' '.join(sorted(names))}")

    engines = Engines(args.rounds, args.under, args.chunk_rows, not args.alone)
    tables = engines.measure([each for each in WORKLOADS.values() if {each.name, each.suite} & parts])
    (BUILD / "results.md").write_text("".join(table.markdown() for table in tables))


if __name__ == "__main__":
    main()
