"""How tools/bench starts Tarry and its peers, and has them take turns."""

import contextlib
import functools
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from measurements import Measurement, last_json_line

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BIN = ROOT / "build" / "bin"

# Without these, and without batch scheduling, PyTorch is up to 40% slower.
MALLOC_KEEPS_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
}
PEER_SETTINGS = {"GLOO_SOCKET_IFNAME": "lo", **MALLOC_KEEPS_MEMORY}
# OpenBLAS falls back to AVX2 on a processor that it does not know, at half the speed.
if "avx512f" in Path("/proc/cpuinfo").read_text():
    PEER_SETTINGS["OPENBLAS_CORETYPE"] = os.environ.get("OPENBLAS_CORETYPE", "SkylakeX")
FIRST_HOST = "10.77.0.1"

Run = Callable[[], Measurement]


class Unavailable(Exception):
    """This machine lacks something that a measure needs."""


def say(text: str) -> None:
    print(text, file=sys.stderr)


def build(*targets: str, packages: str = "") -> None:
    # New packages are found only if CMake runs again, which any argument makes it do.
    script = f'source "$0" && build_packages+=({packages}) && build "$@"'
    again = {"CMAKE_ARGS": os.environ.get("CMAKE_ARGS") or "-DTARRY_BUILD_EXAMPLES=ON"}
    command = ["bash", "-c", script, str(ROOT / "tools" / "setup.sh"), *targets]
    if subprocess.call(command, env=os.environ | (again if packages else {})) != 0:
        sys.exit(1)


def measure(commands: Sequence[Sequence[str]], settings: Mapping[str, str]) -> Measurement:
    """Run the commands side by side, and read the first one's result."""
    with tempfile.TemporaryDirectory() as scratch:
        environment = {**os.environ, **settings, "TMPDIR": scratch}
        logs = [Path(scratch, f"{index}.log") for index in range(len(commands))]
        processes = []
        for command, log in zip(commands, logs, strict=True):
            with log.open("w") as output:
                processes.append(
                    subprocess.Popen(command, env=environment, stdout=output, stderr=output)
                )
        if any([process.wait() for process in processes]):
            outputs = "".join(log.read_text() for log in logs)
            sys.exit(f"{outputs}This command failed: {' '.join(commands[0])}")
        return last_json_line(logs[0].read_text())


def on_one_core(index: int = -1) -> list[str]:
    cores = sorted(os.sched_getaffinity(0))
    return ["taskset", "-c", str(cores[index % len(cores)])]


def unused_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return str(unused.getsockname()[1])


@dataclass(frozen=True)
class Job:
    """Where a program runs: its ranks on this host, or one in each of some network namespaces."""

    ranks: int = 2
    threads: int = 1
    hosts: Sequence[str] = ()
    settings: Mapping[str, str] = field(default_factory=dict)

    def launched(self, program: str, *arguments: str) -> Run:
        launcher = [str(BIN / "tarry"), "launch"]
        return functools.partial(self._run, launcher, "-n", ["--", str(BIN / program), *arguments])

    def batched(self, program: str) -> Run:
        """Without batch scheduling, Gloo's threads can stall for 4 ms in every call."""
        launcher = ["chrt", "-b", "0", str(BIN / "tarry"), "launch"]
        tuned = Job(self.ranks, self.threads, self.hosts, MALLOC_KEEPS_MEMORY)
        return functools.partial(tuned._run, launcher, "-n", ["--", str(BIN / program)])

    def python(self, python: str, script: str, *arguments: str) -> Run:
        launcher = ["chrt", "-b", "0", python, "-m", "torch.distributed.run"]
        settings = PEER_SETTINGS | ({"GLOO_SOCKET_IFNAME": "cable"} if self.hosts else {})
        tuned = Job(self.ranks, self.threads, self.hosts, settings)
        return functools.partial(
            tuned._run, launcher, "--nproc-per-node", [str(HERE / script), *arguments]
        )

    def _run(self, launcher: list[str], count_flag: str, program: list[str]) -> Measurement:
        master = FIRST_HOST if self.hosts else "127.0.0.1"
        launcher = [*launcher, "--master-addr", master, "--master-port", unused_port()]
        on_each_host = [*launcher, count_flag, "1", "--nnodes", str(len(self.hosts))]
        commands = [
            ["ip", "netns", "exec", host, *on_each_host, "--node-rank", str(index), *program]
            for index, host in enumerate(self.hosts)
        ]
        if not self.hosts:
            pin = on_one_core() if self.ranks * self.threads == 1 else []
            commands = [[*pin, *launcher, count_flag, str(self.ranks), *program]]
        threads = dict.fromkeys(("TARRY_THREADS", "OMP_NUM_THREADS"), str(self.threads))
        return measure(commands, {**threads, **self.settings})


@contextlib.contextmanager
def slow_link() -> Iterator[list[str]]:
    """Two network namespaces with a cable of 2 Gbit/s between them."""

    def run(command: str) -> None:
        result = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise Unavailable(
                f"it needs root, ip and tc; `{command}` said: {result.stderr.strip()}"
            )

    hosts = [f"tarry-bench-{os.getpid()}-{index}" for index in range(2)]
    with contextlib.ExitStack() as made:
        for host in hosts:
            run(f"ip netns add {host}")
            made.callback(run, f"ip netns delete {host}")
        run(f"ip link add cable netns {hosts[0]} type veth peer name cable netns {hosts[1]}")
        for index, host in enumerate(hosts):
            run(f"ip -n {host} address add 10.77.0.{index + 1}/24 dev cable")
            run(f"ip -n {host} link set lo up && ip -n {host} link set cable up")
            run(f"tc -n {host} qdisc add dev cable root tbf rate 2gbit burst 256kb latency 50ms")
        yield hosts


def fastest(candidates: Mapping[str, Run], key: str = "step_ms") -> tuple[str, Run]:
    """The best setting of a peer, by the better of two trials of each."""
    if len(candidates) == 1:
        return next(iter(candidates.items()))
    results = zip(candidates, take_turns(2, *candidates.values()), strict=True)
    trials = {name: min(run[key] for run in runs) for name, runs in results}
    say("  trials: " + "; ".join(f"{name}: {time:.4g}" for name, time in trials.items()))
    best = min(trials, key=trials.__getitem__)
    return best, candidates[best]


def take_turns(rounds: int, *runs: Run) -> list[list[Measurement]]:
    """The results of each run. They take turns, so that a busy spell falls on them all."""
    results = [[run() for run in runs] for _ in range(rounds)]
    return [list(side) for side in zip(*results, strict=True)]
