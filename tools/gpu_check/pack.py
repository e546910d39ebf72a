"""Write a bundle from a finished build. XZ_OPT overrides the options for xz."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from bundle import MODULE_PATTERN, NAME, Bundle, Case, Manifest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PROGRAMS = ("tarry", "train_gpt", "tarry_step")
BENCHMARK_SCRIPTS = ("peer_step.py", "peer_models.py", "measurements.py")
LIMIT_MIB = 50
XZ_OPTIONS = "--threads=0 --block-size=64MiB --x86 --lzma2=preset=6"

# The other machine's own: glibc, the C++ runtime (which NVIDIA's libraries need too, perhaps in a
# later version), CUDA and NCCL.
LEFT_OUT = re.compile(
    r"lib(c|m|mvec|dl|rt|pthread|resolv|util|stdc\+\+|gcc_s|cuda|cudart|cublas\w*|nvrtc|nccl)\.so.*"
)


class CannotPack(Exception):
    pass


def output_of(*command: str | Path, **settings: str) -> str:
    environment = {**os.environ, **settings}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        words = " ".join(map(str, command))
        raise CannotPack(f"this command failed: {words}\n{result.stdout}{result.stderr}")
    return result.stdout


def hardware_tests(build: Path) -> list[dict[str, Any]]:
    # From the top folder, this would overwrite the log of a CTest that is running there.
    listing = output_of(
        "ctest", "--test-dir", build / "tests", "-L", "^cuda$", "--show-only=json-v1"
    )
    tests: list[dict[str, Any]] = json.loads(listing)["tests"]
    if not tests:
        raise CannotPack(f"{build} has no tests with the label cuda")
    for test in tests:
        if len(test.get("command", [])) != 1:
            raise CannotPack(f"the test {test['name']} is not built, or is not a whole program")
    return tests


def cases_of(test: dict[str, Any], build: Path) -> list[Case]:
    program = Path(test["command"][0])
    properties = {each["name"]: each["value"] for each in test["properties"]}
    environment = dict(entry.split("=", 1) for entry in properties.get("ENVIRONMENT", []))
    if any(str(folder) in value for value in environment.values() for folder in (build, ROOT)):
        raise CannotPack(f"the environment of {test['name']} names this checkout: {environment}")

    # A program that sees no GPU lists nothing.
    settings = {**environment, "LD_LIBRARY_PATH": str(build / "stand_ins")}
    listing = output_of(program, "--gtest_list_tests", **settings)
    names = [
        suite + name
        for suite, lines in re.findall(r"^(\S+\.)(?: .*)?\n((?:  .*\n)+)", listing, re.MULTILINE)
        for name in re.findall(r"^  (\S+)", lines, re.MULTILINE)
    ]
    return [Case(program.name, name, environment) for name in names if "DISABLED_" not in name]


def libraries_of(files: list[Path], build: Path) -> dict[str, Path]:
    """By the name that the loader asks for."""
    libraries = {}
    for name, path in re.findall(r"(\S+) => (.+?)(?: \(0x\w+\))?$", output_of("ldd", *files), re.M):
        if build / "stand_ins" in Path(path).parents:
            raise CannotPack(f"a program links the stand-in {path}, so it cannot run on a GPU")
        if not LEFT_OUT.fullmatch(name):
            if path == "not found":
                raise CannotPack(f"cannot find {name}")
            libraries[name] = Path(path)
    return libraries


def copy_binary(source: Path, copy: Path) -> None:
    """Errors name source lines, so the line tables stay. Run paths name the build, so they go."""
    shutil.copy(source, copy)
    with tempfile.NamedTemporaryFile("w", suffix=".cmake") as script:
        print('file(RPATH_REMOVE FILE "${binary}")', file=script, flush=True)
        output_of("cmake", f"-Dbinary={copy}", "-P", script.name)


def revision() -> str:
    try:
        return output_of("git", "-C", ROOT, "describe", "--always", "--dirty").strip()
    except (CannotPack, OSError):
        return "unknown"


def fill(bundle: Bundle, build: Path) -> None:
    modules = list(build.glob(MODULE_PATTERN))
    if not modules:
        raise CannotPack(f"{build} has no GPU module, which needs CUDA 13 and NCCL to build")
    tests = hardware_tests(build)
    programs = [build / "bin" / name for name in PROGRAMS]
    programs += [Path(test["command"][0]) for test in tests]
    libraries = {module.name: module for module in modules}
    libraries.update(libraries_of(programs + modules, build))
    scripts = [script for script in HERE.glob("*.py") if script.name != Path(__file__).name]
    scripts += [HERE.parent / "benchmarks" / name for name in BENCHMARK_SCRIPTS]

    for folder in (bundle.bin, bundle.lib, bundle.runner):
        folder.mkdir(parents=True)
    for program in programs:
        copy_binary(program, bundle.bin / program.name)
    for name, library in libraries.items():
        copy_binary(library, bundle.lib / name)
    for script in scripts:
        shutil.copy(script, bundle.runner)
    (bundle.root / "run").symlink_to(bundle.runner.relative_to(bundle.root) / "main.py")
    cases = [case for test in tests for case in cases_of(test, build)]
    bundle.write_manifest(Manifest(revision(), cases))


def is_bundle(archive: Path) -> bool:
    try:
        with tarfile.open(archive, "r:xz") as contents:
            first = contents.next()
    except (OSError, EOFError, tarfile.TarError):
        return False
    return first is not None and first.name == NAME


def pack(build: Path, archive: Path) -> None:
    if archive.is_symlink() or (archive.exists() and not is_bundle(archive)):
        raise CannotPack(f"{archive} is not an earlier bundle, so it is left alone")
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{NAME}-", dir=archive.parent.resolve()) as scratch:
        fill(Bundle(Path(scratch, NAME)), build)
        draft = Path(scratch, archive.name)
        output_of(
            *("tar", "--create", "--xz", "--sort=name", "--owner=0", "--group=0"),
            *("--file", draft, "--directory", scratch, NAME),
            XZ_OPT=os.environ.get("XZ_OPT", XZ_OPTIONS),
        )
        mib = draft.stat().st_size / (1 << 20)
        if mib >= LIMIT_MIB:
            raise CannotPack(f"the bundle takes {mib:.1f} MiB, but must be under {LIMIT_MIB}")
        draft.replace(archive)
    print(f"Wrote {archive} ({mib:.1f} MiB). On the GPU machine:")
    print(f"  tar xf {archive.name} && {NAME}/run")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("destination", type=Path)
    arguments = parser.parse_args()
    try:
        pack(arguments.build.resolve(), arguments.destination / f"{NAME}.tar.xz")
    except (CannotPack, OSError) as error:
        sys.exit(f"tools/gpu-check: {error}")


if __name__ == "__main__":
    main()
