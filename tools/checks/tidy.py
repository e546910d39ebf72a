"""Run clang-tidy on the sources that have not passed in their present form.

A pass is remembered under a hash of clang-tidy's version, its configuration, the compiler flags and
the content of every included file. The checkout's own path is left out, so clones share results.
Headers are checked as part of the sources that include them.
"""

import argparse
import functools
import hashlib
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Versions before 22 also match inside system headers, which takes most of their time. The flags
# are GCC's, and it is the build that turns compiler warnings into errors.
TIDY = [
    "clang-tidy-22",
    "--quiet",
    "--extra-arg=-Wno-error",
    "--extra-arg=-Wno-unknown-warning-option",
    "--extra-arg=-Wno-deprecated-declarations",  # Clang finds one in GCC 12's std::stable_sort.
]


@dataclass(frozen=True)
class Source:
    path: Path
    directory: Path
    command: list[str]


@dataclass(frozen=True)
class Outcome:
    inputs: list[Path]
    findings: str = ""
    cached: bool = False


def output_of(command: list[str], directory: Path = ROOT) -> str:
    return subprocess.check_output(command, cwd=directory, text=True)


def read_sources(build: Path) -> dict[Path, Source]:
    sources = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        command = shlex.split(entry["command"])
        output = command.index("-o")
        del command[output : output + 2]
        # Clang cannot read GCC's precompiled header, which could also hide a missing include.
        if "-include" in command:
            include = command.index("-include")
            del command[include : include + 2]
        path = Path(entry["file"]).resolve()
        sources[path] = Source(path, Path(entry["directory"]), command)
    return sources


def inputs_of(source: Source) -> list[Path]:
    """The source itself and every file that it includes."""
    rule = output_of([*source.command, "-M"], source.directory).replace("\\\n", " ")
    return [(source.directory / name).resolve() for name in shlex.split(rule)[1:]]


@functools.cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def setup_in(folder: Path) -> str:
    """The tool's version, without the line that names this host's CPU, and its configuration."""
    version = [line for line in output_of([*TIDY, "--version"]).splitlines() if "version" in line]
    config = output_of([*TIDY, "--dump-config", str(folder / "any.cpp"), "--"]).splitlines()
    return "\n".join([*TIDY, *version, *sorted(line for line in config if "User:" not in line)])


def key_of(source: Source, inputs: list[Path]) -> str:
    contents = [f"{path} {digest_of(path)}" for path in inputs]
    text = "\n".join([setup_in(source.path.parent), *source.command, *contents])
    return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


def check(source: Source, cache: Path) -> Outcome:
    inputs = inputs_of(source)
    stamp = cache / key_of(source, inputs)
    if stamp.exists():
        return Outcome(inputs, cached=True)
    flags = source.command[1 : source.command.index("-c")]
    result = subprocess.run(
        [*TIDY, str(source.path), "--", *flags],
        cwd=source.directory,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode != 0:
        return Outcome(inputs, f"{result.stdout}{result.stderr}{source.path}: failed\n")
    stamp.touch()
    return Outcome(inputs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="has compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True, help="where passes are remembered")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+", help="sources and headers")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)

    files = {path.resolve() for path in arguments.files}
    sources = [source for path, source in read_sources(arguments.build).items() if path in files]
    outcomes = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for outcome in pool.map(lambda s: check(s, arguments.cache), sources):
            print(outcome.findings, end="", flush=True)
            outcomes.append(outcome)

    unchecked = files.difference(*(outcome.inputs for outcome in outcomes))
    for path in sorted(unchecked):
        print(f"{path}: the build neither compiles nor includes it, so it cannot be checked")
    failed = sum(bool(outcome.findings) for outcome in outcomes)
    cached = sum(outcome.cached for outcome in outcomes)
    print(f"{len(outcomes)} sources: {failed} failed, {cached} unchanged since they passed")
    return 1 if failed or unchecked else 0


if __name__ == "__main__":
    sys.exit(main())
