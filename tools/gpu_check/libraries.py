"""Finds CUDA 13 and NCCL, which a bundle leaves to the machine that it runs on."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

LINKED = ("libcudart.so.13", "libcublasLt.so.13", "libnvrtc.so.13", "libnccl.so.2")
BUILT_INS = "libnvrtc-builtins.so.13.*"  # NVRTC opens these by name, and only when it compiles.
EMULATOR = "libtarry_emulator.so"


@dataclass(frozen=True)
class Libraries:
    folders: list[Path]  # In the order in which the loader must search them.
    missing: list[str]
    emulated: bool


def folders_in(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(":") if entry]


def output_of(command: list[str]) -> str:
    """Nothing if the command fails, which leaves one place fewer to look in."""
    try:
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True, timeout=10)
    except (OSError, subprocess.SubprocessError):
        return ""


def toolkits() -> list[Path]:
    return folders_in("CUDA_HOME") + sorted(Path("/usr/local").glob("cuda*"))


def candidate_folders(pythons: list[str]) -> Iterator[Path]:
    yield from folders_in("LD_LIBRARY_PATH")
    loader_cache = output_of([shutil.which("ldconfig") or "/sbin/ldconfig", "-p"])
    for name, path in re.findall(r"(\S+) \(.*\) => (.*)", loader_cache):
        if name in LINKED:
            yield Path(path).parent
    for toolkit in toolkits():
        yield from (toolkit / "lib64", toolkit / "lib")
    for python in pythons:
        for packages in output_of(
            [python, "-c", r"import sys; print(*sys.path, sep='\n')"]
        ).splitlines():
            yield from sorted(Path(packages).glob("nvidia/*/lib"))


def find_libraries(first: list[Path], pythons: list[str]) -> Libraries:
    """Take each library from the first folder that has it."""
    folders, missing = [], [*LINKED, BUILT_INS]
    for folder in (*first, *candidate_folders(pythons)):
        if found := [name for name in missing if any(folder.glob(name))]:
            folders.append(folder.absolute())
            missing = [name for name in missing if name not in found]
    emulated = any((folder / EMULATOR).exists() for folder in folders)
    if emulated and BUILT_INS in missing:  # The stand-in for NVRTC finds its own.
        missing.remove(BUILT_INS)
    return Libraries(folders, missing, emulated)
