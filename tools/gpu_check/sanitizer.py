"""The stage that runs tests under compute-sanitizer, for as long as its time lasts."""

from __future__ import annotations

import os
import shutil
import time

from job import Job
from libraries import toolkits
from report import Result, Status
from shards import Outcome, Runner, Verdict, describe, having, tally

# It launches every kernel, and has no peers that would tire of waiting for a slowed one.
PROGRAM = "kernels_test"
MEMCHECK_SHARE = 0.65

# The tests provoke errors from the API on purpose, and a few never start CUDA.
OPTIONS = "--error-exitcode 99 --print-limit 10 --report-api-errors no --require-cuda-init no"


def find_sanitizer() -> str | None:
    folders = [
        str(toolkit / each) for toolkit in toolkits() for each in ("bin", "compute-sanitizer")
    ]
    return shutil.which("compute-sanitizer", path=":".join(os.get_exec_path() + folders))


def run(job: Job, deadline: float) -> Result:
    cases = [case for case in job.cases if case.program == PROGRAM]
    if job.sanitizer is None:
        reason = "needs a real GPU" if job.libraries.emulated else "was not found"
        return Result(Status.SKIPPED, f"compute-sanitizer {reason}")
    if not cases:
        return Result(Status.SKIPPED, f"--filter leaves none of {PROGRAM}")

    now = time.monotonic()
    ends = {"memcheck": now + MEMCHECK_SHARE * (deadline - now), "racecheck": deadline}
    passes: dict[str, list[Outcome]] = {}
    details = []
    for tool, end in ends.items():
        wrapper = [job.sanitizer, "--tool", tool, *OPTIONS.split()]
        # Its verdict comes as the process ends, so each case needs its own.
        passes[tool] = Runner(job, end, wrapper=wrapper).run(cases, shard_size=1)
        if paragraphs := describe(passes[tool]):
            details += [f"### {tool}", *paragraphs]

    if any(having(Verdict.FAILED, outcomes) for outcomes in passes.values()):
        status = Status.FAILED
    else:
        status = Status.PASSED if having(Verdict.PASSED, passes["memcheck"]) else Status.UNFINISHED
    return Result(status, "; ".join(f"{tool}: {tally(passes[tool])}" for tool in passes), details)
