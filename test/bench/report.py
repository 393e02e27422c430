"""Turns measurements into Markdown tables and an SVG chart."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.sax.saxutils import escape


def figure(value: float) -> str:
    """Three significant digits, never with an exponent."""
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def times(value: float) -> str:
    return figure(value) + "x"


@dataclass
class Table:
    """Prints itself as it grows, since a run is long."""

    title: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)

    def heading(self) -> str:
        return f"\n### {self.title}\n\n{markdown_row(self.columns)}\n|{'---|' * len(self.columns)}"

    def add(self, *cells: str | float) -> None:
        if not self.rows:
            print(self.heading())
        self.rows.append([cell if isinstance(cell, str) else figure(cell) for cell in cells])
        print(markdown_row(self.rows[-1]), flush=True)

    def markdown(self) -> str:
        return "\n".join([self.heading(), *map(markdown_row, self.rows), ""]) if self.rows else ""


def markdown_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"


@dataclass(frozen=True)
class Bar:
    workload: str
    peer: str
    ratio: float


def chart(bars: list[Bar]) -> str:
    """A bar for each workload's ratio, on a logarithmic axis on which the peer is 1x."""
    left, span, top, pitch = 150, 520, 64, 24
    colours = {"Esper": "#336791", "Siddhi": "#c9792b"}
    low = min(0, math.floor(math.log10(min(bar.ratio for bar in bars))))
    high = max(1, math.ceil(math.log10(max(bar.ratio for bar in bars))))
    bottom = top + pitch * len(bars)

    def x(ratio: float) -> int:
        return round(left + span * (math.log10(ratio) - low) / (high - low))

    def text(at: int, y: int, anchor: str, words: str) -> str:
        return f'<text x="{at}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="740" height="{bottom + 34}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(left, 22, "start", "Engine only: events a second, as a multiple of the other engine's"),
    ]
    for i, (peer, colour) in enumerate(colours.items()):
        parts.append(f'<rect x="{left + 130 * i}" y="35" width="12" height="12" fill="{colour}"/>')
        parts.append(text(left + 130 * i + 18, 46, "start", f"against {peer}"))
    for tick in (10.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{x(tick)} {top - 4}V{bottom}" stroke="#ccc"/>')
        parts.append(text(x(tick), bottom + 18, "middle", f"{tick:g}x"))
    for i, bar in enumerate(bars):
        y, (start, end) = top + pitch * i, sorted((x(1), x(bar.ratio)))
        parts.append(f'<rect x="{start}" y="{y}" width="{end - start}" height="17" fill="{colours[bar.peer]}"/>')
        parts.append(text(left - 8, y + 13, "end", bar.workload))
        parts.append(text(end + 6, y + 13, "start", times(bar.ratio)))
    return "\n".join([*parts, "</svg>\n"])
