"""The paths of the runner that a healthy emulated GPU never takes, with scripts for programs."""

import os
import sys
import tempfile
import threading
import time
import unittest
from concurrent.futures import Future
from pathlib import Path
from unittest import mock

import benchmark
import ranks
import sanitizer
import suite
from bundle import Bundle, Case
from job import Job
from libraries import LINKED, Libraries, find_libraries
from processes import Processes, Stop
from report import Status
from shards import Runner

# Each case does what its name says.
TEST_PROGRAM = r"""
IFS=: read -ra names <<<"${1#*=}"
for name in "${names[@]}"; do
  echo "[ RUN      ] $name"
  case $name in
    *Passes*) echo "[       OK ] $name (0 ms)" ;;
    *Skips) echo "[  SKIPPED ] $name (0 ms)" ;;
    *Fails) echo "wrong value"; echo "[  FAILED  ] $name (0 ms)"; exit 1 ;;
    *Crashes) kill -SEGV $$ ;;
    *Quits) exit 0 ;;
    *Hangs) sleep 100 ;;
    *SpoilsExit) echo "[       OK ] $name (0 ms)"; trap 'exit 3' EXIT ;;
  esac
done
"""


def measurement(workload: str, dtype: str, step_ms: str, tf32: str) -> str:
    return f"""cat <<END
{{"workload": "{workload}", "dtype": "{dtype}", "device": "cuda", "tf32": {tf32}, "ranks": 1, \
"parameters": 7, "step_ms": {step_ms}, "first_step_s": 1, "final_loss": 2, "torch": "9.9"}}
END"""


def soon(seconds: float = 30) -> float:
    return time.monotonic() + seconds


class RunnerTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        for name in ("bin", "logs"):
            (self.folder / name).mkdir()
        self.job = Job(
            bundle=Bundle(self.folder),
            cases=[],
            libraries=Libraries([], [], emulated=False),
            processes=Processes(self.folder / "logs", self.folder),
            scratch=self.folder,
            workers=1,
            patience=30,
            python=None,
            sanitizer=None,
        )

    def program(self, name: str, script: str) -> str:
        path = self.job.bundle.bin / name
        path.write_text(f"#!/usr/bin/env bash\nulimit -c 0\n{script}\n")
        path.chmod(0o755)
        return str(path)

    def choose(self, *names: str, script: str = TEST_PROGRAM) -> None:
        self.program(sanitizer.PROGRAM, script)
        self.job.cases = [Case(sanitizer.PROGRAM, name, {}) for name in names]

    def test_a_mishap_costs_one_case_of_its_shard(self) -> None:
        expected = {
            "A.Fails": "failed",
            "B.Passes": "passed",
            "C.Crashes": "failed",
            "D.Skips": "skipped",
            "E.Hangs": "failed",
            "F.Quits": "failed",
            "G.Passes": "passed",
            "H.SpoilsExit": "failed",
        }
        self.choose(*expected)
        outcomes = Runner(self.job, soon(), patience=2).run(self.job.cases, len(expected))
        self.assertEqual({each.case.name: each.verdict.value for each in outcomes}, expected)
        self.assertEqual(outcomes[0].output, "wrong value\n")
        self.assertIn("signal 11", outcomes[2].ending)
        self.assertIn("hung", outcomes[4].ending)

    def test_cases_that_time_does_not_reach_are_named(self) -> None:
        self.choose("A.Passes", "B.Hangs", "C.Passes")
        result = suite.run(self.job, soon(2))
        self.assertEqual(result.status, Status.UNFINISHED)
        self.assertEqual(result.summary, "1 passed, 1 cut short, 1 not reached")
        self.assertEqual(result.details[-2:], ["Not reached:", "- `kernels_test:C.Passes`"])

    def test_a_suite_that_sees_no_gpu_fails(self) -> None:
        self.choose("A.Passes", "B.Passes", script="exit 77")
        result = suite.run(self.job, soon())
        self.assertEqual((result.status, result.summary), (Status.FAILED, "2 skipped"))

    def test_an_interrupt_ends_the_children_of_a_command(self) -> None:
        os.mkfifo(self.folder / "pipe")

        def interrupt_and_await_the_child() -> None:
            with (self.folder / "pipe").open() as pipe:
                self.job.processes.interrupted.set()
                pipe.read()

        reader = threading.Thread(target=interrupt_and_await_the_child, daemon=True)
        reader.start()
        run = self.job.processes.run("", ["sh", "-c", "sleep 100 >pipe & wait"], {}, soon())
        reader.join(10)
        self.assertEqual((run.status, reader.is_alive()), (Stop.OUT_OF_TIME, False))

    def test_a_sanitizer_fails_a_case_that_passes(self) -> None:
        self.choose("A.Passes")
        self.job.sanitizer = self.program(
            "sanitizer", '"${@: -4}"; [[ $2 == memcheck ]] || { echo "a hazard"; exit 99; }'
        )
        result = sanitizer.run(self.job, soon())
        self.assertEqual(result.status, Status.FAILED)
        self.assertEqual(result.summary, "memcheck: 1 passed; racecheck: 1 failed")
        self.assertIn("a hazard", result.details[1])

    def test_two_ranks_need_the_losses_and_the_transport(self) -> None:
        self.program("tarry", 'for RANK in 0 1; do RANK=$RANK "${@:5}"; done')
        for loss, link, status in (
            ("5.0009", "NET/Socket/0", Status.PASSED),
            ("5.0011", "NET/Socket/0", Status.FAILED),
            ("-nan", "NET/Socket/0", Status.FAILED),
            ("5.0000", "SHM/direct", Status.FAILED),
        ):
            self.program(
                "train_gpt",
                f"""loss=5.0000
                if [[ $* == *cuda ]]; then
                  loss={loss}
                  echo "Channel 00/0 via {link}" >"${{NCCL_DEBUG_FILE/\\%p/$NCCL_HOSTID}}"
                fi
                ((RANK == 1)) || seq -f "step %5g of $2   loss $loss   1 tokens/s" $2""",
            )
            with self.subTest(loss=loss, link=link):
                self.assertEqual(ranks.run(self.job, soon()).status, status)

    def test_the_benchmark_compares_only_like_with_like(self) -> None:
        self.program("tarry_step", measurement("$1", "$4", "4", "$((TARRY_TF32 == 1))"))
        self.job.has_cuda_peer = Future()
        self.job.has_cuda_peer.set_result(True)

        self.job.python = self.program("python", measurement("$2", "$8", "10", "true"))
        result = benchmark.run(self.job, soon())
        self.assertEqual(result.status, Status.PASSED)
        self.assertRegex(result.details[0], r"gpt2 bf16 +\| eager 9.9 +\| 3 +\| 10.00 .*\| 2.50 ")

        self.job.python = self.program("python", measurement("$2", "$8", "10", "false"))
        result = benchmark.run(self.job, soon())
        self.assertEqual(result.status, Status.FAILED)
        self.assertNotIn("2.50", result.details[0])
        self.assertIn("differ in tf32", result.details[1])

    def test_libraries_are_found_in_python_packages_after_the_chosen_folders(self) -> None:
        files = {
            "chosen": LINKED[:1],
            "nvidia/cu13/lib": (*LINKED[:3], "libnvrtc-builtins.so.13.0"),
            "nvidia/cudnn/lib": (),
            "nvidia/nccl/lib": LINKED[3:],
        }
        for folder, names in files.items():
            (self.folder / folder).mkdir(parents=True)
            for name in names:
                (self.folder / folder / name).touch()
        self.program("ldconfig", "")
        bare = {"PATH": f"{self.job.bundle.bin}:{os.defpath}", "PYTHONPATH": str(self.folder)}
        with mock.patch.dict(os.environ, bare, clear=True), mock.patch("libraries.toolkits", list):
            found = find_libraries([self.folder / "chosen"], [sys.executable])
            without = find_libraries([self.folder / "chosen"], [])
        expected = [self.folder / folder for folder, names in files.items() if names]
        self.assertEqual(found, Libraries(expected, [], emulated=False))
        self.assertEqual(without.missing, [*LINKED[1:], "libnvrtc-builtins.so.13.*"])


if __name__ == "__main__":
    unittest.main()
