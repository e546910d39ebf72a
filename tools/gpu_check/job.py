"""What the stages of one run share."""

from __future__ import annotations

import os
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from bundle import Bundle, Case
from libraries import Libraries, folders_in
from processes import Processes


@dataclass
class Job:
    bundle: Bundle
    cases: list[Case]
    libraries: Libraries
    processes: Processes
    scratch: Path
    workers: int
    patience: float  # Seconds that a test may be silent for.
    python: str | None  # One that has PyTorch.
    sanitizer: str | None
    obstacle: str | None = None  # What keeps any stage from using a GPU.
    has_cuda_peer: Future[bool] | None = None  # Done once PyTorch has compiled its models.

    def settings(self, **more: str) -> dict[str, str]:
        """The environment for the bundle's programs. PyTorch keeps its own libraries."""
        folders = [self.bundle.lib, *self.libraries.folders, *folders_in("LD_LIBRARY_PATH")]
        cache = Path(os.environ.get("TARRY_CACHE_DIR") or self.scratch / "kernels")
        return {
            "LD_LIBRARY_PATH": ":".join(str(folder.absolute()) for folder in folders),
            "TARRY_CACHE_DIR": str(cache.absolute()),
            **more,
        }
