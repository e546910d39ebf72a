"""The stage that times a training step on one GPU, beside PyTorch eager and torch.compile."""

from __future__ import annotations

import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from job import Job
from measurements import Measurement, last_json_line, ratios, summary, table
from processes import Run, Stop
from report import Result, Status, excerpt, failure_of

# Each is a workload and a dtype. Those that matter most come first, in case time runs out.
MODELS = (("gpt2", "bf16"), ("deep-mlp", "f32"), ("gpt-small", "f32"), ("gpt2", "f32"))
EMULATED_MODEL = ("deep-mlp", "f32")
TARRY, EAGER, COMPILED = "Tarry", "eager", "torch.compile"
PEER_MODES = {EAGER: "local-fused", COMPILED: "local-compile"}
STEPS = 30
MOST_ROUNDS = 3

METHOD = f"""\
One step is forward, backward and AdamW on a single rank. A run gives the median of {STEPS} steps
after a warm-up, and each step reads its loss and waits for the GPU. The sides take turns with
nothing else running, and a cell has the median (range) over the rounds. A ratio above 1 favours
Tarry.

f32 products use TF32 on both sides (TARRY_TF32=1). With bf16, the weights and the optimizer's state
are bf16 on both sides. PyTorch has fused AdamW and scaled_dot_product_attention, and torch.compile
is in its default mode, so neither side replays CUDA graphs. gpt2 is GPT-2 124M's shape with an
untied head and a vocabulary of 50,304, on 8 sequences of 1,024. The sides draw different weights,
so their losses are only alike."""


def run_side(job: Job, side: str, model: tuple[str, str], steps: int, deadline: float) -> Run:
    workload, dtype = model
    if side == TARRY:
        command = [str(job.bundle.bin / "tarry_step"), workload, str(steps), "cuda", dtype]
        settings = job.settings(TARRY_TF32="1")
    else:
        script = [str(job.python), str(job.bundle.runner / "peer_step.py")]
        command = [*script, workload, PEER_MODES[side], str(steps)]
        command += ["--device", "cuda", "--dtype", dtype, "--tf32"]
        settings = {
            "TORCHINDUCTOR_CACHE_DIR": str(job.scratch / "inductor"),
            "TORCHINDUCTOR_COMPILE_THREADS": str(max(1, job.workers // len(MODELS))),
        }
    return job.processes.run(f"{workload}-{dtype}-{side}", command, settings, deadline)


def prepare_peer(job: Job, deadline: float) -> bool:
    """Say whether there is a CUDA PyTorch, and fill its cache, which would take most of a stage."""
    if job.python is None or job.libraries.emulated:
        return False
    probe = [job.python, "-c", "import sys, torch; sys.exit(not torch.cuda.is_available())"]
    if not job.processes.run("torch-probe", probe, {}, deadline).succeeded:
        return False
    with ThreadPoolExecutor(len(MODELS)) as pool:
        list(pool.map(lambda model: run_side(job, COMPILED, model, 1, deadline), MODELS))
    # It tuned its kernels on a busy GPU. Without these it tunes them again, when it is alone.
    for choice in list((job.scratch / "inductor").rglob("*.best_config")):
        choice.unlink()
    return True


class Rounds:
    def __init__(self, job: Job, models: list[tuple[str, str]], sides: list[str]) -> None:
        self.problems: list[str] = []
        self._job = job
        self._models = models
        self._sides = sides
        self._runs: dict[tuple[tuple[str, str], str], list[Measurement]] = defaultdict(list)

    @property
    def is_complete(self) -> bool:
        return all(self._runs[model, side] for model in self._models for side in self._sides)

    def play(self, steps: int, deadline: float) -> None:
        for model in self._models:
            for side in self._sides:
                limit = min(deadline, time.monotonic() + self._job.patience)
                run = run_side(self._job, side, model, steps, limit)
                if run.status != Stop.OUT_OF_TIME or not self._job.processes.is_past(deadline):
                    self._record(model, side, run)

    def _record(self, model: tuple[str, str], side: str, run: Run) -> None:
        what = f"{side} on {' '.join(model)}"
        if not run.succeeded:
            self.problems.append(failure_of(what, run))
            return
        try:
            measurement = last_json_line(run.output)
            if side != TARRY and self._runs[model, TARRY]:
                ratios(self._runs[model, TARRY], [measurement])
            self._runs[model, side].append(measurement)
        except ValueError as error:
            self.problems.append(
                excerpt(f"{what} cannot be used", run.log, f"{error}\n{run.output}")
            )

    def table(self) -> str:
        header = [
            "model",
            "side",
            "rounds",
            "step, ms",
            "over Tarry's",
            "first step, s",
            "last loss",
        ]
        return table(
            header, [self._row(model, side) for model in self._models for side in self._sides]
        )

    def _row(self, model: tuple[str, str], side: str) -> list[str]:
        runs, ours = self._runs[model, side], self._runs[model, TARRY]
        if not runs:
            return [" ".join(model), side, "0", "no result", "", "", ""]
        return [
            " ".join(model),
            side if side == TARRY else f"{side} {runs[0]['torch']}",
            str(len(runs)),
            summary([run["step_ms"] for run in runs], 2),
            summary(ratios(ours, runs), 2) if ours and side != TARRY else "",
            f"{runs[0]['first_step_s']:.1f}" + (" (cached)" if side == COMPILED else ""),
            f"{runs[0]['final_loss']:.3f}",
        ]

    def status(self) -> Status:
        if self.problems:
            return Status.FAILED
        return Status.PASSED if self.is_complete else Status.UNFINISHED


def run_untimed(job: Job, deadline: float) -> Result:
    rounds = Rounds(job, [EMULATED_MODEL], [TARRY])
    rounds.play(1, deadline)
    text = f"{EMULATED_MODEL[0]} only, untimed; PyTorch skipped, since the GPU is emulated"
    return Result(rounds.status(), text, rounds.problems)


def run(job: Job, deadline: float) -> Result:
    if job.libraries.emulated:
        return run_untimed(job, deadline)
    has_peer = job.has_cuda_peer is not None and job.has_cuda_peer.result()
    rounds = Rounds(job, list(MODELS), [TARRY, *PEER_MODES] if has_peer else [TARRY])
    for _ in range(MOST_ROUNDS):
        start = time.monotonic()
        rounds.play(STEPS, deadline)
        if rounds.problems or job.processes.is_past(deadline - (time.monotonic() - start)):
            break
    text = "beside PyTorch" if has_peer else "Tarry alone; PyTorch skipped, since none can use CUDA"
    return Result(rounds.status(), text, [rounds.table(), *rounds.problems, METHOD])
