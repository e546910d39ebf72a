"""Draws the speed-ups of some rows as bars, in SVG."""

import math
import statistics
from collections.abc import Sequence
from xml.sax.saxutils import escape

from rows import Row

LABEL_WIDTH, BARS_WIDTH, ROW_HEIGHT, TOP = 330, 380, 28, 36


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="{colour}"/>'


def svg_of(rows: Sequence[Row]) -> str:
    most = math.ceil(max(max(row.result) for row in rows))
    bottom = TOP + len(rows) * ROW_HEIGHT
    width, height = LABEL_WIDTH + BARS_WIDTH + 60, bottom + 30

    def x_of(ratio: float) -> float:
        return LABEL_WIDTH + BARS_WIDTH * ratio / most

    shapes = [
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(LABEL_WIDTH, 22, "Tarry's speed over its peer's: median and range"),
    ]
    for tick in range(most + 1):
        shapes.append(line(x_of(tick), TOP, x_of(tick), bottom, "#555" if tick == 1 else "#ddd"))
        shapes.append(text(x_of(tick), bottom + 18, f"{tick}x", "middle"))
    for index, row in enumerate(rows):
        middle = TOP + (index + 0.5) * ROW_HEIGHT
        median, low, high = statistics.median(row.result), min(row.result), max(row.result)
        size = f'width="{x_of(median) - LABEL_WIDTH:.0f}" height="18"'
        shapes += [
            text(LABEL_WIDTH - 8, middle + 5, f"{row.measure} ({row.peer})", "end"),
            f'<rect x="{LABEL_WIDTH}" y="{middle - 9:.0f}" {size} fill="#6a9fd8"/>',
            line(x_of(low), middle, x_of(high), middle, "black"),
            text(x_of(high) + 6, middle + 5, f"{median:.2f}x"),
        ]
    root = f'width="{width}" height="{height}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {root}>', *shapes, "</svg>\n"])
