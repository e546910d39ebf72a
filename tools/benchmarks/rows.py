"""A line of the table that tools/bench prints."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from measurements import table


def spread(values: Sequence[float], unit: str = "") -> str:
    """The median and the range, to three figures."""
    if not values:
        return ""
    median = statistics.median(values)
    digits = max(0, 2 - math.floor(math.log10(abs(median)))) if median else 0
    text = f"{median:,.{digits}f}{unit}"
    if len(set(values)) == 1:
        return text
    return f"{text} ({min(values):,.{digits}f} to {max(values):,.{digits}f})"


def quotients(above: Sequence[float], below: Sequence[float]) -> list[float]:
    """One for each round, or none if a side is missing."""
    return [a / b for a, b in zip(above, below, strict=False)]


@dataclass(frozen=True)
class Row:
    """Each list has a value for each round."""

    measure: str
    unit: str
    ours: Sequence[float]
    peer: str = ""
    theirs: Sequence[float] = ()
    result: Sequence[float] = ()
    result_unit: str = "x"
    at_least: float | None = None
    at_most: float | None = None

    def goal(self) -> str:
        if self.at_least is not None:
            return f"≥ {self.at_least:g}{self.result_unit}"
        return f"≤ {self.at_most:g}{self.result_unit}" if self.at_most is not None else ""

    def verdict(self) -> str:
        if not self.result or not self.goal():
            return ""
        low = -math.inf if self.at_least is None else self.at_least
        high = math.inf if self.at_most is None else self.at_most
        return "yes" if low <= statistics.median(self.result) <= high else "**no**"

    def cells(self) -> list[str]:
        theirs = f"{self.peer}: {spread(self.theirs, ' ' + self.unit)}" if self.theirs else ""
        ours, result = spread(self.ours, " " + self.unit), spread(self.result, self.result_unit)
        return [self.measure, ours, theirs, result, self.goal(), self.verdict()]


def speedup(
    measure: str,
    unit: str,
    ours: Sequence[float],
    peer: str,
    theirs: Sequence[float],
    goal: float | None = None,
) -> Row:
    return Row(measure, unit, ours, peer, theirs, quotients(theirs, ours), at_least=goal)


def cost(
    measure: str,
    unit: str,
    ours: Sequence[float],
    peer: str,
    theirs: Sequence[float],
    goal: float | None = None,
) -> Row:
    return Row(measure, unit, ours, peer, theirs, quotients(ours, theirs), at_most=goal)


def table_of(rows: Sequence[Row]) -> str:
    header = ["measure", "Tarry", "beside", "result", "goal", "met"]
    return table(header, [row.cells() for row in rows])
