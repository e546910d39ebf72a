"""What tools/bench and the GPU bundle share: finding PyTorch, and reading and tabulating runs."""

from __future__ import annotations

import json
import os
import platform
import shutil
import statistics
import subprocess
from pathlib import Path
from typing import Any, Dict

# The JSON line that tarry_step or peer_step.py prints.
Measurement = Dict[str, Any]


def has_torch(python: str) -> bool:
    probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('torch'))"
    if shutil.which(python) is None:
        return False
    return subprocess.run([python, "-c", probe], capture_output=True, check=False).returncode == 0


def find_peer() -> str | None:
    names = ("python3", "python")
    candidates = (os.path.join(folder, name) for folder in os.get_exec_path() for name in names)
    return next(filter(has_torch, candidates), None)


def last_json_line(output: str) -> dict[str, Any]:
    """Raise ValueError if there is none, or if it holds a number that is not finite."""

    def refuse(constant: str) -> None:
        raise ValueError(f"its result holds {constant}")

    lines = [line for line in output.splitlines() if line.startswith('{"')]
    if not lines:
        raise ValueError("it printed no result")
    result: dict[str, Any] = json.loads(lines[-1], parse_constant=refuse)
    return result


def check_same_work(ours: Measurement, theirs: Measurement) -> None:
    """Raise ValueError if they did not do the same."""
    keys = ["workload", "parameters", "ranks", "device", "dtype"]
    for key in keys if ours["device"] == "cpu" else [*keys, "tf32"]:
        if ours[key] != theirs[key]:
            raise ValueError(f"The two sides differ in {key}:\n{ours}\n{theirs}")


def ratios(ours: list[Measurement], theirs: list[Measurement]) -> list[float]:
    """PyTorch's time over Tarry's in each round. Raise ValueError unless they did the same work."""
    check_same_work(ours[0], theirs[0])
    return [peer["step_ms"] / tarry["step_ms"] for tarry, peer in zip(ours, theirs)]


def summary(values: list[float], digits: int) -> str:
    median, low, high = statistics.median(values), min(values), max(values)
    return f"{median:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def table(header: list[str], rows: list[list[str]]) -> str:
    """Markdown, with the columns lined up."""
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    lines = (
        " | ".join(cell.ljust(width) for cell, width in zip(row, widths))
        for row in (header, ["-" * width for width in widths], *rows)
    )
    return "\n".join(f"| {line} |" for line in lines)


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(names, platform.machine())}, {len(os.sched_getaffinity(0))} cores"
