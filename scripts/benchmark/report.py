"""Samples, and tables of them."""

import statistics
from dataclasses import dataclass, field

from .bench import Figures


class Samples(dict[str, list[float]]):
    """Each figure's value in each round."""

    def add(self, figures: Figures) -> None:
        for name, value in figures.items():
            self.setdefault(name, []).append(value)

    def median(self, name: str) -> float:
        return statistics.median(self[name])

    def cell(self, name: str) -> str:
        if name not in self:
            return ""
        spread = f" ({number(min(self[name]))} to {number(max(self[name]))})" if len(self[name]) > 1 else ""
        return number(self.median(name)) + spread


def number(value: float) -> str:
    """About three digits."""
    decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:,.{decimals}f}"


def verdict(is_met: bool) -> str:
    return "yes" if is_met else "**no**"


@dataclass
class Table:
    title: str
    headings: list[str]
    samples: dict[str, Samples]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def markdown(self) -> str:
        def line(cells: list[str]) -> str:
            return f"| {' | '.join(cells)} |"

        lines = [f"### {self.title}", "", line(self.headings), "|---" * len(self.headings) + "|", *map(line, self.rows)]
        return "\n".join(lines + [f"\n{note}" for note in self.notes]) + "\n"
