#!/usr/bin/env python3
"""Check Tarry on this machine's GPU, and write report.md and logs.tar.gz.

stages:
  machine    the GPU, its driver and the libraries (always runs)
  tests      the hardware suite
  ranks      train_gpt on two NCCL ranks that share one GPU, against the CPU's losses
  sanitizer  the kernels' tests under compute-sanitizer
  benchmark  a training step beside PyTorch eager and torch.compile

Each stage has a share of the time that is left, and a failure does not stop the others. The exit
status is 1 if any failed or did not finish.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import signal
import sys
import tempfile
import textwrap
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import benchmark
import machine
import ranks
import sanitizer
import suite
from bundle import Bundle, Case
from job import Job
from libraries import find_libraries
from measurements import find_peer, has_torch
from processes import Processes
from report import LOGS, REPORT, Report, Result, Status, holds_other_files

MOST_WORKERS = 16  # Each holds a CUDA context.
WORKING_SHARE = 0.97  # Of the time. The rest is for stopping processes and writing the report.
PATIENCE_SHARE = 1 / 6  # By default, long enough for a test's ranks to report a hang themselves.


@dataclass(frozen=True)
class Stage:
    name: str
    weight: int
    run: Callable[[Job, float], Result]


STAGES = (
    Stage("machine", 4, machine.run),
    Stage("tests", 17, suite.run),
    Stage("ranks", 5, ranks.run),
    Stage("sanitizer", 9, sanitizer.run),
    Stage("benchmark", 15, benchmark.run),
)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = [stage.name for stage in STAGES]
    workers = min(len(os.sched_getaffinity(0)), MOST_WORKERS)
    add = parser.add_argument
    add("--out", metavar="DIR", type=Path, default="gpu-check-report", help="default: %(default)s")
    add("--stages", metavar="STAGE", nargs="+", choices=names, default=names, help="default: all")
    add("--filter", metavar="REGEX", default="", help="only tests with this in PROGRAM:SUITE.NAME")
    add("--list", action="store_true", help="print the tests' names and run nothing")
    add("--minutes", type=float, default=8, help="for the whole run (default: %(default)s)")
    add("--workers", type=int, default=workers, help="tests at a time (default: %(default)s)")
    add(
        "--libraries",
        metavar="DIR",
        nargs="+",
        type=Path,
        default=[],
        help="folders to search first for CUDA and NCCL, or for their stand-ins",
    )
    add("--python", help="a Python that has PyTorch (default: search PATH)")
    add("--sanitizer", help="compute-sanitizer's path (default: search PATH and the toolkits)")
    return parser


def check_options(options: argparse.Namespace) -> None:
    if not 0 < options.minutes <= 24 * 60 or options.workers < 1:
        raise ValueError("--minutes must be above 0 and at most a day, and --workers at least 1")
    for folder in options.libraries:
        if not folder.is_dir():
            raise ValueError(f"'{folder}' is not a folder")
    if options.python and not has_torch(options.python):
        raise ValueError(f"'{options.python}' is not a Python that has PyTorch")
    if options.sanitizer and not shutil.which(options.sanitizer):
        raise ValueError(f"'{options.sanitizer}' is not a program")
    if holds_other_files(options.out):
        raise ValueError(f"'{options.out}' has a {REPORT} or {LOGS} that this did not write")


def select(cases: list[Case], pattern: str) -> list[Case]:
    try:
        chosen = [case for case in cases if re.search(pattern, str(case))]
    except re.error as error:
        raise ValueError(f"'{pattern}' is not a regular expression: {error}") from error
    if not chosen:
        raise ValueError(f"no test matches '{pattern}'; see --list")
    return chosen


def locate(program: str | None) -> str | None:
    """Commands run in another folder. Links stay, since a virtual environment's Python is one."""
    path = program and shutil.which(program)
    return os.path.abspath(path) if path else None


def make_job(options: argparse.Namespace, bundle: Bundle, cases: list[Case], scratch: Path) -> Job:
    python = locate(options.python or find_peer())
    libraries = find_libraries(
        options.libraries, [each for each in (python, sys.executable) if each]
    )
    installed_sanitizer = None if libraries.emulated else sanitizer.find_sanitizer()
    (scratch / "logs").mkdir()
    return Job(
        bundle=bundle,
        cases=cases,
        libraries=libraries,
        processes=Processes(scratch / "logs", scratch),
        scratch=scratch,
        workers=options.workers,
        patience=60 * options.minutes * PATIENCE_SHARE,
        python=python,
        sanitizer=locate(options.sanitizer or installed_sanitizer),
    )


def run_stage(stage: Stage, job: Job, deadline: float) -> Result:
    if job.obstacle:
        return Result(Status.SKIPPED, "there is no GPU to use")
    if job.processes.interrupted.is_set():
        return Result(Status.UNFINISHED, "not reached, since the run was interrupted")
    print(f"Running the stage {stage.name}", flush=True)
    start = time.monotonic()
    try:
        result = stage.run(job, deadline)
    except Exception:
        trace = textwrap.indent(traceback.format_exc(), "    ")
        result = Result(Status.FAILED, "the runner itself failed", [trace])
    if job.processes.interrupted.is_set():
        result = Result(Status.UNFINISHED, "interrupted", result.details)
    result.seconds = time.monotonic() - start
    return result


def deadline_for(count: int, stages: list[Stage], end: float) -> float:
    """When the first `count` of these stages should be over, if they start now."""
    weights = [stage.weight for stage in stages]
    now = time.monotonic()
    return now + (end - now) * sum(weights[:count]) / sum(weights)


def run_stages(names: list[str], job: Job, report: Report, end: float) -> None:
    left = [stage for stage in STAGES if stage.name in ("machine", *names)]
    for stage in STAGES:
        unfinished, skipped = (Status.UNFINISHED, "no result yet"), (Status.SKIPPED, "not chosen")
        report.results[stage.name] = Result(*(unfinished if stage in left else skipped))
    report.save()

    with ThreadPoolExecutor() as background:
        while left:
            name = left[0].name
            report.results[name] = run_stage(left[0], job, deadline_for(1, left, end))
            report.save()
            print(f"\n{report.section(name)}\n", flush=True)
            del left[0]
            if name == "machine" and "benchmark" in names and not job.obstacle:
                # Beside the untimed stages, and for a third of the benchmark's time if it must.
                start = deadline_for(len(left) - 1, left, end)
                ready = start + (end - start) / 3
                job.has_cuda_peer = background.submit(benchmark.prepare_peer, job, ready)


def main() -> int:
    start = time.monotonic()
    parser = make_parser()
    options = parser.parse_args()
    bundle = Bundle(Path(__file__).resolve().parents[1])
    try:
        check_options(options)
        manifest = bundle.read_manifest()
        cases = select(manifest.cases, options.filter)
        if options.list:
            print(*cases, sep="\n")
            return 0
        options.out.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")

    with tempfile.TemporaryDirectory(prefix="tarry-gpu-check-") as scratch:
        job = make_job(options, bundle, cases, Path(scratch))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: job.processes.interrupted.set())
        about = f"Revision {manifest.revision}, with {len(cases)} of {len(manifest.cases)} tests."
        report = Report(options.out, job.processes.logs, about, job.libraries.emulated)
        run_stages(options.stages, job, report, start + 60 * options.minutes * WORKING_SHARE)
    print(f"{report.overview()}\n\nWrote {options.out / REPORT} and {options.out / LOGS}")
    return 0 if report.passed else 1


if __name__ == "__main__":
    sys.exit(main())
