"""Runs commands against a deadline, each in a process group of its own and with a log."""

from __future__ import annotations

import contextlib
import enum
import itertools
import math
import os
import re
import shlex
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

POLL_SECONDS = 0.02
LOG_BYTES = 1 << 20  # A longer log loses its middle.

# These would make a lone process wait for other ranks, or run other tests than those asked for.
NOT_INHERITED = re.compile(r"(LOCAL_)?(RANK|WORLD_SIZE)|GTEST_.*")


class Stop(enum.Enum):
    """Why a command did not get to end by itself."""

    HUNG = "printed nothing for too long, and was killed as hung"
    OUT_OF_TIME = "ran out of time"


@dataclass(frozen=True)
class Run:
    status: int | Stop  # Negative for a signal.
    output: str
    log: str

    @property
    def succeeded(self) -> bool:
        return self.status == 0

    @property
    def ending(self) -> str:
        if isinstance(self.status, Stop):
            return self.status.value
        if self.status < 0:
            return f"was killed by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exited with status {self.status}"


class Processes:
    """Safe to use from several threads."""

    def __init__(self, logs: Path, working_folder: Path) -> None:
        self.logs = logs
        self.interrupted = threading.Event()  # Once set, every deadline has passed.
        self._working_folder = working_folder
        self._numbers = itertools.count(1)

    def is_past(self, deadline: float) -> bool:
        return self.interrupted.is_set() or time.monotonic() >= deadline

    def run(
        self,
        name: str,
        command: Sequence[str | Path],
        settings: dict[str, str],
        deadline: float,
        patience: float = math.inf,
    ) -> Run:
        """A command that prints nothing for `patience` seconds has hung."""
        words = [str(word) for word in command]
        assignments = [f"{key}={value}" for key, value in settings.items()]
        heading = f"$ env {shlex.join(assignments + words)}\n".encode()
        log = self.logs / re.sub(r"[^\w.-]", "_", f"{next(self._numbers):03}-{name}.log")
        log.write_bytes(heading)

        status = self._execute(words, settings, log, deadline, patience)
        output = log.read_bytes()[len(heading) :]
        if len(output) > LOG_BYTES:
            log.write_bytes(
                heading + output[: LOG_BYTES // 2] + b"\n[...]\n" + output[-LOG_BYTES // 2 :]
            )
        return Run(status, output.decode(errors="replace"), log.name)

    def _execute(
        self,
        words: list[str],
        settings: dict[str, str],
        log: Path,
        deadline: float,
        patience: float,
    ) -> int | Stop:
        if self.is_past(deadline):
            return Stop.OUT_OF_TIME
        inherited = {key: os.environ[key] for key in os.environ if not NOT_INHERITED.fullmatch(key)}
        with log.open("a") as output:
            try:
                process = subprocess.Popen(
                    words,
                    cwd=self._working_folder,
                    env={**inherited, **settings},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                )
            except OSError as error:
                print(error, file=output)
                return 127
        try:
            stop = self._watch(process.pid, log, deadline, patience)
        finally:
            # The leader is not yet reaped, so its number cannot have passed to another group.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            # A process that is stuck inside the driver does not die.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(2)
        return stop or process.returncode

    def _watch(self, pid: int, log: Path, deadline: float, patience: float) -> Stop | None:
        size, last_heard = 0, time.monotonic()
        while os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
            if (new_size := log.stat().st_size) != size:
                size, last_heard = new_size, time.monotonic()
            if self.is_past(deadline):
                return Stop.OUT_OF_TIME
            if self.is_past(last_heard + patience):
                return Stop.HUNG
            time.sleep(POLL_SECONDS)
        return None
