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
RANKS = 2
PEER_MODES = {"ddp": ("ddp-fused", "DDP"), "fsdp": ("fsdp2", "FSDP2")}
GATHERED_MIB = "64"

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
    script = 'source "$0" && build tarry_cli tarry_step distributed_cost'
    if subprocess.call(["bash", "-c", script, HERE.parent / "setup.sh"]) != 0:
        sys.exit(1)


def measure(command: list[str], settings: dict[str, str]) -> Measurement:
    environment = os.environ | settings
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{result.stderr}This command failed: {' '.join(command)}")
    return last_json_line(result.stdout)


def run_tarry(program: str, *arguments: str, ranks: int = RANKS) -> Measurement:
    launch = [str(BIN / "tarry"), "launch", "-n", str(ranks), "--"]
    return measure([*launch, str(BIN / program), *arguments], {"TARRY_THREADS": "1"})


def run_peer(python: str, script: str, *arguments: str) -> Measurement:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    launch = ["chrt", "-b", "0", python, "-m", "torch.distributed.run"]
    job = ["--nproc-per-node", str(RANKS), "--master-addr", "127.0.0.1", "--master-port", str(port)]
    return measure([*launch, *job, str(HERE / script), *arguments], PEER_SETTINGS)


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
    parser.add_argument("--parallel", choices=PEER_MODES, default="ddp", help="(default: ddp)")
    parser.add_argument(
        "--distributed",
        action="store_true",
        help="instead measure gathers, ops on distributed tensors, and FSDP's memory",
    )
    arguments = parser.parse_args()
    for workload in arguments.workloads:
        if workload not in WORKLOADS:
            parser.error(f"'{workload}' is not one of {', '.join(WORKLOADS)}")
    if min(arguments.steps, arguments.rounds) < 1:
        parser.error("--steps and --rounds must be at least 1")
    if arguments.python and not has_torch(arguments.python):
        parser.error(f"'{arguments.python}' is not a Python that has PyTorch")
    return arguments


def compare_steps(arguments: argparse.Namespace, python: str | None) -> None:
    mode, title = PEER_MODES[arguments.parallel]
    steps = str(arguments.steps)
    rows = []
    for workload in arguments.workloads or WORKLOADS:
        ours, theirs = [], []
        for index in range(arguments.rounds):
            print(f"{workload}: round {index + 1} of {arguments.rounds}", file=sys.stderr)
            ours.append(run_tarry("tarry_step", workload, steps, "cpu", "f32", arguments.parallel))
            if python:
                theirs.append(run_peer(python, "peer_step.py", workload, mode, steps))
        rows.append(table_row(workload, ours, theirs))

    peer = f"; PyTorch {theirs[0]['torch']}, {title} with fused AdamW" if python else ""
    print(f"\n{processor()}; Tarry's BLAS: {ours[0]['blas']}{peer}")
    print(f"Median (range) over {arguments.rounds} runs of {steps} steps on {RANKS} ranks\n")
    header = ["workload", "Tarry, ms", "PyTorch, ms", "PyTorch / Tarry"]
    print(table(header[: len(rows[0])], rows))


def compare_distributed(rounds: int, python: str | None) -> None:
    ours, theirs = [], []
    for index in range(rounds):
        print(f"round {index + 1} of {rounds}", file=sys.stderr)
        ours.append(run_tarry("distributed_cost", GATHERED_MIB))
        if python:
            theirs.append(run_peer(python, "peer_distributed.py", GATHERED_MIB))

    def cell(runs: list[Measurement], key: str) -> str:
        return summary([run[key] for run in runs], 2) if runs and key in runs[0] else ""

    print(f"\n{processor()}. Median (range) over {rounds} runs on {RANKS} ranks\n")
    rows = [
        [name, cell(ours, f"{name}_ms"), cell(theirs, f"{name}_ms")]
        + [str(ours[0][f"{name}_bytes_to_{rank}"]) for rank in ("dst", "last")]
        for name in ("gather", "gather_full", "full_tensor")
    ]
    header = [f"{GATHERED_MIB} MiB", "Tarry, ms", "PyTorch, ms", "bytes to dst", "to the other"]
    print(table(header, rows), end="\n\n")
    rows = [
        [key.removesuffix("_us"), cell(ours, key), cell(theirs, key)]
        for key in ours[0]
        if key.endswith("_us")
    ]
    print(table(["op", "Tarry records it, µs", "PyTorch runs it, µs"], rows), end="\n\n")
    peaks = [
        run_tarry("tarry_step", "wide-mlp-16", "2", "cpu", "f32", mode, ranks=4)["peak_rss_mib"]
        for mode in ("ddp", "fsdp")
    ]
    row = ["wide-mlp-16", *(f"{peak:.0f}" for peak in peaks), f"{peaks[1] / peaks[0]:.2f}"]
    print(table(["peak on 4 ranks", "DDP, MiB", "FSDP, MiB", "FSDP / DDP"], [row]))


def main() -> None:
    arguments = parse_arguments()
    python = arguments.python or find_peer()
    build()
    if arguments.distributed:
        compare_distributed(arguments.rounds, python)
    else:
        compare_steps(arguments, python)
    if not python:
        print(NO_PEER)


if __name__ == "__main__":
    main()
