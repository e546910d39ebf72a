"""The layout of a bundle, which pack.py writes and the runner reads.

run              a link to runner/main.py
manifest.json    the revision, and the test cases
bin/             tarry, train_gpt, tarry_step and the test programs
lib/             libtarry, the GPU module, and the libraries that they need
runner/          this folder, and the benchmark's scripts
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

NAME = "tarry-gpu-check"
MODULE_PATTERN = "libtarry_cuda-*.so"


@dataclass(frozen=True)
class Case:
    """One GoogleTest case, with the environment that CTest gives it."""

    program: str
    name: str
    environment: dict[str, str]

    def __str__(self) -> str:
        return f"{self.program}:{self.name}"


@dataclass(frozen=True)
class Manifest:
    revision: str
    cases: list[Case]


class Bundle:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.bin = root / "bin"
        self.lib = root / "lib"
        self.runner = root / "runner"
        self._manifest = root / "manifest.json"

    def write_manifest(self, manifest: Manifest) -> None:
        self._manifest.write_text(json.dumps(asdict(manifest), indent=1))

    def read_manifest(self) -> Manifest:
        fields = json.loads(self._manifest.read_text())
        return Manifest(fields["revision"], [Case(**case) for case in fields["cases"]])
