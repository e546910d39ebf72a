"""Runs GoogleTest cases in parallel, a few to a process, and blames each mishap on one of them.

Starting CUDA takes longer than most cases do, so they share processes. A fault on a GPU spoils the
rest of its process, so a shard stops at its first failure and what is left starts afresh.
"""

from __future__ import annotations

import enum
import itertools
import math
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Sequence

from bundle import Case
from job import Job
from processes import Run, Stop
from report import excerpt

SKIP_STATUS = 77
MOST_EXCERPTS = 12
CHATTER = re.compile(r"^.* NCCL INFO .*$", re.MULTILINE)  # It would crowd out a failure's cause.


class Verdict(enum.Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    CUT_SHORT = "cut short"
    NOT_REACHED = "not reached"


@dataclass(frozen=True)
class Outcome:
    case: Case
    verdict: Verdict
    ending: str = ""
    log: str = ""
    output: str = ""


VERDICTS = {"OK": Verdict.PASSED, "FAILED": Verdict.FAILED, "SKIPPED": Verdict.SKIPPED}


def blame(case: Case, run: Run, output: str) -> Outcome:
    if run.status == Stop.OUT_OF_TIME:
        verdict = Verdict.CUT_SHORT
    else:
        verdict = Verdict.SKIPPED if run.status == SKIP_STATUS else Verdict.FAILED
    return Outcome(case, verdict, run.ending, run.log, output)


def read_outcomes(shard: list[Case], run: Run) -> list[Outcome]:
    """Settle at least one case of the shard, and none after the first that went wrong."""
    cases = {case.name: case for case in shard}
    starts = re.split(r"^\[ RUN      \] (\S+)\n", run.output, flags=re.MULTILINE)
    outcomes: list[Outcome] = []
    for name, text in zip(starts[1::2], starts[2::2]):
        end = re.search(rf"\[ +(OK|FAILED|SKIPPED) +\] {re.escape(name)}[ ,]", text)
        if end is None:
            return [*outcomes, blame(cases[name], run, text)]
        outcomes.append(
            Outcome(cases[name], VERDICTS[end[1]], "failed", run.log, text[: end.start()])
        )
        if end[1] == "FAILED":
            return outcomes
    if not outcomes:
        return [blame(case, run, run.output) for case in shard]
    if not run.succeeded:  # In its exit handlers, or by a sanitizer's verdict.
        outcomes[-1] = blame(outcomes[-1].case, run, starts[-1])
    return outcomes


def split(cases: list[Case], size: int) -> list[list[Case]]:
    """The programs take turns, so that a run that is short of time still tries each."""
    programs = []
    for _, group in itertools.groupby(cases, lambda case: (case.program, case.environment)):
        alike = list(group)
        count = math.ceil(len(alike) / size)
        # Dealt out, since slow cases tend to be neighbours.
        programs.append([alike[first::count] for first in range(count)])
    return [shard for turn in itertools.zip_longest(*programs) for shard in turn if shard]


@dataclass(frozen=True)
class Runner:
    job: Job
    deadline: float
    patience: float = math.inf
    wrapper: Sequence[str] = ()

    def run(self, cases: list[Case], shard_size: int) -> list[Outcome]:
        with ThreadPoolExecutor(self.job.workers) as pool:
            results = pool.map(self._run_shard, split(cases, shard_size))
            return sorted(itertools.chain(*results), key=lambda outcome: str(outcome.case))

    def _run_shard(self, shard: list[Case]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        while shard and not self.job.processes.is_past(self.deadline):
            outcomes += read_outcomes(shard, self._run_process(shard))
            shard = [case for case in shard if all(case is not each.case for each in outcomes)]
        return outcomes + [Outcome(case, Verdict.NOT_REACHED) for case in shard]

    def _run_process(self, shard: list[Case]) -> Run:
        first = shard[0]
        command = [*self.wrapper, str(self.job.bundle.bin / first.program)]
        command += ["--gtest_filter=" + ":".join(case.name for case in shard)]
        command += ["--gtest_fail_fast", "--gtest_color=no"]
        settings = self.job.settings(**first.environment)
        name = str(first) if len(shard) == 1 else first.program
        return self.job.processes.run(name, command, settings, self.deadline, self.patience)


def having(verdict: Verdict, outcomes: list[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.verdict == verdict]


def tally(outcomes: list[Outcome]) -> str:
    counts = Counter(outcome.verdict for outcome in outcomes)
    return ", ".join(f"{counts[each]} {each.value}" for each in Verdict if counts[each]) or "none"


def describe(outcomes: list[Outcome]) -> list[str]:
    """Show the first few failures, and name every case that did not pass."""
    paragraphs = [
        excerpt(f"`{each.case}` {each.ending}", each.log, CHATTER.sub("", each.output))
        for each in having(Verdict.FAILED, outcomes)[:MOST_EXCERPTS]
    ]
    for verdict in Verdict:
        if verdict != Verdict.PASSED and (named := having(verdict, outcomes)):
            items = (f"- `{each.case}`" + (each.log and f" (logs/{each.log})") for each in named)
            paragraphs += [f"{verdict.value.capitalize()}:", "\n".join(items)]
    return paragraphs
