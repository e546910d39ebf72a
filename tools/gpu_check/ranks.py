"""The stage that trains the GPT example on two NCCL ranks that share one GPU.

The ranks take turns on the GPU and talk through sockets, so this checks results and ordering, and
says nothing about speed, overlap or NVLink.
"""

from __future__ import annotations

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from job import Job
from measurements import table
from processes import Run
from report import Result, Status, excerpt, failure_of

STEPS, EMULATED_STEPS = 10, 2
TOLERANCE = 1e-3
TRANSPORT = "NET/Socket"

# NCCL refuses two ranks on one GPU unless it takes them for different hosts.
AS_OWN_HOST = ["sh", "-c", 'NCCL_HOSTID=rank$RANK exec "$@"', "sh"]
LOOPBACK_ONLY = {
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_NET": "Socket",
    "NCCL_IB_DISABLE": "1",
    "NCCL_NET_PLUGIN": "none",
    "NCCL_NVLS_ENABLE": "0",
    "NCCL_MNNVL_ENABLE": "0",
    "NCCL_RAS_ENABLE": "0",
    "NCCL_MAX_CTAS": "2",
}


def train(job: Job, device: str, steps: int, deadline: float) -> Run:
    settings = job.settings(
        **LOOPBACK_ONLY,
        CUDA_VISIBLE_DEVICES=os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0],
        NCCL_DEBUG="INFO",
        NCCL_DEBUG_FILE=str(job.processes.logs / "nccl-%p.log"),
        TARRY_TF32="0",
        # In time for the ranks to say what they were waiting for.
        TARRY_TIMEOUT=f"{max(1, (deadline - time.monotonic()) * 0.7):.0f}",
    )
    launch = [str(job.bundle.bin / "tarry"), "launch", "-n", "2", "--", *AS_OWN_HOST]
    any_text = __file__
    program = [str(job.bundle.bin / "train_gpt"), any_text, str(steps), device]
    return job.processes.run(f"train_gpt-{device}", launch + program, settings, deadline)


def losses(run: Run) -> list[float]:
    return [float(loss) for loss in re.findall(r"^step +\d+ of \d+ +loss (\S+)", run.output, re.M)]


def compare(expected: list[float], actual: list[float], steps: int) -> list[str]:
    if not len(expected) == len(actual) == steps:
        return [f"Of {steps} losses, the CPU printed {len(expected)} and the GPU {len(actual)}."]
    if not all(abs(ours - theirs) <= TOLERANCE for ours, theirs in zip(actual, expected)):
        return [f"The losses are not all within {TOLERANCE:g} of the CPU's."]
    return []


def check_transport(logs: Path) -> list[str]:
    texts = {log.name: log.read_text(errors="replace") for log in sorted(logs.glob("nccl-*.log"))}
    problems = [] if len(texts) == 2 else [f"NCCL wrote {len(texts)} logs for 2 ranks."]
    for name, text in texts.items():
        if f"via {TRANSPORT}" not in text:
            warnings = "\n".join(line for line in text.splitlines() if "WARN" in line)
            problems.append(excerpt(f"NCCL made no link via {TRANSPORT}", name, warnings or text))
    return problems


def run(job: Job, deadline: float) -> Result:
    steps = EMULATED_STEPS if job.libraries.emulated else STEPS
    with ThreadPoolExecutor() as pool:
        cpu, gpu = pool.map(lambda device: train(job, device, steps, deadline), ("cpu", "cuda"))

    runs = {"CPU": cpu, "GPU": gpu}
    problems = [
        failure_of(f"The {name} job", run) for name, run in runs.items() if not run.succeeded
    ]
    problems += compare(losses(cpu), losses(gpu), steps)
    if job.libraries.emulated:
        transport = "transport not checked, since NCCL is a stand-in"
    else:
        transport = f"both ranks linked via {TRANSPORT}"
        problems += check_transport(job.processes.logs)

    pairs = enumerate(zip(losses(cpu), losses(gpu)), start=1)
    rows = [[str(step), *(f"{loss:.4f}" for loss in pair)] for step, pair in pairs]
    details = [*problems, table(["step", "CPU loss", "GPU loss"], rows)]
    if problems:
        return Result(Status.FAILED, "train_gpt on two ranks that share a GPU", details)
    summary = f"{steps} losses within {TOLERANCE:g} of the CPU's; {transport}"
    return Result(Status.PASSED, summary, details)
