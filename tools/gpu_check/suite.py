"""The stage that runs the tests with the CTest label `cuda`."""

from __future__ import annotations

from job import Job
from report import Result, Status
from shards import Runner, Verdict, describe, tally

LARGEST_SHARD = 6


def run(job: Job, deadline: float) -> Result:
    # Several shards for each worker, or one slow shard would leave the others idle.
    shard_size = max(1, min(LARGEST_SHARD, len(job.cases) // (3 * job.workers)))
    outcomes = Runner(job, deadline, job.patience).run(job.cases, shard_size)
    verdicts = {outcome.verdict for outcome in outcomes}
    # There is a GPU, so a suite that skips everything has failed to use it.
    if Verdict.FAILED in verdicts or verdicts == {Verdict.SKIPPED}:
        status = Status.FAILED
    elif verdicts & {Verdict.CUT_SHORT, Verdict.NOT_REACHED}:
        status = Status.UNFINISHED
    else:
        status = Status.PASSED
    return Result(status, tally(outcomes), describe(outcomes))
