"""The results of the stages, and the two files that they are written to."""

from __future__ import annotations

import enum
import re
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

from measurements import table
from processes import Run

TITLE = "# Tarry's GPU check"
REPORT, LOGS = "report.md", "logs.tar.gz"
EMULATED = (
    "**EMULATED: no GPU was used.** This ran against stand-ins for NVIDIA's libraries, so it says "
    "nothing about hardware and has no timings."
)
EXCERPT_LINES, EXCERPT_COLUMNS = 16, 240

# As GoogleTest, train_gpt and tarry_step print them.
TIMINGS = re.compile(r' *\(\d+ ms( total)?\)| *\d+ tokens/s|, "\w+_m?s": [^,}]+')


class Status(enum.Enum):
    PASSED = "passed"
    SKIPPED = "skipped"
    FAILED = "FAILED"
    UNFINISHED = "UNFINISHED"


@dataclass
class Result:
    status: Status
    summary: str
    details: list[str] = field(default_factory=list)  # Paragraphs of Markdown.
    seconds: float | None = None


def excerpt(heading: str, log: str, text: str) -> str:
    """Both ends of the text, since either may hold the cause."""
    lines = [line[:EXCERPT_COLUMNS] for line in text.splitlines() if line.strip()]
    if len(lines) > EXCERPT_LINES:
        lines[EXCERPT_LINES // 2 : -EXCERPT_LINES // 2] = ["[...]"]
    return "\n    ".join([f"{heading} (logs/{log}):\n", *(lines or ["(no output)"])])


def failure_of(what: str, run: Run) -> str:
    return excerpt(f"{what} {run.ending}", run.log, run.output)


def holds_other_files(folder: Path) -> bool:
    """Whether a report written to this folder would replace something that is not one."""
    if (folder / REPORT).is_file():
        return not (folder / REPORT).read_bytes().startswith(TITLE.encode())
    return (folder / REPORT).exists() or (folder / LOGS).exists()


class Report:
    def __init__(self, folder: Path, logs: Path, about: str, emulated: bool) -> None:
        self.results: dict[str, Result] = {}
        self._folder = folder
        self._logs = logs
        self._about = about
        self._emulated = emulated

    @property
    def passed(self) -> bool:
        return all(each.status in (Status.PASSED, Status.SKIPPED) for each in self.results.values())

    def overview(self) -> str:
        header = ["stage", "result", "summary", *([] if self._emulated else ["seconds"])]
        rows = [
            [name, each.status.value, each.summary, f"{each.seconds:.0f}" if each.seconds else ""]
            for name, each in self.results.items()
        ]
        notice = [EMULATED] if self._emulated else []
        return "\n\n".join([TITLE, *notice, self._about, table(header, rows)])

    def section(self, stage: str) -> str:
        result = self.results[stage]
        text = "\n\n".join([f"## {stage}: {result.status.value}", result.summary, *result.details])
        return TIMINGS.sub("", text) if self._emulated else text

    def save(self) -> None:
        """Replace each file in one step, so that an interrupted run leaves whole ones."""
        draft = self._folder / ".tarry-gpu-check.draft"
        text = "\n\n".join([self.overview(), *map(self.section, self.results)])
        draft.write_text(text + "\n", encoding="utf-8")
        draft.replace(self._folder / REPORT)
        with tarfile.open(draft, "w:gz", compresslevel=6) as archive:
            archive.add(self._logs, "logs")
        draft.replace(self._folder / LOGS)
