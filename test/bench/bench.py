"""Runs the benchmark. Start it with `make bench`, which builds what it needs.

It prints its tables, and writes them to build/bench/results.md with the chart beside them.
"""

import argparse

import end_to_end
import variety
from engines import Engines
from inputs import BUILD
from workloads import WORKLOADS

# Each part by its name, and the groups that it belongs to.
ENGINE = {name: {name, "engine", workload.suite} for name, workload in WORKLOADS.items()}
END_TO_END = {name: {name, "end-to-end"} for name in end_to_end.MEASURES}
VARIETY = {name: {f"variety/{name}", "variety"} for name in variety.RULES}


def main() -> None:
    names = set().union(*ENGINE.values(), *END_TO_END.values(), *VARIETY.values())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"all by default, or some of: {' '.join(sorted(names))}")
    parser.add_argument("--alone", action="store_true", help="only our engine: no other, and no server")
    parser.add_argument("--rounds", type=int, help="5 for engines, of which the best counts; 3 end to end")
    parser.add_argument("--chunk-rows", type=int, default=0, help="give our engine smaller chunks")
    parser.add_argument("--under", default="", metavar="COMMAND", help="run our engine under a profiler")
    args = parser.parse_args()
    wanted = set(args.parts) or names
    if wanted - names:
        parser.error(f"no part is called {' or '.join(wanted - names)}; --help lists them")

    def chosen(parts: dict[str, set[str]]) -> list[str]:
        return [name for name, groups in parts.items() if groups & wanted]

    engines = Engines(args.rounds or 5, args.under, args.chunk_rows)
    workloads = [WORKLOADS[name] for name in chosen(ENGINE)]
    if args.alone:
        engines.alone(workloads)
        return
    tables = engines.compare(workloads)
    tables.append(end_to_end.measure(chosen(END_TO_END), args.rounds or 3))
    tables += [variety.measure(chosen(VARIETY), keys) for keys in variety.KEYS]
    (BUILD / "results.md").write_text("".join(table.markdown() for table in tables))


if __name__ == "__main__":
    main()
