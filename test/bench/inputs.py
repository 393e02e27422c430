"""The event streams of the benchmark, generated once and kept in build/bench or $BENCH_DATA.

An event file is tab-separated. It has a line `clock START END` in epoch milliseconds, a line
`stream NAME COLUMN TYPE ...` for each stream, and then `AT STREAM_NUMBER VALUE ...` for each event.
Values left off the end of a line are NULL.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

BUILD = Path("build/bench")
DATA = Path(os.environ.get("BENCH_DATA", BUILD))
START = 1799020800000
MEASURES = "TEMP PRESSURE VIBRATION SPEED CURRENT VOLTAGE FLOW LEVEL TORQUE POWER".split()

Event = tuple[int | float | str, ...]


def draws() -> Iterator[int]:
    """The MINSTD generator."""
    x = 1
    while True:
        x = x * 48271 % 2147483647
        yield x


def draw_pairs(count: int) -> Iterator[tuple[int, int, int]]:
    source = draws()
    return zip(range(count), source, source, strict=False)


def asset_name(asset: int) -> str:
    return f"LINE-{asset % 10 + 1}.A{asset:04}"


def points(tags: int, seconds: int) -> Iterator[Event]:
    """Each tag reports once a second, but one in a thousand is silent for ten seconds a minute."""
    assets = [asset_name(k // 10) for k in range(tags)]
    names = [f"{assets[k]}.{MEASURES[k % 10]}" for k in range(tags)]
    for i, x in zip(range(tags * seconds), draws(), strict=False):
        k = i % tags
        if k % 1000 == 7 and 30 <= i // tags % 60 < 40:
            k -= 1
        at = START + i * 1000 // tags
        yield at, 0, at, names[k], x % 10000 / 100, "GOOD", "SITE-A", assets[k]


def sensors(devices: int) -> Iterator[Event]:
    """A regulator that is on and one sensor are always followed by the device's other sensor."""
    regulator, temperature, humidity = range(3)
    armed: set[int] = set()
    owed: dict[int, int] = {}
    for _, a, b in draw_pairs(2_000_000):
        device, on = a % devices, b // 4 % 4 != 0
        stream = owed.pop(device, (regulator, regulator, temperature, humidity)[b % 4])
        if stream != regulator and device in armed:
            owed[device] = temperature + humidity - stream
        if stream == regulator and on:
            armed.add(device)
        else:
            armed.discard(device)
        yield START, stream, device, "true" if on else "false"


def temperatures() -> Iterator[Event]:
    return ((START, 0, a % 10_000, b % 1000 / 10) for _, a, b in draw_pairs(2_000_000))


def withdrawals(accounts: int) -> Iterator[Event]:
    """One withdrawal in 500 is large, and one in 500 is abroad."""
    for i, a, b in draw_pairs(3_000_000):
        account, oddity = a % accounts, b // 5000 % 500
        amount = (10_000 + b % 5000) * (3 if oddity == 0 else 1) / 100
        yield START + i // 10, 0, account, i, amount, "FR" if oddity == 1 else "DE", f"holder {account}"


def cached(name: str, lines: Callable[[], Iterable[str]]) -> Path:
    """The file of that name, written from the lines unless it is there."""
    path = DATA / name
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}")
        with unfinished.open("w") as out:
            out.writelines(line + "\n" for line in lines())
        unfinished.rename(path)
    return path


@dataclass(frozen=True)
class Input:
    name: str
    streams: list[str]
    seconds: int
    events: Callable[[], Iterator[Event]]

    def lines(self) -> Iterator[str]:
        yield f"clock\t{START}\t{START + self.seconds * 1000}"
        yield from ("\t".join(["stream", *stream.split()]) for stream in self.streams)
        yield from ("\t".join(map(str, event)) for event in self.events())

    def path(self) -> Path:
        return cached(f"{self.name}.events", self.lines)


POINT = [
    "Point ts long tag_id string value double quality string site_id string asset_id string"
    " unit string java_type string text_value string"
]
SENSORS = [
    "RegulatorStream deviceID long isOn bool",
    "TempSensorStream deviceID long isActive bool",
    "HumidSensorStream deviceID long isActive bool",
]
WITHDRAWAL = ["Withdrawal accountId long transactionId long amount double country string holder string"]

INPUTS = {
    source.name: source
    for source in (
        Input("points", POINT, 300, partial(points, 10_000, 300)),
        Input("points-wide", POINT, 60, partial(points, 100_000, 60)),
        Input("sensors", SENSORS, 0, partial(sensors, 1)),
        Input("sensors-wide", SENSORS, 0, partial(sensors, 10_000)),
        Input("temperatures", ["TempStream deviceID long temp double"], 0, temperatures),
        Input("withdrawals", WITHDRAWAL, 300, partial(withdrawals, 100_000)),
        Input("withdrawals-narrow", WITHDRAWAL, 300, partial(withdrawals, 1000)),
    )
}
