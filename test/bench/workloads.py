"""Reads workloads.toml, and writes the rule files that the drivers take.

A rule file holds rules separated by form feeds. Lines `parameter NAME TYPE VALUE`, tab-separated,
may stand before each.
"""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from inputs import BUILD, MEASURES, asset_name


def copy_values(n: int) -> dict[str, object]:
    """The first thousand copies watch each asset's TEMP, the next thousand its PRESSURE, and so on."""
    tag, bound = f"{asset_name(n % 1000)}.{MEASURES[n // 1000]}", 95 + n % 5
    return {"n": n, "tag": tag, "bound": bound, "bound_of_temp": bound if n < 1000 else 100}


@dataclass(frozen=True)
class Workload:
    name: str
    suite: str
    input: str
    rows: int
    eql: str
    esper: list[str] = field(default_factory=list)
    siddhi: list[str] = field(default_factory=list)
    held: int = 0
    copies: int = 1
    parameters: dict[str, list[str]] = field(default_factory=dict)
    like: str = ""
    against: str = ""

    @property
    def peer(self) -> str:
        return "siddhi" if self.siddhi else "esper"

    def rules(self, text: str) -> Iterator[str]:
        return (Template(text).substitute(copy_values(n)) for n in range(self.copies))

    def rule_file(self, engine: str, text: str) -> Path:
        lines = ["\t".join(["parameter", *words.split()]) for words in self.parameters.get(engine, [])]
        path = BUILD / f"{self.name}.{engine}"
        BUILD.mkdir(parents=True, exist_ok=True)
        path.write_text("\f".join(self.rules("\n".join([*lines, text]))))
        return path


def load() -> dict[str, Workload]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    for name, own in tables.items():
        tables[name] = tables.get(own.get("like"), {}) | {"against": own.get("like", "")} | own
    return {name: Workload(name, **table) for name, table in tables.items()}


WORKLOADS = load()
