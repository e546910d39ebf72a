"""Measure Tarry beside its peers, and print a table.

The sides take turns over several rounds, so that a busy spell on the machine falls on both. The
table has the median over the rounds, and their range. See docs/performance.md.
"""

import argparse
from pathlib import Path

from measurements import find_peer, has_torch, processor
from measures import ON_REQUEST, USUAL, Bench
from plot import svg_of
from rows import Row, table_of
from runs import Unavailable, build, say

MEASURES = USUAL | ON_REQUEST
PROGRAMS = (
    "tarry_cli",
    "tarry_step",
    "op_cost",
    "plan_cost",
    "distributed_cost",
    "all_reduce_tarry",
    "all_reduce_gloo",
)

NO_PEER = """
No Python with PyTorch is on PATH, so some rows have Tarry's figures alone. To compare:
  python3 -m venv ~/torch && ~/torch/bin/pip install torch numpy jax
  tools/bench --python ~/torch/bin/python"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument(
        "measures",
        nargs="*",
        help=f"any of {', '.join(USUAL)} (the default is all of these), {', '.join(ON_REQUEST)}",
    )
    parser.add_argument(
        "--python",
        action="append",
        default=[],
        help="a Python that has PyTorch, and perhaps JAX (default: search PATH); given several, "
        "each step takes the fastest, and other measures the first",
    )
    parser.add_argument("--steps", type=int, default=30, help="timed steps in a run (default: 30)")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each side (default: 5)")
    parser.add_argument("--compile", action="store_true", help="let PyTorch try torch.compile too")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the steps' speed-ups as SVG"
    )
    arguments = parser.parse_args()
    for name in arguments.measures:
        if name not in MEASURES:
            parser.error(f"'{name}' is not one of {', '.join(MEASURES)}")
    if min(arguments.steps, arguments.rounds) < 1:
        parser.error("--steps and --rounds must be at least 1")
    for python in arguments.python:
        if not has_torch(python):
            parser.error(f"'{python}' is not a Python that has PyTorch")
    if arguments.plot and not arguments.plot.parent.is_dir():
        parser.error(f"--plot: there is no folder '{arguments.plot.parent}'")
    return arguments


def plot(rows: list[Row], path: Path) -> None:
    steps = [row for row in rows if row.peer in ("PyTorch", "JAX") and row.result and row.at_least]
    if steps:
        path.write_text(svg_of(steps))
    else:
        say("There is no plot, since no step was timed beside a peer.")


def main() -> None:
    arguments = parse_arguments()
    pythons = arguments.python or list(filter(None, [find_peer()]))
    bench = Bench(pythons, arguments.rounds, arguments.steps, arguments.compile)
    build(*PROGRAMS)

    rows: list[Row] = []
    for name in arguments.measures or USUAL:
        say(f"Measuring {name}")
        try:
            for row in MEASURES[name](bench):
                say("  " + " | ".join(filter(None, row.cells())))
                rows.append(row)
        except Unavailable as reason:
            print(f"Some of {name} is left out: {reason}")

    print("\n" + "; ".join([processor(), *sorted(bench.versions)]))
    print(f"Median (range) over {arguments.rounds} rounds\n\n{table_of(rows)}")
    if not pythons:
        print(NO_PEER)
    if arguments.plot:
        plot(rows, arguments.plot)


if __name__ == "__main__":
    main()
