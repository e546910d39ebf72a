"""Time a training step on two ranks of one thread each, in Tarry and in PyTorch's best mode.

The two take turns over several rounds, so that a busy spell on the machine falls on both. Each run
gives the median step of its slower rank; the table has the median of those, and their range.
"""

import argparse
import os
import socket
import subprocess
import sys
from pathlib import Path

from measurements import (
    Measurement,
    find_peer,
    has_torch,
    last_json_line,
    processor,
    ratios,
    summary,
    table,
)

HERE = Path(__file__).resolve().parent
BIN = HERE.parents[1] / "build" / "bin"
WORKLOADS = ("deep-mlp", "gpt-small", "wide-mlp")
RANKS = "2"

# Without these, and without batch scheduling, PyTorch is up to 40% slower.
PEER_SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "GLOO_SOCKET_IFNAME": "lo",
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
}

NO_PEER = """
No Python with PyTorch is on PATH, so these are Tarry's figures alone. To compare:
  python3 -m venv ~/torch && ~/torch/bin/pip install torch numpy
  tools/bench --python ~/torch/bin/python"""


def build() -> None:
    script = 'source "$0" && build tarry_cli tarry_step'
    if subprocess.call(["bash", "-c", script, HERE.parent / "setup.sh"]) != 0:
        sys.exit(1)


def measure(command: list[str], settings: dict[str, str]) -> Measurement:
    environment = os.environ | settings
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{result.stderr}This command failed: {' '.join(command)}")
    return last_json_line(result.stdout)


def run_tarry(workload: str, steps: int) -> Measurement:
    launch = [str(BIN / "tarry"), "launch", "-n", RANKS, "--"]
    program = [str(BIN / "tarry_step"), workload, str(steps)]
    return measure(launch + program, {"TARRY_THREADS": "1"})


def run_peer(python: str, workload: str, steps: int) -> Measurement:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    launch = ["chrt", "-b", "0", python, "-m", "torch.distributed.run", "--nproc-per-node", RANKS]
    address = ["--master-addr", "127.0.0.1", "--master-port", str(port)]
    program = [str(HERE / "peer_step.py"), workload, "ddp-fused", str(steps)]
    return measure(launch + address + program, PEER_SETTINGS)


def table_row(workload: str, ours: list[Measurement], theirs: list[Measurement]) -> list[str]:
    our_ms, their_ms = ([run["step_ms"] for run in side] for side in (ours, theirs))
    row = [workload, summary(our_ms, 1)]
    if theirs:
        try:
            row += [summary(their_ms, 1), summary(ratios(ours, theirs), 2)]
        except ValueError as difference:
            sys.exit(str(difference))
    return row


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)} (default: all)"
    )
    parser.add_argument("--python", help="a Python that has PyTorch (default: search PATH)")
    parser.add_argument("--steps", type=int, default=30, help="timed steps in a run (default: 30)")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each side (default: 5)")
    arguments = parser.parse_args()
    for workload in arguments.workloads:
        if workload not in WORKLOADS:
            parser.error(f"'{workload}' is not one of {', '.join(WORKLOADS)}")
    if min(arguments.steps, arguments.rounds) < 1:
        parser.error("--steps and --rounds must be at least 1")
    if arguments.python and not has_torch(arguments.python):
        parser.error(f"'{arguments.python}' is not a Python that has PyTorch")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    python = arguments.python or find_peer()
    build()

    rows = []
    for workload in arguments.workloads or WORKLOADS:
        ours, theirs = [], []
        for index in range(arguments.rounds):
            print(f"{workload}: round {index + 1} of {arguments.rounds}", file=sys.stderr)
            ours.append(run_tarry(workload, arguments.steps))
            if python:
                theirs.append(run_peer(python, workload, arguments.steps))
        rows.append(table_row(workload, ours, theirs))

    peer = f"; PyTorch {theirs[0]['torch']}, DDP with fused AdamW" if python else ""
    print(f"\n{processor()}; Tarry's BLAS: {ours[0]['blas']}{peer}")
    print(f"Median (range) over {arguments.rounds} runs of {arguments.steps} steps on 2 ranks\n")
    header = ["workload", "Tarry, ms", "PyTorch, ms", "PyTorch / Tarry"]
    print(table(header[: len(rows[0])], rows))
    if not python:
        print(NO_PEER)


if __name__ == "__main__":
    main()
