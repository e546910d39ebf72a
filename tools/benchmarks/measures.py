"""What tools/bench measures. Each function gives some rows of its table."""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from measurements import Measurement, check_same_work
from rows import Row, cost, speedup
from runs import (
    BIN,
    HERE,
    MALLOC_KEEPS_MEMORY,
    ROOT,
    Job,
    Run,
    Unavailable,
    build,
    fastest,
    measure,
    on_one_core,
    slow_link,
    take_turns,
)

Rows = Iterator[Row]
Runs = list[Measurement]
TWO_RANKS = Job()
ONE_CORE = Job(ranks=1)


def of(runs: Runs, key: str = "step_ms") -> list[float]:
    return [run[key] for run in runs]


def python_says(python: str, code: str) -> str:
    return subprocess.run([python, "-c", code], capture_output=True, text=True).stdout.strip()


@dataclass
class Bench:
    pythons: Sequence[str]
    rounds: int
    steps: int
    tries_compile: bool
    versions: set[str] = field(default_factory=set)

    def steps_of(self, workload: str) -> str:
        if workload == "gpt-small-varied":  # After 64, warm-up included, a length comes again.
            return str(min(self.steps, 59))
        return str(max(1, self.steps // 6) if workload == "gpt2-124m" else self.steps)

    def tarry(self, workload: str, mode: str = "ddp", job: Job = TWO_RANKS) -> Run:
        return job.launched("tarry_step", workload, self.steps_of(workload), "cpu", "f32", mode)

    def peers(self, workload: str, modes: Sequence[str], job: Job = TWO_RANKS) -> dict[str, Run]:
        """A run for each Python and each mode, which may be followed by options."""
        options = [self.steps_of(workload), "--threads", str(job.threads)]
        return {
            f"{mode} in {python}": job.python(
                python, "peer_step.py", workload, *mode.split(), *options
            )
            for python in self.pythons
            for mode in modes
            if mode != "jax" or python_says(python, "import jax; print(jax.__version__)")
        }

    def beside(self, ours: Run, candidates: Mapping[str, Run]) -> list[Runs]:
        """The results of `ours`, and then those of the fastest candidate, or none."""
        if not candidates:
            return [*take_turns(self.rounds, ours), []]
        sides = take_turns(self.rounds, ours, fastest(candidates)[1])
        first, peer = sides[0][0], sides[-1][0]
        try:
            check_same_work(first, peer)
        except ValueError as difference:
            sys.exit(str(difference))
        self.versions |= {f"Tarry's BLAS: {first['blas']}", peer["library"]}
        return sides


def step(workload: str, goal: float, bench: Bench) -> Rows:
    modes = ["ddp-fused"]
    if workload != "gpt2-124m":  # Its default buckets are many already.
        modes.append("ddp-fused --bucket-mib 1")
    if bench.tries_compile:
        modes.append("ddp-compile")
    ours, theirs = bench.beside(bench.tarry(workload), bench.peers(workload, modes))
    yield speedup(f"{workload} step", "ms", of(ours), "PyTorch", of(theirs), goal)

    if theirs and theirs[0]["mode"] == "ddp-compile":  # The compiler's memory is not the step's.
        theirs = take_turns(bench.rounds, fastest(bench.peers(workload, ["ddp-fused"]))[1])[0]
    added = [run["peak_rss_mib"] - run["startup_rss_mib"] for run in theirs]
    peak = of(ours, "peak_rss_mib")
    yield cost(f"{workload}, peak memory", "MiB", peak, "PyTorch adds", added, 0.8)


def first_step(bench: Bench) -> Rows:
    for workload in ("deep-mlp", "wide-mlp", "gpt-small", "gpt2-124m"):
        # Back to back, and the first is dropped: a virtual machine may have given idle memory back
        # to its host, and then takes many times longer to touch a page.
        run = TWO_RANKS.launched("tarry_step", workload, "1" if workload == "gpt2-124m" else "9")
        runs = take_turns(bench.rounds + 1, run)[0][1:]
        first = [1e3 * seconds for seconds in of(runs, "first_step_s")]
        twice = [2 * ms for ms in of(runs)]
        excess = [a - b for a, b in zip(first, twice, strict=True)]
        name = f"{workload}, first step"
        yield Row(name, "ms", first, "two steps", twice, excess, " ms", at_most=50)


def jax(bench: Bench) -> Rows:
    ours, theirs = bench.beside(
        bench.tarry("deep-mlp", job=ONE_CORE), bench.peers("deep-mlp", ["jax"], ONE_CORE)
    )
    yield speedup("deep-mlp, one rank on one core", "ms", of(ours), "JAX", of(theirs), 2.5)


def products(bench: Bench) -> Rows:
    ours, theirs = bench.beside(
        bench.tarry("gpt-small", "ddp,products"), bench.peers("gpt-small", ["gemm-only"])
    )
    name = "gpt-small over its products"
    yield cost(name, "ms", of(ours), "PyTorch's", of(theirs), 1.15)
    yield cost(name, "ms", of(ours), "Tarry's", of(ours, "products_ms"), 1.15)


def threads(bench: Bench) -> Rows:
    job = Job(ranks=1, threads=2)
    ours, theirs = bench.beside(
        bench.tarry("gpt-small", job=job), bench.peers("gpt-small", ["local-fused"], job)
    )
    yield speedup("gpt-small, one rank, two threads", "ms", of(ours), "PyTorch", of(theirs), 1)


def lengths(bench: Bench) -> Rows:
    workload = "gpt-small-varied"
    ours, theirs = bench.beside(bench.tarry(workload), bench.peers(workload, ["ddp-fused"]))
    yield speedup("gpt-small, a new length each step", "ms", of(ours), "PyTorch", of(theirs), 1)


def loop(bench: Bench) -> Rows:
    for workload in ("deep-mlp", "wide-mlp", "gpt-small"):
        (runs,) = take_turns(bench.rounds, bench.tarry(workload, "ddp,loop"))
        name = f"{workload}, `allreduce` loop"
        yield cost(name, "ms", of(runs, "loop_ms"), "DDP", of(runs), 1.05)


def overlap(bench: Bench) -> Rows:
    with slow_link() as hosts:
        job = Job(hosts=hosts)
        modes = ("ddp", "loop", "local", "comm")
        run = bench.tarry("gpt-small", ",".join(modes), job)
        buckets = [f"ddp-fused --bucket-mib {mib}" for mib in (0.25, 1, 4)]
        ours, theirs = bench.beside(run, bench.peers("gpt-small", buckets, job))
    ddp, by_hand, local, transfer = (of(ours, f"{mode}_ms") for mode in modes)
    yield speedup("gpt-small at 2 Gbit/s", "ms", ddp, "PyTorch", of(theirs), 1.2)
    exposed = [a - b for a, b in zip(ddp, local, strict=True)]
    hidden = [100 * (1 - a / b) for a, b in zip(exposed, transfer, strict=True)]
    name = "there, transfer hidden (time exposed)"
    yield Row(name, "ms", exposed, "transfer", transfer, hidden, "%", at_least=70)
    yield cost("there, `allreduce` loop", "ms", by_hand, "DDP", ddp, 1.05)


def build_on_libtorch(python: str, source: Path, program: Path) -> None:
    """Against the LibTorch within that Python's PyTorch."""
    torch = python_says(python, "import torch; print(torch.__path__[0])")
    if not Path(torch, "include", "torch").is_dir():  # Conda has it in the prefix.
        torch = python_says(python, "import sys; print(sys.prefix)")
    headers = [f"-isystem{torch}/include", f"-isystem{torch}/include/torch/csrc/api/include"]
    libraries = [f"-L{torch}/lib", f"-Wl,-rpath,{torch}/lib", "-ltorch", "-ltorch_cpu", "-lc10"]
    compiler = ["g++", "-std=c++20", "-O2", f"-I{ROOT}", *headers]
    command = [*compiler, str(source), "-o", str(program), *libraries]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise Unavailable(f"it cannot be built against {torch}:\n{result.stderr[-2000:]}")


def op(bench: Bench) -> Rows:
    with tempfile.TemporaryDirectory() as scratch:
        programs = [BIN / "op_cost"]
        for python in bench.pythons[:1]:
            programs.append(Path(scratch, "op_cost"))
            build_on_libtorch(python, HERE / "op_cost.cpp", programs[-1])
        runs = (functools.partial(measure, [[*on_one_core(), str(p)]], {}) for p in programs)
        ours, theirs, *_ = *take_turns(bench.rounds, *runs), []
    eager = of(theirs, "result_ns")
    yield speedup("recording `a + b`", "ns", of(ours, "call_ns"), "LibTorch", eager, 5)
    yield speedup(
        "recording and running a chain of 1,000, each",
        "ns",
        of(ours, "result_ns"),
        "LibTorch",
        eager,
        2,
    )


def all_reduce(bench: Bench) -> Rows:
    build("all_reduce_mpi", packages="openmpi-bin libopenmpi-dev")
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    mpirun = ["mpirun", *as_root, "--oversubscribe", "-n", "2", str(BIN / "all_reduce_mpi")]
    ours, gloo, mpi = take_turns(
        bench.rounds,
        TWO_RANKS.launched("all_reduce_tarry"),
        TWO_RANKS.batched("all_reduce_gloo"),
        functools.partial(measure, [mpirun], {"OMPI_MCA_btl": "self,vader", **MALLOC_KEEPS_MEMORY}),
    )
    for key, size in zip(ours[0], ("4 B", "4 KiB", "256 KiB", "4 MiB", "64 MiB"), strict=True):
        name, goal = f"all_reduce, {size}", 1 if int(key) >= 256 << 10 else None
        yield speedup(name, "µs", of(ours, key), "Gloo", of(gloo, key), 4)
        yield speedup(name, "µs", of(ours, key), "Open MPI", of(mpi, key), goal)


def planning(bench: Bench) -> Rows:
    for nodes in (10_000, 100_000):
        (runs,) = take_turns(bench.rounds, ONE_CORE.launched("plan_cost", str(nodes)))
        each = of(runs, "us_per_node")
        total = [us * runs[0]["nodes"] / 1e3 for us in each]
        name = f"planning {runs[0]['nodes']:,} nodes"
        yield Row(name, "ms", total, result=each, result_unit=" µs a node", at_most=10)


def parts(bench: Bench) -> Rows:
    skipped = {
        "kernel fusion": "fuse_kernels",
        "bucketing": "bucket_collectives",
        "late waits": "schedule,launch_early",
    }

    def without_each(title: str, workload: str, hosts: Sequence[str] = ()) -> Rows:
        jobs = [
            Job(hosts=hosts, settings={"TARRY_SKIP_PASSES": p}) for p in ("", *skipped.values())
        ]
        whole, *rest = take_turns(bench.rounds, *(bench.tarry(workload, job=job) for job in jobs))
        for part, runs in zip(skipped, rest, strict=True):
            yield cost(f"{title} without {part}", "ms", of(runs), "with", of(whole))

    yield from without_each("deep-mlp", "deep-mlp")
    with slow_link() as hosts:
        yield from without_each("gpt-small at 2 Gbit/s", "gpt-small", hosts)


def fsdp(bench: Bench) -> Rows:
    for workload in ("deep-mlp", "wide-mlp"):
        ours, theirs = bench.beside(bench.tarry(workload, "fsdp"), bench.peers(workload, ["fsdp2"]))
        yield speedup(f"{workload} under FSDP", "ms", of(ours), "FSDP2", of(theirs))
    four = Job(ranks=4)
    runs = [
        four.launched("tarry_step", "wide-mlp-16", "2", "cpu", "f32", m) for m in ("fsdp", "ddp")
    ]
    sharded, whole = (of(side, "peak_rss_mib") for side in take_turns(1, *runs))
    yield cost("wide-mlp-16, FSDP's peak on 4 ranks", "MiB", sharded, "DDP", whole)


def distributed(bench: Bench) -> Rows:
    peers = [TWO_RANKS.python(python, "peer_distributed.py", "64") for python in bench.pythons[:1]]
    ours, theirs, *_ = (
        *take_turns(bench.rounds, TWO_RANKS.launched("distributed_cost", "64"), *peers),
        [],
    )
    for key in ours[0]:
        peer = of(theirs, key) if theirs and key in theirs[0] else []
        name, _, unit = key.rpartition("_")
        if unit == "ms":
            to_dst, to_other = (ours[0][f"{name}_bytes_to_{r}"] >> 20 for r in ("dst", "last"))
            name = f"{name} of 64 MiB ({to_dst} to rank 0, {to_other} to rank 1)"
            yield speedup(name, "ms", of(ours, key), "PyTorch", peer)
        elif unit == "us":
            yield speedup(f"recording {name}", "µs", of(ours, key), "PyTorch runs it", peer)


Measure = Callable[[Bench], Rows]

USUAL: dict[str, Measure] = {
    "deep-mlp": functools.partial(step, "deep-mlp", 5),
    "jax": jax,
    "wide-mlp": functools.partial(step, "wide-mlp", 1.5),
    "gpt-small": functools.partial(step, "gpt-small", 1.2),
    "products": products,
    "gpt2-124m": functools.partial(step, "gpt2-124m", 1.25),
    "threads": threads,
    "lengths": lengths,
    "loop": loop,
    "overlap": overlap,
    "op": op,
    "all-reduce": all_reduce,
    "first-step": first_step,
    "planning": planning,
    "parts": parts,
}
ON_REQUEST: dict[str, Measure] = {"fsdp": fsdp, "distributed": distributed}
