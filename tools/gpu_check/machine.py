"""The first stage: what this machine is, and whether the others can use a GPU on it."""

from __future__ import annotations

import os
import platform
import re
import shutil
import sys
from pathlib import Path

from bundle import MODULE_PATTERN
from job import Job
from measurements import last_json_line, processor, table
from report import Result, Status, excerpt, failure_of

GPU_FACTS = "name,compute_cap,memory.total,memory.used,compute_mode,driver_version"
SETTINGS = re.compile(
    r"(TARRY|NCCL)_.*|CUDA_(VISIBLE_DEVICES|LAUNCH_BLOCKING)|NVIDIA_TF32_OVERRIDE"
)
WHERE_SOUGHT = (
    "These were searched: --libraries, the loader's paths, CUDA_HOME, /usr/local/cuda* and "
    "Python's nvidia packages."
)


def describe_gpus(job: Job, deadline: float) -> list[str]:
    if job.libraries.emulated:
        return ["emulated"]
    if shutil.which("nvidia-smi") is None:
        return ["unknown, since there is no nvidia-smi"]
    command = ["nvidia-smi", f"--query-gpu={GPU_FACTS}", "--format=csv"]
    run = job.processes.run("nvidia-smi", command, {}, deadline)
    if not run.succeeded:
        return [f"unknown, since nvidia-smi {run.ending}"]
    header, *gpus = (line.split(", ") for line in run.output.splitlines())
    return [
        ", ".join(f"{key.split()[0]} {value}" for key, value in zip(header, gpu)) for gpu in gpus
    ]


def describe_host(job: Job, deadline: float) -> str:
    settings = [f"{key}={value}" for key, value in os.environ.items() if SETTINGS.fullmatch(key)]
    rows = [
        *(["GPU", gpu] for gpu in describe_gpus(job, deadline)),
        ["processor", processor()],
        ["system", platform.platform()],
        ["Python", f"{platform.python_version()}, {sys.executable}"],
        ["Python with PyTorch", job.python or "none"],
        ["compute-sanitizer", job.sanitizer or "none"],
        ["inherited settings", " ".join(sorted(settings)) or "none"],
    ]
    return table(["part", "found"], rows)


def resolve_libraries(job: Job, deadline: float, problems: list[str]) -> dict[str, str]:
    """Ask the loader which file it takes for each library that the programs and the module name."""
    files = [*job.bundle.lib.glob(MODULE_PATTERN), *sorted(job.bundle.bin.iterdir())]
    run = job.processes.run("ldd", ["ldd", *files], job.settings(), deadline)
    if complaints := sorted({line for line in run.output.splitlines() if "not found" in line}):
        problems.append(excerpt("The loader lacks something", run.log, "\n".join(complaints)))
    elif not run.succeeded:
        problems.append(failure_of("ldd", run))
    return dict(re.findall(r"(\S+) => (.+) \(0x", run.output))


def run(job: Job, deadline: float) -> Result:
    details = [describe_host(job, deadline)]
    if job.libraries.missing:
        job.obstacle = f"cannot find {', '.join(job.libraries.missing)}"
        return Result(Status.FAILED, job.obstacle, [WHERE_SOUGHT, *details])

    problems: list[str] = []
    paths = resolve_libraries(job, deadline, problems)
    command: list[str | Path] = [sys.executable, job.bundle.runner / "probe.py"]
    probe = job.processes.run("probe", command, job.settings(), deadline)
    if not probe.succeeded:
        problems.append(failure_of("The probe", probe))
        return Result(Status.FAILED, "CUDA did not answer", problems + details)

    found = last_json_line(probe.output)
    rows = [
        [name, found["versions"].get(name, ""), path]
        for name, path in sorted(paths.items())
        if Path(path).parent != job.bundle.lib
    ]
    details += [table(["library", "version", "path"], rows), "All others are the bundle's own."]
    driver = f"a driver for CUDA {found['driver']}" if found["driver"] else "no NVIDIA driver"
    if found["gpus"] == 0:
        job.obstacle = f"no usable GPU: there is {driver}, and CUDA says '{found['status']}'"
        return Result(Status.FAILED, job.obstacle, problems + details)
    if problems:
        return Result(Status.FAILED, "the bundle's programs may not load", problems + details)
    kind = "emulated GPU" if job.libraries.emulated else "GPU"
    return Result(Status.PASSED, f"{kind}s: {found['gpus']}, with {driver}", details)
